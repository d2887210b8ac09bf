//! Steering and avoidance: from where an agent wants to go to the velocity that it takes.

mod avoidance;
mod avoidance_config;
mod avoidance_record;
mod behaviours;
pub mod character;
mod detour;
mod fast_path;
mod flocking;
pub mod formation;
mod guides;
mod half_planes;
mod limits;
mod linear_program;
mod neighbour_query;
mod neighbourhood;
mod nudging;
mod pedestrian;
pub mod reference;
mod right_of_way;
mod shove;
mod social_force;
mod steering;
mod velocity_obstacles;

pub use avoidance::{AvoidanceContext, AvoidanceSettings, MultilevelWalls, WallSource};
pub use avoidance_config::{AtomicFacing, AvoidanceConfig, AvoidanceModel};
pub use avoidance_record::{AvoidanceInput, AvoidanceOutput, AvoidanceRecord, NeighbourInfo};
pub use behaviours::{
    SteeringBatch, SteeringBehaviour, SteeringBlend, SteeringInput, SteeringMemory, SteeringTarget,
    WeightedBehaviour,
};
pub use detour::{Detour, DetourProbe, DetourSide};
pub use fast_path::{CrowdParameters, FastPathRows};
pub use flocking::Flocking;
pub use guides::{Polyline, VectorField};
pub use limits::{MotionLimits, ReverseState};
pub use neighbour_query::{NeighbourQuery, QueryAgent};
pub use nudging::{Nudge, NudgeRank};
pub use pedestrian::PedestrianState;
pub use right_of_way::{ClaimOffer, JamClaim, JamInput};
pub use shove::shove;
pub use social_force::SocialForce;
pub use steering::{ArriveBatch, ArriveSteering};
