//! Finding and following paths on a grid.

pub mod any_angle;
pub mod bake;
mod grid_graph;
mod grid_search;
pub mod hierarchy;
pub mod octree;
mod planner;
pub mod polygons;
mod route;
mod smoothing;
pub mod tessellate;
pub mod waypoints;

pub use grid_graph::GridGraph;
pub use grid_search::{GridSearch, Successors};
pub use planner::{Answer, Planner, Query, Ticket};
pub use route::{Route, RouteState, WaypointPool};
