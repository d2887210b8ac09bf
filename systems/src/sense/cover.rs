//! Places beside walls to hide in, and how good each is against a threat.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::spatial::{Spots, Walls};

/// Metres between two points along a wall, and from each to the wall.
const SPACING: f32 = 1.2;
const STAND_OFF: f32 = 0.6;
/// What facing a wall askew costs at most, in metres of walking.
const ASKEW: f32 = 4.0;
/// What each metre of getting nearer the threat costs, likewise.
const NEARER: f32 = 2.0;

/// Points along both sides of all walls, each with the direction out of its wall.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cover(Spots<Vec2>);

/// An agent that looks for cover.
#[derive(Clone, Copy, Debug)]
pub struct Threatened {
    /// Where it is.
    pub position: Vec2,
    /// Metres.
    pub radius: f32,
    /// What to hide from.
    pub threat: Vec2,
    /// How far from its position to look.
    pub within: f32,
}

impl Cover {
    /// Makes the points in and next to a box anew. The result does not depend on earlier calls.
    pub fn survey(
        &mut self,
        (low, high): (Vec2, Vec2),
        walls: &Walls,
        is_ground: impl Fn(Vec2) -> bool,
    ) {
        let (low, high) = (low - 2.0 * STAND_OFF, high + 2.0 * STAND_OFF);
        self.0.remove((low, high), |_| true);
        let is_near = |[a, b]: &[Vec2; 2]| {
            (a.max(*b) + STAND_OFF).cmpge(low).all() && (a.min(*b) - STAND_OFF).cmple(high).all()
        };
        for [a, b] in walls.segments().filter(is_near) {
            let (count, Some(along)) =
                ((a.distance(b) / SPACING).max(1.0) as u32, (b - a).try_normalize())
            else {
                continue;
            };
            for foot in (0..count).map(|index| a.lerp(b, (index as f32 + 0.5) / count as f32)) {
                for out in [along.perp(), -along.perp()] {
                    let point = foot + out * STAND_OFF;
                    let is_inside = point.cmpge(low).all() && point.cmple(high).all();
                    if is_inside && is_ground(point) && walls.has_room(point, 0.5 * STAND_OFF) {
                        self.0.insert(point, out);
                    }
                }
            }
        }
    }

    /// The points at most `reach` from `centre`, in no fixed order.
    pub fn within(&self, centre: Vec2, reach: f32) -> impl Iterator<Item = Vec2> {
        self.0.within(centre, reach).map(|(point, _)| point)
    }

    /// The best point that `suits` and hides the agent. A point costs its distance, and more if its wall
    /// does not face the threat squarely or it is nearer the threat than the agent is.
    pub fn best(
        &self,
        agent: Threatened,
        walls: &Walls,
        suits: impl Fn(Vec2) -> bool,
    ) -> Option<Vec2> {
        let Threatened { position, threat, within, .. } = agent;
        let cost = |point: Vec2, out: Vec2| {
            let squareness = out.dot((point - threat).try_normalize()?);
            let nearer = (position.distance(threat) - point.distance(threat)).max(0.0);
            (squareness > 0.0).then(|| {
                position.distance(point) + ASKEW * (1.0 - squareness).max(0.0) + NEARER * nearer
            })
        };
        let serves = |point: Vec2, _| suits(point) && agent.is_hidden_at(point, walls);
        self.0.cheapest((position, within), cost, |_| 0, serves).map(|(point, _)| point)
    }
}

impl Threatened {
    /// Whether walls would hide its whole width at `point`.
    pub fn is_hidden_at(&self, point: Vec2, walls: &Walls) -> bool {
        let side = (point - self.threat).normalize_or_zero().perp() * self.radius;
        [point, point + side, point - side]
            .iter()
            .all(|&part| !walls.is_clear(part, self.threat, 0.0))
    }
}
