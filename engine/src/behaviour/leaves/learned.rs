//! Leaves that ask a learned policy.

use std::sync::Arc;

use throng_systems::crowd::{GoalKind, OrderKind, View};
use throng_systems::decide::{BLOCK, LeafCall, StatusMasks};
use throng_systems::math::{Vec2, Vec3, set_bits};
use throng_systems::nav::Terrain;

use super::{BuiltInLeaf, CHOSEN, LeafFn, leaf, metres, output, point};
use crate::behaviour::leaf_context::{LeafContext, each, succeed};
use crate::behaviour::ports::{Binding, KeyBinder, Port, PortType};
use crate::behaviour::request::Request;
use crate::core::limits::{COORDINATE, NUMBER};
use crate::learning::{CheckedPolicy, FLOOR_GAP, ObservedScene, Observer, Sensor};
use crate::{Error, Event, Result, ValueKind};

pub(in crate::behaviour) const POLICY: Port<'_> =
    Port::new("policy", PortType::Policy, "The name of a learned policy");
pub(in crate::behaviour) const GOAL: Port<'_> =
    point("goal", "The goal that it observes; by default that of the agent's order").optional();

pub(in crate::behaviour) const ASK: BuiltInLeaf = leaf(
    "AskPolicy",
    "Stores the outputs of a learned policy",
    &[
        POLICY,
        GOAL,
        output("choice", ValueKind::Number, "The number of its greatest output, from 0").optional(),
        Port::new("outputs", PortType::Outputs, "Keys for its first outputs, as in {a}, {b}")
            .optional(),
    ],
    LeafFn::Instant(ask),
);

const FOLLOW: &str = "FollowPolicy";

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        FOLLOW,
        "Moves as a learned policy says",
        &[POLICY, GOAL, metres("reach").with_default("1"), CHOSEN],
        LeafFn::Action(follow),
    ),
    ASK,
];

/// A policy bound to one leaf's columns of the blackboard.
pub(in crate::behaviour) struct BoundPolicy {
    pub(in crate::behaviour) checked: Arc<CheckedPolicy>,
    /// The column of each key that the policy observes.
    values: Vec<usize>,
    /// The first of the columns that hold a recurrent network's memory.
    memory: usize,
}

impl BoundPolicy {
    pub(in crate::behaviour) fn new(
        checked: &Arc<CheckedPolicy>,
        keys: &mut KeyBinder<'_>,
    ) -> Result<Self> {
        let column = |name: &String| {
            let key = keys.key(&format!("@{name}"), false)?;
            keys.layout
                .require(key, ValueKind::Number, keys.origin)
                .map(|()| keys.layout.keys[key].column)
        };
        let values = checked.sensor.observation.keys().iter().map(column).collect::<Result<_>>()?;
        let memory = keys.layout.initial.len();
        keys.layout.initial.resize(memory + checked.network.memory(), 0.0);
        Ok(Self { checked: Arc::clone(checked), values, memory })
    }

    /// The columns that hold a recurrent network's memory.
    pub(in crate::behaviour) fn memory_columns(&self) -> std::ops::Range<usize> {
        self.memory..self.memory + self.checked.network.memory()
    }

    /// Refuses a network whose number of outputs does not fit the leaf, which has `keys` output
    /// keys.
    pub(in crate::behaviour) fn check_outputs(
        &self,
        leaf: &BuiltInLeaf,
        keys: usize,
    ) -> Result<()> {
        let reason = match self.checked.network.outputs() {
            outputs if leaf.name == FOLLOW && outputs != 2 => "a velocity takes 2".to_owned(),
            outputs if outputs < keys => format!("there are {keys} keys to write"),
            _ => return Ok(()),
        };
        Err(self.output_mismatch(&reason))
    }

    pub(in crate::behaviour) fn output_mismatch(&self, reason: &str) -> Error {
        let CheckedPolicy { name, network, .. } = &*self.checked;
        Error::invalid(format!(
            "the policy `{name}` gives {} outputs, but {reason}",
            network.outputs()
        ))
    }

    /// The number of scratch columns that a call needs.
    pub(in crate::behaviour) fn registers(&self) -> usize {
        let network = &self.checked.network;
        network.inputs() + network.memory() + network.outputs() + network.scratch().div_ceil(BLOCK)
    }
}

