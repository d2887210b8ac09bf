"""Sweeps on local processes: their table, what they keep, and how they fail."""

import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import throng


def stamp(simulation):
    """Differs each time, and so tells a run that was done again from one that was kept."""
    return uuid.uuid4().hex


def test_each_row_has_the_commands_hash_and_its_measures(room, throng_run):
    measures = {"agents": lambda simulation: simulation.agent_count}
    measures["middle"] = lambda simulation: simulation.positions().mean(axis=0)
    grid = {"crowd.0.count": np.array([3, 8]), "crowd.0.speed": [1.0, [1.2, 2.0]]}
    table = throng.sweep(room, grid, seeds=[7, 2], measures=measures)

    assert list(table) == [*grid, "seed", "tick", "hash", "agents", "middle"]
    assert table.agents.tolist() == [5] * 4 + [10] * 4
    assert table.seed.tolist() == [7, 2] * 4
    for count, speed, seed, tick, state_hash, _, middle in table.itertuples(index=False):
        edited = room.with_name("edited.toml")
        edited.write_text(room.read_text().replace("12", str(count)).replace("1.4", str(speed)))
        summary = throng_run(edited, "--seed", seed, "--trajectory", "all.csv")
        assert (tick, state_hash) == (30, summary["hash"])
        assert middle == pytest.approx(pd.read_csv("all.csv").tail(count + 2)[["x", "y"]].mean())


def test_a_built_in_scene_is_swept_by_its_size(throng_run):
    table = throng.sweep(throng.Scene("open", density=2), {"agents": [9, 30]}, steps=4, store=None)
    run = ["open", "--density", 2, "--steps", 4, "--agents"]
    assert table.hash.tolist() == [throng_run(*run, agents)["hash"] for agents in (9, 30)]
    assert list(Path().iterdir()) == []


def test_scripts_and_the_scenes_own_seed_are_taken_along(examples, throng_run):
    file = examples / "lua/club.toml"
    table = throng.sweep(throng.Scene(file).replace({"seed": 9}), steps=20)
    assert table.seed.tolist() == [9]
    assert table.hash.tolist() == [throng_run(file, "--seed", 9, "--steps", 20)["hash"]]


def test_a_run_is_kept_until_something_that_it_depends_on_changes(room, monkeypatch):
    def stamps(parameters=None, **options):
        options = {"measures": {"stamp": stamp}, "steps": 1} | options
        return set(throng.sweep(room, parameters, **options).stamp)

    def edit(name, old, new):
        file = room.parent / name
        file.write_text(file.read_text().replace(old, new))

    seen = stamps()
    edit("room.toml", "dt = 0.1", "dt = 0.1  # only a comment")
    assert stamps(threads=2) == seen
    assert seen < stamps({"crowd.0.speed": [1.4, 1.5]})

    for change in [
        lambda: edit("room.toml", "count = 12", "count = 11"),
        lambda: edit("../maps/room.wkt", "20", "21"),
        lambda: edit("guards.csv", "15,8", "15,7"),
        lambda: edit("stroll.xml", '"5"', '"6"'),
        lambda: monkeypatch.setattr("throng._sweep.run._build", lambda: "another build"),
    ]:
        change()
        new = stamps()
        assert not new & seen
        seen |= new
    assert not stamps(steps=2) & seen
    assert not stamps(measures={"stamp": lambda simulation: stamp(simulation)}) & seen


def test_a_damaged_result_is_made_again():
    def table():
        scene = throng.Scene("open", agents=4)
        return throng.sweep(scene, seeds=range(5), steps=1, measures={"stamp": stamp}, store="kept")

    before = table()
    short, altered, swapped, empty, sound = Path("kept").iterdir()
    short.write_bytes(short.read_bytes()[:-20])
    altered.write_text(altered.read_text().replace('"tick": 1', '"tick": 2'))
    swapped.write_bytes(sound.read_bytes())
    empty.write_bytes(b"")
    after = table()
    assert (after.stamp == before.stamp).sum() == 1
    pd.testing.assert_frame_equal(after.drop(columns="stamp"), before.drop(columns="stamp"))


def test_failed_runs_are_named_and_lose_no_others(capfd):
    def fussy(simulation):
        print("measuring")
        if simulation.agent_count == 2 and not Path("mended").exists():
            raise ZeroDivisionError("two is too few")
        if simulation.agent_count == 3 and not Path("mended").exists():
            os._exit(7)
        return stamp(simulation)

    def table(sizes):
        return throng.sweep("open", {"agents": sizes}, steps=1, measures={"fussy": fussy})

    with pytest.raises(throng.SweepError, match="3 of 5 runs failed") as caught:
        table([0, 1, 2, 3, 4])
    for line in [
        "agents=0, seed=1: InvalidValueError: agents is 0",
        "agents=2, seed=1: the measure `fussy`: ZeroDivisionError: two is too few",
        "agents=3, seed=1: its worker died 3 times, the last with exit code 7",
    ]:
        assert line in str(caught.value)
    partial = caught.value.table
    assert partial.error.isna().tolist() == [False, True, False, False, True]
    assert "measuring" in capfd.readouterr().err

    Path("mended").touch()
    assert set(partial.fussy.dropna()) < set(table([1, 2, 3, 4]).fussy)


