//! Updating each agent's order after it has moved: nudges, detours, arrival, sleep and being blocked.

use super::{
    Columns, GoalKind, GoalOccupancy, JamState, Notice, Order, OrderKind, VerticalState, View,
    goal_key,
};
use crate::math::Vec2;
use crate::motion::{AvoidanceOutput, Detour, DetourSide};
use crate::nav::{PathExtent, Terrain};

/// The progress above which a blocked agent counts as moving again. It is well over the threshold for being
/// blocked, so that a small step forward is not reported.
const UNBLOCKED_ABOVE: f32 = 0.3;
/// The progress below which an agent that is up against others at its goal settles, however far out it is. It
/// is just above the threshold for being blocked.
const WEDGED_BELOW: f32 = 0.06;
/// The progress below which an agent that was pushed off its spot counts as unable to get back.
const HINDERED_BELOW: f32 = 0.5;
/// The seconds of that after which it stays where it is. Otherwise two agents with one spot would never rest.
const MAX_DISPLACED_SECONDS: f32 = 10.0;
/// The speed below which an agent at rest falls asleep, in m/s.
const SLEEP_SPEED: f32 = 0.02;
/// The least arrival radius, in metres, so that rounding cannot keep an agent from arriving.
const MIN_ARRIVAL_RADIUS: f32 = 1e-3;

#[inline(always)]
fn is_within(distance_squared: f32, arrival_radius: f32) -> bool {
    let within = arrival_radius.max(MIN_ARRIVAL_RADIUS);
    distance_squared <= within * within
}

/// Whether an agent wants to stay where it is.
#[inline(always)]
pub fn is_at_rest(order: &Order, position: Vec2, arrival_radius: f32) -> bool {
    match order.kind {
        OrderKind::None | OrderKind::Unreachable => true,
        OrderKind::Arrived | OrderKind::Partial => {
            is_within(position.distance_squared(order.aim), arrival_radius)
        }
        OrderKind::Travel | OrderKind::Blocked | OrderKind::Steer => false,
    }
}

/// Updates the orders of one crowd after a step.
#[derive(Clone, Copy)]
pub(super) struct OrderUpdate<'a> {
    pub(super) terrain: Option<&'a Terrain>,
    pub(super) occupancy: &'a GoalOccupancy,
    pub(super) arrival_radius: f32,
    pub(super) dt: f32,
    pub(super) may_sleep: bool,
}

