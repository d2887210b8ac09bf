//! The columns of a table. Each is a type of its own, because that is how legion finds it.

use bytemuck::{NoUninit, TransparentWrapper};
use serde::{Deserialize, Serialize};
use throng_systems::math::{Vec2, Vec3, mask_where, set_bits};
use throng_systems::motion::{Claim, Detour, Gait, Gear, Memory, Nudge, Side};

use crate::AgentId;

#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(super) struct Position(pub(super) Vec2);

#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(super) struct Velocity(pub(super) Vec2);

/// The metres that rounding has left out of the position.
#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(super) struct Residue(pub(super) Vec2);

/// The goal of its order.
#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(super) struct Goal(pub(super) Vec2);

/// How far away the agent's neighbours were. It is scratch: it only speeds up the next search.
#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(super) struct Reach(pub(super) f32);

#[derive(Clone, Copy, Debug, NoUninit, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Physique {
    pub(crate) radius: f32,
    /// 0 for an agent that holds its ground.
    pub(crate) max_speed: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, Serialize, Deserialize)]
#[repr(u8)]
pub(crate) enum OrderKind {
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
pub(crate) struct Order {
    /// Where to stand: the goal, moved clear of walls once its path is known.
    pub(crate) aim: Vec2,
    /// The share of its top speed to go at; 0 once a tree has given up on an unreachable goal.
    pub(crate) pace: f32,
    /// The recent share of that speed that it has made good.
    pub(crate) progress: f32,
    /// At rest and left in peace, so that avoidance passes it by until it is nudged.
    pub(crate) is_asleep: bool,
    /// Whether its [`Struggle`] may be on.
    pub(crate) is_hindered: bool,
    /// Whether a steering behaviour moves it, whatever the order is.
    pub(crate) is_steered: bool,
    pub(crate) kind: OrderKind,
}

/// What the goal of an order to travel stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Errand {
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
pub(crate) struct Struggle {
    pub(crate) errand: Errand,
    pub(crate) claim: Claim,
    pub(crate) nudge: Nudge,
    pub(crate) detour: Detour,
    /// Seconds for which it has lately been kept from the spot that it arrived at.
    pub(crate) trouble: f32,
}

impl Struggle {
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        (self.claim != Claim::NONE) | self.nudge.is_some() | (self.detour.side != Side::None)
    }
}

/// Equal for equal goals, and hardly ever for others.
#[inline]
pub(crate) fn goal_key(goal: Vec2) -> u32 {
    goal.x.to_bits().wrapping_mul(0x9E37_79B1) ^ goal.y.to_bits()
}

impl Order {
    pub(crate) const NONE: Self = Self {
        aim: Vec2::ZERO,
        pace: 0.0,
        progress: 1.0,
        is_asleep: false,
        is_hindered: false,
        is_steered: false,
        kind: OrderKind::None,
    };
    /// Progress below which an agent is blocked: some 4.5 s after it stops dead.
    pub(crate) const BLOCKED_BELOW: f32 = 0.05;

    /// Whether it is on its way to a goal that it will arrive at.
    #[inline]
    pub(crate) fn is_travelling(&self) -> bool {
        matches!(self.kind, OrderKind::Travel | OrderKind::Blocked)
    }

    /// Whether it is going somewhere, and nothing has come of that yet.
    #[inline(always)]
    pub(crate) fn is_under_way(&self) -> bool {
        // As bits, which needs no branch.
        const MOVING: u32 = 1 << OrderKind::Travel as u32 | 1 << OrderKind::Steer as u32;
        (MOVING | u32::from(self.is_steered) << OrderKind::None as u32) >> self.kind as u32 & 1 != 0
    }

    /// Which of up to 64 `orders` are not to travel, or are hindered or steered.
    #[inline(always)]
    pub(crate) fn unusual(orders: &[Self]) -> u64 {
        const USUAL: u32 = u32::from_ne_bytes([0, 0, 0, OrderKind::Travel as u8]);
        let words: &[[u32; 5]] = bytemuck::cast_slice(orders);
        mask_where(words, |words| words[4] != USUAL)
    }

