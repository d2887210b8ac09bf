//! What stands for the sandbox in a build without it.

use super::definitions::Definitions;
use super::{Datum, Fault, Host, Limits};
use crate::{Error, ErrorKind, Result};

pub(super) enum Program {}

impl Program {
    pub(super) fn compile(_: &str) -> Result<(Self, Definitions)> {
        Err(Error::new(
            ErrorKind::Unsupported,
            "this build of Throng cannot run scripts; turn on the cargo feature `lua`",
        ))
    }

    pub(super) fn runner(
        &self,
        _: Limits,
    ) -> impl FnMut(usize, &Datum, &mut dyn Host) -> Result<Datum, Fault> {
        |_, _, _| match *self {}
    }

    pub(super) fn release_scratch(&self) {}
}
