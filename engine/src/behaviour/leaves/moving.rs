//! Leaves that move the agent, by a path or by steering.

use throng_systems::crowd::OrderKind;
use throng_systems::decide::{LeafCall, StatusMasks};
use throng_systems::math::{Vec2, Vec3, direction};

use super::{BuiltInLeaf, CHOSEN, LeafFn, ONLY_TEAM, PACE, Requirement, leaf, metres, point};
use crate::ValueKind;
use crate::behaviour::leaf_context::{LeafContext, attempt, each, succeed};
use crate::behaviour::ports::{Binding, Port, PortType};
use crate::behaviour::request::Request;
use crate::core::limits::REACH;

/// The most that a wanderer turns in a second, in radians.
const WANDER_TURN: f32 = 2.0;

/// Two bodies touch if the gap between them is at most this many metres.
const TOUCH_GAP: f32 = 0.1;

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "MoveTo",
        "Walks a path to a goal",
        &[point("goal", "Where to walk, by a path"), PACE, CHOSEN],
        LeafFn::Action(move_to),
    ),
    leaf(
        "Follow",
        "Walks a path to an agent, wherever that moves",
        &[
            Port::new("who", PortType::Input(ValueKind::Agent), "Whom to follow"),
            metres("reach").with_default("1"),
            PACE,
        ],
        LeafFn::Action(follow),
    ),
    leaf(
        "Stop",
        "Ends the agent's order",
        &[],
        LeafFn::Instant(|context, agents| succeed(agents, |lane| context.stop(lane))),
    ),
    leaf(
        "Face",
        "Turns the agent to a point",
        &[point("point", "What to turn to")],
        LeafFn::Instant(face),
    )
    .requiring(Requirement::Turning),
    leaf(
        "Seek",
        "Heads for a point",
        &[
            point("point", "What to head straight for; read on each tick"),
            metres("reach").with_default("1"),
            PACE,
        ],
        LeafFn::Action(seek),
    ),
    leaf(
        "Chase",
        "Heads for an agent in sight",
        &[
            metres("reach").with_default("1"),
            PACE,
            ONLY_TEAM,
            Port::new("who", PortType::Input(ValueKind::Agent), "Only this agent").optional(),
        ],
        LeafFn::Action(chase),
    )
    .requiring(Requirement::Sight),
    leaf(
        "Flee",
        "Heads away from a point",
        &[point("from", "What to head away from; read on each tick"), metres("distance"), PACE],
        LeafFn::Action(flee),
    ),
    leaf("Wander", "Strolls for ever", &[PACE], LeafFn::Action(wander)),
];

fn move_to(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [goal, pace, chosen] = context.ports();
    match call {
        LeafCall::Enter => each(agents, |lane| match context.place(goal, lane) {
            Some(goal) => context.has_arrived_at(lane, goal).then_some(true),
            None => Some(false),
        }),
        LeafCall::Start => each(agents, |lane| {
            context.store(chosen, lane, context.raw(goal, lane)?);
            context.start_walk(lane, chosen, pace)
        }),
        LeafCall::Resume => each(agents, |lane| {
            if matches!(pace, Binding::Column(..))
                && context.point(chosen, lane) == Some(context.columns.goals[lane])
            {
                context.keep_pace(lane, pace);
            }
            context.poll_walk(lane)
        }),
        LeafCall::Halt => {
            succeed(agents, |lane| context.cancel_walk(lane, context.point(chosen, lane)))
        }
    }
}

fn follow(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [who, reach, pace] = context.ports();
    each(agents, |lane| {
        let (agent, kind) = (context.columns.ids[lane], context.columns.orders[lane].kind);
        let order = context.env.following.order_of(agent, context.columns.goal_kinds[lane]);
        let target = context
            .agent(who, lane)
            .filter(|&target| target != agent && context.env.slots.find(target).is_some());
        let wanted = target.map(|target| (target, REACH.clamp(context.number(reach, lane))));
        let own = order.filter(|order| wanted == Some((order.target, order.reach)));
        if call == LeafCall::Resume && own.is_some() {
            context.keep_pace(lane, pace);
        }
        match (call, wanted, own) {
            (LeafCall::Enter | LeafCall::Resume, _, Some(own)) if own.is_in_reach => {
                return Some(true);
            }
            (LeafCall::Enter, Some(_), _) => return None,
            (LeafCall::Resume, _, Some(_))
                if !matches!(kind, OrderKind::Unreachable | OrderKind::Partial) =>
            {
                return None;
            }
            // The port may name another agent by now.
            (LeafCall::Start, Some(wanted), _) | (LeafCall::Resume, Some(wanted), None)
                if call == LeafCall::Start || order.is_some() =>
            {
                context.outbox.push(Request::Follow(agent, wanted, context.number(pace, lane)));
                return None;
            }
            (LeafCall::Resume | LeafCall::Halt, ..) if order.is_some() => context.stop(lane),
            _ => {}
        }
        Some(false)
    })
}

