// Questions to a map, and paths without an agent.

#include "support.h"

static void spots(const ThrongMap *map) {
    ThrongSpot spot = SIZED(ThrongSpot), again = spot, other = spot;
    OK(throng_map_nearest(map, AT(4.3f, 2), 0.5f, &spot));
    CHECK(spot.is_found && spot.position.x <= 3.51f);
    NEAR_XY(spot.position, 3.5, 2, 0.75);

    OK(throng_map_random(map, 1.5f, 7, &spot));
    OK(throng_map_random(map, 1.5f, 7, &again));
    OK(throng_map_random(map, 1.5f, 8, &other));
    CHECK(spot.is_found && memcmp(&spot, &again, sizeof spot) == 0);
    CHECK(other.position.y != spot.position.y);
    NEAR(fabs(spot.position.x - 5), 3, 0.8);
    OK(throng_map_random(map, 5, 7, &spot));
    CHECK(!spot.is_found && spot.position.x == 0);

    for (uint64_t seed = 0; seed < 10; seed++) {
        OK(throng_map_random_near(map, AT(8, 2), 1, 0.25f, seed, &spot));
        CHECK(spot.is_found && hypot(spot.position.x - 8, spot.position.y - 2) <= 1);
    }
    FAILS(INVALID_VALUE, "radius", throng_map_nearest(map, AT(1, 1), NAN, &spot));
}

static void rays(const ThrongMap *map) {
    ThrongRayHit hit = SIZED(ThrongRayHit);
    OK(throng_map_raycast(map, AT(1, 2), AT(9, 2), &hit));
    CHECK(hit.is_found);
    NEAR_XY(hit.point, 4, 2, 0.01);
    NEAR_XY(hit.normal, -1, 0, 0.001);
    OK(throng_map_raycast(map, AT(1, 9), AT(9, 9), &hit));
    CHECK(!hit.is_found);
}

static void connections(const ThrongMap *map) {
    ThrongBool connects;
    OK(throng_map_connects(map, AT(2, 2), AT(8, 2), 0.9f, &connects));
    CHECK(connects);
    OK(throng_map_connects(map, AT(2, 2), AT(8, 2), 1.1f, &connects));
    CHECK(!connects);
}

// Of the path round the wall; its waypoints are gone.
static ThrongPath round_the_wall(const ThrongMap *map, const ThrongRouting *routing, float radius) {
    ThrongPathFinder *finder;
    ThrongPath path = SIZED(ThrongPath);
    OK(throng_path_finder_create(map, routing, radius, &finder));
    OK(throng_path_finder_find(finder, AT(1, 4), AT(9, 4), &path));
    OK(throng_path_finder_destroy(finder));
    return path;
}

static void routings(ThrongMap *map) {
    float wide = round_the_wall(map, NULL, 0.5f).length;
    CHECK(wide > 12.5f && wide < 14);
    NEAR(round_the_wall(map, NEW(ThrongRouting, .search = "dijkstra"), 0).length, 12, 0.01);

    OK(throng_map_add_area(map, NEW(ThrongArea, .name = "lava"), BOX(4, 8, 6, 10)));
    ThrongRouting wary = SIZED(ThrongRouting, .cost_count = 1,
                               .costs = NEW(ThrongAreaCost, .name = "lava", .cost = INFINITY));
    CHECK(!round_the_wall(map, &wary, 0).is_found);
    wary.partial = 1;
    CHECK(round_the_wall(map, &wary, 0).is_partial);

    ThrongPathFinder *finder;
    FAILS(INVALID_VALUE, "astir",
          throng_path_finder_create(map, NEW(ThrongRouting, .search = "astir"), 0, &finder));
}

static void a_finder_outlives_its_map(void) {
    ThrongMap *map = map_of(ROOMS);
    ThrongPathFinder *finder;
    OK(throng_path_finder_create(map, NULL, 0, &finder));
    OK(throng_map_destroy(map));

    ThrongPath path = SIZED(ThrongPath);
    OK(throng_path_finder_find(finder, AT(1, 4), AT(9, 4), &path));
    CHECK(path.is_found && !path.is_partial && path.waypoint_count == 4);
    NEAR(path.length, 5 + 2 + 5, 0.01);
    NEAR_XY(path.waypoints[0], 1, 4, 0);
    NEAR_XY(path.waypoints[1], 4, 8, 0.01);
    NEAR_XY(path.waypoints[3], 9, 4, 0);
    OK(throng_path_finder_find(finder, AT(1, 4), AT(5, 4), &path));
    CHECK(!path.is_found && path.waypoint_count == 0 && !path.waypoints);
    OK(throng_path_finder_destroy(finder));
}

int main(void) {
    ThrongMap *map = map_of(ROOMS);
    spots(map);
    rays(map);
    connections(map);
    routings(map);
    OK(throng_map_destroy(map));
    a_finder_outlives_its_map();
}
