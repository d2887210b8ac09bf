//! The polygons of one tile.

use std::fmt;
use std::panic::catch_unwind;

use glam::{IVec2, IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::BakeConfig;
use super::convex::{RegionPolygons, partition_regions};
use super::detail_mesh::build_detail_mesh;
use super::heightfield::{MAX_FLOORS, TileHeightfield};
use super::regions::{BoundaryEdge, Neighbour, Region, build_regions, region_id};
use crate::nav::polygons::edges;
use crate::spatial::{Solids, TileSolids};

/// Why a tile cannot be baked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TileError {
    /// Too many floors lie above one another.
    TooManyFloors,
    /// The tile has more regions or corners than `rerecast` can handle.
    TooComplex,
}

impl fmt::Display for TileError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooManyFloors => write!(
                out,
                "more than {MAX_FLOORS} floors lie above one another; bake the level in parts"
            ),
            Self::TooComplex => {
                write!(out, "the ground is too intricate; change tile_size or cell_size")
            }
        }
    }
}

/// What lies across an edge.
#[derive(Clone, Debug, PartialEq)]
pub enum EdgeNeighbour {
    /// Nothing walkable.
    Wall,
    /// This polygon of the same tile.
    Polygon(u32),
    /// Ground in the next tile. For each cell along the edge, this holds the height of the higher
    /// of the spans on its two sides. The next tile records the same heights, which tells floors
    /// apart.
    Seam(Vec<u16>),
}

/// A corner, and the edge from it to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct TileCorner {
    /// Cells from the tile's corner.
    pub point: [u16; 2],
    /// What lies across the edge.
    pub neighbour: EdgeNeighbour,
}

/// A convex polygon.
#[derive(Clone, Debug, PartialEq)]
pub struct TilePolygon {
    /// The number of walkable cells in the polygon's region if this is the region's first polygon,
    /// and otherwise 0.
    pub cells: u32,
    /// The corners, counter-clockwise.
    pub corners: Vec<TileCorner>,
    /// Triangles that follow the ground, in cells from the tile's corner and base.
    pub detail: Vec<[Vec3; 3]>,
}

/// The walkable ground in one square of the level.
#[derive(Clone, Debug, PartialEq)]
pub struct Tile {
    /// The tile's column and row, counted from the origin.
    pub coord: IVec2,
    /// The height from which the tile's own heights count, in cell heights.
    pub base: i32,
    /// The polygons; there may be none.
    pub polygons: Vec<TilePolygon>,
    /// The triangles of the level that are in the tile, in metres.
    pub solids: TileSolids,
}

impl Tile {
    /// Bakes the tile at `coord` from the triangles that can affect it, in any order. They must
    /// span no more than [`MAX_LEVEL_HEIGHT`](super::MAX_LEVEL_HEIGHT).
    pub fn bake(
        config: &BakeConfig,
        coord: IVec2,
        triangles: &[[Vec3; 3]],
    ) -> Result<Self, TileError> {
        let bake = || {
            let mut heightfield = TileHeightfield::new(config, coord, triangles)?;
            let regions = build_regions(&mut heightfield)?;
            let partitions = partition_regions(&regions)?;
            // The detail mesh measures distances in space, so from here on cells have their true
            // shape.
            heightfield.compact.cell_height = config.cell_height / config.cell_size;
            Ok(Self {
                coord,
                base: heightfield.base,
                polygons: assemble(&heightfield, &regions, &partitions)?,
                solids: solids_in(config, coord, triangles),
            })
        };
        // `rerecast` indexes arrays of fixed sizes, and counts regions in 15 bits unchecked.
        catch_unwind(bake).unwrap_or(Err(TileError::TooComplex))
    }

    /// What stands in for its triangles if only its polygons are known.
    pub fn stand_in_solids(&self, config: &BakeConfig) -> TileSolids {
        let origin = config.first_cell(self.coord).as_dvec2().extend(self.base.into());
        let to_metres = |corner: Vec3| ((origin + corner.as_dvec3()) * config.cell()).as_vec3();
        let ground = self
            .polygons
            .iter()
            .flat_map(|polygon| &polygon.detail)
            .map(|corners| corners.map(to_metres));
        let walls = self.polygons.iter().flat_map(|polygon| {
            let lifted = move |corner: &TileCorner| {
                let point = glam::Vec2::from(corner.point.map(f32::from));
                let nearest = polygon
                    .detail
                    .as_flattened()
                    .iter()
                    .min_by_key(|own| own.truncate().distance(point).to_bits());
                to_metres(point.extend(nearest.map_or(0.0, |own| own.z)))
            };
            let walls =
                edges(&polygon.corners).filter(|(from, _)| from.neighbour == EdgeNeighbour::Wall);
            walls.map(move |(from, to)| [lifted(from), lifted(to)])
        });
        Solids::stand_ins(ground, walls, config.height())
    }
}

