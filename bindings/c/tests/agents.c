// Crowds, spawning, and reading agents back.

#include "support.h"

static void batches(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd =
        crowd_of(simulation, NEW(ThrongCrowd, .radius = 0.3f, .speed = 2, .sight_range = 1));
    const ThrongAgent agents[] = {
        SIZED(ThrongAgent, .position = AT(0, 0), .facing = 90, .radius = 0.5f, .speed = 1),
        SIZED(ThrongAgent, .position = AT(10, 0), .has_goal = 1, .goal = AT(10, -50)),
        SIZED(ThrongAgent, .position = AT(20, 0), .has_goal = 1, .goal = AT(50, 0), .delay = 9),
    };
    ThrongAgentId ids[3], read[3];
    OK(throng_spawn(simulation, crowd, agents, 3, ids));
    CHECK(ids[0] != 0 && throng_agent_index(ids[2]) == 2 && throng_agent_index(0) == UINT32_MAX);
    run(simulation, 10);

    ThrongAgentState own = state_of(simulation, ids[0]), walker = state_of(simulation, ids[1]);
    CHECK(own.radius == 0.5f && own.speed == 1 && own.crowd == crowd && own.sees == 0);
    CHECK(walker.radius == 0.3f && walker.speed == 2 && walker.status == THRONG_STATUS_MOVING);
    NEAR_XY(walker.goal, 10, -50, 0);
    NEAR_XY(walker.velocity, 0, -2, 0.01);

    ThrongVec3 positions[3];
    ThrongVec2 velocities[3], facings[3];
    ThrongStatus statuses[3];
    size_t count;
    OK(throng_read_ids(simulation, read, 3, &count));
    CHECK(count == 3 && memcmp(ids, read, sizeof ids) == 0);
    OK(throng_read_positions(simulation, positions, 3, &count));
    NEAR_XY(positions[1], 10, -2, 0.01);
    NEAR_XY(positions[2], 20, 0, 0);
    OK(throng_read_velocities(simulation, velocities, 3, &count));
    NEAR_XY(velocities[1], 0, -2, 0.01);
    OK(throng_read_facings(simulation, facings, 3, &count));
    NEAR_XY(facings[0], 0, 1, 0.001);
    NEAR_XY(facings[1], 0, -1, 0.001);
    OK(throng_read_statuses(simulation, statuses, 3, &count));
    CHECK(statuses[0] == THRONG_STATUS_IDLE && statuses[1] == THRONG_STATUS_MOVING);

    OK(throng_despawn(simulation, ids, 2));
    OK(throng_read_ids(simulation, read, 3, &count));
    CHECK(count == 1 && read[0] == ids[2]);
    ThrongReport report = report_of(simulation);
    CHECK(report.agents == 1 && report.tick == 10 && report.dt == 0.1f && report.threads == 1);
    OK(throng_destroy(simulation));
}

static void scattering(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongCrowdId crowd = crowd_of(simulation, NULL);
    ThrongScatter right =
        SIZED(ThrongScatter, .corner = {7, 1}, .opposite = {9, 5}, .has_goal = 1, .goal = AT(1, 2));
    ThrongAgentId ids[5];
    OK(throng_scatter(simulation, crowd, &right, 5, ids));
    for (int i = 0; i < 5; i++) {
        NEAR(state_of(simulation, ids[i]).position.x, 8, 1);
        NEAR(state_of(simulation, ids[i]).position.y, 3, 2);
        NEAR_XY(state_of(simulation, ids[i]).goal, 1, 2, 0);
    }
    FAILS(INVALID_VALUE, "", throng_scatter(simulation, crowd, &right, 100, NULL));
    FAILS(INVALID_VALUE, "", throng_scatter(simulation, crowd, NULL, SIZE_MAX, NULL));
    OK(throng_scatter(simulation, crowd, NEW(ThrongScatter, .random_goals = 1), 2, ids));
    CHECK(state_of(simulation, ids[0]).goal.x != state_of(simulation, ids[1]).goal.x);
    CHECK(report_of(simulation).agents == 7);
    OK(throng_destroy(simulation));
}

// Where the first of two agents is when they have met nearly head on.
static ThrongVec3 after_meeting(const ThrongCrowd *first, const ThrongCrowd *second) {
    ThrongSimulation *simulation = world(NULL);
    ThrongAgentId ids[2];
    ids[0] = spawn(simulation, crowd_of(simulation, first), 0, 0);
    ids[1] = spawn(simulation, crowd_of(simulation, second), 4, 0.1f);
    OK(throng_move_to(simulation, ids, (ThrongVec3[]){{20, 0, 0}, {-20, 0.1f, 0}}, 2));
    run(simulation, 15);
    ThrongVec3 position = state_of(simulation, ids[0]).position;
    OK(throng_destroy(simulation));
    return position;
}

static void who_makes_way(void) {
    CHECK(after_meeting(NULL, NULL).y < -0.1f);
    NEAR(after_meeting(NEW(ThrongCrowd, .priority = 1), NULL).y, 0, 0.05);
    NEAR(after_meeting(NEW(ThrongCrowd, .ignored_layers = 1 << 3), NEW(ThrongCrowd, .avoidance_layer = 3)).y,
         0, 0.01);
    NEAR(after_meeting(NEW(ThrongCrowd, .hold = 1), NULL).x, 0, 0);
    NEAR(after_meeting(NEW(ThrongCrowd, .acceleration = 0.2f), NULL).x, 0.24, 0.05);
}

static uint64_t hash_after_walking(const ThrongCrowd *crowd) {
    ThrongSimulation *simulation = world(ROOMS);
    OK(throng_scatter(simulation, crowd_of(simulation, crowd),
                      NEW(ThrongScatter, .has_goal = 1, .goal = AT(5, 9)), 20, NULL));
    run(simulation, 3);
    uint64_t hash = hash_of(simulation);
    OK(throng_destroy(simulation));
    return hash;
}

static void models(void) {
    const char *names[THRONG_MODEL_KINEMATIC + 1] = {
        "orca", "rvo", "vo", "social_force", "boids", "potential_field", "pedestrian", "kinematic"};
    uint64_t hashes[COUNT(names)];
    for (uint32_t model = 0; model < COUNT(hashes); model++) {
        hashes[model] = hash_after_walking(NEW(ThrongCrowd, .model = model));
        CHECK(hashes[model] == hash_after_walking(NEW(ThrongCrowd, .model_name = names[model])));
        for (uint32_t earlier = 0; earlier < model; earlier++) {
            CHECK(hashes[earlier] != hashes[model]);
        }
    }
}

static void sight(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowd eyes = SIZED(ThrongCrowd, .sight_range = 8, .ignored_teams = 1 << 2);
    ThrongAgentId watcher = spawn(simulation, crowd_of(simulation, &eyes), 0, 0);
    spawn(simulation, crowd_of(simulation, NEW(ThrongCrowd, .team = 2)), 2, 1);
    ThrongAgentId seen = spawn(simulation, crowd_of(simulation, NEW(ThrongCrowd, .team = 1)), 5, 0);
    run(simulation, 3);
    CHECK(state_of(simulation, watcher).sees == seen);
    OK(throng_destroy(simulation));
}

int main(void) {
    batches();
    scattering();
    who_makes_way();
    models();
    sight();
}
