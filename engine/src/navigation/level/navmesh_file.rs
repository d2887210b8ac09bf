//! The `.navmesh` file, whose layout `docs/levels.md` gives.

use throng_systems::math::{IVec2, Vec3};
use throng_systems::nav::bake::{BakeConfig, EdgeNeighbour, Tile, TileCorner, TilePolygon};
use throng_systems::spatial::TileSolids;
use xxhash_rust::xxh3::xxh3_64;

use super::Bake;
use crate::core::limits::COORDINATE;
use crate::{Error, ErrorKind, Result};

const MAGIC: &[u8; 8] = b"THRONGNM";
const VERSION: u32 = 2;
/// Written instead of the index of the polygon across an edge.
const WALL: u32 = u32::MAX;
const SEAM: u32 = u32::MAX - 1;
/// More cells than the smallest cell size gives at the furthest coordinates, yet safe to add in
/// `i32`.
const MAX_CELLS_FROM_ORIGIN: i64 = 1 << 25;

pub(super) fn encode(settings: &Bake, config: &BakeConfig, tiles: &[Tile]) -> Vec<u8> {
    let mut file = Writer(MAGIC.to_vec());
    file.put(VERSION.to_le_bytes());
    let Bake {
        radius,
        height,
        climb,
        slope,
        cell_height,
        tile_size,
        jump_reach,
        jump_height,
        drop_height,
        ..
    } = *settings;
    for number in [radius, height, climb, slope, config.cell_size, cell_height] {
        file.put(number.to_le_bytes());
    }
    file.put(tile_size.to_le_bytes());
    [jump_reach, jump_height, drop_height]
        .into_iter()
        .for_each(|metres| file.put(metres.to_le_bytes()));
    file.list(tiles, Writer::tile);
    file.put(xxh3_64(&file.0).to_le_bytes());
    file.0
}

