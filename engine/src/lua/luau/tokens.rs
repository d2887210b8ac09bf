//! Luau's tokens, as far as [`super::rewrite`] needs them. The text is known to compile.

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    /// Its byte offset.
    pub(super) start: usize,
    /// False for a word, a number or a string.
    pub(super) is_punctuation: bool,
}

impl Token<'_> {
    pub(super) fn end(self) -> usize {
        self.start + self.text.len()
    }
}

/// Comments are left out. A piece of an interpolated string that ends in `{` counts as punctuation.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    // For each open brace, whether a string goes on after it.
    let (mut tokens, mut braces, mut start) = (Vec::new(), Vec::new(), 0);
    while let Some(&first) = text.as_bytes().get(start) {
        let rest = &text[start..];
        let until = |ends: &dyn Fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if let Some(comment) = rest.strip_prefix("--") {
            start += long_string_length(comment).map_or_else(
                || until(&|letter| letter == '\n' || letter == '\r'),
                |length| 2 + length,
            );
            continue;
        }
        let (length, is_punctuation) = match first {
            b' ' | b'\t'..=b'\r' | 0x80.. => {
                start += rest.chars().next().map_or(1, char::len_utf8);
                continue;
            }
            b'0'..=b'9' => (until(&|letter| !is_word(letter) && letter != '.'), false),
            _ if is_word(first.into()) => (until(&|letter| !is_word(letter)), false),
            b'"' | b'\'' => (quoted_length(rest, &[first]), false),
            b'`' | b'}' if first == b'`' || braces.pop() == Some(true) => {
                let length = quoted_length(rest, b"`{");
                let opens_expression = rest[..length].ends_with('{');
                braces.extend(opens_expression.then_some(true));
                (length, opens_expression)
            }
            b'{' => {
                braces.push(false);
                (1, true)
            }
            _ => long_string_length(rest).map_or_else(
                || {
                    let sign = ["...", "->"].into_iter().find(|sign| rest.starts_with(sign));
                    (sign.map_or(1, str::len), true)
                },
                |length| (length, false),
            ),
        };
        tokens.push(Token { text: &rest[..length], start, is_punctuation });
        start += length;
    }
    tokens
}

/// The length of the string that `text` begins with, including its first unescaped byte that is one of `ends`.
fn quoted_length(text: &str, ends: &[u8]) -> usize {
    let mut length = 1;
    while let Some(byte) = text.as_bytes().get(length) {
        length += match &text.as_bytes()[length..] {
            [b'\\', b'u', b'{', ..] => 3,
            [b'\\', ..] => 2,
            _ if ends.contains(byte) => return length + 1,
            _ => 1,
        };
    }
    text.len()
}

/// The length of a `[==[ ... ]==]` at the start of `text`.
fn long_string_length(text: &str) -> Option<usize> {
    let level = text.strip_prefix('[')?.bytes().take_while(|&byte| byte == b'=').count();
    let body = text[1 + level..].strip_prefix('[')?;
    Some(body.find(&format!("]{}]", "=".repeat(level)))? + 2 * (level + 2))
}
