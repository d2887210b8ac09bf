"""Leaves, messages and ray tests that are written in Python."""

import copy
import gc
import pickle
import threading
import weakref

import numpy as np
import pytest
from conftest import tree

import throng
from throng import Outcome, Status


def thinkers(simulation, nodes, count, **keys):
    crowd = simulation.add_crowd(tree=tree(nodes), think_rate=10, **keys)
    return simulation.scatter(crowd, count)


def roam(actors):
    turn = 2 * np.pi * actors.random()
    goals = actors.positions() + 3 * np.stack([np.cos(turn), np.sin(turn)], axis=1)
    actors.move_to(goals, where=actors.statuses() != Status.MOVING)
    return Outcome.RUNNING


def roamers(threads, count=300):
    simulation = throng.Simulation(dt=0.1, threads=threads)
    simulation.add_leaf("Roam", roam)
    thinkers(simulation, "<Roam/>", count)
    return simulation


def test_a_leaf_gives_the_same_bits_on_any_threads():
    hashes = set()
    for threads in (1, 4):
        simulation = roamers(threads, 5000)
        before = simulation.positions()
        simulation.step(10)
        assert np.median(np.linalg.norm(simulation.positions() - before, axis=1)) > 0.3
        hashes.add(simulation.state_hash())
    assert len(hashes) == 1


def test_ports_and_outcomes_go_to_each_agent():
    def judge(actors):
        assert (actors.interval, actors.tick, actors.map) == (pytest.approx(0.1), 0, None)
        assert actors.get("mood") == ["calm"] * len(actors)
        assert np.isnan(actors.places("spot")).all()
        assert (actors.get("who") == throng.NOBODY).all()
        actors.set("who", actors.ids())
        actors.set("spot", actors.positions(), where=actors.ids() % 2 == 0)
        return actors.positions()[:, 0] > actors.get("limit")

    simulation = throng.Simulation(dt=0.1)
    inputs, outputs = {"limit": "number", "mood": "text"}, {"who": "agent", "spot": "point"}
    simulation.add_leaf("Judge", judge, instant=True, inputs=inputs, outputs=outputs)
    nodes = "<Judge limit='1' mood='calm' who='{me}' spot='{home}' _onSuccess='east = 1'/>"
    ids = thinkers(simulation, nodes, 150, blackboard={"east": 0})
    positions = simulation.positions()
    simulation.step()
    np.testing.assert_array_equal(simulation.values(ids, "east"), positions[:, 0] > 1)
    np.testing.assert_array_equal(simulation.values(ids, "me"), ids)
    positions[1::2] = np.nan
    np.testing.assert_array_equal(simulation.values(ids, "home"), positions)
    assert "Judge" in simulation.palette()


def test_an_action_starts_ticks_and_is_halted(hall):
    calls = []

    def note(name):
        return lambda actors: calls.append((name, len(actors))) or Outcome.RUNNING

    hall.add_leaf("Work", note("tick"), start=note("start"), halt=note("halt"))
    ids = thinkers(hall, "<Work/>", 2)
    hall.step(2)
    hall.despawn(ids[0])
    assert calls == [("start", 2), ("tick", 2), ("halt", 1)]


def test_actors_see_publish_stop_and_leave(hall):
    def react(actors):
        sees = actors.sees() != throng.NOBODY
        assert actors.map.is_walkable(actors.sees_at()[sees]).all()
        assert (actors.heights() == 0).all()
        assert actors.velocities().shape == (len(actors), 2)
        actors.stop(where=~sees)
        actors.publish("alarm", where=sees)
        actors.despawn(where=sees)
        return True

    hall.add(message_type={"name": "alarm"})
    hall.add_leaf("React", react)
    crowd = hall.add_crowd(tree=tree("<React/>"), sight={}, think_rate=10)
    back, front = hall.spawn(crowd, [(2, 5), (5, 5)], goals=(19, 5))
    alarms = []
    hall.subscribe("alarm", alarms.append)
    hall.step(3)
    assert [alarm.sender for alarm in alarms] == [back]
    assert hall.alive([back, front]).tolist() == [False, True]
    assert hall.agent(front).status == Status.IDLE


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(
    ("leaf", "error", "message"),
    [
        (lambda _, actors: 1 / 0, ZeroDivisionError, "division"),
        (lambda _, actors: None, throng.InvalidValueError, "must return an Outcome"),
        (lambda _, actors: [True] * 65, throng.InvalidValueError, "65 outcomes"),
        (lambda _, actors: actors.get("pace"), throng.InvalidValueError, "no port `pace`"),
        (lambda _, actors: actors.move_to((np.nan, 0)), throng.InvalidValueError, "goal"),
        (lambda own, _: own.positions(), throng.InvalidValueError, "its own simulation"),
        (lambda own, _: own.step(), throng.InvalidValueError, "its own simulation"),
    ],
)
def test_a_leafs_error_is_raised_after_its_step_and_fails_it(threads, leaf, error, message):
    simulation = throng.Simulation(dt=0.1, threads=threads)
    simulation.add_leaf("Odd", lambda actors: leaf(simulation, actors))
    ids = thinkers(simulation, "<Odd _onFailure='failed += 1'/>", 3000, blackboard={"failed": 0})
    for tick in (1, 2):
        with pytest.raises(error, match=message):
            simulation.step(5)
        assert simulation.tick == tick
    assert (simulation.values(ids, "failed") == 2).all()


