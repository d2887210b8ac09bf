//! The k nearest neighbours of sixteen agents at once.
//!
//! Neighbours rank by the distance from the agent's centre to their *edge*, so that a large body
//! close by is never crowded out by small ones, then by that to their centre, and then by id. The
//! answer is exact, and so the same however agents fall into clusters.

use bumpalo::Bump;
use fearless_simd::{prelude::*, u32x16};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::candidates::{Candidate, Candidates};
use super::{Cluster, NeighbourGrid, Sieve};
use crate::math::lanes::{Floats, Mask, dispatch, min};
use crate::math::{InstructionSet, LANES, set_bits};

/// The largest k.
pub const MAX_NEIGHBOURS: usize = 32;
/// The largest k whose keys, with the one more that reveals a tie, fit the sorting network.
const NETWORK_NEIGHBOURS: usize = 10;
/// Candidates that are sorted among themselves before they are merged with the nearest so far.
const BATCH: usize = 8;
/// Sorts after every real key, as an integer and as a float. Its index bits are zero.
const NO_KEY: u32 = 0x7F00_0000;

/// The search's buffers and its latest answer.
pub(crate) struct Nearest<'a, S: Simd> {
    pub(crate) candidates: Candidates<'a>,
    sieve: Sieve<'a>,
    /// Per rank, nearest first: each lane's neighbour as an index into `candidates`. While
    /// searching these are keys: the distance in the high bits and the index in the low ones.
    pub(crate) ranked: [[u32; LANES]; MAX_NEIGHBOURS + 1],
    /// How many ranks hold a neighbour of each lane.
    pub(crate) count: u32x16<S>,
    /// A distance that takes in each lane's neighbours: the best hint for the next search.
    pub(crate) reach: Floats<S>,
}

/// What turns a distance and a candidate's index into one sortable number.
#[derive(Clone, Copy)]
struct KeyFormat {
    /// Makes every edge distance a positive, normal float, whose bits sort like its value.
    bias: f32,
    index_mask: u32,
    /// If all have one radius, that: keys then hold squared distances to centres, which need no root.
    radius: Option<f32>,
}

impl KeyFormat {
    /// What keeps a squared distance a normal float, where keys are compared as floats.
    const LEAST: f32 = 1e-20;

    #[inline(always)]
    fn of_edge<S: Simd>(self, edge: Floats<S>) -> Floats<S> {
        match self.radius {
            Some(radius) => (edge + radius) * (edge + radius),
            None => edge + self.bias,
        }
    }

    /// No less than the distance to the edge that `key` stands for.
    #[inline(always)]
    fn to_edge<S: Simd>(self, key: u32x16<S>) -> Floats<S> {
        let above = Floats::from_bits((key | self.index_mask) + 8);
        match self.radius {
            Some(radius) => above.sqrt() - radius,
            None => above - self.bias,
        }
    }
}

