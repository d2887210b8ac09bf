//! The grid and its subgoals as bits, by row and by column, so that a scan takes a word at a time.

use glam::IVec2;

use super::graph::Budget;
use crate::spatial::BitGrid;

/// Blocked cells on every side of the grid. A whole word, as in the rows of a [`BitGrid`].
const MARGIN: i32 = 64;
/// The fewest bits that an eight-byte load holds from any bit of its first byte on.
const WINDOW: usize = 57;
/// Units of work to prepare 64 cells.
const WORD_WORK: u64 = 8;
/// On a grid of more cells, scans miss the cache and count as more work.
const CACHED_CELLS: i32 = 1 << 24;

/// One bit for each cell, line after line.
#[derive(Debug)]
struct Bits(Vec<u8>);

impl Bits {
    fn new(words: impl Iterator<Item = u64>) -> Self {
        Self(words.map(u64::to_le_bytes).collect::<Vec<_>>().into_flattened())
    }

    #[inline(always)]
    fn get(&self, bit: usize) -> bool {
        self.0[bit / 8] >> (bit % 8) & 1 == 1
    }

    #[inline(always)]
    fn word_at(&self, byte: usize) -> u64 {
        u64::from_le_bytes(self.0[byte..byte + 8].try_into().expect("eight bytes"))
    }

    /// How many clear bits lie next to `bit` in the direction of `sign`, counting up to `limit`.
    #[inline(always)]
    fn clear_run(&self, bit: usize, sign: i32, limit: i32) -> i32 {
        let mut run = 0;
        loop {
            let clear = if sign > 0 {
                let first = bit + 1 + run;
                (self.word_at(first / 8) >> (first % 8)).trailing_zeros()
            } else {
                let first = bit - 1 - run;
                (self.word_at(first / 8 - 7) << (7 - first % 8)).leading_zeros()
            } as usize;
            run += clear.min(WINDOW);
            if clear < WINDOW || run >= limit as usize {
                return limit.min(run as i32);
            }
        }
    }
}

/// The grid as rows, or as columns.
#[derive(Debug)]
struct Lines {
    /// Bits from one line to the next.
    pitch: i32,
    blocked: Bits,
    /// Blocked cells and subgoals.
    stops: Bits,
}

impl Lines {
    fn new(words_per_line: usize, open: &[u64], subgoals: &[u64]) -> Self {
        Self {
            pitch: words_per_line as i32 * 64,
            blocked: Bits::new(open.iter().map(|open| !open)),
            stops: Bits::new(open.iter().zip(subgoals).map(|(open, subgoals)| !open | subgoals)),
        }
    }

    #[inline(always)]
    fn bit(&self, along: i32, line: i32) -> usize {
        ((line + MARGIN) * self.pitch + along + MARGIN) as usize
    }
}

/// A grid and its subgoals: the open cells that are diagonally next to a blocked one, with both
/// cells between them open.
#[derive(Debug)]
pub struct SubgoalGrid {
    size: IVec2,
    rows: Lines,
    columns: Lines,
    /// For each word of the rows, the number of subgoals before it; and then the number of all
    /// subgoals.
    subgoals_before: Vec<u32>,
}