def test_a_run_whose_worker_is_killed_is_begun_again(throng_run):
    def die_once(simulation):
        if not Path("died").exists():
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    table = throng.sweep("open", {"agents": [5]}, steps=3, measures={"nothing": die_once})
    assert Path("died").exists()
    assert table.hash.tolist() == [throng_run("open", "--agents", 5, "--steps", 3)["hash"]]


def test_an_edit_during_a_sweep_reaches_none_of_its_runs(room, throng_run):
    expected = [throng_run(room, "--seed", seed)["hash"] for seed in (1, 2)]
    guards = room.with_name("guards.csv")
    scene = throng.Scene(room).replace({"crowd.1.agents": guards})
    measures = {"edit": lambda simulation: guards.write_text("x,y\n9,9\n")}
    assert throng.sweep(scene, seeds=[1, 2], measures=measures, workers=1).hash.tolist() == expected


def test_an_edit_to_a_tree_that_cannot_be_taken_along_fails_the_later_runs(room):
    stroll, guard = room.with_name("stroll.xml"), room.with_name("guard.xml")
    guard.write_text(guard.read_text().replace("stroll.xml", str(stroll)))
    measures = {"edit": lambda simulation: stroll.write_text(stroll.read_text() + " ")}
    with pytest.raises(throng.SweepError, match=r"seed=2: .* by relative paths"):
        throng.sweep(room, seeds=[1, 2], measures=measures, workers=1)


SCRIPT = """
import os, pathlib, signal, throng
signal.signal(signal.SIGINT, signal.default_int_handler)

def note(simulation):
    with open("begun", "a") as begun:
        print(simulation.agent_count, file=begun)
    if simulation.agent_count == 3 and not pathlib.Path("resumed").exists():
        simulation.step(10**15)

table = throng.sweep("open", {"agents": [1, 2, 3, 4]}, steps=2, measures={"a": note}, workers=1)
print(*table.hash)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_leaves_no_worker_and_resumes(ending, throng_run):
    Path("study.py").write_text(SCRIPT)
    Path("begun").touch()
    with subprocess.Popen([sys.executable, "study.py"], stderr=subprocess.PIPE) as study:
        while "3" not in Path("begun").read_text() or len(list(Path().glob(".*/*.json"))) < 2:
            assert study.poll() is None
            time.sleep(0.02)
        study.send_signal(ending)
        # The worker shares this pipe, which so ends only when both are gone.
        study.communicate(timeout=60)
    Path("resumed").touch()
    hashes = subprocess.run([sys.executable, "study.py"], stdout=subprocess.PIPE, text=True).stdout
    assert Path("begun").read_text().split() == ["1", "2", "3", "3", "4"]
    run = ["open", "--steps", 2, "--agents"]
    assert hashes.split() == [throng_run(*run, agents)["hash"] for agents in (1, 2, 3, 4)]


def test_a_measure_must_return_what_a_table_holds():
    with pytest.raises(throng.SweepError, match=r"the measure `all`: .* returned a Snapshot"):
        throng.sweep("open", {"agents": [1]}, measures={"all": throng.Simulation.snapshot})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": {"crowd.0.sped": [1]}}, "did you mean `speed`"),
        ({"parameters": {"crowd.0.speed": [1, -1]}}, "with the parameters crowd.0.speed=-1"),
        ({"parameters": {"crowd.0.model": "rvo"}}, "must be a list of values"),
        ({"parameters": {"dt": []}}, "`dt` is empty"),
        ({"parameters": {"seed": [1]}}, "give seeds as `seeds`"),
        ({"parameters": {"steps": [1]}, "steps": 2}, "keep one"),
        ({"seeds": 5}, "seeds is 5, but must be a list"),
        ({"seeds": [1.5]}, "a seed is 1.5"),
        ({"workers": 0}, "workers is 0"),
        ({"measures": [stamp]}, "a dict of names and functions"),
        ({"measures": {"hash": stamp}}, "has a column `hash` already"),
        ({"measures": {"a": 1}}, "must be a function"),
        ({"measures": {"a": threading.Lock().acquire}}, "cannot be sent to another process"),
        ({"store": "study/maps/room.wkt"}, "cannot keep results there"),
        ({"cluster": ""}, "must be an address"),
    ],
)
def test_a_mistake_is_refused_before_any_run(room, options, message):
    with pytest.raises(throng.Error, match=message):
        throng.sweep(room, **options)
    assert list(Path().glob(".throng-sweep/*")) == []
