"""Spawning, orders, obstacles, paths, trees and events."""

import collections
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import throng
from throng import Status

WALKER = """<root BTCPP_format="4"><BehaviorTree ID="Walker"><Sequence>
<Script code="turns += 1; mood := 'keen'"/><MoveTo goal="{home}"/>
<Locate who="{friend}" _skipIf="turns > 0"/></Sequence></BehaviorTree></root>"""


def test_spawning_from_arrays_is_like_a_table_of_agents(throng_run):
    random = np.random.default_rng(1)
    table = pd.DataFrame({"x": np.arange(40.0), "y": random.uniform(0, 9, 40)})
    table[["goal_x", "goal_y"]] = random.uniform(0, 40, (40, 2))
    table[["radius", "speed"]] = random.uniform([0.2, 1], [0.4, 2], (40, 2))
    table.round(2).to_csv("crowd.csv", index=False)
    Path("scene.toml").write_text('dt = 0.1\nseed = 4\n[[crowd]]\nagents = "crowd.csv"')

    simulation, rows = throng.Simulation(dt=0.1, seed=4), table.round(2).to_numpy()
    crowd = simulation.add_crowd()
    simulation.spawn(crowd, rows[:, :2], goals=rows[:, 2:4], radii=rows[:, 4], speeds=rows[:, 5])
    simulation.step(20)
    assert simulation.state_hash() == throng_run("scene.toml", "--steps", 20)["hash"]


def test_a_scattered_crowd_is_like_that_of_a_scene_file(throng_run):
    options = {"radius": 0.3, "speed": 2, "arrival_radius": 1, "team": 2}
    options |= {"on_arrival": "leave", "model": "rvo"}
    keys = "".join(f"{key} = {value!r}\n" for key, value in options.items())
    text = f"[[crowd]]\ncount = 30\narea = [[0, 0], [9, 9]]\ngoal = 'random'\n{keys}"
    Path("scene.toml").write_text(text)
    simulation = throng.Simulation()
    simulation.scatter(simulation.add_crowd(**options), 30, area=[(0, 0), (9, 9)], goal="random")
    simulation.step(30)
    assert simulation.agent_count < 30
    assert simulation.state_hash() == throng_run("scene.toml", "--steps", 30)["hash"]


def test_arrays_share_one_order_and_are_copies(hall):
    posts = hall.add_crowd(hold=True, radius=0.5)
    [post] = hall.spawn(posts, (15, 5), goals=(0, 0))
    [walker] = hall.spawn(0, [(2, 1)], goals=(2, 9))
    before = hall.positions()
    hall.step(10)
    assert before.tolist() == [[2, 1], [15, 5]]
    assert (hall.ids().dtype, before.dtype) == (np.uint64, np.float32)
    assert hall.ids().tolist() == [walker, post]
    assert hall.crowds().tolist() == [0, posts]
    assert hall.radii().tolist() == [0.25, 0.5]
    assert hall.heights().tolist() == [0, 0]
    assert hall.statuses()[0] == Status.MOVING
    np.testing.assert_allclose(hall.positions(), [(2, 3), (15, 5)], atol=0.02)
    np.testing.assert_allclose(hall.velocities(), [(0, 2), (0, 0)], atol=0.02)
    np.testing.assert_allclose(hall.facings()[0], (0, 1), atol=0.02)
    state = hall.agent(walker)
    assert (state.position, state.goal, state.speed) == (tuple(hall.positions()[0]), (2, 9), 2)
    assert (hall.tick, hall.dt) == (10, 0.1)


def test_an_empty_world_has_empty_arrays(hall):
    assert hall.spawn(0, []).shape == (0,)
    hall.move_to([], (1, 1))
    hall.despawn(np.array([]))
    assert hall.positions().shape == (0, 2)


def test_a_field_of_a_packed_record_array_is_read_rightly(hall):
    rows = np.array([(1, (2, 3)), (1, (4, 5))], dtype=[("tag", "u1"), ("place", ">f4", 2)])
    hall.spawn(0, rows["place"][::-1])
    assert hall.positions().tolist() == [[4, 5], [2, 3]]


