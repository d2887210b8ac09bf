//! Moves the agents, and takes in what avoidance found.

use super::models::kinematic;
use super::settle::Settle;
use super::{
    BodyParams, CHUNK_ROWS, Columns, Crossing, CrowdChunk, Heaps, MotionModel, Notice, Notices,
    Order, VerticalState, dig_out,
};
use std::ops::{Add, Sub};

use crate::decide::BLOCK;
use crate::math::{
    InstructionSet, Vec2, Vec3, mask_where, prefetch_all, prefetch_following, set_bits,
};
use crate::motion::{Exchange, Facing};
use crate::nav::Terrain;
use crate::spatial::Walls;

/// Metres further from its end at which an agent may leave a link, for each second that it is held up.
const LANDING_GROWTH: f32 = 1.0;

/// Slower than this, in m/s, an agent is being nudged and keeps facing the way it did.
pub const TURNING_SPEED: f32 = 0.05;

/// Moves agents by the velocities that avoidance has chosen, and updates their orders.
#[derive(Clone, Copy)]
pub struct Integration<'a> {
    /// The instruction set to compute with.
    pub set: InstructionSet,
    /// Seconds per step.
    pub dt: f32,
    /// Seconds since the start.
    pub time: f64,
    /// `None` on open ground.
    pub terrain: Option<&'a Terrain>,
    /// Those who have settled round shared goals.
    pub heaps: &'a Heaps,
    /// Whether agents at rest fall asleep.
    pub may_sleep: bool,
    /// What avoidance found, by index in the neighbour grid.
    pub outcomes: &'a [Exchange],
    /// The new facings, by index in the neighbour grid; empty unless some crowd has a limit on turning.
    pub facings: &'a [Facing],
}

