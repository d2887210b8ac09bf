//! Turns preferred velocities into ones that keep clear of agents and walls, and beside that
//! settles who has the right of way in jams.

use throng_jobs::Scheduler;
use throng_systems::decide::BLOCK;
use throng_systems::math::InstructionSet;
use throng_systems::motion::{Contender, Jam};

use super::steer::Reviews;
use super::{Chunk, ChunkScratch, Scratch, chunks};
use crate::state::State;
use crate::store::OrderKind;

/// About 0.1 ms of work, so that the last chunk leaves the other threads idle only briefly.
const CHUNK_CLUSTERS: usize = 64;

pub(crate) fn avoid(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &Scratch,
) {
    let Scratch { chunks: notes, grid, intents, stances, outcomes, .. } = scratch;
    let time = state.tick as f64 * f64::from(state.avoidance.dt);
    let (reviews, jam) = (Reviews::of(state), Jam { set, grid, stances, time });
    let walls = state.navigation.as_ref().map(|navigation| navigation.ground.map.walls());
    let (avoidance, count) = (&state.avoidance, grid.clusters().len());

    let mut phase = scheduler.phase("avoid");
    let jammed = chunks(&mut state.crowds).zip(notes).filter(|(_, notes)| notes.jammed);
    phase.job("avoid", 0, jammed, move |(chunk, notes), _| {
        review_claims(chunk, notes, &jam, reviews)
    });
    let clusters =
        (0..count).step_by(CHUNK_CLUSTERS).map(|first| first..count.min(first + CHUNK_CLUSTERS));
    phase.job("avoid", 100 * intents.len(), clusters, move |clusters, arena| {
        avoidance.run(set, grid, walls, clusters, intents, outcomes, arena);
    });
    phase.run();
}

fn review_claims(chunk: Chunk<'_>, notes: &ChunkScratch, jam: &Jam<'_>, reviews: Reviews) {
    let blocks = chunk.columns.chunks(BLOCK);
    for (offset, block) in blocks.filter(|(offset, _)| reviews.are_due(chunk.first_row + offset)) {
        for (row, order) in block.orders.iter_mut().enumerate() {
            if order.claim.is_in_jam(order.progress) {
                order.claim = jam.review(&Contender {
                    id: block.ids[row].slot,
                    place: chunk.first_place + usize::from(notes.offsets[offset + row]),
                    position: block.positions[row],
                    radius: block.physiques[row].radius,
                    progress: order.progress,
                    may_claim: order.kind != OrderKind::Arrived,
                });
            }
        }
    }
}
