//! Finds the agents in a shape, nearest first.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::AgentIndex;
use crate::math::lanes::{Floats, Mask, Vectors, Words, dispatch, packing_order, permute};
use crate::math::{InstructionSet, LANES, Vec2, Vec3, set_bits, sweep_through_disc};
use crate::spatial::Cluster;

/// A search for the nearest that finds too few looks this many times as far next.
const WIDENING: f32 = 2.5;
/// A sweep is searched in pieces of this many spacings, but in no more than so many.
const PIECE_SPACINGS: f32 = 8.0;
const MAX_PIECES: f32 = 1024.0;
/// Up to this many hits are sorted by counting, which takes no branch.
const MAX_COUNTED: usize = 8 * LANES;

/// The space that a query covers, from its origin.
#[derive(Clone, Copy, Debug)]
pub enum QueryShape {
    /// The centres within so many metres, in a cone.
    Sector {
        /// Metres.
        range: f32,
        /// The cone's axis, of unit length.
        axis: Vec2,
        /// The cosine of half the cone's angle; below -1 for all round.
        cosine: f32,
    },
    /// The centres between a low and a high corner.
    Box(Vec2, Vec2),
    /// The bodies that a ball touches on its way.
    Sweep {
        /// Where its way ends.
        to: Vec3,
        /// Metres; 0 for a ray.
        radius: f32,
        /// The metres for which a body reaches up from its position; `None` for its radius, up and down.
        body_height: Option<f32>,
    },
}

/// One question to an [`AgentIndex`].
#[derive(Clone, Copy, Debug)]
pub struct AgentQuery {
    /// Where distances are measured from. With a z of NaN they are measured from above.
    pub origin: Vec3,
    /// Where to look.
    pub shape: QueryShape,
    /// The bits of the teams to find.
    pub teams: u32,
    /// The lowest and the highest z to find.
    pub heights: [f32; 2],
    /// The slot of an id to leave out.
    pub except: Option<u32>,
    /// The most agents to find.
    pub limit: usize,
}

/// The answer to a query: entries of the index, with their distances. Its memory is reused.
#[derive(Default)]
pub struct Found {
    /// Both have room for a cluster more than `count`.
    distances: Vec<f32>,
    entries: Vec<u32>,
    count: usize,
    keys: Vec<(u64, u32)>,
}

impl Found {
    /// The entries, by distance and then by id.
    #[inline]
    pub fn entries(&self) -> &[u32] {
        &self.entries[..self.count]
    }

    /// The metres to each.
    #[inline]
    pub fn distances(&self) -> &[f32] {
        &self.distances[..self.count]
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if self.entries.len() < self.count + 2 * LANES {
            self.distances.resize(2 * self.count + MAX_COUNTED, 0.0);
            self.entries.resize(self.distances.len(), 0);
        }
    }

    #[inline(always)]
    fn push(&mut self, entry: usize, distance: f32) {
        self.make_room();
        (self.entries[self.count], self.distances[self.count]) = (entry as u32, distance);
        self.count += 1;
    }

    /// Appends some `lanes` of a cluster.
    #[inline(always)]
    fn push_lanes<S: Simd>(&mut self, simd: S, cluster: usize, lanes: u64, distances: Floats<S>) {
        let (width, distances) = (S::f32s::LEN, distances.to_array());
        if width == 4 {
            // SSE2 cannot pack lanes.
            return set_bits(lanes)
                .for_each(|lane| self.push(cluster * LANES + lane, distances[lane]));
        }
        self.make_room();
        for first in (0..LANES).step_by(width) {
            let (lanes, slots) =
                (lanes >> first & ((1 << width) - 1), self.count..self.count + width);
            let order = packing_order(simd, lanes);
            permute(simd, S::f32s::from_slice(simd, &distances[first..][..width]), order)
                .store_slice(&mut self.distances[slots.clone()]);
            (order + (cluster * LANES + first) as u32).store_slice(&mut self.entries[slots]);
            self.count += lanes.count_ones() as usize;
        }
    }

    /// Puts each hit from `first` on after those that are nearer. Returns false, and changes nothing, if two are tied.
    #[inline(always)]
    fn sort_by_counting<S: Simd>(&mut self, simd: S, first: usize) -> bool {
        let count = self.count - first;
        let (distances, entries) = (&mut self.distances[first..], &mut self.entries[first..]);
        let (mut ranks, mut old) = ([0; MAX_COUNTED], [[0; MAX_COUNTED]; 2]);
        for start in (0..count).step_by(LANES) {
            let own = Floats::from_slice(simd, &distances[start..][..LANES]);
            let mut rank = Words::splat(simd, 0);
            for &other in &distances[..count] {
                rank = own.simd_gt(other).select(rank + 1, rank);
            }
            rank.store_slice(&mut ranks[start..][..LANES]);
            own.to_bits().store_slice(&mut old[0][start..][..LANES]);
            old[1][start..][..LANES].copy_from_slice(&entries[start..][..LANES]);
        }
        if ranks[..count].iter().sum::<u32>() as usize != count * (count - 1) / 2 {
            return false;
        }
        for ((&rank, &distance), &entry) in ranks[..count].iter().zip(&old[0]).zip(&old[1]) {
            (distances[rank as usize], entries[rank as usize]) = (f32::from_bits(distance), entry);
        }
        true
    }

