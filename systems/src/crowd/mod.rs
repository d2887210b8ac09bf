//! An agent's columns, and the kernels that take a crowd's rows through a step.
//!
//! This is where [`motion`](crate::motion) meets [`nav`](crate::nav): orders, steering, models, integration, groups and placement.

mod bit_hash;
mod borrows;
pub mod characters;
pub mod climb;
mod columns;
mod config;
mod crossing;
mod displace;
mod groups;
mod headway;
mod id;
mod integrate;
mod intent;
pub mod models;
mod motion_config;
mod notice;
mod on_ground;
mod order;
mod order_update;
mod orders;
pub mod piles;
mod placement;
mod preferred_velocity;
pub mod purpose;
mod riders;
mod rows;
mod steering;
mod surroundings;
mod turns;

pub use bit_hash::BitHash;
pub use borrows::{CHUNK_ROWS, Column, CrowdChunk, NewRow, TableShape};
pub use columns::{Columns, ResumeColumns, View, column};
pub use config::{CrowdConfig, Senses};
pub use displace::depenetrate;
pub use groups::{Group, GroupReview, MemberOrder};
pub use headway::{Headway, Yielding};
pub use id::AgentId;
pub use integrate::Integration;
pub use intent::{IntentPass, Intents, Way};
pub use models::MotionModel;
pub use models::kinematic::KinematicState;
pub use motion_config::MotionConfig;
pub use notice::{Notice, Notices, Zone};
pub use on_ground::GroundPass;
pub use order::{Approach, GoalKind, Order, OrderKind};
pub use order_update::{FOLLOWER_TOLERANCE, is_at_rest};
pub use orders::MAX_COORDINATE;
pub use placement::{Occupied, Placement};
pub use preferred_velocity::PreferredVelocity;
pub use riders::{Rider, share_room};
pub use rows::{BodyParams, Crossing, Percept, SteeringState, VerticalState};
pub use steering::{SteeringPass, TargetAgent};
pub use surroundings::Surroundings;
pub use turns::Turns;
