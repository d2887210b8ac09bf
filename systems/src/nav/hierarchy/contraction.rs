//! Contracts nodes one by one, and adds shortcuts that preserve the distances between the other
//! nodes.

use super::MAX_EDGES;
use super::graph::{Budget, Edge, Graph, PackedCell, Queue, ShortcutId, UNREACHED};
use super::landmarks::Landmarks;
use super::table::DistanceTable;

/// A node with more edges stays in the core: it could need their number squared in shortcuts.
const MAX_DEGREE: usize = 400;
/// Units of work for a pop from the queue, and for adding one shortcut and laying it out in the
/// end.
const QUEUE_WORK: u64 = 10;
const SHORTCUT_WORK: u64 = 8;
/// Edges read in one unit of work, and the cost, counted in edges, of moving on to another node's
/// list.
const EDGES_PER_UNIT: usize = 8;
const EDGES_PER_LIST: usize = 16;

/// Two consecutive edges that one edge stands for.
#[derive(Clone, Copy, Debug)]
pub struct Shortcut {
    /// The contracted node at which the two edges meet.
    pub middle: PackedCell,
    /// The edges from the middle to the start and to the end.
    pub halves: [ShortcutId; 2],
}

/// The result of contraction.
pub struct Contracted {
    /// For each node, its edges when it was contracted, or its present edges if it is in the core.
    pub edges: Vec<Vec<Edge>>,
    /// The contracted nodes, in order of contraction.
    pub contracted: Vec<u32>,
    /// The shortcuts that the edges' ids refer to.
    pub shortcuts: Vec<Shortcut>,
}

/// Contracts nodes until the core fits a table, or until only the work for the landmarks is left.
pub fn contract(
    graph: Graph,
    node_cells: &[PackedCell],
    budget: &mut Budget,
) -> Option<Contracted> {
    let count = graph.node_count();
    budget.spend(count as u64 * QUEUE_WORK)?;
    let mut contraction = Contraction {
        edges: (0..count as u32).map(|node| graph.edges(node).to_vec()).collect(),
        live_edges: graph.edge_count(count),
        shortcuts: Vec::new(),
        levels: vec![0; count],
        shortcut_ratios: vec![0; count],
        costs: vec![UNREACHED; count],
        reached: Vec::new(),
        needed: Vec::new(),
        edges_read: 0,
    };
    drop(graph);
    let mut queue = Queue::default();
    for node in 0..count as u32 {
        queue.push(contraction.priority(node), node);
    }
    let (mut contracted, mut contracted_edges) = (Vec::new(), 0);
    while let Some((_, node)) = queue.pop() {
        let (live_nodes, live_edges) = (count - contracted.len(), contraction.live_edges);
        let landmark_work =
            Landmarks::work((live_nodes, live_edges), (contracted.len(), contracted_edges));
        let spare = budget.left().saturating_sub(landmark_work);
        if DistanceTable::work(live_nodes, live_edges).is_some_and(|work| work <= spare)
            || spare < QUEUE_WORK
            || live_edges.max(contraction.shortcuts.len()) > MAX_EDGES
        {
            break;
        }
        budget.spend(QUEUE_WORK)?;
        if contraction.edges[node as usize].len() > MAX_DEGREE {
            continue;
        }
        // Lazy updates: priorities go stale as neighbours are contracted, and are renewed here, the
        // cheap part first.
        let is_next = |contraction: &Contraction| contraction.priority(node) <= queue.least_key();
        if is_next(&contraction) {
            let allowed = spare - QUEUE_WORK;
            let work = contraction.find_needed_shortcuts(node, allowed);
            let adding_work = contraction.needed.len() as u64 * SHORTCUT_WORK;
            budget.spend(work.min(allowed))?;
            if work + adding_work > allowed {
                break;
            }
            if is_next(&contraction) {
                budget.spend(adding_work)?;
                contraction.contract_node(node, node_cells[node as usize]);
                contracted.push(node);
                contracted_edges += contraction.edges[node as usize].len();
                continue;
            }
        }
        queue.push(contraction.priority(node), node);
    }
    Some(Contracted { edges: contraction.edges, contracted, shortcuts: contraction.shortcuts })
}

struct Contraction {
    /// The edges of each node. An edge between two uncontracted nodes is listed at both ends.
    edges: Vec<Vec<Edge>>,
    /// The number of edges that the uncontracted nodes have.
    live_edges: usize,
    shortcuts: Vec<Shortcut>,
    /// For each node, the most edges by which an upward search can reach it.
    levels: Vec<u32>,
    /// For each node, the shortcuts that it needed per edge when last tried, in sixteenths.
    shortcut_ratios: Vec<u32>,
    /// For each node that the witness search has marked, the cost of some path from the neighbour
    /// being examined. Otherwise [`UNREACHED`].
    costs: Vec<u32>,
    reached: Vec<u32>,
    /// Pairs of edges of the node last tried that need a shortcut.
    needed: Vec<[Edge; 2]>,
    edges_read: usize,
}

impl Contraction {
    /// A node of lower priority is contracted sooner. Levels keep upward searches short, and few
    /// edges make a node cheap to try.
    fn priority(&self, node: u32) -> u32 {
        let node = node as usize;
        self.shortcut_ratios[node] + 2 * (self.levels[node] + self.edges[node].len() as u32)
    }

