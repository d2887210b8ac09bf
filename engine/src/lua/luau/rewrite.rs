//! Three changes to a script's text that keep its runs deterministic. Every line keeps its number.
//!
//! A script has an environment of its own, which is frozen, and an interrupt counts its work. But environments,
//! Luau's sandbox mode and its compiler options act only on globals and built-in functions, and these three
//! things use neither:
//!
//! - The locals of the top level become globals. A local is an upvalue of the functions that use it, and Luau
//!   cannot make an upvalue read-only, so it could carry state from one call to the next. Globals can be frozen,
//!   and [`super::freeze`] refuses any function that still has upvalues.
//! - What a `for ... in` loop goes through is passed to `__sequence`, which refuses a table whose keys are ordered
//!   by their addresses. The VM walks a plain table by itself, without calling `next` or `pairs`.
//! - `^` is refused, except in `^2`. The VM calls the platform's `pow`, whose results differ between CPUs, and
//!   ignores a `__pow` metamethod of numbers.

use std::collections::BTreeSet;
use std::ops::Range;

use super::tokens::{Token, tokens};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Construct {
    Block,
    /// An `if` that is an expression, which ends with what follows its `else`.
    IfExpression,
    /// What lies between `in` and `do`.
    Iterable,
}

/// A range of bytes, and its replacement.
type Edit = (Range<usize>, &'static str);

/// The new text, and the names that were locals.
pub(super) fn rewrite(text: &str) -> Result<(String, BTreeSet<String>)> {
    let (tokens, mut edits, mut names) = (tokens(text), Vec::new(), BTreeSet::new());
    let (mut open, mut expects_expression) = (Vec::new(), false);
    let is_letter = |letter: char| letter.is_ascii_alphabetic() || letter == '_';
    for (index, token) in tokens.iter().enumerate() {
        let is_in_if_expression = open.last() == Some(&Construct::IfExpression);
        let ahead = |count: usize| tokens.get(index + count).map_or("", |token| token.text);
        match token.text {
            "local" if open.is_empty() => {
                edits.extend(local_to_global(&tokens[index..], &mut names))
            }
            // `const` is a keyword only at the start of a statement.
            "const"
                if open.is_empty() && !expects_expression && ahead(1).starts_with(is_letter) =>
            {
                edits.extend(local_to_global(&tokens[index..], &mut names))
            }
            "if" if expects_expression => open.push(Construct::IfExpression),
            "in" => {
                open.push(Construct::Iterable);
                edits.push((token.end()..token.end(), " __sequence("));
            }
            "do" => {
                if open.pop_if(|last| *last == Construct::Iterable).is_some() {
                    edits.push((token.start..token.start, ") "));
                }
                open.push(Construct::Block);
            }
            "if" | "function" | "repeat" => open.push(Construct::Block),
            "else" if is_in_if_expression => _ = open.pop(),
            "end" | "until" => _ = open.pop(),
            "^" if ahead(1) != "2" || ahead(2) == "^" => {
                let cause =
                    "`^` differs between CPUs, so only `^2` is allowed; write `math.pow(x, y)`";
                let line = text[..token.start].matches('\n').count() + 1;
                return Err(Error::format(cause).at_line(line));
            }
            _ => {}
        }
        expects_expression = match token.text {
            "then" | "else" => is_in_if_expression,
            "return" | "and" | "or" | "not" | "in" | "while" | "until" | "if" | "elseif"
            | "local" => true,
            _ => token.is_punctuation && !ends_value(token) && token.text != ";",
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
    !token.is_punctuation || matches!(token.text, ")" | "]" | "}" | ">" | "?" | "...")
}

/// Makes an assignment of the `local` or `const` that `tokens` begin with, unless it hides one of the earlier `names`.
fn local_to_global(tokens: &[Token<'_>], names: &mut BTreeSet<String>) -> Vec<Edit> {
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
                next += annotation_length(&tokens[first..]);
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
fn annotation_length(tokens: &[Token<'_>]) -> usize {
    let mut depth = 0;
    for (index, [before, token]) in tokens.array_windows().enumerate() {
        let is_beyond = matches!(token.text, "," | "=" | ";" | "@")
            || !token.is_punctuation && ends_value(before);
        match token.text {
            _ if depth == 0 && is_beyond => return index + 1,
            "(" | "[" | "{" | "<" => depth += 1,
            ")" | "]" | "}" | ">" => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}
