//! Turning a path into the few straight legs that an agent walks.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::{Costs, Footing, Terrain, Waypoint};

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

    pub(super) fn can_walk(&mut self, from: impl Into<Footing>, to: Vec3) -> bool {
        self.charged(self.terrain.sweep(from.into(), to, self.radius))
    }

    /// Whether the straight line is walkable and no other path can be cheaper.
    pub(super) fn is_straight_optimal(&mut self, from: Footing, to: Vec3) -> bool {
        let least = from.place.distance(to) * self.costs.min_cost() as f32 * 1.001;
        self.can_walk(from, to)
            && (self.costs.is_uniform()
                || self.charged(self.terrain.line_cost(from.place, to, &self.costs)) <= least)
    }

    /// Whether the agent may go straight `from` a place to the last of two waypoints.
    pub(super) fn can_skip(
        &mut self,
        from: impl Into<Footing>,
        [middle, last]: [Waypoint; 2],
    ) -> bool {
        let from = from.into();
        let points = [from.place, middle.point, last.point];
        !middle.is_over_link()
            && !last.is_over_link()
            && self.can_walk(from, last.point)
            && self.charged(self.terrain.is_shortcut(points, &self.costs))
    }

    /// Drops every waypoint that the agent can skip in a straight line at no more cost, up to the
    /// first turn that is over `reach` metres from the start. Returns whether the whole path was
    /// smoothed.
    pub(super) fn pull_string(&mut self, path: &mut Vec<Waypoint>, reach: f32) -> bool {
        let (mut kept, mut from) = (1, 0);
        while from + 1 < path.len() {
            if path[from].point.distance(path[0].point) > reach {
                path.drain(kept..=from);
                return false;
            }
            from += self.farthest_in_line(&path[from..]);
            path[kept] = path[from];
            kept += 1;
        }
        path.truncate(kept);
        true
    }

    /// The index of a far waypoint that can be reached from the first in a straight line, at no more cost. The tries
    /// double and then halve, since to try each in turn would go over a long leg again and again.
    fn farthest_in_line(&mut self, path: &[Waypoint]) -> usize {
        // The cost of the path up to each waypoint, as far as it is known.
        let mut totals = SmallVec::<[f32; 64]>::from_slice(&[0.0]);
        let mut is_in_line = |to: usize| {
            let (from, end) = (path[0].point, path[to].point);
            if path[1..=to].iter().any(Waypoint::is_over_link) || !self.can_walk(from, end) {
                return false;
            }
            if self.costs.is_uniform() {
                return true;
            }
            for leg in path[totals.len().min(to + 1) - 1..=to].windows(2) {
                let cost =
                    self.charged(self.terrain.line_cost(leg[0].point, leg[1].point, &self.costs));
                totals.push(totals[totals.len() - 1] + cost);
            }
            self.charged(self.terrain.line_cost(from, end, &self.costs)) <= totals[to] * 1.001
        };
        let (mut reached, mut missed) = (1, path.len());
        while reached + 1 < missed {
            let tried = if missed == path.len() {
                (2 * reached).min(missed - 1)
            } else {
                reached.midpoint(missed)
            };
            *if is_in_line(tried) { &mut reached } else { &mut missed } = tried;
        }
        reached
    }

    /// Moves a waypoint that is on a border between costs by `offset`, if the body has room and the ground there is no
    /// dearer. A body that walked along the border would stray over it.
    pub(super) fn move_off_border(&mut self, path: &mut [Waypoint], index: usize, offset: Vec2) {
        let (terrain, point) = (self.terrain, path[index].point);
        let cost_at =
            |share: f32| self.costs.of_area(terrain.area_at(point + (offset * share).extend(0.0)));
        let moved = terrain
            .snap_to_ground(point + offset.extend(0.0))
            .filter(|&moved| cost_at(1.0) <= cost_at(0.1) && terrain.has_room(moved, self.radius));
        *self.budget -= 25;
        if let Some((moved, next)) = moved.zip(path.get(index + 1))
            && self.can_walk(path[index - 1].point, moved)
            && self.can_walk(moved, next.point)
        {
            path[index].point = moved;
        }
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
