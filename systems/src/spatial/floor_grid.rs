//! Square cells over a level, each with a node for every floor in it.

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{TILE_CELLS, TILE_SIDE, TileStore, Tiling};

/// The nodes lie in *pages* of one node for each cell of a tile. A tile's page in the first *plane* has each cell's lowest
/// floor, that in the next the floor above, and so on. Where a ramp passes over other ground, it thus goes from one plane to
/// another. A tile has only as many pages as its cells have floors. A node's number is its page's times [`TILE_CELLS`],
/// plus that of its cell in the tile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FloorGrid {
    tiling: Tiling,
    /// Two heights in one cell are of one floor if they differ by less than this many metres.
    tolerance: f32,
    /// The pages of each tile that has ground, by plane.
    stacks: TileStore<SmallVec<[u32; 4]>>,
    /// The tile and the plane of each page.
    pages: Vec<(u32, u8)>,
    /// The most pages that a tile has.
    planes: usize,
    /// For each node, the ground nearest the middle of its cell; NaN if it has none.
    spots: Vec<Vec3>,
    /// For each node, the plane of the neighbour on each side; `u8::MAX` behind a wall.
    neighbours: Vec<[u8; 4]>,
}

impl FloorGrid {
    /// The memory that a node takes.
    pub const NODE_BYTES: usize = size_of::<(Vec3, [u8; 4])>();

    /// A grid without ground.
    pub fn new(tiling: Tiling, tolerance: f32) -> Self {
        Self {
            tiling,
            tolerance,
            stacks: TileStore::default(),
            pages: Vec::new(),
            planes: 0,
            spots: Vec::new(),
            neighbours: Vec::new(),
        }
    }

    /// Its cells.
    #[inline]
    pub fn tiling(&self) -> &Tiling {
        &self.tiling
    }

    /// The ground of each node.
    #[inline]
    pub fn spots(&self) -> &[Vec3] {
        &self.spots
    }

    /// The pages of a tile, by plane.
    #[inline]
    pub fn pages_of(&self, tile: usize) -> &[u32] {
        self.stacks.get(tile).map_or(&[], |stack| stack)
    }

    /// The tile and the plane of a page.
    #[inline]
    pub fn locate(&self, page: usize) -> (usize, usize) {
        (self.pages[page].0 as usize, self.pages[page].1.into())
    }

