//! The motion models: what each does to the velocity that an agent's order and behaviours ask for.
//!
//! ORCA, RVO, VO and social forces differ only in avoidance, so here they are all plain.

pub(super) mod boids;
pub(super) mod kinematic;
mod pedestrian;

use super::{Columns, PreferredVelocity, SteeringPass};
use crate::motion::Flocking;

/// What a model adds to steering.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MotionModel {
    /// The model adds nothing.
    Plain,
    /// The flock is one of the blended behaviours.
    Boid(Flocking),
    /// The crowd ahead slows the agent.
    Pedestrian,
    /// The agent goes down a potential field in place of its path.
    PotentialField,
    /// Avoidance does not move the agent.
    Kinematic,
}

impl MotionModel {
    /// Adjusts one agent's preferred velocity, after its behaviours and before its limits. It is not called on links.
    #[inline(always)]
    pub(super) fn adjust(
        self,
        pass: &mut SteeringPass<'_, '_>,
        block: &mut Columns<'_>,
        row: usize,
        preferred: &mut PreferredVelocity,
    ) {
        match self {
            Self::Pedestrian => pedestrian::adjust(pass, block, row, preferred),
            Self::Kinematic => kinematic::adjust(pass, block, row, preferred),
            Self::Plain | Self::Boid(_) | Self::PotentialField => {}
        }
    }
}
