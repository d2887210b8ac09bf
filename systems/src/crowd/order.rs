//! What an agent has been told to do, and how it is getting on.

use super::bit_hash::{hash_fields, hash_plainly};
use crate::math::{Vec2, mask_where, set_bits};
use crate::motion::{Claim, Detour, Nudge, Side};
use bytemuck::NoUninit;
use serde::{Deserialize, Serialize};

/// The kinds of order, and how far each has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, NoUninit, Serialize, Deserialize)]
#[repr(u8)]
pub enum OrderKind {
    /// Stand, and make way.
    None,
    /// Go to the goal by a path.
    Travel,
    /// As `Travel`, but getting nowhere.
    Blocked,
    /// Stay at the goal.
    Arrived,
    /// Stay as near the goal as a path leads.
    Partial,
    /// Stand, because no path leads to the goal.
    Unreachable,
    /// Head straight for the aim, which a behaviour keeps moving, and never arrive.
    Steer,
}

/// What the agent has been told to do. Each tick reads all of these, so they are kept small.
/// `Walkers` counts on the order of its fields.
#[derive(Clone, Copy, Debug, NoUninit, Serialize, Deserialize)]
#[repr(C)]
pub struct Order {
    /// Where to stand: the goal, moved clear of walls once its path is known.
    pub aim: Vec2,
    /// The share of its top speed to go at; 0 once a tree has given up on an unreachable goal.
    pub pace: f32,
    /// The recent share of that speed that it has made good.
    pub progress: f32,
    /// At rest and left in peace, so that avoidance passes it by until it is nudged.
    pub is_asleep: bool,
    /// Whether its [`JamState`] may be on.
    pub is_hindered: bool,
    /// Whether a steering behaviour moves it, whatever the order is.
    pub is_steered: bool,
    /// What the agent is to do.
    pub kind: OrderKind,
}

/// What the goal of an order to travel stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GoalKind {
    /// Itself. Only at such a goal does an agent arrive.
    #[default]
    Goal,
    /// The exit that it has chosen.
    Exit,
    /// The way to its leader.
    Leader,
}

/// The part of an order that few agents need in any tick, which is mostly how it gets on with others.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct JamState {
    /// What the goal stands for.
    pub goal_kind: GoalKind,
    /// The right of way.
    pub claim: Claim,
    /// A push from an agent of higher rank.
    pub nudge: Nudge,
    /// The way round those who block it.
    pub detour: Detour,
    /// Seconds for which it has lately been kept from the spot that it arrived at.
    pub trouble: f32,
}

impl JamState {
    /// Whether a claim, a nudge or a detour is in force.
    #[inline]
    pub fn is_on(&self) -> bool {
        (self.claim != Claim::NONE) | self.nudge.is_some() | (self.detour.side != Side::None)
    }
}

/// Equal for equal goals, and hardly ever for others.
#[inline]
pub fn goal_key(goal: Vec2) -> u32 {
    goal.x.to_bits().wrapping_mul(0x9E37_79B1) ^ goal.y.to_bits()
}

impl Order {
    /// No order: the agent stands, and makes way.
    pub const NONE: Self = Self {
        aim: Vec2::ZERO,
        pace: 0.0,
        progress: 1.0,
        is_asleep: false,
        is_hindered: false,
        is_steered: false,
        kind: OrderKind::None,
    };
    /// Progress below which an agent is blocked: some 4.5 s after it stops dead.
    pub const BLOCKED_BELOW: f32 = 0.05;

    /// Whether it is on its way to a goal that it will arrive at.
    #[inline]
    pub fn is_travelling(&self) -> bool {
        matches!(self.kind, OrderKind::Travel | OrderKind::Blocked)
    }

    /// Whether it is going somewhere, and nothing has come of that yet.
    #[inline(always)]
    pub fn is_under_way(&self) -> bool {
        // As bits, which needs no branch.
        const MOVING: u32 = 1 << OrderKind::Travel as u32 | 1 << OrderKind::Steer as u32;
        (MOVING | u32::from(self.is_steered) << OrderKind::None as u32) >> self.kind as u32 & 1 != 0
    }

    /// Which of up to 64 `orders` are not to travel, or are hindered or steered.
    #[inline(always)]
    pub fn unusual(orders: &[Self]) -> u64 {
        const USUAL: u32 = u32::from_ne_bytes([0, 0, 0, OrderKind::Travel as u8]);
        let words: &[[u32; 5]] = bytemuck::cast_slice(orders);
        mask_where(words, |words| words[4] != USUAL)
    }

    /// Which of the `unusual` ones are hindered, or not under way.
    #[inline(always)]
    pub fn halting(orders: &[Self], unusual: u64) -> u64 {
        set_bits(unusual).fold(0, |rows, row| {
            rows | u64::from(!orders[row].is_under_way() | orders[row].is_hindered) << row
        })
    }

    /// Which of the `unusual` ones sleep, with nothing else going on.
    #[inline(always)]
    pub fn sleeping(orders: &[Self], unusual: u64) -> u64 {
        set_bits(unusual).fold(0, |rows, row| {
            let Self { is_asleep, is_hindered, is_steered, .. } = orders[row];
            rows | u64::from(is_asleep & !is_hindered & !is_steered) << row
        })
    }

    /// Whether it has got to the end of its way.
    #[inline]
    pub fn has_arrived(&self) -> bool {
        matches!(self.kind, OrderKind::Arrived | OrderKind::Partial)
    }

    /// Whether it has a goal that no tree has given up on.
    #[inline]
    pub fn seeks_goal(&self) -> bool {
        self.has_goal() && self.pace > 0.0
    }

    /// Whether it has a goal that paths are found for.
    #[inline]
    pub fn has_goal(&self) -> bool {
        !matches!(self.kind, OrderKind::None | OrderKind::Steer)
    }
}

hash_fields!(Order { aim, pace, progress, is_asleep, is_hindered, is_steered, kind });
hash_fields!(JamState { goal_kind, claim, nudge, detour, trouble });
hash_plainly!(OrderKind, GoalKind, Claim, Nudge, Detour);
