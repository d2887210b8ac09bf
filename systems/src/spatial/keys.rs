//! Numbers that sort candidates by distance, and the networks that sort them.
//!
//! A key has the distance in its high bits and the candidate's index in its low ones. All here takes one
//! hardware register of lanes at a time, so that keys can stay in registers.

use fearless_simd::prelude::*;

use super::candidates::Candidates;
use super::{Cluster, Sieve};
use crate::math::lanes::{Floats, Words};

/// The largest k whose keys, with the one more that reveals a tie, fit the sorting network.
pub(super) const NETWORK_NEIGHBOURS: usize = 10;
/// Candidates that are sorted among themselves before they are merged with the nearest so far.
pub(super) const BATCH: usize = 8;
/// Sorts after every real key, as an integer and as a float. Its index bits are zero.
pub(super) const NO_KEY: u32 = 0x7F00_0000;

type Batch<S> = [<S as Simd>::u32s; BATCH];

/// What turns a distance and a candidate's index into one sortable number.
#[derive(Clone, Copy)]
pub(super) struct KeyFormat {
    /// Makes every edge distance a positive, normal float, whose bits sort like its value.
    pub(super) bias: f32,
    pub(super) index_mask: u32,
    /// If all have one radius, that: keys then hold squared distances to centres, which need no root.
    pub(super) radius: Option<f32>,
}

impl KeyFormat {
    /// What keeps a squared distance a normal float, where keys are compared as floats.
    const LEAST: f32 = 1e-20;

    #[inline(always)]
    pub(super) fn of_edge<S: Simd>(self, edge: Floats<S>) -> Floats<S> {
        match self.radius {
            Some(radius) => (edge + radius) * (edge + radius),
            None => edge + self.bias,
        }
    }

    /// No less than the distance to the edge that `key` stands for.
    #[inline(always)]
    pub(super) fn to_edge<S: Simd>(self, key: Words<S>) -> Floats<S> {
        let above = Floats::from_bits((key | self.index_mask) + 8);
        match self.radius {
            Some(radius) => above.sqrt() - radius,
            None => above - self.bias,
        }
    }
}

macro_rules! order {
    ($keys:ident: $($low:literal $high:literal),*) => {
        $(($keys[$low], $keys[$high]) = ordered::<S>($keys[$low], $keys[$high]);)*
    };
}

/// Makes the keys of the candidates for the lanes from one on.
pub(super) struct Keys<'a, S: Simd> {
    x: S::f32s,
    y: S::f32s,
    first: usize,
    candidates: &'a Candidates<'a>,
    format: KeyFormat,
}

impl<'a, S: Simd> Keys<'a, S> {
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

    /// Fills each of `batches` with its keys, sorted after `sift` has seen them.
    #[inline(always)]
    pub(super) fn fill(
        &self,
        simd: S,
        batches: &mut [Batch<S>],
        one_size: bool,
        sift: impl Fn(usize, &mut Batch<S>),
    ) {
        let ([x, y, radii], count) = (self.candidates.discs(), batches.len());
        let (x, y) = (&x.as_chunks::<BATCH>().0[..count], &y.as_chunks::<BATCH>().0[..count]);
        let radii = &radii.as_chunks::<BATCH>().0[..count];
        let indices = &self.candidates.indices().as_chunks::<BATCH>().0[..count];
        let no_key = S::u32s::splat(simd, NO_KEY);
        for (batch, sorted) in batches.iter_mut().enumerate() {
            let mut keys = [no_key; BATCH];
            for at in 0..BATCH {
                let (dx, dy) = (self.x - x[batch][at], self.y - y[batch][at]);
                let mut distance = dx * dx + dy * dy;
                if !one_size {
                    let edge = distance.sqrt() - S::f32s::splat(simd, radii[batch][at]).abs();
                    distance = edge + self.format.bias;
                } else if S::f32s::LEN == 4 {
                    distance = distance.max(KeyFormat::LEAST);
                }
                keys[at] = distance.to_bits() & !self.format.index_mask | indices[batch][at];
            }
            if batch.wrapping_sub(self.first / BATCH) < S::f32s::LEN.div_ceil(BATCH) {
                // Nobody is their own neighbour.
                let own = &self.candidates.indices()[self.first..][..S::f32s::LEN];
                let own = S::u32s::from_slice(simd, own);
                for at in 0..BATCH {
                    keys[at] = own.simd_eq(indices[batch][at]).select(no_key, keys[at]);
                }
            }
            sift(batch, &mut keys);
            order!(keys: 0 2, 1 3, 4 6, 5 7, 0 4, 1 5, 2 6, 3 7, 0 1, 2 3, 4 5, 6 7);
            order!(keys: 2 4, 3 5, 1 4, 3 6, 1 2, 3 4, 5 6);
            *sorted = keys;
        }
    }
}

