//! `--watch`: keeps a run to real time, and reloads its trees when their files change.

use std::io::{self, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use throng::{Error, Simulation};

const LOOK_EVERY: Duration = Duration::from_millis(250);

pub struct Live {
    next_step: Instant,
    next_look: Instant,
    /// What is wrong with the files, which is told once.
    fault: Option<Error>,
}

impl Live {
    pub fn new() -> Self {
        Self { next_step: Instant::now(), next_look: Instant::now(), fault: None }
    }

    /// Call it before each step.
    pub fn keep_up(&mut self, simulation: &mut Simulation) -> Result<()> {
        thread::sleep(self.next_step.saturating_duration_since(Instant::now()));
        self.next_step += Duration::from_secs_f32(simulation.dt());
        if Instant::now() < self.next_look {
            return Ok(());
        }
        self.next_look = Instant::now() + LOOK_EVERY;
        let (reloaded, frame) = (simulation.reload_behaviours(), simulation.tick());
        match &reloaded {
            Ok(0) => {}
            Ok(crowds) => writeln!(
                io::stderr(),
                "frame {frame}: reloaded the trees of {crowds} of the crowds"
            )?,
            Err(error) if self.fault.as_ref() == Some(error) => {}
            Err(error) => writeln!(io::stderr(), "frame {frame}: the old trees go on: {error}")?,
        }
        self.fault = reloaded.err();
        Ok(())
    }
}
