//! Turns preferred velocities into ones that keep clear of agents and walls.

use throng_jobs::Scheduler;
use throng_systems::math::{InstructionSet, Vec2};
use throng_systems::motion::{Barriers, Traffic};

use super::Scratch;

use crate::state::State;

/// About 0.1 ms of work, so that the last chunk leaves the other threads idle only briefly.
const CHUNK_CLUSTERS: usize = 64;

pub(crate) fn avoid(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &State,
    scratch: &Scratch,
) {
    let (Scratch { grid, intents, stances, outcomes, storeys, .. }, terrain) =
        (scratch, state.terrain());
    let visit_walls = |place, radius, reach, visit: &mut dyn FnMut(Vec2)| {
        terrain.inspect(|terrain| terrain.visit_true_walls(place, radius, reach, visit));
    };
    let barriers = match terrain.map(|terrain| terrain.walls()) {
        None => Barriers::Open,
        Some(Some(walls)) => Barriers::Flat(walls),
        Some(None) => Barriers::Layered(&visit_walls, storeys),
    };
    let traffic = &Traffic { grid, barriers, intents, stances, outcomes };
    let (avoidance, count) = (&state.avoidance, grid.clusters().len());
    let work =
        (0..count).step_by(CHUNK_CLUSTERS).map(|first| first..count.min(first + CHUNK_CLUSTERS));
    let mut phase = scheduler.phase("avoid");
    phase.job("avoid", 100 * intents.len(), work, move |clusters, arena| {
        avoidance.run(set, traffic, clusters, arena)
    });
    phase.run();
}
