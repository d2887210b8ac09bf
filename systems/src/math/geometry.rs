//! Segments and convex outlines, in double precision.

use std::hint::select_unpredictable;

use glam::{DVec2, Vec2};

/// Pairs each item of a closed ring with the next, and the last with the first.
#[inline(always)]
pub fn edges<T>(ring: &[T]) -> impl Iterator<Item = (&T, &T)> + Clone {
    (0..ring.len()).map(|at| (&ring[at], &ring[if at + 1 == ring.len() { 0 } else { at + 1 }]))
}

/// The point of the segment from `a` to `b` that is nearest `point`.
#[inline]
pub fn nearest_on_segment(a: DVec2, b: DVec2, point: DVec2) -> DVec2 {
    let (along, length2) = ((point - a).dot(b - a), a.distance_squared(b));
    // Which case holds is hard to predict, and a missed branch costs more than the division.
    let within = select_unpredictable(along >= length2, b, a + (b - a) * (along / length2));
    select_unpredictable(along <= 0.0, a, within)
}

/// Whether two segments come within `reach` of each other.
#[inline]
pub fn segments_within([a, b]: [DVec2; 2], [c, d]: [DVec2; 2], reach: f64) -> bool {
    if (a.min(b) - reach).cmpgt(c.max(d)).any() || (a.max(b) + reach).cmplt(c.min(d)).any() {
        return false;
    }
    let straddles = |a: DVec2, b: DVec2, c: DVec2, d: DVec2| {
        (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0
    };
    let is_near =
        |a, b, point| nearest_on_segment(a, b, point).distance_squared(point) <= reach * reach;
    straddles(a, b, c, d) && straddles(c, d, a, b)
        || is_near(a, b, c)
        || is_near(a, b, d)
        || is_near(c, d, a)
        || is_near(c, d, b)
}

/// Cuts a segment down to where `depth`, a linear function of the point, is not negative.
#[inline]
pub fn clip([a, b]: [DVec2; 2], depth: impl Fn(DVec2) -> f64) -> Option<[DVec2; 2]> {
    let (at_a, at_b) = (depth(a), depth(b));
    let crossing = || a + (b - a) * (at_a / (at_a - at_b));
    match (at_a >= 0.0, at_b >= 0.0) {
        (true, true) => Some([a, b]),
        (true, false) => Some([a, crossing()]),
        (false, true) => Some([crossing(), b]),
        (false, false) => None,
    }
}

/// The least and greatest x of a convex outline, or of a segment, between two values of y.
pub fn x_range(outline: &[DVec2], bottom: f64, top: f64) -> Option<(f64, f64)> {
    let within = |(&a, &b): (&DVec2, &DVec2)| {
        clip(clip([a, b], |point| point.y - bottom)?, |point| top - point.y)
    };
    let ends = edges(outline).filter_map(within).flatten().map(|end| (end.x, end.x));
    ends.reduce(|(low, high), (x, _)| (low.min(x), high.max(x)))
}

/// The low and high corners of the bounding box of `points`.
pub fn bounds(points: impl IntoIterator<Item = DVec2>) -> (DVec2, DVec2) {
    let none = (DVec2::INFINITY, DVec2::NEG_INFINITY);
    points.into_iter().fold(none, |(low, high), point| (low.min(point), high.max(point)))
}

/// Whether two counter-clockwise convex outlines overlap by more than `depth`.
pub fn overlap(first: &[DVec2], second: &[DVec2], depth: f64) -> bool {
    let is_separated = |by: &[DVec2], other: &[DVec2]| {
        edges(by).any(|(&a, &b)| {
            let least = depth * a.distance(b);
            other.iter().all(|&point| (b - a).perp_dot(point - a) <= least)
        })
    };
    !is_separated(first, second) && !is_separated(second, first)
}

/// The convex hull, counter-clockwise and without straight corners.
pub fn hull(mut points: Vec<DVec2>) -> Vec<DVec2> {
    points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut ring: Vec<DVec2> = Vec::new();
    for _ in ["lower", "upper"] {
        let first = ring.len();
        for &point in &points {
            while let [.., a, b] = ring[first..]
                && (b - a).perp_dot(point - b) <= 1e-12
            {
                ring.pop();
            }
            ring.push(point);
        }
        ring.pop();
        points.reverse();
    }
    ring
}

/// The multiples of a `step` at which a point enters and leaves a disc whose centre is at an `offset` from it; `None` if
/// its line misses. Without a step they are infinite.
#[inline]
pub fn sweep_through_disc(offset: Vec2, step: Vec2, radius: f32) -> Option<[f32; 2]> {
    let length = step.length();
    if length == 0.0 {
        return (offset.length() <= radius).then_some([f32::NEG_INFINITY, f32::INFINITY]);
    }
    let (along, aside) = (offset.dot(step) / length, offset.perp_dot(step) / length);
    let half_chord2 = radius * radius - aside * aside;
    (half_chord2 >= 0.0)
        .then(|| [-1.0, 1.0].map(|sign| (along + sign * half_chord2.sqrt()) / length))
}
