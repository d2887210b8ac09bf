//! Finding where agents can jump across a gap, jump up to a ledge, or drop from one.

use glam::{Vec2, Vec3};

use super::{MapKind, Terrain};
use crate::spatial::SpatialHash;

/// The metres between two leaps from one edge. None is made whose ends are both within two thirds of this of another's.
const SPACING: f32 = 3.0;
/// The metres between the places that are tried for a landing.
const PROBE_STEP: f32 = 0.1;
/// The metres by which a mesh keeps back from a ledge besides its radius, and those that a leap's ends keep from its edge.
const RIM: f32 = 0.2;
/// No leap is made to ground that an agent can walk to without going this many metres further away.
const DETOUR: f32 = 3.0;
/// The metres above the higher end at which the feet must pass.
const KNEE: f32 = 0.3;
/// The share of its width for which a leaping body needs room.
const GIRTH: f32 = 0.7;

/// What agents can leap, in metres.
#[derive(Clone, Copy, Debug)]
pub struct Leaps {
    /// The widest gap.
    pub reach: f32,
    /// The highest jump.
    pub up: f32,
    /// The highest drop.
    pub down: f32,
    /// The highest step.
    pub climb: f32,
}

/// A way across a gap or down from a ledge.
#[derive(Clone, Copy, Debug)]
pub struct Leap {
    /// The first is not the lower.
    pub ends: [Vec3; 2],
    /// The metres above the first at which the body passes.
    pub lift: f32,
    /// Whether it can be made both ways.
    pub is_jump: bool,
}

impl Leaps {
    /// The most metres between the ends of a leap, seen from above, on a mesh with this `erosion`.
    pub fn longest(&self, erosion: f32) -> f32 {
        2.0 * (erosion + RIM) + self.reach.max(0.5)
    }
}

impl Terrain {
    /// The leaps that begin in a box and are not like a link that is there.
    pub fn find_leaps(&self, (low, high): (Vec2, Vec2), leaps: &Leaps) -> Vec<Leap> {
        let (mut found, mut known) = (Vec::new(), SpatialHash::<[Vec3; 2]>::default());
        self.links()
            .iter()
            .filter(|link| !link.is_removed)
            .for_each(|link| known.insert(link.from.truncate(), [link.from, link.to]));
        for [a, b] in self.edges_in((low, high), false) {
            let (count, outward) = (
                (a.distance(b) / SPACING + 0.85) as u32,
                -(b - a).truncate().perp().normalize_or_zero(),
            );
            let feet = (0..count).map(|index| a.lerp(b, (index as f32 + 0.5) / count as f32));
            for foot in feet.filter(|foot| foot.truncate().clamp(low, high) == foot.truncate()) {
                for leap @ Leap { ends: [from, to], .. } in self.landings(foot, outward, leaps) {
                    let alike = 2.0 / 3.0 * SPACING;
                    if known
                        .within(from.truncate(), alike)
                        .all(|(_, [start, end])| start.distance(from).max(end.distance(to)) > alike)
                    {
                        [[from, to], [to, from]]
                            .into_iter()
                            .for_each(|ends| known.insert(ends[0].truncate(), ends));
                        found.push(leap);
                    }
                }
            }
        }
        found
    }

    /// A leap from the edge at `foot` to each floor that lies `outward` of it, no higher and within reach.
    fn landings(&self, foot: Vec3, outward: Vec2, leaps: &Leaps) -> Vec<Leap> {
        let (MapKind::Level(mesh), Some(solids), Some((erosion, headroom))) =
            (&self.kind, &self.solids, self.baked_for())
        else {
            return Vec::new();
        };
        let (ground, outward) = (mesh.original(), outward.extend(0.0));
        let Some(start) = ground.locate(foot - outward * 0.5 * RIM) else { return Vec::new() };
        let (from, mut tried, mut found) = (ground.to_place(start), Vec::<f32>::new(), Vec::new());
        let shortest = ((2.0 * erosion + RIM) / PROBE_STEP) as u32;
        for distance in
            (1..=(leaps.longest(erosion) / PROBE_STEP) as u32).map(|step| step as f32 * PROBE_STEP)
        {
            for height in self.floors_at((foot + outward * distance).truncate()) {
                let (drop, is_far_enough) =
                    (from.z - height, distance >= shortest as f32 * PROBE_STEP);
                let suits = (-0.1..=leaps.down.max(leaps.climb)).contains(&drop)
                    && (drop > leaps.climb || leaps.reach > 0.0);
                // Ground under an overhang is no use until the body is past the edge.
                if !suits
                    || !is_far_enough
                    || tried.iter().any(|known| (known - height).abs() <= leaps.climb)
                {
                    continue;
                }
                tried.push(height);
                let Some(end) =
                    ground.locate((foot + outward * (distance + 0.5 * RIM)).with_z(height))
                else {
                    continue;
                };
                let to = ground.to_place(end);
                // The body sweeps three boxes: up from its start, over, and down to its end.
                let (half_width, body) = (GIRTH * erosion, 0.8 * headroom);
                let is_free = |ends: [Vec3; 2], heights: [f32; 2]| {
                    !solids.meets_box(
                        ends.map(Vec3::truncate),
                        outward.truncate(),
                        half_width,
                        heights,
                    )
                };
                let clears = |lift: &f32| {
                    let top = from.z + lift + body;
                    is_free([from; 2], [from.z + KNEE, top])
                        && is_free([from, to], [from.z + lift.max(KNEE), top])
                        && is_free([to; 2], [to.z + KNEE, top])
                };
                if self.is_same_floor(to.z, height)
                    && let Some(lift) = [0.0, leaps.up].into_iter().find(clears)
                    && !ground.leads_within(start, end, (distance + DETOUR).into())
                {
                    found.push(Leap {
                        ends: [from, to],
                        lift,
                        is_jump: from.z - to.z <= leaps.up.max(leaps.climb),
                    });
                }
            }
        }
        found
    }
}
