//! Squads of three sizes on new orders, over mud, roads and bridges, while buildings go up and walls are breached.

use anyhow::{Result, ensure};
use fastrand::Rng;
use throng::{
    Area, Behaviour, Crowd, Formation, Map, Obstacle, Outline, Routing, Scatter, Settings,
    Simulation,
};

use super::Parameters;

/// The side in metres of the squares that each have two roads, mud, rocks, a walled camp and a building site.
const SECTOR: usize = 64;
/// A river runs along every second row of sectors, and each road crosses it by a bridge.
const RIVER: std::ops::Range<usize> = 54..60;
const ROAD: std::ops::Range<usize> = 2..10;
const MAX_SIDE: usize = 6400;
/// The seconds for which a building or a stretch of wall stands or is down, and for which that goes on.
const BUILDING_SECONDS: f32 = 40.0;
const SECONDS: f32 = 3600.0;

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let sectors = (((parameters.agents as f32 / parameters.density).sqrt() / SECTOR as f32).round()
        as usize)
        .max(2);
    let (side, random) = (sectors * SECTOR, &mut Rng::with_seed(parameters.seed));
    ensure!(
        side <= MAX_SIDE,
        "the field would be {side} m wide, but the most is {MAX_SIDE}; raise the density"
    );
    let mut simulation = Simulation::new(settings.dt(1.0 / 30.0).map(field(sectors, random)?))?;
    for sector in 0..sectors * sectors {
        let [left, bottom] =
            [sector % sectors, sector / sectors].map(|index| (index * SECTOR) as f32);
        // A building, and the stretch of the camp's wall that gets breached.
        for [low, high] in [[[42.0, 14.0], [52.0, 22.0]], [[20.0, 32.0], [26.0, 33.0]]] {
            let first = BUILDING_SECONDS * random.f32();
            let toggles = (0..(SECONDS / BUILDING_SECONDS) as u32)
                .map(|turn| first + BUILDING_SECONDS * turn as f32);
            let outline = Outline::rectangle(
                [left + low[0], bottom + low[1]],
                [left + high[0], bottom + high[1]],
            );
            simulation
                .add_obstacle(Obstacle::new(outline).open(random.bool()).toggle_at(toggles))?;
        }
    }

    let orders = Behaviour::from_xml(include_str!("../../trees/trooper.xml"))?;
    let (riders, tanks) = (parameters.agents * 15 / 100, parameters.agents * 3 / 100);
    let routing = Routing::default().partial(true);
    let tank = Crowd::default()
        .radius(1.4)
        .speed(4.0)
        .turn_rate(90.0)
        .acceleration(3.0)
        .routing(routing.clone().cost("mud", 1.5));
    let kinds = [
        (tank, tanks, 3),
        (
            Crowd::default().radius(0.7).speed(3.5).routing(routing.clone().cost("mud", 6.0)),
            riders,
            6,
        ),
        (
            Crowd::default().radius(0.3).speed(2.0).routing(routing),
            parameters.agents - riders - tanks,
            12,
        ),
    ];
    let mut squads = 0_u32..;
    for (kind, count, size) in kinds {
        let kind = kind
            .arrival_radius(2.0)
            .think_rate(2.0)
            .behaviour(orders.clone())
            .value("side", side as f32)
            .value("squad", 0.0);
        let crowd = simulation.add_crowd(kind)?;
        // A formation puts the members of a squad side by side. They then each find their own way.
        let members =
            simulation.scatter(crowd, Scatter::count(count).groups(size, Formation::square()))?;
        for (members, squad) in members.chunks(size).zip(&mut squads) {
            if let Some(group) = simulation.agent(members[0])?.group {
                simulation.disband(group)?;
            }
            members
                .iter()
                .try_for_each(|&member| simulation.set_value(member, "squad", squad as f32))?;
        }
    }
    Ok(simulation)
}

fn field(sectors: usize, random: &mut Rng) -> Result<Map> {
    let mut corner = |least: [u32; 2], spread: u32| {
        least.map(|least| random.u32(least..least + spread) as usize)
    };
    let features: Vec<_> =
        (0..sectors * sectors).map(|_| (corner([40, 28], 14), corner([14, 11], 8))).collect();
    let side = sectors * SECTOR;
    let mut map = Map::from_grid(side, side, 1.0, |column, row| {
        let (([left, bottom], _), [x, y]) =
            (features[row / SECTOR * sectors + column / SECTOR], [column % SECTOR, row % SECTOR]);
        let is_river = (row / SECTOR).is_multiple_of(2) && RIVER.contains(&y) && !ROAD.contains(&x);
        let is_rock = (left..left + 5).contains(&x) && (bottom..bottom + 4).contains(&y);
        // The camp has a gate in the north, and in the south the stretch that is an obstacle.
        let is_side = [14, 33].contains(&x) && (32..50).contains(&y);
        let is_end = [32, 49].contains(&y) && (14..34).contains(&x) && !(20..26).contains(&x);
        !(is_river || is_rock || is_side || is_end)
    })?;
    for (sector, (_, [x, y])) in features.into_iter().enumerate() {
        let low = [sector % sectors * SECTOR + x, sector / sectors * SECTOR + y]
            .map(|metres| metres as f32);
        map = map.with_area(
            Area::named("mud").cost(3.0),
            Outline::rectangle(low, [low[0] + 18.0, low[1] + 11.0]),
        )?;
    }
    for [near, far] in
        (0..sectors).map(|index| [ROAD.start, ROAD.end].map(|edge| (index * SECTOR + edge) as f32))
    {
        for (low, high) in [([near, 0.0], [far, side as f32]), ([0.0, near], [side as f32, far])] {
            map = map.with_area(Area::named("road").cost(0.6), Outline::rectangle(low, high))?;
        }
    }
    Ok(map)
}
