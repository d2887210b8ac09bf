//! Levels whose tiles come and go.

use std::ffi::c_char;

use throng::{Bake, BakedLevel, LevelTile, Map};

use crate::failure::{Failure, guard};
use crate::pointers::{In, Out};
use crate::{ThrongBool, ThrongLevel, ThrongMap, ThrongResult, ThrongSimulation, ThrongVec2};

/// One baked tile of a level. Any number of threads may use it.
pub struct ThrongTile(LevelTile);

/// Makes a level with no tile loaded, for tiles that were baked with these keys of `[map.bake]`. The two
/// opposite corners should hold all of the world.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_streamed(
    keys: In<c_char>,
    corner: ThrongVec2,
    opposite: ThrongVec2,
    map: Out<*mut ThrongMap>,
) -> ThrongResult {
    map.create("map", || {
        Ok(ThrongMap(Map::streamed(&Bake::from_toml(keys.text("keys")?)?, corner, opposite)?))
    })
}

/// Gets the column and row of a level's tile that holds `point`, and whether it is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_tile_at(
    map: In<ThrongMap>,
    point: ThrongVec2,
    mut column: Out<i32>,
    mut row: Out<i32>,
    mut is_loaded: Out<ThrongBool>,
) -> ThrongResult {
    guard(|| {
        let ThrongMap(map) = map.get("map")?;
        let tile =
            map.tile_at(point).ok_or_else(|| Failure::invalid("the map has no tile there"))?;
        column.put("column", tile[0])?;
        row.put("row", tile[1])?;
        is_loaded.put("is_loaded", map.is_tile_loaded(tile).into())
    })
}

/// Bakes the tile at a column and row. `level` need hold only the triangles in and near it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_tile_bake(
    level: In<ThrongLevel>,
    column: i32,
    row: i32,
    tile: Out<*mut ThrongTile>,
) -> ThrongResult {
    tile.create("tile", || {
        let (level, bake) = level.read("level")?.convert()?;
        Ok(ThrongTile(LevelTile::bake(&level, &bake, [column, row])?))
    })
}

/// Takes the tile at a column and row from the bytes of a .navmesh file.
#[unsafe(no_mangle)]
pub extern "C" fn throng_tile_from_navmesh(
    bytes: In<u8>,
    count: usize,
    column: i32,
    row: i32,
    tile: Out<*mut ThrongTile>,
) -> ThrongResult {
    tile.create("tile", || {
        Ok(ThrongTile(BakedLevel::from_bytes(bytes.slice("bytes", count)?)?.tile([column, row])?))
    })
}

/// Writes a tile as a .navmesh file, whole or not at all.
#[unsafe(no_mangle)]
pub extern "C" fn throng_tile_save(tile: In<ThrongTile>, path: In<c_char>) -> ThrongResult {
    guard(|| Ok(tile.get("tile")?.0.save(path.text("path")?)?))
}

/// Frees a handle. Maps keep their tiles.
#[unsafe(no_mangle)]
pub extern "C" fn throng_tile_destroy(tile: Out<ThrongTile>) -> ThrongResult {
    tile.destroy()
}

/// Puts a tile into the level, in place of any that is there. It must have the level's settings.
#[unsafe(no_mangle)]
pub extern "C" fn throng_load_tile(
    simulation: Out<ThrongSimulation>,
    tile: In<ThrongTile>,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.load_tile(&tile.get("tile")?.0)?))
}

/// Takes a tile out of the level. Agents in it wait with `THRONG_STATUS_UNLOADED`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_unload_tile(
    simulation: Out<ThrongSimulation>,
    column: i32,
    row: i32,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.unload_tile([column, row])?))
}
