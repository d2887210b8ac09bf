//! A horde after four players, on streets whose barricades come and go.

use anyhow::Result;
use fastrand::Rng;
use throng::{Behaviour, Crowd, Map, Obstacle, Outline, Scatter, Settings, Simulation, Source};

use super::Parameters;
use super::city::{side_for, streets};

const PLAYERS: usize = 4;
/// The mean seconds that a zombie lives, as its tree has it.
const LIFE: f32 = 40.0;
/// The dead rise again from graves all over the city, one for so many.
const ZOMBIES_PER_GRAVE: usize = 150;
/// The m² of the city for each barricade, and the seconds for which one stands or is down.
const GROUND_PER_BARRICADE: usize = 6000;
const BARRICADE_SECONDS: f32 = 20.0;
/// The seconds for which barricades go on coming and going, and zombies go on rising.
const SECONDS: f32 = 3600.0;

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let (side, random) = (side_for(parameters)?, &mut Rng::with_seed(parameters.seed));
    let walkable = streets(side, random);
    let map = Map::from_grid(side, side, 1.0, |column, row| walkable[row * side + column])?;
    let mut simulation = Simulation::new(settings.dt(1.0 / 30.0).map(map.clone()))?;

    let survivor = Behaviour::from_xml(include_str!("../../trees/survivor.xml"))?;
    let players = simulation.add_crowd(
        Crowd::default().team(1).radius(0.3).speed(4.0).priority(1).behaviour(survivor),
    )?;
    let players = simulation.scatter(players, Scatter::count(PLAYERS.min(parameters.agents)))?;
    let (zombies, tree) = (
        parameters.agents - players.len(),
        Behaviour::from_xml(include_str!("../../trees/zombie.xml"))?,
    );
    for (pack, player) in players.into_iter().enumerate() {
        let count = zombies * (pack + 1) / PLAYERS - zombies * pack / PLAYERS;
        let crowd = simulation.add_crowd(
            Crowd::default().think_rate(2.0).behaviour(tree.clone()).value("player", player),
        )?;
        simulation.scatter(crowd, Scatter::count(count).speeds(1.2, 2.6))?;
        let graves = count.div_ceil(ZOMBIES_PER_GRAVE);
        for _ in 0..graves {
            let Some([x, y]) = map.random_place(2.0, random.u64(..))?.map(|place| place.xy())
            else {
                continue;
            };
            let rate = count as f32 / graves as f32 / LIFE;
            let risers = Scatter::count((rate * SECONDS) as usize)
                .speeds(1.2, 2.6)
                .area([x - 2.0, y - 2.0], [x + 2.0, y + 2.0]);
            simulation.add_source(crowd, Source::new(risers, rate).start(random.f32() / rate))?;
        }
    }
    for _ in 0..(side * side).div_ceil(GROUND_PER_BARRICADE) {
        let Some([x, y]) = map.random_place(0.5, random.u64(..))?.map(|place| place.xy()) else {
            continue;
        };
        let [across, along] = if random.bool() { [7.0, 0.5] } else { [0.5, 7.0] };
        let first = BARRICADE_SECONDS * random.f32();
        let toggles = (0..(SECONDS / BARRICADE_SECONDS) as u32)
            .map(|turn| first + BARRICADE_SECONDS * turn as f32);
        let outline = Outline::rectangle([x - across, y - along], [x + across, y + along]);
        simulation.add_obstacle(Obstacle::new(outline).open(random.bool()).toggle_at(toggles))?;
    }
    Ok(simulation)
}
