//! An agent's id. The engine exports it, so all that is public here is part of the API.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Names one agent for life. Once the agent is gone its id is refused, and never names another.
/// In another simulation it may name anybody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentId {
    #[doc(hidden)]
    pub slot: u32,
    #[doc(hidden)]
    pub generation: u32,
}

impl AgentId {
    /// A small number that no other living agent has, for indexing a host's own arrays. Numbers
    /// count from 0 in the order of spawning, and those of despawned agents are used again.
    #[inline]
    pub fn index(self) -> usize {
        self.slot as usize
    }

    /// It as one number, for the host's own files and packets.
    #[inline]
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }

    /// The id that [`Self::to_bits`] gave this number for.
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u32, generation: (bits >> 32) as u32 }
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "agent {} (generation {})", self.slot, self.generation)
    }
}
