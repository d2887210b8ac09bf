// Obstacles and doors.

#include "support.h"

static ThrongBool connects_rooms(const ThrongMap *map) {
    ThrongBool connects;
    OK(throng_map_connects(map, AT(2, 2), AT(8, 2), 0.25f, &connects));
    return connects;
}

static void doors(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongObstacleId door, named;
    ThrongBool is_open;
    OK(throng_add_obstacle(
        simulation, NEW(ThrongObstacle, .outline = BOX(4.5f, 7, 5.5f, 11), .name = "door"), &door));
    OK(throng_get_obstacle(simulation, "door", &named));
    CHECK(door != 0 && named == door);
    FAILS(INVALID_VALUE, "dor", throng_get_obstacle(simulation, "dor", &named));
    OK(throng_get_open(simulation, door, &is_open));
    CHECK(!is_open);

    ThrongAgentId agent = spawn(simulation, crowd_of(simulation, NULL), 2, 9);
    OK(throng_move_to(simulation, &agent, &AT(8, 9), 1));
    await(simulation, THRONG_EVENT_KIND_UNREACHABLE);

    ThrongMap *before, *after;
    OK(throng_map_from_simulation(simulation, &before));
    OK(throng_set_open(simulation, door, 2));
    OK(throng_map_from_simulation(simulation, &after));
    OK(throng_get_open(simulation, door, &is_open));
    CHECK(is_open == 1);
    await(simulation, THRONG_EVENT_KIND_ARRIVED);
    OK(throng_destroy(simulation));

    CHECK(!connects_rooms(before) && connects_rooms(after));
    OK(throng_map_destroy(before));
    OK(throng_map_destroy(after));
}

static void crates(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongAgentId agent = spawn(simulation, crowd_of(simulation, NULL), 2, 2);
    ThrongObstacleId crate;
    OK(throng_add_obstacle(simulation, NEW(ThrongObstacle, .outline = BOX(1.5f, 1.5f, 2.5f, 2.5f)),
                           &crate));
    CHECK(await(simulation, THRONG_EVENT_KIND_DISPLACED).agent == agent);
    FAILS(INVALID_VALUE, "", throng_teleport(simulation, agent, AT(2, 2)));
    OK(throng_remove_obstacle(simulation, crate));
    OK(throng_teleport(simulation, agent, AT(2, 2)));

    OK(throng_add_obstacle(simulation, NEW(ThrongObstacle, .outline = BOX(-1, -1, 7, 11)), &crate));
    CHECK(await(simulation, THRONG_EVENT_KIND_TRAPPED).agent == agent);
    OK(throng_destroy(simulation));
}

static void open_ground_has_no_map(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongMap *map;
    FAILS(INVALID_VALUE, "no map", throng_map_from_simulation(simulation, &map));
    OK(throng_destroy(simulation));
}

int main(void) {
    doors();
    crates();
    open_ground_has_no_map();
}
