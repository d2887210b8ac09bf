//! Maps an agent's id to its row.

use std::hash::Hash;

use serde::{Deserialize, Serialize};

use crate::core::PACKABLE;
use crate::{AgentId, CrowdId, Error, ErrorKind, Result};

/// A row of a crowd's table. It changes when another agent of the crowd is despawned.
#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub(crate) struct Location {
    pub(crate) crowd: CrowdId,
    pub(crate) row: u32,
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
struct Slot {
    /// Twice the generation while the slot's agent lives, and odd while the slot is free.
    age: u32,
    location: Location,
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Slots {
    slots: Vec<Slot>,
    free: Vec<u32>,
    living: usize,
}

impl Location {
    /// The crowd and the row, as indices.
    #[inline]
    pub(crate) fn indices(self) -> (usize, usize) {
        (self.crowd.index(), self.row as usize)
    }
}

impl Slots {
    pub(crate) fn living(&self) -> usize {
        self.living
    }

    pub(crate) fn reserve(&mut self, agents: usize) {
        self.slots.reserve(agents.saturating_sub(self.free.len()));
    }

    pub(crate) fn insert(&mut self, location: Location) -> AgentId {
        self.living += 1;
        let Some(index) = self.free.pop() else {
            self.slots.push(Slot { age: 0, location });
            return self.id_at(self.slots.len() as u32 - 1);
        };
        let slot = &mut self.slots[index as usize];
        *slot = Slot { age: slot.age + 1, location };
        self.id_at(index)
    }

    /// Frees the slot of a living agent. A slot that has used up its generations is never reused.
    pub(crate) fn remove(&mut self, agent: AgentId) {
        self.living -= 1;
        let slot = &mut self.slots[agent.index()];
        slot.age += 1;
        if slot.age / 2 + 1 < PACKABLE {
            self.free.push(agent.slot);
        }
    }

    pub(crate) fn set_row(&mut self, agent: AgentId, row: u32) {
        self.slots[agent.index()].location.row = row;
    }

    /// The id of the living agent in a slot.
    #[inline]
    pub(crate) fn id_at(&self, slot: u32) -> AgentId {
        AgentId { slot, generation: self.slots[slot as usize].age / 2 }
    }

    /// The location of `agent`, if it is alive.
    #[inline]
    pub(crate) fn find(&self, agent: AgentId) -> Option<Location> {
        let slot = self.slots.get(agent.index())?;
        (u64::from(slot.age) == u64::from(agent.generation) * 2).then_some(slot.location)
    }

    /// As [`Self::find`], with an error for an agent that is gone.
    pub(crate) fn locate(&self, agent: AgentId) -> Result<Location> {
        self.find(agent).ok_or_else(|| {
            let message = format!("{agent} does not exist: it has left or was despawned");
            Error::new(ErrorKind::StaleId, message)
        })
    }
}
