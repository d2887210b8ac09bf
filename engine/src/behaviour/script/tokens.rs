//! The lexer for scripts.

use throng_io::excerpt;

use crate::core::limits::NUMBER;
use crate::{Error, Result};

/// Operators and punctuation. Each comes before its own prefixes, so the longest match is found
/// first.
const OPERATORS: [&str; 31] = [
    ":=", "+=", "-=", "*=", "/=", "==", "!=", "<=", ">=", "&&", "||", "..", "=", "<", ">", "+",
    "-", "*", "/", "!", "~", "&", "|", "^", "%", "?", ":", "(", ")", ",", ";",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f32),
    Text(&'a str),
    Name(&'a str),
    Operator(&'static str),
    End,
}

/// Splits a script into tokens, each with the script's text from that token on. The last is
/// [`Token::End`].
pub(super) fn tokens(script: &str) -> Result<Vec<(Token<'_>, &str)>> {
    let (mut tokens, mut gap, mut rest) = (Vec::new(), "", script.trim_start());
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '\'' | '"' => {
                let end = rest[1..].find(first).ok_or_else(|| {
                    Error::format(format!("the text {} is never closed", excerpt(rest)))
                })?;
                (Token::Text(&rest[1..=end]), end + 2)
            }
            _ if rest.trim_start_matches('.').starts_with(|digit: char| digit.is_ascii_digit())
                && !rest.starts_with("..") =>
            {
                number(rest)?
            }
            _ if first.is_alphabetic() || matches!(first, '_' | '@') => {
                let is_end = |&(at, letter): &(usize, char)| {
                    at > 0 && !letter.is_alphanumeric() && letter != '_'
                };
                let word =
                    |text: &str| text.char_indices().find(is_end).map_or(text.len(), |(at, _)| at);
                let mut length = word(rest);
                // A field of a candidate, as in `other.health`.
                let field = rest[length..].strip_prefix('.').filter(|field| {
                    field.starts_with(|first: char| first.is_alphabetic() || first == '_')
                });
                length += field.map_or(0, |field| 1 + word(field));
                let token = match &rest[..length] {
                    "true" => Token::Number(1.0),
                    "false" => Token::Number(0.0),
                    name => Token::Name(name),
                };
                (token, length)
            }
            _ => {
                let remedy = if first == '{' { "; a script names keys without braces" } else { "" };
                let stray = || {
                    Error::format(format!(
                        "`{}` cannot be in a script{remedy}",
                        excerpt(&first.to_string())
                    ))
                };
                let operator = OPERATORS
                    .into_iter()
                    .find(|operator| rest.starts_with(operator))
                    .ok_or_else(stray)?;
                (Token::Operator(operator), operator.len())
            }
        };
        // A line end parts two statements where they could not be one.
        let has_ended = !matches!(tokens.last(), None | Some((Token::Operator(_), _)))
            || matches!(tokens.last(), Some((Token::Operator(")"), _)));
        if gap.contains('\n') && has_ended && !matches!(token, Token::Operator(_)) {
            tokens.push((Token::Operator(";"), rest));
        }
        tokens.push((token, rest));
        (gap, rest) =
            rest[length..].split_at(rest.len() - length - rest[length..].trim_start().len());
    }
    tokens.push((Token::End, rest));
    Ok(tokens)
}

fn number(rest: &str) -> Result<(Token<'_>, usize)> {
    let (bytes, is_hex) = (rest.as_bytes(), rest.starts_with("0x") || rest.starts_with("0X"));
    let is_part = |at: usize| match bytes[at] {
        b'+' | b'-' => !is_hex && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        other => other.is_ascii_alphanumeric() || other == b'.',
    };
    let text = &rest[..(1..bytes.len()).find(|&at| !is_part(at)).unwrap_or(bytes.len())];
    let number = if is_hex {
        u32::from_str_radix(&text[2..], 16).ok().map(|whole| whole as f32)
    } else {
        text.parse().ok()
    };
    let number =
        number.ok_or_else(|| Error::format(format!("`{}` is no number", excerpt(text))))?;
    Ok((Token::Number(NUMBER.check("a number", number)?), text.len()))
}
