//! Sort keys that order candidates by distance, and the sorting networks for them.
//!
//! A key has the distance in its high bits and the candidate's index in its low bits. The code works on one
//! hardware register of lanes at a time, so that keys can stay in registers.

use fearless_simd::{i32x16, prelude::*};

use super::candidates::Candidates;
use super::{Cluster, CollisionFilter};
use crate::math::LANES;
use crate::math::lanes::{Floats, Words};

/// The number of candidates that are sorted together before they are merged with the nearest so far.
pub(super) const BATCH: usize = 8;
/// Sorts after every real key, as an integer and as a float. Its index bits are zero.
pub(super) const NO_KEY: u32 = 0x7F00_0000;

type Batch<S> = [<S as Simd>::u32s; BATCH];

/// How a distance and a candidate's index are packed into one key.
#[derive(Clone, Copy)]
pub(super) struct KeyFormat {
    /// Makes every edge distance a positive, normal float, whose bits sort like its value.
    pub(super) bias: f32,
    pub(super) index_mask: u32,
    /// The common radius, if all candidates have the same. Keys then hold squared distances between centres,
    /// which need no square root.
    pub(super) radius: Option<f32>,
}

impl KeyFormat {
    /// The least squared distance. It keeps a key a normal float on SSE2, where keys are compared as floats.
    const MIN_DISTANCE2: f32 = 1e-20;

    /// The float whose high bits go into a key, for a distance to a neighbour's `edge`.
    #[inline(always)]
    pub(super) fn encode_distance<S: Simd>(self, edge: Floats<S>) -> Floats<S> {
        match self.radius {
            Some(radius) => (edge + radius) * (edge + radius),
            None => edge + self.bias,
        }
    }

    /// An upper bound on the edge distance that `key` stands for.
    #[inline(always)]
    pub(super) fn decode_distance<S: Simd>(self, key: Words<S>) -> Floats<S> {
        let above = Floats::from_bits((key | self.index_mask) + 8);
        match self.radius {
            Some(radius) => above.sqrt() - radius,
            None => above - self.bias,
        }
    }

    /// Keys below the first bound are of edges nearer than `edge`, and keys above the second are not. The bits of
    /// those between cannot tell.
    #[inline(always)]
    pub(super) fn bounds<S: Simd>(self, edge: Floats<S>) -> [i32x16<S>; 2] {
        // Rounding may put the distance a few bits to either side.
        let bits = self.encode_distance(edge).to_bits();
        [
            ((bits - 8) & !self.index_mask).cast_signed(),
            ((bits + 8) | self.index_mask).cast_signed(),
        ]
    }
}

macro_rules! order {
    ($keys:ident: $($low:literal $high:literal),*) => {
        $(($keys[$low], $keys[$high]) = min_max::<S>($keys[$low], $keys[$high]);)*
    };
}

/// Computes the candidates' keys for one hardware register of lanes, starting at lane `first`.
pub(super) struct KeyBuilder<'a, S: Simd> {
    x: S::f32s,
    y: S::f32s,
    first: usize,
    candidates: &'a Candidates<'a>,
    format: KeyFormat,
}

impl<'a, S: Simd> KeyBuilder<'a, S> {
    #[inline(always)]
    pub(super) fn new(
        simd: S,
        candidates: &'a Candidates<'a>,
        format: KeyFormat,
        cluster: &Cluster,
        first: usize,
    ) -> Self {
        let x = S::f32s::from_slice(simd, &cluster.x[first..][..S::f32s::LEN]);
        let y = S::f32s::from_slice(simd, &cluster.y[first..][..S::f32s::LEN]);
        Self { x, y, first, candidates, format }
    }

    /// Passes the keys through `filter`, writes them to `unsorted`, and sorts them into `batches`.
    #[inline(always)]
    pub(super) fn fill(
        &self,
        simd: S,
        (unsorted, batches): (&mut [[[u32; LANES]; BATCH]], &mut [Batch<S>]),
        same_radius: bool,
        filter: impl Fn(usize, &mut Batch<S>),
    ) {
        let ([x, y, radii], count) = (self.candidates.discs(), batches.len());
        let (x, y) = (&x.as_chunks::<BATCH>().0[..count], &y.as_chunks::<BATCH>().0[..count]);
        let radii = &radii.as_chunks::<BATCH>().0[..count];
        let indices = &self.candidates.indices().as_chunks::<BATCH>().0[..count];
        let no_key = S::u32s::splat(simd, NO_KEY);
        for (batch, (sorted, unsorted)) in batches.iter_mut().zip(unsorted).enumerate() {
            let mut keys = [no_key; BATCH];
            for at in 0..BATCH {
                let (dx, dy) = (self.x - x[batch][at], self.y - y[batch][at]);
                let mut distance = dx * dx + dy * dy;
                if !same_radius {
                    let edge = distance.sqrt() - radii[batch][at];
                    distance = edge + self.format.bias;
                } else if S::f32s::LEN == 4 {
                    distance = distance.max(KeyFormat::MIN_DISTANCE2);
                }
                keys[at] = distance.to_bits() & !self.format.index_mask | indices[batch][at];
            }
            if batch.wrapping_sub(self.first / BATCH) < S::f32s::LEN.div_ceil(BATCH) {
                // An agent is not its own neighbour.
                let own = &self.candidates.indices()[self.first..][..S::f32s::LEN];
                let own = S::u32s::from_slice(simd, own);
                for at in 0..BATCH {
                    keys[at] = own.simd_eq(indices[batch][at]).select(no_key, keys[at]);
                }
            }
            filter(batch, &mut keys);
            for at in 0..BATCH {
                keys[at].store_slice(&mut unsorted[at][self.first..][..S::u32s::LEN]);
            }
            order!(keys: 0 2, 1 3, 4 6, 5 7, 0 4, 1 5, 2 6, 3 7, 0 1, 2 3, 4 5, 6 7);
            order!(keys: 2 4, 3 5, 1 4, 3 6, 1 2, 3 4, 5 6);
            *sorted = keys;
        }
    }
}

