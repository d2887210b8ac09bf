//! Free space for flying agents: a sparse voxel octree, and paths through it. z is up.
//!
//! A body of some radius is the axis-aligned cube of that half-width, so every test is a box test.

mod airways;
mod blocks;
mod cuboid;
mod flight_search;
mod merging;
mod queries;
mod solids;
mod surroundings;
mod taut;
mod tree;

pub use airways::Airways;
pub use flight_search::FlightSearch;
pub use solids::Solid;
pub use tree::Octree;
