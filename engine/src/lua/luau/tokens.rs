//! Luau's tokens, as far as [`super::rewrite`] needs them. The text is known to compile.

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    /// In bytes.
    pub(super) start: usize,
    /// Whether it is a sign, and not a word, a number or a string.
    pub(super) is_sign: bool,
}

impl Token<'_> {
    pub(super) fn end(self) -> usize {
        self.start + self.text.len()
    }
}

/// Comments are left out. A piece of an interpolated string that ends in `{` counts as a sign.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    // For each open brace, whether a string goes on after it.
    let (mut tokens, mut braces, mut start) = (Vec::new(), Vec::new(), 0);
    while let Some(&first) = text.as_bytes().get(start) {
        let rest = &text[start..];
        let until = |ends: &dyn Fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if let Some(comment) = rest.strip_prefix("--") {
            start += long_string(comment).map_or_else(
                || until(&|letter| letter == '\n' || letter == '\r'),
                |length| 2 + length,
            );
            continue;
        }
        let (length, is_sign) = match first {
            b' ' | b'\t'..=b'\r' | 0x80.. => {
                start += rest.chars().next().map_or(1, char::len_utf8);
                continue;
            }
            b'0'..=b'9' => (until(&|letter| !is_word(letter) && letter != '.'), false),
            _ if is_word(first.into()) => (until(&|letter| !is_word(letter)), false),
            b'"' | b'\'' => (quoted(rest, &[first]), false),
            b'`' | b'}' if first == b'`' || braces.pop() == Some(true) => {
                let length = quoted(rest, b"`{");
                let goes_on = rest[..length].ends_with('{');
                braces.extend(goes_on.then_some(true));
                (length, goes_on)
            }
            b'{' => {
                braces.push(false);
                (1, true)
            }
            _ => long_string(rest).map_or_else(
                || {
                    let sign = ["...", "->"].into_iter().find(|sign| rest.starts_with(sign));
                    (sign.map_or(1, str::len), true)
                },
                |length| (length, false),
            ),
        };
        tokens.push(Token { text: &rest[..length], start, is_sign });
        start += length;
    }
    tokens
}

/// The length of `text` up to and with the first of `ends` that is neither its first byte nor escaped.
fn quoted(text: &str, ends: &[u8]) -> usize {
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
fn long_string(text: &str) -> Option<usize> {
    let level = text.strip_prefix('[')?.bytes().take_while(|&byte| byte == b'=').count();
    let body = text[1 + level..].strip_prefix('[')?;
    Some(body.find(&format!("]{}]", "=".repeat(level)))? + 2 * (level + 2))
}
