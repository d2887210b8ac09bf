//! Nudges: how agents that touch make room for one another.
//!
//! ORCA brings a tight crowd to a stop, and discs that all press on wedge into arches. So an agent that is
//! held up *nudges* agents of lower rank out of its way, and keeps away from agents of higher rank. A nudged
//! agent inherits the nudger's rank for a moment and nudges in turn, so that room is made from the crowd's
//! edge. The agent with the highest rank nearby therefore always makes progress.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::AvoidanceContext;
use super::avoidance_record::{
    AT_OCCUPIED_GOAL, AT_SETTLED, BLOCKED, GOAL_MASK, HAS_ARRIVED, HOLDS_GROUND, MEETS_WALL,
    NO_BLOCKER,
};
use super::detour::probe_detour;
use super::half_planes::HalfPlane;
use super::neighbourhood::{ClusterAgents, Neighbourhood};
use crate::math::lanes::{Floats, Mask, Vectors, Words, max, min};
use crate::math::{LANES, set_bits};
use crate::spatial::candidates::Candidate;

/// The gap below which two bodies touch, as a fraction of the smaller radius.
const TOUCH_GAP: f32 = 0.4;
/// The gap that an agent leaves to one of higher rank, in the same unit.
const YIELD_GAP: f32 = 0.1;
/// How fast an agent may approach that gap: top speeds per radius of distance that is left.
const CLOSING_RATE: f32 = 5.0;
/// A neighbour is in an agent's way if the cosine of its angle from the agent's direction exceeds this. One
/// of the lowest rank, as at rest, is in the way anywhere ahead, since it will not move by itself.
const IN_THE_WAY_COSINE: f32 = 0.4;
/// The weight by which a nudge leans sideways from straight away.
const SIDEWAYS_WEIGHT: f32 = 0.7;
/// The fraction of its top speed at which an agent follows a nudge.
const NUDGE_SPEED: f32 = 0.5;
/// How long a nudge lasts, in hundredths of a second.
const LIFETIME: u8 = 20;
/// The bits of a rank that count how many more agents may inherit it.
const HOPS: u32 = 31;
/// The bits of a rank that encode the distance to the goal. Six bits of exponent span from a millimetre to
/// beyond the world.
const NEARNESS: u32 = 0x0FFF_F800;
/// The float bits of about a millimetre squared, where that range begins.
const NEAREST: u32 = 107 << 23;

/// Decides who nudges whom: the agent of higher priority wins, and then the one nearer its goal.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct NudgeRank(pub(super) u32);

impl NudgeRank {
    /// The rank of an agent that gives way to all.
    pub const LOWEST: Self = Self(0);

    /// The rank of a body that gives way to none.
    pub(super) const HIGHEST: Self = Self(u32::MAX);
    /// Priorities run from 0 to this.
    pub const MAX_PRIORITY: u8 = 7;

    /// The rank of agent `id`, from its squared distance to its goal. A `favoured` agent outranks all that are not.
    #[inline(always)]
    pub fn new(distance_squared: f32, id: u32, priority: u8, favoured: bool) -> Self {
        let nearness = !(distance_squared + 1e-6).to_bits().wrapping_sub(NEAREST) >> 1 & NEARNESS;
        Self(
            u32::from(favoured) << 31
                | u32::from(priority) << 28
                | nearness
                | (id & 63) << 5
                | HOPS,
        )
    }

    /// As [`Self::new`], for sixteen agents that are not favoured.
    #[inline(always)]
    pub(super) fn new_lanes<S: Simd>(
        distance_squared: Floats<S>,
        id: Words<S>,
        priority: u8,
    ) -> Words<S> {
        let nearness = !((distance_squared + 1e-6).to_bits() - NEAREST) >> 1 & NEARNESS;
        nearness | (id & 63) << 5 | (u32::from(priority) << 28 | HOPS)
    }
}

/// A request to move in some direction. Nudges are ordered by rank first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Nudge {
    rank: NudgeRank,
    /// A unit vector times 127.
    direction: [i8; 2],
    /// The time that is left, in hundredths of a second.
    time_left: u8,
}

impl Nudge {
    /// No request.
    pub const NONE: Self = Self { rank: NudgeRank::LOWEST, direction: [0; 2], time_left: 0 };

