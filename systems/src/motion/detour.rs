//! Walking round bodies that will not make way, which path finding does not know about.
//!
//! An agent that such blockers hold up follows their outline on one side, until the way ahead is free and it
//! is nearer its goal than when it met them. If the outline leads to a wall, it turns back and tries the
//! other side.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::math::direction;

/// The number of directions that are tried in a full turn.
const DIRECTIONS: u32 = 24;
/// How far ahead a direction must be free, in the agent's radii.
const LOOK_AHEAD: f32 = 1.5;
/// How far the agent keeps from blockers, in its radii.
const CLEARANCE: f32 = 0.05;

/// A body that an agent must go round.
#[derive(Clone, Copy, Debug)]
pub struct Blocker {
    /// From the agent to the body.
    pub offset: Vec2,
    /// The sum of their radii.
    pub combined_radius: f32,
}

impl Blocker {
    /// Whether the agent comes closer than `distance` to the body's centre in `metres` along a unit `heading`.
    #[inline]
    pub fn is_within(&self, distance: f32, heading: Vec2, metres: f32) -> bool {
        let along = self.offset.dot(heading).min(metres);
        along > 0.0 && self.offset.distance(heading * along) < distance
    }

    /// Whether the body bars a unit `heading` for an agent of `radius`.
    #[inline]
    pub fn bars(&self, heading: Vec2, radius: f32) -> bool {
        self.is_within(self.combined_radius + CLEARANCE * radius, heading, LOOK_AHEAD * radius)
    }
}

/// The state of an agent's detour.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Detour {
    /// The direction to walk in, of unit length.
    pub heading: Vec2,
    /// Its distance from its goal when the detour began, in metres.
    pub start_distance: f32,
    /// Whether it keeps the blockers on its right.
    pub goes_left: bool,
    /// How often it has turned back.
    pub turns: u8,
    /// The reviews that it has spent on this detour, and on those before it that brought it no nearer.
    pub reviews: u8,
}

impl Detour {
    /// The gap, in an agent's radii, beyond which it loses the outline.
    pub const REACH: f32 = 3.0 * LOOK_AHEAD;

    /// Whether both sides have led into a wall.
    pub fn has_failed(&self) -> bool {
        self.turns >= 2
    }

    /// Whether it has searched for so long, about 30 s, that it counts as blocked.
    pub fn is_overdue(&self) -> bool {
        self.reviews >= 150
    }

    /// Heads along the outline of `blockers`, of which the first is the nearest. `is_walled` tells whether a
    /// wall bars a direction.
    pub fn follow(&mut self, radius: f32, blockers: &[Blocker], is_walled: impl Fn(Vec2) -> bool) {
        let Some(toward) = blockers.first().and_then(|nearest| nearest.offset.try_normalize())
        else {
            return;
        };
        let heading = |goes_left: bool| {
            let step = std::f32::consts::TAU / DIRECTIONS as f32;
            let turn = direction(if goes_left { step } else { -step });
            std::iter::successors(Some(toward), |&heading| Some(turn.rotate(heading)))
                .take(DIRECTIONS as usize)
                .find(|&heading| !blockers.iter().any(|blocker| blocker.bars(heading, radius)))
        };
        match heading(self.goes_left).filter(|&heading| !is_walled(heading)) {
            Some(heading) => self.heading = heading,
            None => (self.goes_left, self.turns) = (!self.goes_left, self.turns.saturating_add(1)),
        }
    }
}
