//! The heightfield of one tile: the cells on which a body can stand.

use std::cmp::Reverse;

use glam::{IVec2, Vec3};
use rerecast::{Aabb3d, AreaType, CompactHeightfield, Heightfield, HeightfieldBuilder};

use super::slits::open_slits;
use super::{BakeConfig, TileError};

/// The step to each side of a cell, in `rerecast`'s order.
pub(super) const SIDES: [IVec2; 4] = [IVec2::NEG_X, IVec2::Y, IVec2::X, IVec2::NEG_Y];
/// `rerecast` can link this many floors in one column.
pub(super) const MAX_FLOORS: usize = 62;

/// A span of the compact heightfield: one floor in one column of cells.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// The column, counted from the corner of the tile's border.
    pub cell: IVec2,
    pub index: usize,
}

/// The eroded compact heightfield of a tile and its border. `rerecast` has y up, so its z is our y.
pub(super) struct TileHeightfield {
    pub compact: CompactHeightfield,
    /// The height from which the heights in `compact` count, in cell heights.
    pub base: i32,
    pub border: i32,
    tile_side: i32,
}

impl TileHeightfield {
    /// Rasterises the triangles, filters the spans and erodes the walkable area.
    pub fn new(
        config: &BakeConfig,
        coord: IVec2,
        triangles: &[[Vec3; 3]],
    ) -> Result<Self, TileError> {
        let (border, tile_side) = (i32::from(config.border()), i32::from(config.tile_side));
        let heights = triangles.as_flattened().iter().map(|&corner| config.to_cells(corner).z);
        let base = heights.map(|height| height.floor() as i32).min().unwrap_or(0);
        let origin = (config.first_cell(coord) - border).extend(base).as_dvec3();
        let localise = |corners: &[Vec3; 3]| {
            let [a, b, c] = corners.map(|corner| corner.as_dvec3());
            let normal = (b - a).cross(c - a);
            let is_floor = normal.z > normal.length() * config.slope_cosine;
            (is_floor, corners.map(|corner| (config.to_cells(corner) - origin).as_vec3()))
        };
        let mut local: Vec<_> = triangles.iter().map(localise).collect();
        // How spans merge depends on the order of the triangles, which must not follow their order
        // in a file. Floors go first, or a floor would make the top of any wall that stands on it
        // walkable.
        local.sort_by_cached_key(|(is_floor, [a, b, c])| {
            let bits = [a, b, c].map(|corner| corner.to_array().map(f32::to_bits));
            Reverse((*is_floor, a.z.max(b.z).max(c.z) as u32, bits))
        });

        let side = (tile_side + 2 * border) as f32;
        let aabb = Aabb3d { min: [0.0; 3].into(), max: [side, f32::from(u16::MAX), side].into() };
        let mut solid = HeightfieldBuilder { aabb, cell_size: 1.0, cell_height: 1.0 }
            .build()
            .map_err(|_| TileError::TooComplex)?;
        for &(is_floor, corners) in &local {
            let area = if is_floor { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
            let corners = corners.map(|corner| [corner.x, corner.z, corner.y].into());
            solid
                .rasterize_triangle(corners, area, config.climb)
                .map_err(|_| TileError::TooComplex)?;
        }
        solid.filter_low_hanging_walkable_obstacles(config.climb);
        solid.filter_ledge_spans(config.headroom, config.climb);
        solid.filter_walkable_low_height_spans(config.headroom);
        if has_too_many_floors(&solid) {
            return Err(TileError::TooManyFloors);
        }
        let mut compact = solid
            .into_compact(config.headroom, config.climb)
            .map_err(|_| TileError::TooManyFloors)?;
        open_slits(&mut compact, config, local.into_iter().map(|(_, corners)| corners));
        compact.erode_walkable_area(config.erosion);
        Ok(Self { compact, base, border, tile_side })
    }

    /// The walkable spans of the tile without its border, row by row.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        let within = self.border..self.border + self.tile_side;
        let cells = within.clone().flat_map(move |y| within.clone().map(move |x| IVec2::new(x, y)));
        cells.flat_map(|cell| self.column(cell)).filter(|&span| self.is_walkable(span))
    }

    /// The spans in a cell, eroded or not.
    pub fn column(&self, cell: IVec2) -> impl Iterator<Item = Span> {
        let indices = self.compact.cell_at(cell.x as u16, cell.y as u16).index_range();
        indices.map(move |index| Span { cell, index })
    }

    /// The span that `span` connects to on a side, eroded or not.
    #[inline]
    pub fn adjacent(&self, span: Span, side: usize) -> Option<Span> {
        let floor = self.compact.spans[span.index].con(side as u8)?;
        let cell = span.cell + SIDES[side];
        let first = self.compact.cell_at(cell.x as u16, cell.y as u16).index();
        Some(Span { cell, index: first as usize + usize::from(floor) })
    }

    #[inline]
    pub fn is_walkable(&self, span: Span) -> bool {
        self.compact.areas[span.index].is_walkable()
    }

    #[inline]
    pub fn is_in_border(&self, span: Span) -> bool {
        span.cell.min_element() < self.border
            || span.cell.max_element() >= self.border + self.tile_side
    }

    /// The height of the span's floor, in cell heights above `base`.
    pub fn height(&self, span: Span) -> u16 {
        self.compact.spans[span.index].y
    }

    /// The greatest height of the spans round the corner between `side` and the next side.
    pub fn corner_height(&self, span: Span, side: usize) -> u16 {
        let next = (side + 1) % 4;
        let around = [[side, next], [next, side]].into_iter().flat_map(|[first, second]| {
            let adjacent = self.adjacent(span, first);
            [adjacent, adjacent.and_then(|adjacent| self.adjacent(adjacent, second))]
        });
        around.flatten().fold(self.height(span), |most, other| most.max(self.height(other)))
    }
}

fn has_too_many_floors(solid: &Heightfield) -> bool {
    solid.spans.iter().any(|&lowest| {
        let keys = std::iter::successors(lowest, |&key| solid.span(key).next);
        keys.filter(|&key| solid.span(key).area.is_walkable()).count() > MAX_FLOORS
    })
}
