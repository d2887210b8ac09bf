//! The owner of the executor, the arenas and the timings.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bumpalo::Bump;
use throng_profiling::{Plot, Span, StageTimes, Trace, Zone};

use crate::{Executor, Phase};

/// What one worker owns. Aligned so that two workers never share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Worker {
    pub(crate) arena: Bump,
    pub(crate) spans: Vec<Span>,
}

/// The stage times of this tick and, on request, a trace of all ticks.
#[derive(Default)]
pub(crate) struct Timings {
    pub(crate) times: StageTimes,
    pub(crate) trace: Option<Trace>,
}

impl Timings {
    /// Ends a span of the calling thread that began at `start`: adds it to any trace, and returns
    /// its duration.
    pub(crate) fn end_span(&mut self, name: &'static str, start: Instant) -> Duration {
        let duration = start.elapsed();
        if let Some(trace) = &mut self.trace {
            trace.add_spans([Span { name, worker: 0, start, duration }]);
        }
        duration
    }
}

/// Runs phases one after another and times them.
pub struct Scheduler {
    executor: Box<dyn Executor>,
    workers: Vec<Mutex<Worker>>,
    /// Holds the chunk lists of the current phase.
    chunk_lists: Bump,
    timings: Timings,
    tick_start: Instant,
}

/// Locks a mutex and ignores poison: a panic in a chunk leaves only scratch behind a lock.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Scheduler {
    /// A scheduler with one arena for each of the executor's workers.
    pub fn new(executor: Box<dyn Executor>) -> Self {
        Self {
            workers: (0..executor.workers()).map(|_| Mutex::default()).collect(),
            executor,
            chunk_lists: Bump::new(),
            timings: Timings::default(),
            tick_start: Instant::now(),
        }
    }

    /// How many chunks may run at once.
    pub fn workers(&self) -> usize {
        self.workers.len()
    }

    /// Starts the clock of a new tick.
    pub fn begin_tick(&mut self) {
        self.timings.times.clear();
        self.tick_start = Instant::now();
    }

    /// Marks the frame and returns the tick's wall time.
    pub fn end_tick(&mut self) -> Duration {
        throng_profiling::frame_mark();
        self.timings.end_span("tick", self.tick_start)
    }

    /// Opens a phase to add jobs to.
    pub fn phase(&mut self, name: &'static str) -> Phase<'_> {
        self.chunk_lists.reset();
        Phase::new(name, &*self.executor, &self.workers, &self.chunk_lists, &mut self.timings)
    }

    /// Runs `work` on this thread as part of the stage `name`.
    pub fn serial<R>(&mut self, name: &'static str, work: impl FnOnce() -> R) -> R {
        let (_zone, start) = (Zone::enter(name), Instant::now());
        let result = work();
        let duration = self.timings.end_span(name, start);
        self.timings.times.add(name, duration);
        result
    }

    /// Samples a plot for Tracy and the trace.
    pub fn plot(&mut self, plot: Plot, value: usize) {
        throng_profiling::plot(plot, value as f64);
        if let Some(trace) = &mut self.timings.trace {
            trace.add_sample(plot, value as f64);
        }
    }

    /// Puts the stage times since [`Self::begin_tick`] into `times`, whose old memory is reused.
    pub fn swap_stage_times(&mut self, times: &mut StageTimes) {
        std::mem::swap(&mut self.timings.times, times);
    }

    /// The memory that all arenas hold.
    pub fn arena_bytes(&self) -> usize {
        let of_workers = self.workers.iter().map(|worker| lock(worker).arena.allocated_bytes());
        self.chunk_lists.allocated_bytes() + of_workers.sum::<usize>()
    }

    /// Frees the arenas.
    pub fn release_scratch(&mut self) {
        self.chunk_lists = Bump::new();
        self.workers.fill_with(Mutex::default);
    }

    /// Records every phase and chunk from now on.
    pub fn start_trace(&mut self) {
        self.timings.trace = Some(Trace::begin());
    }

    /// The trace so far, if one was started.
    pub fn trace(&self) -> Option<&Trace> {
        self.timings.trace.as_ref()
    }

    /// Ends the recording and frees it.
    pub fn end_trace(&mut self) {
        self.timings.trace = None;
    }
}
