//! An agent's place, goal and order, each of which is spread over several columns.

use fearless_simd::prelude::*;

use super::{Columns, GoalKind, Headway, Order, OrderKind, VerticalState, View};
use crate::math::lanes::{Floats, Vectors, dispatch};
use crate::math::{InstructionSet, LANES, Vec2, Vec3};
use crate::nav::{PathExtent, Queued, RequestState, Terrain, is_similar_goal};

/// Metres from the origin, on each axis, that an agent can be at most.
pub const MAX_COORDINATE: f32 = 200_000.0;
/// Seconds of travel to the point that an agent with a velocity to keep heads for.
const FAR_AHEAD: f32 = 3600.0;

impl View<'_> {
    /// `point` with a height from the row's vertical state, or 0 if it has none.
    #[inline(always)]
    fn with_height(&self, row: usize, point: Vec2, height: impl Fn(&VerticalState) -> f32) -> Vec3 {
        point.extend(self.verticals.get(row).map_or(0.0, height))
    }

    /// The position with its height.
    #[inline(always)]
    pub fn place(&self, row: usize) -> Vec3 {
        self.with_height(row, self.positions[row], |vertical| vertical.height)
    }

    /// The velocity with its vertical part.
    #[inline]
    pub fn velocity(&self, row: usize) -> Vec3 {
        self.with_height(row, self.velocities[row], |vertical| vertical.climb)
    }

    /// Where the agent's next path begins: at its position, or at the far end of the link that it is on.
    #[inline]
    pub fn start(&self, row: usize) -> Vec3 {
        let crossing = self.crossing(row);
        crossing.map_or_else(|| self.place(row), |crossing| crossing.to)
    }

    /// The goal with its height, which is NaN for "any".
    #[inline]
    pub fn goal(&self, row: usize) -> Vec3 {
        self.with_height(row, self.goals[row], |vertical| vertical.goal_height)
    }

    /// The goal that the agent has been sent to, whether or not it can get there, or that a policy guides it to.
    #[inline]
    pub fn destination(&self, row: usize) -> Option<Vec2> {
        (self.orders[row].has_goal() || self.is_guided(row)).then(|| self.goals[row])
    }

    /// Whether the agent steers for a point other than its goal; see [`Columns::guide`].
    #[inline]
    fn is_guided(&self, row: usize) -> bool {
        self.orders[row].kind == OrderKind::Steer && self.goals[row] != self.orders[row].aim
    }

    /// The aim with its height, which is NaN for "any".
    #[inline(always)]
    pub fn aim(&self, row: usize) -> Vec3 {
        self.with_height(row, self.orders[row].aim, |vertical| vertical.aim_height)
    }
}

impl View<'_> {
    /// The least and the greatest radius, the greatest top speed, and the greatest distance from an anchor.
    pub fn extremes(&self, set: InstructionSet) -> [f32; 4] {
        dispatch!(set, simd => {
            let mut least = Floats::splat(simd, f32::MAX);
            let [mut radius, mut speed, mut drift2] = [Floats::splat(simd, 0.0); 3];
            for first in (0..self.ids.len()).step_by(LANES) {
                let body = Vectors::load_interleaved(simd, &self.bodies[first..]);
                let drift = Vectors::load_interleaved(simd, &self.positions[first..])
                    - Vectors::load_interleaved(simd, &self.anchors[first..]);
                (least, radius, speed) = (least.min(body.x), radius.max(body.x), speed.max(body.y));
                drift2 = drift2.max(drift.dot(drift));
            }
            [least.reduce_min(), radius.reduce_max(), speed.reduce_max(), drift2.reduce_max().sqrt()]
        })
    }
}

