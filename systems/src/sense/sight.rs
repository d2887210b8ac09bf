//! Which agents an agent sees: tested by range, then by view cone, then against walls.

use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::{prelude::*, u32x16};
use glam::{Vec2, Vec3};

use crate::math::lanes::{Floats, Vectors, dispatch};
use crate::math::lanes3::Vectors3;
use crate::math::{InstructionSet, LANES, set_bits};
use crate::spatial::{NeighbourGrid, Occluders};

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
    /// The z of its eyes.
    pub eye: f32,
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
    /// The z of its eyes.
    pub eye: f32,
    /// Metres from the observer.
    pub distance: f32,
}

/// The z of the position and of the eyes of each agent in a cluster.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct ClusterHeights([[f32; LANES]; 2]);

impl ClusterHeights {
    /// Those of each cluster of `grid`, given both heights by id.
    pub fn of<'a>(
        grid: &'a NeighbourGrid,
        by_id: &'a [[f32; 2]],
    ) -> impl Iterator<Item = Self> + 'a {
        grid.clusters().iter().map(|cluster| {
            let mut own = Self::default();
            for (lane, &id) in cluster.id.iter().enumerate() {
                [own.0[0][lane], own.0[1][lane]] = by_id[id as usize];
            }
            own
        })
    }
}

/// The agents that can be seen.
#[derive(Clone, Copy)]
pub struct Visibles<'a> {
    /// The instruction set to compute with.
    pub set: InstructionSet,
    /// Where they are.
    pub grid: &'a NeighbourGrid,
    /// For each cluster of the grid; empty if heights do not matter.
    pub heights: &'a [ClusterHeights],
    /// Whether many lines of sight take hardly longer to test than one.
    pub are_rays_cheap: bool,
}

/// Each search that finds too few looks this many times as far as the last.
const WIDENING: f32 = 2.5;

fn sort_key(sighting: &Sighting) -> u64 {
    u64::from(sighting.distance.to_bits()) << 32 | u64::from(sighting.id)
}

/// Sorts by distance, and then by id.
#[inline]
fn sort(set: InstructionSet, seen: &mut [Sighting]) {
    let [first, _, _, ..] = *seen else { return seen.sort_unstable_by_key(sort_key) };
    if seen.len() > LANES {
        return seen.sort_unstable_by_key(sort_key);
    }
    // To count those before each takes no branch, where a sort would miss about one for each.
    let (mut unsorted, mut distances, mut ids) =
        ([first; LANES], [f32::INFINITY; LANES], [0; LANES]);
    for (lane, own) in seen.iter().enumerate() {
        (unsorted[lane], distances[lane], ids[lane]) = (*own, own.distance, own.id);
    }
    dispatch!(set, simd => {
        let (distances, ids) = (Floats::load_array(simd, distances), u32x16::load_array(simd, ids));
        for own in &unsorted[..seen.len()] {
            let before = distances.simd_lt(own.distance) | distances.simd_eq(own.distance) & ids.simd_lt(own.id);
            seen[before.to_bitmask().count_ones() as usize] = *own;
        }
    });
}

impl Sight {
    /// Appends to `seen` up to `max_count` of the nearest agents that `observer` sees, ordered by distance
    /// and then by id. `was_seen` tells whether it saw an id at its last look. `blocked` takes up to
    /// [`LANES`] sightings, and gives a bit for each that is hidden. It may add to the occluders.
    #[inline]
    pub fn look(
        &self,
        visibles: Visibles<'_>,
        (observer, max_count): (&Observer, usize),
        was_seen: impl Fn(u32) -> bool,
        mut blocked: impl FnMut(&[Sighting], &mut Occluders) -> u32,
        seen: &mut ArenaVec<'_, Sighting>,
    ) {
        // Most that are in range may be on other floors, so cheap rays start near.
        let widest =
            if visibles.are_rays_cheap { self.lose_range / WIDENING } else { self.lose_range };
        let (full, mut ring) = (seen.len() + max_count, (-1.0, observer.hint.min(widest)));
        let occluders = &mut Occluders::default();
        while seen.len() < full && ring.0 < self.lose_range {
            // Those before `kept` are in sight, and those from `next` on have yet to be tested.
            let (first, mut kept, mut next) = (seen.len(), seen.len(), seen.len());
            let mut test = |seen: &mut [Sighting],
                            (kept, next): (&mut usize, &mut usize),
                            occluders: &mut Occluders| {
                let count = LANES.min(seen.len() - *next);
                let clear =
                    u64::from(!blocked(&seen[*next..][..count], occluders)) & ((1 << count) - 1);
                for lane in set_bits(clear) {
                    (seen[*kept], *kept) = (seen[*next + lane], *kept + 1);
                }
                *next += count;
            };
            self.visit_cone(visibles, observer, ring, occluders, |other, occluders| {
                if other.distance <= self.range || was_seen(other.id) {
                    seen.push(other);
                }
                if visibles.are_rays_cheap && seen.len() == next + LANES {
                    test(seen, (&mut kept, &mut next), occluders);
                }
            });
            let mut ranked = if visibles.are_rays_cheap { seen.len() } else { next };
            while next < seen.len() && (next < ranked || kept < full) {
                if next == ranked {
                    // Usually the nearest are in plain sight, and the rest need no test.
                    ranked = seen.len().min(next + (next - kept).max(full - kept));
                    if ranked < seen.len() {
                        seen[next..].select_nth_unstable_by_key(ranked - next, sort_key);
                    }
                }
                test(&mut seen[..ranked], (&mut kept, &mut next), occluders);
            }
            sort(visibles.set, &mut seen[first..kept]);
            seen.truncate(kept.min(full));
            ring = (ring.1, (WIDENING * ring.1 + 0.5).min(self.lose_range));
        }
    }

