//! Queries that go from polygon to polygon, and so stay on one floor: floods, raycasts and slides.

use glam::DVec2;
use rustc_hash::FxHashSet;

use super::PolygonList;
use super::poly_mesh::{Location, PolyMesh};
use crate::math::geometry::{edges, nearest_on_segment, segments_within};
use crate::nav::polygons::WALL;

/// A flood of more polygons than this keeps them in a set.
const MAX_LINEAR_SCAN: usize = 32;

/// The factor by which a disc that meets a wall shrinks.
const SHRINKAGE: f64 = 0.86;

/// Where a ray ends.
#[derive(Clone, Copy, Debug)]
pub(in crate::nav) struct RayEnd {
    pub(in crate::nav) location: Location,
    /// The direction of the wall that stopped the ray. The wall has the ground on its left.
    pub(in crate::nav) wall: Option<DVec2>,
}

impl PolyMesh {
    /// Spreads from `seed` over the edges for which `crosses` is true, and calls `visit` with each
    /// wall of the polygons reached. A wall has the ground on its left. Returns the polygons
    /// reached.
    #[inline]
    pub(super) fn flood(
        &self,
        seed: u32,
        crosses: impl Fn([DVec2; 2]) -> bool,
        mut visit: impl FnMut(u32, [DVec2; 2]),
    ) -> PolygonList {
        let (mut reached, mut many) = (PolygonList::from_iter([seed]), FxHashSet::default());
        let mut next = 0;
        while let Some(&polygon) = reached.get(next) {
            next += 1;
            for (a, b) in edges(self.polygons.corners(polygon)) {
                if a.neighbour == WALL {
                    visit(polygon, [a.point, b.point]);
                } else if !reached[..reached.len().min(MAX_LINEAR_SCAN)].contains(&a.neighbour)
                    && crosses([a.point, b.point])
                    && (reached.len() < MAX_LINEAR_SCAN || many.insert(a.neighbour))
                {
                    reached.push(a.neighbour);
                }
            }
        }
        reached
    }

    /// Calls `visit` with the vector to `location` from the nearest point of each wall closer than
    /// `reach`.
    #[inline]
    pub(in crate::nav) fn visit_walls_near(
        &self,
        location: Location,
        reach: f64,
        mut visit: impl FnMut(DVec2),
    ) {
        let away = |[a, b]: [DVec2; 2]| location.point - nearest_on_segment(a, b, location.point);
        let is_near = |edge| away(edge).length_squared() < reach * reach;
        self.flood(location.polygon, is_near, |_, wall @ [a, b]| {
            if is_near(wall) {
                // Exactly on a wall, only the wall itself tells which side the ground is on.
                let inward = || (b - a).perp().normalize_or_zero() * 1e-5;
                visit(
                    Some(away(wall))
                        .filter(|away| away.length_squared() > 1e-10)
                        .unwrap_or_else(inward),
                );
            }
        });
    }

    /// The distance from `location` to the nearest wall, or `most` if that is less.
    pub(in crate::nav) fn wall_gap(&self, location: Location, most: f64) -> f64 {
        let gap2 = |[a, b]: [DVec2; 2]| {
            nearest_on_segment(a, b, location.point).distance_squared(location.point)
        };
        let least = std::cell::Cell::new(most * most);
        self.flood(
            location.polygon,
            |edge| gap2(edge) < least.get(),
            |_, wall| least.set(least.get().min(gap2(wall))),
        );
        least.get().sqrt()
    }

