"""The example, the benchmark and the manual's code."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bottleneck_flow
import throng


def test_pedpy_gets_the_commands_trajectories_and_measures_them(throng_run, monkeypatch, capsys):
    scene = Path("smaller.toml")
    scene.write_text(bottleneck_flow.SCENE.read_text().replace("count = 75", "count = 25"))
    trajectories = bottleneck_flow.record(throng.Scene(scene).start(), 1200)
    assert throng_run(scene, "--steps", 400, "--trajectory", "all.csv")["arrived"] == 25
    written = pd.read_csv("all.csv", dtype={"x": np.float32, "y": np.float32})
    # The command adds a row for the step in which an agent leaves.
    last_frames = written.groupby("id").frame.transform("max")
    columns = ["id", "frame", "x", "y"]
    recorded = trajectories.data[columns].sort_values(["frame", "id"])
    np.testing.assert_array_equal(recorded, written[written.frame < last_frames][columns])

    leaving = 24 / ((last_frames.max() - last_frames.min()) * 0.1)
    assert bottleneck_flow.flow(trajectories) == pytest.approx(leaving, rel=0.05)
    in_front = written[(written.x.abs() < 0.4) & written.y.between(0.5, 1.3)]
    peak = in_front.groupby("frame").size().max() / 0.64
    assert bottleneck_flow.peak_density(trajectories) == pytest.approx(peak)

    monkeypatch.setattr(bottleneck_flow, "SCENE", scene)
    bottleneck_flow.main()
    assert f"{peak:.1f} per m²" in capsys.readouterr().out


def test_the_benchmark_compares_equal_steps(command, throng_run):
    script = Path(__file__).parents[1] / "benches/overhead.py"
    options = ["--agents", "100", "--rounds", "2", "--steps", "2", "--limit", "inf"]
    words = [sys.executable, script, command.parent / "examples/timed_steps", *options]
    report = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert throng_run("open", "--agents", 100, "--steps", 6)["hash"] in report
    assert re.search(r"ratio +\d+\.\d+", report)


@pytest.mark.parametrize("page", ["python.md", "sweeps.md"])
def test_the_manuals_sessions_give_what_it_shows(page, examples):
    Path("docs").symlink_to(examples.parent)
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", Path("docs", page).read_text(), re.DOTALL))
    session = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, page, page, 0)
    results = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(session)
    assert results.attempted > 0
    assert results.failed == 0


def test_the_packages_docstring_holds():
    assert doctest.testmod(throng)[:2] == (0, 4)
