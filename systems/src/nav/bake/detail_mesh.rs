//! The detail mesh: triangles that follow the ground within a polygon.

use glam::{IVec2, IVec3, Vec3};
use rerecast::{DetailNavmesh, PolygonNavmesh, RegionId};

use super::contours::twice_area;
use super::heightfield::TileHeightfield;

/// Cells between samples of the ground's height.
const SAMPLE_SPACING: f32 = 6.0;
/// Cell heights by which a sample may miss the detail mesh. Rounding to voxels accounts for one.
const TOLERANCE: f32 = 1.5;
/// Cells to search for a height where a simplified contour has left the heightfield.
const SEARCH_RADIUS: f32 = 16.0;

/// Counter-clockwise triangles that cover the convex polygon with these `corners`, in cells.
pub(super) fn build_detail_mesh(
    heightfield: &TileHeightfield,
    region: RegionId,
    corners: &[IVec3],
) -> Vec<[Vec3; 3]> {
    let fan = || {
        let triangle = |pair: &[IVec3]| [corners[0], pair[0], pair[1]].map(|at| at.as_vec3());
        corners[1..].windows(2).map(triangle).collect()
    };
    sampled(heightfield, region, corners).unwrap_or_else(fan)
}

/// The triangles that `rerecast` samples. `None` for a sliver beside its region's cells, on which
/// `rerecast` would panic, and if the triangles leave a gap or lack a height.
fn sampled(
    heightfield: &TileHeightfield,
    region: RegionId,
    corners: &[IVec3],
) -> Option<Vec<[Vec3; 3]>> {
    let footprint: Vec<IVec2> = corners.iter().map(|corner| corner.truncate()).collect();
    let low = footprint.iter().copied().reduce(IVec2::min)? - 1;
    let high = footprint.iter().copied().reduce(IVec2::max)?;
    let cells = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
    let mut spans = cells.flat_map(|cell| heightfield.column(cell));
    spans.find(|span| heightfield.compact.spans[span.index].region == region)?;

    let vertex = |corner: &IVec3| [corner.x as u16, corner.z as u16, corner.y as u16].into();
    let rise = heightfield.compact.cell_height;
    let polygon = PolygonNavmesh {
        vertices: corners.iter().map(vertex).collect(),
        polygons: (0..corners.len() as u16).rev().collect(),
        regions: vec![region],
        max_vertices_per_polygon: corners.len() as u16,
        cell_size: 1.0,
        cell_height: rise,
        max_edge_error: SEARCH_RADIUS,
        ..PolygonNavmesh::default()
    };
    let detail =
        DetailNavmesh::new(&polygon, &heightfield.compact, SAMPLE_SPACING, TOLERANCE * rise)
            .ok()?;
    // `rerecast` lifts every vertex by one cell height.
    let lower = |at: u8| {
        let vertex = detail.vertices[usize::from(at)];
        Vec3::new(vertex.x, vertex.z, (vertex.y / rise).round() - 1.0)
    };
    let twice = |[a, b, c]: &[Vec3; 3]| (b - a).truncate().perp_dot((c - a).truncate());
    let triangles = detail.triangles.iter().map(|&[a, b, c]| [c, b, a].map(lower));
    let triangles: Vec<_> = triangles.filter(|triangle| twice(triangle) > 0.01).collect();
    let covered: f64 = triangles.iter().map(|triangle| f64::from(twice(triangle))).sum();
    let has_heights = triangles.as_flattened().iter().all(|corner| corner.z < f32::from(u16::MAX));
    (has_heights && (covered - twice_area(&footprint) as f64).abs() < 0.5).then_some(triangles)
}
