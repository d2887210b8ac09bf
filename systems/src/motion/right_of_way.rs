//! Who goes first, and how far the other keeps off.
//!
//! Of two agents that go the same way, the one ahead goes first, so that no pressure builds up and a queue
//! stands still. Otherwise the higher *rank* does: the higher priority, and then the less way left along the
//! path. Whoever advances gains rank and whoever backs out loses it, so a contest stays decided.

use fearless_simd::prelude::*;

use super::body_record::UNIT;
use super::body_record::body_flags::{DRIVES, HOLDS, PRESSES, RESTS, YIELDS};
use super::half_planes::NeighbourPair;
use super::neighbourhood::ClusterAgents;
use crate::math::lanes::{Flags, Floats, Mask, Vectors, Words, clamp, max, min, or_zero, pick};

/// Priorities run from 0 to this.
pub const MAX_PRIORITY: u8 = 7;
/// Where the priority begins in a rank. Below it is the standing, and in the lowest bits the hops.
pub(crate) const PRIORITY_SHIFT: u32 = 28;
/// The bits of a rank that count how many more agents may inherit it.
pub(crate) const HOPS: u32 = 63;
/// The steps per metre of a standing.
const STANDING_STEPS: f32 = 50.0;
/// The standing of an agent that has no way left and no credit.
const MIDDLE_STANDING: f32 = (1 << 21) as f32;
/// The ranks of the bodies that give way to none: those on links, and kinematic ones.
pub(crate) const LINK_RANK: u32 = i32::MAX as u32;
pub(crate) const KINEMATIC_RANK: u32 = LINK_RANK - 1;

/// Two courses are the same way if the cosine of their angle is above this.
const SAME_WAY: f32 = 0.2;
/// The share of the difference in their radii by which the larger of two counts as further ahead. Without it, small
/// bodies slip round a large one in a queue until it is last.
const QUEUE_HEAD_START: f32 = 1.0;
/// The ORCA horizon toward one that the agent follows, in seconds.
const FOLLOWING_HORIZON: f32 = 0.9;
/// The same toward one that has to keep clear of the agent.
const LEADING_HORIZON: f32 = 0.15;
/// The share of the avoiding that an agent does for one that follows it.
const LEADER_SHARE: f32 = 0.35;
/// How far an agent keeps from one that goes first and is held up, in their combined radii. Without this slack a
/// queue forms arches at a door.
const QUEUE_SPACING: f32 = 1.08;
/// The same if either is a vehicle, which needs room to turn.
const VEHICLE_SPACING: f32 = 1.15;
/// The stalled seconds from which an agent is wedged.
pub(crate) const WEDGED_SECONDS: f32 = 1.5;
/// How far it then keeps from those ahead, in their combined radii.
const WEDGED_SPACING: f32 = 1.3;
/// How far a vehicle stops behind another body, in their combined radii.
const STOPPING_SPACING: f32 = 1.35;
/// The seconds in which it closes up to that.
const TIME_GAP: f32 = 0.4;

/// The rank of agents whose credit exceeds the way that they have left by `metres`. `lowest` is their priority, as a rank.
#[inline(always)]
pub(crate) fn rank_of<S: Simd>(lowest: Words<S>, metres: Floats<S>) -> Words<S> {
    let standing =
        clamp(metres * STANDING_STEPS + MIDDLE_STANDING, 1.0, 2.0 * MIDDLE_STANDING - 1.0);
    Words::truncating(standing) << HOPS.count_ones() | (lowest | HOPS)
}

/// The inverse of [`rank_of`].
#[inline(always)]
pub(crate) fn metres_of<S: Simd>(rank: Words<S>) -> Floats<S> {
    let standing = (rank & ((1 << PRIORITY_SHIFT) - 1)) >> HOPS.count_ones();
    (standing.to_floats() - MIDDLE_STANDING) * (1.0 / STANDING_STEPS)
}

