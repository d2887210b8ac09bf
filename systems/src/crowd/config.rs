//! What all agents of a crowd share, checked and in the units that the kernels use.

use super::{MotionConfig, Turns};
use crate::sense::{Hearing, Sight};
use serde::{Deserialize, Serialize};

/// The settings of one crowd.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CrowdConfig {
    /// Metres, for agents that do not give their own.
    pub radius: f32,
    /// Metres per second, for agents that do not give their own.
    pub speed: f32,
    /// Metres from its goal within which an agent has arrived.
    pub arrival_radius: f32,
    /// Whether an agent is despawned when it arrives.
    pub leave_on_arrival: bool,
    /// Whether agents never move.
    pub hold: bool,
    /// The indices of the exits that agents may leave by, sorted.
    pub exits: Vec<u32>,
    /// The crowd's team, as one bit.
    pub team_bit: u32,
    /// Metres out from a corner that agents may turn.
    pub corner_spread: f32,
    /// The index of the crowd's routing profile.
    pub profile: u16,
    /// When agents sense and tick their trees.
    pub thinking: Turns,
    /// When agents check their routes and right of way, which is too costly for every tick.
    pub reviews: Turns,
    /// When agents look at all their neighbours, and for walls ahead.
    pub surveys: Turns,
    /// How agents move.
    pub motion: MotionConfig,
    /// The index of the crowd's potential fields, if its model has any.
    pub potentials: Option<usize>,
    /// `None` if agents neither see, hear nor smell.
    pub senses: Option<Senses>,
    /// The index of an influence layer, and the amount that an agent stamps on it each time that it thinks.
    pub scent: Option<(usize, f32)>,
}

impl CrowdConfig {
    /// The number of recollections that each agent has room for.
    #[inline]
    pub fn memory(&self) -> usize {
        self.senses.as_ref().map_or(0, |senses| senses.memory)
    }
}

/// The senses and the memory of a crowd.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Senses {
    /// The cone of sight.
    pub sight: Option<Sight>,
    /// The threshold of hearing, and the loss in walls.
    pub hearing: Option<Hearing>,
    /// The index of an influence layer, and the value above which it is smelt.
    pub smell: Option<(usize, f32)>,
    /// The bits of the teams that agents see and hear.
    pub teams: u32,
    /// The number of recollections that each agent has room for.
    pub memory: usize,
    /// One less than `memory` with hearing or smell, so that there is always room for a sound or a smell.
    pub most_in_sight: usize,
    /// Steps until a recollection is forgotten.
    pub span: u32,
}
