//! The handle that a host holds: making a simulation and stepping it. Each feature adds its methods in its own `api`.

use std::io::Write;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::{fmt, panic};

use throng_jobs::{Mailbox, Scheduler};

use crate::command::Command;
use crate::core::Workers;
use crate::saves::RecordedState;
use crate::state::State;
use crate::tick::Runtime;
use crate::{Error, ErrorKind, Event, Remote, Result, Settings, Simd, StepReport};

/// A world of agents. A call that returns an error has changed nothing.
pub struct Simulation {
    pub(crate) state: RecordedState,
    pub(crate) runtime: Runtime,
    /// The panic that interrupted a step. The state is then unfit for another step.
    pub(crate) failure: Option<Error>,
    /// Shared with this simulation's snapshots, to tell them from the snapshots of other
    /// simulations.
    pub(crate) identity: Arc<()>,
    /// False if the last save that was loaded had no usable resume part.
    pub(crate) was_loaded_exactly: bool,
    pub(crate) note: std::sync::Arc<str>,
    simd: Simd,
    remote: Remote,
}

impl Simulation {
    /// Makes a simulation without agents.
    pub fn new(settings: Settings) -> Result<Self> {
        let state = State::new(&settings)?;
        let (simd, instruction_set) = settings.simd.resolve()?;
        let mailbox = Mailbox::default();
        let remote = Remote::new(&mailbox);
        let runtime = Runtime {
            workers: Workers {
                scheduler: Scheduler::new(settings.threads.start()?),
                instruction_set,
                arena: Default::default(),
            },
            scratch: Default::default(),
            mailbox,
            systems: Vec::new(),
            ray_test: None,
            events: Vec::new(),
            report: StepReport::default(),
        };
        Ok(Self {
            state: RecordedState::new(state),
            runtime,
            failure: None,
            identity: Arc::default(),
            was_loaded_exactly: true,
            note: Default::default(),
            simd,
            remote,
        })
    }

    /// A handle by which other threads send commands.
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Advances the world by [`Self::dt`]. A panic in the host's code, on whichever thread, gives [`ErrorKind::Panicked`].
    pub fn step(&mut self) -> Result<&StepReport> {
        self.check_not_panicked()?;
        self.step_with(self.runtime.mailbox.take_waiting())?;
        Ok(&self.runtime.report)
    }

    /// Takes one step that begins with `commands`, and remembers a panic in it.
    pub(crate) fn step_with(&mut self, commands: Vec<Command>) -> Result<()> {
        self.check_not_panicked()?;
        let (number, runtime) = (self.tick() + 1, &mut self.runtime);
        let step =
            |state: &mut State, commands| catch_panic(number, || runtime.step(state, commands));
        // A recording also runs the host's code, to save its components.
        let done = catch_panic(number, || self.state.step(commands, step)).flatten();
        self.failure = done.clone().err().filter(|error| error.kind() == ErrorKind::Panicked);
        done
    }

    /// Fails if a panic has left the state unfit to step or save.
    pub(crate) fn check_not_panicked(&self) -> Result<()> {
        if self.failure.is_none() && self.state.trees.is_halting {
            return Err(panicked("a leaf has panicked as it was halted"));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// What happened in the last step. The next step replaces it.
    pub fn events(&self) -> &[Event] {
        &self.runtime.events
    }

    /// The report of the last step.
    pub fn report(&self) -> &StepReport {
        &self.runtime.report
    }

    /// The number of threads that work on a step.
    pub fn threads(&self) -> usize {
        self.runtime.workers.scheduler.workers()
    }

    /// The instruction set in use; never [`Simd::Auto`].
    pub fn simd(&self) -> Simd {
        self.simd
    }

    /// Frees the memory that only makes steps fast. The next step is slower, and no result changes.
    pub fn release_scratch(&mut self) {
        self.runtime.scratch = Default::default();
        self.runtime.workers.arena = Default::default();
        self.runtime.workers.scheduler.release_scratch();
        self.state.unlogged().release_scratch();
    }

    /// Records every stage and chunk from now on, at 64 bytes or less each, until
    /// [`Self::finish_trace`].
    pub fn start_trace(&mut self) {
        self.runtime.workers.scheduler.start_trace();
    }

    /// Ends the recording and writes it as a Chrome trace, which Perfetto opens.
    pub fn finish_trace(&mut self, out: impl Write) -> Result<()> {
        let trace = self.runtime.workers.scheduler.trace();
        let trace = trace
            .ok_or_else(|| Error::invalid("no trace is being recorded; call start_trace first"))?;
        trace.write_json(out).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot write the trace: {cause}"))
        })?;
        self.runtime.workers.scheduler.end_trace();
        Ok(())
    }
}

fn panicked(cause: &str) -> Error {
    Error::new(ErrorKind::Panicked, format!("{cause}; restore a snapshot or load a save to go on"))
}

/// Runs `work` as part of step `number`, and turns a panic into an error.
fn catch_panic<T>(number: u64, work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("without a message");
        panicked(&format!("step {number} broke off with a panic ({text})"))
    })
}

const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<Simulation>();
    is_send::<crate::Snapshot>();
};

impl fmt::Debug for Simulation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Simulation");
        fields
            .field("tick", &self.tick())
            .field("agents", &self.agent_count())
            .finish_non_exhaustive()
    }
}
