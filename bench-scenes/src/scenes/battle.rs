//! Two armies that fight for flags. The ground is divided into fields, each with one company of each side.

use anyhow::{Result, ensure};
use fastrand::Rng;
use throng::{
    AgentId, Behaviour, Crowd, CrowdId, Formation, Influence, Map, MessageType, Scatter, Settings,
    Sight, Simulation, SmartObject, UnitId, ValueKind,
};

use super::Parameters;

/// Each rank, and the members or parts of a full unit.
const RANKS: [(&str, usize); 6] = [
    ("squad", 8),
    ("platoon", 3),
    ("company", 4),
    ("brigade", 4),
    ("division", 4),
    ("army", usize::MAX),
];
const COMPANY: usize = RANKS[0].1 * RANKS[1].1 * RANKS[2].1;
const SIDES: [&str; 2] = ["blue", "red"];
/// The flags' positions, as shares of a field's length and breadth.
const FLAGS: [[f32; 2]; 5] = [[0.5, 0.17], [0.5, 0.5], [0.5, 0.83], [0.32, 0.35], [0.68, 0.65]];
/// The side in metres of the squares that may each have a ruin.
const PLOT: usize = 10;
/// Up to so many fields make one front.
const ONE_FRONT: usize = 8;
const MAX_SIDE: usize = 8192;

/// The number of fields along x and y, and the size of each in metres.
#[derive(Clone, Copy)]
struct Ground {
    fields: [usize; 2],
    size: [usize; 2],
}

impl Ground {
    /// A point of a field. Every other column is mirrored, so that neighbours stand back to back.
    fn at(self, field: usize, [along, across]: [f32; 2]) -> [f32; 2] {
        let (column, row) = (field / self.fields[1], field % self.fields[1]);
        let along = if column % 2 == 0 { along } else { 1.0 - along };
        [(column as f32 + along) * self.size[0] as f32, (row as f32 + across) * self.size[1] as f32]
    }
}

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let count = parameters.agents.div_ceil(2 * COMPANY);
    let rows = if count <= ONE_FRONT { count } else { (1.5 * count as f32).sqrt().ceil() as usize };
    let third = ((2.0 * COMPANY as f32 / parameters.density / 6.0).sqrt().round() as usize).max(15);
    let ground = Ground { fields: [count.div_ceil(rows), rows], size: [3 * third, 2 * third] };
    let flags: Vec<_> =
        (0..count).flat_map(|field| FLAGS.map(|flag| ground.at(field, flag))).collect();
    let mut simulation = Simulation::new(settings.dt(1.0 / 30.0).map(ruins(
        ground,
        &flags,
        &mut Rng::with_seed(parameters.seed),
    )?))?;
    RANKS.iter().try_for_each(|rank| simulation.add_rank(rank.0))?;
    SIDES.iter().try_for_each(|&side| {
        simulation.add_influence(Influence::named(side).cell_size(5.0).spread(0.2).half_life(1.5))
    })?;
    simulation.add_message_type(
        MessageType::named("shot").argument("damage", ValueKind::Number).inbox(32),
    )?;
    flags
        .iter()
        .try_for_each(|&flag| simulation.add_object(SmartObject::new("flag", [flag])).map(drop))?;

    for (team, side) in (0..).zip(SIDES) {
        let xml = include_str!("../../trees/soldier.xml")
            .replace("OURS", side)
            .replace("THEIRS", SIDES[1 - team as usize]);
        let crowd = Crowd::default()
            .team(team)
            .speed(4.0)
            .arrival_radius(0.5)
            .notices([1 - team])
            .sight(Sight::default().range(14.0).lose_range(16.0).angle(200.0))
            .memory(1, 4.0)
            .scent(side, 1.0)
            .behaviour(Behaviour::from_xml(&xml)?)
            .value("health", 100.0)
            .value("ammo", 6.0)
            .value("reach", 0.42 * ground.size[0] as f32)
            .value("iterations", 400.0);
        let (crowd, soldiers) =
            (simulation.add_crowd(crowd)?, (parameters.agents + 1 - team as usize) / 2);
        let mut units = Vec::new();
        for field in 0..count {
            let strength = soldiers * (field + 1) / count - soldiers * field / count;
            units.extend(company(&mut simulation, (crowd, strength), (ground, field))?);
        }
        for (_, size) in &RANKS[3..] {
            units = units
                .chunks(*size)
                .map(|parts| simulation.join_units(parts))
                .collect::<Result<_, _>>()?;
        }
        units.into_iter().try_for_each(|army| simulation.order_unit(army, "attack", None))?;
    }
    Ok(simulation)
}

