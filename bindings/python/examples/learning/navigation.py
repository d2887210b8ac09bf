"""The task that `imitate.py` and `reinforce.py` share, and their tests of a policy."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from training import TEST_SEED, Bridge, Flags, Floats, scene_in

import throng
from throng.envs import NavigateVectorEnv

WORLDS = 128

Player = Callable[[NavigateVectorEnv, Floats], Floats]


class Navigation(Bridge):
    def __init__(self, seed: int) -> None:
        self.worlds = throng.envs.navigate_vector(WORLDS, autoreset_mode="SameStep")
        self.first_seed = seed * WORLDS
        super().__init__(WORLDS, self.worlds.observation)

    def reset(self) -> Floats:
        return self.worlds.reset(seed=self.first_seed)[0]

    def advance(self, actions: Floats) -> tuple[Floats, Floats, Flags, Flags, Floats]:
        seen, rewards, arrived, truncated, info = self.worlds.step(actions)
        return seen, rewards, arrived | truncated, truncated, info.get("final_obs", seen)


def played_by(network: throng.Network) -> Player:
    return lambda _, seen: network.run(seen)


def report(name: str, player: Player, episodes: int) -> None:
    """Prints how it does in worlds that no training has seen."""
    worlds = throng.envs.navigate_vector(episodes, autoreset_mode="Disabled")
    seen, _ = worlds.reset(seed=TEST_SEED)
    returns = np.zeros(episodes)
    while True:
        seen, rewards, arrived, truncated, _ = worlds.step(player(worlds, seen))
        returns += rewards
        if (arrived | truncated).all():
            break
    print(f"{name:<14} arrives in {arrived.mean():6.1%}, return {returns.mean():5.2f}")


def run_scene(folder: Path) -> None:
    """Has the network in `folder` move a whole crowd."""
    scene = scene_in(folder, "navigators.toml")
    simulation = scene.start()
    count = simulation.agent_count
    simulation.step(scene.steps or 0)
    print(f"{folder / 'navigators.toml'}: {count - simulation.agent_count} of {count} arrive")
