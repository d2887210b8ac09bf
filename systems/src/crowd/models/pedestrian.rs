//! Pedestrians, whose speed falls with the density ahead.

use crate::crowd::{Columns, PreferredVelocity, SteeringPass};
use crate::motion::PedestrianState;

/// Slows a pedestrian to suit the crowd ahead.
pub(super) fn adjust(
    pass: &mut SteeringPass<'_, '_>,
    block: &mut Columns<'_>,
    row: usize,
    preferred: &mut PreferredVelocity,
) {
    let position = block.positions[row];
    let offset = preferred.point.truncate() - position;
    let Some(direction) = offset.try_normalize().filter(|_| preferred.speed > 0.0) else { return };
    let state = block.pedestrians[row].filter(|_| !pass.scans).unwrap_or_else(|| {
        let after_turn = block
            .routes
            .get(row)
            .zip(pass.pool)
            .and_then(|(route, pool)| route.remaining(pool).nth(1));
        let bend = after_turn.map_or(0.0, |next| {
            direction.perp_dot((next.point - preferred.point).truncate().normalize_or_zero())
        });
        PedestrianState::from_density(
            pass.set,
            pass.neighbours,
            &pass.query_agent(block, row),
            direction,
        )
        .before_bend(bend)
    });
    block.pedestrians[row] = Some(state);
    preferred.speed = preferred.speed.min(block.bodies[row].max_speed * state.pace);
    // The bias fades near the goal, or the pedestrian would circle it.
    let left_bias = state.left_bias * (position.distance(block.orders[row].aim) * 0.5).min(1.0);
    preferred.point += (offset.perp() * left_bias).extend(0.0);
}
