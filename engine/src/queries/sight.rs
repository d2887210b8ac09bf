//! Whether the map hides an agent from a query.

use throng_systems::crowd::{AgentQuery, QueryShape};
use throng_systems::math::Vec3;
use throng_systems::nav::Terrain;

use super::Query;

/// Metres by which a baked floor may lie above a place that is meant to be on it.
const FLOOR_SLACK: f32 = 0.25;
/// Metres before its touch at which a line turns toward the body. A touch of the soles lies in the floor, which neither leg would cross.
const TURN_BEFORE: f32 = 0.05;

/// Where a query looks from.
#[derive(Clone, Copy)]
pub(super) struct Viewpoint {
    /// The z of both ends of its line, or NaN.
    heights: [f32; 2],
    eye_height: Option<f32>,
}

impl Viewpoint {
    /// `None` if the query ignores the map.
    #[inline]
    pub(super) fn of(query: &Query) -> Option<Self> {
        let eye_height = query.eye_height;
        query.is_in_sight.then(|| Self { heights: query.given_heights(), eye_height })
    }

    /// Whether nothing is between the query's place and its hit, at `distance`, of an agent with this place and eye height.
    pub(super) fn sees(
        self,
        terrain: &Terrain,
        query: &AgentQuery,
        (place, eye_height): (Vec3, f32),
        distance: f32,
    ) -> bool {
        let (from, eyes) = (query.origin.with_z(self.heights[0]), place + Vec3::Z * eye_height);
        let QueryShape::Sweep { to, .. } = query.shape else {
            return terrain.is_in_sight(self.eye(terrain, from, place.z), eyes);
        };
        let to = to.with_z(self.heights[1]);
        let length = if query.origin.z.is_nan() {
            from.truncate().distance(to.truncate())
        } else {
            from.distance(to)
        };
        let share = if length > 0.0 { (distance - TURN_BEFORE).max(0.0) / length } else { 0.0 };
        let touch = from.lerp(to, share);
        let [from, touch, inside] = if touch.z.is_nan() {
            [self.eye(terrain, from.with_z(f32::NAN), place.z), touch.with_z(eyes.z), eyes]
        } else {
            let top = place.z + terrain.headroom().unwrap_or(eye_height);
            [from, touch, place.with_z(touch.z.clamp(place.z.midpoint(top), top))]
        };
        // A wide sweep may touch a body through a thin wall beside its line.
        terrain.is_in_sight(from, touch) && terrain.is_in_sight(touch, inside)
    }

    /// The point that looks from `place`. Without a height that is on the floor nearest to the `floor` of the agent in question.
    fn eye(self, terrain: &Terrain, place: Vec3, floor: f32) -> Vec3 {
        let eye_height = self.eye_height.unwrap_or(terrain.eye_height());
        let z = if place.z.is_nan() { floor } else { place.z };
        let ground = match terrain.has_heights() {
            true => terrain.snap_to_ground(place.with_z(z)).map(|ground| ground.z),
            false => Some(0.0),
        };
        place.with_z(match ground {
            _ if place.z.is_nan() => ground.unwrap_or(z) + eye_height,
            Some(ground) if ground <= z + FLOOR_SLACK => z.max(ground + eye_height),
            _ => z,
        })
    }
}
