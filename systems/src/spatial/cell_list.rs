//! Points sorted by the cells of a grid: quick to build, for a few range queries.

use crate::math::Vec2;

/// The side of a cell, in metres.
const CELL_SIZE: f32 = 4.0;

/// Items by the row and column of their cells.
pub struct CellList<T>(Vec<([i32; 2], T)>);

fn cell(point: Vec2) -> [i32; 2] {
    [point.y, point.x].map(|metres| (metres / CELL_SIZE).floor() as i32)
}

impl<T: Copy + Ord> CellList<T> {
    /// Sorts items, each of which is at a point.
    pub fn new(items: impl Iterator<Item = (Vec2, T)>) -> Self {
        let mut sorted: Vec<_> = items.map(|(point, item)| (cell(point), item)).collect();
        sorted.sort_unstable();
        Self(sorted)
    }

    /// Appends at least the items that are `within` this many metres of `centre`. Returns the number of rows
    /// of cells searched, minus one.
    pub fn gather(&self, centre: Vec2, within: f32, found: &mut Vec<T>) -> usize {
        // Add a margin for rounding.
        let [[bottom, left], [top, right]] =
            [-1.0, 1.0].map(|sign| cell(centre + sign * (within + 0.1)));
        for row in bottom..=top {
            let rest = &self.0[self.0.partition_point(|entry| entry.0 < [row, left])..];
            found.extend(
                rest.iter().take_while(|entry| entry.0 <= [row, right]).map(|entry| entry.1),
            );
        }
        (top - bottom) as usize
    }
}