impl SubgoalGrid {
    /// Finds the subgoals of `grid`, if the budget allows.
    pub fn new(grid: &BitGrid, budget: &mut Budget) -> Option<Self> {
        let size = grid.size();
        let [across, down] = size.to_array().map(|side| (side as usize).div_ceil(64) + 2);
        let word_count = across * down * 64;
        budget.spend(word_count as u64 * WORD_WORK)?;
        let (mut open, mut subgoals) = (vec![0; word_count], vec![0; word_count]);
        for y in 0..size.y {
            let (row, first) = (grid.row(y), (y + MARGIN) as usize * across);
            open[first..][..across].copy_from_slice(row);
            for other in [grid.row(y - 1), grid.row(y + 1)] {
                for word in 1..across - 1 {
                    let left = |row: &[u64]| row[word] << 1 | row[word - 1] >> 63;
                    let right = |row: &[u64]| row[word] >> 1 | row[word + 1] << 63;
                    let passes = left(row) & !left(other) | right(row) & !right(other);
                    subgoals[first + word] |= row[word] & other[word] & passes;
                }
            }
        }
        let mut subgoals_before = Vec::with_capacity(word_count + 1);
        subgoals_before.push(0);
        subgoals_before.extend(subgoals.iter().scan(0, |count, word| {
            *count += word.count_ones();
            Some(*count)
        }));
        let rows = Lines::new(across, &open, &subgoals);
        let [open, subgoals] = [open, subgoals].map(|words| transpose(&words, across, down));
        Some(Self { size, rows, columns: Lines::new(down, &open, &subgoals), subgoals_before })
    }

    /// Columns and rows.
    #[inline]
    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// Whether `cell` is inside the grid and open.
    #[inline]
    pub fn is_open(&self, cell: IVec2) -> bool {
        cell.cmpge(IVec2::ZERO).all()
            && cell.cmplt(self.size).all()
            && !self.rows.blocked.get(self.rows.bit(cell.x, cell.y))
    }

    /// Whether the open `cell` is a subgoal.
    #[inline]
    pub fn is_subgoal(&self, cell: IVec2) -> bool {
        self.rows.stops.get(self.rows.bit(cell.x, cell.y))
    }

    /// How many subgoals there are.
    pub fn subgoal_count(&self) -> usize {
        self.subgoals_before[self.subgoals_before.len() - 1] as usize
    }

    /// Every subgoal, row by row.
    pub fn subgoals(&self) -> impl Iterator<Item = IVec2> {
        (0..self.subgoals_before.len() - 1).flat_map(move |word| {
            let mut bits = self.subgoal_bits(word);
            (0..bits.count_ones()).map(move |_| {
                let bit = word as i32 * 64 + bits.trailing_zeros() as i32;
                bits &= bits - 1;
                IVec2::new(bit % self.rows.pitch, bit / self.rows.pitch) - MARGIN
            })
        })
    }

    /// The index of `subgoal` in [`SubgoalGrid::subgoals`].
    #[inline]
    pub fn subgoal_number(&self, subgoal: IVec2) -> u32 {
        let bit = self.rows.bit(subgoal.x, subgoal.y);
        let earlier = self.subgoal_bits(bit / 64) & ((1 << (bit % 64)) - 1);
        self.subgoals_before[bit / 64] + earlier.count_ones()
    }

    #[inline]
    fn subgoal_bits(&self, word: usize) -> u64 {
        self.rows.stops.word_at(word * 8) & !self.rows.blocked.word_at(word * 8)
    }

    /// Whether a diagonal `step` can be taken from the cell at `bit` of the rows.
    #[inline(always)]
    fn can_step_diagonally(&self, bit: usize, step: IVec2) -> bool {
        let left = bit - usize::from(step.x < 0);
        let next_left = left.wrapping_add_signed((step.y * self.rows.pitch) as isize);
        let pair = |bit: usize| self.rows.blocked.word_at(bit / 8) >> (bit % 8);
        (pair(left) | pair(next_left)) & 0b11 == 0
    }

    /// Whether the octile path from the open cell `from` to `to` is clear, with its diagonal steps
    /// first.
    #[inline]
    pub fn is_clear(&self, from: IVec2, to: IVec2) -> bool {
        let (turn, step) = (turning_cell(from, to), (to - from).signum());
        let (lines, bit, rest) = if turn.y == to.y {
            (&self.rows, self.rows.bit(turn.x, turn.y), to.x - turn.x)
        } else {
            (&self.columns, self.columns.bit(turn.y, turn.x), to.y - turn.y)
        };
        let (first, stride) = (self.rows.bit(from.x, from.y), step.y * self.rows.pitch + step.x);
        let can_step =
            |n: i32| self.can_step_diagonally((first as i32 + n * stride) as usize, step);
        lines.blocked.clear_run(bit, rest, rest.abs()) == rest.abs()
            && (0..(turn.x - from.x).abs()).all(can_step)
    }

