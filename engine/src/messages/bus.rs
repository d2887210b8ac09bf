//! The types of message, and the messages that await delivery.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

use smallvec::SmallVec;
use throng_io::unknown_name;
use throng_systems::ScratchSpace;
use throng_systems::sense::{MemoryChange, MemoryRecord};

use super::message::{Audience, Handler};
use crate::core::limits::{DISTANCE, TIME, check_point, check_teams, check_whole};
use crate::core::{Raw, Texts, Time, check_name, pack_agent, recalled_agent};
use crate::world::{Slots, World};
use crate::{AgentId, Error, Event, Message, MessageType, Result, ValueKind};

/// The types of message that senses send, in the order of the kinds of change to a memory. They are
/// the first types of every simulation.
pub(crate) const SENSED: [&str; 4] = ["seen", "lost", "heard", "forgotten"];
const MAX_ARGUMENTS: usize = 16;

/// A message that has been checked.
#[derive(Clone)]
pub(crate) struct Letter {
    pub(crate) sender: Option<AgentId>,
    pub(crate) audience: Audience,
    pub(crate) teams: u32,
    /// Every argument of the message's type, in order.
    pub(crate) arguments: SmallVec<[Raw; 4]>,
}

/// A checked message that has yet to be queued.
pub(crate) struct Post {
    pub(crate) message_type: usize,
    pub(crate) letter: Letter,
    /// Seconds until delivery.
    pub(crate) delay: f32,
}

/// One type of message.
#[derive(Clone)]
pub(crate) struct Channel {
    pub(crate) name: Arc<str>,
    pub(crate) arguments: Vec<(Arc<str>, ValueKind)>,
    pub(crate) capacity: usize,
    pub(crate) inbox: usize,
    /// The messages for the next delivery, oldest first.
    pub(crate) ring: VecDeque<Letter>,
    /// The delayed messages, by the tick in which they are due and then in the order of sending.
    pub(crate) delayed: BTreeMap<(u64, u64), Letter>,
    /// The number of messages ever delayed, which gives their order of sending.
    pub(crate) serial: u64,
    /// Those for all messages, and then each agent's.
    pub(crate) subscribers: ScratchSpace<BTreeMap<Option<AgentId>, Vec<Weak<Handler>>>>,
    /// The messages that were dropped because the queue was full, since the last report.
    pub(crate) unsent: u64,
    /// The deliveries that were dropped because an inbox was full, since the last report.
    pub(crate) undelivered: u64,
}

#[derive(Clone)]
pub(crate) struct Bus {
    pub(crate) channels: Vec<Channel>,
    /// All that the host has made, since a restore may bring back their agents.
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
            Channel::new(&message_type.capacity(usize::MAX))
        };
        Self { channels: SENSED.map(sensed).into(), subscriptions: ScratchSpace::default() }
    }
}

impl Channel {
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
            ring: VecDeque::new(),
            delayed: BTreeMap::new(),
            serial: 0,
            subscribers: ScratchSpace::default(),
            unsent: 0,
            undelivered: 0,
        }
    }

    /// Queues a letter for the tick in which it is `due`, after all others for that tick.
    pub(crate) fn delay(&mut self, letter: Letter, due: u64) {
        self.serial += 1;
        self.delayed.insert((due, self.serial), letter);
    }

    fn is_full(&self) -> bool {
        self.ring.len() + self.delayed.len() >= self.capacity
    }

    pub(crate) fn is_due(&self, tick: u64) -> bool {
        !self.ring.is_empty()
            || self.delayed.first_key_value().is_some_and(|(key, _)| key.0 <= tick)
    }

    /// Puts the delayed messages that are due ahead of the other ready ones, since they were sent
    /// earlier.
    pub(crate) fn ripen(&mut self, tick: u64) {
        let fresh = self.ring.len();
        while let Some(due) = self.delayed.first_entry().filter(|entry| entry.key().0 <= tick) {
            self.ring.push_back(due.remove());
        }
        self.ring.rotate_left(fresh);
    }

    /// Unpacks a message for the host.
    pub(crate) fn message(&self, letter: &Letter, texts: &Texts) -> Message {
        let values =
            self.arguments.iter().zip(&letter.arguments).filter_map(|((name, kind), &raw)| {
                Some((Arc::clone(name), texts.unpack(*kind, raw)?))
            });
        let teams = (letter.teams != u32::MAX)
            .then(|| (0..u32::BITS).filter(|team| letter.teams >> team & 1 == 1).collect());
        Message {
            type_name: Arc::clone(&self.name),
            arguments: values.collect(),
            sender: letter.sender,
            audience: letter.audience,
            teams,
            delay: 0.0,
        }
    }
}

