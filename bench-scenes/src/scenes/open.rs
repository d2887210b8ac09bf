//! Avoidance alone, with the engine's defaults: the scene that is compared with RVO2.

use anyhow::Result;
use fastrand::Rng;
use throng::{Agent, Crowd, Settings, Simulation};

use super::{Parameters, direction};

pub(super) const RADIUS: f32 = 0.25;
pub(super) const SPEED: f32 = 1.4;
pub(super) const GOAL_DISTANCE: f32 = 1000.0;

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let mut simulation = Simulation::new(settings.dt(0.1))?;
    let crowd = simulation.add_crowd(Crowd::default().radius(RADIUS).speed(SPEED))?;
    let random = &mut Rng::with_seed(parameters.seed);
    let agents = (0..parameters.agents).map(|index| {
        let [x, y] = jittered_square(index, parameters, random);
        let [dx, dy] = direction(random.f64());
        Agent::at([x, y]).goal([x + dx * GOAL_DISTANCE, y + dy * GOAL_DISTANCE])
    });
    simulation.spawn_batch(crowd, agents)?;
    Ok(simulation)
}

/// Where agent `index` starts in a square round the origin.
pub(super) fn jittered_square(index: usize, parameters: Parameters, random: &mut Rng) -> [f32; 2] {
    let (side, spacing) =
        ((parameters.agents as f64).sqrt().ceil() as usize, 1.0 / parameters.density.sqrt());
    // The most jitter that cannot make two agents overlap.
    let jitter = spacing - 2.0 * RADIUS;
    [index % side, index / side]
        .map(|step| (step as f32 - side as f32 / 2.0) * spacing + (random.f32() - 0.5) * jitter)
}
