//! One 3D vector per lane, for steering that also serves flyers.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use glam::Vec3;

use super::LANES;
use super::lanes::{Floats, Mask, Vectors};

/// Sixteen vectors in memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Column3([[f32; LANES]; 3]);

impl Column3 {
    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, vector: Vec3) {
        (self.0[0][lane], self.0[1][lane], self.0[2][lane]) = vector.into();
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
    }

    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> Vectors3<S> {
        Vectors3 {
            xy: Vectors::load(simd, &self.0[0], &self.0[1]),
            z: Floats::load_array_ref(simd, &self.0[2]),
        }
    }

    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, vectors: Vectors3<S>) {
        self.0 = [vectors.xy.x.to_array(), vectors.xy.y.to_array(), vectors.z.to_array()];
    }
}

/// Sixteen vectors in registers.
#[derive(Clone, Copy)]
pub(crate) struct Vectors3<S: Simd> {
    pub(crate) xy: Vectors<S>,
    pub(crate) z: Floats<S>,
}

impl<S: Simd> Vectors3<S> {
    #[inline(always)]
    pub(crate) fn flat(xy: Vectors<S>) -> Self {
        Self { xy, z: Floats::splat(xy.x.token(), 0.0) }
    }

    #[inline(always)]
    pub(crate) fn length_squared(self) -> Floats<S> {
        self.xy.dot(self.xy) + self.z * self.z
    }

    #[inline(always)]
    pub(crate) fn length(self) -> Floats<S> {
        self.length_squared().sqrt()
    }

    /// Scaled to `length`. A zero vector stays zero.
    #[inline(always)]
    pub(crate) fn with_length(self, length: Floats<S>) -> Self {
        self * (length / (self.length_squared() + 1e-18).sqrt())
    }

    /// `self` in the lanes of `mask`, `other` in the rest.
    #[inline(always)]
    pub(crate) fn where_else(self, mask: Mask<S>, other: Self) -> Self {
        Self { xy: self.xy.where_else(mask, other.xy), z: mask.select(self.z, other.z) }
    }
}

impl<S: Simd> Add for Vectors3<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { xy: self.xy + other.xy, z: self.z + other.z }
    }
}

impl<S: Simd> Sub for Vectors3<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { xy: self.xy - other.xy, z: self.z - other.z }
    }
}

impl<S: Simd> Mul<Floats<S>> for Vectors3<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Floats<S>) -> Self {
        Self { xy: self.xy * factor, z: self.z * factor }
    }
}
