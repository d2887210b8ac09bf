//! Keywords as the TOML that the engine's readers of scenes take.

use std::path::Path;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use throng::ErrorKind;

use crate::error::{Failure, Fallible, guarded, of_kind};

/// Files that keywords name are relative to the working folder.
pub(crate) fn working_folder() -> Option<&'static Path> {
    Some(Path::new(""))
}

pub(crate) struct Keys {
    text: String,
    /// The dotted key of each line.
    names: Vec<String>,
}

impl Keys {
    pub(crate) fn new(py: Python<'_>, keys: Option<Bound<'_, PyDict>>) -> Fallible<Self> {
        let (text, names) = match keys {
            Some(keys) => {
                py.import("throng._tables")?.call_method1("keywords_toml", (keys,))?.extract()?
            }
            None => Default::default(),
        };
        Ok(Self { text, names })
    }

    /// The user has seen no TOML, so an error names a key in place of a line.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&str) -> throng::Result<T>) -> Fallible<T> {
        guarded(|| read(&self.text).map_err(|error| self.blame(error)))
    }

    fn blame(&self, error: throng::Error) -> Failure {
        if error.file().is_some() {
            return error.into();
        }
        let (message, line) = (error.to_string(), error.line().unwrap_or(0));
        let cause = message.strip_prefix(&format!("line {line}: ")).unwrap_or(&message);
        let message = match line.checked_sub(1).and_then(|index| self.names.get(index)) {
            Some(name) => format!("{name}: {cause}"),
            None => cause.to_owned(),
        };
        match error.kind() {
            ErrorKind::Format => Failure::invalid(message),
            kind => of_kind(kind, message).into(),
        }
    }
}

/// Reads keywords with one of the engine's `from_toml` functions.
pub(crate) fn described<T>(
    py: Python<'_>,
    keys: Option<Bound<'_, PyDict>>,
    read: impl FnOnce(&str) -> throng::Result<T>,
) -> Fallible<T> {
    Keys::new(py, keys)?.read(read)
}
