//! SIMD types of sixteen lanes, one agent to a lane, on whichever instruction set the CPU has.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{Level, f32x4, f32x8, f32x16, mask32x16, prelude::*, u32x16};
use glam::Vec2;

/// Agents per SIMD cluster, whatever the width of the hardware.
pub const LANES: usize = 16;

/// An instruction set that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pub(crate) Level);

impl InstructionSet {
    /// The set that every CPU of this architecture has: SSE2 on x86-64, NEON on ARM.
    pub fn baseline() -> Self {
        Self(Level::baseline())
    }

    /// AVX2, if the CPU has it.
    pub fn avx2() -> Option<Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        return Level::new().as_avx2().map(|token| Self(Level::Avx2(token)));
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        None
    }

    /// AVX-512 as of Ice Lake and Zen 4, if the CPU has it.
    pub fn avx512() -> Option<Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        return Level::new().as_avx512().map(|token| Self(Level::Avx512(token)));
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        None
    }

    /// Every set that this CPU has with its name, narrowest first.
    pub fn available() -> impl Iterator<Item = (&'static str, Self)> {
        [("baseline", Some(Self::baseline())), ("avx2", Self::avx2()), ("avx512", Self::avx512())]
            .into_iter()
            .filter_map(|(name, set)| Some((name, set?)))
    }
}

/// Runs `$work` with `$simd` as the token of an [`InstructionSet`]. The library's own macro would also
/// compile it for sets that we never pick.
macro_rules! dispatch {
    (@$token:ident, $simd:pat => $work:expr) => {{
        let $simd = $crate::math::lanes::opaque($token);
        fearless_simd::Simd::vectorize($token, #[inline(always)] || $work)
    }};
    ($set:expr, $simd:pat => $work:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match $set.0 {
            fearless_simd::Level::Avx512(token) => $crate::math::lanes::dispatch!(@token, $simd => $work),
            fearless_simd::Level::Avx2(token) => $crate::math::lanes::dispatch!(@token, $simd => $work),
            other => {
                let token = other.as_sse2().expect("every x86-64 has SSE2");
                $crate::math::lanes::dispatch!(@token, $simd => $work)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($set.0, $simd => $work);
        result
    }};
}
pub(crate) use dispatch;

/// Hides the token's concrete type, so that code which compiles for one instruction set compiles for all.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn opaque(token: impl Simd) -> impl Simd {
    token
}

/// One `f32` per lane.
pub(crate) type Floats<S> = f32x16<S>;
/// One `u32` per lane.
pub(crate) type Words<S> = u32x16<S>;
/// One boolean per lane.
pub(crate) type Mask<S> = mask32x16<S>;

/// Asks for `value` to be brought into the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_address(std::ptr::from_ref(value).cast());
}

