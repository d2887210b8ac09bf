//! Where a body can stand, and what it can get to from there.

use glam::{Vec2, Vec3};

use super::{Footing, MapKind, Terrain};
use crate::math::direction;
use crate::math::geometry::segments_within;
use crate::nav::mesh::Location;
use crate::nav::{NavMesh, Region};

/// Points that are this share of a circle apart cover a ring evenly.
const GOLDEN_TURN: f32 = 0.618_034;
const MAX_SAMPLES: f32 = 500.0;

const DIRECTIONS: [Vec2; 8] = {
    const S: f32 = std::f32::consts::FRAC_1_SQRT_2;
    [
        Vec2::X,
        Vec2::Y,
        Vec2::NEG_X,
        Vec2::NEG_Y,
        Vec2::new(S, S),
        Vec2::new(-S, S),
        Vec2::new(-S, -S),
        Vec2::new(S, -S),
    ]
};

impl Terrain {
    /// A label that is equal for places between which a body of `radius` can pass, whatever the
    /// ground costs and whichever way links lead. `None` where the body cannot get onto the map.
    /// This takes no search.
    #[inline]
    pub fn island(&self, at: impl Into<Footing>, radius: f32) -> Option<u32> {
        let at @ Footing { place, .. } = at.into();
        match &self.kind {
            MapKind::Grid(grid, walls) => {
                let (graph, point) = (grid.graph(radius), place.truncate());
                let node = grid.is_walkable(point).then(|| graph.entry(point, walls))??;
                Some(graph.islands().label(node))
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let (width, poly_mesh) =
                    (mesh.width(radius), mesh.poly_mesh(mesh.width(radius), false));
                let tolerance = self.floor_tolerance().filter(|_| !place.z.is_nan());
                let is_level = |&own: &Location| {
                    tolerance.is_none_or(|metres| poly_mesh.is_within(own, place.z, metres))
                };
                // This mesh may number its polygons otherwise, so the known one may be of another floor.
                let location = poly_mesh
                    .locate_from(at)
                    .filter(is_level)
                    .or_else(|| poly_mesh.locate(place).filter(is_level))?;
                Some(poly_mesh.island(location.polygon, width))
            }
            MapKind::Air(air) => air.flight_graph(radius).island(place),
        }
    }

    /// The ground nearest `place` in height, if it is on `island` and a body of `radius` has room there.
    #[inline]
    pub fn ground_on_island(&self, place: Vec3, radius: f32, island: u32) -> Option<Vec3> {
        if let MapKind::Level(mesh) = &self.kind {
            // This rules out most places with one search, where those below take two.
            let (width, poly_mesh) =
                (mesh.width(radius), mesh.poly_mesh(mesh.width(radius), false));
            (poly_mesh.island(poly_mesh.locate(place)?.polygon, width) == island).then_some(())?;
        }
        let at = self.footing(place)?;
        (self.island(at, radius) == Some(island) && self.has_room(at, radius)).then_some(at.place)
    }

    /// Whether a body of `radius` can get from a walkable place to `goal`, as far as
    /// [`Self::island`] can tell.
    pub fn connects(&self, from: Vec3, goal: Vec3, radius: f32) -> bool {
        let Some(goal) = self.standing_place(self.with_height(goal, from, radius), radius) else {
            return false;
        };
        // A straight walk may fit a gap that a grid's whole cells do not.
        self.island(from, radius).is_some_and(|own| self.island(goal, radius) == Some(own))
            || self.is_grid() && self.has_ground(from) && self.is_clear(from, goal, radius)
    }