/// A steering action's decision for one agent: head for a point, or end in success or failure.
pub(super) enum SteeringStep {
    /// Its height may be NaN.
    Toward(Vec3),
    Done(bool),
}

impl LeafContext<'_> {
    pub(super) fn has_arrived_at(&self, lane: usize, goal: Vec3) -> bool {
        let is_on_floor = || goal.z.is_nan() || goal.z == self.columns.view().goal(lane).z;
        self.columns.orders[lane].kind == OrderKind::Arrived
            && self.columns.goals[lane] == goal.truncate()
            && is_on_floor()
    }

    /// Starts a walk to the point in the port `goal`. Returns failure if that point is not set.
    pub(super) fn start_walk(&mut self, lane: usize, goal: Binding, pace: Binding) -> Option<bool> {
        let Some(goal) = self.place(goal, lane) else { return Some(false) };
        self.order(lane, OrderKind::Travel, goal, self.number(pace, lane));
        None
    }

    /// Has an agent that is on its way go at the `pace` that a key holds now.
    #[inline]
    pub(super) fn keep_pace(&mut self, lane: usize, pace: Binding) {
        if matches!(pace, Binding::Column(..)) && self.columns.orders[lane].is_travelling() {
            let pace = self.number(pace, lane);
            let order = &mut self.columns.orders[lane];
            // With no pace it has not looked after its path.
            let sets_out = order.pace == 0.0 && pace > 0.0;
            (order.pace, order.is_asleep) = (pace, false);
            if sets_out {
                self.columns.replan(lane);
            }
        }
    }

    /// Whether a walk has succeeded or failed; `None` while it goes on.
    #[inline]
    pub(super) fn poll_walk(&mut self, lane: usize) -> Option<bool> {
        match self.columns.orders[lane].kind {
            OrderKind::Travel => return None,
            OrderKind::Arrived => return Some(true),
            OrderKind::Blocked => self.stop(lane),
            // The tree moves on, so no change to the map must send the agent off again.
            OrderKind::Unreachable | OrderKind::Partial => self.columns.orders[lane].pace = 0.0,
            OrderKind::None | OrderKind::Steer => {}
        }
        Some(false)
    }

    /// Cancels a walk to `goal`, unless the agent has been given another goal since.
    pub(super) fn cancel_walk(&mut self, lane: usize, goal: Option<Vec2>) {
        if goal != Some(self.columns.goals[lane]) {
            return;
        }
        if self.columns.orders[lane].is_travelling() {
            self.stop(lane);
        } else {
            self.poll_walk(lane);
        }
    }

    /// The most metres that the agent can move before it thinks again.
    fn distance_per_tick(&self, lane: usize) -> f32 {
        self.columns.bodies[lane].max_speed * self.interval()
    }

    pub(super) fn point_ahead(&self, lane: usize, direction: Vec2) -> Vec3 {
        (self.columns.positions[lane] + direction * (2.0 * self.distance_per_tick(lane) + 1.0))
            .extend(f32::NAN)
    }

    /// Runs an action that steers by `decide`, whose last argument says whether the action has
    /// given an order yet. The action fails if the agent is blocked or has been given another kind
    /// of order.
    #[inline(always)]
    pub(super) fn steer(
        &mut self,
        call: LeafCall,
        agents: u64,
        pace: Binding,
        decide: impl Fn(&mut Self, usize, bool) -> SteeringStep,
    ) -> StatusMasks {
        each(agents, |lane| {
            let (order, has_begun) =
                (self.columns.orders[lane], matches!(call, LeafCall::Resume | LeafCall::Halt));
            let is_steering = has_begun && order.kind == OrderKind::Steer;
            let is_over = call == LeafCall::Halt
                || has_begun && (!is_steering || self.columns.headways[lane].is_blocked());
            match (
                if is_over { SteeringStep::Done(false) } else { decide(self, lane, has_begun) },
                call,
            ) {
                (SteeringStep::Toward(_), LeafCall::Enter) => {}
                (SteeringStep::Toward(point), LeafCall::Start) => {
                    self.order(lane, OrderKind::Steer, point, self.number(pace, lane))
                }
                (SteeringStep::Toward(point), _) => {
                    self.columns.steer(lane, point, self.number(pace, lane))
                }
                (SteeringStep::Done(success), _) => {
                    if is_steering {
                        self.stop(lane);
                    }
                    return Some(success);
                }
            }
            None
        })
    }

    fn approach(&self, lane: usize, point: Vec3, reach: f32) -> SteeringStep {
        let (place, is_near) =
            (self.columns.view().place(lane), self.distance_to(point, lane) <= reach);
        // Without a path it gets no nearer to a point on another floor.
        let is_over_or_under = !point.z.is_nan()
            && place.truncate().distance(point.truncate()) < self.columns.bodies[lane].radius
            && self.env.terrain.is_some_and(|terrain| !terrain.is_same_floor(place.z, point.z));
        if is_near || is_over_or_under {
            SteeringStep::Done(is_near)
        } else {
            SteeringStep::Toward(point)
        }
    }
}

