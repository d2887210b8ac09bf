//! A tile of a mesh as a graph of straight lines between its nodes, with the cheapest way from each to each portal.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use fearless_simd::prelude::*;
use glam::{DVec2, Vec2};

use super::face::Face;
use super::tile_nodes::{INNER_INTERVALS, Node, TileNodes};
use crate::math::lanes::{Words, dispatch, min};
use crate::math::{InstructionSet, LANES, set_bits};
use crate::nav::index::{GateCosts, PortalTable};

/// Nodes, each with a cost.
pub(super) type Priced = Vec<(u16, f32)>;

/// The cheapest ways between each node and each portal, in one direction. Both lists have an entry for each node and
/// gate.
#[derive(Clone, Debug)]
pub(super) struct Ways {
    gates: usize,
    costs: Vec<GateCosts>,
    /// The node that comes next toward the portal.
    next: Vec<[u16; LANES]>,
}

#[derive(Clone, Debug)]
pub(in crate::nav) struct TileGraph {
    /// Whether its costs include influence.
    pub(super) is_influenced: bool,
    pub(super) table: PortalTable,
    pub(super) middle: DVec2,
    pub(super) nudge: f64,
    pub(super) face_of: Vec<u16>,
    pub(super) faces: Vec<Face>,
    pub(super) nodes: Vec<Node>,
    first_portals: Vec<u16>,
    /// For each node that is no portal, its edges to others such.
    edges: Vec<Priced>,
    to_portals: Ways,
    /// `None` if the tile has no links, so that it equals the other.
    from_portals: Option<Ways>,
}

impl Ways {
    /// `arriving` has the edges into each node. `portals` has each portal's node and number.
    fn new(
        set: InstructionSet,
        arriving: &[Priced],
        gates: usize,
        portals: &[(u16, usize)],
    ) -> Self {
        let (mut costs, mut next) = (
            vec![GateCosts::NONE; arriving.len() * gates],
            vec![[0_u32; LANES]; arriving.len() * gates],
        );
        // No path leads through a portal, so those count as always queued.
        let (mut is_queued, mut queue) = (vec![false; arriving.len()], VecDeque::new());
        portals.iter().for_each(|&(node, _)| is_queued[usize::from(node)] = true);
        for &(node, portal) in portals {
            for (from, cost) in arriving[usize::from(node)].iter().copied().chain([(node, 0.0)]) {
                let at = usize::from(from) * gates + portal / LANES;
                (costs[at].0[portal % LANES], next[at][portal % LANES]) = (cost, node.into());
                queue.extend(
                    (!std::mem::replace(&mut is_queued[usize::from(from)], true)).then_some(from),
                );
            }
        }
        dispatch!(set, simd => while let Some(node) = queue.pop_front() {
            is_queued[usize::from(node)] = false;
            for &(from, cost) in &arriving[usize::from(node)] {
                let mut is_lowered = false;
                for gate in 0..gates {
                    let at = usize::from(from) * gates + gate;
                    let (known, through) = (costs[at].load(simd), costs[usize::from(node) * gates + gate].load(simd) + cost);
                    let is_lower = through.simd_lt(known);
                    next[at] = is_lower.select(Words::splat(simd, node.into()), Words::load_array_ref(simd, &next[at])).to_array();
                    costs[at].0 = min(through, known).to_array();
                    is_lowered |= is_lower.any_true();
                }
                if is_lowered && !std::mem::replace(&mut is_queued[usize::from(from)], true) {
                    queue.push_back(from);
                }
            }
        });
        Self {
            gates,
            costs,
            next: next.iter().map(|nodes| nodes.map(|node| node as u16)).collect(),
        }
    }

    /// The costs between a node and the portals of each gate.
    #[inline(always)]
    pub(super) fn costs(&self, node: u16) -> &[GateCosts] {
        &self.costs[usize::from(node) * self.gates..][..self.gates]
    }

    /// The nodes from `node` to `portal`, both included.
    pub(super) fn follow(&self, node: u16, portal: usize) -> impl Iterator<Item = u16> {
        let onward = move |&node: &u16| {
            Some(self.next[usize::from(node) * self.gates + portal / LANES][portal % LANES])
                .filter(|&next| next != node)
        };
        std::iter::successors(Some(node), onward).take(self.next.len())
    }
}

impl TileNodes<'_> {
    /// The edges within faces. Each is listed at both its ends.
    fn lines_of_sight(&self, set: InstructionSet) -> Vec<Priced> {
        let mut edges = vec![Vec::new(); self.nodes.len()];
        // A cheapest path never heads into a corner, but only past it.
        let grazes = |node: u16, line: Vec2| {
            self.corner_edges[usize::from(node)].is_none_or(|[a, b]| {
                let (sides, slack) =
                    ([a, b].map(|edge| line.perp_dot(edge)), 4.0 * self.nudge as f32);
                sides[0].min(sides[1]) > -slack || sides[0].max(sides[1]) < slack
            })
        };
        // A line to an inner node need only reach the next few, since others lie beyond.
        let reach = (2.4 * self.mesh.layout.tiling.side / INNER_INTERVALS) as f32;
        let is_needed = |ends: [u16; 2], line: Vec2| {
            ends.iter().all(|&node| {
                grazes(node, line)
                    && (usize::from(node) < self.first_inner || line.length() < reach)
            })
        };
        let extra_cost = |ends: [u16; 2]| {
            let [from, to] = ends.map(|node| self.nodes[usize::from(node)].location);
            self.influence.map_or(0.0, |influence| self.mesh.extra_cost(influence, from, to))
        };
        dispatch!(set, simd => for face in &self.faces {
            let stride = face.nodes.len().div_ceil(LANES);
            let mut seen = Vec::with_capacity(stride * face.nodes.len());
            for (index, &node) in face.nodes.iter().enumerate() {
                let eye = face.point(index);
                face.look(simd, eye, #[inline(always)] |first, lanes, costs| {
                    seen.push(lanes);
                    // In a sharp nook a node may lie outside its face, so each must see the other.
                    let earlier = set_bits(lanes.into()).map(|lane| first + lane).take_while(|&other| other < index);
                    for other in earlier.filter(|&other| seen[other * stride + index / LANES] >> (index % LANES) & 1 == 1) {
                        let to = face.nodes[other];
                        if is_needed([node, to], face.point(other) - eye) {
                            // Each edge costs a little more, so that no path stops at the nodes that it merely passes.
                            let cost = costs[other - first] + face.cost * 2.0 * self.nudge as f32 + extra_cost([node, to]);
                            edges[usize::from(node)].push((to, cost));
                            edges[usize::from(to)].push((node, cost));
                        }
                    }
                });
            }
        });
        edges
    }
}

