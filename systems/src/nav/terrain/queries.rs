//! Queries at a place and along a line.

use glam::{Vec2, Vec3};

use super::{Footing, MapKind, Terrain};
use crate::nav::{Area, AreaCosts, Costs, NavMesh};

/// Where a ray meets a wall.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The point on the wall.
    pub point: Vec3,
    /// The wall's unit normal, on the ray's side.
    pub normal: Vec3,
}

impl Terrain {
    /// `place` with the height of the ground there; `None` if it is not walkable. In the air the
    /// place is unchanged, except that a NaN height becomes the middle of the bounds.
    #[inline]
    pub fn snap_to_ground(&self, place: Vec3) -> Option<Vec3> {
        self.footing(place).map(|own| own.place)
    }

    /// The same, for more queries there.
    #[inline]
    pub fn footing(&self, place: Vec3) -> Option<Footing> {
        let point = place.truncate();
        let on = |polygon: u32, height: f32| Footing { polygon, ..point.extend(height).into() };
        match &self.kind {
            MapKind::Grid(grid, _) => grid.is_walkable(point).then_some(point.extend(0.0).into()),
            // Choose the floor on the original mesh, or a floor under an obstacle would be taken
            // for the next one.
            MapKind::Level(mesh) if self.has_obstacles() => {
                let height = mesh.original().height(mesh.original().locate(place)?);
                let is_meant =
                    |&location: &_| (mesh.current().height(location) - height).abs() < 0.1;
                mesh.current()
                    .locate(point.extend(height))
                    .filter(is_meant)
                    .map(|own| on(own.polygon, height))
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                mesh.current().locate(place).map(|own| on(own.polygon, mesh.current().height(own)))
            }
            MapKind::Air(air) => {
                let (low, high) = air.octree.bounds();
                let place =
                    if place.z.is_nan() { point.extend((low.z + high.z) / 2.0) } else { place };
                air.octree.has_room(place, 0.0).then_some(place.into())
            }
        }
    }

    /// On a mesh, `place` with the height of its floor, whatever obstacle stands there.
    pub fn bare_ground(&self, place: Vec3) -> Option<Vec3> {
        let ground = self.as_mesh()?.original();
        Some(ground.to_place(ground.locate(place)?))
            .filter(|own| self.is_same_floor(own.z, place.z))
    }

    /// Whether the map is a mesh with an obstacle whose box is within `reach` of `point` along both axes.
    pub fn has_obstacle_near(&self, point: Vec2, reach: f32) -> bool {
        self.as_mesh().is_some_and(|mesh| {
            mesh.overlay.obstacles.in_box(point - reach, point + reach).next().is_some()
        })
    }

    /// Whether the ground that a body was on at `place` is still there.
    pub fn has_ground(&self, place: Vec3) -> bool {
        self.snap_to_ground(place).is_some_and(|ground| self.is_same_floor(ground.z, place.z))
    }

    /// Whether two heights near one point are of one floor. They always are on a map that is no
    /// level.
    #[inline]
    pub fn is_same_floor(&self, a: f32, b: f32) -> bool {
        self.floor_tolerance().is_none_or(|reach| (a - b).abs() < reach)
    }

    /// The area at a walkable place.
    pub fn area_at(&self, place: Vec3) -> Area {
        match &self.kind {
            MapKind::Grid(grid, _) => grid.area_at(place.truncate()),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh
                .with_patches()
                .locate(place)
                .map_or(0, |location| mesh.with_patches().area(location.polygon)),
            MapKind::Air(_) => 0,
        }
    }

    /// How far from this map's walls the centre of a body keeps.
    #[inline]
    pub fn clearance(&self, radius: f32) -> f32 {
        self.as_mesh().map_or(radius, |mesh| mesh.clearance(radius))
    }

    /// The radius that must be clear along a line for a body to follow it. A disc slides round a
    /// corner that its centre clears, but a flyer is a cube, and a level's mesh is made for the
    /// centre.
    #[inline]
    pub(in crate::nav) fn sight_radius(&self, radius: f32) -> f32 {
        if self.has_heights() { 0.999 * radius } else { 0.0 }
    }

    /// Calls `visit` with the horizontal vector to a place from the nearest point of each wall
    /// closer than `reach` that is in the way of a body of `radius`.
    #[inline]
    pub fn visit_walls_near(
        &self,
        at: impl Into<Footing>,
        radius: f32,
        reach: f32,
        mut visit: impl FnMut(Vec2),
    ) {
        let at @ Footing { place, .. } = at.into();
        match &self.kind {
            MapKind::Grid(_, walls) | MapKind::Flat(_, walls) => {
                walls.visit_near(place.truncate(), reach, visit)
            }
            MapKind::Level(mesh) => {
                if let Some(location) = mesh.current().locate_from(at) {
                    mesh.current()
                        .visit_walls_near(location, reach.into(), |away| visit(away.as_vec2()));
                }
            }
            MapKind::Air(air) => air.octree.visit_walls_near(place, radius, reach, visit),
        }
    }

