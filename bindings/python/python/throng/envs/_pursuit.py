"""Pursuers have to catch faster evaders: a PettingZoo parallel environment."""

import operator
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import flatten_space
from gymnasium.utils import EzPickle, seeding
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from throng._errors import InvalidValueError
from throng._throng import Observation, Worlds
from throng.envs._batch import (
    ACTIONS_PER_SECOND,
    Batch,
    CommonOptions,
    EnvSnapshot,
    Floats,
    Options,
    action_array,
    check_names,
    check_render_mode,
    draw_seed,
    real,
    whole,
)

_OBSERVATION = Observation(
    velocity=True,
    neighbours=[
        {"count": 2, "range": 20, "teams": "others"},
        {"count": 2, "range": 20, "teams": "own"},
    ],
    rays={"count": 12, "range": 4},
    patches={"layer": "scent", "side": 3, "spacing": 1.5},
)

Infos = dict[str, dict[str, Any]]


class PursuitOptions(CommonOptions, total=False):
    pursuers: int
    evaders: int
    evader_speed: float
    shaping: float


def pursuit_batch(num_envs: int, **options: Unpack[PursuitOptions]) -> Batch:
    """`num_envs` worlds of `pursuit` as plain arrays, with the pursuers first."""
    check_names(options, PursuitOptions.__optional_keys__)
    rest: dict[str, Any] = {"observation": _OBSERVATION, "walls": 3, **options}
    pursuers = whole("pursuers", rest.pop("pursuers", 3), 1, 1000)
    evaders = whole("evaders", rest.pop("evaders", 2), 1, 1000)
    speed = real("evader_speed", rest.pop("evader_speed", 1.6), 10)
    shaping = real("shaping", rest.pop("shaping", 0.1), 1000)
    return Batch(
        Options(num_envs, **rest),
        [f"pursuer_{n}" for n in range(pursuers)] + [f"evader_{n}" for n in range(evaders)],
        lambda checked: Worlds.pursuit(checked, pursuers, evaders, speed, shaping),
    )


class PursuitEnv(ParallelEnv[str, Floats, Floats], EzPickle):
    """The environment that `pursuit` makes."""

    def __init__(
        self, *, render_mode: str | None = None, **options: Unpack[PursuitOptions]
    ) -> None:
        EzPickle.__init__(self, render_mode=render_mode, **options)
        self.metadata = {
            "name": "throng_pursuit_v0",
            "render_modes": ["rgb_array"],
            "render_fps": ACTIONS_PER_SECOND,
        }
        self.render_mode = check_render_mode(render_mode)
        self._batch = pursuit_batch(1, **options)
        self.observation = self._batch.observation
        self.possible_agents = list(self._batch.players)
        self.agents: list[str] = []
        self._rows = {agent: row for row, agent in enumerate(self.possible_agents)}
        self._spaces = {agent: self._batch._spaces() for agent in self.possible_agents}
        self._generator = np.random.default_rng()
        self.state_space = flatten_space(spaces.Tuple(own for own, _ in self._spaces.values()))
        self._seen = np.zeros((1, len(self._rows), self.observation.size), dtype=np.float32)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][1]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], Infos]:
        if seed is not None:
            self._generator = seeding.np_random(operator.index(seed))[0]
        self._seen, _ = self._batch.reset(seed=draw_seed(self._generator))
        self.agents = list(self.possible_agents)
        return self._by_agent(self._seen[0]), {agent: {} for agent in self.agents}

    def step(
        self, actions: dict[str, Floats]
    ) -> tuple[dict[str, Floats], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Each of `agents` needs an action. Those of players that have ended are ignored."""
        if unknown := actions.keys() - self._rows.keys():
            raise InvalidValueError(f"there is no player {unknown.pop()!r}")
        rows = np.zeros((1, len(self._rows), 2), dtype=np.float32)
        for agent in self.agents:
            if agent not in actions:
                raise InvalidValueError(f"{agent} has no action")
            rows[0, self._rows[agent]] = action_array(
                f"the action of {agent}", actions[agent], (2,)
            )
        self._seen, *rest, _ = self._batch.step(rows)
        observations = self._by_agent(self._seen[0])
        rewards, terminated, truncated = (self._by_agent(part[0].tolist()) for part in rest)
        self.agents = [
            agent for agent in self.agents if not (terminated[agent] or truncated[agent])
        ]
        return observations, rewards, terminated, truncated, {agent: {} for agent in observations}

    def state(self) -> Floats:
        """The observations of all players in a row, with zeros for those that have ended."""
        plays = np.isin(self.possible_agents, self.agents)
        return np.where(plays[:, None], self._seen[0], np.float32(0)).ravel()

    def snapshot(self) -> EnvSnapshot:
        """A copy of all that affects the future, later episodes included."""
        return self._batch._snapshot(self, "_generator", "_seen", "agents")

    def restore(self, snapshot: EnvSnapshot) -> None:
        """Goes back, or forward, to a snapshot. The same actions then give the same results."""
        self._batch._restore(self, snapshot)

    def scripted_actions(self) -> dict[str, Floats]:
        """What scripted players would do now."""
        return self._by_agent(self._batch.scripted_actions()[0])

    def render(self) -> NDArray[np.uint8] | None:
        return self._batch.render()[0] if self.render_mode else None

    def _by_agent(self, rows: Any) -> dict[str, Any]:
        return {agent: rows[self._rows[agent]] for agent in self.agents}


def pursuit(*, render_mode: str | None = None, **options: Unpack[PursuitOptions]) -> PursuitEnv:
    """A PettingZoo parallel environment in which pursuers have to catch faster evaders."""
    return PursuitEnv(render_mode=render_mode, **options)
