//! The types of message, and the messages that are under way.

use serde::{Deserialize, Serialize};

use super::{AgentId, Place, Teams, Value, ValueKind};

/// Those that senses send are among them.
#[derive(Serialize, Deserialize)]
pub struct MessageType {
    pub name: String,
    pub arguments: Vec<(String, ValueKind)>,
    pub capacity: u64,
    pub inbox: usize,
    /// For the next delivery, oldest first.
    pub waiting: Vec<Message>,
    /// Each with the tick in which it is due, in the order of delivery.
    pub delayed: Vec<(u64, Message)>,
    /// Losses that the next step will report.
    pub unsent: u64,
    pub undelivered: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub sender: Option<AgentId>,
    pub audience: Audience,
    pub teams: Teams,
    /// One for each that its type has.
    pub arguments: Vec<Option<Value>>,
}

#[derive(Serialize, Deserialize)]
pub enum Audience {
    All,
    One(AgentId),
    Near { centre: Place, within: f32 },
}
