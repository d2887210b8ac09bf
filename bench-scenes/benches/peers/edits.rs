//! What one edit to a map costs, on small and large maps.

use std::time::Instant;

use anyhow::{Result, ensure};
use throng::{
    Agent, AgentId, Area, Bake, BakedLevel, Crowd, Level, Link, Map, Obstacle, Outline, PathFinder,
    Search, Settings, Simulation, Status,
};

const EDITS: usize = 200;
/// The metres from one crate to the next.
const PITCH: f32 = 8.0;

/// A map with `across` by `across` crates, and one agent.
struct Yard {
    simulation: Simulation,
    agent: AgentId,
    across: usize,
}

fn low_corner(at: usize, across: usize) -> [f32; 2] {
    [at % across, at / across].map(|step| step as f32 * PITCH + 2.0 + (at * 7 % 5) as f32 * 0.4)
}

/// The strip beside the crate whose low corner is given.
fn beside([x, y]: [f32; 2]) -> Outline {
    Outline::rectangle([x + 3.0, y], [x + 5.0, y + 2.0])
}

impl Yard {
    /// Makes and undoes an `edit` at some crates, each time with the agent sent past. `edit` gets the crate's number and
    /// low corner, and whether to undo. Prints the median microseconds of an edit and the step in which the agent gets its path.
    fn time(
        &mut self,
        mut edit: impl FnMut(&mut Simulation, usize, [f32; 2], bool) -> throng::Result<()>,
    ) -> Result<()> {
        let (Self { simulation, agent, across }, mut micros) = (self, Vec::new());
        for turn in 0..EDITS {
            let at = turn / 2 * 7919 % (*across * (*across - 4)) + 2 * *across;
            let [x, y] = low_corner(at, *across);
            simulation.teleport(*agent, [x + 1.5, (y / PITCH).floor() * PITCH - PITCH + 0.8])?;
            simulation
                .move_to(*agent, [x + 1.5, (y / PITCH).floor() * PITCH + 2.0 * PITCH + 0.8])?;
            let start = Instant::now();
            edit(simulation, at, [x, y], turn % 2 == 1)?;
            simulation.step()?;
            micros.push(start.elapsed().as_secs_f64() * 1e6);
            ensure!(simulation.agent(*agent)?.status == Status::Moving, "the agent has no path");
        }
        micros.sort_by(f64::total_cmp);
        print!("{:>9.0}", micros[EDITS / 2]);
        Ok(())
    }
}

fn edit_every_way(map: Map, across: usize, level: Option<&BakedLevel>) -> Result<()> {
    let mut simulation = Simulation::new(Settings::default().map(map).threads(1))?;
    let add = |[x, y]: [f32; 2]| {
        simulation.add_obstacle(Obstacle::new(Outline::rectangle([x, y], [x + 3.0, y + 2.0])))
    };
    let crates: Vec<_> =
        (0..across * across).map(|at| low_corner(at, across)).map(add).collect::<Result<_, _>>()?;
    let crowd = simulation.add_crowd(Crowd::default())?;
    let agent = simulation.spawn(crowd, Agent::at([1.0, 1.0]))?;
    simulation.step()?;
    let (mut yard, mut area, mut link) = (Yard { simulation, agent, across }, None, None);
    yard.time(|simulation, at, _, undoes| simulation.set_open(crates[at], !undoes))?;
    yard.time(|simulation, _, low, _| match area.take() {
        Some(area) => simulation.remove_area(area),
        None => {
            simulation.add_area(Area::named("mud").cost(3.0), beside(low)).map(|id| area = Some(id))
        }
    })?;
    yard.time(|simulation, _, low, undoes| {
        match level.zip(simulation.map().and_then(|map| map.tile_at(low))) {
            Some((level, tile)) => simulation.load_tile(&level.tile(tile)?),
            None => simulation.set_walkable(beside(low), undoes),
        }
    })?;
    if yard.simulation.map().is_some_and(|map| map.cells().is_none()) {
        yard.time(|simulation, _, [x, y], _| match link.take() {
            Some(link) => simulation.remove_link(link),
            None => simulation
                .add_link(Link::between([x + 1.0, y - 0.8], [x + 1.0, y + 2.8]))
                .map(|id| link = Some(id)),
        })?;
    }
    println!();
    Ok(())
}

pub fn on_small_and_large_maps() -> Result<()> {
    println!("\nedits: median µs to make one edit and to find a path past it");
    println!(
        "{:<6}{:>8}{:>9}{:>9}{:>9}{:>9}{:>9}",
        "map", "side", "crates", "crate", "area", "ground", "link"
    );
    for across in [32, 100, 128] {
        let side = across as f32 * PITCH;
        let [a, b, c, d] = [[0.0, 0.0], [side, 0.0], [side, side], [0.0, side]];
        let floor = Level::from_triangles(
            [[a, b, c], [a, c, d]].map(|corners| corners.map(|[x, y]| [x, y, 0.0])),
        )?;
        let level = BakedLevel::bake(&floor, &Bake::default().cell_size(0.25).tile_size(64))?;
        let maps = [
            ("grid", Map::from_grid(side as usize, side as usize, 1.0, |_, _| true)?, None),
            ("mesh", Map::from_polygons(&[vec![vec![a, b, c, d]]])?, None),
            ("level", Map::from_baked(&level)?, Some(&level)),
        ];
        for (name, map, level) in maps {
            print!("{name:<6}{side:>8}{:>9}", across * across);
            edit_every_way(map, across, level)?;
        }
    }
    after_a_breach()
}

/// What searches lose with their landmarks, on a grid of rooms with some mud.
fn after_a_breach() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let doors: Vec<bool> = (0..2048).map(|_| random.f32() < 0.7).collect();
    let is_open = |x: usize, y: usize| match [x % 16, y % 16] {
        [0, 8] => doors[2 * (y / 16 * 32 + x / 16)],
        [8, 0] => doors[2 * (y / 16 * 32 + x / 16) + 1],
        [column, row] => column > 0 && row > 0,
    };
    let mud = Outline::rectangle([200.0; 2], [300.0; 2]);
    let map =
        Map::from_grid(512, 512, 1.0, is_open)?.with_area(Area::named("mud").cost(3.0), mud)?;
    let mut simulation = Simulation::new(Settings::default().map(map.clone()).threads(1))?;
    simulation.set_walkable(Outline::rectangle([16.0, 2.0], [17.0, 4.0]), true)?;
    let pairs: Vec<[[f32; 2]; 2]> = (0..1000)
        .map(|_| [(); 2].map(|()| [(); 2].map(|()| (16 * random.u32(..32) + 5) as f32)))
        .collect();
    for (name, map) in [("before", &map), ("after", simulation.map().unwrap_or(&map))] {
        let (mut finder, start) = (PathFinder::new(map, Search::Auto)?, Instant::now());
        pairs.iter().try_for_each(|&[from, to]| finder.find(from, to).map(drop))?;
        println!(
            "a path across 1,024 rooms {name} a breach: {:.0} µs",
            start.elapsed().as_secs_f64() * 1e6 / pairs.len() as f64
        );
    }
    Ok(())
}
