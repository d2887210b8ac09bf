// Null pointers, stale ids, bad texts and bad numbers: each is refused, and changes nothing.

#include "support.h"

#define IS_NULL(name, call) FAILS(INVALID_VALUE, "`" name "` is null", call)

static void null_handles(void) {
    ThrongSnapshot *snapshot = (ThrongSnapshot *)&snapshot;
    IS_NULL("simulation", throng_snapshot_create(NULL, &snapshot));
    CHECK(snapshot == NULL);
    IS_NULL("simulation", throng_create(NULL, NULL));
    IS_NULL("simulation", throng_step(NULL));
    IS_NULL("simulation", throng_load(NULL, "any.save"));
    IS_NULL("map", throng_map_ground(NULL, AT(0, 0), NEW(ThrongSpot)));
    IS_NULL("map", throng_map_add_link(NULL, NEW(ThrongLink)));
    IS_NULL("finder", throng_path_finder_find(NULL, AT(0, 0), AT(0, 0), NEW(ThrongPath)));
    IS_NULL("actor", throng_actor_stop(NULL));
    IS_NULL("actor", throng_actor_get_state(NULL, NEW(ThrongActorState)));
    IS_NULL("delivery", throng_delivery_get_value(NULL, "any", NEW(ThrongValue)));
    IS_NULL("snapshot", throng_snapshot_save(NULL, "any.save"));

    OK(throng_destroy(NULL));
    OK(throng_map_destroy(NULL));
    OK(throng_path_finder_destroy(NULL));
    OK(throng_behaviour_destroy(NULL));
    OK(throng_subscription_destroy(NULL));
    OK(throng_snapshot_destroy(NULL));
    // Success leaves the text.
    CHECK(strcmp(throng_last_error(), "`snapshot` is null") == 0);
}

static void null_arguments(ThrongSimulation *simulation, ThrongAgentId agent) {
    ThrongMap *map;
    ThrongSubscription *subscription;
    size_t count;
    IS_NULL("wkt", throng_map_from_wkt(NULL, &map));
    IS_NULL("costs", throng_map_from_grid(NEW(ThrongGrid, .columns = 1, .rows = 1), &map));
    IS_NULL("id", throng_add_crowd(simulation, NULL, NULL));
    IS_NULL("id",
            throng_add_obstacle(simulation, NEW(ThrongObstacle, .outline = BOX(7, 1, 8, 2)), NULL));
    IS_NULL("agents", throng_spawn(simulation, 0, NULL, 1, NULL));
    IS_NULL("goals", throng_move_to(simulation, &agent, NULL, 1));
    IS_NULL("state", throng_get_agent(simulation, agent, NULL));
    IS_NULL("ids", throng_read_ids(simulation, NULL, 1, &count));
    IS_NULL("count", throng_read_ids(simulation, &agent, 1, NULL));
    IS_NULL("events", throng_read_events(simulation, NULL, 1, &count));
    IS_NULL("text", throng_set_value(simulation, agent, "mood", &TEXT(NULL, NULL)));
    IS_NULL("tick", throng_add_leaf(simulation, NEW(ThrongLeaf, .name = "Idle")));
    IS_NULL("handler", throng_subscribe(simulation, "seen", 0, NULL, NULL, &subscription));
    IS_NULL("behaviour", throng_set_behaviour(simulation, 0, NULL));
    IS_NULL("snapshot", throng_restore(simulation, NULL));
    OK(throng_spawn(simulation, 0, NULL, 0, NULL));
    OK(throng_move_to(simulation, NULL, NULL, 0));
}

