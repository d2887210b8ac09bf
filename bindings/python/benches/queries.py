"""Times 2,000 radius queries among 20,000 moving agents, and checks them by brute force."""

import argparse
import statistics
import sys
import time

import numpy as np

import throng

AGENTS, QUERIES, RADIUS = 20_000, 2_000, 2.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=101)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    simulation = throng.Simulation(threads=options.threads)
    simulation.add(crowd={"count": AGENTS, "goal": "random"})
    # The first batch after a step also sorts the agents.
    first: list[float] = []
    later: list[float] = []
    for _ in range(options.rounds):
        simulation.step()
        positions = simulation.positions()
        for times in (first, later):
            start = time.perf_counter()
            hits = simulation.within(positions[:QUERIES], RADIUS)
            times.append(1000 * (time.perf_counter() - start))

    x, y = positions.T
    expected = [np.sum((x - a) ** 2 + (y - b) ** 2 <= RADIUS**2) for a, b in positions[:QUERIES]]
    print(f"{len(hits.agents)} hits, and {sum(expected)} by brute force")
    print(
        f"first batch after a step {statistics.median(first):.3f} ms, "
        f"later ones {statistics.median(later):.3f} ms "
        f"(medians of {options.rounds}, threads: {options.threads})"
    )
    if not np.array_equal(hits.counts(), expected):
        sys.exit("the answers differ")


if __name__ == "__main__":
    main()
