//! What it takes to make an equal terrain again.

use serde::{Deserialize, Serialize};

use super::{MapKind, Terrain};
use crate::nav::grid::GridHistory;
use crate::nav::mesh::MeshHistory;
use crate::nav::octree::Octree;
use crate::nav::{Area, MeshGeometry, NavMesh};
use crate::spatial::{BitGrid, Walls};

/// What a terrain was made from, apart from its links, waypoints, patches and obstacles.
#[derive(Clone, Copy, Debug)]
pub enum Geometry<'a> {
    /// A grid of squares.
    Grid {
        /// Those that are not walls.
        cells: &'a BitGrid,
        /// Row after row; empty if all is plain ground.
        areas: &'a [Area],
    },
    /// A mesh, or a grid of hexagons or triangles.
    Mesh(MeshGeometry<'a>),
    /// An airspace.
    Air(&'a Octree),
}

/// How a terrain differs from one that is made anew with its present ground, and is given only its present obstacles.
#[derive(Serialize, Deserialize)]
pub struct EditHistory {
    version: u32,
    /// The rest is there only after some other edit. On a flat map: the walls, whose order has changed, and the ids of each obstacle's.
    walls: Option<(Walls, Vec<Vec<u32>>)>,
    grid: Option<GridHistory>,
    mesh: Option<MeshHistory>,
}

impl Terrain {
    /// What it was made from.
    pub fn geometry(&self) -> Geometry<'_> {
        match &self.kind {
            MapKind::Grid(grid, _) => {
                let (cells, areas) = grid.base_cells();
                Geometry::Grid { cells, areas }
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => Geometry::Mesh(mesh.geometry()),
            MapKind::Air(air) => Geometry::Air(air.base()),
        }
    }

    /// Gives the cells of a grid of squares, walls too, the areas of [`Geometry::Grid`]. Other maps ignore it.
    pub fn set_cell_areas(&mut self, areas: &[Area]) {
        if let MapKind::Grid(grid, _) = &mut self.kind {
            grid.set_areas(areas);
        }
    }

    /// A copy of its history.
    pub fn edit_history(&self) -> EditHistory {
        let is_edited = self.version as usize != self.obstacles.len();
        let ids = || self.obstacles.values().map(|obstacle| obstacle.walls.clone()).collect();
        let walls = self.walls().filter(|_| is_edited).map(|walls| (walls.clone(), ids()));
        let (grid, mesh) = match &self.kind {
            MapKind::Grid(grid, _) if is_edited => (Some(grid.history()), None),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) if is_edited => {
                (None, Some(mesh.history()))
            }
            _ => (None, None),
        };
        EditHistory { version: self.version, walls, grid, mesh }
    }

    /// The area of each cell of a grid of hexagons or triangles, row after row, or `None` for a wall.
    pub fn lattice_areas(&self) -> Vec<Option<Area>> {
        self.as_mesh().map(NavMesh::cell_areas).unwrap_or_default()
    }

    /// Takes on the history of a terrain with the same geometry and obstacles. `None` if it does not fit.
    pub fn set_edit_history(&mut self, history: EditHistory) -> Option<()> {
        self.version = history.version;
        match (&mut self.kind, history.grid, history.mesh) {
            (MapKind::Grid(grid, _), Some(own), None) => grid.set_history(own),
            (MapKind::Flat(mesh, _) | MapKind::Level(mesh), None, Some(own)) => {
                mesh.set_history(own)?
            }
            (_, None, None) => {}
            _ => return None,
        }
        let Some((walls, ids)) = history.walls else { return Some(()) };
        let (MapKind::Grid(_, own) | MapKind::Flat(_, own)) = &mut self.kind else { return None };
        (ids.len() == self.obstacles.len()).then_some(())?;
        *own = walls;
        self.obstacles.values_mut().zip(ids).for_each(|(obstacle, ids)| obstacle.walls = ids);
        Some(())
    }
}