/// Applies a [`CollisionFilter`] to keys: a candidate that cannot collide with a lane gets `NO_KEY` there.
pub(super) struct KeyFilter<'a, S: Simd> {
    filter: CollisionFilter<'a>,
    candidates: &'a Candidates<'a>,
    /// Each lane's lowest and highest height.
    heights: [S::f32s; 2],
    /// Each lane's collision layer and mask.
    layers: [S::u32s; 2],
}

impl<'a, S: Simd> KeyFilter<'a, S> {
    #[inline(always)]
    pub(super) fn new(
        simd: S,
        filter: CollisionFilter<'a>,
        candidates: &'a Candidates<'a>,
        grid_indices: &[u32],
    ) -> Self {
        let (CollisionFilter { heights, layers }, own) =
            (filter, |lane: usize| grid_indices[lane] as usize);
        let (zeros, bits) = ([S::f32s::splat(simd, 0.0); 2], [S::u32s::splat(simd, 0); 2]);
        let mut key_filter = Self { filter, candidates, heights: zeros, layers: bits };
        if !heights.is_empty() {
            key_filter.heights = [
                S::f32s::from_fn(simd, |lane| heights[own(lane)].low),
                S::f32s::from_fn(simd, |lane| heights[own(lane)].high),
            ];
        }
        if !layers.is_empty() {
            key_filter.layers = [
                S::u32s::from_fn(simd, |lane| layers[own(lane)].layer),
                S::u32s::from_fn(simd, |lane| layers[own(lane)].mask),
            ];
        }
        key_filter
    }

    #[inline(always)]
    pub(super) fn apply(&self, simd: S, batch: usize, keys: &mut Batch<S>) {
        let ([low, high], [layer, mask]) = (self.heights, self.layers);
        let no_key = S::u32s::splat(simd, NO_KEY);
        for (key, index) in keys.iter_mut().zip(batch * BATCH..self.candidates.count) {
            let grid_index = self.candidates.grid_indices()[index] as usize;
            if let Some(other) = self.filter.heights.get(grid_index) {
                *key = (low.simd_lt(other.high) & high.simd_gt(other.low)).select(*key, no_key);
            }
            if let Some(other) = self.filter.layers.get(grid_index) {
                let passes = (layer & other.mask).simd_eq(0) | (mask & other.layer).simd_eq(0);
                *key = passes.select(no_key, *key);
            }
        }
    }
}

/// The lane-wise minimum and maximum: one comparator of a sorting network.
#[inline(always)]
pub(super) fn min_max<S: Simd>(a: S::u32s, b: S::u32s) -> (S::u32s, S::u32s) {
    if S::f32s::LEN == 4 {
        // SSE2 has no integer minimum, and keys are positive normal floats.
        let (a, b) = (S::f32s::from_bits(a), S::f32s::from_bits(b));
        (a.min(b).to_bits(), a.max(b).to_bits())
    } else if S::f32s::LEN == 16 {
        // Intel has one port for a minimum or maximum of this width, and two for logic.
        let least = a.min(b);
        (least, a ^ b ^ least)
    } else {
        (a.min(b), a.max(b))
    }
}

/// The smallest seven keys of all the sorted `batches`, in order.
#[inline(always)]
pub(super) fn smallest_seven<S: Simd>(batches: &[Batch<S>]) -> [S::u32s; 7] {
    let mut best = std::array::from_fn(|rank| batches[0][rank]);
    for batch in &batches[1..] {
        for rank in 0..7 {
            best[6 - rank] = min_max::<S>(best[6 - rank], batch[rank]).0;
        }
        // The keys now rise and then fall. This is a bitonic merge of 8 keys, with the smallest left out.
        order!(best: 0 4, 1 5, 2 6, 0 2, 3 5, 4 6, 1 2, 3 4, 5 6);
    }
    best
}

/// Likewise the smallest eleven. Together with sorting a batch, that takes 80 operations for it; inserting one key
/// at a time takes 168.
#[inline(always)]
pub(super) fn smallest_eleven<S: Simd>(simd: S, batches: &[Batch<S>]) -> [S::u32s; 11] {
    let mut best = [S::u32s::splat(simd, NO_KEY); 11];
    best[..BATCH].copy_from_slice(&batches[0]);
    for batch in &batches[1..] {
        for (rank, &key) in batch.iter().enumerate() {
            best[10 - rank] = min_max::<S>(best[10 - rank], key).0;
        }
        order!(best: 0 8, 1 9, 2 10, 3 7, 4 8, 5 9, 6 10, 0 2, 3 5, 4 6, 7 9, 8 10);
        order!(best: 1 2, 3 4, 5 6, 7 8, 9 10);
    }
    best
}