    /// Gives a `goal` without a height one that suits a body at `from`: in the air the body's own
    /// height, and on a level that of the nearest floor that the body can reach.
    #[inline]
    pub fn with_height(&self, goal: Vec3, from: Vec3, radius: f32) -> Vec3 {
        let height = match &self.kind {
            MapKind::Grid(..) | MapKind::Flat(..) => 0.0,
            _ if !goal.z.is_nan() => goal.z,
            MapKind::Air(_) => from.z,
            MapKind::Level(mesh) => {
                let (width, poly_mesh) =
                    (mesh.width(radius), mesh.poly_mesh(mesh.width(radius), false));
                let own = self.island(from, radius);
                let is_cut_off =
                    |location: Location| own != Some(poly_mesh.island(location.polygon, width));
                let rank = |location, height: f32| {
                    (f32::from(is_cut_off(location)), (height - from.z).abs())
                };
                poly_mesh
                    .locate_by(goal, rank)
                    .map_or(from.z, |location| poly_mesh.height(location))
            }
        };
        goal.with_z(height)
    }

    /// The place nearest `goal` where a body of `radius` has room. In a mesh's gap that is too
    /// narrow for the body, this is the goal itself. `None` if the goal is inside a wall, and not
    /// merely on its face.
    pub fn standing_place(&self, goal: Vec3, radius: f32) -> Option<Vec3> {
        let epsilon = (goal.truncate().abs().max_element() * 4e-7).max(1e-3);
        let inside = match &self.kind {
            MapKind::Air(air) => {
                let goal = self.snap_to_ground(goal)?;
                return Some(
                    air.octree.nearest_free_point(goal, radius, 2.0 * radius).unwrap_or(goal),
                );
            }
            MapKind::Level(_) if self.is_unloaded(goal.truncate()) => return None,
            MapKind::Level(mesh) => self.floor_near(mesh, goal)?,
            MapKind::Grid(_, walls) | MapKind::Flat(_, walls) => {
                let nudged = [Vec2::ZERO]
                    .iter()
                    .chain(&DIRECTIONS[4..])
                    .map(|&direction| goal + (direction * 1.5 * epsilon).extend(0.0));
                let mut walkable = nudged.filter_map(|place| self.snap_to_ground(place));
                walkable.find(|place| walls.has_room(place.truncate(), epsilon / 2.0))?.into()
            }
        };
        let (mut candidate, clearance) = (inside, self.clearance(radius));
        // A corner takes one push from each of its walls, and a sharp one several.
        for _ in 0..8 {
            let mut nearest: Option<Vec2> = None;
            self.visit_walls_near(candidate, radius, 0.999 * clearance - epsilon, |away| {
                if nearest.is_none_or(|nearest| away.length_squared() < nearest.length_squared()) {
                    nearest = Some(away);
                }
            });
            let Some(away) = nearest else { return Some(candidate.place) };
            candidate = self
                .slide(
                    candidate.place,
                    (away.normalize_or_zero() * clearance - away).extend(0.0),
                    radius,
                )
                .into();
        }
        // The gap is too narrow. A mesh's islands tell such a gap from the ground outside it, but a
        // grid's cells do not.
        if self.is_grid() {
            self.has_room(candidate, 0.996 * clearance - epsilon).then_some(candidate.place)
        } else {
            Some(inside.place)
        }
    }

    /// The ground at `goal` on a level. A goal right by a wall is off the eroded mesh, and gets the
    /// nearest point of the mesh.
    fn floor_near(&self, mesh: &NavMesh, goal: Vec3) -> Option<Footing> {
        let is_on_floor =
            |ground: &Footing| goal.z.is_nan() || self.is_same_floor(ground.place.z, goal.z);
        let direct = self.footing(goal);
        direct.filter(is_on_floor).or_else(|| {
            let reach = 1.5 * mesh.detail()?.erosion + 0.1;
            let beside = |goal: Vec3| {
                let ground = mesh
                    .current()
                    .to_place(mesh.current().nearest(goal, reach.into(), |_| true).0?);
                (ground.truncate().distance(goal.truncate()) < reach).then_some(ground.into())
            };
            let is_covered = || mesh.original().locate(goal).is_some();
            beside(goal)
                .filter(is_on_floor)
                .or(direct)
                .or_else(|| beside(goal).filter(|_| !is_covered()))
        })
    }

