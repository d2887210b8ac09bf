//! All state at one moment, in memory or in a file.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::file::SAVE;
use crate::behaviour::SavedBrain;
use crate::formats::text::read_binary;
use crate::formats::write_whole;
use crate::learning::SavedPolicy;
use crate::state::{SavedScript, State};
use crate::{Result, Simulation};

/// A simulation as it was between two steps. Clones share their memory, and all share the map, the trees and the scripts.
#[derive(Clone)]
pub struct Snapshot {
    state: Arc<State>,
    /// The identity of its simulation.
    origin: Arc<()>,
}

/// What a save holds. The names of all fields in and below it are part of the format.
#[derive(Serialize, Deserialize)]
struct Saved {
    state: State,
    /// By crowd.
    trees: Vec<Option<SavedBrain>>,
    scripts: Vec<SavedScript>,
    policies: Vec<SavedPolicy>,
}

/// The bytes of a save. It takes a copy, since copying drops what finished searches have left behind.
pub(super) fn encode(state: &State) -> Result<Vec<u8>> {
    let trees =
        state.crowds.iter().map(|crowd| crowd.rules.brain.as_ref().map(SavedBrain::of)).collect();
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
        self.state.tick
    }

    /// It in the format of a save, for [`Simulation::load_bytes`].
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

impl Simulation {
    /// A copy of all that affects the future, but for commands that wait in a [`Remote`](crate::Remote).
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.check_is_sound()?;
        Ok(Snapshot { state: Arc::new(self.state.clone()), origin: Arc::clone(&self.identity) })
    }

    /// Goes back, or forward, to a snapshot. The same inputs then give the same steps as they did.
    ///
    /// Threads, systems, leaves and subscriptions stay as they are. No leaf is halted. Another simulation's snapshot
    /// may be as slow as a save.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        if !Arc::ptr_eq(&snapshot.origin, &self.identity) && !snapshot.state.host_leaves.is_empty()
        {
            // Its trees are bound to the other simulation's leaves, and loading binds them anew.
            return self.load_bytes(&snapshot.to_bytes()?);
        }
        let mut state = State::clone(&snapshot.state);
        state.take_over(&self.state)?;
        self.replace_state(state);
        Ok(())
    }

    /// Writes a snapshot to a file, whole or not at all. It holds the settings, the map, the trees, the scripts and the policies too.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check_is_sound()?;
        write_whole(path.as_ref(), &encode(&self.state)?)
    }

    /// Restores a save. Add the host's leaves, components and systems first; a new simulation needs nothing else.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<()> {
        read_binary(path.as_ref(), |bytes| self.load_bytes(bytes))
    }

    /// As [`Self::load`], from memory.
    pub fn load_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let Saved { mut state, trees, scripts, policies } = SAVE.decode(bytes)?;
        state.scripts.revive(scripts)?;
        state.revive_policies(policies)?;
        state.take_over(&self.state)?;
        for (tree, crowd) in trees.into_iter().zip(0..state.crowds.len()) {
            tree.map_or(Ok(()), |tree| tree.revive(&mut state, crowd))?;
        }
        state.prepare_searches();
        self.replace_state(state);
        Ok(())
    }

    fn replace_state(&mut self, state: State) {
        *self.state = state;
        self.runtime.events.clear();
        self.runtime.report = Default::default();
        (self.runtime.report.tick, self.runtime.report.agents) = (self.tick(), self.agent_count());
        if self.failure.take().is_some() {
            // A step that broke off has left its notes there.
            self.release_scratch();
        }
    }
}
