//! Influence as a cost, in a form that the tile index can use.
//!
//! Layers change in every step, and tables would never last. So paths are priced by a copy of each layer, in which a
//! block of cells is renewed only when it has changed enough to matter. Each tile that the copy gives any cost has
//! tables of its own, which are dropped with the block.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::Terrain;
use super::grid::PricedTile;
use super::lazy_map::LazyMap;
use super::mesh::TileGraph;
use crate::math::{floored, max};
use crate::sense::InfluenceSampler;

/// The cells along the side of a block.
const BLOCK: usize = 8;
/// A block is renewed when the cost of a metre has changed by this share in any of its cells.
const TOLERANCE: f32 = 0.05;
/// An extra cost below this share of the cheapest ground's counts as none, since a layer that spreads is nowhere quite 0.
const NEGLIGIBLE: f32 = 0.005;

/// A unit of work takes about as long as so many samples.
const SAMPLES_PER_UNIT: u32 = 4;

/// One layer times its weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Raster {
    origin: Vec2,
    cells_per_metre: f32,
    size: IVec2,
    /// Row after row, and on a level plane after plane.
    costs: Arc<Vec<f32>>,
    /// The height of the ground that each is for; empty unless the map is a level.
    heights: Arc<Vec<f32>>,
}

/// The tables of one tile, by the serial number of the tile's survey and the size of body. `None` where influence adds nothing.
#[derive(Debug, Default)]
pub(super) struct Tables {
    pub(super) grid: LazyMap<Option<PricedTile>>,
    pub(super) mesh: LazyMap<Option<TileGraph>>,
}

/// What influence adds to the cost of a metre for one routing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InfluenceCosts {
    rasters: Vec<Raster>,
    /// Counts the renewals that changed something.
    pub(super) version: u32,
    /// By tile; empty until the first renewal.
    #[serde(skip)]
    tables: Vec<Arc<Tables>>,
}

impl Hash for InfluenceCosts {
    /// The rest follows from the layers.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.version.hash(hasher);
    }
}

impl Raster {
    #[inline]
    fn cell_at(&self, point: Vec2) -> IVec2 {
        floored((point - self.origin) * self.cells_per_metre)
    }

    /// Takes the blocks of `layer` that have changed, and calls `changed` with the corners of each and whether any cost there has risen.
    fn renew(
        &mut self,
        (layer, weight): (&InfluenceSampler<'_>, f32),
        least: f32,
        mut changed: impl FnMut((Vec2, Vec2), bool),
    ) {
        let [columns, rows] = self.size.to_array().map(|count| count as usize);
        // A layer that is a difference can be negative, but searches assume that no ground costs less than its area does.
        let cost =
            |value: f32| if value * weight > NEGLIGIBLE * least { value * weight } else { 0.0 };
        let mut excess = vec![0.0; columns];
        let length = layer.spots().len().max(columns * rows);
        if length != self.costs.len() {
            Arc::make_mut(&mut self.costs).resize(length, 0.0);
            self.heights = Arc::new(layer.spots().iter().map(|spot| spot.z).collect());
        }
        for (plane, top) in (0..length / columns)
            .step_by(rows)
            .flat_map(|plane| (0..rows).step_by(BLOCK).map(move |top| (plane, top)))
        {
            let band = plane + top..plane + rows.min(top + BLOCK);
            excess.fill(0.0);
            for row in band.clone() {
                let old = &self.costs[row * columns..][..columns];
                for ((excess, &old), &value) in excess.iter_mut().zip(old).zip(layer.row(row)) {
                    *excess = max(*excess, (cost(value) - old).abs() - TOLERANCE * (least + old));
                }
            }
            for (left, part) in (0..).step_by(BLOCK).zip(excess.chunks(BLOCK)) {
                if part.iter().any(|&excess| excess > 0.0) {
                    let mut has_risen = false;
                    for row in band.clone() {
                        let own = &mut Arc::make_mut(&mut self.costs)[row * columns + left..]
                            [..part.len()];
                        for (own, &value) in own.iter_mut().zip(&layer.row(row)[left..]) {
                            has_risen |= cost(value) - *own > TOLERANCE * (least + *own);
                            *own = cost(value);
                        }
                    }
                    for cell in band
                        .clone()
                        .flat_map(|row| (row * columns + left..).take(part.len()))
                        .filter(|_| !layer.spots().is_empty())
                    {
                        for node in (cell % (columns * rows)..length).step_by(columns * rows) {
                            Arc::make_mut(&mut self.heights)[node] = layer.spots()[node].z;
                        }
                    }
                    let corner = |x: usize, y: usize| {
                        self.origin + Vec2::new(x as f32, y as f32) / self.cells_per_metre
                    };
                    changed(
                        (corner(left, top), corner(left + part.len(), band.end - plane)),
                        has_risen,
                    );
                }
            }
        }
    }
}

impl InfluenceCosts {
    /// Brings the copy up to date with `layers`, each of which has its weight. `least` is the cost of the cheapest
    /// ground. Calls `risen` with boxes that hold all places where the cost has risen. Returns the tiles whose costs have changed, some more than once.
    pub fn renew<'a>(
        &mut self,
        terrain: &Terrain,
        layers: impl Iterator<Item = (InfluenceSampler<'a>, f32)>,
        least: f32,
        mut risen: impl FnMut((Vec2, Vec2)),
    ) -> Vec<u32> {
        let mut tiles = Vec::new();
        for (index, (layer, weight)) in layers.enumerate() {
            let (origin, cells_per_metre, size) = layer.frame();
            if index == self.rasters.len() {
                self.rasters.push(Raster {
                    origin,
                    cells_per_metre,
                    size,
                    costs: Arc::default(),
                    heights: Arc::default(),
                });
            }
            self.rasters[index].renew((&layer, weight), least, |block, has_risen| {
                tiles.extend(terrain.tiles_in(block));
                has_risen.then(|| risen(block));
            });
        }
        self.version = self.version.wrapping_add(u32::from(!tiles.is_empty()));
        self.drop_tables(terrain, tiles.iter().copied());
        tiles
    }

