//! Places that hide a body from a threat.

use throng_systems::math::{InstructionSet, Vec2, Vec3};
use throng_systems::nav::Terrain;
use throng_systems::sense::{CoverPoints, CoverQuery};
use throng_systems::spatial::Rays;

use super::{Map, reachable_from};
use crate::core::limits::{DISTANCE, RADIUS};
use crate::{Error, Place, Result};

const STAND_OFF: f32 = CoverPoints::STAND_OFF;

/// Finds the cover points within `bounds` again. An airspace has none.
pub(crate) fn rebuild_cover(cover: &mut CoverPoints, terrain: &Terrain, bounds: (Vec2, Vec2)) {
    if let Some(walls) = terrain.walls() {
        let sides = walls
            .segments()
            .flat_map(|[a, b]| [[a, b], [b, a]])
            .map(|ends| ends.map(|end| end.extend(0.0)));
        cover.rebuild(bounds, (sides, 0.0), |place, _| {
            terrain
                .snap_to_ground(place)
                .filter(|_| walls.has_room(place.truncate(), 0.5 * STAND_OFF))
        });
    } else if let Some((erosion, _)) = terrain.baked_for() {
        let edges =
            terrain.edges_in((bounds.0 - 3.0 * STAND_OFF, bounds.1 + 3.0 * STAND_OFF), true);
        cover.rebuild(bounds, (edges.into_iter(), erosion), |place, normal| {
            let ground = terrain
                .snap_to_ground(place)
                .filter(|ground| terrain.is_same_floor(ground.z, place.z))?;
            // An edge may be a ledge or a kerb, and no wall.
            let eye = ground + Vec3::Z * terrain.eye_height();
            (!terrain.is_in_sight(eye, eye - (normal * (erosion + 2.0 * STAND_OFF)).extend(0.0)))
                .then_some(ground)
        });
    }
}

/// The search of a body at `position` for cover from somebody at `threat`, whose height may be NaN.
pub(crate) fn cover_query(
    terrain: &Terrain,
    (position, radius, eye_height): (Vec3, f32, f32),
    threat: Vec3,
    range: f32,
) -> CoverQuery {
    let threat = terrain.with_height(threat, position, radius) + Vec3::Z * terrain.eye_height();
    CoverQuery { position, radius, eye_height, threat, range }
}

/// Whether the agent's whole width would be hidden at `place`.
pub(crate) fn is_hidden_at(terrain: &Terrain, query: &CoverQuery, place: Vec3) -> bool {
    terrain.blocked(InstructionSet::widest(), &Rays::new(query.threat, query.outline_at(place)))
        == 0b111
}

/// The best cover point that `is_free`, that the agent can reach, and at which it has room.
pub(crate) fn best_cover(
    cover: &CoverPoints,
    terrain: &Terrain,
    query: CoverQuery,
    is_free: impl Fn(Vec3) -> bool,
) -> Option<Vec3> {
    let reachable = reachable_from(Some(terrain), query.position, query.radius);
    cover.best(query, |place| {
        is_free(place) && reachable(place).is_some() && is_hidden_at(terrain, &query, place)
    })
}

impl Map {
    /// The cover points `within` so many metres of `centre`, ordered by x and y. They lie 0.6 m from the walls
    /// and 1.2 m or more apart. It is an error in an airspace.
    pub fn cover_points(&self, centre: impl Into<Place>, within: f32) -> Result<Vec<[f32; 2]>> {
        Ok(self.cover_places(centre, within)?.into_iter().map(Place::xy).collect())
    }

    /// As [`Self::cover_points`], with each point's height.
    pub fn cover_places(&self, centre: impl Into<Place>, within: f32) -> Result<Vec<Place>> {
        let centre = centre.into().checked("centre")?;
        let centre = if self.terrain().has_heights() { centre } else { centre.with_z(0.0) };
        let cover = self.cover_near(centre, within)?;
        let mut points: Vec<Vec3> = cover.within(centre, within).collect();
        points.sort_by(|a, b| {
            a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z))
        });
        Ok(points.into_iter().map(Place::from_vec3).collect())
    }

    /// The cover point near `position` that `TakeCover` would choose for a body of `radius`, if no
    /// point were claimed.
    pub fn find_cover(
        &self,
        position: impl Into<Place>,
        threat: impl Into<Place>,
        within: f32,
        radius: f32,
    ) -> Result<Option<[f32; 2]>> {
        Ok(self.find_cover_place(position, threat, within, radius)?.map(Place::xy))
    }

    /// As [`Self::find_cover`], with the point's height.
    pub fn find_cover_place(
        &self,
        position: impl Into<Place>,
        threat: impl Into<Place>,
        within: f32,
        radius: f32,
    ) -> Result<Option<Place>> {
        let (terrain, position) = (self.terrain(), position.into().checked("position")?);
        let position = terrain.snap_to_ground(position).unwrap_or(position.with_z(0.0));
        let body = (position, RADIUS.check("radius", radius)?, terrain.eye_height());
        let query = cover_query(terrain, body, threat.into().checked("threat")?, within);
        Ok(best_cover(&self.cover_near(position, within)?, terrain, query, |_| true)
            .map(Place::from_vec3))
    }

    fn cover_near(&self, centre: Vec3, within: f32) -> Result<CoverPoints> {
        if self.terrain().is_air() {
            return Err(Error::invalid("an airspace has no cover points"));
        }
        let (mut cover, centre) = (CoverPoints::default(), centre.truncate());
        rebuild_cover(
            &mut cover,
            self.terrain(),
            (centre - DISTANCE.check("within", within)?, centre + within),
        );
        Ok(cover)
    }
}
