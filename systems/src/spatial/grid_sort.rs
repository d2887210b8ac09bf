//! Sorting agents into the neighbour grid.
//!
//! The sort has two parallel steps that both stay in cache, whatever order the rows are in: each
//! chunk of rows groups itself by strip in a [`Bucket`], then each strip collects its part of
//! every bucket and sorts it.

use std::ops::Range;

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::neighbour_grid::Strip;
use super::{Body, Cluster, StripLayout};
use crate::math::lanes::{Floats, Mask, dispatch, transpose};
use crate::math::{InstructionSet, LANES, max, min, prefetch_all};

/// The most that one step of the sort by x is meant to hold.
const AGENTS_PER_STEP: usize = 2;

/// One lane of a [`Cluster`], in the order of its fields.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub struct Record {
    motion: [f32; 4],
    rest: [f32; 4],
}

/// How one chunk of rows is grouped by strip.
#[derive(Default)]
pub struct Bucket {
    /// The place at which each strip's bodies begin, and one entry for the end.
    starts: Vec<u32>,
    /// The bits that some of its signed radii have, and that all have.
    pub(super) radius_bits: [u32; 2],
}

impl Bucket {
    /// Groups the rows by strip into `records`, and writes each row's offset there to `offsets`.
    ///
    /// `first_place` plus its offset is an agent's *place*. Arrays that carry data between rows
    /// and clusters are indexed by place, because both sides then find it close together.
    #[inline]
    pub fn fill(
        &mut self,
        (set, layout): (InstructionSet, &StripLayout),
        (first_place, records): (u32, &mut [Record]),
        positions: &[Vec2],
        bodies: impl Iterator<Item = Body>,
        offsets: &mut [u16],
    ) {
        self.starts.clear();
        self.starts.resize(layout.strips() + 2, 0);
        let starts = &mut self.starts[..];
        layout.count(set, positions, offsets, &mut starts[2..]);
        running_total(starts);
        prefetch_all(records);
        let (mut some, mut all) = (0, u32::MAX);
        for (body, offset) in bodies.zip(offsets) {
            let next = &mut starts[usize::from(*offset) + 1];
            let at = std::mem::replace(next, *next + 1);
            *offset = at as u16;
            let Body { position, velocity, signed_radius, id, team_bit } = body;
            (some, all) = (some | signed_radius.to_bits(), all & signed_radius.to_bits());
            records[at as usize] = Record {
                motion: [position.x, position.y, velocity.x, velocity.y],
                rest: bytemuck::cast([signed_radius.to_bits(), id, first_place + at, team_bit]),
            };
        }
        starts.iter_mut().for_each(|start| *start += first_place);
        self.radius_bits = [some, all];
    }

    /// The number of its agents in each strip.
    pub(super) fn counts(&self) -> impl Iterator<Item = usize> {
        self.starts.iter().zip(&self.starts[1..]).map(|(start, end)| (end - start) as usize)
    }

    #[inline(always)]
    fn places(&self, strip: usize) -> Range<usize> {
        self.starts[strip] as usize..self.starts[strip + 1] as usize
    }
}

#[inline(always)]
fn running_total(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += *count;
        *count = total;
    }
}

/// The work of sorting one strip.
pub struct StripSort<'a> {
    pub(super) index: usize,
    pub(super) strip: &'a mut Strip,
    pub(super) clusters: &'a mut [Cluster],
    pub(super) teams: &'a mut [u32],
    pub(super) lefts: &'a mut [f32],
    pub(super) rights: &'a mut [f32],
}

