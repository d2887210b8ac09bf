//! Shortest paths between all nodes, looked up with no search.

use std::sync::Arc;

use super::WaypointGraph;
use super::hub_labels::HubLabels;
use super::path_trees::tree_towards;
use crate::search::Search;

/// Larger graphs get nested tables.
const MAX_FLAT_NODES: usize = 1024;
/// In a flat table, in place of a hop: there is no path.
pub(super) const NO_HOP: u16 = u16::MAX;

/// The first hop and the cost of the shortest path between any two nodes, by the edges' own costs
/// and whatever their widths. Clones share the tables.
#[derive(Clone, Debug)]
pub struct NextHops {
    count: usize,
    tables: Arc<Tables>,
}

#[derive(Clone, Debug)]
enum Tables {
    /// Indexed by target, then by node.
    Flat {
        hops: Vec<u16>,
        costs: Vec<f32>,
    },
    HubLabels(HubLabels),
}

impl NextHops {
    /// Builds one flat table for up to 1,024 nodes, and nested tables for more. Nested tables round
    /// each edge's cost up by less than two billionths of the sum of every node's costliest edge.
    pub fn new(graph: &WaypointGraph) -> Result<Self, &'static str> {
        let count = graph.points().len();
        if count > MAX_FLAT_NODES {
            return Ok(Self { count, tables: Arc::new(Tables::HubLabels(HubLabels::new(graph)?)) });
        }
        let (mut hops, mut costs) = (vec![NO_HOP; count * count], vec![0.0; count * count]);
        let (mut search, reversed) = (Search::default(), graph.reversed());
        for target in graph.nodes() {
            for visit in tree_towards(&mut search, &reversed, [target], |_, _| true) {
                let entry = target as usize * count + visit.state as usize;
                (hops[entry], costs[entry]) = (visit.parent_state as u16, visit.cost as f32);
            }
        }
        Ok(Self { count, tables: Arc::new(Tables::Flat { hops, costs }) })
    }

    /// The node after `from` on a shortest path to `to`; `to` itself if they are the same. `None`
    /// if there is no path or no such node.
    pub fn next(&self, from: u32, to: u32) -> Option<u32> {
        let entry = self.entry(from, to)?;
        match &*self.tables {
            Tables::Flat { hops, .. } => (hops[entry] != NO_HOP).then_some(hops[entry].into()),
            Tables::HubLabels(hub_labels) => hub_labels.next(from, to),
        }
    }

    /// The cost of the shortest path; `None` if there is no path or no such node.
    pub fn cost(&self, from: u32, to: u32) -> Option<f32> {
        let entry = self.entry(from, to)?;
        match &*self.tables {
            Tables::Flat { hops, costs } => (hops[entry] != NO_HOP).then_some(costs[entry]),
            Tables::HubLabels(hub_labels) => Some(hub_labels.cost(from, to)? as f32),
        }
    }

    /// The memory that the tables take.
    pub fn bytes(&self) -> usize {
        match &*self.tables {
            Tables::Flat { hops, costs } => size_of_val(&hops[..]) + size_of_val(&costs[..]),
            Tables::HubLabels(hub_labels) => hub_labels.bytes(),
        }
    }

    pub(super) fn node_count(&self) -> usize {
        self.count
    }

    pub(super) fn hub_labels(&self) -> Option<&HubLabels> {
        match &*self.tables {
            Tables::Flat { .. } => None,
            Tables::HubLabels(hub_labels) => Some(hub_labels),
        }
    }

    fn entry(&self, from: u32, to: u32) -> Option<usize> {
        let (from, to) = (from as usize, to as usize);
        (from.max(to) < self.count).then(|| to.wrapping_mul(self.count).wrapping_add(from))
    }
}
