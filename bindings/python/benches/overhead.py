"""How much longer stepping `open` and reading its positions takes from Python than from Rust.

    cargo build --release --example timed_steps
    pip install ./bindings/python
    python bindings/python/benches/overhead.py target/release/examples/timed_steps

The two take turns at the same steps, so that whatever else the machine does slows both alike.
"""

import argparse
import statistics
import subprocess
import sys
import time

import throng


def time_python(simulation: throng.Simulation, steps: int) -> tuple[float, str]:
    """The seconds that `steps` took, and the hash after them."""
    start = time.perf_counter()
    for _ in range(steps):
        simulation.step()
        simulation.positions()
    return time.perf_counter() - start, simulation.state_hash()


def time_rust(peer: subprocess.Popen[str], steps: int) -> tuple[float, str]:
    assert peer.stdin is not None
    assert peer.stdout is not None
    print(steps, file=peer.stdin, flush=True)
    seconds, state_hash = peer.stdout.readline().split()
    return float(seconds), state_hash


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer", help="the built example `timed_steps`")
    parser.add_argument("--agents", type=int, default=100_000)
    parser.add_argument("--threads", type=int, help="default: one per core")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--steps", type=int, default=10, help="in each round")
    parser.add_argument("--limit", type=float, default=1.1, help="fail above this ratio")
    options = parser.parse_args()
    if options.rounds < 2 or options.steps < 1:
        parser.error("it takes at least 2 rounds of 1 step")

    simulation = throng.Scene("open", agents=options.agents).start(threads=options.threads)
    command = [options.peer, str(options.agents), str(simulation.threads)]
    rounds = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        for number in range(options.rounds + 1):
            if number % 2:
                rust = time_rust(peer, options.steps)
                python = time_python(simulation, options.steps)
            else:
                python = time_python(simulation, options.steps)
                rust = time_rust(peer, options.steps)
            if python[1] != rust[1]:
                sys.exit(f"the hashes differ at tick {simulation.tick}; build both from one source")
            rounds.append((python[0], rust[0]))
    # The first round allocates the scratch memory.
    del rounds[0]

    low, ratio, high = statistics.quantiles([python / rust for python, rust in rounds], n=4)
    print(f"{options.agents} agents, {simulation.threads} threads, {simulation.simd}")
    print(f"hash    {simulation.state_hash()}")
    for name, times in zip(["python", "rust"], zip(*rounds, strict=True), strict=True):
        print(f"{name:8}{statistics.median(times) / options.steps * 1e3:.3f} ms per step and read")
    print(f"ratio   {ratio:.3f} (median of {len(rounds)} rounds; quartiles {low:.3f}, {high:.3f})")
    if ratio > options.limit:
        sys.exit(f"that is above the limit of {options.limit}")


if __name__ == "__main__":
    main()
