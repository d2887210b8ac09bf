//! Which agents an agent sees: tested by range, then by view cone, then against walls.

use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::{prelude::*, u32x16};
use glam::{Vec2, Vec3};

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
    pub position: Vec3,
    /// The cone's axis, of unit length.
    pub facing: Vec2,
    /// The metres within which it will likely see as many as it asks for. A wrong guess only costs time.
    pub hint: f32,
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
    pub position: Vec3,
    /// Metres from the observer.
    pub distance: f32,
}

/// The agents that can be seen.
#[derive(Clone, Copy)]
pub struct Visibles<'a> {
    /// The instruction set to compute with.
    pub set: InstructionSet,
    /// Where they are.
    pub grid: &'a NeighbourGrid,
    /// By id, the heights of each one's position and eyes; empty if heights do not matter.
    pub heights: &'a [[f32; 2]],
    /// Whether many lines of sight take hardly longer to test than one.
    pub are_rays_cheap: bool,
}

/// Each search that finds too few looks this many times as far as the last.
const WIDENING: f32 = 2.5;

impl Sight {
    /// Appends to `seen` up to `max_count` of the nearest agents that `observer` sees, ordered by distance
    /// and then by id. `was_seen` tells whether it saw an id at its last look. `blocked` takes up to
    /// [`LANES`] sightings, and gives a bit for each that is hidden.
    #[inline]
    pub fn look(
        &self,
        visibles: Visibles<'_>,
        (observer, max_count): (&Observer, usize),
        was_seen: impl Fn(u32) -> bool,
        mut blocked: impl FnMut(&[Sighting]) -> u32,
        seen: &mut ArenaVec<'_, Sighting>,
    ) {
        let sort_key =
            |other: &Sighting| u64::from(other.distance.to_bits()) << 32 | u64::from(other.id);
        let (full, mut ring) = (seen.len() + max_count, (-1.0, observer.hint.min(self.lose_range)));
        while seen.len() < full && ring.0 < self.lose_range {
            let (first, mut kept, mut next) = (seen.len(), seen.len(), seen.len());
            self.list_in_cone(
                visibles,
                observer,
                ring,
                |other| other.distance <= self.range || was_seen(other.id),
                seen,
            );
            while kept < full && next < seen.len() {
                // Usually the nearest are in plain sight, and the rest need no test.
                let spare = if visibles.are_rays_cheap {
                    (4 * (next - kept)).next_multiple_of(LANES)
                } else {
                    next - kept
                };
                let end = seen.len().min(next + spare.max(full - kept));
                if end < seen.len() {
                    seen[next..].select_nth_unstable_by_key(end - next, sort_key);
                }
                while next < end {
                    let count = LANES.min(end - next);
                    for lane in set_bits(
                        u64::from(!blocked(&seen[next..next + count])) & ((1 << count) - 1),
                    ) {
                        (seen[kept], kept) = (seen[next + lane], kept + 1);
                    }
                    next += count;
                }
            }
            seen[first..kept].sort_unstable_by_key(sort_key);
            seen.truncate(kept.min(full));
            ring = (ring.1, (WIDENING * ring.1 + 0.5).min(self.lose_range));
        }
    }

    /// Appends the agents in the cone that are beyond `inner` metres, within `outer`, and pass `accepts`.
    #[inline]
    fn list_in_cone(
        &self,
        Visibles { set, grid, heights, .. }: Visibles<'_>,
        observer: &Observer,
        (inner, outer): (f32, f32),
        accepts: impl Fn(&Sighting) -> bool,
        found: &mut ArenaVec<'_, Sighting>,
    ) {
        let Observer { id, position, facing, .. } = *observer;
        let (low, high) = self.cone_box(facing);
        let (low, high) =
            grid.with_slack(position.truncate() + low * outer, position.truncate() + high * outer);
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
                    let mut inside = distance.simd_le(outer)
                        & (dx * facing.x + dy * facing.y).simd_ge(distance * self.cone_cosine)
                        & !teams.simd_eq(0);
                    let (mut z, mut distance) = (Floats::splat(simd, 0.0), distance);
                    if !heights.is_empty() && inside.any_true() {
                        z = Floats::load_array(simd, cluster.id.map(|id| heights[(id as usize).min(heights.len() - 1)][0]));
                        distance = (dx * dx + dy * dy + (z - position.z) * (z - position.z)).sqrt();
                        inside &= distance.simd_le(outer);
                    }
                    let (z, distances) = (z.to_array(), distance.to_array());
                    for lane in set_bits((inside & distance.simd_gt(inner)).to_bitmask()).map(|lane| lane % LANES) {
                        let other = Sighting {
                            id: cluster.id[lane],
                            team_bit: cluster.team_bit[lane],
                            radius: cluster.radius[lane],
                            position: Vec3::new(cluster.x[lane], cluster.y[lane], z[lane]),
                            distance: distances[lane],
                        };
                        if other.id != id && accepts(&other) {
                            found.push(other);
                        }
                    }
                },
            )
        });
    }

    /// A box round the cone for a range of 1 m, relative to the observer.
    #[inline]
    fn cone_box(&self, facing: Vec2) -> (Vec2, Vec2) {
        let cosine = self.cone_cosine.max(-1.0);
        let side = facing.perp() * (1.0 - cosine * cosine).sqrt();
        let (left, right) = (facing * cosine + side, facing * cosine - side);
        // The arc reaches full range along each axis that lies inside the cone.
        let high = Vec2::select(facing.cmpge(Vec2::splat(cosine)), Vec2::ONE, left.max(right));
        let low = Vec2::select(facing.cmple(Vec2::splat(-cosine)), Vec2::NEG_ONE, left.min(right));
        (low.min(Vec2::ZERO) - 0.01, high.max(Vec2::ZERO) + 0.01)
    }
}
