"""The features that a scene or a host can use, from Python."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import tree

import throng
from throng import Outcome, Status


def test_keywords_add_what_a_scene_does():
    ground = {"walkable": "POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0))"}
    herd = {"steering": ["order", {"do": "wander", "pace": 0.4}], "sight": {}, "exits": "all"}
    spread = {"area": np.array([(1, 1), (9, 9)]), "delay": (0, 1)}
    contents = {
        "ranks": ["squad"],
        "exit": {"name": "east", "box": [(19, 0), (20, 10)]},
        "influence": {"name": "fear"},
        "obstacle": [{"box": [(12, 0), (13, 4)]}],
    }
    crowds = [{"count": 9, **herd, **spread}, {"count": 3, "source": {"rate": 2, "start": 0.5}}]
    whole = throng.Scene.from_dict({"map": ground, **contents, "crowd": crowds}).start()

    at_once = throng.Simulation(map=throng.Map(**ground))
    added = at_once.add(**contents, crowd=crowds)
    assert (added.crowds, added.sources, added.exits) == ([0, 1], [0], [0])
    np.testing.assert_array_equal(added.agents, at_once.agents_of(0))
    assert (at_once.exits(), at_once.ranks(), at_once.layers()) == (["east"], ["squad"], ["fear"])

    in_parts = throng.Simulation(map=throng.Map(**ground))
    in_parts.add(**contents)
    in_parts.scatter(in_parts.add_crowd(**herd), 9, **spread)
    in_parts.add_source(in_parts.add_crowd(), 3, rate=2, start=0.5)
    for simulation in (whole, at_once, in_parts):
        simulation.step(20)
    assert whole.state_hash() == at_once.state_hash() == in_parts.state_hash()
    assert (in_parts.crowd_count, in_parts.report().agents_to_come) == (2, 2)


def test_a_fault_names_its_key_and_adds_nothing(hall):
    before = hall.state_hash()
    with pytest.raises(throng.InvalidValueError, match=r"crowd\.1\.sight\.range: range is -1"):
        hall.add(ranks=["squad"], crowd=[{"count": 1}, {"sight": {"range": -1}}])
    with pytest.raises(throng.InvalidValueError, match=r"crowd\.1: "):
        hall.add(ranks=["squad"], crowd=[{"count": 1}, {"count": 9000}])
    assert hall.state_hash() == before
    Path("aged.csv").write_text("x,y,age\n3,2,40\n")
    with pytest.warns(UserWarning, match="age"):
        hall.add(crowd={"agents": "aged.csv"})


def test_blackboards_are_read_and_written_as_arrays(hall):
    nodes = "<Sequence><Chase who='{foe}'/><MoveTo goal='{home}'/></Sequence>"
    values = {"fear": 0, "mood": "calm", "home": (1, 1)}
    nodes += """<ScriptCondition code="fear > 1 || mood == 'calm'"/>"""
    nodes = f"<Fallback><CanSee who='{{foe}}'/>{nodes}</Fallback>"
    ids = hall.scatter(hall.add_crowd(tree=tree(nodes), blackboard=values, sight={}), 3)
    assert (hall.values(ids, "foe") == throng.NOBODY).all()
    hall.set_values(ids, "fear", [1, 2, 3])
    hall.set_values(ids[1:], "mood", "wary")
    hall.set_values(ids[:1], "home", (2, 3, 4))
    hall.set_values(ids, "foe", ids[::-1])
    with pytest.raises(throng.InvalidValueError, match="fear"):
        hall.set_values(ids, "fear", [7, 8, math.nan])
    with pytest.raises(throng.StaleIdError):
        hall.set_values([ids[0], 99], "fear", 7)
    assert hall.values(ids, "fear").tolist() == [1, 2, 3]
    assert hall.values(ids, "mood") == ["calm", "wary", "wary"]
    np.testing.assert_array_equal(hall.places(ids[:2], "home"), [(2, 3, 4), (1, 1, np.nan)])
    np.testing.assert_array_equal(hall.values(ids, "foe"), ids[::-1])


def test_components_follow_their_agents(hall):
    ids = hall.scatter(0, 3)
    hall.add_component("health", 100)
    hall.set_component("health", ids[1:], [40, 60])
    with pytest.raises(throng.InvalidValueError, match="finite"):
        hall.set_component("health", ids, [1, 1, math.nan])
    with pytest.raises(throng.StaleIdError):
        hall.set_component("health", [ids[0], 99], 1)
    assert hall.component("health", ids).tolist() == [100, 40, 60]
    hall.despawn(ids[0])
    assert dict(zip(hall.ids(), hall.component("health"), strict=True)) == {1: 40, 2: 60}


def test_groups_units_and_objects(hall):
    ids = hall.spawn(0, [(1, 5), (1, 6), (1, 8)])
    group = hall.form_group(ids[:2], "line")
    hall.set_formation(group, "column", spacing=3)
    hall.move_to(ids[0], (18, 5))
    hall.step(200)
    assert hall.agent(ids[1]).position == pytest.approx((15, 5), abs=0.7)
    assert (hall.group(group).tolist(), hall.agent(ids[1]).group) == ([0, 1], group)
    hall.disband(group)
    with pytest.raises(throng.StaleIdError):
        hall.group(group)

    hall.add(ranks=["squad", "platoon"])
    squads = [hall.form_unit(ids[:2]), hall.form_unit(ids[2])]
    platoon = hall.join_units(squads)
    hall.order_unit(platoon, "hold", (3, 4))
    state = hall.unit(platoon)
    assert (state.rank, state.parts, state.strength) == ("platoon", squads, 3)
    assert state.order == throng.Dispatch(text="hold", place=(3, 4), tick=200)
    assert hall.units_of(ids[2]) == [squads[1], platoon]

    (bench,) = hall.add(object={"kind": "bench", "slots": [(9, 9)]}).objects
    user = hall.spawn(hall.add_crowd(tree=tree("<UseObject kind='bench'/>")), (5, 1))
    hall.step(4)
    assert hall.objects() == {bench: "bench"}
    np.testing.assert_array_equal(hall.object(bench).users, user)
    hall.remove_object(bench)
    assert hall.objects() == {}


def test_sounds_and_layers(hall):
    hall.add(influence={"name": "fear", "cell_size": 1})
    listener = hall.spawn(hall.add_crowd(hearing={}), (9, 5))[0]
    hall.make_sound((7, 5), 80)
    hall.stamp("fear", (2.5, 2.5), 10)
    hall.step(2)
    assert [(own.sense, own.position) for own in hall.memory(listener)] == [("hearing", (7, 5))]
    high, low = hall.highest_spot("fear", (1, 1), 5), hall.lowest_spot("fear", (2.5, 2.5), 6)
    assert high[:2] == pytest.approx((2.5, 2.5), abs=0.51)
    values = hall.influence("fear", [high, low])
    assert values[0] == hall.influence("fear", high) > 100 * values[1]


def test_bodies_that_the_host_moves(hall):
    hero = hall.spawn(hall.add_crowd(model="character"), (2, 2))[0]
    cart = hall.spawn(hall.add_crowd(model="kinematic"), (9, 2))[0]
    hound = hall.spawn(hall.add_crowd(steering="pursue"), (9, 9))[0]
    hall.control(hero, (1, 0), jump=True)
    hall.drive(cart, (9.1, 2))
    hall.set_target(hound, cart)
    hall.step()
    assert (hall.characters().tolist(), hall.character(hero).movement) == ([hero], "jump")
    assert hall.agent(cart).position == pytest.approx((9.1, 2))
    assert hall.agent(hound).velocity[1] < 0
    hall.release_control(hero)
    assert not hall.character(hero).is_controlled

    hall.write_positions(hound, (12, 8))
    hall.write_velocities(hound, (1, 0))
    hall.follow(hound, cart)
    state = hall.agent(hound)
    assert (state.position, state.velocity, state.follows) == ((12, 8), (1, 0), cart)

    hall.set_detail(observing_agents=hero, within=3)
    assert hall.far([hero, cart]).tolist() == [False, True]
    hall.set_detail()
    assert not hall.far(cart).any()

    herd = hall.add_crowd(model="social_force")
    calm = hall.state_hash()
    hall.set_panic(herd, 0.5)
    assert hall.state_hash() != calm
    led = hall.spawn(hall.add_crowd(model="potential_field"), (1, 8), goals=(19, 8))[0]
    hall.step(10)
    assert hall.flow(led, (5, 8)) == pytest.approx((1, 0), abs=0.3)


def test_trees_can_be_looked_into(hall, examples):
    rules = "<RuleSystem><Rule when='saw(?n)' retract='saw(?n)'/></RuleSystem>"
    file = Path("mind.xml")
    file.write_text(
        tree(f"<Sequence><AssertFacts facts='saw(3)'/><Sleep msec='9000'/>{rules}</Sequence>")
    )
    crowd = hall.add_crowd(tree=[file], main_tree="Main", think_rate=10)
    agent = hall.spawn(crowd, (5, 5))[0]
    hall.watch(agent)
    hall.step()
    assert hall.tree_nodes(crowd)[2] == throng.Node(
        type="Sleep", attributes={"msec": "9000"}, depth=1
    )
    outcomes = [visit.outcome for visit in hall.visits(agent)]
    assert outcomes == [Outcome.RUNNING, Outcome.SUCCESS, Outcome.RUNNING]
    assert (hall.running_nodes(agent), hall.facts(agent)) == ([0, 2], [("saw", 3)])
    with pytest.raises(throng.Error, match="Juggle"):
        hall.check_tree(crowd, tree("<Juggle/>"))
    file.write_text(tree("<Wander/>"))
    assert (hall.tree_files(crowd), hall.reload_trees()) == ([file], 1)

    duel = throng.Scene(examples / "deciders/duel.toml").start()
    assert "LearningSelector" not in duel.learnt_tree(duel.learners()[0])


def test_scripts_share_the_scenes_blackboard(hall):
    def counter(by):
        add = f"throng.set_scene_value('n', throng.scene_value('n') + {by})"
        return f"throng.on('step', function() if not throng.scene_value('off') then {add} end end)"

    hall.set_scene_value("n", 5)
    hall.set_scene_value("off", False)
    Path("count.lua").write_text(counter(1))
    hall.add_script("count.lua")
    hall.step()
    Path("count.lua").write_text(counter(10))
    assert hall.reload_scripts() == 1
    hall.step()
    hall.set_script(hall.scripts()[0], counter(100))
    hall.step()
    assert hall.scene_values() == {"n": 116, "off": 0}


def test_a_remote_queues_commands_for_the_next_step(hall):
    hall.add(message_type={"name": "go"})
    door = hall.add_obstacle(box=[(9, 0), (10, 10)])
    crowd = hall.add_crowd(tree=tree("<ScriptCondition code='n'/>"), blackboard={"n": 0})
    cart = hall.spawn(hall.add_crowd(model="kinematic"), (15, 2))[0]
    remote, heard = hall.remote(), []
    hall.subscribe("go", heard.append)
    ticket = remote.spawn(crowd, (2, 2), speed=3)
    hall.step()
    (event,) = hall.events()
    agent = event.agent
    assert (event.kind, event.details, hall.agent(agent).speed) == (
        "spawned",
        {"ticket": ticket},
        3,
    )
    remote.set_open(door, True)
    remote.move_to(agent, (12, 2))
    remote.set_value(agent, "n", 4)
    remote.drive(cart, (15, 2.125))
    remote.publish("go")
    assert not hall.is_open(door)
    hall.step()
    assert (hall.is_open(door), hall.value(agent, "n"), len(heard)) == (True, 4, 1)
    assert (hall.agent(agent).goal, hall.agent(cart).position) == ((12, 2), (15, 2.125))
    remote.follow(agent, cart)
    hall.step()
    assert hall.agent(agent).follows == cart
    remote.move_at(agent, (0, 1))
    hall.step(5)
    assert hall.agent(agent).velocity == pytest.approx((0, 1), abs=0.05)
    remote.stop(agent)
    hall.step()
    assert hall.agent(agent).status == Status.IDLE
    remote.despawn(agent)
    remote.stop(agent)
    hall.step()
    assert isinstance(hall.events()[0].details["error"], throng.StaleIdError)


def test_a_clock_turns_frames_into_steps(hall):
    runner, _ = hall.spawn(0, [(1, 1), (9, 9)], goals=[(19, 1), (9.3, 9)])
    clock = throng.FixedStep(max_steps=5)
    assert (clock.advance(hall, 0.05), clock.advance(hall, 0.275)) == (0, 3)
    assert [(event.kind, event.tick < 3) for event in hall.events()] == [("arrived", True)]
    assert clock.blend == pytest.approx(0.25, abs=1e-3)
    behind = hall.agent(runner).position[0] - clock.positions(hall)[0, 0]
    assert behind == pytest.approx(0.75 * 0.2, abs=1e-3)
    assert clock.heights(hall).tolist() == [0, 0]
    assert (clock.advance(hall, 0.8), clock.dropped) == (5, pytest.approx(0.3, abs=1e-3))
    with pytest.raises(throng.InvalidValueError, match="seconds is NaN"):
        clock.advance(hall, math.nan)


def test_a_recording_replays_and_shows_where_a_leaf_differs(hall):
    goal = [19, 5]
    hall.add_leaf("Obey", lambda actors: actors.move_to(goal) or Outcome.RUNNING)
    hall.start_recording()
    hall.add(crowd={"count": 5, "goal": "random"})
    hall.step(2)
    hall.scatter(hall.add_crowd(tree=tree("<Obey/>"), think_rate=10), 1)
    hall.step(4)
    hall.finish_recording().save("run.recording")
    end = hall.state_hash()
    recording = pickle.loads(pickle.dumps(throng.Recording("run.recording")))
    assert (len(recording), recording.version) == (6, throng.__version__)
    assert (hall.replay(recording, 0), hall.tick) == (None, 1)
    assert (hall.replay(recording), hall.state_hash()) == (None, end)
    goal[0] = 1
    divergence = hall.replay(recording)
    assert (divergence.tick, divergence.replayed) == (3, hall.state_hash())


def test_notes_traces_and_scratch(hall):
    hall.scatter(0, 9, goal="random")
    hall.save("a.save", note="level 2")
    data = pickle.loads(pickle.dumps(hall.snapshot(note="level 3"))).to_bytes()
    hall.start_trace()
    hall.step(4)
    assert "avoid" in json.dumps(json.loads(hall.finish_trace()))
    assert sum(hall.report().stages.values()) > 0
    end = hall.state_hash()
    for source, note in [("a.save", "level 2"), (data, "level 3")]:
        hall.load(source)
        hall.step(2)
        hall.release_scratch()
        hall.step(2)
        assert (hall.note, hall.state_hash()) == (note, end)


def test_agents_are_spawned_with_facings_and_delays(hall):
    crowd = hall.add_crowd(sight={})
    hall.spawn(crowd, [(2, 2), (2, 8)], goals=(19, 5), facings=[0, 90], delays=[0, 5])
    assert hall.facings()[1] == pytest.approx((0, 1), abs=1e-6)
    hall.step(5)
    assert hall.statuses().tolist() == [Status.MOVING, Status.IDLE]
