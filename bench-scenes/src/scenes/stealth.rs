//! Guards and thieves in a building of three floors, with a court, stairs and a ladder in each wing.

use anyhow::{Result, ensure};
use throng::{
    Bake, BakedLevel, Behaviour, Crowd, Hearing, Level, Link, Map, MessageType, Place, Scatter,
    Settings, Sight, Simulation, Source, ValueKind,
};

use super::Parameters;

const GUARDS: u32 = 0;
const THIEVES: u32 = 1;
/// The side of a wing and the height of a storey, in metres.
const WING: f32 = 30.0;
const STOREY: f32 = 3.5;
const STOREYS: usize = 3;
/// About how many seconds a thief stays free, and for how many new ones come.
const LIFE: f32 = 20.0;
const SECONDS: f32 = 600.0;
/// The most wings along a side.
const MAX_WINGS: usize = 40;
/// A wing's court and its two stairwells, as left, bottom, right and top. The first stairs lead up from the ground floor.
const COURT: [f32; 4] = [11.0, 11.0, 19.0, 19.0];
const STAIRWELLS: [[f32; 4]; 2] = [[11.0, 2.0, 19.0, 5.0], [11.0, 25.0, 19.0, 28.0]];
/// The walls of each floor of a wing, and its crates, which can be seen over.
const WALLS: [[f32; 4]; 6] = [
    [3.0, 7.0, 8.0, 7.3],
    [7.7, 7.0, 8.0, 13.0],
    [3.0, 20.0, 8.0, 23.0],
    [22.0, 17.0, 22.3, 23.0],
    [22.0, 22.7, 27.0, 23.0],
    [22.0, 7.0, 27.0, 10.0],
];
const CRATES: [[f32; 4]; 2] = [[3.0, 15.0, 4.0, 16.0], [26.0, 14.0, 27.0, 15.0]];

type Triangles = Vec<[[f32; 3]; 3]>;

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let wings = (((parameters.agents as f32 / parameters.density / STOREYS as f32).sqrt() / WING)
        .ceil() as usize)
        .max(1);
    ensure!(
        wings <= MAX_WINGS,
        "the building would be {wings} wings wide, but the most is {MAX_WINGS}; raise the density"
    );
    let mut simulation = Simulation::new(settings.dt(0.1).map(building(wings)?))?;
    simulation.add_message_type(MessageType::named("caught"))?;
    simulation.add_message_type(
        MessageType::named("alarm").argument("place", ValueKind::Point).inbox(16),
    )?;
    let people =
        Crowd::default().speed(2.6).uphill_speed(0.6).downhill_speed(0.8).arrival_radius(0.6);
    let guards = (people.clone().team(GUARDS).notices([THIEVES]))
        .sight(Sight::default().range(12.0).lose_range(16.0).angle(110.0))
        .hearing(Hearing::default())
        .behaviour(Behaviour::from_xml(include_str!("../../trees/sentry.xml"))?);
    let thieves = (people.speed(2.4).team(THIEVES).notices([GUARDS]))
        .sight(Sight::default().range(10.0).angle(220.0))
        .behaviour(Behaviour::from_xml(include_str!("../../trees/burglar.xml"))?);
    let (guards, thieves, count) =
        (simulation.add_crowd(guards)?, simulation.add_crowd(thieves)?, parameters.agents / 3);
    simulation.scatter(guards, Scatter::count(parameters.agents - count))?;
    simulation.scatter(thieves, Scatter::count(count))?;
    // Others break in as fast as thieves are caught.
    let rate = count.max(1) as f32 / LIFE;
    simulation.add_source(thieves, Source::new(Scatter::count((rate * SECONDS) as usize), rate))?;
    Ok(simulation)
}

fn building(wings: usize) -> Result<Map> {
    let corners = (0..wings * wings)
        .map(|wing| [wing % wings, wing / wings].map(|count| count as f32 * WING));
    let wing = wing();
    let moved = |[x, y]: [f32; 2]| {
        wing.iter().map(move |own| own.map(|corner| [corner[0] + x, corner[1] + y, corner[2]]))
    };
    let level = Level::from_triangles(corners.clone().flat_map(moved))?;
    let mut map = Map::from_baked(&BakedLevel::bake(&level, &Bake::default())?)?;
    for [x, y] in corners {
        let (foot, top) =
            ([x + COURT[0] + 0.3, y + 15.0, 0.0], [x + COURT[0] - 0.6, y + 15.0, STOREY]);
        map = map.with_link(Link::between(Place::xyz(foot), Place::xyz(top)).speed(1.0))?;
    }
    Ok(map)
}

/// The triangles of the wing at the origin.
fn wing() -> Triangles {
    let mut triangles = Triangles::new();
    for storey in 0..STOREYS {
        let z = storey as f32 * STOREY;
        let holes = if storey == 0 { Vec::new() } else { vec![COURT, STAIRWELLS[storey - 1]] };
        floor(&mut triangles, [0.0, 0.0, COURT[0], WING], [z; 2]);
        floor(&mut triangles, [COURT[2], 0.0, WING, WING], [z; 2]);
        let mut edges: Vec<f32> =
            holes.iter().flat_map(|hole| [hole[1], hole[3]]).chain([0.0, WING]).collect();
        edges.sort_by(f32::total_cmp);
        edges.chunks(2).for_each(|strip| {
            floor(&mut triangles, [COURT[0], strip[0], COURT[2], strip[1]], [z; 2])
        });
        STAIRWELLS
            .get(storey)
            .into_iter()
            .for_each(|&stairs| floor(&mut triangles, stairs, [z, z + STOREY]));
        // The tops of walls are left open, or those of the top floor would be ground.
        WALLS.into_iter().for_each(|wall| sides(&mut triangles, wall, [z, z + STOREY - 0.1]));
        for own in CRATES {
            sides(&mut triangles, own, [z, z + 1.0]);
            floor(&mut triangles, own, [z + 1.0; 2]);
        }
        // A lid too low to stand under keeps everybody out of the thick walls.
        WALLS.into_iter().for_each(|wall| {
            floor(&mut triangles, [wall[2], wall[1], wall[0], wall[3]], [z + 1.0; 2])
        });
    }
    triangles
}

/// A floor with a height on the left and one on the right.
fn floor(triangles: &mut Triangles, [left, bottom, right, top]: [f32; 4], [first, last]: [f32; 2]) {
    let [a, b, c, d] =
        [[left, bottom, first], [right, bottom, last], [right, top, last], [left, top, first]];
    triangles.extend([[a, b, c], [a, c, d]]);
}

/// The four sides of a box.
fn sides(triangles: &mut Triangles, [left, bottom, right, top]: [f32; 4], [low, high]: [f32; 2]) {
    for pair in
        [[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]].windows(2)
    {
        let [a, b, c, d] = [(0, low), (1, low), (1, high), (0, high)]
            .map(|(end, z)| [pair[end][0], pair[end][1], z]);
        triangles.extend([[a, b, c], [a, c, d]]);
    }
}
