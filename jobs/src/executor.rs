//! The one seam between the engine and threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};

use crossbeam::utils::CachePadded;

/// The most ranges that the tasks are divided into. Any further workers share these ranges.
const MAX_RANGES: usize = 32;

/// Runs numbered tasks, in any order and on any threads.
pub trait Executor: Send {
    /// How many tasks may run at once; at least 1.
    fn workers(&self) -> usize;

    /// Calls `task(index, worker)` once for each index below `count` and returns when all are
    /// done. `worker` is below [`Self::workers`] and differs between calls that overlap in time.
    fn run(&self, count: usize, task: &(dyn Fn(usize, usize) + Sync));
}

/// Runs tasks in order on the calling thread.
pub struct SerialExecutor;

impl Executor for SerialExecutor {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, count: usize, task: &(dyn Fn(usize, usize) + Sync)) {
        (0..count).for_each(|index| task(index, 0));
    }
}

/// Runs tasks last to first on the calling thread, to expose results that depend on their order.
pub struct ReverseExecutor;

impl Executor for ReverseExecutor {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, count: usize, task: &(dyn Fn(usize, usize) + Sync)) {
        (0..count).rev().for_each(|index| task(index, 0));
    }
}

/// Runs tasks on the calling thread and a rayon pool of its own.
pub struct RayonExecutor {
    pool: rayon::ThreadPool,
    /// Declared after the pool, whose drop tells the threads to end.
    _threads: Threads,
}

/// Joins the threads when dropped, so that a host may then unload the library.
struct Threads(Vec<JoinHandle<()>>);

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl RayonExecutor {
    /// Starts `workers - 1` threads, and at least one; the caller of `run` is the other worker.
    pub fn new(workers: usize) -> Result<Self, rayon::ThreadPoolBuildError> {
        let mut threads = Threads(Vec::new());
        let spawn = |worker: rayon::ThreadBuilder| {
            let name = format!("throng worker {}", worker.index() + 1);
            threads.0.push(thread::Builder::new().name(name.clone()).spawn(move || {
                throng_profiling::name_thread(&name);
                worker.run();
            })?);
            Ok(())
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(workers.max(2) - 1)
            .spawn_handler(spawn)
            .build()?;
        // A starting worker takes process-wide locks, which a fork at that moment would leave taken
        // in the child.
        pool.broadcast(|_| ());
        Ok(Self { pool, _threads: threads })
    }
}

impl Executor for RayonExecutor {
    fn workers(&self) -> usize {
        self.pool.current_num_threads() + 1
    }

    fn run(&self, count: usize, task: &(dyn Fn(usize, usize) + Sync)) {
        // Each worker takes its own range of tasks, since adjoining tasks share memory, and then
        // steals from the other ranges. The caller starts at once instead of sleeping while the
        // pool wakes.
        let ranges = self.workers().min(count).min(MAX_RANGES);
        let taken = [const { CachePadded::new(AtomicUsize::new(0)) }; MAX_RANGES];
        let drain = &|worker: usize| {
            for range in (worker..worker + ranges).map(|range| range % ranges) {
                let (first, end) = (range * count / ranges, (range + 1) * count / ranges);
                loop {
                    let index = first + taken[range].fetch_add(1, Ordering::Relaxed);
                    if index >= end {
                        break;
                    }
                    task(index, worker);
                }
            }
        };
        self.pool.in_place_scope(|scope| {
            for worker in 1..self.workers().min(count) {
                scope.spawn(move |_| drain(worker));
            }
            drain(0);
        });
    }
}
