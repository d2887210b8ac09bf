//! Leaves that ask a learned policy.

use std::sync::Arc;

use throng_systems::decide::{BLOCK, Call, Verdict};
use throng_systems::math::{Vec2, set_bits};

use super::{BuiltIn, CHOSEN, Run, leaf, metres, output, point};
use crate::behaviour::ports::{Bound, Form, Keys, Port};
use crate::behaviour::work::{Work, each, succeed};
use crate::learning::{Ready, Scenery, Subject};
use crate::limits::NUMBER;
use crate::state::Request;
use crate::store::{OrderKind, View};
use crate::{Error, Event, Result, ValueKind};

pub(in crate::behaviour) const POLICY: Port<'_> =
    Port::new("policy", Form::Policy, "The name of a learned policy");
pub(in crate::behaviour) const GOAL: Port<'_> =
    point("goal", "The goal that it observes; by default that of the agent's order").optional();

pub(in crate::behaviour) const ASK: BuiltIn = leaf(
    "AskPolicy",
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

pub(super) const LEAVES: &[BuiltIn] =
    &[leaf(FOLLOW, &[POLICY, GOAL, metres("reach").or("1"), CHOSEN], Run::Action(follow)), ASK];

/// A policy as one leaf uses it.
pub(in crate::behaviour) struct BoundPolicy {
    pub(in crate::behaviour) ready: Arc<Ready>,
    /// The column of each key that it observes.
    values: Vec<usize>,
    /// The first of the columns that the network remembers in.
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

    /// Refuses it for a leaf that has a use for another number of outputs, with so many `keys` to write.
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

    /// The columns of scratch that a call needs.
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
    Subject { view, row: lane, team_bit: work.rules.team_bit, goal }
}

/// Runs the leaf's network for `agents`, and has `act` use the outputs of each. Returns those for which it has
/// failed, of which the host is told.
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
    let kept = policy.memory..policy.memory + network.memory();

    for (lane, row) in set_bits(agents).zip(inputs.chunks_mut(network.inputs())) {
        let values = policy.values.iter().map(|&slot| work.board[slot][lane]);
        sensor.observe(&scenery, &subject(work, &view, lane, goal(work, lane)), values, row);
    }
    let columns = &work.board[kept.clone()];
    let remembered =
        set_bits(agents).flat_map(|lane| columns.iter().map(move |column| column[lane]));
    memory.iter_mut().zip(remembered).for_each(|(slot, number)| *slot = number);
    let ran = network.run_on(nearby.set, inputs, memory, outputs, scratch);

    let mut failed = 0_u64;
    for (index, (lane, outputs)) in
        set_bits(agents).zip(outputs.chunks(network.outputs())).enumerate()
    {
        let memory = &memory[index * kept.len()..][..kept.len()];
        if ran.is_ok() && outputs.iter().chain(memory).all(|number| number.is_finite()) {
            work.board[kept.clone()]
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

fn ask(work: &mut Work<'_>, agents: u64) -> Verdict {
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
    Verdict { success: agents & !failure, failure, ..Verdict::default() }
}

fn follow(work: &mut Work<'_>, call: Call, agents: u64) -> Verdict {
    let ([_, port, reach, chosen], leaf) = (work.ports(), work.leaf);
    let Some(policy) = &leaf.policy else { return each(agents, |_| Some(false)) };
    let Ready { sensor, network, .. } = &*policy.ready;
    let has_port = !matches!(port, Bound::Absent);
    // It takes an order to travel over, and hands it back when it ends.
    let adopts = !has_port && sensor.observation.needs_goal();
    let end = |work: &mut Work<'_>, lane: usize| match work.point(chosen, lane) {
        _ if work.columns.orders[lane].kind != OrderKind::Steer => {}
        Some(goal) if adopts => work.order(lane, OrderKind::Travel, goal, 1.0),
        _ => work.stop(lane),
    };
    if call == Call::Halt {
        return succeed(agents, |lane| end(work, lane));
    }

    let mut verdict = each(agents, |lane| {
        let kind = work.columns.orders[lane].kind;
        let is_steering = call == Call::Resume && kind == OrderKind::Steer;
        let goal = match (adopts, kind) {
            (true, _) if is_steering => work.point(chosen, lane),
            (true, OrderKind::Arrived) => return Some(true),
            (true, _) => work.columns.view().destination(lane),
            (false, _) if call == Call::Resume && !is_steering => return Some(false),
            (false, _) => work.point(port, lane),
        };
        let outcome = match goal {
            Some(goal) => (work.columns.positions[lane].distance(goal) <= work.number(reach, lane))
                .then_some(true),
            None => (adopts || has_port).then_some(false),
        };
        match outcome {
            Some(_) if is_steering => end(work, lane),
            Some(_) => {}
            None => goal.into_iter().for_each(|goal| work.store(chosen, lane, goal)),
        }
        outcome
    });
    let going = agents & !(verdict.success | verdict.failure);
    if call == Call::Enter {
        return verdict;
    }
    if call == Call::Start {
        for column in &mut work.board[policy.memory..][..network.memory()] {
            set_bits(going).for_each(|lane| column[lane] = 0.0);
        }
    }
    let goal = |work: &Work<'_>, lane| work.point(chosen, lane);
    let failed = consult(work, going, goal, |work, lane, outputs| {
        let view = work.columns.view();
        let velocity = sensor
            .velocity(&subject(work, &view, lane, goal(work, lane)), Vec2::from_slice(outputs));
        work.columns.keep_to(lane, velocity);
    });
    set_bits(failed).filter(|_| call == Call::Resume).for_each(|lane| end(work, lane));
    verdict.failure |= failed;
    verdict
}
