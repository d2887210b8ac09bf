//! Neighbour lists that last for several steps (Verlet lists).
//!
//! Each agent lists its k nearest, and all others that it could touch before the lists are renewed. A list
//! depends only on where agents stood at the last renewal, so it is a cache: it is found when first needed,
//! and found again after a snapshot is restored.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::NeighbourGrid;
use super::nearest::{NeighbourSearch, SearchRange, Sighting};
use crate::math::LANES;
use crate::math::lanes::{Mask, prefetch_beyond};

/// One cluster's list.
#[derive(Clone, Copy)]
pub(crate) struct NeighbourList<'a> {
    /// Up to k rows of one grid index per lane, nearest first. A lane with no neighbour in a row holds its own index.
    pub(crate) nearest: &'a [[u32; LANES]],
    /// All others that could be touched, in no fixed order.
    pub(crate) others: &'a [Sighting],
}

/// The lists of a run of [`Self::CLUSTERS`] clusters.
#[derive(Default)]
pub struct NeighbourLists {
    nearest: Vec<[u32; LANES]>,
    others: Vec<Sighting>,
    /// Each cluster's part of both, or [`Self::UNKNOWN`].
    spans: Vec<[Range<u32>; 2]>,
}

impl NeighbourLists {
    /// Clusters per run: about 0.03 ms of work, so that the last run leaves the other threads idle only briefly.
    pub const CLUSTERS: usize = 64;

    /// The span of a list that has yet to be found.
    const UNKNOWN: [Range<u32>; 2] = [u32::MAX..u32::MAX, 0..0];

    /// Forgets all lists, and makes room for the `k` nearest of `clusters` clusters.
    pub fn clear(&mut self, clusters: usize, k: usize) {
        self.nearest.clear();
        self.nearest.reserve_exact(clusters * k);
        self.others.clear();
        self.spans.clear();
        self.spans.reserve_exact(Self::CLUSTERS);
        self.spans.resize(Self::CLUSTERS, Self::UNKNOWN);
    }

    /// Whether the list of the grid's cluster `index` has been found.
    #[inline(always)]
    pub(crate) fn has(&self, index: usize) -> bool {
        self.spans[index % Self::CLUSTERS] != Self::UNKNOWN
    }

    /// That list, which must have been found.
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> NeighbourList<'_> {
        let [nearest, others] = self.spans[index % Self::CLUSTERS].clone();
        // The next clusters' lists follow.
        (0..8).for_each(|row| prefetch_beyond(&self.nearest, nearest.end as usize + 6 + row));
        (0..2).for_each(|line| prefetch_beyond(&self.others, others.end as usize + 20 + 10 * line));
        prefetch_beyond(&self.spans, index % Self::CLUSTERS + 4);
        NeighbourList {
            nearest: &self.nearest[nearest.start as usize..nearest.end as usize],
            others: &self.others[others.start as usize..others.end as usize],
        }
    }

    /// Finds the list of the grid's cluster `index`.
    #[inline(always)]
    pub(crate) fn find<S: Simd>(
        &mut self,
        simd: S,
        search: &mut NeighbourSearch<'_, S>,
        (grid, index): (&NeighbourGrid, usize),
        k: usize,
        range: SearchRange<S>,
    ) {
        let used = Mask::from_bitmask(simd, grid.clusters()[index].used_lanes(simd));
        search.search(simd, grid, index, k, used, range);
        let (nearest, others) = (self.nearest.len() as u32, self.others.len() as u32);
        for rank in 0..search.count.reduce_max() {
            self.nearest.push(search.grid_indices(simd, rank, search.count.simd_gt(rank)));
        }
        self.others.extend_from_slice(&search.others);
        self.spans[index % Self::CLUSTERS] =
            [nearest..self.nearest.len() as u32, others..self.others.len() as u32];
    }
}
