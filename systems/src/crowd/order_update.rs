//! Updating each agent's order after it has moved: detours, arrival, sleep and being blocked.

use super::{Approach, Columns, GoalKind, Notice, Order, OrderKind, Surroundings, View};
use crate::math::Vec2;
use crate::motion::report_flags::{MEETS_STANDING, SQUEEZED};
use crate::nav::PathExtent;

/// The stalled seconds below which a blocked agent counts as moving again.
const UNBLOCKED_SECONDS: f32 = 1.0;
/// The speed below which an agent at rest falls asleep, in m/s.
const SLEEP_SPEED: f32 = 0.02;

/// Within this many of its radii of its aim, an agent looks out for a heap in every step.
const HEAP_RADII: f32 = 12.0;
/// How near its place a follower must come, in its radii.
pub const FOLLOWER_TOLERANCE: f32 = 0.5;

/// Whether an agent wants to stay where it is.
#[inline(always)]
pub fn is_at_rest(order: &Order, position: Vec2, arrival_radius: f32) -> bool {
    match order.kind {
        OrderKind::None | OrderKind::Unreachable => true,
        OrderKind::Arrived | OrderKind::Partial => {
            order.approach == Approach::Settled
                || position.distance_squared(order.aim) <= arrival_radius * arrival_radius
        }
        OrderKind::Travel | OrderKind::Blocked | OrderKind::Steer => false,
    }
}

/// Updates the orders of one crowd after a step.
#[derive(Clone, Copy)]
pub(super) struct OrderUpdate<'a> {
    pub(super) surroundings: &'a Surroundings<'a>,
    pub(super) arrival_radius: f32,
    pub(super) may_sleep: bool,
    /// An agent that was woken stays awake until a negotiation has told it why.
    pub(super) has_negotiated: bool,
}

impl OrderUpdate<'_> {
    /// Updates the order in `row`, whose agent is at `grid_index`.
    #[inline(always)]
    pub(super) fn run(
        &self,
        columns: &mut Columns<'_>,
        (row, grid_index): (usize, usize),
        (review, is_woken): (bool, bool),
        notify: impl FnMut(Notice),
    ) {
        let (order, yielding) = (columns.orders[row], columns.yielding[row]);
        let rests =
            is_at_rest(&order, columns.positions[row], self.arrival_radius) && !order.is_steered;
        let looks = match order.approach {
            Approach::Direct => {
                // Far from its aim, all that it could find can wait for a review.
                let is_near = order.aim.distance(columns.positions[row])
                    < HEAP_RADII * columns.bodies[row].radius;
                let meets = yielding.report & MEETS_STANDING != 0
                    && (review || is_near || order.has_arrived());
                (meets || review && order.has_arrived()) && !rests
            }
            Approach::Settled | Approach::Stuck => review,
            Approach::Surrounded => false,
            _ if rests => {
                columns.orders[row].approach = Approach::Direct;
                false
            }
            _ => true,
        };
        if looks && columns.view().crossing(row).is_none() {
            columns.orders[row].approach =
                self.surroundings.approach(columns, (row, grid_index), review);
        }
        if order.is_travelling() {
            return self.travel(columns, row, notify);
        }
        columns.orders[row].is_asleep = self.may_sleep
            && (order.is_asleep || self.has_negotiated)
            && rests
            && !is_woken
            && columns.orders[row].approach == order.approach
            && columns.velocities[row].length_squared() < SLEEP_SPEED * SLEEP_SPEED
            && yielding.report & SQUEEZED == 0
            && !yielding.is_active()
            && columns.view().crossing(row).is_none();
    }

    fn travel(&self, columns: &mut Columns<'_>, row: usize, mut notify: impl FnMut(Notice)) {
        let (Order { aim, kind, approach, .. }, headway) =
            (columns.orders[row], columns.headways[row]);
        let within = match columns.goal_kinds[row] {
            // Its place is only just within reach.
            GoalKind::Followed => {
                self.arrival_radius.min(FOLLOWER_TOLERANCE * columns.bodies[row].radius)
            }
            _ => self.arrival_radius,
        };
        let has_arrived = approach == Approach::Settled
            || columns.positions[row].distance_squared(aim) <= within * within
                && self.is_at_aim(&columns.view(), row);
        // Those that search along a closed line keep moving, and so never stall.
        let searches_in_vain = approach == Approach::Stuck
            || approach == Approach::RoundBlockers && columns.detours[row].is_overdue();
        let is_partial =
            columns.routes.get(row).is_some_and(|route| route.extent == Some(PathExtent::Partial));
        if has_arrived && (is_partial || columns.goal_kinds[row].is_destination()) {
            columns.orders[row].kind =
                if is_partial { OrderKind::Partial } else { OrderKind::Arrived };
            columns.headways[row].credit = 0.0;
            notify(if is_partial { Notice::FellShort } else { Notice::Arrived });
        } else if kind == OrderKind::Travel && (headway.is_blocked() || searches_in_vain) {
            columns.orders[row].kind = OrderKind::Blocked;
            notify(Notice::Blocked);
        } else if kind == OrderKind::Blocked
            && approach != Approach::Stuck
            && headway.stalled < UNBLOCKED_SECONDS
            && (headway.progress > 0.9 || !columns.detours[row].is_overdue())
        {
            columns.orders[row].kind = OrderKind::Travel;
        }
    }

    /// For an agent that is horizontally near its aim: whether no height, link or wall separates it from the aim.
    fn is_at_aim(&self, view: &View<'_>, row: usize) -> bool {
        let Some(terrain) = self.surroundings.terrain else { return true };
        let (place, aim) = (view.place(row), view.aim(row));
        let aim = if aim.z.is_nan() { aim.with_z(place.z) } else { aim };
        view.crossing(row).is_none()
            && (!terrain.is_air() || place.distance(aim) <= self.arrival_radius)
            && terrain.is_clear(place, aim, 0.0)
    }
}
