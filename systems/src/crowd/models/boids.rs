//! Boids, which steer by their flock.

use crate::crowd::{Columns, SteeringPass};
use crate::math::Vec3;
use crate::motion::{Flocking, QueryAgent};

/// The heading that flocking gives a boid. It is recomputed only when it is the boid's turn.
pub(in crate::crowd) fn flock_heading(
    pass: &mut SteeringPass<'_, '_>,
    flocking: Flocking,
    block: &mut Columns<'_>,
    row: usize,
    boid: &QueryAgent,
) -> Vec3 {
    if pass.scans || block.flock_headings[row] == Vec3::ZERO {
        let kept = if pass.flies() { Vec3::new(1.0, 1.0, 0.8) } else { Vec3::new(1.0, 1.0, 0.0) };
        let own = (boid.velocity * kept).normalize_or(block.facings[row].extend(0.0));
        let heading =
            flocking.heading(pass.set, pass.neighbours, boid, own, pass.crowd_grid_indices.clone());
        block.flock_headings[row] =
            pass.turned_from_walls(boid, (heading * kept).normalize_or(own));
    }
    block.flock_headings[row]
}
