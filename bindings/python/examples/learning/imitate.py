"""Teaches a network to imitate the scripted player of `throng.envs.navigate`.

The script knows the map, and the network only what it observes. In the first round the script
plays. After that the network does and the script only labels, so that it learns to mend its own
mistakes (DAgger).
"""

import numpy as np
import torch
from navigation import WORLDS, Navigation, played_by, report, run_scene
from training import Floats, actor, export, new_learner, parse_options

ROUNDS = 5
EPOCHS = 4


def fit(network: torch.nn.Module, observations: list[Floats], labels: list[Floats]) -> None:
    inputs, targets = (torch.from_numpy(np.concatenate(rows)) for rows in (observations, labels))
    optimiser = torch.optim.Adam(network.parameters(), lr=2e-3)
    for _ in range(EPOCHS):
        for rows in torch.split(torch.randperm(len(inputs)), 512):
            optimiser.zero_grad()
            # The absolute error picks one way round a wall, where the square would average both.
            torch.autograd.backward((network(inputs[rows]) - targets[rows]).abs().mean())
            optimiser.step()


def main() -> None:
    options = parse_options(__doc__, steps=300_000)
    task, folder = Navigation(options.seed), options.out / "imitation"
    learner = new_learner(task, options.seed)
    untrained = export(learner, folder / "untrained.onnx")

    observations, labels, seen = [], [], task.reset()
    for turn in range(ROUNDS):
        for _ in range(max(options.steps // (ROUNDS * WORLDS), 1)):
            observations.append(seen)
            labels.append(task.worlds.scripted_actions())
            actions = labels[-1] if turn == 0 else learner.predict(seen, deterministic=True)[0]
            seen = task.advance(actions)[0]
        fit(actor(learner), observations, labels)
    learner.save(folder / "learner.zip")

    # The frame's x axis points at the goal.
    straight = np.tile(np.array([1, 0], dtype=np.float32), (options.episodes, 1))
    report("untrained", played_by(untrained), options.episodes)
    report("straight on", lambda *_: straight, options.episodes)
    report("imitation", played_by(export(learner, folder / "navigator.onnx")), options.episodes)
    report("script", lambda worlds, _: worlds.scripted_actions(), options.episodes)
    run_scene(folder)


if __name__ == "__main__":
    main()
