"""Walks people through a gate, and has PedPy measure the flow and the density in front of it.

python bindings/python/examples/bottleneck_flow.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pedpy

import throng

SCENE = Path(__file__).parents[3] / "docs/examples/pedestrians/bottleneck.toml"
GATE = pedpy.MeasurementLine([(0.4, -0.5), (-0.4, -0.5)])
IN_FRONT = pedpy.MeasurementArea([(-0.4, 0.5), (0.4, 0.5), (0.4, 1.3), (-0.4, 1.3)])


def record(simulation: throng.Simulation, steps: int) -> pedpy.TrajectoryData:
    """Steps until all have left, or for `steps`, and notes where each agent is in each frame."""
    frames = []
    for step in range(steps + 1):
        simulation.step(1 if step else 0)
        ids, positions = simulation.ids(), simulation.positions()
        frame = {"id": ids.astype(np.int64), "frame": simulation.tick}
        frames.append(pd.DataFrame(frame | {"x": positions[:, 0], "y": positions[:, 1]}))
        if simulation.agent_count == 0:
            break
    return pedpy.TrajectoryData(pd.concat(frames, ignore_index=True), frame_rate=1 / simulation.dt)


def flow(trajectories: pedpy.TrajectoryData) -> float:
    """People per second, from the first through the gate to the last."""
    _, crossings = pedpy.compute_n_t(traj_data=trajectories, measurement_line=GATE)
    seconds = (crossings.frame.max() - crossings.frame.min()) / trajectories.frame_rate
    return float((len(crossings) - 1) / seconds)


def peak_density(trajectories: pedpy.TrajectoryData) -> float:
    """The most people per m² in front of the gate."""
    densities = pedpy.compute_classic_density(traj_data=trajectories, measurement_area=IN_FRONT)
    return float(densities.density.max())


def main() -> None:
    trajectories = record(throng.Scene(SCENE).start(), steps=1200)
    print(f"flow through the gate: {flow(trajectories):.2f} people/s")
    print(f"peak density in front: {peak_density(trajectories):.1f} per m²")


if __name__ == "__main__":
    main()
