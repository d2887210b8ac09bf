//! What is wrong with a graph.

use std::fmt;

use throng_io::{excerpt, nearest_name};

/// One fault, and where it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The line in the text that the graph was read from, counted from 1.
    pub line: usize,
    /// The id of the node at fault, if a node is at fault.
    pub node: Option<String>,
    /// The cause, and as a rule the remedy.
    pub message: String,
}

impl Problem {
    pub(crate) fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line, node: None, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Problem {}

/// "unknown WHAT `name`", with the known name that was most likely meant.
pub(crate) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let hint = nearest_name(name, known).map(|nearest| format!("; did you mean `{nearest}`?"));
    format!("unknown {what} `{}`{}", excerpt(name), hint.unwrap_or_default())
}
