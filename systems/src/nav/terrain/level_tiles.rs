//! The tiles of a level, which come and go singly.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DVec2, IVec2, Vec2};

use super::{Leaps, MapKind, Terrain};
use crate::nav::Region;
use crate::nav::bake::Surface;
use crate::spatial::TileSolids;

/// The squares in which a level was baked, and which of them are loaded.
#[derive(Clone, Debug)]
pub struct LevelTiles {
    /// The side of a tile in metres. Tiles are counted from the origin.
    pub side: f64,
    /// Whether the level began with no tile loaded, and not with all.
    pub is_streamed: bool,
    /// The column and row of each tile that is not as it began.
    pub toggled: BTreeSet<[i32; 2]>,
    /// Where ground has been closed for good. A tile that comes loses its ground there too.
    pub closed: Vec<Arc<Region>>,
    /// The jumps and drops for which links are made.
    pub leaps: Option<Leaps>,
}

impl LevelTiles {
    /// The column and row of the tile that holds `point`.
    pub fn at(&self, point: Vec2) -> [i32; 2] {
        (point.as_dvec2() / self.side).floor().as_ivec2().into()
    }

    /// Whether a tile is loaded.
    pub fn is_loaded(&self, tile: [i32; 2]) -> bool {
        self.is_streamed == self.toggled.contains(&tile)
    }
}

impl Terrain {
    /// On a level, the radius and the height of the body that it was baked for.
    pub fn baked_for(&self) -> Option<(f32, f32)> {
        self.as_mesh()?.detail().map(|detail| (detail.erosion, detail.headroom))
    }

    /// Whether `point` is in a tile of a level that is not loaded.
    pub fn is_unloaded(&self, point: Vec2) -> bool {
        self.level_tiles.as_ref().is_some_and(|tiles| !tiles.is_loaded(tiles.at(point)))
    }

    /// Gives a `tile` of a level its ground and its triangles, or unloads it. Returns the tile's corners.
    pub fn set_tile(
        &mut self,
        tile: [i32; 2],
        content: Option<(&Surface, &TileSolids)>,
    ) -> Result<(Vec2, Vec2), &'static str> {
        let (MapKind::Level(mesh), Some(tiles)) = (&mut self.kind, &mut self.level_tiles) else {
            return Err("only a level has tiles");
        };
        let corners = [DVec2::ZERO, DVec2::ONE]
            .map(|step| (IVec2::from(tile).as_dvec2() + step) * tiles.side);
        let (surface, triangles) = content.unzip();
        mesh.replace_tile(corners, surface)?;
        self.solids.iter_mut().for_each(|solids| {
            solids.set_tile(tile.into(), triangles.cloned().unwrap_or_default())
        });
        let ([low, high], margin) = (
            corners.map(|corner| corner.as_vec2()),
            mesh.detail().map_or(0.0, |own| 1.1 * own.erosion),
        );
        let is_near = |region: &&Arc<Region>| {
            region.bounds().0.cmple(high + margin).all()
                && region.bounds().1.cmpge(low - margin).all()
        };
        tiles
            .closed
            .iter()
            .filter(is_near)
            .filter(|_| surface.is_some())
            .for_each(|region| mesh.close_ground(region));
        match surface.is_some() == tiles.is_streamed {
            true => tiles.toggled.insert(tile),
            false => tiles.toggled.remove(&tile),
        };
        self.count_edit();
        Ok((low, high))
    }
}
