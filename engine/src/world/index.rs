//! Sorts the agents into the neighbour grid, whenever their neighbour lists are due to be renewed.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use throng_jobs::take_front;
use throng_systems::crowd::VerticalState;
use throng_systems::decide::BLOCK;
use throng_systems::math::Vec2;
use throng_systems::motion::AvoidanceSettings;
use throng_systems::nav::Terrain;
use throng_systems::spatial::{
    NeighbourGrid, NeighbourLists, SortBucket, SortEntry, StripLayout, far_from,
};

use super::chunks::{PerChunk, chunks, fit_to_chunks};
use super::state::World;
use crate::core::Workers;

/// Whether the spatial index is of this very world. It is scratch, and false for a copy.
pub(crate) struct IsIndexed(pub(super) bool);

impl Clone for IsIndexed {
    fn clone(&self) -> Self {
        Self(false)
    }
}

/// The neighbour grids and lists of all agents.
#[derive(Default)]
pub(crate) struct SpatialIndex {
    /// The agents at their anchors.
    pub(crate) anchored: NeighbourGrid,
    /// The most metres that any agent is from its anchor.
    pub(crate) drift: f32,
    /// Whether the agents were anchored in this step.
    pub(crate) is_renewed: bool,
    pub(crate) lists: Vec<NeighbourLists>,
    pub(crate) chunks: PerChunk<ChunkIndex>,
    /// Each agent's height and vertical speed, by grid index; empty unless the map has heights.
    pub(crate) verticals: Vec<[f32; 2]>,
    /// The agents where the step found them, with the same grid indices. It is sorted only on demand.
    moved: NeighbourGrid,
    has_moved_grid: bool,
    buckets: Vec<SortBucket>,
}

impl SpatialIndex {
    /// The agents where the step found them; `None` unless [`update_grid`] has been called in this step.
    pub(crate) fn grid(&self) -> Option<&NeighbourGrid> {
        match self.is_renewed {
            true => Some(&self.anchored),
            false => self.has_moved_grid.then_some(&self.moved),
        }
    }
}

/// Where one chunk's rows are in the grid.
#[derive(Default)]
pub(crate) struct ChunkIndex {
    /// Each row's grid index, less the chunk's first index.
    pub(crate) offsets: Vec<u16>,
    /// For each block, a mask of the rows that are far from all observers; empty without a level of
    /// detail.
    pub(crate) far: Vec<u64>,
    extremes: Extremes,
}

/// The extremes among some agents, in metres.
#[derive(Clone, Copy, Default)]
struct Extremes {
    min_radius: f32,
    max_radius: f32,
    max_step: f32,
    max_drift: f32,
    /// Whether any has risen or fallen too far for its list.
    has_climbed: bool,
}

impl ChunkIndex {
    /// The mask of far rows in the block that begins at `row` of the chunk.
    #[inline]
    pub(crate) fn far_at(&self, row: usize) -> u64 {
        self.far.get(row / BLOCK).copied().unwrap_or(0)
    }
}

/// The `index` stage: marks the agents that are far, and renews the anchors if an agent could leave its leeway in
/// this step. `entries` is memory to sort in, with room for all agents.
pub(crate) fn build_index(
    workers: &mut Workers,
    world: &mut World,
    (terrain, avoidance): (Option<&Terrain>, &AvoidanceSettings),
    index: &mut SpatialIndex,
    entries: &mut [SortEntry],
) {
    let extremes = measure(workers, world, terrain, index);
    let term = &mut world.list_term;
    index.is_renewed =
        extremes.max_drift + extremes.max_step >= term.leeway || extremes.has_climbed;
    (index.drift, index.has_moved_grid) =
        (if index.is_renewed { 0.0 } else { extremes.max_drift }, false);
    if index.is_renewed {
        term.renew(extremes.min_radius, extremes.max_step);
        // Who is at a flyer's height changes from step to step.
        if terrain.is_some_and(Terrain::is_air) {
            term.leeway = 0.0;
        }
    }
    let has_moved = world.sort_rows(&mut workers.scheduler, index.is_renewed);
    if has_moved && world.detail.is_some() {
        measure(workers, world, terrain, index);
    }
    if index.is_renewed || !world.is_indexed.0 {
        let source = if index.is_renewed { Source::NewAnchors } else { Source::Anchors };
        sort(workers, world, (terrain, avoidance), source, index, entries);
        world.is_indexed.0 = true;
    }
}

/// Sorts the agents where they are, between steps. It changes no state.
pub(crate) fn index_positions(
    workers: &mut Workers,
    world: &mut World,
    settings: (Option<&Terrain>, &AvoidanceSettings),
    index: &mut SpatialIndex,
    entries: &mut [SortEntry],
) {
    measure(workers, world, settings.0, index);
    sort(workers, world, settings, Source::Positions, index, entries);
    (index.is_renewed, world.is_indexed.0) = (true, false);
}

