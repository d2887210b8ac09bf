//! One crowd's settings and rows.

use throng_systems::crowd::{AnimatorStates, CrowdConfig, NewRow};
use throng_systems::decide::TreeStates;
use throng_systems::sense::MemoryRecord;
use throng_systems::spatial::RowSwap;

use super::listing::Listing;
use super::row_order::RowOrder;
use super::table::Table;
use crate::core::PackedValue;
use crate::{AgentId, Attribute};

/// A crowd's settings, and all its per-agent data.
#[derive(Clone)]
pub(crate) struct CrowdState {
    pub(crate) config: CrowdConfig,
    pub(crate) table: Table,
    /// The blackboards and running nodes, if the crowd has a tree.
    pub(crate) tree_states: Option<TreeStates>,
    /// The state machines and clips, if the crowd has an animator.
    pub(crate) animator_states: Option<AnimatorStates>,
    /// [`CrowdConfig::memory_capacity`] entries for each row. The row's percept tells how many are in use.
    pub(crate) memory_records: Vec<MemoryRecord>,
    /// What its tree starts key components with, each by the hash of its name.
    pub(crate) component_presets: Vec<(u64, PackedValue)>,
    pub(crate) row_order: RowOrder,
    pub(crate) listing: Listing,
}

impl CrowdState {
    /// Its agents, in the order in which the API lists them.
    pub(crate) fn listed_ids(&self) -> Vec<AgentId> {
        let mut ids = Vec::new();
        self.listing.append(self.table.view().ids.iter().copied(), &mut ids);
        ids
    }

    /// Readies the crowd for an agent to be given a checked `attribute`.
    pub(crate) fn prepare_for(&mut self, attribute: Attribute) {
        if attribute.needs_column() {
            self.table.add_attributes(self.config.attributes);
        }
        if let Attribute::Team(team) = attribute {
            self.config.teams |= 1 << team;
        }
    }

    /// The bytes that an agent's memory and tree take.
    pub(crate) fn mind_bytes(&self) -> usize {
        self.config.memory_capacity() * size_of::<MemoryRecord>()
            + self.tree_states.as_ref().map_or(0, |states| states.row_bytes())
    }

    /// Reserves memory for more `agents`.
    pub(super) fn reserve(&mut self, agents: usize) {
        self.table.reserve(agents);
        self.memory_records.reserve(agents * self.config.memory_capacity());
    }

    /// Appends idle agents.
    pub(super) fn extend(&mut self, rows: &[NewRow]) {
        self.table.extend(rows);
        self.listing.grow(self.table.len());
        self.row_order.disturb(rows.len());
        self.tree_states.iter_mut().for_each(|tree_states| tree_states.grow(rows.len()));
        self.animator_states.iter_mut().for_each(|states| states.grow(rows.len()));
        self.memory_records
            .resize(self.table.len() * self.config.memory_capacity(), MemoryRecord::default());
    }

    /// Removes a row and moves the last row into the gap.
    pub(super) fn swap_remove(&mut self, row: usize) {
        self.table.swap_remove(row);
        self.listing.reset();
        self.row_order.disturb(1);
        self.tree_states.iter_mut().for_each(|tree_states| tree_states.swap_remove(row));
        self.animator_states.iter_mut().for_each(|states| states.swap_remove(row));
        let (size, kept) =
            (self.config.memory_capacity(), self.table.len() * self.config.memory_capacity());
        self.memory_records.copy_within(kept.., row * size);
        self.memory_records.truncate(kept);
    }

    pub(super) fn swap_rows(&mut self, swaps: &[RowSwap]) {
        self.table.swap_rows(swaps);
        self.listing.swap_rows(self.table.len(), swaps);
        self.tree_states.iter_mut().for_each(|tree_states| tree_states.swap_rows(swaps));
        self.animator_states.iter_mut().for_each(|states| states.swap_rows(swaps));
        let size = self.config.memory_capacity();
        for swap in swaps.iter().filter(|_| size > 0) {
            let records = swap.map(|row| row as usize * size..(row as usize + 1) * size);
            let [a, b] = self.memory_records.get_disjoint_mut(records).expect("two rows differ");
            a.swap_with_slice(b);
        }
    }
}
