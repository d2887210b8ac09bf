//! A run that can be played again and checked step by step.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::file::RECORDING;
use super::journal::Entry;
use crate::Result;
use crate::core::{read_binary, write_whole};

/// The state before a run's first step, all that the host did from then on, and the hash after each step.
#[derive(Clone)]
pub struct Recording(pub(super) Content);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Content {
    /// Of the `throng` crate that made it.
    pub(super) version: String,
    pub(super) steps: Vec<Entry>,
}

/// The first step of a replay that ended otherwise than it was recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The simulation's [`tick`](crate::Simulation::tick) after that step.
    pub tick: u64,
    /// The hash that it had then; `None` if the step had panicked.
    pub recorded: Option<u64>,
    /// The one that it has now.
    pub replayed: u64,
}

impl Recording {
    /// Reads a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read_binary(path.as_ref(), Self::from_bytes)
    }

    /// Reads the content of such a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        RECORDING.decode(bytes).map(Self)
    }

    /// Writes a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.to_bytes()?)
    }

    /// The content of such a file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        RECORDING.encode(&self.0)
    }

    /// The number of its steps.
    pub fn step_count(&self) -> usize {
        self.0.steps.len()
    }

    /// The version of Throng that made it. Another may take other steps from the same inputs.
    pub fn version(&self) -> &str {
        &self.0.version
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Recording").field("steps", &self.step_count()).finish_non_exhaustive()
    }
}
