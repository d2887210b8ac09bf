//! The polygons of one tile.

use std::fmt;
use std::panic::catch_unwind;

use glam::{IVec2, IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::Recipe;
use super::convex::{Cut, cut_regions};
use super::regions::{Beyond, Region, Step, divide, region_id};
use super::relief::relief;
use super::voxels::{MAX_FLOORS, Voxels};
use crate::nav::polygons::edges;

/// Why a tile cannot be baked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TileFault {
    /// Too many floors lie above one another.
    TooManyFloors,
    /// The tile has more regions or corners than `rerecast` can handle.
    TooIntricate,
}

impl fmt::Display for TileFault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooManyFloors => write!(
                out,
                "more than {MAX_FLOORS} floors lie above one another; bake the level in parts"
            ),
            Self::TooIntricate => {
                write!(out, "the ground is too intricate; change tile_size or cell_size")
            }
        }
    }
}

/// What lies across an edge.
#[derive(Clone, Debug, PartialEq)]
pub enum Across {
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
    pub across: Across,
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
    pub relief: Vec<[Vec3; 3]>,
}

/// The walkable ground in one square of the level.
#[derive(Clone, Debug, PartialEq)]
pub struct Tile {
    /// The tile's column and row, counted from the origin.
    pub place: IVec2,
    /// The height from which the tile's own heights count, in cell heights.
    pub base: i32,
    /// The polygons; there may be none.
    pub polygons: Vec<TilePolygon>,
}

impl Tile {
    /// Bakes the tile at `coord` from the triangles that can affect it, in any order. They must
    /// span no more than [`MAX_LEVEL_HEIGHT`](super::MAX_LEVEL_HEIGHT).
    pub fn bake(recipe: &Recipe, place: IVec2, triangles: &[[Vec3; 3]]) -> Result<Self, TileFault> {
        let bake = || {
            let mut voxels = Voxels::new(recipe, place, triangles)?;
            let regions = divide(&mut voxels)?;
            let cuts = cut_regions(&regions)?;
            // The detail mesh measures distances in space, so from here on cells have their true
            // shape.
            voxels.field.cell_height = recipe.cell_height / recipe.cell_size;
            Ok(Self { place, base: voxels.base, polygons: assemble(&voxels, &regions, &cuts)? })
        };
        // `rerecast` indexes arrays of fixed sizes, and counts regions in 15 bits unchecked.
        catch_unwind(bake).unwrap_or(Err(TileFault::TooIntricate))
    }
}

/// Links pieces by the regions that they belong to, so floors cannot be mistaken for one another.
fn assemble(
    voxels: &Voxels,
    regions: &[Region],
    cuts: &[Cut],
) -> Result<Vec<TilePolygon>, TileFault> {
    let pieces = || {
        let of_region = cuts.iter().enumerate();
        of_region.flat_map(|(region, cut)| cut.pieces.iter().map(move |piece| (region, piece)))
    };
    let step = |region: usize, corner: usize| regions[region].ring[cuts[region].outline[corner]];
    let mut owners = FxHashMap::default();
    for ((region, piece), polygon) in pieces().zip(0_u32..) {
        for (&from, &to) in edges(piece) {
            owners.insert((region, step(region, from).start(), step(region, to).start()), polygon);
        }
    }
    let build = |(region, piece): (usize, &Vec<usize>)| {
        let (Region { cells, ring }, cut) = (&regions[region], &cuts[region]);
        let corner = |(&from, &to): (&usize, &usize)| {
            let (start, end) = (step(region, from).start(), step(region, to).start());
            let is_on_outline = (from + 1) % cut.outline.len() == to;
            let beyond =
                if is_on_outline { step(region, from).beyond } else { Beyond::Region(region) };
            let across = match beyond {
                Beyond::Wall => Across::Wall,
                Beyond::Region(other) => Across::Polygon(*owners.get(&(other, end, start))?),
                Beyond::Seam(_) => {
                    let steps = (cut.outline[from]..).map(|at| &ring[at % ring.len()]);
                    let steps = steps.take(start.manhattan_distance(end) as usize);
                    Across::Seam(steps.map(|step| sill(voxels, step)).collect::<Option<_>>()?)
                }
            };
            let point = (start - voxels.border).to_array().map(|cells| cells as u16);
            Some(TileCorner { point, across })
        };
        let lifted = piece
            .iter()
            .map(|&corner| step(region, corner))
            .map(|step| step.start().extend(voxels.corner_height(step.spot, step.side).into()));
        let mut relief = relief(voxels, region_id(region), &lifted.collect::<Vec<IVec3>>());
        // A flat floor lies in the cell below its voxel's top.
        let shift = IVec2::splat(voxels.border).extend(1).as_vec3();
        relief.as_flattened_mut().iter_mut().for_each(|corner| *corner -= shift);
        Some(TilePolygon {
            cells: if *piece == cut.pieces[0] { *cells } else { 0 },
            corners: edges(piece).map(corner).collect::<Option<_>>()?,
            relief,
        })
    };
    pieces().map(build).collect::<Option<_>>().ok_or(TileFault::TooIntricate)
}

fn sill(voxels: &Voxels, step: &Step) -> Option<u16> {
    Some(voxels.height(step.spot).max(voxels.height(voxels.beside(step.spot, step.side)?)))
}
