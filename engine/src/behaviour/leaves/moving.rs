//! Leaves that move the agent, by a path or by steering.

use throng_systems::crowd::{Order, OrderKind};
use throng_systems::decide::{LeafCall, StatusMasks};
use throng_systems::math::{Vec2, direction};

use super::{BuiltIn, CHOSEN, Need, ONLY_TEAM, PACE, Run, leaf, metres, point};
use crate::ValueKind;
use crate::behaviour::ports::{Bound, Form, Port};
use crate::behaviour::work::{Work, attempt, each, succeed};

/// The most that a wanderer turns in a second, in radians.
const WANDER_TURN: f32 = 2.0;

/// Two bodies touch if the gap between them is at most this many metres.
const TOUCH: f32 = 0.1;

pub(super) const LEAVES: &[BuiltIn] = &[
    leaf(
        "MoveTo",
        "Walks a path to a goal",
        &[point("goal", "Where to walk, by a path"), PACE, CHOSEN],
        Run::Action(move_to),
    ),
    leaf(
        "Stop",
        "Ends the agent's order",
        &[],
        Run::Instant(|work, agents| succeed(agents, |lane| work.stop(lane))),
    ),
    leaf(
        "Face",
        "Turns the agent to a point",
        &[point("point", "What to turn to")],
        Run::Instant(face),
    )
    .needing(Need::Turning),
    leaf(
        "Seek",
        "Heads for a point",
        &[
            point("point", "What to head straight for; read on each tick"),
            metres("reach").or("1"),
            PACE,
        ],
        Run::Action(seek),
    ),
    leaf(
        "Chase",
        "Heads for an agent in sight",
        &[
            metres("reach").or("1"),
            PACE,
            ONLY_TEAM,
            Port::new("who", Form::Input(ValueKind::Agent), "Only this agent").optional(),
        ],
        Run::Action(chase),
    )
    .needing(Need::Eyes),
    leaf(
        "Flee",
        "Heads away from a point",
        &[point("from", "What to head away from; read on each tick"), metres("distance"), PACE],
        Run::Action(flee),
    ),
    leaf("Wander", "Strolls for ever", &[PACE], Run::Action(wander)),
];

fn move_to(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [goal, pace, chosen] = work.ports();
    match call {
        LeafCall::Enter => each(agents, |lane| match work.point(goal, lane) {
            Some(goal) => work.is_staying_at(lane, goal).then_some(true),
            None => Some(false),
        }),
        LeafCall::Start => each(agents, |lane| {
            work.store(chosen, lane, work.raw(goal, lane)?);
            work.set_out(lane, chosen, pace)
        }),
        LeafCall::Resume => each(agents, |lane| work.go_on(lane)),
        LeafCall::Halt => succeed(agents, |lane| work.turn_back(lane, work.point(chosen, lane))),
    }
}

/// A steering action's decision for one agent: head for a point, or end in success or failure.
pub(super) enum Course {
    Toward(Vec2),
    Done(bool),
}

