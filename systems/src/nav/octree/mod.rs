//! Free space for flying agents: a sparse voxel octree, and paths through it. z is up.
//!
//! A body of some radius is the axis-aligned cube of that half-width, so every test is a box test.

mod blocks;
mod box_set;
mod flight_graph;
mod flight_search;
mod proximity;
mod queries;
mod smoothing;
mod solids;
mod tree;
mod voxel_box;

pub use flight_graph::FlightGraph;
pub use flight_search::FlightSearch;
pub use solids::Solid;
pub use tree::Octree;
