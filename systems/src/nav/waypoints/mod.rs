//! Waypoint graphs, searches on them, and tables that give the next hop with no search.

mod clusters;
mod corners;
mod graph;
mod graph_search;
mod hub_labels;
mod kd_tree;
mod next_hops;
mod path_trees;
mod tactics;

pub use graph::{Edge, WaypointGraph};
pub use graph_search::GraphSearch;
pub use next_hops::NextHops;
pub use tactics::Tactics;
