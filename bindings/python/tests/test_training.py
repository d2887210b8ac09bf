"""The training examples in a short form, each judged on seeds that it has not seen."""

import re
import sys
import tomllib
from pathlib import Path

import imitate
import pytest
import reinforce
import self_play

import throng


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run(example, steps, episodes):
        options = f"--steps {steps} --episodes {episodes} --out".split()
        monkeypatch.setattr(sys, "argv", [example.__file__, *options, str(tmp_path)])
        example.main()
        return capsys.readouterr().out

    return run


def figures(report, name):
    line = re.search(rf"\b{name}(.*)", report)[1]
    return [float(number) for number in re.findall(r"-?[\d.]+", line)]


def test_imitation_and_then_reinforcement_beat_the_untrained_policy(run):
    first, second = run(imitate, 30_000, 150), run(reinforce, 40_000, 150)
    untrained = figures(first, "untrained")[0]
    for report, name in [(first, "imitation  "), (second, "reinforcement  ")]:
        assert figures(report, name)[0] > untrained + 50, report
        assert figures(report, "navigators.toml:")[0] > 50, report


def test_self_play_beats_the_untrained_teams(run, monkeypatch):
    monkeypatch.setattr(self_play, "ROUNDS", 1)
    report = run(self_play, 200_000, 60)
    untrained, trained = figures(report, "untrained pursuers"), figures(report, "trained pursuers")
    assert trained[0] > untrained[0] + 30, report
    assert trained[1] < trained[0] - 30, report


@pytest.mark.parametrize(("scene", "task"), [("navigators", "navigate"), ("pursuit", "pursuit")])
def test_the_scenes_observe_what_the_tasks_do(scene, task):
    text = Path(imitate.__file__).with_name(f"{scene}.toml").read_text()
    for policy in tomllib.loads(text)["policy"]:
        del policy["name"], policy["file"]
        assert throng.Observation(**policy) == getattr(throng.envs, task)().observation
