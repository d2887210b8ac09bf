//! Sorts the agents into the neighbour grid.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use throng_jobs::take_front;
use throng_systems::crowd::{CrowdChunk, MotionModel};
use throng_systems::decide::BLOCK;
use throng_systems::math::{InstructionSet, Vec2};
use throng_systems::nav::Terrain;
use throng_systems::spatial::{Body, NeighbourGrid, SortBucket, SortEntry, StripLayout, far_from};

use super::chunks::{PerChunk, chunks, fit_to_chunks};
use super::state::World;
use crate::core::Workers;

/// The height of a strip, as a multiple of the mean distance to an agent's furthest neighbour. This
/// keeps clusters about square, which gives them the fewest candidates.
const STRIP_HEIGHT_FACTOR: f32 = 2.2;

/// The neighbour grid of all agents, at their positions when the step began.
#[derive(Default)]
pub(crate) struct SpatialIndex {
    pub(crate) grid: NeighbourGrid,
    pub(crate) chunks: PerChunk<ChunkIndex>,
    /// Each agent's height and vertical speed, by grid index; empty unless the map has heights.
    pub(crate) verticals: Vec<[f32; 2]>,
    buckets: Vec<SortBucket>,
}

/// Where one chunk's rows are in the grid.
#[derive(Default)]
pub(crate) struct ChunkIndex {
    /// Each row's grid index, less the chunk's first index.
    pub(crate) offsets: Vec<u16>,
    /// For each block, a mask of the rows that are far from all observers; empty without a level of
    /// detail.
    pub(crate) far: Vec<u64>,
    max_radius: f32,
}

impl ChunkIndex {
    /// The mask of far rows in the block that begins at `row` of the chunk.
    #[inline]
    pub(crate) fn far_at(&self, row: usize) -> u64 {
        self.far.get(row / BLOCK).copied().unwrap_or(0)
    }
}

/// The `index` stage: rebuilds `index` from the agents' positions, and marks the agents that are
/// far.
///
/// `range` is the widest gap, in metres, at which agents avoid each other. `entries` is memory to
/// sort in, with room for all agents.
pub(crate) fn build_index(
    Workers { scheduler, instruction_set, arena }: &mut Workers,
    world: &mut World,
    terrain: Option<&Terrain>,
    range: f32,
    index: &mut SpatialIndex,
    entries: &mut [SortEntry],
) {
    let (instruction_set, agents) = (*instruction_set, world.slots.living());
    arena.reset();
    scheduler.serial("index", || {
        let has_heights = terrain.is_some_and(Terrain::has_heights);
        index.verticals.resize(if has_heights { agents } else { 0 }, [0.0; 2]);
        fit_to_chunks(&mut index.chunks, &world.crowds);
        fit_to_chunks(&mut index.buckets, &world.crowds);
        plan_strips(world, range, &mut index.grid.layout, arena);
    });
    let observers = observers(world, arena);
    let SpatialIndex { chunks: chunk_indexes, buckets, grid, verticals } = index;
    let (mut verticals, mut unfilled) = (&mut verticals[..], &mut *entries);
    let layout = &grid.layout;
    let mut phase = scheduler.phase("group");
    let work = chunks(&mut world.crowds).zip(&mut *chunk_indexes).zip(&mut *buckets).map(|work| {
        let (count, vertical_count) = (work.0.0.rows(), work.0.0.rows().min(verticals.len()));
        (work, take_front(&mut unfilled, count), take_front(&mut verticals, vertical_count))
    });
    phase.job(
        "index",
        5 * agents,
        work,
        move |(((chunk, chunk_index), bucket), entries, verticals), _| {
            group_by_strip(instruction_set, &chunk, layout, chunk_index, bucket, entries);
            chunk_index.far.clear();
            if let Some((observers, within)) = observers {
                let blocks = chunk.columns.positions.chunks(BLOCK);
                chunk_index.far.extend(
                    blocks.map(|positions| far_from(instruction_set, observers, within, positions)),
                );
            }
            for (vertical, &offset) in
                chunk.columns.verticals.iter().zip(&chunk_index.offsets).take(verticals.len())
            {
                verticals[usize::from(offset)] = [vertical.height, vertical.climb];
            }
        },
    );
    phase.run();

    let (buckets, max_radius) = (
        &buckets[..],
        chunk_indexes.iter().map(|chunk_index| chunk_index.max_radius).fold(0.0, f32::max),
    );
    let (entries, mut phase) = (&*entries, scheduler.phase("sort"));
    phase.job("index", 12 * agents, grid.sorts(buckets, max_radius), move |sort, arena| {
        sort.run(instruction_set, buckets, entries, arena)
    });
    phase.run();
}

