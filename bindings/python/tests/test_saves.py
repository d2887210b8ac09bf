"""Every kind of copy goes on as the original does."""

import copy
import pickle
from pathlib import Path

import pytest

import throng


@pytest.fixture
def begun(room):
    simulation = throng.Scene(room).start(threads=3)
    simulation.step(10)
    return simulation


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])
def test_a_copy_is_independent_and_ends_with_the_commands_hash(begun, duplicate, room, throng_run):
    expected = throng_run(room)["hash"]
    room.with_name("guard.xml").unlink()
    other = duplicate(begun)
    other.step(20)
    assert (other.state_hash(), other.threads, begun.tick) == (expected, 3, 10)


def test_a_snapshot_rolls_back_also_by_way_of_bytes(begun):
    snapshot = begun.snapshot()
    begun.step(20)
    expected = begun.state_hash()
    for form in (snapshot, pickled(snapshot), throng.Snapshot(snapshot.to_bytes())):
        begun.despawn(begun.ids())
        begun.restore(form)
        assert (form.tick, begun.tick, begun.events()) == (10, 10, [])
        begun.step(20)
        assert begun.state_hash() == expected


def test_python_and_the_command_read_each_others_saves(begun, room, throng_run):
    begun.save("python.save")
    throng_run("--resume", "python.save", "--steps", 10, "--save", "command.save")
    resumed = throng.Simulation.from_save("command.save", threads=1)
    resumed.step(10)
    assert resumed.state_hash() == throng_run(room)["hash"]


def test_damaged_and_missing_files_are_refused(begun):
    data = begun.snapshot().to_bytes()
    Path("short.save").write_bytes(data[:-9])
    with pytest.raises(throng.FormatError, match=r"short\.save"):
        throng.Simulation.from_save("short.save")
    with pytest.raises(throng.FormatError):
        throng.Snapshot(b"")
    with pytest.raises(OSError, match="nowhere"):
        begun.save("nowhere/a.save")
