//! Questions to a map that need no agent.

use std::str::FromStr;

use throng_systems::math::{Random, Vec2, Vec3};
use throng_systems::nav;
use throng_systems::nav::Terrain;

use super::Map;
use crate::core::limits::{CLEARANCE, DISTANCE, check_point};
use crate::core::parse_choice;
use crate::{Error, Place, Result};

/// Where a ray meets a wall.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The point on the wall; z is 0 on a flat map.
    pub point: [f32; 3],
    /// The unit normal, which points out of the wall.
    pub normal: [f32; 3],
}

/// What a hop through a waypoint graph is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tactic {
    /// Reach the other agent by the cheapest way.
    Approach,
    /// Reach the nearest node from which the other agent is in sight and in range.
    Attack,
    /// Get out of the other agent's sight or range.
    Retreat,
}

impl FromStr for Tactic {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        parse_choice(
            "tactic",
            name,
            &[("approach", Self::Approach), ("attack", Self::Attack), ("retreat", Self::Retreat)],
        )
    }
}

impl Map {
    /// The low and high corners of the map, seen from above.
    pub fn bounds(&self) -> [[f32; 2]; 2] {
        let (low, high) = self.terrain().bounds();
        [low.truncate().into(), high.truncate().into()]
    }

    /// The lowest and highest that an agent can be; `None` for a flat map.
    pub fn heights(&self) -> Option<[f32; 2]> {
        let (low, high) = self.terrain().bounds();
        self.terrain().has_heights().then_some([low.z, high.z])
    }

    /// Whether agents fly in it.
    pub fn is_airspace(&self) -> bool {
        self.terrain().is_air()
    }

    /// Whether there is walkable ground at `place`, on any floor, or in an airspace free air.
    pub fn is_walkable(&self, place: impl Into<Place>) -> bool {
        self.height(place).is_some()
    }

    /// The height of the ground at `place`, which is 0 on a flat map; `None` if there is none. In an
    /// airspace it is the height of the place itself.
    pub fn height(&self, place: impl Into<Place>) -> Option<f32> {
        Some(self.terrain().snap_to_ground(place.into().checked("place").ok()?)?.z)
    }

    /// What a metre of the ground at `place` costs, unless a routing says otherwise; `None` if there
    /// is no ground.
    pub fn cost(&self, place: impl Into<Place>) -> Option<f32> {
        let ground = self.terrain().snap_to_ground(place.into().checked("place").ok()?)?;
        Some(self.area_cost(self.terrain().area_at(ground)))
    }

    pub(crate) fn area_cost(&self, area: nav::Area) -> f32 {
        self.0.areas[usize::from(area)].cost
    }

    /// The nearest place where a body of `radius`, from 0 to 100 m, has room: `place` itself if it
    /// has room there, and on a grid to within a cell. `None` if it has room nowhere.
    pub fn nearest(&self, place: impl Into<Place>, radius: f32) -> Result<Option<Place>> {
        // A point exactly on a wall is not walkable, so even a radius of 0 keeps a little way off.
        let radius = CLEARANCE.check("radius", radius)?.max(0.005);
        Ok(self
            .terrain()
            .nearest(place.into().checked("place")?, radius, None)
            .0
            .map(Place::from_vec3))
    }

    /// The first wall or obstacle on the way from one walkable place toward another; `None` if there
    /// is none. On a level the ray runs along the floor, and ends where the mesh does; if it gets above
    /// or below a target on another floor, it ends there with an upright normal.
    pub fn raycast(&self, from: impl Into<Place>, to: impl Into<Place>) -> Result<Option<RayHit>> {
        let from = self.on_ground("the ray's start", from.into())?;
        let to = to.into().checked("the ray's end")?;
        let to = if to.z.is_nan() && self.terrain().is_air() { to.with_z(from.z) } else { to };
        let hit = self.terrain().raycast(from, to);
        Ok(hit.map(|hit| RayHit { point: hit.point.into(), normal: hit.normal.into() }))
    }

