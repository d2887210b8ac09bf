//! The velocity that an agent would like, and how well it is getting on.

use glam::Vec2;

use crate::math::{max, min};

/// Seconds over which progress is averaged.
const PROGRESS_MEMORY: f32 = 1.5;
/// The tangent of the angle by which a wholly stalled agent bears right.
const SIDESTEP: f32 = 0.8;

/// Where an agent is heading just now.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// A waypoint or the goal.
    pub point: Vec2,
    /// Metres per second.
    pub speed: f32,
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

    /// The velocity toward `target` that does not overshoot it in one step, and the new `progress`:
    /// the recent share of its wanted speed that the agent has made good.
    ///
    /// One that is held up bears right, which breaks symmetric stand-offs and sorts two-way
    /// traffic into lanes.
    #[inline(always)]
    pub fn arrive(
        &self,
        position: Vec2,
        velocity: Vec2,
        target: Target,
        progress: f32,
    ) -> (Vec2, f32) {
        let offset = target.point - position;
        let distance = offset.length();
        let speed = min(target.speed, distance * self.per_step);
        if speed < 1e-6 {
            return (Vec2::ZERO, progress);
        }
        let inverse = 1.0 / (distance * speed);
        let made_good = min(velocity.dot(offset) * inverse, 1.0);
        // Rounded, so that a long stall cannot decay into slow subnormal numbers.
        let progress = (progress + (made_good - progress) * self.weight + 1.0) - 1.0;
        // A shove from a faster agent must not take long to forget.
        let progress = max(progress, -0.2);
        // Less again at a dead stop, where bearing right can hold an agent in the corner of a wall.
        let stopped = min(0.2 + 8.0 * max(progress, 0.0), 1.0);
        let bearing = SIDESTEP * (1.0 - progress) * (1.0 - progress) * stopped;
        // 1 - b²/2 in place of 1 / sqrt(1 + b²) errs on the slow side.
        let scale = speed * speed * inverse * (1.0 - 0.5 * bearing * bearing);
        ((offset - offset.perp() * bearing) * scale, progress)
    }
}
