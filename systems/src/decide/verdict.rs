//! What a tick of a node comes to.

use std::ops::BitOrAssign;

/// What a node gives one agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It has done its job.
    Success,
    /// It cannot.
    Failure,
    /// It needs more ticks.
    Running,
    /// It counts as if it were not there.
    Skipped,
}

/// How a node ended for a set of agents. Those in no mask are still running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// The agents for which it succeeded.
    pub success: u64,
    /// The agents for which it failed.
    pub failure: u64,
    /// The agents for which it was skipped.
    pub skipped: u64,
}

impl Verdict {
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

    /// Success for those of `agents` in `holds`, failure for the rest.
    #[inline]
    pub fn of_condition(agents: u64, holds: u64) -> Self {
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

    /// Those that succeeded or failed.
    #[inline]
    pub fn finished(self) -> u64 {
        self.success | self.failure
    }

    /// Those that are not running.
    #[inline]
    pub fn ended(self) -> u64 {
        self.finished() | self.skipped
    }

    #[inline]
    pub(super) fn swapped_if(self, swap: bool) -> Self {
        if swap { Self { success: self.failure, failure: self.success, ..self } } else { self }
    }
}

impl BitOrAssign for Verdict {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.success |= other.success;
        self.failure |= other.failure;
        self.skipped |= other.skipped;
    }
}