    /// Whether no wall, floor or closed obstacle lies on the straight line between two points in space. Sight asks this of two agents' eyes.
    pub fn is_in_sight(&self, from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Result<bool> {
        Ok(self
            .terrain()
            .is_in_sight(Place::xyz(from).checked("from")?, Place::xyz(to).checked("to")?))
    }

    /// The heights of a level's floors at `point`, from the lowest, whatever obstacles stand there. Other maps have none.
    pub fn floors(&self, point: impl Into<[f32; 2]>) -> Vec<f32> {
        check_point("point", point.into())
            .map_or(Vec::new(), |point| self.terrain().floors_at(point).into_vec())
    }

    /// Whether a body of `radius` can get from one place to the other. It takes no search, and so
    /// does not heed which way links lead, what a routing avoids, or waypoint graphs.
    pub fn connects(
        &self,
        from: impl Into<Place>,
        to: impl Into<Place>,
        radius: f32,
    ) -> Result<bool> {
        let (terrain, radius) = (self.terrain(), CLEARANCE.check("radius", radius)?);
        let (from, to) = (from.into().checked("from")?, to.into().checked("to")?);
        Ok(terrain.snap_to_ground(from).is_some_and(|from| terrain.connects(from, to, radius)))
    }

    /// A random place where a body of `radius` has room, which depends on `seed` alone. `None` if
    /// 100,000 tries find none.
    pub fn random_place(&self, radius: f32, seed: u64) -> Result<Option<Place>> {
        let (terrain, radius) = (self.terrain(), CLEARANCE.check("radius", radius)?);
        let ((low, high), mut random) = (terrain.bounds(), Random::keyed(seed, [0]));
        let tries = (0..100_000).map(|_| random.in_cuboid(low, high));
        let mut places = tries.filter_map(|place| terrain.snap_to_ground(place));
        Ok(places.find(|&place| terrain.has_room(place, radius)).map(Place::from_vec3))
    }

    /// As [`Self::random_place`], but at most `within` metres from a walkable place, seen from above,
    /// and connected to it.
    pub fn random_place_near(
        &self,
        around: impl Into<Place>,
        within: f32,
        radius: f32,
        seed: u64,
    ) -> Result<Option<Place>> {
        let (within, radius) =
            (DISTANCE.check("within", within)?, CLEARANCE.check("radius", radius)?);
        let home = self.on_ground("the place to look around", around.into())?;
        let (reachable, centre) =
            (reachable_from(Some(self.terrain()), home, radius), home.truncate());
        let suits =
            |place: Vec3| reachable(place).filter(|_| place.truncate().distance(centre) <= within);
        let area = ((centre - within).extend(f32::NAN), (centre + within).extend(f32::NAN));
        Ok(pick_place(&mut Random::keyed(seed, [1]), area, home, suits).map(Place::from_vec3))
    }

    /// The waypoint that an agent at `own` should go to next, given where the `other` is. It is the
    /// agent's present waypoint if the agent should stay, and `None` if no waypoint is in sight or
    /// no way leads on. The answer comes from tables, which ignore obstacles. It is an error if the
    /// map has no waypoints.
    pub fn next_hop(
        &self,
        own: impl Into<[f32; 2]>,
        other: impl Into<[f32; 2]>,
        tactic: Tactic,
    ) -> Result<Option<[f32; 2]>> {
        let (own, other) = (check_point("own", own.into())?, check_point("other", other.into())?);
        if self.terrain().network().is_none() {
            return Err(Error::invalid("the map has no waypoints"));
        }
        Ok(tactic.next_hop(self.terrain(), own, other).map(Into::into))
    }

    /// `place` with the height of its ground, if a body's centre can be there.
    pub(crate) fn on_ground(&self, name: &str, place: Place) -> Result<Vec3> {
        let (terrain, wanted) = (self.terrain(), place.checked(name)?);
        if terrain.is_unloaded(wanted.truncate()) {
            return Err(Error::invalid(format!(
                "{name} ({}, {}) is in a tile that is not loaded",
                wanted.x, wanted.y
            )));
        }
        // Exactly on a wall, nothing would tell avoidance which side the agent is on.
        let is_inside = |ground: &Vec3| {
            terrain.walls().is_none_or(|walls| walls.has_room(ground.truncate(), 1e-4))
        };
        // A level's mesh keeps back from its walls, so a place beside one is just off it.
        let beside = || terrain.headroom().and_then(|_| terrain.standing_place(wanted, 0.01));
        terrain.snap_to_ground(wanted).filter(is_inside).or_else(beside).ok_or_else(|| {
            let [[left, bottom], [right, top]] = self.bounds();
            let height = place.height().map_or(String::new(), |z| format!(", {z}"));
            Error::invalid(format!(
                "{name} ({}, {}{height}) is in a wall, on its face or off the map, which runs from \
                 ({left}, {bottom}) to ({right}, {top})",
                wanted.x, wanted.y
            ))
        })
    }
}

impl Tactic {
    pub(crate) fn next_hop(self, terrain: &Terrain, own: Vec2, other: Vec2) -> Option<Vec2> {
        let tactic = match self {
            Self::Approach => nav::Tactic::Approach,
            Self::Attack => nav::Tactic::Attack,
            Self::Retreat => nav::Tactic::Retreat,
        };
        terrain.network()?.next_hop(terrain, own, other, tactic)
    }
}

/// Returns a test that snaps a point to the ground, if a body of `radius` at `from` can reach the
/// point and has room there. On open ground every point passes.
pub(crate) fn reachable_from(
    terrain: Option<&Terrain>,
    from: Vec3,
    radius: f32,
) -> impl Fn(Vec3) -> Option<Vec3> {
    let own = terrain.and_then(|terrain| terrain.island(from, radius));
    move |to| {
        let Some(terrain) = terrain else { return Some(to.with_z(0.0)) };
        terrain.ground_on_island(terrain.with_height(to, from, radius), radius, own?)
    }
}

/// Draws random points in a box, whose heights may be NaN, and returns the first result of `suits`.
/// After a run of misses the box shrinks toward `home`, so that an agent in a small pocket of the
/// map still finds a point.
pub(crate) fn pick_place(
    random: &mut Random,
    (mut low, mut high): (Vec3, Vec3),
    home: Vec3,
    mut suits: impl FnMut(Vec3) -> Option<Vec3>,
) -> Option<Vec3> {
    for _ in 0..16 {
        let found = (0..48).find_map(|_| suits(random.in_cuboid(low, high)));
        if found.is_some() {
            return found;
        }
        (low, high) = ((low + home) * 0.5, (high + home) * 0.5);
    }
    None
}
