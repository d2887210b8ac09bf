//! What an agent shows its neighbours during avoidance.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use glam::Vec2;

use super::right_of_way::PRIORITY_SHIFT;
use crate::math::LANES;
use crate::math::lanes::{Flags, Floats, Mask, Vectors, Words, entries_at, min, transpose_wide};

/// The flags of a [`BodyRecord`].
pub mod body_flags {
    /// It wants to stay where it is, and is not making way.
    pub const RESTS: u32 = 1;
    /// It asks those in its way to step aside.
    pub const PRESSES: u32 = 1 << 1;
    /// It is making way for another.
    pub const YIELDS: u32 = 1 << 2;
    /// Nobody can move it.
    pub const HOLDS: u32 = 1 << 3;
    /// It has a limit on turning, and so cannot sidestep.
    pub const DRIVES: u32 = 1 << 4;
    /// It has arrived, and stays at or near its goal.
    pub const ARRIVED: u32 = 1 << 5;
    /// It rests short of its goal: because the places nearer are taken if it has arrived, and else because it is stuck.
    pub const SETTLED: u32 = 1 << 6;
    /// It is asleep.
    pub const SLEEPS: u32 = 1 << 7;
    /// Its path next turns left.
    pub const BENDS_LEFT: u32 = 1 << 8;
    /// Its path next turns right.
    pub const BENDS_RIGHT: u32 = 1 << 9;
}

/// The flags of an agent that its neighbours do not read. They follow the [`body_flags`].
pub mod own_flags {
    /// It is on a link, where avoidance does not move it.
    pub const ON_LINK: u32 = 1 << 10;
    /// Its crowd has an [`AvoidanceConfig`](crate::motion::AvoidanceConfig) other than the default.
    pub const HAS_CONFIG: u32 = 1 << 11;
    /// It is far from all observers, and looks less far.
    pub const IS_FAR: u32 = 1 << 12;
    /// The point that it heads for is inside its turning circle.
    pub const INSIDE_TURN: u32 = 1 << 13;
    /// It is not getting anywhere for a reason that is no jam, such as a path that has yet to come.
    pub const EXCUSED: u32 = 1 << 14;
    /// It has come to those who rest round its goal, and leaves them in peace.
    pub const AT_HEAP: u32 = 1 << 15;
    /// It has somewhere to go, even if its behaviours cancel out. Avoidance does not get this flag.
    pub const IS_BOUND: u32 = 1 << 16;
    /// It is asked to back out, and walls leave no way back.
    pub const IN_DEAD_END: u32 = 1 << 17;
    /// All flags of both kinds that avoidance gets.
    pub(crate) const ALL: u32 = 0xFFFF;
}

/// A number that passes from neighbour to neighbour, in some bits of a word of flags.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    shift: u32,
    /// The greatest stored value.
    pub(crate) top: u32,
    /// The stored steps per unit.
    pub(crate) steps: f32,
}

impl Field {
    /// The seconds without headway.
    pub(crate) const STALL: Self = Self { shift: 10, top: 255, steps: 40.0 };
    /// Before a bend, the distance from the inner edge of the agent's stream, in its radii.
    pub(crate) const LANE: Self = Self { shift: 18, top: 127, steps: 2.0 };
    /// How hard the agent keeps right, from 0 to 1.
    pub(crate) const SIDE: Self = Self { shift: 25, top: 127, steps: 127.0 };

    /// The field's bits in a word.
    pub(crate) const fn mask(self) -> u32 {
        self.top << self.shift
    }

    /// One stored step, in a word.
    pub(crate) const fn step(self) -> u32 {
        1 << self.shift
    }

    #[inline(always)]
    pub(crate) fn of(self, word: u32) -> f32 {
        (word >> self.shift & self.top) as f32 * (1.0 / self.steps)
    }

    #[inline(always)]
    pub(crate) fn get<S: Simd>(self, words: Words<S>) -> Floats<S> {
        (words >> self.shift & self.top).to_floats() * (1.0 / self.steps)
    }

