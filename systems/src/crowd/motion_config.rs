//! How a crowd moves: its model, limits and steering behaviours, checked.

use serde::{Deserialize, Serialize};

use super::MotionModel;
use crate::motion::character::Physics;
use crate::motion::{Agility, Blend, Choice, Gait, Manner};
use crate::spatial::Layers;

/// Progress below which an agent jostles: some 2.5 s after it stops dead.
const HELD_UP_BELOW: f32 = 0.2;

/// The settings of a crowd's motion.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MotionConfig {
    /// What the model adds to steering.
    pub model: MotionModel,
    /// The method of avoidance, and the limits on turning and acceleration.
    pub manner: Manner,
    /// The steering behaviours, if there are any.
    pub blend: Option<Blend>,
    /// Whether agents face the way that their target does.
    pub aligns: bool,
    /// Whether any behaviour steers by another agent.
    pub has_targets: bool,
    /// Whether any behaviour wanders.
    pub wanders: bool,
    /// Of two agents, the one of lower priority does all the avoiding.
    pub priority: u8,
    /// The crowd's avoidance layer, and those that it avoids.
    pub layers: Layers,
    /// Set if players can move the agents, which are then kinematic.
    pub character: Option<Physics>,
}

impl MotionConfig {
    /// Whether avoidance treats it otherwise than by plain ORCA.
    #[inline]
    pub fn has_manner(&self) -> bool {
        self.manner != Manner::default()
    }

    /// Whether its agents have a [`SteeringState`](super::SteeringState).
    #[inline]
    pub fn needs_steering(&self) -> bool {
        self.model != MotionModel::Plain
            || self.blend.is_some()
            || self.aligns
            || self.manner.agility != Agility::default()
            || matches!(self.manner.choice, Choice::Social(_))
    }

    /// The progress below which its agents jostle.
    #[inline]
    pub fn held_up_below(&self) -> f32 {
        if matches!(self.model, MotionModel::Pedestrian) {
            Gait::HELD_UP_BELOW
        } else {
            HELD_UP_BELOW
        }
    }

    /// How many times its own speed an agent may go at.
    #[inline]
    pub fn haste(&self) -> f32 {
        if let Choice::Social(force) = self.manner.choice { force.haste() } else { 1.0 }
    }
}
