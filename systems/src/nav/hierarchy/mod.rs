//! A contraction hierarchy for optimal eight-way grid paths that cut no corners.
//!
//! Some optimal path between any two cells runs unobstructed from one obstacle corner to the next.
//! The cells at those corners are the *subgoals*, and make a small graph with the grid's distances
//! (the subgoal graph of Uras, Koenig and Hernández). Its nodes are contracted, the least important
//! first (Geisberger and others), which leaves a *core*. A query searches upward from both ends to
//! the core, by A* with landmarks. It crosses the core by a table of distances or, if there is no
//! table, by searching on.

mod cells;
mod climb;
mod contraction;
mod entries;
mod graph;
mod landmarks;
mod search;
mod table;

use crate::spatial::BitGrid;
use cells::Cells;
use contraction::{Contracted, Shortcut};
use entries::Entries;
use graph::{Budget, Graph, Link, Place, ShortcutId, octile};
use landmarks::Landmarks;
pub use search::HierarchySearch;
use table::Table;

/// The longest side of a grid that can be indexed, in cells.
const MAX_SIDE: i32 = 16_384;
/// Bounds the memory of preprocessing, whatever the work allowed.
const MAX_LINKS: usize = 1 << 24;
/// Units of work to find and store the links of a corner, apart from scanning, and of each link.
const CORNER_WORK: u64 = 8;
const LINK_WORK: u64 = 2;
/// Units of work to number a node and copy a link into the finished index.
const LAYOUT_NODE_WORK: u64 = 14;
const LAYOUT_LINK_WORK: u64 = 1;
/// Subgoals have about this many edges or more, so a hopeless grid is refused before any edge is
/// found.
const FEW_LINKS: usize = 4;

/// The contraction hierarchy of one grid. It never changes once built, and each thread searches it
/// with its own [`HierarchySearch`].
#[derive(Debug)]
pub struct Hierarchy {
    cells: Cells,
    entries: Entries,
    /// The cell of each node. The core's nodes come first.
    places: Vec<Place>,
    /// The connected component of each node.
    components: Vec<u32>,
    /// A core node has edges to other core nodes, and any other node to the neighbours that were
    /// contracted later or never.
    graph: Graph,
    shortcuts: Vec<Shortcut>,
    summit_size: u32,
    /// `None` if the summit is too large.
    table: Option<Table>,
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
        let cells = Cells::new(grid, &mut budget)?;
        let (places, corner_graph) = link_corners(&cells, &mut budget)?;
        let mut components = corner_graph.components(&mut budget)?;
        let Contracted { links, taken, shortcuts } =
            contraction::contract(corner_graph, &places, &mut budget)?;

        let mut in_summit = vec![true; places.len()];
        taken.iter().for_each(|&corner| in_summit[corner as usize] = false);
        // Nodes that are near on the map are near in memory, and in the rows of the table.
        let mut order: Vec<(u32, usize)> = (0..places.len())
            .map(|corner| (u32::from(!in_summit[corner]) << 31 | places[corner].z_order(), corner))
            .collect();
        order.sort_unstable_by_key(|&(key, _)| key);
        let mut node_of_corner = vec![0; order.len()];
        for (node, &(_, corner)) in (0..).zip(&order) {
            node_of_corner[corner] = node;
        }
        let mut graph = Graph::with_capacity(order.len(), links.iter().map(Vec::len).sum());
        for &(_, corner) in &order {
            let renumber = |link: &Link| Link { to: node_of_corner[link.to as usize], ..*link };
            graph.push_node(links[corner].iter().map(renumber));
        }
        let places = order.iter().map(|&(_, corner)| places[corner]).collect();
        components.of_node = order.iter().map(|&(_, corner)| components.of_node[corner]).collect();
        let descent: Vec<u32> =
            taken.iter().rev().map(|&corner| node_of_corner[corner as usize]).collect();
        let summit_size = order.len() - taken.len();
        let landmarks = Landmarks::new(&graph, &components, &descent, &mut budget);
        let table = Table::new(&graph, summit_size, &mut budget);
        let entries = Entries::new(&cells, node_of_corner, &mut budget);
        Some(Self {
            cells,
            entries,
            places,
            components: components.of_node,
            graph,
            shortcuts,
            summit_size: summit_size as u32,
            table,
            landmarks,
        })
    }
}

/// Every subgoal and its edges. Also reserves the work of laying them out in the end.
fn link_corners(cells: &Cells, budget: &mut Budget) -> Option<(Vec<Place>, Graph)> {
    let (count, link_work) = (cells.corner_count(), LINK_WORK + LAYOUT_LINK_WORK);
    budget.spend(count as u64 * (CORNER_WORK + LAYOUT_NODE_WORK))?;
    let few_links = count * FEW_LINKS;
    if few_links > MAX_LINKS || few_links as u64 * link_work > budget.left() {
        return None;
    }
    let places: Vec<Place> = cells.corners().map(Place::new).collect();
    let (mut graph, mut links) = (Graph::with_capacity(count, few_links), Vec::new());
    for cell in places.iter().map(|place| place.cell()) {
        let scan_work = cells.corners_in_reach(cell, |corner| {
            let (to, cost) = (cells.corner_number(corner), octile(corner - cell));
            links.push(Link { to, cost, shortcut: ShortcutId::DIRECT });
        });
        budget.spend(scan_work + links.len() as u64 * link_work)?;
        graph.push_node(links.drain(..));
        if graph.link_count(graph.node_count()) > MAX_LINKS {
            return None;
        }
    }
    Some((places, graph))
}
