//! Turns each agent's order and route into its preferred velocity.

use bumpalo::Bump;
use throng_jobs::take_front;
use throng_systems::crowd::{
    Columns, Crossing, CrowdChunk, CrowdConfig, GoalKind, GoalOccupancy, MotionModel, Notice,
    Notices, Order, OrderKind, PreferredVelocity, RecordBuilder, SteeringPass, VerticalState,
    climb, is_at_rest,
};
use throng_systems::decide::BLOCK;
use throng_systems::math::{
    InstructionSet, LANES, Vec2, Vec3, mask_where, prefetch_all, prefetch_following, set_bits,
};
use throng_systems::motion::{
    ArriveBatch, ArriveSteering, AtomicFacing, AvoidanceRecord, CrowdParameters, JamClaim,
    JamInput, NeighbourQuery,
};
use throng_systems::nav::{Costs, PathExtent, RequestState, RouteAgent, Terrain, WaypointPool};
use throng_systems::sense::InfluenceMap;
use throng_systems::spatial::{CollisionLayers, HeightRange, NeighbourGrid};

use super::potentials::{FieldQuery, Potentials};
use super::state::{ChunkMotion, Motion, MotionInputs, MotionScratch};
use crate::core::Workers;
use crate::navigation::profile_costs;
use crate::world::{ChunkIndex, PerChunk, SpatialIndex, World, chunks};
use crate::zones::{ExitZone, Zones};

/// An agent that is pushed off its goal goes back at this share of the distance per second: gently,
/// so that a passing agent gets through.
const RETURN_RATE: f32 = 0.5;
/// The least progress of an agent on a link: too high for it to back off, but low enough for it to
/// bear right.
const LINK_PROGRESS: f32 = 0.3;

/// The `steer` stage: advances routes, and writes each agent's preferred velocity into its
/// avoidance record. It adds notices for the agents that need a path or enter a link.
pub(crate) fn steer(
    Workers { scheduler, instruction_set, arena }: &mut Workers,
    world: &mut World,
    MotionInputs { navigation, layers, zones }: MotionInputs<'_>,
    motion: &Motion,
    index: &SpatialIndex,
    scratch: &mut MotionScratch,
    notices: &mut PerChunk<Notices>,
) {
    arena.reset();
    let routing = navigation.map(|navigation| {
        let samplers = arena.alloc_slice_fill_iter(layers.iter().map(InfluenceMap::sampler));
        let costs = profile_costs(&navigation.profiles, samplers, arena);
        RouteContext { terrain: navigation.terrain(), costs, pool: &navigation.waypoints }
    });
    let stage = SteerStage {
        instruction_set: *instruction_set,
        dt: world.time.dt,
        seed: world.seed,
        tick: world.time.tick,
        routing,
        occupancy: &motion.occupancy,
        grid: &index.grid,
        layers: &scratch.layers,
        verticals: &index.verticals,
        facings: &scratch.facings,
        zones,
        potentials: &motion.potentials,
    };
    let (mut records, mut jam_inputs) = (&mut scratch.records[..], &mut scratch.jam_inputs[..]);
    let mut heights = &mut scratch.heights[..];
    let per_chunk = index.chunks.iter().zip(scratch.chunks.iter_mut().zip(notices));
    let work = chunks(&mut world.crowds).zip(per_chunk).map(
        |(chunk, (index, (chunk_motion, notices)))| {
            let height_count = chunk.rows().min(heights.len());
            let outputs = Outputs {
                records: take_front(&mut records, chunk.rows()),
                jam_inputs: take_front(&mut jam_inputs, chunk.rows()),
                heights: take_front(&mut heights, height_count),
                chunk_motion,
                notices,
            };
            (chunk, index, outputs)
        },
    );
    let mut phase = scheduler.phase("steer");
    phase.job("steer", 10 * world.slots.living(), work, move |(chunk, index, outputs), arena| {
        match chunk.columns.verticals.is_empty() {
            true => stage.run::<false>(chunk, index, outputs, arena),
            false => stage.run::<true>(chunk, index, outputs, arena),
        }
    });
    phase.run();
}

