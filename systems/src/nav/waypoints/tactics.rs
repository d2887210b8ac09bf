//! Hops that close in on an enemy, or take cover from it.

use glam::Vec2;

use super::graph::MIN_COST_PER_METRE;
use super::next_hops::NO_HOP;
use super::path_trees::tree_towards;
use super::{NextHops, WaypointGraph};
use crate::search::Search;

/// The most pairs of nodes within range of each other. A pair takes up to 12 bytes.
const MAX_PAIRS: usize = 1 << 24;

/// Tables of attack and retreat. A node is exposed to an enemy's node if it is that node, or has
/// it in sight and within range. With a still enemy, hops never come back to a node.
#[derive(Clone, Debug)]
pub struct Tactics {
    hops: NextHops,
    points: Vec<Vec2>,
    /// The threat of an enemy at each node.
    threats: Vec<Threat>,
}

#[derive(Clone, Debug)]
struct Threat {
    /// The exposed nodes in order, each with its hop of retreat, which is the node itself if it is
    /// cornered.
    exposed: Box<[(u32, u32)]>,
    /// In a small graph, each node's hop of attack.
    attacks: Box<[u16]>,
    /// In a large graph, the exposed nodes that an edge leads to from cover.
    entrances: Box<[u32]>,
}

impl Threat {
    fn retreat(&self, node: u32) -> Option<u32> {
        let at = self.exposed.binary_search_by_key(&node, |exposed| exposed.0).ok()?;
        Some(self.exposed[at].1)
    }
}

impl Tactics {
    /// `hops` are those of `graph`. `sees` is called with the positions of a node and of an enemy's
    /// node, in that order, for each pair within `range` metres.
    pub fn new(
        graph: &WaypointGraph,
        hops: &NextHops,
        sees: impl Fn(Vec2, Vec2) -> bool,
        range: f32,
    ) -> Result<Self, &'static str> {
        let points = graph.points();
        if hops.node_count() != points.len() {
            return Err("the next-hop tables are those of another graph");
        }
        if range.is_nan() || range < 0.0 {
            return Err("the range is negative or not a number");
        }
        let (mut search, reversed) = (Search::default(), graph.reversed());
        let (mut threats, mut pairs) = (Vec::new(), 0);
        // For each node, the last enemy that it was exposed to, and its retreat from that enemy.
        let (mut exposed_to, mut retreats) = (vec![None; points.len()], vec![None; points.len()]);
        for (&place, enemy) in points.iter().zip(0..) {
            let mut exposed = vec![enemy];
            graph.visit_nearest(place, |node| {
                let point = points[node as usize];
                let is_in_range = point.distance(place) <= range;
                pairs += usize::from(is_in_range);
                exposed
                    .extend((is_in_range && node != enemy && sees(point, place)).then_some(node));
                is_in_range
            });
            if pairs > MAX_PAIRS {
                return Err("over 16 million pairs of waypoints are in range; shorten the range");
            }
            exposed.sort_unstable();
            for &node in &exposed {
                (exposed_to[node as usize], retreats[node as usize]) = (Some(enemy), None);
            }
            let is_exposed = |node: u32| exposed_to[node as usize] == Some(enemy);

            let ends = exposed.iter().flat_map(|&node| graph.edges_from(node)).map(|edge| edge.to);
            let cover = ends.filter(|&node| !is_exposed(node));
            let admits = |from, to| is_exposed(from) && to != enemy;
            for visit in tree_towards(&mut search, &reversed, cover, admits) {
                retreats[visit.state as usize] = Some(visit.parent_state);
            }
            let retreat = |node: u32| {
                retreats[node as usize].unwrap_or_else(|| farthest_hop(graph, hops, node, enemy))
            };

            let (mut attacks, mut entrances) = (Vec::new(), Vec::new());
            if hops.hub_labels().is_some() {
                let is_entrance = |node: &&u32| {
                    reversed.edges_from(**node).iter().any(|edge| !is_exposed(edge.to))
                };
                entrances.extend(exposed.iter().filter(is_entrance));
            } else {
                attacks.resize(points.len(), NO_HOP);
                for visit in tree_towards(&mut search, &reversed, exposed.clone(), |_, _| true) {
                    attacks[visit.state as usize] = visit.parent_state as u16;
                }
            }
            let exposed = exposed.iter().map(|&node| (node, retreat(node))).collect();
            threats.push(Threat { exposed, attacks: attacks.into(), entrances: entrances.into() });
        }
        Ok(Self { hops: hops.clone(), points: points.to_vec(), threats })
    }

    /// The next hop towards the exposed node that is nearest by path; `own` if `own` is exposed.
    /// `None` if no exposed node can be reached, or a node does not exist.
    pub fn attack(&self, own: u32, enemy: u32) -> Option<u32> {
        let (threat, place) = (self.threats.get(enemy as usize)?, self.points.get(own as usize)?);
        let Some(hub_labels) = self.hops.hub_labels() else {
            return Some(threat.attacks[own as usize]).filter(|&hop| hop != NO_HOP).map(u32::from);
        };
        if threat.retreat(own).is_some() {
            return Some(own);
        }
        let (mut least, mut nearest) = (f64::INFINITY, None);
        for &entrance in &threat.entrances {
            // The second factor outweighs all rounding, so that no nearer entrance is skipped.
            let per_metre = MIN_COST_PER_METRE * MIN_COST_PER_METRE;
            if f64::from(place.distance(self.points[entrance as usize]) * per_metre) < least
                && let Some(cost) = hub_labels.cost(own, entrance).filter(|&cost| cost < least)
            {
                (least, nearest) = (cost, Some(entrance));
            }
        }
        hub_labels.next(own, nearest?)
    }

    /// The next hop towards the nearest node in cover, by a path that does not enter the enemy's
    /// node; `own` if `own` is in cover. Without such a path, the neighbour that is farthest from
    /// the enemy by path. `None` if that neighbour is no farther than `own`, or a node does not
    /// exist.
    pub fn retreat(&self, own: u32, enemy: u32) -> Option<u32> {
        match self.threats.get(enemy as usize)?.retreat(own) {
            Some(hop) => (hop != own).then_some(hop),
            None => ((own as usize) < self.points.len()).then_some(own),
        }
    }

    /// The memory that the tables take, apart from the next hops that they share.
    pub fn bytes(&self) -> usize {
        let held = |Threat { exposed, attacks, entrances }: &Threat| {
            size_of_val(&**exposed) + size_of_val(&**attacks) + size_of_val(&**entrances)
        };
        let fixed = size_of_val(&self.points[..]) + size_of_val(&self.threats[..]);
        fixed + self.threats.iter().map(held).sum::<usize>()
    }
}

/// Of `own` and its neighbours, the first that is farthest from the enemy by path.
fn farthest_hop(graph: &WaypointGraph, hops: &NextHops, own: u32, enemy: u32) -> u32 {
    let with_cost = |node: u32| (hops.cost(enemy, node).unwrap_or(f32::INFINITY), node);
    let neighbours = graph.edges_from(own).iter().map(|edge| with_cost(edge.to));
    neighbours.fold(with_cost(own), |best, other| if other.0 > best.0 { other } else { best }).1
}
