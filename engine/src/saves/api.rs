//! Snapshots, saves and recordings of a simulation.

use std::path::Path;
use std::sync::Arc;

use super::journal::{Entry, Journal};
use super::recording::Recording;
use super::save::{Loaded, decode, encode};
use crate::core::{read_binary, write_whole};
use crate::state::State;
use crate::{Divergence, Error, Result, Simulation, Snapshot};

impl Simulation {
    /// A copy of all that affects the future, but for commands that wait in a [`Remote`](crate::Remote).
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.check_not_panicked()?;
        Ok(Snapshot {
            state: Arc::new(self.state.clone()),
            origin: Arc::clone(&self.identity),
            note: Arc::default(),
        })
    }

    /// Goes back, or forward, to a snapshot. The same inputs then give the same steps as they did.
    ///
    /// Threads, systems, leaves and subscriptions stay as they are. No leaf is halted. Another simulation's snapshot
    /// may be as slow as a save.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        if !Arc::ptr_eq(&snapshot.origin, &self.identity)
            && !snapshot.state.trees.host_leaves.is_empty()
        {
            // Its trees are bound to the other simulation's leaves, and loading binds them anew.
            return self.load_bytes(&snapshot.to_bytes()?);
        }
        let mut state = State::clone(&snapshot.state);
        state.adopt_host_state(&self.state)?;
        self.replace_state(state);
        self.note = Arc::clone(&snapshot.note);
        Ok(())
    }

    /// Writes a snapshot to a file, whole or not at all. It holds the settings, the map, the trees, the scripts and the policies too.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check_not_panicked()?;
        write_whole(path.as_ref(), &encode(&self.state, "")?)
    }

    /// Restores a save. Add the host's leaves, components and systems first; a new simulation needs nothing else.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<()> {
        read_binary(path.as_ref(), |bytes| self.load_bytes(bytes))
    }

    /// As [`Self::load`], from memory.
    pub fn load_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let Loaded { state, is_exact, note } = decode(bytes, &self.state)?;
        self.replace_state(state);
        (self.was_loaded_exactly, self.note) = (is_exact, note.into());
        Ok(())
    }

    /// The [note](Snapshot::with_note) of the save or snapshot that was last loaded or restored; empty if there is none.
    pub fn note(&self) -> &str {
        &self.note
    }

    /// False if the last save that was loaded came from another release, so that its paths and jam state were made anew.
    #[doc(hidden)]
    pub fn was_loaded_exactly(&self) -> bool {
        self.was_loaded_exactly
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

impl Simulation {
    /// Begins a new recording with the next step. Each step then costs a [hash](Self::state_hash) more.
    pub fn start_recording(&mut self) {
        self.state.journal = Some(Journal::default());
    }

    /// Ends the recording, which holds all up to the last step, even one that panicked.
    pub fn finish_recording(&mut self) -> Result<Recording> {
        let journal = self.state.journal.take();
        let steps = journal
            .ok_or_else(|| Error::invalid("nothing is being recorded; call start_recording first"))?
            .entries;
        Ok(Recording { version: env!("CARGO_PKG_VERSION").to_owned(), steps })
    }

    /// Plays a recording in place of the present state, up to its end or to the first step that differs. Add the
    /// host's leaves, components and systems first, as for [`Self::load`].
    pub fn replay(&mut self, recording: &Recording) -> Result<Option<Divergence>> {
        (0..recording.step_count())
            .find_map(|index| self.replay_step(recording, index).transpose())
            .transpose()
    }

    /// Plays one step of a recording, for a host that draws each. Play them in order, from 0.
    pub fn replay_step(
        &mut self,
        recording: &Recording,
        index: usize,
    ) -> Result<Option<Divergence>> {
        let missing = || {
            Error::invalid(format!(
                "the recording has {} steps, and none with the index {index}",
                recording.step_count()
            ))
        };
        let Entry { save, calls, commands, hash } =
            recording.steps.get(index).ok_or_else(missing)?.clone();
        save.map_or(Ok(()), |save| self.load_bytes(&save))?;
        // A call that is refused was refused then too, or else shows in the hash.
        calls.iter().for_each(|call| _ = self.state.logged(|| call.clone()).apply(call));
        // What the host's code sends meanwhile is in the recording already.
        self.runtime.mailbox.take_waiting();
        self.step_with(commands)?;
        let replayed = self.state_hash();
        Ok((hash != Some(replayed)).then_some(Divergence {
            tick: self.tick(),
            recorded: hash,
            replayed,
        }))
    }
}
