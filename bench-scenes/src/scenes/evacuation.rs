//! Floors of rooms along a corridor, which empty after an alarm while more people come down the stairs.

use anyhow::{Result, ensure};
use throng::{Crowd, Exit, Map, Outline, Pedestrian, Scatter, Settings, Simulation, Source};

use super::Parameters;

/// A floor has this many rooms on each side of its corridor. The other constants are in metres.
const ROOMS: usize = 4;
const ROOM: [f32; 2] = [11.7, 12.0];
const WALL: f32 = 0.3;
const CORRIDOR: f32 = 3.0;
const ROOM_DOOR: f32 = 1.0;
/// The widths of the doors at the corridor's west and east end.
const END_DOORS: [f32; 2] = [2.0, 1.4];
const LENGTH: f32 = ROOMS as f32 * (ROOM[0] + WALL) - WALL;
/// The distances from one floor to the next. The floors lie side by side.
const PITCH: [f32; 2] = [LENGTH + 8.0, 2.0 * (ROOM[1] + WALL) + CORRIDOR + 3.0];
/// One agent in so many comes by the stairs, at so many agents a second.
const BY_STAIRS: usize = 10;
const STAIR_RATE: f32 = 1.0;
const MAX_FLOORS: usize = 4096;

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let floor_area = 2.0 * ROOMS as f32 * ROOM[0] * ROOM[1] + LENGTH * CORRIDOR;
    let floors = (parameters.agents as f32 / parameters.density / floor_area).ceil() as usize;
    ensure!(
        floors <= MAX_FLOORS,
        "that would take more than {MAX_FLOORS} floors; lower the agents or raise the density"
    );
    // The west end of the middle of each corridor.
    let across = floors.isqrt();
    let origins: Vec<[f32; 2]> = (0..floors)
        .map(|floor| [(floor % across) as f32 * PITCH[0], (floor / across) as f32 * PITCH[1]])
        .collect();
    let polygons: Vec<_> = origins
        .iter()
        .flat_map(|&origin| boxes().map(move |sides| vec![ring(origin, sides)]))
        .collect();
    let mut simulation = Simulation::new(settings.dt(0.1).map(Map::from_polygons(&polygons)?))?;

    for (floor, &[x, y]) in origins.iter().enumerate() {
        for (side, from) in [("west", x - 2.0), ("east", x + LENGTH + 0.8)] {
            simulation.add_exit(Exit::named(
                format!("{side} {floor}"),
                Outline::rectangle([from, y - 1.0], [from + 1.2, y + 1.0]),
            ))?;
        }
    }
    let people = simulation.add_crowd(Crowd::default().model(Pedestrian::default()).all_exits())?;
    let share = |total: usize, floor: usize| total * (floor + 1) / floors - total * floor / floors;
    let (walkers, latecomers) =
        (|count| Scatter::count(count).speeds(1.2, 1.6), parameters.agents / BY_STAIRS);
    for (floor, &[x, y]) in origins.iter().enumerate() {
        let inside = walkers(share(parameters.agents - latecomers, floor))
            .area([x, y - PITCH[1] / 2.0], [x + LENGTH, y + PITCH[1] / 2.0]);
        simulation.scatter(people, inside.delays(0.0, 20.0))?;
        let stairs = walkers(share(latecomers, floor))
            .area([x + LENGTH / 2.0 - 1.0, y - 1.0], [x + LENGTH / 2.0 + 1.0, y + 1.0]);
        simulation.add_source(people, Source::new(stairs, STAIR_RATE).start(10.0))?;
    }
    Ok(simulation)
}

/// The left, bottom, right and top of each part of a floor.
fn boxes() -> impl Iterator<Item = [f32; 4]> {
    let (half, [west, east]) = (CORRIDOR / 2.0, END_DOORS.map(|width| width / 2.0));
    let rooms = (0..ROOMS).flat_map(move |room| {
        let left = room as f32 * (ROOM[0] + WALL);
        [(1.0, left + 2.0), (-1.0, left + ROOM[0] - 2.0 - ROOM_DOOR)].into_iter().flat_map(
            move |(side, door)| {
                [
                    [left, side * (half + WALL), left + ROOM[0], side * (half + WALL + ROOM[1])],
                    [door, 0.0, door + ROOM_DOOR, side * (half + 1.0)],
                ]
            },
        )
    });
    rooms.chain([
        [0.0, -half, LENGTH, half],
        [-2.0, -west, 1.0, west],
        [LENGTH - 1.0, -east, LENGTH + 2.0, east],
    ])
}

fn ring([x, y]: [f32; 2], [left, bottom, right, top]: [f32; 4]) -> Vec<[f32; 2]> {
    [[left, bottom], [right, bottom], [right, top], [left, top]]
        .map(|corner| [x + corner[0], y + corner[1]])
        .to_vec()
}
