"""Trains the pursuers and the evaders of `throng.envs.pursuit` against each other.

The teams learn in turns. Each world draws its opponents from a pool of all their past policies, so
that a team does not forget how to beat older tricks. Those are ONNX files, and Throng runs them.
"""

import shutil
from dataclasses import dataclass, field

import numpy as np
from training import TEST_SEED, Bridge, Flags, Floats, export, new_learner, parse_options, scene_in

import throng

WORLDS = 48
ROUNDS = 6
PURSUERS, EVADERS = 3, 2


@dataclass
class Team:
    name: str
    players: slice
    pool: list[throng.Network] = field(default_factory=list)

    def act(self, network: throng.Network, seen: Floats) -> Floats:
        own = seen[:, self.players]
        return network.run(own.reshape(-1, network.inputs)).reshape(*own.shape[:2], 2)


class Sparring(Bridge):
    """Each player of one team is an environment. A world starts anew at its first catch."""

    def __init__(self, own: Team, rival: Team, seed: int) -> None:
        self.worlds = throng.envs.pursuit_batch(WORLDS, pursuers=PURSUERS, evaders=EVADERS)
        self.own, self.rival, self.random = own, rival, np.random.default_rng(seed)
        self.size = len(self.worlds.players[own.players])
        self.opponents = np.zeros(WORLDS, dtype=int)
        super().__init__(WORLDS * self.size, self.worlds.observation)

    def flat(self, by_player: np.ndarray) -> np.ndarray:
        return by_player[:, self.own.players].reshape(self.num_envs, *by_player.shape[2:])

    def begin(self, mask: Flags) -> Floats:
        # The newest opponent half of the time, and otherwise any.
        newest = len(self.rival.pool) - 1
        drawn = np.minimum(self.random.integers(2 * newest + 1, size=WORLDS), newest)
        self.opponents[mask] = drawn[mask]
        seeds = [int(self.random.integers(2**63)) if is_new else None for is_new in mask]
        self.seen, _ = self.worlds.reset(seed=seeds)
        return self.flat(self.seen)

    def reset(self) -> Floats:
        return self.begin(np.ones(WORLDS, dtype=bool))

    def advance(self, actions: Floats) -> tuple[Floats, Floats, Flags, Flags, Floats]:
        joint = np.zeros((WORLDS, PURSUERS + EVADERS, 2), dtype=np.float32)
        joint[:, self.own.players] = actions.reshape(WORLDS, self.size, 2)
        for index in np.unique(self.opponents):
            worlds = self.opponents == index
            joint[worlds, self.rival.players] = self.rival.act(
                self.rival.pool[index], self.seen[worlds]
            )
        last, rewards, caught, truncated, _ = self.worlds.step(joint)
        is_over = (caught | truncated).any(axis=1)
        ended = np.repeat(is_over, self.size)
        return self.begin(is_over), self.flat(rewards), ended, ~self.flat(caught), self.flat(last)


def share_caught(sides: list[tuple[Team, throng.Network | None]], episodes: int) -> float:
    """Of the evaders, in worlds that no training has seen. A team without a network is scripted."""
    worlds = throng.envs.pursuit_batch(episodes, pursuers=PURSUERS, evaders=EVADERS)
    seen, _ = worlds.reset(seed=TEST_SEED)
    joint = np.zeros((episodes, PURSUERS + EVADERS, 2), dtype=np.float32)
    while True:
        for team, network in sides:
            own = team.act(network, seen) if network else worlds.scripted_actions()[:, team.players]
            joint[:, team.players] = own
        seen, _, caught, truncated, _ = worlds.step(joint)
        if (caught | truncated).all():
            return float(caught[:, PURSUERS:].mean())


def main() -> None:
    options = parse_options(__doc__, steps=2_400_000)
    folder = options.out / "self_play"
    teams = [Team("pursuer", slice(PURSUERS)), Team("evader", slice(PURSUERS, None))]
    learners = [
        new_learner(Sparring(own, rival, options.seed), options.seed + number)
        for number, (own, rival) in enumerate([teams, teams[::-1]])
    ]
    for turn in range(ROUNDS + 1):
        for team, learner in zip(teams, learners, strict=True):
            if turn > 0:
                learner.learn(options.steps // (2 * ROUNDS))
            file = folder / "pool" / f"{team.name}-{turn}.onnx"
            team.pool.append(export(learner, file))
            shutil.copy(file, folder / f"{team.name}.onnx")

    kinds = [
        {"untrained": team.pool[0], "trained": team.pool[-1], "scripted": None} for team in teams
    ]
    print(f"{'evaders caught':<20}" + "".join(f"{kind:>11}" for kind in kinds[1]))
    for kind, pursuer in kinds[0].items():
        shares = (
            share_caught([(teams[0], pursuer), (teams[1], evader)], options.episodes)
            for evader in kinds[1].values()
        )
        print(f"{kind + ' pursuers':<20}" + "".join(f"{share:>11.1%}" for share in shares))

    scene = scene_in(folder, "pursuit.toml", "evader.xml")
    simulation = scene.start()
    count = int((simulation.crowds() == 1).sum())
    simulation.step(scene.steps or 0)
    caught = count - (simulation.crowds() == 1).sum()
    print(f"{folder / 'pursuit.toml'}: {caught} of {count} are caught")


if __name__ == "__main__":
    main()
