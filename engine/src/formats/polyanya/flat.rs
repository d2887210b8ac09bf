//! Removing polygons without area, so that their neighbours meet directly.

use throng_systems::math::DVec2;
use throng_systems::nav::polygons::{WALL, edges};

use super::{MAX_CORNERS, Ring};

/// A polygon is flat if twice its area over its length squared is in this range. Rounding can invert a flat
/// polygon, so the range reaches further below zero. A thin polygon of positive area is sound as it is.
const FLATNESS: std::ops::RangeInclusive<f64> = -1e-6..=1e-12;

/// Empties each flat ring, and gives its corners to the polygons on either side.
pub(super) fn dissolve_flat_polygons(points: &[DVec2], rings: &mut [Ring]) {
    for polygon in 0..rings.len() {
        if let Some(direction) = direction_if_flat(points, &rings[polygon]) {
            let along = |vertex: u32| points[vertex as usize].dot(direction);
            dissolve(polygon as u32, rings, along);
        }
    }
}

fn direction_if_flat(points: &[DVec2], ring: &Ring) -> Option<DVec2> {
    let origin = points[ring.first()?.0 as usize];
    let offset = |corner: &(u32, u32)| points[corner.0 as usize] - origin;
    let longest =
        ring.iter().map(offset).max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    let twice_area: f64 = edges(ring).map(|(from, to)| offset(from).perp_dot(offset(to))).sum();
    // The limit bounds the work that a long run of flat polygons can cause.
    let is_small = ring.len() <= MAX_CORNERS as usize;
    (is_small && FLATNESS.contains(&(twice_area / longest.length_squared()))).then_some(longest)
}

/// `along` orders the vertices on the polygon's line.
fn dissolve(polygon: u32, rings: &mut [Ring], along: impl Fn(u32) -> f64) {
    let ring = std::mem::take(&mut rings[polygon as usize]);
    let order = |a: &u32, b: &u32| along(*a).total_cmp(&along(*b)).then(a.cmp(b));
    let mut stops: Vec<u32> = ring.iter().map(|corner| corner.0).collect();
    stops.sort_by(order);
    stops.dedup();
    let index_of = |vertex: u32| stops.partition_point(|stop| order(stop, &vertex).is_lt());
    // Between each stop and the next: the neighbours across the rising and the falling edge.
    let (mut rising, mut falling) = (vec![WALL; stops.len()], vec![WALL; stops.len()]);
    for (&(from, across), &(to, _)) in edges(&ring) {
        let (from, to) = (index_of(from), index_of(to));
        if from < to { &mut rising[from..to] } else { &mut falling[to..from] }.fill(across);
    }
    for (&(from, across), &(to, _)) in edges(&ring) {
        let Some(neighbour) = rings.get_mut(across as usize) else { continue };
        let twin = edges(neighbour).position(|(a, b)| *a == (to, polygon) && b.0 == from);
        let Some(twin) = twin else { continue };
        let (from, to) = (index_of(from), index_of(to));
        let pieces: Ring = if from < to {
            (from..to).rev().map(|at| (stops[at + 1], falling[at])).collect()
        } else {
            (to..from).map(|at| (stops[at], rising[at])).collect()
        };
        neighbour.splice(twin..=twin, pieces);
    }
}
