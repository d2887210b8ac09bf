//! Walking round agents that hold their ground, which path finding does not know about.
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

/// The seconds for which an agent on a detour does not count as blocked.
const TIME_LIMIT: f32 = 30.0;

/// The side on which an agent passes blockers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DetourSide {
    /// The agent is not on a detour.
    #[default]
    None,
    /// The agent keeps the blockers on its left.
    Right,
    /// The agent keeps the blockers on its right.
    Left,
}

/// What an agent finds when it probes the blockers around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DetourProbe {
    /// Its course leads into a blocker.
    pub is_blocked: bool,
    /// No blocker is near.
    pub has_no_blocker: bool,
    /// The way round the blockers leads into a wall.
    pub meets_wall: bool,
}

/// The state of an agent's detour.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Detour {
    /// The side on which it passes.
    pub side: DetourSide,
    /// Its distance from its goal when the detour began, in metres.
    start_distance: f32,
    /// The detour's seconds so far, plus a penalty for each time that the agent turned back.
    elapsed: f32,
}

impl Detour {
    /// No detour.
    pub const NONE: Self = Self { side: DetourSide::None, start_distance: 0.0, elapsed: 0.0 };

    /// Whether the agent is on a detour that has not run out of time.
    #[inline]
    pub fn is_within_time(self) -> bool {
        self.side != DetourSide::None && self.elapsed < TIME_LIMIT
    }

    /// The state after a step of `dt` for agent `id`, which is now `distance` from its goal.
    pub fn updated(self, probe: DetourProbe, id: u32, distance: f32, dt: f32) -> Self {
        let turned = |side| Self { side, elapsed: self.elapsed + 0.5 * TIME_LIMIT, ..self };
        match self.side {
            DetourSide::None if probe.is_blocked => Self {
                side: [DetourSide::Right, DetourSide::Left][id as usize % 2],
                start_distance: distance,
                elapsed: 0.0,
            },
            DetourSide::None => self,
            _ if probe.has_no_blocker || !probe.is_blocked && distance < self.start_distance => {
                Self::NONE
            }
            DetourSide::Right if probe.meets_wall => turned(DetourSide::Left),
            DetourSide::Left if probe.meets_wall => turned(DetourSide::Right),
            _ => Self { elapsed: self.elapsed + dt, ..self },
        }
    }
}

impl std::hash::Hash for Detour {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (self.side, self.start_distance.to_bits(), self.elapsed.to_bits()).hash(hasher);
    }
}

/// The direction that an agent of `radius` should take, and what it found. Each of `blockers` is an offset
/// and a combined radius, nearest first. `is_wall_ahead` tells whether a wall blocks a direction.
pub(super) fn probe_detour(
    side: DetourSide,
    course: Vec2,
    radius: f32,
    blockers: &[(Vec2, f32)],
    is_wall_ahead: impl Fn(Vec2) -> bool,
) -> (Option<Vec2>, DetourProbe) {
    let is_free = |heading: Vec2| {
        blockers.iter().all(|&(offset, combined_radius)| {
            let along = offset.dot(heading).min(LOOK_AHEAD * radius);
            along <= 0.0 || offset.distance(heading * along) >= combined_radius + CLEARANCE * radius
        })
    };
    let nearest = blockers.first().filter(|(offset, combined_radius)| {
        offset.length() < combined_radius + 3.0 * LOOK_AHEAD * radius
    });
    let mut probe = DetourProbe {
        is_blocked: !is_free(course),
        has_no_blocker: nearest.is_none(),
        meets_wall: false,
    };
    let turn = match side {
        DetourSide::None => return (None, probe),
        DetourSide::Right => -1.0,
        DetourSide::Left => 1.0,
    };
    let heading = nearest.and_then(|(offset, _)| {
        let turned = |step: u32| {
            direction(std::f32::consts::TAU * step as f32 / DIRECTIONS as f32)
                * Vec2::new(1.0, turn)
        };
        (0..DIRECTIONS)
            .map(|step| turned(step).rotate(offset.normalize()))
            .find(|&heading| is_free(heading))
    });
    probe.meets_wall = heading.is_some_and(is_wall_ahead);
    (heading, probe)
}
