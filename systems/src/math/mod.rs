//! Vectors, SIMD lanes and random numbers that give the same bits on every CPU.

pub mod ear_clipping;
pub mod geometry;
pub(crate) mod lanes;
pub(crate) mod lanes3;
mod random;
mod vectors;

pub use geometry::sweep_through_disc;
pub use glam::{DAffine3, DMat4, DQuat, DVec2, DVec3, IVec2, IVec3, Vec2, Vec3};
pub use lanes::{InstructionSet, LANES, prefetch, prefetch_all, prefetch_following};
pub use random::Random;
pub use vectors::{direction, distance_squared, floored, mask_where, max, min, set_bits};
