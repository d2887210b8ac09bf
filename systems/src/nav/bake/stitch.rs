//! Joining tiles into one mesh.

use glam::{IVec2, Vec3};
use rustc_hash::FxHashMap;

use super::{BakeConfig, EdgeNeighbour, Tile, TileCorner, TilePolygon};
use crate::nav::polygons::{PolygonError, Polygons, WALL, edges};

/// Islands of fewer cells, such as table tops, are left out.
const MIN_ISLAND_AREA: u64 = 64;

/// The walkable surface of a level.
#[derive(Clone, Debug)]
pub struct Surface {
    /// The surface seen from above, in metres. Floors overlap, but share no vertex.
    pub polygons: Polygons,
    /// For each polygon, at least one counter-clockwise triangle. The triangles cover the polygon
    /// and follow the ground, in metres.
    pub detail: Vec<Vec<[Vec3; 3]>>,
}

/// A polygon's edge on the side of a tile (Detour's portal edge), in cells from the origin.
struct Seam<'a> {
    polygon: u32,
    start: IVec2,
    direction: IVec2,
    base: i32,
    heights: &'a [u16],
    /// Cell heights by which the two sides may disagree, as rounding can make them. It is within
    /// the climb, and less than half the distance between floors.
    tolerance: u16,
}

impl<'a> Seam<'a> {
    fn of(config: &BakeConfig, tile: &Tile, polygon: u32, edge: Edge<'a>) -> Option<Self> {
        let EdgeNeighbour::Seam(heights) = &edge.0.neighbour else { return None };
        let start = config.first_cell(tile.coord) + point(edge.0);
        let direction = (point(edge.1) - point(edge.0)).signum();
        let tolerance = config.climb.min(config.headroom / 2);
        Some(Self { polygon, start, direction, base: tile.base, heights, tolerance })
    }

    /// Whether `other` runs back along this seam's `cell`, on the same floor.
    fn meets(&self, cell: usize, other: &Self) -> bool {
        let offset = self.start + self.direction * (cell as i32 + 1) - other.start;
        let along = usize::try_from(offset.dot(other.direction));
        let height = self.base + i32::from(self.heights[cell]);
        let is_level = |&seam_height: &u16| {
            height.abs_diff(other.base + i32::from(seam_height)) <= self.tolerance.into()
        };
        other.direction == -self.direction
            && offset.perp_dot(self.direction) == 0
            && along.is_ok_and(|along| other.heights.get(along).is_some_and(is_level))
    }
}

type Edge<'a> = (&'a TileCorner, &'a TileCorner);
/// A polygon's corners in cells from the origin, each with the polygon across the next edge.
type LinkedPolygon = Vec<(IVec2, u32)>;

fn point(corner: &TileCorner) -> IVec2 {
    corner.point.map(i32::from).into()
}

/// Joins `tiles`, no two of which have the same coordinates. Fails only for tiles that were damaged
/// after baking.
pub fn stitch(config: &BakeConfig, tiles: &[Tile]) -> Result<Surface, PolygonError> {
    surface_of(config, tiles, |polygon| polygon.cells)
}

/// The surface of one tile alone. An island that reaches its side stays, however small, since it may go on in the next.
pub fn stitch_alone(config: &BakeConfig, tile: &Tile) -> Result<Surface, PolygonError> {
    let is_seam = |corner: &TileCorner| matches!(corner.neighbour, EdgeNeighbour::Seam(_));
    let cells = |polygon: &TilePolygon| {
        if polygon.corners.iter().any(is_seam) { u32::MAX } else { polygon.cells }
    };
    surface_of(config, std::slice::from_ref(tile), cells)
}

/// `cells` gives what a polygon counts toward the size of its island.
fn surface_of(
    config: &BakeConfig,
    tiles: &[Tile],
    cells: impl Fn(&TilePolygon) -> u32,
) -> Result<Surface, PolygonError> {
    let sources: Vec<(&Tile, &TilePolygon)> = tiles
        .iter()
        .flat_map(|tile| tile.polygons.iter().map(move |polygon| (tile, polygon)))
        .collect();
    if let Some(polygon) = sources.iter().position(|source| !fits(config, source.0, source.1)) {
        return Err(PolygonError { polygon, cause: "does not fit its tile" });
    }
    let linked = link(config, tiles);
    let kept = without_small_islands(&linked, |polygon| cells(sources[polygon].1));
    let mut numbers = vec![WALL; linked.len()];
    kept.iter().zip(0..).for_each(|(&polygon, number)| numbers[polygon] = number);

    // Floors share points here; `Polygons` gives a vertex only to corners that edges connect.
    let (mut points, mut indices) = (Vec::new(), FxHashMap::default());
    let mut renumber = |&(cell, neighbour): &(IVec2, u32)| {
        let index = indices.entry(cell).or_insert_with(|| {
            points.push(cell.as_dvec2() * f64::from(config.cell_size));
            points.len() as u32 - 1
        });
        (*index, numbers.get(neighbour as usize).copied().unwrap_or(WALL))
    };
    let corners: Vec<Vec<_>> =
        kept.iter().map(|&polygon| linked[polygon].iter().map(&mut renumber).collect()).collect();
    let detail = kept.iter().map(|&polygon| {
        let (tile, polygon) = sources[polygon];
        let origin = config.first_cell(tile.coord).extend(tile.base).as_dvec3();
        let to_metres = |corner: Vec3| ((origin + corner.as_dvec3()) * config.cell()).as_vec3();
        polygon.detail.iter().map(|triangle| triangle.map(to_metres)).collect()
    });
    Ok(Surface { polygons: Polygons::new(&points, &corners)?, detail: detail.collect() })
}

