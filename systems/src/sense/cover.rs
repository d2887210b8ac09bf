//! Cover points beside walls, and how well each hides an agent from a threat.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::math::distance_squared;
use crate::spatial::SpatialHash;

/// The metres between two cover points along a wall.
const SPACING: f32 = 1.2;
/// The metres from a cover point to its wall.
const STAND_OFF: f32 = 0.6;
/// The greatest cost of a wall that does not face the threat squarely, in metres of walking.
const ANGLE_COST: f32 = 4.0;
/// The cost of each metre by which a point is nearer the threat than the agent is, in metres of walking.
const APPROACH_COST: f32 = 2.0;
/// The cost of each metre up or down, which stands for the way to the stairs.
const CLIMB_COST: f32 = 5.0;

/// Points along walls, each with the outward normal of its wall and its height.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CoverPoints(SpatialHash<(Vec2, f32)>);

/// An agent's search for cover.
#[derive(Clone, Copy, Debug)]
pub struct CoverQuery {
    /// The agent's position.
    pub position: Vec3,
    /// The agent's radius, in metres.
    pub radius: f32,
    /// The metres above its position at which the agent is seen.
    pub eye_height: f32,
    /// The eyes to hide from.
    pub threat: Vec3,
    /// The metres from the agent's position within which to search.
    pub range: f32,
}

impl CoverPoints {
    /// The metres from a cover point to its wall.
    pub const STAND_OFF: f32 = STAND_OFF;

    /// Rebuilds the points in and next to a box, on the left of `walls`. Those are `setback` metres out from the real
    /// ones. `on_ground` takes a point and its normal, and gives its place if it is any use. The result does not depend on earlier calls.
    pub fn rebuild(
        &mut self,
        (low, high): (Vec2, Vec2),
        (walls, setback): (impl Iterator<Item = [Vec3; 2]>, f32),
        on_ground: impl Fn(Vec3, Vec2) -> Option<Vec3>,
    ) {
        let (low, high) = (low - 2.0 * STAND_OFF, high + 2.0 * STAND_OFF);
        self.0.remove((low, high), |_| true);
        let is_near = |[a, b]: &[Vec3; 2]| {
            (a.max(*b).truncate() + STAND_OFF).cmpge(low).all()
                && (a.min(*b).truncate() - STAND_OFF).cmple(high).all()
        };
        for [a, b] in walls.filter(is_near) {
            let (count, Some(along)) =
                ((a.distance(b) / SPACING).max(1.0) as u32, (b - a).truncate().try_normalize())
            else {
                continue;
            };
            for foot in (0..count).map(|index| a.lerp(b, (index as f32 + 0.5) / count as f32)) {
                let point = foot + (along.perp() * (STAND_OFF - setback).max(0.1)).extend(0.0);
                let is_inside =
                    point.truncate().cmpge(low).all() && point.truncate().cmple(high).all();
                if let Some(place) = is_inside.then(|| on_ground(point, along.perp())).flatten() {
                    self.0.insert(point.truncate(), (along.perp(), place.z));
                }
            }
        }
    }

    /// The points at most `reach` from `centre`, whose height may be NaN, in no fixed order.
    pub fn within(&self, centre: Vec3, reach: f32) -> impl Iterator<Item = Vec3> {
        let places = self
            .0
            .within(centre.truncate(), reach)
            .map(|(point, (_, height))| point.extend(height));
        places.filter(move |&place| distance_squared(place, centre).sqrt() <= reach)
    }

    /// The cheapest point that passes `accepts`. A point costs its distance, and more if its wall does not face the threat
    /// squarely, if it is nearer the threat than the agent is, or if it is on another floor.
    pub fn best(&self, query: CoverQuery, accepts: impl Fn(Vec3) -> bool) -> Option<Vec3> {
        let (position, threat) = (query.position.truncate(), query.threat.truncate());
        let cost = |point: Vec2, (normal, height): (Vec2, f32)| {
            let squareness = normal.dot((point - threat).try_normalize()?);
            let nearer = (position.distance(threat) - point.distance(threat)).max(0.0);
            (squareness > 0.0 && query.position.distance(point.extend(height)) <= query.range).then(
                || {
                    position.distance(point)
                        + ANGLE_COST * (1.0 - squareness).max(0.0)
                        + APPROACH_COST * nearer
                        + CLIMB_COST * (height - query.position.z).abs()
                },
            )
        };
        let is_usable = |point: Vec2, (_, height): (Vec2, f32)| accepts(point.extend(height));
        let found = self.0.cheapest(
            (position, query.range),
            cost,
            |(_, height)| height.to_bits(),
            is_usable,
        );
        found.map(|(point, (_, height))| point.extend(height))
    }
}

impl CoverQuery {
    /// The points across the agent's whole width that the threat must not see if the agent stands at `place`.
    pub fn outline_at(&self, place: Vec3) -> [Vec3; 3] {
        let side =
            ((place - self.threat).truncate().normalize_or_zero().perp() * self.radius).extend(0.0);
        [place, place + side, place - side].map(|part| part + Vec3::Z * self.eye_height)
    }
}
