//! Neighbour candidates: the agents in a box, copied out of the grid into columns.

use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::{Cluster, NeighbourGrid};
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{
    Floats, Vectors, Words, compress, compress_lane_indices, has_fast_permute, lane_indices,
    permute, prefetch, to_records, transpose,
};
use crate::math::{LANES, set_bits};

/// The most candidates that are gathered by permuting registers.
const MAX_PERMUTED: usize = 128;
/// The table entries that one permutation covers.
const PERMUTE_WIDTH: usize = 2 * LANES;

/// One candidate, read back from the columns.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) position: Vec2,
    pub(crate) radius: f32,
    pub(crate) gives_way: bool,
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
    /// Columns of x, y, velocity x and velocity y. All columns have the same length, a power of two.
    motion: [&'a mut [f32]; 4],
    /// Each candidate's `cluster * LANES + lane`, by which rarely needed fields are looked up.
    origins: &'a mut [u32],
    /// Filled only if the grid's agents differ in signed radius.
    signed_radii: &'a mut [f32],
    /// The numbers 0, 1, 2 and so on. Broadcasting an index from memory costs less than counting.
    indices: &'a [u32],
    /// Position and velocity again, as one record per candidate. Filled only if the columns cannot be permuted.
    records: &'a mut [[f32; 4]],
    pub(crate) count: usize,
    /// The signed radius of the first candidate.
    signed_radius: f32,
    /// Whether all candidates have the same radius.
    pub(crate) same_radius: bool,
    /// Whether all candidates have the same signed radius.
    pub(crate) same_signed_radius: bool,
}

