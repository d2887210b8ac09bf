//! The one rule for titles: a title is all that stands above the first line which the file's format can read.

use crate::core::non_blank_lines;

/// A file with no content in this many lines has no title, and its reader reports the first line.
const MAX_TITLE_LINES: usize = 1000;

/// Splits `text` into its title and the rest. `is_content` gets a trimmed line, and the text below that line.
pub(super) fn split_title(text: &str, is_content: impl Fn(&str, &str) -> bool) -> (&str, &str) {
    let mut start = 0;
    for line in text.split_inclusive('\n').take(MAX_TITLE_LINES) {
        if is_content(line.trim(), &text[start + line.len()..]) {
            return text.split_at(start);
        }
        start += line.len();
    }
    ("", text)
}

/// The lines below the title that are not blank, trimmed, with their numbers in the whole text.
pub(super) fn lines_below_title(
    text: &str,
    is_content: fn(&str) -> bool,
) -> impl Iterator<Item = (usize, &str)> {
    let (title, rest) = split_title(text, |line, _| is_content(line));
    let title_lines = title.lines().count();
    non_blank_lines(rest).map(move |(number, line)| (title_lines + number, line))
}

/// Whether `line` begins with a word and all its words are `keywords`, in any letter case. So `mesh 3` is a line
/// of keywords, and `Mesh of the yard` is not.
pub(super) fn has_only_keywords(line: &str, keywords: &[&str]) -> bool {
    let parts = line.split(|letter: char| !letter.is_alphanumeric());
    let mut words = parts.filter(|part| part.starts_with(char::is_alphabetic));
    line.starts_with(char::is_alphabetic)
        && words.all(|word| keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword)))
}
