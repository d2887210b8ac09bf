//! Avoidance alone, with the engine's defaults: the scene that is compared with RVO2.

use anyhow::Result;
use fastrand::Rng;
use throng::{Agent, Crowd, Settings, Simulation};

use super::{Plan, direction};

const RADIUS: f32 = 0.25;
const GOAL_DISTANCE: f32 = 1000.0;

pub(super) fn build(plan: Plan, settings: Settings) -> Result<Simulation> {
    let mut simulation = Simulation::new(settings.dt(0.1))?;
    let crowd = simulation.add_crowd(Crowd::default().radius(RADIUS).speed(1.4))?;
    let (side, spacing) = ((plan.agents as f64).sqrt().ceil() as usize, 1.0 / plan.density.sqrt());
    // As much as cannot make two agents overlap.
    let jitter = spacing - 2.0 * RADIUS;
    let mut random = Rng::with_seed(plan.seed);
    let agents = (0..plan.agents).map(|index| {
        let [x, y] = [index % side, index / side].map(|step| {
            (step as f32 - side as f32 / 2.0) * spacing + (random.f32() - 0.5) * jitter
        });
        let [dx, dy] = direction(random.f64());
        Agent::at([x, y]).goal([x + dx * GOAL_DISTANCE, y + dy * GOAL_DISTANCE])
    });
    simulation.spawn_batch(crowd, agents)?;
    Ok(simulation)
}