impl Integration<'_> {
    /// `offsets` has each row's index in the neighbour grid, counted from the chunk's first. `contenders` has the rows
    /// whose right of way is reviewed in this tick.
    pub fn run(
        self,
        chunk: &mut CrowdChunk<'_>,
        offsets: &[u16],
        contenders: &[u16],
        notices: &mut Notices,
    ) {
        let Self { set, dt, time, terrain, heaps, may_sleep, outcomes, facings } = self;
        let outcomes = &outcomes[chunk.first_index..][..chunk.rows()];
        prefetch_all(outcomes);
        let (config, first_index, columns) = (chunk.config, chunk.first_index, &mut chunk.columns);
        let stirs = take_outcomes(columns, offsets, outcomes);
        match (terrain, terrain.and_then(Terrain::walls)) {
            _ if config.motion.model == MotionModel::Kinematic => {
                kinematic::integrate(columns, terrain, dt)
            }
            (Some(terrain), None) => move_with_heights(columns, offsets, outcomes, terrain, dt),
            (_, walls) => move_on_the_flat(columns, walls, dt),
        }
        for (row, steering) in
            columns.steering.iter_mut().enumerate().filter(|(_, steering)| !steering.is_aligned)
        {
            if config.motion.manner.agility.limits_turning() {
                steering.facing = facings[first_index + usize::from(offsets[row])].get();
                if steering.gear.shuffles() {
                    let way = steering.facing
                        + columns.velocities[row] * (dt / columns.bodies[row].radius);
                    steering.facing = way.normalize_or(steering.facing);
                }
            } else if columns.velocities[row].length() > TURNING_SPEED {
                steering.facing = columns.velocities[row].normalize();
            }
        }
        if let Some(terrain) = terrain.filter(|terrain| !terrain.links().is_empty()) {
            for row in 0..columns.ids.len() {
                if let Some(crossing) = columns.verticals[row]
                    .crossing
                    .filter(|&on| land(columns, row, on, terrain, dt))
                {
                    let found =
                        [Some(Notice::LeftLink(crossing.link)), dig_out(columns, row, terrain)];
                    notices.extend(found.into_iter().flatten().map(|notice| (row as u16, notice)));
                }
            }
        }

        for row in contenders.iter().copied().map(usize::from) {
            let (order, jam) = (&mut columns.orders[row], &mut columns.jams[row]);
            let (offer, who) = (
                outcomes[usize::from(offsets[row])].outcome().offer,
                (columns.ids[row].slot, config.motion.priority),
            );
            jam.claim = jam.claim.reviewed(offer, who, order.progress, !order.has_arrived(), time);
            order.is_hindered = jam.is_on();
        }

        let settle =
            Settle { terrain, heaps, arrival_radius: config.arrival_radius, dt, may_sleep };
        let mut is_crowded = false;
        for ((first, mut block), offsets) in
            columns.reborrow().chunks(BLOCK).zip(offsets.chunks(BLOCK))
        {
            prefetch_following(block.orders);
            if is_crowded {
                prefetch_all(block.jams);
            }
            // Sorted out first, since a branch on each would often be mispredicted.
            let (stirred, unusual) = (stirs[first / BLOCK], Order::unusual(block.orders));
            let sleepers = match block.steering.is_empty() && block.verticals.is_empty() {
                true => Order::sleeping(block.orders, unusual) & !stirred,
                false => 0,
            };
            set_bits(sleepers).for_each(|row| settle.sleep_on(&mut block.jams[row]));
            let eventful = stirred
                | Order::halting(block.orders, unusual & !sleepers)
                | block.walkers(set).look_back(settle.within(), Order::BLOCKED_BELOW) & !sleepers;
            is_crowded = eventful.count_ones() > 4;
            for row in set_bits(eventful) {
                let outcome = &outcomes[usize::from(offsets[row])].outcome();
                if settle.take_nudge(&mut block, row, outcome) {
                    let notify = |notice| notices.push(((first + row) as u16, notice));
                    settle.run(&mut block, row, outcome, notify);
                }
            }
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
        .standing_place(to, radius)
        .filter(is_step)
        .unwrap_or_else(|| if is_wedged() { to } else { from })
}

/// `position` after a `step`. What rounding loses is kept in `rounding_error` for the next, or a slow agent
/// far from the origin would never move.
#[inline(always)]
pub(super) fn advanced<T: Copy + Add<Output = T> + Sub<Output = T>>(
    position: T,
    step: T,
    rounding_error: &mut T,
) -> T {
    let next = position + (step + *rounding_error);
    *rounding_error = (step + *rounding_error) - (next - position);
    next
}

/// Gives each row its velocity and reach. Returns for each block the rows whose outcome has more to tell.
fn take_outcomes(
    columns: &mut Columns<'_>,
    offsets: &[u16],
    outcomes: &[Exchange],
) -> [u64; CHUNK_ROWS / BLOCK] {
    let mut stirs = [0; _];
    let blocks =
        columns.velocities.chunks_mut(BLOCK).zip(columns.neighbour_ranges.chunks_mut(BLOCK));
    for (((velocities, neighbour_ranges), offsets), stirred) in
        blocks.zip(offsets.chunks(BLOCK)).zip(&mut stirs)
    {
        let rows = velocities.iter_mut().zip(neighbour_ranges).zip(offsets);
        *stirred = mask_where(rows, |((velocity, reach), &offset)| {
            let outcome = outcomes[usize::from(offset)].outcome();
            (*velocity, *reach) = (outcome.velocity, outcome.reach());
            !outcome.is_quiet()
        });
    }
    stirs
}

fn move_on_the_flat(columns: &mut Columns<'_>, walls: Option<&Walls>, dt: f32) {
    let Columns { positions, velocities, rounding_errors, bodies, verticals, .. } = columns;
    // Avoidance errs in proportion to the stride, which a body far smaller than that cannot absorb.
    let leaps = |body: &BodyParams| body.max_speed * dt > 2.0 * body.radius;
    let any_leaps = |_: &&Walls| bodies.iter().fold(false, |any, body| any | leaps(body));
    if let Some(walls) = walls.filter(any_leaps) {
        for (row, (velocity, &position)) in velocities.iter_mut().zip(&**positions).enumerate() {
            if leaps(&bodies[row])
                && VerticalState::crossing_at(verticals, row).is_none()
                && !walls.is_clear(position, position + *velocity * dt, 0.0)
            {
                *velocity = Vec2::ZERO;
            }
        }
    }
    // As plain numbers, so that it vectorises.
    let [positions, velocities, rounding_errors] = [positions, velocities, rounding_errors]
        .map(|column| bytemuck::cast_slice_mut::<_, f32>(column));
    for ((position, velocity), rounding_error) in
        positions.iter_mut().zip(velocities).zip(rounding_errors)
    {
        *position = advanced(*position, *velocity * dt, rounding_error);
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
        let (chosen, vertical) = (outcome.velocity, &mut columns.verticals[row]);
        let climb = if terrain.is_air() || vertical.crossing.is_some() {
            outcome.allowed_climb(vertical.climb)
        } else {
            0.0
        };
        let wanted = advanced(from.truncate(), chosen * dt, &mut columns.rounding_errors[row]);
        let step = (wanted - from.truncate()).extend(climb * dt);
        let is_free = vertical.crossing.is_some() || step == Vec3::ZERO;
        let to = if is_free {
            wanted.extend(from.z + step.z)
        } else {
            terrain.slide(from, step, columns.bodies[row].radius)
        };
        let velocity = chosen + (to.truncate() - wanted) / dt;
        (columns.positions[row], columns.velocities[row]) = (to.truncate(), velocity);
        (vertical.height, vertical.climb) = (to.z, (to.z - from.z) / dt);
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
    let (place, radius) = (columns.view().place(row), columns.bodies[row].radius);
    let offset = crossing.to - place;
    let is_close = offset.truncate().length()
        < 2.0 * radius + 0.1 + LANDING_GROWTH * crossing.waited
        && offset.z.abs() < 0.1;
    let has_landed = is_close
        && (offset.length() < 0.02
            || terrain.has_ground(place)
                && terrain.has_room(place, radius)
                && terrain.is_clear(place, crossing.to, 0.0));
    let velocity = columns.velocities[row].extend(columns.verticals[row].climb);
    let is_held_up = velocity.dot(offset)
        < 0.3 * columns.bodies[row].max_speed * columns.orders[row].pace.max(0.1) * offset.length();
    let waited = crossing.waited + if is_held_up { dt } else { 0.0 };
    columns.verticals[row].crossing = (!has_landed).then_some(Crossing { waited, ..crossing });
    has_landed
}
