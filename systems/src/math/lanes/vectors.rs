//! Two-dimensional vectors, one to a lane.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use glam::Vec2;

use super::{Flags, Floats, LANES, Mask, Words, padded, store_some};

/// One 2D vector per lane.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<S: Simd> {
    pub(crate) x: Floats<S>,
    pub(crate) y: Floats<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub(crate) fn zero(simd: S) -> Self {
        Self { x: Floats::splat(simd, 0.0), y: Floats::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub(crate) fn splat(simd: S, vector: Vec2) -> Self {
        Self { x: Floats::splat(simd, vector.x), y: Floats::splat(simd, vector.y) }
    }

    #[inline(always)]
    pub(crate) fn load(simd: S, x: &[f32; LANES], y: &[f32; LANES]) -> Self {
        Self { x: Floats::load_array_ref(simd, x), y: Floats::load_array_ref(simd, y) }
    }

    /// Loads the first sixteen interleaved pairs of x and y. There must be at least one.
    #[inline(always)]
    pub(crate) fn load_interleaved(simd: S, pairs: &[impl bytemuck::NoUninit]) -> Self {
        let spare = &mut None;
        let (low, high) = bytemuck::cast_slice(padded(pairs, spare)).split_at(LANES);
        let (x, y) = Floats::from_slice(simd, low).deinterleave(Floats::from_slice(simd, high));
        Self { x, y }
    }

    /// The inverse of [`Self::load_interleaved`].
    #[inline(always)]
    pub(crate) fn store_interleaved(self, pairs: &mut [Vec2]) {
        let (low, high) = self.x.interleave(self.y);
        store_some(&bytemuck::cast([low.to_array(), high.to_array()]), pairs);
    }

    /// The vectors whose x and y are the two high bytes of `words`, with signs.
    #[inline(always)]
    pub(crate) fn unpack_bytes(words: Words<S>) -> Self {
        let (x, y) = ((words << 8).cast_signed() >> 24, words.cast_signed() >> 24);
        Self { x: x.to_float(), y: y.to_float() }
    }

    /// The inverse of [`Self::unpack_bytes`], for parts from -127 to 127.
    #[inline(always)]
    pub(crate) fn pack_bytes(self) -> Words<S> {
        (Words::truncating(self.x) & 0xFF) << 16 | Words::truncating(self.y) << 24
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> Vec2 {
        Vec2::new(self.x[lane], self.y[lane])
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, vector: Vec2) {
        (self.x[lane], self.y[lane]) = vector.into();
    }

    #[inline(always)]
    pub(crate) fn length(self) -> Floats<S> {
        self.dot(self).sqrt()
    }

    /// Scaled to unit length. A zero vector stays zero.
    #[inline(always)]
    pub(crate) fn normalize_or_zero(self) -> Self {
        self * (Floats::splat(self.x.token(), 1.0) / (self.dot(self) + 1e-18).sqrt())
    }

    /// Shortened to `max_length` in the lanes where it is longer.
    #[inline(always)]
    pub(crate) fn clamp_length_max(self, max_length: Floats<S>) -> Self {
        let length = self.length();
        (self * (max_length / length)).where_else(length.simd_gt(max_length), self)
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> Floats<S> {
        self.x * other.x + self.y * other.y
    }

    /// Positive where `other` points to the left of `self`.
    #[inline(always)]
    pub(crate) fn perp_dot(self, other: Self) -> Floats<S> {
        self.x * other.y - self.y * other.x
    }

    /// Rotated by 90° counter-clockwise.
    #[inline(always)]
    pub(crate) fn perp(self) -> Self {
        Self { x: -self.y, y: self.x }
    }

    /// `self` in the lanes of `mask`, `other` in the rest.
    #[inline(always)]
    pub(crate) fn where_else(self, mask: Mask<S>, other: Self) -> Self {
        Self { x: mask.select(self.x, other.x), y: mask.select(self.y, other.y) }
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl<S: Simd> Mul<f32> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

impl<S: Simd> Mul<Floats<S>> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Floats<S>) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}
