//! Sorting agents into the neighbour grid.
//!
//! The sort has two parallel steps that both stay in cache, whatever order the rows are in: each
//! chunk of rows groups itself by strip in a [`SortBucket`], then each strip collects its part of
//! every bucket and sorts it.

use std::ops::Range;

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::neighbour_grid::Strip;
use super::{Body, Cluster, StripLayout};
use crate::math::lanes::{Floats, Mask, dispatch, transpose_wide};
use crate::math::{InstructionSet, LANES, max, min, prefetch_all};

/// The mean number of agents in one bin of the counting sort by x.
const AGENTS_PER_BIN: usize = 2;

/// One agent during the sort: a lane of a [`Cluster`], in the order of its fields.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct SortEntry {
    motion: [f32; 4],
    rest: [f32; 4],
}

impl SortEntry {
    /// The entry of the agent at `grid_index`.
    #[inline(always)]
    pub fn new(Body { position, velocity, radius, id, team_bit }: Body, grid_index: u32) -> Self {
        Self {
            motion: [position.x, position.y, velocity.x, velocity.y],
            rest: bytemuck::cast([radius.to_bits(), id, grid_index, team_bit]),
        }
    }
}

/// One chunk of rows, grouped by strip: the result of the sort's first step.
#[derive(Default)]
pub struct SortBucket {
    /// The grid index at which each strip's agents begin, and one entry for the end.
    starts: Vec<u32>,
    /// The bitwise OR and AND of the chunk's radii. They are equal if all the radii are.
    pub(super) radius_bits: [u32; 2],
}

impl SortBucket {
    /// Groups the rows by strip into `entries`, and writes each row's offset there to `offsets`.
    ///
    /// `first_grid_index` plus an agent's offset is its *grid index*. Arrays that carry data between rows and
    /// clusters use that index, because both sides then access them with good locality.
    #[inline]
    pub fn fill(
        &mut self,
        (set, layout): (InstructionSet, &StripLayout),
        (first_grid_index, entries): (u32, &mut [SortEntry]),
        positions: &[Vec2],
        bodies: impl Iterator<Item = Body>,
        offsets: &mut [u16],
    ) {
        self.starts.clear();
        self.starts.resize(layout.strips() + 2, 0);
        let starts = &mut self.starts[..];
        layout.count(set, positions, offsets, &mut starts[2..]);
        prefix_sum(starts);
        prefetch_all(entries);
        let (mut some, mut all) = (0, u32::MAX);
        for (body, offset) in bodies.zip(offsets) {
            let next = &mut starts[usize::from(*offset) + 1];
            let at = std::mem::replace(next, *next + 1);
            *offset = at as u16;
            (some, all) = (some | body.radius.to_bits(), all & body.radius.to_bits());
            entries[at as usize] = SortEntry::new(body, first_grid_index + at);
        }
        starts.iter_mut().for_each(|start| *start += first_grid_index);
        self.radius_bits = [some, all];
    }

    /// The number of the chunk's agents in each strip.
    pub(super) fn counts(&self) -> impl Iterator<Item = usize> {
        self.starts.iter().zip(&self.starts[1..]).map(|(start, end)| (end - start) as usize)
    }

    #[inline(always)]
    fn grid_indices(&self, strip: usize) -> Range<usize> {
        self.starts[strip] as usize..self.starts[strip + 1] as usize
    }
}

#[inline(always)]
fn prefix_sum(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += *count;
        *count = total;
    }
}

/// The job of sorting one strip: the sort's second step.
pub struct StripSort<'a> {
    pub(super) index: usize,
    pub(super) strip: &'a mut Strip,
    pub(super) clusters: &'a mut [Cluster],
    pub(super) teams: &'a mut [u32],
    pub(super) lefts: &'a mut [f32],
    pub(super) rights: &'a mut [f32],
}

