//! The distance test for level of detail: which agents are far from all observers.

use fearless_simd::prelude::*;
use glam::Vec2;

use crate::math::lanes::{Mask, Vectors, dispatch};
use crate::math::{InstructionSet, LANES};

/// The mask of up to 64 `positions` that are more than `within` metres from each of `observers`.
pub fn far_from(set: InstructionSet, observers: &[Vec2], within: f32, positions: &[Vec2]) -> u64 {
    let mut padded = [Vec2::ZERO; 4 * LANES];
    padded[..positions.len()].copy_from_slice(positions);
    let far = dispatch!(set, simd => {
        let mut far = 0;
        for first in (0..positions.len()).step_by(LANES) {
            let (group, mut is_far) = (Vectors::load_interleaved(simd, &padded[first..]), Mask::splat(simd, true));
            for &observer in observers {
                let offset = group - Vectors::splat(simd, observer);
                is_far &= offset.dot(offset).simd_gt(within * within);
            }
            far |= is_far.to_bitmask() << first;
        }
        far
    });
    far & u64::MAX.unbounded_shr(64 - positions.len() as u32)
}
