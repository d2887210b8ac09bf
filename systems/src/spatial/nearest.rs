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
    BATCH, KeyBuilder, KeyFilter, KeyFormat, NETWORK_NEIGHBOURS, NO_KEY, merge, min_max,
};
use super::{Cluster, CollisionFilter, NeighbourGrid};
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{Floats, Mask, dispatch, lane_indices, max, min};
use crate::math::{InstructionSet, LANES, set_bits};

/// The largest k.
pub const MAX_NEIGHBOURS: usize = 32;

/// How far a search looks, in metres from each lane's centre to a neighbour's edge.
#[derive(Clone, Copy)]
pub(crate) struct SearchRange<S: Simd> {
    /// The nearest neighbours are closer than this.
    pub(crate) limit: Floats<S>,
    /// The candidates include all agents that are closer than this.
    pub(crate) contact: Floats<S>,
    /// A guess of the distance to the k-th neighbour. A wrong guess only costs time.
    pub(crate) hint: Floats<S>,
}

/// A k-nearest-neighbour search for one cluster at a time. It holds its buffers and the result of the last search.
pub(crate) struct NeighbourSearch<'a, S: Simd> {
    pub(crate) candidates: Candidates<'a>,
    filter: CollisionFilter<'a>,
    /// The keys of one hardware register of lanes.
    batches: ArenaStack<'a, [S::u32s; BATCH]>,
    /// For each candidate, the lanes that have it among their nearest.
    taken: ArenaStack<'a, u16>,
    /// The id, lane and grid index of each result of [`Self::others_in_contact`].
    others: ArenaStack<'a, (u32, u32, u32)>,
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
            taken: ArenaStack::new(arena, 0),
            others: ArenaStack::new(arena, (0, 0, 0)),
            ranked: [[0; LANES]; MAX_NEIGHBOURS + 1],
            count: u32x16::splat(simd, 0),
            search_radius: Floats::splat(simd, 0.0),
        }
    }

    /// For each `wanted` lane of cluster `index`, finds the `k` nearest agents in range.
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
        let high_bits = !format.index_mask;
        // Rounding may put the limit a few bits to either side.
        let limit_bits = format.encode_distance(limit).to_bits();
        let (inside, outside) = (
            ((limit_bits - 8) & high_bits).cast_signed(),
            ((limit_bits + 8) & high_bits).cast_signed(),
        );
        let mut count = u32x16::splat(simd, 0);
        let mut undecided = Mask::splat(simd, false);
        let mut key = (u32x16::load_array_ref(simd, &self.ranked[0]) & high_bits).cast_signed();
        for rank in 0..k {
            let next = u32x16::load_array_ref(simd, &self.ranked[rank + 1]) & high_bits;
            let in_range = key.simd_lt(inside);
            undecided |= key.simd_le(outside) & (!in_range | key.simd_eq(next.cast_signed()));
            count -= in_range.to_vector().cast_unsigned();
            let indices = u32x16::load_array_ref(simd, &self.ranked[rank]) & format.index_mask;
            indices.store_array(&mut self.ranked[rank]);
            key = next.cast_signed();
        }
        self.count = wanted.select(count, u32x16::splat(simd, 0));
        for lane in set_bits((undecided & wanted).to_bitmask()) {
            self.rank_exactly(lane, k, limit[lane], reach[lane]);
        }
    }

    /// Whether the edge of each lane's neighbour of `rank`, if it has one, is within `reach`.
    #[inline(always)]
    pub(crate) fn is_within(&self, simd: S, rank: u32, reach: Floats<S>) -> Mask<S> {
        let ([x, y, radius], ranked) = (self.candidates.discs(), &self.ranked[rank as usize]);
        let mut others = [[0.0; LANES]; 3];
        for lane in 0..LANES {
            let index = (ranked[lane] as usize).min(x.len() - 1);
            (others[0][lane], others[1][lane], others[2][lane]) =
                (x[index], y[index], radius[index]);
        }
        let dx = Floats::from_slice(simd, &x[..LANES]) - Floats::load_array(simd, others[0]);
        let dy = Floats::from_slice(simd, &y[..LANES]) - Floats::load_array(simd, others[1]);
        let reach = match self.candidates.same_radius {
            true => reach + self.candidates.get(0).radius,
            false => reach + Floats::load_array(simd, others[2]),
        };
        (dx * dx + dy * dy).simd_lt(reach * reach)
    }

    /// The grid index of the neighbour of `rank` in `lanes`, and the lane's own in the rest.
    #[inline(always)]
    pub(crate) fn grid_indices(&self, simd: S, rank: u32, lanes: Mask<S>) -> [u32; LANES] {
        let ranked = u32x16::load_array_ref(simd, &self.ranked[rank as usize]);
        let own = lane_indices(simd);
        let (indices, all) = (lanes.select(ranked, own).to_array(), self.candidates.grid_indices());
        // The length is a power of two, so the mask changes no index and removes the bounds checks.
        let last = all.len() - 1;
        std::array::from_fn(|lane| all[..=last][indices[lane] as usize & last])
    }

    /// For `lanes`, which each have `k` neighbours: all others whose edges are within `contact`, by id.
    #[simd]
    pub(crate) fn others_in_contact(
        &mut self,
        simd: S,
        k: usize,
        lanes: u64,
        contact: Floats<S>,
    ) -> &[(u32, u32, u32)] {
        let (candidates, [x, y, _]) = (&self.candidates, self.candidates.discs());
        self.taken.clear();
        self.others.clear();
        let taken = self.taken.push_slots(candidates.count);
        taken.fill(0);
        for lane in set_bits(lanes) {
            taken[lane] |= 1 << lane;
            self.ranked[..k].iter().for_each(|rank| taken[rank[lane] as usize] |= 1 << lane);
        }
        let (own_x, own_y) =
            (Floats::from_slice(simd, &x[..LANES]), Floats::from_slice(simd, &y[..LANES]));
        for (index, &taken) in taken.iter().enumerate() {
            let other = candidates.get(index);
            let (dx, dy, reach) =
                (own_x - other.position.x, own_y - other.position.y, contact + other.radius);
            let near = (dx * dx + dy * dy).simd_lt(reach * reach).to_bitmask();
            for lane in set_bits(near & lanes & !u64::from(taken)) {
                if self.filter.can_collide(candidates.get(lane).grid_index, other.grid_index) {
                    self.others.push((candidates.id(index), lane as u32, other.grid_index as u32));
                }
            }
        }
        self.others.sort_unstable();
        &self.others
    }

    /// Leaves each lane's `k + 1` smallest keys in `ranked`. It works on one hardware register of lanes at a
    /// time, so that the keys can stay in registers.
    #[simd]
    fn rank(&mut self, simd: S, cluster: &Cluster, k: usize, format: KeyFormat) {
        let (no_key, filter) = (S::u32s::splat(simd, NO_KEY), self.filter);
        self.batches.clear();
        let batches = self.batches.push_slots(self.candidates.count.div_ceil(BATCH));
        for first in (0..LANES).step_by(S::f32s::LEN) {
            // Sorting and merging in one loop would need more registers than AVX2 has.
            let keys = KeyBuilder::new(simd, &self.candidates, format, cluster, first);
            if filter.heights.len() + filter.layers.len() > 0 {
                let key_filter =
                    KeyFilter::new(simd, filter, &self.candidates, &cluster.grid_index[first..]);
                keys.fill(
                    simd,
                    batches,
                    format.radius.is_some(),
                    #[inline(always)]
                    |batch, keys| key_filter.apply(simd, batch, keys),
                );
            } else if format.radius.is_some() {
                keys.fill(simd, batches, true, |_, _| {});
            } else {
                keys.fill(simd, batches, false, |_, _| {});
            }
            if k <= NETWORK_NEIGHBOURS {
                let mut best = [no_key; NETWORK_NEIGHBOURS + 1];
                best[..BATCH].copy_from_slice(&batches[0]);
                for batch in &batches[1..] {
                    merge::<S>(&mut best, batch);
                }
                store_ranks::<S>(&best, &mut self.ranked, first);
            } else {
                insert_each(simd, batches, k, &mut self.ranked, first);
            }
        }
    }

    /// Ranks one lane's neighbours, which are all within `reach`, by full distance and id.
    #[cold]
    fn rank_exactly(&mut self, lane: usize, k: usize, limit: f32, reach: f32) {
        let own = self.candidates.get(lane);
        let mut best = [(0.0, 0.0, 0, 0); MAX_NEIGHBOURS + 1];
        let mut count = 0;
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
