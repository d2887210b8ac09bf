//! Finding what is near: agents and walls.

mod around;
mod bit_grid;
pub(crate) mod candidates;
mod cell_list;
mod grid_sort;
mod keys;
pub(crate) mod nearest;
mod neighbour_grid;
pub(crate) mod screens;
mod sieve;
mod spots;
mod strips;
mod walls;
mod watched;

pub use around::Near;
pub use bit_grid::BitGrid;
pub use cell_list::CellList;
pub use grid_sort::{Bucket, Record, StripSort};
pub use nearest::{MAX_NEIGHBOURS, visit_neighbours};
pub use neighbour_grid::{Body, Cluster, NeighbourGrid};
pub use sieve::{Layers, Sieve, Storey};
pub use spots::Spots;
pub use strips::StripLayout;
pub use walls::{Excerpt, Walls};
pub use watched::far_from;
