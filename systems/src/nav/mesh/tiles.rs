//! Which polygons each tile of a mesh has, and how they connect. An edit surveys only the tiles that it changed.

use std::collections::btree_map::Entry;
use std::sync::{Arc, OnceLock};

use glam::DVec2;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::poly_mesh::PolyMesh;
use super::sheets::Sheets;
use super::tile_graph::TileGraph;
use crate::math::geometry::edges;
use crate::nav::Area;
use crate::nav::index::{Serial, Tiling};
use crate::nav::lazy_map::LazyMap;
use crate::nav::polygons::WALL;

/// The side of a tile in metres, unless the map is cluttered or more than so many of them across.
const USUAL_SIDE: f64 = 24.0;
const MOST_ACROSS: f64 = 64.0;
/// Tiles shrink until a corner of a wall or an area shares its tile with at most so many others on average, or
/// there are so many tiles.
const MOST_CORNERS: usize = 150;
const MOST_TILES: usize = 8192;

/// Where a polygon is listed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Membership {
    pub(super) tile: u32,
    /// Its index in the tile's list.
    pub(super) index: u32,
    /// Equal within the tile for polygons between which a body of any width can pass.
    pub(super) part: u32,
}

/// An edge between two parts.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Join {
    pub(super) own_part: u32,
    pub(super) tile: u32,
    pub(super) part: u32,
    pub(super) width: f32,
}

/// What a mesh keeps of one tile.
#[derive(Clone, Debug, Default)]
pub(super) struct Tile {
    pub(super) polygons: Vec<u32>,
    /// The areas of its polygons, their neighbours and its links.
    pub(super) areas: SmallVec<[Area; 4]>,
    /// The finite widths of its edges and links, narrowest first.
    pub(super) widths: Vec<f32>,
    /// The size of each part in m².
    pub(super) part_sizes: Vec<f32>,
    /// To its own parts and those of later tiles.
    pub(super) joins: Vec<Join>,
    pub(super) sheets: OnceLock<Arc<Sheets>>,
    /// By the costs of its areas and the number of its widths that are too narrow.
    pub(super) graphs: Arc<LazyMap<Option<TileGraph>>>,
    pub(super) serial: Serial,
}

impl Tile {
    pub(super) fn drop_graphs(&mut self) {
        (self.graphs, self.serial) = Default::default();
    }
}

/// What obstacles and patches leave as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Layout {
    pub(super) tiling: Tiling,
    /// For each tile, the polygons that it had before any split.
    pub(super) roots: Vec<Vec<u32>>,
    /// For each tile, the links that may have an end in it.
    pub(super) links: Vec<Vec<u32>>,
}

impl PolyMesh {
    pub(in crate::nav) fn tile_count(&self) -> usize {
        self.tiles.len()
    }

    /// Tiles of a size that suits the mesh, over a box that holds it.
    pub(super) fn choose_tiling(&self, (low, high): (DVec2, DVec2)) -> Tiling {
        let all =
            || (0..self.polygons.len()).map(|polygon| (polygon, self.polygons.corners(polygon)));

        let corners: Vec<DVec2> = all()
            .flat_map(|(polygon, corners)| {
                let bounds = move |neighbour: u32| {
                    neighbour == WALL || self.area(neighbour) != self.area(polygon)
                };
                corners
                    .iter()
                    .filter(move |corner| bounds(corner.neighbour))
                    .map(|corner| corner.point)
            })
            .collect();
        let mut side = USUAL_SIDE.max((high - low).max_element() / MOST_ACROSS);
        loop {
            // An odd margin keeps the borders off walls at round coordinates.
            let margin = 0.003_7 * side;
            let tiling = Tiling::new(low - margin, high - low + 2.0 * margin, side);
            let mut counts = vec![0_usize; tiling.count()];
            corners.iter().for_each(|&corner| counts[tiling.at(corner) as usize] += 1);
            let company: usize = counts.iter().map(|count| count * count).sum();
            // Ground that is yet to be loaded may be cluttered.
            let is_small = if corners.is_empty() {
                side <= USUAL_SIDE
            } else {
                company <= MOST_CORNERS * corners.len()
            };
            if is_small || tiling.count() > MOST_TILES {
                return tiling;
            }
            side *= 0.8;
        }
    }

    /// Gives each polygon to the tile that holds its middle. None may have been split. The mesh loses its links.
    pub(super) fn lay_out(&mut self, tiling: Tiling) {
        let [mut roots, links] = [(); 2].map(|()| vec![Vec::new(); tiling.count()]);
        self.members = vec![Membership::default(); self.polygons.len() as usize];
        for polygon in self.polygons.present() {
            let tile = tiling.at(self.centre(polygon));
            roots[tile as usize].push(polygon);
            self.members[polygon as usize].tile = tile;
        }
        (self.links, self.obstacles_on_links) = Default::default();
        self.layout = Arc::new(Layout { tiling, roots, links });
        self.survey_all();
    }

