//! Walking round agents that hold their ground, which paths know nothing of.
//!
//! An agent that they hold up follows their outline on one hand, until the way ahead is free and it is
//! nearer than where it met them. If the outline leads to a wall, it turns back and tries the other.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::math::direction;

/// The directions that are tried in a full turn.
const DIRECTIONS: u32 = 24;
/// How far ahead a direction must be free, and how far it keeps off, in the agent's radii.
const LOOK_AHEAD: f32 = 1.5;
const BERTH: f32 = 0.05;

/// Seconds for which an agent that is going round does not count as blocked.
const PATIENCE: f32 = 30.0;

/// The side on which an agent passes those in its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Side {
    /// It is on no detour.
    #[default]
    None,
    /// It has them on its left.
    Right,
    /// It has them on its right.
    Left,
}

/// What an agent finds as it looks at those that hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// Its course leads into one.
    pub is_barred: bool,
    /// None is near.
    pub is_alone: bool,
    /// The way round them leads into a wall.
    pub meets_wall: bool,
}

/// An agent's state in going round.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Detour {
    /// Which way round.
    pub side: Side,
    /// From its goal when it began, in metres.
    distance: f32,
    /// Its seconds so far, and more for each time that it turned back.
    strain: f32,
}

impl Detour {
    /// Not on one.
    pub const NONE: Self = Self { side: Side::None, distance: 0.0, strain: 0.0 };

    /// Whether it may yet get round.
    #[inline]
    pub fn is_hopeful(self) -> bool {
        self.side != Side::None && self.strain < PATIENCE
    }

    /// The state after a step of `dt` for agent `id`, which is now `distance` from its goal.
    pub fn after(self, findings: Findings, id: u32, distance: f32, dt: f32) -> Self {
        let turned = |side| Self { side, strain: self.strain + 0.5 * PATIENCE, ..self };
        match self.side {
            Side::None if findings.is_barred => {
                Self { side: [Side::Right, Side::Left][id as usize % 2], distance, strain: 0.0 }
            }
            Side::None => self,
            _ if findings.is_alone || !findings.is_barred && distance < self.distance => Self::NONE,
            Side::Right if findings.meets_wall => turned(Side::Left),
            Side::Left if findings.meets_wall => turned(Side::Right),
            _ => Self { strain: self.strain + dt, ..self },
        }
    }
}

impl std::hash::Hash for Detour {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (self.side, self.distance.to_bits(), self.strain.to_bits()).hash(hasher);
    }
}

/// The way for an agent of `radius` to go, and what it found. Each of `holders` is an offset and the
/// sum of the two radii, nearest first. `is_walled` tells whether a wall bars a direction.
pub(super) fn look_round(
    side: Side,
    course: Vec2,
    radius: f32,
    holders: &[(Vec2, f32)],
    is_walled: impl Fn(Vec2) -> bool,
) -> (Option<Vec2>, Findings) {
    let is_free = |way: Vec2| {
        holders.iter().all(|&(offset, radii)| {
            let along = offset.dot(way).min(LOOK_AHEAD * radius);
            along <= 0.0 || offset.distance(way * along) >= radii + BERTH * radius
        })
    };
    let nearest = holders
        .first()
        .filter(|(offset, radii)| offset.length() < radii + 3.0 * LOOK_AHEAD * radius);
    let mut findings =
        Findings { is_barred: !is_free(course), is_alone: nearest.is_none(), meets_wall: false };
    let turn = match side {
        Side::None => return (None, findings),
        Side::Right => -1.0,
        Side::Left => 1.0,
    };
    let way = nearest.and_then(|(offset, _)| {
        let turned = |step: u32| {
            direction(std::f32::consts::TAU * step as f32 / DIRECTIONS as f32)
                * Vec2::new(1.0, turn)
        };
        (0..DIRECTIONS)
            .map(|step| turned(step).rotate(offset.normalize()))
            .find(|&way| is_free(way))
    });
    findings.meets_wall = way.is_some_and(is_walled);
    (way, findings)
}
