//! Shortest paths for large graphs, by hub labels from a nested dissection.
//!
//! The separators of the clusters round a node form a *chain*, outermost first, that ends at the
//! node. The node's two rows hold the costs to and from each node of its chain, by paths that avoid
//! the earlier part of the chain. Any path has an outermost node, which is in the chains of both
//! its ends, so the least sum over the shared part of two rows is the exact cost.

use std::ops::Range;

use super::WaypointGraph;
use super::clusters::{Cluster, split};

/// Costs are whole units, so that sums are exact and every hop gets strictly nearer. No path costs
/// more than `MAX_UNITS` plus a unit for each edge, and twice `NO_PATH` does not overflow.
const MAX_UNITS: f64 = 1e9;
const NO_PATH: i32 = (1 << 30) - 1;
/// The least number of units for the median edge.
const MIN_MEDIAN_UNITS: f64 = 256.0;
/// The most entries, of 4 bytes each, in each of the two tables.
const MAX_ENTRIES: usize = 1 << 26;
/// The most pairs of separator nodes to join, at a few nanoseconds each.
const MAX_SHORTCUTS: usize = 2_000_000_000;

#[derive(Clone, Debug, Default)]
struct Node {
    cluster: u32,
    /// The node's index in its own chain.
    depth: u32,
    /// The index at which the node's rows begin in both tables.
    row: u32,
    edges: Range<u32>,
}

impl Node {
    /// The range of the node's rows for the first `count` nodes of the chain.
    fn entries(&self, count: usize) -> Range<usize> {
        self.row as usize..self.row as usize + count
    }
}

#[derive(Clone, Debug)]
pub(super) struct HubLabels {
    /// The cost of a unit: a power of two, so that round costs stay exact.
    unit: f64,
    nodes: Vec<Node>,
    /// Each edge's end node and cost in units.
    edges: Vec<(u32, i32)>,
    /// Each cluster's parent, and the length of the chain up to the end of the cluster's separator.
    clusters: Vec<(u32, u32)>,
    outward: Vec<i32>,
    inward: Vec<i32>,
}

