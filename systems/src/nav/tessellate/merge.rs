//! From triangles to convex polygons, by removing edges (Hertel and Mehlhorn, 1983).

use std::cmp::Reverse;

use glam::DVec2;
use rustc_hash::FxHashMap;

/// The most corners of a polygon. Searches and point tests scan the corners, so more would cost
/// more than they save.
const MAX_CORNERS: usize = 12;
/// Radians by which rounding may have bent a straight angle inwards.
const STRAIGHT: f64 = 1e-9;

/// An edge as one of its two polygons sees it, linked counter-clockwise.
#[derive(Clone, Copy)]
struct Side {
    from: u32,
    previous: usize,
    next: usize,
    is_spent: bool,
}

/// Merges counter-clockwise triangles across their longest edges first, which leaves fat polygons
/// with short edges between them.
pub(super) fn merge(points: &[DVec2], triangles: &[[u32; 3]]) -> Vec<Vec<u32>> {
    let side = |(at, &from): (usize, &u32)| {
        let first = at - at % 3;
        Side { from, previous: first + (at + 2) % 3, next: first + (at + 1) % 3, is_spent: false }
    };
    let mut sides: Vec<Side> = triangles.as_flattened().iter().enumerate().map(side).collect();
    let mut shared = shared_edges(&sides);
    shared.sort_by_cached_key(|pair| {
        let [from, to] = pair.map(|side| points[sides[side].from as usize]);
        Reverse(from.distance_squared(to).to_bits())
    });
    for [one, other] in shared {
        // The half-edges that would meet at each end of the edge.
        let joints = [(one, other), (other, one)].map(|(a, b)| (sides[a].previous, sides[b].next));
        let point = |side: usize| points[sides[side].from as usize];
        let is_convex = |(before, after): (usize, usize)| {
            let (a, b) = (point(after) - point(before), point(sides[after].next) - point(after));
            a.perp_dot(b) > -STRAIGHT * a.dot(b).max(0.0)
        };
        if joints.into_iter().all(is_convex)
            && ring(&sides, one).count() + ring(&sides, other).count() - 2 <= MAX_CORNERS
        {
            for (before, after) in joints {
                (sides[before].next, sides[after].previous) = (after, before);
            }
            (sides[one].is_spent, sides[other].is_spent) = (true, true);
        }
    }
    let leads =
        |&first: &usize| !sides[first].is_spent && ring(&sides, first).all(|at| at >= first);
    let corners = |first| ring(&sides, first).map(|at| sides[at].from).collect();
    (0..sides.len()).filter(leads).map(corners).collect()
}

/// The two half-edges of every edge that is no wall.
fn shared_edges(sides: &[Side]) -> Vec<[usize; 2]> {
    let (mut unpaired, mut shared) = (FxHashMap::default(), Vec::new());
    for (at, side) in sides.iter().enumerate() {
        let to = sides[side.next].from;
        if let Some(twin) = unpaired.remove(&(to, side.from)) {
            shared.push([twin, at]);
        } else {
            unpaired.insert((side.from, to), at);
        }
    }
    shared
}

/// The half-edges of one polygon.
fn ring(sides: &[Side], first: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), move |&at| Some(sides[at].next).filter(|&at| at != first))
}
