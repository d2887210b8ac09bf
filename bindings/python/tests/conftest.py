import json
import os
import subprocess
from pathlib import Path

import pytest

import throng

ROOT = Path(__file__).parents[3]

ROOM = """\
dt = 0.1
steps = 30

[map]
file = "../maps/room.wkt"

[[crowd]]
count = 12
area = [[1, 1], [5, 9]]
goal = "random"
speed = 1.4

[[crowd]]
agents = "guards.csv"
tree = "guard.xml"
"""
GUARD = """<root BTCPP_format="4"><include path="stroll.xml"/>
<BehaviorTree ID="Guard"><SubTree ID="Stroll"/></BehaviorTree></root>"""
STROLL = """<root BTCPP_format="4"><BehaviorTree ID="Stroll"><Sequence>
<PickPoint within="5" point="{next}"/><MoveTo goal="{next}"/></Sequence></BehaviorTree></root>"""


def tree(nodes):
    return f"<root BTCPP_format='4'><BehaviorTree ID='Main'>{nodes}</BehaviorTree></root>"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def examples():
    return ROOT / "docs/examples"


@pytest.fixture(scope="session")
def command():
    path = Path(os.environ.get("THRONG_COMMAND", ROOT / "target/debug/throng"))
    if not path.is_file():
        pytest.fail(f"{path} is missing; run `cargo build --bins --examples` or set THRONG_COMMAND")
    return path.absolute()


@pytest.fixture(scope="session")
def throng_run(command):
    """The summary of `throng run` with some arguments."""

    def run(*arguments):
        words = [command, "run", "--json", *map(str, arguments)]
        return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)

    return run


@pytest.fixture
def room(tmp_path):
    """A scene file that names a map in another folder, a table, and a tree that includes one."""
    files = {
        "scenes/room.toml": ROOM,
        "scenes/guards.csv": "x,y\n15,2\n15,8\n",
        "scenes/guard.xml": GUARD,
        "scenes/stroll.xml": STROLL,
        "maps/room.wkt": "POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0))",
    }
    for name, text in files.items():
        file = tmp_path / "study" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return tmp_path / "study/scenes/room.toml"


@pytest.fixture
def hall():
    """A simulation of an empty hall of 20 by 10 m, with crowd 0."""
    ground = {"walkable": "POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0))"}
    simulation = throng.Scene.from_dict({"dt": 0.1, "map": ground}).start()
    simulation.add_crowd(speed=2)
    return simulation
