//! Which agents an agent sees: tested by range, then by view cone, then against walls.

use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::{prelude::*, u32x16};
use glam::Vec2;

use crate::math::lanes::{Floats, dispatch};
use crate::math::{InstructionSet, LANES, set_bits};
use crate::spatial::NeighbourGrid;

/// The sight parameters of a crowd.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    /// Metres from centre to centre within which an agent comes into sight.
    pub range: f32,
    /// Metres within which a seen agent stays in sight; at least `range`.
    pub lose_range: f32,
    /// The cosine of half the cone's angle; below -1 to see all round.
    pub cone_cosine: f32,
    /// One bit for each team that is looked for.
    pub teams: u32,
}

/// An agent that looks.
#[derive(Clone, Copy, Debug)]
pub struct Observer {
    /// Its id, so that it does not see itself.
    pub id: u32,
    /// Where it stands.
    pub position: Vec2,
    /// The cone's axis, of unit length.
    pub facing: Vec2,
}

/// An agent that is seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// Its id.
    pub id: u32,
    /// The bit of its team.
    pub team_bit: u32,
    /// Metres.
    pub radius: f32,
    /// Its position.
    pub position: Vec2,
    /// Metres from the observer, seen from above.
    pub distance: f32,
}

impl Sight {
    /// Appends to `seen` up to `max_count` of the nearest agents that `observer` sees, ordered by distance
    /// and then by id. `was_seen` tells whether it saw an id at its last look. `has_line_of_sight` tests a
    /// sighting, and is given the range that applies to it.
    #[inline]
    pub fn look(
        &self,
        (set, grid): (InstructionSet, &NeighbourGrid),
        (observer, max_count): (&Observer, usize),
        was_seen: impl Fn(u32) -> bool,
        has_line_of_sight: impl Fn(&Sighting, f32) -> bool,
        seen: &mut ArenaVec<'_, Sighting>,
    ) {
        let first = seen.len();
        self.list_in_cone(set, grid, observer, seen);
        let sort_key =
            |other: &Sighting| u64::from(other.distance.to_bits()) << 32 | u64::from(other.id);
        let (mut kept, mut sorted) = (first, first);
        for next in first..seen.len() {
            if kept == first + max_count {
                break;
            }
            // Usually the nearest are in plain sight, and the rest need no sorting.
            if next == sorted {
                sorted = seen.len().min(2 * sorted + max_count);
                if sorted < seen.len() {
                    seen[next..].select_nth_unstable_by_key(sorted - next, sort_key);
                }
                seen[next..sorted].sort_unstable_by_key(sort_key);
            }
            let other = seen[next];
            let range = if self.lose_range > self.range && was_seen(other.id) {
                self.lose_range
            } else {
                self.range
            };
            if other.distance <= range && has_line_of_sight(&other, range) {
                (seen[kept], kept) = (other, kept + 1);
            }
        }
        seen.truncate(kept);
    }

    fn list_in_cone(
        &self,
        set: InstructionSet,
        grid: &NeighbourGrid,
        observer: &Observer,
        found: &mut ArenaVec<'_, Sighting>,
    ) {
        let Observer { id, position, facing } = *observer;
        let (low, high) = self.cone_box(facing);
        let (low, high) = grid.with_slack(position + low, position + high);
        dispatch!(set, simd => {
            grid.visit_box(
                simd,
                low,
                high,
                self.teams,
                #[inline(always)]
                |_, cluster, _| {
                    let teams = u32x16::load_array_ref(simd, &cluster.team_bit) & self.teams;
                    let dx = Floats::load_array_ref(simd, &cluster.x) - position.x;
                    let dy = Floats::load_array_ref(simd, &cluster.y) - position.y;
                    let distance = (dx * dx + dy * dy).sqrt();
                    let inside = distance.simd_le(self.lose_range)
                        & (dx * facing.x + dy * facing.y).simd_ge(distance * self.cone_cosine);
                    for lane in set_bits((inside & !teams.simd_eq(0)).to_bitmask()) {
                        let lane = lane % LANES;
                        if cluster.id[lane] != id {
                            let position = Vec2::new(cluster.x[lane], cluster.y[lane]);
                            found.push(Sighting {
                                id: cluster.id[lane],
                                team_bit: cluster.team_bit[lane],
                                radius: cluster.radius[lane],
                                position,
                                distance: distance[lane],
                            });
                        }
                    }
                },
            )
        });
    }

    /// A box round the cone, relative to the observer.
    #[inline]
    fn cone_box(&self, facing: Vec2) -> (Vec2, Vec2) {
        let cosine = self.cone_cosine.max(-1.0);
        let side = facing.perp() * (1.0 - cosine * cosine).sqrt();
        let (left, right) = (facing * cosine + side, facing * cosine - side);
        // The arc reaches full range along each axis that lies inside the cone.
        let high = Vec2::select(facing.cmpge(Vec2::splat(cosine)), Vec2::ONE, left.max(right));
        let low = Vec2::select(facing.cmple(Vec2::splat(-cosine)), Vec2::NEG_ONE, left.min(right));
        (
            (low.min(Vec2::ZERO) - 0.01) * self.lose_range,
            (high.max(Vec2::ZERO) + 0.01) * self.lose_range,
        )
    }
}
