//! Gaits and clips. Rows are those of a crowd's agents.

use serde::{Deserialize, Serialize};

use super::{Behaviour, Column};

/// Each agent's last step.
#[derive(Serialize, Deserialize)]
pub struct Gaits {
    pub preferred_velocities: Column<[f32; 2]>,
    /// After the second last step, and after the last.
    pub earlier_facings: Column<[f32; 2]>,
    pub facings: Column<[f32; 2]>,
    pub phases: Column<f32>,
    /// The cycles of the last step.
    pub advances: Column<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct Animator {
    /// Its XML, keys and states.
    pub machines: Behaviour,
    /// For each agent, the seconds in which a weight goes from 0 to 1.
    pub fades: Column<f32>,
    /// Each agent has four, one after another.
    pub tracks: Tracks,
}

/// The clips that agents play. A track whose three weights are 0 is free.
#[derive(Serialize, Deserialize)]
pub struct Tracks {
    /// Indices among the animator's clips, in the order of their first use.
    pub clips: Column<u16>,
    /// What moves each on: 0 the clock in a loop, 1 the clock once, 2 the gait, and 3 the animator.
    pub timings: Column<u8>,
    /// 1 if the clip has started again on another track.
    pub replaced: Column<u8>,
    /// Seconds, or the metres of a stride.
    pub lengths: Column<f32>,
    /// The share of the clip that has been played, and what the last step added to it.
    pub times: Column<[f32; 2]>,
    /// Before the last step, now, and to come.
    pub weights: Column<[f32; 3]>,
}
