//! Checking the names that users give.

use throng_io::{excerpt, unknown_name};

use crate::{Error, Result};

/// The choice called `name`, in any letter case.
pub(crate) fn parse_choice<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    let unknown =
        || Error::invalid(unknown_name(what, name, choices.iter().map(|choice| choice.0)));
    found.map(|choice| choice.1).ok_or_else(unknown)
}

/// Refuses a name that a tree could not spell, or that one of the `others` has.
pub(crate) fn check_name<'a>(
    what: &str,
    name: &str,
    mut others: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let is_odd = |letter: char| letter.is_control() || "{}=,<>\"".contains(letter);
    let fault = if name.is_empty() || name != name.trim() || name.contains(is_odd) {
        "a name cannot be empty, begin or end with a space, or hold a control character or any of { } = , < > \""
    } else if others.any(|other| other == name) {
        "that name is taken"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("cannot add the {what} `{}`: {fault}", excerpt(name))))
}
