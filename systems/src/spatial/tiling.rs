//! Square cells in square tiles, and a store for the few tiles that hold something.

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::math::floored;

/// The cells along the side of a tile. A row of one is the bits of a `u32`.
pub const TILE_SIDE: usize = 32;
/// The cells of a tile, which are counted row after row.
pub const TILE_CELLS: usize = TILE_SIDE * TILE_SIDE;

const SIDE: i32 = TILE_SIDE as i32;

/// A rectangle of cells. Its tiles are numbered row after row, and the last in each direction may reach past it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tiling {
    origin: Vec2,
    cell_size: f32,
    cells_per_metre: f32,
    size: IVec2,
    tiles: IVec2,
}

/// The points with whole coordinates from `first` to `last`, row after row.
#[inline]
pub(crate) fn rows_between([first, last]: [IVec2; 2]) -> impl Iterator<Item = IVec2> {
    (first.y..last.y + 1).flat_map(move |y| (first.x..last.x + 1).map(move |x| IVec2::new(x, y)))
}

impl Tiling {
    /// The step to each side of a cell or a tile. `side ^ 1` is the opposite side.
    pub const SIDES: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];

    /// So many columns and rows of cells, from the low corner `origin`.
    pub fn new(origin: Vec2, size: IVec2, cell_size: f32) -> Self {
        let tiles = (size + SIDE - 1) / SIDE;
        Self { origin, cell_size, cells_per_metre: 1.0 / cell_size, size, tiles }
    }

    /// The low and high corners.
    pub fn bounds(&self) -> (Vec2, Vec2) {
        (self.origin, self.corner(self.size))
    }

    /// The side of a cell, in metres.
    #[inline]
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// The numbers of columns and rows.
    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// Whether there is such a cell.
    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all()
    }

    /// The cell that holds `point`.
    #[inline]
    pub fn cell_at(&self, point: Vec2) -> Option<IVec2> {
        let at = (point - self.origin) * self.cells_per_metre;
        at.cmpge(Vec2::ZERO).all().then(|| at.as_ivec2()).filter(|cell| cell.cmplt(self.size).all())
    }

    /// The low corner of a cell.
    #[inline]
    pub fn corner(&self, cell: IVec2) -> Vec2 {
        self.origin + cell.as_vec2() * self.cell_size
    }

    /// The middle of a cell.
    #[inline]
    pub fn centre(&self, cell: IVec2) -> Vec2 {
        self.origin + (cell.as_vec2() + 0.5) * self.cell_size
    }

    /// The first and the last of the cells that touch a box. If none does, the last comes before the first.
    #[inline]
    pub fn span(&self, (low, high): (Vec2, Vec2)) -> [IVec2; 2] {
        let [first, last] =
            [low, high].map(|corner| floored((corner - self.origin) * self.cells_per_metre));
        [first.clamp(IVec2::ZERO, self.size), last.clamp(IVec2::NEG_ONE, self.size - 1)]
    }

    /// The number of tiles.
    pub fn tile_count(&self) -> usize {
        self.tiles.x as usize * self.tiles.y as usize
    }

    /// The tile of a cell, and the cell's number in it.
    #[inline]
    pub fn split(&self, cell: IVec2) -> (usize, usize) {
        let [x, y] = cell.to_array().map(|at| at as usize);
        let tile = y / TILE_SIDE * self.tiles.x as usize + x / TILE_SIDE;
        (tile, y % TILE_SIDE * TILE_SIDE + x % TILE_SIDE)
    }

    /// The reverse of [`Self::split`].
    #[inline]
    pub fn cell(&self, tile: usize, local: usize) -> IVec2 {
        let (tile, local) = (tile as i32, local as i32);
        IVec2::new(tile % self.tiles.x, tile / self.tiles.x) * SIDE
            + IVec2::new(local % SIDE, local / SIDE)
    }

    /// The first and the last cell of a tile.
    #[inline]
    pub fn tile_span(&self, tile: usize) -> [IVec2; 2] {
        let first = self.cell(tile, 0);
        [first, (first + SIDE).min(self.size) - 1]
    }

    /// The part of a span of cells that is in a tile.
    #[inline]
    pub fn clip(&self, [first, last]: [IVec2; 2], tile: usize) -> [IVec2; 2] {
        let [low, high] = self.tile_span(tile);
        [first.max(low), last.min(high)]
    }

    /// The centre and the radius of a disc that covers a tile and the cells round it.
    pub fn disc_round(&self, tile: usize) -> (Vec2, f32) {
        (self.corner(self.cell(tile, 0) + SIDE / 2), 0.75 * (SIDE + 2) as f32 * self.cell_size)
    }

    /// The tiles that hold a span of cells.
    pub fn tiles_in(&self, [first, last]: [IVec2; 2]) -> impl Iterator<Item = usize> + use<> {
        let (columns, is_empty) = (self.tiles.x, last.cmplt(first).any());
        rows_between([first / SIDE, if is_empty { IVec2::NEG_ONE } else { last / SIDE }])
            .map(move |tile| (tile.y * columns + tile.x) as usize)
    }

    /// The node beside one that is numbered tile after tile, unless that is in another tile.
    #[inline(always)]
    pub(crate) fn step_in_tile(node: usize, side: usize) -> Option<usize> {
        let (along, step) = (if side < 2 { node } else { node / TILE_SIDE }, Self::SIDES[side]);
        (along % TILE_SIDE != [TILE_SIDE - 1, 0][side % 2])
            .then_some(node.wrapping_add_signed((step.y * SIDE + step.x) as isize))
    }

    /// The next tile on a `side`.
    #[inline]
    pub fn tile_beside(&self, tile: usize, side: usize) -> Option<usize> {
        let cell = self.cell(tile, 0) + Self::SIDES[side] * SIDE;
        self.contains(cell).then(|| self.split(cell).0)
    }
}

