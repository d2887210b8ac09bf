// Orders, the host's physics, and what agents tell of them.

#include "support.h"

static void walking(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongAgentId agent =
        spawn(simulation, crowd_of(simulation, NEW(ThrongCrowd, .leave_on_arrival = 1)), 1, 4);
    OK(throng_move_to(simulation, &agent, &AT(9, 4), 1));
    run(simulation, 2);
    ThrongVec3 path[16];
    size_t count;
    OK(throng_read_path(simulation, agent, path, COUNT(path), &count));
    CHECK(count >= 3);
    NEAR_XY(path[0], 4, 8, 0.5);
    NEAR_XY(path[count - 1], 9, 4, 0);

    ThrongEvent event = await(simulation, THRONG_EVENT_KIND_ARRIVED);
    CHECK(event.agent == agent && event.is_gone && report_of(simulation).agents == 0);
    NEAR_XY(event.position, 9, 4, 0.26);
    NEAR(report_of(simulation).tick, 12.5 / 1.4 / 0.1, 5);
    OK(throng_destroy(simulation));
}

static void goals_in_walls(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongAgentId agent = spawn(simulation, crowd_of(simulation, NULL), 1, 4);
    OK(throng_move_to(simulation, &agent, &AT(4.8f, 4), 1));
    CHECK(await(simulation, THRONG_EVENT_KIND_UNREACHABLE).agent == agent);
    CHECK(state_of(simulation, agent).status == THRONG_STATUS_UNREACHABLE);

    OK(throng_set_routing(simulation, agent, NEW(ThrongRouting, .partial = 1)));
    NEAR_XY(await(simulation, THRONG_EVENT_KIND_PARTIAL).position, 3.75, 4, 0.7);
    CHECK(state_of(simulation, agent).status == THRONG_STATUS_PARTIAL);
    OK(throng_destroy(simulation));
}

static void holding(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongAgentId agent =
        spawn(simulation, crowd_of(simulation, NEW(ThrongCrowd, .hold = 1)), 0, 0);
    OK(throng_move_to(simulation, &agent, &AT(5, 5), 1));
    CHECK(await(simulation, THRONG_EVENT_KIND_BLOCKED).agent == agent);
    CHECK(state_of(simulation, agent).status == THRONG_STATUS_BLOCKED);
    OK(throng_destroy(simulation));
}

static void the_hosts_physics(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd = crowd_of(simulation, NULL);
    ThrongAgentId ids[2];
    ids[0] = spawn(simulation, crowd, 0, 0);
    ids[1] = spawn(simulation, crowd, 20, 0);
    OK(throng_move_at(simulation, ids, (ThrongVec2[]){{1, 0}, {0, -0.5f}}, 2));
    run(simulation, 10);
    NEAR_XY(state_of(simulation, ids[0]).position, 1, 0, 0.01);
    NEAR_XY(state_of(simulation, ids[1]).position, 20, -0.5, 0.01);

    OK(throng_write_positions(simulation, ids, (ThrongVec3[]){{3, 4, 0}, {25, 6, 0}}, 2));
    OK(throng_write_velocities(simulation, &ids[1], &(ThrongVec2){0.25f, 0.75f}, 1));
    NEAR_XY(state_of(simulation, ids[1]).position, 25, 6, 0);
    NEAR_XY(state_of(simulation, ids[1]).velocity, 0.25, 0.75, 0);
    NEAR_XY(state_of(simulation, ids[0]).velocity, 1, 0, 0.01);

    OK(throng_teleport(simulation, ids[0], AT(-7, 8)));
    NEAR_XY(state_of(simulation, ids[0]).velocity, 0, 0, 0);
    OK(throng_stop(simulation, ids, 2));
    run(simulation, 3);
    NEAR_XY(state_of(simulation, ids[0]).position, -7, 8, 0);
    CHECK(state_of(simulation, ids[1]).status == THRONG_STATUS_IDLE);
    OK(throng_destroy(simulation));
}

static void following(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd = crowd_of(simulation, NULL);
    ThrongAgentId target = spawn(simulation, crowd, 6, 0), follower = spawn(simulation, crowd, 0, 0);
    OK(throng_follow(simulation, &follower, 1, target, 2));
    run(simulation, 60);
    NEAR_XY(state_of(simulation, follower).position, 3.7, 0, 0.2);
    OK(throng_destroy(simulation));
}

static void driving(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId players = crowd_of(simulation, NEW(ThrongCrowd, .model = THRONG_MODEL_KINEMATIC));
    ThrongAgentId player = spawn(simulation, players, 0, 0);
    OK(throng_drive(simulation, player, AT(0.5f, 0)));
    run(simulation, 1);
    NEAR_XY(state_of(simulation, player).position, 0.5, 0, 0.001);
    NEAR_XY(state_of(simulation, player).velocity, 5, 0, 0.001);
    OK(throng_destroy(simulation));
}

int main(void) {
    walking();
    goals_in_walls();
    holding();
    the_hosts_physics();
    following();
    driving();
}
