//! Sorts the agents into the neighbour grid.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use throng_jobs::{Scheduler, take_front};
use throng_systems::decide::BLOCK;
use throng_systems::math::{InstructionSet, Vec2};
use throng_systems::motion::Exchange;
use throng_systems::spatial::{Body, Bucket, Layers, Record, StripLayout, far_from};

use throng_systems::nav::Terrain;

use super::{Chunk, ChunkScratch, Scratch, chunks};
use crate::state::{Conduct, Nature, State};

/// The height of a strip, in distances to the furthest neighbour heeded. This keeps clusters
/// about square, which gives them the fewest candidates.
const STRIP_HEIGHT_IN_REACHES: f32 = 2.2;

pub(crate) fn index(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
) {
    let agents = state.slots.living();
    scheduler.serial("index", || prepare(state, scratch));
    let observers = observers(state, &scratch.arena);
    let Scratch { chunks: notes, buckets, grid, lifts, exchanges, .. } = scratch;
    let records = Exchange::as_records(exchanges);
    let (mut lifts, mut unfilled) = (&mut lifts[..], &mut *records);

    let layout = &grid.layout;
    let mut phase = scheduler.phase("group");
    let work = chunks(&mut state.crowds).zip(&mut *notes).zip(&mut *buckets).map(|work| {
        let (count, lifted) = (work.0.0.len(), work.0.0.len().min(lifts.len()));
        (work, take_front(&mut unfilled, count), take_front(&mut lifts, lifted))
    });
    phase.job("index", 5 * agents, work, move |(((chunk, notes), bucket), records, lifts), _| {
        group(&chunk, (set, layout), notes, (bucket, records));
        notes.far.clear();
        if let Some((observers, within)) = observers {
            let blocks = chunk.columns.positions.chunks(BLOCK);
            notes.far.extend(blocks.map(|positions| far_from(set, observers, within, positions)));
        }
        for (footing, &offset) in
            chunk.columns.footings.iter().zip(&notes.offsets).take(lifts.len())
        {
            lifts[usize::from(offset)] = [footing.height, footing.climb];
        }
    });
    phase.run();

    let (buckets, max_radius) =
        (&buckets[..], notes.iter().map(|notes| notes.max_radius).fold(0.0, f32::max));
    let (records, mut phase) = (&*records, scheduler.phase("sort"));
    phase.job("index", 12 * agents, grid.sorts(buckets, max_radius), move |sort, arena| {
        sort.run(set, buckets, records, arena)
    });
    phase.run();
}

/// Sizes the scratch, and lays out the strips from a sample of the agents.
fn prepare(state: &mut State, scratch: &mut Scratch) {
    let agents = state.slots.living();
    scratch.fit_chunks(&state.crowds);
    let has_heights = state.terrain().is_some_and(Terrain::has_heights);
    let any =
        |needs: fn(&Conduct) -> bool| state.crowds.iter().any(|crowd| needs(&crowd.rules.conduct));
    let length = |is_needed: bool| if is_needed { agents } else { 0 };
    scratch.exchanges.resize_with(agents, Default::default);
    scratch.stances.resize_with(agents, Default::default);
    scratch.storeys.resize_with(length(has_heights), Default::default);
    scratch.lifts.resize_with(length(has_heights), Default::default);
    scratch.facings.resize_with(
        length(any(|conduct| conduct.manner.agility.limits_turning())),
        Default::default,
    );
    scratch.layers.clear();
    if any(|conduct| conduct.layers.avoids != Layers::DEFAULT.avoids) {
        for crowd in &state.crowds {
            scratch
                .layers
                .extend(std::iter::repeat_n(crowd.rules.conduct.layers, crowd.table.len()));
        }
    }

    scratch.arena.reset();
    let stride = agents.div_ceil(StripLayout::SAMPLES).max(1);
    let mut sampled_y =
        ArenaVec::with_capacity_in(StripLayout::SAMPLES + state.crowds.len(), &scratch.arena);
    // The harmonic mean leans toward the dense parts, where the layout matters most.
    let mut closeness = 0.0;
    for crowd in &mut state.crowds {
        let columns = crowd.table.columns();
        for row in (0..columns.ids.len()).step_by(stride) {
            let radius = columns.physiques[row].radius;
            let widest = 2.0 * radius + state.avoidance.range;
            let reach = columns.reaches[row];
            closeness += 1.0 / if reach > 0.0 { widest.min(reach + radius) } else { widest };
            sampled_y.push(columns.positions[row].y);
        }
    }
    let height = STRIP_HEIGHT_IN_REACHES * sampled_y.len() as f32 / closeness;
    scratch.grid.layout.plan(&sampled_y, stride, height);
}

fn group(
    chunk: &Chunk<'_>,
    layout: (InstructionSet, &StripLayout),
    notes: &mut ChunkScratch,
    (bucket, records): (&mut Bucket, &mut [Record]),
) {
    let (columns, room) = (&chunk.columns, (chunk.first_place as u32, records));
    notes.offsets.resize(chunk.len(), 0);
    bucket.fill(layout, room, columns.positions, bodies(chunk), &mut notes.offsets);
    // Positive floats order like their bits, and a maximum of integers vectorises.
    let widest =
        columns.physiques.iter().map(|physique| physique.radius.to_bits().cast_signed()).max();
    notes.max_radius = f32::from_bits(widest.unwrap_or(0).cast_unsigned());
}

/// What others need to know of each row.
#[inline(always)]
pub(super) fn bodies(chunk: &Chunk<'_>) -> impl Iterator<Item = Body> {
    let (columns, team_bit) = (&chunk.columns, chunk.rules.team_bit);
    let is_kinematic = chunk.rules.conduct.nature == Nature::Kinematic;
    let motions = columns.positions.iter().zip(&*columns.velocities);
    motions.zip(columns.physiques).zip(columns.ids).zip(&*columns.orders).map(
        move |((((&position, &velocity), physique), id), order)| {
            let stands = (physique.max_speed.to_bits() << 1 == 0) | order.is_asleep | is_kinematic;
            let signed_radius = f32::from_bits(physique.radius.to_bits() | u32::from(stands) << 31);
            Body { position, velocity, signed_radius, id: id.slot, team_bit }
        },
    )
}

/// Where those are whose distance decides the level of detail, and within how many metres it is full.
fn observers<'a>(state: &State, arena: &'a Bump) -> Option<(&'a [Vec2], f32)> {
    let detail = state.detail.as_ref()?;
    Some((ArenaVec::from_iter_in(state.observers(detail), arena).into_bump_slice(), detail.within))
}
