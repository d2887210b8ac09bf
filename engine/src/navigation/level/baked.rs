//! A navigation mesh baked from a level.

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use throng_systems::math::{IVec2, Vec3};
use throng_systems::nav::bake::{BakeConfig, MAX_LEVEL_HEIGHT, Surface, Tile, TileRange, stitch};

use throng_systems::spatial::TileSolids;

use super::{Bake, Level, LevelTile, navmesh_file};
use crate::core::limits::check_area;
use crate::core::{read_binary, write_whole};
use crate::{Error, Result};

/// The most cells to voxelise, tile borders included. Baking this many takes minutes.
const MAX_BAKED_CELLS: f64 = (1 << 29) as f64;

const FLIP: &str = "turn it over with `flip` in [map], `throng bake --flip` or Level::flipped";

/// The walkable surface of a [`Level`], as convex polygons on any number of floors.
///
/// ```
/// use throng::{Bake, BakedLevel, Level};
///
/// let [a, b, c, d] = [[0.0, 0.0, 0.0], [9.0, 0.0, 0.0], [9.0, 9.0, 0.0], [0.0, 9.0, 0.0]];
/// let level = Level::from_triangles([[a, b, c], [a, c, d]])?;
/// let baked = BakedLevel::bake(&level, &Bake::default().radius(0.3))?;
/// assert!((64.0..81.0).contains(&baked.area()));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone)]
pub struct BakedLevel {
    settings: Bake,
    config: BakeConfig,
    /// The tiles that have polygons or triangles, row by row.
    tiles: Vec<Tile>,
    surface: Surface,
}

impl BakedLevel {
    /// Bakes a level. It is an error if nothing in it is walkable.
    pub fn bake(level: &Level, settings: &Bake) -> Result<Self> {
        let config = settings.config()?;
        let tiles = bake_tiles(level, settings, &config, tiles_of(level, &config)?)?;
        Self::of(settings.clone(), tiles)
    }

    /// Brings the mesh up to date with a `level` that has changed within a box, given by two
    /// opposite corners seen from above, and returns how many tiles that box affects.
    ///
    /// If the box holds the whole of every triangle that was added or removed, the result equals
    /// a new bake. A triangle that moved counts in both its places.
    pub fn rebake(
        &mut self,
        level: &Level,
        corner: impl Into<[f32; 2]>,
        opposite: impl Into<[f32; 2]>,
    ) -> Result<usize> {
        let (low, high) = check_area("the box", [corner.into(), opposite.into()])?;
        let (stale, all) = (self.config.tiles_near(low, high), tiles_of(level, &self.config)?);
        let fresh = TileRange { low: stale.low.max(all.low), high: stale.high.min(all.high) };
        let mut tiles = bake_tiles(level, &self.settings, &self.config, fresh)?;
        let removed = |tile: &&Tile| stale.contains(tile.coord) && !fresh.contains(tile.coord);
        let count = tile_coords(fresh).count() + self.tiles.iter().filter(removed).count();
        tiles.extend(self.tiles.iter().filter(|tile| !stale.contains(tile.coord)).cloned());
        tiles.sort_by_key(|tile| (tile.coord.y, tile.coord.x));
        *self = Self::of(self.settings.clone(), tiles)?;
        Ok(count)
    }

    /// The tile at a column and row, to [load](crate::Simulation::load_tile) by itself. It may have no ground.
    pub fn tile(&self, tile: [i32; 2]) -> Result<LevelTile> {
        let found =
            self.tiles.binary_search_by_key(&(tile[1], tile[0]), |own| (own.coord.y, own.coord.x));
        LevelTile::of(&self.settings, tile, found.ok().map(|at| self.tiles[at].clone()))
    }

    /// The column and row of each tile that has ground, or anything that blocks sight.
    pub fn tiles(&self) -> impl Iterator<Item = [i32; 2]> {
        self.tiles.iter().map(|tile| tile.coord.into())
    }