impl Work<'_> {
    pub(super) fn is_staying_at(&self, lane: usize, goal: Vec2) -> bool {
        self.columns.orders[lane].kind == OrderKind::Arrived && self.columns.goals[lane] == goal
    }

    /// Starts a walk to the point in the port `goal`. Returns failure if that point is not set.
    pub(super) fn set_out(&mut self, lane: usize, goal: Bound, pace: Bound) -> Option<bool> {
        let Some(goal) = self.point(goal, lane) else { return Some(false) };
        self.order(lane, OrderKind::Travel, goal, self.number(pace, lane));
        None
    }

    /// Whether a walk has succeeded or failed; `None` while it goes on.
    #[inline]
    pub(super) fn go_on(&mut self, lane: usize) -> Option<bool> {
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
    pub(super) fn turn_back(&mut self, lane: usize, goal: Option<Vec2>) {
        if goal != Some(self.columns.goals[lane]) {
            return;
        }
        if self.columns.orders[lane].is_travelling() {
            self.stop(lane);
        } else {
            self.go_on(lane);
        }
    }

    /// The most metres that the agent can move before it thinks again.
    fn stride(&self, lane: usize) -> f32 {
        self.columns.bodies[lane].max_speed * self.interval()
    }

    pub(super) fn ahead(&self, lane: usize, direction: Vec2) -> Vec2 {
        self.columns.positions[lane] + direction * (2.0 * self.stride(lane) + 1.0)
    }

    /// Runs an action that steers by `course`, whose last argument says whether the action has
    /// given an order yet. The action fails if the agent is blocked or has been given another kind
    /// of order.
    #[inline(always)]
    pub(super) fn steer(
        &mut self,
        call: LeafCall,
        agents: u64,
        pace: Bound,
        course: impl Fn(&mut Self, usize, bool) -> Course,
    ) -> StatusMasks {
        each(agents, |lane| {
            let (order, has_begun) =
                (self.columns.orders[lane], matches!(call, LeafCall::Resume | LeafCall::Halt));
            let is_steering = has_begun && order.kind == OrderKind::Steer;
            let is_over = call == LeafCall::Halt
                || has_begun && (!is_steering || order.progress < Order::BLOCKED_BELOW);
            match (if is_over { Course::Done(false) } else { course(self, lane, has_begun) }, call)
            {
                (Course::Toward(_), LeafCall::Enter) => {}
                (Course::Toward(point), LeafCall::Start) => {
                    self.order(lane, OrderKind::Steer, point, self.number(pace, lane))
                }
                (Course::Toward(point), _) => {
                    self.columns.steer(lane, point.extend(f32::NAN), self.number(pace, lane))
                }
                (Course::Done(success), _) => {
                    if is_steering {
                        self.stop(lane);
                    }
                    return Some(success);
                }
            }
            None
        })
    }

    fn approach(&self, lane: usize, point: Vec2, reach: f32) -> Course {
        let is_near = self.columns.positions[lane].distance(point) <= reach;
        if is_near { Course::Done(true) } else { Course::Toward(point) }
    }
}

fn face(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [point] = work.ports();
    attempt(agents, |lane| {
        let facing = (work.point(point, lane)? - work.columns.positions[lane]).try_normalize()?;
        work.columns.percepts.get_mut(lane).into_iter().for_each(|percept| percept.facing = facing);
        work.columns
            .steering
            .get_mut(lane)
            .into_iter()
            .for_each(|steering| steering.facing = facing);
        Some(())
    })
}

fn seek(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [point, reach, pace] = work.ports();
    work.steer(call, agents, pace, |work, lane, _| {
        work.point(point, lane).map_or(Course::Done(false), |point| {
            work.approach(lane, point, work.number(reach, lane))
        })
    })
}

fn chase(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [reach, pace, team, who] = work.ports();
    work.steer(call, agents, pace, |work, lane, has_begun| {
        let last_seen = work.columns.orders[lane].aim;
        match work.recall(lane, team, who).next().filter(|target| target.is_visible) {
            Some(target) => work.approach(
                lane,
                target.position,
                work.number(reach, lane)
                    .max(work.columns.bodies[lane].radius + target.radius + TOUCH),
            ),
            None if has_begun
                && work.columns.positions[lane].distance(last_seen) > work.stride(lane) =>
            {
                Course::Toward(last_seen)
            }
            None => Course::Done(false),
        }
    })
}

fn flee(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [from, distance, pace] = work.ports();
    work.steer(call, agents, pace, |work, lane, _| {
        match work.point(from, lane).map(|from| work.columns.positions[lane] - from) {
            Some(away) if away.length() >= work.number(distance, lane) => Course::Done(true),
            Some(away) => Course::Toward(work.ahead(lane, away.normalize_or(Vec2::X))),
            None => Course::Done(false),
        }
    })
}

fn wander(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let ([pace], seconds) = (work.ports(), work.interval());
    work.steer(call, agents, pace, |work, lane, has_begun| {
        let (mut random, view) = (work.random(lane), work.columns.view());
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
            if work.world.terrain.is_none_or(|terrain| {
                terrain.raycast(place, work.ahead(lane, heading).extend(place.z)).is_none()
            }) {
                break;
            }
        }
        Course::Toward(work.ahead(lane, heading))
    })
}
