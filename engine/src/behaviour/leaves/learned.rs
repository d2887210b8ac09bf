//! Leaves that ask a learned policy.

use std::sync::Arc;

use throng_systems::crowd::{GoalKind, OrderKind, View, goal_key};
use throng_systems::decide::{BLOCK, LeafCall, StatusMasks};
use throng_systems::math::{Vec2, Vec3, set_bits};
use throng_systems::nav::Terrain;

use super::{BuiltIn, CHOSEN, Run, leaf, metres, output, point};
use crate::behaviour::ports::{Bound, Form, Keys, Port};
use crate::behaviour::request::Request;
use crate::behaviour::work::{Work, each, succeed};
use crate::core::limits::{COORDINATE, NUMBER};
use crate::learning::{FLOOR_GAP, Ready, Scenery, Sensor, Subject};
use crate::{Error, Event, Result, ValueKind};

pub(in crate::behaviour) const POLICY: Port<'_> =
    Port::new("policy", Form::Policy, "The name of a learned policy");
pub(in crate::behaviour) const GOAL: Port<'_> =
    point("goal", "The goal that it observes; by default that of the agent's order").optional();

pub(in crate::behaviour) const ASK: BuiltIn = leaf(
    "AskPolicy",
    "Stores the outputs of a learned policy",
    &[
        POLICY,
        GOAL,
        output("choice", ValueKind::Number, "The number of its greatest output, from 0").optional(),
        Port::new("outputs", Form::Outputs, "Keys for its first outputs, as in {a}, {b}")
            .optional(),
    ],
    Run::Instant(ask),
);

const FOLLOW: &str = "FollowPolicy";

pub(super) const LEAVES: &[BuiltIn] = &[
    leaf(
        FOLLOW,
        "Moves as a learned policy says",
        &[POLICY, GOAL, metres("reach").or("1"), CHOSEN],
        Run::Action(follow),
    ),
    ASK,
];

/// A policy bound to one leaf's columns of the blackboard.
pub(in crate::behaviour) struct BoundPolicy {
    pub(in crate::behaviour) ready: Arc<Ready>,
    /// The column of each key that the policy observes.
    values: Vec<usize>,
    /// The first of the columns that hold a recurrent network's memory.
    memory: usize,
}

impl BoundPolicy {
    pub(in crate::behaviour) fn new(ready: &Arc<Ready>, keys: &mut Keys<'_>) -> Result<Self> {
        let column = |name: &String| {
            let key = keys.key(&format!("@{name}"), false)?;
            keys.layout
                .require(key, ValueKind::Number, keys.origin)
                .map(|()| keys.layout.keys[key].slot)
        };
        let values = ready.sensor.observation.keys().iter().map(column).collect::<Result<_>>()?;
        let memory = keys.layout.initial.len();
        keys.layout.initial.resize(memory + ready.network.memory(), 0.0);
        Ok(Self { ready: Arc::clone(ready), values, memory })
    }

    /// The columns that the network remembers in.
    pub(in crate::behaviour) fn memory_columns(&self) -> std::ops::Range<usize> {
        self.memory..self.memory + self.ready.network.memory()
    }

    /// Refuses a network whose number of outputs does not fit the leaf, which has `keys` output
    /// keys.
    pub(in crate::behaviour) fn check_outputs(&self, leaf: &BuiltIn, keys: usize) -> Result<()> {
        let need = match self.ready.network.outputs() {
            outputs if leaf.name == FOLLOW && outputs != 2 => "a velocity takes 2".to_owned(),
            outputs if outputs < keys => format!("there are {keys} keys to write"),
            _ => return Ok(()),
        };
        Err(self.misfit(&need))
    }

    pub(in crate::behaviour) fn misfit(&self, need: &str) -> Error {
        let Ready { name, network, .. } = &*self.ready;
        Error::invalid(format!(
            "the policy `{name}` gives {} outputs, but {need}",
            network.outputs()
        ))
    }

    /// The number of scratch columns that a call needs.
    pub(in crate::behaviour) fn registers(&self) -> usize {
        let network = &self.ready.network;
        network.inputs() + network.memory() + network.outputs() + network.scratch().div_ceil(BLOCK)
    }
}

fn subject<'a>(
    work: &Work<'_>,
    view: &'a View<'a>,
    lane: usize,
    goal: Option<Vec2>,
) -> Subject<'a> {
    Subject { view, row: lane, team_bit: work.config.team_bit, goal }
}

