//! The types of message, and the messages that await delivery.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

use smallvec::SmallVec;
use throng_io::unknown_name;
use throng_systems::ScratchSpace;
use throng_systems::sense::{MemoryChange, MemoryRecord};

use super::message::{Argument, Audience, Handler};
use crate::core::limits::{DISTANCE, TIME, check_teams, check_whole};
use crate::core::{
    PackedValue, Texts, Time, check_name, pack_agent, pack_number, pack_point, remembered_agent,
};
use crate::world::{Slots, World};
use crate::{AgentId, Error, Event, Message, MessageType, Result, ValueKind};

/// The types of message that senses send, in the order of the kinds of change to a memory. They are
/// the first types of every simulation.
pub(crate) const SENSE_MESSAGES: [&str; 4] = ["seen", "lost", "heard", "forgotten"];
const MAX_ARGUMENTS: usize = 16;

/// A message that has been checked, with its arguments packed.
#[derive(Clone)]
pub(crate) struct PackedMessage {
    pub(crate) sender: Option<AgentId>,
    pub(crate) audience: Audience,
    pub(crate) teams: u32,
    /// Every argument of the message's type, in order.
    pub(crate) arguments: SmallVec<[PackedValue; 4]>,
}

/// A checked message that has yet to be queued.
pub(crate) struct OutgoingMessage {
    pub(crate) message_type: usize,
    pub(crate) message: PackedMessage,
    /// Seconds until delivery.
    pub(crate) delay: f32,
}

/// One type of message: its definition, its queued messages and its subscribers.
#[derive(Clone)]
pub(crate) struct MessageQueue {
    pub(crate) name: Arc<str>,
    pub(crate) arguments: Vec<(Arc<str>, ValueKind)>,
    pub(crate) capacity: usize,
    pub(crate) inbox: usize,
    /// The messages for the next delivery, oldest first.
    pub(crate) ready: VecDeque<PackedMessage>,
    /// The delayed messages, by the tick in which they are due and then in the order of sending.
    pub(crate) delayed: BTreeMap<(u64, u64), PackedMessage>,
    /// The number of messages ever delayed, which gives their order of sending.
    pub(crate) serial: u64,
    /// The host's handlers: under `None` those for all messages, and then each agent's.
    pub(super) subscribers: ScratchSpace<BTreeMap<Option<AgentId>, Vec<Weak<Handler>>>>,
    /// The messages that were dropped because the queue was full, since the last report.
    pub(crate) unsent: u64,
    /// The deliveries that were dropped because an inbox was full, since the last report.
    pub(crate) undelivered: u64,
}

/// The message bus: one queue for each type of message.
#[derive(Clone)]
pub(crate) struct Bus {
    pub(crate) queues: Vec<MessageQueue>,
    /// Every subscription of the host, including those whose agent is gone, since a restore may
    /// bring the agent back.
    subscriptions: ScratchSpace<Vec<Subscriber>>,
}

/// One subscription of the host. It ends when the host drops the handler.
#[derive(Clone)]
pub(crate) struct Subscriber {
    pub(crate) message_type: Arc<str>,
    pub(crate) agent: Option<AgentId>,
    pub(crate) handler: Weak<Handler>,
    /// A tick in which that agent was alive.
    pub(crate) since: u64,
}

impl Default for Bus {
    fn default() -> Self {
        let sensed = |name| {
            let arguments = [
                ("who", ValueKind::Agent),
                ("position", ValueKind::Point),
                ("team", ValueKind::Number),
            ];
            let message_type = arguments
                .into_iter()
                .fold(MessageType::named(name), |message_type, (name, kind)| {
                    message_type.argument(name, kind)
                });
            // The queue needs no limit, since these messages are delivered in the step that makes
            // them.
            MessageQueue::new(&message_type.capacity(usize::MAX))
        };
        Self { queues: SENSE_MESSAGES.map(sensed).into(), subscriptions: ScratchSpace::default() }
    }
}

impl MessageQueue {
    fn new(message_type: &MessageType) -> Self {
        Self {
            name: message_type.name.as_str().into(),
            arguments: message_type
                .arguments
                .iter()
                .map(|(name, kind)| (name.as_str().into(), *kind))
                .collect(),
            capacity: message_type.capacity,
            inbox: message_type.inbox,
            ready: VecDeque::new(),
            delayed: BTreeMap::new(),
            serial: 0,
            subscribers: ScratchSpace::default(),
            unsent: 0,
            undelivered: 0,
        }
    }

