//! Text files, which are written back in the encoding and with the line ends that they had.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
pub(super) use throng_io::Style;

/// Reads a file's text, with `\n` line ends, and its style.
pub(super) fn read(path: &Path) -> Result<(String, Style)> {
    let bytes = fs::read(path).with_context(|| format!("{}: cannot read it", path.display()))?;
    throng_io::decode(&bytes).map_err(|cause| anyhow!("{}: {cause}", path.display()))
}

/// Writes the whole text or nothing.
pub(super) fn write(path: &Path, text: &str, style: Style) -> Result<()> {
    throng_io::write_whole(path, &style.encode(text))
        .with_context(|| format!("{}: cannot write it", path.display()))
}
