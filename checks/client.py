"""A study of the first release, which every later one must run. It is never edited."""

import pickle
import tempfile
from pathlib import Path

import numpy as np

import throng

HALL = {
    "dt": 0.1,
    "map": {"walkable": "POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0))"},
    "crowd": [{"count": 20, "area": [[1, 1], [7, 9]], "on_arrival": "leave", "arrival_radius": 1}],
}


def empty(simulation: throng.Simulation) -> str:
    """Opens the door, and returns the hash once all have left."""
    simulation.set_open("door", True)
    count, arrivals = simulation.agent_count, 0
    while simulation.agent_count > 0:
        assert simulation.tick < 5000
        simulation.step()
        arrivals += sum(event.kind == "arrived" for event in simulation.events())
    assert arrivals == count
    return simulation.state_hash()


def main() -> None:
    simulation = throng.Scene.from_dict(HALL).replace({"crowd.0.speed": 2}).start(seed=3, threads=2)
    path = simulation.find_path((1, 5), (19, 5))
    assert path is not None
    assert abs(path.length - 18) < 0.1
    simulation.add_obstacle(box=[(9, -1), (11, 11)], name="door")
    runners = simulation.add_crowd(speed=3, on_arrival="leave", arrival_radius=1)
    runner = simulation.spawn(runners, [(8, 5)])[0]
    simulation.move_to(simulation.ids(), (18, 5))
    simulation.step(50)
    assert simulation.positions().shape == (21, 2)
    assert np.all(simulation.positions()[:, 0] < 9)
    assert simulation.agent(runner).status == throng.Status.UNREACHABLE

    with tempfile.TemporaryDirectory() as folder:
        simulation.save(Path(folder, "hall.save"))
        loaded = throng.Simulation.from_save(Path(folder, "hall.save"))
    pickled = pickle.loads(pickle.dumps(simulation))
    assert empty(simulation) == empty(loaded) == empty(pickled)

    try:
        simulation.stop(runner)
    except throng.StaleIdError:
        assert runner not in simulation
    else:
        raise AssertionError("an agent that has left took an order")


if __name__ == "__main__":
    main()
