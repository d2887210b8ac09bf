// A complete host. Couriers cross a yard to a depot, where an action written in C takes their
// parcels. The host counts them out by events, then rolls back and gets the same run again.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <throng.h>

enum { COURIERS = 40, MOST_STEPS = 2000 };

// 20 m by 10 m, with a shed in the middle.
static const char YARD[] = "POLYGON((0 0, 20 0, 20 10, 0 10, 0 0), (9 3, 11 3, 11 7, 9 7, 9 3))";

static const char TREE[] = "<root BTCPP_format='4'><BehaviorTree ID='Courier'><Sequence>"
                           "  <RetryUntilSuccessful num_attempts='-1'>"
                           "    <MoveTo goal='18;5'/>"
                           "  </RetryUntilSuccessful>"
                           "  <Unload parcels='{parcels}'/>"
                           "  <Despawn/>"
                           "</Sequence></BehaviorTree></root>";

static void must(ThrongResult result) {
    if (result != THRONG_RESULT_OK) {
        fprintf(stderr, "error: %s\n", throng_last_error());
        exit(EXIT_FAILURE);
    }
}

// Takes one parcel on each tick. The count is on the blackboard, so it is rolled back too.
static uint32_t unload(void *user, ThrongActor *actor) {
    (void)user;
    ThrongValue parcels = {.size = sizeof parcels};
    must(throng_actor_get_value(actor, "parcels", &parcels));
    parcels.number -= 1;
    must(throng_actor_set_value(actor, "parcels", &parcels));
    return parcels.number > 0 ? THRONG_OUTCOME_RUNNING : THRONG_OUTCOME_SUCCESS;
}

static ThrongSimulation *make_yard(void) {
    ThrongMap *map;
    must(throng_map_from_wkt(YARD, &map));
    ThrongSettings settings = {.size = sizeof settings, .dt = 0.1f, .map = map, .threads = 1};
    ThrongSimulation *simulation;
    must(throng_create(&settings, &simulation));
    must(throng_map_destroy(map));
    return simulation;
}

static void add_couriers(ThrongSimulation *simulation) {
    ThrongPort port = {.size = sizeof port, .name = "parcels", .kind = THRONG_VALUE_KIND_NUMBER};
    ThrongLeaf leaf = {
        .size = sizeof leaf, .name = "Unload", .tick = unload, .outputs = &port, .output_count = 1};
    must(throng_add_leaf(simulation, &leaf));

    ThrongBehaviour *tree;
    must(throng_behaviour_from_xml(TREE, NULL, &tree));
    ThrongValue load = {
        .size = sizeof load, .name = "parcels", .kind = THRONG_VALUE_KIND_NUMBER, .number = 3};
    ThrongCrowd crowd = {.size = sizeof crowd,
                         .arrival_radius = 1.5f,
                         .behaviour = tree,
                         .values = &load,
                         .value_count = 1};
    ThrongCrowdId couriers;
    must(throng_add_crowd(simulation, &crowd, &couriers));
    must(throng_behaviour_destroy(tree));

    ThrongScatter gate = {.size = sizeof gate, .corner = {1, 1}, .opposite = {6, 9}};
    must(throng_scatter(simulation, couriers, &gate, COURIERS, NULL));
}

typedef struct {
    int steps, done;
    uint64_t hash;
} Run;

static Run run_to_the_end(ThrongSimulation *simulation) {
    Run run = {0};
    for (; run.done < COURIERS && run.steps < MOST_STEPS; run.steps++) {
        must(throng_step(simulation));
        ThrongEvent events[4 * COURIERS];
        events[0].size = sizeof events[0];
        size_t count;
        must(throng_read_events(simulation, events, sizeof events / sizeof events[0], &count));
        for (size_t i = 0; i < count; i++) {
            run.done += events[i].kind == THRONG_EVENT_KIND_DESPAWNED;
        }
    }
    must(throng_get_hash(simulation, &run.hash));
    printf("%d couriers done in %d steps; hash %016" PRIx64 "\n", run.done, run.steps, run.hash);
    return run;
}

int main(void) {
    ThrongSimulation *simulation = make_yard();
    add_couriers(simulation);
    for (int step = 0; step < 20; step++) {
        must(throng_step(simulation));
    }

    // A renderer would do this in every frame.
    ThrongVec3 positions[COURIERS];
    size_t count;
    must(throng_read_positions(simulation, positions, COURIERS, &count));
    printf("the first of %zu is at %.2f, %.2f\n", count, positions[0].x, positions[0].y);

    ThrongSnapshot *snapshot;
    must(throng_snapshot_create(simulation, &snapshot));
    Run first = run_to_the_end(simulation);
    must(throng_restore(simulation, snapshot));
    Run second = run_to_the_end(simulation);

    must(throng_snapshot_destroy(snapshot));
    must(throng_destroy(simulation));
    return first.done == COURIERS && second.hash == first.hash ? EXIT_SUCCESS : EXIT_FAILURE;
}