    /// Which of the `unusual` ones are hindered, or not under way.
    #[inline(always)]
    pub(crate) fn halting(orders: &[Self], unusual: u64) -> u64 {
        set_bits(unusual).fold(0, |rows, row| {
            rows | u64::from(!orders[row].is_under_way() | orders[row].is_hindered) << row
        })
    }

    /// Which of the `unusual` ones sleep, with nothing else going on.
    #[inline(always)]
    pub(crate) fn sleeping(orders: &[Self], unusual: u64) -> u64 {
        set_bits(unusual).fold(0, |rows, row| {
            let Self { is_asleep, is_hindered, is_steered, .. } = orders[row];
            rows | u64::from(is_asleep & !is_hindered & !is_steered) << row
        })
    }

    /// Whether it has got to the end of its way.
    #[inline]
    pub(crate) fn has_arrived(&self) -> bool {
        matches!(self.kind, OrderKind::Arrived | OrderKind::Partial)
    }

    /// Whether it has a goal that no tree has given up on.
    #[inline]
    pub(crate) fn seeks_goal(&self) -> bool {
        self.has_goal() && self.pace > 0.0
    }

    /// Whether it has a goal that paths are found for.
    #[inline]
    pub(crate) fn has_goal(&self) -> bool {
        !matches!(self.kind, OrderKind::None | OrderKind::Steer)
    }
}

/// What an agent needs besides on a map with heights or links.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Footing {
    pub(crate) height: f32,
    /// Of the order's goal and aim; NaN for "any".
    pub(crate) goal_height: f32,
    pub(crate) aim_height: f32,
    /// Metres per second upward over the last step; from steering to moving, what a flyer wants.
    pub(crate) climb: f32,
    pub(crate) crossing: Option<Crossing>,
}

impl Footing {
    /// The link that `row` is on, in a column that may be empty.
    #[inline(always)]
    pub(crate) fn crossing_at(footings: &[Self], row: usize) -> Option<Crossing> {
        footings.get(row)?.crossing
    }
}

/// The link that an agent is on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Crossing {
    /// Its number, as users know it.
    pub(crate) link: u32,
    pub(crate) to: Vec3,
    /// Seconds for which it has been held up.
    pub(crate) waited: f32,
}

/// What an agent with senses needs besides its recollections.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Percept {
    /// The way it last moved, of unit length.
    pub(crate) facing: Vec2,
    /// The nearest agent in sight, and where that was.
    pub(crate) seen: Option<(AgentId, Vec2)>,
    /// How many recollections it has.
    pub(crate) remembered: u8,
    /// The first step whose sounds it has yet to listen to. It may wrap.
    pub(crate) unheard_from: u32,
}

/// What an agent needs besides if its crowd has steering behaviours, limits or a model that steers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Helm {
    /// Of unit length.
    pub(crate) facing: Vec2,
    /// Whether a behaviour has set that in this step.
    pub(crate) is_aligned: bool,
    /// The way that a boid's flock last led; zero until it has looked.
    pub(crate) flock: Vec3,
    /// What a pedestrian last made of the crowd ahead.
    pub(crate) gait: Option<Gait>,
    /// A kinematic body's velocity in this step.
    pub(crate) glide: Vec2,
    /// Whether it last followed a potential, and so has left its path.
    pub(crate) descends: bool,
    /// Whether it has a leader, whom it heeds in place of its behaviours.
    pub(crate) follows: bool,
    pub(crate) memory: Memory,
    pub(crate) gear: Gear,
    /// The agent that it steers by, in place of the one that it sees.
    pub(crate) target: Option<AgentId>,
    /// Where the host wants it after the next step.
    pub(crate) driven_to: Option<Vec3>,
}
