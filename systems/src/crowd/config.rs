//! The settings that all agents of a crowd share, validated and in the units that the kernels use.

use super::{Attributes, MotionConfig, Turns};
use crate::sense::{Hearing, Sight};

/// The settings of one crowd.
#[derive(Clone, Debug)]
pub struct CrowdConfig {
    /// Metres, for agents that do not give their own.
    pub radius: f32,
    /// What a new agent starts with.
    pub attributes: Attributes,
    /// Metres from its goal within which an agent has arrived.
    pub arrival_radius: f32,
    /// Whether an agent is despawned when it arrives.
    pub leave_on_arrival: bool,

    /// The indices of the exits that agents may leave by, sorted.
    pub exits: Vec<u32>,
    /// The metres above its position from which an agent sees and hears, and is seen and heard.
    pub eye_height: f32,
    /// The share of its speed at which an agent goes up a slope of 30 degrees, and down one.
    pub slope_speeds: [f32; 2],
    /// The bits of the crowd's team, and of any other that an agent of it has been given. They affect only speed.
    pub teams: u32,
    /// The most metres by which an agent's turn may be offset from a corner.
    pub corner_spread: f32,
    /// The index of the crowd's routing profile.
    pub profile: u16,
    /// When agents sense and tick their trees.
    pub thinking: Turns,
    /// When agents check their routes and the heaps that they meet, which is too costly for every tick.
    pub reviews: Turns,
    /// When agents scan all their neighbours, and probe for walls ahead.
    pub scans: Turns,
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
    /// The number of memory records that each agent can hold.
    #[inline]
    pub fn memory_capacity(&self) -> usize {
        self.senses.as_ref().map_or(0, |senses| senses.memory_capacity)
    }
}

/// The senses and the memory of a crowd.
#[derive(Clone, Debug)]
pub struct Senses {
    /// The cone of sight.
    pub sight: Option<Sight>,
    /// The threshold of hearing, and the loss in walls.
    pub hearing: Option<Hearing>,
    /// The index of the influence layer that is smelt.
    pub smell: Option<usize>,
    /// The bits of the teams that agents see and hear.
    pub teams: u32,
    /// The number of memory records that each agent can hold.
    pub memory_capacity: usize,
    /// The most agents in sight. With hearing or smell it is one less than the capacity, so that there is
    /// always room for a sound or a smell.
    pub max_visible: usize,
    /// The steps after which a memory record is forgotten.
    pub memory_steps: u32,
}
