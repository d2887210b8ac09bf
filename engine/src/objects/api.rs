//! Smart objects.

use crate::{AgentId, ObjectId, Place, Result, Simulation, SmartObject};

/// A smart object as it is now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectState {
    /// Where each slot is.
    pub slots: Vec<Place>,
    /// For each slot, the agent that has it or is on its way to it.
    pub users: Vec<Option<AgentId>>,
    /// The agents that wait or are on their way to the queue, from its head.
    pub queue: Vec<AgentId>,
    /// The number of completed uses.
    pub uses: u64,
}

impl Simulation {
    /// Adds a smart object. Add one of each kind before the crowds whose trees name that kind.
    pub fn add_object(&mut self, object: SmartObject) -> Result<ObjectId> {
        self.state.add_object(&object)
    }

    /// Removes a smart object. `UseObject` fails for the agents that use it or wait for it.
    pub fn remove_object(&mut self, object: ObjectId) -> Result<()> {
        self.state.objects.remove(object)
    }

    /// Each smart object and its kind, in the order in which they were added.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &str)> {
        self.state.objects.all()
    }

    /// The state of one smart object.
    pub fn object(&self, object: ObjectId) -> Result<ObjectState> {
        let object = self.state.objects.get(object)?;
        let (slots, users) =
            object.slots.iter().map(|&(place, user)| (Place::from_vec3(place), user)).unzip();
        Ok(ObjectState {
            slots,
            users,
            queue: object.queue.iter().copied().collect(),
            uses: object.uses,
        })
    }
}
