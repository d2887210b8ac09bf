//! An agent's order, and its progress on it.

use super::bit_hash::{hash_fields, hash_plainly};
use crate::math::{Vec2, mask_where, set_bits};
use crate::motion::{Detour, DetourSide, JamClaim, Nudge};
use bytemuck::NoUninit;
use serde::{Deserialize, Serialize};

/// The kind of an order, and how far the agent has got with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, NoUninit)]
#[repr(u8)]
pub enum OrderKind {
    /// Stand, and make way.
    #[default]
    None,
    /// Go to the goal by a path.
    Travel,
    /// As `Travel`, but making no progress.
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

/// An agent's current order. Each tick reads the orders of all agents, so the struct is kept small.
/// `FastPathRows` relies on the order of its fields.
#[derive(Clone, Copy, Debug, NoUninit, Serialize, Deserialize)]
#[repr(C)]
pub struct Order {
    /// The point to stand at: the goal, moved clear of walls once its path is known.
    #[serde(skip)]
    pub aim: Vec2,
    /// The fraction of its top speed to go at; 0 once a tree has given up on an unreachable goal.
    #[serde(skip)]
    pub pace: f32,
    /// The recent mean of its speed along its way, as a fraction of the speed that it wanted.
    pub progress: f32,
    /// Whether it is at rest and undisturbed, so that avoidance skips it until it is nudged.
    pub is_asleep: bool,
    /// Whether its [`JamState`] may be active.
    pub is_hindered: bool,
    /// Whether a steering behaviour moves it, whatever the order is.
    pub is_steered: bool,
    /// What the agent is to do.
    #[serde(skip)]
    pub kind: OrderKind,
}

/// What the goal of an order to travel stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GoalKind {
    /// An ordinary goal. An agent arrives only at a goal of this kind.
    #[default]
    Goal,
    /// The exit that the agent has chosen.
    Exit,
    /// A point on the way to the agent's leader.
    Leader,
}

/// The part of an order that few agents need in any tick, which is mostly the state of the jam rules.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct JamState {
    /// What the goal stands for.
    #[serde(skip)]
    pub goal_kind: GoalKind,
    /// The right of way that the agent holds or gives way to.
    pub claim: JamClaim,
    /// A push from an agent of higher rank.
    pub nudge: Nudge,
    /// Its detour round agents that block it.
    pub detour: Detour,
    /// The seconds for which it has lately been kept from the spot at which it arrived.
    pub displaced_seconds: f32,
}

impl JamState {
    /// Whether a claim, a nudge or a detour is in force.
    #[inline]
    pub fn is_active(&self) -> bool {
        (self.claim != JamClaim::NONE)
            | self.nudge.is_some()
            | (self.detour.side != DetourSide::None)
    }
}

/// A hash of a goal: equal for equal goals, and hardly ever for others.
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

    /// Whether the agent is moving under an order or a behaviour, and has neither arrived nor been blocked.
    #[inline(always)]
    pub fn is_under_way(&self) -> bool {
        // A bit test, which needs no branch.
        const MOVING: u32 = 1 << OrderKind::Travel as u32 | 1 << OrderKind::Steer as u32;
        (MOVING | u32::from(self.is_steered) << OrderKind::None as u32) >> self.kind as u32 & 1 != 0
    }

    /// The mask of up to 64 `orders` that are not plain travel: of another kind, or asleep, hindered or steered.
    #[inline(always)]
    pub fn unusual(orders: &[Self]) -> u64 {
        const USUAL: u32 = u32::from_ne_bytes([0, 0, 0, OrderKind::Travel as u8]);
        let words: &[[u32; 5]] = bytemuck::cast_slice(orders);
        mask_where(words, |words| words[4] != USUAL)
    }

    /// The mask of the `unusual` orders that are hindered, or not under way.
    #[inline(always)]
    pub fn halting(orders: &[Self], unusual: u64) -> u64 {
        set_bits(unusual).fold(0, |rows, row| {
            rows | u64::from(!orders[row].is_under_way() | orders[row].is_hindered) << row
        })
    }

    /// The mask of the `unusual` orders that are asleep, and neither hindered nor steered.
    #[inline(always)]
    pub fn sleeping(orders: &[Self], unusual: u64) -> u64 {
        set_bits(unusual).fold(0, |rows, row| {
            let Self { is_asleep, is_hindered, is_steered, .. } = orders[row];
            rows | u64::from(is_asleep & !is_hindered & !is_steered) << row
        })
    }

    /// Whether the agent has reached its goal, or the end of a partial path.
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
hash_fields!(JamState { goal_kind, claim, nudge, detour, displaced_seconds });
hash_plainly!(OrderKind, GoalKind, JamClaim, Nudge, Detour);
