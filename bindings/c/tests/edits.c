// Changes to the map of a running simulation, and levels whose tiles come and go.

#include "support.h"

// The length of the way from one room to the other. `link` gets the last link that it takes.
static float way(ThrongSimulation *simulation, const char *routing, uint32_t *link) {
    ThrongMap *map;
    ThrongPathFinder *finder;
    ThrongPath path = SIZED(ThrongPath);
    OK(throng_map_from_simulation(simulation, &map));
    OK(throng_path_finder_create(map, NEW(ThrongRouting, .keys = routing), 0, &finder));
    OK(throng_path_finder_find(finder, AT(2, 2), AT(8, 2), &path));
    for (size_t i = 0; link && i < path.waypoint_count; i++) {
        *link = path.links[i] == UINT32_MAX ? *link : path.links[i];
    }
    OK(throng_path_finder_destroy(finder));
    OK(throng_map_destroy(map));
    return path.length;
}

static float cost_at(ThrongSimulation *simulation, float x, float y) {
    ThrongMap *map;
    ThrongSpot spot = SIZED(ThrongSpot);
    OK(throng_map_from_simulation(simulation, &map));
    OK(throng_map_ground(map, AT(x, y), &spot));
    OK(throng_map_destroy(map));
    return spot.cost;
}

static void edits(void) {
    ThrongSimulation *simulation = world(ROOMS);
    const double round = 2 * hypot(2, 6) + 2;
    uint32_t area, link, taken = UINT32_MAX;
    OK(throng_add_area(simulation, NEW(ThrongArea, .name = "mud", .cost = 3), BOX(0, 0, 1, 1),
                       &area));
    NEAR(cost_at(simulation, 0.5f, 0.5f), 3, 0);
    OK(throng_set_cost(simulation, "mud", 5));
    NEAR(cost_at(simulation, 0.5f, 0.5f), 5, 0);
    OK(throng_remove_area(simulation, area));
    NEAR(cost_at(simulation, 0.5f, 0.5f), 1, 0);
    FAILS(STALE_ID, "area", throng_remove_area(simulation, area));

    OK(throng_add_link(simulation, NEW(ThrongLink, .from = AT(3, 2), .to = AT(7, 2)), &link));
    NEAR(way(simulation, NULL, &taken), 6, 0.01);
    CHECK(taken == link);
    NEAR(way(simulation, "avoid = 'link'", NULL), round, 0.01);
    OK(throng_remove_link(simulation, link));
    NEAR(way(simulation, NULL, NULL), round, 0.01);

    uint64_t version = report_of(simulation).map_version;
    OK(throng_set_walkable(simulation, BOX(3, 1, 7, 3), 1));
    NEAR(way(simulation, NULL, NULL), 6, 0.01);
    CHECK(report_of(simulation).map_version != version);
    OK(throng_destroy(simulation));

    simulation = world(ROOMS);
    ThrongMap *open = map_of("POLYGON((0 0, 10 0, 10 10, 0 10, 0 0))");
    OK(throng_replace_map(simulation, open, (ThrongVec2){3, -1}, (ThrongVec2){7, 9}));
    NEAR(way(simulation, NULL, NULL), 6, 0.01);
    OK(throng_destroy(simulation));

    ThrongPathFinder *finder;
    ThrongRouting *shy = NEW(ThrongRouting, .keys = "avoid = 'fire'");
    FAILS(INVALID_VALUE, "fire", throng_path_finder_create(open, shy, 0, &finder));
    OK(throng_map_add_future_area(open, NEW(ThrongArea, .name = "fire")));
    OK(throng_path_finder_create(open, shy, 0, &finder));
    OK(throng_path_finder_destroy(finder));
    OK(throng_map_destroy(open));
}

