//! One tile of a level, which a running simulation can load by itself.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use throng_systems::math::IVec2;
use throng_systems::nav::bake::{BakeConfig, Surface, Tile, TileRange, stitch_alone};

use throng_systems::spatial::TileSolids;

use super::baked::{bake_tiles, checked_range};
use super::{Bake, Level, navmesh_file};
use crate::core::limits::COORDINATE;
use crate::core::{read_binary, write_whole};
use crate::{Error, Result};

/// The walkable ground of all floors in one square of a level. Clones share their data.
///
/// ```
/// use throng::{Bake, Level, LevelTile, Map, Settings, Simulation};
///
/// let [a, b, c, d] = [[0.0, 0.0, 0.0], [90.0, 0.0, 0.0], [90.0, 90.0, 0.0], [0.0, 90.0, 0.0]];
/// let (level, bake) = (Level::from_triangles([[a, b, c], [a, c, d]])?, Bake::default());
/// let map = Map::streamed(&bake, [0.0, 0.0], [90.0, 90.0])?;
/// let tile = map.tile_at([5.0, 5.0]).unwrap();
/// let mut simulation = Simulation::new(Settings::default().map(map))?;
/// simulation.load_tile(&LevelTile::bake(&level, &bake, tile)?)?;
/// assert!(simulation.map().unwrap().is_walkable([5.0, 5.0]));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone)]
pub struct LevelTile(Arc<TileData>);

struct TileData {
    settings: Bake,
    config: BakeConfig,
    tile: Tile,
    surface: Surface,
}

/// It is an error if the tile lies beyond all coordinates.
fn check_tile(config: &BakeConfig, tile: [i32; 2]) -> Result<IVec2> {
    let metres = IVec2::from(tile).as_dvec2().abs().max_element() * config.tile_metres();
    let too_far =
        || Error::invalid(format!("tile {tile:?} is over {} m from the origin", COORDINATE.max()));
    (metres <= f64::from(COORDINATE.max())).then_some(tile.into()).ok_or_else(too_far)
}

impl LevelTile {
    /// Bakes the tile at a column and row. The `level` need hold only the triangles in and near it. The result is what
    /// a bake of the whole level would have there.
    pub fn bake(level: &Level, settings: &Bake, tile: [i32; 2]) -> Result<Self> {
        let config = settings.config()?;
        let coord = check_tile(&config, tile)?;
        let range = checked_range(level, &config, TileRange { low: coord, high: coord })?;
        Self::of(
            settings,
            tile,
            bake_tiles(level, &settings.clone().threads(1), &config, range)?.pop(),
        )
    }

    pub(super) fn of(settings: &Bake, at: [i32; 2], tile: Option<Tile>) -> Result<Self> {
        let config = settings.config()?;
        let tile = tile.unwrap_or(Tile {
            coord: check_tile(&config, at)?,
            base: 0,
            polygons: Vec::new(),
            solids: Default::default(),
        });
        let surface = stitch_alone(&config, &tile)
            .map_err(|flaw| Error::invalid(format!("polygon {} {}", flaw.polygon, flaw.cause)))?;
        Ok(Self(Arc::new(TileData { settings: settings.clone(), config, tile, surface })))
    }

    /// Its column and row, counted from the origin.
    pub fn position(&self) -> [i32; 2] {
        self.0.tile.coord.into()
    }

    /// Reads a `.navmesh` file of one tile.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read_binary(path.as_ref(), Self::from_bytes)
    }

    /// Writes the tile and its settings as a `.navmesh` file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.to_bytes())
    }

    /// The content of the file that [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        navmesh_file::encode(&self.0.settings, &self.0.config, std::slice::from_ref(&self.0.tile))
    }

    /// Reads the content of a `.navmesh` file of one tile.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (settings, tiles) = navmesh_file::decode(bytes)?;
        let [tile] = <[Tile; 1]>::try_from(tiles).map_err(|tiles| {
            Error::format(format!(
                "the file has {} tiles and not one; read it as a baked level",
                tiles.len()
            ))
        })?;
        Self::of(&settings, tile.coord.into(), Some(tile)).map_err(navmesh_file::damaged)
    }

    pub(crate) fn config(&self) -> &BakeConfig {
        &self.0.config
    }

    pub(crate) fn content(&self) -> (&Surface, &TileSolids) {
        (&self.0.surface, &self.0.tile.solids)
    }
}

impl fmt::Debug for LevelTile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("LevelTile").field("position", &self.position()).finish_non_exhaustive()
    }
}
