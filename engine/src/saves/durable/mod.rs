//! The durable part of a save, and recordings: what every later release must be able to read.
//!
//! These types are the file format. They name no other type of Throng, so a change elsewhere cannot change a key.
//! `keys.txt` lists their keys, and `docs/saving.md` says how to change them. Lengths are in metres, times in seconds
//! and angles in degrees. A tick is a number of steps since the simulation began.

mod agents;
mod animation;
mod columns;
mod crowds;
mod groups;
#[cfg(test)]
mod keys;
mod layers;
mod map;
mod messages;
mod objects;
mod policies;
mod recording;
mod scripts;
mod trees;
mod values;
mod zones;

pub use agents::*;
pub use animation::*;
pub use columns::*;
pub use crowds::*;
pub use groups::*;
pub use layers::*;
pub use map::*;
pub use messages::*;
pub use objects::*;
pub use policies::*;
pub use recording::*;
pub use scripts::*;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
pub use trees::*;
pub use values::*;
pub use zones::*;

/// The content of a save file.
#[derive(Serialize, Deserialize)]
pub struct Save {
    pub world: World,
    pub resume: Option<ResumePart>,
    /// The host's own text.
    #[serde(default)]
    pub note: String,
}

/// What only the release that wrote it needs to understand.
#[derive(Serialize, Deserialize)]
pub struct ResumePart {
    pub layout: u32,
    pub bytes: ByteBuf,
}

/// A simulation between two steps. Lists are in the order of their ids, or else of adding.
#[derive(Serialize, Deserialize)]
pub struct World {
    pub settings: Settings,
    pub tick: u64,
    /// The number of scatters so far, which seeds the next one.
    pub scatters: u64,
    pub detail: Option<Detail>,
    /// `None` on open ground.
    pub map: Option<Map>,
    pub layers: Vec<Layer>,
    pub zones: Zones,
    pub message_types: Vec<MessageType>,
    pub sounds: Vec<Sound>,
    pub policies: Vec<Policy>,
    pub scripts: Scripts,
    pub population: Population,
    pub crowds: Vec<Crowd>,
    pub components: Vec<Component>,
    #[serde(default)]
    pub followers: Followers,
    pub groups: Groups,
    pub units: Units,
    pub objects: Objects,
    pub cover_claims: Vec<CoverClaim>,
    /// Events that the next step will report.
    pub pending_events: Vec<Event>,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub dt: f32,
    pub seed: u64,
    pub neighbours: usize,
    pub neighbour_gap: f32,
    pub horizon: f32,
    pub sleeping: bool,
    pub path_budget: Option<u32>,
    /// Bytes; `None` without a map.
    pub flow_field_memory: Option<usize>,
}

/// The level of detail.
#[derive(Serialize, Deserialize)]
pub struct Detail {
    pub within: f32,
    pub observers: Vec<[f32; 2]>,
    pub observing_agents: Vec<AgentId>,
    pub think_every: u32,
    pub neighbour_gap: f32,
}

/// One of the host's components.
#[derive(Serialize, Deserialize)]
pub struct Component {
    pub name: String,
    /// For each crowd that has agents: its index, and their values one after another as the host wrote them.
    pub crowds: Vec<(usize, ByteBuf)>,
}
