//! The engine inside a host's frame loop: fixed steps, events, and smooth positions to draw.

use std::time::Duration;

use throng::{Crowd, Event, FixedStep, Map, Scatter, Settings, Simulation};

fn main() -> throng::Result<()> {
    let map = Map::from_grid(60, 40, 1.0, |column, row| column != 30 || row > 32)?;
    let mut simulation = Simulation::new(Settings::default().map(map))?;
    let walkers = simulation.add_crowd(Crowd::default().arrival_radius(2.0))?;
    let ids = simulation.scatter(walkers, Scatter::count(200).area([2.0, 2.0], [20.0, 20.0]))?;
    for id in ids {
        simulation.move_to(id, [55.0, 5.0])?;
    }

    let (mut clock, mut positions) = (FixedStep::default(), Vec::new());
    while simulation.agent_count() > 0 {
        let frame_time = Duration::from_millis(16); // A game would measure this.
        clock.advance(&mut simulation, frame_time, |simulation| {
            let arrived = simulation.events().iter().filter_map(|event| match event {
                Event::Arrived { agent, .. } => Some(*agent),
                _ => None,
            });
            simulation.despawn_batch(&arrived.collect::<Vec<_>>())
        })?;
        clock.read_positions(&simulation, &mut positions); // Draw these.
    }
    println!("everyone walked round the wall in {} steps", simulation.tick());
    Ok(())
}
