//! Snapping points to an integer grid, and back.

use glam::DVec2;
use i_overlay::i_float::int::point::IntPoint;
use rustc_hash::FxHashMap;

/// A step is about a nanometre. As a power of two, it scales coordinates without rounding.
const STEPS_PER_METRE: f64 = (1 << 30) as f64;
/// The most metres from the origin. Within this, an `f64` holds every point of the grid exactly.
const MAX_COORDINATE: f64 = 1e6;
/// Points in neighbouring cells of 2^7 steps, about 0.1 µm, are one point.
const CELL_BITS: u32 = 7;

/// A point of the grid, in steps.
pub(super) type GridPoint = IntPoint<i64>;

/// Snaps points to the grid, welds those that differ only by rounding, and remembers the originals.
#[derive(Default)]
pub(super) struct SnapGrid {
    /// For each cell, the first point that fell in or beside it.
    originals: FxHashMap<[i64; 2], DVec2>,
}

impl SnapGrid {
    /// The grid point of `point`, or of an earlier point that differs from it only by rounding.
    pub(super) fn add(&mut self, point: DVec2) -> Result<GridPoint, &'static str> {
        if !(point.is_finite() && point.abs().max_element() <= MAX_COORDINATE) {
            return Err("an outline has a point that is not within 1000 km of the origin");
        }
        let [x, y] = cell(to_grid(point));
        let mut around =
            [0, -1, 1].into_iter().flat_map(|dx| [0, -1, 1].map(|dy| [x + dx, y + dy]));
        let earlier = around.find_map(|cell| self.originals.get(&cell).copied());
        Ok(to_grid(earlier.unwrap_or_else(|| *self.originals.entry([x, y]).or_insert(point))))
    }

    /// The point that was snapped to `point`, or `point` itself if there is none. Both are in
    /// metres.
    pub(super) fn original(&self, point: DVec2) -> DVec2 {
        let rounded = to_grid(point);
        let original = self.originals.get(&cell(rounded)).copied();
        original.filter(|&original| to_grid(original) == rounded).unwrap_or(point)
    }
}

/// A grid point in metres, without rounding.
pub(super) fn to_metres(point: GridPoint) -> DVec2 {
    DVec2::new(point.x as f64, point.y as f64) / STEPS_PER_METRE
}

fn to_grid(point: DVec2) -> GridPoint {
    let [x, y] = point.to_array().map(|axis| (axis * STEPS_PER_METRE).round() as i64);
    GridPoint::new(x, y)
}

fn cell(point: GridPoint) -> [i64; 2] {
    [point.x >> CELL_BITS, point.y >> CELL_BITS]
}
