//! The k nearest neighbours of sixteen agents at once.
//!
//! Neighbours are ranked by the distance from the agent's centre to their *edge*, so that small bodies never
//! crowd out a large one close by. Ties go by the distance to their centre, and then by id. The answer is
//! exact, so it does not depend on how agents fall into clusters.

use bumpalo::Bump;
use fearless_simd::{prelude::*, u32x16};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::candidates::Candidates;
use super::sort_keys::{
    BATCH, KeyBuilder, KeyFilter, KeyFormat, NO_KEY, min_max, smallest_eleven, smallest_seven,
};
use super::{Cluster, CollisionFilter, NeighbourGrid};
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{Floats, Mask, dispatch, lane_indices, look_up, max, min};
use crate::math::{InstructionSet, LANES, set_bits};

/// The largest k.
pub const MAX_NEIGHBOURS: usize = 32;

/// How far a search looks, in metres from each lane's centre to a neighbour's edge.
#[derive(Clone, Copy)]
pub(crate) struct SearchRange<S: Simd> {
    /// The nearest neighbours are closer than this.
    pub(crate) limit: Floats<S>,
    /// All agents that are closer than this are found.
    pub(crate) contact: Floats<S>,
    /// A guess of the distance to the k-th neighbour. A wrong guess only costs time.
    pub(crate) hint: Floats<S>,
}

/// An agent, and the lanes of a cluster that it is near.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(2))]
pub(crate) struct Sighting {
    pub(crate) grid_index: u32,
    pub(crate) lanes: u16,
}

/// A k-nearest-neighbour search for one cluster at a time. It holds its buffers and the result of the last search.
pub(crate) struct NeighbourSearch<'a, S: Simd> {
    pub(crate) candidates: Candidates<'a>,
    filter: CollisionFilter<'a>,
    /// The keys of one hardware register of lanes.
    batches: ArenaStack<'a, [S::u32s; BATCH]>,
    /// Each candidate's keys.
    keys: ArenaStack<'a, [[u32; LANES]; BATCH]>,
    /// The agents that are in contact range without being among the nearest, in no fixed order.
    pub(crate) others: ArenaStack<'a, Sighting>,
    /// Per rank, nearest first: each lane's neighbour as an index into `candidates`. While
    /// searching these are keys: the distance in the high bits and the index in the low ones.
    pub(crate) ranked: [[u32; LANES]; MAX_NEIGHBOURS + 1],
    /// The number of neighbours that each lane has.
    pub(crate) count: u32x16<S>,
    /// A distance that covers each lane's neighbours, which is the best hint for the next search.
    pub(crate) search_radius: Floats<S>,
}

impl<'a, S: Simd> NeighbourSearch<'a, S> {
    #[inline(always)]
    pub(crate) fn new(
        simd: S,
        grid: &'a NeighbourGrid,
        filter: CollisionFilter<'a>,
        arena: &'a Bump,
    ) -> Self {
        Self {
            candidates: Candidates::new(grid, arena),
            filter,
            batches: ArenaStack::new(arena, [S::u32s::splat(simd, 0); BATCH]),
            keys: ArenaStack::new(arena, [[0; LANES]; BATCH]),
            others: ArenaStack::new(arena, Sighting::default()),
            ranked: [[0; LANES]; MAX_NEIGHBOURS + 1],
            count: u32x16::splat(simd, 0),
            search_radius: Floats::splat(simd, 0.0),
        }
    }

