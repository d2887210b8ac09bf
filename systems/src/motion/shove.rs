//! Clearing the way for a body that avoids nobody.

use glam::Vec2;

use super::{Barriers, Nudge, Rank, Traffic};
use crate::math::lanes::dispatch;
use crate::math::{InstructionSet, set_bits};

/// The seconds of its way that a body clears, and the most metres.
const LEAD: f32 = 1.0;
const MOST_LEAD: f32 = 20.0;
/// The room that it asks for beside itself, in the other's radii.
const BERTH: f32 = 0.3;

/// Nudges all in the way of the body at `place`, which moves from `position` at `velocity`. Its
/// nearest neighbours would not do, since it may be far larger than they are.
pub fn shove(
    set: InstructionSet,
    traffic: &Traffic<'_>,
    place: usize,
    radius: f32,
    position: Vec2,
    velocity: Vec2,
) {
    let ahead = (velocity * LEAD).clamp_length_max(MOST_LEAD);
    let (way, reach) = (ahead.normalize_or_zero(), radius + BERTH * traffic.grid.max_radius());
    let (low, high) =
        (position + ahead.min(Vec2::ZERO) - reach, position + ahead.max(Vec2::ZERO) + reach);
    let (low, high) = traffic.grid.with_slack(low, high);
    dispatch!(set, simd => traffic.grid.visit_box(
            simd,
            low,
            high,
            u32::MAX,
            #[inline(always)]
            |_, cluster, used| {
                for lane in set_bits(cluster.touching(simd, low, high) & used) {
                    let (other, size) = (cluster.place[lane] as usize, cluster.signed_radius[lane].abs());
                    let offset = Vec2::new(cluster.x[lane], cluster.y[lane]) - position;
                    let along = offset.dot(way);
                    let away = offset - way * along.clamp(0.0, ahead.length());
                    // One that stands, or has passed, moves only those whom it overlaps.
                    let room = if along > 0.0 { radius + size * (1.0 + BERTH) } else { (radius + size) * 0.9 };
                    let is_in_sight = || !matches!(traffic.barriers, Barriers::Flat(walls) if !walls.is_clear(position, position + offset, 0.0));
    if other != place && away.length() < room && is_in_sight() && traffic.sieve.lets_meet(place, other) {
                        let aside = way.perp() * if way.perp_dot(offset) < 0.0 { -1.0 } else { 1.0 };
                        let direction = (aside * 2.0 + offset.normalize_or(Vec2::X)).normalize();
                        traffic.exchanges[other].nudge(Nudge::bits(Rank::HIGHEST, direction));
                    }
                }
            },
        ));
}
