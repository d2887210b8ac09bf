// Each way to make a map, and to add to one.

#include "support.h"

static ThrongSpot ground(const ThrongMap *map, ThrongVec3 place) {
    ThrongSpot spot = SIZED(ThrongSpot);
    OK(throng_map_ground(map, place, &spot));
    return spot;
}

static void grids(void) {
    const float costs[] = {1, 0, 1, 1, 1, 5};
    ThrongGrid grid = SIZED(ThrongGrid, .columns = 3, .rows = 2, .costs = costs, .cell_size = 2,
                            .origin = {10, 20});
    ThrongMap *map;
    ThrongVec3 low, high;
    OK(throng_map_from_grid(&grid, &map));
    OK(throng_map_bounds(map, &low, &high));
    NEAR_XY(low, 10, 20, 0);
    NEAR_XY(high, 16, 24, 0);
    CHECK(!ground(map, AT(13, 21)).is_found);
    NEAR(ground(map, AT(13, 23)).cost, 1, 0);
    NEAR(ground(map, AT(15, 23)).cost, 5, 0);
    OK(throng_map_destroy(map));

    // Three cells of 2 m: the odd row of hexagons juts out by half a cell, and triangles interlock.
    const float widths[] = {[THRONG_CELLS_HEXAGONS] = 7, [THRONG_CELLS_TRIANGLES] = 4};
    for (grid.cells = THRONG_CELLS_HEXAGONS; grid.cells <= THRONG_CELLS_TRIANGLES; grid.cells++) {
        OK(throng_map_from_grid(&grid, &map));
        OK(throng_map_bounds(map, &low, &high));
        NEAR(high.x - low.x, widths[grid.cells], 0.01);
        OK(throng_map_destroy(map));
    }
    FAILS(INVALID_VALUE, "`cells` is 3", throng_map_from_grid(&grid, &map));
    CHECK(map == NULL);
}

static void files(void) {
    ThrongMap *map;
    write_file("row.map", "type octile\nheight 1\nwidth 3\nmap\n.@.\n");
    OK(throng_map_load("row.map", &map));
    CHECK(ground(map, AT(0.5f, 0.5f)).is_found && !ground(map, AT(1.5f, 0.5f)).is_found);
    OK(throng_map_destroy(map));
    FAILS(IO, "absent.map", throng_map_load("absent.map", &map));
    FAILS(FORMAT, "", throng_map_from_wkt("POLYGON((0 0, 1", &map));
}

static void meshes(void) {
    const ThrongVec2 points[] = {{0, 0}, {4, 0}, {0, 4}};
    ThrongMap *map;
    OK(throng_map_from_mesh(points, 3, (uint32_t[]){0, 1, 2}, 3, &map));
    CHECK(ground(map, AT(1, 1)).is_found && !ground(map, AT(3, 3)).is_found);
    OK(throng_map_destroy(map));
    FAILS(INVALID_VALUE, "has 3", throng_map_from_mesh(points, 3, (uint32_t[]){0, 1, 3}, 3, &map));
    FAILS(INVALID_VALUE, "three", throng_map_from_mesh(points, 3, (uint32_t[]){0, 1}, 2, &map));
}

static void levels(void) {
    const ThrongVec3 points[] = {{0, 0, 0}, {4, 0, 0}, {4, 4, 0}, {0, 4, 0},
                                 {0, 0, 3}, {4, 0, 3}, {4, 4, 3}, {0, 4, 3}};
    const uint32_t indices[] = {0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7};
    ThrongMap *map;
    OK(throng_map_from_level(NEW(ThrongLevel, .points = points, .point_count = COUNT(points),
                                 .indices = indices, .index_count = COUNT(indices), .radius = 0.5f),
                             &map));
    NEAR(ground(map, (ThrongVec3){2, 2, 0.5f}).position.z, 0, 0.2);
    NEAR(ground(map, (ThrongVec3){2, 2, 2.5f}).position.z, 3, 0.2);
    CHECK(!ground(map, AT(0.3f, 2)).is_found);

    ThrongOutline *upstairs = BOX(0, 0, 4, 4);
    upstairs->has_heights = 1, upstairs->low = 2, upstairs->high = 4;
    OK(throng_map_add_area(map, NEW(ThrongArea, .name = "rug", .cost = 2), upstairs));
    NEAR(ground(map, (ThrongVec3){2, 2, 0}).cost, 1, 0);
    NEAR(ground(map, (ThrongVec3){2, 2, 3}).cost, 2, 0);

    ThrongSimulation *simulation;
    ThrongAgentId agent;
    ThrongVec3 position;
    size_t count;
    OK(throng_create(NEW(ThrongSettings, .map = map, .threads = 1), &simulation));
    OK(throng_spawn(simulation, crowd_of(simulation, NULL), NEW(ThrongAgent, .position = {2, 2, 3}),
                    1, &agent));
    OK(throng_read_positions(simulation, &position, 1, &count));
    NEAR(position.z, 3, 0.2);
    NEAR(state_of(simulation, agent).position.z, 3, 0.2);
    OK(throng_destroy(simulation));
    OK(throng_map_destroy(map));
}