impl HubLabels {
    pub fn new(graph: &WaypointGraph) -> Result<Self, &'static str> {
        let (unit, clusters) = (choose_unit(graph)?, split(graph));
        let (mut nodes, mut entries) = (vec![Node::default(); graph.points().len()], 0);
        for (Cluster { depths, separator, .. }, cluster) in clusters.iter().zip(0..) {
            for (&node, depth) in separator.iter().zip(depths.clone()) {
                nodes[node as usize] = Node { cluster, depth, row: entries as u32, edges: 0..0 };
                entries += depth as usize + 1;
                if entries > MAX_ENTRIES {
                    return Err("the next-hop tables of this graph would take over 512 MB");
                }
            }
        }
        let mut edges = Vec::new();
        for (node, number) in nodes.iter_mut().zip(0..) {
            let first = edges.len() as u32;
            let units = |cost: f32| ((f64::from(cost) / unit).ceil() as i32).max(1);
            edges.extend(graph.edges_from(number).iter().map(|edge| (edge.to, units(edge.cost))));
            node.edges = first..edges.len() as u32;
        }
        let mut hub_labels = Self {
            unit,
            nodes,
            edges,
            clusters: clusters.iter().map(|cluster| (cluster.parent, cluster.depths.end)).collect(),
            outward: vec![NO_PATH; entries],
            inward: vec![NO_PATH; entries],
        };
        hub_labels.insert_edges();
        hub_labels.add_shortcuts(&clusters)?;
        hub_labels.complete_rows(&clusters);
        Ok(hub_labels)
    }

    /// The cost of the shortest path, with no rounding beyond that of the edges.
    pub fn cost(&self, from: u32, to: u32) -> Option<f64> {
        let units = self.units(from, to);
        (units < NO_PATH).then(|| f64::from(units) * self.unit)
    }

    pub fn next(&self, from: u32, to: u32) -> Option<u32> {
        if from == to {
            return Some(to);
        }
        let units = Some(self.units(from, to)).filter(|&units| units < NO_PATH)?;
        let via = self.sums(from, to).position(|sum| sum == units)?;
        let node = &self.nodes[from as usize];
        let is_on_the_way = |&&(next, step): &&(u32, i32)| {
            if via == node.depth as usize {
                return step + self.units(next, to) == units;
            }
            // Of two neighbours, one's chain begins with the whole of the other's.
            let next = &self.nodes[next as usize];
            let left = |node: &Node| self.outward[node.row as usize + via];
            via <= next.depth as usize && step + left(next) == left(node)
        };
        let edges = &self.edges[node.edges.start as usize..node.edges.end as usize];
        edges.iter().find(is_on_the_way).map(|edge| edge.0)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.edges[..])
            + size_of_val(&self.clusters[..])
            + 2 * size_of_val(&self.outward[..])
    }

    fn units(&self, from: u32, to: u32) -> i32 {
        self.sums(from, to).fold(NO_PATH, i32::min)
    }

    /// The cost in units by way of each node that both chains hold.
    #[inline(always)]
    fn sums(&self, from: u32, to: u32) -> impl Iterator<Item = i32> {
        let (from, to) = (&self.nodes[from as usize], &self.nodes[to as usize]);
        let (mut a, mut b) = (from.cluster, to.cluster);
        while a != b {
            (a, b) = (a.min(b), self.clusters[a.max(b) as usize].0);
        }
        let shared = self.clusters[a as usize].1.min(from.depth.min(to.depth) + 1) as usize;
        let (outward, inward) =
            (&self.outward[from.entries(shared)], &self.inward[to.entries(shared)]);
        outward.iter().zip(inward).map(|(there, on)| there.wrapping_add(*on))
    }

    fn insert_edges(&mut self) {
        for from in &self.nodes {
            let own = (from.row + from.depth) as usize;
            (self.outward[own], self.inward[own]) = (0, 0);
            for &(to, units) in &self.edges[from.edges.start as usize..from.edges.end as usize] {
                let to = &self.nodes[to as usize];
                let entry = if to.depth < from.depth {
                    &mut self.outward[(from.row + to.depth) as usize]
                } else {
                    &mut self.inward[(to.row + from.depth) as usize]
                };
                *entry = units.min(*entry);
            }
        }
    }

    /// From the inside out, joins the nodes of each chain that are joined through its last node.
    fn add_shortcuts(&mut self, clusters: &[Cluster]) -> Result<(), &'static str> {
        let (mut links, mut shortcuts) = (Vec::new(), 0);
        for cluster in (0..clusters.len()).rev() {
            let rows = self.chain_rows(clusters, cluster);
            for depth in clusters[cluster].depths.clone().rev().map(|depth| depth as usize) {
                let link = |at| (at, self.outward[rows[depth] + at], self.inward[rows[depth] + at]);
                links.clear();
                links.extend((0..depth).map(link).filter(|link| link.1.min(link.2) < NO_PATH));
                shortcuts += links.len() * links.len() / 2;
                if shortcuts > MAX_SHORTCUTS {
                    return Err("too many edges cross this graph for next-hop tables");
                }
                for (count, &(inner, to_inner, from_inner)) in links.iter().enumerate() {
                    let outward = &mut self.outward[rows[inner]..];
                    let inward = &mut self.inward[rows[inner]..];
                    for &(outer, to_outer, from_outer) in &links[..count] {
                        outward[outer] = outward[outer].min(from_inner + to_outer);
                        inward[outer] = inward[outer].min(from_outer + to_inner);
                    }
                }
            }
        }
        Ok(())
    }

    /// From the outside in, extends each shortcut by the finished row of the node at its far end.
    fn complete_rows(&mut self, clusters: &[Cluster]) {
        let mut shortcuts = Vec::new();
        for cluster in 0..clusters.len() {
            let rows = self.chain_rows(clusters, cluster);
            for table in [&mut self.outward, &mut self.inward] {
                for depth in clusters[cluster].depths.clone().map(|depth| depth as usize) {
                    let (finished, row) = table.split_at_mut(rows[depth]);
                    shortcuts.clear();
                    shortcuts.extend_from_slice(&row[..depth]);
                    row[..depth].fill(NO_PATH);
                    for (at, &units) in shortcuts.iter().enumerate().rev() {
                        // A shortcut that a path through an inner node matches adds nothing.
                        if units < row[at] {
                            for (entry, rest) in row[..=at].iter_mut().zip(&finished[rows[at]..]) {
                                *entry = units.wrapping_add(*rest).min(*entry);
                            }
                        }
                    }
                }
            }
        }
    }

    /// The start of the rows of each node in the chain that ends with a cluster's separator.
    fn chain_rows(&self, clusters: &[Cluster], mut cluster: usize) -> Vec<usize> {
        let mut rows = vec![0; clusters[cluster].depths.end as usize];
        loop {
            let Cluster { parent, depths, separator } = &clusters[cluster];
            for (row, &node) in rows[depths.start as usize..].iter_mut().zip(separator) {
                *row = self.nodes[node as usize].row as usize;
            }
            if cluster == 0 {
                return rows;
            }
            cluster = *parent as usize;
        }
    }
}

fn choose_unit(graph: &WaypointGraph) -> Result<f64, &'static str> {
    let costs = |node| graph.edges_from(node).iter().map(|edge| f64::from(edge.cost));
    // A shortest path leaves each node at most once.
    let longest: f64 = graph.nodes().map(|node| costs(node).fold(0.0, f64::max)).sum();
    let mut unit = f64::from(f32::MIN_POSITIVE);
    while longest > unit * MAX_UNITS {
        unit *= 2.0;
    }
    let mut all: Vec<f64> = graph.nodes().flat_map(costs).filter(|&cost| cost > 0.0).collect();
    let middle = all.len() / 2;
    if middle > 0 && *all.select_nth_unstable_by(middle, f64::total_cmp).1 < unit * MIN_MEDIAN_UNITS
    {
        return Err("the costs of the edges are too uneven for next-hop tables");
    }
    Ok(unit)
}