/// Lays out the strips from a sample of the agents.
fn plan_strips(world: &World, range: f32, layout: &mut StripLayout, arena: &Bump) {
    let agents = world.slots.living();
    let stride = agents.div_ceil(StripLayout::SAMPLES).max(1);
    let mut sampled_y =
        ArenaVec::with_capacity_in(StripLayout::SAMPLES + world.crowds.len(), arena);
    // The harmonic mean leans toward the dense parts, where the layout matters most.
    let mut inverse_sum = 0.0;
    for crowd in &world.crowds {
        let columns = crowd.table.view();
        for row in (0..columns.ids.len()).step_by(stride) {
            let radius = columns.bodies[row].radius;
            let widest = 2.0 * radius + range;
            let search_radius = columns.search_radii[row];
            inverse_sum +=
                1.0 / if search_radius > 0.0 { widest.min(search_radius + radius) } else { widest };
            sampled_y.push(columns.positions[row].y);
        }
    }
    let height = STRIP_HEIGHT_FACTOR * sampled_y.len() as f32 / inverse_sum;
    layout.plan(&sampled_y, stride, height);
}

/// Groups one chunk's rows by strip, and records each row's offset in the grid.
fn group_by_strip(
    instruction_set: InstructionSet,
    chunk: &CrowdChunk<'_>,
    layout: &StripLayout,
    chunk_index: &mut ChunkIndex,
    bucket: &mut SortBucket,
    entries: &mut [SortEntry],
) {
    let (columns, output) = (&chunk.columns, (chunk.first_grid_index as u32, entries));
    chunk_index.offsets.resize(chunk.rows(), 0);
    bucket.fill(
        (instruction_set, layout),
        output,
        columns.positions,
        bodies(chunk),
        &mut chunk_index.offsets,
    );
    // Positive floats order like their bits, and a maximum of integers vectorises.
    let widest = columns.bodies.iter().map(|body| body.radius.to_bits().cast_signed()).max();
    chunk_index.max_radius = f32::from_bits(widest.unwrap_or(0).cast_unsigned());
}

/// Each row as its neighbours see it. A negative radius marks a body that does not give way.
#[inline(always)]
pub(crate) fn bodies(chunk: &CrowdChunk<'_>) -> impl Iterator<Item = Body> {
    let (columns, team_bit) = (&chunk.columns, chunk.config.team_bit);
    let is_kinematic = chunk.config.motion.model == MotionModel::Kinematic;
    let motions = columns.positions.iter().zip(&*columns.velocities);
    motions.zip(&*columns.bodies).zip(columns.ids).zip(&*columns.orders).map(
        move |((((&position, &velocity), body), id), order)| {
            let stands = (body.max_speed.to_bits() << 1 == 0) | order.is_asleep | is_kinematic;
            let signed_radius = f32::from_bits(body.radius.to_bits() | u32::from(stands) << 31);
            Body { position, velocity, signed_radius, id: id.slot, team_bit }
        },
    )
}

/// The observers' positions, and the metres from them within which agents have full detail.
fn observers<'a>(world: &World, arena: &'a Bump) -> Option<(&'a [Vec2], f32)> {
    let detail = world.detail.as_ref()?;
    Some((ArenaVec::from_iter_in(world.observers(detail), arena).into_bump_slice(), detail.within))
}