    /// Whether a body of `radius` at a walkable place touches no wall.
    #[inline]
    pub fn has_room(&self, at: impl Into<Footing>, radius: f32) -> bool {
        let at @ Footing { place, .. } = at.into();
        if let MapKind::Air(air) = &self.kind {
            return air.octree.has_room(place, radius);
        }
        // On a level all narrow bodies have one clearance, so a caller cannot allow for rounding.
        let (mut has_room, clearance) = (true, self.clearance(radius));
        let reach =
            if !self.has_heights() { clearance } else { (clearance - 0.005).max(0.8 * clearance) };
        self.visit_walls_near(at, radius, reach, |_| has_room = false);
        has_room
    }

    /// About the radius of the widest disc that touches a place from the side `outward`, and keeps `clearance` metres from the walls that are in
    /// the way of a body of `radius`. It is between half of that and `most`.
    pub(in crate::nav) fn widest_disc(
        &self,
        at: Footing,
        outward: Vec2,
        [radius, clearance, most]: [f32; 3],
    ) -> f32 {
        let (mut fits, mut too_wide) = (0.5 * radius, most);
        if let MapKind::Level(mesh) = &self.kind {
            let widest = |own| {
                mesh.current().widest_disc(
                    own,
                    outward.as_dvec2(),
                    [fits, clearance, most].map(f64::from),
                )
            };
            return mesh.current().locate_from(at).map_or(fits, |own| widest(own) as f32);
        }
        // By halving the ratio of two radii.
        for _ in 0..5 {
            let tried = (fits * too_wide).sqrt();
            let middle = at.place + (outward * tried).extend(0.0);
            let mut has_room = self.is_clear(at, middle, 0.0);
            if has_room {
                self.visit_walls_near(middle, radius, tried + clearance, |_| has_room = false);
            }
            *if has_room { &mut fits } else { &mut too_wide } = tried;
        }
        fits
    }

    /// Whether a body of `radius`, with room at both places, can go straight from one to the other.
    #[inline]
    pub fn is_clear(&self, from: impl Into<Footing>, to: Vec3, radius: f32) -> bool {
        self.sweep(from.into(), to, radius).0
    }

    /// [`Self::is_clear`], and the work that it took.
    #[inline]
    pub(in crate::nav) fn sweep(&self, start: Footing, to: Vec3, radius: f32) -> (bool, i64) {
        let from = start.place;
        match &self.kind {
            MapKind::Grid(_, walls) | MapKind::Flat(_, walls) => {
                let (is_clear, probes) = walls.sweep(from.truncate(), to.truncate(), radius);
                (is_clear, 4 + i64::from(probes))
            }
            MapKind::Level(mesh) => self.sweep_level(mesh, start, to, radius),
            MapKind::Air(air) => (
                air.octree.is_clear(from, to, radius),
                20 + (from.distance(to) / air.octree.voxel()) as i64,
            ),
        }
    }

    fn sweep_level(&self, mesh: &NavMesh, from: Footing, to: Vec3, radius: f32) -> (bool, i64) {
        if to.z.is_nan() && from.place.truncate().distance(to.truncate()) + radius < from.wall_gap {
            return (true, 1);
        }
        let (poly_mesh, target, mut work) = (mesh.current(), to.truncate().as_dvec2(), 15);
        let is_clear = poly_mesh.locate_from(from).is_some_and(|start| {
            let end = poly_mesh.raycast(start, target, |_, _| work += 10);
            // Rounding may stop the ray just short of a goal on the boundary.
            end.location.point.distance_squared(target) < 1e-6
                && (to.z.is_nan()
                    || self
                        .floor_tolerance()
                        .is_none_or(|reach| poly_mesh.is_within(end.location, to.z, reach)))
                && (radius == 0.0
                    || poly_mesh.has_clearance(
                        start,
                        target,
                        0.9 * f64::from(mesh.clearance(radius)),
                    ))
        });
        (is_clear, work)
    }

