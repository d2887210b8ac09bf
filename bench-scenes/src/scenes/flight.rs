//! Flyers among towers, walls and bridges: drones that each have a goal, and birds that flock.

use anyhow::{Result, ensure};
use throng::{Airspace, Boids, Crowd, Map, Outline, Scatter, Settings, Simulation};

use super::Parameters;

/// Metres from one tower to the next, and up to the ceiling.
const PITCH: f32 = 32.0;
const CEILING: f32 = 40.0;
const MAX_TOWERS_ACROSS: f32 = 100.0;

pub(super) fn drones(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let mut simulation = among_towers(parameters, settings)?;
    let drones = simulation.add_crowd(Crowd::default().radius(0.4).arrival_radius(0.5))?;
    simulation
        .scatter(drones, Scatter::count(parameters.agents).speeds(3.0, 5.0).random_goals())?;
    Ok(simulation)
}

pub(super) fn flock(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let mut simulation = among_towers(parameters, settings)?;
    let birds = simulation
        .add_crowd(Crowd::default().radius(0.2).speed(5.0).model(Boids::default().range(5.0)))?;
    simulation.scatter(birds, Scatter::count(parameters.agents))?;
    Ok(simulation)
}

fn among_towers(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let across = ((parameters.agents as f32 / parameters.density).sqrt() / PITCH).ceil().max(2.0);
    ensure!(
        across <= MAX_TOWERS_ACROSS,
        "the airspace would be wider than {} m; lower the agents or raise the density",
        MAX_TOWERS_ACROSS * PITCH
    );
    let mut airspace =
        Airspace::between([0.0; 3], [across * PITCH, across * PITCH, CEILING]).voxel_size(1.0);
    let mut random = fastrand::Rng::with_seed(parameters.seed);
    let mut whole = |low: u32, high: u32| random.u32(low..=high) as f32;
    for index in 0..(across * across) as u32 {
        let [x, y] =
            [index % across as u32, index / across as u32].map(|step| (step as f32 + 0.5) * PITCH);
        let (half_x, half_y, top) = (whole(4, 10), whole(4, 10), whole(12, 48));
        airspace = airspace.solid(
            Outline::rectangle([x - half_x, y - half_y], [x + half_x, y + half_y])
                .heights(0.0, top),
        );
        // A bridge along x to fly over or under, and a wall along y to fly over.
        let deck = whole(6, 10);
        if whole(0, 2) == 0.0 {
            airspace = airspace.solid(
                Outline::rectangle([x, y - 3.0], [x + PITCH, y + 3.0]).heights(deck, deck + 2.0),
            );
        }
        if whole(0, 2) == 0.0 {
            airspace = airspace
                .solid(Outline::rectangle([x - 1.0, y], [x + 1.0, y + PITCH]).heights(0.0, deck));
        }
    }
    Ok(Simulation::new(settings.dt(1.0 / 30.0).map(Map::from_airspace(airspace)?))?)
}