fn face(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [point] = context.ports();
    attempt(agents, |lane| {
        let facing =
            (context.point(point, lane)? - context.columns.positions[lane]).try_normalize()?;
        context.columns.facings[lane] = facing;
        Some(())
    })
}

fn seek(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [point, reach, pace] = context.ports();
    context.steer(call, agents, pace, |context, lane, _| {
        context.place(point, lane).map_or(SteeringStep::Done(false), |point| {
            context.approach(lane, point, context.number(reach, lane))
        })
    })
}

fn chase(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [reach, pace, team, who] = context.ports();
    context.steer(call, agents, pace, |context, lane, has_begun| {
        let last_seen = context.columns.orders[lane].aim;
        match context.recall(lane, team, who).next().filter(|target| target.is_visible) {
            Some(target) => context.approach(
                lane,
                context.on_map(target.position),
                context
                    .number(reach, lane)
                    .max(context.columns.bodies[lane].radius + target.radius + TOUCH_GAP),
            ),
            None if has_begun
                && context.columns.positions[lane].distance(last_seen)
                    > context.distance_per_tick(lane) =>
            {
                SteeringStep::Toward(context.on_map(context.columns.view().aim(lane)))
            }
            None => SteeringStep::Done(false),
        }
    })
}

fn flee(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [from, distance, pace] = context.ports();
    context.steer(call, agents, pace, |context, lane, _| match context.place(from, lane) {
        Some(from) if context.distance_to(from, lane) >= context.number(distance, lane) => {
            SteeringStep::Done(true)
        }
        Some(from) => {
            let away = context.columns.positions[lane] - from.truncate();
            SteeringStep::Toward(context.point_ahead(lane, away.normalize_or(Vec2::X)))
        }
        None => SteeringStep::Done(false),
    })
}

fn wander(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let ([pace], seconds) = (context.ports(), context.interval());
    context.steer(call, agents, pace, |context, lane, has_begun| {
        let (mut random, view) = (context.random(lane), context.columns.view());
        let (place, heading) = (
            view.place(lane),
            if has_begun {
                view.orders[lane].aim - view.positions[lane]
            } else {
                view.velocities[lane]
            },
        );
        let mut heading = heading.try_normalize().unwrap_or_else(|| random.direction());
        // Each try that hits a wall widens the turn of the next.
        for widening in [1.0, 2.0, 4.0, 8.0, 16.0, 16.0] {
            let most = (WANDER_TURN * seconds * widening).min(std::f32::consts::PI);
            heading = heading.rotate(direction(random.between(-most, most)));
            if context.env.terrain.is_none_or(|terrain| {
                terrain.raycast(place, context.point_ahead(lane, heading).with_z(place.z)).is_none()
            }) {
                break;
            }
        }
        SteeringStep::Toward(context.point_ahead(lane, heading))
    })
}
