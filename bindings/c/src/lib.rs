//! Throng for C and C++. The reference is `include/throng.h`, which is made from these sources.
//!
//! The header's first comment states what C promises about its pointers. The types in `pointers`
//! stand for those promises, so the exported functions are safe code.

// Exporting a name counts as unsafe. All `unsafe` blocks are in `pointers` and `tagged`.
#![allow(unsafe_code)]

mod actor;
mod agents;
mod animation;
mod behaviour;
mod changes;
mod characters;
mod components;
mod crowd;
mod describing;
mod drawing;
mod edits;
mod events;
mod failure;
mod fixed_step;
mod groups;
mod handle;
mod leaf;
mod learning;
mod map;
mod map_queries;
mod messages;
mod names;
mod objects;
mod obstacles;
mod orders;
mod others;
mod path_finder;
mod perception;
mod pointers;
mod pool;
mod queries;
mod reads;
mod recordings;
mod remote;
mod routing;
mod saves;
mod scheduler;
mod scripts;
mod simulation;
mod subscription;
mod tagged;
mod tiles;
mod traces;
mod types;
mod units;
mod value;

// The header has these modules, in this order.
pub use failure::*;
pub use types::*;

pub use map::*;
pub use map_queries::*;

pub use tiles::*;

pub use path_finder::*;
pub use routing::*;

pub use scheduler::*;
pub use simulation::*;

pub use crowd::*;

pub use describing::*;

pub use agents::*;
pub use orders::*;
pub use reads::*;

pub use names::*;

pub use changes::*;
pub use queries::*;

pub use events::*;
pub use obstacles::*;

pub use edits::*;

pub use behaviour::*;
pub use leaf::*;
pub use value::*;

pub use actor::*;

pub use others::*;

pub use messages::*;
pub use subscription::*;

pub use components::*;

pub use characters::*;

pub use groups::*;

pub use units::*;

pub use objects::*;

pub use perception::*;

pub use scripts::*;

pub use learning::*;

pub use traces::*;

pub use saves::*;

pub use recordings::*;

pub use fixed_step::*;

pub use remote::*;

pub use animation::*;
pub use drawing::*;

// Checks that handles may be shared between threads as the header says.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    const fn is_movable<T: Send>() {}
    is_shared::<(ThrongSimulation, ThrongMap, ThrongBehaviour, ThrongSnapshot, ThrongJob)>();
    is_shared::<(ThrongTile, ThrongRecording, ThrongRemote)>();
    is_movable::<(ThrongPathFinder, ThrongSubscription, ThrongFixedStep)>();
};