    /// Calls `visit` with each subgoal that is directly reachable from the open `cell`: no octile
    /// path to it meets an obstacle or another subgoal. Between two subgoals this holds both ways
    /// or neither. Returns the work done.
    #[inline]
    pub fn visit_direct_subgoals(&self, cell: IVec2, mut visit: impl FnMut(IVec2)) -> u64 {
        let (mut scans, mut reaches) = (0, [0; 4]);
        for (reach, step) in
            reaches.iter_mut().zip([IVec2::NEG_X, IVec2::X, IVec2::NEG_Y, IVec2::Y])
        {
            *reach = self.scan(cell, step, i32::MAX, &mut scans, &mut visit);
        }
        for (x, row_reach) in [(-1, reaches[0]), (1, reaches[1])] {
            for (y, mut column_reach) in [(-1, reaches[2]), (1, reaches[3])] {
                // Each line off the diagonal ends no later than the one before it.
                let (mut at, step, mut row_reach) = (cell, IVec2::new(x, y), row_reach);
                while self.can_step_diagonally(self.rows.bit(at.x, at.y), step) {
                    at += step;
                    if self.is_subgoal(at) {
                        visit(at);
                        break;
                    }
                    row_reach = self.scan(at, IVec2::new(x, 0), row_reach, &mut scans, &mut visit);
                    column_reach =
                        self.scan(at, IVec2::new(0, y), column_reach, &mut scans, &mut visit);
                }
            }
        }
        10 + if self.size.element_product() > CACHED_CELLS { scans * 3 / 2 } else { scans * 2 / 3 }
    }

    /// Scans up to `reach` cells along a row or column for a subgoal, and returns the number of
    /// cells passed.
    #[inline(always)]
    fn scan(
        &self,
        from: IVec2,
        step: IVec2,
        reach: i32,
        scans: &mut u64,
        visit: &mut impl FnMut(IVec2),
    ) -> i32 {
        let (lines, bit) = if step.x != 0 {
            (&self.rows, self.rows.bit(from.x, from.y))
        } else {
            (&self.columns, self.columns.bit(from.y, from.x))
        };
        let sign = step.x + step.y;
        let run = lines.stops.clear_run(bit, sign, reach);
        if run < reach && !lines.blocked.get(bit.wrapping_add_signed((sign * (run + 1)) as isize)) {
            visit(from + step * (run + 1));
        }
        *scans += 1 + run as u64 / 64;
        run
    }
}

/// Where the octile path from `from` to `to` ends its diagonal steps, if it takes them first.
#[inline]
pub fn turning_cell(from: IVec2, to: IVec2) -> IVec2 {
    from + (to - from).signum() * (to - from).abs().min_element()
}

/// Turns rows of `across` words into columns of `down` words.
fn transpose(words: &[u64], across: usize, down: usize) -> Vec<u64> {
    let mut columns = vec![0; words.len()];
    for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
        let mut block: [u64; 64] = std::array::from_fn(|row| words[(y * 64 + row) * across + x]);
        // Swaps the two off-diagonal quarters of ever smaller squares.
        for side in [32, 16, 8, 4, 2, 1] {
            let low_halves = u64::MAX / ((1 << side) + 1);
            for square in block.chunks_exact_mut(2 * side) {
                let (upper, lower) = square.split_at_mut(side);
                for (upper, lower) in upper.iter_mut().zip(lower) {
                    let differing = (*upper >> side ^ *lower) & low_halves;
                    *upper ^= differing << side;
                    *lower ^= differing;
                }
            }
        }
        for (column, word) in block.into_iter().enumerate() {
            columns[(x * 64 + column) * down + y] = word;
        }
    }
    columns
}
