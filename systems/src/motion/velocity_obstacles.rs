//! Velocity obstacles (Fiorini and Shiller, 1998) and reciprocal ones (van den Berg, Lin and Manocha, 2008).
//! The velocities that they allow are not a convex set, so a fixed fan of velocities is sampled.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::half_planes::{HalfPlane, NeighbourPair};
use super::neighbourhood::ClusterAgents;
use crate::math::lanes::{Floats, Vectors, max};

/// The tangents of half of each angle that is tried, to the right and then to the left.
const TURNS: [f32; 8] = [0.03, 0.07, 0.12, 0.2, 0.32, 0.55, 1.0, 2.4];
/// The fractions of the preferred speed that are tried.
const PACES: [f32; 3] = [1.0, 0.65, 0.3];
/// A collision this many seconds ahead costs as much as missing the preferred velocity by the top speed.
const COLLISION_WEIGHT: f32 = 1.0;
/// The cost of a turn to the left, as a fraction of the top speed, so that two agents that meet head on both
/// turn right.
const KEEP_RIGHT: f32 = 0.02;

/// The sampled velocity with the least cost: its distance from `preferred` plus the urgency of its first
/// collision. If `is_reciprocal`, each agent expects the other to do its share.
#[simd]
pub(super) fn best_sampled_velocity<S: Simd>(
    simd: S,
    agents: &ClusterAgents<'_, S>,
    (pairs, walls): (&[NeighbourPair<S>], &[HalfPlane<S>]),
    preferred: Vectors<S>,
    horizon: f32,
    is_reciprocal: bool,
) -> Vectors<S> {
    let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
    let (mut best, mut least_cost) = (preferred, Floats::splat(simd, f32::MAX));
    let inverse_speed = one / agents.max_speed;
    for (forward, leftward) in fan() {
        let velocity = preferred * forward + preferred.perp() * leftward;
        let turn_cost = if leftward > 0.0 { KEEP_RIGHT } else { 0.0 };
        let mut cost = (velocity - preferred).length() * inverse_speed + turn_cost;
        if !(cost.simd_lt(least_cost) & agents.moving).any_true() {
            continue;
        }
        let mut max_inverse_time = Floats::splat(simd, 1.0 / horizon);
        for pair in pairs {
            let change = velocity - agents.velocity;
            let shares =
                pair.responsibility.simd_lt(1.0).select(one + f32::from(is_reciprocal), one);
            let relative_velocity = pair.relative_velocity + change * shares;
            // Bodies that overlap count as almost touching.
            let combined_radius2 = pair.combined_radius * pair.combined_radius;
            let clear = max(pair.distance2 - combined_radius2, combined_radius2 * 0.02);
            let toward = pair.offset.dot(relative_velocity);
            let discriminant = toward * toward - relative_velocity.dot(relative_velocity) * clear;
            let inverse_time = (toward + max(discriminant, zero).sqrt()) / clear;
            let hits = pair.is_avoided()
                & discriminant.simd_gt(0.0)
                & inverse_time.simd_gt(max_inverse_time);
            max_inverse_time = hits.select(inverse_time, max_inverse_time);
        }
        cost += (max_inverse_time - 1.0 / horizon) * COLLISION_WEIGHT;
        for wall in walls {
            cost += max(wall.violation(velocity), zero) * inverse_speed * 4.0;
        }
        let is_better = cost.simd_lt(least_cost);
        (best, least_cost) =
            (velocity.where_else(is_better, best), is_better.select(cost, least_cost));
    }
    best
}

/// The velocities to try, as multiples of the preferred velocity and of its left perpendicular.
#[inline(always)]
fn fan() -> impl Iterator<Item = (f32, f32)> {
    let tangents =
        [0.0].into_iter().chain(TURNS.into_iter().flat_map(|tangent| [-tangent, tangent]));
    let directions =
        tangents.map(|half| [1.0 - half * half, 2.0 * half].map(|part| part / (1.0 + half * half)));
    let scaled = PACES
        .into_iter()
        .flat_map(move |pace| directions.clone().map(move |[x, y]| (x * pace, y * pace)));
    scaled.chain([(0.0, 0.0)])
}