    /// Queues a message for the tick in which it is `due`, after all others for that tick.
    pub(crate) fn delay(&mut self, packed: PackedMessage, due: u64) {
        self.serial += 1;
        self.delayed.insert((due, self.serial), packed);
    }

    fn is_full(&self) -> bool {
        self.ready.len() + self.delayed.len() >= self.capacity
    }

    pub(crate) fn is_due(&self, tick: u64) -> bool {
        !self.ready.is_empty()
            || self.delayed.first_key_value().is_some_and(|(key, _)| key.0 <= tick)
    }

    /// Puts the delayed messages that are due ahead of the other ready ones, since they were sent
    /// earlier.
    pub(crate) fn release_due(&mut self, tick: u64) {
        let fresh = self.ready.len();
        while let Some(due) = self.delayed.first_entry().filter(|entry| entry.key().0 <= tick) {
            self.ready.push_back(due.remove());
        }
        self.ready.rotate_left(fresh);
    }

    /// Unpacks a message for the host.
    pub(crate) fn unpack(&self, packed: &PackedMessage, texts: &Texts) -> Message {
        let values =
            self.arguments.iter().zip(&packed.arguments).filter_map(|((name, kind), &raw)| {
                Some(Argument::new(Arc::clone(name), texts.unpack(*kind, raw)?))
            });
        let teams = (packed.teams != u32::MAX)
            .then(|| (0..u32::BITS).filter(|team| packed.teams >> team & 1 == 1).collect());
        Message {
            type_name: Arc::clone(&self.name),
            arguments: values.collect(),
            sender: packed.sender,
            audience: packed.audience,
            teams,
            delay: 0.0,
        }
    }
}

impl Bus {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.queues.iter().map(|queue| &*queue.name)
    }

    /// All messages that await delivery.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &PackedMessage> {
        self.queues.iter().flat_map(|queue| queue.ready.iter().chain(queue.delayed.values()))
    }

    pub(crate) fn define(&mut self, message_type: &MessageType) -> Result<()> {
        check_name("type of message", &message_type.name, self.names())?;
        if message_type.name.starts_with("throng.") {
            return Err(Error::invalid(
                "names that begin with `throng.` are kept for the engine's own types of message",
            ));
        }
        check_whole("capacity", message_type.capacity, 1..=1 << 30)?;
        check_whole("inbox", message_type.inbox, 1..=256)?;
        check_whole("the number of arguments", message_type.arguments.len(), 0..=MAX_ARGUMENTS)?;
        for (index, (name, _)) in message_type.arguments.iter().enumerate() {
            check_name(
                "argument",
                name,
                message_type.arguments[..index].iter().map(|other| other.0.as_str()),
            )?;
        }
        self.queues.push(MessageQueue::new(message_type));
        Ok(())
    }

    pub(crate) fn index(&self, name: &str) -> Result<usize> {
        self.names()
            .position(|known| known == name)
            .ok_or_else(|| Error::invalid(unknown_name("type of message", name, self.names())))
    }

    /// As [`Self::index`], but refuses the types that only senses send.
    pub(crate) fn index_to_send(&self, name: &str) -> Result<usize> {
        if SENSE_MESSAGES.contains(&name) {
            return Err(Error::invalid(format!("only senses send the message `{name}`")));
        }
        self.index(name)
    }

    /// Checks a message against its type, and packs it.
    pub(crate) fn check(&self, message: &Message, texts: &Texts) -> Result<OutgoingMessage> {
        let message_type = self.index_to_send(&message.type_name)?;
        let known = &self.queues[message_type].arguments;
        let mut arguments: SmallVec<_> = known.iter().map(|(_, kind)| kind.initial()).collect();
        for (name, value) in message.arguments.iter().map(|own| (&own.name, own.value())) {
            let unknown = || {
                Error::invalid(unknown_name(
                    "argument",
                    name,
                    known.iter().map(|argument| &*argument.0),
                ))
            };
            let index =
                known.iter().position(|argument| argument.0 == *name).ok_or_else(unknown)?;
            arguments[index] = texts.pack(name, known[index].1, &value)?;
        }
        if let Audience::Near(centre, within) = message.audience {
            centre.checked("near")?;
            DISTANCE.check("within", within)?;
        }
        let packed = PackedMessage {
            sender: message.sender,
            audience: message.audience,
            teams: check_teams(message.teams.as_deref())?,
            arguments,
        };
        Ok(OutgoingMessage {
            message_type,
            message: packed,
            delay: TIME.check("the delay", message.delay)?,
        })
    }

    /// Queues the message that tells an `observer` of a change to its memory.
    pub(crate) fn enqueue_memory_change(
        &mut self,
        observer: AgentId,
        change: MemoryChange,
        known: &MemoryRecord,
        has_heights: bool,
    ) {
        let position = if has_heights { known.position } else { known.position.with_z(f32::NAN) };
        let who = remembered_agent(known);
        let team = who.map_or(-1.0, |_| known.teams.trailing_zeros() as f32);
        let arguments =
            SmallVec::from_slice(&[pack_agent(who), pack_point(position), pack_number(team)]);
        self.queues[change as usize].ready.push_back(PackedMessage {
            sender: None,
            audience: Audience::One(observer),
            teams: u32::MAX,
            arguments,
        });
    }

    pub(crate) fn has_subscribers(&self, message_type: usize) -> bool {
        !self.queues[message_type].subscribers.is_empty()
    }

    /// Adds a subscription. Its handler is called only if its type of message exists and its agent
    /// `lives`.
    pub(crate) fn subscribe(&mut self, subscriber: Subscriber, lives: bool) {
        // Dropped subscriptions are removed before a list would grow, so that they cannot pile up.
        let queue = self.queues.iter_mut().find(|queue| queue.name == subscriber.message_type);
        if let Some(queue) = queue.filter(|_| lives) {
            let handlers = queue.subscribers.entry(subscriber.agent).or_default();
            if handlers.len() == handlers.capacity() {
                handlers.retain(|handler| handler.strong_count() > 0);
            }
            handlers.push(subscriber.handler.clone());
        }
        if self.subscriptions.len() == self.subscriptions.capacity() {
            self.subscriptions.retain(|old| old.handler.strong_count() > 0);
        }
        self.subscriptions.push(subscriber);
    }

    pub(crate) fn subscriptions(&self) -> &[Subscriber] {
        &self.subscriptions
    }

    pub(crate) fn unsubscribe(&mut self, agent: AgentId) {
        self.queues.iter_mut().for_each(|queue| _ = queue.subscribers.remove(&Some(agent)));
    }

    /// Adds an event for each type that has dropped messages since the last call.
    pub(crate) fn report_losses(&mut self, events: &mut Vec<Event>) {
        for queue in self.queues.iter_mut().filter(|queue| queue.unsent + queue.undelivered > 0) {
            let [unsent, undelivered] =
                [&mut queue.unsent, &mut queue.undelivered].map(std::mem::take);
            events.push(Event::Overflow {
                message_type: queue.name.to_string(),
                unsent,
                undelivered,
            });
        }
    }
}

