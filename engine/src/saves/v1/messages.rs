//! Types of message, and messages under way.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::durable::{self, ValueKind};
use super::values::{Raw, numbers_of};
use super::{AgentId, Texts};

#[derive(Deserialize)]
pub(super) struct Bus {
    pub(super) channels: Vec<Channel>,
}

#[derive(Deserialize)]
pub(super) struct Channel {
    pub(super) name: String,
    pub(super) arguments: Vec<(String, ValueKind)>,
    capacity: u64,
    pub(super) inbox: usize,
    ring: Vec<Letter>,
    /// By the tick in which they are due, and a serial number.
    delayed: BTreeMap<(u64, u64), Letter>,
    unsent: u64,
    undelivered: u64,
}

#[derive(Deserialize)]
pub(super) struct Letter {
    sender: Option<AgentId>,
    audience: Audience,
    teams: u32,
    arguments: Vec<Raw>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) enum Audience {
    All,
    One(AgentId),
    Near([f32; 2], f32),
}

impl Bus {
    pub(super) fn migrate(&self, texts: &Texts) -> Vec<durable::MessageType> {
        let message_type = |channel: &Channel| durable::MessageType {
            name: channel.name.clone(),
            arguments: channel.arguments.clone(),
            capacity: channel.capacity,
            inbox: channel.inbox,
            waiting: channel.ring.iter().map(|letter| channel.message(letter, texts)).collect(),
            delayed: (channel.delayed.iter())
                .map(|(&(tick, _), letter)| (tick, channel.message(letter, texts)))
                .collect(),
            unsent: channel.unsent,
            undelivered: channel.undelivered,
        };
        self.channels.iter().map(message_type).collect()
    }
}

impl Channel {
    pub(super) fn message(&self, letter: &Letter, texts: &Texts) -> durable::Message {
        let arguments = self.arguments.iter().zip(&letter.arguments);
        durable::Message {
            sender: letter.sender.map(AgentId::bits),
            audience: letter.audience.migrate(),
            teams: numbers_of(letter.teams),
            arguments: arguments.map(|((_, kind), &raw)| texts.value(*kind, raw)).collect(),
        }
    }
}

impl Audience {
    pub(super) fn migrate(self) -> durable::Audience {
        match self {
            Self::All => durable::Audience::All,
            Self::One(agent) => durable::Audience::One(agent.bits()),
            Self::Near(centre, within) => durable::Audience::Near { centre: centre.into(), within },
        }
    }
}
