//! Asking which agents are somewhere.

use bytemuck::CheckedBitPattern;
use throng::{Hit, Hits, Query};

use crate::failure::{Result, guard};
use crate::handle::HandleState;
use crate::pointers::{In, Out};
use crate::types::{Builder, agent_id, enum_from_u32, optional_agent};
use crate::{ThrongAgentId, ThrongBool, ThrongResult, ThrongSimulation, ThrongVec3};

/// Which agents a query asks for.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum ThrongShape {
    /// Those whose centres are within `radius` of `from`.
    Within = 0,
    /// The `limit` whose centres are nearest to `from`, however far off.
    Nearest = 1,
    /// Those whose centres are in the box between the corners `from` and `to`, as seen from above.
    Box = 2,
    /// Those whose centres are within `radius` of `from`, and in a cone of `angle` round the direction `to`.
    Cone = 3,
    /// Those whose bodies come within `radius` of the line from `from` to `to`. With 0 it is a ray.
    Sweep = 4,
}

/// A question about which agents are somewhere. On a level or in the air, a place whose z is not NAN
/// counts heights too.
#[repr(C)]
pub struct ThrongQuery {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The kind of query, as a `ThrongShape`, which says what the next four fields mean.
    pub shape: u32,
    /// The centre, the first corner, the apex or the start.
    pub from: ThrongVec3,
    /// The opposite corner, the direction or the end.
    pub to: ThrongVec3,
    /// In metres.
    pub radius: f32,
    /// The whole angle of a cone, in degrees.
    pub angle: f32,
    /// An agent to leave out, such as the one who asks.
    pub ignored: ThrongAgentId,
    /// A bit for each team to find; by default all.
    pub teams: u32,
    /// The most agents to find, which are the nearest; by default all.
    pub limit: u32,
    /// Whether to leave out those behind walls, floors and closed obstacles.
    pub in_sight: ThrongBool,
    /// Whether to find only those whose z is between `low` and `high`.
    pub has_heights: ThrongBool,
    /// The lowest z.
    pub low: f32,
    /// The highest z.
    pub high: f32,
}

impl ThrongQuery {
    pub(crate) fn convert(&self) -> Result<Query> {
        let (from, to) = (self.from.place(), self.to.place());
        let query = match enum_from_u32("shape", self.shape)? {
            ThrongShape::Within => Query::within(from, self.radius),
            ThrongShape::Nearest => Query::nearest(from, usize::MAX),
            ThrongShape::Box => Query::in_box(from.xy(), to.xy()),
            ThrongShape::Cone => Query::in_cone(from, to.xy(), self.angle, self.radius),
            ThrongShape::Sweep => Query::sweep(from, to, self.radius),
        };
        Ok(query
            .if_some(optional_agent(self.ignored)?, Query::except)
            .unless_zero(self.teams, Query::team_mask)
            .unless_zero(self.limit as usize, Query::limit)
            .unless_zero(self.in_sight, |query, _| query.in_sight())
            .unless_zero(self.has_heights, |query, _| query.heights(self.low, self.high)))
    }
}

/// The answers to a batch of queries, one after another. Each lists its agents nearest first. The lists
/// belong to the simulation, and are valid until its next query.
#[repr(C)]
pub struct ThrongHits {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Always 0.
    pub reserved: u32,
    /// The length of `agents` and of `distances`.
    pub count: usize,
    /// The hits of query `i` are those from `offsets[i]` up to `offsets[i + 1]`.
    pub offsets: *const usize,
    /// The agents that were found.
    pub agents: *const ThrongAgentId,
    /// Metres from the query's place to each centre, or along a sweep to each body.
    pub distances: *const f32,
}

/// The memory of the last answers, which the next ones use again.
#[derive(Default)]
pub(crate) struct Answers {
    batch: Hits,
    pub(crate) single: Vec<Hit>,
    pub(crate) lists: HitLists,
}

#[derive(Default)]
pub(crate) struct HitLists {
    offsets: Vec<usize>,
    agents: Vec<ThrongAgentId>,
    distances: Vec<f32>,
}

impl HitLists {
    pub(crate) fn of(&mut self, hits: &[Hit], ends: &[usize]) -> ThrongHits {
        let Self { offsets, agents, distances } = self;
        offsets.clear();
        offsets.push(0);
        offsets.extend_from_slice(ends);
        agents.clear();
        agents.extend(hits.iter().map(|hit| agent_id(hit.agent)));
        distances.clear();
        distances.extend(hits.iter().map(|hit| hit.distance));
        ThrongHits {
            size: 0,
            reserved: 0,
            count: agents.len(),
            offsets: offsets.as_ptr(),
            agents: agents.as_ptr(),
            distances: distances.as_ptr(),
        }
    }
}

/// Answers `count` queries about the agents as they are now, on all threads.
#[unsafe(no_mangle)]
pub extern "C" fn throng_query(
    simulation: Out<ThrongSimulation>,
    queries: In<ThrongQuery>,
    count: usize,
    mut hits: Out<ThrongHits>,
) -> ThrongResult {
    guard(|| {
        let HandleState { simulation, answers, .. } = &mut *simulation.lock()?;
        let queries = queries.convert_all("queries", count, ThrongQuery::convert)?;
        simulation.query_batch(queries, &mut answers.batch)?;
        hits.write("hits", answers.lists.of(answers.batch.all(), answers.batch.ends()))
    })
}