/// Makes [`SpatialIndex::grid`] available. Agents stay in the strips of their anchors, which saves half of the sort.
pub(crate) fn update_grid(
    Workers { scheduler, instruction_set, .. }: &mut Workers,
    world: &mut World,
    index: &mut SpatialIndex,
    entries: &mut [SortEntry],
) {
    if index.grid().is_some() {
        return;
    }
    let (instruction_set, agents, mut unfilled) = (*instruction_set, entries.len(), &mut *entries);
    let mut verticals = &mut index.verticals[..];
    let work = chunks(&mut world.crowds).zip(&index.chunks).map(|(chunk, chunk_index)| {
        let entries = take_front(&mut unfilled, chunk.rows());
        let count = chunk.rows().min(verticals.len());
        (chunk, chunk_index, entries, take_front(&mut verticals, count))
    });
    let mut phase = scheduler.phase("group");
    phase.job("index", 3 * agents, work, |(chunk, chunk_index, entries, verticals), _| {
        copy_verticals(chunk.columns.verticals, &chunk_index.offsets, verticals);
        for (body, &offset) in chunk.grid_bodies(chunk.columns.positions).zip(&chunk_index.offsets)
        {
            entries[usize::from(offset)] =
                SortEntry::new(body, chunk.first_grid_index as u32 + u32::from(offset));
        }
    });
    phase.run();

    index.moved.layout.copy_from(&index.anchored.layout);
    (index.moved.drift, index.has_moved_grid) = (index.drift * 1.001, true);
    let (buckets, entries, mut phase) = (&index.buckets[..], &*entries, scheduler.phase("sort"));
    let sorts = index.moved.sorts(buckets, index.anchored.max_radius());
    phase.job("index", 12 * agents, sorts, move |sort, arena| {
        sort.run(instruction_set, buckets, entries, arena)
    });
    phase.run();
}

/// Marks the agents that are far, and returns the extremes of all.
fn measure(
    Workers { scheduler, instruction_set, arena }: &mut Workers,
    world: &mut World,
    terrain: Option<&Terrain>,
    index: &mut SpatialIndex,
) -> Extremes {
    let (instruction_set, agents, dt) = (*instruction_set, world.slots.living(), world.time.dt);
    arena.reset();
    fit_to_chunks(&mut index.chunks, &world.crowds);
    let observers = observers(world, arena);
    let mut phase = scheduler.phase("measure");
    phase.job(
        "index",
        agents,
        chunks(&mut world.crowds).zip(&mut index.chunks),
        move |(chunk, chunk_index), _| {
            let [min_radius, max_radius, max_speed, max_drift] =
                chunk.columns.view().extremes(instruction_set);
            let max_step = max_speed
                * chunk.config.motion.speed_factor()
                * chunk.config.greatest_speed_factor(terrain)
                * dt;
            let tolerance = terrain.and_then(Terrain::floor_tolerance);
            let has_climbed =
                tolerance.is_some_and(|tolerance| chunk.columns.has_left_listed_heights(tolerance));
            chunk_index.extremes =
                Extremes { min_radius, max_radius, max_step, max_drift, has_climbed };
            chunk_index.far.clear();
            if let Some((observers, within)) = observers {
                let blocks = chunk.columns.positions.chunks(BLOCK);
                chunk_index.far.extend(
                    blocks.map(|positions| far_from(instruction_set, observers, within, positions)),
                );
            }
        },
    );
    phase.run();
    let all = index.chunks.iter().map(|chunk_index| chunk_index.extremes);
    let merged = all.reduce(|a, b| Extremes {
        min_radius: a.min_radius.min(b.min_radius),
        max_radius: a.max_radius.max(b.max_radius),
        max_step: a.max_step.max(b.max_step),
        max_drift: a.max_drift.max(b.max_drift),
        has_climbed: a.has_climbed || b.has_climbed,
    });
    merged.unwrap_or_default()
}

/// The places by which agents are sorted.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Positions,
    Anchors,
    /// Their positions, which become their anchors.
    NewAnchors,
}

