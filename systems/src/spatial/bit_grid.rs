//! A grid of open and blocked cells, one bit each.

use glam::IVec2;

/// Open cells as set bits. Everything outside the grid reads as blocked.
#[derive(Clone, Debug)]
pub struct BitGrid {
    size: IVec2,
    /// Each row has a blocked word on either side, and the grid a blocked row above and below.
    words_per_row: usize,
    words: Vec<u64>,
}

impl BitGrid {
    /// A grid of `size` columns and rows, with the cells for which `is_open` holds.
    pub fn from_fn(size: IVec2, mut is_open: impl FnMut(IVec2) -> bool) -> Self {
        let words_per_row = (size.x as usize).div_ceil(64) + 2;
        let mut words = vec![0; words_per_row * (size.y as usize + 2)];
        for (y, row) in (0..size.y).zip(words.chunks_mut(words_per_row).skip(1)) {
            for x in 0..size.x {
                row[x as usize / 64 + 1] |= u64::from(is_open(IVec2::new(x, y))) << (x % 64);
            }
        }
        Self { size, words_per_row, words }
    }

    /// Columns and rows.
    #[inline]
    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// Whether `cell` is inside the grid and open.
    #[inline]
    pub fn is_open(&self, cell: IVec2) -> bool {
        (cell.x as u32) < self.size.x as u32
            && (cell.y as u32) < self.size.y as u32
            && self.row(cell.y)[cell.x as usize / 64 + 1] >> (cell.x % 64) & 1 == 1
    }

    /// The words of row `y`, from -1 to the height. Column x is bit `x + 64`.
    #[inline]
    pub fn row(&self, y: i32) -> &[u64] {
        &self.words[(y + 1) as usize * self.words_per_row..][..self.words_per_row]
    }
}
