//! Walking round bodies that will not make way, which path finding does not know about.
//!
//! An agent that such blockers hold up follows their outline on one side, until the way ahead is free and it
//! is nearer its goal than when it met them. If the outline leads to a wall, it turns back and tries the
//! other side.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::body_record::UNIT;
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
#[derive(Clone, Copy, Debug, Default, bytemuck::NoUninit, Serialize, Deserialize)]
#[repr(C)]
pub struct Detour {
    /// Its distance from its goal when the detour began, in metres.
    pub start_distance: f32,
    /// The direction to walk in, of length [`UNIT`]. Every agent has a detour, so it is kept small.
    heading: [i8; 2],
    /// From the lowest bit: whether it keeps the blockers on its right, two bits for how often it has turned back,
    /// and the reviews that it has spent on this detour and on those before it that brought it no nearer.
    counts: u16,
}

impl Detour {
    /// The gap, in an agent's radii, beyond which it loses the outline.
    pub const REACH: f32 = 3.0 * LOOK_AHEAD;

    /// The detour that follows this one, along `heading` and from `distance` metres before the goal.
    pub fn next(&self, heading: Vec2, distance: f32, radius: f32, goes_left: bool) -> Self {
        let was_in_vain = (distance - self.start_distance).abs() < Self::REACH * radius;
        let mut next =
            Self { start_distance: distance, heading: pack(heading), counts: u16::from(goes_left) };
        next.set_reviews(if was_in_vain { self.reviews() } else { 0 });
        next
    }

    /// The direction to walk in, of unit length.
    pub fn heading(&self) -> Vec2 {
        Vec2::from(self.heading.map(f32::from)).normalize_or_zero()
    }

    /// Whether both sides have led into a wall.
    pub fn has_failed(&self) -> bool {
        self.counts & 4 != 0
    }

    /// The reviews that it has spent; see [`Self::OVERDUE`].
    pub fn reviews(&self) -> u16 {
        self.counts >> 3
    }

    /// Sets what [`Self::reviews`] returns.
    pub fn set_reviews(&mut self, reviews: u16) {
        self.counts = self.counts & 7 | reviews.min(u16::MAX >> 3) << 3;
    }

    /// The reviews, of which there are about five a second, after which a search counts as blocked.
    pub const OVERDUE: u16 = 150;

    /// Whether it has searched for that long.
    pub fn is_overdue(&self) -> bool {
        self.reviews() >= Self::OVERDUE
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
        let heading = |goes_left: bool| {
            let step = std::f32::consts::TAU / DIRECTIONS as f32;
            let turn = direction(if goes_left { step } else { -step });
            std::iter::successors(Some(toward), |&heading| Some(turn.rotate(heading)))
                .take(DIRECTIONS as usize)
                .find(|&heading| !blockers.iter().any(|blocker| blocker.bars(heading, radius)))
        };
        match heading(self.counts % 2 == 1).filter(|&heading| !is_walled(heading)) {
            Some(heading) => self.heading = pack(heading),
            None => self.counts = (self.counts ^ 1) + 2,
        }
    }
}

fn pack(direction: Vec2) -> [i8; 2] {
    (direction * UNIT).round().to_array().map(|part| part as i8)
}
