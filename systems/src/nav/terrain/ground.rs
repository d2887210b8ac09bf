//! Walking on a level. A body remembers the ground under it, so that most steps need no look at the mesh.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::{MapKind, Terrain};
use crate::nav::mesh::{Location, PolyMesh};

/// Walls are looked for this many metres further than they matter.
const LOOK_AHEAD: f32 = 2.0;
/// The steps for which a body that is near a wall is taken to stay so.
const STEPS_NEAR_WALL: u32 = 5;

/// What a body on a level knows of the ground under it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GroundContact {
    /// Where the body was then. If it is elsewhere now, or the map has another version, the rest is void.
    place: Vec3,
    version: u32,
    /// The polygon that it was last found on.
    polygon: u32,
    /// The triangle of the detail mesh: its first corner, and the other two from there.
    corner: Vec3,
    sides: [Vec2; 2],
    /// The metres that the triangle rises in a metre along x and y.
    gradient: Vec2,
    /// No wall is within this many metres.
    wall_gap: f32,
    /// The steps before that is measured again.
    countdown: u32,
}

impl GroundContact {
    /// The polygon of a body that is on none, as far as is known.
    pub const ANY_POLYGON: u32 = u32::MAX - 1;

    /// That of a body that knows nothing.
    pub const NONE: Self = Self {
        place: Vec3::MAX,
        version: 0,
        polygon: Self::ANY_POLYGON,
        corner: Vec3::ZERO,
        sides: [Vec2::ZERO; 2],
        gradient: Vec2::ZERO,
        wall_gap: 0.0,
        countdown: 0,
    };

    #[inline(always)]
    fn holds(&self, place: Vec3, terrain: &Terrain) -> bool {
        self.place == place && self.version == terrain.version
    }

    /// The metres that the ground rises in a metre along x and y.
    #[inline(always)]
    pub fn gradient(&self) -> Vec2 {
        self.gradient
    }

    /// The polygon to look for a body at `place` on first.
    #[inline(always)]
    pub fn polygon(&self, place: Vec3, terrain: &Terrain) -> u32 {
        if self.holds(place, terrain) { self.polygon } else { Self::ANY_POLYGON }
    }

    /// Whether a body at `place` may be within `reach` of the edge of the mesh.
    #[inline(always)]
    pub fn may_touch_wall(&self, place: Vec3, reach: f32, terrain: &Terrain) -> bool {
        self.wall_gap < reach || !self.holds(place, terrain)
    }

    /// All that affects the future, as bits.
    pub fn bits(&self) -> impl Iterator<Item = u32> {
        let Self { place, corner, sides: [a, b], gradient, wall_gap, .. } = *self;
        let numbers = [
            place.x, place.y, place.z, corner.x, corner.y, corner.z, a.x, a.y, b.x, b.y,
            gradient.x, gradient.y, wall_gap,
        ];
        numbers.map(f32::to_bits).into_iter().chain([self.version, self.polygon, self.countdown])
    }
}

impl PolyMesh {
    /// As [`Self::locate`], but it tries `polygon` first.
    #[inline]
    pub(super) fn locate_from(&self, place: Vec3, polygon: u32) -> Option<Location> {
        let point = place.truncate().as_dvec2();
        if self.holds(polygon, point) {
            Some(Location { polygon, point })
        } else {
            self.locate(place)
        }
    }
}

impl Terrain {
    /// As [`Self::slide`], on a level, for a body that goes toward `to`. Its `contact` is kept up to date for walls within `reach`.
    #[inline(always)]
    pub fn walk(&self, contact: &mut GroundContact, from: Vec3, to: Vec2, reach: f32) -> Vec3 {
        let (offset, [a, b]) = (to - contact.corner.truncate(), contact.sides);
        let (first, second) = (offset.perp_dot(b), a.perp_dot(offset));
        let gap = contact.wall_gap - to.distance(from.truncate());
        let stays = first > 0.0 && second > 0.0 && first + second < a.perp_dot(b) && gap > 0.0;
        if contact.holds(from, self)
            && (to == from.truncate() || stays && (gap >= reach || contact.countdown > 0))
        {
            if to != from.truncate() {
                contact.place = to.extend(contact.corner.z + contact.gradient.dot(offset));
                (contact.wall_gap, contact.countdown) = (gap, contact.countdown.saturating_sub(1));
            }
            return contact.place;
        }
        self.walk_over_mesh(contact, from, to, reach)
    }

