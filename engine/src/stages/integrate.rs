//! Moves the agents, and takes in what avoidance found.

use std::ops::{Add, Sub};

use throng_jobs::Scheduler;
use throng_systems::decide::BLOCK;
use throng_systems::math::{
    InstructionSet, Vec2, Vec3, mask_where, prefetch_all, prefetch_following, set_bits,
};
use throng_systems::motion::{Exchange, Facing};
use throng_systems::nav::Terrain;
use throng_systems::spatial::Walls;

use super::displace::dig_out;
use super::settle::Settle;
use super::zones::visit_zones;
use super::{CHUNK_ROWS, Chunk, ChunkScratch, Notice, Scratch, TURNING_SPEED, chunks};
use crate::state::{Heaps, Nature, State};
use crate::store::{Columns, Crossing, Footing, Order, Physique};

/// Metres further from its end at which an agent may leave a link, for each second that it is held up.
const LANDING_GROWTH: f32 = 1.0;

pub(crate) fn integrate(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
) {
    let terrain = state.navigation.as_ref().map(|navigation| navigation.map.terrain());
    let (heaps, zones, tick) = (&state.heaps, &state.zones, state.tick);
    let may_sleep = !state.is_sleepless;
    let time = state.tick as f64 * f64::from(state.avoidance.dt);
    let (dt, outcomes, facings) =
        (state.avoidance.dt, &scratch.exchanges[..], &scratch.facings[..]);
    let mut phase = scheduler.phase("integrate");
    let work = chunks(&mut state.crowds).zip(&mut scratch.chunks);
    let cost = if scratch.storeys.is_empty() { 4 } else { 100 };
    phase.job("integrate", cost * outcomes.len(), work, move |(mut chunk, notes), _| {
        run(&mut chunk, notes, (outcomes, facings), terrain, (heaps, may_sleep), (set, dt, time));
        if !zones.is_empty() {
            visit_zones(zones, chunk.rules, chunk.columns.view(), (tick, dt), &mut notes.notices);
        }
    });
    phase.run();
}

fn run(
    chunk: &mut Chunk<'_>,
    notes: &mut ChunkScratch,
    (outcomes, facings): (&[Exchange], &[Facing]),
    terrain: Option<&Terrain>,
    (heaps, may_sleep): (&Heaps, bool),
    (set, dt, time): (InstructionSet, f32, f64),
) {
    let outcomes = &outcomes[chunk.first_place..][..chunk.len()];
    prefetch_all(outcomes);
    let (rules, first_place, columns) = (chunk.rules, chunk.first_place, &mut chunk.columns);
    let stirs = take_outcomes(columns, &notes.offsets, outcomes);
    match (terrain, terrain.and_then(Terrain::walls)) {
        _ if rules.conduct.nature == Nature::Kinematic => glide(columns, terrain, dt),
        (Some(terrain), None) => move_with_heights(columns, &notes.offsets, outcomes, terrain, dt),
        (_, walls) => move_on_the_flat(columns, walls, dt),
    }
    for (row, helm) in columns.helms.iter_mut().enumerate().filter(|(_, helm)| !helm.is_aligned) {
        if rules.conduct.manner.agility.limits_turning() {
            helm.facing = facings[first_place + usize::from(notes.offsets[row])].get();
            if helm.gear.shuffles() {
                let way =
                    helm.facing + columns.velocities[row] * (dt / columns.physiques[row].radius);
                helm.facing = way.normalize_or(helm.facing);
            }
        } else if columns.velocities[row].length() > TURNING_SPEED {
            helm.facing = columns.velocities[row].normalize();
        }
    }
    if let Some(terrain) = terrain.filter(|terrain| !terrain.links().is_empty()) {
        for row in 0..columns.ids.len() {
            if let Some(crossing) =
                columns.footings[row].crossing.filter(|&on| land(columns, row, on, terrain, dt))
            {
                let notices =
                    [Some(Notice::LeftLink(crossing.link)), dig_out(columns, row, terrain)];
                notes
                    .notices
                    .extend(notices.into_iter().flatten().map(|notice| (row as u16, notice)));
            }
        }
    }

    for row in notes.contenders.drain(..).map(usize::from) {
        let (order, struggle) = (&mut columns.orders[row], &mut columns.struggles[row]);
        let (offer, who) = (
            outcomes[usize::from(notes.offsets[row])].outcome().offer,
            (columns.ids[row].slot, rules.conduct.priority),
        );
        struggle.claim =
            struggle.claim.reviewed(offer, who, order.progress, !order.has_arrived(), time);
        order.is_hindered = struggle.is_on();
    }

    let settle = Settle { terrain, heaps, arrival_radius: rules.arrival_radius, dt, may_sleep };
    let mut is_crowded = false;
    for ((first, mut block), offsets) in
        columns.reborrow().chunks(BLOCK).zip(notes.offsets.chunks(BLOCK))
    {
        prefetch_following(block.orders);
        if is_crowded {
            prefetch_all(block.struggles);
        }
        // Sorted out first, since a branch on each would often be mispredicted.
        let (stirred, unusual) = (stirs[first / BLOCK], Order::unusual(block.orders));
        let sleepers = match block.helms.is_empty() && block.footings.is_empty() {
            true => Order::sleeping(block.orders, unusual) & !stirred,
            false => 0,
        };
        set_bits(sleepers).for_each(|row| settle.sleep_on(&mut block.struggles[row]));
        let eventful = stirred
            | Order::halting(block.orders, unusual & !sleepers)
            | block.walkers(set).look_back(settle.within(), Order::BLOCKED_BELOW) & !sleepers;
        is_crowded = eventful.count_ones() > 4;
        for row in set_bits(eventful) {
            let outcome = &outcomes[usize::from(offsets[row])].outcome();
            if settle.take_nudge(&mut block, row, outcome) {
                let notify = |notice| notes.notices.push(((first + row) as u16, notice));
                settle.run(&mut block, row, outcome, notify);
            }
        }
    }
}

