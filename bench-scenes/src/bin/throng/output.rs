//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

/// Writes beside its target and takes the target's name only in [`Output::commit`]. Dropped
/// before that, it leaves nothing behind.
pub struct Output {
    writer: BufWriter<File>,
    /// `None` for a pipe or a device, which is written directly and must not be replaced.
    draft: Option<TempPath>,
    target: PathBuf,
}

impl Output {
    pub fn create(target: &Path) -> Result<Self> {
        Self::open(target).with_context(|| format!("cannot write {}", target.display()))
    }

    fn open(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "it is a folder");
        if path.exists() && !path.is_file() {
            let file = File::options().write(true).open(path)?;
            return Ok(Self { writer: BufWriter::new(file), draft: None, target: path.to_owned() });
        }
        // Through a link, so that the file it names is replaced and not the link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder =
            target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
        let draft = tempfile::Builder::new()
            .prefix(".throng-")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, draft) = draft.into_parts();
        if let Ok(old) = fs::metadata(&target) {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, file), draft: Some(draft), target })
    }

    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        let Some(draft) = self.draft else { return Ok(()) };
        let synced = self.writer.get_ref().sync_all();
        drop(self.writer);
        let renamed = synced.and_then(|()| Ok(draft.persist(&self.target)?));
        renamed.with_context(|| format!("cannot write {}", self.target.display()))
    }

    fn named(&self, cause: &io::Error) -> io::Error {
        io::Error::new(cause.kind(), format!("cannot write {}: {cause}", self.target.display()))
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|cause| self.named(&cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|cause| self.named(&cause))
    }
}
