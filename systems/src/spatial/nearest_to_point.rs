//! The k agents nearest to a point, found by a search that widens until it has enough.

use fearless_simd::prelude::*;
use glam::Vec2;

use super::NeighbourGrid;
use crate::math::lanes::{Vectors, dispatch};
use crate::math::{InstructionSet, set_bits};

/// The radius of the first search, in metres. Each further search triples it.
const FIRST_SEARCH_RADIUS: f32 = 3.0;

/// One result of [`NeighbourGrid::nearest_to`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NearbyAgent {
    /// The bits of the squared distance in the high half, and the agent's id in the low half.
    sort_key: u64,
    /// Metres from the centre of the search.
    pub offset: Vec2,
    /// Metres per second.
    pub velocity: Vec2,
}

impl NeighbourGrid {
    /// Fills the start of `found` with the agents of `teams` whose centres are nearest to `centre` and within
    /// `range`, ordered by distance and then by id, and returns their number. `accepts` filters agents by id
    /// and grid index.
    pub fn nearest_to(
        &self,
        set: InstructionSet,
        (centre, range): (Vec2, f32),
        teams: u32,
        accepts: impl Fn(u32, usize) -> bool,
        found: &mut [NearbyAgent],
    ) -> usize {
        let mut radius = range.min(FIRST_SEARCH_RADIUS);
        loop {
            let (low, high) = self.with_slack(centre - radius, centre + radius);
            let (mut count, mut limit) = (0, radius * radius);
            dispatch!(set, simd => {
                self.visit_box(
                    simd,
                    low,
                    high,
                    teams,
                    #[inline(always)]
                    |_, cluster, used| {
                        let offsets = Vectors::load(simd, &cluster.x, &cluster.y)
                            - Vectors::splat(simd, centre);
                        let distances2 = offsets.dot(offsets);
                        for lane in set_bits(distances2.simd_le(limit).to_bitmask() & used) {
                            let id = cluster.id[lane];
                            if cluster.team_bit[lane] & teams == 0
                                || !accepts(id, cluster.grid_index[lane] as usize)
                            {
                                continue;
                            }
                            let near = NearbyAgent {
                                sort_key: u64::from(distances2[lane].to_bits()) << 32
                                    | u64::from(id),
                                offset: offsets.get(lane),
                                velocity: Vec2::new(
                                    cluster.velocity_x[lane],
                                    cluster.velocity_y[lane],
                                ),
                            };
                            count = insert(found, count, near);
                            if let Some(last) = found.last().filter(|_| count == found.len()) {
                                limit = f32::from_bits((last.sort_key >> 32) as u32);
                            }
                        }
                    },
                )
            });
            if count == found.len() || radius >= range {
                return count;
            }
            radius = range.min(3.0 * radius);
        }
    }
}

/// Inserts `near` into the sorted `found[..count]`, dropping the last entry if `found` is full. Returns the new count.
#[inline(always)]
fn insert(found: &mut [NearbyAgent], count: usize, mut near: NearbyAgent) -> usize {
    for other in &mut found[..count] {
        if near.sort_key < other.sort_key {
            std::mem::swap(other, &mut near);
        }
    }
    found.get_mut(count).map_or(count, |free| {
        *free = near;
        count + 1
    })
}