impl<'a, S: Simd> Nearest<'a, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, grid: &'a NeighbourGrid, sieve: Sieve<'a>, arena: &'a Bump) -> Self {
        Self {
            candidates: Candidates::new(grid, arena),
            sieve,
            ranked: [[0; LANES]; MAX_NEIGHBOURS + 1],
            count: u32x16::splat(simd, 0),
            reach: Floats::splat(simd, 0.0),
        }
    }

    /// Finds for each lane in `wanted` of cluster `index` the `k` nearest agents whose edges are
    /// closer than `limit`. `hint` guesses how far the k-th is; a wrong one only costs time.
    #[simd]
    #[expect(clippy::too_many_arguments, reason = "each is a different input of one query")]
    pub(crate) fn search(
        &mut self,
        simd: S,
        grid: &NeighbourGrid,
        index: usize,
        k: usize,
        wanted: Mask<S>,
        limit: Floats<S>,
        hint: Floats<S>,
    ) {
        let cluster = &grid.clusters()[index];
        let x = Floats::load_array_ref(simd, &cluster.x);
        let y = Floats::load_array_ref(simd, &cluster.y);
        let zero = Floats::splat(simd, 0.0);
        let mut reach = wanted.select(min(hint, limit), zero);
        let mut format;
        // The k-th distance among too few candidates is an upper bound, so a second round is exact.
        let mut rounds_left = 2;
        loop {
            let low = Vec2::new((x - reach).reduce_min(), (y - reach).reduce_min());
            let high = Vec2::new((x + reach).reduce_max(), (y + reach).reduce_max());
            self.candidates.collect(simd, index, low, high);
            let index_mask = (self.candidates.found.next_power_of_two().max(BATCH) - 1) as u32;
            let radius = self.candidates.one_size.then(|| cluster.signed_radius[0].abs());
            format = KeyFormat { bias: grid.max_radius() + 0.01, index_mask, radius };
            self.rank(simd, cluster, k, format);

            let kth = format.to_edge(u32x16::load_array_ref(simd, &self.ranked[k - 1]));
            reach = wanted.select(min(kth.max(zero), limit), zero);
            let covered = (x - reach).simd_ge(low.x)
                & (x + reach).simd_le(high.x)
                & (y - reach).simd_ge(low.y)
                & (y + reach).simd_le(high.y);
            rounds_left -= 1;
            if covered.all_true() || rounds_left == 0 {
                break;
            }
        }
        self.reach = reach;

        // Keys keep only the high bits of a distance. Where those cannot decide, rank exactly.
        let high_bits = !format.index_mask;
        // Rounding may put the limit a few bits to either side.
        let limit_bits = format.of_edge(limit).to_bits();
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

    /// The neighbours of one lane, nearest first.
    #[inline(always)]
    pub(crate) fn of_lane(&self, lane: usize) -> impl Iterator<Item = Candidate> + Clone {
        let (ranks, candidates) = (&self.ranked[..self.count[lane] as usize], &self.candidates);
        ranks.iter().map(move |rank| candidates.get(rank[lane] as usize))
    }

    /// Leaves each lane's `k + 1` smallest keys in `ranked`. It takes one hardware register of
    /// lanes at a time, so that the keys can stay in registers.
    #[simd]
    fn rank(&mut self, simd: S, cluster: &Cluster, k: usize, format: KeyFormat) {
        let batches = self.candidates.found.div_ceil(BATCH);
        let no_key = S::u32s::splat(simd, NO_KEY);
        for first in (0..LANES).step_by(S::f32s::LEN) {
            let keys = Keys::new(simd, (&self.candidates, self.sieve), format, cluster, first);
            if k <= NETWORK_NEIGHBOURS {
                let (mut best, mut next) =
                    ([no_key; NETWORK_NEIGHBOURS + 1], keys.of_batch(simd, 0));
                for later in 1..=batches {
                    // One batch ahead, so that square roots do not hold up the network.
                    let batch = next;
                    if later < batches {
                        next = keys.of_batch(simd, later);
                    }
                    merge::<S>(&mut best, batch);
                }
                store_ranks::<S>(&best, &mut self.ranked, first);
            } else {
                let mut best = [no_key; MAX_NEIGHBOURS + 1];
                for batch in 0..batches {
                    for mut key in keys.of_batch(simd, batch) {
                        for kept in &mut best[..=k] {
                            (*kept, key) = ordered::<S>(*kept, key);
                        }
                    }
                }
                store_ranks::<S>(&best, &mut self.ranked, first);
            }
        }
    }

    /// Ranks one lane's neighbours, which are all within `reach`, by full distance and id.
    #[cold]
    fn rank_exactly(&mut self, lane: usize, k: usize, limit: f32, reach: f32) {
        let own = self.candidates.get(lane);
        let mut best = [(0.0, 0.0, 0, 0); MAX_NEIGHBOURS + 1];
        let mut count = 0;
        for index in 0..self.candidates.found {
            let candidate = self.candidates.get(index);
            let squared = candidate.position.distance_squared(own.position);
            let edge = squared.sqrt() - candidate.radius;
            if edge > reach
                || edge >= limit
                || index == lane
                || !self.sieve.lets_meet(own.place, candidate.place)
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

/// Makes the keys of the candidates for one hardware register of lanes.
struct Keys<'a, S: Simd> {
    x: S::f32s,
    y: S::f32s,
    lanes: S::u32s,
    discs: [&'a [[f32; BATCH]]; 3],
    indices: &'a [[u32; BATCH]],
    format: KeyFormat,
    /// If there is a sieve: that, and the places of the candidates.
    sifting: Option<(Sieve<'a>, &'a [u32])>,
    /// The lanes' lowest and highest heights; their layer and those that they avoid.
    heights: [S::f32s; 2],
    layers: [S::u32s; 2],
}

impl<'a, S: Simd> Keys<'a, S> {
    #[inline(always)]
    fn new(
        simd: S,
        (candidates, sieve): (&'a Candidates<'_>, Sieve<'a>),
        format: KeyFormat,
        cluster: &'a Cluster,
        first: usize,
    ) -> Self {
        let (lanes, batches) = (first..first + S::f32s::LEN, candidates.found.div_ceil(BATCH));
        let (Sieve { storeys, layers }, [x, y, radii]) = (sieve, candidates.discs());
        let own = |lane: usize| cluster.place[first + lane] as usize;
        let mut keys = Self {
            x: S::f32s::from_slice(simd, &cluster.x[lanes.clone()]),
            y: S::f32s::from_slice(simd, &cluster.y[lanes.clone()]),
            lanes: S::u32s::from_slice(simd, &candidates.indices()[lanes]),
            discs: [
                &x.as_chunks().0[..batches],
                &y.as_chunks().0[..batches],
                &radii.as_chunks().0[..batches],
            ],
            indices: &candidates.indices().as_chunks().0[..batches],
            format,
            sifting: (storeys.len() + layers.len() > 0)
                .then_some((sieve, &candidates.places()[..candidates.found])),
            heights: [S::f32s::splat(simd, 0.0); 2],
            layers: [S::u32s::splat(simd, 0); 2],
        };
        if !storeys.is_empty() {
            keys.heights = [
                S::f32s::from_fn(simd, |lane| storeys[own(lane)].low),
                S::f32s::from_fn(simd, |lane| storeys[own(lane)].high),
            ];
        }
        if !layers.is_empty() {
            keys.layers = [
                S::u32s::from_fn(simd, |lane| layers[own(lane)].own),
                S::u32s::from_fn(simd, |lane| layers[own(lane)].avoids),
            ];
        }
        keys
    }

    #[inline(always)]
    fn of_batch(&self, simd: S, batch: usize) -> [S::u32s; BATCH] {
        let ([x, y, radii], indices) = (self.discs, &self.indices[batch]);
        let (no_key, mut distances) = (S::u32s::splat(simd, NO_KEY), [self.x; BATCH]);
        for at in 0..BATCH {
            let (dx, dy) = (self.x - x[batch][at], self.y - y[batch][at]);
            distances[at] = dx * dx + dy * dy;
        }
        if self.format.radius.is_none() {
            for at in 0..BATCH {
                let edge = distances[at].sqrt() - S::f32s::splat(simd, radii[batch][at]).abs();
                distances[at] = edge + self.format.bias;
            }
        } else if S::f32s::LEN == 4 {
            for distance in &mut distances {
                *distance = distance.max(KeyFormat::LEAST);
            }
        }
        let mut keys = [no_key; BATCH];
        for at in 0..BATCH {
            keys[at] = distances[at].to_bits() & !self.format.index_mask | indices[at];
        }
        if batch < LANES / BATCH {
            // Nobody is their own neighbour.
            for at in 0..BATCH {
                keys[at] = self.lanes.simd_eq(indices[at]).select(no_key, keys[at]);
            }
        }
        if let Some((Sieve { storeys, layers }, places)) = self.sifting {
            let ([low, high], [on, avoids]) = (self.heights, self.layers);
            for at in 0..BATCH {
                let place = places.get(batch * BATCH + at).map_or(usize::MAX, |&at| at as usize);
                if let Some(other) = storeys.get(place) {
                    let meets = low.simd_lt(other.high) & high.simd_gt(other.low);
                    keys[at] = meets.select(keys[at], no_key);
                }
                if let Some(other) = layers.get(place) {
                    let passes = (on & other.avoids).simd_eq(0) | (avoids & other.own).simd_eq(0);
                    keys[at] = passes.select(no_key, keys[at]);
                }
            }
        }
        keys
    }
}

#[inline(always)]
fn store_ranks<S: Simd>(keys: &[S::u32s], ranked: &mut [[u32; LANES]], first_lane: usize) {
    for (key, rank) in keys.iter().zip(ranked) {
        key.store_slice(&mut rank[first_lane..][..S::u32s::LEN]);
    }
}

#[inline(always)]
fn ordered<S: Simd>(a: S::u32s, b: S::u32s) -> (S::u32s, S::u32s) {
    if S::f32s::LEN == 4 {
        // SSE2 has no integer minimum, and keys are positive normal floats.
        let (a, b) = (S::f32s::from_bits(a), S::f32s::from_bits(b));
        (a.min(b).to_bits(), a.max(b).to_bits())
    } else {
        (a.min(b), a.max(b))
    }
}

/// Keeps the smallest eleven of `best` and `new`, sorted: 80 operations, where inserting one key
/// at a time takes 168.
#[inline(always)]
fn merge<S: Simd>(best: &mut [S::u32s; NETWORK_NEIGHBOURS + 1], mut new: [S::u32s; BATCH]) {
    macro_rules! order {
        ($keys:ident: $($low:literal $high:literal),*) => {
            $(($keys[$low], $keys[$high]) = ordered::<S>($keys[$low], $keys[$high]);)*
        };
    }
    order!(new: 0 2, 1 3, 4 6, 5 7, 0 4, 1 5, 2 6, 3 7, 0 1, 2 3, 4 5, 6 7);
    order!(new: 2 4, 3 5, 1 4, 3 6, 1 2, 3 4, 5 6);
    for (rank, key) in new.into_iter().enumerate() {
        best[10 - rank] = ordered::<S>(best[10 - rank], key).0;
    }
    // The keys now rise and then fall: a bitonic merge of 16, less five smallest that are absent.
    order!(best: 0 8, 1 9, 2 10, 3 7, 4 8, 5 9, 6 10, 0 2, 3 5, 4 6, 7 9, 8 10);
    order!(best: 1 2, 3 4, 5 6, 7 8, 9 10);
}

/// The search on its own, for tests and benchmarks: calls `visit` with each agent's id and those
/// of its neighbours, nearest first.
pub fn visit_neighbours(
    set: InstructionSet,
    grid: &NeighbourGrid,
    k: usize,
    (limit, hint): (f32, f32),
    mut visit: impl FnMut(u32, &mut dyn Iterator<Item = u32>),
) {
    let arena = Bump::new();
    dispatch!(set, simd => {
        let mut nearest = Nearest::new(simd, grid, Sieve::default(), &arena);
        let (limit, hint) = (Floats::splat(simd, limit), Floats::splat(simd, hint));
        for (index, cluster) in grid.clusters().iter().enumerate() {
            let wanted = Mask::from_bitmask(simd, (1 << cluster.len()) - 1);
            nearest.search(simd, grid, index, k, wanted, limit, hint);
            for lane in 0..cluster.len() {
                let ranks = nearest.ranked[..nearest.count[lane] as usize].iter();
                visit(cluster.id[lane], &mut ranks.map(|rank| nearest.candidates.id(rank[lane] as usize)));
            }
        }
    });
}
