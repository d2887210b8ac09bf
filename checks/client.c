// A host of the first release, which every later one must build and run. It is never edited.
// Visitors wait at a shut gate, pay a toll to an action in C, and go through once it opens.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <throng.h>

enum { VISITORS = 12, MOST_STEPS = 5000 };

static const char YARDS[] = "POLYGON((0 0, 10 0, 10 3, 11 3, 11 0, 22 0, 22 10, 11 10, 11 7, "
                            "10 7, 10 10, 0 10, 0 0))";

static const char TREE[] = "<root BTCPP_format='4'><BehaviorTree><Sequence>"
                           "  <Pay purse='{purse}'/>"
                           "  <RetryUntilSuccessful num_attempts='-1'>"
                           "    <MoveTo goal='18;5'/>"
                           "  </RetryUntilSuccessful>"
                           "  <Despawn/>"
                           "</Sequence></BehaviorTree></root>";

#define CHECK(holds)                                                                               \
    ((holds) ? (void)0                                                                             \
             : (fprintf(stderr, "line %d: %s\n", __LINE__, throng_last_error()), exit(1)))
#define MUST(call) CHECK((call) == THRONG_RESULT_OK)

static uint32_t pay(void *user, ThrongActor *actor) {
    ThrongValue purse = {.size = sizeof purse};
    MUST(throng_actor_get_value(actor, "purse", &purse));
    purse.number -= *(const float *)user;
    MUST(throng_actor_set_value(actor, "purse", &purse));
    return THRONG_OUTCOME_SUCCESS;
}

static ThrongSimulation *begin(const ThrongMap *map) {
    static float toll = 2;
    ThrongSettings settings = {.size = sizeof settings, .dt = 0.1f, .map = map, .threads = 2};
    ThrongPort port = {.size = sizeof port, .name = "purse", .kind = THRONG_VALUE_KIND_NUMBER};
    ThrongLeaf leaf = {.size = sizeof leaf,
                       .name = "Pay",
                       .tick = pay,
                       .user = &toll,
                       .outputs = &port,
                       .output_count = 1};
    ThrongSimulation *simulation;
    MUST(throng_create(&settings, &simulation));
    MUST(throng_add_leaf(simulation, &leaf));
    return simulation;
}

// Returns the hash once all have gone.
static uint64_t let_through(ThrongSimulation *simulation, ThrongObstacleId gate) {
    MUST(throng_set_open(simulation, gate, 1));
    int gone = 0;
    for (int step = 0; gone < VISITORS; step++) {
        CHECK(step < MOST_STEPS);
        MUST(throng_step(simulation));
        ThrongEvent events[100 * VISITORS] = {{.size = sizeof events[0]}};
        size_t count;
        MUST(throng_read_events(simulation, events, sizeof events / sizeof events[0], &count));
        for (size_t i = 0; i < count; i++) {
            gone += events[i].kind == THRONG_EVENT_KIND_DESPAWNED;
        }
    }
    uint64_t hash;
    MUST(throng_get_hash(simulation, &hash));
    return hash;
}

int main(void) {
    ThrongMap *map;
    CHECK(throng_map_from_wkt("POLYGON((0 0", &map) == THRONG_RESULT_FORMAT);
    CHECK(strlen(throng_last_error()) > 0);
    MUST(throng_map_from_wkt(YARDS, &map));
    ThrongSimulation *simulation = begin(map);
    MUST(throng_map_destroy(map));

    ThrongVec2 corners[] = {{10, 2}, {11, 2}, {11, 8}, {10, 8}};
    ThrongOutline outline = {.size = sizeof outline, .corners = corners, .corner_count = 4};
    ThrongObstacle door = {.size = sizeof door, .outline = &outline, .name = "gate"};
    ThrongObstacleId gate;
    MUST(throng_add_obstacle(simulation, &door, &gate));

    ThrongBehaviour *tree;
    MUST(throng_behaviour_from_xml(TREE, NULL, &tree));
    ThrongValue purse = {
        .size = sizeof purse, .name = "purse", .kind = THRONG_VALUE_KIND_NUMBER, .number = 5};
    ThrongCrowd crowd = {.size = sizeof crowd,
                         .arrival_radius = 1.5f,
                         .behaviour = tree,
                         .values = &purse,
                         .value_count = 1};
    ThrongCrowdId visitors;
    MUST(throng_add_crowd(simulation, &crowd, &visitors));
    MUST(throng_behaviour_destroy(tree));
    ThrongScatter yard = {.size = sizeof yard, .corner = {1, 1}, .opposite = {8, 9}};
    ThrongAgentId ids[VISITORS];
    MUST(throng_scatter(simulation, visitors, &yard, VISITORS, ids));

    for (int step = 0; step < 100; step++) {
        MUST(throng_step(simulation));
    }
    ThrongVec3 positions[VISITORS];
    size_t count;
    MUST(throng_read_positions(simulation, positions, VISITORS, &count));
    CHECK(count == VISITORS);
    for (size_t i = 0; i < count; i++) {
        MUST(throng_get_value(simulation, ids[i], "purse", &purse));
        CHECK(positions[i].x < 10 && purse.number == 3);
    }

    ThrongSnapshot *snapshot;
    MUST(throng_snapshot_create(simulation, &snapshot));
    MUST(throng_snapshot_save(snapshot, "gate.save"));
    MUST(throng_snapshot_destroy(snapshot));
    ThrongSimulation *resumed = begin(NULL);
    MUST(throng_load(resumed, "gate.save"));
    CHECK(remove("gate.save") == 0);

    CHECK(let_through(simulation, gate) == let_through(resumed, gate));
    CHECK(throng_despawn(simulation, ids, 1) == THRONG_RESULT_STALE_ID);
    MUST(throng_destroy(simulation));
    MUST(throng_destroy(resumed));
    return 0;
}