    /// The bits for `values`, which are not negative, to the nearest step.
    #[inline(always)]
    pub(crate) fn bits<S: Simd>(self, values: Floats<S>) -> Words<S> {
        let top = Floats::splat(values.token(), self.top as f32);
        Words::truncating(min(values * self.steps + 0.5, top)) << self.shift
    }
}

/// The length of a unit vector that is packed into two bytes.
pub(crate) const UNIT: f32 = 127.0;

/// One agent as its neighbours see it. It fills half a cache line, so that one load fetches all of it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct BodyRecord {
    /// Metres.
    pub position: Vec2,
    /// Metres. It is negative for an agent that avoidance does not move in this step.
    pub signed_radius: f32,
    /// Its own rank, or a higher one that it has inherited; see [`right_of_way`](super::right_of_way).
    pub rank: u32,
    /// Metres per second.
    pub velocity: Vec2,
    /// Two unit vectors: its course, and the way that it is trying to move, which differs while it yields.
    pub directions: [i8; 4],
    /// [`body_flags`], and the numbers that pass from neighbour to neighbour.
    pub flags: u32,
}

/// One [`BodyRecord`] per lane.
#[derive(Clone, Copy)]
pub(super) struct BodyLanes<S: Simd> {
    pub(super) position: Vectors<S>,
    pub(super) velocity: Vectors<S>,
    pub(super) signed_radius: Floats<S>,
    pub(super) stance: Stance<S>,
}

/// The part of a body that right of way reads.
#[derive(Clone, Copy)]
pub(super) struct Stance<S: Simd> {
    pub(super) rank: Words<S>,
    directions: Words<S>,
    pub(super) flags: Words<S>,
}

impl<S: Simd> BodyLanes<S> {
    #[inline(always)]
    pub(super) fn gather(simd: S, records: &[BodyRecord], indices: &[u32; LANES]) -> Self {
        let [[x, y, signed_radius, rank], [velocity_x, velocity_y, directions, flags]] =
            transpose_wide(simd, entries_at(simd, bytemuck::cast_slice(records), indices));
        let (rank, directions, flags) = (rank.to_bits(), directions.to_bits(), flags.to_bits());
        Self {
            position: Vectors { x, y },
            velocity: Vectors { x: velocity_x, y: velocity_y },
            signed_radius,
            stance: Stance { rank, directions, flags },
        }
    }
}

impl<S: Simd> Stance<S> {
    #[inline(always)]
    pub(super) fn zero(simd: S) -> Self {
        let zero = Words::splat(simd, 0);
        Self { rank: zero, directions: zero, flags: zero }
    }

    /// The lanes that have any of `flags`.
    #[inline(always)]
    pub(super) fn has(&self, flags: u32) -> Mask<S> {
        self.flags.has(flags)
    }

    /// The lanes in which it has a higher rank than `other`.
    #[inline(always)]
    pub(super) fn outranks(&self, other: &Self) -> Mask<S> {
        self.rank.cast_signed().simd_gt(other.rank.cast_signed())
    }

    /// The lanes in which it has the same priority as `other`.
    #[inline(always)]
    pub(super) fn is_peer_of(&self, other: &Self) -> Mask<S> {
        (self.rank ^ other.rank).cast_signed().simd_lt(1 << PRIORITY_SHIFT)
    }

    /// The lanes that have made no headway for more than `seconds`.
    #[inline(always)]
    pub(super) fn has_stalled(&self, seconds: f32) -> Mask<S> {
        let least = (seconds * Field::STALL.steps + 0.5) as u32 * Field::STALL.step();
        (self.flags & Field::STALL.mask()).cast_signed().simd_gt(least.cast_signed())
    }

    /// The direction to its next waypoint, of length [`UNIT`]; zero at rest.
    #[inline(always)]
    pub(super) fn course(&self) -> Vectors<S> {
        Vectors::unpack_bytes(self.directions << 16)
    }

    /// The direction in which it is trying to move, of length [`UNIT`].
    #[inline(always)]
    pub(super) fn intent(&self) -> Vectors<S> {
        Vectors::unpack_bytes(self.directions)
    }
}
