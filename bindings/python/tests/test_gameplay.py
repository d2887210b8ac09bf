"""Changing living agents, asking who is where, fog of war and animation."""

import copy
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import tree

import throng


def test_attributes_impulses_and_transfers(hall):
    ids = hall.spawn(0, [(2, 2), (2, 8)])
    hall.set_attributes(ids, speed=[0.5, 3], team=4)
    before = hall.state_hash()
    with pytest.raises(throng.InvalidValueError, match="radius"):
        hall.set_attributes(ids, speed=1, radius=[1, math.nan])
    with pytest.raises(throng.InvalidValueError, match="did you mean `speed`"):
        hall.set_attributes(ids, sped=1)
    with pytest.raises(throng.StaleIdError):
        hall.apply_impulse([ids[0], 99], (1, 0))
    assert hall.state_hash() == before
    assert (hall.speeds().tolist(), hall.teams().tolist()) == ([0.5, 3], [4, 4])

    hall.set_attributes(ids[1], hold=True)
    hall.apply_impulse(ids, (4, 0), braking=4)
    assert hall.agent(ids[0]).knockback == (4, 0)
    hall.step(15)
    assert hall.positions()[:, 0] == pytest.approx([2 + 4**2 / (2 * 4), 2], abs=0.25)

    thralls, remote = hall.add_crowd(team=5, sight={"range": 7}), hall.remote()
    hall.transfer(ids[1], thralls)
    assert (hall.agent(ids[1]).team, hall.agent(ids[1]).sight_range) == (5, 7)
    remote.transfer(ids[0], thralls)
    remote.set_attributes(ids[0], priority=3)
    remote.apply_impulse(ids[0], (0, 5))
    hall.step()
    state = hall.agent(ids[0])
    assert (state.crowd, state.priority, state.knockback[1] > 0) == (thralls, 3, True)


def test_queries_equal_brute_force():
    simulation, random = throng.Simulation(threads=2), np.random.default_rng(5)
    simulation.add(
        crowd=[{"count": 150, "team": team, "area": [(0, 0), (30, 30)]} for team in (0, 1)]
    )
    ids, teams, positions = simulation.ids(), simulation.teams(), simulation.positions()
    starts, ends = random.uniform(0, 30, (2, 300, 2)).astype(np.float32)
    radii = random.uniform(0, 6, 300)
    offsets = positions - starts[:, None].astype(float)
    distances = np.linalg.norm(offsets, axis=2)

    def check(hits, wanted):
        found = np.zeros_like(wanted)
        found[hits.queries(), np.searchsorted(ids, hits.agents)] = True
        np.testing.assert_array_equal(found, wanted)
        np.testing.assert_array_equal(hits.counts(), wanted.sum(axis=1))

    is_near = distances <= radii[:, None]
    check(simulation.within(starts, radii), is_near)
    check(simulation.within(starts, radii, teams=[1]), is_near & (teams == 1))
    others = is_near & (teams != teams[:, None])
    check(simulation.within(starts, radii, team_masks=1 << (1 - teams)), others)
    check(simulation.within(starts, radii, ignore=ids), is_near & (ids != ids[:, None]))
    low, high = np.minimum(starts, ends)[:, None], np.maximum(starts, ends)[:, None]
    check(simulation.in_box(starts, ends), ((low <= positions) & (positions <= high)).all(axis=2))
    check(
        simulation.in_cone(starts, (0, 1), 90, radii),
        is_near & (offsets[..., 1] >= abs(offsets[..., 0])),
    )
    way = (ends - starts)[:, None].astype(float)
    along = np.clip((offsets * way).sum(axis=2) / (way**2).sum(axis=2), 0, 1)
    aside = np.linalg.norm(offsets - along[..., None] * way, axis=2)
    check(simulation.ray(starts, ends), aside <= 0.25)
    check(simulation.sweep(starts, ends, 0.5), aside <= 0.75)

    hits = simulation.nearest(starts, 3)
    np.testing.assert_array_equal(list(hits), ids[np.argsort(distances)[:, :3]])
    np.testing.assert_allclose(hits.distances, np.sort(distances)[:, :3].ravel(), rtol=1e-5)
    nearest = np.where(is_near.any(axis=1), ids[distances.argmin(axis=1)], throng.NOBODY)
    np.testing.assert_array_equal(simulation.within(starts, radii, limit=1).first(), nearest)


def test_queries_heed_walls_and_refuse_bad_input(hall):
    near, far = hall.spawn(0, [(2, 5), (8, 5)])
    hall.add_obstacle(box=[(5, 0), (6, 9)])
    assert hall.within((1, 5), 9)[0].tolist() == [near, far]
    assert hall.within((1, 5), 9, in_sight=True).agents.tolist() == [near]
    assert len(hall.within(np.zeros((0, 2)), 1)) == 0
    with pytest.raises(throng.InvalidValueError, match="3 items for 2 queries"):
        hall.within([(1, 1), (2, 2)], [1, 2, 3])
    with pytest.raises(throng.InvalidValueError, match="item 1 of the batch"):
        hall.within((1, 1), [1, math.nan])
    with pytest.raises(throng.InvalidValueError, match="whole number"):
        hall.within((1, 1), 1, teams=[0.5])
    with pytest.raises(TypeError, match="no filter `team`"):
        hall.within((1, 1), 1, team=1)


