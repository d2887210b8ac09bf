//! From triangles to convex polygons, by removing edges (Hertel and Mehlhorn, 1983).

use std::cmp::Reverse;

use glam::DVec2;
use rustc_hash::FxHashMap;

/// The most corners of a polygon. Searches and point tests scan the corners, so more would cost
/// more than they save.
const MAX_CORNERS: usize = 12;
/// Radians by which rounding may have bent a straight angle inwards.
const COLLINEAR_TOLERANCE: f64 = 1e-9;

/// An edge as one of its two polygons sees it, linked counter-clockwise.
#[derive(Clone, Copy)]
struct HalfEdge {
    from: u32,
    previous: usize,
    next: usize,
    is_removed: bool,
}

/// Merges counter-clockwise triangles across their longest edges first, which leaves fat polygons
/// with short edges between them.
pub(super) fn merge(points: &[DVec2], triangles: &[[u32; 3]]) -> Vec<Vec<u32>> {
    let edge = |(at, &from): (usize, &u32)| {
        let first = at - at % 3;
        HalfEdge {
            from,
            previous: first + (at + 2) % 3,
            next: first + (at + 1) % 3,
            is_removed: false,
        }
    };
    let mut edges: Vec<HalfEdge> = triangles.as_flattened().iter().enumerate().map(edge).collect();
    let mut shared = shared_edges(&edges);
    shared.sort_by_cached_key(|pair| {
        let [from, to] = pair.map(|edge| points[edges[edge].from as usize]);
        Reverse(from.distance_squared(to).to_bits())
    });
    for [one, other] in shared {
        // The half-edges that would meet at each end of the edge.
        let joints = [(one, other), (other, one)].map(|(a, b)| (edges[a].previous, edges[b].next));
        let point = |edge: usize| points[edges[edge].from as usize];
        let is_convex = |(before, after): (usize, usize)| {
            let (a, b) = (point(after) - point(before), point(edges[after].next) - point(after));
            a.perp_dot(b) > -COLLINEAR_TOLERANCE * a.dot(b).max(0.0)
        };
        if joints.into_iter().all(is_convex)
            && ring(&edges, one).count() + ring(&edges, other).count() - 2 <= MAX_CORNERS
        {
            for (before, after) in joints {
                (edges[before].next, edges[after].previous) = (after, before);
            }
            (edges[one].is_removed, edges[other].is_removed) = (true, true);
        }
    }
    let is_first =
        |&first: &usize| !edges[first].is_removed && ring(&edges, first).all(|at| at >= first);
    let corners = |first| ring(&edges, first).map(|at| edges[at].from).collect();
    (0..edges.len()).filter(is_first).map(corners).collect()
}

/// The two half-edges of every edge that is no wall.
fn shared_edges(edges: &[HalfEdge]) -> Vec<[usize; 2]> {
    let (mut unpaired, mut shared) = (FxHashMap::default(), Vec::new());
    for (at, edge) in edges.iter().enumerate() {
        let to = edges[edge.next].from;
        if let Some(twin) = unpaired.remove(&(to, edge.from)) {
            shared.push([twin, at]);
        } else {
            unpaired.insert((edge.from, to), at);
        }
    }
    shared
}

/// The half-edges of one polygon.
fn ring(edges: &[HalfEdge], first: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), move |&at| Some(edges[at].next).filter(|&at| at != first))
}