impl OrderUpdate<'_> {
    /// The metres from its aim at which an agent has arrived.
    pub(super) fn arrival_distance(&self) -> f32 {
        self.arrival_radius.max(MIN_ARRIVAL_RADIUS)
    }

    #[inline(always)]
    fn is_simply_on_its_way(
        &self,
        order: &Order,
        position: Vec2,
        output: &AvoidanceOutput,
    ) -> bool {
        order.is_under_way()
            & output.has_no_flags()
            & (order.progress >= Order::BLOCKED_BELOW)
            & !is_within(position.distance_squared(order.aim), self.arrival_radius)
    }

    /// Updates an agent's nudge, which is all that most agents need. Returns whether [`Self::run`] has more to do.
    #[inline(always)]
    pub(super) fn update_nudge(
        &self,
        columns: &mut Columns<'_>,
        row: usize,
        output: &AvoidanceOutput,
    ) -> bool {
        let (order, jam) = (&mut columns.orders[row], &mut columns.jams[row]);
        jam.nudge = jam.nudge.updated(output.nudge(), self.dt);
        order.is_hindered = jam.is_active();
        !(self.is_simply_on_its_way(order, columns.positions[row], output)
            & (jam.detour.side == DetourSide::None))
    }

    #[inline(never)]
    pub(super) fn run(
        &self,
        columns: &mut Columns<'_>,
        row: usize,
        output: &AvoidanceOutput,
        notify: impl FnMut(Notice),
    ) {
        match columns.orders[row].kind {
            OrderKind::Travel | OrderKind::Blocked => self.travel(columns, row, output, notify),
            OrderKind::Steer => {}
            _ => self.rest(columns, row, output),
        }
        columns.orders[row].is_hindered = columns.jams[row].is_active();
    }

    #[inline(always)]
    fn travel(
        &self,
        columns: &mut Columns<'_>,
        row: usize,
        output: &AvoidanceOutput,
        mut notify: impl FnMut(Notice),
    ) {
        let (position, goal, order) =
            (columns.positions[row], columns.goals[row], &columns.orders[row]);
        let detour = &mut columns.jams[row].detour;
        if output.detour_probe().is_blocked || detour.side != DetourSide::None {
            *detour = detour.updated(
                output.detour_probe(),
                columns.ids[row].slot,
                position.distance(order.aim),
                self.dt,
            );
        }
        let is_close_enough = || {
            position.distance(goal)
                <= self.occupancy.settle_distance(goal_key(goal), columns.bodies[row].radius)
        };
        let settles =
            output.is_at_occupied_goal() && (order.progress < WEDGED_BELOW || is_close_enough());
        let Order { aim, progress, kind, .. } = *order;
        let has_arrived = settles
            || is_within(position.distance_squared(aim), self.arrival_radius)
                && self.is_at_aim(&columns.view(), row);
        let is_partial =
            columns.routes.get(row).is_some_and(|route| route.extent == Some(PathExtent::Partial));
        if has_arrived && (is_partial || columns.jams[row].goal_kind == GoalKind::Goal) {
            (columns.orders[row].kind, columns.jams[row].detour) =
                (if is_partial { OrderKind::Partial } else { OrderKind::Arrived }, Detour::NONE);
            if settles {
                stay_put(columns, row);
                notify(Notice::SettledNearGoal);
            }
            notify(if is_partial { Notice::FellShort } else { Notice::Arrived });
        } else if kind == OrderKind::Travel && progress < Order::BLOCKED_BELOW {
            columns.orders[row].kind = OrderKind::Blocked;
            notify(Notice::Blocked);
        } else if kind == OrderKind::Blocked && progress > UNBLOCKED_ABOVE {
            columns.orders[row].kind = OrderKind::Travel;
        }
    }

    #[inline(always)]
    fn rest(&self, columns: &mut Columns<'_>, row: usize, output: &AvoidanceOutput) {
        let (order, displaced_seconds) =
            (&columns.orders[row], &mut columns.jams[row].displaced_seconds);
        if order.has_arrived() && order.progress < HINDERED_BELOW && !order.is_steered {
            // Agents that are only passing by will make room in time, so they do not count.
            *displaced_seconds += if output.is_at_settled() { self.dt } else { 0.0 };
            if *displaced_seconds > MAX_DISPLACED_SECONDS
                || output.is_at_occupied_goal()
                || self.occupancy.is_occupied(goal_key(columns.goals[row]))
            {
                stay_put(columns, row);
            }
        }
        let (order, jam) = (&mut columns.orders[row], &mut columns.jams[row]);
        order.is_asleep = self.may_sleep
            && columns.velocities[row].length_squared() < SLEEP_SPEED * SLEEP_SPEED
            && !output.is_disturbed()
            && !jam.nudge.is_some()
            && !order.is_steered
            && is_at_rest(order, columns.positions[row], self.arrival_radius)
            && VerticalState::crossing_at(columns.verticals, row).is_none();
        if order.is_asleep {
            self.update_sleeper(jam);
        }
    }

    /// The whole update of an agent that is asleep and undisturbed.
    #[inline(always)]
    pub(super) fn update_sleeper(&self, jam: &mut JamState) {
        if jam.displaced_seconds > 0.0 {
            jam.displaced_seconds = (jam.displaced_seconds - 0.1 * self.dt).max(0.0);
        }
    }

    /// For an agent that is horizontally near its aim: whether no height, link or wall separates it from the aim.
    fn is_at_aim(&self, view: &View<'_>, row: usize) -> bool {
        let Some(terrain) = self.terrain else { return true };
        let (place, aim) = (view.place(row), view.aim(row));
        let aim = if aim.z.is_nan() { aim.with_z(place.z) } else { aim };
        VerticalState::crossing_at(view.verticals, row).is_none()
            && (!terrain.is_air() || is_within(place.distance_squared(aim), self.arrival_radius))
            && terrain.is_clear(place, aim, 0.0)
    }
}

/// Makes an agent's current position its aim, and drops its path.
fn stay_put(columns: &mut Columns<'_>, row: usize) {
    columns.set_aim(row, columns.view().place(row));
    if let Some(route) = columns.routes.get_mut(row) {
        route.clear_path(false);
    }
}
