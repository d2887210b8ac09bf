//! What a host has answered in one call of a script, so that the call can be run again without effects.

use super::library::CALLS;
use crate::lua::{Host, HostCall, ScriptValue};
use crate::{Error, Result};

/// The least that a call to the engine costs of a script's budget.
const CALL_WORK: usize = 2;
/// Roughly the bytes that the engine holds for each unit of a value's size.
const UNIT_BYTES: usize = 32;

pub(super) struct Journal<'a> {
    host: &'a mut dyn Host,
    entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub(super) answer: Result<ScriptValue>,
    pub(super) work: usize,
    pub(super) bytes: usize,
}

impl<'a> Journal<'a> {
    pub(super) fn new(host: &'a mut dyn Host) -> Self {
        Self { host, entries: Vec::new() }
    }

    /// Answers the call that follows `earlier` others, from the journal if it is there. `number` is an index into
    /// [`CALLS`].
    pub(super) fn answer(
        &mut self,
        earlier: usize,
        number: usize,
        arguments: [ScriptValue; 3],
    ) -> &Entry {
        if earlier == self.entries.len() {
            let (name, is_method) = CALLS[number];
            let call = &mut HostCall { name, arguments, work: CALL_WORK };
            let answer = match call.arguments[0] {
                _ if !is_method => self.host.function(call),
                ScriptValue::Agent(_) => self.host.method(call),
                _ => Err(Error::invalid(format!("call it with a colon, as `agent:{name}()`"))),
            };
            let size: usize = call.arguments.iter().chain(&answer).map(ScriptValue::size).sum();
            let answer = answer.map_err(|error| error.about(name));
            self.entries.push(Entry { answer, work: call.work + size, bytes: size * UNIT_BYTES });
        }
        &self.entries[earlier]
    }
}