impl Bus {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.channels.iter().map(|channel| &*channel.name)
    }

    /// All messages that await delivery.
    pub(crate) fn letters(&self) -> impl Iterator<Item = &Letter> {
        self.channels.iter().flat_map(|channel| channel.ring.iter().chain(channel.delayed.values()))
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
        self.channels.push(Channel::new(message_type));
        Ok(())
    }

    pub(crate) fn index(&self, name: &str) -> Result<usize> {
        self.names()
            .position(|known| known == name)
            .ok_or_else(|| Error::invalid(unknown_name("type of message", name, self.names())))
    }

    /// As [`Self::index`], but refuses the types that only senses send.
    pub(crate) fn index_to_send(&self, name: &str) -> Result<usize> {
        if SENSED.contains(&name) {
            return Err(Error::invalid(format!("only senses send the message `{name}`")));
        }
        self.index(name)
    }

    /// Checks a message against its type, and packs it.
    pub(crate) fn check(&self, message: &Message, texts: &Texts) -> Result<Post> {
        let message_type = self.index_to_send(&message.type_name)?;
        let known = &self.channels[message_type].arguments;
        let mut arguments: SmallVec<_> = known.iter().map(|(_, kind)| kind.blank()).collect();
        for (name, value) in &message.arguments {
            let unknown = || {
                Error::invalid(unknown_name(
                    "argument",
                    name,
                    known.iter().map(|argument| &*argument.0),
                ))
            };
            let index =
                known.iter().position(|argument| argument.0 == *name).ok_or_else(unknown)?;
            arguments[index] = texts.pack(name, known[index].1, value)?;
        }
        if let Audience::Near(centre, within) = message.audience {
            check_point("near", centre)?;
            DISTANCE.check("within", within)?;
        }
        let letter = Letter {
            sender: message.sender,
            audience: message.audience,
            teams: check_teams(message.teams.as_deref())?,
            arguments,
        };
        Ok(Post { message_type, letter, delay: TIME.check("the delay", message.delay)? })
    }

    /// Queues the message that tells an `observer` of a change to its memory.
    pub(crate) fn sense(&mut self, observer: AgentId, change: MemoryChange, known: &MemoryRecord) {
        let who = recalled_agent(known);
        let team = who.map_or(-1.0, |_| known.teams.trailing_zeros() as f32);
        let arguments =
            SmallVec::from_slice(&[pack_agent(who), known.position.into(), [team, 0.0]]);
        self.channels[change as usize].ring.push_back(Letter {
            sender: None,
            audience: Audience::One(observer),
            teams: u32::MAX,
            arguments,
        });
    }

    pub(crate) fn has_subscribers(&self, message_type: usize) -> bool {
        !self.channels[message_type].subscribers.is_empty()
    }

    /// Adds a subscription. Its handler is called only if its type of message exists and its agent
    /// `lives`.
    pub(crate) fn subscribe(&mut self, subscriber: Subscriber, lives: bool) {
        // Dropped subscriptions are removed before a list would grow, so that they cannot pile up.
        let channel =
            self.channels.iter_mut().find(|channel| channel.name == subscriber.message_type);
        if let Some(channel) = channel.filter(|_| lives) {
            let handlers = channel.subscribers.entry(subscriber.agent).or_default();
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
        self.channels.iter_mut().for_each(|channel| _ = channel.subscribers.remove(&Some(agent)));
    }

    /// Adds an event for each type that has dropped messages since the last call.
    pub(crate) fn report_losses(&mut self, events: &mut Vec<Event>) {
        for channel in
            self.channels.iter_mut().filter(|channel| channel.unsent + channel.undelivered > 0)
        {
            let [unsent, undelivered] =
                [&mut channel.unsent, &mut channel.undelivered].map(std::mem::take);
            events.push(Event::Overflow {
                message_type: channel.name.to_string(),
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
    ) -> Result<Post> {
        message.recipient().map(|agent| slots.locate(agent)).transpose()?;
        self.check(message, texts)
    }

    pub(crate) fn publish(
        &mut self,
        message: &Message,
        world: &World,
        texts: &Texts,
    ) -> Result<()> {
        let post = self.check_from_host(message, &world.slots, texts)?;
        let channel = &self.channels[post.message_type];
        if channel.is_full() {
            return Err(Error::invalid(format!(
                "{} messages of the type `{}` await delivery, which is its capacity; raise that, or step first",
                channel.capacity, channel.name
            )));
        }
        self.post(post, world.time);
        Ok(())
    }

    /// Queues a message, or counts it as unsent if its queue is full.
    pub(crate) fn post(&mut self, Post { message_type, letter, delay }: Post, time: Time) {
        let due = time.tick_after(delay);
        let channel = &mut self.channels[message_type];
        if channel.is_full() {
            channel.unsent += 1;
        } else if due == time.tick {
            channel.ring.push_back(letter);
        } else {
            channel.delay(letter, due);
        }
    }
}

impl Hash for Letter {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let audience = match self.audience {
            Audience::All => (None, None),
            Audience::One(agent) => (Some(agent), None),
            Audience::Near([x, y], within) => (None, Some([x, y, within].map(f32::to_bits))),
        };
        (self.sender, audience, self.teams).hash(hasher);
        hasher.write(bytemuck::cast_slice(self.arguments.as_flattened()));
    }
}

impl Hash for Bus {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for Channel { ring, delayed, unsent, undelivered, .. } in &self.channels {
            (ring, delayed, unsent, undelivered).hash(hasher);
        }
    }
}
