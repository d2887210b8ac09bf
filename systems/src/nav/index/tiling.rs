//! The squares into which a map is divided.

use glam::{DVec2, IVec2};
use serde::{Deserialize, Serialize};

/// A grid of square tiles, numbered row after row. Those on its border reach outward without limit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::nav) struct Tiling {
    pub(in crate::nav) origin: DVec2,
    /// The length of a tile's side.
    pub(in crate::nav) side: f64,
    size: IVec2,
}

impl Tiling {
    /// The fewest tiles that cover `extent` from `origin`.
    pub(in crate::nav) fn new(origin: DVec2, extent: DVec2, side: f64) -> Self {
        Self { origin, side, size: (extent / side).ceil().as_ivec2().max(IVec2::ONE) }
    }

    pub(in crate::nav) fn count(&self) -> usize {
        self.size.element_product() as usize
    }

    #[inline]
    fn column_and_row(&self, point: DVec2) -> IVec2 {
        ((point - self.origin) / self.side).as_ivec2().clamp(IVec2::ZERO, self.size - 1)
    }

    /// The tile that holds `point`.
    #[inline]
    pub(in crate::nav) fn at(&self, point: DVec2) -> u32 {
        let place = self.column_and_row(point);
        (place.y * self.size.x + place.x) as u32
    }

    /// The tiles that a box touches.
    pub(in crate::nav) fn in_box(
        &self,
        low: DVec2,
        high: DVec2,
    ) -> impl Iterator<Item = u32> + use<> {
        let (low, high, width) = (self.column_and_row(low), self.column_and_row(high), self.size.x);
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| (y * width + x) as u32))
    }

    #[inline]
    pub(in crate::nav) fn low_corner(&self, tile: u32) -> DVec2 {
        let (column, row) = (tile % self.size.x as u32, tile / self.size.x as u32);
        self.origin + DVec2::new(column.into(), row.into()) * self.side
    }

    /// The number of the border between two tiles, if they have one.
    pub(in crate::nav) fn border(&self, tile: u32, other: u32) -> Option<u32> {
        self.neighbours(tile)
            .into_iter()
            .flatten()
            .find(|&(beyond, _)| beyond == other)
            .map(|(_, border)| border)
    }

    /// The tiles below, above, left and right of `tile`, each with the number of the border between them.
    pub(in crate::nav) fn neighbours(&self, tile: u32) -> [Option<(u32, u32)>; 4] {
        let [width, height] = self.size.to_array().map(i32::cast_unsigned);
        let (column, row) = (tile % width, tile / width);
        [
            (row > 0).then(|| (tile - width, 2 * (tile - width))),
            (row + 1 < height).then_some((tile + width, 2 * tile)),
            (column > 0).then(|| (tile - 1, 2 * tile - 1)),
            (column + 1 < width).then_some((tile + 1, 2 * tile + 1)),
        ]
    }
}
