//! Making room among bodies that touch.
//!
//! ORCA brings a tight crowd to a polite stop, and discs that all press on wedge into arches. So an
//! agent that is held up *jostles*: it nudges those of lower rank out of its way, and keeps off those
//! of higher rank. Whoever is nudged takes on the nudger's rank for a moment and jostles in turn, so
//! that room is made from the crowd's edge. The highest rank around thus always gets on.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::Traffic;
use super::detour::look_round;
use super::exchange::{ALONE, AT_HEAP, AT_SETTLED, BARRED, GOAL, HAS_ARRIVED, HOLDS, MEETS_WALL};
use super::half_planes::HalfPlane;
use super::neighbourhood::{Agents, Neighbourhood};
use crate::math::lanes::{Floats, Mask, Vectors, Words, max, min};
use crate::math::{LANES, set_bits};
use crate::spatial::candidates::Candidate;

/// Gaps, as shares of the smaller radius: at which bodies touch, and that one leaves to a higher rank.
const TOUCHING: f32 = 0.4;
const RESPECT: f32 = 0.1;
/// The top speeds at which it closes on that gap, for each radius that is left.
const CLOSING_RATE: f32 = 5.0;
/// The cosine of the angle from an agent's way within which another is in it. One at rest
/// is in it at any angle, since it will not move by itself.
const IN_THE_WAY: f32 = 0.4;
/// How far a nudge leans from straight away toward the side.
const ASIDE: f32 = 0.7;
/// The share of its top speed at which an agent obeys a nudge, and for how many hundredths of a second.
const OBEDIENCE: f32 = 0.5;
const LIFE: u8 = 20;
/// The bits of a rank that count the agents it may yet pass through.
const HOPS: u32 = 31;
/// Those that tell how near its goal it is: six bits of exponent span from a millimetre, whose square
/// has the bits `NEAREST`, to beyond the world.
const NEARNESS: u32 = 0x0FFF_F800;
const NEAREST: u32 = 107 << 23;

/// Who goes first: the agent of higher priority, and then the one nearer its goal.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Rank(pub(super) u32);

impl Rank {
    /// Of an agent that gives way to all.
    pub const LOWEST: Self = Self(0);

    /// Of a body that gives way to none.
    pub(super) const HIGHEST: Self = Self(u32::MAX);
    /// Priorities run from 0 to this.
    pub const TOP_PRIORITY: u8 = 7;

    /// Of agent `id`. One that is `favoured` outranks all that are not.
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

    /// The same for sixteen that are not favoured.
    #[inline(always)]
    pub(super) fn of_lanes<S: Simd>(
        distance_squared: Floats<S>,
        id: Words<S>,
        priority: u8,
    ) -> Words<S> {
        let nearness = !((distance_squared + 1e-6).to_bits() - NEAREST) >> 1 & NEARNESS;
        nearness | (id & 63) << 5 | (u32::from(priority) << 28 | HOPS)
    }
}

/// A request to move in some direction. The greater of two has the higher rank.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Nudge {
    rank: Rank,
    /// A unit vector times 127.
    direction: [i8; 2],
    /// Hundredths of a second that it still holds for.
    life: u8,
}

impl Nudge {
    /// No request.
    pub const NONE: Self = Self { rank: Rank::LOWEST, direction: [0; 2], life: 0 };

    /// One that asks for a `direction` of unit length, as the bits that [`Self::from_bits`] reads.
    #[inline(always)]
    pub(super) fn bits(rank: Rank, direction: Vec2) -> u64 {
        let direction = [direction.x, direction.y].map(|part| (part * 127.0) as i8);
        u64::from(rank.0) << 32 | u64::from(bytemuck::cast::<_, u16>(direction))
    }

    #[inline]
    pub(super) fn from_bits(bits: u64) -> Self {
        Self { rank: Rank((bits >> 32) as u32), direction: bytemuck::cast(bits as u16), life: LIFE }
    }

    /// Whether there is a request.
    #[inline]
    pub fn is_some(self) -> bool {
        self.rank != Rank::LOWEST
    }

    /// The rank that it lends.
    #[inline]
    pub fn rank(self) -> Rank {
        self.rank
    }

    /// What holds after a step of `dt` that brought `newest`.
    #[inline]
    pub fn after(self, newest: Self, dt: f32) -> Self {
        let life = self.life.saturating_sub((dt * 100.0 + 0.999) as u8);
        let newest = select_unpredictable(newest.is_some(), newest, Self::NONE);
        select_unpredictable((life > 0) & (self.rank > newest.rank), Self { life, ..self }, newest)
    }

    /// The velocity nearest `preferred` that obeys it.
    #[inline]
    pub fn obey(self, preferred: Vec2, max_speed: f32) -> Vec2 {
        let direction = Vec2::from(self.direction.map(f32::from)) * (1.0 / 127.0);
        let lacking = (OBEDIENCE * max_speed - preferred.dot(direction)).max(0.0);
        (preferred + direction * lacking).clamp_length_max(max_speed)
    }
}