    /// The first wall on the way from a walkable place toward another. On a level the ray runs
    /// along the ground.
    pub fn raycast(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        match &self.kind {
            MapKind::Grid(_, walls) | MapKind::Flat(_, walls) => {
                let (share, normal) = walls.first_hit(from.truncate(), to.truncate())?;
                let point = from.truncate().lerp(to.truncate(), share).extend(0.0);
                Some(Hit { point, normal: normal.extend(0.0) })
            }
            MapKind::Level(mesh) => {
                let end = mesh.current().raycast(
                    mesh.current().locate(from)?,
                    to.truncate().as_dvec2(),
                    |_, _| {},
                );
                let point = mesh.current().to_place(end.location);
                let between_floors = || {
                    (!to.z.is_nan() && !self.is_same_floor(point.z, to.z))
                        .then(|| Vec3::Z * (point.z - to.z).signum())
                };
                let normal = end
                    .wall
                    .map(|wall| wall.perp().as_vec2().extend(0.0))
                    .or_else(between_floors)?;
                Some(Hit { point, normal })
            }
            MapKind::Air(air) => {
                let is_free = |share: f32| air.octree.is_clear(from, from.lerp(to, share), 0.0);
                let halve = |(free, blocked): (f32, f32), _| match (free + blocked) / 2.0 {
                    middle if is_free(middle) => (middle, blocked),
                    middle => (free, middle),
                };
                let point =
                    from.lerp(to, (!is_free(1.0)).then(|| (0..22).fold((0.0, 1.0), halve).0)?);
                // The face is the one across the axis along which the ray is nearest a voxel's
                // edge.
                let voxels = (point - air.octree.bounds().0) / air.octree.voxel();
                let off_edge = (voxels - voxels.round()).abs();
                let axis =
                    Vec3::select((to - from).cmpeq(Vec3::ZERO), Vec3::ONE, off_edge).min_position();
                Some(Hit { point, normal: -Vec3::AXES[axis] * (to - from)[axis].signum() })
            }
        }
    }

    /// The cost of a clear line, and the work done.
    pub(in crate::nav) fn line_cost(&self, from: Vec3, to: Vec3, costs: &Costs<'_>) -> (f32, i64) {
        let (start, end) = (from.truncate(), to.truncate());
        let (ground, work) = match &self.kind {
            MapKind::Grid(grid, _) => grid.line_cost(start, end, costs),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let (poly_mesh, mut mean, mut work) = (mesh.with_patches(), 0.0, 10);
                let mut add = |polygon, share: f64| {
                    (mean, work) = (
                        mean + share as f32 * costs.crossing_cost(poly_mesh.area(polygon)),
                        work + 5,
                    );
                    share
                };
                // A ray that grazes a corner may stop early, and the line then counts as forbidden.
                let mut done = 0.0;
                if let Some(location) = poly_mesh.locate(from) {
                    poly_mesh.raycast(location, end.as_dvec2(), |polygon, share| {
                        done += add(polygon, share)
                    });
                }
                let missed = if done < 0.999 { Costs::FORBIDDEN } else { 0.0 };
                ((mean + missed) * start.distance(end), work)
            }
            MapKind::Air(_) => (from.distance(to), 1),
        };
        let (extra_cost, samples) = costs.extra_cost_along(from, to);
        (ground + extra_cost, work + samples)
    }

    /// Whether a clear line touches ground that `areas` forbids.
    pub fn meets_forbidden(&self, from: Vec3, to: Vec3, areas: &AreaCosts) -> bool {
        let costs = Costs { areas, extra_cost: None };
        areas.forbids_any()
            && (costs.is_forbidden(self.area_at(to))
                || self.line_cost(from, to, &costs).0
                    > 1.01 * areas.most_allowed() * from.distance(to))
    }

    /// Whether going straight from the first place to the last costs no more than going by the
    /// middle one, and the work done.
    pub(in crate::nav) fn is_shortcut(
        &self,
        [a, b, c]: [Vec3; 3],
        costs: &Costs<'_>,
    ) -> (bool, i64) {
        if costs.is_uniform() {
            return (true, 0);
        }
        let [direct, first, second] =
            [(a, c), (a, b), (b, c)].map(|(from, to)| self.line_cost(from, to, costs));
        (direct.0 <= (first.0 + second.0) * 1.001, direct.1 + first.1 + second.1)
    }

    /// Moves a body by `step`, sliding along walls, and returns where it ends. On a level the
    /// height follows the ground. On a flat map the body does not slide: it moves only if the line
    /// is clear.
    #[inline]
    pub fn slide(&self, from: Vec3, step: Vec3, radius: f32) -> Vec3 {
        match &self.kind {
            MapKind::Grid(..) | MapKind::Flat(..) if self.is_clear(from, from + step, 0.0) => {
                from + step
            }
            MapKind::Grid(..) | MapKind::Flat(..) => from,
            MapKind::Level(mesh) => {
                let poly_mesh = mesh.current();
                let start = poly_mesh
                    .locate(from)
                    .filter(|&location| self.is_same_floor(poly_mesh.height(location), from.z));
                start.map_or(from, |start| {
                    poly_mesh.to_place(poly_mesh.slide(start, step.truncate().as_dvec2()))
                })
            }
            MapKind::Air(air) => air.octree.slide(from, step, radius),
        }
    }
}
