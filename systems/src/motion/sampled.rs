//! Velocity obstacles (Fiorini and Shiller, 1998) and reciprocal ones (van den Berg, Lin and
//! Manocha, 2008). What they allow is not convex, so a fixed fan of velocities is tried.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::half_planes::{HalfPlane, Pair};
use super::neighbourhood::Agents;
use crate::math::lanes::{Floats, Vectors, max};

/// The tangents of half of each angle that is tried, to the right and then to the left.
const TURNS: [f32; 8] = [0.03, 0.07, 0.12, 0.2, 0.32, 0.55, 1.0, 2.4];
/// The shares of the preferred speed that are tried.
const PACES: [f32; 3] = [1.0, 0.65, 0.3];
/// A collision this many seconds ahead is as bad as missing the preferred velocity by the top speed.
const CAUTION: f32 = 1.0;
/// The price of a turn to the left, as a share of the top speed, so that two who meet pass.
const KEEP_RIGHT: f32 = 0.02;

/// The velocity for which the sum of its distance from `preferred` and the urgency of the first
/// collision is least. If `is_reciprocal`, each counts on the other for its share.
#[simd]
pub(super) fn sample<S: Simd>(
    simd: S,
    agents: &Agents<'_, S>,
    (pairs, walls): (&[Pair<S>], &[HalfPlane<S>]),
    preferred: Vectors<S>,
    horizon: f32,
    is_reciprocal: bool,
) -> Vectors<S> {
    let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
    let (mut best, mut least) = (preferred, Floats::splat(simd, f32::MAX));
    let per_speed = one / agents.max_speed;
    for (forward, leftward) in fan() {
        let velocity = preferred * forward + preferred.perp() * leftward;
        let price = if leftward > 0.0 { KEEP_RIGHT } else { 0.0 };
        let mut cost = (velocity - preferred).length() * per_speed + price;
        if !(cost.simd_lt(least) & agents.moving).any_true() {
            continue;
        }
        let mut soonest = Floats::splat(simd, 1.0 / horizon);
        for pair in pairs {
            let change = velocity - agents.velocity;
            let shares = pair.duty.simd_lt(1.0).select(one + f32::from(is_reciprocal), one);
            let closing = pair.closing + change * shares;
            // Bodies that overlap count as all but touching.
            let radii2 = pair.radii * pair.radii;
            let clear = max(pair.offset.dot(pair.offset) - radii2, radii2 * 0.02);
            let toward = pair.offset.dot(closing);
            let discriminant = toward * toward - closing.dot(closing) * clear;
            let per_time = (toward + max(discriminant, zero).sqrt()) / clear;
            let hits = pair.is_heeded() & discriminant.simd_gt(0.0) & per_time.simd_gt(soonest);
            soonest = hits.select(per_time, soonest);
        }
        cost += (soonest - 1.0 / horizon) * CAUTION;
        for wall in walls {
            cost += max(wall.violation(velocity), zero) * per_speed * 4.0;
        }
        let is_better = cost.simd_lt(least);
        (best, least) = (velocity.where_else(is_better, best), is_better.select(cost, least));
    }
    best
}

/// The velocities to try, as shares of the preferred one along it and to its left.
#[inline(always)]
fn fan() -> impl Iterator<Item = (f32, f32)> {
    let tangents =
        [0.0].into_iter().chain(TURNS.into_iter().flat_map(|tangent| [-tangent, tangent]));
    let ways =
        tangents.map(|half| [1.0 - half * half, 2.0 * half].map(|part| part / (1.0 + half * half)));
    let paced = PACES
        .into_iter()
        .flat_map(move |pace| ways.clone().map(move |[x, y]| (x * pace, y * pace)));
    paced.chain([(0.0, 0.0)])
}
