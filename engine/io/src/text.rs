//! Between a file's bytes and text with `\n` line ends.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Lines, ParseError};

/// How a text file was saved.
#[derive(Clone, Copy)]
pub struct Style {
    encoding: &'static Encoding,
    has_bom: bool,
    has_crlf: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self { encoding: UTF_8, has_bom: false, has_crlf: false }
    }
}

/// The text of a file, and how it was saved. A byte order mark settles the encoding.
pub fn decode(bytes: &[u8]) -> Result<(String, Style), ParseError> {
    let (text, encoding, is_damaged) = guess_encoding(bytes).decode(bytes);
    let has_bom = Encoding::for_bom(bytes).is_some();
    let style = Style { encoding, has_bom, has_crlf: text.contains("\r\n") };
    // 0x1A is the end-of-file mark of DOS.
    let text = text.trim_end_matches('\x1A').replace("\r\n", "\n").replace('\r', "\n");
    let fault = |at: usize, cause: &str| Err(ParseError::at(Lines::of(&text).at(at), cause));
    if let Some(at) = text.find('\0') {
        let cause = "there is a NUL character, so this is not a text file, or is UTF-16 without a byte order \
                     mark; save it as UTF-8";
        return fault(at, cause);
    }
    if is_damaged && let Some(at) = text.find(char::REPLACEMENT_CHARACTER) {
        let cause = format!(
            "the file is {}, but a character on this line is not; type it again, or if the file is in a code page, save it as UTF-8",
            encoding.name()
        );
        return fault(at, &cause);
    }
    Ok((text, style))
}

/// The detector rules out UTF-8 at the first bad byte, and can misjudge a few accents. So it is asked only about
/// a file that is far from being UTF-8.
fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|&letter| is_sign_of_utf8(letter)).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    match invalid {
        // In a code page, far fewer letters than this form UTF-8 by chance.
        _ if invalid <= 3 * valid => UTF_8,
        ..8 => WINDOWS_1252,
        _ => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            // A Western country's domain makes it favour Windows-1252.
            detector.guess(Some(b"fr"), Utf8Detection::Deny)
        }
    }
}

/// Windows-1252's `É’` and `ß“` are also UTF-8, but only for rare letters: phonetic signs, Syriac and N'Ko.
fn is_sign_of_utf8(letter: char) -> bool {
    !matches!(letter, '\0'..='\x7F' | '\u{240}'..='\u{2FF}' | '\u{700}'..='\u{7FF}')
}

impl Style {
    /// The bytes of `text`, saved in this way.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let Self { encoding, has_bom, has_crlf } = self;
        let lines = if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        let text = if has_bom { format!("\u{feff}{lines}") } else { lines };
        if encoding == UTF_16LE || encoding == UTF_16BE {
            let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return text.encode_utf16().flat_map(bytes).collect();
        }
        match encoding.encode(&text) {
            (bytes, _, false) => bytes.into_owned(),
            // The code page lacks a letter that was typed, so the file becomes UTF-8.
            _ => text.as_bytes().to_vec(),
        }
    }
}
