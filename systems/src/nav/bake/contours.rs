//! Simplifying the stepped boundary of a region into a contour.

use glam::IVec2;

use super::regions::{BoundaryEdge, Neighbour};

/// The most cells by which a contour may deviate from a wall, and from a border between regions, at
/// each level of precision from coarse to exact.
pub(super) const TOLERANCES: [[f64; 2]; 4] =
    [[1.3, f64::INFINITY], [1.3, 3.0], [0.8, 0.8], [0.0, 0.0]];

/// The indices, in order, of the edges of `ring` at which the simplified contour has a corner
/// (Douglas-Peucker). `precision` has an index into [`TOLERANCES`] for each region. Two regions
/// give the border between them the same corners.
pub(super) fn simplify(ring: &[BoundaryEdge], region: usize, precision: &[usize]) -> Vec<usize> {
    let count = ring.len();
    let changes = |&at: &usize| ring[at].neighbour != ring[(at + count - 1) % count].neighbour;
    let mut fixed: Vec<usize> = (0..count).filter(changes).collect();
    if fixed.is_empty() {
        let key = |&at: &usize| ring[at].start().to_array();
        fixed.extend((0..count).min_by_key(key).into_iter().chain((0..count).max_by_key(key)));
        fixed.sort_unstable();
    }
    let mut corners = fixed.clone();
    let mut segments: Vec<[usize; 2]> = fixed.windows(2).map(|pair| [pair[0], pair[1]]).collect();
    segments.push([fixed[fixed.len() - 1], fixed[0] + count]);
    let point = |at: usize| ring[at % count].start();
    while let Some([from, to]) = segments.pop() {
        let tolerance = match ring[from % count].neighbour {
            Neighbour::Region(other) => TOLERANCES[precision[region].max(precision[other])][1],
            _ => TOLERANCES[precision[region]][0],
        };
        // Ties break by position, so that the regions on both sides of a border choose alike.
        let farthest = (from + 1..to)
            .map(|at| (squared_distance(point(at), point(from), point(to)), at))
            .max_by_key(|&(squared, at)| (squared.to_bits(), point(at).to_array()));
        if let Some((_, at)) = farthest.filter(|&(squared, _)| squared > tolerance * tolerance) {
            corners.push(at % count);
            segments.extend([[from, at], [at, to]]);
        }
    }
    corners.sort_unstable();
    corners
}

/// The squared distance from `point` to the segment between `a` and `b`. Swapping the ends gives
/// the same bits.
fn squared_distance(point: IVec2, a: IVec2, b: IVec2) -> f64 {
    if (point - a).dot(b - a) <= 0 || (point - b).dot(a - b) <= 0 {
        return point.distance_squared(a).min(point.distance_squared(b)).into();
    }
    let height = f64::from(turn(a, b, point));
    height * height / f64::from(a.distance_squared(b))
}

/// Twice the area of a triangle, positive if it runs counter-clockwise.
pub(super) fn turn(a: IVec2, b: IVec2, c: IVec2) -> i32 {
    (b - a).perp_dot(c - a)
}

/// Twice the area of a polygon, positive if it runs counter-clockwise.
pub(super) fn twice_area(points: &[IVec2]) -> i64 {
    points.windows(2).map(|pair| i64::from(turn(points[0], pair[0], pair[1]))).sum()
}

/// Whether `points` run counter-clockwise round an area, and no edge touches another.
pub(super) fn is_simple(points: &[IVec2]) -> bool {
    let count = points.len();
    let edge = |at: usize| (points[at], points[(at + 1) % count]);
    let straddles = |(a, b), (c, d)| turn(a, b, c).signum() * turn(a, b, d).signum() < 0;
    let touches = |at: usize, other: usize| {
        let ((a, b), point) = (edge(at), points[other]);
        let lies_on = turn(a, b, point) == 0 && (a - point).dot(b - point) <= 0;
        lies_on && other != at && other != (at + 1) % count
            || straddles(edge(at), edge(other)) && straddles(edge(other), edge(at))
    };
    twice_area(points) > 0 && (0..count).all(|at| (0..count).all(|other| !touches(at, other)))
}