def test_the_benchmark_of_queries_checks_its_answers():
    script = Path(__file__).parents[1] / "benches/queries.py"
    words = [sys.executable, script, "--rounds", "1"]
    assert "ms" in subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_fog_shows_what_a_team_sees(hall):
    hall.add(influence={"name": "fog", "fog": 2, "cell_size": 1})
    hall.spawn(hall.add_crowd(team=2, sight={"range": 3, "angle": 360}), (5.1, 5.2))
    hall.step(2)
    layer, cells = hall.layer("fog"), hall.layer_cells("fog")
    assert (layer.fog_team, cells.shape) == (2, (layer.rows, layer.columns))
    y, x = np.indices(cells.shape) + 0.5
    is_seen = np.hypot(x + layer.origin[0] - 5.1, y + layer.origin[1] - 5.2) <= 3
    np.testing.assert_array_equal(cells, is_seen)
    window = hall.layer_cells("fog", columns=(3, 9), rows=(1, 4))
    np.testing.assert_array_equal(window, cells[1:4, 3:9])


def test_poses_and_gaits_are_blended_for_a_frame(hall):
    crowd = hall.add_crowd(stride=10, animator=tree("<PlayClip clip='bow' msec='100'/>"))
    assert hall.clips(crowd) == ["bow"]
    hall.set_animator(crowd, tree("<PlayClip clip='wave' msec='10000'/>"))
    agent = hall.spawn(crowd, (5, 1))
    hall.move_at(agent, (0, 1))
    clock = throng.FixedStep(max_steps=99)
    clock.advance(hall, 2.05)
    now, drawn = hall.poses(), clock.poses(hall)
    assert (hall.clips(crowd)[now.clips[0, 0]], now.weights.tolist()) == ("wave", [[1, 0, 0, 0]])
    np.testing.assert_array_equal(hall.poses(agent).times, now.times)
    assert now.times[0, 0] - drawn.times[0, 0] == pytest.approx(0.005, abs=1e-4)
    assert hall.gait_phases() - clock.gait_phases(hall) == pytest.approx([0.005], abs=1e-4)
    assert hall.link_progress() == clock.link_progress(hall) == -1
    assert hall.preferred_velocities()[0] == pytest.approx((0, 1), abs=1e-3)
    assert clock.facings(hall)[0] == pytest.approx((0, 1), abs=0.01)


def bite(actors):
    """Converts the weakest enemy within 5 m, knocks it back, and slows the biter."""
    hits = actors.within(actors.positions(), 5, teams=[1])
    order = np.lexsort((actors.values_of(hits.agents, "health"), hits.queries()))
    bites = hits.counts() > 0
    weakest = hits.agents[order[hits.offsets[:-1][bites]]]
    actors.transfer(weakest, 0)
    actors.apply_impulse(weakest, actors.bodies(weakest).positions - actors.positions()[bites])
    actors.set_attributes(actors.ids()[bites], speed=0.5)
    actors.set_component("bites", actors.component("bites") + 1, where=bites)
    return bites


def test_a_leaf_reads_and_changes_others():
    simulation = throng.Simulation(dt=0.2)
    simulation.add_component("health", 100, key=True)
    simulation.add_component("bites")
    simulation.add_leaf("Bite", bite, reads_others=["health"])
    thralls, people = simulation.add_crowd(), simulation.add_crowd(team=1)
    zombies = simulation.add_crowd(tree=tree("<Bite _onSuccess='health -= 1'/>"))
    biters = simulation.spawn(zombies, [(50, 0), (0, 0)])
    ids = simulation.spawn(people, [(2, 0), (0, 4), (9, 0)])
    simulation.set_component("health", ids, [50, 30, 10])
    for own in (copy.copy(simulation), simulation):
        own.step()
        assert [own.agent(agent).crowd for agent in ids] == [people, thralls, people]
        assert (own.agent(ids[1]).knockback, own.agent(biters[1]).speed) == ((0, 4), 0.5)
        assert own.component("bites", biters).tolist() == [0, 1]
        assert own.component("health", biters).tolist() == [100, 99]


@pytest.mark.parametrize(
    ("reads", "leaf", "message"),
    [
        (None, lambda actors: actors.nearest((0, 0)), "reads others"),
        ([], lambda actors: actors.values_of(0, "health"), "has not named `health`"),
        (["health"], lambda actors: actors.values_of(0, "health", "point"), "of the kind `number`"),
    ],
)
def test_a_leaf_reads_only_what_it_has_declared(hall, reads, leaf, message):
    hall.add_component("health", key=True)
    hall.add_leaf("Peek", leaf, reads_others=reads)
    hall.scatter(hall.add_crowd(tree=tree("<Peek/>")), 1)
    with pytest.raises(throng.InvalidValueError, match=message):
        hall.step(2)