/// Those of `triangles` that are in a tile, in an order of their own.
fn solids_in(config: &BakeConfig, coord: IVec2, triangles: &[[Vec3; 3]]) -> TileSolids {
    let is_in = |corners: &[Vec3; 3]| Solids::is_in(config.tile_metres(), coord, corners);
    let mut own: Vec<[Vec3; 3]> = triangles.iter().copied().filter(is_in).collect();
    own.sort_unstable_by_key(|corners| corners.map(|corner| corner.to_array().map(f32::to_bits)));
    own.into()
}

/// Links pieces by the regions that they belong to, so floors cannot be mistaken for one another.
fn assemble(
    heightfield: &TileHeightfield,
    regions: &[Region],
    partitions: &[RegionPolygons],
) -> Result<Vec<TilePolygon>, TileError> {
    let pieces = || {
        let of_region = partitions.iter().enumerate();
        of_region.flat_map(|(region, partition)| {
            partition.pieces.iter().map(move |piece| (region, piece))
        })
    };
    let edge =
        |region: usize, corner: usize| regions[region].ring[partitions[region].contour[corner]];
    let mut owners = FxHashMap::default();
    for ((region, piece), polygon) in pieces().zip(0_u32..) {
        for (&from, &to) in edges(piece) {
            owners.insert((region, edge(region, from).start(), edge(region, to).start()), polygon);
        }
    }
    let build = |(region, piece): (usize, &Vec<usize>)| {
        let (Region { cells, ring }, partition) = (&regions[region], &partitions[region]);
        let corner = |(&from, &to): (&usize, &usize)| {
            let (start, end) = (edge(region, from).start(), edge(region, to).start());
            let is_on_contour = (from + 1) % partition.contour.len() == to;
            let neighbour = if is_on_contour {
                edge(region, from).neighbour
            } else {
                Neighbour::Region(region)
            };
            let neighbour = match neighbour {
                Neighbour::Wall => EdgeNeighbour::Wall,
                Neighbour::Region(other) => {
                    EdgeNeighbour::Polygon(*owners.get(&(other, end, start))?)
                }
                Neighbour::Seam(_) => {
                    let boundary = (partition.contour[from]..).map(|at| &ring[at % ring.len()]);
                    let boundary = boundary.take(start.manhattan_distance(end) as usize);
                    EdgeNeighbour::Seam(
                        boundary
                            .map(|edge| seam_height(heightfield, edge))
                            .collect::<Option<_>>()?,
                    )
                }
            };
            let point = (start - heightfield.border).to_array().map(|cells| cells as u16);
            Some(TileCorner { point, neighbour })
        };
        let lifted = piece.iter().map(|&corner| edge(region, corner)).map(|edge| {
            edge.start().extend(heightfield.corner_height(edge.span, edge.side).into())
        });
        let mut detail =
            build_detail_mesh(heightfield, region_id(region), &lifted.collect::<Vec<IVec3>>());
        // A flat floor lies in the cell below its voxel's top.
        let shift = IVec2::splat(heightfield.border).extend(1).as_vec3();
        detail.as_flattened_mut().iter_mut().for_each(|corner| *corner -= shift);
        Some(TilePolygon {
            cells: if *piece == partition.pieces[0] { *cells } else { 0 },
            corners: edges(piece).map(corner).collect::<Option<_>>()?,
            detail,
        })
    };
    pieces().map(build).collect::<Option<_>>().ok_or(TileError::TooComplex)
}

fn seam_height(heightfield: &TileHeightfield, edge: &BoundaryEdge) -> Option<u16> {
    Some(
        heightfield
            .height(edge.span)
            .max(heightfield.height(heightfield.adjacent(edge.span, edge.side)?)),
    )
}
