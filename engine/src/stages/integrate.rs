//! Moves the agents, and takes in what avoidance found.

use throng_jobs::Scheduler;
use throng_systems::math::{Vec2, Vec3};
use throng_systems::motion::Outcome;
use throng_systems::nav::Terrain;
use throng_systems::spatial::Walls;

use super::displace::dig_out;
use super::settle::Settle;
use super::{Chunk, ChunkScratch, Notice, Scratch, chunks};
use crate::state::{Heaps, State};
use crate::store::{Columns, Crossing, Footing};

/// Metres further from its end at which an agent may leave a link, for each second that it is held up.
const LANDING_GROWTH: f32 = 1.0;

pub(crate) fn integrate(scheduler: &mut Scheduler, state: &mut State, scratch: &mut Scratch) {
    let terrain = state.navigation.as_ref().map(|navigation| navigation.map.terrain());
    let heaps = &state.heaps;
    let time = state.tick as f64 * f64::from(state.avoidance.dt);
    let (dt, outcomes) = (state.avoidance.dt, &scratch.outcomes[..]);
    let mut phase = scheduler.phase("integrate");
    let work = chunks(&mut state.crowds).zip(&mut scratch.chunks);
    let cost = if scratch.storeys.is_empty() { 4 } else { 100 };
    phase.job("integrate", cost * outcomes.len(), work, move |(chunk, notes), _| {
        run(chunk, notes, outcomes, terrain, heaps, dt, time)
    });
    phase.run();
}

fn run(
    chunk: Chunk<'_>,
    notes: &mut ChunkScratch,
    outcomes: &[Outcome],
    terrain: Option<&Terrain>,
    heaps: &Heaps,
    dt: f32,
    time: f64,
) {
    let outcomes = &outcomes[chunk.first_place..][..chunk.len()];
    let Chunk { mut columns, rules, .. } = chunk;
    match (terrain, terrain.and_then(Terrain::walls)) {
        (Some(terrain), None) => {
            move_with_heights(&mut columns, &notes.offsets, outcomes, terrain, dt)
        }
        (_, walls) => move_on_the_flat(&mut columns, &notes.offsets, outcomes, walls, dt),
    }
    if let Some(terrain) = terrain.filter(|terrain| !terrain.links().is_empty()) {
        for row in 0..columns.ids.len() {
            if let Some(crossing) = columns.footings[row]
                .crossing
                .filter(|&on| land(&mut columns, row, on, terrain, dt))
            {
                let notices =
                    [Some(Notice::LeftLink(crossing.link)), dig_out(&mut columns, row, terrain)];
                notes
                    .notices
                    .extend(notices.into_iter().flatten().map(|notice| (row as u16, notice)));
            }
        }
    }

    for row in notes.contenders.drain(..).map(usize::from) {
        let (order, offer) =
            (&mut columns.orders[row], outcomes[usize::from(notes.offsets[row])].offer());
        order.claim = order.claim.reviewed(
            offer,
            columns.ids[row].slot,
            order.progress,
            !order.has_arrived(),
            time,
        );
    }

    let settle = Settle { terrain, heaps, arrival_radius: rules.arrival_radius, dt };
    for (row, &offset) in notes.offsets.iter().enumerate() {
        let outcome = &outcomes[usize::from(offset)];
        if !settle.is_uneventful(&columns.orders[row], columns.positions[row], outcome) {
            settle
                .run(&mut columns, row, outcome, |notice| notes.notices.push((row as u16, notice)));
        }
    }
}

/// `position` after a `step`. What rounding loses is kept in `residue` for the next, or a slow agent
/// far from the origin would never move.
#[inline(always)]
fn advanced(position: Vec2, step: Vec2, residue: &mut Vec2) -> Vec2 {
    let next = position + (step + *residue);
    *residue = (step + *residue) - (next - position);
    next
}

fn move_on_the_flat(
    columns: &mut Columns<'_>,
    offsets: &[u16],
    outcomes: &[Outcome],
    walls: Option<&Walls>,
    dt: f32,
) {
    let Columns { positions, velocities, residues, physiques, reaches, footings, .. } = columns;
    let motions = positions.iter_mut().zip(&mut **velocities).zip(&mut **residues);
    for (row, (((((position, velocity), residue), reach), physique), &offset)) in
        motions.zip(&mut **reaches).zip(*physiques).zip(offsets).enumerate()
    {
        let outcome = &outcomes[usize::from(offset)];
        let mut chosen = outcome.velocity();
        // Avoidance errs in proportion to the stride, which a body far smaller than that cannot absorb.
        let leaps = |_: &&Walls| {
            physique.max_speed * dt > 2.0 * physique.radius
                && Footing::crossing_at(footings, row).is_none()
        };
        if walls
            .filter(leaps)
            .is_some_and(|walls| !walls.is_clear(*position, *position + chosen * dt, 0.0))
        {
            chosen = Vec2::ZERO;
        }
        (*position, *velocity, *reach) =
            (advanced(*position, chosen * dt, residue), chosen, outcome.reach());
    }
}

fn move_with_heights(
    columns: &mut Columns<'_>,
    offsets: &[u16],
    outcomes: &[Outcome],
    terrain: &Terrain,
    dt: f32,
) {
    for (row, &offset) in offsets.iter().enumerate() {
        let (outcome, from) = (&outcomes[usize::from(offset)], columns.view().place(row));
        let (chosen, footing) = (outcome.velocity(), &mut columns.footings[row]);
        let climb = if terrain.is_air() || footing.crossing.is_some() {
            outcome.allowed_climb(footing.climb)
        } else {
            0.0
        };
        let wanted = advanced(from.truncate(), chosen * dt, &mut columns.residues[row]);
        let step = (wanted - from.truncate()).extend(climb * dt);
        let is_free = footing.crossing.is_some() || step == Vec3::ZERO;
        let to = if is_free {
            wanted.extend(from.z + step.z)
        } else {
            terrain.slide(from, step, columns.physiques[row].radius)
        };
        let velocity = chosen + (to.truncate() - wanted) / dt;
        (columns.positions[row], columns.velocities[row], columns.reaches[row]) =
            (to.truncate(), velocity, outcome.reach());
        (footing.height, footing.climb) = (to.z, (to.z - from.z) / dt);
    }
}

/// Takes an agent off its link if it is at the far end, or on the ground close by, and tells whether.
fn land(
    columns: &mut Columns<'_>,
    row: usize,
    crossing: Crossing,
    terrain: &Terrain,
    dt: f32,
) -> bool {
    let (place, radius) = (columns.view().place(row), columns.physiques[row].radius);
    let offset = crossing.to - place;
    let is_close = offset.truncate().length()
        < 2.0 * radius + 0.1 + LANDING_GROWTH * crossing.waited
        && offset.z.abs() < 0.1;
    let has_landed = is_close
        && (offset.length() < 0.02
            || terrain.supports(place)
                && terrain.has_room(place, radius)
                && terrain.is_clear(place, crossing.to, 0.0));
    let velocity = columns.velocities[row].extend(columns.footings[row].climb);
    let is_held_up = velocity.dot(offset)
        < 0.3
            * columns.physiques[row].max_speed
            * columns.orders[row].pace.max(0.1)
            * offset.length();
    let waited = crossing.waited + if is_held_up { dt } else { 0.0 };
    columns.footings[row].crossing = (!has_landed).then_some(Crossing { waited, ..crossing });
    has_landed
}
