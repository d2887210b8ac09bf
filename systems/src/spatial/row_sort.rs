//! Sorting rows into spatial order: bands by y with equally many rows each, and by x within a band.

use glam::Vec2;

/// Two rows that change places.
pub type RowSwap = [u32; 2];

/// About this many consecutive rows make a square.
const ROWS_PER_SQUARE: usize = 64;

/// The swaps that put some `rows` into spatial order among themselves. `positions` has those of all rows.
/// There are none if the rows are as well ordered by y as that would leave them.
pub fn swaps_into_spatial_order(rows: &[u32], positions: &[Vec2]) -> Vec<RowSwap> {
    let key = |at: u32, axis: usize| {
        let bits = positions[rows[at as usize] as usize][axis].to_bits();
        // These bits sort as the float does.
        let bits = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
        u64::from(bits) << 32 | u64::from(at)
    };
    let mut keys: Vec<u64> = (0..rows.len() as u32).map(|at| key(at, 1)).collect();
    keys.sort_unstable();
    let band_rows = (rows.len() * ROWS_PER_SQUARE).isqrt().max(1);
    let strayed = keys.iter().zip(0..).map(|(&key, at)| u64::from((key as u32).abs_diff(at)));
    if strayed.sum::<u64>() < rows.len() as u64 * band_rows as u64 / 4 {
        return Vec::new();
    }
    for band in keys.chunks_mut(band_rows) {
        band.iter_mut().for_each(|entry| *entry = key(*entry as u32, 0));
        band.sort_unstable();
    }
    // Each cycle of the permutation is walked once, and leaves its entries pointing to themselves.
    let mut swaps = Vec::with_capacity(rows.len());
    for start in 0..keys.len() {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut keys[at], at as u64) as u32 as usize;
            if source == start {
                break;
            }
            swaps.push([rows[at], rows[source]]);
            at = source;
        }
    }
    swaps
}

/// Carries out the `swaps` in a column, which is empty if a table lacks it.
#[inline]
pub fn swap_rows<T>(column: &mut [T], swaps: &[RowSwap]) {
    if !column.is_empty() {
        swaps.iter().for_each(|&[a, b]| column.swap(a as usize, b as usize));
    }
}
