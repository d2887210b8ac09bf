//! What the run has to say: prints, errors, reloads and breakpoints.

use std::collections::VecDeque;

use throng::{Event, Simulation};

const MOST_LINES: usize = 2000;
/// A line that is among so many of the latest is counted there, and not added.
const RECENT: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Note,
    Warning,
    Error,
}

pub(crate) struct Entry {
    pub(crate) level: Level,
    /// Of its latest time.
    pub(crate) tick: u64,
    pub(crate) text: String,
    pub(crate) times: u64,
}

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) entries: VecDeque<Entry>,
    /// The older lines that have made room.
    pub(crate) dropped: u64,
}

impl Log {
    pub(crate) fn add(&mut self, level: Level, tick: u64, text: String) {
        match self.entries.iter_mut().rev().take(RECENT).find(|entry| entry.text == text) {
            Some(entry) => (entry.tick, entry.times) = (tick, entry.times + 1),
            None => self.entries.push_back(Entry { level, tick, text, times: 1 }),
        }
        if self.entries.len() > MOST_LINES {
            self.entries.pop_front();
            self.dropped += 1;
        }
    }

    /// Call it after each new step.
    pub(super) fn follow(&mut self, simulation: &Simulation) {
        for event in simulation.events() {
            let (level, text) = match event {
                Event::Printed { text, .. } => (Level::Note, text.clone()),
                Event::ScriptFailed { error, .. } | Event::Rejected { error, .. } => {
                    (Level::Error, error.to_string())
                }
                Event::OverBudget { error, .. } => (Level::Warning, error.to_string()),
                Event::Overflow { event, .. } => (
                    Level::Warning,
                    format!(
                        "messages of the type `{event}` were dropped; raise its capacity or inbox"
                    ),
                ),
                _ => continue,
            };
            self.add(level, simulation.tick(), text);
        }
    }
}
