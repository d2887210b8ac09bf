//! The status that a tick of a node returns.

use std::ops::BitOrAssign;

/// A node's status for one agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The node has done its job.
    Success,
    /// The node cannot do its job.
    Failure,
    /// The node needs more ticks.
    Running,
    /// The node counts as if it were not there.
    Skipped,
}

/// A node's status for a set of agents, as one mask per status. An agent that was ticked and is in no mask is
/// still running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatusMasks {
    /// The agents for which it succeeded.
    pub success: u64,
    /// The agents for which it failed.
    pub failure: u64,
    /// The agents for which it was skipped.
    pub skipped: u64,
}

impl StatusMasks {
    /// One status for all of `agents`.
    #[inline]
    pub fn all(status: Status, agents: u64) -> Self {
        let of = |wanted| if status == wanted { agents } else { 0 };
        Self {
            success: of(Status::Success),
            failure: of(Status::Failure),
            skipped: of(Status::Skipped),
        }
    }

    /// Success for the `agents` that are in `holds`, and failure for the rest.
    #[inline]
    pub fn from_condition(agents: u64, holds: u64) -> Self {
        Self { success: agents & holds, failure: agents & !holds, skipped: 0 }
    }

    /// The status of the agent in `lane`.
    pub fn status(self, lane: usize) -> Status {
        match [self.success, self.failure, self.skipped].map(|mask| mask >> lane & 1 == 1) {
            [true, ..] => Status::Success,
            [_, true, _] => Status::Failure,
            [.., true] => Status::Skipped,
            _ => Status::Running,
        }
    }

    /// The agents that succeeded or failed.
    #[inline]
    pub fn finished(self) -> u64 {
        self.success | self.failure
    }

    /// The agents that succeeded, failed or were skipped.
    #[inline]
    pub fn ended(self) -> u64 {
        self.finished() | self.skipped
    }

    #[inline]
    pub(super) fn swapped_if(self, swap: bool) -> Self {
        if swap { Self { success: self.failure, failure: self.success, ..self } } else { self }
    }
}

impl BitOrAssign for StatusMasks {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.success |= other.success;
        self.failure |= other.failure;
        self.skipped |= other.skipped;
    }
}
