//! A host's own test of what blocks sight and sound.

use std::sync::Arc;

use throng_systems::math::LANES;
use throng_systems::spatial::Rays;

/// Tells which of some straight lines are blocked, in place of the map. A physics engine's batched ray cast fits here.
///
/// It is called from all worker threads at once. Runs repeat only if its answers do.
pub trait RayTest: Send + Sync + 'static {
    /// Sets `blocked[i]` if something lies between `from` and `ends[i]`. All are false at first.
    fn test(&self, from: [f32; 3], ends: &[[f32; 3]], blocked: &mut [bool]);
}

impl<F: Fn([f32; 3], &[[f32; 3]], &mut [bool]) + Send + Sync + 'static> RayTest for F {
    fn test(&self, from: [f32; 3], ends: &[[f32; 3]], blocked: &mut [bool]) {
        self(from, ends, blocked);
    }
}

pub(crate) type SharedRayTest = Arc<dyn RayTest>;

/// A bit for each of the `rays` that `test` finds blocked.
pub(crate) fn ask(test: &dyn RayTest, rays: &Rays) -> u32 {
    let (mut ends, mut blocked, count) = ([[0.0; 3]; LANES], [false; LANES], rays.ends().len());
    ends.iter_mut().zip(rays.ends()).for_each(|(own, end)| *own = end.into());
    test.test(rays.from.into(), &ends[..count], &mut blocked[..count]);
    blocked.iter().rev().fold(0, |bits, &is_blocked| bits << 1 | u32::from(is_blocked))
}
