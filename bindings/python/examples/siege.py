"""A siege, whose rules are in the host. siege.rs and siege.cpp print the same."""

import sys
from pathlib import Path

import numpy as np

import throng

SCENE = Path(__file__).parents[3] / "docs/examples/siege/siege.toml"
RAIDERS, GUARDS = 0, 1  # Each is a crowd and a team.
WEAK_SPOT, TAR, CHAPEL = (30, 15), (24, 15), (35, 15)


def main() -> None:
    simulation = throng.Scene(SCENE).start()
    wall = 1500  # The blows that it can take.
    slows = knocks = converts = breaches = 0

    for tick in range(1, 401):
        simulation.step()

        # Each raider at the weak spot strikes it, until it falls.
        if wall > 0:
            wall -= len(simulation.within([WEAK_SPOT], 3, teams=[RAIDERS]).agents)
            if wall <= 0:
                simulation.set_walkable(True, box=[(29, 13), (32, 17)])
                breaches += 1

        # Tar slows those whom it hits for good.
        if tick % 50 == 0:
            tarred = simulation.within([TAR], 3, teams=[RAIDERS]).agents
            simulation.set_attributes(tarred, speed=1)
            slows += len(tarred)

        # A stone falls on the raider nearest to the weak spot, and scatters those round them.
        if tick % 30 == 0:
            for target in simulation.nearest([WEAK_SPOT], 1, teams=[RAIDERS]).agents:
                # The engine's floats have 32 bits. Sums in 64 could round another way.
                centre = np.array(simulation.agent(target).position, np.float32)
                for agent in simulation.within([centre], 2.5, teams=[RAIDERS]).agents:
                    position = np.array(simulation.agent(agent).position, np.float32)
                    simulation.apply_impulse(agent, 3 * (position - centre))
                    knocks += 1

        # The priest wins over the nearest raider that he can see.
        if tick % 10 == 0:
            won = simulation.within([CHAPEL], 6, teams=[RAIDERS], in_sight=True, limit=1).agents
            simulation.transfer(won, GUARDS)
            converts += len(won)

    picks = int(simulation.values(simulation.agents_of(GUARDS), "picks").sum())
    print(f"{slows} slowed, {knocks} knocked back, {converts} converted, ", end="")
    print(f"{picks} targets picked, {breaches} breach")
    print(f"{simulation.agent_count} agents left, hash {simulation.state_hash()}")
    if 0 in (slows, knocks, converts, picks, breaches):
        sys.exit("a rule never came into play")


if __name__ == "__main__":
    main()
