//! Neighbour candidates: the agents in a box, copied out of the grid into columns.

use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::{Cluster, NeighbourGrid};
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{lane_indices, packing_order, permute, prefetch};
use crate::math::{LANES, set_bits};

/// One candidate, read back from the columns.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) position: Vec2,
    pub(crate) radius: f32,
    pub(crate) grid_index: usize,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; LANES]);

/// The agents that may be neighbours of one cluster. The cluster's own agents come first, in lane order, so a
/// lane's index is also its index as a candidate.
pub(crate) struct Candidates<'a> {
    arena: &'a Bump,
    grid: &'a NeighbourGrid,
    /// The indices of the clusters that the candidates come from.
    sources: ArenaStack<'a, u32>,
    /// Columns of x, y, the bits of the grid index, and the radius. The last is filled only if the grid's
    /// agents differ in radius. All columns have the same length, a power of two.
    columns: [&'a mut [f32]; 4],
    /// Each candidate's `cluster * LANES + lane`, by which its id is looked up.
    origins: &'a mut [u32],
    /// The numbers 0, 1, 2 and so on. Broadcasting an index from memory costs less than counting.
    indices: &'a [u32],
    pub(crate) count: usize,
    /// The radius of the first candidate.
    radius: f32,
    /// Whether all candidates have the same radius.
    pub(crate) same_radius: bool,
}

impl<'a> Candidates<'a> {
    pub(crate) fn new(grid: &'a NeighbourGrid, arena: &'a Bump) -> Self {
        Self {
            arena,
            grid,
            sources: ArenaStack::new(arena, 0),
            columns: Default::default(),
            origins: &mut [],
            indices: &[],
            count: 0,
            radius: 0.0,
            same_radius: true,
        }
    }

    /// Collects the agents of cluster `index`, then all other agents that touch the box from `low` to `high`.
    #[simd]
    pub(crate) fn collect<S: Simd>(&mut self, simd: S, index: usize, low: Vec2, high: Vec2) {
        let (low, high) = self.grid.with_slack(low, high);
        self.list_sources(simd, index, low, high);
        if self.origins.len() < (self.sources.len() + 1) * LANES {
            self.grow();
        }
        self.radius = self.grid.clusters()[index].radius[0];
        match self.grid.has_same_radius() {
            true => self.copy_sources::<S, true>(simd, low, high),
            false => self.copy_sources::<S, false>(simd, low, high),
        }
        // Pad with positions so far away that they are never chosen as neighbours.
        self.columns[0][self.count..][..LANES].fill(1e18);
    }

    /// Copies the agents of the source clusters whose bounding boxes touch the box.
    #[inline(always)]
    fn copy_sources<S: Simd, const UNIFORM: bool>(&mut self, simd: S, low: Vec2, high: Vec2) {
        let (clusters, capacity, width) = (self.grid.clusters(), self.origins.len(), S::f32s::LEN);
        let (first_radius, mut found) = (S::f32s::splat(simd, self.radius), 0);
        let mut radii_differ = 0;
        let [x, y, grid_indices, radii] = &mut self.columns;
        let mut columns = [x, y, grid_indices, radii].map(|column| &mut column[..capacity]);
        let slack = if UNIFORM { self.radius } else { 0.0 };
        let (low, high) = (low - slack, high + slack);
        for &source in &*self.sources {
            let Cluster { x, y, radius, grid_index, team_bit, .. } = &clusters[source as usize];
            for first in (0..LANES).step_by(width) {
                let load = |field: &[f32]| S::f32s::from_slice(simd, &field[first..][..width]);
                let radius = if UNIFORM { first_radius } else { load(radius) };
                let fields = [load(x), load(y), load(bytemuck::cast_slice(grid_index)), radius];
                let [x, y, ..] = fields;
                let [left, right, bottom, top] = match UNIFORM {
                    true => [x, x, y, y],
                    false => [x - radius, x + radius, y - radius, y + radius],
                };
                let lanes = (right.simd_ge(low.x) & left.simd_le(high.x))
                    & (top.simd_ge(low.y) & bottom.simd_le(high.y))
                    & S::u32s::from_slice(simd, &team_bit[first..][..width]).simd_ne(0);
                let (lanes, origin) = (lanes.to_bitmask(), source * LANES as u32 + first as u32);
                if !UNIFORM {
                    radii_differ |= radius.simd_ne(first_radius).to_bitmask() & lanes;
                }
                let copied = if UNIFORM { 3 } else { 4 };
                if width == 4 {
                    // SSE2 cannot pack lanes.
                    for lane in set_bits(lanes) {
                        (0..copied).for_each(|at| columns[at][found] = fields[at][lane % 4]);
                        self.origins[found] = origin + lane as u32;
                        found += 1;
                    }
                    continue;
                }
                let (slots, order) = (found..found + width, packing_order(simd, lanes));
                for at in 0..copied {
                    permute(simd, fields[at], order).store_slice(&mut columns[at][slots.clone()]);
                }
                (order + origin).store_slice(&mut self.origins[slots]);
                found += lanes.count_ones() as usize;
            }
        }
        (self.count, self.same_radius) = (found, radii_differ == 0);
    }