    /// Packs a nudge in a unit `direction` into the bits that [`Self::from_bits`] reads.
    #[inline(always)]
    pub(super) fn to_bits(rank: NudgeRank, direction: Vec2) -> u64 {
        let direction = [direction.x, direction.y].map(|part| (part * 127.0) as i8);
        u64::from(rank.0) << 32 | u64::from(bytemuck::cast::<_, u16>(direction))
    }

    #[inline]
    pub(super) fn from_bits(bits: u64) -> Self {
        Self {
            rank: NudgeRank((bits >> 32) as u32),
            direction: bytemuck::cast(bits as u16),
            time_left: LIFETIME,
        }
    }

    /// Whether there is a request.
    #[inline]
    pub fn is_some(self) -> bool {
        self.rank != NudgeRank::LOWEST
    }

    /// The rank that the nudged agent inherits.
    #[inline]
    pub fn rank(self) -> NudgeRank {
        self.rank
    }

    /// The nudge that applies after a step of `dt` seconds in which the agent received `newest`.
    #[inline]
    pub fn updated(self, newest: Self, dt: f32) -> Self {
        let time_left = self.time_left.saturating_sub((dt * 100.0 + 0.999) as u8);
        let newest = select_unpredictable(newest.is_some(), newest, Self::NONE);
        select_unpredictable(
            (time_left > 0) & (self.rank > newest.rank),
            Self { time_left, ..self },
            newest,
        )
    }

    /// The velocity nearest `preferred` that follows the nudge.
    #[inline]
    pub fn apply(self, preferred: Vec2, max_speed: f32) -> Vec2 {
        let direction = Vec2::from(self.direction.map(f32::from)) * (1.0 / 127.0);
        let lacking = (NUDGE_SPEED * max_speed - preferred.dot(direction)).max(0.0);
        (preferred + direction * lacking).clamp_length_max(max_speed)
    }
}

