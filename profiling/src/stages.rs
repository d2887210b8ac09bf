//! Wall time per stage of one tick.

use std::time::Duration;

/// Wall time per named stage, in the order that the stages first ran.
#[derive(Clone, Debug, Default)]
pub struct StageTimes {
    entries: Vec<(&'static str, Duration)>,
}

impl StageTimes {
    /// Adds `time` to the stage `name`.
    pub fn add(&mut self, name: &'static str, time: Duration) {
        match self.entries.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += time,
            None => self.entries.push((name, time)),
        }
    }

    /// Forgets all stages and keeps the memory.
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// Each stage with its time.
    pub fn as_slice(&self) -> &[(&'static str, Duration)] {
        &self.entries
    }
}
