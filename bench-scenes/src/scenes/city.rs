//! The whole tick, on streets between buildings.

use std::ops::Range;

use anyhow::{Result, ensure};
use fastrand::Rng;
use throng::{Behaviour, Crowd, Influence, Map, Scatter, Settings, Sight, Simulation};

use super::Parameters;

const GUARDS: u32 = 1;
const THIEVES: u32 = 2;
/// About this share of the ground is street.
const STREET_SHARE: f32 = 0.55;
const MAX_SIDE: usize = 8192;

pub(super) fn build(parameters: Parameters, settings: Settings) -> Result<Simulation> {
    let side = side_for(parameters)?;
    let walkable = streets(side, &mut Rng::with_seed(parameters.seed));
    let map = Map::from_grid(side, side, 1.0, |column, row| walkable[row * side + column])?;
    let mut simulation = Simulation::new(settings.dt(1.0 / 30.0).map(map))?;
    simulation.add_influence(Influence::named("bustle").cell_size(2.0).half_life(2.0))?;
    simulation
        .add_influence(Influence::named("alarm").cell_size(2.0).half_life(2.0).spread(3.0))?;

    let (guards, thieves) = (parameters.agents * 3 / 100, parameters.agents * 2 / 100);
    let kinds = [
        (
            parameters.agents - guards - thieves,
            include_str!("../../trees/citizen.xml"),
            0,
            0.25,
            [1.5, 2.0],
            8.0,
            THIEVES,
        ),
        (guards, include_str!("../../trees/guard.xml"), GUARDS, 0.32, [2.7, 3.0], 12.0, THIEVES),
        (thieves, include_str!("../../trees/thief.xml"), THIEVES, 0.22, [2.9, 3.3], 8.0, GUARDS),
    ];
    for (count, tree, team, radius, [slowest, fastest], range, looks_for) in kinds {
        let crowd = Crowd::default()
            .radius(radius)
            .team(team)
            .arrival_radius(0.8)
            .corner_spread(4.0)
            .think_rate(5.0)
            .sight(Sight::default().range(range).angle(140.0))
            .notices([looks_for])
            .behaviour(Behaviour::from_xml(tree)?);
        let crowd = simulation.add_crowd(crowd)?;
        simulation.scatter(crowd, Scatter::count(count).speeds(slowest, fastest))?;
    }
    Ok(simulation)
}

/// The side of a city in metres.
pub(super) fn side_for(parameters: Parameters) -> Result<usize> {
    let side =
        ((parameters.agents as f32 / parameters.density / STREET_SHARE).sqrt() as usize).max(40);
    ensure!(
        side <= MAX_SIDE,
        "the city would be {side} m wide, but the most is {MAX_SIDE}; raise the density"
    );
    Ok(side)
}

/// Draws a `u32`, because a `usize` would give another city on a 32-bit machine.
fn pick(random: &mut Rng, range: Range<u32>) -> usize {
    random.u32(range) as usize
}

/// The blocks along one axis, with streets between them and at both ends.
fn blocks(side: usize, random: &mut Rng) -> Vec<Range<usize>> {
    let (mut blocks, mut start) = (Vec::new(), pick(random, 5..8));
    while start + 14 < side {
        let end = (start + pick(random, 18..38)).min(side - 5);
        blocks.push(start..end);
        start = end + pick(random, 8..14);
    }
    blocks
}

/// Which cells of a square city are walkable, row after row.
pub(super) fn streets(side: usize, random: &mut Rng) -> Vec<bool> {
    let mut walkable = vec![true; side * side];
    let mut paint = |columns: Range<usize>, rows: Range<usize>, open: bool| {
        rows.for_each(|row| walkable[row * side..][columns.clone()].fill(open));
    };
    let middle = |range: &Range<usize>, half: usize| {
        (range.start + range.end) / 2 - half..(range.start + range.end) / 2 + half
    };
    let avenues = blocks(side, random);
    for rows in blocks(side, random) {
        for columns in &avenues {
            let kind = pick(random, 0..10);
            if kind == 0 {
                // A square with a monument.
                paint(middle(columns, 2), middle(&rows, 2), false);
                continue;
            }
            paint(columns.clone(), rows.clone(), false);
            match kind {
                // Alleys, and a forecourt on a corner.
                1 | 2 => paint(middle(columns, 2), rows.clone(), true),
                3 => paint(columns.clone(), middle(&rows, 2), true),
                4 | 5 => paint(
                    columns.start..middle(columns, 0).end,
                    rows.start..middle(&rows, 0).end,
                    true,
                ),
                _ => {}
            }
        }
    }
    walkable
}
