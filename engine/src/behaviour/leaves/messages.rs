//! Leaves that send messages, take them and wait for them.

use throng_systems::decide::{LeafCall, StatusMasks};
use throng_systems::math::set_bits;

use super::{AROUND, BuiltInLeaf, LeafFn, ONLY_TEAM, leaf, metres, number, output};
use crate::behaviour::leaf_context::{LeafContext, attempt};
use crate::behaviour::ports::{Binding, Port, PortType};
use crate::behaviour::request::Request;
use crate::core::limits::MILLISECONDS;
use crate::messages::Audience;
use crate::messages::{OutgoingMessage, PackedMessage};
use crate::{Place, ValueKind};

const SENDING: &[Port<'_>] = &[
    Port::new("type", PortType::MessageType { is_received: false }, "The name of its type"),
    Port::new(
        "arguments",
        PortType::Arguments { are_written: false },
        "Such as: place={spot}, amount=3",
    )
    .optional(),
    Port::new("to", PortType::Input(ValueKind::Agent), "Only this agent").optional(),
    metres("within").optional(),
    AROUND,
    ONLY_TEAM,
    number("delay_msec", MILLISECONDS, "Simulated milliseconds").with_default("0"),
];

const RECEIVING: &[Port<'_>] = &[
    Port { port_type: PortType::MessageType { is_received: true }, ..SENDING[0] },
    Port::new(
        "arguments",
        PortType::Arguments { are_written: true },
        "The keys to store them in, such as: place={spot}",
    )
    .optional(),
    output("sender", ValueKind::Agent, "Who sent it").optional(),
    Port::new(
        "each",
        PortType::Script,
        "With this script it takes all that wait, and runs that after each",
    )
    .optional(),
];

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "SendMessage",
        "Sends a message to one agent, to those nearby, or to all",
        SENDING,
        LeafFn::Instant(send),
    ),
    leaf(
        "ReceiveMessage",
        "Takes a message that has come, or fails",
        RECEIVING,
        LeafFn::Condition(|context, agents| {
            StatusMasks::from_condition(agents, take(context, agents))
        }),
    ),
    leaf("WaitForMessage", "Runs until a message comes", RECEIVING, LeafFn::Waiting(wait)),
];

fn send(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [message_type, _, to, within, around, team, delay] = context.ports();
    let arguments = context.leaf.ports[SENDING.len()..]
        .iter()
        .zip(&context.env.bus.queues[message_type.index()].arguments);
    attempt(agents, |lane| {
        let audience = match (to, context.optional_number(within, lane)) {
            (Binding::Absent, Some(within)) => {
                Audience::Near(Place::from_vec3(context.place_or_here(around, lane)?), within)
            }
            (Binding::Absent, None) => Audience::All,
            _ => Audience::One(context.agent(to, lane)?),
        };
        let arguments = arguments
            .clone()
            .map(|(&port, (_, kind))| context.raw(port, lane).unwrap_or(kind.initial()))
            .collect();
        let packed = PackedMessage {
            sender: Some(context.columns.ids[lane]),
            audience,
            teams: context.teams(team, lane),
            arguments,
        };
        context.outbox.push(Request::Send(OutgoingMessage {
            message_type: message_type.index(),
            message: packed,
            delay: context.number(delay, lane) / 1000.0,
        }));
        Some(())
    })
}

fn wait(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    StatusMasks {
        success: if call == LeafCall::Halt { 0 } else { take(context, agents) },
        ..StatusMasks::default()
    }
}

/// Takes each agent's oldest message, or all its messages if the leaf has a script. Returns the
/// mask of the agents that had any.
fn take(context: &mut LeafContext<'_>, agents: u64) -> u64 {
    let ([message_type, _, sender], leaf) = (context.ports(), context.leaf);
    let inbox = context.inboxes[message_type.index()];
    let filled = agents & inbox.filled(context.blackboard);
    context.taken[message_type.index()] |= filled;
    let mut taking = filled;
    while taking != 0 {
        for lane in set_bits(taking) {
            for (part, &port) in [sender].iter().chain(&leaf.ports[RECEIVING.len()..]).enumerate() {
                context.store(port, lane, inbox.peek(context.blackboard, lane, part));
            }
            inbox.pop(context.blackboard, lane);
        }
        let Some(script) = &leaf.script else { break };
        let ask = |lane: usize, ask| {
            context.env.answer(
                ask,
                context.columns.ids[lane],
                &mut context.draws[lane],
                context.outbox,
            )
        };
        script.run(
            (context.env.instruction_set(), taking),
            context.blackboard,
            context.registers,
            ask,
        );
        taking &= inbox.filled(context.blackboard);
    }
    filled
}