/// What a chunk writes. The slices are in the order of the neighbour grid, and height ranges exist
/// only on a map with heights.
struct Outputs<'a> {
    records: &'a mut [AvoidanceRecord],
    jam_inputs: &'a mut [JamInput],
    heights: &'a mut [HeightRange],
    chunk_motion: &'a mut ChunkMotion,
    notices: &'a mut Notices,
}

/// What following a route reads.
#[derive(Clone, Copy)]
struct RouteContext<'a> {
    terrain: &'a Terrain,
    costs: &'a [Costs<'a>],
    pool: &'a WaypointPool,
}

/// What every chunk of the stage reads.
#[derive(Clone, Copy)]
struct SteerStage<'a> {
    instruction_set: InstructionSet,
    dt: f32,
    routing: Option<RouteContext<'a>>,
    occupancy: &'a GoalOccupancy,
    seed: u64,
    tick: u64,
    grid: &'a NeighbourGrid,
    layers: &'a [CollisionLayers],
    verticals: &'a [[f32; 2]],
    facings: &'a [AtomicFacing],
    zones: &'a Zones,
    potentials: &'a [(usize, Potentials)],
}

impl SteerStage<'_> {
    /// Steers one chunk, a block at a time. Agents that simply follow their route take the SIMD
    /// fast path, and the rest go one by one.
    fn run<const HAS_VERTICALS: bool>(
        &self,
        chunk: CrowdChunk<'_>,
        ChunkIndex { offsets, far, .. }: &ChunkIndex,
        outputs: Outputs<'_>,
        arena: &Bump,
    ) {
        let CrowdChunk { config, first_row, first_grid_index, crowd_grid_indices, columns } = chunk;
        let (ChunkMotion { contenders, has_claims, targets }, notices) =
            (outputs.chunk_motion, outputs.notices);
        *has_claims = false;
        contenders.clear();
        let (instruction_set, dt, terrain) =
            (self.instruction_set, self.dt, self.routing.map(|routing| routing.terrain));
        let has_config = config.motion.has_avoidance_config();
        let neighbours = &mut NeighbourQuery::new(
            self.grid,
            terrain.and_then(Terrain::walls),
            self.layers,
            self.verticals,
            arena,
        );
        let (mut preferences, mut batches) =
            ([PreferredVelocity::default(); BLOCK], <[ArriveBatch; BLOCK / LANES]>::default());
        let mut is_crowded = false;
        for ((offset, mut block), grid_offsets) in columns.chunks(BLOCK).zip(offsets.chunks(BLOCK))
        {
            if !HAS_VERTICALS {
                // The compiler then knows that the column is empty, and drops the code for it.
                block.verticals = &mut [];
            }
            prefetch_all(
                &outputs.records
                    [(2 * offset).min(offsets.len())..(2 * (offset + BLOCK)).min(offsets.len())],
            );
            prefetch_following(block.orders);
            prefetch_following(block.routes);
            prefetch_following(block.positions);
            prefetch_following(block.velocities);
            prefetch_following(block.bodies);
            prefetch_following(block.ids);
            if is_crowded {
                // This block probably needs these columns as often as the last one did.
                prefetch_all(block.jams);
                prefetch_all(block.goals);
            }
            let (review, preferences) = (
                config.reviews.is_due(first_row + offset, self.tick),
                &mut preferences[..grid_offsets.len()],
            );
            let mut notify = |row: usize, notice| notices.push(((offset + row) as u16, notice));
            let (all_rows, unusual) =
                (u64::MAX >> (BLOCK - grid_offsets.len()), Order::unusual(block.orders));
            let is_simple = block.steering.is_empty() && !HAS_VERTICALS;
            let requesting = |block: &Columns<'_>| {
                mask_where(&*block.routes, |route| route.request != RequestState::None)
            };
            let mut sleepers = if is_simple { Order::sleeping(block.orders, unusual) } else { 0 };
            if sleepers != 0 {
                sleepers &= !requesting(&block);
            }
            let rows = match is_simple && (block.routes.is_empty() || !review) {
                true => unusual | set_fast_path_targets(instruction_set, &block, &mut batches),
                false => all_rows,
            } & !sleepers;
            let mut set_target =
                |row: usize, preferred: PreferredVelocity, position: Vec2, progress: f32| {
                    batches[row / LANES % (BLOCK / LANES)].set(
                        row % LANES,
                        preferred.point.truncate() - position,
                        preferred.speed,
                        preferred.progress_velocity,
                        progress,
                    );
                };
            if is_simple {
                self.follow_orders(config, &mut block, rows, review, &mut notify, set_target);
            } else {
                self.follow_orders(
                    config,
                    &mut block,
                    rows,
                    review,
                    &mut notify,
                    |row, preferred, _, _| preferences[row] = preferred,
                );
                if !block.steering.is_empty() {
                    let mut pass = SteeringPass {
                        set: instruction_set,
                        dt,
                        seed: self.seed,
                        tick: self.tick,
                        terrain,
                        pool: self.routing.map(|routing| routing.pool),
                        config,
                        neighbours,
                        crowd_grid_indices: crowd_grid_indices.clone(),
                        first_grid_index,
                        offsets: grid_offsets,
                        targets: if config.motion.has_targets { &targets[offset..] } else { &[] },
                        scans: config.scans.is_due(first_row + offset, self.tick),
                    };
                    pass.adjust(&mut block, preferences);
                }
                for (row, preferred) in preferences.iter_mut().enumerate() {
                    if let Some((height_range, terrain)) =
                        outputs.heights.get_mut(usize::from(grid_offsets[row])).zip(terrain)
                    {
                        let destination = (
                            preferred.point.truncate().distance(block.positions[row]),
                            preferred.point.z,
                        );
                        *height_range = climb::height_range(
                            terrain,
                            &mut block.verticals[row],
                            block.bodies[row].radius,
                            destination,
                            &mut preferred.speed,
                            dt,
                        );
                    }
                    set_target(row, *preferred, block.positions[row], block.orders[row].progress);
                }
            }
            ArriveSteering::new(dt).arrive(instruction_set, &mut batches);

            let slow_rows = write_fast_path_records(
                instruction_set,
                config,
                &block,
                unusual & !sleepers,
                &batches,
                grid_offsets,
                outputs.records,
            );
            let slow_rows = slow_rows & !sleepers;
            for row in set_bits(requesting(&block)) {
                let route = &block.routes[row];
                if route.request == RequestState::Needed {
                    notify(row, Notice::WantsPath);
                } else if route.extent.is_none() {
                    // Waiting for a path is not being blocked.
                    batches[row / LANES].progress()[row % LANES] = block.orders[row].progress;
                }
            }
            let builder = RecordBuilder { config, occupancy: self.occupancy, review, has_config };
            is_crowded = slow_rows.count_ones() > 4;
            for row in set_bits(sleepers) {
                outputs.records[usize::from(grid_offsets[row])] =
                    builder.sleeper_record(&block, row);
                batches[row / LANES].progress()[row % LANES] = 1.0;
            }
            for row in set_bits(slow_rows) {
                let grid_offset = usize::from(grid_offsets[row]);
                let outputs =
                    (&mut outputs.records[grid_offset], &mut outputs.jam_inputs[grid_offset]);
                let pool = self.routing.map(|routing| routing.pool);
                let (batch, lane) = (&mut batches[row / LANES], row % LANES);
                let is_in_jam = builder.build(&mut block, row, batch.get(lane), pool, outputs);
                batch.progress()[lane] = block.orders[row].progress;
                *has_claims |= block.jams[row].claim != JamClaim::NONE;
                if is_in_jam && review {
                    contenders.push((offset + row) as u16);
                }
            }
            for row in set_bits(far.get(offset / BLOCK).copied().unwrap_or(0)) {
                outputs.records[usize::from(grid_offsets[row])].use_short_range();
            }
            for (orders, batch) in block.orders.chunks_mut(LANES).zip(&mut batches) {
                orders
                    .iter_mut()
                    .zip(batch.progress())
                    .for_each(|(order, new)| order.progress = *new);
            }
            for (row, body) in block.kinematics.iter_mut().enumerate() {
                body.velocity = preferences[row]
                    .velocity_from(block.positions[row].extend(0.0), false, dt)
                    .truncate();
            }
            if config.motion.avoidance.limits.limits_turning() {
                for (steering, &offset) in block.steering.iter().zip(grid_offsets) {
                    self.facings[first_grid_index + usize::from(offset)].set(steering.facing);
                }
            }
        }
    }

    /// Calls `put` for each of `rows`, with the preferred velocity that its order gives, its
    /// position and its progress.
    #[inline(always)]
    fn follow_orders(
        &self,
        config: &CrowdConfig,
        block: &mut Columns<'_>,
        rows: u64,
        review: bool,
        mut notify: impl FnMut(usize, Notice),
        mut put: impl FnMut(usize, PreferredVelocity, Vec2, f32),
    ) {
        for row in set_bits(rows) {
            let (position, order) = (block.positions[row], &mut block.orders[row]);
            let (mut point, mut speed) = (position.extend(f32::NAN), 0.0);
            let crossing = VerticalState::crossing_at(block.verticals, row);
            let is_free = crossing.is_some() || is_at_rest(order, position, config.arrival_radius);
            if is_free && order.is_hindered {
                block.jams[row].claim = JamClaim::NONE;
            }
            if let Some(crossing) = crossing {
                (point, speed) = climb::along_link(
                    crossing,
                    position,
                    &block.verticals[row],
                    block.bodies[row].max_speed,
                    order.pace,
                );
                order.progress = order.progress.max(LINK_PROGRESS);
            } else if is_free {
                order.progress = if order.is_steered { order.progress } else { 1.0 };
            } else if block.bodies[row].max_speed == 0.0 {
                order.progress = 0.0;
            } else {
                (point, speed) = self.target(config, block, row, review);
                if let Some(entered) = VerticalState::crossing_at(block.verticals, row) {
                    notify(row, Notice::EnteredLink(entered.link));
                }
            }
            put(
                row,
                PreferredVelocity { point, speed, progress_velocity: block.velocities[row] },
                position,
                block.orders[row].progress,
            );
        }
    }

    /// The point to head for, and the speed. Until its path comes, an agent heads straight for the
    /// goal.
    #[inline(always)]
    fn target(
        &self,
        config: &CrowdConfig,
        block: &mut Columns<'_>,
        row: usize,
        review: bool,
    ) -> (Vec3, f32) {
        let (place, aim) = (block.view().place(row), block.view().aim(row));
        let (order, body) = (&block.orders[row], block.bodies[row]);
        let mut speed = body.max_speed * order.pace;
        if matches!(order.kind, OrderKind::Arrived | OrderKind::Partial) {
            speed = speed.min(place.truncate().distance(order.aim) * RETURN_RATE);
        }
        let Some((route, RouteContext { terrain, costs, pool })) =
            block.routes.get_mut(row).zip(self.routing)
        else {
            return (aim, speed);
        };
        if let Some((_, potentials)) = config.potentials.map(|index| &self.potentials[index]) {
            let fits = order.is_travelling()
                && body.radius <= config.radius
                && route.extent != Some(PathExtent::Partial);

            let query = FieldQuery {
                position: place.truncate(),
                goal: block.goals[row],
                aim: order.aim,
                goal_kind: block.jams[row].goal_kind,
            };
            let point =
                fits.then(|| potentials.downhill(config, self.zones, terrain, query)).flatten();
            let was_descending = std::mem::replace(&mut block.is_descending[row], point.is_some());
            match point {
                Some(point) => return (point, speed),
                None if was_descending && order.is_travelling() => route.clear_path(true),
                None => {}
            }
        }
        if review {
            let costs = costs[usize::from(route.context.profile)];
            // A pedestrian that the crowd slows cuts turns like an agent that is held up.
            let progress = order.progress
                * block
                    .pedestrians
                    .get(row)
                    .copied()
                    .flatten()
                    .map_or(1.0, |pedestrian| pedestrian.pace.max(0.5));
            route.check_path(
                RouteAgent { place, radius: body.radius, progress, costs },
                terrain,
                pool,
            );
        }
        let Some(waypoint) = route.waypoint(place, body.radius, terrain, pool) else {
            if review && block.jams[row].goal_kind == GoalKind::Exit && route.extent.is_some() {
                // On the last leg each agent heads for its own nearest part of the exit, or all
                // would meet at one point.
                let is_reachable = |&(exit, to): &(&ExitZone, Vec3)| {
                    exit.is_reached(to, Vec2::ZERO, body.radius)
                        && terrain.has_room(to, 0.99 * body.radius)
                        && terrain.is_clear(place, to, 0.9 * body.radius)
                };
                let entries = self.zones.exits_near(order.aim, &config.exits).map(|(_, exit)| {
                    (exit, exit.entry_points(place.truncate(), body.radius)[1].extend(aim.z))
                });
                if let Some((_, to)) = entries
                    .filter(|(_, to)| to.distance(place) < aim.distance(place))
                    .find(is_reachable)
                {
                    block.orders[row].aim = to.truncate();
                }
            }
            return (aim, speed);
        };
        let Some(link) = waypoint.link() else { return (waypoint.point, speed) };
        route.advance(waypoint.point, pool);
        block.verticals[row].crossing = Some(Crossing {
            link: terrain.links()[link as usize].name,
            to: waypoint.point,
            waited: 0.0,
        });
        (place, 0.0)
    }
}

