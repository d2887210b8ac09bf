//! SIMD types of sixteen lanes, one agent to a lane, on whichever instruction set the CPU has.

mod instruction_set;
mod prefetch;
mod rows;
mod shuffles;
mod vectors;

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

pub use instruction_set::InstructionSet;
pub(crate) use instruction_set::dispatch;
#[cfg(target_arch = "x86_64")]
pub(crate) use instruction_set::opaque;
pub use prefetch::{prefetch, prefetch_all, prefetch_following};
pub(crate) use prefetch::{prefetch_beyond, prefetch_each, prefetch_next_block};
pub(crate) use rows::{
    entries_at, load_rows, padded, store_rows, store_some, to_records, transpose_wide,
};
pub(crate) use shuffles::{look_up, packing_order, permute};
pub(crate) use vectors::Vectors;

/// Agents per SIMD cluster, whatever the width of the hardware.
pub const LANES: usize = 16;

/// One `f32` per lane.
pub(crate) type Floats<S> = f32x16<S>;
/// One `u32` per lane.
pub(crate) type Words<S> = u32x16<S>;
/// One boolean per lane.
pub(crate) type Mask<S> = mask32x16<S>;

/// The smaller value, or `b` if they are equal, as on x86. ARM's own minimum tells signed zeros apart.
#[inline(always)]
pub(crate) fn min<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
    if cfg!(target_arch = "x86_64") { a.min(b) } else { a.simd_lt(b).select(a, b) }
}

/// The larger value; see [`min`].
#[inline(always)]
pub(crate) fn max<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
    if cfg!(target_arch = "x86_64") { a.max(b) } else { a.simd_gt(b).select(a, b) }
}

/// `set` in the lanes of `mask`, and `clear` in the rest.
#[inline(always)]
pub(crate) fn pick<S: Simd>(mask: Mask<S>, set: f32, clear: f32) -> Floats<S> {
    mask.select(Floats::splat(mask.token(), set), Floats::splat(mask.token(), clear))
}

/// `values`, brought within `low` to `high`.
#[inline(always)]
pub(crate) fn clamp<S: Simd>(values: Floats<S>, low: f32, high: f32) -> Floats<S> {
    min(max(values, Floats::splat(values.token(), low)), Floats::splat(values.token(), high))
}

/// Words that hold flags or small whole numbers.
pub(crate) trait Flags<S: Simd> {
    /// The lanes that have any of `flags`.
    fn has(self, flags: u32) -> Mask<S>;
    /// With `flags` set in `lanes`.
    fn with(self, flags: u32, lanes: Mask<S>) -> Self;
    /// The whole parts of `values`, which are within the range of an `i32`.
    fn truncating(values: Floats<S>) -> Self;
    /// The words, read as `i32`.
    fn to_floats(self) -> Floats<S>;
}

impl<S: Simd> Flags<S> for Words<S> {
    #[inline(always)]
    fn has(self, flags: u32) -> Mask<S> {
        !(self & flags).simd_eq(0)
    }

    #[inline(always)]
    fn with(self, flags: u32, lanes: Mask<S>) -> Self {
        lanes.select(self | flags, self)
    }

    #[inline(always)]
    fn truncating(values: Floats<S>) -> Self {
        values.to_int::<fearless_simd::i32x16<S>>().cast_unsigned()
    }

    #[inline(always)]
    fn to_floats(self) -> Floats<S> {
        self.cast_signed().to_float()
    }
}

/// `values` in the lanes of `mask`, and zero in the rest. Below AVX-512 it uses bitwise logic, which Intel
/// CPUs run three times as fast as a select.
#[inline(always)]
pub(crate) fn or_zero<S: Simd>(mask: Mask<S>, values: Floats<S>) -> Floats<S> {
    match S::f32s::LEN {
        LANES => mask.select(values, Floats::splat(values.token(), 0.0)),
        _ => Floats::from_bits(values.to_bits() & mask.to_vector().cast_unsigned()),
    }
}

/// The larger of `a` and `b` in the lanes of `mask`, and `b` in the rest; see [`or_zero`].
#[inline(always)]
pub(crate) fn max_in<S: Simd>(mask: Mask<S>, a: Floats<S>, b: Floats<S>) -> Floats<S> {
    if S::f32s::LEN == LANES { mask.select(max(a, b), b) } else { max(or_nan(mask, a), b) }
}

/// The smaller of `a` and `b` in the lanes of `mask`, and `b` in the rest.
#[inline(always)]
pub(crate) fn min_in<S: Simd>(mask: Mask<S>, a: Floats<S>, b: Floats<S>) -> Floats<S> {
    if S::f32s::LEN == LANES { mask.select(min(a, b), b) } else { min(or_nan(mask, a), b) }
}

#[inline(always)]
fn or_nan<S: Simd>(mask: Mask<S>, values: Floats<S>) -> Floats<S> {
    Floats::from_bits(values.to_bits() | !mask.to_vector().cast_unsigned())
}

/// `values` in the lanes of `mask`, and their negatives in the rest; see [`or_zero`].
#[inline(always)]
pub(crate) fn or_negated<S: Simd>(mask: Mask<S>, values: Floats<S>) -> Floats<S> {
    let signs = or_zero(!mask, Floats::splat(values.token(), -0.0));
    Floats::from_bits(values.to_bits() ^ signs.to_bits())
}

/// The index of each lane: 0 to 15.
#[inline(always)]
pub(crate) fn lane_indices<S: Simd>(simd: S) -> Words<S> {
    Words::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}
