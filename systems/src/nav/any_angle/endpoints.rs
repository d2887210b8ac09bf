//! Moving a search's start and goal off edges and corners, so that the search needs no special
//! cases for them.

use glam::DVec2;

use crate::math::geometry::nearest_on_segment;
use crate::nav::polygons::{Corner, edges};

/// How far inside its polygon an endpoint is moved, in metres: some 30 rounding steps of a
/// coordinate at the edge of the largest map.
const MARGIN: f64 = 1e-9;

/// `point` if it is strictly inside the polygon, or else a point inside that is next to it.
pub(super) fn move_inside(corners: &[Corner], point: DVec2) -> DVec2 {
    let sides = edges(corners).map(|(from, to)| (from.point, to.point));
    let depth = |(from, to): (DVec2, DVec2), point: DVec2| {
        (to - from).perp_dot(point - from) / from.distance(to)
    };
    if sides.clone().all(|side| depth(side, point) >= MARGIN) {
        return point;
    }
    let on_sides = sides.clone().map(|(from, to)| nearest_on_segment(from, to, point));
    let nearest = on_sides
        .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
        .unwrap_or(point);
    let inwards =
        corners.iter().map(|corner| corner.point - nearest).sum::<DVec2>() / corners.len() as f64;
    let room = sides.map(|side| depth(side, nearest + inwards)).fold(f64::INFINITY, f64::min);
    nearest + inwards * (MARGIN / room.max(MARGIN))
}
