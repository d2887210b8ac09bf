//! Random streams that are derived from a seed and keys, so that no generator is shared or stored.

use glam::{Vec2, Vec3};

/// A SplitMix64 stream.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The stream for a seed and a list of keys, such as agent, tick and purpose.
    #[inline]
    pub fn keyed<const N: usize>(seed: u64, keys: [u64; N]) -> Self {
        let mut random = Self(seed);
        for key in keys {
            random = Self(random.bits() ^ key);
        }
        random
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// A whole number below `count`.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// A number from 0 up to but not including 1.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// A number from `low` to `high`.
    #[inline]
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    /// A point in the box from `low` to `high`.
    #[inline]
    pub fn in_box(&mut self, low: Vec2, high: Vec2) -> Vec2 {
        Vec2::new(self.between(low.x, high.x), self.between(low.y, high.y))
    }

    /// A point in the 3D box from `low` to `high`. If the box is flat, no number is drawn for z.
    #[inline]
    pub fn in_cuboid(&mut self, low: Vec3, high: Vec3) -> Vec3 {
        let point = self.in_box(low.truncate(), high.truncate());
        point.extend(if low.z < high.z { self.between(low.z, high.z) } else { low.z })
    }

    /// A unit vector.
    pub fn direction(&mut self) -> Vec2 {
        super::direction(self.between(0.0, std::f32::consts::TAU))
    }
}
