//! The stand-in for the sandbox in a build without the feature `lua`.

use super::definitions::Definitions;
use super::trace::{Log, RecordedCall};
use super::{CallError, Host, Limits, ScriptValue};
use crate::{Error, ErrorKind, Result};

fn refusal() -> Error {
    let cause = "this build of Throng cannot run scripts; turn on the cargo feature `lua`";
    Error::new(ErrorKind::Unsupported, cause)
}

pub(super) enum CompiledGraph {}

impl CompiledGraph {
    pub(super) fn new(_: &str) -> Result<Self> {
        Err(refusal())
    }

    pub(super) fn lua(&self) -> &str {
        match *self {}
    }

    pub(super) fn source_line(&self, _: usize) -> usize {
        match *self {}
    }

    pub(super) fn replay(&self, _: RecordedCall<'_>, _: &mut Log) {
        match *self {}
    }
}

pub(super) enum Program {}

impl Program {
    pub(super) fn compile(_: &str) -> Result<(Self, Definitions)> {
        Err(refusal())
    }

    pub(super) fn runner(
        &self,
        _: Limits,
    ) -> impl FnMut(usize, &ScriptValue, &mut dyn Host) -> Result<ScriptValue, CallError> {
        |_, _, _| match *self {}
    }

    pub(super) fn release_scratch(&self) {}
}