def test_actors_are_refused_after_their_call_and_on_other_threads(hall):
    kept, errors = [], []

    def use(actors):
        try:
            actors.positions()
        except throng.InvalidValueError as error:
            errors.append(str(error))

    def keep(actors):
        kept.append(actors)
        other = threading.Thread(target=use, args=(actors,))
        other.start()
        other.join()
        return True

    hall.add_leaf("Keep", keep)
    thinkers(hall, "<Keep/>", 1)
    hall.step()
    use(kept[0])
    assert errors == ["actors are valid only in their leaf's call, and on its thread"] * 2


def prepare(simulation):
    simulation.add_leaf("Roam", roam)
    simulation.add_component("health", 5)


def test_leaves_and_components_go_with_scenes_copies_pickles_and_saves(tmp_path):
    (tmp_path / "roam.xml").write_text(tree("<Roam/>"))
    scene = throng.Scene.from_dict({"crowd": {"count": 20, "tree": "roam.xml"}})
    with pytest.raises(throng.Error, match="Roam"):
        scene.start()
    first = scene.start(prepare=prepare)
    first.set_component("health", 3, 1.5)
    first.step(10)
    first.save("roam.save")
    loaded = throng.Simulation.from_save("roam.save", prepare=prepare)
    all_four = [first, copy.copy(first), pickle.loads(pickle.dumps(first)), loaded]
    for simulation in all_four:
        simulation.step(20)
        assert simulation.component("health", [2, 3]).tolist() == [5, 1.5]
    assert len({simulation.state_hash() for simulation in all_four}) == 1


def test_a_simulation_that_its_own_leaf_names_is_collected():
    def make():
        simulation = throng.Simulation(threads=1)
        simulation.add_leaf("Loop", lambda _: simulation is None)
        return weakref.ref(simulation)

    watched = make()
    gc.collect()
    assert watched() is None


@pytest.fixture
def post(hall):
    arguments = {"who": "agent", "amount": "number", "at": "point", "how": "text"}
    hall.add(message_type={"name": "hit", "arguments": arguments})
    return hall


def test_a_handler_gets_each_argument_and_may_use_the_simulation(post):
    archer, deer = post.spawn(0, [(1, 1), (5, 5)])
    got = []

    def wound(message):
        got.append((post.tick, message))
        post.despawn(message.recipient)

    post.subscribe("hit", wound)
    arguments = {"who": archer, "amount": 3, "at": (1, 2, 3), "how": "arrow"}
    post.publish("hit", arguments, by=archer, to=deer, after=0.25)
    post.step(9)
    message = throng.Message(type="hit", arguments=arguments, sender=archer, recipient=deer)
    assert got == [(4, message)]
    assert (post.tick, deer in post, post.message_types()[-1]) == (9, False, "hit")


def test_a_subscription_is_for_its_agent_until_it_is_closed(post):
    agent = post.spawn(0, (5, 5))[0]
    got = []
    subscription = post.subscribe(
        "hit", lambda own: got.append(own.arguments["amount"]), agent=agent
    )
    post.publish("hit", {"amount": 1}, near=(5, 6), within=2, now=True)
    post.publish("hit", {"amount": 2}, near=(15, 6), within=2, now=True)
    post.publish("hit", {"amount": 3}, teams=[1], now=True)
    subscription.close()
    post.publish("hit", {"amount": 4}, now=True)
    assert got == [1]


def test_a_handlers_error_loses_no_message(post):
    got = []
    post.subscribe("hit", lambda own: got.append(1 / own.arguments["amount"]))
    for amount in (0, 2):
        post.publish("hit", {"amount": amount})
    with pytest.raises(ZeroDivisionError):
        post.step(3)
    assert (got, post.tick) == ([0.5], 1)


def test_bad_messages_are_refused(post):
    with pytest.raises(throng.InvalidValueError, match="`who` holds an agent"):
        post.publish("hit", {"who": 1.5})
    with pytest.raises(throng.InvalidValueError, match="go together"):
        post.publish("hit", near=(1, 1))
    with pytest.raises(TypeError, match="no option `form`"):
        post.publish("hit", form=1)
    with pytest.raises(TypeError, match="must be a function"):
        post.subscribe("hit", None)


def test_a_ray_test_hides_until_it_is_taken_away(hall):
    guard = hall.spawn(hall.add_crowd(sight={}), (2, 5))[0]
    thief = hall.spawn(hall.add_crowd(team=3), (6, 5))[0]
    hall.set_ray_test(lambda start, ends: (start[0] < 4) != (ends[:, 0] < 4))
    hall.step(4)
    assert hall.memory(guard) == []
    hall.set_ray_test(None)
    hall.step(4)
    (seen,) = hall.memory(guard)
    assert (seen.who, seen.team, seen.sense, seen.position) == (thief, 3, "sight", (6, 5))
    hall.set_ray_test(lambda start, ends: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        hall.step(4)