static void areas(void) {
    ThrongMap *map = map_of(ROOMS);
    const ThrongVec2 corners[] = {{0, 0}, {4, 0}, {0, 4}};
    ThrongOutline wedge = SIZED(ThrongOutline, .corners = corners, .corner_count = 3);
    OK(throng_map_add_area(map, NEW(ThrongArea, .name = "mud", .cost = 3), &wedge));
    FAILS(INVALID_VALUE, "cost",
          throng_map_add_area(map, NEW(ThrongArea, .name = "ice", .cost = -1), &wedge));
    NEAR(ground(map, AT(1, 1)).cost, 3, 0);
    NEAR(ground(map, AT(3, 3)).cost, 1, 0);
    OK(throng_map_destroy(map));
}

static void hosted_links(void) {
    ThrongMap *map = map_of(ROOMS);
    OK(throng_map_add_link(map, NEW(ThrongLink, .from = AT(3, 1), .to = AT(7, 1), .is_hosted = 1)));
    ThrongSimulation *simulation;
    OK(throng_create(NEW(ThrongSettings, .map = map, .dt = 0.1f, .threads = 1), &simulation));
    OK(throng_map_destroy(map));

    ThrongAgentId agent = spawn(simulation, crowd_of(simulation, NULL), 2, 1);
    FAILS(INVALID_VALUE, "hosted link", throng_set_link_progress(simulation, agent, 0.5f));
    OK(throng_move_to(simulation, &agent, &AT(8, 1), 1));
    await(simulation, THRONG_EVENT_KIND_LINK_ENTERED);
    OK(throng_set_link_progress(simulation, agent, 0.5f));
    run(simulation, 10);
    NEAR_XY(state_of(simulation, agent).position, 5, 1, 0.01);
    OK(throng_set_link_progress(simulation, agent, 1));
    await(simulation, THRONG_EVENT_KIND_LINK_LEFT);
    await(simulation, THRONG_EVENT_KIND_ARRIVED);
    OK(throng_destroy(simulation));
}

static void links(void) {
    ThrongMap *map = map_of(ROOMS);
    OK(throng_map_add_link(map, NEW(ThrongLink, .from = AT(1, 9), .to = AT(1, 7))));
    OK(throng_map_add_link(map, NEW(ThrongLink, .from = AT(3, 1), .to = AT(7, 1), .one_way = 1,
                                    .area = NEW(ThrongArea, .name = "hatch"))));
    ThrongSimulation *simulation;
    OK(throng_create(NEW(ThrongSettings, .map = map, .dt = 0.1f, .threads = 1), &simulation));
    OK(throng_map_destroy(map));

    ThrongAgentId agent = spawn(simulation, crowd_of(simulation, NULL), 2, 1);
    OK(throng_move_to(simulation, &agent, &AT(8, 1), 1));
    ThrongEvent event = await(simulation, THRONG_EVENT_KIND_LINK_ENTERED);
    CHECK(event.agent == agent && event.index == 1);
    CHECK(state_of(simulation, agent).is_on_link && state_of(simulation, agent).link == 1);
    CHECK(await(simulation, THRONG_EVENT_KIND_LINK_LEFT).index == 1);
    await(simulation, THRONG_EVENT_KIND_ARRIVED);

    // The way back is round the wall, which is over 16 m.
    uint64_t start = report_of(simulation).tick;
    OK(throng_move_to(simulation, &agent, &AT(2, 1), 1));
    await(simulation, THRONG_EVENT_KIND_ARRIVED);
    CHECK(report_of(simulation).tick - start > 100);
    OK(throng_destroy(simulation));
}

int main(void) {
    grids();
    files();
    meshes();
    levels();
    areas();
    links();
    hosted_links();
}
