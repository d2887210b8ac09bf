//! Neighbour lists that last for several steps (Verlet lists).
//!
//! Each agent lists its k nearest, and all others that it could touch before the lists are renewed. A list
//! depends only on where agents stood at the last renewal, so it is a cache: it is found when first needed,
//! and found again after a snapshot is restored.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::NeighbourGrid;
use super::nearest::{NeighbourSearch, SearchRange};
use super::sort_keys::NETWORK_NEIGHBOURS;
use crate::math::LANES;
use crate::math::lanes::Mask;

/// The lists of a run of [`Self::CLUSTERS`] clusters.
///
/// A cluster's list has rows of one grid index per lane. The first k rows are nearest first, and the rest go by
/// id. A lane with no neighbour in a row holds its own index there.
#[derive(Default)]
pub struct NeighbourLists {
    rows: Vec<[u32; LANES]>,
    /// Each cluster's rows, once they have been found.
    spans: Vec<Option<Range<u32>>>,
}

impl NeighbourLists {
    /// Clusters per run: about 0.05 ms of work, so that the last run leaves the other threads idle only briefly.
    pub const CLUSTERS: usize = 64;

    /// Forgets all lists, and makes room for the usual ones of `clusters` clusters with `k` neighbours.
    pub fn clear(&mut self, clusters: usize, k: usize) {
        self.rows.clear();
        self.rows.reserve_exact(clusters * (k.max(NETWORK_NEIGHBOURS) + 1));
        self.spans.clear();
        self.spans.resize(Self::CLUSTERS, None);
    }

    /// The list of the grid's cluster `index`, if it has been found.
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&[[u32; LANES]]> {
        let span = self.spans[index % Self::CLUSTERS].as_ref()?;
        Some(&self.rows[span.start as usize..span.end as usize])
    }

    /// Finds the list of the grid's cluster `index`. Returns the lanes that list more than one search ranks.
    #[inline(always)]
    pub(crate) fn find<S: Simd>(
        &mut self,
        simd: S,
        search: &mut NeighbourSearch<'_, S>,
        (grid, index): (&NeighbourGrid, usize),
        k: usize,
        range: SearchRange<S>,
    ) -> u64 {
        let (cluster, start) = (&grid.clusters()[index], self.rows.len());
        let used = Mask::from_bitmask(simd, cluster.used_lanes(simd));
        let (always, k) = (k as u32, k.max(NETWORK_NEIGHBOURS));
        search.search(simd, grid, index, k, used, range);
        for rank in 0..search.count.reduce_max() {
            let mut lanes = search.count.simd_gt(rank);
            if rank >= always {
                lanes &= search.is_within(simd, rank, range.contact);
                if !lanes.any_true() {
                    break;
                }
            }
            self.rows.push(search.grid_indices(simd, rank, lanes));
        }
        let is_full = search.count.simd_eq(k as u32);
        let crowded = (is_full & search.search_radius.simd_lt(range.contact * 1.01)).to_bitmask();
        let mut longer = 0;
        if crowded != 0 {
            let (first, mut counts) = (self.rows.len(), [0; LANES]);
            for &(_, lane, grid_index) in search.others_in_contact(simd, k, crowded, range.contact)
            {
                let row = first + counts[lane as usize];
                if row == self.rows.len() {
                    self.rows.push(cluster.grid_index);
                }
                self.rows[row][lane as usize] = grid_index;
                counts[lane as usize] += 1;
                longer |= 1 << lane;
            }
        }
        self.spans[index % Self::CLUSTERS] = Some(start as u32..self.rows.len() as u32);
        longer
    }
}
