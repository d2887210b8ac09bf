//! What is wrong with a graph.

use std::fmt;

/// One fault, and where it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Of the text that the graph was read from, counted from 1.
    pub line: usize,
    /// The id of the node at fault, if it is one.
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

/// "unknown WHAT `name`", with the known name that it is most likely a slip for.
pub(crate) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let name = excerpt(name);
    let likeness =
        |other| (strsim::normalized_damerau_levenshtein(&name.to_lowercase(), other), other);
    match known.into_iter().map(likeness).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((0.6.., nearest)) => format!("unknown {what} `{name}`; did you mean `{nearest}`?"),
        _ => format!("unknown {what} `{name}`"),
    }
}

/// Enough of a user's text to recognise it by, safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
    let more = if text.chars().nth(60).is_some() { "..." } else { "" };
    text.chars().take(60).map(printable).chain(more.chars()).collect()
}
