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
    /// Its distance from its goal when the detour began, in metres.
    pub start_distance: f32,
    /// The direction to walk in, of unit length.
    pub heading: Vec2,
    /// The radians by which it has turned toward the side of the blockers.
    pub turned: f32,
    /// The reviews that it has spent on this detour, and on those before it that brought it no nearer.
    pub reviews: u16,
    /// Whether it keeps the blockers on its right.
    pub goes_left: bool,
    /// How many sides have led into a wall.
    pub dead_ends: u8,
}

impl Detour {
    /// The gap, in an agent's radii, beyond which it loses the outline.
    pub const REACH: f32 = 3.0 * LOOK_AHEAD;
    /// The reviews, of which there are about five a second, after which a search counts as blocked.
    pub const OVERDUE: u16 = 150;

    /// The detour that follows this one, along `heading` and from `distance` metres before the goal.
    pub fn next(&self, heading: Vec2, distance: f32, radius: f32, goes_left: bool) -> Self {
        let was_in_vain = (distance - self.start_distance).abs() < Self::REACH * radius;
        let reviews = if was_in_vain { self.reviews } else { 0 };
        Self { start_distance: distance, heading, turned: 0.0, reviews, goes_left, dead_ends: 0 }
    }

    /// Whether both sides have led into a wall.
    pub fn has_failed(&self) -> bool {
        self.dead_ends == 2
    }

    /// Whether it may head for its goal again from `distance` metres: it is nearer than at the start, or has gone
    /// right round blockers that cannot bring it nearer.
    pub fn has_served(&self, distance: f32) -> bool {
        distance < self.start_distance || self.turned > std::f32::consts::TAU
    }

    /// Whether it has searched for [`Self::OVERDUE`] reviews.
    pub fn is_overdue(&self) -> bool {
        self.reviews >= Self::OVERDUE
    }

    /// Heads along the outline of `blockers`, of which the first is the nearest, unless it has failed. `is_walled` tells whether a
    /// wall bars a direction.
    pub fn follow(&mut self, radius: f32, blockers: &[Blocker], is_walled: impl Fn(Vec2) -> bool) {
        let Some(toward) = blockers
            .first()
            .filter(|_| !self.has_failed())
            .and_then(|nearest| nearest.offset.try_normalize())
        else {
            return;
        };
        let step = std::f32::consts::TAU / DIRECTIONS as f32;
        let turn = direction(if self.goes_left { step } else { -step });
        let free = std::iter::successors(Some(toward), |&heading| Some(turn.rotate(heading)))
            .take(DIRECTIONS as usize)
            .find(|&heading| !blockers.iter().any(|blocker| blocker.bars(heading, radius)));
        match free.filter(|&heading| !is_walled(heading)) {
            Some(heading) => {
                let angle = libm::atan2f(self.heading.perp_dot(heading), self.heading.dot(heading));
                self.turned += if self.goes_left { -angle } else { angle };
                self.heading = heading;
            }
            None => {
                (self.goes_left, self.turned) = (!self.goes_left, 0.0);
                self.dead_ends += 1;
            }
        }
    }
}