/// Draws up a company at its end of a field, with its platoons side by side.
fn company(
    simulation: &mut Simulation,
    (crowd, strength): (CrowdId, usize),
    (ground, field): (Ground, usize),
) -> Result<Option<UnitId>> {
    let (full, depth) = (RANKS[0].1 * RANKS[1].1, [[0.03, 0.19], [0.81, 0.97]][crowd.index()]);
    let mut platoons = Vec::new();
    for (index, first) in (0..strength).step_by(full).enumerate() {
        let [near, far] = [0, 1]
            .map(|end| ground.at(field, [depth[end], (index + end) as f32 / RANKS[2].1 as f32]));
        let scatter = Scatter::count(full.min(strength - first))
            .area(near, far)
            .groups(RANKS[0].1, Formation::wedge());
        let members: Vec<AgentId> = simulation.scatter(crowd, scatter)?;
        let squads: Vec<_> = members
            .chunks(RANKS[0].1)
            .map(|squad| simulation.form_unit(squad))
            .collect::<Result<_, _>>()?;
        platoons.push(simulation.join_units(&squads)?);
    }
    let company = (!platoons.is_empty()).then(|| simulation.join_units(&platoons)).transpose()?;
    company.iter().try_for_each(|&company| {
        simulation.order_unit(company, "wait", Some(ground.at(field, [0.5; 2])))
    })?;
    Ok(company)
}

/// Open ground with short walls, none near a flag or where the armies draw up.
fn ruins(ground: Ground, flags: &[[f32; 2]], random: &mut Rng) -> Result<Map> {
    let [width, height] = [0, 1].map(|axis| ground.fields[axis] * ground.size[axis]);
    ensure!(
        width.max(height) <= MAX_SIDE,
        "the ground would be {width} by {height} m, but the most is {MAX_SIDE}; raise the density"
    );
    let mut open = vec![true; width * height];
    let mut paint = |[left, bottom]: [usize; 2], [across, along]: [usize; 2], is_open: bool| {
        (bottom..height.min(bottom + along)).for_each(|row| {
            open[row * width..][left.min(width)..width.min(left + across)].fill(is_open)
        });
    };
    for (bottom, left) in (0..height)
        .step_by(PLOT)
        .flat_map(|bottom| (0..width).step_by(PLOT).map(move |left| (bottom, left)))
    {
        let [length, x, y] = [3..6, 0..1000, 0..1000].map(|range| random.u32(range) as usize);
        let size = if random.u32(0..4) == 0 { [length, 1] } else { [1, length] };
        // Spread walls evenly about the plot's middle, so that neither side has the better cover.
        let corner = [left + 1 + x % (PLOT - 1 - size[0]), bottom + 1 + y % (PLOT - 1 - size[1])];
        let share = ((left + PLOT / 2) % ground.size[0]) as f32 / ground.size[0] as f32;
        if (0.25..0.75).contains(&share) && random.u32(0..10) < 7 {
            paint(corner, size, false);
        }
    }
    flags.iter().for_each(|flag| paint(flag.map(|part| part.round() as usize - 2), [4, 4], true));
    Ok(Map::from_grid(width, height, 1.0, |column, row| open[row * width + column])?)
}
