//! Turns each agent's order and route into the velocity that it would like.

use throng_jobs::{Scheduler, take_front};
use throng_systems::decide::BLOCK;
use throng_systems::math::Vec2;
use throng_systems::motion::{Intent, Steering, Target};
use throng_systems::nav::RouteState;

use super::integrate::has_arrived;
use super::{Chunk, ChunkScratch, Notice, Scratch, chunks};
use crate::state::{Navigation, State};
use crate::store::{Columns, OrderKind};

/// Seconds between two reviews of an agent's route.
const REVIEW_INTERVAL: f32 = 0.2;

pub(crate) fn steer(scheduler: &mut Scheduler, state: &mut State, scratch: &mut Scratch) {
    let dt = state.avoidance.dt;
    let stage = Steer {
        steering: Steering::new(dt),
        navigation: state.navigation.as_ref(),
        review_period: ((REVIEW_INTERVAL / dt).round() as u64).max(1),
        tick: state.tick,
    };
    let mut intents = &mut scratch.intents[..];
    let work =
        chunks(&mut state.crowds).map(|chunk| (take_front(&mut intents, chunk.len()), chunk));
    let mut phase = scheduler.phase("steer");
    let work = work.zip(&mut scratch.chunks);
    phase.job("steer", 10 * state.slots.living(), work, move |((intents, chunk), notes), _| {
        stage.run(chunk, notes, intents)
    });
    phase.run();
}

#[derive(Clone, Copy)]
struct Steer<'a> {
    steering: Steering,
    navigation: Option<&'a Navigation>,
    review_period: u64,
    tick: u64,
}

impl Steer<'_> {
    fn run(&self, chunk: Chunk<'_>, notes: &mut ChunkScratch, intents: &mut [Intent]) {
        let Chunk { rules, first_row, columns, .. } = chunk;
        for (offset, block) in columns.chunks(BLOCK) {
            let turn = ((first_row + offset) / BLOCK) as u64;
            let review = turn % self.review_period == self.tick % self.review_period;
            let Columns { ids, positions, velocities, physiques, orders, reaches, routes, .. } =
                block;
            for (row, order) in orders.iter_mut().enumerate() {
                let (position, physique) = (positions[row], physiques[row]);
                let at_rest = match order.kind {
                    OrderKind::None | OrderKind::Unreachable => true,
                    OrderKind::Arrived => has_arrived(position, order.goal, rules.arrival_radius),
                    OrderKind::Travel | OrderKind::Blocked | OrderKind::Steer => false,
                };
                let mut preferred = Vec2::ZERO;
                if at_rest {
                    order.progress = 1.0;
                } else {
                    // Until its path comes an agent heads straight for the goal, and cannot stall.
                    let mut target =
                        Target { point: order.goal, speed: physique.max_speed * order.pace };
                    let mut waiting = false;
                    if let Some((Navigation { ground, waypoints, .. }, route)) =
                        self.navigation.zip(routes.get_mut(row))
                    {
                        if route.state == RouteState::Following {
                            if review {
                                route.review(
                                    position,
                                    physique.radius,
                                    order.progress,
                                    ground.map.walls(),
                                    waypoints,
                                );
                            }
                            target.point = route.waypoint(position, physique.radius, waypoints);
                        }
                        if route.state == RouteState::Wanted {
                            notes.notices.push((ids[row], Notice::WantsPath));
                        }
                        waiting = route.state == RouteState::Pending;
                    }
                    let mut progress = order.progress;
                    preferred =
                        self.steering.arrive(position, velocities[row], target, &mut progress);
                    if !waiting {
                        order.progress = progress;
                    }
                }
                intents[usize::from(notes.offsets[offset + row])] =
                    Intent { preferred, max_speed: physique.max_speed, reach_hint: reaches[row] };
            }
        }
    }
}