impl StripSort<'_> {
    /// Collects the strip from the buckets that sized it, sorts it and packs its clusters. `records`
    /// are those of all buckets, by place.
    pub fn run(self, set: InstructionSet, buckets: &[Bucket], records: &[Record], arena: &Bump) {
        dispatch!(set, simd => self.run_with(simd, buckets, records, arena));
    }

    #[inline(always)]
    fn run_with<S: Simd>(self, simd: S, buckets: &[Bucket], records: &[Record], arena: &Bump) {
        let nobody = Record::default();
        let bodies = arena.alloc_slice_fill_copy(self.strip.agents, &nobody);
        let mut unfilled = &mut *bodies;
        for part in buckets.iter().map(|bucket| &records[bucket.places(self.index)]) {
            let entries = unfilled.split_off_mut(..part.len()).unwrap_or_default();
            entries.iter_mut().zip(part).for_each(|(entry, body)| *entry = body);
        }
        let sorted = roughly_by_x(simd, bodies, 4, arena);

        let (mut low, mut high) = (Floats::splat(simd, f32::MAX), Floats::splat(simd, f32::MIN));
        let (mut radius, mut rightmost) = (Floats::splat(simd, 0.0), f32::MIN);
        for (at, members) in sorted.chunks(LANES).enumerate() {
            let [x, y, signed_radius, teams] = self.clusters[at].pack(simd, members);
            (low, high, radius) = (low.min(y), high.max(y), radius.max(signed_radius.abs()));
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
    /// Takes in `members`, and returns their x, y, signed radius and the bits of their team.
    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S, members: &[&Record]) -> [Floats<S>; 4] {
        let padded;
        let lanes: &[&Record; LANES] = match members.try_into() {
            Ok(lanes) => lanes,
            Err(_) => {
                padded = std::array::from_fn(|lane| members[lane.min(members.len() - 1)]);
                &padded
            }
        };
        let motion = transpose(simd, std::array::from_fn(|lane| &lanes[lane].motion));
        let mut rest = transpose(simd, std::array::from_fn(|lane| &lanes[lane].rest));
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

/// A counting sort on x. A step that holds more than a cluster is sorted in turn, down to `depth`
/// levels. Only speed depends on the order being right.
#[simd]
fn roughly_by_x<'a, S: Simd>(
    simd: S,
    bodies: &[&'a Record],
    depth: u32,
    arena: &'a Bump,
) -> &'a mut [&'a Record] {
    // They hold each x at first, and then its step.
    let steps =
        arena.alloc_slice_fill_copy(bodies.len().div_ceil(LANES), [bodies[0].motion[0]; LANES]);
    steps.as_flattened_mut().iter_mut().zip(bodies).for_each(|(x, body)| *x = body.motion[0]);
    let (mut left, mut right) = (Floats::splat(simd, f32::MAX), Floats::splat(simd, f32::MIN));
    for x in &*steps {
        let x = Floats::load_array_ref(simd, x);
        (left, right) = (left.min(x), right.max(x));
    }
    let (left, last) = (left.reduce_min(), bodies.len() / AGENTS_PER_STEP);
    let scale = last as f32 / (right.reduce_max() - left).max(1e-6);
    for x in &mut *steps {
        let step = ((Floats::load_array_ref(simd, x) - left) * scale).min(last as f32);
        Floats::from_bits(step.to_int::<fearless_simd::i32x16<S>>().cast_unsigned()).store_array(x);
    }
    let steps: &[u32] = bytemuck::cast_slice(&steps.as_flattened()[..bodies.len()]);

    let ends = arena.alloc_slice_fill_copy(last + 2, 0_u32);
    let counts = &mut ends[1..];
    steps.iter().for_each(|&step| counts[step as usize] += 1);
    let is_lumpy = depth > 1 && ends.iter().fold(0, |most, &count| count.max(most)) > LANES as u32;
    running_total(ends);
    let sorted = arena.alloc_slice_copy(bodies);
    for (&body, &step) in bodies.iter().zip(steps) {
        let end = &mut ends[step as usize];
        sorted[std::mem::replace(end, *end + 1) as usize] = body;
    }
    let mut start = 0;
    for &end in ends.iter().take(if is_lumpy { last + 1 } else { 0 }) {
        let lump = &mut sorted[std::mem::replace(&mut start, end as usize)..end as usize];
        if lump.len() > LANES {
            lump.copy_from_slice(roughly_by_x(simd, lump, depth - 1, arena));
        }
    }
    sorted
}