    /// For each `wanted` lane of cluster `index`, finds the `k` nearest agents in range, and all others in contact range.
    #[simd]
    pub(crate) fn search(
        &mut self,
        simd: S,
        grid: &NeighbourGrid,
        index: usize,
        k: usize,
        wanted: Mask<S>,
        SearchRange { limit, contact, hint }: SearchRange<S>,
    ) {
        let cluster = &grid.clusters()[index];
        let x = Floats::load_array_ref(simd, &cluster.x);
        let y = Floats::load_array_ref(simd, &cluster.y);
        let zero = Floats::splat(simd, 0.0);
        let mut reach = wanted.select(max(min(hint, limit), contact), zero);
        let (mut format, mut kth);
        // The k-th distance among too few candidates is an upper bound, so a second round is exact.
        let mut rounds_left = 2;
        loop {
            let low = Vec2::new((x - reach).reduce_min(), (y - reach).reduce_min());
            let high = Vec2::new((x + reach).reduce_max(), (y + reach).reduce_max());
            self.candidates.collect(simd, index, low, high);
            let index_mask = (self.candidates.count.next_power_of_two().max(BATCH) - 1) as u32;
            let radius = self.candidates.same_radius.then(|| cluster.radius[0]);
            format = KeyFormat { bias: grid.max_radius() + 0.01, index_mask, radius };
            self.rank(simd, cluster, k, format);

            kth = format.decode_distance(u32x16::load_array_ref(simd, &self.ranked[k - 1]));
            reach = wanted.select(max(min(kth, limit), contact), zero);
            let covered = (x - reach).simd_ge(low.x)
                & (x + reach).simd_le(high.x)
                & (y - reach).simd_ge(low.y)
                & (y + reach).simd_le(high.y);
            rounds_left -= 1;
            if covered.all_true() || rounds_left == 0 {
                break;
            }
        }
        self.search_radius = min(max(kth, zero), limit);

        // Keys keep only the high bits of a distance. Where those cannot decide, rank exactly.
        let ([inside, outside], [touching, clear]) = (format.bounds(limit), format.bounds(contact));
        let (mut count, mut undecided) = (u32x16::splat(simd, 0), Mask::splat(simd, false));
        let [last, next] = [k - 1, k].map(
            #[inline(always)]
            |rank| u32x16::load_array_ref(simd, &self.ranked[rank]).cast_signed(),
        );
        let mut key = u32x16::load_array_ref(simd, &self.ranked[0]);
        for rank in 0..k {
            let next = u32x16::load_array_ref(simd, &self.ranked[rank + 1]);
            let (in_range, is_tied) = (
                key.cast_signed().simd_lt(inside),
                (key | format.index_mask).simd_eq(next | format.index_mask),
            );
            undecided |= key.cast_signed().simd_le(outside) & (!in_range | is_tied);
            count -= in_range.to_vector().cast_unsigned();
            (key & format.index_mask).store_array(&mut self.ranked[rank]);
            key = next;
        }
        self.count = wanted.select(count, u32x16::splat(simd, 0));
        self.others.clear();
        let has_others = wanted & next.simd_le(clear);
        if has_others.any_true() {
            let keys = &self.keys.as_flattened()[..self.candidates.count];
            let (others, mut found) = (self.others.push_slots(keys.len()), 0);
            let (last, mut least_beyond) =
                (has_others.select(last, clear), u32x16::splat(simd, u32::MAX));
            for (key, &grid_index) in keys.iter().zip(self.candidates.grid_indices()) {
                let key = u32x16::load_array_ref(simd, key).cast_signed();
                let lanes = (key.simd_gt(last) & key.simd_lt(touching)).to_bitmask() as u16;
                least_beyond = least_beyond.min((key - touching).cast_unsigned());
                others[found] = Sighting { grid_index, lanes };
                found += usize::from(lanes != 0);
            }
            self.others.truncate(found);
            undecided |= has_others & least_beyond.simd_le((clear - touching).cast_unsigned());
        }
        for lane in set_bits((undecided & wanted).to_bitmask()) {
            self.rank_exactly(lane, k, [limit[lane], contact[lane]], reach[lane]);
        }
    }

    /// The grid index of the neighbour of `rank` in `lanes`, and the lane's own in the rest.
    #[inline(always)]
    pub(crate) fn grid_indices(&self, simd: S, rank: u32, lanes: Mask<S>) -> [u32; LANES] {
        let ranked = u32x16::load_array_ref(simd, &self.ranked[rank as usize]);
        let indices = lanes.select(ranked, lane_indices(simd));
        look_up(simd, self.candidates.grid_indices(), self.candidates.count, indices)
    }

    /// Leaves each lane's `k + 1` smallest keys in `ranked`. It works on one hardware register of lanes at a
    /// time, so that the keys can stay in registers.
    #[simd]
    fn rank(&mut self, simd: S, cluster: &Cluster, k: usize, format: KeyFormat) {
        let filter = self.filter;
        self.keys.clear();
        self.batches.clear();
        let batches = self.batches.push_slots(self.candidates.count.div_ceil(BATCH));
        let unsorted = self.keys.push_slots(batches.len());
        for first in (0..LANES).step_by(S::f32s::LEN) {
            // Sorting and merging in one loop would need more registers than AVX2 has.
            let keys = KeyBuilder::new(simd, &self.candidates, format, cluster, first);
            if filter.heights.len() + filter.layers.len() > 0 {
                let key_filter =
                    KeyFilter::new(simd, filter, &self.candidates, &cluster.grid_index[first..]);
                keys.fill(
                    simd,
                    (unsorted, batches),
                    format.radius.is_some(),
                    #[inline(always)]
                    |batch, keys| key_filter.apply(simd, batch, keys),
                );
            } else if format.radius.is_some() {
                keys.fill(simd, (unsorted, batches), true, |_, _| {});
            } else {
                keys.fill(simd, (unsorted, batches), false, |_, _| {});
            }
            // One key more than is asked for shows a tie for the last rank.
            match k {
                ..7 => store_ranks::<S>(&smallest_seven::<S>(batches), &mut self.ranked, first),
                7..11 => store_ranks::<S>(&smallest_eleven(simd, batches), &mut self.ranked, first),
                _ => insert_each(simd, batches, k, &mut self.ranked, first),
            }
        }
    }

