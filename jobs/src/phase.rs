//! Jobs that run side by side.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use throng_profiling::{Span, Zone};

use crate::Executor;
use crate::scheduler::{Timings, Worker, lock};

/// Estimated nanoseconds of work below which waking other threads costs more than it saves.
const INLINE_BELOW_NANOS: usize = 60_000;

/// Takes the chunk with this index and works on it, with an arena for scratch.
type RunChunk<'a> = dyn Fn(usize, &Bump) + Sync + 'a;

struct Job<'a> {
    name: &'static str,
    /// The number of chunks in the jobs before this one.
    first_task: usize,
    run_chunk: &'a RunChunk<'a>,
    busy_nanos: AtomicU64,
}

/// A set of jobs over disjoint borrows. Nothing happens until [`Phase::run`].
#[must_use]
pub struct Phase<'a> {
    name: &'static str,
    start: Instant,
    executor: &'a dyn Executor,
    workers: &'a [Mutex<Worker>],
    chunk_lists: &'a Bump,
    timings: &'a mut Timings,
    jobs: ArenaVec<'a, Job<'a>>,
    tasks: usize,
    estimated_nanos: usize,
}

impl<'a> Phase<'a> {
    pub(crate) fn new(
        name: &'static str,
        executor: &'a dyn Executor,
        workers: &'a [Mutex<Worker>],
        chunk_lists: &'a Bump,
        timings: &'a mut Timings,
    ) -> Self {
        let (start, jobs) = (Instant::now(), ArenaVec::new_in(chunk_lists));
        Self {
            name,
            start,
            executor,
            workers,
            chunk_lists,
            timings,
            jobs,
            tasks: 0,
            estimated_nanos: 0,
        }
    }

    /// Adds a job that calls `work` on each of `chunks`, with an empty arena for scratch.
    ///
    /// `estimated_nanos` is a rough cost of the whole job; it only decides whether the phase is
    /// worth other threads. `work` is `Copy` because an arena runs no destructors.
    pub fn job<Chunk: Send + 'a>(
        &mut self,
        name: &'static str,
        estimated_nanos: usize,
        chunks: impl IntoIterator<Item = Chunk>,
        work: impl Fn(Chunk, &Bump) + Sync + Copy + 'a,
    ) {
        let cells = chunks.into_iter().map(|chunk| Mutex::new(Some(chunk)));
        let cells = ArenaVec::from_iter_in(cells, self.chunk_lists).into_bump_slice();
        if cells.is_empty() {
            return;
        }
        let run_chunk = self.chunk_lists.alloc(move |index: usize, arena: &Bump| {
            let chunk = lock(&cells[index]).take();
            work(chunk.expect("an executor runs each task once"), arena);
        });
        self.jobs.push(Job { name, first_task: self.tasks, run_chunk, busy_nanos: 0.into() });
        self.tasks += cells.len();
        self.estimated_nanos = self.estimated_nanos.saturating_add(estimated_nanos);
    }

    /// Runs every chunk of every job, then shares the phase's wall time among its jobs in
    /// proportion to the time that workers spent in each.
    pub fn run(self) {
        if self.jobs.is_empty() {
            return;
        }
        let _zone = Zone::enter(self.name);
        let (jobs, workers, tracing) = (&self.jobs[..], self.workers, self.timings.trace.is_some());
        let task = |index: usize, worker: usize| {
            let job = &jobs[jobs.partition_point(|job| job.first_task <= index) - 1];
            let own = &mut *lock(&workers[worker]);
            own.arena.reset();
            let (_zone, start) = (Zone::enter(job.name), Instant::now());
            (job.run_chunk)(index - job.first_task, &own.arena);
            let duration = start.elapsed();
            job.busy_nanos.fetch_add(duration.as_nanos() as u64, Ordering::Relaxed);
            if tracing {
                own.spans.push(Span { name: job.name, worker, start, duration });
            }
        };
        if workers.len() > 1 && self.estimated_nanos < INLINE_BELOW_NANOS {
            (0..self.tasks).for_each(|index| task(index, 0));
        } else {
            self.executor.run(self.tasks, &task);
        }

        let wall = self.timings.end_span(self.name, self.start);
        let busy = |job: &Job<'_>| job.busy_nanos.load(Ordering::Relaxed).max(1) as f64;
        let all_busy: f64 = jobs.iter().map(busy).sum();
        for job in jobs {
            self.timings.times.add(job.name, wall.mul_f64(busy(job) / all_busy));
        }
        if let Some(trace) = &mut self.timings.trace {
            workers.iter().for_each(|worker| trace.add_spans(lock(worker).spans.drain(..)));
        }
    }
}