/// The fast path's first half: points the rows that simply follow their route at their waypoint or
/// aim, and returns the mask of the rest.
#[inline(always)]
fn set_fast_path_targets(
    instruction_set: InstructionSet,
    block: &Columns<'_>,
    batches: &mut [ArriveBatch],
) -> u64 {
    if block.routes.is_empty() {
        return block.fast_path(instruction_set).set_targets(None, batches);
    }
    let mut targets = [Vec2::ZERO; BLOCK];
    let rows = block.routes.iter().zip(&*block.positions).zip(&*block.bodies).zip(&*block.orders);
    let at_turns = mask_where(targets.iter_mut().zip(rows), |(target, row)| {
        let (((route, &position), body), order) = row;
        let (point, is_at_turn) = route.target(position, body.radius, order.aim);
        *target = point;
        is_at_turn
    });
    at_turns | block.fast_path(instruction_set).set_targets(Some(&targets), batches)
}

/// The fast path's second half: writes the avoidance records of the rows that simply follow their
/// route, and returns the mask of the rest.
#[inline(always)]
fn write_fast_path_records(
    instruction_set: InstructionSet,
    config: &CrowdConfig,
    block: &Columns<'_>,
    unusual: u64,
    batches: &[ArriveBatch],
    grid_offsets: &[u16],
    records: &mut [AvoidanceRecord],
) -> u64 {
    let motion = &config.motion;
    if motion.model == MotionModel::Kinematic || motion.avoidance.limits.turning_radius.is_some() {
        return u64::MAX >> (BLOCK - grid_offsets.len());
    }
    let slow_rows = Order::halting(block.orders, unusual)
        | mask_where(&*block.verticals, |vertical| vertical.crossing.is_some());
    let mut ids = [0; BLOCK];
    ids.iter_mut().zip(block.ids).for_each(|(slot, id)| *slot = id.slot);
    let parameters = CrowdParameters {
        priority: motion.priority,
        has_config: motion.has_avoidance_config(),
        speed_factor: motion.speed_factor(),
        nudge_below: motion.nudge_below(),
    };
    slow_rows
        | block.fast_path(instruction_set).write_records(
            batches,
            parameters,
            (&ids, grid_offsets),
            records,
        )
}
