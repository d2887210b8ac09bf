//! A data-oriented simulation engine for very large crowds of thinking agents.
//!
//! Describe the world with [`Settings`], add a [`Crowd`], spawn [`Agent`]s into it and call
//! [`Simulation::step`]. Units are metres and seconds, and the ground is the x, y plane. Equal
//! inputs give equal bits on any number of threads and any instruction set.
//!
//! ```
//! use throng::{Agent, Crowd, Settings, Simulation, Status};
//!
//! let mut simulation = Simulation::new(Settings::default().dt(0.1))?;
//! let walkers = simulation.add_crowd(Crowd::default().speed(1.4))?;
//! let east = simulation.spawn(walkers, Agent::at([-5.0, 0.0]).goal([5.0, 0.0]))?;
//! let west = simulation.spawn(walkers, Agent::at([5.0, 0.0]).goal([-5.0, 0.0]))?;
//! for _ in 0..100 {
//!     simulation.step()?;
//! }
//! assert_eq!(simulation.agent(east)?.status, Status::Arrived);
//! assert_eq!(simulation.agent(west)?.status, Status::Arrived);
//! # Ok::<(), throng::Error>(())
//! ```
//!
//! Some types implement serde's traits for the sake of saves, and some items are hidden here because only Throng's
//! own tools need them. Neither is part of the API, and both may change.

mod api;
mod behaviour;
mod describe;
mod error;
mod event;
mod fixed_step;
mod formats;
mod host;
mod ids;
mod learning;
mod level;
mod limits;
mod lua;
mod map;
mod mcts;
mod message;
mod path_finder;
mod play;
mod reads;
mod remote;
mod saves;
mod simulation;
mod stages;
mod state;
mod store;
mod tick;
mod value;

pub use api::{
    CharacterState, Controls, Dispatch, Face, FaceKind, Fact, Line, LineKind, Movement,
    ObjectState, Recollection, SceneValue, Sense, UnitState,
};
pub use behaviour::{Actor, Batch, Behaviour, Leaf, LeafType, Outcome, TreeNode, Visit};
pub use describe::{
    Agent, Area, Blend, Boids, Character, Crowd, Detail, Exit, Formation, Gauge, Hearing,
    Influence, Link, Model, Obstacle, Outline, Pedestrian, Place, PotentialField, Reading, Routing,
    Scatter, Schedule, Search, Settings, Sight, Simd, SmartObject, Smell, SocialForce, Source,
    Steer, Target, Waypoints,
};
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, StepReport};
pub use fixed_step::FixedStep;
pub use formats::{Scenario, ScenarioRow, Scene};
pub use host::{Chunk, Component, ComponentId, Executor, Phase, System};
pub use ids::{
    AgentId, CrowdId, ExitId, GaugeId, GroupId, LinkId, ObjectId, ObstacleId, SourceId, UnitId,
};
pub use learning::{Frame, Network, Observation, Policy, Teams};
pub use level::{Bake, BakedLevel, Level, Up};
pub use lua::{NodeRun, Script, ScriptTrace};
pub use map::{Airspace, Cells, Map, RayHit, Tactic};
pub use mcts::{Decision, Game, Mcts, Pick};
pub use message::{Message, MessageType, Subscription};
pub use path_finder::{Path, PathFinder, PathLink};
pub use play::{Aim, AimAssist, Bindings, Camera, CameraManager, Input, Motors, Rumble, Viewpoint};
pub use reads::{AgentState, Status};
pub use remote::{Remote, SpawnTicket};
pub use saves::{Divergence, Recording, Snapshot};
pub use simulation::Simulation;
pub use value::{Value, ValueKind};
