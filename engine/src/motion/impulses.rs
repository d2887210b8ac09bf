//! Knock-backs: the impulse that starts one, and the stage that moves them all.

use throng_systems::crowd::{Knockback, NearbyRows, Sliding};
use throng_systems::math::Vec2;
use throng_systems::nav::Terrain;

use super::move_characters::MIN_BUMP_SPEED;
use super::state::Motion;
use crate::core::Workers;
use crate::core::limits::{ACCELERATION, SPEED};
use crate::world::{Location, SpatialIndex, World};
use crate::{AgentId, Event, Result};

/// A knock-back: a velocity at which an agent slides, whatever its speed and its order, until it has braked to a stop.
/// Alone it slides for the square of that speed, over twice the braking. Any `[x, y]` converts into one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Impulse {
    pub(crate) velocity: [f32; 2],
    pub(crate) braking: f32,
}

impl<Velocity: Into<[f32; 2]>> From<Velocity> for Impulse {
    fn from(velocity: Velocity) -> Self {
        Self::new(velocity)
    }
}

impl Impulse {
    /// An impulse of a `velocity` in metres per second, up to 1000.
    pub fn new(velocity: impl Into<[f32; 2]>) -> Self {
        Self { velocity: velocity.into(), braking: 10.0 }
    }

    /// The speed that the agent loses in a second, from 0.01 m/s up; 10 by default.
    pub fn braking(self, metres_per_second_squared: f32) -> Self {
        Self { braking: metres_per_second_squared, ..self }
    }

    pub(crate) fn checked(self) -> Result<Knockback> {
        let velocity = Vec2::from(self.velocity);
        SPEED.check("the impulse's speed", velocity.length())?;
        Ok(Knockback { velocity, braking: ACCELERATION.check("braking", self.braking)? })
    }
}

impl Motion {
    /// Adds a knock-back to any that the agent has.
    pub(crate) fn knock_back(&mut self, agent: AgentId, added: Knockback) {
        if added.velocity != Vec2::ZERO {
            let old = self.knockbacks.get(&agent).map_or(Vec2::ZERO, |old| old.velocity);
            // Just under the limit, so that rounding cannot take it over.
            let velocity = (old + added.velocity).clamp_length_max(0.999 * SPEED.max());
            self.knockbacks.insert(agent, Knockback { velocity, ..added });
        }
    }
}

/// The `impulses` stage: moves the agents that are knocked back, who have stood still so far in this step, and those whom they hit.
pub(crate) fn slide_knocked_back(
    workers: &mut Workers,
    world: &mut World,
    terrain: Option<&Terrain>,
    motion: &mut Motion,
    index: &SpatialIndex,
    events: &mut Vec<Event>,
) {
    if motion.knockbacks.is_empty() {
        return;
    }
    let set = workers.instruction_set;
    workers.scheduler.serial("impulses", || {
        let (slots, mut crowds, mut drift) = (&world.slots, Vec::new(), 0.0_f32);
        for crowd in &mut world.crowds {
            let columns = crowd.table.columns();
            drift = drift.max(columns.view().extremes(set)[3]);
            crowds.push((&crowd.config, columns));
        }
        let (grid, mut sliding) =
            (&index.anchored, Sliding::new(&mut crowds, terrain, world.time.dt));
        for (agent, knockback) in std::mem::take(&mut motion.knockbacks) {
            slots.find(agent).into_iter().for_each(|at| sliding.add(at.indices(), knockback));
        }
        sliding.run(|centre, reach| {
            let (mut rows, reach) =
                (NearbyRows::new(), 1.001 * (reach + drift + grid.max_radius()));
            grid.visit_disc(set, (centre, reach), u32::MAX, |slot| {
                rows.extend(slots.find(slots.id_at(slot)).map(Location::indices));
            });
            rows
        });
        motion.knockbacks = sliding.braked().collect();
        let bumps = sliding.bumps.into_iter().filter(|&(.., speed)| speed > MIN_BUMP_SPEED);
        events.extend(bumps.map(|(agent, other, speed)| Event::Bumped { agent, other, speed }));
    });
}
