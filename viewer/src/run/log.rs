//! The log of a run: prints, errors, reloads and breakpoints.

use std::collections::VecDeque;

use throng::{Event, Simulation};

const MAX_LINES: usize = 300;
/// A line that repeats one of this many latest lines moves that line to the end, and is counted.
const RECENT: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Note,
    Warning,
    Error,
}

pub(crate) struct Entry {
    pub(crate) level: Level,
    /// The tick of the line's latest repeat.
    pub(crate) tick: u64,
    pub(crate) text: String,
    pub(crate) times: u64,
}

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) entries: VecDeque<Entry>,
    /// The number of older lines that were dropped.
    pub(crate) dropped: u64,
}

impl Log {
    pub(crate) fn add(&mut self, level: Level, tick: u64, text: String) {
        let repeated = self.entries.iter().rev().take(RECENT).position(|entry| entry.text == text);
        let earlier = repeated.and_then(|back| self.entries.remove(self.entries.len() - 1 - back));
        self.entries.push_back(Entry {
            level,
            tick,
            text,
            times: earlier.map_or(1, |entry| entry.times + 1),
        });
        if self.entries.len() > MAX_LINES {
            self.entries.pop_front();
            self.dropped += 1;
        }
    }

    /// Logs the events of a new step.
    pub(super) fn follow(&mut self, simulation: &Simulation) {
        for event in simulation.events() {
            let (level, text) = match event {
                Event::Printed { text, .. } => (Level::Note, text.clone()),
                Event::ScriptFailed { error, .. } | Event::Rejected { error, .. } => {
                    (Level::Error, error.to_string())
                }
                Event::OverBudget { error, .. } => (Level::Warning, error.to_string()),
                Event::PolicyFailed { error, .. } => (Level::Error, error.to_string()),
                Event::Overflow { message_type, .. } => (
                    Level::Warning,
                    format!(
                        "messages of the type `{message_type}` were dropped; raise its capacity or inbox"
                    ),
                ),
                _ => continue,
            };
            self.add(level, simulation.tick(), text);
        }
    }
}