/// Sorts the agents into the anchored grid, and forgets all lists.
fn sort(
    Workers { scheduler, instruction_set, arena }: &mut Workers,
    world: &mut World,
    (terrain, avoidance): (Option<&Terrain>, &AvoidanceSettings),
    source: Source,
    index: &mut SpatialIndex,
    entries: &mut [SortEntry],
) {
    let (instruction_set, agents) = (*instruction_set, world.slots.living());
    scheduler.serial("index", || {
        let has_heights = terrain.is_some_and(Terrain::has_heights);
        index.verticals.resize(if has_heights { agents } else { 0 }, [0.0; 2]);
        fit_to_chunks(&mut index.buckets, &world.crowds);
        plan_strips(world, avoidance.range, &mut index.anchored.layout, arena);
    });
    let SpatialIndex { chunks: chunk_indexes, buckets, anchored: grid, verticals, lists, .. } =
        index;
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
        move |(((mut chunk, chunk_index), bucket), entries, verticals), _| {
            if source == Source::NewAnchors {
                chunk.columns.anchors.copy_from_slice(chunk.columns.positions);
                terrain
                    .and_then(Terrain::floor_tolerance)
                    .into_iter()
                    .for_each(|tolerance| chunk.columns.list_heights(tolerance));
                for (first, flags) in
                    (0..).step_by(BLOCK).zip(chunk.columns.was_far.chunks_mut(BLOCK))
                {
                    match chunk_index.far_at(first) {
                        0 => flags.fill(false),
                        far => flags
                            .iter_mut()
                            .enumerate()
                            .for_each(|(row, flag)| *flag = far >> row & 1 != 0),
                    }
                }
            }
            let columns = &chunk.columns;
            let places =
                if source == Source::Anchors { &*columns.anchors } else { &*columns.positions };
            chunk_index.offsets.resize(chunk.rows(), 0);
            let output = (chunk.first_grid_index as u32, entries);
            bucket.fill(
                (instruction_set, layout),
                output,
                places,
                chunk.grid_bodies(places),
                &mut chunk_index.offsets,
            );
            copy_verticals(columns.verticals, &chunk_index.offsets, verticals);
        },
    );
    phase.run();

    let max_radius =
        chunk_indexes.iter().map(|chunk_index| chunk_index.extremes.max_radius).fold(0.0, f32::max);
    let (buckets, entries, mut phase) = (&buckets[..], &*entries, scheduler.phase("sort"));
    phase.job("index", 12 * agents, grid.sorts(buckets, max_radius), move |sort, arena| {
        sort.run(instruction_set, buckets, entries, arena)
    });
    phase.run();
    // Padding makes the count of clusters vary a little, so no run of lists is given back.
    let clusters = grid.clusters().len();
    lists.resize_with(
        lists.len().max(clusters.div_ceil(NeighbourLists::CLUSTERS)),
        Default::default,
    );
    let room = (clusters + clusters / 4 + 4).min(NeighbourLists::CLUSTERS);
    lists.iter_mut().for_each(|lists| lists.clear(room, avoidance.neighbours));
}

/// Copies a chunk's heights and vertical speeds into the order of the grid, unless there is no room for any.
fn copy_verticals(rows: &[VerticalState], offsets: &[u16], verticals: &mut [[f32; 2]]) {
    for (vertical, &offset) in rows.iter().zip(offsets).take(verticals.len()) {
        verticals[usize::from(offset)] = [vertical.height, vertical.climb];
    }
}

/// Lays out the strips from a sample of the agents.
fn plan_strips(world: &World, range: f32, layout: &mut StripLayout, arena: &Bump) {
    let agents = world.slots.living();
    let stride = agents.div_ceil(StripLayout::SAMPLES).max(1);
    let mut sampled_y =
        ArenaVec::with_capacity_in(StripLayout::SAMPLES + world.crowds.len(), arena);
    // The harmonic mean leans toward the dense parts, where the layout matters most.
    let (mut inverse_sum, mut newcomers, mut widest) = (0.0, 0.0, 0.0_f32);
    let (mut low, mut high) = (Vec2::MAX, Vec2::MIN);
    for crowd in &world.crowds {
        let columns = crowd.table.view();
        for row in (0..columns.ids.len()).step_by(stride) {
            let (radius, position) = (columns.bodies[row].radius, columns.positions[row]);
            match columns.search_radii[row] {
                0.0 => inverse_sum += 1.0 / (2.0 * radius + range),
                f32::INFINITY => newcomers += 1.0,
                known => inverse_sum += 1.0 / (known + radius).min(2.0 * radius + range),
            }
            (low, high, widest) = (low.min(position), high.max(position), widest.max(radius));
            sampled_y.push(position.y);
        }
    }
    // In an even crowd, the sixth nearest is about one and a half spacings away.
    let spacing = ((high - low).element_product() / agents as f32).sqrt();
    inverse_sum += newcomers / (1.5 * spacing).max(2.0 * widest).min(2.0 * widest + range);
    let height = StripLayout::HEIGHT_FACTOR * sampled_y.len() as f32 / inverse_sum;
    layout.plan(&sampled_y, stride, height);
}

/// The observers' positions, and the metres from them within which agents have full detail.
fn observers<'a>(world: &World, arena: &'a Bump) -> Option<(&'a [Vec2], f32)> {
    let detail = world.detail.as_ref()?;
    Some((ArenaVec::from_iter_in(world.observers(detail), arena).into_bump_slice(), detail.within))
}
