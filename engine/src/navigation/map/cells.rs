//! Maps of square, hexagonal and triangular cells.

use rustc_hash::FxHashMap;
use throng_systems::math::{IVec2, Vec2};
use throng_systems::nav;
use throng_systems::nav::{Grid, Lattice, Terrain};

use super::Map;
use crate::core::check_memory;
use crate::core::limits::{
    CELL_SIZE, COST, MAP_SIDE, MAX_CELLS, MAX_LATTICE_CELLS, MAX_MAP_SIDE, check_point,
};
use crate::{Area, Error, Result};

/// The shape, size and place of a grid's cells. Columns run along x and rows along y.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Cells {
    pub(crate) lattice: Option<Lattice>,
    pub(crate) size: f32,
    pub(crate) origin: [f32; 2],
}

impl Cells {
    /// Squares with sides of `metres`, from 0.01 to 1000.
    pub fn squares(metres: f32) -> Self {
        Self { lattice: None, size: metres, origin: [0.0; 2] }
    }

    /// Hexagons that are `metres` across the flats, with a corner toward y. Odd rows lie half a cell
    /// further along x.
    pub fn hexagons(metres: f32) -> Self {
        Self { lattice: Some(Lattice::Hexagons), ..Self::squares(metres) }
    }

    /// Triangles with sides of `metres`. A triangle points toward y if its column and row add up to
    /// an even number.
    pub fn triangles(metres: f32) -> Self {
        Self { lattice: Some(Lattice::Triangles), ..Self::squares(metres) }
    }

    /// Where the grid's low corner is; by default at (0, 0).
    pub fn origin(self, corner: impl Into<[f32; 2]>) -> Self {
        Self { origin: corner.into(), ..self }
    }

    /// The middle of a cell.
    pub fn centre(self, column: usize, row: usize) -> [f32; 2] {
        let cell = IVec2::from([column, row].map(|index| index.min(1 << 24) as i32));
        let offset = match self.lattice {
            Some(lattice) => lattice.centre(cell, self.size).as_vec2(),
            None => (cell.as_vec2() + 0.5) * self.size,
        };
        (Vec2::from(self.origin) + offset).into()
    }
}

/// About the least memory that a square takes while a map is made, and a walkable hexagon or triangle, in bytes.
const SQUARE_BYTES: usize = 3;
const LATTICE_CELL_BYTES: usize = 600;

/// Fails if a grid of this size is empty or too large.
pub(crate) fn check_size(columns: usize, rows: usize) -> Result<()> {
    let sides = 1..=MAX_MAP_SIDE;
    if sides.contains(&columns) && sides.contains(&rows) && columns * rows <= MAX_CELLS {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the map is {columns} by {rows} cells, but each side must be from 1 to {MAX_MAP_SIDE} \
         and the whole at most {MAX_CELLS} cells"
    )))
}

impl Map {
    /// A grid of squares whose cell (column, row) is walkable if `is_walkable` says so. It covers x
    /// from `column * cell_size` to `(column + 1) * cell_size`, and y likewise. All round it is wall.
    pub fn from_grid(
        columns: usize,
        rows: usize,
        cell_size: f32,
        mut is_walkable: impl FnMut(usize, usize) -> bool,
    ) -> Result<Self> {
        Self::from_cell_areas([columns, rows], Cells::squares(cell_size), |column, row| {
            is_walkable(column, row).then_some(0)
        })
    }

    /// A grid of any cells. `cost` gives what a metre of cell (column, row) costs, from 0.001 to
    /// 10,000 and 1 for plain ground, or `None` for a wall. Costs are kept to 0.05%.
    pub fn from_cells(
        columns: usize,
        rows: usize,
        cells: Cells,
        mut cost: impl FnMut(usize, usize) -> Option<f32>,
    ) -> Result<Self> {
        let (mut numbers, mut areas, mut fault) =
            (FxHashMap::from_iter([(1_f32.to_bits(), 0)]), Vec::new(), None);
        let mut map = Self::from_cell_areas([columns, rows], cells, |column, row| {
            let cost = COST.check("cost", cost(column, row)?).unwrap_or_else(|error| {
                fault.get_or_insert(error.about(format_args!("cell ({column}, {row})")));
                1.0
            });
            // Costs are rounded to eleven bits of mantissa, which leaves fewer legal costs than a
            // map can have areas.
            let bits = (cost.to_bits() + 0x800) & !0xFFF;
            Some(*numbers.entry(bits).or_insert_with(|| {
                areas.push(Area::named("").cost(f32::from_bits(bits)));
                areas.len() as nav::Area
            }))
        })?;
        map.edit().areas.extend(areas);
        fault.map_or(Ok(map), Err)
    }

    /// A grid whose cells have the areas that `area_of` gives, or `None` for a wall. Area 0 is
    /// plain ground, and the caller must add the others.
    pub(crate) fn from_cell_areas(
        [columns, rows]: [usize; 2],
        cells: Cells,
        mut area_of: impl FnMut(usize, usize) -> Option<nav::Area>,
    ) -> Result<Self> {
        check_size(columns, rows)?;
        CELL_SIZE.check("cell_size", cells.size)?;
        MAP_SIDE.check("the map's longer side", columns.max(rows) as f32 * cells.size)?;
        let (size, origin) =
            (IVec2::new(columns as i32, rows as i32), check_point("origin", cells.origin)?);
        let area_of = |cell: IVec2| area_of(cell.x as usize, cell.y as usize);
        let what = format_args!("a map of {columns} by {rows} cells");
        let mut map = Self::from_terrain(match cells.lattice {
            None => {
                check_memory(what, columns * rows * SQUARE_BYTES)?;
                Terrain::grid(Grid::new(size, cells.size, origin, area_of))
            }
            Some(_) if columns * rows > MAX_LATTICE_CELLS => {
                return Err(Error::invalid(format!(
                    "the map is {columns} by {rows} cells, but may have at most {MAX_LATTICE_CELLS} \
                     hexagons or triangles"
                )));
            }
            Some(lattice) => {
                let all = (0..size.y).flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y)));
                let areas: Vec<_> = all.map(area_of).collect();
                check_memory(what, areas.iter().flatten().count() * LATTICE_CELL_BYTES)?;
                let area_of = |cell: IVec2| areas[(cell.y * size.x + cell.x) as usize];
                let mesh = lattice.mesh(size, cells.size, origin, area_of);
                Terrain::mesh(mesh.ok_or_else(|| Error::invalid("the map has no walkable cell"))?)
            }
        })?;
        map.edit().cells = Some((cells, [columns, rows]));
        Ok(map)
    }

    /// A grid's cells; `None` for any other map.
    pub fn cells(&self) -> Option<Cells> {
        self.0.cells.map(|(cells, _)| cells)
    }

    /// The numbers of a grid's columns and rows; `None` for any other map.
    pub fn grid_size(&self) -> Option<[usize; 2]> {
        self.0.cells.map(|(_, size)| size)
    }
}
