//! Text files, which are written back in the encoding and with the line ends that they had.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Clone, Copy)]
pub(super) struct Style {
    encoding: &'static Encoding,
    has_mark: bool,
    has_returns: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self { encoding: UTF_8, has_mark: false, has_returns: false }
    }
}

/// The text has `\n` line ends. Encodings are told apart as the engine does.
pub(super) fn read(path: &Path) -> Result<(String, Style)> {
    let bytes = fs::read(path).with_context(|| format!("{}: cannot read it", path.display()))?;
    let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    let encoding = marked.unwrap_or(match bytes[..] {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ => str::from_utf8(&bytes).map_or(WINDOWS_1252, |_| UTF_8),
    });
    let (text, is_damaged) = encoding.decode_with_bom_removal(&bytes);
    ensure!(!is_damaged && !text.contains('\0'), "{}: this is not a text file", path.display());
    let style = Style { encoding, has_mark: marked.is_some(), has_returns: text.contains("\r\n") };
    Ok((text.trim_end_matches('\x1A').replace("\r\n", "\n").replace('\r', "\n"), style))
}

/// Writes all of it or nothing.
pub(super) fn write(path: &Path, text: &str, style: Style) -> Result<()> {
    let replace = || {
        // Through a link, and with the permissions that the file has.
        let Ok(target) = path.canonicalize() else { return fs::write(path, encode(text, style)) };
        let permissions = fs::metadata(&target)?.permissions();
        if permissions.readonly() {
            return Err(std::io::Error::other("it is read-only"));
        }
        let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        draft.write_all(&encode(text, style))?;
        draft.as_file().set_permissions(permissions)?;
        draft.persist(target).map(drop).map_err(|failure| failure.error)
    };
    replace().with_context(|| format!("{}: cannot write it", path.display()))
}

fn encode(text: &str, Style { encoding, has_mark, has_returns }: Style) -> Vec<u8> {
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
