//! Clearing the way for a kinematic body, which avoids no one.

use glam::Vec2;

use super::{AvoidanceContext, Nudge, NudgeRank, WallSource};
use crate::math::lanes::dispatch;
use crate::math::{InstructionSet, set_bits};

/// The seconds of travel ahead of it that a body clears.
const LOOK_AHEAD_SECONDS: f32 = 1.0;
/// The most metres that it clears.
const MAX_LOOK_AHEAD: f32 = 20.0;
/// The space that it asks for beside itself, in the other agent's radii.
const CLEARANCE: f32 = 0.3;

/// Nudges all agents in the way of the body at `grid_index`, which moves from `position` at `velocity`. Its
/// nearest neighbours would not be enough, since it may be far larger than they are.
pub fn shove(
    set: InstructionSet,
    context: &AvoidanceContext<'_>,
    grid_index: usize,
    radius: f32,
    position: Vec2,
    velocity: Vec2,
) {
    let ahead = (velocity * LOOK_AHEAD_SECONDS).clamp_length_max(MAX_LOOK_AHEAD);
    let (heading, reach) =
        (ahead.normalize_or_zero(), radius + CLEARANCE * context.grid.max_radius());
    let (low, high) =
        (position + ahead.min(Vec2::ZERO) - reach, position + ahead.max(Vec2::ZERO) + reach);
    let (low, high) = context.grid.with_slack(low, high);
    dispatch!(set, simd => {
        context.grid.visit_box(
            simd,
            low,
            high,
            u32::MAX,
            #[inline(always)]
            |_, cluster, used| {
                for lane in set_bits(cluster.touching(simd, low, high) & used) {
                    let (other, other_radius) =
                        (cluster.grid_index[lane] as usize, cluster.signed_radius[lane].abs());
                    let offset = Vec2::new(cluster.x[lane], cluster.y[lane]) - position;
                    let along = offset.dot(heading);
                    let away = offset - heading * along.clamp(0.0, ahead.length());
                    // A body that stands, or has passed, moves only agents that it overlaps.
                    let min_distance = if along > 0.0 {
                        radius + other_radius * (1.0 + CLEARANCE)
                    } else {
                        (radius + other_radius) * 0.9
                    };
                    let is_in_sight = || match context.walls {
                        WallSource::Flat(walls) => walls.is_clear(position, position + offset, 0.0),
                        _ => true,
                    };
                    if other != grid_index
                        && away.length() < min_distance
                        && is_in_sight()
                        && context.filter.can_collide(grid_index, other)
                    {
                        let aside = heading.perp()
                            * if heading.perp_dot(offset) < 0.0 { -1.0 } else { 1.0 };
                        let direction = (aside * 2.0 + offset.normalize_or(Vec2::X)).normalize();
                        context.records[other].nudge(Nudge::to_bits(NudgeRank::HIGHEST, direction));
                    }
                }
            },
        )
    });
}
