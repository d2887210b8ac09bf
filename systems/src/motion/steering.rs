//! The velocity that an agent would like, and how well it is getting on.

use fearless_simd::prelude::*;
use glam::Vec2;

use crate::math::lanes::{Floats, Vectors, dispatch, max, min};
use crate::math::{InstructionSet, LANES};

/// Seconds over which progress is averaged.
const PROGRESS_MEMORY: f32 = 1.5;
/// The tangent of the angle by which a wholly stalled agent bears right.
const SIDESTEP: f32 = 0.8;

/// Up to sixteen agents, lane by lane. Lanes with no speed come out unchanged, with no velocity.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub struct Headings {
    /// From the agent to the point that it heads for.
    to_x: [f32; LANES],
    to_y: [f32; LANES],
    /// In: its present velocity. Out: the one that it would like.
    velocity_x: [f32; LANES],
    velocity_y: [f32; LANES],
    speed: [f32; LANES],
    progress: [f32; LANES],
}

impl Headings {
    /// Has a lane's agent, now at `velocity`, head at `speed` for the point at `offset` from it.
    /// `progress` is the recent share of its wanted speed that it has made good.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, offset: Vec2, speed: f32, velocity: Vec2, progress: f32) {
        (self.to_x[lane], self.to_y[lane]) = offset.into();
        (self.velocity_x[lane], self.velocity_y[lane]) = velocity.into();
        (self.speed[lane], self.progress[lane]) = (speed, progress);
    }

    /// The same for all lanes.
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

/// Steering for one step length.
#[derive(Clone, Copy, Debug)]
pub struct Steering {
    per_step: f32,
    /// The weight of one step in the average of progress.
    weight: f32,
}

impl Steering {
    /// For steps of `dt` seconds.
    pub fn new(dt: f32) -> Self {
        Self { per_step: 1.0 / dt, weight: dt / (dt + PROGRESS_MEMORY) }
    }

    /// Finds the velocities that go toward each point and do not overshoot it in one step.
    ///
    /// An agent that is held up bears right, which breaks symmetric stand-offs and sorts two-way
    /// traffic into lanes.
    pub fn arrive(&self, set: InstructionSet, groups: &mut [Headings]) {
        dispatch!(set, simd => for headings in groups {
            self.arrive_with(simd, headings);
        });
    }

    #[inline(always)]
    fn arrive_with<S: Simd>(&self, simd: S, headings: &mut Headings) {
        let load = |lanes: &[f32; LANES]| Floats::load_array_ref(simd, lanes);
        let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
        let offset = Vectors { x: load(&headings.to_x), y: load(&headings.to_y) };
        let velocity = Vectors { x: load(&headings.velocity_x), y: load(&headings.velocity_y) };
        let distance = offset.dot(offset).sqrt();
        let speed = min(load(&headings.speed), distance * self.per_step);
        let (moving, inverse) = (speed.simd_gt(1e-6), one / (distance * speed));

        let (made_good, before) =
            (min(velocity.dot(offset) * inverse, one), load(&headings.progress));
        // Rounded, so that a long stall cannot decay into slow subnormal numbers.
        let progress = (before + (made_good - before) * self.weight + 1.0) - 1.0;
        // A shove from a faster agent must not take long to forget.
        let progress = max(progress, Floats::splat(simd, -0.2));
        // Less again at a dead stop, where bearing right can hold an agent in the corner of a wall.
        let freedom = min(max(progress, zero) * 8.0 + 0.2, one);
        let bearing = (one - progress) * (one - progress) * freedom * SIDESTEP;
        // 1 - b²/2 in place of 1 / sqrt(1 + b²) errs on the slow side.
        let scale = speed * speed * inverse * (one - bearing * bearing * 0.5);
        let preferred =
            ((offset - offset.perp() * bearing) * scale).where_else(moving, Vectors::zero(simd));

        preferred.x.store_array(&mut headings.velocity_x);
        preferred.y.store_array(&mut headings.velocity_y);
        moving.select(progress, before).store_array(&mut headings.progress);
    }
}
