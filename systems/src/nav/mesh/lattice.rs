//! Hexagonal and triangular grids, as meshes whose polygons are their cells.

use glam::{DVec2, IVec2, Vec2};
use rustc_hash::FxHashMap;

use super::NavMesh;
use super::poly_mesh::PolyMesh;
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
        let cells = LatticeCells { shape: self, size, cell_size, origin: origin.as_dvec2() };
        let open = cells.between(IVec2::ZERO, size).filter_map(|cell| Some((cell, area_of(cell)?)));
        let (open, areas): (Vec<IVec2>, Vec<Area>) = open.unzip();
        let mut poly_mesh = PolyMesh::new(cells.polygons(&open)?, areas, None);
        poly_mesh.lattice = Some(cells);
        Some(NavMesh::of_poly_mesh(poly_mesh))
    }
}

/// Where the cells of a lattice lie.
#[derive(Clone, Copy, Debug)]
pub(super) struct LatticeCells {
    shape: Lattice,
    size: IVec2,
    pub(super) cell_size: f32,
    origin: DVec2,
}

impl LatticeCells {
    /// The cells from `low` to `high`, both included, row after row.
    fn between(&self, low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> + use<> {
        let (low, high) = (low.max(IVec2::ZERO), high.min(self.size - 1));
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
    }

    /// The cells that touch a box, and some more.
    pub(super) fn near(&self, low: DVec2, high: DVec2) -> impl Iterator<Item = IVec2> + use<> {
        let steps = if self.shape == Lattice::Hexagons { DVec2::new(2.0, 3.0) } else { DVec2::ONE };
        let pitch = self.shape.step(self.cell_size) * steps;
        let [low, high] = [low, high].map(|point| ((point - self.origin) / pitch).as_ivec2());
        self.between(low.saturating_sub(IVec2::ONE), high)
    }

    pub(super) fn centre(&self, cell: IVec2) -> DVec2 {
        self.origin + self.shape.centre(cell, self.cell_size)
    }

    /// The middle of the cell that holds `point`, which is the nearest middle.
    pub(super) fn centre_at(&self, point: DVec2) -> DVec2 {
        let centres = self.near(point, point).map(|cell| self.centre(cell));
        centres
            .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
            .unwrap_or(point)
    }

    /// A polygon for each of `cells`; `None` if there are none.
    pub(super) fn polygons(&self, cells: &[IVec2]) -> Option<Polygons> {
        let (mut numbers, mut points) = (FxHashMap::default(), Vec::new());
        let mut number = |corner: IVec2| {
            *numbers.entry(corner).or_insert_with(|| {
                points.push(self.origin + corner.as_dvec2() * self.shape.step(self.cell_size));
                points.len() as u32 - 1
            })
        };
        let rings: Vec<Vec<u32>> = cells
            .iter()
            .map(|&cell| self.shape.corners(cell).into_iter().map(&mut number).collect())
            .collect();
        Polygons::joined(&points, &rings).ok().filter(|polygons| !polygons.is_empty())
    }
}

impl NavMesh {
    /// The reverse of [`Lattice::mesh`]: the area of each cell row after row, or `None` for a wall. Empty for another mesh.
    pub(in crate::nav) fn cell_areas(&self) -> Vec<Option<Area>> {
        let (ground, Some(cells)) = (self.original(), self.original().lattice) else {
            return Vec::new();
        };
        let area = |cell: IVec2| {
            Some(ground.area(ground.locate(cells.centre(cell).as_vec2().extend(0.0))?.polygon))
        };
        cells.between(IVec2::ZERO, cells.size).map(area).collect()
    }
}
