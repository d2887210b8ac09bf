"""How fast Throng and onnxruntime run one network on one thread, taking turns.

python bindings/python/benches/inference.py bindings/python/examples/learning/navigator.onnx
"""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import onnxruntime

import throng


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "file", help="a model without memory, whose input has the shape (agents, n)"
    )
    parser.add_argument("--agents", type=int, default=100_000)
    options = parser.parse_args()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    network, peer = (
        throng.Network(options.file),
        onnxruntime.InferenceSession(options.file, settings),
    )
    rows = (
        np.random.default_rng(1).uniform(-1, 1, (options.agents, network.inputs)).astype(np.float32)
    )
    feed = {peer.get_inputs()[0].name: rows}

    rounds = [
        (seconds(lambda: network.run(rows)), seconds(lambda: peer.run(None, feed)))
        for _ in range(21)
    ]
    for name, times in zip(["throng", "onnxruntime"], zip(*rounds, strict=True), strict=True):
        print(f"{name:12}{statistics.median(times) / options.agents * 1e9:.0f} ns per agent")
    print(f"ratio       {statistics.median(ours / theirs for ours, theirs in rounds):.2f}")
    print(f"difference  {np.abs(network.run(rows) - peer.run(None, feed)[0]).max():.1e}")


if __name__ == "__main__":
    main()