#[inline(always)]
fn prefetch_address(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = Level::baseline().as_sse2() {
        prefetch_x86(sse2, address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Prefetches the entry of `values` at `index`, which may be past the end.
#[inline(always)]
pub(crate) fn prefetch_beyond<T>(values: &[T], index: usize) {
    prefetch_address(values.as_ptr().wrapping_add(index).cast());
}

/// Likewise for each of `indices`.
#[inline(always)]
pub(crate) fn prefetch_each<T>(values: &[T], indices: &[impl Copy + Into<u32>; LANES]) {
    indices.iter().for_each(|&at| prefetch_beyond(values, at.into() as usize));
}

/// Prefetches as many bytes as `values` has, starting at its end. The hardware prefetcher loses track when a
/// loop reads many columns, a short run at a time. The addresses need not be valid.
#[inline(always)]
pub fn prefetch_following<T>(values: &[T]) {
    let end = values.as_ptr_range().end.cast::<i8>();
    (0..size_of_val(values).div_ceil(64))
        .for_each(|line| prefetch_address(end.wrapping_add(64 * line)));
}

/// Prefetches the sixteen rows of `column` that are one block of 64 further on than `first`. Spread over the work like
/// this, prefetches do not crowd each other out.
#[inline(always)]
pub(crate) fn prefetch_next_block<T>(column: &[T], first: usize) {
    let start = column.as_ptr().wrapping_add(first + 4 * LANES).cast::<i8>();
    (0..(LANES * size_of::<T>()).div_ceil(64))
        .for_each(|line| prefetch_address(start.wrapping_add(64 * line)));
}

/// Prefetches all of `values` before they are accessed out of order, since memory is far faster in order.
#[inline]
pub fn prefetch_all<T>(values: &[T]) {
    let start = values.as_ptr().cast::<i8>();
    (0..size_of_val(values).div_ceil(64))
        .for_each(|line| prefetch_address(start.wrapping_add(64 * line)));
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch_x86(_sse2: Sse2, address: *const i8) {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address);
    }
);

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

/// Moves the lanes of one hardware register that are set in `lanes` to its front, in order. The remaining
/// lanes are unspecified.
#[inline(always)]
pub(crate) fn compress<S: Simd>(simd: S, values: S::f32s, lanes: u64) -> S::f32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2().filter(|_| S::f32s::LEN == 8) {
        // The library's `compress` also clears the remaining lanes, which takes twice as long.
        let order = &LANES_IN_MASK[lanes as usize % 256];
        return S::f32s::from_slice(simd, &permute_avx2(avx2, values.as_slice(), order));
    }
    values.compress(S::mask32s::from_bitmask(simd, lanes))
}

/// The indices of the lanes that are set in `lanes`, moved to the front as by [`compress`].
#[inline(always)]
pub(crate) fn compress_lane_indices<S: Simd>(simd: S, lanes: u64) -> S::u32s {
    match S::u32s::LEN {
        LANES => S::u32s::from_slice(simd, lane_indices(simd).as_slice())
            .compress(S::mask32s::from_bitmask(simd, lanes)),
        width => S::u32s::from_slice(simd, &LANES_IN_MASK[lanes as usize % 256].0[..width]),
    }
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Permutation([u32; 8]);

/// For each 8-bit mask, the indices of its set bits.
static LANES_IN_MASK: [Permutation; 256] = {
    let (mut table, mut mask) = ([Permutation([0; 8]); 256], 0_usize);
    while mask < 256 {
        let (mut left, mut at) = (mask, 0);
        while left != 0 {
            table[mask].0[at] = left.trailing_zeros();
            (left, at) = (left & (left - 1), at + 1);
        }
        mask += 1;
    }
    table
};

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute_avx2(avx2: Avx2, values: &[f32], order: &Permutation) -> [f32; 8] {
        use fearless_simd::u32x8;
        let values = f32x8::from_slice(avx2, values).into();
        let order = u32x8::load_array(avx2, order.0).into();
        f32x8::simd_from(avx2, core::arch::x86_64::_mm256_permutevar8x32_ps(values, order))
            .to_array()
    }
);

/// Turns one record of four numbers per lane into four vectors, one per field.
#[inline(always)]
pub(crate) fn transpose<'a, S: Simd>(
    simd: S,
    records: impl Fn(usize) -> &'a [f32; 4],
) -> [Floats<S>; 4] {
    // Each 128-bit block transposes on its own, which needs no shuffle across blocks.
    let a = every_fourth(simd, &records, 0);
    let b = every_fourth(simd, &records, 1);
    let c = every_fourth(simd, &records, 2);
    let d = every_fourth(simd, &records, 3);
    transpose_blocks(simd, [a, b, c, d])
}

/// As [`transpose`], for the records of eight numbers that `record` gives for each lane.
#[inline(always)]
pub(crate) fn transpose_wide<'a, S: Simd>(
    simd: S,
    record: impl Fn(usize) -> &'a [[f32; 4]; 2],
) -> [[Floats<S>; 4]; 2] {
    // Whole records take half as many loads, which is worth a last shuffle across blocks.
    let mut halves = [[Floats::splat(simd, 0.0); 4]; 2];
    for (half, first) in halves.iter_mut().zip([0, 8]) {
        for (pair, lane) in half.iter_mut().zip(first..) {
            *pair = f32x8::from_slice(simd, record(lane).as_flattened())
                .combine(f32x8::from_slice(simd, record(lane + 4).as_flattened()));
        }
        *half = transpose_blocks(simd, *half);
    }
    let mut fields = halves;
    for field in 0..4 {
        (fields[0][field], fields[1][field]) =
            unzip_blocks(simd, halves[0][field], halves[1][field]);
    }
    fields
}

