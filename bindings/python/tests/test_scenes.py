"""However a scene is given, it runs as it does under the `throng` command."""

import json
import pickle
import struct
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest

import throng


def hash_after(scene, steps, **options):
    simulation = scene.start(**options)
    simulation.step(steps)
    return simulation.state_hash()


def test_the_built_in_scenes_are_the_commands(command):
    listing = subprocess.run([command, "scenes"], capture_output=True, text=True).stdout
    assert {"open", "city", "doorway"} <= throng.built_in_scenes().keys()
    for name, summary in throng.built_in_scenes().items():
        assert any(name in line and summary in line for line in listing.splitlines())


@pytest.mark.parametrize("name", throng.built_in_scenes())
def test_a_built_in_scene_has_the_commands_hash(name, throng_run):
    expected = throng_run(name, "--agents", 64, "--seed", 5, "--steps", 6)["hash"]
    assert hash_after(throng.Scene(name, agents=64), 6, seed=5) == expected


def test_density_threads_and_instruction_set_are_passed_on(throng_run):
    simulation = throng.Scene("open", agents=200, density=2).start(threads=3, simd="baseline")
    simulation.step(3)
    expected = throng_run("open", "--agents", 200, "--density", 2, "--steps", 3)["hash"]
    assert (simulation.threads, simulation.simd) == (3, "baseline")
    assert simulation.state_hash() == expected


@pytest.mark.parametrize(
    "name",
    ["market", "fair", "harbour", "shop/shop", "lua/club", "graphs/club", "pedestrians/bottleneck"],
)
def test_a_file_its_text_its_dict_and_its_pickle_have_the_commands_hash(name, examples, throng_run):
    file = examples / f"{name}.toml"
    scene = throng.Scene(file)
    forms = [
        scene,
        throng.Scene.from_toml(file.read_text(), folder=file.parent),
        throng.Scene.from_dict(scene.to_dict(), folder=file.parent),
        pickle.loads(pickle.dumps(scene)),
    ]
    assert {hash_after(form, 5) for form in forms} == {throng_run(file, "--steps", 5)["hash"]}


def test_its_dict_is_what_python_reads_from_the_file_in_the_same_order(room):
    expected = tomllib.loads(room.read_text())
    room.write_text(room.read_text(), encoding="utf-16")
    assert json.dumps(throng.Scene(room).to_dict()) == json.dumps(expected)


def test_a_dict_takes_arrays_paths_none_and_any_text():
    name = 'a "b" \\ \t\x7f\r\n é 🚪'
    Path("two.csv").write_text("x,y\n1,2\n3,4\n")
    gauge = {"name": name, "box": np.array([[0, 0], [5, 5]])}
    crowd = {"agents": Path("two.csv"), "radius": np.float32(0.5), "goal": None, "hold": np.True_}
    simulation = throng.Scene.from_dict({"gauge": (gauge,), "crowd": [crowd]}).start()
    assert simulation.positions().tolist() == [[1, 2], [3, 4]]
    assert simulation.radii().tolist() == [0.5, 0.5]
    assert simulation.readings()[0].name == name


def test_replacing_keys_is_like_editing_the_file(room, throng_run):
    scene = throng.Scene(room)
    changes = {"crowd.0.Speed": 2, "avoidance.horizon": 1.0, "crowd.0.area.1.0": 9, "dt": None}
    edited = room.with_name("edited.toml")
    text = room.read_text().replace("1.4", "2").replace("[5, 9]", "[9, 9]").replace("dt = 0.1", "")
    edited.write_text(text + "[avoidance]\nhorizon = 1\n")
    assert hash_after(scene.replace(changes), 30) == throng_run(edited)["hash"]
    assert hash_after(scene, scene.steps) == throng_run(room)["hash"]


def test_a_lone_crowd_is_number_0():
    scene = throng.Scene.from_toml("[crowd]\ncount = 3")
    assert scene.replace({"crowd.0.count": 5}).start().agent_count == 5


def test_files_has_included_trees_and_stays_true_in_another_folder(room, monkeypatch):
    scene = throng.Scene("study/scenes/room.toml")
    monkeypatch.chdir("study")
    assert [file.name for file in scene.files if file.is_file()] == [
        "room.wkt",
        "guards.csv",
        "guard.xml",
        "stroll.xml",
    ]
    assert scene.replace({"crowd.0.count": 1}).start().agent_count == 3


def test_files_has_the_buffers_of_a_level():
    corners = [0, 0, 0, 6, 0, 0, 0, 0, -6]
    Path("the floor.bin").write_bytes(struct.pack("<9f", *corners))
    level = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "the%20floor.bin", "byteLength": 36}],
    }
    Path("floor.gltf").write_text(json.dumps(level))
    scene = throng.Scene.from_dict({"map": {"file": "floor.gltf"}})
    assert [file.name for file in scene.files] == ["floor.gltf", "the floor.bin"]


def test_an_error_in_a_file_has_its_line_also_after_pickling(room):
    room.write_text(room.read_text().replace("speed", "sped"))
    with pytest.raises(throng.FormatError, match=r"room\.toml:11: .* mean `speed`") as caught:
        throng.Scene(room)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.file, error.line) == (throng.FormatError, room, 11)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"crowd": [{"count": 1}, {"count": 1, "sped": 1}]}, r"^crowd\.1\.sped: .* mean `speed`"),
        ({"crowd": [{"count": 1, "radius": float("nan")}]}, r"^crowd\.0\.radius: radius is NaN"),
        ({"map": {"walkable": "POLYGON ((0 0,\n1 0,\nx"}, "dt": 1, "seed": 1}, r"^map\.walkable: "),
        ({"map": {"file": "none.map"}}, r"^map\.file: .*none\.map: cannot read"),
        ({"crowd": [{"count": 500, "area": [[0, 0], [1, 1]]}]}, r"^crowd\.0: "),
        ({"crowd": [{"count": {1}}]}, r"^crowd\.0\.count is \{1\}, but"),
        ({"crowd": [{0: 1}]}, "the key 0 must be a text"),
        ({}, "^the scene is empty"),
    ],
)
def test_an_error_in_a_dict_names_the_key(table, message):
    with pytest.raises(throng.Error, match=message):
        throng.Scene.from_dict(table).start()


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("crowd.speed", "pick an item, as in `crowd.0.speed`"),
        ("crowd.2.speed", "`crowd` has 2 items"),
        ("dt.x", "`dt` is 0.1, which has no parts"),
        ("exit.0.name", "`exit` has 0 items"),
        ("crowd..speed", "one dot between"),
    ],
)
def test_a_key_that_leads_nowhere_is_refused(room, key, message):
    with pytest.raises(throng.InvalidValueError, match=message):
        throng.Scene(room).replace({key: 1})


def test_wrong_names_and_sizes_are_refused(room):
    with pytest.raises(throng.InvalidValueError, match="did you mean `city`"):
        throng.Scene("citty")
    with pytest.raises(throng.FileError, match=r"none\.toml: cannot read"):
        throng.Scene("none.toml")
    with pytest.raises(throng.InvalidValueError, match="size built-in scenes"):
        throng.Scene(room, agents=5)
    with pytest.raises(throng.InvalidValueError, match="agents is 0"):
        throng.Scene("open", agents=0).start()
    with pytest.raises(throng.InvalidValueError, match="only `agents` and `density`"):
        throng.Scene("open").replace({"dt": 1})
    with pytest.raises(throng.UnsupportedError, match="built by code"):
        throng.Scene("open").to_dict()
