//! `--watch`: keeps a run to real time, and reloads its scripts and trees when their files change.

use std::io::{self, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use throng::{Error, Simulation};

const LOOK_EVERY: Duration = Duration::from_millis(250);

pub struct Live {
    next_step: Instant,
    next_look: Instant,
    /// What is wrong with the scripts' files and with the trees', which is told once.
    faults: [Option<Error>; 2],
}

impl Live {
    pub fn new() -> Self {
        Self { next_step: Instant::now(), next_look: Instant::now(), faults: [None, None] }
    }

    /// Call it before each step.
    pub fn keep_up(&mut self, simulation: &mut Simulation) -> Result<()> {
        thread::sleep(self.next_step.saturating_duration_since(Instant::now()));
        self.next_step += Duration::from_secs_f32(simulation.dt());
        if Instant::now() < self.next_look {
            return Ok(());
        }
        self.next_look = Instant::now() + LOOK_EVERY;
        // Scripts first, since a tree may name their new leaves.
        let reloads = [
            (simulation.reload_scripts(), "scripts", ["", "scripts"]),
            (simulation.reload_behaviours(), "trees", ["the trees of ", "crowds"]),
        ];
        let (frame, out) = (simulation.tick(), &mut io::stderr());
        for ((reloaded, what, [lead, whole]), fault) in reloads.into_iter().zip(&mut self.faults) {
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
