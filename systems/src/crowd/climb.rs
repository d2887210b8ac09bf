//! The part of steering that leaves the ground: links and flight.

use super::{Columns, Crossing, Intents, PreferredVelocity, VerticalState};
use crate::math::{Vec2, Vec3};
use crate::motion::own_flags::EXCUSED;
use crate::motion::right_of_way::WEDGED_SECONDS;
use crate::nav::Terrain;
use crate::spatial::HeightRange;

/// An agent avoids others at the heights that it will reach within this many seconds. It is at least a step.
const CLIMB_HORIZON: f32 = 1.0;

/// The point that an agent on a link heads for, and its speed.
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
        // Another agent is above or below it, so it looks for room further out.
        point += (position - point.truncate()).normalize_or(Vec2::X).extend(0.0) * 100.0;
    }
    // An agent that is told to stop still has to leave the link.
    (point, max_speed * if pace > 0.0 { pace } else { 1.0 })
}

/// The range of heights within which the agent in `row` collides with others. One that flies or is on a link also has
/// its preferred speed split into horizontal speed and climb.
#[inline]
pub fn height_range(
    terrain: &Terrain,
    block: &mut Columns<'_>,
    row: usize,
    intents: &mut Intents,
    dt: f32,
) -> HeightRange {
    let (vertical, radius) = (&mut block.verticals[row], block.bodies[row].radius);
    let (own, floor_tolerance) = (vertical.height, terrain.floor_tolerance());
    let (low, high) =
        floor_tolerance.map_or((own - radius, own + radius), |reach| (own, own + reach));
    if floor_tolerance.is_some() && vertical.crossing.is_none() {
        return HeightRange { height: own, low, high };
    }
    let PreferredVelocity { point, speed } = &mut intents.preferred[row];
    let horizontal = point.truncate().distance(block.positions[row]);
    let mut rise = if point.z.is_nan() { 0.0 } else { point.z - own };
    if terrain.is_air() && block.headways[row].stalled > WEDGED_SECONDS {
        // With no room to the sides a flyer makes way up or down. Headway is horizontal, so to climb is no stall.
        rise = if block.yielding[row].is_active() { -rise } else { rise };
        intents.ways[row].flags |= u32::from(vertical.climb.abs() > 0.3 * *speed) * EXCUSED;
    }
    let per_metre = *speed / (horizontal * horizontal + rise * rise).sqrt().max(1e-6);
    (vertical.climb, *speed) = (rise * per_metre.min(1.0 / dt), horizontal * per_metre);
    let swept = rise * (per_metre * CLIMB_HORIZON).min(1.0);
    HeightRange { height: own, low: low + swept.min(0.0), high: high + swept.max(0.0) }
}