/// Takes away the keys of those that a [`Sieve`] keeps from the lanes.
pub(super) struct Sifter<'a, S: Simd> {
    sieve: Sieve<'a>,
    candidates: &'a Candidates<'a>,
    /// The lanes' lowest and highest heights; their layer and those that they avoid.
    heights: [S::f32s; 2],
    layers: [S::u32s; 2],
}

impl<'a, S: Simd> Sifter<'a, S> {
    #[inline(always)]
    pub(super) fn new(
        simd: S,
        sieve: Sieve<'a>,
        candidates: &'a Candidates<'a>,
        places: &[u32],
    ) -> Self {
        let (Sieve { storeys, layers }, own) = (sieve, |lane: usize| places[lane] as usize);
        let (heights, bits) = ([S::f32s::splat(simd, 0.0); 2], [S::u32s::splat(simd, 0); 2]);
        let mut sifter = Self { sieve, candidates, heights, layers: bits };
        if !storeys.is_empty() {
            sifter.heights = [
                S::f32s::from_fn(simd, |lane| storeys[own(lane)].low),
                S::f32s::from_fn(simd, |lane| storeys[own(lane)].high),
            ];
        }
        if !layers.is_empty() {
            sifter.layers = [
                S::u32s::from_fn(simd, |lane| layers[own(lane)].own),
                S::u32s::from_fn(simd, |lane| layers[own(lane)].avoids),
            ];
        }
        sifter
    }

    #[inline(always)]
    pub(super) fn sift(&self, simd: S, batch: usize, keys: &mut Batch<S>) {
        let ([low, high], [on, avoids]) = (self.heights, self.layers);
        let no_key = S::u32s::splat(simd, NO_KEY);
        for (key, index) in keys.iter_mut().zip(batch * BATCH..self.candidates.found) {
            let place = self.candidates.place(index);
            if let Some(other) = self.sieve.storeys.get(place) {
                *key = (low.simd_lt(other.high) & high.simd_gt(other.low)).select(*key, no_key);
            }
            if let Some(other) = self.sieve.layers.get(place) {
                let passes = (on & other.avoids).simd_eq(0) | (avoids & other.own).simd_eq(0);
                *key = passes.select(no_key, *key);
            }
        }
    }
}

/// The lesser and the greater.
#[inline(always)]
pub(super) fn ordered<S: Simd>(a: S::u32s, b: S::u32s) -> (S::u32s, S::u32s) {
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

/// Keeps the smallest eleven of `best` and `new`, which are sorted. With the sorting of `new` that is 80
/// operations, where inserting one key at a time takes 168.
#[inline(always)]
pub(super) fn merge<S: Simd>(best: &mut [S::u32s; NETWORK_NEIGHBOURS + 1], new: &Batch<S>) {
    for (rank, &key) in new.iter().enumerate() {
        best[10 - rank] = ordered::<S>(best[10 - rank], key).0;
    }
    // The keys now rise and then fall: a bitonic merge of 16, less five smallest that are absent.
    order!(best: 0 8, 1 9, 2 10, 3 7, 4 8, 5 9, 6 10, 0 2, 3 5, 4 6, 7 9, 8 10);
    order!(best: 1 2, 3 4, 5 6, 7 8, 9 10);
}
