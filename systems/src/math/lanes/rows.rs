//! Between rows of a few numbers in memory, and one vector of lanes for each number.

use fearless_simd::{f32x4, f32x8, prelude::*};

use super::shuffles::{unzip_blocks, zip_blocks};
use super::{Floats, LANES, Words};

/// Gives the entry of `values` at each lane's index.
///
/// # Panics
///
/// If an index is out of range.
#[inline(always)]
#[expect(unsafe_code, reason = "one check for sixteen indices, in the hottest loops")]
pub(crate) fn entries_at<'a, S: Simd, T>(
    simd: S,
    values: &'a [T],
    indices: &'a [u32; LANES],
) -> impl Fn(usize) -> &'a T {
    assert!(Words::load_array_ref(simd, indices).simd_lt(values.len() as u32).all_true());
    // SAFETY: the pointer is a reference, and every index is below the length, as was just checked. The read is
    // volatile, or the compiler would take each index out of the vector of that check, which is slower.
    #[inline(always)]
    move |lane| unsafe { values.get_unchecked(std::ptr::read_volatile(&indices[lane]) as usize) }
}

/// Turns one record of four numbers per lane into four vectors, one per field.
#[inline(always)]
fn transpose<'a, S: Simd>(simd: S, records: impl Fn(usize) -> &'a [f32; 4]) -> [Floats<S>; 4] {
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
    let rows: &[[f32; 4]; LANES] = padded(bytemuck::cast_slice(rows), spare);
    if S::f32s::LEN == LANES {
        // Only at this width is a shuffle of two registers one instruction.
        let parts: &[[f32; LANES]; 4] = bytemuck::cast_ref(rows);
        let (a, b) = Floats::load_array_ref(simd, &parts[0])
            .deinterleave(Floats::load_array_ref(simd, &parts[1]));
        let (c, d) = Floats::load_array_ref(simd, &parts[2])
            .deinterleave(Floats::load_array_ref(simd, &parts[3]));
        let ((first, third), (second, fourth)) = (a.deinterleave(c), b.deinterleave(d));
        return [first, second, third, fourth];
    }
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
    let records = if S::f32s::LEN == LANES {
        let ((a, c), (b, d)) = (fields[0].interleave(fields[2]), fields[1].interleave(fields[3]));
        let ((first, second), (third, fourth)) = (a.interleave(b), c.interleave(d));
        bytemuck::cast([first.to_array(), second.to_array(), third.to_array(), fourth.to_array()])
    } else {
        let records = to_records(simd, fields);
        std::array::from_fn(|lane| records[lane % 4][lane / 4])
    };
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
