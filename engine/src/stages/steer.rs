//! Turns each agent's order and route into the velocity that it would like.

use throng_jobs::{Scheduler, take_front};
use throng_systems::decide::BLOCK;
use throng_systems::math::{InstructionSet, LANES, Vec2};
use throng_systems::motion::{Claim, Headings, Intent, Stance, Steering};
use throng_systems::nav::{Route, RouteState};

use super::integrate::has_arrived;
use super::{Chunk, ChunkScratch, Notice, Scratch, chunks};
use crate::state::{Navigation, State};
use crate::store::{Columns, Order, OrderKind, Physique};

/// An agent pushed off its goal goes back at this share of the distance per second: gently, so that
/// whoever is passing gets through.
const RETURN_RATE: f32 = 0.5;

pub(crate) fn steer(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
) {
    let steering = Steering::new(state.avoidance.dt);
    let stage = Steer { set, steering, navigation: state.navigation.as_ref(), tick: state.tick };
    let (mut intents, mut stances) = (&mut scratch.intents[..], &mut scratch.stances[..]);
    let work = chunks(&mut state.crowds).zip(&mut scratch.chunks).map(|(chunk, notes)| {
        (take_front(&mut intents, chunk.len()), take_front(&mut stances, chunk.len()), chunk, notes)
    });
    let mut phase = scheduler.phase("steer");
    phase.job(
        "steer",
        10 * state.slots.living(),
        work,
        move |(intents, stances, chunk, notes), _| {
            stage.run(chunk, notes, intents, stances);
        },
    );
    phase.run();
}

#[derive(Clone, Copy)]
struct Steer<'a> {
    set: InstructionSet,
    steering: Steering,
    navigation: Option<&'a Navigation>,
    tick: u64,
}

impl Steer<'_> {
    fn run(
        &self,
        chunk: Chunk<'_>,
        notes: &mut ChunkScratch,
        intents: &mut [Intent],
        stances: &mut [Stance],
    ) {
        let Chunk { rules, first_row, columns, .. } = chunk;
        let mut headings: [Headings; BLOCK / LANES] = Default::default();
        for ((offset, block), places) in columns.chunks(BLOCK).zip(notes.offsets.chunks(BLOCK)) {
            let review = rules.reviews.include(first_row + offset, self.tick);
            let Columns { positions, velocities, physiques, orders, reaches, routes, .. } = block;
            for (row, order) in orders.iter_mut().enumerate() {
                let (position, physique) = (positions[row], physiques[row]);
                let (mut point, mut speed) = (position, 0.0);
                if is_at_rest(order, position, rules.arrival_radius) {
                    (order.progress, order.claim) = (1.0, Claim::NONE);
                } else if physique.max_speed == 0.0 {
                    order.progress = 0.0;
                } else {
                    (point, speed) =
                        self.target(order, routes.get_mut(row), position, physique, review);
                }
                headings[row / LANES].set(
                    row % LANES,
                    point - position,
                    speed,
                    velocities[row],
                    order.progress,
                );
            }

            self.steering.arrive(self.set, &mut headings);

            for (row, (order, &place)) in orders.iter_mut().zip(places).enumerate() {
                let (mut preferred, mut progress) = headings[row / LANES].get(row % LANES);
                let (route, max_speed) = (routes.get(row), physiques[row].max_speed);
                match route.map(|route| route.state) {
                    Some(RouteState::Wanted) => {
                        notes.notices.push(((offset + row) as u16, Notice::WantsPath))
                    }
                    // Waiting for a path is not being blocked.
                    Some(RouteState::Pending) => progress = order.progress,
                    _ => {}
                }
                let (in_jam, mut course) =
                    (order.claim.is_in_jam(order.progress) && max_speed > 0.0, Vec2::ZERO);
                if in_jam {
                    course = self.course(order, route, positions[row]);
                    if let Some(retreat) = order.claim.retreat(course, max_speed * order.pace) {
                        (preferred, progress) = (retreat, order.progress);
                    }
                    notes.contenders.extend(review.then_some((offset + row) as u16));
                }
                order.progress = progress;
                intents[usize::from(place)] = Intent::new(preferred, max_speed, reaches[row])
                    .in_jam(in_jam && review, order.claim.is_own());
                stances[usize::from(place)] = Stance { claim: order.claim, course };
            }
        }
    }

    /// Where to head for, and how fast. Until its path comes, an agent heads straight for the goal.
    #[inline(always)]
    fn target(
        &self,
        order: &Order,
        route: Option<&mut Route>,
        position: Vec2,
        physique: Physique,
        review: bool,
    ) -> (Vec2, f32) {
        let (mut point, mut speed) = (order.aim, physique.max_speed * order.pace);
        if order.kind == OrderKind::Arrived {
            speed = speed.min(position.distance(order.aim) * RETURN_RATE);
        }
        let following = route.filter(|route| route.state == RouteState::Following);
        if let Some((route, Navigation { ground, waypoints, .. })) = following.zip(self.navigation)
        {
            if review {
                route.review(
                    position,
                    physique.radius,
                    order.progress,
                    ground.map.walls(),
                    waypoints,
                );
            }
            point = route.waypoint(position, physique.radius, waypoints);
        }
        (point, speed)
    }

    /// The way that the agent's next few metres lead.
    fn course(&self, order: &Order, route: Option<&Route>, position: Vec2) -> Vec2 {
        let ahead = route.zip(self.navigation).and_then(|(route, navigation)| {
            route.point_ahead(position, Claim::COURSE_LENGTH, &navigation.waypoints)
        });
        (ahead.unwrap_or(order.aim) - position).normalize_or_zero()
    }
}

#[inline(always)]
fn is_at_rest(order: &Order, position: Vec2, arrival_radius: f32) -> bool {
    match order.kind {
        OrderKind::None | OrderKind::Unreachable => true,
        OrderKind::Arrived => has_arrived(position, order.aim, arrival_radius),
        OrderKind::Travel | OrderKind::Blocked | OrderKind::Steer => false,
    }
}
