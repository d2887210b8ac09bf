//! Publishing and subscribing.

use std::sync::{Arc, Mutex};

use super::bus::Subscriber;
use super::message::Handler;
use crate::command::Command;
use crate::{AgentId, Message, MessageType, Result, Simulation, Subscription};

impl Simulation {
    /// Adds a type of message. Add types before the crowds whose trees name them.
    pub fn add_message_type(&mut self, message_type: MessageType) -> Result<()> {
        self.state.bus.define(&message_type)
    }

    /// The names of the types of message, in the order of their delivery: `seen`, `lost`, `heard` and
    /// `forgotten`, and then those that were added.
    pub fn message_types(&self) -> impl Iterator<Item = &str> {
        self.state.bus.names()
    }

    /// Queues a message for the next step, or for after its delay. It is an error if its type's queue is full.
    pub fn publish(&mut self, message: &Message) -> Result<()> {
        self.state.logged(|| Command::Publish(message.clone())).publish(message)
    }

    /// Delivers a message before it returns: handlers are called, and trees find it in their next tick.
    pub fn publish_now(&mut self, message: &Message) -> Result<()> {
        self.state.logged(|| Command::PublishNow(message.clone())).publish_now(message)
    }

    /// Has `handler` called with each batch of delivered messages of a type, whoever they are for.
    /// It runs within [`Self::step`], on the calling thread, before the trees.
    pub fn subscribe(
        &mut self,
        message_type: &str,
        handler: impl FnMut(&[Message]) + Send + 'static,
    ) -> Result<Subscription> {
        self.add_handler(message_type, None, Arc::new(Mutex::new(handler)))
    }

    /// As [`Self::subscribe`], for the messages that reach one agent. It is not called while the agent is gone.
    pub fn subscribe_agent(
        &mut self,
        agent: AgentId,
        message_type: &str,
        handler: impl FnMut(&[Message]) + Send + 'static,
    ) -> Result<Subscription> {
        self.state.world.slots.locate(agent)?;
        self.add_handler(message_type, Some(agent), Arc::new(Mutex::new(handler)))
    }

    fn add_handler(
        &mut self,
        message_type: &str,
        agent: Option<AgentId>,
        handler: Arc<Handler>,
    ) -> Result<Subscription> {
        self.state.bus.index(message_type)?;
        let (message_type, since) = (message_type.into(), self.tick());
        let subscriber =
            Subscriber { message_type, agent, handler: Arc::downgrade(&handler), since };
        self.state.unlogged().bus.subscribe(subscriber, true);
        Ok(Subscription(handler))
    }
}
