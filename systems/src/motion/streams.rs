//! How a stream uses the width of a passage: it keeps right of one that comes the other way, and keeps its lanes
//! round a corner. Both pass from neighbour to neighbour, so no agent has to see the whole stream.

use fearless_simd::prelude::*;

use super::body_record::body_flags::{BENDS_LEFT, BENDS_RIGHT, DRIVES, PRESSES, YIELDS};
use super::body_record::{Field, UNIT};
use super::half_planes::NeighbourPair;
use super::neighbourhood::ClusterAgents;
use super::right_of_way::WEDGED_SECONDS;
use crate::math::lanes::{Flags, Floats, Vectors, Words, max, min, or_zero, pick};

/// A neighbour comes the other way if the cosine of the angle between the two courses is below this.
pub(super) const ONCOMING: f32 = -0.6;
/// The tangent of the angle by which an agent bears right at most.
const BEARING: f32 = 0.6;
/// The share of that which it forgets in a second.
const FADING: f32 = 0.3;
/// The share that is lost from one agent to the next behind it.
const LOSS_PER_FOLLOWER: f32 = 0.024;

/// Settles who goes first in each pair. Returns `preferred` turned to the right for those who come the other way,
/// which also breaks symmetric stand-offs, and the bits of [`Field::SIDE`].
#[inline(always)]
pub(super) fn settle_and_keep_right<S: Simd>(
    agents: &ClusterAgents<'_, S>,
    pairs: &mut [NeighbourPair<S>],
    preferred: Vectors<S>,
    dt: f32,
) -> (Vectors<S>, Words<S>) {
    let (zero, own) = (Floats::splat(preferred.x.token(), 0.0), &agents.stance);
    let (mut oncoming, mut ahead, mut follows) = (zero, zero.to_bits(), zero.simd_gt(0.0));
    for pair in pairs {
        let alignment = pair.settle_precedence(agents);
        let left = agents.course.perp_dot(pair.offset);
        let is_in_lane = pair.is_visible
            & (pair.is_peer | pair.goes_after)
            & pair.offset.dot(agents.course).simd_gt(0.0)
            & left.simd_gt(pair.combined_radius * -UNIT)
            & left.simd_lt(pair.combined_radius * (1.5 * UNIT));
        oncoming += or_zero(is_in_lane, max(-alignment + ONCOMING, zero));
        follows |= pair.follows & pair.is_visible;
        ahead = (pair.follows & pair.is_visible)
            .select(ahead.max(pair.stance.flags & Field::SIDE.mask()), ahead);
    }
    // A walker that is not held up needs only a hint, and more would slow a crowd that mills about.
    let met = min(oncoming * pick(own.has(PRESSES | DRIVES), 2.0, 0.8), zero + 1.0);
    let remembered = Field::SIDE.get(own.flags) - (FADING * dt).max(1.0 / Field::SIDE.steps);
    let side = max(max(met, remembered), Field::SIDE.get(ahead) - LOSS_PER_FOLLOWER);
    // One that heads for a right turn is bound for its own side already.
    let bearing = own.has(BENDS_RIGHT).select(max(met, side * 0.3), side);
    // A hint is enough to pass a slower one that is exactly in line. A long stall may be against a corner on the right.
    let bearing = max(bearing * BEARING, pick(follows & own.has(PRESSES), 0.01, 0.0));
    let bearing =
        or_zero(!own.has(YIELDS) & agents.stalled().simd_lt(2.0 * WEDGED_SECONDS), bearing);
    // 1 - b²/2 in place of 1 / sqrt(1 + b²) errs on the slow side.
    (
        (preferred - preferred.perp() * bearing) * (bearing * bearing * -0.5 + 1.0),
        Field::SIDE.bits(side),
    )
}

/// The bits of each agent's [`Field::LANE`]: one further out than that of the neighbour that walks inside it.
#[inline(always)]
pub(super) fn lanes<S: Simd>(
    simd: S,
    agents: &ClusterAgents<'_, S>,
    pairs: &[NeighbourPair<S>],
) -> Words<S> {
    let (bend, zero) = (agents.stance.flags & (BENDS_LEFT | BENDS_RIGHT), Floats::splat(simd, 0.0));
    if !bend.has(!0).any_true() {
        return Words::splat(simd, 0);
    }
    let (course, mut lane) = (agents.course * (1.0 / UNIT), zero);
    let inward = course.perp() * pick(bend.has(BENDS_LEFT), 1.0, -1.0);
    for pair in pairs {
        let (inside, radii) = (pair.offset.dot(inward), pair.combined_radius);
        let is_abreast = pair.is_visible
            & (pair.stance.flags & bend).has(!0)
            & pair.stance.course().dot(course).simd_gt(0.8 * UNIT)
            & (pair.offset.dot(course).abs() * 0.6).simd_lt(inside)
            & inside.simd_lt(radii * 2.5);
        let inner_lane = Field::LANE.get(pair.stance.flags) * (radii - agents.radius);
        lane = is_abreast.select(max(inner_lane + min(inside, radii * 1.6), lane), lane);
    }
    Field::LANE.bits(lane / agents.radius)
}