    /// About the radius of the widest disc that touches `location` from the side `outward`, and keeps `clearance` metres from
    /// walls. It is between `least` and `most`.
    pub(in crate::nav) fn widest_disc(
        &self,
        location: Location,
        outward: DVec2,
        [least, clearance, most]: [f64; 3],
    ) -> f64 {
        // Each disc holds the smaller ones, so one flood serves while it shrinks.
        let radius = std::cell::Cell::new(SHRINKAGE * most);
        let meets = |[a, b]: [DVec2; 2]| {
            let (middle, reach) =
                (location.point + outward * radius.get(), radius.get() + clearance);
            radius.get() > least
                && nearest_on_segment(a, b, middle).distance_squared(middle) < reach * reach
        };
        self.flood(location.polygon, meets, |_, wall| {
            while meets(wall) {
                radius.set(SHRINKAGE * radius.get())
            }
        });
        radius.get().max(least)
    }

    /// Whether ground within `reach` of one location leads from there to another.
    pub(in crate::nav) fn leads_within(&self, from: Location, to: Location, reach: f64) -> bool {
        let is_near =
            |[a, b]: [DVec2; 2]| nearest_on_segment(a, b, from.point).distance(from.point) < reach;
        self.flood(from.polygon, is_near, |_, _| {}).contains(&to.polygon)
    }

    /// Whether no wall ends within `clearance` of the line from `from` to `to`.
    pub(in crate::nav) fn has_clearance(&self, from: Location, to: DVec2, clearance: f64) -> bool {
        let mut is_free = true;
        let is_near = |end: &DVec2| {
            nearest_on_segment(from.point, to, *end).distance_squared(*end) < clearance * clearance
        };
        let crosses = |portal| segments_within(portal, [from.point, to], clearance);
        self.flood(from.polygon, crosses, |_, wall| is_free &= !wall.iter().any(is_near));
        is_free
    }

    /// Follows the line from `from` toward `to` until it meets a wall, and calls `visit` with each
    /// polygon and the share of the line that lies in it.
    #[inline]
    pub(in crate::nav) fn raycast(
        &self,
        from: Location,
        to: DVec2,
        mut visit: impl FnMut(u32, f64),
    ) -> RayEnd {
        // Start slightly inside, so that the line surely passes through the first polygon.
        let start = from.point + (self.centre(from.polygon) - from.point).clamp_length_max(1e-7);
        let line = to - start;
        let (mut polygon, mut done) = (from.polygon, 0.0);
        // A line meets each convex polygon once.
        for _ in 0..self.polygons.len() {
            let is_left = |point: DVec2| line.perp_dot(point - start) > 0.0;
            let corners = self.polygons.corners(polygon);
            let Some((a, b)) = edges(corners).find(|(a, b)| !is_left(a.point) && is_left(b.point))
            else {
                break;
            };
            let edge = b.point - a.point;
            let share = ((a.point - start).perp_dot(edge) / line.perp_dot(edge)).max(done);
            visit(polygon, share.min(1.0) - done);
            if share >= 1.0 {
                return RayEnd { location: Location { polygon, point: to }, wall: None };
            }
            if a.neighbour == WALL {
                let location = Location { polygon, point: start + line * share };
                return RayEnd { location, wall: Some(edge.normalize()) };
            }
            (polygon, done) = (a.neighbour, share);
        }
        let wall = (line.length_squared() > 1e-12).then(|| line.perp().normalize());
        RayEnd { location: Location { polygon, point: start + line * done }, wall }
    }

    /// Moves a location by `step`, sliding along the walls that it meets, like Detour's
    /// `moveAlongSurface`.
    pub(in crate::nav) fn slide(&self, mut location: Location, mut step: DVec2) -> Location {
        for _ in 0..3 {
            let target = location.point + step;
            let end = self.raycast(location, target, |_, _| {});
            let Some(wall) = end.wall else { return end.location };
            // Stay clear of the wall by more than rounding to `f32` can undo.
            let margin = (target.abs().max_element() * 2e-7).max(1e-4);
            let inward =
                (self.centre(end.location.polygon) - end.location.point).clamp_length_max(margin);
            location = Location { point: end.location.point + inward, ..end.location };
            step = wall * wall.dot(target - location.point);
        }
        location
    }
}
