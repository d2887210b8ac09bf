//! What scripts print and how they fail, on standard error.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use indicatif::ProgressBar;
use throng::{Event, Simulation};

/// A failure is told again only after so many seconds of the simulation's time.
const QUIET: f64 = 10.0;

/// Without the control characters, by which a text from a file could steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\t', " ")
}

#[derive(Default)]
pub struct Console {
    /// When a failure was last told, by its file and line.
    told: BTreeMap<(Option<PathBuf>, Option<usize>), f64>,
}

impl Console {
    /// Call it after each step.
    pub fn follow(&mut self, simulation: &Simulation, progress: &ProgressBar) -> io::Result<()> {
        let (frame, mut lines) = (simulation.tick(), String::new());
        let now = frame as f64 * f64::from(simulation.dt());
        for event in simulation.events() {
            match event {
                Event::Printed { text, .. } => {
                    lines += &format!("frame {frame}: {}\n", printable(text))
                }
                Event::ScriptFailed { error, .. } => {
                    let place = (error.file().map(PathBuf::from), error.line());
                    let last = self.told.entry(place).or_insert(f64::MIN);
                    if now >= *last + QUIET {
                        *last = now;
                        lines += &format!("frame {frame}: error: {error}\n");
                    }
                }
                _ => {}
            }
        }
        if lines.is_empty() {
            Ok(())
        } else {
            progress.suspend(|| io::stderr().write_all(lines.as_bytes()))
        }
    }
}
