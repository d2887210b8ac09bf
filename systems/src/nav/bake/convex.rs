//! Dividing each region's contour into convex polygons: Recast's poly mesh step.

use glam::IVec2;
use rerecast::{Contour, ContourSet};

use super::TileError;
use super::contours::{TOLERANCES, is_simple, simplify, turn, twice_area};
use super::regions::{BoundaryEdge, Neighbour, Region};

/// The most corners of a piece.
const MAX_CORNERS: u16 = 12;

/// A region's simplified contour, and the convex pieces that fill it.
#[derive(Clone, Default)]
pub(super) struct RegionPolygons {
    /// The indices of the edges in the region's ring at which the contour has a corner.
    pub contour: Vec<usize>,
    /// The counter-clockwise corners of each piece, as indices into `contour`.
    pub pieces: Vec<Vec<usize>>,
}

/// The polygons of each region. A contour that collapses or crosses itself is simplified again with
/// a tighter tolerance, and in the end left exact.
pub(super) fn partition_regions(regions: &[Region]) -> Result<Vec<RegionPolygons>, TileError> {
    let mut partitions = vec![RegionPolygons::default(); regions.len()];
    let mut precision = vec![0; regions.len()];
    let mut waiting: Vec<usize> = (0..regions.len()).filter(|&at| regions[at].cells > 0).collect();
    while let Some(region) = waiting.pop() {
        let ring = &regions[region].ring;
        let contour = simplify(ring, region, &precision);
        if contour == partitions[region].contour {
            continue;
        }
        let points: Vec<IVec2> = contour.iter().map(|&edge| ring[edge].start()).collect();
        if let Some(pieces) = convex_partition(&points) {
            partitions[region] = RegionPolygons { contour, pieces };
            continue;
        }
        precision[region] += 1;
        if precision[region] == TOLERANCES.len() {
            return Err(TileError::TooComplex);
        }
        waiting.extend(neighbours(ring).chain([region]));
    }
    Ok(partitions)
}

fn neighbours(ring: &[BoundaryEdge]) -> impl Iterator<Item = usize> {
    ring.chunk_by(|a, b| a.neighbour == b.neighbour).filter_map(|run| match run[0].neighbour {
        Neighbour::Region(other) => Some(other),
        _ => None,
    })
}

/// Convex pieces that fill a polygon exactly; `None` if the polygon is not simple or none are
/// found.
fn convex_partition(points: &[IVec2]) -> Option<Vec<Vec<usize>>> {
    if !is_simple(points) {
        return None;
    }
    // `rerecast` winds polygons the other way, and numbers vertices in the order that it meets
    // them.
    let vertices = points.iter().rev().map(|point| ([point.x as u16, 0, point.y as u16].into(), 0));
    let contours = vec![Contour { vertices: vertices.collect(), ..Contour::default() }];
    let mesh = ContourSet { contours, ..ContourSet::default() }.into_polygon_mesh(MAX_CORNERS);
    let (mut pieces, mut area) = (Vec::new(), 0);
    for vertices in mesh.ok()?.polygons() {
        let mut piece: Vec<_> = vertices.map(|at| points.len() - 1 - usize::from(at)).collect();
        piece.reverse();
        let corners: Vec<IVec2> = piece.iter().map(|&at| points[at]).collect();
        let corner = |at: usize| corners[at % corners.len()];
        if (0..corners.len()).any(|at| turn(corner(at), corner(at + 1), corner(at + 2)) <= 0) {
            return None;
        }
        area += twice_area(&corners);
        pieces.push(piece);
    }
    (area == twice_area(points)).then_some(pieces)
}
