//! Going up and down: slopes, flight, and the heights within which an agent meets others.

use super::{Columns, CrowdConfig, Intents, PreferredVelocity, VerticalState};
use crate::math::{Vec2, Vec3};
use crate::motion::own_flags::EXCUSED;
use crate::motion::right_of_way::WEDGED_SECONDS;
use crate::nav::{GroundContact, Terrain};
use crate::spatial::HeightRange;

/// A flyer avoids others at the heights that it will reach within this many seconds. It is at least a step.
const CLIMB_HORIZON: f32 = 1.0;
/// An agent on a link clears its way this many metres up or down.
const LINK_HORIZON: f32 = 0.5;
/// The rise in a metre at which a crowd's speeds on slopes apply in full: that of 30 degrees.
const FULL_GRADE: f32 = 0.577;
/// The share of a level's floor tolerance by which an agent may rise or fall before the neighbour lists are renewed. Twice
/// this and the tolerance are less than the headroom, so that no list has anybody of another floor.
const VERTICAL_LEEWAY: f32 = 0.15;

impl VerticalState {
    /// On a level, the lowest and highest height at which the agent is in others' way.
    #[inline(always)]
    pub fn reach(&self, tolerance: f32) -> Vec2 {
        let rise = self
            .crossing
            .map_or(0.0, |own| (own.to.z - self.height).clamp(-LINK_HORIZON, LINK_HORIZON));
        Vec2::new(self.height + rise.min(0.0), self.height + tolerance + rise.max(0.0))
    }
}

impl Columns<'_> {
    /// On a level, whether any agent has risen or fallen too far for the neighbour lists.
    pub fn has_left_listed_heights(&self, tolerance: f32) -> bool {
        let rows = self.verticals.iter().zip(&*self.listed_heights);
        rows.fold(false, |any, (vertical, listed)| {
            any | (vertical.reach(tolerance).x < listed.x)
                | (vertical.reach(tolerance).y > listed.y)
        })
    }

    /// On a level, sets the heights for which new neighbour lists hold.
    pub fn list_heights(&mut self, tolerance: f32) {
        for (vertical, listed) in self.verticals.iter().zip(&mut *self.listed_heights) {
            *listed =
                vertical.reach(tolerance) + Vec2::new(-1.0, 1.0) * (VERTICAL_LEEWAY * tolerance);
        }
    }

    /// The multiple of its speed at which the agent in `row` gets on in a `direction`, seen from above.
    #[inline(always)]
    pub fn speed_factor(
        &self,
        row: usize,
        direction: Vec2,
        config: &CrowdConfig,
        terrain: &Terrain,
    ) -> f32 {
        let (place, ground) = (self.view().place(row), self.grounds.get(row));
        let polygon =
            || ground.map_or(GroundContact::ANY_POLYGON, |own| own.polygon(place, terrain));
        let factor =
            if terrain.area_speeds.is_empty() { 1.0 } else { terrain.speed_at(place, polygon()) };
        let Some(gradient) =
            ground.map(GroundContact::gradient).filter(|&gradient| gradient != Vec2::ZERO)
        else {
            return factor;
        };
        let grade = gradient.dot(direction) / (direction.length() + 1e-9);
        let change = (config.slope_speeds[usize::from(grade < 0.0)] - 1.0)
            * (grade.abs() / FULL_GRADE).min(1.0);
        factor * (1.0 + change) / (1.0 + grade * grade).sqrt()
    }
}

impl CrowdConfig {
    /// The most that [`Columns::speed_factor`] gives.
    pub fn greatest_speed_factor(&self, terrain: Option<&Terrain>) -> f32 {
        let greatest = |factors: &[f32]| factors.iter().copied().fold(1.0, f32::max);
        terrain.map_or(1.0, |terrain| greatest(&terrain.area_speeds) * greatest(&self.slope_speeds))
    }

    /// Avoidance looks for walls as far as an agent goes in this many seconds at its plain top speed.
    pub fn wall_seconds(&self, wall_horizon: f32, terrain: Option<&Terrain>) -> f32 {
        wall_horizon * self.motion.speed_factor() * self.greatest_speed_factor(terrain)
    }
}

/// Has the ground change the speeds that the agents want, and their top speeds.
#[inline]
pub fn apply_ground_speeds(
    terrain: &Terrain,
    config: &CrowdConfig,
    block: &Columns<'_>,
    intents: &mut Intents,
) {
    intents.has_speed_factors = !(terrain.area_speeds.is_empty() && block.grounds.is_empty());
    for row in (0..block.ids.len()).take_while(|_| intents.has_speed_factors) {
        let preferred = &mut intents.preferred[row];
        intents.speed_factors[row] = match VerticalState::crossing_at(block.verticals, row) {
            Some(_) => 1.0,
            None => block.speed_factor(
                row,
                preferred.point.truncate() - block.positions[row],
                config,
                terrain,
            ),
        };
        preferred.speed = (preferred.speed * intents.speed_factors[row]).min(f32::MAX);
    }
}

/// The metres from the edge of a level's mesh within which that matters to the agent in `row`, if it looks so many `seconds` ahead at its top speed.
#[inline(always)]
pub(super) fn wall_reach(terrain: &Terrain, block: &Columns<'_>, row: usize, seconds: f32) -> f32 {
    terrain.clearance(block.bodies[row].radius) + block.bodies[row].max_speed * seconds
}

/// The range of heights within which the agent in `row` collides with others on a level. Walls matter to it so many `seconds` ahead.
#[inline(always)]
pub fn range_on_level(
    terrain: &Terrain,
    block: &Columns<'_>,
    row: usize,
    seconds: f32,
) -> HeightRange {
    let (place, ground, listed): (Vec3, _, _) =
        (block.view().place(row), &block.grounds[row], block.listed_heights[row]);
    let polygon =
        match ground.may_touch_wall(place, wall_reach(terrain, block, row, seconds), terrain) {
            true => ground.polygon(place, terrain),
            false => HeightRange::CLEAR_OF_WALLS,
        };
    HeightRange { height: place.z, low: listed.x, high: listed.y, polygon }
}

/// The same in the air. The agent's preferred speed is also split into horizontal speed and climb.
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
        polygon: GroundContact::ANY_POLYGON,
    }
}