    /// Reads a `.navmesh` file that [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read_binary(path.as_ref(), Self::from_bytes)
    }

    /// Writes the mesh and its settings as a `.navmesh` file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.to_bytes())
    }

    /// The content of the file that [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        navmesh_file::encode(&self.settings, &self.config, &self.tiles)
    }

    /// Reads the content of a `.navmesh` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (settings, tiles) = navmesh_file::decode(bytes)?;
        Self::of(settings, tiles).map_err(navmesh_file::damaged)
    }

    /// The number of polygons.
    pub fn polygon_count(&self) -> usize {
        self.surface.detail.len()
    }

    /// The walkable area of all floors seen from above, in m².
    pub fn area(&self) -> f64 {
        let polygons = &self.surface.polygons;
        (0..polygons.len()).map(|polygon| polygons.area(polygon)).sum()
    }

    /// Triangles to draw the mesh with, each with the number of its polygon. They follow the
    /// ground, and run counter-clockwise seen from above.
    #[doc(hidden)]
    pub fn relief(&self) -> impl Iterator<Item = (usize, [[f32; 3]; 3])> + '_ {
        self.surface.detail.iter().enumerate().flat_map(|(polygon, triangles)| {
            triangles.iter().map(move |corners| (polygon, corners.map(Into::into)))
        })
    }

    /// If less than half of the area that faces up in `level` is walkable in this bake of it, says so and why.
    pub fn warning(&self, level: &Level) -> Option<Error> {
        let normals =
            level.corners().iter().map(|[a, b, c]| (*b - *a).cross(*c - *a).as_dvec3() / 2.0);
        let (mut upward, mut steep, mut downward) = (0.0, 0.0, 0.0);
        for normal in normals {
            (upward, downward) = (upward + normal.z.max(0.0), downward - normal.z.min(0.0));
            steep += if normal.z <= normal.length() * self.config.slope_cosine {
                normal.z.max(0.0)
            } else {
                0.0
            };
        }
        let (area, Bake { radius, height, slope, .. }) = (self.area(), &self.settings);
        let cause = if 2.0 * area >= upward {
            let cause = format!(
                "{downward:.0} m² of the level face down and only {upward:.0} m² up; if those are its floors, {FLIP}"
            );
            return (downward > 5.0 * upward).then(|| Error::invalid(cause));
        } else if 2.0 * steep > upward - area {
            format!("{steep:.0} m² are steeper than the `slope` of {slope} degrees")
        } else {
            format!(
                "most of the rest is within the `radius` of {radius} m of a wall or an edge, or has less than the `height` of {height} m above it; check the scale too"
            )
        };
        Some(Error::invalid(format!(
            "only {area:.0} of the {upward:.0} m² that face up are walkable: {cause}"
        )))
    }

    pub(crate) fn solids(&self) -> impl Iterator<Item = (IVec2, &TileSolids)> {
        self.tiles.iter().map(|tile| (tile.coord, &tile.solids))
    }

    pub(crate) fn settings(&self) -> &Bake {
        &self.settings
    }

    pub(crate) fn surface(&self) -> &Surface {
        &self.surface
    }

    pub(crate) fn config(&self) -> &BakeConfig {
        &self.config
    }

    fn of(settings: Bake, tiles: Vec<Tile>) -> Result<Self> {
        let config = settings.config()?;
        let surface = stitch(&config, &tiles)
            .map_err(|flaw| Error::invalid(format!("polygon {} {}", flaw.polygon, flaw.cause)))?;
        if surface.polygons.is_empty() {
            return Err(Error::invalid(format!(
                "nothing in the level is walkable; check its scale and which axis is up, and if its floors face down, {FLIP}"
            )));
        }
        Ok(Self { settings, config, tiles, surface })
    }
}

impl fmt::Debug for BakedLevel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("BakedLevel")
            .field("settings", &self.settings)
            .field("polygons", &self.polygon_count())
            .finish_non_exhaustive()
    }
}

/// The tiles that a level touches. It is an error if the level is too large to bake.
fn tiles_of(level: &Level, config: &BakeConfig) -> Result<TileRange> {
    let [low, high] = level.bounds().map(Vec3::from);
    checked_range(level, config, config.tiles_near(low.truncate(), high.truncate()))
}

/// `range`, unless so much of `level` is too large to bake.
pub(super) fn checked_range(
    level: &Level,
    config: &BakeConfig,
    range: TileRange,
) -> Result<TileRange> {
    let size = Vec3::from(level.bounds()[1]) - Vec3::from(level.bounds()[0]);
    let side = f64::from(config.tile_side + 2 * config.border());
    let cells = ((range.high - range.low + 1).as_dvec2() * side).element_product();
    let (extent, setting, value) = if cells > MAX_BAKED_CELLS {
        (format!("{:.0} by {:.0} m", size.x, size.y), "cell_size", config.cell_size)
    } else if size.z / config.cell_height > f32::from(MAX_LEVEL_HEIGHT) {
        (format!("{:.0} m high", size.z), "cell_height", config.cell_height)
    } else {
        return Ok(range);
    };
    Err(Error::invalid(format!(
        "the level is {extent}, which is too large for a {setting} of {value:?} m; if its unit is \
         not the metre, give a scale (0.01 for centimetres), or else raise {setting}"
    )))
}

fn tile_coords(TileRange { low, high }: TileRange) -> impl Iterator<Item = IVec2> {
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
}

/// The tiles in `range` that have polygons or triangles, row by row.
pub(super) fn bake_tiles(
    level: &Level,
    settings: &Bake,
    config: &BakeConfig,
    range: TileRange,
) -> Result<Vec<Tile>> {
    let triangles = level.corners();
    let reach: Vec<_> = triangles.iter().map(|shape| config.tiles_near_triangle(shape)).collect();
    // Triangles are binned by row. Bins by tile would take memory in proportion to the area of each
    // triangle.
    let mut rows = vec![Vec::new(); (range.low.y..=range.high.y).count()];
    for (TileRange { low, high }, triangle) in reach.iter().zip(0_u32..) {
        if low.x <= range.high.x && high.x >= range.low.x {
            let touched = low.y.max(range.low.y)..=high.y.min(range.high.y);
            touched.for_each(|row| rows[(row - range.low.y) as usize].push(triangle));
        }
    }
    let slots: Vec<_> = tile_coords(range).map(|coord| (coord, OnceLock::new())).collect();
    settings.executor()?.run(slots.len(), &|index, _| {
        let (coord, slot) = &slots[index];
        let row = rows[(coord.y - range.low.y) as usize].iter().map(|&triangle| triangle as usize);
        let near = row.filter(|&triangle| reach[triangle].contains(*coord));
        let near: Vec<_> = near.map(|triangle| triangles[triangle]).collect();
        if !near.is_empty() {
            slot.get_or_init(|| Tile::bake(config, *coord, &near));
        }
    });
    let mut tiles = Vec::new();
    for (coord, slot) in slots {
        let tile = slot.into_inner().transpose().map_err(|fault| {
            let middle = (coord.as_vec2() + 0.5) * f32::from(config.tile_side) * config.cell_size;
            Error::invalid(format!("near x {:.0}, y {:.0}: {fault}", middle.x, middle.y))
        })?;
        tiles.extend(tile.filter(|tile| !tile.polygons.is_empty() || !tile.solids.is_empty()));
    }
    Ok(tiles)
}
