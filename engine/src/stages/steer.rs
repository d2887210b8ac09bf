//! Turns each agent's order and route into the velocity that it would like.

use bumpalo::Bump;
use throng_jobs::{Scheduler, take_front};
use throng_systems::decide::BLOCK;
use throng_systems::math::{
    InstructionSet, LANES, Vec2, Vec3, mask_where, prefetch_all, prefetch_following, set_bits,
};
use throng_systems::motion::{
    Bearing, Claim, Company, Exchange, Facing, Headings, Stance, Steering,
};
use throng_systems::nav::{Costs, Extent, Request, Terrain, Walker, WaypointPool};
use throng_systems::spatial::{Layers, NeighbourGrid, Storey};

use super::helm::Helmsman;
use super::settle::is_at_rest;
use super::stance::Steered;
use super::{Chunk, ChunkScratch, Notice, Scratch, chunks, climb, paths};
use crate::state::{Doorway, Heaps, Nature, Potentials, Rules, State, Zones};
use crate::store::{Columns, Crossing, Errand, Footing, Order, OrderKind};

/// An agent pushed off its goal goes back at this share of the distance per second: gently, so that
/// whoever is passing gets through.
const RETURN_RATE: f32 = 0.5;
/// An agent on a link is never held up enough to back off, though enough to bear right.
const LINK_PROGRESS: f32 = 0.3;

/// Where an agent heads for, and how fast.
#[derive(Clone, Copy, Default)]
pub(super) struct Wish {
    /// Its height is NaN for "the agent's own".
    pub(super) point: Vec3,
    pub(super) speed: f32,
    /// The velocity that its progress is judged by.
    pub(super) made: Vec2,
}

impl Wish {
    /// As a velocity from `place` that does not overshoot in a step of `dt`.
    pub(super) fn velocity_from(&self, place: Vec3, flies: bool, dt: f32) -> Vec3 {
        let offset = offset_to(self.point, place, flies);
        offset * (self.speed / offset.length().max(1e-9)).min(1.0 / dt)
    }
}

/// From `place` to `point`, whose height counts only if it has one and the agent `flies`.
pub(super) fn offset_to(point: Vec3, place: Vec3, flies: bool) -> Vec3 {
    (point - place).with_z(if flies && !point.z.is_nan() { point.z - place.z } else { 0.0 })
}

pub(crate) fn steer(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
) {
    scratch.arena.reset();
    let ground = state.navigation.as_ref().map(|navigation| {
        let samplers = scratch
            .arena
            .alloc_slice_fill_iter(state.layers.maps.iter().map(|layer| layer.sampler()));
        let (terrain, costs) = (
            navigation.map.terrain(),
            paths::costs(&navigation.profiles, samplers, &scratch.arena),
        );
        Ground { terrain, costs, pool: &navigation.waypoints }
    });
    let Scratch { grid, layers, lifts, facings, .. } = scratch;
    let (dt, seed, tick) = (state.avoidance.dt, state.seed, state.tick);
    let stage = Steer {
        set,
        dt,
        seed,
        tick,
        ground,
        heaps: &state.heaps,
        grid,
        layers,
        lifts,
        facings,
        zones: &state.zones,
        potentials: &state.potentials,
    };
    let (mut exchanges, mut stances) = (&mut scratch.exchanges[..], &mut scratch.stances[..]);
    let mut storeys = &mut scratch.storeys[..];
    let work = chunks(&mut state.crowds).zip(&mut scratch.chunks).map(|(chunk, notes)| {
        let layered = chunk.len().min(storeys.len());
        let outputs = Outputs {
            exchanges: take_front(&mut exchanges, chunk.len()),
            stances: take_front(&mut stances, chunk.len()),
            storeys: take_front(&mut storeys, layered),
        };
        (chunk, notes, outputs)
    });
    let mut phase = scheduler.phase("steer");
    phase.job("steer", 10 * state.slots.living(), work, move |(chunk, notes, outputs), arena| {
        match chunk.columns.footings.is_empty() {
            true => stage.run::<false>(chunk, notes, outputs, arena),
            false => stage.run::<true>(chunk, notes, outputs, arena),
        }
    });
    phase.run();
}

/// A chunk's part of the arrays that go by place. There are `storeys` only on a map with heights.
struct Outputs<'a> {
    exchanges: &'a mut [Exchange],
    stances: &'a mut [Stance],
    storeys: &'a mut [Storey],
}

#[derive(Clone, Copy)]
struct Ground<'a> {
    terrain: &'a Terrain,
    costs: &'a [Costs<'a>],
    pool: &'a WaypointPool,
}

