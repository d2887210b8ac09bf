//! Ending on Ctrl-C, or when told to by the system, without leaving temporary files behind.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::output::discard_temp_files;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Installs the signal handlers. A thread of its own polls them, so that a long bake or load ends
/// at once too.
pub fn watch() -> io::Result<()> {
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, caught.clone(), signal as usize)?;
    }
    #[cfg(target_os = "linux")]
    if is_not_ignored(signal_hook::consts::SIGHUP) {
        let hangup = signal_hook::consts::SIGHUP;
        flag::register_usize(hangup, caught.clone(), hangup as usize)?;
    }
    // A write past the limit on a file's size then fails, as one to a full disk does.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    thread::Builder::new().spawn(move || {
        while caught.load(Relaxed) == 0 {
            thread::sleep(POLL_INTERVAL);
        }
        // Hold the guard to the end, so that no file is begun or committed any more.
        let temp_files = discard_temp_files();
        let mut errors = io::stderr();
        let lead = if errors.is_terminal() { "\n" } else { "" };
        let _ = writeln!(errors, "{lead}error: interrupted");
        for temp_file in &*temp_files {
            let _ = writeln!(errors, "{} was not written", temp_file.target.display());
        }
        // Die by the signal, so that a shell knows why the process ended and stops its script too.
        let _ = low_level::emulate_default_handler(caught.load(Relaxed) as i32);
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