/// The even blocks of four lanes of `a` and `b`, and the odd ones.
#[inline(always)]
fn unzip_blocks<S: Simd>(simd: S, a: Floats<S>, b: Floats<S>) -> (Floats<S>, Floats<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        let [even, odd] = unzip_blocks_avx512(avx512, &a.to_array(), &b.to_array());
        return (Floats::load_array(simd, even), Floats::load_array(simd, odd));
    }
    let ((a0, a1), (a2, a3)) = (a.split().0.split(), a.split().1.split());
    let ((b0, b1), (b2, b3)) = (b.split().0.split(), b.split().1.split());
    (a0.combine(a2).combine(b0.combine(b2)), a1.combine(a3).combine(b1.combine(b3)))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn unzip_blocks_avx512(
        avx512: Avx512,
        a: &[f32; LANES],
        b: &[f32; LANES],
    ) -> [[f32; LANES]; 2] {
        use core::arch::x86_64::_mm512_shuffle_f32x4;
        let a = f32x16::load_array_ref(avx512, a).into();
        let b = f32x16::load_array_ref(avx512, b).into();
        [
            f32x16::simd_from(avx512, _mm512_shuffle_f32x4::<0b10_00_10_00>(a, b)).to_array(),
            f32x16::simd_from(avx512, _mm512_shuffle_f32x4::<0b11_01_11_01>(a, b)).to_array(),
        ]
    }
);

/// The entry of `table` at each lane's index. Its length is a power of two and at least 128, and the indices are below
/// `used`.
#[inline(always)]
pub(crate) fn look_up<S: Simd>(
    simd: S,
    table: &[u32],
    used: usize,
    indices: Words<S>,
) -> [u32; LANES] {
    let indices = indices.to_array();
    #[cfg(target_arch = "x86_64")]
    if let Some((avx512, table)) =
        simd.level().as_avx512().zip(table.first_chunk()).filter(|_| used <= 128)
    {
        return look_up_avx512(avx512, table, &indices);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, used);
    // The mask changes no index, and removes the bounds checks.
    let last = table.len() - 1;
    std::array::from_fn(|lane| table[..=last][indices[lane] as usize & last])
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn look_up_avx512(avx512: Avx512, table: &[u32; 128], indices: &[u32; LANES]) -> [u32; LANES] {
        let indices = u32x16::load_array_ref(avx512, indices);
        let mut parts = [indices; 4];
        for (part, entries) in parts.iter_mut().zip(table.as_chunks::<32>().0) {
            let low = u32x16::from_slice(avx512, &entries[..LANES]).into();
            let high = u32x16::from_slice(avx512, &entries[LANES..]).into();
            let found = core::arch::x86_64::_mm512_permutex2var_epi32(low, indices.into(), high);
            *part = u32x16::simd_from(avx512, found);
        }
        let (low, high) = (
            indices.has(32).select(parts[1], parts[0]),
            indices.has(32).select(parts[3], parts[2]),
        );
        indices.has(64).select(high, low).to_array()
    }
);

/// The inverse of [`transpose`], except that the record of lane `4 * i + j` is at `[j][i]`.
#[inline(always)]
pub(crate) fn to_records<S: Simd>(simd: S, fields: [Floats<S>; 4]) -> [[[f32; 4]; 4]; 4] {
    let [a, b, c, d] = transpose_blocks(simd, fields);
    bytemuck::cast([a.to_array(), b.to_array(), c.to_array(), d.to_array()])
}

/// The first sixteen `rows`, or if there are fewer, a copy in `spare` that repeats the last.
#[inline(always)]
pub(crate) fn padded<'a, T: Copy>(
    rows: &'a [T],
    spare: &'a mut Option<[T; LANES]>,
) -> &'a [T; LANES] {
    #[cold]
    fn pad<T: Copy>(rows: &[T]) -> [T; LANES] {
        std::array::from_fn(|lane| rows[lane.min(rows.len() - 1)])
    }
    match rows.first_chunk() {
        Some(whole) => whole,
        None => spare.insert(pad(rows)),
    }
}

/// The fields of the first sixteen `rows`, which each have four numbers. There must be at least one row.
#[inline(always)]
pub(crate) fn load_rows<S: Simd>(simd: S, rows: &[impl bytemuck::NoUninit]) -> [Floats<S>; 4] {
    let spare = &mut None;
    let rows = padded(bytemuck::cast_slice(rows), spare);
    transpose(
        simd,
        #[inline(always)]
        |lane| &rows[lane],
    )
}