    /// The width of the widest body that has room at `place`, or a step from it.
    pub fn width_at(&self, place: Vec3) -> f32 {
        let fits = |radius: f32| {
            self.standing_place(place, radius)
                .is_some_and(|candidate| self.has_room(candidate, 0.99 * radius))
        };
        let Some(too_wide) =
            (0..8).map(|doubling| (1 << doubling) as f32 / 8.0).find(|&radius| !fits(radius))
        else {
            return f32::INFINITY;
        };
        let halve = |(low, high): (f32, f32), _| {
            if fits(low.midpoint(high)) {
                (low.midpoint(high), high)
            } else {
                (low, low.midpoint(high))
            }
        };
        2.0 * self.clearance((0..10).fold((0.0, too_wide), halve).0)
    }

    /// Roughly the nearest place to `place` where a body of `radius` has room, and which the body
    /// can reach `from` another place if one is given. Also returns the work done.
    pub fn nearest(&self, place: Vec3, radius: f32, from: Option<Vec3>) -> (Option<Vec3>, i64) {
        let island = match from.map(|from| self.island(from, radius)) {
            Some(None) => return (None, 10),
            island => island.flatten(),
        };
        let is_suitable = |candidate: &Vec3| {
            self.has_room(*candidate, 0.99 * radius)
                && island.is_none_or(|_| self.island(*candidate, radius) == island)
        };
        let own = self.standing_place(place, radius).filter(is_suitable);
        let rise = |candidate: Vec3| {
            if !self.has_heights() || place.z.is_nan() { 0.0 } else { candidate.z - place.z }
        };
        if own.is_some_and(|own| self.is_same_floor(rise(own), 0.0)) {
            return (own, 30);
        }
        let (low, high) = self.bounds();
        let farthest =
            (place - low).abs().max((place - high).abs()).truncate().length() + (high - low).z;
        let (seed, work) = match &self.kind {
            MapKind::Air(air) => {
                let place =
                    if place.z.is_nan() { place.with_z((low.z + high.z) / 2.0) } else { place };
                let reachable = |from| air.flight_graph(radius).nearest_reachable(from, place);
                return (
                    from.map_or_else(
                        || air.octree.nearest_free_point(place, radius, 2.0 * farthest),
                        reachable,
                    ),
                    1000,
                );
            }
            MapKind::Grid(grid, _) => {
                let graph = grid.graph(radius);
                let (node, work) = graph.islands().nearest(graph.node_at(place.truncate()), island);
                (node.map(|node| graph.point(node).extend(0.0)), work)
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let (width, poly_mesh) =
                    (mesh.width(radius), mesh.poly_mesh(mesh.width(radius), false));
                let is_reached = |polygon| {
                    island.is_none_or(|island| poly_mesh.island(polygon, width) == island)
                };
                let (location, work) = poly_mesh.nearest(place, farthest.into(), is_reached);
                (location.map(|location| poly_mesh.to_place(location)), work)
            }
        };
        let Some(seed) = seed else { return (None, work) };
        let distance =
            |candidate: &Vec3| (*candidate - place).with_z(rise(*candidate)).length_squared();
        let at_wall = self.raycast(seed, place).map(|hit| hit.point + hit.normal * 0.01);
        // The seed may lie in a nook, or in the mouth of a gap that is too narrow.
        let rings = (0..7).map(|ring| {
            DIRECTIONS
                .map(|direction| seed + direction.extend(0.0) * (radius * (1 << ring) as f32))
                .to_vec()
        });
        let best = [at_wall.into_iter().chain([seed]).collect()].into_iter().chain(rings).find_map(
            |ring: Vec<Vec3>| {
                let candidates = ring
                    .into_iter()
                    .filter_map(|place| self.standing_place(place, radius))
                    .filter(is_suitable);
                candidates.min_by(|a, b| distance(a).total_cmp(&distance(b)))
            },
        );
        let Some(mut best) = best else { return (None, work + 200) };
        // If the best place is much farther than the seed, a better one may lie in another
        // direction.
        let [least, most] = [seed, best].map(|candidate| distance(&candidate).sqrt());
        let samples = if most > least + 1.5 * radius {
            (6.0 * (most * most - least * least) / (radius * radius)).min(MAX_SAMPLES)
        } else {
            0.0
        };
        for sample in (0..samples as u32).map(|sample| sample as f32) {
            let reach = (least * least + (most * most - least * least) * sample / samples).sqrt();
            let offset = direction((sample * GOLDEN_TURN).fract() * std::f32::consts::TAU) * reach;
            let candidate = self.standing_place((place.truncate() + offset).extend(seed.z), radius);
            best = candidate
                .filter(|candidate| distance(candidate) < distance(&best) && is_suitable(candidate))
                .unwrap_or(best);
        }
        (Some(best), work + 200 + 15 * samples as i64)
    }

