//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};

/// A file that is being written under another name.
pub struct Draft {
    path: PathBuf,
    pub target: PathBuf,
}

static DRAFTS: Mutex<Vec<Draft>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<Draft>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files of all drafts, for a process that is about to end.
pub fn discard_drafts() -> MutexGuard<'static, Vec<Draft>> {
    let drafts = drafts();
    drafts.iter().for_each(|draft| _ = fs::remove_file(&draft.path));
    drafts
}

/// The one name for a file, whether or not it exists.
pub fn resolved(file: &Path) -> PathBuf {
    let whole = path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let by_folder = || Some(whole.parent()?.canonicalize().ok()?.join(whole.file_name()?));
    whole.canonicalize().ok().or_else(by_folder).unwrap_or(whole)
}

/// Writes beside its target and takes the target's name only in [`Output::commit_all`]. Dropped
/// before that, it leaves nothing behind.
pub struct Output {
    writer: Named<BufWriter<File>>,
    /// `None` for a pipe or a device, which is written directly and must not be replaced.
    draft: Option<PathBuf>,
}

impl Output {
    pub fn create(target: &Path) -> Result<Self> {
        let name = target.display().to_string();
        let (file, draft) = Self::open(target).with_context(|| format!("cannot write {name}"))?;
        let writer = Named { out: BufWriter::with_capacity(1 << 16, file), name };
        Ok(Self { writer, draft })
    }

    fn open(path: &Path) -> Result<(File, Option<PathBuf>)> {
        ensure!(path != Path::new("-"), "for the standard output, name /dev/stdout");
        // Taken first, so that a signal finds every draft that there is.
        let mut drafts = drafts();
        let Some((draft, target)) = throng_io::begin_replacing(path)? else {
            // Opening a pipe waits for its reader.
            drop(drafts);
            return Ok((File::options().write(true).open(path)?, None));
        };
        let (file, path) = draft.keep()?;
        drafts.push(Draft { path: path.clone(), target });
        Ok((file, Some(path)))
    }

    /// All are on the disk before the first takes its name, so that a full disk replaces none.
    pub fn commit_all(outputs: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut outputs: Vec<_> = outputs.into_iter().collect();
        for Self { writer, draft } in &mut outputs {
            writer.flush()?;
            if draft.is_some() {
                writer.out.get_ref().sync_all().map_err(|cause| writer.blame(&cause))?;
            }
        }
        let mut drafts = drafts();
        for Self { writer, draft } in &outputs {
            if let Some(at) = drafts.iter().position(|known| Some(&known.path) == draft.as_ref()) {
                fs::rename(&drafts[at].path, &drafts[at].target)
                    .map_err(|cause| writer.blame(&cause))?;
                drafts.remove(at);
            }
        }
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        for own in drafts().extract_if(.., |known| Some(&known.path) == self.draft.as_ref()) {
            let _ = fs::remove_file(own.path);
        }
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// A writer whose errors say what could not be written.
pub struct Named<W> {
    pub out: W,
    pub name: String,
}

impl<W> Named<W> {
    fn blame(&self, cause: &io::Error) -> io::Error {
        let why = match cause.kind() {
            io::ErrorKind::BrokenPipe => "its reader has closed the pipe".to_owned(),
            _ => cause.to_string(),
        };
        io::Error::new(cause.kind(), format!("cannot write {}: {why}", self.name))
    }
}

impl<W: Write> Write for Named<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).map_err(|cause| self.blame(&cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|cause| self.blame(&cause))
    }
}