// In each batch the living agent comes first.
static void stale_agent(ThrongSimulation *simulation, ThrongAgentId living, ThrongAgentId stale) {
    const ThrongAgentId ids[] = {living, stale};
    const ThrongVec3 places[] = {{2, 2, 0}, {3, 3, 0}};
    const ThrongVec2 velocities[] = {{1, 0}, {0, 1}};
    size_t count;
    FAILS(STALE_ID, "agent", throng_move_to(simulation, ids, places, 2));
    FAILS(STALE_ID, "agent", throng_move_at(simulation, ids, velocities, 2));
    FAILS(STALE_ID, "agent", throng_follow(simulation, &living, 1, stale, 1));
    FAILS(STALE_ID, "agent", throng_stop(simulation, ids, 2));
    FAILS(STALE_ID, "agent", throng_write_positions(simulation, ids, places, 2));
    FAILS(STALE_ID, "agent", throng_write_velocities(simulation, ids, velocities, 2));
    FAILS(STALE_ID, "agent", throng_despawn(simulation, ids, 2));
    FAILS(STALE_ID, "agent", throng_teleport(simulation, stale, places[0]));
    FAILS(STALE_ID, "agent", throng_drive(simulation, stale, places[0]));
    FAILS(STALE_ID, "agent", throng_set_routing(simulation, stale, NULL));
    FAILS(STALE_ID, "agent", throng_get_agent(simulation, stale, NEW(ThrongAgentState)));
    FAILS(STALE_ID, "agent", throng_get_value(simulation, stale, "mood", NEW(ThrongValue)));
    FAILS(STALE_ID, "agent", throng_read_path(simulation, stale, NULL, 0, &count));
    FAILS(STALE_ID, "agent", throng_read_agent_lines(simulation, stale, NULL, 0, &count));
}

static void stale_obstacle(ThrongSimulation *simulation, ThrongObstacleId stale) {
    ThrongBool is_open;
    FAILS(STALE_ID, "obstacle", throng_get_open(simulation, stale, &is_open));
    FAILS(STALE_ID, "obstacle", throng_set_open(simulation, stale, 1));
    FAILS(STALE_ID, "obstacle", throng_remove_obstacle(simulation, stale));
}

static void bad_texts(ThrongSimulation *simulation, ThrongAgentId agent) {
    ThrongMap *map;
    FAILS(INVALID_VALUE, "`path` is not UTF-8", throng_map_load("caf\xe9.map", &map));
    FAILS(INVALID_VALUE, "`key` is not UTF-8",
          throng_get_value(simulation, agent, "\xc3", NEW(ThrongValue)));
    FAILS(INVALID_VALUE, "`text` is not UTF-8",
          throng_set_value(simulation, agent, "mood", &TEXT(NULL, "\xed\xa0\x80")));
    FAILS(INVALID_VALUE, "`name` is not UTF-8",
          throng_add_message_type(simulation, NEW(ThrongMessageType, .name = "\xff")));
}

static void bad_numbers(ThrongSimulation *simulation, ThrongAgentId agent) {
    ThrongSimulation *made;
    ThrongCrowdId crowd;
    FAILS(INVALID_VALUE, "dt", throng_create(NEW(ThrongSettings, .dt = NAN), &made));
    FAILS(INVALID_VALUE, "threads",
          throng_create(NEW(ThrongSettings, .threads = UINT32_MAX), &made));
    FAILS(INVALID_VALUE, "neighbours", throng_create(NEW(ThrongSettings, .neighbours = 33), &made));
    FAILS(INVALID_VALUE, "horizon", throng_create(NEW(ThrongSettings, .horizon = -1), &made));
    FAILS(INVALID_VALUE, "`model` is 99",
          throng_add_crowd(simulation, NEW(ThrongCrowd, .model = 99), &crowd));
    FAILS(INVALID_VALUE, "did you mean `boids`",
          throng_add_crowd(simulation, NEW(ThrongCrowd, .model_name = "boid"), &crowd));
    FAILS(INVALID_VALUE, "both set",
          throng_add_crowd(simulation, NEW(ThrongCrowd, .model = 1, .model_name = "vo"), &crowd));
    FAILS(INVALID_VALUE, "radius",
          throng_add_crowd(simulation, NEW(ThrongCrowd, .radius = -1), &crowd));
    FAILS(INVALID_VALUE, "team",
          throng_add_crowd(simulation, NEW(ThrongCrowd, .team = 32), &crowd));
    FAILS(INVALID_VALUE, "goal", throng_move_to(simulation, &agent, &AT(INFINITY, 0), 1));
    const ThrongAgent one_in_a_wall[] = {SIZED(ThrongAgent, .position = AT(2, 5)),
                                         SIZED(ThrongAgent, .position = AT(5, 5))};
    FAILS(INVALID_VALUE, "", throng_spawn(simulation, 0, one_in_a_wall, 2, NULL));
    FAILS(STALE_ID, "crowd", throng_spawn(simulation, 1, one_in_a_wall, 1, NULL));
    FAILS(STALE_ID, "crowd", throng_scatter(simulation, UINT32_MAX, NULL, 1, NULL));
}

