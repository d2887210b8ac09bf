//! Finding what is near: agents and walls.

mod around;
mod bit_grid;
pub(crate) mod candidates;
pub(crate) mod nearest;
mod neighbour_grid;
pub(crate) mod screens;
mod sieve;
mod spots;
mod strips;
mod walls;

pub use around::Near;
pub use bit_grid::BitGrid;
pub use nearest::{MAX_NEIGHBOURS, visit_neighbours};
pub use neighbour_grid::{Body, Bucket, Cluster, NeighbourGrid, StripSort};
pub use sieve::{Layers, Sieve, Storey};
pub use spots::Spots;
pub use strips::StripLayout;
pub use walls::{Excerpt, Walls};
