//! Whether an edit to the map affects a route.

use glam::{Vec2, Vec3};

use super::{NEXT_SECTION_RADIUS, Route, RouteAgent, Waypoint, WaypointPool};
use crate::nav::{PathExtent, Terrain};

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
        self.legs_near(agent.footing.place, (low - reach, high + reach), pool).any(|(from, to)| {
            !(terrain.has_ground(to.point)
                && (to.is_over_link() || terrain.is_clear(from, to.point, 0.9 * agent.radius)))
                || !terrain.can_take(to)
        })
    }

    /// The metres of path that are left from `position`; `None` unless the route leads all the way.
    pub fn metres_left(&self, position: Vec2) -> Option<f32> {
        let is_whole = matches!(self.extent, Some(PathExtent::Complete | PathExtent::Unsmoothed));
        is_whole.then(|| self.length_from(position))
    }

    /// Whether the path from `position` to `aim` is long enough to pass a box. This reads no waypoints.
    #[inline]
    pub fn may_pass(&self, position: Vec2, aim: Vec2, (low, high): (Vec2, Vec2)) -> bool {
        let to_box = |point: Vec2| point.distance(point.clamp(low, high));
        // The aim may have moved by some metres from the path's end, also within an exit.
        let slack = 2.0 * (self.drift + NEXT_SECTION_RADIUS);
        self.metres_left(position).is_none_or(|left| to_box(position) + to_box(aim) <= left + slack)
    }

    #[inline]
    fn length_from(&self, position: Vec2) -> f32 {
        position.distance(self.waypoint.point.truncate()) + 1.001 * self.beyond
    }

    /// Whether the path meets any influence that the agent pays for, on the legs that meet a box.
    pub fn meets_influence(
        &self,
        agent: &RouteAgent<'_>,
        bounds: (Vec2, Vec2),
        pool: &WaypointPool,
    ) -> bool {
        let pays =
            |(from, to): (Vec3, Waypoint)| agent.costs.extra_cost_along(from, to.point).0 > 0.0;
        agent.costs.extra_cost.is_some()
            && self.legs_near(agent.footing.place, bounds, pool).any(pays)
    }

    /// The legs ahead of `place` that meet a box.
    pub fn legs_near<'a>(
        &self,
        place: Vec3,
        (low, high): (Vec2, Vec2),
        pool: &'a WaypointPool,
    ) -> impl Iterator<Item = (Vec3, Waypoint)> + use<'a> {
        let (centre, half) = ((low + high) / 2.0, (high - low) / 2.0);
        // Most paths are too short to get there, and their waypoints need not be read.
        let is_in_reach = place.truncate().distance(place.truncate().clamp(low, high))
            <= self.length_from(place.truncate());
        is_in_reach.then(|| self.legs(place, pool)).into_iter().flatten().filter(
            move |(from, to)| {
                let (middle, arm) = (
                    (*from + to.point).truncate() / 2.0 - centre,
                    (to.point - *from).truncate() / 2.0,
                );
                middle.abs().cmple(half + arm.abs()).all()
                    && middle.perp_dot(arm).abs() <= half.dot(arm.perp().abs())
            },
        )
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
        let (position, costs) = (agent.footing.place.truncate(), &agent.costs);
        let to_box =
            |point: Vec2| point.distance(point.clamp(low - agent.radius, high + agent.radius));
        let is_beyond = to_box(position) > self.length_from(position)
            && self.extent != Some(PathExtent::Partial);
        if is_beyond && costs.is_uniform() && !terrain.has_heights() {
            return false;
        }
        let (length, end) = self
            .legs(agent.footing.place, pool)
            .fold((0.0, position), |(length, _), (from, to)| {
                (length + from.distance(to.point), to.point.truncate())
            });
        // The next section will take the edit into account anyway.
        let goal = if self.extent == Some(PathExtent::Section) { end } else { goal };
        let least = (to_box(position) + to_box(goal)).max(position.distance(goal));
        // To price each leg would take longer than a search, so the ground at the turns stands for all.
        let dearest = || {
            let turns = [agent.footing.place]
                .into_iter()
                .chain(self.remaining(pool).map(|waypoint| waypoint.point));
            turns.map(|turn| costs.crossing_cost(terrain.area_at(turn))).fold(0.0, f32::max)
                / costs.min_cost() as f32
        };
        let is_longer = |factor: f32| factor * length + end.distance(goal) > 1.002 * least + 0.01;
        is_longer(1.0)
            || !costs.is_uniform() && (costs.extra_cost.is_some() || is_longer(dearest()))
    }
}
