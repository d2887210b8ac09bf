//! Rows that a spreadsheet has made from the others.

use throng_systems::math::{DVec2, Vec2};

use crate::Agent;

/// Labels that no agent has.
const SURE: [&str; 3] = ["total", "totals", "grand total"];
/// Words that may as well be in the name of an agent or of its type.
const DOUBTFUL: [&str; 5] = ["total", "totals", "sum", "mean", "average"];
/// More rows than this with such a word are of a type.
const MOST_SUMMARIES: usize = 4;
/// Metres by which a sum or a mean may be off, since it may be rounded to one decimal.
const ROUNDING: f64 = 0.051;

/// The rows whose first field makes them suspect.
#[derive(Default)]
pub(super) struct Totals {
    sure: Option<usize>,
    doubtful: Vec<usize>,
}

impl Totals {
    pub(super) fn note(&mut self, row: usize, label: &str) {
        if !label.starts_with(char::is_alphabetic) {
            return;
        }
        let label = label.to_lowercase();
        if SURE.contains(&label.trim_end_matches(':')) {
            self.sure.get_or_insert(row);
        } else if label.split([' ', ':']).any(|word| DOUBTFUL.contains(&word)) {
            self.doubtful.push(row);
        }
    }

    /// One of `agents` that is none.
    pub(super) fn find(&self, agents: &[Agent]) -> Option<usize> {
        let point = |agent: &Agent| Vec2::from(agent.position.xy()).as_dvec2();
        let summary = || {
            let first = *self.doubtful.first().filter(|_| self.doubtful.len() <= MOST_SUMMARIES)?;
            let sum: DVec2 = agents[..first].iter().map(point).sum();
            let is_made = |made: DVec2, row: usize| point(&agents[row]).abs_diff_eq(made, ROUNDING);
            let mut rows = self.doubtful.iter().copied().filter(|_| first > 0);
            rows.find(|&row| is_made(sum, row) || is_made(sum / first as f64, row))
        };
        self.sure.or_else(summary)
    }
}