fn fits(config: &BakeConfig, tile: &Tile, polygon: &TilePolygon) -> bool {
    let edge_fits = |(from, to): Edge<'_>| {
        let run = (point(to) - point(from)).abs();
        from.point.iter().all(|&cells| cells <= config.tile_side)
            && match &from.neighbour {
                EdgeNeighbour::Wall => true,
                EdgeNeighbour::Polygon(other) => (*other as usize) < tile.polygons.len(),
                EdgeNeighbour::Seam(heights) => {
                    run.min_element() == 0 && run.max_element() as usize == heights.len()
                }
            }
    };
    let most = Vec3::new(config.tile_side.into(), config.tile_side.into(), u16::MAX.into());
    let is_within =
        |corner: &Vec3| corner.cmpge(Vec3::NEG_ONE).all() && corner.cmple(most + 1.0).all();
    edges(&polygon.corners).all(edge_fits)
        && !polygon.detail.is_empty()
        && polygon.detail.as_flattened().iter().all(is_within)
}

/// All polygons, with a corner added wherever the neighbour across a seam changes.
fn link(config: &BakeConfig, tiles: &[Tile]) -> Vec<LinkedPolygon> {
    let mut seams: FxHashMap<IVec2, Vec<Seam<'_>>> = FxHashMap::default();
    let mut number = 0;
    for tile in tiles {
        for polygon in &tile.polygons {
            let own =
                edges(&polygon.corners).filter_map(|edge| Seam::of(config, tile, number, edge));
            seams.entry(tile.coord).or_default().extend(own);
            number += 1;
        }
    }
    let mut linked: Vec<LinkedPolygon> = Vec::new();
    for tile in tiles {
        let first = linked.len() as u32;
        for polygon in &tile.polygons {
            let mut corners = LinkedPolygon::new();
            for edge in edges(&polygon.corners) {
                let start = config.first_cell(tile.coord) + point(edge.0);
                if let Some(seam) = Seam::of(config, tile, linked.len() as u32, edge) {
                    let facing = seams.get(&(tile.coord - seam.direction.perp()));
                    split(&seam, facing.map_or(&[], Vec::as_slice), &mut corners);
                } else if let EdgeNeighbour::Polygon(other) = edge.0.neighbour {
                    corners.push((start, first + other));
                } else {
                    corners.push((start, WALL));
                }
            }
            linked.push(corners);
        }
    }
    linked
}

/// Adds a corner for each run of cells of `seam` that meets one seam of `facing`, or meets none.
fn split(seam: &Seam<'_>, facing: &[Seam<'_>], corners: &mut LinkedPolygon) {
    let mut last: Option<usize> = None;
    for cell in 0..seam.heights.len() {
        let meets = |&other: &usize| seam.meets(cell, &facing[other]);
        let met = last.filter(meets).or_else(|| (0..facing.len()).find(meets));
        if cell == 0 || met != last {
            let neighbour = met.map_or(WALL, |other| facing[other].polygon);
            corners.push((seam.start + seam.direction * cell as i32, neighbour));
        }
        last = met;
    }
}

/// The polygons, in order, whose island has at least [`MIN_ISLAND_AREA`] `cells`.
fn without_small_islands(linked: &[LinkedPolygon], cells: impl Fn(usize) -> u32) -> Vec<usize> {
    let (mut is_seen, mut kept) = (vec![false; linked.len()], Vec::new());
    for seed in 0..linked.len() {
        let first = kept.len();
        let mut waiting = vec![seed];
        while let Some(polygon) = waiting.pop() {
            if !std::mem::replace(&mut is_seen[polygon], true) {
                kept.push(polygon);
                let neighbour = linked[polygon].iter().map(|corner| corner.1);
                waiting
                    .extend(neighbour.filter(|&other| other != WALL).map(|other| other as usize));
            }
        }
        let size: u64 = kept[first..].iter().map(|&polygon| u64::from(cells(polygon))).sum();
        if size < MIN_ISLAND_AREA {
            kept.truncate(first);
        }
    }
    kept.sort_unstable();
    kept
}
