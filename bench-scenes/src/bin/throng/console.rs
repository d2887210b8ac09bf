//! What scripts print and how they fail, on standard error.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use indicatif::ProgressBar;
use throng::{Event, Simulation};

/// A failure is reported again only after so many seconds of simulated time.
const REPEAT_AFTER_SECONDS: f64 = 10.0;

/// `text` with spaces for control characters, by which text from a file could steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\t', " ")
}

#[derive(Default)]
pub struct Console {
    /// When a failure was last reported, by its file and line.
    reported: BTreeMap<(Option<PathBuf>, Option<usize>), f64>,
}

impl Console {
    /// Prints what scripts printed in the last step, and their failures. Call it after each step.
    pub fn after_step(
        &mut self,
        simulation: &Simulation,
        progress: &ProgressBar,
    ) -> io::Result<()> {
        let (frame, mut lines) = (simulation.tick(), String::new());
        let now = frame as f64 * f64::from(simulation.dt());
        for event in simulation.events() {
            match event {
                Event::Printed { text, .. } => {
                    lines += &format!("frame {frame}: {}\n", printable(text))
                }
                Event::ScriptFailed { error, .. } => {
                    let location = (error.file().map(PathBuf::from), error.line());
                    let last = self.reported.entry(location).or_insert(f64::MIN);
                    if now >= *last + REPEAT_AFTER_SECONDS {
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