#[derive(Clone, Copy)]
struct Steer<'a> {
    set: InstructionSet,
    dt: f32,
    ground: Option<Ground<'a>>,
    heaps: &'a Heaps,
    seed: u64,
    tick: u64,
    grid: &'a NeighbourGrid,
    layers: &'a [Layers],
    lifts: &'a [[f32; 2]],
    facings: &'a [Facing],
    zones: &'a Zones,
    potentials: &'a [(usize, Potentials)],
}

impl Steer<'_> {
    fn run<const HAS_FOOTINGS: bool>(
        &self,
        chunk: Chunk<'_>,
        notes: &mut ChunkScratch,
        outputs: Outputs<'_>,
        arena: &Bump,
    ) {
        let Chunk { rules, first_row, first_place, crowd_places, columns } = chunk;
        let ChunkScratch { offsets, notices, contenders, has_claims, marks, far, .. } = notes;
        *has_claims = false;
        let (set, dt, terrain) = (self.set, self.dt, self.ground.map(|ground| ground.terrain));
        let has_manner = rules.conduct.has_manner();
        let company = &mut Company::new(
            self.grid,
            terrain.and_then(Terrain::walls),
            self.layers,
            self.lifts,
            arena,
        );
        let (mut wishes, mut headings) =
            ([Wish::default(); BLOCK], <[Headings; BLOCK / LANES]>::default());
        let mut is_crowded = false;
        for ((offset, mut block), places) in columns.chunks(BLOCK).zip(offsets.chunks(BLOCK)) {
            if !HAS_FOOTINGS {
                // Known to be empty, they cost nothing.
                block.footings = &mut [];
            }
            prefetch_all(
                &outputs.exchanges
                    [(2 * offset).min(offsets.len())..(2 * (offset + BLOCK)).min(offsets.len())],
            );
            prefetch_following(block.orders);
            prefetch_following(block.routes);
            prefetch_following(block.positions);
            prefetch_following(block.velocities);
            prefetch_following(block.physiques);
            prefetch_following(block.ids);
            if is_crowded {
                // As many of this block will want them as of the last.
                prefetch_all(block.struggles);
                prefetch_all(block.goals);
            }
            let (review, wishes) =
                (rules.reviews.include(first_row + offset, self.tick), &mut wishes[..places.len()]);
            let mut notify = |row: usize, notice| notices.push(((offset + row) as u16, notice));
            let (everyone, unusual) =
                (u64::MAX >> (BLOCK - places.len()), Order::unusual(block.orders));
            let is_simple = block.helms.is_empty() && !HAS_FOOTINGS;
            let asks = |block: &Columns<'_>| {
                mask_where(&*block.routes, |route| route.request != Request::None)
            };
            let mut sleepers = if is_simple { Order::sleeping(block.orders, unusual) } else { 0 };
            if sleepers != 0 {
                sleepers &= !asks(&block);
            }
            let rows = match is_simple && (block.routes.is_empty() || !review) {
                true => unusual | head_plain(set, &block, &mut headings),
                false => everyone,
            } & !sleepers;
            let mut head = |row: usize, wish: Wish, position: Vec2, progress: f32| {
                headings[row / LANES % (BLOCK / LANES)].set(
                    row % LANES,
                    wish.point.truncate() - position,
                    wish.speed,
                    wish.made,
                    progress,
                );
            };
            if is_simple {
                self.follow_orders(rules, &mut block, (rows, review), &mut notify, head);
            } else {
                self.follow_orders(
                    rules,
                    &mut block,
                    (rows, review),
                    &mut notify,
                    |row, wish, _, _| wishes[row] = wish,
                );
                if !block.helms.is_empty() {
                    let mut helmsman = Helmsman {
                        set,
                        dt,
                        seed: self.seed,
                        tick: self.tick,
                        terrain,
                        pool: self.ground.map(|ground| ground.pool),
                        rules,
                        company,
                        crowd_places: crowd_places.clone(),
                        places: (first_place, places),
                        marks: if rules.conduct.has_marks { &marks[offset..] } else { &[] },
                        surveys: rules.surveys.include(first_row + offset, self.tick),
                    };
                    helmsman.adjust(&mut block, wishes);
                }
                for (row, wish) in wishes.iter_mut().enumerate() {
                    if let Some((storey, terrain)) =
                        outputs.storeys.get_mut(usize::from(places[row])).zip(terrain)
                    {
                        let bound =
                            (wish.point.truncate().distance(block.positions[row]), wish.point.z);
                        *storey = climb::storey(
                            terrain,
                            &mut block.footings[row],
                            block.physiques[row].radius,
                            bound,
                            &mut wish.speed,
                            dt,
                        );
                    }
                    head(row, *wish, block.positions[row], block.orders[row].progress);
                }
            }
            Steering::new(dt).arrive(set, &mut headings);

            let eventful = hand_over_plain(
                set,
                rules,
                (&block, unusual & !sleepers),
                &headings,
                places,
                outputs.exchanges,
            );
            let eventful = eventful & !sleepers;
            for row in set_bits(asks(&block)) {
                let route = &block.routes[row];
                if route.request == Request::Wanted {
                    notify(row, Notice::WantsPath);
                } else if route.extent.is_none() {
                    // Waiting for a path is not being blocked.
                    headings[row / LANES].progress()[row % LANES] = block.orders[row].progress;
                }
            }
            let steered = Steered { rules, heaps: self.heaps, review, has_manner };
            is_crowded = eventful.count_ones() > 4;
            for row in set_bits(sleepers) {
                outputs.exchanges[usize::from(places[row])] = steered.of_sleeper(&block, row);
                headings[row / LANES].progress()[row % LANES] = 1.0;
            }
            for row in set_bits(eventful) {
                let place = usize::from(places[row]);
                let outputs = (&mut outputs.exchanges[place], &mut outputs.stances[place]);
                let pool = self.ground.map(|ground| ground.pool);
                let (group, lane) = (&mut headings[row / LANES], row % LANES);
                let is_in_jam =
                    steered.take_stance(&mut block, row, group.get(lane), pool, outputs);
                group.progress()[lane] = block.orders[row].progress;
                *has_claims |= block.struggles[row].claim != Claim::NONE;
                if is_in_jam && review {
                    contenders.push((offset + row) as u16);
                }
            }
            for row in set_bits(far.get(offset / BLOCK).copied().unwrap_or(0)) {
                outputs.exchanges[usize::from(places[row])].narrow();
            }
            for (orders, group) in block.orders.chunks_mut(LANES).zip(&mut headings) {
                orders
                    .iter_mut()
                    .zip(group.progress())
                    .for_each(|(order, new)| order.progress = *new);
            }
            for (row, helm) in block.helms.iter_mut().enumerate() {
                if rules.conduct.nature == Nature::Kinematic {
                    helm.glide = wishes[row]
                        .velocity_from(block.positions[row].extend(0.0), false, dt)
                        .truncate();
                } else if rules.conduct.manner.agility.limits_turning() {
                    self.facings[first_place + usize::from(places[row])].set(helm.facing);
                }
            }
        }
    }

    /// Hands `put` each of `rows`, what its order has it wish, its position and its progress.
    #[inline(always)]
    fn follow_orders(
        &self,
        rules: &Rules,
        block: &mut Columns<'_>,
        (rows, review): (u64, bool),
        mut notify: impl FnMut(usize, Notice),
        mut put: impl FnMut(usize, Wish, Vec2, f32),
    ) {
        for row in set_bits(rows) {
            let (position, order) = (block.positions[row], &mut block.orders[row]);
            let (mut point, mut speed) = (position.extend(f32::NAN), 0.0);
            let crossing = Footing::crossing_at(block.footings, row);
            let is_free = crossing.is_some() || is_at_rest(order, position, rules.arrival_radius);
            if is_free && order.is_hindered {
                block.struggles[row].claim = Claim::NONE;
            }
            if let Some(crossing) = crossing {
                (point, speed) = climb::along_link(
                    crossing,
                    position,
                    &block.footings[row],
                    block.physiques[row].max_speed,
                    order.pace,
                );
                order.progress = order.progress.max(LINK_PROGRESS);
            } else if is_free {
                order.progress = if order.is_steered { order.progress } else { 1.0 };
            } else if block.physiques[row].max_speed == 0.0 {
                order.progress = 0.0;
            } else {
                (point, speed) = self.target(rules, block, row, review);
                if let Some(entered) = Footing::crossing_at(block.footings, row) {
                    notify(row, Notice::EnteredLink(entered.link));
                }
            }
            put(
                row,
                Wish { point, speed, made: block.velocities[row] },
                position,
                block.orders[row].progress,
            );
        }
    }

    /// Where to head for, and how fast. Until its path comes, an agent heads straight for the goal.
    #[inline(always)]
    fn target(
        &self,
        rules: &Rules,
        block: &mut Columns<'_>,
        row: usize,
        review: bool,
    ) -> (Vec3, f32) {
        let (place, aim) = (block.view().place(row), block.view().aim(row));
        let (order, physique) = (&block.orders[row], block.physiques[row]);
        let mut speed = physique.max_speed * order.pace;
        if matches!(order.kind, OrderKind::Arrived | OrderKind::Partial) {
            speed = speed.min(place.truncate().distance(order.aim) * RETURN_RATE);
        }
        let Some((route, Ground { terrain, costs, pool })) =
            block.routes.get_mut(row).zip(self.ground)
        else {
            return (aim, speed);
        };
        if let Some((_, potentials)) = rules.potentials.map(|index| &self.potentials[index]) {
            let fits = order.is_travelling()
                && physique.radius <= rules.radius
                && route.extent != Some(Extent::Partial);
            let points = [place.truncate(), block.goals[row], order.aim];
            let point = fits
                .then(|| {
                    potentials.downhill(
                        rules,
                        self.zones,
                        terrain,
                        points,
                        block.struggles[row].errand,
                    )
                })
                .flatten();
            let has_strayed = std::mem::replace(&mut block.helms[row].descends, point.is_some());
            match point {
                Some(point) => return (point, speed),
                None if has_strayed && order.is_travelling() => route.abandon(true),
                None => {}
            }
        }
        if review {
            let costs = costs[usize::from(route.terms.profile)];
            // A pedestrian whom the crowd slows cuts turns as one that is held up does.
            let progress = order.progress
                * block
                    .helms
                    .get(row)
                    .and_then(|helm| helm.gait)
                    .map_or(1.0, |gait| gait.pace.max(0.5));
            route.review(Walker { place, radius: physique.radius, progress, costs }, terrain, pool);
        }
        let Some(waypoint) = route.waypoint(place, physique.radius, terrain, pool) else {
            if review && block.struggles[row].errand == Errand::Exit && route.extent.is_some() {
                // On its last leg each makes for its own nearest part, or all would meet at one point.
                let is_sound = |&(exit, to): &(&Doorway, Vec3)| {
                    exit.takes(to, Vec2::ZERO, physique.radius)
                        && terrain.has_room(to, 0.99 * physique.radius)
                        && terrain.is_clear(place, to, 0.9 * physique.radius)
                };
                let ways = self.zones.exits_near(order.aim, &rules.exits).map(|(_, exit)| {
                    (exit, exit.way_in(place.truncate(), physique.radius)[1].extend(aim.z))
                });
                if let Some((_, to)) =
                    ways.filter(|(_, to)| to.distance(place) < aim.distance(place)).find(is_sound)
                {
                    block.orders[row].aim = to.truncate();
                }
            }
            return (aim, speed);
        };
        let Some(link) = waypoint.link() else { return (waypoint.point, speed) };
        route.advance(waypoint.point, pool);
        block.footings[row].crossing = Some(Crossing {
            link: terrain.links()[link as usize].name,
            to: waypoint.point,
            waited: 0.0,
        });
        (place, 0.0)
    }
}

