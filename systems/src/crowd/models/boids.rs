//! Boids, which steer by their flock.

use crate::crowd::{Columns, SteeringPass};
use crate::math::Vec3;
use crate::motion::{Flocking, Member};

/// The way that a boid's flock leads. The boid looks anew when it is its turn.
pub(in crate::crowd) fn flock_heading(
    pass: &mut SteeringPass<'_, '_>,
    flocking: Flocking,
    block: &mut Columns<'_>,
    row: usize,
    boid: &Member,
) -> Vec3 {
    if pass.surveys || block.flock_headings[row] == Vec3::ZERO {
        let kept = if pass.flies() { Vec3::new(1.0, 1.0, 0.8) } else { Vec3::new(1.0, 1.0, 0.0) };
        let own = (boid.velocity * kept).normalize_or(block.steering[row].facing.extend(0.0));
        let heading =
            flocking.heading(pass.set, pass.company, boid, own, pass.crowd_indices.clone());
        block.flock_headings[row] =
            pass.turned_from_walls(boid, (heading * kept).normalize_or(own));
    }
    block.flock_headings[row]
}
