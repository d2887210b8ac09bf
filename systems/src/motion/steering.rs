//! Steering toward a point: an agent's preferred velocity, and the measure of its progress.

use fearless_simd::prelude::*;
use glam::Vec2;

use crate::math::lanes::{Floats, Vectors, dispatch, max, min};
use crate::math::{InstructionSet, LANES};

/// Seconds over which progress is averaged.
const PROGRESS_SECONDS: f32 = 1.5;
/// The tangent of the angle by which a fully stalled agent bears right.
const SIDESTEP: f32 = 0.8;

/// The inputs and outputs of [`ArriveSteering`] for up to sixteen agents, one per lane. A lane with no speed
/// gets a zero velocity and keeps its progress.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub struct ArriveBatch {
    /// From the agent to the point that it heads for.
    to_x: [f32; LANES],
    to_y: [f32; LANES],
    /// In: the agent's current velocity. Out: its preferred velocity.
    velocity_x: [f32; LANES],
    velocity_y: [f32; LANES],
    speed: [f32; LANES],
    progress: [f32; LANES],
}

impl ArriveBatch {
    /// Sets a lane's agent, now at `velocity`, to head at `speed` for the point at `offset` from it.
    /// `progress` is the recent mean of its speed toward the point, as a fraction of the speed that it
    /// wanted.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, offset: Vec2, speed: f32, velocity: Vec2, progress: f32) {
        (self.to_x[lane], self.to_y[lane]) = offset.into();
        (self.velocity_x[lane], self.velocity_y[lane]) = velocity.into();
        (self.speed[lane], self.progress[lane]) = (speed, progress);
    }

    /// As [`Self::set`], for all lanes.
    #[inline(always)]
    pub(super) fn set_all<S: Simd>(
        &mut self,
        [offset, velocity]: [Vectors<S>; 2],
        speed: Floats<S>,
        progress: Floats<S>,
    ) {
        (self.to_x, self.to_y) = (offset.x.to_array(), offset.y.to_array());
        (self.velocity_x, self.velocity_y) = (velocity.x.to_array(), velocity.y.to_array());
        (self.speed, self.progress) = (speed.to_array(), progress.to_array());
    }

    /// After steering: all preferred velocities.
    #[inline(always)]
    pub(super) fn preferred<S: Simd>(&self, simd: S) -> Vectors<S> {
        Vectors::load(simd, &self.velocity_x, &self.velocity_y)
    }

    /// After steering: each lane's new progress.
    #[inline(always)]
    pub fn progress(&mut self) -> &mut [f32; LANES] {
        &mut self.progress
    }

    /// After steering: a lane's preferred velocity and its new progress.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> (Vec2, f32) {
        (Vec2::new(self.velocity_x[lane], self.velocity_y[lane]), self.progress[lane])
    }
}

/// Computes preferred velocities and progress, for a fixed step length.
#[derive(Clone, Copy, Debug)]
pub struct ArriveSteering {
    inverse_dt: f32,
    /// The weight of one step in the average of progress.
    weight: f32,
}

impl ArriveSteering {
    /// For steps of `dt` seconds.
    pub fn new(dt: f32) -> Self {
        Self { inverse_dt: 1.0 / dt, weight: dt / (dt + PROGRESS_SECONDS) }
    }

    /// Finds the velocities that go toward each point and do not overshoot it in one step.
    ///
    /// An agent that is held up bears right, which breaks symmetric stand-offs and sorts two-way
    /// traffic into lanes.
    pub fn arrive(&self, set: InstructionSet, batches: &mut [ArriveBatch]) {
        dispatch!(set, simd => for batch in batches {
            self.arrive_with(simd, batch);
        });
    }

    #[inline(always)]
    fn arrive_with<S: Simd>(&self, simd: S, batch: &mut ArriveBatch) {
        let load = |lanes: &[f32; LANES]| Floats::load_array_ref(simd, lanes);
        let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
        let offset = Vectors { x: load(&batch.to_x), y: load(&batch.to_y) };
        let velocity = Vectors { x: load(&batch.velocity_x), y: load(&batch.velocity_y) };
        let distance = offset.dot(offset).sqrt();
        let speed = min(load(&batch.speed), distance * self.inverse_dt);
        let (moving, inverse) = (speed.simd_gt(1e-6), one / (distance * speed));

        let (step_progress, before) =
            (min(velocity.dot(offset) * inverse, one), load(&batch.progress));
        // Rounded, so that a long stall cannot decay into slow subnormal numbers.
        let progress = (before + (step_progress - before) * self.weight + 1.0) - 1.0;
        // Clamped, so that being pushed back by a faster agent is soon forgotten.
        let progress = max(progress, Floats::splat(simd, -0.2));
        // Bear right less at a dead stop, where doing so can hold an agent in the corner of a wall.
        let freedom = min(max(progress, zero) * 8.0 + 0.2, one);
        let bearing = (one - progress) * (one - progress) * freedom * SIDESTEP;
        // 1 - b²/2 in place of 1 / sqrt(1 + b²) errs on the slow side.
        let scale = speed * speed * inverse * (one - bearing * bearing * 0.5);
        let preferred =
            ((offset - offset.perp() * bearing) * scale).where_else(moving, Vectors::zero(simd));

        preferred.x.store_array(&mut batch.velocity_x);
        preferred.y.store_array(&mut batch.velocity_y);
        moving.select(progress, before).store_array(&mut batch.progress);
    }
}
