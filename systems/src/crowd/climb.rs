//! The part of steering that leaves the ground: links and flight.

use super::{Crossing, VerticalState};
use crate::math::{Vec2, Vec3};
use crate::nav::Terrain;
use crate::spatial::Storey;

/// Seconds for which an agent heeds those at the heights that it is climbing to; at least a step.
const CLIMB_HORIZON: f32 = 1.0;

/// Where an agent on a link heads for, and how fast.
#[inline]
pub fn along_link(
    crossing: Crossing,
    position: Vec2,
    vertical: &VerticalState,
    max_speed: f32,
    pace: f32,
) -> (Vec3, f32) {
    let mut point = crossing.to;
    if crossing.waited > 0.0 && vertical.climb == 0.0 && (point.z - vertical.height).abs() > 0.1 {
        // Somebody is above or below it, so it looks for room further out.
        point += (position - point.truncate()).normalize_or(Vec2::X).extend(0.0) * 100.0;
    }
    // One that is told to stop still has to get off.
    (point, max_speed * if pace > 0.0 { pace } else { 1.0 })
}

/// The heights at which an agent meets others. One that flies or is on a link, bound for a `height`
/// that is a `level` distance away, spends part of its `speed` on climbing.
#[inline]
pub fn storey(
    terrain: &Terrain,
    vertical: &mut VerticalState,
    radius: f32,
    (level, height): (f32, f32),
    speed: &mut f32,
    dt: f32,
) -> Storey {
    let (own, floor_tolerance) = (vertical.height, terrain.floor_tolerance());
    let (low, high) =
        floor_tolerance.map_or((own - radius, own + radius), |reach| (own, own + reach));
    if floor_tolerance.is_some() && vertical.crossing.is_none() {
        return Storey { height: own, low, high };
    }
    let rise = if height.is_nan() { 0.0 } else { height - own };
    let per_metre = *speed / (level * level + rise * rise).sqrt().max(1e-6);
    (vertical.climb, *speed) = (rise * per_metre.min(1.0 / dt), level * per_metre);
    let swept = rise * (per_metre * CLIMB_HORIZON).min(1.0);
    Storey { height: own, low: low + swept.min(0.0), high: high + swept.max(0.0) }
}
