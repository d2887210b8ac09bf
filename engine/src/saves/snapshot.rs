//! All state at one moment, in memory or in a file.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::save::encode;
use crate::Result;
use crate::core::write_whole;
use crate::state::State;

/// A simulation as it was between two steps. Clones share their memory, and all share the map, the trees and the scripts.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) state: Arc<State>,
    /// The identity of its simulation.
    pub(super) origin: Arc<()>,
    pub(super) note: Arc<str>,
}

impl Snapshot {
    /// The steps that had been taken.
    pub fn tick(&self) -> u64 {
        self.state.world.time.tick
    }

    /// The same with a text of the host's own, such as a score or the name of a level. It is saved with the rest, and
    /// [`Simulation::note`](crate::Simulation::note) gives it back. It has no effect on the run or its hash.
    #[must_use]
    pub fn with_note(self, note: &str) -> Self {
        Self { note: note.into(), ..self }
    }

    /// It in the format of a save, for [`Simulation::load_bytes`](crate::Simulation::load_bytes).
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(&self.state, &self.note)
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
