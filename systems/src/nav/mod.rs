//! Maps, and finding and following paths on them.

mod airspace;
pub mod any_angle;
pub mod bake;
mod costs;
mod fields;
mod finder;
mod grid;
pub mod hierarchy;
mod mesh;
mod network;
pub mod octree;
mod planner;
pub mod polygons;
mod potential;
mod region;
mod route;
mod size_classes;
mod smoothing;
mod terrain;
pub mod tessellate;
pub mod waypoints;

pub use costs::{Area, AreaCosts, Costs, Surcharge};
pub use fields::{Builder, Fields, Shelf, Target};
pub use finder::{Extent, Finder, Finish, Method, Query};
pub use grid::Grid;
pub use mesh::{Lattice, Link, Mesh, Relief};
pub use network::{Network, Tactic};
pub use planner::{Answer, Planner, Sharing, Terms, Ticket, is_much_the_same};
pub use potential::{Concourse, Potential};
pub use region::Region;
pub use route::{Queued, Request, Route, Walker, Waypoint, WaypointPool};
pub use terrain::{Hit, Terrain};