    /// Fills `needed` and returns the work done. A pair of neighbours needs no shortcut if it has a
    /// witness: a path of up to three edges that avoids `node` at no more cost. Longer witnesses
    /// are not worth looking for. Stops once it has done more than `max_work`.
    fn find_needed_shortcuts(&mut self, node: u32, max_work: u64) -> u64 {
        self.edges_read = 0;
        self.needed.clear();
        self.drop_redundant_edges(node);
        let own = std::mem::take(&mut self.edges[node as usize]);
        for (slot, &first) in own.iter().enumerate().skip(1) {
            if (self.edges_read / EDGES_PER_UNIT) as u64 > max_work {
                break;
            }
            let known = self.needed.len();
            self.mark_neighbours(first.to, node);
            for &second in &own[..slot] {
                if !self.has_witness(second.to, first.cost.saturating_add(second.cost)) {
                    self.needed.push([first, second]);
                }
            }
            // The edges are sorted, so the last pair costs the most.
            if let Some([_, costliest]) = self.needed[known..].last() {
                self.mark_second_neighbours(node, first.cost.saturating_add(costliest.cost));
                for pair in (known..self.needed.len()).rev() {
                    let second = self.needed[pair][1];
                    if self.has_witness(second.to, first.cost.saturating_add(second.cost)) {
                        self.needed.swap_remove(pair);
                    }
                }
            }
            self.unmark();
        }
        self.shortcut_ratios[node as usize] = (self.needed.len() * 16 / own.len().max(1)) as u32;
        self.edges[node as usize] = own;
        (self.edges_read / EDGES_PER_UNIT) as u64
    }

    /// Removes each edge of `node` that a path of two edges matches or beats, and sorts the rest by
    /// cost.
    fn drop_redundant_edges(&mut self, node: u32) {
        self.mark_neighbours(node, node);
        for slot in (0..self.edges[node as usize].len()).rev() {
            let edge = self.edges[node as usize][slot];
            if self.is_next_to_marked(edge.to, edge.cost) {
                self.edges[node as usize].swap_remove(slot);
                self.remove_edge(edge.to, node);
            }
        }
        self.unmark();
        self.edges[node as usize].sort_unstable_by_key(|edge| (edge.cost, edge.to));
    }

    fn mark_neighbours(&mut self, source: u32, avoided: u32) {
        let edges = &self.edges[source as usize];
        self.edges_read += 2 * edges.len() + EDGES_PER_LIST;
        for edge in edges {
            self.costs[edge.to as usize] = edge.cost;
        }
        self.reached.extend(edges.iter().map(|edge| edge.to));
        self.costs[avoided as usize] = UNREACHED;
    }

    /// Goes one edge further from each marked node that costs less than `limit`.
    fn mark_second_neighbours(&mut self, avoided: u32, limit: u32) {
        for index in 0..self.reached.len() {
            let middle = self.reached[index] as usize;
            let (cost, edges) = (self.costs[middle], &self.edges[middle]);
            if cost < limit && middle != avoided as usize {
                self.edges_read += 2 * edges.len() + EDGES_PER_LIST;
                for edge in edges {
                    let known = &mut self.costs[edge.to as usize];
                    *known = cost.saturating_add(edge.cost).min(*known);
                }
                self.reached.extend(edges.iter().map(|edge| edge.to));
            }
        }
        self.costs[avoided as usize] = UNREACHED;
    }

    fn unmark(&mut self) {
        for node in self.reached.drain(..) {
            self.costs[node as usize] = UNREACHED;
        }
    }

    /// Whether the marks give a path to `target` that costs at most `limit`.
    fn has_witness(&mut self, target: u32, limit: u32) -> bool {
        self.edges_read += 1;
        self.costs[target as usize] <= limit || self.is_next_to_marked(target, limit)
    }

    fn is_next_to_marked(&mut self, target: u32, limit: u32) -> bool {
        let edges = &self.edges[target as usize];
        let found = edges.iter().position(|edge| {
            u64::from(self.costs[edge.to as usize]) + u64::from(edge.cost) <= u64::from(limit)
        });
        self.edges_read += found.unwrap_or(edges.len()) + EDGES_PER_LIST;
        found.is_some()
    }

    /// Removes the edge from `from` to `to`. The caller deals with the list of `to`.
    fn remove_edge(&mut self, from: u32, to: u32) {
        let edges = &mut self.edges[from as usize];
        if let Some(slot) = edges.iter().position(|edge| edge.to == to) {
            edges.swap_remove(slot);
            self.live_edges -= 2;
        }
    }

    /// Replaces `node`, which must be the node last tried, by the shortcuts that it needs.
    fn contract_node(&mut self, node: u32, middle: PackedCell) {
        let level = self.levels[node as usize] + 1;
        for slot in 0..self.edges[node as usize].len() {
            let neighbour = self.edges[node as usize][slot].to;
            self.remove_edge(neighbour, node);
            self.levels[neighbour as usize] = self.levels[neighbour as usize].max(level);
        }
        for &[first, second] in &self.needed {
            let (id, cost) =
                (ShortcutId::new(self.shortcuts.len()), first.cost.saturating_add(second.cost));
            self.shortcuts.push(Shortcut { middle, halves: [first.shortcut, second.shortcut] });
            for (from, to, shortcut) in
                [(first.to, second.to, id), (second.to, first.to, id.reversed())]
            {
                let (edges, edge) = (&mut self.edges[from as usize], Edge { to, cost, shortcut });
                if let Some(costlier) = edges.iter_mut().find(|edge| edge.to == to) {
                    *costlier = edge;
                } else {
                    edges.push(edge);
                    self.live_edges += 1;
                }
            }
        }
    }
}
