//! Waypoint graphs, searches on them, and tables that give the next hop with no search.

mod clusters;
mod corners;
mod graph;
mod graph_search;
mod nested;
mod next_hops;
mod point_tree;
mod tactics;
mod trees;

pub use graph::{Edge, WaypointGraph};
pub use graph_search::GraphSearch;
pub use next_hops::NextHops;
pub use tactics::Tactics;
