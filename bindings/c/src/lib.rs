//! Throng for C and C++. The reference is `include/throng.h`, which is made from these sources.
//!
//! The header's first comment states what C promises about its pointers. The types in `pointers`
//! stand for those promises, so the exported functions are safe code.

// Exporting a name counts as unsafe. All `unsafe` blocks are in `pointers` and `tagged`.
#![allow(unsafe_code)]

mod actor;
mod agents;
mod behaviour;
mod crowd;
mod drawing;
mod events;
mod failure;
mod handle;
mod leaf;
mod map;
mod messages;
mod obstacles;
mod orders;
mod path_finder;
mod pointers;
mod queries;
mod reads;
mod routing;
mod saves;
mod scheduler;
mod simulation;
mod subscription;
mod tagged;
mod texts;
mod types;
mod value;

// The header has these modules, in this order.
pub use failure::*;
pub use types::*;

pub use map::*;
pub use queries::*;

pub use path_finder::*;
pub use routing::*;

pub use scheduler::*;
pub use simulation::*;

pub use crowd::*;

pub use agents::*;
pub use orders::*;
pub use reads::*;

pub use events::*;
pub use obstacles::*;

pub use behaviour::*;
pub use leaf::*;
pub use value::*;

pub use actor::*;
pub use messages::*;
pub use subscription::*;

pub use saves::*;

pub use drawing::*;

// Checks that handles may be shared between threads as the header says.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    const fn is_movable<T: Send>() {}
    is_shared::<(ThrongSimulation, ThrongMap, ThrongBehaviour, ThrongSnapshot, ThrongJob)>();
    is_movable::<(ThrongPathFinder, ThrongSubscription)>();
};
