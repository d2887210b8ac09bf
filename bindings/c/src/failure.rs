//! How a failure or a panic becomes a result and a text.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use throng::ErrorKind;

/// How a call ended. After any but `THRONG_RESULT_OK`, `throng_last_error` says why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ThrongResult {
    /// The call succeeded.
    Ok = 0,
    /// A pointer is null, a text is not UTF-8, or a value is out of range or does not suit the rest.
    InvalidValue = 1,
    /// An id names no living agent, crowd, obstacle, group or object.
    StaleId = 2,
    /// The content of a file or a text is malformed.
    Format = 3,
    /// The operating system refused something, such as reading a file.
    Io = 4,
    /// The request is sound, but this version cannot do it.
    Unsupported = 5,
    /// An array is too small for the result. The count has been set to the capacity needed.
    TooSmall = 6,
    /// Another call is using the handle: a call on another thread, or the call that runs this callback.
    Busy = 7,
    /// Throng met a bug of its own. A simulation needs a restore or a load before it steps again.
    Panicked = 8,
}

pub(crate) struct Failure {
    result: ThrongResult,
    text: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    #[cold]
    pub(crate) fn new(result: ThrongResult, text: impl Display) -> Self {
        Self { result, text: text.to_string() }
    }

    pub(crate) fn invalid(text: impl Display) -> Self {
        Self::new(ThrongResult::InvalidValue, text)
    }
}

impl From<throng::Error> for Failure {
    fn from(error: throng::Error) -> Self {
        let result = match error.kind() {
            ErrorKind::StaleId => ThrongResult::StaleId,
            ErrorKind::Format => ThrongResult::Format,
            ErrorKind::Io => ThrongResult::Io,
            ErrorKind::Unsupported => ThrongResult::Unsupported,
            ErrorKind::Panicked => ThrongResult::Panicked,
            _ => ThrongResult::InvalidValue,
        };
        Self::new(result, error)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    static LAST_WARNINGS: RefCell<CString> = RefCell::default();
}

pub(crate) fn set_warnings<'a>(warnings: impl IntoIterator<Item = &'a throng::Error>) {
    let lines: String = warnings.into_iter().map(|warning| format!("{warning}\n")).collect();
    _ = LAST_WARNINGS.try_with(|last| last.replace(c_text(&lines)));
}

/// Runs the body of an exported function, and catches any panic so that it does not unwind into C.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> ThrongResult {
    let outcome = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("without a message");
        Err(Failure::new(ThrongResult::Panicked, format_args!("a panic in Throng: {text}")))
    });
    let Err(failure) = outcome else { return ThrongResult::Ok };
    // The destructors of a C++ host's globals run after the thread's own storage is gone.
    _ = LAST_ERROR.try_with(|last| last.replace(c_text(&failure.text)));
    failure.result
}

/// Makes a C string. A file can put a NUL into a text, where C would stop reading, so each becomes a
/// space.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// The cause of the last failure on this thread; empty if no call has failed. It is never null, and is
/// valid until the next failure on this thread. The wording is for people, and may change.
#[unsafe(no_mangle)]
pub extern "C" fn throng_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// What is allowed but may be a mistake in the last scene or TOML that made a simulation or a map on this
/// thread, or added to one: a line for each warning. It is never null, and is valid until the next such call.
#[unsafe(no_mangle)]
pub extern "C" fn throng_last_warnings() -> *const c_char {
    LAST_WARNINGS.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0". Always valid.
#[unsafe(no_mangle)]
pub extern "C" fn throng_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No input is known to cause a panic, so C cannot test this.
    #[test]
    fn a_panic_becomes_a_result_and_a_text() {
        assert_eq!(guard(|| panic!("a \0 bug")), ThrongResult::Panicked);
        assert_eq!(LAST_ERROR.take().as_c_str(), c"a panic in Throng: a   bug");
    }
}
