//! Spatial indices and queries for agents, walls and points.

mod bit_grid;
mod bvh;
pub(crate) mod candidates;

mod collision_filter;
mod floor_grid;
mod grid_sort;
mod level_of_detail;
pub(crate) mod nearest;
mod nearest_to_point;
mod neighbour_grid;
mod neighbour_lists;
pub(crate) mod occluders;
mod row_sort;
mod solids;
mod sort_keys;
mod spatial_hash;
mod strips;
mod tiling;
mod walls;

pub use bit_grid::BitGrid;
pub use bvh::{Occluders, Rays};

pub use collision_filter::{CollisionFilter, CollisionLayers, HeightRange};
pub use floor_grid::FloorGrid;
pub use grid_sort::{SortBucket, SortEntry, StripSort};
pub use level_of_detail::far_from;
pub(crate) use nearest::Sighting;
pub use nearest::{MAX_NEIGHBOURS, visit_neighbours};
pub use nearest_to_point::NearbyAgent;
pub use neighbour_grid::{Body, Cluster, NeighbourGrid};
pub(crate) use neighbour_lists::NeighbourList;
pub use neighbour_lists::NeighbourLists;
pub use row_sort::{RowSwap, swap_rows, swaps_into_spatial_order};
pub use solids::{Solids, TileSolids};
pub use spatial_hash::SpatialHash;
pub use strips::StripLayout;
pub use tiling::{TILE_CELLS, TILE_SIDE, Tiling};
pub(crate) use tiling::{TileStore, rows_between, swap_remove_and_shrink};
pub(crate) use walls::rounding_near;
pub use walls::{WallSubset, Walls};