/// The inverse of [`load_rows`].
#[inline(always)]
pub(crate) fn store_rows<S: Simd>(
    simd: S,
    fields: [Floats<S>; 4],
    rows: &mut [impl bytemuck::Pod],
) {
    let records = to_records(simd, fields);
    let records = std::array::from_fn(|lane| records[lane % 4][lane / 4]);
    store_some::<[f32; 4]>(&records, bytemuck::cast_slice_mut(rows));
}

/// Copies as many of `values` as `rows` has room for.
#[inline(always)]
pub(crate) fn store_some<T: Copy>(values: &[T; LANES], rows: &mut [T]) {
    // Inlined, it would be merged with the whole copy into one call of unknown length.
    #[cold]
    #[inline(never)]
    fn store_part<T: Copy>(values: [T; LANES], rows: &mut [T]) {
        rows.copy_from_slice(&values[..rows.len()]);
    }
    match rows.first_chunk_mut() {
        Some(whole) => *whole = *values,
        None => store_part(*values, rows),
    }
}

#[inline(always)]
fn transpose_blocks<S: Simd>(simd: S, [a, b, c, d]: [Floats<S>; 4]) -> [Floats<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (zip_blocks(simd, a, c), zip_blocks(simd, b, d));
    let (first, second) = zip_blocks(simd, ac_low, bd_low);
    let (third, fourth) = zip_blocks(simd, ac_high, bd_high);
    [first, second, third, fourth]
}

#[inline(always)]
fn every_fourth<'a, S: Simd>(
    simd: S,
    records: &impl Fn(usize) -> &'a [f32; 4],
    first: usize,
) -> Floats<S> {
    let low = f32x4::load_array_ref(simd, records(first))
        .combine(f32x4::load_array_ref(simd, records(first + 4)));
    let high = f32x4::load_array_ref(simd, records(first + 8))
        .combine(f32x4::load_array_ref(simd, records(first + 12)));
    low.combine(high)
}

/// Interleaves `a` and `b` within each block of four.
#[inline(always)]
fn zip_blocks<S: Simd>(simd: S, a: Floats<S>, b: Floats<S>) -> (Floats<S>, Floats<S>) {
    let (a, b) = (a.to_array(), b.to_array());
    let (mut low, mut high) = ([0.0; LANES], [0.0; LANES]);
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        zip_blocks_avx512(avx512, &a, &b, &mut low, &mut high);
        return (Floats::load_array(simd, low), Floats::load_array(simd, high));
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        zip_blocks_avx2(avx2, &a, &b, &mut low, &mut high);
        return (Floats::load_array(simd, low), Floats::load_array(simd, high));
    }
    for at in [0, 4, 8, 12] {
        let (a, b) =
            (f32x4::from_slice(simd, &a[at..at + 4]), f32x4::from_slice(simd, &b[at..at + 4]));
        a.zip_low(b).store_slice(&mut low[at..at + 4]);
        a.zip_high(b).store_slice(&mut high[at..at + 4]);
    }
    (Floats::load_array(simd, low), Floats::load_array(simd, high))
}

// The portable zip of wider vectors crosses blocks, at several times the cost.
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn zip_blocks_avx2(
        avx2: Avx2,
        a: &[f32; LANES],
        b: &[f32; LANES],
        low: &mut [f32; LANES],
        high: &mut [f32; LANES],
    ) {
        use core::arch::x86_64::{_mm256_unpackhi_ps, _mm256_unpacklo_ps};
        for at in [0, 8] {
            let a = f32x8::from_slice(avx2, &a[at..at + 8]).into();
            let b = f32x8::from_slice(avx2, &b[at..at + 8]).into();
            f32x8::simd_from(avx2, _mm256_unpacklo_ps(a, b)).store_slice(&mut low[at..at + 8]);
            f32x8::simd_from(avx2, _mm256_unpackhi_ps(a, b)).store_slice(&mut high[at..at + 8]);
        }
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn zip_blocks_avx512(
        avx512: Avx512,
        a: &[f32; LANES],
        b: &[f32; LANES],
        low: &mut [f32; LANES],
        high: &mut [f32; LANES],
    ) {
        use core::arch::x86_64::{_mm512_unpackhi_ps, _mm512_unpacklo_ps};
        let a = f32x16::load_array_ref(avx512, a).into();
        let b = f32x16::load_array_ref(avx512, b).into();
        f32x16::simd_from(avx512, _mm512_unpacklo_ps(a, b)).store_array(low);
        f32x16::simd_from(avx512, _mm512_unpackhi_ps(a, b)).store_array(high);
    }
);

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
