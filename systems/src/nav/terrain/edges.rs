//! A map as lines.

use glam::Vec3;

use super::{Shape, Terrain};
use crate::math::geometry::edges;
use crate::nav::mesh::Spot;
use crate::nav::polygons::WALL;

impl Terrain {
    /// Shows `visit` the ends of each wall, and of each edge between polygons, and whether it is a wall.
    pub fn visit_edges(&self, mut visit: impl FnMut([Vec3; 2], bool)) {
        match &self.shape {
            Shape::Grid(_, walls) => {
                walls.segments().for_each(|ends| visit(ends.map(|end| end.extend(0.0)), true))
            }
            Shape::Flat(mesh, _) | Shape::Level(mesh) => {
                let sheet = mesh.plain();
                for polygon in 0..sheet.polygons.len() {
                    // An edge between two is drawn with the first.
                    for (from, to) in edges(sheet.polygons.corners(polygon))
                        .filter(|(from, _)| from.across > polygon)
                    {
                        visit(
                            [from, to]
                                .map(|corner| sheet.lift(Spot { polygon, point: corner.point })),
                            from.across == WALL,
                        );
                    }
                }
            }
            Shape::Air(_) => {
                let (low, high) = self.bounds();
                let corner = |bits: usize| {
                    Vec3::from([0, 1, 2].map(|axis| [low, high][bits >> axis & 1][axis]))
                };
                for (from, step) in (0..8)
                    .flat_map(|from| [1, 2, 4].map(|step| (from, step)))
                    .filter(|(from, step)| from & step == 0)
                {
                    visit([corner(from), corner(from | step)], true);
                }
                for (_, region) in self.obstacles() {
                    for height in region.heights.map(|height| height.clamp(low.z, high.z)) {
                        region
                            .outline
                            .iter()
                            .for_each(|ends| visit(ends.map(|end| end.extend(height)), true));
                    }
                }
            }
        }
    }
}
