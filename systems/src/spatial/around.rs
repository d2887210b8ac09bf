//! The few agents that are nearest to one, however far off they are.

use fearless_simd::prelude::*;
use glam::Vec2;

use super::NeighbourGrid;
use crate::math::lanes::{Vectors, dispatch};
use crate::math::{InstructionSet, set_bits};

/// Metres that are searched first. Each further search reaches three times as far.
const FIRST_REACH: f32 = 3.0;

/// An agent that has been found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Near {
    /// The bits of its squared distance, and below them its id.
    rank: u64,
    /// Metres from the centre of the search.
    pub offset: Vec2,
    /// Metres per second.
    pub velocity: Vec2,
}

impl NeighbourGrid {
    /// Fills the start of `found` with the agents of `teams` whose centres are nearest to `centre` and within
    /// `range`, by distance and then by id, and returns their number. `counts` is asked about an id and a place.
    pub fn nearest_to(
        &self,
        set: InstructionSet,
        (centre, range): (Vec2, f32),
        teams: u32,
        counts: impl Fn(u32, usize) -> bool,
        found: &mut [Near],
    ) -> usize {
        let mut reach = range.min(FIRST_REACH);
        loop {
            let (low, high) = self.with_slack(centre - reach, centre + reach);
            let (mut count, mut limit) = (0, reach * reach);
            dispatch!(set, simd => self.visit_box(simd, low, high, teams, #[inline(always)] |_, cluster, used| {
                let offsets = Vectors::load(simd, &cluster.x, &cluster.y) - Vectors::splat(simd, centre);
                let squares = offsets.dot(offsets);
                for lane in set_bits(squares.simd_le(limit).to_bitmask() & used) {
                    let id = cluster.id[lane];
                    if cluster.team_bit[lane] & teams == 0 || !counts(id, cluster.place[lane] as usize) {
                        continue;
                    }
                    let near = Near {
                        rank: u64::from(squares[lane].to_bits()) << 32 | u64::from(id),
                        offset: offsets.at(lane),
                        velocity: Vec2::new(cluster.velocity_x[lane], cluster.velocity_y[lane]),
                    };
                    count = insert(found, count, near);
                    if let Some(last) = found.last().filter(|_| count == found.len()) {
                        limit = f32::from_bits((last.rank >> 32) as u32);
                    }
                }
            }));
            if count == found.len() || reach >= range {
                return count;
            }
            reach = range.min(3.0 * reach);
        }
    }
}

/// Puts `near` in order among the first `count`, of which the last may drop out. Returns the new count.
#[inline(always)]
fn insert(found: &mut [Near], count: usize, mut near: Near) -> usize {
    for other in &mut found[..count] {
        if near.rank < other.rank {
            std::mem::swap(other, &mut near);
        }
    }
    found.get_mut(count).map_or(count, |free| {
        *free = near;
        count + 1
    })
}
