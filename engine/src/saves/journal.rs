//! Noting what the host does to a simulation, while it records.

use std::ops::{Deref, DerefMut};

use serde_bytes::ByteBuf;

use super::save::encode;
use crate::Result;
use crate::command::Command;
use crate::state::State;

/// One step and what led up to it.
#[derive(Clone)]
pub(super) struct Entry {
    /// The state to start from, where calls cannot bring it about.
    pub(super) save: Option<ByteBuf>,
    pub(super) calls: Vec<Command>,
    /// From other threads.
    pub(super) commands: Vec<Command>,
    /// Of the state after the step; `None` if it broke off.
    pub(super) hash: Option<u64>,
}

#[derive(Default)]
pub(super) struct Journal {
    pub(super) entries: Vec<Entry>,
    /// Since the last step; `None` if the state has changed otherwise too.
    calls: Option<Vec<Command>>,
}

/// The state, which cannot be changed without a recording taking note.
pub(crate) struct RecordedState {
    state: State,
    pub(super) journal: Option<Journal>,
}

impl RecordedState {
    pub(crate) fn new(state: State) -> Self {
        Self { state, journal: None }
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.journal.is_some()
    }

    /// The state, to make that `call` on.
    #[inline]
    pub(crate) fn logged(&mut self, call: impl FnOnce() -> Command) -> &mut State {
        if let Some(Journal { calls: Some(calls), .. }) = &mut self.journal {
            calls.push(call());
        }
        &mut self.state
    }

    /// The state, for what changes no result.
    pub(crate) fn unlogged(&mut self) -> &mut State {
        &mut self.state
    }

    /// Takes a `step` with `commands`.
    pub(crate) fn step(
        &mut self,
        commands: Vec<Command>,
        step: impl FnOnce(&mut State, Vec<Command>) -> Result<()>,
    ) -> Result<()> {
        let Some(journal) = &mut self.journal else { return step(&mut self.state, commands) };
        let save = journal
            .calls
            .is_none()
            .then(|| encode(&self.state, ""))
            .transpose()?
            .map(ByteBuf::from);
        let (calls, done) = (
            journal.calls.replace(Vec::new()).unwrap_or_default(),
            step(&mut self.state, commands.clone()),
        );
        journal.entries.push(Entry {
            save,
            calls,
            commands,
            hash: done.is_ok().then(|| self.state.hash()),
        });
        done
    }
}

impl Deref for RecordedState {
    type Target = State;

    #[inline]
    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for RecordedState {
    fn deref_mut(&mut self) -> &mut State {
        self.journal.iter_mut().for_each(|journal| journal.calls = None);
        &mut self.state
    }
}
