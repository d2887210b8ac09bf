//! Types of message, and messages under way.

use super::values::capture_teams;
use super::{Convert, damaged, durable, ensure, ensure_near};
use crate::core::limits::check_teams;
use crate::core::{Texts, pack_agent};
use crate::messages::{Audience, Channel, Letter, SENSED};
use crate::state::State;
use crate::{MessageType, Result, Value, ValueKind};

pub(super) fn capture(state: &State) -> Vec<durable::MessageType> {
    let message_type = |channel: &Channel| {
        let message = |letter| capture_letter(letter, channel, &state.texts);
        durable::MessageType {
            name: channel.name.capture(),
            arguments: channel.arguments.capture(),
            capacity: channel.capacity as u64,
            inbox: channel.inbox,
            waiting: channel.ring.iter().map(message).collect(),
            delayed: channel.delayed.iter().map(|(due, letter)| (due.0, message(letter))).collect(),
            unsent: channel.unsent,
            undelivered: channel.undelivered,
        }
    };
    state.bus.channels.iter().map(message_type).collect()
}

pub(super) fn restore(state: &mut State, saved: &[durable::MessageType]) -> Result<()> {
    for saved in saved {
        if !SENSED.contains(&saved.name.as_str()) {
            state.bus.define(&MessageType {
                name: saved.name.clone(),
                arguments: Convert::restore(&saved.arguments),
                capacity: saved.capacity.try_into().unwrap_or(usize::MAX),
                inbox: saved.inbox,
            })?;
        }
        let index = state.bus.index(&saved.name)?;
        let channel = &mut state.bus.channels[index];
        for message in &saved.waiting {
            channel.ring.push_back(restore_letter(message, channel, &state.texts)?);
        }
        for (tick, message) in &saved.delayed {
            channel.delay(restore_letter(message, channel, &state.texts)?, *tick);
        }
        ensure((saved.unsent | saved.undelivered) < 1 << 62, "a count of losses is out of range")?;
        (channel.unsent, channel.undelivered) = (saved.unsent, saved.undelivered);
    }
    Ok(())
}

pub(super) fn capture_letter(
    letter: &Letter,
    channel: &Channel,
    texts: &Texts,
) -> durable::Message {
    let arguments = channel.arguments.iter().zip(&letter.arguments);
    durable::Message {
        sender: letter.sender.capture(),
        audience: letter.audience.capture(),
        teams: capture_teams(letter.teams),
        arguments: arguments.map(|((_, kind), &raw)| texts.unpack(*kind, raw).capture()).collect(),
    }
}

pub(super) fn restore_letter(
    saved: &durable::Message,
    channel: &Channel,
    texts: &Texts,
) -> Result<Letter> {
    let misfit = || damaged(format_args!("a message does not fit its type `{}`", channel.name));
    // A tree can send numbers and points that a host could not, so their ranges are not checked.
    let pack = |((_, kind), value): (&(_, ValueKind), _)| match Option::<Value>::restore(value) {
        None => Ok(kind.blank()),
        Some(value) if value.kind() != *kind => Err(misfit()),
        Some(Value::Number(number)) => Ok([number, 0.0]),
        Some(Value::Point(point)) => Ok(point),
        Some(Value::Text(text)) => Ok(texts.learn(&text)),
        Some(Value::Agent(agent)) => Ok(pack_agent(Some(agent))),
    };
    if saved.arguments.len() != channel.arguments.len() {
        return Err(misfit());
    }
    if let durable::Audience::Near { centre: [x, y], within } = saved.audience {
        ensure_near("a message's audience", &[x, y, within])?;
    }
    Ok(Letter {
        sender: Convert::restore(&saved.sender),
        audience: Audience::restore(&saved.audience),
        teams: check_teams(saved.teams.as_deref())?,
        arguments: channel
            .arguments
            .iter()
            .zip(&saved.arguments)
            .map(pack)
            .collect::<Result<_>>()?,
    })
}

impl Convert for Audience {
    type Durable = durable::Audience;

    fn capture(&self) -> durable::Audience {
        match *self {
            Self::All => durable::Audience::All,
            Self::One(agent) => durable::Audience::One(agent.capture()),
            Self::Near(centre, within) => durable::Audience::Near { centre, within },
        }
    }

    fn restore(saved: &durable::Audience) -> Self {
        match *saved {
            durable::Audience::All => Self::All,
            durable::Audience::One(agent) => Self::One(Convert::restore(&agent)),
            durable::Audience::Near { centre, within } => Self::Near(centre, within),
        }
    }
}