    /// Sorts the hits from `first` on, and keeps at least the `wanted` nearest of them.
    fn sort_by_keys(&mut self, index: &AgentIndex, first: usize, wanted: usize) {
        // Floats that are not negative sort like their bits.
        let key = |(distance, &entry): (&f32, &u32)| {
            (u64::from(distance.to_bits()) << 32 | u64::from(index.slot(entry)), entry)
        };
        self.keys.clear();
        self.keys
            .extend(self.distances[first..self.count].iter().zip(&self.entries[first..]).map(key));
        if wanted < self.keys.len() {
            self.keys.select_nth_unstable(wanted);
            self.keys.truncate(wanted);
        }
        self.keys.sort_unstable_by_key(|key| key.0);
        for (at, &(key, entry)) in (first..).zip(&self.keys) {
            (self.distances[at], self.entries[at]) = (f32::from_bits((key >> 32) as u32), entry);
        }
        self.count = first + self.keys.len();
    }
}

/// A further test of a hit, given its entry and its distance.
pub type HitFilter<'a> = &'a dyn Fn(u32, f32) -> bool;

impl AgentIndex {
    /// Answers a query. The `filter` is asked nearest first, and only until there are enough.
    pub fn find(
        &self,
        set: InstructionSet,
        query: &AgentQuery,
        filter: Option<HitFilter<'_>>,
        found: &mut Found,
    ) {
        found.count = 0;
        dispatch!(set, simd => {
            // Each round adds hits that are all beyond those of the rounds before.
            let (mut round, mut inner, mut is_last) = (0, -1.0, false);
            while found.count < query.limit && !is_last {
                let first = found.count;
                is_last = match query.shape {
                    QueryShape::Sector { range, axis, cosine } => {
                        let guess = self.spacing * (query.limit as f32 + 4.0).sqrt() * 0.7;
                        let outer = range.min(if round == 0 { guess } else { WIDENING * inner });
                        self.collect_sector(simd, query, [inner, outer], (axis, cosine), found);
                        inner = outer;
                        outer == range
                    }
                    QueryShape::Box(low, high) => {
                        self.collect_box(simd, query, (low, high), found);
                        true
                    }
                    QueryShape::Sweep { to, radius, body_height } => {
                        self.collect_piece(simd, query, (to, radius, body_height), round, found)
                    }
                };
                round += 1;
                let is_sorted = match found.count - first {
                    0 | 1 => true,
                    count => count <= MAX_COUNTED && found.sort_by_counting(simd, first),
                };
                if !is_sorted {
                    found.sort_by_keys(self, first, filter.map_or(query.limit - first, |_| usize::MAX));
                }
                if let Some(filter) = filter {
                    for at in first..std::mem::replace(&mut found.count, first) {
                        let (entry, distance) = (found.entries[at], found.distances[at]);
                        if found.count < query.limit && filter(entry, distance) {
                            found.push(entry as usize, distance);
                        }
                    }
                }
            }
        });
        found.count = found.count.min(query.limit);
    }

    /// Calls `visit` for each cluster that may touch a box, with the lanes of the right teams and heights, their
    /// offsets from the origin, and their distances.
    #[inline(always)]
    fn visit<S: Simd>(
        &self,
        simd: S,
        query: &AgentQuery,
        (low, high): (Vec2, Vec2),
        mut visit: impl FnMut((usize, &Cluster), Mask<S>, Vectors<S>, Floats<S>),
    ) {
        let (low, high) = self.grid.with_slack(low, high);
        self.grid.visit_cluster_ranges(
            simd,
            low,
            high,
            #[inline(always)]
            |run| self.visit_run(simd, query, run, &mut visit),
        );
        self.visit_run(simd, query, self.sorted..self.grid.clusters.len(), &mut visit);
    }