/// Heads those who are simply on their way for their waypoint or aim, and returns the rest.
#[inline(always)]
fn head_plain(set: InstructionSet, block: &Columns<'_>, headings: &mut [Headings]) -> u64 {
    if block.routes.is_empty() {
        return block.walkers(set).head(None, headings);
    }
    let mut targets = [Vec2::ZERO; BLOCK];
    let rows = block.routes.iter().zip(&*block.positions).zip(block.physiques).zip(&*block.orders);
    let at_turns = mask_where(targets.iter_mut().zip(rows), |(target, row)| {
        let (((route, &position), physique), order) = row;
        let (point, is_at_turn) = route.target(position, physique.radius, order.aim);
        *target = point;
        is_at_turn
    });
    at_turns | block.walkers(set).head(Some(&targets), headings)
}

/// Hands avoidance those who are simply on their way, and returns the rest.
#[inline(always)]
fn hand_over_plain(
    set: InstructionSet,
    rules: &Rules,
    (block, unusual): (&Columns<'_>, u64),
    headings: &[Headings],
    places: &[u16],
    exchanges: &mut [Exchange],
) -> u64 {
    let conduct = &rules.conduct;
    if conduct.nature == Nature::Kinematic || conduct.manner.agility.turning_radius.is_some() {
        return u64::MAX >> (BLOCK - places.len());
    }
    let eventful = Order::halting(block.orders, unusual)
        | mask_where(&*block.footings, |footing| footing.crossing.is_some());
    let mut ids = [0; BLOCK];
    ids.iter_mut().zip(block.ids).for_each(|(slot, id)| *slot = id.slot);
    let bearing = Bearing {
        priority: conduct.priority,
        has_manner: conduct.has_manner(),
        haste: conduct.haste(),
        held_up_below: conduct.held_up_below(),
    };
    eventful | block.walkers(set).hand_over(headings, bearing, (&ids, places), exchanges)
}
