//! A simulation's trees, blackboards, events and smart objects, as a host uses them.

use std::sync::{Arc, Mutex};

use crate::behaviour::{HostLeaf, palette};
use crate::message::Handler;
use crate::{
    AgentId, Behaviour, CrowdId, Error, EventType, Leaf, LeafType, Message, ObjectId, Result,
    Simulation, SmartObject, Subscription, Value, ValueKind, Visit,
};

/// A smart object as it is now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectState {
    /// Where each slot is, and who has it or is on the way to it.
    pub slots: Vec<([f32; 2], Option<AgentId>)>,
    /// Those who wait or are on their way to do so, from the head.
    pub queue: Vec<AgentId>,
    /// The uses that have come to their end.
    pub uses: u64,
}

impl Simulation {
    /// Adds a leaf that trees can name. Add leaves before the crowds that use them. One may take the name of
    /// one of Throng's own nodes, and then replaces that.
    pub fn add_leaf(&mut self, leaf_type: LeafType, leaf: impl Leaf) -> Result<()> {
        self.state.host_leaves.push(HostLeaf::new(leaf_type, leaf, &self.state.host_leaves)?);
        Ok(())
    }

    /// Throng's and the host's types of node as XML, which Groot2 imports as models.
    pub fn palette(&self) -> String {
        palette(&self.state.host_leaves)
    }

    /// Gives a crowd another tree. All that runs is halted, and agents start from the new root. They keep
    /// the values of the keys that both trees have, with the same kind.
    pub fn set_behaviour(&mut self, crowd: CrowdId, behaviour: Behaviour) -> Result<()> {
        self.state.set_behaviour(crowd, behaviour)
    }

    /// Reads the files of all crowds' trees again, and does [`Self::set_behaviour`] for those that have
    /// changed. Returns the number of those crowds. After an error all keep their old trees.
    pub fn reload_behaviours(&mut self) -> Result<usize> {
        self.state.reload_behaviours()
    }

    /// Sets a key of an agent's blackboard.
    pub fn set_value(&mut self, agent: AgentId, key: &str, value: impl Into<Value>) -> Result<()> {
        self.state.set_value(agent, key, &value.into())
    }

    /// A key of an agent's blackboard; `None` for a point or an agent that is not set.
    pub fn value(&self, agent: AgentId, key: &str) -> Result<Option<Value>> {
        let (brain, mind) = self.state.mind(agent)?;
        brain.read(mind, key, None, &self.state.texts)
    }

    /// As [`Self::value`], for a key that holds a number.
    pub fn number(&self, agent: AgentId, key: &str) -> Result<f32> {
        let (brain, (minds, row)) = self.state.mind(agent)?;
        Ok(minds.value(row, brain.key(key, Some(ValueKind::Number))?.0))
    }

    /// As [`Self::value`], for a key that holds a point.
    pub fn point(&self, agent: AgentId, key: &str) -> Result<Option<[f32; 2]>> {
        let (brain, mind) = self.state.mind(agent)?;
        let value = brain.read(mind, key, Some(ValueKind::Point), &self.state.texts)?;
        Ok(if let Some(Value::Point(point)) = value { Some(point) } else { None })
    }

    /// The keys of an agent's blackboard. A subtree's own have its name in front, as in `Patrol/post`.
    pub fn keys(&self, agent: AgentId) -> Result<impl Iterator<Item = &str>> {
        Ok(self.state.mind(agent)?.0.keys())
    }

    /// Begins or ends keeping the [visits](Self::visits) of an agent that has a tree. No result changes.
    pub fn watch(&mut self, agent: AgentId, is_watched: bool) -> Result<()> {
        self.state.mind(agent)?;
        match is_watched {
            true => _ = self.state.traces.0.entry(agent).or_default(),
            false => _ = self.state.traces.0.remove(&agent),
        }
        Ok(())
    }

    /// The nodes that ran or were halted in the last tick of a watched agent's tree, in the tree's order.
    pub fn visits(&self, agent: AgentId) -> Result<&[Visit]> {
        self.state.mind(agent)?;
        let visits = self.state.traces.0.get(&agent).map(Vec::as_slice);
        visits.ok_or_else(|| {
            Error::invalid(format!("{agent} is not being watched; call watch first"))
        })
    }

    /// Adds a type of event. Add types before the crowds whose trees name them.
    pub fn add_event_type(&mut self, event: EventType) -> Result<()> {
        self.state.bus.define(&event)
    }

    /// The names of the types of event, in the order of their delivery: `seen`, `lost`, `heard` and
    /// `forgotten`, and then those that were added.
    pub fn event_types(&self) -> impl Iterator<Item = &str> {
        self.state.bus.names()
    }

    /// Queues a message for the next step, or for after its delay. It is an error if its type's queue is full.
    pub fn publish(&mut self, message: &Message) -> Result<()> {
        self.state.publish(message)
    }

    /// Delivers a message before it returns: handlers are called, and trees find it in their next tick.
    pub fn publish_now(&mut self, message: &Message) -> Result<()> {
        self.state.publish_now(message)
    }

    /// Has `handler` called with all messages of a type that are delivered together, whomever they are for. It
    /// runs within [`Self::step`], on the thread that calls that, before the trees.
    pub fn subscribe(
        &mut self,
        event: &str,
        handler: impl FnMut(&[Message]) + Send + 'static,
    ) -> Result<Subscription> {
        self.add_handler(event, None, Arc::new(Mutex::new(handler)))
    }

    /// As [`Self::subscribe`], for the messages that reach one agent. It ends when the agent is gone.
    pub fn subscribe_agent(
        &mut self,
        agent: AgentId,
        event: &str,
        handler: impl FnMut(&[Message]) + Send + 'static,
    ) -> Result<Subscription> {
        self.state.slots.locate(agent)?;
        self.add_handler(event, Some(agent), Arc::new(Mutex::new(handler)))
    }

    fn add_handler(
        &mut self,
        event: &str,
        agent: Option<AgentId>,
        handler: Arc<Handler>,
    ) -> Result<Subscription> {
        self.state.bus.subscribe(self.state.bus.index(event)?, agent, &handler);
        Ok(Subscription(handler))
    }

    /// Adds a smart object. Add one of each kind before the crowds whose trees name that.
    pub fn add_object(&mut self, object: SmartObject) -> Result<ObjectId> {
        self.state.add_object(&object)
    }

    /// Removes a smart object. `UseObject` fails for those who use it or wait for it.
    pub fn remove_object(&mut self, object: ObjectId) -> Result<()> {
        self.state.objects.remove(object)
    }

    /// Each smart object and its kind, in the order in which they were added.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &str)> {
        self.state.objects.all()
    }

    /// One smart object.
    pub fn object(&self, object: ObjectId) -> Result<ObjectState> {
        let object = self.state.objects.get(object)?;
        let slots = object.slots.iter().map(|&(place, user)| (place.truncate().into(), user));
        Ok(ObjectState {
            slots: slots.collect(),
            queue: object.queue.iter().copied().collect(),
            uses: object.uses,
        })
    }
}
