//! The settings of a whole simulation.

use throng_systems::motion::AvoidanceSettings;
use throng_systems::spatial::MAX_NEIGHBOURS;

use crate::core::limits::{DISTANCE, DT, HORIZON, check_whole};
use crate::core::{HostExecutor, Threads};
use crate::{Error, Map, Result, Schedule, Simd};

/// How far ahead agents foresee walls, in seconds. It is short, so that agents keep their speed
/// beside walls and round corners.
const WALL_HORIZON: f32 = 0.25;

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
    pub(crate) threads: Threads,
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
            threads: Threads::default(),
            neighbours: 6,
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

    /// The seed of all random choices; 1 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The walkable ground. Without a map the ground is open and endless.
    pub fn map(self, map: Map) -> Self {
        Self { map: Some(map), ..self }
    }

    /// Threads that work on a step, the caller's included, from 1 to 1024; by default one per core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Threads { count: Some(threads), ..self.threads }, ..self }
    }

    /// Uses the host's job system instead of the simulation's own threads. Several simulations can
    /// share one through an `Arc`.
    pub fn executor(self, executor: impl crate::Executor) -> Self {
        Self {
            threads: Threads { executor: Some(HostExecutor::new(executor)), ..self.threads },
            ..self
        }
    }

    /// How chunks of work are run; in parallel by default.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { threads: Threads { schedule, ..self.threads }, ..self }
    }

    /// The instruction set; by default the widest.
    pub fn simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// How many of its nearest neighbours an agent avoids, from 1 to 32; 6 by default. More than
    /// 10 is markedly slower. Whatever the number, it keeps out of all bodies that it could touch.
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

    /// Whether an agent at rest that nobody pushes falls asleep, which removes most of its cost;
    /// true by default. An agent that is awake steps aside sooner.
    pub fn sleeping(self, sleeping: bool) -> Self {
        Self { sleeping, ..self }
    }

    /// Path-finding work per step, at least 1, in units of 10 to 30 ns. By default it is 4 per
    /// agent and at least 200,000, and up to 6 per agent while many requests wait. Searches that
    /// do not fit go on in later steps.
    pub fn path_budget(self, units: u32) -> Self {
        Self { path_budget: Some(units), ..self }
    }

    /// The most bytes that flow fields may take; 64 MiB by default. A field takes one byte per cell
    /// of a grid, or four per polygon of a mesh. With 0, every agent searches for itself.
    pub fn flow_field_memory(self, bytes: usize) -> Self {
        Self { field_memory: bytes, ..self }
    }

    /// Checks the settings that affect the result, and returns those that avoidance uses.
    pub(crate) fn avoidance(&self) -> Result<AvoidanceSettings> {
        if self.path_budget == Some(0) {
            return Err(Error::invalid("path_budget is 0, but must be at least 1"));
        }
        let dt = DT.check("dt", self.dt)?;
        Ok(AvoidanceSettings {
            dt,
            neighbours: check_whole("neighbours", self.neighbours, 1..=MAX_NEIGHBOURS)?,
            range: DISTANCE.check("neighbour_gap", self.neighbour_gap)?,
            horizon: HORIZON.check("horizon", self.horizon)?.max(dt),
            wall_horizon: WALL_HORIZON.max(dt),
        })
    }
}
