//! Turning a path into the few straight legs that an agent walks.

use glam::Vec3;

use super::{Costs, Terrain, Waypoint};

/// Smooths paths for a body of one size, and subtracts the work of its tests from a budget.
pub(super) struct Smoother<'a> {
    pub(super) terrain: &'a Terrain,
    pub(super) costs: Costs<'a>,
    pub(super) radius: f32,
    pub(super) budget: &'a mut i64,
}

impl Smoother<'_> {
    fn charged<T>(&mut self, (answer, work): (T, i64)) -> T {
        *self.budget -= work;
        answer
    }

    pub(super) fn can_walk(&mut self, from: Vec3, to: Vec3) -> bool {
        self.charged(self.terrain.sweep(from, to, self.radius))
    }

    /// Whether the straight line is walkable and no other path can be cheaper.
    pub(super) fn is_straight_optimal(&mut self, from: Vec3, to: Vec3) -> bool {
        let least = from.distance(to) * self.costs.min_cost() as f32 * 1.001;
        self.can_walk(from, to)
            && (self.costs.is_uniform()
                || self.charged(self.terrain.line_cost(from, to, &self.costs)) <= least)
    }

    /// Whether the agent may leave out the middle one of three waypoints.
    pub(super) fn can_skip(&mut self, three: [Waypoint; 3]) -> bool {
        let points = three.map(|waypoint| waypoint.point);
        !three[1].is_over_link()
            && !three[2].is_over_link()
            && self.can_walk(points[0], points[2])
            && self.charged(self.terrain.is_shortcut(points, &self.costs))
    }

    /// Drops every waypoint that the agent can skip in a straight line at no more cost, up to the
    /// first turn that is over `reach` metres from the start. Returns whether the whole path was
    /// smoothed.
    pub(super) fn pull_string(&mut self, path: &mut Vec<Waypoint>, reach: f32) -> bool {
        let mut kept = 1;
        for index in 1..path.len() {
            if path[kept - 1].point.distance(path[0].point) > reach {
                path.drain(kept..index);
                return false;
            }
            if index + 1 == path.len()
                || !self.can_skip([path[kept - 1], path[index], path[index + 1]])
            {
                path[kept] = path[index];
                kept += 1;
            }
        }
        path.truncate(kept);
        true
    }

    /// Moves each turn out from its corner by up to `spread` metres where there is room, so that
    /// a crowd does not aim at one spot. `lane`, from 0 to 1, is the agent's own share. Left turns
    /// take the outer half, which keeps opposite streams apart.
    pub(super) fn spread_turns(&mut self, path: &mut [Waypoint], spread: f32, lane: f32) {
        for index in 1..path.len() - 1 {
            if path[index].is_over_link() || path[index + 1].is_over_link() {
                continue;
            }
            let [before, turn, after] = [index - 1, index, index + 1].map(|at| path[at].point);
            let direction = |from: Vec3, to: Vec3| (to - from).truncate().normalize_or_zero();
            let (direction_in, direction_out) = (direction(before, turn), direction(turn, after));
            let outer = if direction_in.perp_dot(direction_out) > 0.0 { 1.0 } else { 0.0 };
            let shift = (direction_in - direction_out).normalize_or_zero().extend(0.0)
                * (spread * 0.5 * (outer + lane));
            let terrain = self.terrain;
            let fits = |&moved: &Vec3| {
                terrain.has_room(moved, self.radius)
                    && self.can_walk(before, moved)
                    && self.can_walk(moved, after)
                    && (self.costs.is_uniform()
                        || self.max_cost_per_metre([before, moved, after])
                            <= 1.05 * self.max_cost_per_metre([before, turn, after]))
            };
            let mut choices = [turn + shift, turn + shift * 0.4]
                .into_iter()
                .filter_map(|moved| terrain.snap_to_ground(moved));
            path[index].point = choices.find(fits).unwrap_or(turn);
        }
    }

    /// The higher of the costs per metre of two legs.
    fn max_cost_per_metre(&mut self, [a, b, c]: [Vec3; 3]) -> f32 {
        let mut per_metre = |from: Vec3, to| {
            self.charged(self.terrain.line_cost(from, to, &self.costs))
                / from.distance(to).max(1e-3)
        };
        per_metre(a, b).max(per_metre(b, c))
    }
}
