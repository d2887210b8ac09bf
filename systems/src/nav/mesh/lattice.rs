//! Hexagonal and triangular grids, as meshes whose polygons are their cells.

use glam::{DVec2, IVec2, Vec2};
use rustc_hash::FxHashMap;

use super::poly_mesh::PolyMesh;
use super::{MeshGeometry, NavMesh};
use crate::nav::Area;
use crate::nav::polygons::Polygons;

const ROOT_3: f64 = 1.732_050_807_568_877_2;

/// The shape of a lattice's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lattice {
    /// A corner points up, the size is across the flats, and odd rows lie half a cell to the right.
    Hexagons,
    /// The size is a side, and a cell points up if its column and row add up to an even number.
    Triangles,
}

impl Lattice {
    /// The corners of a cell counter-clockwise, in whole steps of [`Self::step`].
    fn corners(self, cell: IVec2) -> Vec<IVec2> {
        let (origin, offsets): (IVec2, &[[i32; 2]]) = match self {
            Self::Hexagons => (
                IVec2::new(2 * cell.x + cell.y % 2, 3 * cell.y),
                &[[1, 0], [2, 1], [2, 3], [1, 4], [0, 3], [0, 1]],
            ),
            Self::Triangles if (cell.x + cell.y) % 2 == 0 => (cell, &[[0, 0], [2, 0], [1, 1]]),
            Self::Triangles => (cell, &[[1, 0], [2, 1], [0, 1]]),
        };
        offsets.iter().map(|&offset| origin + IVec2::from(offset)).collect()
    }

    fn step(self, cell_size: f32) -> DVec2 {
        let rise = if self == Self::Hexagons { 0.5 / ROOT_3 } else { 0.5 * ROOT_3 };
        DVec2::new(0.5, rise) * f64::from(cell_size)
    }

    /// The middle of a cell, from the lattice's origin.
    pub fn centre(self, cell: IVec2, cell_size: f32) -> DVec2 {
        let corners = self.corners(cell);
        corners.iter().sum::<IVec2>().as_dvec2() * self.step(cell_size) / corners.len() as f64
    }

    /// The mesh of the cells for which `area_of` gives an area; `None` if there are no such cells.
    pub fn mesh(
        self,
        size: IVec2,
        cell_size: f32,
        origin: Vec2,
        mut area_of: impl FnMut(IVec2) -> Option<Area>,
    ) -> Option<NavMesh> {
        let (mut numbers, mut points) = (FxHashMap::default(), Vec::new());
        let (mut cells, mut areas) = (Vec::new(), Vec::new());
        for cell in (0..size.y).flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y))) {
            let Some(area) = area_of(cell) else { continue };
            let number = |corner: IVec2| {
                *numbers.entry(corner).or_insert_with(|| {
                    points.push(origin.as_dvec2() + corner.as_dvec2() * self.step(cell_size));
                    points.len() as u32 - 1
                })
            };
            cells.push(self.corners(cell).into_iter().map(number).collect());
            areas.push(area);
        }
        let polygons =
            Polygons::joined(&points, &cells).ok().filter(|polygons| !polygons.is_empty())?;
        Some(NavMesh::of_poly_mesh(PolyMesh::new(polygons, areas, None), true))
    }

    /// The reverse of [`Self::mesh`]: the area of each cell row after row, or `None` for a wall.
    pub fn cell_areas(
        self,
        mesh: &MeshGeometry<'_>,
        size: IVec2,
        cell_size: f32,
        origin: Vec2,
    ) -> Vec<Option<Area>> {
        // The polygons are in the order of their cells.
        let mut polygons = (0..mesh.polygons.len()).peekable();
        let area = |cell: IVec2| {
            let centre = origin.as_dvec2() + self.centre(cell, cell_size);
            let own = polygons.next_if(|&polygon| {
                let corners = mesh.polygons.corners(polygon);
                let sum: DVec2 = corners.iter().map(|corner| corner.point).sum();
                (sum / corners.len() as f64).distance(centre) < 0.1 * f64::from(cell_size)
            });
            own.map(|polygon| mesh.areas[polygon as usize])
        };
        (0..size.y).flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y))).map(area).collect()
    }
}