impl Columns<'_> {
    /// Drops the path of an agent that has a goal. One that has arrived does not arrive again.
    pub fn replan(&mut self, row: usize) {
        let order = self.orders[row];
        if order.kind != OrderKind::Arrived && order.seeks_goal() {
            self.restart_travel(row);
        } else if let Some(route) = self.routes.get_mut(row) {
            route.clear_path(order.kind == OrderKind::Arrived);
        }
    }

    /// Ends the order.
    #[inline]
    pub fn stop(&mut self, row: usize) {
        self.set_order(row, OrderKind::None, Vec3::ZERO, 0.0);
    }

    /// Replaces the order. An order to travel also requests a path.
    #[inline]
    pub fn set_order(&mut self, row: usize, kind: OrderKind, goal: Vec3, pace: f32) {
        (self.orders[row], self.goal_kinds[row], self.headways[row]) =
            (Order { pace, kind, ..Order::NONE }, GoalKind::Goal, Headway::FRESH);
        self.detours[row].reviews = 0;
        self.set_goal(row, goal);
        if let Some(route) = self.routes.get_mut(row) {
            route.clear_path(kind == OrderKind::Travel);
        }
    }

    /// Has the agent head straight for `point`. If it was already steering, it keeps its headway.
    #[inline]
    pub fn steer(&mut self, row: usize, point: Vec3, pace: f32) {
        if self.orders[row].kind != OrderKind::Steer || self.view().is_guided(row) {
            return self.set_order(row, OrderKind::Steer, point, pace);
        }
        self.orders[row].pace = pace;
        self.set_goal(row, point);
    }

    /// Has the agent keep a velocity, up to its top speed.
    pub fn hold_velocity(&mut self, row: usize, velocity: Vec2) {
        let (point, pace) = self.course(row, velocity);
        self.steer(row, point, pace);
    }

    /// As [`Self::hold_velocity`], but the agent also has a goal of some kind meanwhile.
    pub fn guide(&mut self, row: usize, velocity: Vec2, (goal, goal_kind): (Vec3, GoalKind)) {
        let (point, pace) = self.course(row, velocity);
        if self.orders[row].kind != OrderKind::Steer {
            self.set_order(row, OrderKind::Steer, goal, pace);
        }
        (self.orders[row].pace, self.goal_kinds[row]) = (pace, goal_kind);
        self.set_goal(row, goal);
        self.set_aim(row, point);
    }

    /// The point to head for and the pace that together give `velocity`.
    fn course(&self, row: usize, velocity: Vec2) -> (Vec3, f32) {
        let top = self.bodies[row].max_speed;
        // Not clamped to the world, which would bend the direction.
        let reach = (FAR_AHEAD * top).min(MAX_COORDINATE);
        let point = self.view().place(row) + velocity.normalize_or(Vec2::X).extend(0.0) * reach;
        (point, if top > 0.0 { (velocity.length() / top).min(1.0) } else { 0.0 })
    }

    /// Has the agent travel to `goal` at full pace. If that is its goal already, it keeps its path.
    pub fn go(
        &mut self,
        row: usize,
        (goal, goal_kind): (Vec3, GoalKind),
        terrain: Option<&Terrain>,
    ) {
        let (old, order) = (self.view().goal(row), &mut self.orders[row]);
        let is_same =
            goal == old || goal.z.is_nan() && old.z.is_nan() && goal.truncate() == old.truncate();
        if is_same && order.seeks_goal() {
            order.pace = 1.0;
        } else {
            self.send(row, goal, 1.0, terrain);
        }
        self.goal_kinds[row] = goal_kind;
    }

    /// Restarts the agent's travel to its current goal.
    pub fn restart_travel(&mut self, row: usize) {
        let goal_kind = self.goal_kinds[row];
        self.set_order(row, OrderKind::Travel, self.view().goal(row), self.orders[row].pace);
        self.goal_kinds[row] = goal_kind;
    }

    /// Has the agent travel to `goal`. If it is already bound for a point near that, it keeps its path and
    /// its headway, so that following a moving target does not start afresh in each tick.
    fn send(&mut self, row: usize, goal: Vec3, pace: f32, terrain: Option<&Terrain>) {
        let view = self.view();
        let (aim, extent) = (view.aim(row), view.routes.get(row).and_then(|route| route.extent));
        let is_on_its_way = view.orders[row].is_travelling() && extent != Some(PathExtent::Partial);
        if !(is_on_its_way && is_similar_goal(view.place(row), view.goal(row), goal)) {
            return self.set_order(row, OrderKind::Travel, goal, pace);
        }
        self.orders[row].pace = pace;
        // The flow field that it waits for leads to the old goal.
        if let Some(route) =
            self.routes.get_mut(row).filter(|route| route.queued == Queued::FlowField)
        {
            route.request = RequestState::Needed;
        }
        self.set_goal(row, goal);
        if let Some(terrain) = terrain.filter(|_| extent.is_some()) {
            self.shift_aim(row, aim, terrain);
        }
    }

    /// Aims for the goal itself, at the end of a path that was found for `end`.
    pub fn shift_aim(&mut self, row: usize, end: Vec3, terrain: &Terrain) {
        let goal = self.view().goal(row);
        let goal =
            if goal.z.is_nan() || !terrain.has_heights() { goal.with_z(end.z) } else { goal };
        self.routes[row].move_end(end, goal, self.bodies[row].radius, terrain);
        self.set_aim(row, goal);
    }

    #[inline]
    fn set_goal(&mut self, row: usize, goal: Vec3) {
        self.goals[row] = goal.truncate();
        if let Some(vertical) = self.verticals.get_mut(row) {
            vertical.goal_height = goal.z;
        }
        self.set_aim(row, goal);
    }

    /// Sets where the agent is to stand, and wakes it.
    #[inline]
    pub fn set_aim(&mut self, row: usize, aim: Vec3) {
        (self.orders[row].aim, self.orders[row].is_asleep) = (aim.truncate(), false);
        if let Some(vertical) = self.verticals.get_mut(row) {
            vertical.aim_height = aim.z;
        }
    }

    /// Moves the agent to `place`, and keeps its velocity and its path.
    pub fn shift(&mut self, row: usize, place: Vec3) {
        (self.positions[row], self.rounding_errors[row], self.orders[row].is_asleep) =
            (place.truncate(), Vec2::ZERO, false);
        if let Some(vertical) = self.verticals.get_mut(row) {
            vertical.height = place.z;
        }
    }

    /// Teleports the agent to `place`, at rest and off any link.
    pub fn teleport(&mut self, row: usize, place: Vec3) {
        (self.positions[row], self.velocities[row], self.rounding_errors[row]) =
            (place.truncate(), Vec2::ZERO, Vec2::ZERO);
        self.orders[row].is_asleep = false;
        if let Some(kinematic) = self.kinematics.get_mut(row) {
            kinematic.driven_to = None;
        }
        if let Some(vertical) = self.verticals.get_mut(row) {
            (vertical.height, vertical.climb) = (place.z, 0.0);
            self.set_crossing(row, None);
        }
        if let Some(route) = self.routes.get_mut(row) {
            (route.context.relocations, route.is_stranded) =
                (route.context.relocations.wrapping_add(1), false);
        }
    }
}
