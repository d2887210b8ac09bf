//! Counting a call's work, and keeping what went wrong with it and where.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use mlua::{Lua, Value};

use crate::{Error, ErrorKind};

/// The chunk name of every script.
pub(super) const CHUNK: &str = "=script";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Overrun {
    Work,
    Memory,
    Depth,
}

#[derive(Default)]
pub(super) struct Meter {
    /// The budget that is left. Below 0 every loop, call and return fails, so no `pcall` can go on.
    left: AtomicI64,
    report: Mutex<CallReport>,
}

#[derive(Default)]
pub(super) struct CallReport {
    /// The first limit that was passed, and its line.
    pub(super) overrun: Option<(Overrun, Option<usize>)>,
    /// The last error that was raised.
    pub(super) error: Option<Error>,
}

impl Meter {
    pub(super) fn start(&self, budget: u64) {
        self.left.store(budget as i64, Relaxed);
    }

    pub(super) fn finish(&self) -> CallReport {
        std::mem::take(&mut self.report())
    }

    #[inline]
    pub(super) fn spend(&self, lua: &Lua, work: usize) -> mlua::Result<()> {
        // Only the thread that holds the VM comes here.
        let left = self.left.load(Relaxed) - work.min(1 << 40) as i64;
        self.left.store(left, Relaxed);
        if left < 0 {
            self.stop(lua, Overrun::Work);
            return Err(mlua::Error::runtime("stopped"));
        }
        Ok(())
    }

    #[cold]
    pub(super) fn stop(&self, lua: &Lua, overrun: Overrun) {
        self.left.store(-1, Relaxed);
        self.report().overrun.get_or_insert_with(|| (overrun, line(lua)));
    }

    /// Records an error while its line is still on the stack. Returns the value that `pcall` is to return.
    pub(super) fn note(&self, lua: &Lua, raised: Value) -> mlua::Result<Value> {
        let error = match &raised {
            Value::Error(error) => to_error(error),
            Value::String(text) => from_message(&text.to_string_lossy()),
            Value::Integer(_) | Value::Number(_) => from_message(&raised.to_string()?),
            other => from_message(&format!("a {} was raised as an error", other.type_name())),
        };
        match error {
            Ok(error) => {
                let error = line(lua).into_iter().fold(error, Error::at_line);
                // The library's own lines mean nothing to a script.
                let is_foreign = raised
                    .as_string()
                    .map_or(raised.is_error(), |text| text.as_bytes().starts_with(b"library:"));
                let text = is_foreign.then(|| lua.create_string(error.to_string()));
                self.report().error = Some(error);
                text.map_or(Ok(raised), |text| text.map(Value::String))
            }
            Err(overrun) => {
                self.stop(lua, overrun);
                Ok(Value::Nil)
            }
        }
    }

    fn report(&self) -> MutexGuard<'_, CallReport> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The line that the script is at.
pub(super) fn line(lua: &Lua) -> Option<usize> {
    let own = |frame: &mlua::debug::Debug<'_>| {
        frame.current_line().filter(|_| frame.source().source.as_deref() == Some(CHUNK))
    };
    (0..).map_while(|level| lua.inspect_stack(level, own)).flatten().next()
}

/// Converts one of mlua's errors to the engine's, or to the overrun that it reports.
pub(super) fn to_error(error: &mlua::Error) -> Result<Error, Overrun> {
    match error {
        mlua::Error::CallbackError { cause, .. } => to_error(cause),
        mlua::Error::MemoryError(_) => Err(Overrun::Memory),
        mlua::Error::StackError => Err(Overrun::Depth),
        mlua::Error::RuntimeError(message) => from_message(message),
        _ => error.downcast_ref().cloned().map_or_else(|| from_message(&error.to_string()), Ok),
    }
}

/// Splits `script:12: cause` into the line, if it is the script's, and the cause.
pub(super) fn split_line(message: &str) -> (Option<usize>, &str) {
    let split = |chunk: &str| {
        let (line, cause) = message.strip_prefix(chunk)?.split_once(": ")?;
        Some((line.parse().ok()?, cause))
    };
    match (split("script:"), split("library:")) {
        (Some((line, cause)), _) => (Some(line), cause),
        (_, Some((_, cause))) => (None, cause),
        _ => (None, message),
    }
}

fn from_message(message: &str) -> Result<Error, Overrun> {
    /// The characters of a message that are kept.
    const MAX_LENGTH: usize = 1000;
    let (line, cause) = split_line(message);
    let cause = match cause {
        "not enough memory" | "error in error handling" => return Err(Overrun::Memory),
        // A stack that cannot grow may also be short of memory.
        _ if ["stack overflow", "C stack overflow", "too many results"]
            .iter()
            .any(|words| cause.starts_with(words)) =>
        {
            return Err(Overrun::Depth);
        }
        "attempt to modify a readonly table" => {
            "attempt to change what is frozen, as all of the top level is once the script has loaded; keep \
             state in a blackboard, and make a function's own variables `local`"
        }
        _ => cause,
    };
    let more = if cause.chars().nth(MAX_LENGTH).is_some() { "..." } else { "" };
    let cause: String = cause.chars().take(MAX_LENGTH).chain(more.chars()).collect();
    Ok(line.into_iter().fold(Error::new(ErrorKind::Script, cause), Error::at_line))
}
