//! Where agents can walk.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use throng_systems::math::{IVec2, Vec2};
use throng_systems::nav::GridGraph;
use throng_systems::spatial::{BitGrid, Walls};

use crate::limits::{CELL_SIZE, MAP_SIDE, MAX_CELLS, MAX_MAP_SIDE};
use crate::{Error, Result, formats};

/// Walkable ground and its walls, prepared for searching. Clones share their data.
///
/// Cell (column, row) covers x from `column * cell_size` to `(column + 1) * cell_size`, and y
/// likewise. All that lies outside the grid is wall.
#[derive(Clone)]
pub struct Map(Arc<Prepared>);

struct Prepared {
    graph: GridGraph,
    walls: Walls,
}

impl Map {
    /// Reads a Moving AI `.map` file whose cells are `cell_size` metres wide.
    pub fn load_grid(path: impl AsRef<Path>, cell_size: f32) -> Result<Self> {
        CELL_SIZE.check("cell_size", cell_size)?;
        formats::read_map(path.as_ref(), cell_size)
    }

    /// A grid whose cell (column, row) is walkable if `is_walkable` says so.
    pub fn from_grid(
        columns: usize,
        rows: usize,
        cell_size: f32,
        mut is_walkable: impl FnMut(usize, usize) -> bool,
    ) -> Result<Self> {
        Self::check_size(columns, rows)?;
        CELL_SIZE.check("cell_size", cell_size)?;
        MAP_SIDE.check("the map's longer side", columns.max(rows) as f32 * cell_size)?;
        let size = IVec2::new(columns as i32, rows as i32);
        let open = BitGrid::from_fn(size, |cell| is_walkable(cell.x as usize, cell.y as usize));
        let (graph, walls) =
            (GridGraph::new(&open, cell_size, 0), Walls::around_grid(&open, cell_size));
        Ok(Self(Arc::new(Prepared { graph, walls })))
    }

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

    /// The low and high corners of the map.
    pub fn bounds(&self) -> [[f32; 2]; 2] {
        [[0.0; 2], (self.graph().cells().size().as_vec2() * self.graph().cell_size()).into()]
    }

    /// Whether `point` is on walkable ground.
    pub fn is_walkable(&self, point: impl Into<[f32; 2]>) -> bool {
        let point = Vec2::from(point.into());
        point.is_finite() && self.graph().cells().is_open(self.graph().cell_at(point))
    }

    pub(crate) fn graph(&self) -> &GridGraph {
        &self.0.graph
    }

    pub(crate) fn walls(&self) -> &Walls {
        &self.0.walls
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Map").field("bounds", &self.bounds()).finish_non_exhaustive()
    }
}
