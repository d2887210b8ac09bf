//! The nodes of a map on flat ground or on floors, and the walls and seams between them.

use std::sync::Arc;

use glam::{IVec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::math::set_bits;
use crate::spatial::{FloorGrid, TILE_CELLS, TILE_SIDE, Tiling, Walls, rounding_near};

/// The nodes of a map, numbered as those of a [`FloorGrid`]. Without floors each tile is one page.
#[derive(Clone, Debug)]
pub(crate) struct Nodes {
    pub(crate) tiling: Tiling,
    /// `None` unless the map is on a level. Maps with the same cells share them.
    pub(crate) floors: Option<Arc<FloorGrid>>,
}

impl Nodes {
    /// The page of a tile in a plane.
    #[inline]
    pub(crate) fn page(&self, tile: usize, plane: usize) -> Option<usize> {
        match &self.floors {
            None => (plane == 0).then_some(tile),
            Some(floors) => floors.pages_of(tile).get(plane).map(|&page| page as usize),
        }
    }

    /// The pages of a tile, by plane.
    #[inline]
    pub(crate) fn pages_of(&self, tile: usize) -> impl Iterator<Item = usize> {
        (0..).map_while(move |plane| self.page(tile, plane))
    }

    /// The tile and the plane of a page.
    #[inline]
    pub(crate) fn locate(&self, page: usize) -> (usize, usize) {
        self.floors.as_ref().map_or((page, 0), |floors| floors.locate(page))
    }

    pub(super) fn page_count(&self) -> usize {
        let floors = self.floors.as_ref();
        floors.map_or(self.tiling.tile_count(), |floors| floors.spots().len() / TILE_CELLS)
    }

    /// The next page of the same plane on a `side`.
    #[inline]
    pub(super) fn page_beside(&self, page: usize, side: usize) -> Option<usize> {
        let (tile, plane) = self.locate(page);
        self.page(self.tiling.tile_beside(tile, side)?, plane)
    }

    /// The node of a cell on the floor at `height`.
    #[inline]
    pub(super) fn node_in(&self, cell: IVec2, height: f32) -> Option<usize> {
        let (tile, local) = self.tiling.split(cell);
        match &self.floors {
            None => Some(tile * TILE_CELLS + local),
            Some(floors) => floors.node_at(cell, height),
        }
    }

    #[inline]
    pub(super) fn node_at(&self, place: Vec3) -> Option<usize> {
        self.node_in(self.tiling.cell_at(place.truncate())?, place.z)
    }

    /// Whether a node is inside the map and, on a level, has ground.
    pub(super) fn exists(&self, node: usize) -> bool {
        match &self.floors {
            None => self.tiling.contains(self.tiling.cell(node / TILE_CELLS, node % TILE_CELLS)),
            Some(floors) => !floors.spots()[node].z.is_nan(),
        }
    }
}

/// Where amounts can flow from the nodes of one page.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Passages {
    /// For each side and each row, a bit for each node that is joined to the next in the same plane.
    pub(super) open: [[u32; TILE_SIDE]; 4],
    /// The nodes that are joined to one in another plane: each one's number in the page, and the other node.
    pub(super) seams: Vec<[u32; 2]>,
    /// Whether all bits of `open` are set.
    pub(super) is_all_open: bool,
}

impl Passages {
    #[inline]
    pub(super) fn is_open(&self, local: usize, side: usize) -> bool {
        self.open[side][local / TILE_SIDE] >> (local % TILE_SIDE) & 1 != 0
    }

    fn set(&mut self, local: usize, side: usize, is_open: bool) {
        let (row, column) = (&mut self.open[side][local / TILE_SIDE], local % TILE_SIDE);
        *row = *row & !(1 << column) | u32::from(is_open) << column;
    }

    /// Those of a whole page.
    pub(super) fn of(nodes: &Nodes, page: usize, walls: Option<&Walls>) -> Self {
        let mut own = Self::default();
        own.survey(nodes, page, [IVec2::ZERO, nodes.tiling.size() - 1], walls);
        own
    }

    /// Works them out anew for the page's cells in a span. On a level the floors give them, and `walls` do not count.
    pub(super) fn survey(
        &mut self,
        nodes: &Nodes,
        page: usize,
        span: [IVec2; 2],
        walls: Option<&Walls>,
    ) {
        match &nodes.floors {
            Some(floors) => self.follow_floors(floors, page),
            None => self.follow_walls(&nodes.tiling, page, span, walls),
        }
        self.is_all_open = self.open == [[u32::MAX; TILE_SIDE]; 4];
    }

    fn follow_floors(&mut self, floors: &FloorGrid, page: usize) {
        let plane = floors.locate(page).1;
        self.seams.clear();
        for (local, side) in (0..TILE_CELLS).flat_map(|local| (0..4).map(move |side| (local, side)))
        {
            let next = floors.neighbour(page * TILE_CELLS + local, side);
            let seam = next.filter(|next| floors.locate(next / TILE_CELLS).1 != plane);
            self.seams.extend(seam.map(|next| [local as u32, next as u32]));
            self.set(local, side, next.is_some() && seam.is_none());
        }
    }

    fn follow_walls(
        &mut self,
        tiling: &Tiling,
        tile: usize,
        span: [IVec2; 2],
        walls: Option<&Walls>,
    ) {
        let ([first, last], corner) = (tiling.clip(span, tile), tiling.cell(tile, 0));
        let bits =
            |from: i32, to: i32| ((1_u64 << (to + 1 - corner.x)) - (1 << (from - corner.x))) as u32;
        for (side, step) in Tiling::SIDES.into_iter().enumerate() {
            let [low, high] = [first.max(-step), last.min(tiling.size() - 1 - step)];
            for y in first.y..=last.y {
                let row = &mut self.open[side][(y - corner.y) as usize];
                *row &= !bits(first.x, last.x);
                *row |= if (low.y..=high.y).contains(&y) { bits(low.x, high.x) } else { 0 };
            }
        }
        let Some(walls) = walls else { return };
        let (low, high, half) =
            (tiling.centre(first - 1), tiling.centre(last + 1), 0.5 * tiling.cell_size());
        for (side, step) in [(0, IVec2::X), (2, IVec2::Y)] {
            // The low ends of the lines that may meet a wall. The first row and column lie before the tile.
            let mut near = [0_u64; TILE_SIDE + 1];
            walls.visit_in(low, high, |_, [a, b]| {
                let inset = half - rounding_near(a.abs().max(b.abs()));
                let [from, to] = tiling.span((a.min(b) + inset, a.max(b) - inset));
                let [from, to] = [from.max(first) - step, to.min(last)].map(|own| own - corner + 1);
                for y in (from.y..=to.y).filter(|_| from.x <= to.x) {
                    near[y as usize] |= (2 << to.x) - (1 << from.x);
                }
            });
            // Each line is tested from its low end, so that the tiles on both sides of it agree.
            let cells = (0..).zip(near).flat_map(|(y, row)| {
                set_bits(row).map(move |x| corner + IVec2::new(x as i32, y) - 1)
            });
            for cell in cells.filter(|&cell| {
                !walls.is_clear(tiling.centre(cell), tiling.centre(cell + step), 0.0)
            }) {
                for (end, side) in [(cell, side), (cell + step, side + 1)] {
                    if end.cmpge(first).all() && end.cmple(last).all() {
                        self.set(tiling.split(end).1, side, false);
                    }
                }
            }
        }
    }
}
