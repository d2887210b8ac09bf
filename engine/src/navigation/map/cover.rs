//! Places on a flat map that hide a body from a threat.

use throng_systems::math::Vec2;
use throng_systems::nav::Terrain;
use throng_systems::sense::{CoverPoints, CoverQuery};

use super::{Map, reachable_from};
use crate::core::limits::{DISTANCE, RADIUS, check_point};
use crate::{Error, Result};

/// Finds the cover points within `bounds` again. Only a flat map has any.
pub(crate) fn rebuild_cover(cover: &mut CoverPoints, terrain: &Terrain, bounds: (Vec2, Vec2)) {
    if let Some(walls) = terrain.walls() {
        cover.rebuild(bounds, walls, |point| terrain.snap_to_ground(point.extend(0.0)).is_some());
    }
}

/// The best cover point that `is_free`, that the agent can reach, and at which it has room.
pub(crate) fn best_cover(
    cover: &CoverPoints,
    terrain: &Terrain,
    query: CoverQuery,
    is_free: impl Fn(Vec2) -> bool,
) -> Option<Vec2> {
    let reachable = reachable_from(Some(terrain), query.position.extend(0.0), query.radius);
    cover.best(query, terrain.walls()?, |point| {
        is_free(point) && reachable(point.extend(0.0)).is_some()
    })
}

impl Map {
    /// The cover points `within` so many metres of `centre`, ordered by x and y. They lie 0.6 m from the walls
    /// and 1.2 m or more apart. It is an error if the map is not flat.
    pub fn cover_points(&self, centre: impl Into<[f32; 2]>, within: f32) -> Result<Vec<[f32; 2]>> {
        let centre = check_point("centre", centre.into())?;
        let mut points: Vec<[f32; 2]> =
            self.cover_near(centre, within)?.within(centre, within).map(Into::into).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
        Ok(points)
    }

    /// The cover point near `position` that `TakeCover` would choose for a body of `radius`, if no
    /// point were claimed.
    pub fn find_cover(
        &self,
        position: impl Into<[f32; 2]>,
        threat: impl Into<[f32; 2]>,
        within: f32,
        radius: f32,
    ) -> Result<Option<[f32; 2]>> {
        let (position, threat) =
            (check_point("position", position.into())?, check_point("threat", threat.into())?);
        let query =
            CoverQuery { position, threat, range: within, radius: RADIUS.check("radius", radius)? };
        Ok(best_cover(&self.cover_near(position, within)?, self.terrain(), query, |_| true)
            .map(Into::into))
    }

    fn cover_near(&self, centre: Vec2, within: f32) -> Result<CoverPoints> {
        if self.terrain().walls().is_none() {
            return Err(Error::invalid("only a flat map has cover points"));
        }
        let mut cover = CoverPoints::default();
        rebuild_cover(
            &mut cover,
            self.terrain(),
            (centre - DISTANCE.check("within", within)?, centre + within),
        );
        Ok(cover)
    }
}
