//! Packs that find their quarry by scent, in a wood whose fences come and go.

use anyhow::{Result, ensure};
use fastrand::Rng;
use throng::{
    Behaviour, Character, Crowd, Hearing, Influence, Map, MessageType, Obstacle, Outline, Scatter,
    Settings, Sight, Simulation, Smell, ValueKind,
};

use super::Parameters;

const DEER: u32 = 0;
const HOUNDS: u32 = 1;
/// The side in metres of the squares that each have a thicket, and of the squares that each have a
/// fence and a pack.
const GLADE: usize = 12;
const RANGE: usize = 4 * GLADE;
const MAX_SIDE: usize = 6000;

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let ranges = (((parameters.agents as f32 / parameters.density).sqrt() / RANGE as f32).round()
        as usize)
        .max(1);
    let (side, random) = (ranges * RANGE, &mut Rng::with_seed(parameters.seed));
    ensure!(
        side <= MAX_SIDE,
        "the wood would be {side} m wide, but the most is {MAX_SIDE}; raise the density"
    );
    let mut simulation = Simulation::new(settings.dt(0.1).map(wood(side, random)?))?;
    simulation.add_influence(Influence::named("scent").spread(8.0).half_life(4.0))?;
    simulation.add_message_type(
        MessageType::named("bite").argument("damage", ValueKind::Number).inbox(16),
    )?;
    for call in ["howl", "kill"] {
        simulation.add_message_type(
            MessageType::named(call).argument("place", ValueKind::Point).inbox(16),
        )?;
    }

    let deer = Crowd::default()
        .team(DEER)
        .radius(0.4)
        .speed(5.0)
        .scent("scent", 1.0)
        .notices([HOUNDS])
        .sight(Sight::default().range(9.0).lose_range(12.0).angle(300.0))
        .hearing(Hearing::default())
        .behaviour(Behaviour::from_xml(include_str!("../../trees/deer.xml"))?)
        .value("health", 100.0)
        .value("breath", 30.0);
    let hounds = Crowd::default()
        .team(HOUNDS)
        .radius(0.3)
        .speed(4.2)
        .arrival_radius(1.5)
        .notices([DEER])
        .sight(Sight::default().range(6.0).lose_range(9.0).angle(160.0))
        .smell(Smell::of("scent").threshold(1e-9))
        .behaviour(Behaviour::from_xml(include_str!("../../trees/hound.xml"))?);
    let (deer, hounds) = (simulation.add_crowd(deer)?, simulation.add_crowd(hounds)?);

    let (all_hounds, packs) = (parameters.agents * 2 / 5, ranges * ranges);
    for pack in 0..packs {
        let [left, bottom] = [pack % ranges, pack / ranges].map(|index| (index * RANGE) as f32);
        let count = all_hounds * (pack + 1) / packs - all_hounds * pack / packs;
        let kennel = (3.0 * count as f32).sqrt().clamp(6.0, RANGE as f32);
        simulation.scatter(
            hounds,
            Scatter::count(count).area([left, bottom], [left + kennel, bottom + kennel]),
        )?;
        simulation.add_obstacle(fence([left, bottom], random))?;
    }
    simulation.scatter(deer, Scatter::count(parameters.agents - all_hounds))?;
    Ok(simulation)
}

/// The crowd for a player in this scene: a deer that the hounds smell, see and bite. It walks more slowly
/// than they run, and runs a little faster.
pub fn quarry() -> Result<Crowd> {
    Ok(Crowd::default()
        .model(Character::default())
        .team(DEER)
        .radius(0.4)
        .speed(1.7)
        .scent("scent", 10.0)
        .behaviour(Behaviour::from_xml(include_str!("../../trees/quarry.xml"))?)
        .value("health", 100.0))
}

/// Open ground with one thicket in each glade, clear of the glade's edges.
fn wood(side: usize, random: &mut Rng) -> Result<Map> {
    let mut span = || {
        let start = random.u32(2..7) as usize;
        start..start + random.u32(1..5) as usize
    };
    let thickets: Vec<_> = (0..(side / GLADE).pow(2)).map(|_| (span(), span())).collect();
    Ok(Map::from_grid(side, side, 1.0, |column, row| {
        let (across, along) = &thickets[row / GLADE * (side / GLADE) + column / GLADE];
        !(across.contains(&(column % GLADE)) && along.contains(&(row % GLADE)))
    })?)
}

/// A fence that goes up across the middle of a range early in the run, and then comes down or goes
/// up every 40 s.
fn fence([left, bottom]: [f32; 2], random: &mut Rng) -> Obstacle {
    let (middle, first) = (RANGE as f32 / 2.0, 2.0 + 20.0 * random.f32());
    let [low, high] = if random.bool() {
        [[middle, 8.0], [middle + 1.0, 40.0]]
    } else {
        [[8.0, middle], [40.0, middle + 1.0]]
    };
    let outline =
        Outline::rectangle([left + low[0], bottom + low[1]], [left + high[0], bottom + high[1]]);
    Obstacle::new(outline).open(true).toggle_at((0..15).map(|turn| first + 40.0 * turn as f32))
}