/// Decides who of each pair goes first, and so each one's share of the avoiding.
#[inline(always)]
pub(super) fn settle_precedence<S: Simd>(
    agents: &ClusterAgents<'_, S>,
    pairs: &mut [NeighbourPair<S>],
    dt: f32,
) {
    let (own, zero) = (&agents.stance, Floats::splat(agents.radius.token(), 0.0));
    for pair in &mut *pairs {
        let course = pair.stance.course();
        pair.alignment = agents.course.dot(course);
        pair.goes_same_way =
            own.is_peer_of(&pair.stance) & pair.alignment.simd_gt(SAME_WAY * UNIT * UNIT);
        let head_start =
            (agents.radius * 2.0 - pair.combined_radius) * (QUEUE_HEAD_START * 2.0 * UNIT);
        pair.follows =
            pair.goes_same_way & pair.offset.dot(agents.course + course).simd_gt(head_start);
        pair.goes_after = pair.follows | !pair.goes_same_way & pair.stance.outranks(own);
    }
    let [following, leading] =
        [FOLLOWING_HORIZON, LEADING_HORIZON].map(|seconds| 1.0 / dt.max(seconds));
    for pair in pairs {
        let (other, is_peer) = (&pair.stance, own.is_peer_of(&pair.stance));
        // Peers that cross share the avoiding, until the first presses or is the only vehicle of the two.
        let first = pair.goes_after.select(other.flags, own.flags);
        let insists = (first & (PRESSES | (own.flags ^ other.flags) & DRIVES)).has(!0);
        let is_decided = pair.goes_same_way | !is_peer | insists;
        let leads = is_decided & !pair.goes_after & !other.has(HOLDS);
        let as_leader =
            or_zero(is_peer, pair.goes_same_way.select(zero + LEADER_SHARE, pair.gap_share));
        pair.responsibility =
            leads.select(as_leader, pick(is_decided | other.has(RESTS | HOLDS), 1.0, 0.5));
        pair.urgency =
            leads.select(Floats::splat(zero.token(), leading), pick(pair.follows, following, 0.0));

        let room = pick((own.flags | other.flags).has(DRIVES), VEHICLE_SPACING, QUEUE_SPACING);
        pair.spacing = (pair.goes_after & other.has(PRESSES))
            .select(pair.combined_radius * room, pair.combined_radius);
    }
}

/// `preferred`, slowed so that each vehicle keeps a time gap to those that it follows. To swerve round them,
/// as a walker would, leaves vehicles touching and askew.
#[inline(always)]
pub(super) fn keep_distance<S: Simd>(
    agents: &ClusterAgents<'_, S>,
    pairs: &[NeighbourPair<S>],
    preferred: Vectors<S>,
) -> Vectors<S> {
    let lanes = agents.stance.has(DRIVES) & !agents.stance.has(YIELDS);
    if !lanes.any_true() {
        return preferred;
    }
    let (wanted, zero) = (preferred.length(), Floats::splat(preferred.x.token(), 0.0));
    let (mut speed, course) = (wanted, agents.course * (1.0 / UNIT));
    for pair in pairs {
        let distance = pair.distance;
        let is_ahead = pair.is_visible
            & pair.goes_after
            & pair.alignment.simd_gt(SAME_WAY * UNIT * UNIT)
            & pair.offset.dot(course).simd_gt(distance * 0.1)
            // It passes a walker who is out of its way, unless that is held up and so part of a queue.
            & (pair.stance.has(DRIVES | PRESSES) | course.perp_dot(pair.offset).abs().simd_lt(pair.combined_radius));
        // Not quite all of the other's speed is counted on, which damps stop-and-go waves.
        let onward = max((agents.velocity - pair.relative_velocity).dot(course), zero) * 0.9;
        let allowed =
            onward + (distance - pair.combined_radius * STOPPING_SPACING) * (1.0 / TIME_GAP);
        speed = is_ahead.select(min(allowed, speed), speed);
    }
    (preferred * (max(speed, zero) / wanted))
        .where_else(lanes & speed.simd_lt(wanted) & wanted.simd_gt(0.0), preferred)
}

/// Has the agents that are wedged stand back from those ahead, which gives those room to get out. Returns their lanes.
#[inline(always)]
pub(super) fn stand_back<S: Simd>(
    agents: &ClusterAgents<'_, S>,
    pairs: &mut [NeighbourPair<S>],
) -> Mask<S> {
    let is_wedged = agents.stalled().simd_gt(WEDGED_SECONDS);
    if is_wedged.any_true() {
        let intent = agents.stance.intent();
        for pair in pairs {
            let lanes = is_wedged & pair.offset.dot(intent).simd_gt(0.0) & pair.stance.has(PRESSES);
            pair.spacing = lanes.select(pair.combined_radius * WEDGED_SPACING, pair.spacing);
            pair.responsibility =
                lanes.select(Floats::splat(intent.x.token(), 1.0), pair.responsibility);
        }
    }
    is_wedged
}
