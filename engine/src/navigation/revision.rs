//! The edits that agents have yet to take account of.
//!
//! Those near an edit react in the next step. The others' paths are checked in a *sweep*, which in a large crowd takes
//! some steps. Those who may merely have a better way then search a few at a time.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use throng_systems::decide::BLOCK;

use super::edits::Edit;
use crate::AgentId;

/// Every path is tested against every edit of a sweep, so beyond so many the nearest are merged.
const MAX_EDITS: usize = 16;
/// A sweep checks about so many agents in a step, and takes at most so many steps.
const AGENTS_PER_STEP: usize = 2048;
const MAX_STEPS: usize = 8;
/// Searches for a better way begin only while all searches take less than this share of the budget.
const IMPROVING_SHARE: i64 = 8;
/// The units of work that such a search is reckoned at.
const SEARCH_WORK: i64 = 1500;

/// The part of a sweep for one step: every `parts`-th block of slots. Squads thus stay together, and can share a search.
#[derive(Clone, Copy, Default, Hash, Serialize, Deserialize)]
pub(super) struct Turn {
    part: u32,
    parts: u32,
}

impl Turn {
    #[inline]
    pub(super) fn includes(self, agent: AgentId) -> bool {
        (agent.slot / BLOCK as u32) & (self.parts - 1) == self.part
    }
}

#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Revision {
    /// Those since the last step.
    pub(super) new: Vec<Edit>,
    /// Those for the next sweep, and those of the one under way.
    waiting: Vec<Edit>,
    pub(super) swept: Vec<Edit>,
    pub(super) turn: Turn,
    /// The agents that may have a better way, in the order in which they will search.
    pub(crate) hopefuls: VecDeque<AgentId>,
    /// The units of work that searches have taken beyond their share.
    debt: i64,
}

fn add_to(edits: &mut Vec<Edit>, edit: Edit) {
    let growth = |other: &Edit| {
        let size = |edit: Edit| (edit.bounds.1 - edit.bounds.0).element_sum();
        size(other.merged(edit)) - size(*other)
    };
    match edits.len() < MAX_EDITS {
        true => edits.push(edit),
        false => edits
            .iter_mut()
            .min_by(|a, b| growth(a).total_cmp(&growth(b)))
            .into_iter()
            .for_each(|nearest| *nearest = nearest.merged(edit)),
    }
}

impl Revision {
    pub(crate) fn add(&mut self, edit: Edit) {
        add_to(&mut self.new, edit);
    }

    /// Adds an edit that even those near it heed only in their turn.
    pub(super) fn add_for_sweep(&mut self, edit: Edit) {
        add_to(&mut self.waiting, edit);
    }

    /// All that some agent has yet to take account of.
    pub(crate) fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.swept.iter().chain(&self.waiting).chain(&self.new)
    }

    /// Starts a sweep over so many `agents` unless one is under way.
    pub(super) fn begin_step(&mut self, agents: usize) {
        self.new.iter().for_each(|&edit| add_to(&mut self.waiting, edit));
        if self.swept.is_empty() {
            std::mem::swap(&mut self.swept, &mut self.waiting);
            self.turn = Turn {
                part: 0,
                parts: agents.div_ceil(AGENTS_PER_STEP).next_power_of_two().min(MAX_STEPS) as u32,
            };
        }
    }

    pub(super) fn end_step(&mut self) {
        self.new.clear();
        self.turn.part += 1;
        if self.turn.part >= self.turn.parts {
            self.swept.clear();
        }
    }

    /// Records the `work` of a step's searches, which had so much `budget`.
    pub(super) fn spend(&mut self, work: i64, budget: i64) {
        self.debt = if self.hopefuls.is_empty() { 0 } else { (self.debt + work).min(2 * budget) };
    }

    /// The hopefuls whose turn it is to search in a step with so much `budget`.
    pub(super) fn take_hopefuls(&mut self, budget: i64) -> impl Iterator<Item = AgentId> {
        self.debt = (self.debt - (budget / IMPROVING_SHARE).max(1)).max(0);
        let count = if self.debt > 0 { 0 } else { (budget / 2 / SEARCH_WORK).max(1) as usize };
        self.hopefuls.drain(..count.min(self.hopefuls.len()))
    }
}