    /// Visits the agents in the cone that are beyond `inner` metres, within `outer`, and behind none of the `occluders`.
    #[inline]
    fn visit_cone(
        &self,
        Visibles { set, grid, heights, .. }: Visibles<'_>,
        observer: &Observer,
        (inner, outer): (f32, f32),
        occluders: &mut Occluders,
        mut visit: impl FnMut(Sighting, &mut Occluders),
    ) {
        let Observer { id, position, eye, facing, .. } = *observer;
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
                |index, cluster, _| {
                    let teams = u32x16::load_array_ref(simd, &cluster.team_bit) & self.teams;
                    let dx = Floats::load_array_ref(simd, &cluster.x) - position.x;
                    let dy = Floats::load_array_ref(simd, &cluster.y) - position.y;
                    let distance = (dx * dx + dy * dy).sqrt();
                    let mut inside = distance.simd_le(outer)
                        & (dx * facing.x + dy * facing.y).simd_ge(distance * self.cone_cosine)
                        & !teams.simd_eq(0);
                    let (own, mut distance) = (heights.get(index), distance);
                    if let Some(ClusterHeights([feet, eyes])) = own {
                        let dz = Floats::load_array_ref(simd, feet) - position.z;
                        distance = (dx * dx + dy * dy + dz * dz).sqrt();
                        let along = Vectors3 { xy: Vectors { x: dx, y: dy }, z: Floats::load_array_ref(simd, eyes) - eye };
                        inside &= distance.simd_le(outer) & !occluders.hide(along);
                    }
                    inside &= distance.simd_gt(inner) & !u32x16::load_array_ref(simd, &cluster.id).simd_eq(id);
                    let distances = distance.to_array();
                    for lane in set_bits(inside.to_bitmask()).map(|lane| lane % LANES) {
                        let [z, eye] = own.map_or([0.0, eye], |own| [own.0[0][lane], own.0[1][lane]]);
                        let other = Sighting {
                            id: cluster.id[lane],
                            team_bit: cluster.team_bit[lane],
                            radius: cluster.radius[lane],
                            position: Vec3::new(cluster.x[lane], cluster.y[lane], z),
                            eye,
                            distance: distances[lane],
                        };
                        visit(other, occluders);
                    }
                },
            )
        });
    }

    /// A box round the cone for a range of 1 m, relative to the observer.
    #[inline]
    pub(super) fn cone_box(&self, facing: Vec2) -> (Vec2, Vec2) {
        let cosine = self.cone_cosine.max(-1.0);
        let side = facing.perp() * (1.0 - cosine * cosine).sqrt();
        let (left, right) = (facing * cosine + side, facing * cosine - side);
        // The arc reaches full range along each axis that lies inside the cone.
        let high = Vec2::select(facing.cmpge(Vec2::splat(cosine)), Vec2::ONE, left.max(right));
        let low = Vec2::select(facing.cmple(Vec2::splat(-cosine)), Vec2::NEG_ONE, left.min(right));
        (low.min(Vec2::ZERO) - 0.01, high.max(Vec2::ZERO) + 0.01)
    }
}
