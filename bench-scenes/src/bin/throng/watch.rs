//! `--watch`: keeps a run to real time, and reloads its scripts and trees when their files change.

use std::io::{self, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use throng::{Error, Simulation};

const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Watcher {
    next_step: Instant,
    next_poll: Instant,
    /// The last errors from reloading the scripts and the trees, so that each is reported once.
    errors: [Option<Error>; 2],
}

impl Watcher {
    pub fn new() -> Self {
        Self { next_step: Instant::now(), next_poll: Instant::now(), errors: [None, None] }
    }

    /// Waits until the next step is due, and reloads changed files. Call it before each step.
    pub fn before_step(&mut self, simulation: &mut Simulation) -> Result<()> {
        thread::sleep(self.next_step.saturating_duration_since(Instant::now()));
        self.next_step += Duration::from_secs_f32(simulation.dt());
        if Instant::now() < self.next_poll {
            return Ok(());
        }
        self.next_poll = Instant::now() + POLL_INTERVAL;
        // Scripts first, since a tree may name their new leaves.
        let reloads = [
            (simulation.reload_scripts(), "scripts", ["", "scripts"]),
            (simulation.reload_behaviours(), "trees", ["the trees of ", "crowds"]),
        ];
        let (frame, out) = (simulation.tick(), &mut io::stderr());
        for ((reloaded, what, [lead, whole]), fault) in reloads.into_iter().zip(&mut self.errors) {
            match &reloaded {
                Ok(0) => {}
                Ok(count) => writeln!(out, "frame {frame}: reloaded {lead}{count} of the {whole}")?,
                Err(error) if fault.as_ref() == Some(error) => {}
                Err(error) => writeln!(out, "frame {frame}: the old {what} go on: {error}")?,
            }
            *fault = reloaded.err();
        }
        Ok(())
    }
}