    /// Surveys every tile.
    pub(super) fn survey_all(&mut self) {
        self.polygons.take_changed();
        (self.tiles, self.widths) =
            (vec![Tile::default(); self.layout.tiling.count()], Default::default());
        self.survey((0..self.tiles.len() as u32).collect());
    }

    /// Surveys the tiles whose polygons have changed, and some `others`.
    pub(super) fn survey_changes(&mut self, others: &[u32]) {
        let changed = self.polygons.take_changed();
        let tile_of = |&polygon: &u32| self.members[polygon as usize].tile;
        let mut tiles: Vec<u32> =
            changed.iter().map(tile_of).chain(others.iter().copied()).collect();
        tiles.sort_unstable();
        tiles.dedup();
        self.survey(tiles);
    }

    fn survey(&mut self, mut tiles: Vec<u32>) {
        self.forget_connectivity();
        for &tile in &tiles {
            // A link may have gained or lost the ground at this end.
            Arc::clone(&self.layout).links[tile as usize]
                .iter()
                .for_each(|&link| self.drop_graphs_at_link(link));
        }

        for &tile in &tiles {
            let roots = self.layout.roots[tile as usize].iter();
            let mut polygons: Vec<u32> =
                roots.flat_map(|&root| self.index.pieces_of(root)).collect();
            polygons.iter().for_each(|&polygon| self.members[polygon as usize].tile = tile);
            polygons.retain(|&polygon| !self.polygons.corners(polygon).is_empty());
            for (&polygon, index) in polygons.iter().zip(0..) {
                self.members[polygon as usize] = Membership { tile, index, part: WALL };
            }
            for width in std::mem::replace(
                &mut self.tiles[tile as usize],
                Tile { polygons, ..Tile::default() },
            )
            .widths
            {
                if let Entry::Occupied(mut count) = self.widths.entry(width.to_bits()) {
                    *count.get_mut() -= 1;
                    (*count.get() == 0).then(|| count.remove());
                }
            }
        }
        tiles.iter().for_each(|&tile| self.find_parts(tile));
        // Joins name the parts of later tiles.
        for at in 0..tiles.len() {
            tiles.extend(
                self.layout
                    .tiling
                    .neighbours(tiles[at])
                    .into_iter()
                    .step_by(2)
                    .flatten()
                    .map(|(tile, _)| tile),
            );
        }
        tiles.sort_unstable();
        tiles.dedup();
        tiles.into_iter().for_each(|tile| self.tiles[tile as usize].joins = self.find_joins(tile));
    }

    fn find_parts(&mut self, number: u32) {
        let (mut tile, mut stack) = (std::mem::take(&mut self.tiles[number as usize]), Vec::new());
        let mut note = |area: Area, width: f32| {
            tile.areas.extend((!tile.areas.contains(&area)).then_some(area));
            tile.widths.extend(width.is_finite().then_some(width));
        };
        for &seed in &tile.polygons {
            if self.members[seed as usize].part != WALL {
                continue;
            }
            let (part, mut size) = (tile.part_sizes.len() as u32, 0.0);
            self.members[seed as usize].part = part;
            stack.push(seed);
            while let Some(polygon) = stack.pop() {
                size += self.polygons.area(polygon);
                note(self.area(polygon), f32::INFINITY);
                for corner in
                    self.polygons.corners(polygon).iter().filter(|corner| corner.neighbour != WALL)
                {
                    note(self.areas[corner.neighbour as usize], corner.width);
                    let other = &mut self.members[corner.neighbour as usize];
                    if other.tile == number && other.part == WALL && corner.width == f32::INFINITY {
                        other.part = part;
                        stack.push(corner.neighbour);
                    }
                }
            }
            tile.part_sizes.push(size as f32);
        }
        for &link in &self.layout.links[number as usize] {
            note(self.links[link as usize].area, self.links[link as usize].width);
        }
        tile.widths.sort_unstable_by(f32::total_cmp);
        tile.widths.dedup();
        tile.widths.iter().for_each(|width| *self.widths.entry(width.to_bits()).or_default() += 1);
        self.tiles[number as usize] = tile;
    }

    fn find_joins(&self, tile: u32) -> Vec<Join> {
        let mut joins = Vec::new();
        for &polygon in &self.tiles[tile as usize].polygons {
            let own_part = self.members[polygon as usize].part;
            for (corner, _) in
                edges(self.polygons.corners(polygon)).filter(|(corner, _)| corner.neighbour != WALL)
            {
                let other = self.members[corner.neighbour as usize];
                let is_beside =
                    || other.tile == tile || self.layout.tiling.border(tile, other.tile).is_some();
                if (other.tile, other.part) > (tile, own_part) && is_beside() {
                    joins.push(Join {
                        own_part,
                        tile: other.tile,
                        part: other.part,
                        width: corner.width,
                    });
                }
            }
        }
        // Only the widest between two parts matters.
        joins.sort_unstable_by(|a, b| b.partial_cmp(a).expect("widths are numbers"));
        joins.dedup_by_key(|join| (join.own_part, join.tile, join.part));
        joins
    }
}
