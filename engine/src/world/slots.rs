//! Maps an agent's id to its row.

use std::hash::Hash;

use serde::{Deserialize, Serialize};

use crate::core::PACKED_HALF_LIMIT;
use crate::{AgentId, CrowdId, Error, ErrorKind, Result};

/// A row of a crowd's table. It changes when another agent of the crowd is despawned, and when rows are sorted.
#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub(crate) struct Location {
    pub(crate) crowd: CrowdId,
    pub(crate) row: u32,
}

#[derive(Clone, Copy, Debug, Hash)]
struct Slot {
    /// Twice the generation while the slot's agent lives, and odd while the slot is free.
    version: u32,
    location: Location,
}

/// The generational slot map behind agent ids. Freed slots are reused, last in first out.
#[derive(Clone, Debug, Default, Hash)]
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
            self.slots.push(Slot { version: 0, location });
            return self.id_at(self.slots.len() as u32 - 1);
        };
        let slot = &mut self.slots[index as usize];
        *slot = Slot { version: slot.version + 1, location };
        self.id_at(index)
    }

    /// Frees the slot of a living agent. A slot that has used up its generations is never reused.
    pub(crate) fn remove(&mut self, agent: AgentId) {
        self.living -= 1;
        let slot = &mut self.slots[agent.index()];
        *slot = Slot::vacant(agent.generation);
        if slot.version / 2 + 1 < PACKED_HALF_LIMIT {
            self.free.push(agent.slot);
        }
    }

    pub(super) fn set_row(&mut self, agent: AgentId, row: u32) {
        self.slots[agent.index()].location.row = row;
    }

    pub(super) fn set_location(&mut self, agent: AgentId, location: Location) {
        self.slots[agent.index()].location = location;
    }

    /// The id of the living agent in a slot.
    #[inline]
    pub(crate) fn id_at(&self, slot: u32) -> AgentId {
        AgentId { slot, generation: self.slots[slot as usize].version / 2 }
    }

    /// The location of `agent`, if it is alive.
    #[inline]
    pub(crate) fn find(&self, agent: AgentId) -> Option<Location> {
        let slot = self.slots.get(agent.index())?;
        (u64::from(slot.version) == u64::from(agent.generation) * 2).then_some(slot.location)
    }

    /// As [`Self::find`], with an error for an agent that is gone.
    pub(crate) fn locate(&self, agent: AgentId) -> Result<Location> {
        self.find(agent).ok_or_else(|| {
            let message = format!("{agent} does not exist: it has left or was despawned");
            Error::new(ErrorKind::StaleId, message)
        })
    }
}

/// Taking slots apart and putting them together again, for saves.
impl Slots {
    /// For each slot, the generation of its present or last agent.
    pub(crate) fn generations(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().map(|slot| slot.version / 2)
    }

    /// The vacant slots that can be reused. The last in the list is reused first.
    pub(crate) fn free(&self) -> &[u32] {
        &self.free
    }

    /// Vacant slots whose last agents had these generations; `None` if a generation is out of
    /// range.
    pub(crate) fn vacated(generations: &[u32]) -> Option<Self> {
        let slot = |&last: &u32| (last < PACKED_HALF_LIMIT).then(|| Slot::vacant(last));
        Some(Self {
            slots: generations.iter().map(slot).collect::<Option<_>>()?,
            ..Self::default()
        })
    }

    /// Brings back the last agent of a vacant slot.
    pub(crate) fn reoccupy(&mut self, index: u32, location: Location) -> Option<AgentId> {
        let slot = self.slots.get_mut(index as usize).filter(|slot| slot.is_vacant())?;
        *slot = Slot { version: slot.version - 1, location };
        self.living += 1;
        Some(self.id_at(index))
    }

    /// Sets the list of free slots; `None` unless its entries are distinct vacant slots.
    pub(crate) fn set_free(&mut self, free: &[u32]) -> Option<()> {
        let mut is_vacant: Vec<bool> = self.slots.iter().map(Slot::is_vacant).collect();
        free.iter().try_for_each(|&index| {
            std::mem::take(is_vacant.get_mut(index as usize)?).then_some(())
        })?;
        self.free = free.to_vec();
        Some(())
    }
}

impl Slot {
    /// A slot whose last agent had this `generation`.
    fn vacant(generation: u32) -> Self {
        Self { version: 2 * generation + 1, location: Location { crowd: CrowdId(0), row: 0 } }
    }

    fn is_vacant(&self) -> bool {
        self.version % 2 == 1
    }
}
