//! Making room among bodies that touch.
//!
//! ORCA brings a tight crowd to a polite stop, and discs that all press on wedge into arches. So an
//! agent that is held up *jostles*: it nudges those of lower rank out of its way, and keeps off those
//! of higher rank. Whoever is nudged takes on the nudger's rank for a moment and jostles in turn, so
//! that room is made from the crowd's edge. The highest rank around thus always gets on.

use std::sync::atomic::Ordering::Relaxed;

use glam::Vec2;

use super::Traffic;
use super::detour::look_round;
use super::exchange::{ALONE, AT_HEAP, AT_SETTLED, BARRED, MEETS_WALL};
use crate::spatial::nearest::Candidate;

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

/// Who goes first: the agent nearer its goal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank(u32);

impl Rank {
    /// Of an agent that gives way to all.
    pub const LOWEST: Self = Self(0);

    /// Of agent `id`. One that is `favoured` outranks all that are not.
    #[inline]
    pub fn new(distance_squared: f32, id: u32, favoured: bool) -> Self {
        let nearness = !distance_squared.to_bits() & 0x7FFF_F800;
        Self(u32::from(favoured) << 31 | nearness | (id & 63) << 5 | HOPS)
    }

    fn passed_on(self) -> Self {
        if self.0 & HOPS > 0 { Self(self.0 - 1) } else { Self::LOWEST }
    }
}

/// A request to move in some direction. The greater of two has the higher rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

    fn to_bits(self) -> u64 {
        u64::from(self.rank.0) << 32 | u64::from(bytemuck::cast::<_, u16>(self.direction))
    }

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
        let life = self.life.saturating_sub((dt * 100.0).ceil() as u8);
        if life > 0 && self.rank > newest.rank {
            Self { life, ..self }
        } else if newest.is_some() {
            newest
        } else {
            Self::NONE
        }
    }

    /// The velocity nearest `preferred` that obeys it.
    #[inline]
    pub fn obey(self, preferred: Vec2, max_speed: f32) -> Vec2 {
        let direction = Vec2::from(self.direction.map(f32::from)).normalize_or_zero();
        let lacking = (OBEDIENCE * max_speed - preferred.dot(direction)).max(0.0);
        (preferred + direction * lacking).clamp_length_max(max_speed)
    }
}

/// Has `own` go round those that it cannot move, nudge those in its way and keep off its betters.
/// Returns what becomes of its `wish`, and the flags for what it found.
pub(super) fn jostle<'a>(
    traffic: &Traffic<'_>,
    own: &Candidate,
    neighbours: impl Iterator<Item = &'a Candidate> + Clone,
    mut wish: Vec2,
    max_speed: f32,
    is_walled: impl Fn(Vec2) -> bool,
) -> (Vec2, u32) {
    let stance_of = |agent: &Candidate| &traffic.stances[agent.place as usize];
    let offset_of =
        |other: &Candidate| Vec2::from_slice(&other.motion) - Vec2::from_slice(&own.motion);
    let stance = stance_of(own);
    let is_in_heap =
        |other: &Candidate| stance_of(other).has_arrived && stance_of(other).goal == stance.goal;
    let flag = |holds: bool, flag: u32| if holds { flag } else { 0 };

    let mut notes = ALONE;
    let is_fixed = |other: &&Candidate| {
        other.signed_radius < 0.0
            && (stance_of(other).holds || stance.skirts_heap && is_in_heap(other))
    };
    if neighbours.clone().any(|other| is_fixed(&other)) {
        let fixed = neighbours
            .clone()
            .filter(is_fixed)
            .map(|other| (offset_of(other), own.radius + other.radius));
        let fixed: smallvec::SmallVec<[_; 16]> = fixed.collect();
        let (way, found) = look_round(stance.side, stance.course, own.radius, &fixed, is_walled);
        wish = way.map_or(wish, |way| way * wish.length());
        notes = flag(found.is_barred, BARRED)
            | flag(found.is_alone, ALONE)
            | flag(found.meets_wall, MEETS_WALL);
    }

    let way = wish.normalize_or_zero();
    for other in neighbours {
        let (distance, size) = (offset_of(other).length(), own.radius.min(other.radius));
        let space = distance - own.radius - other.radius;
        // They come nearest first.
        if space > TOUCHING * own.radius {
            break;
        }
        let (gap, normal, rank) =
            (space / size, offset_of(other) / distance.max(1e-6), stance_of(other).rank);
        if rank > stance.rank {
            wish -=
                normal * (wish.dot(normal) - (gap - RESPECT) * CLOSING_RATE * max_speed).max(0.0);
        }
        let is_ahead = gap < TOUCHING && normal.dot(stance.course) > 0.5;
        notes |=
            flag(is_ahead && (stance_of(other).has_arrived || stance_of(other).holds), AT_SETTLED);
        if is_in_heap(other) {
            // Ploughing into a heap would scatter it.
            notes |= flag(is_ahead, AT_HEAP);
        } else if gap < TOUCHING
            && normal.dot(way) > if rank == Rank::LOWEST { 0.0 } else { IN_THE_WAY }
            && stance.rank.passed_on() > rank
        {
            let direction =
                (normal + way.perp() * (ASIDE * way.perp_dot(normal).signum())).normalize();
            let direction = direction.to_array().map(|part| (part * 127.0) as i8);
            let nudge = Nudge { rank: stance.rank.passed_on(), direction, life: 0 };
            traffic.outcomes[other.place as usize].nudge.fetch_max(nudge.to_bits(), Relaxed);
        }
    }
    (wish.clamp_length_max(max_speed), notes)
}