impl Bus {
    /// As [`Bus::check`], for a message from the host. It is an error if the recipient is gone.
    pub(crate) fn check_from_host(
        &self,
        message: &Message,
        slots: &Slots,
        texts: &Texts,
    ) -> Result<OutgoingMessage> {
        message.recipient().map(|agent| slots.locate(agent)).transpose()?;
        self.check(message, texts)
    }

    pub(crate) fn publish(
        &mut self,
        message: &Message,
        world: &World,
        texts: &Texts,
    ) -> Result<()> {
        let outgoing = self.check_from_host(message, &world.slots, texts)?;
        let queue = &self.queues[outgoing.message_type];
        if queue.is_full() {
            return Err(Error::invalid(format!(
                "{} messages of the type `{}` await delivery, which is its capacity; raise that, or step first",
                queue.capacity, queue.name
            )));
        }
        self.enqueue(outgoing, world.time);
        Ok(())
    }

    /// Queues a message, or counts it as unsent if its queue is full.
    pub(crate) fn enqueue(
        &mut self,
        OutgoingMessage { message_type, message: packed, delay }: OutgoingMessage,
        time: Time,
    ) {
        let due = time.tick_after(delay);
        let queue = &mut self.queues[message_type];
        if queue.is_full() {
            queue.unsent += 1;
        } else if due == time.tick {
            queue.ready.push_back(packed);
        } else {
            queue.delay(packed, due);
        }
    }
}

impl Hash for PackedMessage {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let audience = match self.audience {
            Audience::All => (None, None),
            Audience::One(agent) => (Some(agent), None),
            Audience::Near(centre, within) => (
                None,
                Some((
                    centre.xy().map(f32::to_bits),
                    centre.height().map(f32::to_bits),
                    within.to_bits(),
                )),
            ),
        };
        (self.sender, audience, self.teams).hash(hasher);
        hasher.write(bytemuck::cast_slice(self.arguments.as_flattened()));
    }
}

impl Hash for Bus {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for MessageQueue { ready, delayed, unsent, undelivered, .. } in &self.queues {
            (ready, delayed, unsent, undelivered).hash(hasher);
        }
    }
}
