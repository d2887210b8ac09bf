//! From Rust's errors and panics to the exceptions of `throng._errors`.

use std::panic::{self, AssertUnwindSafe};

use pyo3::import_exception;
use pyo3::prelude::*;
use throng::ErrorKind;

import_exception!(throng._errors, Error);
import_exception!(throng._errors, FileError);
import_exception!(throng._errors, FormatError);
import_exception!(throng._errors, InternalError);
import_exception!(throng._errors, InvalidValueError);
import_exception!(throng._errors, ScriptError);
import_exception!(throng._errors, StaleIdError);
import_exception!(throng._errors, UnsupportedError);

/// The result of a method. `?` converts the errors of the engine, of the scenes and of Python.
pub(crate) type Fallible<T> = Result<T, Failure>;

/// An error that becomes a Python exception later, so that it can be made while the GIL is released.
pub(crate) enum Failure {
    Engine(throng::Error),
    Python(PyErr),
}

impl Failure {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        InvalidValueError::new_err(message.into()).into()
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        UnsupportedError::new_err(message.into()).into()
    }
}

impl From<throng::Error> for Failure {
    fn from(error: throng::Error) -> Self {
        Self::Engine(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

/// An error of the built-in scenes that is not the engine's is always about a name or a size.
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().map_or_else(|other| Self::invalid(format!("{other:#}")), Self::Engine)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Engine(error) => Python::attach(|py| exception(py, &error)),
            Failure::Python(error) => error,
        }
    }
}

pub(crate) fn of_kind(kind: ErrorKind, message: String) -> PyErr {
    match kind {
        ErrorKind::InvalidValue => InvalidValueError::new_err(message),
        ErrorKind::StaleId => StaleIdError::new_err(message),
        ErrorKind::Format => FormatError::new_err(message),
        ErrorKind::Io => FileError::new_err(message),
        ErrorKind::Unsupported => UnsupportedError::new_err(message),
        ErrorKind::Script => ScriptError::new_err(message),
        ErrorKind::Panicked => InternalError::new_err(message),
        _ => Error::new_err(message),
    }
}

/// The exception for an error of the engine, with its file and line.
pub(crate) fn exception(py: Python<'_>, error: &throng::Error) -> PyErr {
    let raised = of_kind(error.kind(), error.to_string());
    let value = raised.value(py);
    let placed =
        value.setattr("file", error.file()).and_then(|()| value.setattr("line", error.line()));
    placed.err().unwrap_or(raised)
}

/// Does `work`, and turns a panic into an `InternalError`. PyO3's own exception for one would slip past
/// `except Exception`.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("without a message");
        Err(InternalError::new_err(format!("Throng has a bug, and panicked ({text})")).into())
    })
}

/// Does long work that needs no simulation, with the GIL released.
pub(crate) fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Fallible<T> + Send,
) -> Fallible<T> {
    py.detach(|| guarded(work))
}

/// Raises each of the engine's warnings as one of Python's.
pub(crate) fn warn(py: Python<'_>, warnings: &[throng::Error]) -> PyResult<()> {
    let warn = |warning: &throng::Error| {
        py.import("warnings")?.call_method1("warn", (warning.to_string(),)).map(drop)
    };
    warnings.iter().try_for_each(warn)
}