fn observer<'a>(
    context: &LeafContext<'_>,
    view: &'a View<'a>,
    lane: usize,
    goal: Option<Vec2>,
) -> Observer<'a> {
    Observer { view, row: lane, team_bit: view.team_bit(lane, context.config), goal }
}

/// Runs the leaf's network for `agents`, and passes each agent's outputs to `act`. Returns the mask
/// of the agents for which the network failed, and reports that failure in an event.
fn run_policy(
    context: &mut LeafContext<'_>,
    agents: u64,
    goal: impl Fn(&LeafContext<'_>, usize) -> Option<Vec2>,
    mut act: impl FnMut(&mut LeafContext<'_>, usize, &[f32]),
) -> u64 {
    let (env, leaf) = (context.env, context.leaf);
    let (Some(policy), Some(neighbours), 1..) = (&leaf.policy, env.neighbours, agents) else {
        return agents;
    };
    let (CheckedPolicy { name, sensor, network }, count) =
        (&*policy.checked, agents.count_ones() as usize);
    let registers = std::mem::take(&mut context.registers);
    let (inputs, rest) = registers.as_flattened_mut().split_at_mut(count * network.inputs());
    let (memory, rest) = rest.split_at_mut(count * network.memory());
    let (outputs, scratch) = rest.split_at_mut(count * network.outputs());
    let (scene, view) = (
        ObservedScene { terrain: env.terrain, layers: env.layers, neighbours },
        context.columns.view(),
    );
    let memory_columns = policy.memory_columns();

    for (lane, row) in set_bits(agents).zip(inputs.chunks_mut(network.inputs())) {
        let values = policy.values.iter().map(|&column| context.blackboard[column][lane]);
        sensor.observe(&scene, &observer(context, &view, lane, goal(context, lane)), values, row);
    }
    let columns = &context.blackboard[memory_columns.clone()];
    let remembered =
        set_bits(agents).flat_map(|lane| columns.iter().map(move |column| column[lane]));
    memory.iter_mut().zip(remembered).for_each(|(value, number)| *value = number);
    let ran = network.run_on(neighbours.set, inputs, memory, outputs, scratch);

    let mut failed = 0_u64;
    for (index, (lane, outputs)) in
        set_bits(agents).zip(outputs.chunks(network.outputs())).enumerate()
    {
        let memory = &memory[index * memory_columns.len()..][..memory_columns.len()];
        if ran.is_ok() && outputs.iter().chain(memory).all(|number| number.is_finite()) {
            context.blackboard[memory_columns.clone()]
                .iter_mut()
                .zip(memory)
                .for_each(|(column, &number)| column[lane] = number);
            act(context, lane, outputs);
        } else {
            failed |= 1 << lane;
        }
    }
    context.registers = registers;
    if let Some(lane) = set_bits(failed).next() {
        let cause = ran
            .err()
            .unwrap_or_else(|| Error::invalid("its network gives a number that is not finite"));
        context.outbox.push(Request::Event(Box::new(Event::PolicyFailed {
            agent: context.columns.ids[lane],
            agents: failed.count_ones() as usize,
            error: cause.about(format_args!("the policy `{name}`")),
        })));
    }
    failed
}

fn ask(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let ([_, goal, choice], keys) = (context.ports(), &context.leaf.ports[ASK.ports.len()..]);
    let goal = |context: &LeafContext<'_>, lane| match goal {
        Binding::Absent => context.columns.view().destination(lane),
        port => context.point(port, lane),
    };
    let failure = run_policy(context, agents, goal, |context, lane, outputs| {
        let greatest = (1..outputs.len())
            .fold(0, |best, next| if outputs[next] > outputs[best] { next } else { best });
        context.store_number(choice, lane, greatest as f32);
        keys.iter()
            .zip(outputs)
            .for_each(|(&key, &output)| context.store_number(key, lane, NUMBER.clamp(output)));
    });
    StatusMasks { success: agents & !failure, failure, ..StatusMasks::default() }
}

/// The ports of a `FollowPolicy`. The hidden port `aim` holds the last aim that the leaf set, by
/// which the leaf recognises its own order.
#[derive(Clone, Copy)]
struct Follower {
    goal: Binding,
    reach: Binding,
    aim: Binding,
    /// Whether the leaf takes over the agent's order to travel, and restores that order when it
    /// ends.
    takes_over_order: bool,
}

impl Follower {
    fn is_steering(self, context: &LeafContext<'_>, lane: usize) -> bool {
        let order = &context.columns.orders[lane];
        order.kind == OrderKind::Steer && context.point(self.aim, lane) == Some(order.aim)
    }

    /// The agent's goal. Its z is NaN if it has no height.
    fn goal(self, context: &LeafContext<'_>, lane: usize) -> Option<Vec3> {
        let view = context.columns.view();
        match self.takes_over_order {
            true => view.destination(lane).map(|_| view.goal(lane)),
            false => context
                .point(self.goal, lane)
                .map(|goal| goal.map(|part| COORDINATE.clamp(part)).extend(f32::NAN)),
        }
    }

    /// Whether the leaf has succeeded or failed; `None` while it runs.
    fn outcome(self, context: &LeafContext<'_>, lane: usize) -> Option<bool> {
        let Some(goal) = self.goal(context, lane) else {
            return (self.takes_over_order || !matches!(self.goal, Binding::Absent))
                .then_some(false);
        };
        let (place, radius) =
            (context.columns.view().place(lane), context.columns.bodies[lane].radius);
        let (terrain, mut reach) = (context.env.terrain, context.number(self.reach, lane));
        if self.takes_over_order {
            match context.columns.orders[lane].kind {
                OrderKind::Arrived => return Some(true),
                OrderKind::Unreachable | OrderKind::Partial => return Some(false),
                // The restored order's path search then tells the host that the goal is
                // unreachable.
                _ if terrain.is_some_and(|terrain| !terrain.connects(place, goal, radius)) => {
                    return Some(false);
                }
                _ => {}
            }
            // The restored order finds the agent a place in the heap.
            if context.columns.orders[lane].approach.is_at_heap() {
                return Some(true);
            }
            reach = reach.max(context.config.arrival_radius);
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

    fn act(self, context: &mut LeafContext<'_>, lane: usize, sensor: &Sensor, action: Vec2) {
        let (goal, view) = (self.goal(context, lane), context.columns.view());
        let velocity =
            sensor.velocity(&observer(context, &view, lane, goal.map(Vec3::truncate)), action);
        let goal_kind = if self.takes_over_order { view.goal_kinds[lane] } else { GoalKind::Goal };
        match goal {
            Some(goal) => context.columns.guide(lane, velocity, (goal, goal_kind)),
            None => context.columns.hold_velocity(lane, velocity),
        }
        context.store_place(self.aim, lane, context.columns.orders[lane].aim.extend(f32::NAN));
    }

    fn release_order(self, context: &mut LeafContext<'_>, lane: usize) {
        match (self.is_steering(context, lane), self.takes_over_order) {
            (true, true) => {
                context.columns.orders[lane].pace = 1.0;
                context.columns.restart_travel(lane);
            }
            (true, false) => context.stop(lane),
            (false, _) => {}
        }
    }
}

fn follow(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let ([_, goal, reach, aim], leaf) = (context.ports(), context.leaf);
    let Some(policy) = &leaf.policy else { return each(agents, |_| Some(false)) };
    let CheckedPolicy { sensor, network, .. } = &*policy.checked;
    let takes_over_order = matches!(goal, Binding::Absent) && sensor.observation.needs_goal();
    let follower = Follower { goal, reach, aim, takes_over_order };
    if call == LeafCall::Halt {
        return succeed(agents, |lane| follower.release_order(context, lane));
    }

    let mut result = each(agents, |lane| {
        let is_overruled =
            call == LeafCall::Resume && !takes_over_order && !follower.is_steering(context, lane);
        if is_overruled { Some(false) } else { follower.outcome(context, lane) }
    });
    let running = agents & !(result.success | result.failure);
    if call == LeafCall::Start {
        for column in &mut context.blackboard[policy.memory..][..network.memory()] {
            set_bits(running).for_each(|lane| column[lane] = 0.0);
        }
    }
    if call != LeafCall::Enter {
        let goal =
            |context: &LeafContext<'_>, lane| follower.goal(context, lane).map(Vec3::truncate);
        result.failure |= run_policy(context, running, goal, |context, lane, outputs| {
            follower.act(context, lane, sensor, Vec2::from_slice(outputs))
        });
    }
    if call == LeafCall::Resume {
        set_bits(result.success | result.failure)
            .for_each(|lane| follower.release_order(context, lane));
    }
    result
}
