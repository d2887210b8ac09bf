//! Pedestrians, whose speed falls with the density ahead.

use crate::crowd::{Columns, PreferredVelocity, SteeringPass};
use crate::motion::Gait;

/// Slows a pedestrian to suit the crowd ahead.
pub(super) fn adjust(
    pass: &mut SteeringPass<'_, '_>,
    block: &mut Columns<'_>,
    row: usize,
    preferred: &mut PreferredVelocity,
) {
    let position = block.positions[row];
    let offset = preferred.point.truncate() - position;
    let Some(way) = offset.try_normalize().filter(|_| preferred.speed > 0.0) else { return };
    let gait = block.gaits[row].filter(|_| !pass.surveys).unwrap_or_else(|| {
        let after_turn = block
            .routes
            .get(row)
            .zip(pass.pool)
            .and_then(|(route, pool)| route.remaining(pool).nth(1));
        let bend = after_turn.map_or(0.0, |next| {
            way.perp_dot((next.point - preferred.point).truncate().normalize_or_zero())
        });
        Gait::in_crowd(pass.set, pass.company, &pass.member(block, row), way).before_bend(bend)
    });
    block.gaits[row] = Some(gait);
    preferred.speed = preferred.speed.min(block.bodies[row].max_speed * gait.pace);
    // It bears less as it nears its goal, or it would circle that.
    let leftward = gait.leftward * (position.distance(block.orders[row].aim) * 0.5).min(1.0);
    preferred.point += (offset.perp() * leftward).extend(0.0);
}