    #[inline(always)]
    fn visit_run<S: Simd>(
        &self,
        simd: S,
        query: &AgentQuery,
        clusters: Range<usize>,
        visit: &mut impl FnMut((usize, &Cluster), Mask<S>, Vectors<S>, Floats<S>),
    ) {
        for (at, cluster) in clusters.clone().zip(&self.grid.clusters[clusters]) {
            let offset = Vectors::load(simd, &cluster.x, &cluster.y)
                - Vectors::splat(simd, query.origin.truncate());
            let mut lanes =
                (Words::load_array_ref(simd, &cluster.team_bit) & query.teams).simd_ne(0);
            if let Some(slot) = query.except {
                lanes &= Words::load_array_ref(simd, &cluster.id).simd_ne(slot);
            }
            let mut distance2 = offset.dot(offset);
            if let Some(heights) = self.heights.get(at * LANES..(at + 1) * LANES) {
                let z = Floats::from_slice(simd, heights);
                lanes &= z.simd_ge(query.heights[0]) & z.simd_le(query.heights[1]);
                if !query.origin.z.is_nan() {
                    distance2 += (z - query.origin.z) * (z - query.origin.z);
                }
            }
            visit((at, cluster), lanes, offset, distance2.sqrt());
        }
    }

    /// Appends the centres in a cone that are beyond `inner` metres and within `outer`.
    #[inline(always)]
    fn collect_sector<S: Simd>(
        &self,
        simd: S,
        query: &AgentQuery,
        [inner, outer]: [f32; 2],
        (axis, cosine): (Vec2, f32),
        found: &mut Found,
    ) {
        let centre = query.origin.truncate();
        self.visit(
            simd,
            query,
            (centre - outer, centre + outer),
            #[inline(always)]
            |(at, _), mut lanes, offset, distance| {
                lanes &= distance.simd_le(outer) & distance.simd_gt(inner);
                if cosine >= -1.0 {
                    lanes &=
                        offset.dot(Vectors::splat(simd, axis)).simd_ge(offset.length() * cosine);
                }
                found.push_lanes(simd, at, lanes.to_bitmask(), distance);
            },
        );
    }

    #[inline(always)]
    fn collect_box<S: Simd>(
        &self,
        simd: S,
        query: &AgentQuery,
        (low, high): (Vec2, Vec2),
        found: &mut Found,
    ) {
        self.visit(
            simd,
            query,
            (low, high),
            #[inline(always)]
            |(at, cluster), lanes, _, distance| {
                let Vectors { x, y } = Vectors::load(simd, &cluster.x, &cluster.y);
                let inside =
                    x.simd_ge(low.x) & x.simd_le(high.x) & y.simd_ge(low.y) & y.simd_le(high.y);
                found.push_lanes(simd, at, (lanes & inside).to_bitmask(), distance);
            },
        );
    }

    /// Appends the bodies that a sweep first touches in one `piece` of its way. Returns whether that is the last.
    #[inline(always)]
    fn collect_piece<S: Simd>(
        &self,
        simd: S,
        query: &AgentQuery,
        (to, radius, body_height): (Vec3, f32, Option<f32>),
        piece: u32,
        found: &mut Found,
    ) -> bool {
        let (from, rise) = (query.origin, to.z - query.origin.z);
        let step = (to - from).truncate();
        let length = step.extend(if rise.is_nan() { 0.0 } else { rise }).length();
        let pieces =
            (step.length() / (PIECE_SPACINGS * self.spacing)).ceil().clamp(1.0, MAX_PIECES);
        let [a, b] =
            [-0.01, 1.01].map(|end| from.truncate() + step * ((piece as f32 + end) / pieces));
        let side = Vectors::splat(simd, step.normalize_or_zero().perp());
        let first_touch = |entry: usize| {
            let (place, size) = self.body(entry as u32);
            let [mut enter, mut leave] =
                sweep_through_disc((place - from).truncate(), step, size + radius)?;
            if !rise.is_nan() {
                let [down, up] = body_height.map_or([size; 2], |height| [0.0, height]);
                let [low, high] =
                    [place.z - down - radius - from.z, place.z + up + radius - from.z];
                if rise != 0.0 {
                    let [a, b] = [low / rise, high / rise];
                    (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
                } else if low > 0.0 || high < 0.0 {
                    return None;
                }
            }
            let share = if enter > 0.0 { enter } else { 0.0 };
            (share <= leave.min(1.0)).then_some(share)
        };
        self.visit(
            simd,
            query,
            (a.min(b) - radius, a.max(b) + radius),
            #[inline(always)]
            |(at, cluster), lanes, offset, _| {
                // With a margin for rounding, since the exact test follows.
                let reach =
                    Floats::load_array_ref(simd, &cluster.radius) + (radius + 1e-3 + 1e-6 * length);
                for lane in set_bits((lanes & offset.dot(side).abs().simd_le(reach)).to_bitmask()) {
                    let is_in_piece =
                        |share: &f32| (share * pieces).min(pieces - 1.0) as u32 == piece;
                    if let Some(share) = first_touch(at * LANES + lane).filter(is_in_piece) {
                        found.push(at * LANES + lane, share * length);
                    }
                }
            },
        );
        piece + 1 >= pieces as u32
    }
}
