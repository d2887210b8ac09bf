"""What the training examples share: options, the bridge to Stable-Baselines3, and export."""

import argparse
import contextlib
import io
import logging
import shutil
import warnings
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

import throng

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

# Training draws its seeds from 2**63, so it never meets those of the tests, which count from here.
TEST_SEED = 2**63


def parse_options(description: str | None, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--out", type=Path, default=Path("trained"), help="the folder for all results"
    )
    parser.add_argument("--steps", type=int, default=steps, help="steps of training")
    parser.add_argument("--episodes", type=int, default=1000, help="episodes of testing")
    parser.add_argument("--seed", type=int, default=1)
    # The networks are too small for more.
    torch.set_num_threads(1)
    return parser.parse_args()


class Bridge(VecEnv):
    """Stable-Baselines3's form of many environments. A subclass adds `reset` and `advance`."""

    render_mode = None

    def __init__(self, count: int, observation: throng.Observation) -> None:
        rows = spaces.Box(-np.inf, np.inf, (observation.size,), np.float32)
        super().__init__(count, rows, spaces.Box(-1.0, 1.0, (2,), np.float32))

    @abstractmethod
    def advance(self, actions: Floats) -> tuple[Floats, Floats, Flags, Flags, Floats]:
        """Observations, rewards, who has ended, who was only cut short, and what they saw last."""

    def step_async(self, actions: Floats) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Floats, Flags, list[dict[str, Any]]]:
        seen, rewards, ended, cut_short, last = self.advance(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in ended]
        for index in np.flatnonzero(ended):
            infos[index] = {
                "terminal_observation": last[index],
                "TimeLimit.truncated": cut_short[index],
            }
        return seen, rewards, ended, infos

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **named: Any
    ) -> list[Any]:
        return [getattr(self, method_name)(*args, **named)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs


def new_learner(bridge: Bridge, seed: int) -> PPO:
    network = {"net_arch": [96, 96], "activation_fn": torch.nn.ReLU, "log_std_init": -0.7}
    return PPO(
        "MlpPolicy",
        bridge,
        n_steps=64,
        batch_size=1024,
        n_epochs=4,
        learning_rate=5e-4,
        gamma=0.98,
        policy_kwargs=network,
        seed=seed,
        device="cpu",
    )


def actor(learner: PPO) -> torch.nn.Module:
    """The layers from an observation to the likeliest action, which share the learner's weights."""
    return torch.nn.Sequential(learner.policy.mlp_extractor.policy_net, learner.policy.action_net)


def export(learner: PPO, file: Path) -> throng.Network:
    """Writes its actor as ONNX, and reads that back as the engine will."""
    file.parent.mkdir(parents=True, exist_ok=True)
    example = torch.zeros(2, *(learner.observation_space.shape or ()))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        program = torch.onnx.export(
            actor(learner).eval(), (example,), dynamic_shapes=[{0: "agents"}]
        )
    assert program is not None
    # Its notes for debugging hold the paths of this computer.
    for node in program.model.graph:
        node.metadata_props.clear()
    program.save(file)
    return throng.Network(file)


def scene_in(folder: Path, *files: str) -> throng.Scene:
    """Copies a scene and its other files next to the networks that it names, and reads it."""
    for name in files:
        shutil.copy(Path(__file__).with_name(name), folder)
    return throng.Scene(folder / files[0])