    /// Whether it has never been renewed.
    pub fn is_new(&self) -> bool {
        self.rasters.is_empty()
    }

    /// Frees the tables of `tiles`. A copy that was loaded needs one call before it serves a search.
    pub fn drop_tables(&mut self, terrain: &Terrain, tiles: impl Iterator<Item = u32>) {
        self.tables.resize_with(terrain.tile_count(), Arc::default);
        tiles.for_each(|tile| self.tables[tile as usize] = Arc::default());
    }

    #[inline]
    pub(super) fn tables(&self, tile: u32) -> Option<&Tables> {
        self.tables.get(tile as usize).map(Arc::as_ref)
    }

    /// The extra cost of a metre at `place`, on the floor nearest its height.
    #[inline]
    pub fn at(&self, place: Vec3) -> f32 {
        let of = |raster: &Raster| {
            let cell = raster.cell_at(place.truncate());
            if cell.cmplt(IVec2::ZERO).any() || cell.cmpge(raster.size).any() {
                return 0.0;
            }
            let first = (cell.y * raster.size.x + cell.x) as usize;
            let gap = |node: usize| (raster.heights[node] - place.z).abs();
            let floors =
                (first..raster.heights.len()).step_by(raster.size.element_product() as usize);
            raster.costs
                [floors.fold(first, |best, node| if gap(node) < gap(best) { node } else { best })]
        };
        self.rasters.iter().map(of).sum()
    }

    /// The extra cost of a line, from samples a cell apart, or `spacing` metres if that is more. Also returns the work done.
    #[inline]
    pub(super) fn along(&self, from: Vec3, to: Vec3, spacing: f32) -> (f32, i64) {
        let to = if to.z.is_nan() { to.with_z(from.z) } else { to };
        let per_metre = self.rasters.iter().map(|raster| raster.cells_per_metre).fold(0.0, max);
        let length = from.truncate().distance(to.truncate());
        let samples = (length * per_metre.min(1.0 / spacing)) as u32 + 1;
        let step = (to - from) / samples as f32;
        let sum: f32 =
            (0..samples).map(|sample| self.at(from + step * (sample as f32 + 0.5))).sum();
        (sum * length / samples as f32, i64::from(samples / SAMPLES_PER_UNIT))
    }

    /// Whether there is an extra cost anywhere in a box.
    pub(super) fn is_in(&self, low: Vec2, high: Vec2) -> bool {
        self.rasters.iter().any(|raster| {
            let (first, last) =
                (raster.cell_at(low).max(IVec2::ZERO), raster.cell_at(high).min(raster.size - 1));
            let row = |y: i32| {
                &raster.costs
                    [(y * raster.size.x + first.x) as usize..=(y * raster.size.x + last.x) as usize]
            };
            let planes =
                (0..raster.costs.len() as i32 / raster.size.x).step_by(raster.size.y as usize);
            let mut rows = planes.flat_map(|plane| plane + first.y..=plane + last.y);
            first.x <= last.x && rows.any(|y| row(y).iter().any(|&cost| cost > 0.0))
        })
    }
}
