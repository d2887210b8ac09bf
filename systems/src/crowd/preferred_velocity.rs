//! What steering hands to avoidance: a point to head for, and a speed.

use crate::math::Vec3;

/// The point that an agent heads for, and its speed.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PreferredVelocity {
    /// The point to head for. Its z is NaN if it is at the agent's own height.
    pub point: Vec3,
    /// Metres per second.
    pub speed: f32,
}

impl PreferredVelocity {
    /// The velocity from `place` toward the point that does not overshoot it in a step of `dt` seconds.
    #[inline]
    pub fn velocity_from(&self, place: Vec3, flies: bool, dt: f32) -> Vec3 {
        let offset = offset_to(self.point, place, flies);
        offset * (self.speed / offset.length().max(1e-9)).min(1.0 / dt)
    }
}

/// From `place` to `point`, whose height counts only if it has one and the agent `flies`.
#[inline]
pub(super) fn offset_to(point: Vec3, place: Vec3, flies: bool) -> Vec3 {
    (point - place).with_z(if flies && !point.z.is_nan() { point.z - place.z } else { 0.0 })
}
