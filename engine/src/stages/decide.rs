//! Ticks the behaviour trees of the agents whose turn it is, then does what they have asked for.

use bumpalo::Bump;
use throng_jobs::{Scheduler, take_front};
use throng_systems::decide::{BLOCK, MindBlock};
use throng_systems::math::{InstructionSet, mask_where, prefetch, prefetch_following, set_bits};
use throng_systems::sense::Recollection;

use super::{CHUNK_ROWS, ChunkScratch, Scratch};
use crate::Event;
use crate::behaviour::{Brain, Surroundings, Thinkers};
use crate::learning::Nearby;
use crate::state::{CrowdState, Rules, State, Turns};
use crate::store::{Columns, Location};

const CLAIM_REVIEWS_PER_SECOND: f32 = 2.0;

/// Consecutive rows of a crowd that has a tree or a scent.
struct Chunk<'a, M> {
    rules: &'a Rules,
    first_row: usize,
    columns: Columns<'a>,
    recollections: &'a [Recollection],
    minds: Option<M>,
    /// The watched agents of the whole crowd, by row.
    watched: &'a [Location],
    notes: &'a mut ChunkScratch,
}

pub(crate) fn decide(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
    events: &mut Vec<Event>,
) {
    if state.shelter.has_claims()
        && Turns::new(CLAIM_REVIEWS_PER_SECOND, state.avoidance.dt, 0).include(0, state.tick)
    {
        scheduler.serial("trees", || state.review_claims());
    }
    if !state.units.all.is_empty() {
        scheduler.serial("trees", || state.muster());
    }
    let mut watched: Vec<Location> =
        state.traces.0.keys().filter_map(|&agent| state.slots.find(agent)).collect();
    watched.sort_unstable_by_key(|at| (at.crowd, at.row));
    let far_stride = state.far_stride();
    let ((crowds, world), mut notes, mut watched) =
        (state.crowds_in_surroundings(), &mut scratch.chunks[..], &watched[..]);
    let nearby = Some(Nearby { set, grid: &scratch.grid, lifts: &scratch.lifts });
    let world = Surroundings { nearby, ..world };
    let takes_part = |rules: &Rules| rules.brain.is_some() || rules.scent.is_some();
    let nanoseconds = |crowd: &CrowdState| {
        let each = 60 + crowd.rules.brain.as_ref().map_or(0, Brain::policy_nanoseconds);
        each * crowd.table.len() / crowd.rules.thinking.period as usize
    };
    let work = crowds.iter().filter(|crowd| takes_part(&crowd.rules)).map(nanoseconds).sum();

    let chunks = crowds.iter_mut().enumerate().filter_map(
        |(index, CrowdState { rules, table, minds, recollections })| {
            let (rules, recollections, notes) = (
                &*rules,
                &recollections[..],
                take_front(&mut notes, table.len().div_ceil(CHUNK_ROWS)),
            );
            let watched =
                watched.split_off(..watched.partition_point(|at| at.crowd.index() == index))?;
            let mut minds = minds.as_mut().map(|minds| minds.chunks(CHUNK_ROWS / BLOCK));
            let chunks = takes_part(rules).then(|| table.columns().chunks(CHUNK_ROWS))?;
            Some(chunks.zip(notes).map(move |((first_row, columns), notes)| Chunk {
                rules,
                first_row,
                columns,
                recollections,
                minds: minds.as_mut().and_then(Iterator::next),
                watched,
                notes,
            }))
        },
    );
    let mut phase = scheduler.phase("decide");
    phase.job("trees", work, chunks.flatten(), move |chunk, arena| {
        think(chunk, (&world, far_stride), arena)
    });
    phase.run();

    if scratch.chunks.iter().any(|notes| !notes.outbox.is_empty()) {
        let requests = scratch.chunks.iter_mut().flat_map(|notes| notes.outbox.drain(..));
        scheduler.serial("trees", || requests.for_each(|request| state.grant(request, events)));
    }
}

fn think<'a>(
    chunk: Chunk<'a, impl Iterator<Item = MindBlock<'a>>>,
    (world, far_stride): (&Surroundings<'_>, u32),
    arena: &Bump,
) {
    let Chunk { rules, first_row, columns, recollections, mut minds, watched, notes } = chunk;
    let mut brain = rules.brain.as_ref().map(|brain| (brain, brain.desk(arena)));
    let from_afar = &Surroundings { stride: far_stride, ..*world };
    for (offset, mut columns) in columns.chunks(BLOCK) {
        let (first, mind) = (first_row + offset, minds.as_mut().and_then(Iterator::next));
        if !rules.thinking.include(first, world.tick) {
            continue;
        }
        if let Some((layer, amount)) = rules.scent {
            columns
                .positions
                .iter()
                .for_each(|&position| world.layers[layer].stamp(position, amount));
        }
        if let Some(((brain, desk), mut mind)) = brain.as_mut().zip(mind) {
            if rules.thinking.period == 1 && mind.is_mostly_awake() {
                prefetch_following(mind.columns);
            }
            let lanes = watched[watched.partition_point(|at| (at.row as usize) < first)..]
                .iter()
                .map(|at| at.row as usize - first);
            let traced =
                lanes.take_while(|&lane| lane < BLOCK).fold(0, |mask, lane| mask | 1 << lane);
            let (everyone, far) = (u64::MAX >> (BLOCK - columns.ids.len()), notes.far_at(offset));
            let is_skipped = far == 0 || !rules.thinking.include_far(first, world.tick, far_stride);
            let recollections = &recollections[first * rules.memory()..];
            for (world, agents) in
                [(world, everyone & !far), (from_afar, if is_skipped { 0 } else { far })]
            {
                if agents != 0 {
                    let seeing = mask_where(&*columns.percepts, |percept| percept.seen.is_some());
                    set_bits(agents & seeing)
                        .for_each(|lane| prefetch(&recollections[lane * rules.memory()]));
                    let thinkers = Thinkers {
                        rules,
                        columns: columns.reborrow(),
                        recollections,
                        outbox: &mut notes.outbox,
                    };
                    brain.think(world, thinkers, &mut mind, desk, [agents, traced]);
                }
            }
        }
    }
}
