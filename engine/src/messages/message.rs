//! Messages that hosts and trees define, send and subscribe to.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::{AgentId, Place, Value, ValueKind};

/// A type of message, with named and typed arguments.
#[derive(Clone, Debug)]
#[must_use]
pub struct MessageType {
    pub(crate) name: String,
    pub(crate) arguments: Vec<(String, ValueKind)>,
    pub(crate) capacity: usize,
    pub(crate) inbox: usize,
}

impl MessageType {
    /// A type that trees and the host refer to by `name`.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), arguments: Vec::new(), capacity: 1 << 20, inbox: 4 }
    }

    /// Adds an argument; there may be 16.
    pub fn argument(mut self, name: impl Into<String>, kind: ValueKind) -> Self {
        self.arguments.push((name.into(), kind));
        self
    }

    /// How many messages may await delivery, delayed ones included; 1,048,576 by default.
    pub fn capacity(self, messages: usize) -> Self {
        Self { capacity: messages, ..self }
    }

    /// How many messages each listening agent can hold until its tree takes them, from 1 to 256; 4
    /// by default.
    pub fn inbox(self, messages: usize) -> Self {
        Self { inbox: messages, ..self }
    }
}

/// Whom a message is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Audience {
    All,
    One(AgentId),
    /// A centre and a radius.
    Near(Place, f32),
}

/// A named value. Its height is kept apart, since [`Message::get`] gives it without.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Argument {
    pub(crate) name: Arc<str>,
    flat: Value,
    height: Option<f32>,
}

impl Argument {
    pub(crate) fn new(name: Arc<str>, value: Value) -> Self {
        Self { name, height: value.place().and_then(Place::height), flat: value.flat() }
    }

    pub(crate) fn value(&self) -> Value {
        match (&self.flat, self.height) {
            (&Value::Point([x, y]), Some(z)) => Value::Place([x, y, z]),
            (flat, _) => flat.clone(),
        }
    }
}

/// One message of some [type](MessageType). By default it is for all but its sender, without delay.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Message {
    pub(crate) type_name: Arc<str>,

    pub(crate) arguments: Vec<Argument>,
    pub(crate) sender: Option<AgentId>,
    pub(crate) audience: Audience,
    pub(crate) teams: Option<Vec<u32>>,
    pub(crate) delay: f32,
}

impl Message {
    /// A message of the type called `type_name`.
    pub fn new(type_name: &str) -> Self {
        Self {
            type_name: type_name.into(),
            arguments: Vec::new(),
            sender: None,
            audience: Audience::All,
            teams: None,
            delay: 0.0,
        }
    }

    /// Gives an argument. One that is left out is 0, an empty text, or not set.
    pub fn with(mut self, argument: &str, value: impl Into<Value>) -> Self {
        self.arguments.retain(|own| *own.name != *argument);
        self.arguments.push(Argument::new(argument.into(), value.into()));
        self
    }

    /// Names its sender.
    pub fn by(self, sender: AgentId) -> Self {
        Self { sender: Some(sender), ..self }
    }

    /// Addresses the message to one agent, which may be its sender.
    pub fn to(self, agent: AgentId) -> Self {
        Self { audience: Audience::One(agent), ..self }
    }

    /// Addresses the message to the agents whose centres are `within` so many metres when it is
    /// delivered, whatever walls are between. If `centre` has a height, a floor between stops it.
    pub fn near(self, centre: impl Into<Place>, within: f32) -> Self {
        Self { audience: Audience::Near(centre.into(), within), ..self }
    }

    /// Restricts the message to agents of these teams.
    pub fn teams(self, teams: impl IntoIterator<Item = u32>) -> Self {
        Self { teams: Some(teams.into_iter().collect()), ..self }
    }

    /// Delays the message until the first step that begins so many `seconds` from now, or later.
    pub fn after(self, seconds: f32) -> Self {
        Self { delay: seconds, ..self }
    }

    /// The name of its type.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// The agent that sent the message.
    pub fn sender(&self) -> Option<AgentId> {
        self.sender
    }

    /// The agent that the message is addressed to, if it is for only one.
    pub fn recipient(&self) -> Option<AgentId> {
        if let Audience::One(agent) = self.audience { Some(agent) } else { None }
    }

    /// An argument, unless it is not set.
    pub fn get(&self, argument: &str) -> Option<&Value> {
        self.arguments.iter().find(|own| *own.name == *argument).map(|own| &own.flat)
    }

    /// An argument that is a point, with the height if it has one.
    pub fn place(&self, argument: &str) -> Option<Place> {
        self.arguments.iter().find(|own| *own.name == *argument)?.value().place()
    }

    /// The name and value of each argument that is set. Points have their heights.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, Value)> {
        self.arguments.iter().map(|own| (&*own.name, own.value()))
    }
}

pub(crate) type Handler = Mutex<dyn FnMut(&[Message]) + Send>;

/// Keeps a handler subscribed until it is dropped.
#[must_use = "the subscription ends when this is dropped"]
pub struct Subscription(pub(crate) Arc<Handler>);

impl Subscription {
    /// Whether the handler can be called; false while its agent or its simulation is gone.
    pub fn is_active(&self) -> bool {
        // The list of all subscriptions has one weak reference, and the queue that calls the
        // handler has another.
        Arc::weak_count(&self.0) > 1
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Subscription").field("is_active", &self.is_active()).finish()
    }
}
