"""Maps, their queries, and edits to them."""

import math

import numpy as np
import pytest

import throng

# A wall from the bottom leaves a gap of 2 m at the top.
ROOMS = "POLYGON ((0 0, 4 0, 4 8, 6 8, 6 0, 10 0, 10 10, 0 10, 0 0))"
ROUND = 2 * math.hypot(2, 6) + 2
DECK = [[(1, 1, 3), (5, 1, 3), (5, 5, 3)], [(1, 1, 3), (5, 5, 3), (1, 5, 3)]]


@pytest.fixture
def rooms():
    return throng.Map(walkable=ROOMS)


def test_queries_agree_with_the_plan(rooms):
    assert (rooms.bounds, rooms.heights, rooms.grid_size) == (((0, 0), (10, 10)), None, None)
    places = np.random.default_rng(1).uniform(0, 10, (200, 2))
    is_wall = (abs(places[:, 0] - 5) < 1) & (places[:, 1] < 8)
    np.testing.assert_array_equal(rooms.is_walkable(places), ~is_wall)
    np.testing.assert_array_equal(rooms.cost(places), np.where(is_wall, np.inf, 1))
    np.testing.assert_array_equal(rooms.height(places), np.where(is_wall, np.nan, 0))
    assert rooms.is_walkable((1, 1)) is True
    assert rooms.is_walkable([(1, 1)]).shape == (1,)
    assert rooms.nearest((4.2, 2), 0.5)[:2] == pytest.approx((3.5, 2), abs=0.05)
    assert rooms.raycast((2, 2), (8, 2)).normal == (-1, 0, 0)
    assert rooms.raycast((2, 9), (8, 9)) is None
    assert rooms.connects((2, 2), (8, 2))
    assert not rooms.connects((2, 2), (8, 2), 1.5)
    assert rooms.random_place(1) == rooms.random_place(1) != rooms.random_place(2)
    assert math.dist(rooms.random_place(1, near=(2, 2), within=1)[:2], (2, 2)) <= 1
    cover = rooms.find_cover((2, 9), (8, 9), 9)
    assert not rooms.is_in_sight(cover, (8, 9))
    assert rooms.cover_points(cover, 0.1)[:, :2].tolist() == [list(cover[:2])]


def test_maps_are_made_from_arrays_and_keys():
    grid = throng.Map.from_grid([[1, 1, 4], [1, 0, 1]], cell_size=2, origin=(10, 0))
    assert (grid.grid_size, grid.cell_centre(2, 1)) == ((3, 2), (15, 3))
    assert grid.cost([(15, 1), (13, 3)]).tolist() == [4, np.inf]
    square, hole = [(0, 0), (4, 0), (4, 4), (0, 4)], [(1, 1), (2, 1), (2, 2), (1, 2)]
    assert not throng.Map.from_polygons([[square, hole]]).is_walkable((1.5, 1.5))
    half = throng.Map.from_mesh(square, [[0, 1, 2]])
    assert half.is_walkable([(3, 1), (1, 3)]).tolist() == [True, False]
    assert throng.Map.from_triangles(DECK).floors((2, 2)) == pytest.approx([3], abs=0.2)
    assert throng.Map(air={"corners": [(0, 0, 0), (8, 8, 8)]}).is_airspace
    with pytest.raises(throng.InvalidValueError, match=r"air\.voxel: unknown key"):
        throng.Map(air={"voxel": 1})
    with pytest.raises(throng.FileError, match=r"nowhere\.wkt"):
        throng.Map(file="nowhere.wkt")


def test_a_finder_goes_by_its_routing(rooms):
    linked = rooms.with_link(from_=(3, 2), to=(7, 2)).with_future_area("fire")
    path = throng.PathFinder(linked, avoid="fire").find((2, 2), (8, 2))
    assert (path.length, path.links, path.is_partial) == (6, [(0, 2)], False)
    lengths = throng.PathFinder(linked, avoid="link").lengths([(2, 2), (5, 2), (8, 5)], (8, 2))
    assert lengths == pytest.approx([ROUND, np.inf, 3])
    assert rooms.with_area(name="mud", cost=3, box=[(0, 0), (1, 1)]).cost((0.5, 0.5)) == 3
    graph = rooms.with_waypoints(points=[(2, 2), (2, 9), (8, 9)], edges=[(0, 1), (1, 2)])
    assert graph.next_hop((2, 2), (8, 9), "approach") == (2, 9)


def test_edits_change_costs_and_ways(rooms):
    simulation = throng.Simulation(map=rooms)

    def way():
        return simulation.find_path((2, 2), (8, 2)).length

    mud = simulation.add_area(name="mud", cost=3, speed=0.5, box=[(0, 0), (1, 1)])
    simulation.set_cost("mud", 5)
    assert (simulation.map.cost((0.5, 0.5)), rooms.cost((0.5, 0.5))) == (5, 1)
    simulation.remove_area(mud)
    assert simulation.map.cost((0.5, 0.5)) == 1

    link = simulation.add_link(from_=(3, 2), to=(7, 2))
    assert way() == 6
    shy, bold = simulation.spawn(simulation.add_crowd(), [(2, 3), (2, 1)], goals=(8, 2))
    simulation.set_routing(shy, avoid="link")
    simulation.step(3)
    assert simulation.waypoints(shy)[:, 1].max() > 8 > simulation.waypoints(bold)[:, 1].max()
    assert len(simulation.waypoint_heights(shy)) == len(simulation.waypoints(shy))
    simulation.remove_link(link)
    assert way() == pytest.approx(ROUND)

    version = simulation.map_version
    simulation.set_walkable(True, box=[(3, 1), (7, 3)])
    assert (way(), simulation.map_version != version) == (6, True)

    simulation = throng.Simulation(map=rooms)
    hall = throng.Map(walkable="POLYGON ((0 0, 10 0, 10 10, 0 10, 0 0))")
    simulation.replace_map(hall, [(3, -1), (7, 9)])
    assert way() == 6


def test_tiles_come_and_go():
    bake = {"cell_size": 0.25, "tile_size": 32}
    simulation = throng.Simulation(map=throng.Map.streamed([(0, 0), (16, 16)], **bake))
    tile = simulation.map.tile_at((2, 2))
    throng.Tile.bake(DECK, tile, **bake).save("deck.navmesh")
    simulation.load_tile(throng.Tile("deck.navmesh", tile))
    assert simulation.map.height((2, 2)) == pytest.approx(3, abs=0.2)
    simulation.unload_tile(tile)
    assert not simulation.map.is_tile_loaded(tile)


def test_drawings_show_the_ground_and_what_is_on_it(rooms):
    simulation = throng.Simulation(map=rooms)
    a, b, c = simulation.draw_ground().corners.transpose(1, 0, 2)
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(84)
    lines = simulation.draw_map()
    walls = lines.corners[np.equal(lines.kinds, "wall")]
    assert np.linalg.norm(walls[:, 1] - walls[:, 0], axis=1).sum() == pytest.approx(56)
    simulation.add_obstacle(box=[(8, 8), (9, 9)])
    assert set(simulation.draw_features().kinds) == {"obstacle"}
    assert simulation.draw_level().corners.shape == (0, 3, 3)
    agent = simulation.spawn(simulation.add_crowd(), [(2, 2), (2, 3)])[0]
    assert "body" in simulation.draw_agent(agent).kinds
    assert set(simulation.draw_constraints(agent).kinds) == {"constraint"}
