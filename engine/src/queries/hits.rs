//! The answers to queries.

use crate::AgentId;

/// An agent that a [`Query`](crate::Query) has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The agent.
    pub agent: AgentId,
    /// Metres from the query's place to the agent's centre, or along a ray or a sweep to its body.
    pub distance: f32,
}

/// The answers to a batch of queries, one after another in one list. Its memory is reused from batch to batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hits {
    pub(super) all: Vec<Hit>,
    pub(super) ends: Vec<usize>,
}

impl Hits {
    /// The hits of all queries.
    pub fn all(&self) -> &[Hit] {
        &self.all
    }

    /// For each query, where its hits end in [`Self::all`]. They begin where those of the query before end.
    pub fn ends(&self) -> &[usize] {
        &self.ends
    }

    /// The hits of the query at `index` of the batch; `None` if there were fewer queries.
    pub fn get(&self, index: usize) -> Option<&[Hit]> {
        let end = *self.ends.get(index)?;
        Some(&self.all[index.checked_sub(1).map_or(0, |last| self.ends[last])..end])
    }

    /// The hits of each query in turn.
    pub fn iter(&self) -> impl Iterator<Item = &[Hit]> {
        (0..self.ends.len()).filter_map(|index| self.get(index))
    }

    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.ends.clear();
    }
}
