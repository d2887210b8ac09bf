//! The agents as they stand between two moves, indexed for queries.

use bumpalo::Bump;
use bytemuck::Zeroable;

use super::{CHUNK_ROWS, View};
use crate::math::{InstructionSet, LANES, Vec2, Vec3};
use crate::spatial::{Body, Cluster, NeighbourGrid, SortBucket, SortEntry, StripLayout};

/// A neighbour grid with heights, which single agents can leave and join without another sort.
///
/// An *entry* is the number of a lane, counted over all clusters.
#[derive(Default)]
pub struct AgentIndex {
    pub(super) grid: NeighbourGrid,
    /// The z of each entry; empty on a flat map.
    pub(super) heights: Vec<f32>,
    /// The number of clusters in strips. Those after them hold the agents that have joined since the sort.
    pub(super) sorted: usize,
    /// The usual metres from one agent to the next.
    pub(super) spacing: f32,
    has_heights: bool,
    joined: usize,
    /// The entry of each slot of an id. It is filled when the first agent leaves.
    entries: Vec<u32>,
    buckets: Vec<SortBucket>,
    unsorted: Vec<SortEntry>,
}

impl AgentIndex {
    const NO_ENTRY: u32 = u32::MAX;

    /// Indexes the agents of some `crowds`, each with the bit of its team.
    pub fn build(&mut self, set: InstructionSet, crowds: &[(View<'_>, u32)], has_heights: bool) {
        let count = crowds.iter().map(|(view, _)| view.ids.len()).sum();
        self.plan(crowds, count);
        let Self { grid, buckets, unsorted, .. } = self;
        let chunks = crowds.iter().map(|(view, _)| view.ids.len().div_ceil(CHUNK_ROWS)).sum();
        buckets.resize_with(chunks, SortBucket::default);
        unsorted.resize(count, SortEntry::default());
        let mut heights = vec![0.0; if has_heights { count } else { 0 }];
        let (mut unfilled, mut first, mut widest) = (buckets.iter_mut(), 0, 0.0_f32);
        let offsets = &mut [0; CHUNK_ROWS];
        for (view, team_bit) in crowds {
            let mut bodies = view.grid_bodies(view.positions, *team_bit);
            widest = view.bodies.iter().fold(widest, |widest, body| widest.max(body.radius));
            for (chunk, (positions, bucket)) in
                view.positions.chunks(CHUNK_ROWS).zip(&mut unfilled).enumerate()
            {
                let (rows, layout) = (positions.len(), (set, &grid.layout));
                let (output, offsets) =
                    ((first as u32, &mut unsorted[first..][..rows]), &mut offsets[..rows]);
                bucket.fill(layout, output, positions, bodies.by_ref().take(rows), offsets);
                for (row, &offset) in offsets.iter().enumerate().take(heights.len()) {
                    heights[first + usize::from(offset)] = view.place(chunk * CHUNK_ROWS + row).z;
                }
                first += rows;
            }
        }
        let arena = &mut Bump::new();
        for sort in grid.sorts(buckets, widest) {
            arena.reset();
            sort.run(set, buckets, unsorted, arena);
        }
        (self.sorted, self.joined, self.has_heights) = (grid.clusters.len(), 0, has_heights);
        self.entries.clear();
        self.heights.clear();
        if has_heights {
            let indices = grid.clusters.iter().flat_map(|cluster| cluster.grid_index);
            self.heights.extend(indices.map(|index| heights[index as usize]));
        }
    }

    /// Lays out strips in which clusters are about square.
    fn plan(&mut self, crowds: &[(View<'_>, u32)], count: usize) {
        let stride = count.div_ceil(StripLayout::SAMPLES).max(1);
        let sample = crowds.iter().flat_map(|(view, _)| view.positions.iter().step_by(stride));
        let [mut xs, ys]: [Vec<f32>; 2] =
            [0, 1].map(|axis| sample.clone().map(|position| position[axis]).collect());
        // Twice the span of the middle half, so that stragglers do not count.
        let span = |values: &mut [f32]| match values.len() {
            0 => 0.0,
            count => {
                let [low, high] = [count / 4, 3 * count / 4]
                    .map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1);
                2.0 * (high - low)
            }
        };
        let area = span(&mut xs) * span(&mut ys.clone());
        self.spacing = (area / count.max(1) as f32).sqrt().max(0.1);
        self.grid.layout.plan(&ys, stride, (LANES as f32).sqrt() * self.spacing);
    }

    /// Takes out the agent whose id has this `slot`, if it is in.
    pub fn remove(&mut self, slot: u32) {
        if self.entries.is_empty() {
            for entry in 0..self.grid.clusters.len() * LANES {
                let (cluster, lane) = (&self.grid.clusters[entry / LANES], entry % LANES);
                if cluster.team_bit[lane] != 0 {
                    *self.entry_of(cluster.id[lane]) = entry as u32;
                }
            }
        }
        let entry = std::mem::replace(self.entry_of(slot), Self::NO_ENTRY);
        if entry != Self::NO_ENTRY {
            self.grid.clusters[entry as usize / LANES].team_bit[entry as usize % LANES] = 0;
        }
    }

    /// Adds an agent at a `height`, or moves it. Returns false once so many have joined that to sort again is cheaper.
    pub fn insert(&mut self, body: Body, height: f32) -> bool {
        self.remove(body.id);
        let entry = self.sorted * LANES + self.joined;
        self.grid.clusters.resize(entry / LANES + 1, Cluster::zeroed());
        let (cluster, lane) = (&mut self.grid.clusters[entry / LANES], entry % LANES);
        [cluster.x[lane], cluster.y[lane]] = body.position.into();
        (cluster.radius[lane], cluster.id[lane]) = (body.radius, body.id);
        cluster.team_bit[lane] = body.team_bit;
        if self.has_heights {
            self.heights.resize(self.grid.clusters.len() * LANES, 0.0);
            self.heights[entry] = height;
        }
        (*self.entry_of(body.id), self.joined) = (entry as u32, self.joined + 1);
        self.joined < LANES * (self.sorted.isqrt() + 4)
    }

    fn entry_of(&mut self, slot: u32) -> &mut u32 {
        self.entries.resize(self.entries.len().max(slot as usize + 1), Self::NO_ENTRY);
        &mut self.entries[slot as usize]
    }

    /// The slot of the id of the agent at an entry.
    #[inline(always)]
    pub fn slot(&self, entry: u32) -> u32 {
        self.grid.clusters[entry as usize / LANES].id[entry as usize % LANES]
    }

    /// Where the agent at an entry is, and its radius.
    #[inline]
    pub fn body(&self, entry: u32) -> (Vec3, f32) {
        let (cluster, lane) = (&self.grid.clusters[entry as usize / LANES], entry as usize % LANES);
        let height = self.heights.get(entry as usize).copied().unwrap_or(0.0);
        (Vec2::new(cluster.x[lane], cluster.y[lane]).extend(height), cluster.radius[lane])
    }
}
