//! Turns each agent's order and route into the velocity that it would like.

use throng_jobs::{Scheduler, take_front};
use throng_systems::decide::BLOCK;
use throng_systems::math::{InstructionSet, LANES, Vec2, Vec3};
use throng_systems::motion::{Claim, Headings, Intent, Stance, Steering};
use throng_systems::nav::{Costs, Request, Route, Terrain, Walker, WaypointPool};
use throng_systems::spatial::Storey;

use super::settle::is_at_rest;
use super::stance::Steered;
use super::{Chunk, ChunkScratch, Notice, Scratch, chunks, climb, paths};
use crate::state::{Heaps, State};
use crate::store::{Columns, Crossing, Footing, Order, OrderKind};

/// An agent pushed off its goal goes back at this share of the distance per second: gently, so that
/// whoever is passing gets through.
const RETURN_RATE: f32 = 0.5;
/// An agent on a link is never held up enough to back off, though enough to bear right.
const LINK_PROGRESS: f32 = 0.3;
pub(crate) fn steer(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
) {
    scratch.arena.reset();
    let ground = state.navigation.as_ref().map(|navigation| {
        let samplers =
            scratch.arena.alloc_slice_fill_iter(state.layers.iter().map(|layer| layer.sampler()));
        let (terrain, costs) = (
            navigation.map.terrain(),
            paths::costs(&navigation.profiles, samplers, &scratch.arena),
        );
        Ground { terrain, costs, pool: &navigation.waypoints }
    });
    let stage =
        Steer { set, dt: state.avoidance.dt, ground, heaps: &state.heaps, tick: state.tick };
    let (mut intents, mut stances) = (&mut scratch.intents[..], &mut scratch.stances[..]);
    let mut storeys = &mut scratch.storeys[..];
    let work = chunks(&mut state.crowds).zip(&mut scratch.chunks).map(|(chunk, notes)| {
        let layered = chunk.len().min(storeys.len());
        let outputs =
            (take_front(&mut intents, chunk.len()), take_front(&mut stances, chunk.len()));
        (outputs, take_front(&mut storeys, layered), chunk, notes)
    });
    let mut phase = scheduler.phase("steer");
    phase.job(
        "steer",
        10 * state.slots.living(),
        work,
        move |((intents, stances), storeys, chunk, notes), _| match chunk
            .columns
            .footings
            .is_empty()
        {
            true => stage.run::<false>(chunk, notes, intents, stances, storeys),
            false => stage.run::<true>(chunk, notes, intents, stances, storeys),
        },
    );
    phase.run();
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
    tick: u64,
}

impl Steer<'_> {
    /// The outputs are by place, and there are `storeys` only on a map with heights.
    fn run<const HAS_FOOTINGS: bool>(
        &self,
        chunk: Chunk<'_>,
        notes: &mut ChunkScratch,
        intents: &mut [Intent],
        stances: &mut [Stance],
        storeys: &mut [Storey],
    ) {
        let Chunk { rules, first_row, columns, .. } = chunk;
        let (steering, mut headings) =
            (Steering::new(self.dt), <[Headings; BLOCK / LANES]>::default());
        for ((offset, mut block), places) in columns.chunks(BLOCK).zip(notes.offsets.chunks(BLOCK))
        {
            if !HAS_FOOTINGS {
                // Known to be empty, they cost nothing.
                block.footings = &mut [];
            }
            let review = rules.reviews.include(first_row + offset, self.tick);
            for (row, &place) in places.iter().enumerate() {
                let (position, order) = (block.positions[row], &mut block.orders[row]);
                let (mut point, mut speed) = (position.extend(f32::NAN), 0.0);
                let crossing = Footing::crossing_at(block.footings, row);
                if let Some(crossing) = crossing {
                    (point, speed) = climb::along_link(
                        crossing,
                        position,
                        &block.footings[row],
                        block.physiques[row].max_speed,
                        order.pace,
                    );
                    (order.progress, order.claim) =
                        (order.progress.max(LINK_PROGRESS), Claim::NONE);
                } else if is_at_rest(order, position, rules.arrival_radius) {
                    (order.progress, order.claim) = (1.0, Claim::NONE);
                } else if block.physiques[row].max_speed == 0.0 {
                    order.progress = 0.0;
                } else {
                    (point, speed) = self.target(&mut block, row, review);
                }
                if let Some((footing, ground)) = block.footings.get_mut(row).zip(self.ground) {
                    if footing.crossing.is_some() && crossing.is_none() {
                        notes.notices.extend(
                            footing
                                .crossing
                                .map(|on| ((offset + row) as u16, Notice::EnteredLink(on.link))),
                        );
                    }
                    if let Some(storey) = storeys.get_mut(usize::from(place)) {
                        let level = point.truncate().distance(position);
                        *storey = climb::storey(
                            ground.terrain,
                            footing,
                            block.physiques[row].radius,
                            (level, point.z),
                            &mut speed,
                            self.dt,
                        );
                    }
                }
                let (velocity, progress) = (block.velocities[row], block.orders[row].progress);
                headings[row / LANES].set(
                    row % LANES,
                    point.truncate() - position,
                    speed,
                    velocity,
                    progress,
                );
            }

            steering.arrive(self.set, &mut headings);

            let Columns { ids, positions, physiques, orders, reaches, routes, footings, .. } =
                block;
            for (row, (order, &place)) in orders.iter_mut().zip(places).enumerate() {
                let (preferred, mut progress) = headings[row / LANES].get(row % LANES);
                let is_on_link = Footing::crossing_at(footings, row).is_some();
                let (route, position) = (routes.get(row), positions[row]);
                match route.map(|route| (route.request, route.extent)) {
                    Some((Request::Wanted, _)) => {
                        notes.notices.push(((offset + row) as u16, Notice::WantsPath))
                    }
                    // Waiting for a path is not being blocked.
                    Some((Request::Pending, None)) => progress = order.progress,
                    _ => {}
                }
                let (id, physique, reach_hint) = (ids[row].slot, physiques[row], reaches[row]);
                let steered = Steered {
                    order,
                    id,
                    position,
                    physique,
                    preferred,
                    progress,
                    reach_hint,
                    is_on_link,
                };
                let outputs = (&mut intents[usize::from(place)], &mut stances[usize::from(place)]);
                let is_in_jam = steered.take_stance(
                    self.heaps,
                    review,
                    |order| self.course(order, route, position),
                    outputs,
                );
                notes.contenders.extend((is_in_jam && review).then_some((offset + row) as u16));
            }
        }
    }

    /// Where to head for, and how fast. Until its path comes, an agent heads straight for the goal.
    #[inline(always)]
    fn target(&self, block: &mut Columns<'_>, row: usize, review: bool) -> (Vec3, f32) {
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
        if review {
            let costs = costs[usize::from(route.terms.profile)];
            route.review(
                Walker { place, radius: physique.radius, progress: order.progress, costs },
                terrain,
                pool,
            );
        }
        let Some(waypoint) = route.waypoint(place, physique.radius, terrain, pool) else {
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

    /// The way that the agent's next few metres lead.
    fn course(&self, order: &Order, route: Option<&Route>, position: Vec2) -> Vec2 {
        let ahead = route.zip(self.ground).and_then(|(route, ground)| {
            route.point_ahead(position, Claim::COURSE_LENGTH, ground.pool)
        });
        (ahead.unwrap_or(order.aim) - position).normalize_or_zero()
    }
}
