//! Moves the agents, settles right of way, and notices who has arrived or is blocked.

use throng_jobs::Scheduler;
use throng_systems::math::Vec2;
use throng_systems::motion::Outcome;
use throng_systems::spatial::Walls;

use super::{Chunk, ChunkScratch, Notice, Scratch, chunks};
use crate::state::State;
use crate::store::{Columns, Order, OrderKind};

/// Progress above which a blocked agent is moving again; well over the mark for being blocked, so
/// that a shuffle forward is not reported.
const UNBLOCKED_ABOVE: f32 = 0.3;

pub(crate) fn integrate(scheduler: &mut Scheduler, state: &mut State, scratch: &mut Scratch) {
    let walls = state.navigation.as_ref().map(|navigation| navigation.ground.map.walls());
    let time = state.tick as f64 * f64::from(state.avoidance.dt);
    let (dt, outcomes) = (state.avoidance.dt, &scratch.outcomes[..]);
    let mut phase = scheduler.phase("integrate");
    let work = chunks(&mut state.crowds).zip(&mut scratch.chunks);
    phase.job("integrate", 4 * outcomes.len(), work, move |(chunk, notes), _| {
        run(chunk, notes, outcomes, walls, dt, time)
    });
    phase.run();
}

/// The radius has a floor that rounding cannot keep an agent out of.
#[inline(always)]
pub(super) fn has_arrived(position: Vec2, goal: Vec2, arrival_radius: f32) -> bool {
    let within = arrival_radius.max(1e-3);
    position.distance_squared(goal) <= within * within
}

fn run(
    chunk: Chunk<'_>,
    notes: &mut ChunkScratch,
    outcomes: &[Outcome],
    walls: Option<&Walls>,
    dt: f32,
    time: f64,
) {
    let outcomes = &outcomes[chunk.first_place..][..chunk.len()];
    let Columns { ids, positions, velocities, physiques, orders, reaches, .. } = chunk.columns;
    let motions = positions.iter_mut().zip(velocities);
    for ((((position, velocity), reach), physique), &offset) in
        motions.zip(reaches).zip(physiques).zip(&notes.offsets)
    {
        let outcome = &outcomes[usize::from(offset)];
        let mut chosen = outcome.velocity();
        // Avoidance errs in proportion to the stride, which a body far smaller than that cannot absorb.
        let leaps = |_: &&Walls| physique.max_speed * dt > 2.0 * physique.radius;
        if walls
            .filter(leaps)
            .is_some_and(|walls| !walls.is_clear(*position, *position + chosen * dt, 0.0))
        {
            chosen = Vec2::ZERO;
        }
        (*position, *velocity, *reach) = (*position + chosen * dt, chosen, outcome.reach());
    }

    for row in notes.contenders.drain(..).map(usize::from) {
        let (order, offer) = (&mut orders[row], outcomes[usize::from(notes.offsets[row])].offer());
        order.claim = order.claim.reviewed(
            offer,
            ids[row].slot,
            order.progress,
            order.kind != OrderKind::Arrived,
            time,
        );
    }

    for ((order, &position), row) in orders.iter_mut().zip(&*positions).zip(0..) {
        if !order.is_travelling() {
            continue;
        }
        let in_sight = || walls.is_none_or(|walls| walls.is_clear(position, order.aim, 0.0));
        if has_arrived(position, order.aim, chunk.rules.arrival_radius) && in_sight() {
            order.kind = OrderKind::Arrived;
            notes.notices.push((row, Notice::Arrived));
        } else if order.kind == OrderKind::Travel && order.progress < Order::BLOCKED_BELOW {
            order.kind = OrderKind::Blocked;
            notes.notices.push((row, Notice::Blocked));
        } else if order.kind == OrderKind::Blocked && order.progress > UNBLOCKED_ABOVE {
            order.kind = OrderKind::Travel;
        }
    }
}
