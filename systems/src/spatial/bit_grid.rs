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
        let Self { words_per_row, mut words, .. } = Self::blocked(size);
        for (y, row) in (0..size.y).zip(words.chunks_mut(words_per_row).skip(1)) {
            for x in 0..size.x {
                row[x as usize / 64 + 1] |= u64::from(is_open(IVec2::new(x, y))) << (x % 64);
            }
        }
        Self { size, words_per_row, words }
    }

    /// A grid with all cells blocked.
    pub fn blocked(size: IVec2) -> Self {
        let words_per_row = (size.x as usize).div_ceil(64) + 2;
        Self { size, words_per_row, words: vec![0; words_per_row * (size.y as usize + 2)] }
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

    /// Opens or blocks a cell that is inside the grid.
    #[inline]
    pub fn set(&mut self, cell: IVec2, open: bool) {
        let word =
            &mut self.words[(cell.y + 1) as usize * self.words_per_row + cell.x as usize / 64 + 1];
        *word = *word & !(1 << (cell.x % 64)) | u64::from(open) << (cell.x % 64);
    }

    /// The first column at or after `from` in row `y` whose state equals `open`, or the grid's width if there is none.
    #[inline]
    pub fn next(&self, y: i32, from: i32, open: bool) -> i32 {
        let (row, flip) = (self.row(y), if open { 0 } else { u64::MAX });
        let mut unseen = u64::MAX << (from % 64);
        for (word, bits) in row[1..].iter().enumerate().skip(from as usize / 64) {
            let found = (bits ^ flip) & std::mem::replace(&mut unseen, u64::MAX);
            if found != 0 {
                return self.size.x.min(word as i32 * 64 + found.trailing_zeros() as i32);
            }
        }
        self.size.x
    }

    /// The runs of open cells in row `y` from a column on, each as its first column and the one past its last.
    pub fn runs(&self, y: i32, from: i32) -> impl Iterator<Item = (i32, i32)> {
        let run_from = move |column: i32| {
            let start = self.next(y, column, true);
            (start < self.size.x).then(|| (start, self.next(y, start, false)))
        };
        std::iter::successors(run_from(from), move |&(_, end)| run_from(end))
    }

    /// The words of row `y`, from -1 to the height. Column x is bit `x + 64`.
    #[inline]
    pub fn row(&self, y: i32) -> &[u64] {
        &self.words[(y + 1) as usize * self.words_per_row..][..self.words_per_row]
    }
}