impl<'a> Candidates<'a> {
    pub(crate) fn new(grid: &'a NeighbourGrid, arena: &'a Bump) -> Self {
        Self {
            arena,
            grid,
            sources: ArenaStack::new(arena, 0),
            motion: Default::default(),
            origins: &mut [],
            signed_radii: &mut [],
            indices: &[],
            records: &mut [],
            count: 0,
            signed_radius: 0.0,
            same_radius: true,
            same_signed_radius: true,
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
        self.signed_radius = self.grid.clusters()[index].signed_radius[0];
        match self.grid.has_same_signed_radius() {
            true => self.copy_sources::<S, true>(simd, low, high),
            false => self.copy_sources::<S, false>(simd, low, high),
        }
        // Pad with positions so far away that they are never chosen as neighbours.
        self.motion[0][self.count..][..LANES].fill(1e18);
        if !self.can_permute::<S>() {
            let count = self.count.div_ceil(LANES);
            let [x, y, velocity_x, velocity_y] = &self.motion;
            let (x, y) = (&x.as_chunks().0[..count], &y.as_chunks().0[..count]);
            let velocity = (&velocity_x.as_chunks().0[..count], &velocity_y.as_chunks().0[..count]);
            let load = |field| Floats::load_array_ref(simd, field);
            for (at, records) in
                self.records.as_chunks_mut::<LANES>().0[..count].iter_mut().enumerate()
            {
                let fields =
                    [load(&x[at]), load(&y[at]), load(&velocity.0[at]), load(&velocity.1[at])];
                let made = to_records(simd, fields);
                *records = std::array::from_fn(|lane| made[lane % 4][lane / 4]);
            }
        }
    }

    /// Copies the agents of the source clusters whose bounding boxes touch the box.
    #[inline(always)]
    fn copy_sources<S: Simd, const UNIFORM: bool>(&mut self, simd: S, low: Vec2, high: Vec2) {
        let (clusters, capacity, width) = (self.grid.clusters(), self.origins.len(), S::f32s::LEN);
        let (first_radius, mut found) = (S::f32s::splat(simd, self.signed_radius), 0);
        let (mut signed_radii_differ, mut radii_differ) = (0, 0);
        let [x, y, velocity_x, velocity_y] = &mut self.motion;
        let (x, y, radii) =
            (&mut x[..capacity], &mut y[..capacity], &mut self.signed_radii[..capacity]);
        let mut columns = [x, y, &mut velocity_x[..capacity], &mut velocity_y[..capacity], radii];
        let slack = if UNIFORM { self.signed_radius.abs() } else { 0.0 };
        let (low, high) = (low - slack, high + slack);
        for &source in &*self.sources {
            let Cluster { x, y, velocity_x, velocity_y, signed_radius, team_bit, .. } =
                &clusters[source as usize];
            for first in (0..LANES).step_by(width) {
                let load = |field: &[f32]| S::f32s::from_slice(simd, &field[first..][..width]);
                let radii = if UNIFORM { first_radius } else { load(signed_radius) };
                let fields = [load(x), load(y), load(velocity_x), load(velocity_y), radii];
                let ([x, y, ..], radius) = (fields, radii.abs());
                let [left, right, bottom, top] = match UNIFORM {
                    true => [x, x, y, y],
                    false => [x - radius, x + radius, y - radius, y + radius],
                };
                let lanes = (right.simd_ge(low.x) & left.simd_le(high.x))
                    & (top.simd_ge(low.y) & bottom.simd_le(high.y))
                    & S::u32s::from_slice(simd, &team_bit[first..][..width]).simd_ne(0);
                let (lanes, origin) = (lanes.to_bitmask(), source * LANES as u32 + first as u32);
                if !UNIFORM {
                    signed_radii_differ |= radii.simd_ne(first_radius).to_bitmask() & lanes;
                    radii_differ |= radius.simd_ne(first_radius.abs()).to_bitmask() & lanes;
                }
                let copied = if UNIFORM { 4 } else { 5 };
                if width == 4 {
                    // SSE2 cannot pack lanes.
                    for lane in set_bits(lanes) {
                        (0..copied).for_each(|at| columns[at][found] = fields[at][lane % 4]);
                        self.origins[found] = origin + lane as u32;
                        found += 1;
                    }
                    continue;
                }
                let slots = found..found + width;
                for at in 0..copied {
                    compress(simd, fields[at], lanes).store_slice(&mut columns[at][slots.clone()]);
                }
                (compress_lane_indices(simd, lanes) + origin).store_slice(&mut self.origins[slots]);
                found += lanes.count_ones() as usize;
            }
        }
        (self.count, self.same_signed_radius, self.same_radius) =
            (found, signed_radii_differ == 0, radii_differ == 0);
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
        if let Some(later) = grid.clusters().get(last + 2) {
            bytemuck::cast_ref::<_, [CacheLine; 8]>(later).iter().for_each(prefetch);
        }
    }

    #[cold]
    fn grow(&mut self) {
        let capacity = ((self.sources.len() + 1) * LANES).next_power_of_two().max(2 * MAX_PERMUTED);
        let arena = self.arena;
        let lines = |numbers| arena.alloc_slice_fill_copy(numbers / LANES, CacheLine::zeroed());
        let column = || -> &'a mut [f32] { bytemuck::cast_slice_mut(lines(capacity)) };
        (self.motion, self.signed_radii) = (std::array::from_fn(|_| column()), column());
        self.origins = bytemuck::cast_slice_mut(column());
        self.indices = arena.alloc_slice_fill_iter(0..capacity as u32);
        self.records = bytemuck::cast_slice_mut(lines(4 * capacity));
    }

    /// The columns of x, y and signed radius. The last is valid only if the grid's agents differ in signed radius.
    #[inline(always)]
    pub(crate) fn discs(&self) -> [&[f32]; 3] {
        [self.motion[0], self.motion[1], self.signed_radii]
    }

    #[inline(always)]
    pub(crate) fn indices(&self) -> &[u32] {
        self.indices
    }

    #[inline(always)]
    fn can_permute<S: Simd>(&self) -> bool {
        has_fast_permute::<S>() && self.count <= MAX_PERMUTED
    }

    /// For each rank in `ranked`, calls `visit` with the matching item of `outputs`, and with the position,
    /// velocity and signed radius of each lane's neighbour of that rank.
    #[inline(always)]
    pub(crate) fn visit_bodies<S: Simd, T>(
        &self,
        simd: S,
        ranked: &[[u32; LANES]],
        outputs: &mut [T],
        mut visit: impl FnMut(&mut T, [Vectors<S>; 2], Floats<S>),
    ) {
        let (first_radius, ranks) =
            (Floats::splat(simd, self.signed_radius), ranked.iter().zip(outputs));
        if self.can_permute::<S>() {
            // A loop for each length of table, so that it is unrolled.
            macro_rules! permute {
                ($parts:literal) => {{
                    let [x, y, velocity_x, velocity_y] = &self.motion;
                    let (x, y) = (table(x, $parts), table(y, $parts));
                    let (velocity_x, velocity_y) =
                        (table(velocity_x, $parts), table(velocity_y, $parts));
                    let radii =
                        (!self.same_signed_radius).then_some(table(self.signed_radii, $parts));
                    for (indices, output) in ranks {
                        let at = Words::load_array_ref(simd, indices);
                        let position = Vectors { x: permute(simd, x, at), y: permute(simd, y, at) };
                        let velocity = Vectors {
                            x: permute(simd, velocity_x, at),
                            y: permute(simd, velocity_y, at),
                        };
                        let radius = if let Some(radii) = radii {
                            permute(simd, radii, at)
                        } else {
                            first_radius
                        };
                        visit(output, [position, velocity], radius);
                    }
                }};
            }
            return match self.count.div_ceil(PERMUTE_WIDTH) {
                ..=2 => permute!(2),
                3 => permute!(3),
                _ => permute!(4),
            };
        }
        // The length is a power of two, so the mask changes no index and removes the bounds checks.
        let last = self.records.len() - 1;
        let (records, radii) = (&self.records[..=last], &self.signed_radii[..=last]);
        for (indices, output) in ranks {
            let at = |lane: usize| indices[lane] as usize & last;
            let [x, y, velocity_x, velocity_y] =
                transpose(simd, std::array::from_fn(|lane| &records[at(lane)]));
            let radius = if self.same_signed_radius {
                first_radius
            } else {
                Floats::from_fn(simd, |lane| radii[at(lane)])
            };
            visit(output, [Vectors { x, y }, Vectors { x: velocity_x, y: velocity_y }], radius);
        }
    }

    #[inline(always)]
    fn origin(&self, index: usize) -> (&Cluster, usize) {
        let origin = self.origins[index] as usize;
        (&self.grid.clusters()[origin / LANES], origin % LANES)
    }

    #[inline(always)]
    pub(crate) fn grid_index(&self, index: usize) -> usize {
        let (cluster, lane) = self.origin(index);
        cluster.grid_index[lane] as usize
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Candidate {
        let signed_radius =
            if self.same_signed_radius { self.signed_radius } else { self.signed_radii[index] };
        Candidate {
            position: Vec2::new(self.motion[0][index], self.motion[1][index]),
            radius: signed_radius.abs(),
            gives_way: signed_radius > 0.0,
            grid_index: self.grid_index(index),
        }
    }

    pub(crate) fn id(&self, index: usize) -> u32 {
        let (cluster, lane) = self.origin(index);
        cluster.id[lane]
    }
}

#[inline(always)]
fn table(column: &[f32], parts: usize) -> &[[f32; PERMUTE_WIDTH]] {
    &column.as_chunks().0[..parts]
}
