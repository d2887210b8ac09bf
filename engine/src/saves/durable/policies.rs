//! Learned policies.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

#[derive(Serialize, Deserialize)]
pub struct Policy {
    pub name: String,
    pub observation: Observation,
    pub onnx: ByteBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Observation {
    pub frame: Frame,
    pub velocity: bool,
    pub goal_range: Option<f32>,
    pub neighbours: Vec<ObservedNeighbours>,
    /// Their count and range.
    pub rays: Option<(usize, f32)>,
    /// Keys of the blackboard.
    pub values: Vec<String>,
    pub patches: Vec<ObservedPatch>,
}

#[derive(Serialize, Deserialize)]
pub enum Frame {
    World,
    Facing,
    Goal,
}

#[derive(Serialize, Deserialize)]
pub struct ObservedNeighbours {
    pub count: usize,
    pub range: f32,
    pub teams: ObservedTeams,
}

#[derive(Serialize, Deserialize)]
pub enum ObservedTeams {
    All,
    Own,
    Others,
}

#[derive(Serialize, Deserialize)]
pub struct ObservedPatch {
    pub layer: String,
    pub side: usize,
    pub spacing: f32,
}
