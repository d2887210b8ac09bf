//! The one error type.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything that can fail. A call that fails changes nothing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value is outside its legal range, or does not suit the rest.
    InvalidValue,
    /// An id names no living agent, crowd, group, obstacle or object.
    StaleId,
    /// A file's content is malformed.
    Format,
    /// The operating system refused something, such as reading a file.
    Io,
    /// The request is valid, but this version or this CPU cannot do it.
    Unsupported,
    /// The simulation that a [`Remote`](crate::Remote) belongs to is gone.
    Disconnected,
    /// Code panicked within a step. Only [`restore`](crate::Simulation::restore) or [`load`](crate::Simulation::load) lets the
    /// simulation go on.
    Panicked,
    /// A script has raised an error, broken a rule of its sandbox or passed a limit.
    Script,
    /// The host made this error, with [`Error::custom`].
    Custom,
}

/// What went wrong, and in which file and line if it came from one.
#[derive(Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    line: Option<usize>,
}

impl Error {
    /// Makes an error of the host's own, for a [system](crate::Simulation::add_system) to return.
    pub fn custom(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Custom, message)
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// The cause, without the file and the line.
    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), file: None, line: None }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidValue, message)
    }

    pub(crate) fn format(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Format, message)
    }

    pub(crate) fn parse(error: throng_io::ParseError) -> Self {
        Self::format(error.cause).at_line(error.line)
    }

    /// Sets the line, unless the error already has a line or a file.
    pub(crate) fn at_line(mut self, line: usize) -> Self {
        if self.0.file.is_none() {
            self.0.line.get_or_insert(line);
        }
        self
    }

    /// Shifts the line, for an error in a text that begins on `first_line` of a file.
    pub(crate) fn starting_at_line(mut self, first_line: usize) -> Self {
        self.0.line = Some(first_line + self.0.line.map_or(0, |line| line - 1));
        self
    }

    /// Maps a line of generated text back to its source, unless the error already names a file.
    pub(crate) fn map_line(mut self, to_source: impl FnOnce(usize) -> usize) -> Self {
        if self.0.file.is_none() {
            self.0.line = self.0.line.map(to_source);
        }
        self
    }

    /// Sets the file, unless the error already names one.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.0.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// Drops the file and the line.
    pub(crate) fn without_location(self) -> Self {
        Self::new(self.0.kind, self.0.message)
    }

    /// If a file could not be read, moves its name into the message, so that the caller can point
    /// at the line that refers to the file.
    pub(crate) fn without_location_if_io(self) -> Self {
        match (self.kind(), self.line()) {
            (ErrorKind::Io, None) => Self::new(ErrorKind::Io, self.to_string()),
            _ => self,
        }
    }

    /// Prefixes the message with the `subject` that is at fault.
    pub(crate) fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// Adds a sentence that says what the faulty setting means.
    pub(crate) fn with_help(mut self, sentence: &str) -> Self {
        self.0.message = format!("{}. {}", self.0.message, sentence.trim().trim_end_matches('.'));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file(), self.line()) {
            (Some(file), Some(line)) => write!(out, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(out, "{}: ", file.display())?,
            (None, Some(line)) => write!(out, "line {line}: ")?,
            (None, None) => {}
        }
        out.write_str(&self.0.message)
    }
}

/// Includes the message, because this is what `main` prints when it returns an error.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
