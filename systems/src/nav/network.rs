//! A waypoint graph laid over a flat map, with its tables.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::waypoints::{Edge, NextHops, Tactics, WaypointGraph};
use super::{Region, Terrain};

/// The most nodes in sight at which a path may join a generated graph.
const MAX_ENTRY_NODES: usize = 8;
/// The most nodes, nearest first, that are tested for being in sight.
const MAX_ENTRY_TESTS: usize = 64;
/// The widths that an edge is tested for, in widths of the body that the graph was made for.
const TESTED_WIDTHS: [f32; 6] = [0.99, 1.5, 2.0, 3.0, 5.0, 8.0];

/// What a hop through the graph is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tactic {
    /// To reach the other agent by the cheapest path.
    Approach,
    /// To get the other agent in sight and in range.
    Attack,
    /// To get out of the other agent's sight or range.
    Retreat,
}

/// A waypoint graph that paths follow, with its tables of next hops and tactics.
#[derive(Clone, Debug)]
pub struct WaypointNetwork {
    pub(super) graph: WaypointGraph,
    pub(super) hops: NextHops,
    tactics: Tactics,
    /// Whether the user drew the graph. A generated graph only speeds up the map's own paths.
    pub is_authored: bool,
    /// The metres within which attacks are made.
    pub attack_range: f32,
    /// The obstacles that were on the map when the tables were made, which hide nodes from each other.
    pub obstacles: Vec<Arc<Region>>,
    pub(super) min_edge_width: f32,
}

impl WaypointNetwork {
    /// A network that the user drew. Each of `edges` joins two of `points` one way, at a cost per
    /// metre of at least 1. Attacks are made from within `range` metres.
    pub fn authored(
        terrain: &Terrain,
        points: Vec<Vec2>,
        edges: &[(u32, u32, f32)],
        range: f32,
    ) -> Result<Self, &'static str> {
        let edge = |&(from, to, per_metre): &(u32, u32, f32)| {
            let cost = points[from as usize].distance(points[to as usize]) * per_metre;
            Edge { from, to, cost, width: f32::INFINITY }
        };
        let edges: Vec<Edge> = edges.iter().map(edge).collect();
        Self::new(terrain, WaypointGraph::new(points, &edges)?, true, range)
    }

    /// Generates a network from points just off the map's convex corners, for bodies of `radius`.
    pub fn from_corners(terrain: &Terrain, radius: f32, range: f32) -> Result<Self, &'static str> {
        let width_of = |from: Vec2, to: Vec2| {
            let fits =
                |&times: &f32| terrain.is_clear(from.extend(0.0), to.extend(0.0), radius * times);
            TESTED_WIDTHS
                .into_iter()
                .take_while(fits)
                .last()
                .map(|times| 2.0 * radius * times.max(1.0))
        };
        let graph = WaypointGraph::from_corners(&terrain.corner_waypoints(radius), width_of)?;
        Self::new(terrain, graph, false, range)
    }

    /// Makes the tables for any `graph`. Attacks are made from within `range` metres.
    pub fn new(
        terrain: &Terrain,
        graph: WaypointGraph,
        is_authored: bool,
        range: f32,
    ) -> Result<Self, &'static str> {
        let hops = NextHops::new(&graph)?;
        let sees = |from: Vec2, to: Vec2| terrain.is_clear(from.extend(0.0), to.extend(0.0), 0.0);
        let tactics = Tactics::new(&graph, &hops, sees, range)?;
        let min_edge_width =
            graph.edges().iter().map(|edge| edge.width).fold(f32::INFINITY, f32::min);
        let obstacles = terrain.obstacles().map(|(_, region)| Arc::clone(region)).collect();
        Ok(Self {
            graph,
            hops,
            tactics,
            is_authored,
            attack_range: range,
            obstacles,
            min_edge_width,
        })
    }

    /// The nodes and edges.
    pub fn graph(&self) -> &WaypointGraph {
        &self.graph
    }

    #[inline]
    pub(super) fn place(&self, node: u32) -> Vec3 {
        self.graph.points()[node as usize].extend(0.0)
    }

    /// The nodes that a body at `place` can walk straight to, with their distances, nearest first.
    /// An authored graph is joined only at the nearest node, or paths would bypass its edges.
    pub(super) fn entries(
        &self,
        terrain: &Terrain,
        place: Vec3,
        radius: f32,
        budget: &mut i64,
    ) -> EntryNodes {
        let (mut found, mut tried) = (EntryNodes::new(), 0);
        self.graph.visit_nearest(place.truncate(), |node| {
            let (is_clear, work) = terrain.sweep(place.into(), self.place(node), 0.9 * radius);
            found.extend(is_clear.then(|| (node, place.distance(self.place(node)))));
            (*budget, tried) = (*budget - work - 5, tried + 1);
            if self.is_authored {
                found.is_empty()
            } else {
                found.len() < MAX_ENTRY_NODES && tried < MAX_ENTRY_TESTS
            }
        });
        found
    }

    /// The position of the next node for an agent at `own`, given the position of the `other`
    /// agent. The tables ignore obstacles.
    pub fn next_hop(
        &self,
        terrain: &Terrain,
        own: Vec2,
        other: Vec2,
        tactic: Tactic,
    ) -> Option<Vec2> {
        let node_at = |point: Vec2| {
            let mut found = None;
            self.graph.visit_nearest(point, |node| {
                found = terrain.is_clear(point.extend(0.0), self.place(node), 0.0).then_some(node);
                found.is_none()
            });
            found
        };
        let (own, other) = (node_at(own)?, node_at(other)?);
        let next = match tactic {
            Tactic::Approach if own == other => own,
            Tactic::Approach => self.hops.next(own, other)?,
            Tactic::Attack => self.tactics.attack(own, other)?,
            Tactic::Retreat => self.tactics.retreat(own, other)?,
        };
        Some(self.graph.points()[next as usize])
    }
}

pub(super) type EntryNodes = smallvec::SmallVec<[(u32, f32); MAX_ENTRY_NODES]>;
