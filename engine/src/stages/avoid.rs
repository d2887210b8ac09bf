//! Turns preferred velocities into ones that keep clear of agents and walls.

use bumpalo::collections::Vec as ArenaVec;
use throng_jobs::Scheduler;
use throng_systems::math::{InstructionSet, Vec2};
use throng_systems::motion::{Barriers, Storeyed, Traffic, shove};
use throng_systems::spatial::Sieve;

use super::{Scratch, chunks};
use crate::state::{Nature, State};

/// About 0.1 ms of work, so that the last chunk leaves the other threads idle only briefly.
const CHUNK_CLUSTERS: usize = 64;

pub(crate) fn avoid(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &Scratch,
) {
    let Scratch { grid, exchanges, stances, storeys, layers, facings, .. } = scratch;
    let terrain = state.navigation.as_ref().map(|navigation| navigation.map.terrain());
    let visit_walls = &|place, radius, reach, visit: &mut dyn FnMut(Vec2)| {
        terrain.inspect(|terrain| terrain.visit_true_walls(place, radius, reach, visit));
    };
    let is_clear = &|from, to| terrain.is_none_or(|terrain| terrain.is_clear(from, to, 0.0));
    let barriers = match terrain.map(|terrain| terrain.walls()) {
        None => Barriers::Open,
        Some(Some(walls)) => Barriers::Flat(walls),
        Some(None) => Barriers::Storeyed(Storeyed { visit_walls, is_clear }),
    };
    let (mut manners, mut places, mut priorities) = (ArenaVec::new_in(&scratch.arena), 0..0, 0_u8);
    for crowd in state.crowds.iter().filter(|crowd| crowd.table.len() > 0) {
        let conduct = &crowd.rules.conduct;
        places = places.end..places.end + crowd.table.len() as u32;
        priorities |= 1 << conduct.priority;
        manners.extend(conduct.has_manner().then(|| (places.clone(), conduct.manner)));
    }
    let traffic = &Traffic {
        grid,
        barriers,
        sieve: Sieve { storeys, layers },
        exchanges,
        stances,
        manners: manners.into_bump_slice(),
        facings,
        narrow_range: state.detail.as_ref().map_or(0.0, |detail| detail.neighbour_gap),
        has_priorities: priorities.count_ones() > 1,
        has_claims: scratch.chunks.iter().any(|notes| notes.has_claims),
    };

    let (avoidance, count) = (&state.avoidance, grid.clusters().len());
    let work =
        (0..count).step_by(CHUNK_CLUSTERS).map(|first| first..count.min(first + CHUNK_CLUSTERS));
    let mut phase = scheduler.phase("avoid");
    phase.job("avoid", 100 * exchanges.len(), work, move |clusters, arena| {
        avoidance.run(set, traffic, clusters, arena)
    });
    let bodies = chunks(&mut state.crowds)
        .zip(&scratch.chunks)
        .filter(|(chunk, _)| chunk.rules.conduct.nature == Nature::Kinematic);
    phase.job("avoid", 0, bodies, move |(chunk, notes), _| {
        let columns = &chunk.columns;
        for (row, &offset) in notes.offsets.iter().enumerate() {
            let (place, velocity) =
                (chunk.first_place + usize::from(offset), columns.helms[row].glide);
            shove(
                set,
                traffic,
                place,
                columns.physiques[row].radius,
                columns.positions[row],
                velocity,
            );
        }
    });
    phase.run();
}
