"""What a simulation tells about itself. The native module makes these, and fields may be added."""

import enum
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Status(enum.IntEnum):
    """The status of an agent's order."""

    IDLE = 0
    """The agent has no order."""
    PENDING = 1
    """The agent waits for a path."""
    MOVING = 2
    ARRIVED = 3
    PARTIAL = 4
    """No path leads to the goal, and the agent goes or has gone as near as it can."""
    UNREACHABLE = 5
    """No path leads to the goal, and the agent stands."""
    BLOCKED = 6
    UNLOADED = 7
    """The agent has made no headway for some seconds, and keeps trying."""


@dataclass(frozen=True, kw_only=True)
class AgentState:
    """One agent at one moment, in metres and seconds."""

    crowd: int
    position: tuple[float, float]
    height: float
    velocity: tuple[float, float]
    facing: tuple[float, float]
    radius: float
    speed: float
    """The agent's top speed."""
    status: Status
    goal: tuple[float, float] | None
    sees: int | None
    """The id of the nearest agent in sight when it last looked."""


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened in a step. Later versions add kinds."""

    kind: str
    tick: int
    """The simulation's `tick` after that step."""
    agent: int | None
    details: dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Path:
    """A path that was found."""

    waypoints: NDArray[np.float32]
    """The x and y of the start, each turn, and the end."""
    heights: NDArray[np.float32]
    length: float
    """The length in metres."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a gauge has measured."""

    name: str
    steps: int
    density: float
    """Agents per m², as a mean over the steps."""
    peak_density: float
    speed: float
    """Metres per second, as a mean over the agents of all steps."""
    flow: float
    """Agents per second and metre of width."""
