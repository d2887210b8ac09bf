//! Every distance across a small core.

use super::graph::{Budget, Graph, Queue, UNREACHED};

/// The most nodes in a table, which then takes 8 MB.
const MAX_NODES: usize = 1024;

/// The best path between each two nodes of the core.
#[derive(Debug)]
pub struct DistanceTable {
    size: usize,
    /// The costs, with a row for each source.
    costs: Vec<u32>,
    /// Laid out like `costs`: the path's last node but one, and the index of that node's edge that
    /// ends the path.
    last_steps: Vec<[u16; 2]>,
}

impl DistanceTable {
    /// The work of a table for so many nodes and edges, or `None` if they are too many.
    pub fn work(nodes: usize, edges: usize) -> Option<u64> {
        (nodes <= MAX_NODES).then(|| nodes as u64 * Graph::dijkstra_work(nodes, edges))
    }

    /// The table for the first `size` nodes of `graph`, if the budget allows.
    pub fn new(graph: &Graph, size: usize, budget: &mut Budget) -> Option<Self> {
        budget.spend(Self::work(size, graph.edge_count(size))?)?;
        let (mut costs, mut last_steps) = (vec![UNREACHED; size * size], vec![[0; 2]; size * size]);
        let mut queue = Queue::default();
        for source in 0..size {
            let row = source * size..(source + 1) * size;
            let steps = &mut last_steps[row.clone()];
            graph.dijkstra(source as u32, &mut costs[row], &mut queue, |node, before, slot| {
                steps[node as usize] = [before as u16, slot as u16];
            });
        }
        Some(Self { size, costs, last_steps })
    }

    /// The least total cost from `source` through one of `exits`, and that exit's node. Each exit
    /// is a node and a further cost.
    #[inline]
    pub fn nearest(&self, source: u32, exits: &[(u32, u32)]) -> (u32, u32) {
        let costs = &self.costs[source as usize * self.size..][..self.size];
        // The cost is packed above the node, so that a plain minimum finds both.
        let totals = exits.iter().map(|&(node, rest)| {
            u64::from(costs[node as usize].saturating_add(rest)) << 32 | u64::from(node)
        });
        let least = totals.min().unwrap_or(u64::MAX);
        ((least >> 32) as u32, least as u32)
    }

    /// The work of [`DistanceTable::nearest`] among so many exits.
    #[inline]
    pub fn nearest_work(exits: usize) -> u64 {
        1 + exits as u64 / 4
    }

    /// The node before `node` on the path from `source`, and the index of its edge that leads to
    /// `node`.
    #[inline]
    pub fn last_step(&self, source: u32, node: u32) -> (u32, usize) {
        let [before, slot] = self.last_steps[source as usize * self.size + node as usize];
        (before.into(), slot.into())
    }
}
