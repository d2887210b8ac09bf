//! The index that spatial queries use. It is sorted when the first query after a move needs it.

use std::sync::{Mutex, OnceLock, PoisonError};

use throng_systems::crowd::{AgentIndex, View};
use throng_systems::math::InstructionSet;
use throng_systems::spatial::Body;

use super::crowd_state::CrowdState;
use super::state::World;
use crate::AgentId;

/// It is scratch, and a copy is empty.
#[derive(Default)]
pub(crate) struct QueryIndex {
    current: OnceLock<AgentIndex>,
    /// The memory of the last index.
    spare: Mutex<AgentIndex>,
}

impl Clone for QueryIndex {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl QueryIndex {
    /// The index. If there is none, it is built from the `crowds`, each with the bit of its team.
    #[inline]
    pub(crate) fn get<'a>(
        &self,
        set: InstructionSet,
        has_heights: bool,
        crowds: impl FnOnce() -> Vec<(View<'a>, u32)>,
    ) -> &AgentIndex {
        self.current.get_or_init(|| {
            let mut index =
                std::mem::take(&mut *self.spare.lock().unwrap_or_else(PoisonError::into_inner));
            index.build(set, &crowds(), has_heights);
            index
        })
    }

    /// As [`Self::get`], for the crowds themselves.
    #[inline]
    pub(crate) fn of_crowds(
        &self,
        set: InstructionSet,
        has_heights: bool,
        crowds: &[CrowdState],
    ) -> &AgentIndex {
        self.get(set, has_heights, || {
            crowds
                .iter()
                .map(|crowd| (crowd.table.view(), crowd.config.attributes.team_bit()))
                .collect()
        })
    }

    /// Drops the index, once many agents have moved.
    pub(crate) fn clear(&mut self) {
        if let Some(index) = self.current.take() {
            self.spare = Mutex::new(index);
        }
    }

    pub(super) fn remove(&mut self, agent: AgentId) {
        self.current.get_mut().into_iter().for_each(|index| index.remove(agent.slot));
    }

    fn insert(&mut self, body: Body, height: f32) {
        if self.current.get_mut().is_some_and(|index| !index.insert(body, height)) {
            self.clear();
        }
    }
}

impl World {
    /// All agents as they are now.
    #[inline]
    pub(crate) fn agent_index(&self, set: InstructionSet, has_heights: bool) -> &AgentIndex {
        self.query_index.of_crowds(set, has_heights, &self.crowds)
    }

    /// Tells queries of an agent that is new, has been moved, or has another radius or team.
    pub(crate) fn reindex(&mut self, agent: AgentId) {
        if let Some(at) = self.query_index.current.get().and_then(|_| self.slots.find(agent)) {
            let ((crowd, row), id) = (at.indices(), agent.slot);
            let (config, view) = (&self.crowds[crowd].config, self.crowds[crowd].table.view());
            let (position, velocity) = (view.positions[row], view.velocities[row]);
            let (radius, team_bit) = (view.bodies[row].radius, view.team_bit(row, config));
            self.query_index
                .insert(Body { position, velocity, radius, id, team_bit }, view.place(row).z);
        }
    }
}
