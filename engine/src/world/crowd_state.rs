//! One crowd's settings and rows.

use throng_systems::crowd::{CrowdConfig, NewRow};
use throng_systems::decide::TreeStates;
use throng_systems::sense::MemoryRecord;

use super::table::Table;

/// A crowd's settings, and all its per-agent data.
#[derive(Clone)]
pub(crate) struct CrowdState {
    pub(crate) config: CrowdConfig,
    pub(crate) table: Table,
    /// The blackboards and running nodes, if the crowd has a tree.
    pub(crate) tree_states: Option<TreeStates>,
    /// [`CrowdConfig::memory_capacity`] entries for each row. The row's percept tells how many are in use.
    pub(crate) memory_records: Vec<MemoryRecord>,
}

impl CrowdState {
    /// Reserves memory for more `agents`.
    pub(super) fn reserve(&mut self, agents: usize) {
        self.table.reserve(agents);
        self.memory_records.reserve(agents * self.config.memory_capacity());
    }

    /// Appends idle agents.
    pub(super) fn extend(&mut self, rows: &[NewRow]) {
        self.table.extend(rows);
        self.tree_states.iter_mut().for_each(|tree_states| tree_states.grow(rows.len()));
        self.memory_records
            .resize(self.table.len() * self.config.memory_capacity(), MemoryRecord::default());
    }

    /// Removes a row and moves the last row into the gap.
    pub(super) fn swap_remove(&mut self, row: usize) {
        self.table.swap_remove(row);
        self.tree_states.iter_mut().for_each(|tree_states| tree_states.swap_remove(row));
        let (size, kept) =
            (self.config.memory_capacity(), self.table.len() * self.config.memory_capacity());
        self.memory_records.copy_within(kept.., row * size);
        self.memory_records.truncate(kept);
    }
}
