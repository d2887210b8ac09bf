//! From the triangles of a level to a navigation mesh, by Recast's method.
//!
//! Each square tile is baked alone: `heightfield`, then `regions`, `contours`, `convex` and
//! `detail_mesh`. `stitch` joins the tiles. Cells and tiles are counted from the origin, not from a
//! corner of the level, so a tile depends only on the triangles near it.
//!
//! `rerecast` does the steps, apart from tracing and simplifying contours. Its version of those
//! drops thin regions and fills holes, whereas here two cells are joined by polygons exactly if
//! they are joined in the heightfield.

mod config;
mod contours;
mod convex;
mod detail_mesh;
mod heightfield;
mod regions;
mod slits;
mod stitch;
mod tile;

pub use config::{
    BakeConfig, MAX_EROSION, MAX_HEADROOM, MAX_LEVEL_HEIGHT, MAX_TILE_SIDE, TileRange,
};
pub use stitch::{Surface, stitch, stitch_alone};
pub use tile::{EdgeNeighbour, Tile, TileCorner, TileError, TilePolygon};
