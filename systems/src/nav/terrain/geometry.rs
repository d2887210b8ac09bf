//! A map as lines and faces, for drawing.

use glam::{Vec2, Vec3};

use super::{MapKind, Terrain};
use crate::math::geometry::edges;
use crate::nav::mesh::Location;
use crate::nav::polygons::WALL;
use crate::nav::{Area, Region};

/// Calls `visit` with the top and the sides of a convex, counter-clockwise `outline` between two
/// heights.
fn visit_prism(outline: &[Vec2], [low, high]: [f32; 2], mut visit: impl FnMut(&[Vec3])) {
    visit(&outline.iter().map(|corner| corner.extend(high)).collect::<Vec<_>>());
    for (from, to) in edges(outline).filter(|_| low < high) {
        visit(&[from.extend(low), to.extend(low), to.extend(high), from.extend(high)]);
    }
}

fn rectangle([low, high]: [Vec2; 2]) -> [Vec2; 4] {
    [low, Vec2::new(high.x, low.y), high, Vec2::new(low.x, high.y)]
}

impl Region {
    /// Calls `visit` with each convex face of the region as a prism between two `heights`; if they
    /// are equal, only with the top faces.
    pub fn visit_faces(&self, heights: [f32; 2], mut visit: impl FnMut(&[Vec3])) {
        for piece in &self.pieces {
            let outline: Vec<_> = piece.iter().map(|corner| corner.as_vec2()).collect();
            visit_prism(&outline, heights, &mut visit);
        }
    }
}

impl Terrain {
    /// Calls `visit` with convex faces: the ground's with their areas, and with `None` those of a
    /// grid's walls and of solids in the air. Obstacles are left out.
    pub fn visit_faces(&self, mut visit: impl FnMut(&[Vec3], Option<Area>)) {
        match &self.kind {
            MapKind::Grid(grid, _) => grid.visit_runs(|corners, area| {
                visit(&rectangle(corners).map(|corner| corner.extend(0.0)), area)
            }),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let poly_mesh = mesh.with_patches();
                for polygon in poly_mesh.polygons.present() {
                    let corners = poly_mesh.polygons.corners(polygon).iter();
                    let lifted = corners.map(|corner| {
                        poly_mesh.to_place(Location { polygon, point: corner.point })
                    });
                    visit(&lifted.collect::<Vec<_>>(), Some(poly_mesh.area(polygon)));
                }
            }
            MapKind::Air(air) => air.base().solid_boxes().for_each(|[low, high]| {
                let outline = rectangle([low.truncate(), high.truncate()]);
                visit_prism(&outline, [low.z, high.z], |face| visit(face, None));
            }),
        }
    }

    /// Calls `visit` with the ends of each wall and of each edge between polygons, and with whether
    /// it is a wall.
    pub fn visit_edges(&self, mut visit: impl FnMut([Vec3; 2], bool)) {
        match &self.kind {
            MapKind::Grid(_, walls) => {
                walls.segments().for_each(|ends| visit(ends.map(|end| end.extend(0.0)), true))
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let poly_mesh = mesh.current();
                for polygon in 0..poly_mesh.polygons.len() {
                    // An edge between two polygons is visited with the one of lower number.
                    for (from, to) in edges(poly_mesh.polygons.corners(polygon))
                        .filter(|(from, _)| from.neighbour > polygon)
                    {
                        visit(
                            [from, to].map(|corner| {
                                poly_mesh.to_place(Location { polygon, point: corner.point })
                            }),
                            from.neighbour == WALL,
                        );
                    }
                }
            }
            MapKind::Air(_) => {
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
