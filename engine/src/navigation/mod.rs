//! Maps, paths, obstacles and cover.

mod api;
mod cover_claims;
mod edits;
mod features;
mod level;
mod map;
mod obstacles;
mod orders;
mod path_finder;
mod paths;
mod revise;
mod routing;
mod state;

pub(crate) use cover_claims::{CoverClaims, review_cover};
pub(crate) use edits::{Edit, has_verticals};
pub use features::{Area, Link, Obstacle, Waypoints};
pub(crate) use level::buffer_files;
pub use level::{Bake, BakedLevel, Level, Up};
pub use map::{Airspace, Cells, Map, RayHit, Tactic};
pub(crate) use map::{check_size, pick_place, reach_from};
pub(crate) use obstacles::{ObstacleState, Obstacles};
pub(crate) use orders::{
    ask_if_wanted, change_agent, check_goal, check_position, give_order, set_profile, teleport,
};
pub use path_finder::{Path, PathFinder, PathLink};
pub(crate) use paths::{PathRequests, deliver_paths, profile_costs};
pub(crate) use revise::revise;
pub use routing::{Routing, Search};
pub(crate) use state::{Navigation, PathQueues, profile_index};
