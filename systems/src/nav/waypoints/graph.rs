//! Points on the ground, joined by one-way edges.

use std::ops::Range;

use glam::Vec2;

use super::kd_tree::KdTree;

/// Beyond this, in metres, squared distances and sums of costs could overflow.
pub(super) const MAX_VALUE: f32 = 1e18;
/// The least cost per metre of length. It is under 1 because lengths are rounded.
pub(super) const MIN_COST_PER_METRE: f32 = 0.9999;

/// A one-way edge between two nodes. A two-way edge is two of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The node that the edge leaves.
    pub from: u32,
    /// The node that the edge leads to.
    pub to: u32,
    /// The cost, which is at least the length in metres.
    pub cost: f32,
    /// The widest body that can take the edge, in metres.
    pub width: f32,
}

/// Waypoints and the edges between them. A node is an index into the points.
#[derive(Clone, Debug, Default)]
pub struct WaypointGraph {
    points: Vec<Vec2>,
    /// The edges, in the order of the nodes that they leave.
    edges: Vec<Edge>,
    /// The index of each node's first edge, and then the number of edges.
    first_edges: Vec<u32>,
    tree: KdTree,
}

impl WaypointGraph {
    /// Checks the points and edges, and indexes them.
    pub fn new(points: Vec<Vec2>, edges: &[Edge]) -> Result<Self, &'static str> {
        if points.len().max(edges.len()) > i32::MAX as usize {
            return Err("there are over 2 billion waypoints or edges");
        }
        if !points.iter().copied().all(is_usable) {
            return Err("a waypoint is not finite, or is over 1e18 m out");
        }
        for edge in edges {
            let [Some(from), Some(to)] = [edge.from, edge.to].map(|end| points.get(end as usize))
            else {
                return Err("an edge names a waypoint that does not exist");
            };
            if edge.cost.is_nan() || edge.cost > 4.0 * MAX_VALUE {
                return Err("an edge's cost is not a number, or is over 4e18");
            }
            if edge.cost < from.distance(*to) * MIN_COST_PER_METRE {
                return Err("an edge costs less than its length");
            }
            if edge.width.is_nan() || edge.width < 0.0 {
                return Err("an edge's width is negative or not a number");
            }
        }
        Ok(Self::indexed(KdTree::new(&points), points, edges.to_vec()))
    }

    /// Each node's position.
    #[inline]
    pub fn points(&self) -> &[Vec2] {
        &self.points
    }

    /// All edges, in the order of the nodes that they leave.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The edges that leave `node`; none if there is no such node.
    #[inline]
    pub fn edges_from(&self, node: u32) -> &[Edge] {
        match self.first_edges.get(node as usize..) {
            Some(&[first, end, ..]) => &self.edges[first as usize..end as usize],
            _ => &[],
        }
    }

    /// Calls `visit` with the nodes in order of distance from `point`, for as long as it returns
    /// true. Ties break by node number.
    pub fn visit_nearest(&self, point: Vec2, visit: impl FnMut(u32) -> bool) {
        self.tree.visit_nearest(point, visit);
    }

    pub(super) fn nodes(&self) -> Range<u32> {
        0..self.points.len() as u32
    }

    /// The same graph with every edge turned round.
    pub(super) fn reversed(&self) -> Self {
        let edges = self.edges.iter().map(|&edge| Edge { from: edge.to, to: edge.from, ..edge });
        Self::indexed(self.tree.clone(), self.points.clone(), edges.collect())
    }

    pub(super) fn indexed(tree: KdTree, points: Vec<Vec2>, mut edges: Vec<Edge>) -> Self {
        edges.sort_by_key(|edge| edge.from);
        let first = |node| edges.partition_point(|edge| edge.from < node) as u32;
        let first_edges = (0..=points.len() as u32).map(first).collect();
        Self { points, edges, first_edges, tree }
    }
}

pub(super) fn is_usable(point: Vec2) -> bool {
    point.abs().cmple(Vec2::splat(MAX_VALUE)).all()
}
