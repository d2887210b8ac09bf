"""Improves the policy that `imitate.py` has left, by reinforcement learning (PPO)."""

import sys

from navigation import Navigation, played_by, report, run_scene
from stable_baselines3 import PPO
from training import export, parse_options

import throng


def main() -> None:
    options = parse_options(__doc__, steps=1_200_000)
    start, folder = options.out / "imitation", options.out / "reinforcement"
    if not (start / "learner.zip").exists():
        sys.exit(f"there is no {start / 'learner.zip'}; run imitate.py first")
    learner = PPO.load(
        start / "learner.zip", Navigation(options.seed + 1), seed=options.seed, device="cpu"
    )
    learner.learn(options.steps)

    report("untrained", played_by(throng.Network(start / "untrained.onnx")), options.episodes)
    report("imitation", played_by(throng.Network(start / "navigator.onnx")), options.episodes)
    report("reinforcement", played_by(export(learner, folder / "navigator.onnx")), options.episodes)
    run_scene(folder)


if __name__ == "__main__":
    main()