    /// Ranks one lane's neighbours, which are all within `reach`, by full distance and id.
    #[cold]
    fn rank_exactly(&mut self, lane: usize, k: usize, [limit, contact]: [f32; 2], reach: f32) {
        let own = self.candidates.get(lane);
        let mut best = [(0.0, 0.0, 0, 0); MAX_NEIGHBOURS + 1];
        let mut count = 0;
        self.others.iter_mut().for_each(|other| other.lanes &= !(1 << lane));
        for index in 0..self.candidates.count {
            let candidate = self.candidates.get(index);
            let squared = candidate.position.distance_squared(own.position);
            let edge = squared.sqrt() - candidate.radius;
            if edge > reach
                || edge >= limit
                || index == lane
                || !self.filter.can_collide(own.grid_index, candidate.grid_index)
            {
                continue;
            }
            let (entry, mut at) = ((edge, squared, self.candidates.id(index), index as u32), count);
            while at > 0 && entry < best[at - 1] {
                best[at] = best[at - 1];
                at -= 1;
            }
            best[at] = entry;
            if count == k && best[k].0 < contact {
                self.others.push(Sighting {
                    grid_index: self.candidates.grid_indices()[best[k].3 as usize],
                    lanes: 1 << lane,
                });
            }
            count = k.min(count + 1);
        }
        for (rank, &(.., index)) in self.ranked.iter_mut().zip(&best[..count]) {
            rank[lane] = index;
        }
        self.count[lane] = count as u32;
    }
}

/// An insertion sort, for more neighbours than the sorting network holds. Inlining it would slow every search.
#[simd]
#[inline(never)]
fn insert_each<S: Simd>(
    simd: S,
    batches: &[[S::u32s; BATCH]],
    k: usize,
    ranked: &mut [[u32; LANES]],
    first_lane: usize,
) {
    let mut best = [S::u32s::splat(simd, NO_KEY); MAX_NEIGHBOURS + 1];
    for mut key in batches.as_flattened().iter().copied() {
        for kept in &mut best[..=k] {
            (*kept, key) = min_max::<S>(*kept, key);
        }
    }
    store_ranks::<S>(&best, ranked, first_lane);
}

#[inline(always)]
fn store_ranks<S: Simd>(keys: &[S::u32s], ranked: &mut [[u32; LANES]], first_lane: usize) {
    for (key, rank) in keys.iter().zip(ranked) {
        key.store_slice(&mut rank[first_lane..][..S::u32s::LEN]);
    }
}

/// Runs the search alone, for tests and benchmarks. Calls `visit` with each agent's id and the ids of its
/// neighbours, nearest first.
pub fn visit_neighbours(
    set: InstructionSet,
    grid: &NeighbourGrid,
    k: usize,
    (limit, hint): (f32, f32),
    mut visit: impl FnMut(u32, &mut dyn Iterator<Item = u32>),
) {
    let arena = Bump::new();
    dispatch!(set, simd => {
        let mut nearest = NeighbourSearch::new(simd, grid, CollisionFilter::default(), &arena);
        let [limit, contact, hint] = [limit, 0.0, hint].map(|metres| Floats::splat(simd, metres));
        for (index, cluster) in grid.clusters().iter().enumerate() {
            let wanted = Mask::from_bitmask(simd, (1 << cluster.len()) - 1);
            nearest.search(simd, grid, index, k, wanted, SearchRange { limit, contact, hint });
            for lane in 0..cluster.len() {
                let ranks = nearest.ranked[..nearest.count[lane] as usize].iter();
                visit(cluster.id[lane], &mut ranks.map(|rank| nearest.candidates.id(rank[lane] as usize)));
            }
        }
    });
}
