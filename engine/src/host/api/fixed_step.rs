//! Fixed steps inside a frame loop of any rate.

use std::time::Duration;

use crate::{Error, Pose, Result, Simulation};

/// Turns frame times into whole steps, and says how far to blend between the last two.
#[derive(Clone, Debug)]
pub struct FixedStep {
    max_steps: u32,
    /// Seconds of frame time that no step has covered yet.
    unspent: f64,
    dropped: f64,
    blend: f32,
}

impl Default for FixedStep {
    fn default() -> Self {
        Self { max_steps: 8, unspent: 0.0, dropped: 0.0, blend: 1.0 }
    }
}

impl FixedStep {
    /// The most steps in one frame, at least 1; 8 by default. Without a limit a slow frame would
    /// make the next one slower still. Time beyond it adds to [`Self::dropped`].
    #[must_use]
    pub fn max_steps(mut self, steps: u32) -> Self {
        self.max_steps = steps.max(1);
        self
    }

    /// Takes the steps that are due after `elapsed` more time, and returns how many.
    /// `after_step` runs after each, and is the place to read its events. If it fails, the steps
    /// taken so far stand and the rest stay due.
    pub fn advance<E: From<Error>>(
        &mut self,
        simulation: &mut Simulation,
        elapsed: Duration,
        mut after_step: impl FnMut(&mut Simulation) -> Result<(), E>,
    ) -> Result<u32, E> {
        let dt = f64::from(simulation.dt());
        self.unspent += elapsed.as_secs_f64();
        // 0.1 as an f32 is a little over 100 ms, which should still count as a step.
        let due = (self.unspent / dt + 1e-4).floor();
        let steps = due.min(f64::from(self.max_steps));
        self.dropped += (due - steps) * dt;
        self.unspent -= (due - steps) * dt;
        self.blend = (self.unspent / dt - steps).clamp(0.0, 1.0) as f32;
        for _ in 0..steps as u32 {
            simulation.step()?;
            self.unspent = (self.unspent - dt).max(0.0);
            after_step(simulation)?;
        }

        Ok(steps as u32)
    }

    /// How far this frame is from the second last step (0) to the last step (1).
    pub fn blend(&self) -> f32 {
        self.blend
    }

    /// Fills `positions` with where to draw each agent in this frame, in the order of
    /// [`Simulation::read_ids`].
    pub fn read_positions(&self, simulation: &Simulation, positions: &mut Vec<[f32; 2]>) {
        simulation.read_earlier_positions((1.0 - self.blend) * simulation.dt(), positions);
    }

    /// Fills `heights` with the z that goes with each of those positions.
    pub fn read_heights(&self, simulation: &Simulation, heights: &mut Vec<f32>) {
        simulation.read_earlier_heights((1.0 - self.blend) * simulation.dt(), heights);
    }

    /// Fills `facings` with the direction that each agent faces in this frame. Only an [animated](crate::Crowd::stride)
    /// crowd turns between steps; other agents face as they did after the last.
    pub fn read_facings(&self, simulation: &Simulation, facings: &mut Vec<[f32; 2]>) {
        simulation.read_earlier_facings(1.0 - self.blend, facings);
    }

    /// As [`Simulation::read_gait_phases`], for this frame.
    pub fn read_gait_phases(&self, simulation: &Simulation, phases: &mut Vec<f32>) {
        simulation.read_earlier_gait_phases(1.0 - self.blend, phases);
    }

    /// As [`Simulation::read_link_progress`], for this frame.
    pub fn read_link_progress(&self, simulation: &Simulation, progress: &mut Vec<f32>) {
        simulation.read_earlier_link_progress(1.0 - self.blend, progress);
    }

    /// As [`Simulation::read_poses`], for this frame.
    pub fn read_poses(&self, simulation: &Simulation, poses: &mut Vec<Pose>) {
        simulation.read_earlier_poses(1.0 - self.blend, poses);
    }

    /// The frame time that was never simulated because of [`Self::max_steps`].
    pub fn dropped(&self) -> Duration {
        Duration::try_from_secs_f64(self.dropped).unwrap_or(Duration::MAX)
    }
}
