//! The classic jams.

use anyhow::Result;
use throng::{Agent, Crowd, Map, Scatter, Settings, Simulation};

use super::{Parameters, direction};

/// Agents per ring; more agents stand in further rings outside the first.
const RING: usize = 1000;

pub(super) fn circle(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let mut simulation = Simulation::new(settings.dt(0.1))?;
    let crowd = simulation.add_crowd(Crowd::default())?;
    let (spacing, per_ring) = (1.0 / parameters.density.sqrt(), parameters.agents.min(RING));
    let inner_radius = (per_ring as f32 * spacing / std::f32::consts::TAU).max(5.0);
    let agents = (0..parameters.agents).map(|index| {
        let radius = inner_radius + (index / per_ring) as f32 * spacing;
        let [x, y] =
            direction((index % per_ring) as f64 / per_ring as f64).map(|part| part * radius);
        Agent::at([x, y]).goal([-x, -y])
    });
    simulation.spawn_batch(crowd, agents)?;
    Ok(simulation)
}

pub(super) fn doorway(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    const CELL: f32 = 0.5;
    const DOOR_CELLS: usize = 4;
    const YARD_CELLS: usize = 20;
    // The room is a square with a metre to spare all round, and the door is in its right wall.
    let half_room = (((parameters.agents as f32 / parameters.density).sqrt() / 2.0 + 1.0) / CELL)
        .ceil()
        .max(6.0) as usize;
    let room = 2 * half_room;
    let door = half_room - DOOR_CELLS / 2..half_room + DOOR_CELLS / 2;
    let map = Map::from_grid(room + 1 + YARD_CELLS, room, CELL, |column, row| {
        column != room || door.contains(&row)
    })?;

    let mut simulation = Simulation::new(settings.dt(0.1).map(map))?;
    let crowd =
        simulation.add_crowd(Crowd::default().leave_on_arrival(true).arrival_radius(2.0))?;
    let side = room as f32 * CELL;
    let scatter = Scatter::count(parameters.agents).area([1.0, 1.0], [side - 1.0, side - 1.0]);
    simulation.scatter(crowd, scatter.goal([side + 8.0, side / 2.0]))?;
    Ok(simulation)
}