    /// Lists the clusters that may touch the box, with cluster `index` first. All strips share one list, so
    /// that the exit of the loop over it is mispredicted only once.
    #[inline(always)]
    fn list_sources<S: Simd>(&mut self, simd: S, index: usize, low: Vec2, high: Vec2) {
        let (grid, sources, mut own, mut last) = (self.grid, &mut self.sources, 0, 0);
        sources.clear();
        grid.visit_cluster_ranges(
            simd,
            low,
            high,
            #[inline(always)]
            |run| {
                let before = sources.len();
                own = if run.contains(&index) { before + index - run.start } else { own };
                let slots = sources.push_slots((run.len() / LANES + 1) * LANES).as_chunks_mut().0;
                for (slots, first) in slots.iter_mut().zip((run.start as u32..).step_by(LANES)) {
                    (lane_indices(simd) + first).store_array(slots);
                }
                sources.truncate(before + run.len());
                last = run.end;
            },
        );
        sources.swap(0, own);
        // Prefetch a cluster that the next searches will read.
        if let Some(later) = grid.clusters().get(last + 3) {
            bytemuck::cast_ref::<_, [CacheLine; 8]>(later).iter().for_each(prefetch);
        }
    }

    #[cold]
    fn grow(&mut self) {
        let capacity = ((self.sources.len() + 1) * LANES).next_power_of_two().max(256);
        let arena = self.arena;
        let lines = |numbers| arena.alloc_slice_fill_copy(numbers / LANES, CacheLine::zeroed());
        let column = || -> &'a mut [f32] { bytemuck::cast_slice_mut(lines(capacity)) };
        self.columns = std::array::from_fn(|_| column());
        self.origins = bytemuck::cast_slice_mut(column());
        self.indices = arena.alloc_slice_fill_iter(0..capacity as u32);
    }

    /// The columns of x, y and radius. The last is valid only if the grid's agents differ in radius.
    #[inline(always)]
    pub(crate) fn discs(&self) -> [&[f32]; 3] {
        [self.columns[0], self.columns[1], self.columns[3]]
    }

    #[inline(always)]
    pub(crate) fn indices(&self) -> &[u32] {
        self.indices
    }

    #[inline(always)]
    pub(crate) fn grid_indices(&self) -> &[u32] {
        bytemuck::cast_slice(self.columns[2])
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Candidate {
        Candidate {
            position: Vec2::new(self.columns[0][index], self.columns[1][index]),
            radius: if self.same_radius { self.radius } else { self.columns[3][index] },
            grid_index: self.grid_indices()[index] as usize,
        }
    }

    pub(crate) fn id(&self, index: usize) -> u32 {
        let origin = self.origins[index] as usize;
        self.grid.clusters()[origin / LANES].id[origin % LANES]
    }
}
