//! Ending on Ctrl-C, or when told to by the system. A run first finishes its step and its files; anything else ends at once.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::output::discard_temp_files;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A run that takes longer than this to end its step is stuck, as on a pipe that nobody reads.
const PATIENCE: Duration = Duration::from_secs(20);

/// The number of the signal that has come and that the watching thread has yet to see, or 0.
static CAUGHT: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// The first signal, or 0.
static FIRST: AtomicUsize = AtomicUsize::new(0);
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static IS_HEEDED: AtomicBool = AtomicBool::new(false);

/// From now on the first signal only asks the caller to stop. It must then call [`end_if_interrupted`].
pub fn defer() {
    IS_DEFERRED.store(true, Relaxed);
}

/// Whether a signal has asked to stop. The caller then has all the time that it needs.
pub fn asks_to_stop() -> bool {
    let has_come = FIRST.load(Relaxed) != 0;
    IS_HEEDED.store(has_come, Relaxed);
    has_come
}

/// Ends the process if a signal has asked for that. `outcome` says what became of its work.
pub fn end_if_interrupted(outcome: &str) {
    if asks_to_stop() {
        end(outcome);
    }
}

fn end(outcome: &str) {
    // Hold the guard to the end, so that no file is begun or committed any more.
    let temp_files = discard_temp_files();
    let mut errors = io::stderr();
    let lead = if errors.is_terminal() { "\n" } else { "" };
    let _ = writeln!(errors, "{lead}error: interrupted{outcome}");
    for temp_file in &*temp_files {
        let _ = writeln!(errors, "{} was not written", temp_file.target.display());
    }
    // Die by the signal, so that a shell knows why the process ended and stops its script too.
    let _ = low_level::emulate_default_handler(FIRST.load(Relaxed) as i32);
}

/// Installs the signal handlers. A thread of its own polls them, so that a long bake or load ends
/// at once too.
pub fn watch() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, CAUGHT.clone(), signal as usize)?;
    }
    #[cfg(target_os = "linux")]
    if is_not_ignored(signal_hook::consts::SIGHUP) {
        let hangup = signal_hook::consts::SIGHUP;
        flag::register_usize(hangup, CAUGHT.clone(), hangup as usize)?;
    }
    // A write past the limit on a file's size then fails, as one to a full disk does.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    thread::Builder::new().spawn(|| {
        while CAUGHT.load(Relaxed) == 0 {
            thread::sleep(POLL_INTERVAL);
        }
        FIRST.store(CAUGHT.swap(0, Relaxed), Relaxed);
        // Only Ctrl-C is repeated on purpose: a terminal that closes may send two hangups.
        let since = Instant::now();
        while IS_DEFERRED.load(Relaxed)
            && CAUGHT.load(Relaxed) != SIGINT as usize
            && (IS_HEEDED.load(Relaxed) || since.elapsed() < PATIENCE)
        {
            thread::sleep(POLL_INTERVAL);
        }
        end("");
    })?;
    Ok(())
}

/// False if the process was started with `signal` ignored, as by `nohup`.
#[cfg(target_os = "linux")]
fn is_not_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    ignored.is_some_and(|mask| mask >> (signal - 1) & 1 == 0)
}
