//! Whether an edit to the map affects a route.

use glam::{Vec2, Vec3};

use super::{Route, RouteAgent, Waypoint, WaypointPool};
use crate::nav::Terrain;

impl Route {
    /// Each leg that is still ahead of `place`.
    fn legs<'a>(
        &self,
        place: Vec3,
        pool: &'a WaypointPool,
    ) -> impl Iterator<Item = (Vec3, Waypoint)> + use<'a> {
        self.remaining(pool).scan(place, |from, to| Some((std::mem::replace(from, to.point), to)))
    }

    /// Whether a new obstacle in the box from `low` to `high` blocks the path.
    pub fn is_blocked_by(
        &self,
        agent: &RouteAgent<'_>,
        (low, high): (Vec2, Vec2),
        terrain: &Terrain,
        pool: &WaypointPool,
    ) -> bool {
        let reach = agent.radius + terrain.obstacle_margin();
        let (centre, half) = ((low + high) / 2.0, (high - low) / 2.0 + reach);
        self.legs(agent.place, pool).any(|(from, to)| {
            let (middle, arm) =
                ((from + to.point).truncate() / 2.0 - centre, (to.point - from).truncate() / 2.0);
            let is_near = middle.abs().cmple(half + arm.abs()).all()
                && middle.perp_dot(arm).abs() <= half.dot(arm.perp().abs());
            let is_open =
                || to.is_over_link() || terrain.is_clear(from, to.point, 0.9 * agent.radius);
            is_near && !(terrain.has_ground(to.point) && is_open())
        })
    }

    /// Whether a path to `goal` through the box from `low` to `high` could be cheaper than this
    /// one.
    pub fn could_improve(
        &self,
        agent: &RouteAgent<'_>,
        goal: Vec2,
        (low, high): (Vec2, Vec2),
        terrain: &Terrain,
        pool: &WaypointPool,
    ) -> bool {
        let (position, costs) = (agent.place.truncate(), &agent.costs);
        let to_box =
            |point: Vec2| point.distance(point.clamp(low - agent.radius, high + agent.radius));
        let least = (to_box(position) + to_box(goal)).max(position.distance(goal));
        let (mut total, mut end) = (0.0, position);
        for (from, to) in self.legs(agent.place, pool) {
            let is_plain = costs.is_uniform() || to.is_over_link();
            let priced = || terrain.line_cost(from, to.point, costs).0 / costs.min_cost() as f32;
            (total, end) = (
                total + if is_plain { from.distance(to.point) } else { priced() },
                to.point.truncate(),
            );
        }
        total + end.distance(goal) > 1.002 * least + 0.01
    }
}
