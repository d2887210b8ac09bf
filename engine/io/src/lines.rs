//! Line numbers, and the error that carries one.

use std::fmt;

/// What is wrong with a file's content.
#[derive(Debug)]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    /// For the user.
    pub cause: String,
}

impl ParseError {
    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for ParseError {}

/// Finds the line of a byte offset in a text.
pub struct Lines(Vec<usize>);

impl Lines {
    /// Indexes the line ends of `text`.
    pub fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    /// The line of the byte at `offset`, counted from 1.
    pub fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }
}
