//! The threads that run the chunks of a step.

use std::num::NonZero;

use bumpalo::Bump;
use throng_jobs::{RayonExecutor, ReverseExecutor, Scheduler, SerialExecutor};
use throng_systems::math::InstructionSet;

use super::executor::HostExecutor;
use super::limits::check_whole;
use crate::{Error, ErrorKind, Result};

const MAX_THREADS: usize = 1024;

/// How the chunks of a tick are run. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// On [`Settings::threads`](crate::Settings::threads) threads.
    #[default]
    Parallel,
    /// In order, on the thread that steps.
    Serial,
    /// Last to first, on the thread that steps: a test that nothing depends on their order.
    Reversed,
}

/// The user's choice of threads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Threads {
    /// `None` for one per core.
    pub(crate) count: Option<usize>,
    /// The host's job system, in place of threads of our own.
    pub(crate) executor: Option<HostExecutor>,
    pub(crate) schedule: Schedule,
}

impl Threads {
    /// Starts the threads, or wraps the host's executor.
    pub(crate) fn start(&self) -> Result<Box<dyn throng_jobs::Executor>> {
        if let Some(host) =
            self.executor.as_ref().filter(|_| matches!(self.schedule, Schedule::Parallel))
        {
            check_whole("the executor's workers", host.workers, 1..=MAX_THREADS)?;
            return Ok(Box::new(host.clone()));
        }
        let cores =
            || std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        let threads = check_whole("threads", self.count.unwrap_or_else(cores), 1..=MAX_THREADS)?;
        Ok(match self.schedule {
            Schedule::Reversed => Box::new(ReverseExecutor),
            Schedule::Parallel if threads > 1 => {
                Box::new(RayonExecutor::new(threads).map_err(|cause| {
                    Error::new(ErrorKind::Io, format!("cannot start {threads} threads: {cause}"))
                })?)
            }
            _ => Box::new(SerialExecutor),
        })
    }
}

/// The threads, instruction set and memory that every stage runs with. None of them affects the
/// result.
pub(crate) struct Workers {
    pub(crate) scheduler: Scheduler,
    pub(crate) instruction_set: InstructionSet,
    /// Memory for lists that last one stage.
    pub(crate) arena: Bump,
}
