//! Turns preferred velocities into ones that keep clear of agents and walls.

use throng_jobs::Scheduler;
use throng_systems::math::InstructionSet;
use throng_systems::motion::Traffic;

use super::Scratch;
use crate::Map;
use crate::state::State;

/// About 0.1 ms of work, so that the last chunk leaves the other threads idle only briefly.
const CHUNK_CLUSTERS: usize = 64;

pub(crate) fn avoid(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &State,
    scratch: &Scratch,
) {
    let Scratch { grid, intents, stances, outcomes, .. } = scratch;
    let traffic = &Traffic { grid, walls: state.map().map(Map::walls), intents, stances, outcomes };
    let (avoidance, count) = (&state.avoidance, grid.clusters().len());
    let work =
        (0..count).step_by(CHUNK_CLUSTERS).map(|first| first..count.min(first + CHUNK_CLUSTERS));
    let mut phase = scheduler.phase("avoid");
    phase.job("avoid", 100 * intents.len(), work, move |clusters, arena| {
        avoidance.run(set, traffic, clusters, arena)
    });
    phase.run();
}
