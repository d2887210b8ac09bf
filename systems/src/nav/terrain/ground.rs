//! Walking on a level. A body remembers the ground under it, so that most steps need no look at the mesh.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::{MapKind, Terrain};
use crate::math::LANES;
use crate::math::lanes::{Floats, Mask, Vectors, max, padded, to_records, transpose_wide};
use crate::math::lanes3::Vectors3;
use crate::nav::mesh::{Location, PolyMesh};

/// Walls are looked for this many metres further than they matter.
const LOOK_AHEAD: f32 = 2.0;
/// The steps for which a body that is near a wall is taken to stay so.
const STEPS_NEAR_WALL: f32 = 8.0;

/// A place, and what is known of the ground there. On a level that spares a query the search for it.
#[derive(Clone, Copy, Debug)]
pub struct Footing {
    /// Metres.
    pub place: Vec3,
    /// The polygon to look for the place on first. It is of the right floor.
    pub polygon: u32,
    /// No wall is within this many metres.
    pub wall_gap: f32,
}

impl Footing {
    /// The polygon of a place that is on none, as far as is known.
    pub const ANY_POLYGON: u32 = u32::MAX - 1;
}

impl From<Vec3> for Footing {
    #[inline(always)]
    fn from(place: Vec3) -> Self {
        Self { place, polygon: Self::ANY_POLYGON, wall_gap: 0.0 }
    }
}

/// What a body on a level knows of the ground under it.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct GroundContact {
    /// Where the body was then. If it is elsewhere now, or the map has another version, the rest is void.
    place: Vec3,
    version: u32,
    /// The metres that the ground rises in a metre along x and y.
    gradient: Vec2,
    /// No wall is within this many metres.
    wall_gap: f32,
    /// The steps before that is measured again.
    countdown: f32,
    /// The triangle of the detail mesh: its first corner, and the other two from there.
    corner: Vec3,
    /// The polygon that it was last found on.
    polygon: u32,
    sides: [Vec2; 2],
}

/// The first halves of sixteen contacts.
pub(crate) struct ContactLanes<S: Simd> {
    fields: [[Floats<S>; 4]; 2],
    /// The lanes whose contact is of where the body is now.
    holds: Mask<S>,
}

/// One half of each of the first sixteen `contacts`.
#[inline(always)]
fn load_half<S: Simd>(simd: S, contacts: &[GroundContact], half: usize) -> [[Floats<S>; 4]; 2] {
    let spare = &mut None;
    let rows: &[[[[f32; 4]; 2]; 2]; LANES] = padded(bytemuck::cast_slice(contacts), spare);
    transpose_wide(
        simd,
        #[inline(always)]
        |lane| &rows[lane][half],
    )
}

impl<S: Simd> ContactLanes<S> {
    /// The first sixteen `contacts`, of bodies that are at `place`.
    #[inline(always)]
    pub(crate) fn load(
        simd: S,
        contacts: &[GroundContact],
        place: Vectors3<S>,
        terrain: &Terrain,
    ) -> Self {
        let fields @ [[x, y, z, version], _] = load_half(simd, contacts, 0);
        let is_there = x.simd_eq(place.xy.x) & y.simd_eq(place.xy.y) & z.simd_eq(place.z);
        Self { fields, holds: is_there & version.to_bits().simd_eq(terrain.version) }
    }

    /// See [`GroundContact::gradient`].
    #[inline(always)]
    pub(crate) fn gradient(&self) -> Vectors<S> {
        Vectors { x: self.fields[1][0], y: self.fields[1][1] }
    }

    /// The lanes whose contact holds, and those of them that no wall is within `reach` of.
    #[inline(always)]
    pub(crate) fn known_and_clear(&self, reach: Floats<S>) -> [Mask<S>; 2] {
        [self.holds, self.holds & self.fields[1][2].simd_ge(reach)]
    }

    /// Moves the bodies of some `lanes` `to` points, where that needs no look at the mesh: they stay on their triangles, and the
    /// walls within `reach` need not be measured. Returns the lanes that got there, and the heights.
    #[inline(always)]
    pub(crate) fn walk(
        &self,
        contacts: &mut [GroundContact],
        lanes: Mask<S>,
        to: Vectors<S>,
        reach: Floats<S>,
    ) -> (Mask<S>, Floats<S>) {
        let (simd, [[x, y, z, version], [slope_x, slope_y, wall_gap, countdown]]) =
            (reach.token(), self.fields);
        let [[corner_x, corner_y, corner_z, _], [ax, ay, bx, by]] = load_half(simd, contacts, 1);
        let (offset, a, b) = (
            to - Vectors { x: corner_x, y: corner_y },
            Vectors { x: ax, y: ay },
            Vectors { x: bx, y: by },
        );
        let (first, second, step) =
            (offset.perp_dot(b), a.perp_dot(offset), (to - Vectors { x, y }).length());
        let (gap, stands) = (wall_gap - step, to.x.simd_eq(x) & to.y.simd_eq(y));
        let is_inside =
            first.simd_gt(0.0) & second.simd_gt(0.0) & (first + second).simd_lt(a.perp_dot(b));
        let moves = lanes
            & self.holds
            & !stands
            & is_inside
            & gap.simd_gt(0.0)
            & (gap.simd_ge(reach) | countdown.simd_gt(0.0));
        let height = moves.select(corner_z + self.gradient().dot(offset), z);
        let places =
            to_records(simd, [moves.select(to.x, x), moves.select(to.y, y), height, version]);
        let countdown = moves.select(max(countdown - 1.0, Floats::splat(simd, 0.0)), countdown);
        let walls = to_records(simd, [slope_x, slope_y, moves.select(gap, wall_gap), countdown]);
        let rows: &mut [[[f32; 4]; 4]] = bytemuck::cast_slice_mut(contacts);
        for (lane, row) in rows.iter_mut().enumerate().take(LANES) {
            (row[0], row[1]) = (places[lane % 4][lane / 4], walls[lane % 4][lane / 4]);
        }
        (moves | lanes & self.holds & stands, height)
    }
}

