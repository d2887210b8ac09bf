//! Smart objects and cover, and who has claimed them.

use serde::{Deserialize, Serialize};

use super::{AgentId, NodePath};

#[derive(Serialize, Deserialize)]
pub struct Objects {
    /// Their names. A kind stays known when its last object is removed.
    pub kinds: Vec<String>,
    /// `None` for one that has been removed.
    pub objects: Vec<Option<Object>>,
}

#[derive(Serialize, Deserialize)]
pub struct Object {
    pub kind: String,
    pub duration: f32,
    /// Where each slot is, and who has it.
    pub slots: Vec<([f32; 3], Option<Booking>)>,
    /// Where those who wait stand, from the head of the queue.
    pub queue_places: Vec<[f32; 3]>,
    pub queue: Vec<Booking>,
    /// How many uses have been completed.
    pub uses: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Booking {
    pub agent: AgentId,
    /// The node of its tree that made it; `None` if that is gone.
    pub node: Option<NodePath>,
    /// When its use ends, once that has begun.
    pub end_tick: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct CoverClaim {
    pub point: [f32; 3],
    pub agent: AgentId,
}
