//! The tile index, which finds the cheapest paths on grids, meshes and levels.
//!
//! A map is divided into square tiles. Paths pass from one to the next at *portals*, which come in *gates* of up to
//! sixteen, one to a SIMD lane. Each tile has a table of the costs between its portals. A search relaxes a whole tile
//! at a time, like Block A* (Yap and others, 2011), and only the tiles on the path found are then looked into.
//!
//! A table depends on its own tile alone, and is made when it is first needed. So an edit only drops the tables that
//! it touches, and bodies and routings that a tile treats alike share one.

mod landmarks;
mod search;
mod table;
mod tiling;

use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec2;
use serde::{Deserialize, Serialize};

pub(super) use landmarks::Landmarks;
pub(super) use search::{Leg, PortalSearch};
pub(super) use table::{Gate, GateCosts, PortalTable};
pub(super) use tiling::Tiling;

use super::lazy_map::LazyMap;
use crate::math::InstructionSet;

/// A map with more tiles than this gets no landmarks, and no table before a search needs it.
pub(super) const MAX_PREPARED_TILES: usize = 20_000;
/// On a map with fewer tiles, landmarks would save less than they take to consult.
pub(super) const MIN_LANDMARK_TILES: usize = 40;

/// Landmarks, by the key of their costs. They are for the map without its obstacles, and so hold with any.
pub(super) type LandmarkCache = std::sync::Arc<LazyMap<Option<Landmarks>>>;

/// Tells one survey of a tile from all others, for tables that are kept apart from the tile. It comes from a
/// process-wide counter, so it must never affect a result.
#[derive(Clone, Copy, Debug)]
pub(super) struct Serial(pub(super) u64);

impl Default for Serial {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The tiles of a map, as a body of one size and with one set of costs sees them.
pub(super) trait Tiles {
    /// A tile's table, and the factor that turns its entries into costs. `None` if the tile is too cluttered for one.
    fn table(&self, tile: u32) -> Option<(&PortalTable, f32)>;

    /// The units of work to make a tile's table, which this does if it has not been made.
    fn prepare(&self, tile: u32) -> i64;

    /// How many tiles there are.
    fn count(&self) -> usize;

    /// What is known of all paths.
    fn metric(&self) -> Metric<'_>;
}

/// What a search needs besides the tables.
#[derive(Clone, Copy)]
pub(super) struct Metric<'a> {
    pub(super) set: InstructionSet,
    /// The least cost of a metre.
    pub(super) min_cost: f32,
    /// The metres between neighbouring portals.
    pub(super) spacing: f32,
    /// Whether paths keep to eight directions.
    pub(super) is_octile: bool,
    /// With the least share of its cost to which any way has fallen since they were made.
    pub(super) landmarks: Option<(&'a Landmarks, f32)>,
}

/// The start or the goal of a path, joined to the portals of its tile.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct End {
    pub(super) tile: u32,
    pub(super) point: Vec2,
    /// For each of the tile's gates, the costs between the end and its portals.
    pub(super) costs: Vec<GateCosts>,
    /// On a mesh, the nodes of the tile that it sees, each with the cost of the line.
    pub(super) in_sight: Vec<(u16, f32)>,
}
