//! The columns and tables that a bound tree's nodes use, for code that reads or writes all agents'
//! states.

use std::ops::Range;

use throng_systems::decide::{NodeKind, QTable, Tree};

use super::blackboard::HIDDEN;
use super::compile::LeafImpl;
use super::deciders::Clips;
use super::ports::{Binding, PortType};
use super::{BoundTree, Inbox};
use crate::{Error, ValueKind};

/// The storage that a node has besides its masks and counters.
#[derive(Default)]
pub(crate) struct NodeStorage {
    /// The node's index among the leaves.
    pub(crate) leaf: Option<u32>,
    /// The first of the columns with the point that the leaf last sent an agent to.
    pub(crate) destination: Option<usize>,
    /// The columns of the recurrent memory of the leaf's policy.
    pub(crate) policy_memory: Range<usize>,
    /// The index of a learner's table.
    pub(crate) q_table: Option<usize>,
}

impl BoundTree {
    pub(crate) fn tree(&self) -> &Tree {
        &self.program.tree
    }

    /// The name, the first column and the kind of each key.
    pub(crate) fn key_columns(&self) -> impl Iterator<Item = (&str, usize, ValueKind)> {
        let keys = self.program.layout.keys.iter().filter(|key| !key.name.starts_with(HIDDEN));
        keys.map(|key| (key.name.as_str(), key.column, key.kind()))
    }

    /// Whether the tree has a key of this name that nothing in it writes.
    pub(crate) fn is_input(&self, name: &str) -> bool {
        let layout = &self.program.layout;
        layout.find(name).is_some_and(|key| !layout.keys[key].is_written)
    }

    /// An error with the file and line of a key's first use.
    pub(crate) fn key_error(&self, name: &str, cause: String) -> Error {
        let layout = &self.program.layout;
        let origin = layout.find(name).map(|key| &layout.keys[key].origin);
        origin.into_iter().fold(Error::invalid(cause), |error, origin| origin.add_location(error))
    }

    pub(crate) fn clips(&self) -> &Clips {
        &self.program.clips
    }

    pub(crate) fn inboxes(&self) -> &[Inbox] {
        &self.program.inboxes
    }

    /// The name of each relation of facts, in the order of their ids, and the kinds of its arguments.
    pub(crate) fn relations(&self) -> impl Iterator<Item = (&str, Vec<ValueKind>)> {
        let kind = |&key: &usize| self.program.layout.keys[key].kind();
        let relations = self.program.relations.iter();
        relations.map(move |(name, keys)| (name.as_str(), keys.iter().map(kind).collect()))
    }

    /// The name of each leaf that the host or a script supplies.
    pub(crate) fn host_leaves(&self) -> impl Iterator<Item = &str> {
        self.program.leaves.iter().filter_map(|leaf| match &leaf.implementation {
            LeafImpl::Host(host, _) => Some(host.name()),
            LeafImpl::BuiltIn(_) => None,
        })
    }

    pub(crate) fn q_table_mut(&mut self, table: usize) -> &mut QTable {
        &mut self.learner_tables[table].q_table
    }

    pub(crate) fn node_storage(&self, node: usize) -> NodeStorage {
        let mut storage = NodeStorage::default();
        match self.tree().kind(node) {
            NodeKind::Learner(number) => {
                storage.q_table =
                    Some(self.tree().tables.learners[number as usize].q_table as usize);
            }
            NodeKind::Leaf { number, .. } if self.clips().leaves.is_empty() => {
                let leaf = &self.program.leaves[number as usize];
                storage.leaf = Some(number);
                storage.policy_memory =
                    leaf.policy.as_ref().map_or(0..0, |policy| policy.memory_columns());
                if let LeafImpl::BuiltIn(built_in) = leaf.implementation {
                    let mut ports = built_in.ports.iter().zip(&leaf.ports);
                    storage.destination =
                        ports.find_map(|(port, bound)| match (port.port_type, *bound) {
                            (PortType::Hidden(ValueKind::Point), Binding::Column(first, ..)) => {
                                Some(first)
                            }
                            _ => None,
                        });
                }
            }
            _ => {}
        }
        storage
    }
}