static void cover(void) {
    ThrongMap *map = map_of(ROOMS);
    ThrongBool walkable[2], in_sight;
    OK(throng_map_walkable(map, (ThrongVec3[]){{2, 2, 0}, {5, 2, 0}}, 2, walkable));
    CHECK(walkable[0] && !walkable[1]);
    ThrongSpot spot = SIZED(ThrongSpot);
    OK(throng_map_find_cover(map, AT(2, 9), AT(8, 9), 9, 0.25f, &spot));
    OK(throng_map_in_sight(map, spot.position, AT(8, 9), &in_sight));
    CHECK(spot.is_found && !in_sight);
    ThrongVec3 point;
    size_t count;
    OK(throng_map_read_cover(map, spot.position, 0.1f, &point, 1, &count));
    NEAR_XY(point, spot.position.x, spot.position.y, 0);
    OK(throng_map_destroy(map));
}

static ThrongBool is_loaded(ThrongSimulation *simulation) {
    ThrongMap *map;
    ThrongBool loaded;
    int32_t column, row;
    OK(throng_map_from_simulation(simulation, &map));
    OK(throng_map_tile_at(map, (ThrongVec2){2, 2}, &column, &row, &loaded));
    CHECK(column == 0 && row == 0);
    OK(throng_map_destroy(map));
    return loaded;
}

static void tiles(void) {
    const ThrongVec3 points[] = {{1, 1, 3}, {5, 1, 3}, {5, 5, 3}, {1, 5, 3}};
    const char *bake = "cell_size = 0.25\ntile_size = 32";
    ThrongTile *baked, *tile;
    OK(throng_tile_bake(NEW(ThrongLevel, .points = points, .point_count = 4, .keys = bake,
                            .indices = (uint32_t[]){0, 1, 2, 0, 2, 3}, .index_count = 6),
                        0, 0, &baked));
    OK(throng_tile_save(baked, "tile.navmesh"));
    OK(throng_tile_destroy(baked));

    size_t count;
    uint8_t *bytes = read_file("tile.navmesh", &count);
    ThrongMap *map;
    float floor;
    OK(throng_tile_from_navmesh(bytes, count, 0, 0, &tile));
    OK(throng_map_from_navmesh(bytes, count, &map));
    free(bytes);
    OK(throng_map_read_floors(map, (ThrongVec2){2, 2}, &floor, 1, &count));
    NEAR(floor, 3, 0.2);
    OK(throng_map_destroy(map));

    ThrongSimulation *simulation;
    OK(throng_map_streamed(bake, (ThrongVec2){0, 0}, (ThrongVec2){16, 16}, &map));
    OK(throng_create(NEW(ThrongSettings, .map = map, .threads = 1), &simulation));
    CHECK(!is_loaded(simulation));
    OK(throng_load_tile(simulation, tile));
    CHECK(is_loaded(simulation));
    OK(throng_unload_tile(simulation, 0, 0));
    CHECK(!is_loaded(simulation));
    OK(throng_destroy(simulation));
    OK(throng_map_destroy(map));
    OK(throng_tile_destroy(tile));
}

static void faces(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongObstacleId crate = add(simulation, "obstacle = {box = [[1, 1], [2, 2]]}").obstacles[0];
    ThrongFace drawn[64] = {SIZED(ThrongFace)};
    size_t count;
    double area = 0;
    OK(throng_read_faces(simulation, THRONG_FACE_SET_GROUND, drawn, COUNT(drawn), &count));
    for (size_t i = 0; i < count; i++) {
        ThrongVec3 a = drawn[i].corners[0], b = drawn[i].corners[1], c = drawn[i].corners[2];
        CHECK(drawn[i].kind == THRONG_FACE_KIND_GROUND && drawn[i].cost == 1);
        area += ((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) / 2;
    }
    NEAR(area, 84, 0.01);
    OK(throng_read_faces(simulation, THRONG_FACE_SET_FEATURES, drawn, COUNT(drawn), &count));
    CHECK(count > 0 && drawn[0].obstacle == crate);
    OK(throng_read_faces(simulation, THRONG_FACE_SET_LEVEL, NULL, 0, &count));
    CHECK(count == 0);
    OK(throng_destroy(simulation));
}

int main(void) {
    edits();
    cover();
    tiles();
    faces();
}
