//! Leaves that send messages, take them and wait for them.

use throng_systems::decide::{LeafCall, StatusMasks};
use throng_systems::math::set_bits;

use super::{AROUND, BuiltIn, ONLY_TEAM, Run, leaf, metres, number, output};
use crate::ValueKind;
use crate::behaviour::ports::{Bound, Form, Port};
use crate::behaviour::request::Request;
use crate::behaviour::work::{Work, attempt};
use crate::core::limits::MILLISECONDS;
use crate::messages::Audience;
use crate::messages::{Letter, Post};

const SENDING: &[Port<'_>] = &[
    Port::new("type", Form::MessageType { is_received: false }, "The name of its type"),
    Port::new(
        "arguments",
        Form::Arguments { are_written: false },
        "Such as: place={spot}, amount=3",
    )
    .optional(),
    Port::new("to", Form::Input(ValueKind::Agent), "Only this agent").optional(),
    metres("within").optional(),
    AROUND,
    ONLY_TEAM,
    number("delay_msec", MILLISECONDS, "Simulated milliseconds").or("0"),
];

const RECEIVING: &[Port<'_>] = &[
    Port { form: Form::MessageType { is_received: true }, ..SENDING[0] },
    Port::new(
        "arguments",
        Form::Arguments { are_written: true },
        "The keys to store them in, such as: place={spot}",
    )
    .optional(),
    output("sender", ValueKind::Agent, "Who sent it").optional(),
    Port::new(
        "each",
        Form::Script,
        "With this script it takes all that wait, and runs that after each",
    )
    .optional(),
];

pub(super) const LEAVES: &[BuiltIn] = &[
    leaf(
        "SendMessage",
        "Sends a message to one agent, to those nearby, or to all",
        SENDING,
        Run::Instant(send),
    ),
    leaf(
        "ReceiveMessage",
        "Takes a message that has come, or fails",
        RECEIVING,
        Run::Condition(|work, agents| StatusMasks::from_condition(agents, take(work, agents))),
    ),
    leaf("WaitForMessage", "Runs until a message comes", RECEIVING, Run::Waiting(wait)),
];

fn send(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [message_type, _, to, within, around, team, delay] = work.ports();
    let arguments = work.leaf.ports[SENDING.len()..]
        .iter()
        .zip(&work.world.bus.channels[message_type.index()].arguments);
    attempt(agents, |lane| {
        let audience = match (to, work.given(within, lane)) {
            (Bound::Absent, Some(within)) => {
                Audience::Near(work.point_or_here(around, lane)?.into(), within)
            }
            (Bound::Absent, None) => Audience::All,
            _ => Audience::One(work.agent(to, lane)?),
        };
        let arguments = arguments
            .clone()
            .map(|(&port, (_, kind))| work.raw(port, lane).unwrap_or(kind.blank()))
            .collect();
        let letter = Letter {
            sender: Some(work.columns.ids[lane]),
            audience,
            teams: work.teams(team, lane),
            arguments,
        };
        work.outbox.push(Request::Send(Post {
            message_type: message_type.index(),
            letter,
            delay: work.number(delay, lane) / 1000.0,
        }));
        Some(())
    })
}

fn wait(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    StatusMasks {
        success: if call == LeafCall::Halt { 0 } else { take(work, agents) },
        ..StatusMasks::default()
    }
}

/// Takes each agent's oldest message, or all its messages if the leaf has a script. Returns the
/// mask of the agents that had any.
fn take(work: &mut Work<'_>, agents: u64) -> u64 {
    let ([message_type, _, sender], leaf) = (work.ports(), work.leaf);
    let inbox = work.inboxes[message_type.index()];
    let filled = agents & inbox.filled(work.board);
    work.taken[message_type.index()] |= filled;
    let mut taking = filled;
    while taking != 0 {
        for lane in set_bits(taking) {
            for (part, &port) in [sender].iter().chain(&leaf.ports[RECEIVING.len()..]).enumerate() {
                work.store(port, lane, inbox.peek(work.board, lane, part));
            }
            inbox.pop(work.board, lane);
        }
        let Some(script) = &leaf.script else { break };
        let draw =
            |lane: usize| work.world.random(work.columns.ids[lane], &mut work.draws[lane]).unit();
        script.run((work.world.set(), taking), work.board, work.registers, draw);
        taking &= inbox.filled(work.board);
    }
    filled
}