def test_the_id_of_one_who_is_gone_names_nobody_else(hall):
    gone, other, last = hall.spawn(0, [(1, 1), (2, 2), (3, 3)])
    hall.despawn([gone, int(other)])
    [new] = hall.spawn(0, (5, 5))
    assert [agent in hall for agent in (gone, other, last, new, -1)] == [0, 0, 1, 1, 0]
    before = hall.state_hash()
    for call in (hall.despawn, hall.stop, lambda agents: hall.move_to(agents, (9, 9))):
        with pytest.raises(throng.StaleIdError, match="agent 0"):
            call([new, gone])
    assert hall.state_hash() == before


def test_followers_keep_within_reach_of_a_walker(hall):
    walker, *followers = hall.spawn(0, [(5, 5), (1, 1), (1, 9)])
    hall.move_to(walker, (15, 5))
    hall.follow(followers, walker, reach=0.5)
    hall.step(150)
    first, *others = hall.positions()
    assert first[0] > 14
    assert np.linalg.norm(others - first, axis=1).max() < 1.1


def test_orders_are_followed(hall):
    walker, drifter, halted = ids = hall.spawn(0, [(1, 1), (1, 5), (1, 9)])
    hall.move_to(ids, [(5, 1), (9, 5), (9, 9)])
    hall.move_at(drifter, (1, 0))
    hall.stop({halted})
    hall.teleport(halted, (18, 9))
    hall.step(40)
    np.testing.assert_allclose(hall.positions(), [(5, 1), (5, 5), (18, 9)], atol=0.25)
    assert hall.statuses().tolist() == [Status.ARRIVED, Status.MOVING, Status.IDLE]
    [event] = hall.events()
    assert (event.kind, event.agent, event.details["left"]) == ("arrived", walker, False)
    # 3.75 m to the arrival radius, at 0.2 m a step.
    assert event.tick == 19
    hall.step()
    assert hall.events() == []


def test_paths_go_round_obstacles(hall):
    wall = hall.add_obstacle(box=[(9, 0), (11, 8)])
    path = hall.find_path((1, 2), (19, 2), search="any-angle")
    assert path.waypoints.tolist() == [[1, 2], [9, 8], [11, 8], [19, 2]]
    assert path.length == pytest.approx(22)
    assert hall.find_path((1, 2), (19, 2), radius=0.5).length > 22.5
    assert hall.find_path((1, 2), (19, 2), radius=1.1) is None
    hall.remove_obstacle(wall)
    assert hall.find_path((1, 2), (19, 2)).length == pytest.approx(18)
    with pytest.raises(throng.StaleIdError):
        hall.is_open(wall)
    with pytest.raises(TypeError, match="its id or its name"):
        hall.is_open(0.0)


def test_a_door_lets_an_agent_through_once_it_is_open(hall):
    hall.add_obstacle(polygon=[(9, 0), (11, 0), (11, 10), (9, 10)], name="door")
    [agent] = hall.spawn(0, (1, 5), goals=(19, 5))
    hall.step(3)
    assert [event.kind for event in hall.events()] == ["unreachable"]
    assert hall.agent(agent).status is Status.UNREACHABLE
    hall.set_open("door", True)
    hall.step(3)
    assert hall.is_open("door")
    assert hall.waypoints(agent)[-1].tolist() == [19, 5]


def test_a_place_may_have_a_height():
    scene = {"map": {"air": {"corners": [[0, 0, 0], [20, 20, 10]]}}}
    simulation = throng.Scene.from_dict(scene).start()
    simulation.spawn(simulation.add_crowd(speed=10), (5, 5, 2), goals=(5, 5, 8))
    assert simulation.heights().tolist() == [2]
    simulation.step(40)
    assert simulation.heights()[0] == pytest.approx(8, abs=0.25)


def test_a_tree_reads_and_writes_the_blackboard(hall):
    crowd = hall.add_crowd(tree=WALKER, blackboard={"turns": 10, "home": (3, 3)})
    first, second = hall.spawn(crowd, [(1, 1), (10, 5)])
    hall.despawn(second)
    # Its id is now too large for a 32-bit float.
    [second] = hall.spawn(crowd, (10, 5))
    hall.set_value(second, "home", np.array([18, 8]))
    hall.set_value(second, "turns", 20)
    hall.set_value(first, "friend", second)
    hall.step(4)
    assert hall.blackboard(first) == {"turns": 11, "mood": "keen", "home": (3, 3), "friend": second}
    assert (hall.value(second, "turns"), hall.agent(second).goal) == (21, (18, 8))

    Path("tree.xml").write_text(WALKER.replace("+= 1", "+= 100"))
    hall.set_tree(crowd, Path("tree.xml"))
    hall.step(4)
    assert hall.value(first, "turns") == 111
    with pytest.raises(throng.InvalidValueError, match="did you mean `turns`"):
        hall.value(first, "turn")
    for value in (5, "far", None, (1, 2, 3, 4)):
        with pytest.raises(throng.InvalidValueError, match="`home`"):
            hall.set_value(first, "home", value)