/// Has the agents in `lanes` go round blockers, nudge the neighbours in their way and keep away from those of
/// higher rank. Returns the adjusted `preferred` velocities and the output flags.
#[simd]
pub(super) fn nudge_neighbours<S: Simd>(
    simd: S,
    context: &AvoidanceContext<'_>,
    agents: &ClusterAgents<'_, S>,
    (neighbourhood, walls): (&Neighbourhood<'_, S>, &[HalfPlane<S>]),
    lanes: Mask<S>,
    mut preferred: Vectors<S>,
) -> (Vectors<S>, Words<S>) {
    let (zero, none) = (Floats::splat(simd, 0.0), Words::splat(simd, 0));
    let mut output_flags = lanes.select(Words::splat(simd, NO_BLOCKER), none);
    if !neighbourhood.search.candidates.same_signed_radius {
        let mut may_be_blocked = Mask::splat(simd, false);
        for pair in &*neighbourhood.pairs {
            may_be_blocked |= pair.is_visible & pair.gap_share.simd_eq(1.0);
        }
        for lane in set_bits((lanes & may_be_blocked).to_bitmask()) {
            let (heading, found) =
                follow_detour(context, agents, neighbourhood, walls, lane, preferred.get(lane));
            preferred.set(lane, heading);
            output_flags[lane] = found;
        }
    }

    let (own_rank, own_flags) = agents.ranks_and_flags(simd, context);
    let passed_rank = (own_rank & HOPS).simd_eq(0).select(none, own_rank - 1);
    let (heading, mut is_near, mut adjusted) = (preferred.normalize_or_zero(), lanes, preferred);
    for (nth, pair) in neighbourhood.pairs.iter().enumerate() {
        let distance = pair.distance2.sqrt();
        let space = distance - pair.combined_radius;
        // Neighbours come nearest first.
        is_near &= neighbourhood.has_neighbour(nth) & space.simd_le(agents.radius * TOUCH_GAP);
        if !is_near.any_true() {
            break;
        }
        let is_considered = is_near & pair.is_visible;
        let (other_rank, flags) = neighbourhood.ranks_and_flags(simd, context, nth, is_considered);
        let gap = space / min(agents.radius, pair.combined_radius - agents.radius);
        let normal =
            pair.offset * (Floats::splat(simd, 1.0) / max(distance, Floats::splat(simd, 1e-6)));
        let too_fast = adjusted.dot(normal) - (gap - YIELD_GAP) * agents.max_speed * CLOSING_RATE;
        adjusted = (adjusted - normal * max(too_fast, zero))
            .where_else(is_considered & other_rank.simd_gt(own_rank), adjusted);

        let touches = is_considered & gap.simd_lt(TOUCH_GAP);
        let has_reached_same_goal =
            ((flags ^ (own_flags | HAS_ARRIVED)) & (GOAL_MASK | HAS_ARRIVED)).simd_eq(0);
        for lane in
            set_bits((touches & !(flags & (HAS_ARRIVED | HOLDS_GROUND)).simd_eq(0)).to_bitmask())
        {
            // An agent that has arrived may be caught between two others, neither of which is straight ahead.
            let min_cosine = if own_flags[lane] & HAS_ARRIVED != 0 { 0.05 } else { 0.5 };
            if normal.get(lane).dot(context.jam_inputs[agents.grid_index(lane)].course) > min_cosine
            {
                output_flags[lane] |= AT_SETTLED
                    | if has_reached_same_goal.test(lane) { AT_OCCUPIED_GOAL } else { 0 };
            }
        }

        let min_cosine = other_rank.simd_eq(0).select(zero, Floats::splat(simd, IN_THE_WAY_COSINE));
        // Nudging agents that have arrived at the same goal would scatter them.
        let nudges = touches
            & !has_reached_same_goal
            & normal.dot(heading).simd_gt(min_cosine)
            & passed_rank.simd_gt(other_rank);
        if nudges.any_true() {
            let aside = Floats::splat(simd, SIDEWAYS_WEIGHT);
            let direction = (normal
                + heading.perp() * heading.perp_dot(normal).simd_lt(0.0).select(-aside, aside))
            .normalize_or_zero();
            for lane in set_bits(nudges.to_bitmask()) {
                let (lane, other) = (lane % LANES, neighbourhood.grid_index(nth, lane));
                context.records[other]
                    .nudge(Nudge::to_bits(NudgeRank(passed_rank[lane]), direction.get(lane)));
            }
        }
    }
    (adjusted.clamp_length_max(agents.max_speed).where_else(lanes, preferred), output_flags)
}

/// Turns one lane's `preferred` velocity along the outline of its blockers, if it is on a detour. Also
/// returns its output flags.
#[inline(never)]
fn follow_detour<S: Simd>(
    context: &AvoidanceContext<'_>,
    agents: &ClusterAgents<'_, S>,
    neighbourhood: &Neighbourhood<'_, S>,
    walls: &[HalfPlane<S>],
    lane: usize,
    preferred: Vec2,
) -> (Vec2, u32) {
    let own = neighbourhood.search.candidates.get(lane);
    let flags_of = |agent: &Candidate| context.records[agent.grid_index].info.flags;
    let (jam_input, arrived_at_goal) =
        (&context.jam_inputs[own.grid_index], flags_of(&own) & GOAL_MASK | HAS_ARRIVED);
    let is_blocker = |other: &Candidate| {
        !other.gives_way
            && (flags_of(other) & HOLDS_GROUND != 0
                || jam_input.goes_round_arrived
                    && flags_of(other) & (GOAL_MASK | HAS_ARRIVED) == arrived_at_goal)
    };
    let blockers = neighbourhood.visible_neighbours(lane).filter(is_blocker);
    let blockers: smallvec::SmallVec<[_; 16]> =
        blockers.map(|other| (other.position - own.position, own.radius + other.radius)).collect();
    if blockers.is_empty() {
        return (preferred, NO_BLOCKER);
    }
    let is_wall_ahead = |heading: Vec2| {
        walls.iter().any(|wall| {
            wall.normal.get(lane).dot(heading) < -0.5
                && wall.offset[lane] > -0.3 * agents.max_speed[lane]
        })
    };
    let (heading, found) =
        probe_detour(jam_input.side, jam_input.course, own.radius, &blockers, is_wall_ahead);
    let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
    (
        heading.map_or(preferred, |heading| heading * preferred.length()),
        flag(found.is_blocked, BLOCKED)
            | flag(found.has_no_blocker, NO_BLOCKER)
            | flag(found.meets_wall, MEETS_WALL),
    )
}
