//! Types of message, and messages under way.

use throng_systems::decide::UNSET;

use super::values::capture_teams;
use super::{Convert, damaged, durable, ensure, ensure_near};
use crate::core::limits::check_teams;
use crate::core::{Texts, pack_agent, pack_number};
use crate::messages::{Audience, MessageQueue, PackedMessage, SENSE_MESSAGES};
use crate::state::State;
use crate::{MessageType, Result, Value, ValueKind};

pub(super) fn capture(state: &State) -> Vec<durable::MessageType> {
    let message_type = |queue: &MessageQueue| {
        let message = |packed| capture_message(packed, queue, &state.texts);
        durable::MessageType {
            name: queue.name.capture(),
            arguments: queue.arguments.capture(),
            capacity: queue.capacity as u64,
            inbox: queue.inbox,
            waiting: queue.ready.iter().map(message).collect(),
            delayed: queue.delayed.iter().map(|(due, packed)| (due.0, message(packed))).collect(),
            unsent: queue.unsent,
            undelivered: queue.undelivered,
        }
    };
    state.bus.queues.iter().map(message_type).collect()
}

pub(super) fn restore(state: &mut State, saved: &[durable::MessageType]) -> Result<()> {
    for saved in saved {
        if !SENSE_MESSAGES.contains(&saved.name.as_str()) {
            state.bus.define(&MessageType {
                name: saved.name.clone(),
                arguments: Convert::restore(&saved.arguments),
                capacity: saved.capacity.try_into().unwrap_or(usize::MAX),
                inbox: saved.inbox,
            })?;
        }
        let index = state.bus.index(&saved.name)?;
        let queue = &mut state.bus.queues[index];
        for message in &saved.waiting {
            queue.ready.push_back(restore_message(message, queue, &state.texts)?);
        }
        for (tick, message) in &saved.delayed {
            queue.delay(restore_message(message, queue, &state.texts)?, *tick);
        }
        ensure((saved.unsent | saved.undelivered) < 1 << 62, "a count of losses is out of range")?;
        (queue.unsent, queue.undelivered) = (saved.unsent, saved.undelivered);
    }
    Ok(())
}

pub(super) fn capture_message(
    packed: &PackedMessage,
    queue: &MessageQueue,
    texts: &Texts,
) -> durable::Message {
    let arguments = queue.arguments.iter().zip(&packed.arguments);
    durable::Message {
        sender: packed.sender.capture(),
        audience: packed.audience.capture(),
        teams: capture_teams(packed.teams),
        arguments: arguments.map(|((_, kind), &raw)| texts.unpack(*kind, raw).capture()).collect(),
    }
}

pub(super) fn restore_message(
    saved: &durable::Message,
    queue: &MessageQueue,
    texts: &Texts,
) -> Result<PackedMessage> {
    let misfit = || damaged(format_args!("a message does not fit its type `{}`", queue.name));
    // A tree can send numbers and points that a host could not, so their ranges are not checked.
    let pack = |((_, kind), value): (&(_, ValueKind), _)| match Option::<Value>::restore(value) {
        None => Ok(kind.initial()),
        Some(value) if value.kind() != *kind => Err(misfit()),
        Some(Value::Number(number)) => Ok(pack_number(number)),
        Some(Value::Point([x, y])) => Ok([x, y, UNSET]),
        Some(Value::Place(point)) => Ok(point),
        Some(Value::Text(text)) => Ok(texts.intern(&text)),
        Some(Value::Agent(agent)) => Ok(pack_agent(Some(agent))),
    };
    if saved.arguments.len() != queue.arguments.len() {
        return Err(misfit());
    }
    if let durable::Audience::Near { centre: durable::Place { x, y, z }, within } = saved.audience {
        ensure_near("a message's audience", &[x, y, z.unwrap_or(0.0), within])?;
    }
    Ok(PackedMessage {
        sender: Convert::restore(&saved.sender),
        audience: Audience::restore(&saved.audience),
        teams: check_teams(saved.teams.as_deref())?,
        arguments: queue.arguments.iter().zip(&saved.arguments).map(pack).collect::<Result<_>>()?,
    })
}

impl Convert for Audience {
    type Durable = durable::Audience;

    fn capture(&self) -> durable::Audience {
        match *self {
            Self::All => durable::Audience::All,
            Self::One(agent) => durable::Audience::One(agent.capture()),
            Self::Near(centre, within) => {
                durable::Audience::Near { centre: centre.capture(), within }
            }
        }
    }

    fn restore(saved: &durable::Audience) -> Self {
        match *saved {
            durable::Audience::All => Self::All,
            durable::Audience::One(agent) => Self::One(Convert::restore(&agent)),
            durable::Audience::Near { centre, within } => {
                Self::Near(Convert::restore(&centre), within)
            }
        }
    }
}
