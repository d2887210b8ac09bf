//! A contraction hierarchy for optimal eight-way grid paths that cut no corners.
//!
//! Some optimal path between any two cells runs unobstructed from one obstacle corner to the next.
//! The cells at those corners are the *subgoals*, and make a small graph with the grid's distances
//! (the subgoal graph of Uras, Koenig and Hernández). Its nodes are contracted, the least important
//! first (Geisberger and others), which leaves a *core*. A query searches upward from both ends to
//! the core, by A* with landmarks. It crosses the core by a table of distances or, if there is no
//! table, by searching on.

mod contraction;
mod entries;
mod graph;
mod landmarks;
mod search;
mod subgoals;
mod table;
mod upward_search;

use crate::spatial::BitGrid;
use contraction::{Contracted, Shortcut};
use entries::Entries;
use graph::{Budget, Edge, Graph, PackedCell, ShortcutId, octile};
use landmarks::Landmarks;
pub use search::HierarchySearch;
use subgoals::SubgoalGrid;
use table::DistanceTable;

/// The longest side of a grid that can be indexed, in cells.
const MAX_SIDE: i32 = 16_384;
/// Bounds the memory of preprocessing, whatever the work allowed.
const MAX_EDGES: usize = 1 << 24;
/// Units of work to find and store the edges of a subgoal, apart from scanning, and of each edge.
const SUBGOAL_WORK: u64 = 8;
const EDGE_WORK: u64 = 2;
/// Units of work to number a node and copy a edge into the finished index.
const LAYOUT_NODE_WORK: u64 = 14;
const LAYOUT_EDGE_WORK: u64 = 1;
/// Subgoals have about this many edges or more, so a hopeless grid is refused before any edge is
/// found.
const MIN_EDGES_PER_SUBGOAL: usize = 4;

/// The contraction hierarchy of one grid. It never changes once built, and each thread searches it
/// with its own [`HierarchySearch`].
#[derive(Debug)]
pub struct Hierarchy {
    cells: SubgoalGrid,
    entries: Entries,
    /// The cell of each node. The core's nodes come first.
    node_cells: Vec<PackedCell>,
    /// The connected component of each node.
    components: Vec<u32>,
    /// A core node has edges to other core nodes, and any other node to the neighbours that were
    /// contracted later or never.
    graph: Graph,
    shortcuts: Vec<Shortcut>,
    core_size: u32,
    /// `None` if the core is too large.
    table: Option<DistanceTable>,
    landmarks: Landmarks,
}

impl Hierarchy {
    /// Preprocesses `grid` within `max_work` units of about 10 ns. Less work gives a hierarchy that
    /// is slower to search, with paths of the same lengths.
    ///
    /// Returns `None` if the work is too little to connect the subgoals, if they have over 16
    /// million edges, if a side is over 16,384 cells, or if paths may be too long for 32-bit costs,
    /// which cannot happen unless one is over 280,000 cells long.
    pub fn build(grid: &BitGrid, max_work: u64) -> Option<Self> {
        if grid.size().max_element() > MAX_SIDE {
            return None;
        }
        let mut budget = Budget::new(max_work);
        let cells = SubgoalGrid::new(grid, &mut budget)?;
        let (node_cells, subgoal_graph) = connect_subgoals(&cells, &mut budget)?;
        let mut components = subgoal_graph.components(&mut budget)?;
        let Contracted { edges, contracted, shortcuts } =
            contraction::contract(subgoal_graph, &node_cells, &mut budget)?;

        let mut in_core = vec![true; node_cells.len()];
        contracted.iter().for_each(|&subgoal| in_core[subgoal as usize] = false);
        // Nodes that are near on the map are near in memory, and in the rows of the table.
        let mut order: Vec<(u32, usize)> = (0..node_cells.len())
            .map(|subgoal| {
                (u32::from(!in_core[subgoal]) << 31 | node_cells[subgoal].z_order(), subgoal)
            })
            .collect();
        order.sort_unstable_by_key(|&(key, _)| key);
        let mut node_of_subgoal = vec![0; order.len()];
        for (node, &(_, subgoal)) in (0..).zip(&order) {
            node_of_subgoal[subgoal] = node;
        }
        let mut graph = Graph::with_capacity(order.len(), edges.iter().map(Vec::len).sum());
        for &(_, subgoal) in &order {
            let renumber = |edge: &Edge| Edge { to: node_of_subgoal[edge.to as usize], ..*edge };
            graph.push_node(edges[subgoal].iter().map(renumber));
        }
        let node_cells = order.iter().map(|&(_, subgoal)| node_cells[subgoal]).collect();
        components.of_node =
            order.iter().map(|&(_, subgoal)| components.of_node[subgoal]).collect();
        let top_down: Vec<u32> =
            contracted.iter().rev().map(|&subgoal| node_of_subgoal[subgoal as usize]).collect();
        let core_size = order.len() - contracted.len();
        let landmarks = Landmarks::new(&graph, &components, &top_down, &mut budget);
        let table = DistanceTable::new(&graph, core_size, &mut budget);
        let entries = Entries::new(&cells, node_of_subgoal, &mut budget);
        Some(Self {
            cells,
            entries,
            node_cells,
            components: components.of_node,
            graph,
            shortcuts,
            core_size: core_size as u32,
            table,
            landmarks,
        })
    }
}

/// Every subgoal and its edges. Also reserves the work of laying them out in the end.
fn connect_subgoals(cells: &SubgoalGrid, budget: &mut Budget) -> Option<(Vec<PackedCell>, Graph)> {
    let (count, edge_work) = (cells.subgoal_count(), EDGE_WORK + LAYOUT_EDGE_WORK);
    budget.spend(count as u64 * (SUBGOAL_WORK + LAYOUT_NODE_WORK))?;
    let min_edges = count * MIN_EDGES_PER_SUBGOAL;
    if min_edges > MAX_EDGES || min_edges as u64 * edge_work > budget.left() {
        return None;
    }
    let node_cells: Vec<PackedCell> = cells.subgoals().map(PackedCell::new).collect();
    let (mut graph, mut edges) = (Graph::with_capacity(count, min_edges), Vec::new());
    for cell in node_cells.iter().map(|packed| packed.cell()) {
        let scan_work = cells.visit_direct_subgoals(cell, |subgoal| {
            let (to, cost) = (cells.subgoal_number(subgoal), octile(subgoal - cell));
            edges.push(Edge { to, cost, shortcut: ShortcutId::DIRECT });
        });
        budget.spend(scan_work + edges.len() as u64 * edge_work)?;
        graph.push_node(edges.drain(..));
        if graph.edge_count(graph.node_count()) > MAX_EDGES {
            return None;
        }
    }
    Some((node_cells, graph))
}