/// Items under small whole keys, such as the numbers of tiles. They lie side by side in *slots*, and an absent one takes
/// at most four bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TileStore<T> {
    /// For each key, one more than its slot; 0 if it has none.
    slots: Vec<u32>,
    keys: Vec<u32>,
    pub(crate) items: Vec<T>,
}

impl<T> Default for TileStore<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), keys: Vec::new(), items: Vec::new() }
    }
}

/// As `Vec::swap_remove`, but gives memory back once most of it is unused.
pub(crate) fn swap_remove_and_shrink<T>(items: &mut Vec<T>, index: usize) {
    items.swap_remove(index);
    if items.len() <= items.capacity() / 4 {
        items.shrink_to(2 * items.len());
    }
}

impl<T> TileStore<T> {
    #[inline]
    pub(crate) fn slot(&self, key: usize) -> Option<usize> {
        Some(self.slots.get(key)?.checked_sub(1)? as usize)
    }

    #[inline]
    pub(crate) fn get(&self, key: usize) -> Option<&T> {
        self.items.get(self.slot(key)?)
    }

    /// The key of each slot.
    #[inline]
    pub(crate) fn keys(&self) -> &[u32] {
        &self.keys
    }

    pub(crate) fn keys_and_items(&mut self) -> (&[u32], &mut [T]) {
        (&self.keys, &mut self.items)
    }

    /// Puts an item in the next slot, which it returns. The key must be new.
    pub(crate) fn push(&mut self, key: usize, item: T) -> usize {
        self.slots.resize(self.slots.len().max(key + 1), 0);
        self.keys.push(key as u32);
        self.items.push(item);
        self.slots[key] = self.keys.len() as u32;
        self.keys.len() - 1
    }

    /// Removes the item in a slot, and moves the last one there.
    pub(crate) fn swap_remove(&mut self, slot: usize) {
        self.slots[self.keys[self.keys.len() - 1] as usize] = slot as u32 + 1;
        self.slots[self.keys.swap_remove(slot) as usize] = 0;
        swap_remove_and_shrink(&mut self.items, slot);
    }
}
