//! Moving numbers from lane to lane, where the portable way is slow.

use fearless_simd::{f32x4, prelude::*};
#[cfg(target_arch = "x86_64")]
use fearless_simd::{f32x8, f32x16, u32x16};

#[cfg(target_arch = "x86_64")]
use super::Flags;
use super::{Floats, LANES, Words, lane_indices};

/// The indices of the `lanes` of one hardware register, moved to its front in order. The rest are unspecified.
#[inline(always)]
pub(crate) fn packing_order<S: Simd>(simd: S, lanes: u64) -> S::u32s {
    match S::u32s::LEN {
        LANES => S::u32s::from_slice(simd, lane_indices(simd).as_slice())
            .compress(S::mask32s::from_bitmask(simd, lanes)),
        width => S::u32s::from_slice(simd, &LANES_IN_MASK[lanes as usize % 256].0[..width]),
    }
}

/// The lanes of one hardware register, in the given `order`. That is several times as fast as to compress them.
#[inline(always)]
pub(crate) fn permute<S: Simd>(simd: S, values: S::f32s, order: S::u32s) -> S::f32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return S::f32s::from_slice(
            simd,
            &permute_avx512(avx512, values.as_slice(), order.as_slice()),
        );
    } else if let Some(avx2) = simd.level().as_avx2() {
        return S::f32s::from_slice(simd, &permute_avx2(avx2, values.as_slice(), order.as_slice()));
    }
    S::f32s::from_fn(simd, |lane| values[order[lane] as usize % S::f32s::LEN])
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
    fn permute_avx2(avx2: Avx2, values: &[f32], order: &[u32]) -> [f32; 8] {
        use fearless_simd::u32x8;
        let values = f32x8::from_slice(avx2, values).into();
        let order = u32x8::from_slice(avx2, order).into();
        f32x8::simd_from(avx2, core::arch::x86_64::_mm256_permutevar8x32_ps(values, order))
            .to_array()
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute_avx512(avx512: Avx512, values: &[f32], order: &[u32]) -> [f32; LANES] {
        let values = f32x16::from_slice(avx512, values).into();
        let order = u32x16::from_slice(avx512, order).into();
        f32x16::simd_from(avx512, core::arch::x86_64::_mm512_permutexvar_ps(order, values))
            .to_array()
    }
);

/// The even blocks of four lanes of `a` and `b`, and the odd ones.
#[inline(always)]
pub(super) fn unzip_blocks<S: Simd>(simd: S, a: Floats<S>, b: Floats<S>) -> (Floats<S>, Floats<S>) {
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

/// Interleaves `a` and `b` within each block of four.
#[inline(always)]
pub(super) fn zip_blocks<S: Simd>(simd: S, a: Floats<S>, b: Floats<S>) -> (Floats<S>, Floats<S>) {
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
