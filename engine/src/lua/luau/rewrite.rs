//! Changes to a script's text, for what the VM offers no hold on. Every line keeps its number.
//!
//! - The locals of the top level become globals. A function's upvalues cannot be reached from outside, so
//!   [`super::freeze`] refuses any, whereas globals can be frozen.
//! - What a `for` loop goes through is checked for keys that are ordered by their addresses.
//! - `^` is refused, since it is the platform's `pow`.

use std::collections::BTreeSet;
use std::ops::Range;

use super::tokens::{Token, tokens};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Block,
    /// An `if` that is an expression, which ends with what follows its `else`.
    Choice,
    /// What lies between `in` and `do`.
    Sequence,
}

/// A range of bytes, and what takes its place.
type Edit = (Range<usize>, &'static str);

/// The new text, and the names that were locals.
pub(super) fn rewrite(text: &str) -> Result<(String, BTreeSet<String>)> {
    let (tokens, mut edits, mut names) = (tokens(text), Vec::new(), BTreeSet::new());
    let (mut open, mut wants_value) = (Vec::new(), false);
    let is_letter = |letter: char| letter.is_ascii_alphabetic() || letter == '_';
    for (index, token) in tokens.iter().enumerate() {
        let is_in_choice = open.last() == Some(&Open::Choice);
        let ahead = |count: usize| tokens.get(index + count).map_or("", |token| token.text);
        match token.text {
            "local" if open.is_empty() => edits.extend(lift(&tokens[index..], &mut names)),
            // Elsewhere it is a name like any other.
            "const" if open.is_empty() && !wants_value && ahead(1).starts_with(is_letter) => {
                edits.extend(lift(&tokens[index..], &mut names))
            }
            "if" if wants_value => open.push(Open::Choice),
            "in" => {
                open.push(Open::Sequence);
                edits.push((token.end()..token.end(), " __sequence("));
            }
            "do" => {
                if open.pop_if(|last| *last == Open::Sequence).is_some() {
                    edits.push((token.start..token.start, ") "));
                }
                open.push(Open::Block);
            }
            "if" | "function" | "repeat" => open.push(Open::Block),
            "else" if is_in_choice => _ = open.pop(),
            "end" | "until" => _ = open.pop(),
            "^" if ahead(1) != "2" || ahead(2) == "^" => {
                let cause =
                    "`^` differs between CPUs, so only `^2` is allowed; write `math.pow(x, y)`";
                let line = text[..token.start].matches('\n').count() + 1;
                return Err(Error::format(cause).at_line(line));
            }
            _ => {}
        }
        wants_value = match token.text {
            "then" | "else" => is_in_choice,
            "return" | "and" | "or" | "not" | "in" | "while" | "until" | "if" | "elseif"
            | "local" => true,
            _ => token.is_sign && !ends_value(token) && token.text != ";",
        };
    }
    edits.sort_by_key(|edit| (edit.0.start, edit.0.end));
    let (mut new, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        new.extend([&text[done..range.start.max(done)], replacement]);
        new.extend(text[range.clone()].matches('\n'));
        done = done.max(range.end);
    }
    Ok((new + &text[done..], names))
}

/// Whether an expression or a type can end with it.
fn ends_value(token: &Token<'_>) -> bool {
    !token.is_sign || matches!(token.text, ")" | "]" | "}" | ">" | "?" | "...")
}

/// Makes an assignment of the `local` or `const` that `tokens` begin with, unless it hides one of the earlier `names`.
fn lift(tokens: &[Token<'_>], names: &mut BTreeSet<String>) -> Vec<Edit> {
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let (mut edits, mut own) = (vec![(tokens[0].start..tokens[0].end(), "")], Vec::new());
    if text(1) == "function" {
        own.push(text(2));
    } else {
        let mut next = 0;
        while next == 0 || text(next) == "," {
            own.push(text(next + 1));
            next += 2;
            if text(next) == ":" {
                let first = next;
                next += annotation(&tokens[first..]);
                edits.push((tokens[first].start..tokens[next - 1].end(), " "));
            }
        }
        if let Some(last) = tokens.get(next - 1).filter(|_| text(next) != "=") {
            edits.push((last.end()..last.end(), " = nil "));
        }
    }
    if own.iter().any(|&name| names.contains(name)) {
        return Vec::new();
    }
    names.extend(own.into_iter().map(str::to_owned));
    edits
}

/// The number of tokens in the colon and the type that `tokens` begin with.
fn annotation(tokens: &[Token<'_>]) -> usize {
    let mut depth = 0;
    for (index, [before, token]) in tokens.array_windows().enumerate() {
        let is_beyond =
            matches!(token.text, "," | "=" | ";" | "@") || !token.is_sign && ends_value(before);
        match token.text {
            _ if depth == 0 && is_beyond => return index + 1,
            "(" | "[" | "{" | "<" => depth += 1,
            ")" | "]" | "}" | ">" => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}
