//! Finding and following paths on a grid.

mod grid_graph;
mod grid_search;
mod planner;
mod route;
mod smoothing;

pub use grid_graph::GridGraph;
pub use grid_search::{GridSearch, Progress, Successors};
pub use planner::{Answer, Planner, Query, Ticket};
pub use route::{Route, RouteState, WaypointPool};