    #[inline(never)]
    fn walk_over_mesh(
        &self,
        contact: &mut GroundContact,
        from: Vec3,
        to: Vec2,
        reach: f32,
    ) -> Vec3 {
        let MapKind::Level(mesh) = &self.kind else { return from };
        let (mesh, is_known, point) =
            (mesh.current(), contact.holds(from, self), from.truncate().as_dvec2());
        let start = match is_known && mesh.holds(contact.polygon, point) {
            true => Some(Location { polygon: contact.polygon, point }),
            false => mesh
                .locate(from)
                .filter(|&location| self.is_same_floor(mesh.height(location), from.z)),
        };
        let Some(start) = start else {
            *contact = GroundContact::NONE;
            return from;
        };
        let (step, target) = ((to - from.truncate()).as_dvec2(), to.as_dvec2());
        let mut wall_gap = if is_known { contact.wall_gap - step.length() as f32 } else { 0.0 };
        let end = match to == from.truncate() || wall_gap > 0.0 && mesh.holds(start.polygon, target)
        {
            true => Location { polygon: start.polygon, point: target },
            false => mesh.slide(start, step),
        };
        let (height, [a, b, c]) = mesh.triangle(end);
        let mut countdown = if is_known { contact.countdown.saturating_sub(1) } else { 0 };
        if wall_gap < reach && (!is_known || contact.countdown == 0) {
            wall_gap = mesh.wall_gap(end, (reach + LOOK_AHEAD).into()) as f32
                - 1e-3
                - 2e-7 * to.abs().max_element();
            countdown = if wall_gap < reach + 0.1 { STEPS_NEAR_WALL } else { 0 };
        }
        let normal = (b - a).cross(c - a);
        let place = if to == from.truncate() { from } else { end.point.as_vec2().extend(height) };
        *contact = GroundContact {
            place,
            version: self.version,
            polygon: end.polygon,
            corner: a,
            sides: [(b - a).truncate(), (c - a).truncate()],
            gradient: if normal.z > 0.0 { -normal.truncate() / normal.z } else { Vec2::ZERO },
            wall_gap,
            countdown,
        };
        place
    }

    /// As [`Self::visit_walls_near`], but measured to a level's own walls and not to the boundary of its eroded mesh. It
    /// looks for the body on `polygon` first.
    pub fn visit_uneroded_walls(
        &self,
        (place, polygon): (Vec3, u32),
        radius: f32,
        reach: f32,
        visit: &mut dyn FnMut(Vec2),
    ) {
        let (MapKind::Level(mesh), setback) = (&self.kind, radius - self.clearance(radius)) else {
            return self.visit_walls_near(place, radius, reach, visit);
        };
        if let Some(location) = mesh.current().locate_from(place, polygon) {
            mesh.current().visit_walls_near(location, (reach - setback).into(), |away| {
                visit(away.as_vec2() + away.as_vec2().normalize_or_zero() * setback)
            });
        }
    }

    /// The multiple of its speed at which a body goes over the area at `place`. On a level it is looked for on `polygon` first.
    #[inline]
    pub fn speed_at(&self, place: Vec3, polygon: u32) -> f32 {
        let area = match &self.kind {
            _ if self.area_speeds.is_empty() => return 1.0,
            MapKind::Level(mesh) => mesh
                .current()
                .locate_from(place, polygon)
                .map_or(0, |own| mesh.current().area(own.polygon)),
            _ => self.area_at(place),
        };
        self.area_speeds.get(usize::from(area)).copied().unwrap_or(1.0)
    }
}
