//! From a file's bytes to text with `\n` line ends.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Error, ErrorKind, Result};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// The file that one in `folder` means by `name`.
pub(crate) fn beside(folder: &Path, name: &str) -> PathBuf {
    let as_written = folder.join(name);
    // A file saved on Windows may separate folders with backslashes.
    if as_written.exists() { as_written } else { folder.join(name.replace('\\', "/")) }
}

/// Reads a text file and parses it. Errors name the file.
pub(crate) fn read_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    read_binary(path, |bytes| parse(&decode(bytes)?))
}

/// Reads any file and parses it. Errors name the file.
pub(crate) fn read_binary<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let bytes = read_bytes(path)
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot read the file: {cause}")));
    bytes.and_then(|bytes| parse(&bytes)).map_err(|error| error.in_file(path))
}

fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let too_large = || std::io::Error::other("it is larger than the limit of 1 GiB");
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    // A pipe has no length to check beforehand.
    if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

/// UTF-8 or UTF-16, with or without a byte order mark; failing those, Windows' Western code page.
fn decode(bytes: &[u8]) -> Result<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| match bytes {
        [1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, ..] => (UTF_16BE, 0),
        _ if str::from_utf8(bytes).is_ok() => (UTF_8, 0),
        _ => (WINDOWS_1252, 0),
    });
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    let text = text.filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| Error::format("this is not a text file; save it as UTF-8"))?;
    // 0x1A is the end-of-file mark of DOS.
    Ok(text.trim_end_matches('\x1A').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Finds the line of a byte offset.
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub(super) fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    /// Counted from 1.
    pub(super) fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }
}

/// The lines that are not blank, trimmed, with their numbers.
pub(crate) fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}
