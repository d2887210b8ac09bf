//! The time that each stage took in the latest steps.

use std::collections::VecDeque;

use throng::StepReport;

const STEPS_KEPT: usize = 200;

#[derive(Default)]
pub(crate) struct Timings {
    /// The stages' names, in the order in which they were first seen.
    pub(crate) names: Vec<String>,
    /// Each step's number, and the milliseconds of the stages that had been seen by then.
    pub(crate) steps: VecDeque<(u64, Vec<f64>)>,
}

impl Timings {
    pub(super) fn follow(&mut self, report: &StepReport) {
        let mut times = vec![0.0; self.names.len()];
        for (name, time) in report.stages() {
            let index = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
                self.names.push(name.to_owned());
                times.push(0.0);
                times.len() - 1
            });
            times[index] += time.as_secs_f64() * 1e3;
        }
        self.steps
            .retain(|(tick, _)| *tick < report.tick && report.tick - tick < STEPS_KEPT as u64);
        self.steps.push_back((report.tick, times));
    }

    /// One stage's milliseconds in each step.
    pub(crate) fn of(&self, stage: usize) -> impl Iterator<Item = f64> {
        self.steps.iter().map(move |(_, times)| times.get(stage).copied().unwrap_or(0.0))
    }
}
