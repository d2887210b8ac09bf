//! A second neighbour grid, of the small teams that agents look for. It stays in cache, unlike the
//! grid of all agents.

use throng_jobs::take_front;
use throng_systems::crowd::CHUNK_ROWS;
use throng_systems::sense::ClusterHeights;
use throng_systems::spatial::{NeighbourGrid, SortBucket, SortEntry, StripLayout};

use crate::core::Workers;
use crate::world::{CrowdState, SpatialIndex, World, chunks};

/// Teams get the grid if at most one agent in this many belongs to them.
const MIN_AGENTS_PER_TARGET: usize = 8;
/// With fewer agents in all, a second grid does not pay.
const MIN_AGENTS: usize = 1000;

/// The grid of the small teams. Sight finds the same agents in it as in the grid of all.
#[derive(Default)]
pub(crate) struct TargetGrid {
    /// The bits of the teams that it holds.
    pub(crate) teams: u32,
    pub(crate) grid: NeighbourGrid,
    /// The heights of its agents, and of those in the grid of all; empty if sight does not depend on them.
    pub(crate) heights: Vec<ClusterHeights>,
    pub(crate) heights_of_all: Vec<ClusterHeights>,
    /// The same by the slot of each agent's id.
    heights_by_id: Vec<[f32; 2]>,
    buckets: Vec<SortBucket>,
    entries: Vec<SortEntry>,
}

/// The stage that chooses the teams for `targets`, and sorts their agents into its grid.
pub(crate) fn index_targets(
    Workers { scheduler, instruction_set, arena }: &mut Workers,
    world: &mut World,
    index: &SpatialIndex,
    targets: &mut TargetGrid,
) {
    let (TargetGrid { teams, grid, buckets, entries, .. }, instruction_set, all) =
        (targets, *instruction_set, world.slots.living());
    *teams = if all < MIN_AGENTS { 0 } else { rare_targets(&world.crowds, all) };
    let (teams, count) = (*teams, count_members(&world.crowds, *teams));
    if teams == 0 {
        return;
    }
    scheduler.serial("index", || {
        let crowds = world.crowds.iter().filter(|crowd| crowd.config.teams & teams != 0);
        buckets.resize_with(
            crowds.clone().map(|crowd| crowd.table.len().div_ceil(CHUNK_ROWS)).sum(),
            SortBucket::default,
        );
        entries.resize(count, SortEntry::default());
        let stride = count.div_ceil(StripLayout::SAMPLES / MIN_AGENTS_PER_TARGET).max(1);
        let sample = crowds.flat_map(|crowd| crowd.table.view().positions.iter().step_by(stride));
        let mut sampled_y = bumpalo::collections::Vec::new_in(arena);
        sampled_y.extend(sample.map(|position| position.y));
        let height = index.anchored.layout.height() * (all as f32 / count.max(1) as f32).sqrt();
        grid.layout.plan(&sampled_y, stride, height);
    });

    let (layout, mut unfilled, mut first_grid_index) = (&grid.layout, &mut entries[..], 0);
    let work = chunks(&mut world.crowds).filter(|chunk| chunk.config.teams & teams != 0);
    let work = work.zip(&mut *buckets).map(|(chunk, bucket)| {
        let output = (first_grid_index, take_front(&mut unfilled, chunk.rows()));
        first_grid_index += chunk.rows() as u32;
        (chunk, bucket, output)
    });
    let mut phase = scheduler.phase("group");
    phase.job("index", 5 * count, work, move |(chunk, bucket, output), arena| {
        let offsets = arena.alloc_slice_fill_copy(chunk.rows(), 0);
        bucket.fill(
            (instruction_set, layout),
            output,
            chunk.columns.positions,
            chunk.grid_bodies(chunk.columns.positions),
            offsets,
        );
    });
    phase.run();

    let (buckets, entries, mut phase) = (&buckets[..], &entries[..], scheduler.phase("sort"));
    // Sight goes from centre to centre, so radii need not widen its search.
    phase.job("index", 12 * count, grid.sorts(buckets, 0.0), move |sort, arena| {
        sort.run(instruction_set, buckets, entries, arena)
    });
    phase.run();
}

impl TargetGrid {
    /// Notes the heights of the agents in this grid and in that of `all`, if they `matter` and anybody looks.
    pub(crate) fn note_heights(
        &mut self,
        crowds: &[CrowdState],
        all: Option<&NeighbourGrid>,
        matter: bool,
    ) {
        self.heights.clear();
        self.heights_of_all.clear();
        if !(matter
            && crowds
                .iter()
                .any(|crowd| crowd.config.senses.as_ref().is_some_and(|own| own.sight.is_some())))
        {
            return;
        }
        let (all, by_id) = (all.filter(|_| !self.serves_all(crowds)), &mut self.heights_by_id);
        let seen =
            crowds.iter().filter(|crowd| all.is_some() || crowd.config.teams & self.teams != 0);
        for (config, view) in seen.map(|crowd| (&crowd.config, crowd.table.view())) {
            for (row, slot) in view.ids.iter().map(|id| id.index()).enumerate() {
                if slot >= by_id.len() {
                    by_id.resize(slot + 1, [0.0; 2]);
                }
                by_id[slot] = [view.place(row).z, view.place(row).z + config.eye_height];
            }
        }
        if self.teams != 0 {
            self.heights.extend(ClusterHeights::of(&self.grid, by_id));
        }
        self.heights_of_all
            .extend(all.into_iter().flat_map(|grid| ClusterHeights::of(grid, by_id)));
    }

    /// Whether it has all the agents that any crowd looks for.
    pub(crate) fn serves_all(&self, crowds: &[CrowdState]) -> bool {
        let mut sights = crowds.iter().filter_map(|crowd| crowd.config.senses.as_ref()?.sight);
        sights.all(|sight| sight.teams & !self.teams == 0)
    }
}

fn count_members(crowds: &[CrowdState], teams: u32) -> usize {
    crowds
        .iter()
        .filter(|crowd| crowd.config.teams & teams != 0)
        .map(|crowd| crowd.table.len())
        .sum()
}

/// The teams that crowds look for, taken crowd by crowd while they stay a small share of `all`
/// agents.
fn rare_targets(crowds: &[CrowdState], all: usize) -> u32 {
    let sights = crowds.iter().filter_map(|crowd| crowd.config.senses.as_ref()?.sight);
    sights.fold(0, |teams, sight| {
        match count_members(crowds, teams | sight.teams) * MIN_AGENTS_PER_TARGET <= all {
            true => teams | sight.teams,
            false => teams,
        }
    })
}
