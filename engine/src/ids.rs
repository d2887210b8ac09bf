//! Opaque names for agents and the other parts of a simulation.

use std::fmt;

use serde::{Deserialize, Serialize};
use throng_systems::sense::{NOBODY, Recollection};

/// Names one agent for life. Once the agent is gone its id is refused, and never names another.
/// In another simulation it may name anybody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentId {
    pub(crate) slot: u32,
    pub(crate) generation: u32,
}

impl AgentId {
    /// A small number that no other living agent has, for indexing a host's own arrays. Numbers
    /// count from 0 in the order of spawning, and those of despawned agents are used again.
    pub fn index(self) -> usize {
        self.slot as usize
    }

    /// It as one number, for the host's own files and packets.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }

    /// Whom a recollection is of, unless that is nobody.
    pub(crate) fn of(known: &Recollection) -> Option<Self> {
        (known.who != NOBODY).then(|| Self::from_bits(known.who))
    }

    /// The id that [`Self::to_bits`] gave this number for.
    pub fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u32, generation: (bits >> 32) as u32 }
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "agent {} (generation {})", self.slot, self.generation)
    }
}

/// Names a crowd of one simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CrowdId(pub(crate) u32);

impl CrowdId {
    /// Counts from 0 in the order in which crowds were added.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names an obstacle of one simulation. Once the obstacle is removed, its id is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObstacleId(pub(crate) u32);

/// Names a smart object of one simulation. Once the object is removed, its id is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId(pub(crate) u32);

impl ObjectId {
    /// Counts from 0 in the order in which objects were added.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a unit of one simulation, also once all its members are gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitId(pub(crate) u32);

/// Names a link of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LinkId(pub(crate) u32);

impl LinkId {
    /// Counts from 0 in the order in which links were added to the map.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a group of one simulation. Once the group has ended, its id is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GroupId(pub(crate) u64);

/// Names an exit of one simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ExitId(pub(crate) u32);

impl ExitId {
    /// Counts from 0 in the order in which exits were added.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a source of one simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceId(pub(crate) u32);

/// Names a gauge of one simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GaugeId(pub(crate) u32);

macro_rules! bits {
    ($($id:ident),*) => {$(
        impl $id {
            /// It as one number, for the host's own files and packets.
            pub fn to_bits(self) -> u64 {
                self.0.into()
            }

            /// The id that `to_bits` gave this number for.
            pub fn from_bits(bits: u64) -> Self {
                Self(bits.try_into().unwrap_or(!0))
            }
        }
    )*};
}

bits!(CrowdId, ObstacleId, ObjectId, UnitId, LinkId, ExitId, SourceId, GaugeId);

impl GroupId {
    /// It as one number, for the host's own files and packets.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// The id that `to_bits` gave this number for.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}
