//! Quoting users' words in messages, and suggesting what a misspelt name may have meant.

/// The name in `known` that `name` is most likely a slip for.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let likeness =
        |other: &str| strsim::normalized_damerau_levenshtein(&name, &other.to_lowercase());
    let near = known.into_iter().filter(|other| may_be_within(&name, other, other.len()));
    let scored = near.map(|other| (likeness(other), other));
    scored
        .filter(|(score, _)| *score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, other)| other)
}

/// The name in `known` that is fewest edits from `name` in any letter case, if that is at most `most_edits`.
pub fn slip_for<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
    most_edits: usize,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    let edits = |other: &str| strsim::damerau_levenshtein(&name, &other.to_lowercase());
    let near = known.into_iter().filter(|other| may_be_within(&name, other, most_edits));
    near.map(|other| (edits(other), other))
        .min()
        .filter(|best| best.0 <= most_edits)
        .map(|best| best.1)
}

/// Whether the lengths of two words allow them to be so few `edits` apart. It spares a very long word the full
/// comparison.
fn may_be_within(a: &str, b: &str, edits: usize) -> bool {
    a.chars().count().abs_diff(b.chars().count()) <= edits
}

/// "unknown WHAT `name`", with the nearest known name or else all of them.
pub fn unknown_name<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let remedy = match nearest_name(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("the choices are {}", known.join(", ")),
    };
    format!("unknown {what} `{}`; {remedy}", excerpt(name))
}

/// Enough of a user's text to recognise it by, safe to print.
pub fn excerpt(text: &str) -> String {
    let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
    let more = if text.chars().nth(60).is_some() { "..." } else { "" };
    text.chars().take(60).map(printable).chain(more.chars()).collect()
}