    /// Where to put a body that a new obstacle covers: roughly the nearest place with room that is
    /// beyond no wall and no other obstacle.
    pub fn escape_place(&self, place: Vec3, radius: f32) -> Option<Vec3> {
        let nearest = self.nearest(place, radius, None).0?;
        if self.is_escape(place, nearest) {
            return Some(nearest);
        }
        let (point, reach) = (place.truncate(), radius + self.obstacle_margin());
        let covering = self.obstacles().filter(|(_, region)| {
            point.clamp(region.bounds().0, region.bounds().1).distance(point) <= reach
        });
        let span = covering
            .map(|(_, region)| region.bounds().0.distance(region.bounds().1))
            .fold(0.0, f32::max)
            + 3.0 * radius
            + self.obstacle_margin();
        let ring = |step: u32| {
            DIRECTIONS.map(|direction| place + direction.extend(0.0) * (span * step as f32 / 64.0))
        };
        let candidates =
            (1..=64).flat_map(ring).filter_map(|tried| self.standing_place(tried, radius));
        candidates.into_iter().find(|&candidate| {
            self.has_room(candidate, 0.99 * radius) && self.is_escape(place, candidate)
        })
    }

    fn is_escape(&self, place: Vec3, candidate: Vec3) -> bool {
        let is_flat = !self.has_heights();
        let is_barrier = |region: &Region| {
            let line = [place, candidate].map(|end| end.truncate().as_dvec2());
            (is_flat
                || region.heights[0] <= place.z + self.headroom().unwrap_or(0.0)
                    && place.z <= region.heights[1])
                && !region.contains(place.truncate())
                && region
                    .outline
                    .iter()
                    .any(|side| segments_within(side.map(|end| end.as_dvec2()), line, 0.0))
        };
        let is_in_sight = match &self.kind {
            MapKind::Grid(grid, _) => {
                let samples = (4.0 * place.distance(candidate) / grid.cell_size()) as u32 + 1;
                (0..samples).all(|sample| {
                    grid.is_ground(candidate.lerp(place, sample as f32 / samples as f32).truncate())
                })
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let poly_mesh = mesh.original();
                let start = poly_mesh
                    .locate(place)
                    .filter(|&start| self.is_same_floor(poly_mesh.height(start), place.z));
                // With no ground left at all, anywhere is better.
                start.is_none_or(|start| {
                    let end = poly_mesh.raycast(start, candidate.truncate().as_dvec2(), |_, _| {});
                    end.wall.is_none()
                        && self.is_same_floor(poly_mesh.height(end.location), candidate.z)
                })
            }
            MapKind::Air(air) => {
                !air.base().has_room(place, 0.0) || air.base().is_clear(place, candidate, 0.0)
            }
        };
        is_in_sight && !self.obstacles().any(|(_, region)| is_barrier(region))
    }
}