// Each text shows that the field reaches the setting of its name.
static void bad_fields(ThrongSimulation *simulation) {
    ThrongCrowdId crowd;
#define BAD_CROWD(field, words) \
    FAILS(INVALID_VALUE, words, throng_add_crowd(simulation, NEW(ThrongCrowd, .field = -1), &crowd))
    BAD_CROWD(arrival_radius, "arrival_radius");
    BAD_CROWD(turn_rate, "turn_rate");
    BAD_CROWD(turning_radius, "turning_radius");
    BAD_CROWD(corner_spread, "corner_spread");

    ThrongMap *map;
    const ThrongVec3 points[] = {{0, 0, 0}, {4, 0, 0}, {0, 4, 0}};
    const uint32_t indices[] = {0, 1, 2};
#define BAD_LEVEL(field)                                                                \
    FAILS(INVALID_VALUE, #field,                                                        \
          throng_map_from_level(NEW(ThrongLevel, .points = points, .point_count = 3,    \
                                    .indices = indices, .index_count = 3, .field = -1), \
                                &map))
    BAD_LEVEL(height);
    BAD_LEVEL(climb);
    BAD_LEVEL(slope);
    BAD_LEVEL(cell_size);

    uint64_t room[2];
    FAILS(INVALID_VALUE, "`hash` is not aligned",
          throng_get_hash(simulation, (void *)((char *)room + 1)));
}

int main(void) {
    unsigned major, minor, patch;
    CHECK(sscanf(throng_version(), "%u.%u.%u", &major, &minor, &patch) == 3);
    null_handles();

    ThrongSimulation *simulation = world(ROOMS);
    ThrongCrowdId crowd = thinkers(simulation, TREE("<Script code=\"mood := 'calm'\"/>"));
    ThrongAgentId gone = spawn(simulation, crowd, 1, 1);
    OK(throng_despawn(simulation, &gone, 1));
    ThrongAgentId agent = spawn(simulation, crowd, 1, 1);
    CHECK(agent != gone && throng_agent_index(agent) == throng_agent_index(gone));
    OK(throng_move_to(simulation, &agent, &AT(9, 9), 1));
    ThrongObstacleId removed;
    OK(throng_add_obstacle(simulation, NEW(ThrongObstacle, .outline = BOX(7, 1, 8, 2)), &removed));
    OK(throng_remove_obstacle(simulation, removed));

    uint64_t before = hash_of(simulation);
    null_arguments(simulation, agent);
    const uint64_t never_given[] = {0, 1, UINT64_MAX};
    for (size_t i = 0; i < COUNT(never_given); i++) {
        stale_agent(simulation, agent, never_given[i]);
        stale_obstacle(simulation, never_given[i]);
    }
    stale_agent(simulation, agent, gone);
    stale_obstacle(simulation, removed);
    bad_texts(simulation, agent);
    bad_numbers(simulation, agent);
    bad_fields(simulation);
    CHECK(hash_of(simulation) == before && crowd_of(simulation, NULL) == 1);
    OK(throng_destroy(simulation));
}
