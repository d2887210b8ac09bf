//! Cover points beside walls, and how well each hides an agent from a threat.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::spatial::{SpatialHash, Walls};

/// The metres between two cover points along a wall.
const SPACING: f32 = 1.2;
/// The metres from a cover point to its wall.
const STAND_OFF: f32 = 0.6;
/// The greatest cost of a wall that does not face the threat squarely, in metres of walking.
const ANGLE_COST: f32 = 4.0;
/// The cost of each metre by which a point is nearer the threat than the agent is, in metres of walking.
const APPROACH_COST: f32 = 2.0;

/// Points along both sides of all walls, each with the outward normal of its wall.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CoverPoints(SpatialHash<Vec2>);

/// An agent's search for cover.
#[derive(Clone, Copy, Debug)]
pub struct CoverQuery {
    /// The agent's position.
    pub position: Vec2,
    /// The agent's radius, in metres.
    pub radius: f32,
    /// The point to hide from.
    pub threat: Vec2,
    /// The metres from the agent's position within which to search.
    pub range: f32,
}

impl CoverPoints {
    /// Rebuilds the points in and next to a box. The result does not depend on earlier calls.
    pub fn rebuild(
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
                for normal in [along.perp(), -along.perp()] {
                    let point = foot + normal * STAND_OFF;
                    let is_inside = point.cmpge(low).all() && point.cmple(high).all();
                    if is_inside && is_ground(point) && walls.has_room(point, 0.5 * STAND_OFF) {
                        self.0.insert(point, normal);
                    }
                }
            }
        }
    }

    /// The points at most `reach` from `centre`, in no fixed order.
    pub fn within(&self, centre: Vec2, reach: f32) -> impl Iterator<Item = Vec2> {
        self.0.within(centre, reach).map(|(point, _)| point)
    }

    /// The cheapest point that passes `accepts` and hides the agent. A point costs its distance, and more if
    /// its wall does not face the threat squarely or it is nearer the threat than the agent is.
    pub fn best(
        &self,
        query: CoverQuery,
        walls: &Walls,
        accepts: impl Fn(Vec2) -> bool,
    ) -> Option<Vec2> {
        let CoverQuery { position, threat, range, .. } = query;
        let cost = |point: Vec2, normal: Vec2| {
            let squareness = normal.dot((point - threat).try_normalize()?);
            let nearer = (position.distance(threat) - point.distance(threat)).max(0.0);
            (squareness > 0.0).then(|| {
                position.distance(point)
                    + ANGLE_COST * (1.0 - squareness).max(0.0)
                    + APPROACH_COST * nearer
            })
        };
        let is_usable = |point: Vec2, _| accepts(point) && query.is_hidden_at(point, walls);
        self.0.cheapest((position, range), cost, |_| 0, is_usable).map(|(point, _)| point)
    }
}

impl CoverQuery {
    /// Whether walls would hide the agent's whole width at `point`.
    pub fn is_hidden_at(&self, point: Vec2, walls: &Walls) -> bool {
        let side = (point - self.threat).normalize_or_zero().perp() * self.radius;
        [point, point + side, point - side]
            .iter()
            .all(|&part| !walls.is_clear(part, self.threat, 0.0))
    }
}
