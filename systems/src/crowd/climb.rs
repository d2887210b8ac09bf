//! Going up and down: flight, and the heights within which an agent meets others.

use super::{Columns, Intents, PreferredVelocity};
use crate::math::Vec2;
use crate::motion::own_flags::EXCUSED;
use crate::motion::right_of_way::WEDGED_SECONDS;
use crate::nav::Footing;
use crate::spatial::HeightRange;

/// A flyer avoids others at the heights that it will reach within this many seconds. It is at least a step.
const CLIMB_HORIZON: f32 = 1.0;
/// An agent on a link clears its way this many metres up or down.
const LINK_HORIZON: f32 = 0.5;
/// The share of a level's floor tolerance by which an agent may rise or fall before the neighbour lists are renewed. Twice
/// this and the tolerance are less than the headroom, so that no list has anybody of another floor.
const VERTICAL_LEEWAY: f32 = 0.15;

impl Columns<'_> {
    /// On a level, the lowest and highest height at which the agent in `row` is in others' way.
    #[inline(always)]
    fn heights_taken(&self, row: usize, tolerance: f32) -> Vec2 {
        let (height, crossing) = (self.verticals[row].height, self.view().crossing(row));
        let rise =
            crossing.map_or(0.0, |own| (own.to.z - height).clamp(-LINK_HORIZON, LINK_HORIZON));
        Vec2::new(height + rise.min(0.0), height + tolerance + rise.max(0.0))
    }

    /// On a level, whether any agent has risen or fallen too far for the neighbour lists.
    pub fn has_left_listed_heights(&self, tolerance: f32) -> bool {
        let has_left = |taken: Vec2, listed: &Vec2| (taken.x < listed.x) | (taken.y > listed.y);
        let rows = self.verticals.iter().zip(&*self.listed_heights);
        rows.fold(false, |any, (own, listed)| {
            any | has_left(Vec2::new(own.height, own.height + tolerance), listed)
        }) || self.is_on_link.contains(&true)
            && (self.listed_heights.iter().enumerate())
                .any(|(row, listed)| has_left(self.heights_taken(row, tolerance), listed))
    }

    /// On a level, sets the heights for which new neighbour lists hold.
    pub fn list_heights(&mut self, tolerance: f32) {
        for row in 0..self.listed_heights.len() {
            self.listed_heights[row] = self.heights_taken(row, tolerance)
                + Vec2::new(-1.0, 1.0) * (VERTICAL_LEEWAY * tolerance);
        }
    }
}

/// The range of heights within which the agent in `row` collides with others in the air. The agent's preferred speed is also split into horizontal speed and climb.
#[inline]
pub fn range_in_air(
    block: &mut Columns<'_>,
    row: usize,
    intents: &mut Intents,
    dt: f32,
) -> HeightRange {
    let (vertical, radius) = (&mut block.verticals[row], block.bodies[row].radius);
    let (own, PreferredVelocity { point, speed }) = (vertical.height, &mut intents.preferred[row]);
    let horizontal = point.truncate().distance(block.positions[row]);
    let mut rise = if point.z.is_nan() { 0.0 } else { point.z - own };
    if block.headways[row].stalled > WEDGED_SECONDS {
        // With no room to the sides a flyer makes way up or down. Headway is horizontal, so to climb is no stall.
        rise = if block.yielding[row].is_active() { -rise } else { rise };
        intents.ways[row].flags |= u32::from(vertical.climb.abs() > 0.3 * *speed) * EXCUSED;
    }
    let per_metre = *speed / (horizontal * horizontal + rise * rise).sqrt().max(1e-6);
    (vertical.climb, *speed) = (rise * per_metre.min(1.0 / dt), horizontal * per_metre);
    let swept = rise * (per_metre * CLIMB_HORIZON).min(1.0);
    HeightRange {
        height: own,
        low: own - radius + swept.min(0.0),
        high: own + radius + swept.max(0.0),
        polygon: Footing::ANY_POLYGON,
    }
}