/// Has the agents in `lanes` go round those that they cannot move, nudge those in their way and keep
/// off their betters. Returns what becomes of each `wish`, and the flags for what they found.
#[simd]
pub(super) fn jostle<S: Simd>(
    simd: S,
    traffic: &Traffic<'_>,
    agents: &Agents<'_, S>,
    (around, walls): (&Neighbourhood<'_, S>, &[HalfPlane<S>]),
    lanes: Mask<S>,
    mut wish: Vectors<S>,
) -> (Vectors<S>, Words<S>) {
    let (zero, none) = (Floats::splat(simd, 0.0), Words::splat(simd, 0));
    let mut notes = lanes.select(Words::splat(simd, ALONE), none);
    if !around.nearest.candidates.one_kind {
        let mut may_be_barred = Mask::splat(simd, false);
        for pair in &*around.pairs {
            may_be_barred |= pair.is_seen & pair.share.simd_eq(1.0);
        }
        for lane in set_bits((lanes & may_be_barred).to_bitmask()) {
            let (way, found) = go_round(traffic, agents, around, walls, lane, wish.at(lane));
            wish.set(lane, way);
            notes[lane] = found;
        }
    }

    let (own_rank, own_marks) = agents.badges(simd, traffic);
    let lent_rank = (own_rank & HOPS).simd_eq(0).select(none, own_rank - 1);
    let (way, mut is_near, mut adjusted) = (wish.unit(), lanes, wish);
    for (rank, pair) in around.pairs.iter().enumerate() {
        let distance = pair.distance2.sqrt();
        let space = distance - pair.radii;
        // They come nearest first.
        is_near &= around.has_rank(rank) & space.simd_le(agents.radius * TOUCHING);
        if !is_near.any_true() {
            break;
        }
        let counts = is_near & pair.is_seen;
        let (other_rank, marks) = around.badges(simd, traffic, rank, counts);
        let gap = space / min(agents.radius, pair.radii - agents.radius);
        let normal =
            pair.offset * (Floats::splat(simd, 1.0) / max(distance, Floats::splat(simd, 1e-6)));
        let too_fast = adjusted.dot(normal) - (gap - RESPECT) * agents.max_speed * CLOSING_RATE;
        adjusted = (adjusted - normal * max(too_fast, zero))
            .where_else(counts & other_rank.simd_gt(own_rank), adjusted);

        let touches = counts & gap.simd_lt(TOUCHING);
        let is_in_heap = ((marks ^ (own_marks | HAS_ARRIVED)) & (GOAL | HAS_ARRIVED)).simd_eq(0);
        for lane in set_bits((touches & !(marks & (HAS_ARRIVED | HOLDS)).simd_eq(0)).to_bitmask()) {
            // One that has arrived may be caught between two, neither of whom is straight ahead.
            let least_cosine = if own_marks[lane] & HAS_ARRIVED != 0 { 0.05 } else { 0.5 };
            if normal.at(lane).dot(traffic.stances[agents.place(lane)].course) > least_cosine {
                notes[lane] |= AT_SETTLED | if is_in_heap.test(lane) { AT_HEAP } else { 0 };
            }
        }

        let least_cosine = other_rank.simd_eq(0).select(zero, Floats::splat(simd, IN_THE_WAY));
        // Ploughing into a heap would scatter it.
        let nudges = touches
            & !is_in_heap
            & normal.dot(way).simd_gt(least_cosine)
            & lent_rank.simd_gt(other_rank);
        if nudges.any_true() {
            let aside = Floats::splat(simd, ASIDE);
            let direction = (normal
                + way.perp() * way.perp_dot(normal).simd_lt(0.0).select(-aside, aside))
            .unit();
            for lane in set_bits(nudges.to_bitmask()) {
                let (lane, other) = (lane % LANES, around.place(rank, lane));
                traffic.exchanges[other]
                    .nudge(Nudge::bits(Rank(lent_rank[lane]), direction.at(lane)));
            }
        }
    }
    (adjusted.at_most(agents.max_speed).where_else(lanes, wish), notes)
}

/// Turns one lane's `wish` along the outline of those that it cannot move, if it is on a detour.
#[inline(never)]
fn go_round<S: Simd>(
    traffic: &Traffic<'_>,
    agents: &Agents<'_, S>,
    around: &Neighbourhood<'_, S>,
    walls: &[HalfPlane<S>],
    lane: usize,
    wish: Vec2,
) -> (Vec2, u32) {
    let own = around.nearest.candidates.get(lane);
    let marks_of = |agent: &Candidate| traffic.exchanges[agent.place].badge.marks;
    let (stance, heap) = (&traffic.stances[own.place], marks_of(&own) & GOAL | HAS_ARRIVED);
    let is_fixed = |other: &Candidate| {
        !other.gives_way
            && (marks_of(other) & HOLDS != 0
                || stance.skirts_heap && marks_of(other) & (GOAL | HAS_ARRIVED) == heap)
    };
    let fixed = around.seen_by(lane).filter(is_fixed);
    let fixed: smallvec::SmallVec<[_; 16]> =
        fixed.map(|other| (other.position - own.position, own.radius + other.radius)).collect();
    if fixed.is_empty() {
        return (wish, ALONE);
    }
    let is_walled = |way: Vec2| {
        walls.iter().any(|wall| {
            wall.normal.at(lane).dot(way) < -0.5
                && wall.offset[lane] > -0.3 * agents.max_speed[lane]
        })
    };
    let (way, found) = look_round(stance.side, stance.course, own.radius, &fixed, is_walled);
    let flag = |holds: bool, flag: u32| if holds { flag } else { 0 };
    (
        way.map_or(wish, |way| way * wish.length()),
        flag(found.is_barred, BARRED)
            | flag(found.is_alone, ALONE)
            | flag(found.meets_wall, MEETS_WALL),
    )
}
