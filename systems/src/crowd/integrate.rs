//! Integration: moves the agents, and applies the output of avoidance.

use super::models::kinematic;
use super::order_update::OrderUpdate;
use super::{
    BodyParams, CHUNK_ROWS, Columns, Crossing, CrowdChunk, GoalOccupancy, MotionModel, Notice,
    Notices, Order, VerticalState, depenetrate,
};
use std::ops::{Add, Sub};

use crate::decide::BLOCK;
use crate::math::{
    InstructionSet, Vec2, Vec3, mask_where, prefetch_all, prefetch_following, set_bits,
};
use crate::motion::{AtomicFacing, AvoidanceRecord};
use crate::nav::Terrain;
use crate::spatial::Walls;

/// For each second that an agent is held up on a link, it may leave the link this many metres further from its end.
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
    /// The agents that have settled around shared goals.
    pub occupancy: &'a GoalOccupancy,
    /// Whether agents at rest fall asleep.
    pub may_sleep: bool,
    /// The output of avoidance, by grid index.
    pub records: &'a [AvoidanceRecord],
    /// The new facings, by grid index; empty unless some crowd has a limit on turning.
    pub facings: &'a [AtomicFacing],
}

impl Integration<'_> {
    /// Integrates one chunk. `offsets` has each row's grid index, counted from the chunk's first.
    /// `contenders` has the rows whose jam claims are updated in this tick.
    pub fn run(
        self,
        chunk: &mut CrowdChunk<'_>,
        offsets: &[u16],
        contenders: &[u16],
        notices: &mut Notices,
    ) {
        let Self { set, dt, time, terrain, occupancy, may_sleep, records, facings } = self;
        let records = &records[chunk.first_grid_index..][..chunk.rows()];
        prefetch_all(records);
        let (config, first_grid_index, columns) =
            (chunk.config, chunk.first_grid_index, &mut chunk.columns);
        let flagged_by_block = read_outputs(columns, offsets, records);
        match (terrain, terrain.and_then(Terrain::walls)) {
            _ if config.motion.model == MotionModel::Kinematic => {
                kinematic::integrate(columns, terrain, dt)
            }
            (Some(terrain), None) => move_with_heights(columns, offsets, records, terrain, dt),
            (_, walls) => move_on_the_flat(columns, walls, dt),
        }
        for (row, steering) in
            columns.steering.iter_mut().enumerate().filter(|(_, steering)| !steering.is_aligned)
        {
            if config.motion.avoidance.limits.limits_turning() {
                steering.facing = facings[first_grid_index + usize::from(offsets[row])].get();
                if steering.reverse.turns_freely() {
                    let direction = steering.facing
                        + columns.velocities[row] * (dt / columns.bodies[row].radius);
                    steering.facing = direction.normalize_or(steering.facing);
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
                        [Some(Notice::LeftLink(crossing.link)), depenetrate(columns, row, terrain)];
                    notices.extend(found.into_iter().flatten().map(|notice| (row as u16, notice)));
                }
            }
        }

        for row in contenders.iter().copied().map(usize::from) {
            let (order, jam) = (&mut columns.orders[row], &mut columns.jams[row]);
            let (offer, id_and_priority) = (
                records[usize::from(offsets[row])].output().offer,
                (columns.ids[row].slot, config.motion.priority),
            );
            jam.claim = jam.claim.updated(
                offer,
                id_and_priority,
                order.progress,
                !order.has_arrived(),
                time,
            );
            order.is_hindered = jam.is_active();
        }

        let update = OrderUpdate {
            terrain,
            occupancy,
            arrival_radius: config.arrival_radius,
            dt,
            may_sleep,
        };
        let mut is_crowded = false;
        for ((first, mut block), offsets) in
            columns.reborrow().chunks(BLOCK).zip(offsets.chunks(BLOCK))
        {
            prefetch_following(block.orders);
            if is_crowded {
                prefetch_all(block.jams);
            }
            // Classify the rows with masks first, since a branch for each row would often be mispredicted.
            let (flagged, unusual) =
                (flagged_by_block[first / BLOCK], Order::unusual(block.orders));
            let sleepers = match block.steering.is_empty() && block.verticals.is_empty() {
                true => Order::sleeping(block.orders, unusual) & !flagged,
                false => 0,
            };
            set_bits(sleepers).for_each(|row| update.update_sleeper(&mut block.jams[row]));
            let eventful = flagged
                | Order::halting(block.orders, unusual & !sleepers)
                | block
                    .fast_path(set)
                    .arrived_or_blocked(update.arrival_distance(), Order::BLOCKED_BELOW)
                    & !sleepers;
            is_crowded = eventful.count_ones() > 4;
            for row in set_bits(eventful) {
                let output = &records[usize::from(offsets[row])].output();
                if update.update_nudge(&mut block, row, output) {
                    let notify = |notice| notices.push(((first + row) as u16, notice));
                    update.run(&mut block, row, output, notify);
                }
            }
        }
    }
}

