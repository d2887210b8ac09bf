//! All state at one moment, in memory or in a file.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::file::SAVE;
use crate::behaviour::SavedBrain;
use crate::core::write_whole;
use crate::learning::SavedPolicy;
use crate::lua::SavedScript;
use crate::state::State;
use crate::{CrowdId, Result};

/// A simulation as it was between two steps. Clones share their memory, and all share the map, the trees and the scripts.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) state: Arc<State>,
    /// The identity of its simulation.
    pub(super) origin: Arc<()>,
}

/// What a save holds. The names of all fields in and below it are part of the format.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub(super) state: State,
    /// By crowd.
    pub(super) trees: Vec<Option<SavedBrain>>,
    pub(super) scripts: Vec<SavedScript>,
    pub(super) policies: Vec<SavedPolicy>,
}

/// The bytes of a save. It takes a copy, since copying drops what finished searches have left behind.
pub(super) fn encode(state: &State) -> Result<Vec<u8>> {
    let trees = (0..state.world.crowds.len() as u32)
        .map(|crowd| state.trees.brain(CrowdId(crowd)).map(SavedBrain::of))
        .collect();
    SAVE.encode(&Saved {
        state: state.clone(),
        trees,
        scripts: state.scripts.saved(),
        policies: state.policies.saved(),
    })
}

impl Snapshot {
    /// The steps that had been taken.
    pub fn tick(&self) -> u64 {
        self.state.world.time.tick
    }

    /// It in the format of a save, for [`Simulation::load_bytes`](crate::Simulation::load_bytes).
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(&self.state)
    }

    /// Writes it to a file, whole or not at all. Another thread can do so while the simulation goes on.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.to_bytes()?)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Snapshot").field("tick", &self.tick()).finish_non_exhaustive()
    }
}