/// Reads the settings and the tiles. The content of each tile is checked later, when the tiles are
/// stitched.
pub(super) fn decode(bytes: &[u8]) -> Result<(Bake, Vec<Tile>)> {
    let not_ours = || Error::format("this is not a .navmesh file; make one with `throng bake`");
    let mut file = Reader(bytes.strip_prefix(MAGIC).ok_or_else(not_ours)?);
    let version = u32::from_le_bytes(file.take().map_err(damaged)?);
    if version > VERSION {
        let message = format!(
            "the file has format version {version}, but this Throng reads up to {VERSION}; \
             upgrade, or bake the level again"
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    match file.0.split_last_chunk() {
        Some((body, sum)) if xxh3_64(&bytes[..bytes.len() - 8]).to_le_bytes() == *sum => {
            Reader(body).body(version).map_err(damaged)
        }
        _ => Err(damaged(Error::format("its checksum does not match"))),
    }
}

pub(super) fn damaged(cause: Error) -> Error {
    Error::format(format!("the file is damaged or cut short ({cause}); bake the level again"))
}

struct Writer(Vec<u8>);

impl Writer {
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.0.extend(bytes);
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.put((items.len() as u32).to_le_bytes());
        items.iter().for_each(|item| write(self, item));
    }

    fn tile(&mut self, tile: &Tile) {
        for number in [tile.coord.x, tile.coord.y, tile.base] {
            self.put(number.to_le_bytes());
        }
        self.list(&tile.polygons, |file, polygon| {
            file.put(polygon.cells.to_le_bytes());
            file.list(&polygon.corners, Self::corner);
            file.list(&polygon.detail, Self::triangle);
        });
        self.list(&tile.solids, Self::triangle);
    }

    fn triangle(&mut self, corners: &[Vec3; 3]) {
        corners.iter().flat_map(Vec3::to_array).for_each(|at| self.put(at.to_le_bytes()));
    }

    fn corner(&mut self, corner: &TileCorner) {
        corner.point.iter().for_each(|cells| self.put(cells.to_le_bytes()));
        match &corner.neighbour {
            EdgeNeighbour::Wall => self.put(WALL.to_le_bytes()),
            EdgeNeighbour::Polygon(polygon) => self.put(polygon.to_le_bytes()),
            EdgeNeighbour::Seam(heights) => {
                self.put(SEAM.to_le_bytes());
                self.list(heights, |file, sill| file.put(sill.to_le_bytes()));
            }
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn float(&mut self) -> Result<f32> {
        self.take().map(f32::from_le_bytes)
    }

    fn short(&mut self) -> Result<u16> {
        self.take().map(u16::from_le_bytes)
    }

    /// Reads a list. Memory grows as items are read, because the count in the file may be false.
    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = u32::from_le_bytes(self.take()?);
        if count as usize > self.0.len() {
            return Err(ends_early());
        }
        (0..count).map(|_| read(self)).collect()
    }

    fn body(&mut self, version: u32) -> Result<(Bake, Vec<Tile>)> {
        let mut settings = Bake::default()
            .radius(self.float()?)
            .height(self.float()?)
            .climb(self.float()?)
            .slope(self.float()?)
            .cell_size(self.float()?)
            .cell_height(self.float()?)
            .tile_size(u32::from_le_bytes(self.take()?));
        if version > 1 {
            settings = settings
                .jump_reach(self.float()?)
                .jump_height(self.float()?)
                .drop_height(self.float()?);
        }
        let config = settings.config()?;
        let tiles = self.list(|file| {
            let tile = file.tile(config.tile_side)?;
            let solids = if version > 1 { file.solids()? } else { tile.stand_in_solids(&config) };
            Ok(Tile { solids, ..tile })
        })?;
        let row_first = |tile: &Tile| (tile.coord.y, tile.coord.x);
        if !self.0.is_empty() || !tiles.is_sorted_by(|a, b| row_first(a) < row_first(b)) {
            return Err(Error::format("its tiles are out of order, or followed by more"));
        }
        Ok((settings, tiles))
    }

    fn tile(&mut self, side: u16) -> Result<Tile> {
        let mut offset = |cells_each: u16| {
            let count = i32::from_le_bytes(self.take()?);
            let is_near = i64::from(count).abs() * i64::from(cells_each) <= MAX_CELLS_FROM_ORIGIN;
            is_near.then_some(count).ok_or_else(|| Error::format("a tile is out of range"))
        };
        let (coord, base) = (IVec2::new(offset(side)?, offset(side)?), offset(1)?);
        let polygons = self.list(|file| {
            Ok(TilePolygon {
                cells: u32::from_le_bytes(file.take()?),
                corners: file.list(Self::corner)?,
                detail: file.list(Self::triangle)?,
            })
        })?;
        Ok(Tile { coord, base, polygons, solids: TileSolids::default() })
    }

    fn solids(&mut self) -> Result<TileSolids> {
        let triangles = self.list(Self::triangle)?;
        let mut coordinates = triangles.as_flattened().iter().flat_map(Vec3::to_array);
        coordinates
            .try_for_each(|at| COORDINATE.check("a coordinate", at).map(drop))
            .map(|()| triangles.into())
    }

    fn triangle(&mut self) -> Result<[Vec3; 3]> {
        Ok([self.point()?, self.point()?, self.point()?])
    }

    fn point(&mut self) -> Result<Vec3> {
        Ok(Vec3::new(self.float()?, self.float()?, self.float()?))
    }

    fn corner(&mut self) -> Result<TileCorner> {
        let point = [self.short()?, self.short()?];
        let neighbour = match u32::from_le_bytes(self.take()?) {
            WALL => EdgeNeighbour::Wall,
            SEAM => EdgeNeighbour::Seam(self.list(Self::short)?),
            polygon => EdgeNeighbour::Polygon(polygon),
        };
        Ok(TileCorner { point, neighbour })
    }
}

fn ends_early() -> Error {
    Error::format("it ends early")
}
