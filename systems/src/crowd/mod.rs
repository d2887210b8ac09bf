//! An agent's columns, and the kernels that take a crowd's rows through a step.
//!
//! This is where [`motion`](crate::motion) meets [`nav`](crate::nav): orders, steering, models, integration, groups and placement.

mod bit_hash;
mod borrows;
pub mod characters;
pub mod climb;
mod columns;
mod config;
mod displace;
mod goal_occupancy;
mod groups;
mod id;
mod integrate;
pub mod models;
mod motion_config;
mod notice;
mod order;
mod order_update;
mod orders;
pub mod piles;
mod placement;
mod preferred_velocity;
pub mod purpose;
mod record_builder;
mod rows;
mod steering;
mod turns;

pub use bit_hash::BitHash;
pub use borrows::{CHUNK_ROWS, Column, CrowdChunk, NewRow, TableShape};
pub use columns::{Columns, ResumeColumns, View, column};
pub use config::{CrowdConfig, Senses};
pub use displace::depenetrate;
pub use goal_occupancy::GoalOccupancy;
pub use groups::{Group, GroupReview, MemberOrder};
pub use id::AgentId;
pub use integrate::{Integration, TURNING_SPEED};
pub use models::MotionModel;
pub use models::kinematic::KinematicState;
pub use motion_config::MotionConfig;
pub use notice::{Notice, Notices, Zone};
pub use order::{GoalKind, JamState, Order, OrderKind, goal_key};
pub use order_update::is_at_rest;
pub use orders::MAX_COORDINATE;
pub use placement::{Occupied, Placement};
pub use preferred_velocity::PreferredVelocity;
pub use record_builder::RecordBuilder;
pub use rows::{BodyParams, Crossing, Percept, SteeringState, VerticalState};
pub use steering::{SteeringPass, TargetAgent};
pub use turns::Turns;
