//! The class `Simulation`: making one, sharing it between threads and stepping it. Its other methods
//! are in the files of their subjects.

use std::time::{Duration, Instant};
use std::{mem, process};

use parking_lot::{Mutex, MutexGuard};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use throng::{Event, Settings, Simd};

use crate::arguments::{Integer, optional_whole, whole};
use crate::error::{Failure, Fallible, guarded};
use crate::events::warn_of_failures;

/// How long steps run between two checks for Ctrl-C. Each check may wait 5 ms for the GIL.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// The settings that affect speed but not results.
#[derive(Clone, Copy)]
pub(crate) struct Hardware {
    /// `None` for one per core.
    pub(crate) threads: Option<usize>,
    simd: Simd,
}

impl Hardware {
    pub(crate) fn new(threads: Option<Integer>, simd: &str) -> Fallible<Self> {
        Ok(Self { threads: optional_whole("threads", threads)?, simd: simd.parse()? })
    }

    pub(crate) fn apply(self, settings: Settings) -> Settings {
        self.threads.into_iter().fold(settings.simd(self.simd), Settings::threads)
    }
}

/// What the lock of a [`Simulation`] guards.
pub(crate) struct World {
    pub(crate) engine: throng::Simulation,
    /// The events of all steps of the last call of `step`, each with its tick.
    pub(crate) events: Vec<(u64, Event)>,
}

impl World {
    /// Takes one step, and adds its events to those that are kept.
    pub(crate) fn step(&mut self) -> Fallible<()> {
        let tick = self.engine.step()?.tick;
        self.events.extend(self.engine.events().iter().map(|event| (tick, event.clone())));
        Ok(())
    }
}

/// A world of agents, in metres and seconds. A call that raises an error has changed nothing.
///
/// The constructor gives open ground without agents. `Scene.start` gives any other.
#[pyclass(frozen, module = "throng")]
pub(crate) struct Simulation {
    /// No Python code may run while this is locked, or a signal handler that uses the simulation would
    /// wait for ever.
    world: Mutex<World>,
    pub(crate) hardware: Hardware,
    /// The id of the process that has the simulation's worker threads, if there are any.
    owner_process: Option<u32>,
}

impl Simulation {
    pub(crate) fn wrap(engine: throng::Simulation, hardware: Hardware) -> Self {
        let owner_process = (engine.threads() > 1).then(process::id);
        Self { world: Mutex::new(World { engine, events: Vec::new() }), hardware, owner_process }
    }

    /// Does brief work. The GIL is kept, since taking it back may take longer than the work.
    pub(crate) fn with<T>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut World) -> Fallible<T>,
    ) -> Fallible<T> {
        let mut world = self.world.lock_py_attached(py);
        guarded(|| work(&mut world))
    }

    /// Does long work, with the GIL released.
    pub(crate) fn detached<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut World) -> Fallible<T> + Send,
    ) -> Fallible<T> {
        py.detach(|| {
            let mut world = self.world.lock();
            let result = guarded(|| work(&mut world));
            // A long `step` would otherwise take the lock back before a waiting thread has woken.
            MutexGuard::unlock_fair(world);
            result
        })
    }

    /// Whether this process is a fork, which has none of the worker threads and would wait for them for
    /// ever.
    fn has_lost_threads(&self) -> bool {
        self.owner_process.is_some_and(|owner_process| owner_process != process::id())
    }

    pub(crate) fn check_can_step(&self) -> Fallible<()> {
        if self.has_lost_threads() {
            return Err(Failure::unsupported(
                "this simulation's threads were lost when the process forked; \
                 step a copy.copy() of it, or start it with threads=1",
            ));
        }
        Ok(())
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        // Dropping an engine waits for its threads.
        if self.has_lost_threads()
            && let Ok(placeholder) = throng::Simulation::new(Settings::default().threads(1))
        {
            mem::forget(mem::replace(&mut self.world.get_mut().engine, placeholder));
        }
    }
}

#[pymethods]
impl Simulation {
    #[new]
    #[pyo3(signature = (*, dt=None, seed=None, threads=None, simd="auto"))]
    fn new(
        dt: Option<f32>,
        seed: Option<Integer>,
        threads: Option<Integer>,
        simd: &str,
    ) -> Fallible<Self> {
        let hardware = Hardware::new(threads, simd)?;
        let settings = dt.into_iter().fold(hardware.apply(Settings::default()), Settings::dt);
        let settings = optional_whole("seed", seed)?.into_iter().fold(settings, Settings::seed);
        guarded(|| Ok(Self::wrap(throng::Simulation::new(settings)?, hardware)))
    }

    /// Takes `count` steps of `dt` seconds, with the GIL released. Ctrl-C ends it between two steps.
    #[pyo3(signature = (count=1))]
    fn step(&self, py: Python<'_>, count: Integer) -> Fallible<()> {
        let count: u64 = whole("count", count)?;
        self.check_can_step()?;
        let mut taken = 0;
        loop {
            self.detached(py, |world| {
                if taken == 0 {
                    world.events.clear();
                }
                let start = Instant::now();
                while taken < count {
                    world.step()?;
                    taken += 1;
                    if start.elapsed() >= SIGNAL_INTERVAL {
                        break;
                    }
                }
                Ok(())
            })?;
            if taken == count {
                return warn_of_failures(py, self);
            }
            py.check_signals()?;
        }
    }

    /// Steps taken.
    #[getter]
    fn tick(&self, py: Python<'_>) -> Fallible<u64> {
        self.with(py, |world| Ok(world.engine.tick()))
    }

    /// Seconds per step.
    #[getter]
    fn dt(&self, py: Python<'_>) -> Fallible<f64> {
        let dt = self.with(py, |world| Ok(world.engine.dt()))?;
        // By way of its shortest decimal, so that 0.1 does not come back as 0.10000000149.
        Ok(dt.to_string().parse().unwrap_or(dt.into()))
    }

    /// The number of threads that work on a step.
    #[getter]
    fn threads(&self, py: Python<'_>) -> Fallible<usize> {
        self.with(py, |world| Ok(world.engine.threads()))
    }

    /// The instruction set in use.
    #[getter]
    fn simd(&self, py: Python<'_>) -> Fallible<String> {
        self.with(py, |world| Ok(world.engine.simd().to_string()))
    }

    /// A hash of all that changes as the simulation runs, in the 16 hex digits that `throng run` prints.
    fn state_hash(&self, py: Python<'_>) -> Fallible<String> {
        self.detached(py, |world| Ok(format!("{:016x}", world.engine.state_hash())))
    }

    fn __repr__(&self, py: Python<'_>) -> Fallible<String> {
        self.with(py, |World { engine, .. }| {
            let (agents, tick) = (engine.agent_count(), engine.tick());
            Ok(format!("<throng.Simulation of {agents} agents at tick {tick}>"))
        })
    }
}
