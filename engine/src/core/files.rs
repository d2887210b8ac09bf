//! Reading and writing files, with errors that name them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use throng_io::{decode, slip_for};

use crate::{Error, ErrorKind, Result};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// Resolves a `name` that a file in `folder` refers to.
pub(crate) fn resolve_relative(folder: &Path, name: &str) -> PathBuf {
    let as_written = folder.join(name);
    // A file saved on Windows may separate folders with backslashes.
    if as_written.exists() { as_written } else { folder.join(name.replace('\\', "/")) }
}

/// Reads a text file and parses it. Errors name the file.
pub(crate) fn read_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    read_binary(path, |bytes| parse(&decode(bytes).map_err(Error::parse)?.0))
}

/// Reads any file and parses it. Errors name the file.
pub(crate) fn read_binary<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let bytes = read_bytes(path).map_err(|cause| {
        let hint =
            similar_file(path).map_or(String::new(), |name| format!("; did you mean `{name}`?"));
        Error::new(ErrorKind::Io, format!("cannot read the file: {cause}{hint}"))
    });
    bytes.and_then(|bytes| parse(&bytes)).map_err(|error| error.in_file(path))
}

/// For a file that does not exist, a similar name in the same folder.
fn similar_file(path: &Path) -> Option<String> {
    let folder = Path::new(".").join(path.parent().filter(|_| !path.exists())?);
    let names =
        folder.read_dir().ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let names: Vec<_> = names.collect();
    slip_for(path.file_name()?.to_str()?, names.iter().map(String::as_str), 2).map(str::to_owned)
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

/// Replaces the file at `path` by `bytes`, or leaves it as it was.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    throng_io::write_whole(path, bytes).map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot write the file: {cause}")).in_file(path)
    })
}

/// The lines that are not blank, trimmed, with their numbers.
pub(crate) fn non_blank_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}