impl StripSort<'_> {
    /// Collects the strip's agents from the `buckets` that were given to
    /// [`NeighbourGrid::sorts`](super::NeighbourGrid::sorts), sorts them and packs them into clusters.
    /// `entries` are those of all buckets, by grid index.
    pub fn run(
        self,
        set: InstructionSet,
        buckets: &[SortBucket],
        entries: &[SortEntry],
        arena: &Bump,
    ) {
        dispatch!(set, simd => self.run_with(simd, buckets, entries, arena));
    }

    #[inline(always)]
    fn run_with<S: Simd>(
        self,
        simd: S,
        buckets: &[SortBucket],
        entries: &[SortEntry],
        arena: &Bump,
    ) {
        let filler = SortEntry::default();
        let bodies = arena.alloc_slice_fill_copy(self.strip.agents, &filler);
        let mut unfilled = &mut *bodies;
        for part in buckets.iter().map(|bucket| &entries[bucket.grid_indices(self.index)]) {
            let slots = unfilled.split_off_mut(..part.len()).unwrap_or_default();
            slots.iter_mut().zip(part).for_each(|(slot, body)| *slot = body);
        }
        let sorted = sort_roughly_by_x(simd, bodies, 4, arena);

        let (mut low, mut high) = (Floats::splat(simd, f32::MAX), Floats::splat(simd, f32::MIN));
        let (mut radius, mut rightmost) = (Floats::splat(simd, 0.0), f32::MIN);
        for (at, members) in sorted.chunks(LANES).enumerate() {
            let [x, y, radii, teams] = self.clusters[at].pack(simd, members);
            (low, high, radius) = (low.min(y), high.max(y), radius.max(radii));
            rightmost = max(x.reduce_max(), rightmost);
            (self.lefts[at], self.rights[at]) = (x.reduce_min(), rightmost);
            self.teams[at] = teams.to_bits().to_array().into_iter().fold(0, |all, bit| all | bit);
        }
        let mut leftmost = f32::MAX;
        for left in self.lefts.iter_mut().rev() {
            leftmost = min(*left, leftmost);
            *left = leftmost;
        }
        let max_radius = radius.reduce_max();
        *self.strip = Strip {
            bottom: low.reduce_min() - max_radius,
            top: high.reduce_max() + max_radius,
            max_radius,
            left: leftmost,
            clusters_per_metre: self.clusters.len() as f32 / (rightmost - leftmost).max(1e-6),
            ..*self.strip
        };
    }
}

impl Cluster {
    /// Fills the cluster from `members`, and returns their x, y, radius and team bit.
    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S, members: &[&SortEntry]) -> [Floats<S>; 4] {
        let padded;
        let lanes: &[&SortEntry; LANES] = match members.try_into() {
            Ok(lanes) => lanes,
            Err(_) => {
                padded = std::array::from_fn(|lane| members[lane.min(members.len() - 1)]);
                &padded
            }
        };
        let [motion, mut rest] = transpose_wide(
            simd,
            #[inline(always)]
            |lane| bytemuck::cast_ref(lanes[lane]),
        );
        rest[3] = Mask::from_bitmask(simd, (1 << members.len()) - 1)
            .select(rest[3], Floats::splat(simd, 0.0));
        let fields: &mut [[f32; LANES]; 8] = bytemuck::cast_mut(self);
        for field in 0..4 {
            motion[field].store_array(&mut fields[field]);
            rest[field].store_array(&mut fields[4 + field]);
        }
        [motion[0], motion[1], rest[0], rest[3]]
    }
}

/// A counting sort on x. A bin that holds more than a cluster is sorted recursively, down to `depth` levels.
/// An imperfect order costs speed, but changes no result.
#[simd]
fn sort_roughly_by_x<'a, S: Simd>(
    simd: S,
    bodies: &[&'a SortEntry],
    depth: u32,
    arena: &'a Bump,
) -> &'a mut [&'a SortEntry] {
    // Holds each agent's x at first, and then its bin.
    let bins =
        arena.alloc_slice_fill_copy(bodies.len().div_ceil(LANES), [bodies[0].motion[0]; LANES]);
    bins.as_flattened_mut().iter_mut().zip(bodies).for_each(|(x, body)| *x = body.motion[0]);
    let (mut left, mut right) = (Floats::splat(simd, f32::MAX), Floats::splat(simd, f32::MIN));
    for x in &*bins {
        let x = Floats::load_array_ref(simd, x);
        (left, right) = (left.min(x), right.max(x));
    }
    let (left, last) = (left.reduce_min(), bodies.len() / AGENTS_PER_BIN);
    let scale = last as f32 / (right.reduce_max() - left).max(1e-6);
    for x in &mut *bins {
        let bin = ((Floats::load_array_ref(simd, x) - left) * scale).min(last as f32);
        Floats::from_bits(bin.to_int::<fearless_simd::i32x16<S>>().cast_unsigned()).store_array(x);
    }
    let bins: &[u32] = bytemuck::cast_slice(&bins.as_flattened()[..bodies.len()]);

    let ends = arena.alloc_slice_fill_copy(last + 2, 0_u32);
    let counts = &mut ends[1..];
    bins.iter().for_each(|&bin| counts[bin as usize] += 1);
    let has_full_bin =
        depth > 1 && ends.iter().fold(0, |largest, &count| count.max(largest)) > LANES as u32;
    prefix_sum(ends);
    let sorted = arena.alloc_slice_copy(bodies);
    for (&body, &bin) in bodies.iter().zip(bins) {
        let end = &mut ends[bin as usize];
        sorted[std::mem::replace(end, *end + 1) as usize] = body;
    }
    let mut start = 0;
    for &end in ends.iter().take(if has_full_bin { last + 1 } else { 0 }) {
        let members = &mut sorted[std::mem::replace(&mut start, end as usize)..end as usize];
        if members.len() > LANES {
            members.copy_from_slice(sort_roughly_by_x(simd, members, depth - 1, arena));
        }
    }
    sorted
}
