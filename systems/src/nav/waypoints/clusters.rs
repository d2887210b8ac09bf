//! Nested dissection of a graph into clusters. Each cluster has a separator: nodes without which it
//! falls in two.

use std::ops::Range;

use glam::Vec2;

use super::WaypointGraph;

/// A cluster of up to this many nodes is not split: all its nodes are its separator.
const MAX_UNSPLIT: usize = 4;
/// The directions across which a cut is tried, and the percentages of the nodes before it.
const DIRECTIONS: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::ONE, Vec2::new(1.0, -1.0)];
const PERCENTAGES: [usize; 5] = [50, 45, 55, 40, 60];

#[derive(Debug)]
pub(super) struct Cluster {
    /// The cluster that this one lies in, which comes earlier. The first cluster is its own parent.
    pub parent: u32,
    /// The indices of the separator's nodes in the chain of all separators, from the outermost
    /// inwards.
    pub depths: Range<u32>,
    pub separator: Vec<u32>,
}

/// The clusters, each followed by all the clusters within it. Every node is in one separator.
pub(super) fn split(graph: &WaypointGraph) -> Vec<Cluster> {
    let mut pairs: Vec<[u32; 2]> =
        graph.edges().iter().map(|edge| [edge.from.min(edge.to), edge.from.max(edge.to)]).collect();
    pairs.sort_unstable();
    pairs.dedup();
    let count = graph.points().len();
    let mut finder = SeparatorFinder { ranks: vec![0; count], crossings: vec![0; count] };
    let mut sides = vec![None; count];
    let mut clusters = Vec::new();
    let mut open = vec![(0, 0, graph.nodes().collect::<Vec<_>>(), pairs)];
    while let Some((parent, depth, nodes, pairs)) = open.pop() {
        let (separator, halves) = if nodes.len() > MAX_UNSPLIT {
            finder.best_cut(graph.points(), nodes, &pairs)
        } else {
            (nodes, Default::default())
        };
        for (side, half) in halves.iter().enumerate() {
            half.iter().for_each(|&node| sides[node as usize] = Some(side));
        }
        separator.iter().for_each(|&node| sides[node as usize] = None);
        let depths = depth..depth + separator.len() as u32;
        for (side, mut half) in halves.into_iter().enumerate() {
            let is_inside = |node: &u32| sides[*node as usize] == Some(side);
            half.retain(is_inside);
            if !half.is_empty() {
                let inner = pairs.iter().copied().filter(|pair| pair.iter().all(is_inside));
                open.push((clusters.len() as u32, depths.end, half, inner.collect()));
            }
        }
        clusters.push(Cluster { parent, depths, separator });
    }
    clusters
}

/// Scratch arrays, indexed by node, for trying cuts.
struct SeparatorFinder {
    /// Each node's rank along the direction being tried.
    ranks: Vec<usize>,
    /// The number of each node's edges that cross the cut; 0 between cuts.
    crossings: Vec<u32>,
}

impl SeparatorFinder {
    /// The smallest separator found for the sizes of its halves, and the two halves, which still
    /// include it.
    fn best_cut(
        &mut self,
        points: &[Vec2],
        mut nodes: Vec<u32>,
        pairs: &[[u32; 2]],
    ) -> (Vec<u32>, [Vec<u32>; 2]) {
        let mut best = (Vec::new(), Default::default());
        let mut least = f64::INFINITY;
        for direction in DIRECTIONS {
            let level = |node: u32| points[node as usize].dot(direction);
            nodes.sort_unstable_by(|&a, &b| level(a).total_cmp(&level(b)).then(a.cmp(&b)));
            nodes.iter().enumerate().for_each(|(rank, &node)| self.ranks[node as usize] = rank);
            for percentage in PERCENTAGES {
                let (before, after) = nodes.split_at(nodes.len() * percentage / 100);
                let separator = self.separator(pairs, before.len());
                let score = separator.len() as f64 / (before.len() as f64 * after.len() as f64);
                if score < least {
                    (least, best) = (score, (separator, [before.to_vec(), after.to_vec()]));
                }
            }
        }
        best
    }

    /// A small set of nodes that includes an end of every edge across the cut before `rank`.
    fn separator(&mut self, pairs: &[[u32; 2]], rank: usize) -> Vec<u32> {
        let is_before = |node: u32| self.ranks[node as usize] < rank;
        let crossing = pairs.iter().filter(|&&[a, b]| is_before(a) != is_before(b));
        let crossing: Vec<[u32; 2]> = crossing.copied().collect();
        crossing.as_flattened().iter().for_each(|&node| self.crossings[node as usize] += 1);
        let merit = |node: u32| (self.crossings[node as usize], is_before(node));
        let mut choices: Vec<_> = crossing
            .iter()
            .map(|&[a, b]| if merit(a) > merit(b) { [a, b] } else { [b, a] })
            .collect();
        choices.sort_by_key(|&[node, _]| std::cmp::Reverse(merit(node)));
        let mut separator = Vec::new();
        for [node, other] in choices {
            // A count of 0 marks a node that has been taken.
            if self.crossings[node as usize] > 0 && self.crossings[other as usize] > 0 {
                self.crossings[node as usize] = 0;
                separator.push(node);
            }
        }
        crossing.as_flattened().iter().for_each(|&node| self.crossings[node as usize] = 0);
        separator
    }
}
