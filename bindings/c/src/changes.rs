//! Changing living agents.

use std::ffi::c_char;

use throng::{Attribute, Impulse};

use crate::pointers::{In, Out};
use crate::types::{Builder, agents_of, crowd_of};
use crate::{ThrongAgentId, ThrongCrowdId, ThrongResult, ThrongSimulation, ThrongVec2};

/// Changes one setting of `count` agents, each to its own value. `name` is "speed", "radius", "team",
/// "priority", "avoidance_layer", "hold" (1 or 0), "sight_range", "hearing_threshold" or "smell_threshold".
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_attribute(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    agents: In<ThrongAgentId>,
    values: In<f32>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| {
        let name = name.text("name")?;
        let values =
            values.slice("values", count)?.iter().map(|&value| Attribute::named(name, value));
        let values: Vec<_> = values.collect::<throng::Result<_>>()?;
        Ok(simulation.set_attribute_batch(agents_of(&agents, count)?.into_iter().zip(values))?)
    })
}

pub(crate) fn impulse(velocity: ThrongVec2, braking: f32) -> Impulse {
    Impulse::new(velocity).unless_zero(braking, Impulse::braking)
}

/// Knocks each agent back at its velocity. It slides along walls, pushes those whom it hits, and loses
/// `braking` metres per second in a second, or 10 if that is 0.
#[unsafe(no_mangle)]
pub extern "C" fn throng_apply_impulse(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    velocities: In<ThrongVec2>,
    count: usize,
    braking: f32,
) -> ThrongResult {
    simulation.with(|simulation| {
        let impulses =
            velocities.slice("velocities", count)?.iter().map(|&own| impulse(own, braking));
        Ok(simulation.apply_impulse_batch(agents_of(&agents, count)?.into_iter().zip(impulses))?)
    })
}

/// Moves agents to another crowd, and gives them all its settings. They keep their ids, places and components.
#[unsafe(no_mangle)]
pub extern "C" fn throng_transfer(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    count: usize,
    crowd: ThrongCrowdId,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.transfer_batch(&agents_of(&agents, count)?, crowd_of(crowd))?)
    })
}