def test_events_and_gauges_add_up_to_the_commands_summary(throng_run):
    Path("scene.toml").write_text("""
        dt = 0.1
        map.walkable = "POLYGON ((0 0, 8 0, 8 3, 0 3, 0 0))"
        exit = [{ box = [[7, 0], [8, 3]] }]
        gauge = [{ name = "middle", box = [[3, 0], [5, 3]] }]
        crowd = [{ count = 9, area = [[0, 0], [1, 3]], source = { rate = 2 }, exits = "all" }]""")
    simulation = throng.Scene("scene.toml").start()
    simulation.step(70)
    summary = throng_run("scene.toml", "--steps", 70)
    assert 0 < summary["arrived"] < summary["entered"]
    assert collections.Counter(event.kind for event in simulation.events()) == {
        "entered": summary["entered"],
        "arrived": summary["arrived"],
        "exited": summary["arrived"],
    }
    [reading], [expected] = simulation.readings(), summary["gauges"]
    assert {key: getattr(reading, key) for key in expected} == expected


def test_a_script_that_fails_gives_a_warning_and_an_event():
    Path("bad.lua").write_text('throng.on("step", function()\nprint("hello")\nerror("no")\nend)')
    simulation = throng.Scene.from_dict({"scripts": ["bad.lua"]}).start()
    with pytest.warns(RuntimeWarning, match=r"bad\.lua:3"):
        simulation.step()
    printed, failed = simulation.events()
    assert (printed.kind, printed.details["text"]) == ("printed", "hello")
    assert (failed.kind, type(failed.details["error"])) == ("script_failed", throng.ScriptError)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda hall: hall.step(-1), "count is -1, but must be 0 or more"),
        (lambda hall: hall.step(2**64), "must be smaller"),
        (lambda hall: hall.spawn(0, np.ones((2, 4))), r"positions has the shape \(2, 4\)"),
        (lambda hall: hall.spawn(0, [(1, 1), (2,)]), "positions must be an array of numbers"),
        (lambda hall: hall.spawn(0, [(5, 5), (math.nan, 1)]), "item 1 of the batch"),
        (lambda hall: hall.spawn(0, [(5, 5)] * 3, radii=[1, 1]), "2 radii for 3 agents"),
        (lambda hall: hall.scatter(0, 5, goal="far"), 'must be a point .* or "random"'),
        (lambda hall: hall.scatter(0, 5, area=(1, 2)), "two corners"),
        (lambda hall: hall.despawn(hall.ids() == 0), "has the type bool"),
        (lambda hall: hall.despawn([False]), "has the type bool"),
        (lambda hall: hall.despawn(hall.ids() + 0.0), "has the type float64"),
        (lambda hall: hall.despawn(np.array([-1])), "id is -1"),
        (lambda hall: hall.despawn(None), "has the type NoneType"),
        (lambda hall: hall.move_at(0, (1, 2, 3)), r"velocities has the shape \(3,\)"),
        (lambda hall: hall.add_crowd(model="orka"), "did you mean `orca`"),
        (lambda hall: hall.add_crowd(on_arrival="go"), "the choices are stay, leave"),
        (lambda hall: hall.add_crowd(radius=-1), "radius is -1"),
        (lambda hall: hall.add_obstacle(), "either a `box` or a `polygon`"),
        (lambda hall: hall.add_obstacle(box=[(0, 0), (1, 1)], heights=3), "must be a range"),
        (lambda hall: hall.set_open("gate", True), "gate"),
        (lambda hall: throng.Simulation(threads=0), "threads is 0"),
        (lambda hall: throng.Simulation().find_path((0, 0), (1, 1)), "has no map"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_changes_nothing(hall, call, message):
    hall.spawn(0, (1, 1))
    before = hall.state_hash()
    with pytest.raises(throng.InvalidValueError, match=message):
        call(hall)
    assert hall.state_hash() == before
