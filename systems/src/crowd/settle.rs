//! What a step makes of each agent's order: nudges, detours, arriving, resting and being blocked.

use super::{
    Columns, GoalKind, Heaps, JamState, Notice, Order, OrderKind, VerticalState, View, goal_key,
};
use crate::math::Vec2;
use crate::motion::{Detour, Outcome, Side};
use crate::nav::{PathExtent, Terrain};

/// Progress above which a blocked agent is moving again; well over the mark for being blocked, so
/// that a shuffle forward is not reported.
const UNBLOCKED_ABOVE: f32 = 0.3;
/// Progress below which an agent settles against a heap wherever it is, just before it is blocked.
const WEDGED_BELOW: f32 = 0.06;
/// Progress below which an agent that was pushed off its spot is having trouble getting back.
const HINDERED_BELOW: f32 = 0.5;
/// Seconds of that trouble after which it stays where it is, or two with one spot would never rest.
const PATIENCE: f32 = 10.0;
/// Metres per second below which an agent at rest falls asleep.
const STILL: f32 = 0.02;
/// The least radius of arrival, which rounding cannot keep an agent out of.
const LEAST_RADIUS: f32 = 1e-3;

#[inline(always)]
fn is_within(distance_squared: f32, arrival_radius: f32) -> bool {
    let within = arrival_radius.max(LEAST_RADIUS);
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

#[derive(Clone, Copy)]
pub(super) struct Settle<'a> {
    pub(super) terrain: Option<&'a Terrain>,
    pub(super) heaps: &'a Heaps,
    pub(super) arrival_radius: f32,
    pub(super) dt: f32,
    pub(super) may_sleep: bool,
}

impl Settle<'_> {
    /// The metres from its aim at which an agent has arrived.
    pub(super) fn within(&self) -> f32 {
        self.arrival_radius.max(LEAST_RADIUS)
    }

    #[inline(always)]
    fn is_simply_on_its_way(&self, order: &Order, position: Vec2, outcome: &Outcome) -> bool {
        order.is_under_way()
            & outcome.is_plain()
            & (order.progress >= Order::BLOCKED_BELOW)
            & !is_within(position.distance_squared(order.aim), self.arrival_radius)
    }

    /// Takes in a nudge, which is all that most have to. Tells whether [`Self::run`] has more to do.
    #[inline(always)]
    pub(super) fn take_nudge(
        &self,
        columns: &mut Columns<'_>,
        row: usize,
        outcome: &Outcome,
    ) -> bool {
        let (order, jam) = (&mut columns.orders[row], &mut columns.jams[row]);
        jam.nudge = jam.nudge.after(outcome.nudge(), self.dt);
        order.is_hindered = jam.is_on();
        !(self.is_simply_on_its_way(order, columns.positions[row], outcome)
            & (jam.detour.side == Side::None))
    }

    #[inline(never)]
    pub(super) fn run(
        &self,
        columns: &mut Columns<'_>,
        row: usize,
        outcome: &Outcome,
        notify: impl FnMut(Notice),
    ) {
        match columns.orders[row].kind {
            OrderKind::Travel | OrderKind::Blocked => self.travel(columns, row, outcome, notify),
            OrderKind::Steer => {}
            _ => self.rest(columns, row, outcome),
        }
        columns.orders[row].is_hindered = columns.jams[row].is_on();
    }

    #[inline(always)]
    fn travel(
        &self,
        columns: &mut Columns<'_>,
        row: usize,
        outcome: &Outcome,
        mut notify: impl FnMut(Notice),
    ) {
        let (position, goal, order) =
            (columns.positions[row], columns.goals[row], &columns.orders[row]);
        let detour = &mut columns.jams[row].detour;
        if outcome.findings().is_barred || detour.side != Side::None {
            *detour = detour.after(
                outcome.findings(),
                columns.ids[row].slot,
                position.distance(order.aim),
                self.dt,
            );
        }
        let has_place = || {
            position.distance(goal) <= self.heaps.reach(goal_key(goal), columns.bodies[row].radius)
        };
        let joins_heap = outcome.is_at_heap() && (order.progress < WEDGED_BELOW || has_place());
        let Order { aim, progress, kind, .. } = *order;
        let is_there = joins_heap
            || is_within(position.distance_squared(aim), self.arrival_radius)
                && self.is_at_aim(&columns.view(), row);
        let is_partial =
            columns.routes.get(row).is_some_and(|route| route.extent == Some(PathExtent::Partial));
        if is_there && (is_partial || columns.jams[row].goal_kind == GoalKind::Goal) {
            (columns.orders[row].kind, columns.jams[row].detour) =
                (if is_partial { OrderKind::Partial } else { OrderKind::Arrived }, Detour::NONE);
            if joins_heap {
                stay_put(columns, row);
                notify(Notice::JoinedHeap);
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
    fn rest(&self, columns: &mut Columns<'_>, row: usize, outcome: &Outcome) {
        let (order, trouble) = (&columns.orders[row], &mut columns.jams[row].trouble);
        if order.has_arrived() && order.progress < HINDERED_BELOW && !order.is_steered {
            // Those who only pass by will make room in time.
            *trouble += if outcome.is_at_settled() { self.dt } else { 0.0 };
            if *trouble > PATIENCE
                || outcome.is_at_heap()
                || self.heaps.has(goal_key(columns.goals[row]))
            {
                stay_put(columns, row);
            }
        }
        let (order, jam) = (&mut columns.orders[row], &mut columns.jams[row]);
        order.is_asleep = self.may_sleep
            && columns.velocities[row].length_squared() < STILL * STILL
            && !outcome.is_uneasy()
            && !jam.nudge.is_some()
            && !order.is_steered
            && is_at_rest(order, columns.positions[row], self.arrival_radius)
            && VerticalState::crossing_at(columns.verticals, row).is_none();
        if order.is_asleep {
            self.sleep_on(jam);
        }
    }

    /// All that a step does to one that sleeps and is left in peace.
    #[inline(always)]
    pub(super) fn sleep_on(&self, jam: &mut JamState) {
        if jam.trouble > 0.0 {
            jam.trouble = (jam.trouble - 0.1 * self.dt).max(0.0);
        }
    }

    /// For an agent that is near its aim as seen from above: whether nothing else parts the two.
    fn is_at_aim(&self, view: &View<'_>, row: usize) -> bool {
        let Some(terrain) = self.terrain else { return true };
        let (place, aim) = (view.place(row), view.aim(row));
        let aim = if aim.z.is_nan() { aim.with_z(place.z) } else { aim };
        VerticalState::crossing_at(view.verticals, row).is_none()
            && (!terrain.is_air() || is_within(place.distance_squared(aim), self.arrival_radius))
            && terrain.is_clear(place, aim, 0.0)
    }
}

/// Makes where an agent stands the spot that it keeps to.
fn stay_put(columns: &mut Columns<'_>, row: usize) {
    columns.set_aim(row, columns.view().place(row));
    if let Some(route) = columns.routes.get_mut(row) {
        route.clear_path(false);
    }
}