impl GroundContact {
    /// The contact of a body that knows nothing.
    pub const NONE: Self = Self {
        place: Vec3::MAX,
        version: 0,
        polygon: Footing::ANY_POLYGON,
        corner: Vec3::ZERO,
        sides: [Vec2::ZERO; 2],
        gradient: Vec2::ZERO,
        wall_gap: 0.0,
        countdown: 0.0,
    };

    #[inline(always)]
    fn holds(&self, place: Vec3, terrain: &Terrain) -> bool {
        self.place.cmpeq(place).all() & (self.version == terrain.version)
    }

    /// The metres that the ground rises in a metre along x and y.
    #[inline(always)]
    pub fn gradient(&self) -> Vec2 {
        self.gradient
    }

    /// What is known of the ground at `place`.
    #[inline(always)]
    pub fn footing(&self, place: Vec3, terrain: &Terrain) -> Footing {
        let Self { polygon, wall_gap, .. } = *self;
        if self.holds(place, terrain) { Footing { place, polygon, wall_gap } } else { place.into() }
    }

    /// The polygon that the body was last found on.
    #[inline(always)]
    pub(crate) fn polygon(&self) -> u32 {
        self.polygon
    }

    /// The height at `point`, if that is inside the triangle.
    fn height_at(&self, point: Vec2) -> Option<f32> {
        let (offset, [a, b]) = (point - self.corner.truncate(), self.sides);
        let (first, second) = (offset.perp_dot(b), a.perp_dot(offset));
        (first.min(second) > 0.0 && first + second < a.perp_dot(b))
            .then(|| self.corner.z + self.gradient.dot(offset))
    }
}

impl PolyMesh {
    /// As [`Self::locate`], but it tries the known polygon first.
    #[inline]
    pub(in crate::nav) fn locate_from(
        &self,
        Footing { place, polygon, .. }: Footing,
    ) -> Option<Location> {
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
    pub fn walk(&self, contact: &mut GroundContact, from: Vec3, to: Vec2, reach: f32) -> Vec3 {
        let MapKind::Level(mesh) = &self.kind else { return from };
        let (mesh, is_known, point) =
            (mesh.current(), contact.holds(from, self), from.truncate().as_dvec2());
        if is_known && to == from.truncate() {
            return from;
        }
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
        let height =
            contact.height_at(end.point.as_vec2()).filter(|_| is_known).unwrap_or_else(|| {
                let (height, [a, b, c]) = mesh.triangle(end);
                let normal = (b - a).cross(c - a);
                (contact.corner, contact.sides) = (a, [(b - a).truncate(), (c - a).truncate()]);
                contact.gradient =
                    if normal.z > 0.0 { -normal.truncate() / normal.z } else { Vec2::ZERO };
                height
            });
        let mut countdown = if is_known { (contact.countdown - 1.0).max(0.0) } else { 0.0 };
        if wall_gap < reach && (!is_known || contact.countdown == 0.0) {
            wall_gap = mesh.wall_gap(end, (reach + LOOK_AHEAD).into()) as f32
                - 1e-3
                - 2e-7 * to.abs().max_element();
            countdown = if wall_gap < reach + 0.1 { STEPS_NEAR_WALL } else { 0.0 };
        }
        let place = if to == from.truncate() { from } else { end.point.as_vec2().extend(height) };
        *contact = GroundContact {
            place,
            version: self.version,
            polygon: end.polygon,
            wall_gap,
            countdown,
            ..*contact
        };
        place
    }

    /// As [`Self::visit_walls_near`], but measured to a level's own walls and not to the boundary of its eroded mesh.
    pub fn visit_uneroded_walls(
        &self,
        at: Footing,
        radius: f32,
        reach: f32,
        visit: &mut dyn FnMut(Vec2),
    ) {
        let (MapKind::Level(mesh), setback) = (&self.kind, radius - self.clearance(radius)) else {
            return self.visit_walls_near(at, radius, reach, visit);
        };
        if let Some(location) = mesh.current().locate_from(at) {
            mesh.current().visit_walls_near(location, (reach - setback).into(), |away| {
                visit(away.as_vec2() + away.as_vec2().normalize_or_zero() * setback)
            });
        }
    }

    /// The multiple of its speed at which a body goes over the area `at` a place.
    #[inline]
    pub fn speed_at(&self, at: Footing) -> f32 {
        let area = match &self.kind {
            _ if self.area_speeds.is_empty() => return 1.0,
            MapKind::Level(mesh) => {
                mesh.current().locate_from(at).map_or(0, |own| mesh.current().area(own.polygon))
            }
            _ => self.area_at(at.place),
        };
        self.area_speeds.get(usize::from(area)).copied().unwrap_or(1.0)
    }
}