/// Runs the leaf's network for `agents`, and passes each agent's outputs to `act`. Returns the mask
/// of the agents for which the network failed, and reports that failure in an event.
fn consult(
    work: &mut Work<'_>,
    agents: u64,
    goal: impl Fn(&Work<'_>, usize) -> Option<Vec2>,
    mut act: impl FnMut(&mut Work<'_>, usize, &[f32]),
) -> u64 {
    let (world, leaf) = (work.world, work.leaf);
    let (Some(policy), Some(nearby), 1..) = (&leaf.policy, world.nearby, agents) else {
        return agents;
    };
    let (Ready { name, sensor, network }, count) = (&*policy.ready, agents.count_ones() as usize);
    let registers = std::mem::take(&mut work.registers);
    let (inputs, rest) = registers.as_flattened_mut().split_at_mut(count * network.inputs());
    let (memory, rest) = rest.split_at_mut(count * network.memory());
    let (outputs, scratch) = rest.split_at_mut(count * network.outputs());
    let (scenery, view) =
        (Scenery { terrain: world.terrain, layers: world.layers, nearby }, work.columns.view());
    let memory_columns = policy.memory_columns();

    for (lane, row) in set_bits(agents).zip(inputs.chunks_mut(network.inputs())) {
        let values = policy.values.iter().map(|&slot| work.board[slot][lane]);
        sensor.observe(&scenery, &subject(work, &view, lane, goal(work, lane)), values, row);
    }
    let columns = &work.board[memory_columns.clone()];
    let remembered =
        set_bits(agents).flat_map(|lane| columns.iter().map(move |column| column[lane]));
    memory.iter_mut().zip(remembered).for_each(|(slot, number)| *slot = number);
    let ran = network.run_on(nearby.set, inputs, memory, outputs, scratch);

    let mut failed = 0_u64;
    for (index, (lane, outputs)) in
        set_bits(agents).zip(outputs.chunks(network.outputs())).enumerate()
    {
        let memory = &memory[index * memory_columns.len()..][..memory_columns.len()];
        if ran.is_ok() && outputs.iter().chain(memory).all(|number| number.is_finite()) {
            work.board[memory_columns.clone()]
                .iter_mut()
                .zip(memory)
                .for_each(|(column, &number)| column[lane] = number);
            act(work, lane, outputs);
        } else {
            failed |= 1 << lane;
        }
    }
    work.registers = registers;
    if let Some(lane) = set_bits(failed).next() {
        let cause = ran
            .err()
            .unwrap_or_else(|| Error::invalid("its network gives a number that is not finite"));
        work.outbox.push(Request::Tell(Box::new(Event::PolicyFailed {
            agent: work.columns.ids[lane],
            agents: failed.count_ones() as usize,
            error: cause.about(format_args!("the policy `{name}`")),
        })));
    }
    failed
}

fn ask(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let ([_, goal, choice], keys) = (work.ports(), &work.leaf.ports[ASK.ports.len()..]);
    let goal = |work: &Work<'_>, lane| match goal {
        Bound::Absent => work.columns.view().destination(lane),
        port => work.point(port, lane),
    };
    let failure = consult(work, agents, goal, |work, lane, outputs| {
        let greatest = (1..outputs.len())
            .fold(0, |best, next| if outputs[next] > outputs[best] { next } else { best });
        work.store(choice, lane, [greatest as f32, 0.0]);
        keys.iter()
            .zip(outputs)
            .for_each(|(&key, &output)| work.store(key, lane, [NUMBER.clamp(output), 0.0]));
    });
    StatusMasks { success: agents & !failure, failure, ..StatusMasks::default() }
}

/// The ports of a `FollowPolicy`. The hidden port `aim` holds the last aim that the leaf set, by
/// which the leaf recognises its own order.
#[derive(Clone, Copy)]
struct Follower {
    goal: Bound,
    reach: Bound,
    aim: Bound,
    /// Whether the leaf takes over the agent's order to travel, and restores that order when it
    /// ends.
    adopts: bool,
}

impl Follower {
    fn is_steering(self, work: &Work<'_>, lane: usize) -> bool {
        let order = &work.columns.orders[lane];
        order.kind == OrderKind::Steer && work.point(self.aim, lane) == Some(order.aim)
    }

    /// The agent's goal. Its z is NaN if it has no height.
    fn goal(self, work: &Work<'_>, lane: usize) -> Option<Vec3> {
        let view = work.columns.view();
        match self.adopts {
            true => view.destination(lane).map(|_| view.goal(lane)),
            false => work
                .point(self.goal, lane)
                .map(|goal| goal.map(|part| COORDINATE.clamp(part)).extend(f32::NAN)),
        }
    }

    /// Whether the leaf has succeeded or failed; `None` while it runs.
    fn outcome(self, work: &Work<'_>, lane: usize) -> Option<bool> {
        let Some(goal) = self.goal(work, lane) else {
            return (self.adopts || !matches!(self.goal, Bound::Absent)).then_some(false);
        };
        let (place, radius) = (work.columns.view().place(lane), work.columns.bodies[lane].radius);
        let (terrain, occupancy, mut reach) =
            (work.world.terrain, work.world.occupancy, work.number(self.reach, lane));
        if self.adopts {
            match work.columns.orders[lane].kind {
                OrderKind::Arrived => return Some(true),
                OrderKind::Unreachable | OrderKind::Partial => return Some(false),
                // The restored order's path search then tells the host that the goal is
                // unreachable.
                _ if terrain.is_some_and(|terrain| !terrain.connects(place, goal, radius)) => {
                    return Some(false);
                }
                _ => {}
            }
            let key = goal_key(goal.truncate());
            reach += if occupancy.is_occupied(key) {
                occupancy.settle_distance(key, radius)
            } else {
                0.0
            };
            reach = reach.max(work.config.arrival_radius);
        }
        let is_in_sight = |terrain: &Terrain| {
            let goal = terrain.with_height(goal, place, radius);
            let goal = terrain.snap_to_ground(goal).unwrap_or(goal);
            let is_at_goal = |point: Vec3| point.truncate().distance(goal.truncate()) <= radius;
            (place.z - goal.z).abs() < FLOOR_GAP
                && terrain.raycast(place, goal).is_none_or(|hit| is_at_goal(hit.point))
        };
        (place.truncate().distance(goal.truncate()) <= reach && terrain.is_none_or(is_in_sight))
            .then_some(true)
    }

    fn act(self, work: &mut Work<'_>, lane: usize, sensor: &Sensor, action: Vec2) {
        let (goal, view) = (self.goal(work, lane), work.columns.view());
        let velocity =
            sensor.velocity(&subject(work, &view, lane, goal.map(Vec3::truncate)), action);
        let goal_kind = if self.adopts { view.jams[lane].goal_kind } else { GoalKind::Goal };
        match goal {
            Some(goal) => work.columns.guide(lane, velocity, (goal, goal_kind)),
            None => work.columns.hold_velocity(lane, velocity),
        }
        work.store(self.aim, lane, work.columns.orders[lane].aim);
    }

    fn let_go(self, work: &mut Work<'_>, lane: usize) {
        match (self.is_steering(work, lane), self.adopts) {
            (true, true) => {
                work.columns.orders[lane].pace = 1.0;
                work.columns.restart_travel(lane);
            }
            (true, false) => work.stop(lane),
            (false, _) => {}
        }
    }
}

fn follow(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let ([_, goal, reach, aim], leaf) = (work.ports(), work.leaf);
    let Some(policy) = &leaf.policy else { return each(agents, |_| Some(false)) };
    let Ready { sensor, network, .. } = &*policy.ready;
    let adopts = matches!(goal, Bound::Absent) && sensor.observation.needs_goal();
    let follower = Follower { goal, reach, aim, adopts };
    if call == LeafCall::Halt {
        return succeed(agents, |lane| follower.let_go(work, lane));
    }

    let mut result = each(agents, |lane| {
        let is_overruled = call == LeafCall::Resume && !adopts && !follower.is_steering(work, lane);
        if is_overruled { Some(false) } else { follower.outcome(work, lane) }
    });
    let running = agents & !(result.success | result.failure);
    if call == LeafCall::Start {
        for column in &mut work.board[policy.memory..][..network.memory()] {
            set_bits(running).for_each(|lane| column[lane] = 0.0);
        }
    }
    if call != LeafCall::Enter {
        let goal = |work: &Work<'_>, lane| follower.goal(work, lane).map(Vec3::truncate);
        result.failure |= consult(work, running, goal, |work, lane, outputs| {
            follower.act(work, lane, sensor, Vec2::from_slice(outputs))
        });
    }
    if call == LeafCall::Resume {
        set_bits(result.success | result.failure).for_each(|lane| follower.let_go(work, lane));
    }
    result
}
