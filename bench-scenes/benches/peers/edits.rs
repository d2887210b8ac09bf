//! What one edit to a map costs, on small and large maps.

use std::time::Instant;

use anyhow::{Result, ensure};
use throng::{Agent, Crowd, Map, Obstacle, Outline, Settings, Simulation, Status};

const EDITS: usize = 200;
/// The metres from one crate to the next.
const PITCH: f32 = 8.0;

/// Puts `across` by `across` crates on `map`. Opens and closes some, each time with an agent that is sent past.
/// Returns the median and the worst microseconds of an edit and the step in which the agent gets its path.
fn toggle(map: Map, across: usize) -> Result<[f64; 2]> {
    let mut simulation = Simulation::new(Settings::default().map(map).threads(1))?;
    let low_corner = |at: usize| {
        [at % across, at / across].map(|step| step as f32 * PITCH + 2.0 + (at * 7 % 5) as f32 * 0.4)
    };
    let add = |[x, y]: [f32; 2]| {
        simulation.add_obstacle(Obstacle::new(Outline::rectangle([x, y], [x + 3.0, y + 2.0])))
    };
    let crates: Vec<_> = (0..across * across).map(low_corner).map(add).collect::<Result<_, _>>()?;
    let crowd = simulation.add_crowd(Crowd::default())?;
    let agent = simulation.spawn(crowd, Agent::at([1.0, 1.0]))?;
    simulation.step()?;
    let mut micros = Vec::new();
    for edit in 0..EDITS {
        let at = edit / 2 * 7919 % (crates.len() - 2 * across) + across;
        let [x, y] = low_corner(at);
        simulation.teleport(agent, [x + 1.5, y - PITCH - 1.0])?;
        simulation.move_to(agent, [x + 1.5, y + PITCH + 3.0])?;
        let start = Instant::now();
        simulation.set_open(crates[at], edit % 2 == 0)?;
        simulation.step()?;
        micros.push(start.elapsed().as_secs_f64() * 1e6);
        ensure!(simulation.agent(agent)?.status == Status::Moving, "the agent has no path");
    }
    micros.sort_by(f64::total_cmp);
    Ok([micros[EDITS / 2], micros[EDITS - 1]])
}

pub fn on_small_and_large_maps() -> Result<()> {
    println!("\nedits: µs to open or close one crate and to find a path past it");
    println!("{:<6}{:>8}{:>9}{:>9}{:>9}", "map", "side", "crates", "median", "worst");
    for across in [32, 100, 128] {
        let side = across as f32 * PITCH;
        let grid = Map::from_grid(side as usize, side as usize, 1.0, |_, _| true)?;
        let mesh =
            Map::from_polygons(&[vec![vec![[0.0, 0.0], [side, 0.0], [side, side], [0.0, side]]]])?;
        for (name, map) in [("grid", grid), ("mesh", mesh)] {
            let [median, worst] = toggle(map, across)?;
            println!("{name:<6}{side:>8}{:>9}{median:>9.0}{worst:>9.0}", across * across);
        }
    }
    Ok(())
}
