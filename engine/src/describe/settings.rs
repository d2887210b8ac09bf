//! The settings of a whole simulation.

use std::fmt;
use std::num::NonZero;
use std::str::FromStr;

use throng_jobs::{Executor, RayonExecutor, ReverseExecutor, SerialExecutor};
use throng_systems::math::InstructionSet;
use throng_systems::motion::Avoidance;
use throng_systems::spatial::MAX_NEIGHBOURS;

use crate::host::Lent;
use crate::limits::{DISTANCE, DT, HORIZON, check_whole};
use crate::{Error, ErrorKind, Map, Result};

const MAX_THREADS: usize = 1024;
/// Seconds. Short, so that agents keep their pace beside walls and round corners.
const WALL_HORIZON: f32 = 0.25;

/// An instruction set for the kernels. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// The widest that this CPU has.
    #[default]
    Auto,
    /// What every CPU of its kind has: SSE2 on x86-64, NEON on ARM.
    Baseline,
    /// AVX2.
    Avx2,
    /// AVX-512, as of Ice Lake and Zen 4.
    Avx512,
}

const SIMD_NAMES: [(&str, Simd); 4] = [
    ("auto", Simd::Auto),
    ("baseline", Simd::Baseline),
    ("avx2", Simd::Avx2),
    ("avx512", Simd::Avx512),
];

impl Simd {
    /// The sets that this CPU has, narrowest first.
    pub fn available() -> Vec<Self> {
        InstructionSet::available().filter_map(|(name, _)| name.parse().ok()).collect()
    }

    pub(crate) fn resolve(self) -> Result<(Self, InstructionSet)> {
        let wanted =
            |(name, _): &(&str, InstructionSet)| self == Self::Auto || *name == self.to_string();
        let Some((name, set)) = InstructionSet::available().filter(wanted).last() else {
            let names: Vec<_> = InstructionSet::available().map(|(name, _)| name).collect();
            let message = format!("this CPU lacks {self}; it has {}", names.join(", "));
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        Ok((name.parse()?, set))
    }
}

impl FromStr for Simd {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        super::choose("instruction set", name, &SIMD_NAMES)
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(SIMD_NAMES.iter().find(|(_, simd)| simd == self).map_or("", |(name, _)| name))
    }
}

/// How the chunks of a tick are run. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// On [`Settings::threads`] threads.
    #[default]
    Parallel,
    /// In order, on the thread that steps.
    Serial,
    /// Last to first, on the thread that steps: a test that nothing depends on their order.
    Reversed,
}

/// The settings of a simulation.
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    pub(crate) dt: f32,
    pub(crate) seed: u64,
    pub(crate) map: Option<Map>,
    pub(crate) simd: Simd,
    pub(crate) path_budget: Option<u32>,
    pub(crate) field_memory: usize,
    pub(crate) sleeping: bool,
    threads: Option<usize>,
    executor: Option<Lent>,
    schedule: Schedule,
    neighbours: usize,
    neighbour_gap: f32,
    horizon: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            dt: 1.0 / 30.0,
            seed: 1,
            map: None,
            simd: Simd::Auto,
            path_budget: None,
            field_memory: 64 << 20,
            sleeping: true,
            threads: None,
            executor: None,
            schedule: Schedule::Parallel,
            neighbours: 10,
            neighbour_gap: 2.5,
            horizon: 2.0,
        }
    }
}

impl Settings {
    /// Seconds per step, from 0.0001 to 1; 1/30 by default.
    pub fn dt(self, seconds: f32) -> Self {
        Self { dt: seconds, ..self }
    }

    /// What all random choices derive from; 1 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The walkable ground. Without a map the ground is open and endless.
    pub fn map(self, map: Map) -> Self {
        Self { map: Some(map), ..self }
    }

    /// Threads that work on a step, the caller's included, from 1 to 1024; by default one per core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The host's job system, in place of threads of the simulation's own. An `Arc` of one can serve several.
    pub fn executor(self, executor: impl crate::Executor) -> Self {
        Self { executor: Some(Lent::new(executor)), ..self }
    }

    /// How chunks of work are run; in parallel by default.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// The instruction set; by default the widest.
    pub fn simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// How many of its nearest neighbours an agent avoids, from 1 to 32; 10 by default. More than
    /// 10 is markedly slower, and fewer than 7 lets bodies in a jam overlap.
    #[doc(alias = "neighbors")]
    pub fn neighbours(self, count: usize) -> Self {
        Self { neighbours: count, ..self }
    }

    /// The widest gap between two bodies at which they avoid each other; 2.5 m by default, which
    /// is 3 m between the centres of agents of the default size.
    pub fn neighbour_gap(self, metres: f32) -> Self {
        Self { neighbour_gap: metres, ..self }
    }

    /// How far ahead agents foresee each other, from 0.01 to 1000 s; 2 s by default.
    pub fn horizon(self, seconds: f32) -> Self {
        Self { horizon: seconds, ..self }
    }

    /// Whether an agent at rest that nobody presses falls asleep, which takes most of its cost away; true by
    /// default. One that is awake steps aside sooner.
    pub fn sleeping(self, sleeping: bool) -> Self {
        Self { sleeping, ..self }
    }

    /// Path-finding work per step, at least 1, in units of 10 to 30 ns. By default it is 4 per
    /// agent and at least 200,000, and up to 6 per agent while many requests wait. Searches that
    /// do not fit go on in later steps.
    pub fn path_budget(self, units: u32) -> Self {
        Self { path_budget: Some(units), ..self }
    }

    /// The most bytes that flow fields may take; 64 MiB by default. A field takes one per cell of a
    /// grid, or four per polygon of a mesh. With 0, every agent searches for itself.
    pub fn flow_field_memory(self, bytes: usize) -> Self {
        Self { field_memory: bytes, ..self }
    }

    /// Checks everything that affects the result.
    pub(crate) fn avoidance(&self) -> Result<Avoidance> {
        if self.path_budget == Some(0) {
            return Err(Error::invalid("path_budget is 0, but must be at least 1"));
        }
        let dt = DT.check("dt", self.dt)?;
        Ok(Avoidance {
            dt,
            neighbours: check_whole("neighbours", self.neighbours, 1..=MAX_NEIGHBOURS)?,
            range: DISTANCE.check("neighbour_gap", self.neighbour_gap)?,
            horizon: HORIZON.check("horizon", self.horizon)?.max(dt),
            wall_horizon: WALL_HORIZON.max(dt),
        })
    }

    pub(crate) fn start_executor(&self) -> Result<Box<dyn Executor>> {
        if let Some(lent) =
            self.executor.as_ref().filter(|_| matches!(self.schedule, Schedule::Parallel))
        {
            check_whole("the executor's workers", lent.workers, 1..=MAX_THREADS)?;
            return Ok(Box::new(lent.clone()));
        }
        let cores =
            || std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        let threads = check_whole("threads", self.threads.unwrap_or_else(cores), 1..=MAX_THREADS)?;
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
