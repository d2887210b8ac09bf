//! Finding what is near: agents and walls.

mod bit_grid;
pub(crate) mod nearest;
mod neighbour_grid;
mod storey;
mod strips;
mod walls;

pub use bit_grid::BitGrid;
pub use nearest::{MAX_NEIGHBOURS, visit_neighbours};
pub use neighbour_grid::{Body, Bucket, Cluster, NeighbourGrid, StripSort};
pub use storey::Storey;
pub use strips::StripLayout;
pub use walls::Walls;
