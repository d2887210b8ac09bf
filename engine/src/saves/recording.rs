//! A run that can be played again and checked step by step.

use std::fmt;
use std::path::Path;

use super::convert::{capture_command, restore_command};
use super::file::{Content, RECORDING};
use super::journal::Entry;
use super::{durable, v1};
use crate::Result;
use crate::core::{read_binary, write_whole};

/// The state before a run's first step, all that the host did from then on, and the hash after each step.
#[derive(Clone)]
pub struct Recording {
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
        let saved = match RECORDING.decode::<durable::Recording, v1::Recording>(bytes)? {
            Content::Current(saved) => saved,
            Content::Version1(saved) => saved.migrate(),
        };
        let commands = |saved: Vec<_>| saved.into_iter().map(restore_command).collect();
        let entry = |durable::Step { save, calls, remote_commands, hash }| Entry {
            save,
            calls: commands(calls),
            commands: commands(remote_commands),
            hash,
        };
        Ok(Self { version: saved.made_by, steps: saved.steps.into_iter().map(entry).collect() })
    }

    /// Writes a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.to_bytes()?)
    }

    /// The content of such a file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let step = |entry: &Entry| durable::Step {
            save: entry.save.clone(),
            calls: entry.calls.iter().filter_map(capture_command).collect(),
            remote_commands: entry.commands.iter().filter_map(capture_command).collect(),
            hash: entry.hash,
        };
        let steps = self.steps.iter().map(step).collect();
        RECORDING.encode(&durable::Recording { made_by: self.version.clone(), steps })
    }

    /// The number of its steps.
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The version of Throng that made it. Another may take other steps from the same inputs.
    pub fn version(&self) -> &str {
        &self.version
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Recording").field("steps", &self.step_count()).finish_non_exhaustive()
    }
}
