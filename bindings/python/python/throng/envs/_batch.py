"""Many worlds of one task as plain arrays, which each environment wraps."""

import numbers
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from throng._errors import InvalidValueError
from throng._tables import spelling
from throng._throng import Observation, Worlds

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

ACTIONS_PER_SECOND = 5
_MOST = 100_000


class CommonOptions(TypedDict, total=False):
    """The options of every task."""

    size: int
    walls: int
    map: str | os.PathLike[str] | None
    max_steps: int
    observation: Observation
    threads: int


def whole(name: str, value: object, least: int, most: int = _MOST) -> int:
    if isinstance(value, numbers.Integral) and least <= int(value) <= most:
        return int(value)
    raise InvalidValueError(
        f"{name} is {value!r}, but must be a whole number from {least} to {most}"
    )


def real(name: str, value: object, most: float) -> float:
    if isinstance(value, numbers.Real) and 0 <= float(value) <= most:
        return float(value)
    raise InvalidValueError(f"{name} is {value!r}, but must be a number from 0 to {most}")


def check_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "rgb_array"):
        raise InvalidValueError(f"render_mode is {mode!r}, but must be None or 'rgb_array'")
    return mode


@dataclass
class Options:
    """`CommonOptions`, checked. The native module reads its attributes."""

    count: int
    observation: Observation
    max_steps: int = 150
    size: int = 20
    walls: int = 10
    map: str | os.PathLike[str] | None = None
    threads: int = os.cpu_count() or 1

    def __post_init__(self) -> None:
        self.count = whole("num_envs", self.count, 1)
        self.max_steps = whole("max_steps", self.max_steps, 1, 10**9)
        self.size = whole("size", self.size, 4, 4096)
        self.walls = whole("walls", self.walls, 0)
        self.threads = whole("threads", self.threads, 1, 1024)
        if not isinstance(self.observation, Observation):
            raise TypeError("observation must be a throng.Observation")

    @property
    def has_scent(self) -> bool:
        return any(spelling(key) == "patches" for key in self.observation.to_dict())


class Batch:
    """Worlds of one task that step together. Each array has the axes (world, player, ...).

    It resets nothing by itself: a player that has ended keeps its last observation and its flag and
    earns nothing, and a world in which all have ended stands still.
    """

    def __init__(
        self, options: Options, players: Sequence[str], make: Callable[[Options], Worlds]
    ) -> None:
        self._options, self._worlds = options, make(options)
        self.players = tuple(players)
        """Their names, in the order of the second axis."""
        self.num_envs = options.count
        self.observation = options.observation
        """What each player observes, which a scene's `[[policy]]` must repeat."""

    def reset(self, seeds: Sequence[int | None]) -> Floats:
        """Begins an episode in each world that is given a seed, and returns all observations."""
        if len(seeds) != self.num_envs:
            raise InvalidValueError(f"there are {len(seeds)} seeds for {self.num_envs} worlds")
        self._worlds.reset(
            [None if seed is None else whole("a seed", seed, 0, 2**64 - 1) for seed in seeds]
        )
        return self._shaped(self._worlds.observations(), -1)

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags]:
        """Returns the observations, the rewards, who is terminated and who is truncated."""
        self._worlds.step(actions)
        rewards, terminated, truncated = map(self._shaped, self._worlds.outcomes())
        return self._shaped(self._worlds.observations(), -1), rewards, terminated, truncated

    def scripted_actions(self) -> Floats:
        """What scripted players would do now. They know the map, and where everyone is."""
        return self._shaped(self._worlds.scripted_actions(), 2)

    def render(self) -> list[NDArray[np.uint8]]:
        """An RGB picture of each world."""
        return self._worlds.pictures()

    def _shaped(self, flat: NDArray[Any], *more: int) -> NDArray[Any]:
        return flat.reshape(self.num_envs, len(self.players), *more)

    def _spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Those of one player's observations and actions. Only a layer's values have no bound."""
        high = np.inf if self._options.has_scent else 2.0
        return spaces.Box(-2.0, high, (self.observation.size,), np.float32), spaces.Box(
            -1.0, 1.0, (2,), np.float32
        )


def draw_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**63))


def action_array(name: str, actions: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = np.asarray(actions, dtype=np.float32)
    if array.shape != shape:
        raise InvalidValueError(f"{name} has the shape {array.shape}, but must have {shape}")
    return array
