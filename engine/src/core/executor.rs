//! The host's own job system in place of Throng's threads.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, panic};

/// A job system that runs the work of a step. Results do not depend on how it schedules the work.
pub trait Executor: Send + Sync + 'static {
    /// How many tasks it can run at once, from 1 to 1,024. It is asked once.
    fn workers(&self) -> usize;

    /// Calls `task` with each number below `tasks`, on any threads and in any order, and returns when all calls have.
    ///
    /// There are no more tasks than workers. They share out the work among themselves, never wait for one another and
    /// never unwind, so the calling thread may run some or all of them.
    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync));
}

impl<E: Executor + ?Sized> Executor for Arc<E> {
    fn workers(&self) -> usize {
        (**self).workers()
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        (**self).run(tasks, task);
    }
}

/// A host's executor, as the scheduler sees it.
#[derive(Clone)]
pub(crate) struct HostExecutor {
    executor: Arc<dyn Executor>,
    pub(crate) workers: usize,
}

impl HostExecutor {
    pub(crate) fn new(executor: impl Executor) -> Self {
        Self { workers: executor.workers(), executor: Arc::new(executor) }
    }
}

impl throng_jobs::Executor for HostExecutor {
    fn workers(&self) -> usize {
        self.workers
    }

    fn run(&self, count: usize, task: &(dyn Fn(usize, usize) + Sync)) {
        let (next, failure) = (AtomicUsize::new(0), Mutex::new(None));
        let drain = |worker: usize| {
            let work = || {
                std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                    .take_while(|&index| index < count)
                    .for_each(|index| task(index, worker % self.workers))
            };
            // A panic must not reach the host's threads, which may not survive one.
            if let Err(cause) = panic::catch_unwind(AssertUnwindSafe(work)) {
                failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(cause);
            }
        };
        if count.min(self.workers) > 1 {
            self.executor.run(count.min(self.workers), &drain);
        }
        // Runs a single chunk, or any chunks that the executor left undone.
        drain(0);
        if let Some(cause) = failure.into_inner().unwrap_or_else(PoisonError::into_inner) {
            panic::resume_unwind(cause);
        }
    }
}

impl fmt::Debug for HostExecutor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Executor").field("workers", &self.workers).finish_non_exhaustive()
    }
}