/// Moves kinematic bodies. Only the host may take one through a wall.
fn glide(columns: &mut Columns<'_>, terrain: Option<&Terrain>, dt: f32) {
    for row in 0..columns.ids.len() {
        let (from, helm) = (columns.view().place(row), &mut columns.helms[row]);
        let footing = columns.footings.get_mut(row);
        let is_on_link = footing.as_ref().is_some_and(|footing| footing.crossing.is_some());
        let climb = footing
            .as_ref()
            .filter(|_| is_on_link || terrain.is_some_and(Terrain::is_air))
            .map_or(0.0, |footing| footing.climb);
        let wanted = advanced(from.truncate(), helm.glide * dt, &mut columns.residues[row])
            .extend(from.z + climb * dt);
        let to = match (helm.driven_to.take(), terrain.filter(|_| !is_on_link && wanted != from)) {
            (Some(place), _) => place,
            (None, Some(terrain)) => {
                along_walls(terrain, from, wanted, columns.physiques[row].radius)
            }
            (None, None) => wanted,
        };
        (columns.positions[row], columns.velocities[row]) =
            (to.truncate(), (to - from).truncate() / dt);
        if let Some(footing) = footing {
            (footing.height, footing.climb) = (to.z, (to.z - from.z) / dt);
        }
    }
}

/// Where a body of `radius` gets to that keeps clear of walls without avoidance.
pub(super) fn along_walls(terrain: &Terrain, from: Vec3, wanted: Vec3, radius: f32) -> Vec3 {
    let to = terrain.slide(from, wanted - from, radius);
    let is_step = |spot: &Vec3| {
        terrain.has_room(*spot, 0.98 * radius)
            && spot.distance(from) <= 1.01 * to.distance(from) + 0.02 * radius
            && terrain.is_clear(from, *spot, 0.85 * radius)
    };
    let is_wedged = || !terrain.has_room(from, 0.98 * radius);
    terrain
        .standing_spot(to, radius)
        .filter(is_step)
        .unwrap_or_else(|| if is_wedged() { to } else { from })
}

/// `position` after a `step`. What rounding loses is kept in `residue` for the next, or a slow agent
/// far from the origin would never move.
#[inline(always)]
fn advanced<T: Copy + Add<Output = T> + Sub<Output = T>>(
    position: T,
    step: T,
    residue: &mut T,
) -> T {
    let next = position + (step + *residue);
    *residue = (step + *residue) - (next - position);
    next
}

/// Gives each row its velocity and reach. Returns for each block the rows whose outcome has more to tell.
fn take_outcomes(
    columns: &mut Columns<'_>,
    offsets: &[u16],
    outcomes: &[Exchange],
) -> [u64; CHUNK_ROWS / BLOCK] {
    let mut stirs = [0; _];
    let blocks = columns.velocities.chunks_mut(BLOCK).zip(columns.reaches.chunks_mut(BLOCK));
    for (((velocities, reaches), offsets), stirred) in
        blocks.zip(offsets.chunks(BLOCK)).zip(&mut stirs)
    {
        let rows = velocities.iter_mut().zip(reaches).zip(offsets);
        *stirred = mask_where(rows, |((velocity, reach), &offset)| {
            let outcome = outcomes[usize::from(offset)].outcome();
            (*velocity, *reach) = (outcome.velocity, outcome.reach());
            !outcome.is_quiet()
        });
    }
    stirs
}

fn move_on_the_flat(columns: &mut Columns<'_>, walls: Option<&Walls>, dt: f32) {
    let Columns { positions, velocities, residues, physiques, footings, .. } = columns;
    // Avoidance errs in proportion to the stride, which a body far smaller than that cannot absorb.
    let leaps = |physique: &Physique| physique.max_speed * dt > 2.0 * physique.radius;
    let any_leaps =
        |_: &&Walls| physiques.iter().fold(false, |any, physique| any | leaps(physique));
    if let Some(walls) = walls.filter(any_leaps) {
        for (row, (velocity, &position)) in velocities.iter_mut().zip(&**positions).enumerate() {
            if leaps(&physiques[row])
                && Footing::crossing_at(footings, row).is_none()
                && !walls.is_clear(position, position + *velocity * dt, 0.0)
            {
                *velocity = Vec2::ZERO;
            }
        }
    }
    // As plain numbers, so that it vectorises.
    let [positions, velocities, residues] =
        [positions, velocities, residues].map(|column| bytemuck::cast_slice_mut::<_, f32>(column));
    for ((position, velocity), residue) in positions.iter_mut().zip(velocities).zip(residues) {
        *position = advanced(*position, *velocity * dt, residue);
    }
}

fn move_with_heights(
    columns: &mut Columns<'_>,
    offsets: &[u16],
    outcomes: &[Exchange],
    terrain: &Terrain,
    dt: f32,
) {
    for (row, &offset) in offsets.iter().enumerate() {
        let (outcome, from) = (outcomes[usize::from(offset)].outcome(), columns.view().place(row));
        let (chosen, footing) = (outcome.velocity, &mut columns.footings[row]);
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
        (columns.positions[row], columns.velocities[row]) = (to.truncate(), velocity);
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
