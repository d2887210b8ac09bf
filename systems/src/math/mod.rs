//! Vectors, SIMD lanes and random numbers that give the same bits on every CPU.

pub(crate) mod lanes;
mod random;
mod vectors;

pub use glam::{IVec2, Vec2};
pub use lanes::{InstructionSet, LANES};
pub use random::Random;
pub use vectors::{direction, max, min, set_bits};
