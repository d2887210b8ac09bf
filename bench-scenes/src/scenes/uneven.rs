//! As `open`, but half of the agents are in one jam and the rest far apart.

use anyhow::Result;
use fastrand::Rng;
use throng::{Agent, Crowd, Settings, Simulation};

use super::open::{GOAL_DISTANCE, RADIUS, SPEED, jittered_square};
use super::{Parameters, direction};

/// The side of the square that the rest are spread over, in metres.
const SPREAD: f32 = 10_000.0;

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let mut simulation = Simulation::new(settings.dt(0.1))?;
    let crowd = simulation.add_crowd(Crowd::default().radius(RADIUS).speed(SPEED))?;
    let (jammed, random) = (parameters.agents / 2, &mut Rng::with_seed(parameters.seed));
    let mut agents = Vec::with_capacity(parameters.agents);
    for index in 0..jammed {
        // The jammed agents all press through the middle.
        let [x, y] = jittered_square(index, Parameters { agents: jammed, ..parameters }, random);
        agents.push(Agent::at([x, y]).goal([-x, -y]));
    }
    let jam_side = (jammed as f32 / parameters.density).sqrt() + 4.0;
    while agents.len() < parameters.agents {
        let [x, y] = [(); 2].map(|()| (random.f32() - 0.5) * SPREAD.max(2.0 * jam_side));
        if x.abs().max(y.abs()) > jam_side / 2.0 {
            let [dx, dy] = direction(random.f64());
            agents.push(Agent::at([x, y]).goal([x + dx * GOAL_DISTANCE, y + dy * GOAL_DISTANCE]));
        }
    }
    simulation.spawn_batch(crowd, agents)?;
    Ok(simulation)
}
