//! Works on queued path requests, and hands the answers to their agents.

use bumpalo::Bump;
use throng_jobs::Phase;
use throng_systems::math::Random;
use throng_systems::nav::{Answer, Planner, Query, RouteState, Ticket};

use crate::state::{Ground, Navigation, Rules, State, purpose};
use crate::store::{OrderKind, Slots, View};
use crate::{AgentId, Event};

/// Tells planners what a ticket asks for.
#[derive(Clone, Copy)]
pub(super) struct Requests<'a> {
    pub(super) ground: &'a Ground,
    pub(super) slots: &'a Slots,
    pub(super) crowds: &'a [(&'a Rules, View<'a>)],
    pub(super) seed: u64,
}

impl<'a> Requests<'a> {
    /// The planners that have work share `budget` evenly.
    pub(super) fn add_job(self, phase: &mut Phase<'a>, planners: &'a mut [Planner], budget: usize) {
        let busy = planners.iter().filter(|planner| planner.pending() > 0).count();
        let pending: usize = planners.iter().map(Planner::pending).sum();
        let share = budget.div_ceil(busy.max(1)) as i64;
        let work = planners.iter_mut().filter(|planner| planner.pending() > 0);
        phase.job("paths", pending.saturating_mul(10_000), work, move |planner, _| {
            planner.work(self.ground.map.walls(), share, |ticket| self.look_up(ticket));
        });
    }

    fn look_up(&self, ticket: Ticket) -> Option<Query<'a>> {
        let location = self.slots.find(AgentId::from_bits(ticket.0))?;
        let ((rules, view), row) = (&self.crowds[location.crowd.index()], location.row as usize);
        let (route, radius) = (&view.routes[row], view.physiques[row].radius);
        (route.state == RouteState::Pending).then(|| Query {
            graph: self.ground.graph(radius),
            serial: route.serial,
            start: view.positions[row],
            goal: view.orders[row].goal,
            radius,
            corner_spread: rules.corner_spread,
            lane: Random::keyed(self.seed, [purpose::LANE, ticket.0]).unit(),
        })
    }
}

pub(super) fn deliver(state: &mut State, arena: &Bump, events: &mut Vec<Event>) {
    let Some(Navigation { planners, waypoints: pool, .. }) = &mut state.navigation else { return };
    let crowds =
        arena.alloc_slice_fill_iter(state.crowds.iter_mut().map(|crowd| crowd.table.columns()));
    for planner in planners {
        planner.drain_answers(|ticket, answer| {
            let agent = AgentId::from_bits(ticket.0);
            let Some(location) = state.slots.find(agent) else { return };
            let (columns, row) = (&mut crowds[location.crowd.index()], location.row as usize);
            let (order, route) = (&mut columns.orders[row], &mut columns.routes[row]);
            route.queued = false;
            match answer {
                Answer::Withdrawn => {}
                Answer::Path(waypoints) => {
                    route.follow(columns.positions[row], waypoints, pool);
                    order.aim = waypoints[waypoints.len() - 1];
                }
                Answer::Unreachable => {
                    route.state = RouteState::Unused;
                    if order.is_travelling() {
                        order.kind = OrderKind::Unreachable;
                        events.push(Event::Unreachable { agent });
                    }
                }
            }
        });
    }
}