impl TileGraph {
    pub(super) fn new(set: InstructionSet, tile: TileNodes<'_>) -> Self {
        let mut leaving = tile.lines_of_sight(set);
        let TileNodes {
            influence,
            middle,
            nudge,
            face_of,
            faces,
            nodes,
            link_edges,
            gates,
            first_portals,
            ..
        } = tile;
        let (mut portals, mut points) = (Vec::new(), vec![[[0.0; LANES]; 2]; gates.len()]);
        let mut is_portal = vec![false; nodes.len()];
        for (index, (gate, &first)) in gates.iter().zip(&first_portals).enumerate() {
            for lane in set_bits(gate.lanes.into()) {
                let node = usize::from(first) + lane;
                portals.push((node as u16, index * LANES + lane));
                [points[index][0][lane], points[index][1][lane]] =
                    nodes[node].location.point.as_vec2().into();
                is_portal[node] = true;
            }
        }
        let arriving = (!link_edges.is_empty()).then(|| {
            let mut arriving = leaving.clone();
            for &(from, to, cost) in &link_edges {
                leaving[usize::from(from)].push((to, cost));
                arriving[usize::from(to)].push((from, cost));
            }
            arriving
        });
        let to_portals =
            Ways::new(set, arriving.as_ref().unwrap_or(&leaving), gates.len(), &portals);
        let from_portals = arriving.map(|_| Ways::new(set, &leaving, gates.len(), &portals));
        let table = PortalTable::new(gates, points, |portal, row| {
            let node = first_portals[portal / LANES] + (portal % LANES) as u16;
            row.copy_from_slice(from_portals.as_ref().unwrap_or(&to_portals).costs(node));
        });
        for (edges, &is_own_portal) in leaving.iter_mut().zip(&is_portal) {
            edges.retain(|&(to, _)| !is_own_portal && !is_portal[usize::from(to)]);
            edges.shrink_to_fit();
        }
        Self {
            is_influenced: influence.is_some(),
            table,
            middle,
            nudge,
            face_of,
            faces,
            nodes,
            first_portals,
            edges: leaving,
            to_portals,
            from_portals,
        }
    }

    /// The ways from nodes to portals, or for a goal those from portals to nodes.
    #[inline]
    pub(super) fn ways(&self, is_goal: bool) -> &Ways {
        self.from_portals.as_ref().filter(|_| is_goal).unwrap_or(&self.to_portals)
    }

    pub(super) fn node_of(&self, portal: usize) -> u16 {
        self.first_portals[portal / LANES] + (portal % LANES) as u16
    }

    /// Appends the nodes of the cheapest way from any of `starts` to any of `goals`, in reverse. Returns its cost and
    /// the work done.
    pub(super) fn connect(
        &self,
        [starts, goals]: [&Priced; 2],
        goal: DVec2,
        least: f32,
        way: &mut Vec<u32>,
    ) -> (f32, i64) {
        let mut labels = vec![(f32::INFINITY, u16::MAX, f32::INFINITY); self.nodes.len()];
        goals.iter().for_each(|&(node, cost)| labels[usize::from(node)].2 = cost);
        let (mut queue, mut best, mut work) = (BinaryHeap::new(), (f32::INFINITY, u16::MAX), 10);
        let (mut from, mut spent, mut edges) = (u16::MAX, 0.0, starts);
        loop {
            for &(node, step) in edges {
                let (label, cost) = (&mut labels[usize::from(node)], spent + step);
                if cost < label.0 {
                    (label.0, label.1) = (cost, from);
                    best = if cost + label.2 < best.0 { (cost + label.2, node) } else { best };
                    let key = cost
                        + least
                            * self.nodes[usize::from(node)].location.point.distance(goal) as f32;
                    if key < best.0 && !self.edges[usize::from(node)].is_empty() {
                        queue.push(Reverse((key.to_bits(), node)));
                    }
                }
            }
            work += 4 + edges.len() as i64 / 2;
            let Some(Reverse((_, node))) =
                queue.pop().filter(|Reverse((key, _))| f32::from_bits(*key) < best.0)
            else {
                break;
            };
            (from, spent, edges) =
                (node, labels[usize::from(node)].0, &self.edges[usize::from(node)]);
        }
        let nodes =
            std::iter::successors(Some(best.1), |&node| Some(labels.get(usize::from(node))?.1));
        way.extend(nodes.take_while(|&node| node != u16::MAX).map(u32::from));
        (best.0, work)
    }
}
