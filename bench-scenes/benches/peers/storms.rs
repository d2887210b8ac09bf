//! The longest tick and the delays when 100,000 agents are ordered at once.

use std::path::Path;

use anyhow::{Result, ensure};
use throng::{Map, Settings};
use throng_scenes::storm::{Storm, town_grid, town_mesh};

/// The work is the same in every round, so the least of each time is the one without noise.
const ROUNDS: usize = 3;

/// A 512² Moving AI map with each cell made four, less all that is cut off from `hub`.
fn doubled(file: &Path, hub: [f32; 2]) -> Result<Map> {
    let small = Map::load(file)?;
    let is_connected = |x: usize, y: usize| {
        small.connects(hub, [x, y].map(|at| (at / 2) as f32 + 0.5), 0.0) == Ok(true)
    };
    Ok(Map::from_grid(1024, 1024, 1.0, is_connected)?)
}

pub fn run(data: Option<&Path>) -> Result<()> {
    let mut maps = vec![("town, grid", town_grid()?), ("town, mesh", town_mesh()?)];
    if let Some(data) = data {
        maps.push(("16room_000", doubled(&data.join("grid/16room_000.map"), [8.5, 8.5])?));
        maps.push(("maze512-32-0", doubled(&data.join("grid/maze512-32-0.map"), [8.5, 8.5])?));
    }
    println!(
        "\nstorms: 100,000 agents ordered in one tick on 1,024² m; times in ms, delays in ticks"
    );
    println!(
        "map           threads  goals  steady   worst  times  p99 moving  p99 path  all paths"
    );
    for (name, map) in &maps {
        for threads in [1, 2] {
            let round = |_| -> Result<_> {
                let mut storm =
                    Storm::new(map.clone(), 100_000, Settings::default().threads(threads))?;
                Ok([storm.order(1)?, storm.order(1000)?])
            };
            let rounds: Vec<_> = (0..ROUNDS).map(round).collect::<Result<_>>()?;
            for (index, goals) in [1, 1000].into_iter().enumerate() {
                let outcomes = || rounds.iter().map(|round| &round[index]);
                let [steady, worst] = [0, 1].map(|time| {
                    let times = outcomes().map(|outcome| [outcome.steady, outcome.worst][time]);
                    times.min().unwrap_or_default().as_secs_f64() * 1e3
                });
                let first = &rounds[0][index];
                ensure!(
                    first.unreachable == 0,
                    "{} agents found no path on {name}",
                    first.unreachable
                );
                let (moving, [most, all]) = (first.delay_to_motion, first.delays);
                println!(
                    "{name:<14}{threads:>7}{goals:>7}{steady:>8.1}{worst:>8.1}{:>7.2}{moving:>12}{most:>10}{all:>11}",
                    worst / steady
                );
            }
        }
    }
    Ok(())
}
