//! Small helpers on vectors and bit masks.

use glam::{IVec2, Vec2};

/// The unit vector at `angle` radians from the x axis. The platform's `sin` differs between CPUs.
pub fn direction(angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    Vec2::new(cos, sin)
}

/// The positions of the set bits of `mask`, lowest first.
#[inline(always)]
pub fn set_bits(mask: u64) -> impl Iterator<Item = usize> {
    SetBits(mask)
}

/// A mask with a bit set for each of up to 64 `items` that passes `predicate`. It has no branches.
#[inline(always)]
pub fn mask_where<T>(
    items: impl IntoIterator<Item = T>,
    mut predicate: impl FnMut(T) -> bool,
) -> u64 {
    let (mask, count) = (items.into_iter()).fold((0_u64, 0), |(mask, count), item| {
        (mask + mask + u64::from(predicate(item)), count + 1)
    });
    mask.reverse_bits().unbounded_shr(64 - count)
}

/// `point` rounded down. Without SSE4.1 the standard library makes a call for each coordinate.
#[inline(always)]
pub fn floored(point: Vec2) -> IVec2 {
    let whole = point.as_ivec2();
    whole.saturating_sub(IVec2::from(whole.as_vec2().cmpgt(point)))
}

struct SetBits(u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let position = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

/// The smaller value, or `b` if they are equal. `f32::min` pays for handling NaN, and may return either of 0 and -0.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The larger value; see [`min`].
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The squared distance between two places, which is seen from above if either has NaN for its height.
#[inline(always)]
pub fn distance_squared(a: glam::Vec3, b: glam::Vec3) -> f32 {
    let rise = a.z - b.z;
    a.truncate().distance_squared(b.truncate()) + if rise.is_nan() { 0.0 } else { rise * rise }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floored_agrees_with_the_standard_library() {
        for x in [0.0, 0.3, 1.0, 7.999, 3e9, f32::INFINITY, f32::NAN, 1e-30, 16_777_216.0] {
            let point = Vec2::new(x, -x);
            assert_eq!(floored(point), point.floor().as_ivec2(), "{x}");
        }
    }
}
