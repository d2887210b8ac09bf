//! Asking which agents are somewhere.

use super::sight::Viewpoint;
use super::{AgentSearch, Hit, Hits, Query};
use crate::{Result, Simulation};

/// The queries in one job of a batch.
const QUERIES_PER_CHUNK: usize = 256;

impl Simulation {
    /// Fills `hits` with the agents that a query finds, as they are now. The first query after a step sorts the agents, and
    /// later ones are far cheaper, also with spawns, despawns and other changes between them.
    pub fn query(&self, query: Query, hits: &mut Vec<Hit>) -> Result<()> {
        let set = self.runtime.workers.instruction_set;
        AgentSearch::new(set, &self.state.world, self.state.terrain()).answer(&query, hits)
    }

    /// As [`Self::query`] for many queries, on all threads. After an error `hits` is as it was.
    pub fn query_batch(
        &mut self,
        queries: impl IntoIterator<Item = Query>,
        hits: &mut Hits,
    ) -> Result<()> {
        let (workers, parts) = (&mut self.runtime.workers, &mut self.runtime.scratch.hits);
        let search =
            AgentSearch::new(workers.instruction_set, &self.state.world, self.state.terrain());
        let queries = queries.into_iter();
        let mut checked = Vec::with_capacity(queries.size_hint().0);
        for (index, query) in queries.enumerate() {
            let name_item =
                |error: crate::Error| error.about(format_args!("item {index} of the batch"));
            checked.push((search.check(&query).map_err(name_item)?, Viewpoint::of(&query)));
        }
        let answer = |queries: &[_], hits: &mut Hits| {
            hits.clear();
            for (query, viewpoint) in queries {
                search.append(query, *viewpoint, &mut hits.all);
                hits.ends.push(hits.all.len());
            }
        };
        if workers.scheduler.workers() == 1 || checked.len() <= QUERIES_PER_CHUNK {
            answer(&checked, hits);
            return Ok(());
        }
        parts.resize_with(checked.len().div_ceil(QUERIES_PER_CHUNK), Hits::default);
        let (work, mut phase) = (
            checked.chunks(QUERIES_PER_CHUNK).zip(&mut *parts),
            workers.scheduler.phase("queries"),
        );
        phase.job("queries", 200 * checked.len(), work, |(queries, part), _| answer(queries, part));
        phase.run();
        hits.clear();
        for part in parts {
            hits.ends.extend(part.ends.iter().map(|end| hits.all.len() + end));
            hits.all.extend_from_slice(&part.all);
        }
        Ok(())
    }
}
