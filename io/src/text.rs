//! Between a file's bytes and text with `\n` line ends.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How a text file was saved.
#[derive(Clone, Copy)]
pub struct Style {
    encoding: &'static Encoding,
    has_mark: bool,
    has_returns: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self { encoding: UTF_8, has_mark: false, has_returns: false }
    }
}

/// UTF-8 or UTF-16, with or without a byte order mark; failing those, Windows' Western code page. The error is
/// a whole sentence.
pub fn decode(bytes: &[u8]) -> Result<(String, Style), &'static str> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| match bytes {
        [1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, ..] => (UTF_16BE, 0),
        _ if str::from_utf8(bytes).is_ok() => (UTF_8, 0),
        _ => (WINDOWS_1252, 0),
    });
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    let text = text.filter(|text| !text.contains('\0'));
    let text = text.ok_or("this is not a text file; save it as UTF-8")?;
    let style = Style { encoding, has_mark: mark > 0, has_returns: text.contains("\r\n") };
    // 0x1A is the end-of-file mark of DOS.
    Ok((text.trim_end_matches('\x1A').replace("\r\n", "\n").replace('\r', "\n"), style))
}

impl Style {
    /// The bytes of `text`, saved in this way.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let Self { encoding, has_mark, has_returns } = self;
        let lines = if has_returns { text.replace('\n', "\r\n") } else { text.to_owned() };
        let text = if has_mark { format!("\u{feff}{lines}") } else { lines };
        if encoding == UTF_16LE || encoding == UTF_16BE {
            let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return text.encode_utf16().flat_map(bytes).collect();
        }
        match encoding.encode(&text) {
            (bytes, _, false) => bytes.into_owned(),
            // The code page lacks a letter that was typed.
            _ => text.as_bytes().to_vec(),
        }
    }
}
