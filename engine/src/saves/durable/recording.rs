//! A recording: saves, the host's commands and the hash after each step.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    AgentId, Audience, Detail, Formation, MapChange, NewAgent, Outline, Place, Routing, Scatter,
    SceneValue, Teams, Value,
};

/// The content of a recording's file.
#[derive(Serialize, Deserialize)]
pub struct Recording {
    /// The version of Throng that made it.
    pub made_by: String,
    pub steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    /// A whole save file to start from, where commands cannot bring the state about.
    pub save: Option<ByteBuf>,
    /// What the host did before the step.
    pub calls: Vec<Command>,
    /// What other threads sent, which the step carries out first.
    pub remote_commands: Vec<Command>,
    /// Of the state after the step; `None` if the step broke off.
    pub hash: Option<u64>,
}

/// Each is named after its method.
#[derive(Serialize, Deserialize)]
pub enum Command {
    SpawnBatch { crowd: u32, agents: Vec<NewAgent> },
    RemoteSpawn { ticket: u64, crowd: u32, agent: NewAgent },
    Scatter { crowd: u32, scatter: Scatter },
    Despawn { agent: AgentId },
    DespawnBatch { agents: Vec<AgentId> },
    MoveTo { agent: AgentId, goal: Place },
    MoveToBatch { orders: Vec<(AgentId, Place)> },
    Follow { agents: Vec<AgentId>, target: AgentId, reach: f32 },
    MoveAt { agent: AgentId, velocity: [f32; 2] },
    MoveAtBatch { orders: Vec<(AgentId, [f32; 2])> },
    Stop { agent: AgentId },
    Teleport { agent: AgentId, place: Place },
    Drive { agent: AgentId, place: Place },
    WritePositions { places: Vec<(AgentId, Place)> },
    WriteVelocities { velocities: Vec<(AgentId, [f32; 2])> },
    ChangeAgents { changes: Vec<(AgentId, AgentChange)> },
    SetTarget { agent: AgentId, target: Option<AgentId> },
    SetRouting { agent: AgentId, routing: Routing },
    SetPanic { crowd: u32, panic: f32 },
    SetValue { agent: AgentId, key: String, value: Value },
    SetSceneValue { key: String, value: SceneValue },
    SetComponent { agent: AgentId, component: String, value: ByteBuf },
    FormGroup { members: Vec<AgentId>, formation: Formation },
    SetFormation { group: u64, formation: Formation },
    Disband { group: u64 },
    OrderUnit { unit: u32, task: String, place: Option<Place> },
    AddObstacle { outline: Outline, name: Option<String>, open: bool, toggle_at: Vec<f32> },
    RemoveObstacle { obstacle: u32 },
    SetOpen { obstacle: u32, open: bool },
    ChangeMap { change: MapChange },
    Publish { message: NewMessage },
    PublishNow { message: NewMessage },
    Stamp { layer: String, point: Place, amount: f32 },
    SetLinkProgress { agent: AgentId, progress: f32 },
    MakeSound { place: Place, decibels: f32, maker: Option<AgentId> },
    Control { agent: AgentId, heading: [f32; 2], run: bool, jump: bool },
    ReleaseControl { agent: AgentId },
    SetDetail { detail: Option<Detail> },
}

/// A message as the host gave it.
#[derive(Serialize, Deserialize)]
pub struct NewMessage {
    pub message_type: String,
    pub arguments: Vec<(String, Value)>,
    pub sender: Option<AgentId>,
    pub audience: Audience,
    pub teams: Teams,
    pub delay: f32,
}

/// A change to a living agent. Each is named after its method.
#[derive(Serialize, Deserialize)]
pub enum AgentChange {
    SetAttribute { name: String, value: f32 },
    ApplyImpulse { velocity: [f32; 2], braking: f32 },
    Transfer { crowd: u32 },
}
