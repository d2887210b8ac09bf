//! Whole-number costs, and the graph of subgoals that carries them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec2;

/// The costs of a straight and a diagonal step. Their ratio is a convergent of √2, off by 1e-8, and
/// ranks two paths exactly unless one has at least 5,741 more diagonal steps than the other.
const STRAIGHT: u32 = 5741;
const DIAGONAL: u32 = 8119;
/// The cost of no path. Sums saturate at it.
pub const UNREACHED: u32 = u32::MAX;
/// The most that a node may cost from the first node of its component. Twice this, plus a leg
/// across the largest grid at either end, is less than [`UNREACHED`].
const MAX_RADIUS: u32 = 3 << 29;

/// The cost of the best path across `offset` with nothing in the way.
#[inline]
pub fn octile(offset: IVec2) -> u32 {
    let (x, y) = (offset.x.unsigned_abs(), offset.y.unsigned_abs());
    x.max(y) * STRAIGHT + x.min(y) * (DIAGONAL - STRAIGHT)
}

/// The work that preprocessing may still do, in units of about 10 ns.
pub struct Budget(u64);

impl Budget {
    /// A budget of `work` units.
    pub fn new(work: u64) -> Self {
        Self(work)
    }

    /// The units not yet spent.
    pub fn left(&self) -> u64 {
        self.0
    }

    /// Subtracts `work`. If less is left, returns `None` and subtracts nothing.
    pub fn spend(&mut self, work: u64) -> Option<()> {
        self.0 = self.0.checked_sub(work)?;
        Some(())
    }
}

/// A cell in four bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct PackedCell([u16; 2]);

impl PackedCell {
    /// Packs a cell of the grid.
    pub fn new(cell: IVec2) -> Self {
        Self([cell.x as u16, cell.y as u16])
    }

    /// The unpacked cell.
    #[inline]
    pub fn cell(self) -> IVec2 {
        IVec2::new(self.0[0].into(), self.0[1].into())
    }

    /// The Morton code: the bits of column and row interleaved, so that near cells mostly get near
    /// numbers.
    pub fn z_order(self) -> u32 {
        let [x, y] = self.0.map(|coordinate| {
            [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)]
                .iter()
                .fold(u32::from(coordinate), |bits, (shift, mask)| (bits | bits << shift) & mask)
        });
        x | y << 1
    }
}

/// The index of a shortcut and, in the lowest bit, whether it is walked backwards.
#[derive(Clone, Copy, Debug)]
pub struct ShortcutId(u32);

impl ShortcutId {
    /// No shortcut: nothing is in the way between the two ends.
    pub const DIRECT: Self = Self(u32::MAX);

    /// The shortcut at `index`, walked forwards.
    pub fn new(index: usize) -> Self {
        Self(index as u32 * 2)
    }

    /// The same shortcut, walked from its other end.
    #[inline]
    pub fn reversed(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The shortcut's index and whether it is walked backwards, or `None` for a direct edge.
    #[inline]
    pub fn parts(self) -> Option<(usize, bool)> {
        (self.0 | 1 != u32::MAX).then_some((self.0 as usize / 2, self.0 & 1 == 1))
    }
}

/// An edge from one node to another.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The node at the far end.
    pub to: u32,
    /// The edge's length.
    pub cost: u32,
    /// The shortcut that the edge stands for, if any.
    pub shortcut: ShortcutId,
}

/// A priority queue of nodes: the least key first, and among equal keys the least node number.
#[derive(Debug, Default)]
pub struct Queue(BinaryHeap<Reverse<u64>>);

impl Queue {
    /// Adds `node`, even if it is there already.
    #[inline]
    pub fn push(&mut self, key: u32, node: u32) {
        self.0.push(Reverse(u64::from(key) << 32 | u64::from(node)));
    }

    /// Takes the first key and node.
    #[inline]
    pub fn pop(&mut self) -> Option<(u32, u32)> {
        self.0.pop().map(|Reverse(entry)| ((entry >> 32) as u32, entry as u32))
    }

    /// The first key, or [`UNREACHED`] if there is none.
    #[inline]
    pub fn least_key(&self) -> u32 {
        self.0.peek().map_or(UNREACHED, |Reverse(entry)| (entry >> 32) as u32)
    }

    /// Empties the queue and keeps its memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// The edges of every node, in one array.
#[derive(Debug)]
pub struct Graph {
    /// The index of each node's first edge, and then the number of edges.
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl Graph {
    /// An empty graph with room for so many nodes and edges.
    pub fn with_capacity(nodes: usize, edges: usize) -> Self {
        let mut starts = Vec::with_capacity(nodes + 1);
        starts.push(0);
        Self { starts, edges: Vec::with_capacity(edges) }
    }

    /// Adds the next node.
    pub fn push_node(&mut self, edges: impl Iterator<Item = Edge>) {
        self.edges.extend(edges);
        self.starts.push(self.edges.len() as u32);
    }

    /// How many nodes there are.
    pub fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// How many edges the first `nodes` nodes have.
    pub fn edge_count(&self, nodes: usize) -> usize {
        self.starts[nodes] as usize
    }

    /// The edges that leave `node`.
    #[inline]
    pub fn edges(&self, node: u32) -> &[Edge] {
        &self.edges[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// The work of one [`Graph::dijkstra`] over so many nodes and edges.
    pub fn dijkstra_work(nodes: usize, edges: usize) -> u64 {
        (nodes * 7 + edges / 3) as u64
    }

    /// Dijkstra's search from `source`, which lowers `costs`. Whenever a node's cost falls, calls
    /// `improve` with the node, its predecessor, and the index of the predecessor's edge.
    pub fn dijkstra(
        &self,
        source: u32,
        costs: &mut [u32],
        queue: &mut Queue,
        mut improve: impl FnMut(u32, u32, usize),
    ) {
        costs[source as usize] = 0;
        queue.push(0, source);
        while let Some((cost, node)) = queue.pop() {
            if cost > costs[node as usize] {
                continue;
            }
            for (slot, edge) in self.edges(node).iter().enumerate() {
                let through = cost.saturating_add(edge.cost);
                if through < costs[edge.to as usize] {
                    costs[edge.to as usize] = through;
                    queue.push(through, edge.to);
                    improve(edge.to, node, slot);
                }
            }
        }
    }

    /// The connected components. `None` if the budget is too small, or if a path's cost might
    /// overflow.
    pub fn components(&self, budget: &mut Budget) -> Option<Components> {
        let count = self.node_count();
        budget.spend(Self::dijkstra_work(count, self.edges.len()))?;
        let mut components: Vec<u32> = (0..count as u32).collect();
        let (mut costs, mut queue) = (vec![UNREACHED; count], Queue::default());
        for first in 0..count as u32 {
            if costs[first as usize] == UNREACHED {
                let join = |node, _, _| components[node as usize] = first;
                self.dijkstra(first, &mut costs, &mut queue, join);
            }
        }
        let radius = costs.into_iter().max().unwrap_or(0);
        (radius <= MAX_RADIUS).then(|| Components { of_node: components, max_cost: 2 * radius })
    }
}

/// The connected components of a graph.
pub struct Components {
    /// Each node's component.
    pub of_node: Vec<u32>,
    /// No optimal path between two nodes costs more.
    pub max_cost: u32,
}