/// Where a body of `radius` ends up if it slides along walls toward `wanted`, without avoidance.
pub(super) fn slide_along_walls(terrain: &Terrain, from: Vec3, wanted: Vec3, radius: f32) -> Vec3 {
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

/// `position` after a `step`, by compensated summation. The rounding error is kept for the next step, or a
/// slow agent far from the origin would never move.
#[inline(always)]
pub(super) fn add_step<T: Copy + Add<Output = T> + Sub<Output = T>>(
    position: T,
    step: T,
    rounding_error: &mut T,
) -> T {
    let next = position + (step + *rounding_error);
    *rounding_error = (step + *rounding_error) - (next - position);
    next
}

/// Copies each row's velocity and search radius. Returns for each block the rows whose output has flags or a nudge.
fn read_outputs(
    columns: &mut Columns<'_>,
    offsets: &[u16],
    records: &[AvoidanceRecord],
) -> [u64; CHUNK_ROWS / BLOCK] {
    let mut flagged_by_block = [0; _];
    let blocks = columns.velocities.chunks_mut(BLOCK).zip(columns.search_radii.chunks_mut(BLOCK));
    for (((velocities, search_radii), offsets), flagged) in
        blocks.zip(offsets.chunks(BLOCK)).zip(&mut flagged_by_block)
    {
        let rows = velocities.iter_mut().zip(search_radii).zip(offsets);
        *flagged = mask_where(rows, |((velocity, search_radius), &offset)| {
            let output = records[usize::from(offset)].output();
            (*velocity, *search_radius) = (output.velocity, output.search_radius());
            !output.is_velocity_only()
        });
    }
    flagged_by_block
}

fn move_on_the_flat(columns: &mut Columns<'_>, walls: Option<&Walls>, dt: f32) {
    let Columns { positions, velocities, rounding_errors, bodies, verticals, .. } = columns;
    // The error of avoidance grows with the step length, and a body far smaller than its step could cross a wall.
    let is_fast = |body: &BodyParams| body.max_speed * dt > 2.0 * body.radius;
    let any_is_fast = |_: &&Walls| bodies.iter().fold(false, |any, body| any | is_fast(body));
    if let Some(walls) = walls.filter(any_is_fast) {
        for (row, (velocity, &position)) in velocities.iter_mut().zip(&**positions).enumerate() {
            if is_fast(&bodies[row])
                && VerticalState::crossing_at(verticals, row).is_none()
                && !walls.is_clear(position, position + *velocity * dt, 0.0)
            {
                *velocity = Vec2::ZERO;
            }
        }
    }
    // Cast to plain floats, so that the loop vectorises.
    let [positions, velocities, rounding_errors] = [positions, velocities, rounding_errors]
        .map(|column| bytemuck::cast_slice_mut::<_, f32>(column));
    for ((position, velocity), rounding_error) in
        positions.iter_mut().zip(velocities).zip(rounding_errors)
    {
        *position = add_step(*position, *velocity * dt, rounding_error);
    }
}

fn move_with_heights(
    columns: &mut Columns<'_>,
    offsets: &[u16],
    records: &[AvoidanceRecord],
    terrain: &Terrain,
    dt: f32,
) {
    for (row, &offset) in offsets.iter().enumerate() {
        let (output, from) = (records[usize::from(offset)].output(), columns.view().place(row));
        let (chosen, vertical) = (output.velocity, &mut columns.verticals[row]);
        let climb = if terrain.is_air() || vertical.crossing.is_some() {
            output.allowed_climb(vertical.climb)
        } else {
            0.0
        };
        let wanted = add_step(from.truncate(), chosen * dt, &mut columns.rounding_errors[row]);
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

/// Takes an agent off its link if it is at the far end, or on the ground close by. Returns whether it did.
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