    /// The nodes of a cell in all its tile's pages, with or without ground.
    #[inline]
    pub fn all_nodes(&self, cell: IVec2) -> impl Iterator<Item = usize> + use<'_> {
        let (tile, local) = self.tiling.split(cell);
        self.pages_of(tile).iter().map(move |&page| page as usize * TILE_CELLS + local)
    }

    /// The nodes of a cell that have ground, from the lowest.
    #[inline]
    pub fn nodes(&self, cell: IVec2) -> impl Iterator<Item = usize> + use<'_> {
        self.all_nodes(cell).take_while(|&node| !self.spots[node].z.is_nan())
    }

    /// The node of a cell that is nearest `height`, or the lowest if that is NaN.
    #[inline]
    pub fn nearest(&self, cell: IVec2, height: f32) -> Option<usize> {
        let gap = |node: usize| (self.spots[node].z - height).abs();
        self.nodes(cell).reduce(|best, node| if gap(node) < gap(best) { node } else { best })
    }

    /// As [`Self::nearest`], unless that node is of another floor.
    #[inline]
    pub fn node_at(&self, cell: IVec2, height: f32) -> Option<usize> {
        let reach = self.tolerance + 0.7 * self.tiling.cell_size();
        self.nearest(cell, height)
            .filter(|&node| height.is_nan() || (self.spots[node].z - height).abs() < reach)
    }

    /// The node that ground leads to on a `side`.
    #[inline]
    pub fn neighbour(&self, node: usize, side: usize) -> Option<usize> {
        let plane = Some(self.neighbours[node][side]).filter(|&plane| plane != u8::MAX)?;
        let ((tile, own_plane), step) = (self.pages[node / TILE_CELLS], Tiling::SIDES[side]);
        if let Some(next) = Tiling::step_in_tile(node, side).filter(|_| plane == own_plane) {
            return Some(next);
        }
        self.all_nodes(self.tiling.cell(tile as usize, node % TILE_CELLS) + step).nth(plane.into())
    }

    /// If floors lie above one another, visits the nodes to which ground within `reach` leads from `centre`, which is in `cell`.
    pub fn visit_joined(
        &self,
        cell: IVec2,
        centre: Vec3,
        reach: f32,
        mut visit: impl FnMut(usize),
    ) {
        let Some(first) = self.nearest(cell, centre.z).filter(|_| self.planes > 1) else {
            return;
        };
        let (mut met, mut open) = (TileStore::<[u32; TILE_SIDE]>::default(), vec![first]);
        while let Some(node) = open.pop() {
            for next in (0..4).filter_map(|side| self.neighbour(node, side)) {
                if self.spots[next].distance(centre) <= reach {
                    let page = next / TILE_CELLS;
                    let slot = met.slot(page).unwrap_or_else(|| met.push(page, [0; _]));
                    let (row, bit) = (
                        &mut met.items[slot][next / TILE_SIDE % TILE_SIDE],
                        1 << (next % TILE_SIDE),
                    );
                    if *row & bit == 0 {
                        *row |= bit;
                        visit(next);
                        open.push(next);
                    }
                }
            }
        }
    }

    /// Replaces the floors of a cell. Of the `spots` that are of one floor, the nearest to the middle counts.
    pub fn set_floors(&mut self, cell: IVec2, spots: &mut [Vec3]) {
        let (centre, (tile, local)) = (self.tiling.centre(cell), self.tiling.split(cell));
        let distance = |spot: &Vec3| Vec2::distance(spot.truncate(), centre);
        spots.sort_by_key(|spot| [distance(spot), spot.z, spot.x, spot.y].map(f32::to_bits));
        let mut floors = SmallVec::<[Vec3; 8]>::new();
        for &spot in &*spots {
            if floors.len() < usize::from(u8::MAX)
                && floors.iter().all(|floor| (floor.z - spot.z).abs() >= self.tolerance)
            {
                floors.push(spot);
            }
        }
        floors.sort_by(|a, b| a.z.total_cmp(&b.z));
        (self.pages_of(tile).len()..floors.len()).for_each(|plane| self.add_page(tile, plane));
        for (plane, &page) in self.stacks.get(tile).into_iter().flatten().enumerate() {
            self.spots[page as usize * TILE_CELLS + local] =
                floors.get(plane).copied().unwrap_or(Vec3::NAN);
        }
    }

    fn add_page(&mut self, tile: usize, plane: usize) {
        let slot =
            self.stacks.slot(tile).unwrap_or_else(|| self.stacks.push(tile, SmallVec::new()));
        self.stacks.items[slot].push(self.pages.len() as u32);
        self.pages.push((tile as u32, plane as u8));
        self.planes = self.planes.max(plane + 1);
        self.spots.resize(self.pages.len() * TILE_CELLS, Vec3::NAN);
        self.neighbours.resize(self.spots.len(), [u8::MAX; 4]);
    }

    /// Joins each node of a cell to one of the next cell in x, and in y, if the way between their spots `is_open`.
    pub fn join(&mut self, cell: IVec2, is_open: impl Fn(Vec3, Vec3) -> bool) {
        type Nodes = SmallVec<[usize; 8]>;
        for (side, beside) in [0, 2].map(|side| (side, cell + Tiling::SIDES[side])) {
            if !self.tiling.contains(beside) {
                continue;
            }
            for (cell, side) in [(cell, side), (beside, side + 1)] {
                for node in self.all_nodes(cell).collect::<Nodes>() {
                    self.neighbours[node][side] = u8::MAX;
                }
            }
            for node in self.nodes(cell).collect::<Nodes>() {
                let next = self.nearest(beside, self.spots[node].z).filter(|&next| {
                    self.neighbours[next][side + 1] == u8::MAX
                        && is_open(self.spots[node], self.spots[next])
                });
                if let Some(next) = next {
                    (self.neighbours[node][side], self.neighbours[next][side + 1]) =
                        (self.pages[next / TILE_CELLS].1, self.pages[node / TILE_CELLS].1);
                }
            }
        }
    }
}
