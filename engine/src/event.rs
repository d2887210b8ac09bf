//! What a step tells the host.

use std::time::Duration;

use throng_profiling::StageTimes;

use crate::{AgentId, Error, SpawnTicket};

/// Something that happened in the last step. The order of events is deterministic.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// An agent reached its goal. Each order gives at most one.
    #[non_exhaustive]
    Arrived {
        /// Who.
        agent: AgentId,
        /// Where it stood.
        position: [f32; 2],
        /// Whether its crowd leaves on arrival, so that the agent is now gone.
        left: bool,
    },
    /// No path leads to an agent's goal; it stands still.
    #[non_exhaustive]
    Unreachable {
        /// Who.
        agent: AgentId,
    },
    /// An agent has made no headway for some seconds. It keeps trying.
    #[non_exhaustive]
    Blocked {
        /// Who.
        agent: AgentId,
    },
    /// A [`Remote::spawn`](crate::Remote::spawn) was carried out.
    #[non_exhaustive]
    Spawned {
        /// What the call returned.
        ticket: SpawnTicket,
        /// The new agent.
        agent: AgentId,
    },
    /// A command from a [`Remote`](crate::Remote) was refused and changed nothing.
    #[non_exhaustive]
    Rejected {
        /// Set if the command was a spawn.
        ticket: Option<SpawnTicket>,
        /// Set if the command was about an agent.
        agent: Option<AgentId>,
        /// Why.
        error: Error,
    },
}

/// Counts and timings of one step.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StepReport {
    /// Steps taken so far, this one included.
    pub tick: u64,
    /// Living agents after the step.
    pub agents: usize,
    /// Path requests still queued.
    pub pending_paths: usize,
    /// The whole step by the wall clock.
    pub duration: Duration,
    pub(crate) stages: StageTimes,
}

impl StepReport {
    /// The wall time of each stage that had work, in the order of the tick. Stages that ran side
    /// by side share their time in proportion to their work. The names are for people to read,
    /// and the set of them grows with the engine.
    pub fn stages(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.stages.as_slice().iter().copied()
    }
}
