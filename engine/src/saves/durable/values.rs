//! Ids, places and values, which all features use.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Column;

/// The agent's generation in the upper 32 bits, and its index in the lower.
pub type AgentId = u64;

/// Stands for no agent in a column of ids.
pub const NO_AGENT: AgentId = u64::MAX;

/// The numbers of some teams; `None` for all.
pub type Teams = Option<Vec<u32>>;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place {
    pub x: f32,
    pub y: f32,
    /// `None` for any height.
    pub z: Option<f32>,
}

impl From<[f32; 2]> for Place {
    fn from([x, y]: [f32; 2]) -> Self {
        Self { x, y, z: None }
    }
}

/// A polygon as seen from above.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    pub corners: Vec<[f32; 2]>,
    /// The lowest and the highest; `None` for all.
    pub heights: Option<[f32; 2]>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ValueKind {
    Number,
    Point,
    Text,
    Agent,
}

/// What a key or an argument holds. Where a point or an agent may be unset, it is in an `Option`.
#[derive(Clone, Serialize, Deserialize)]
pub enum Value {
    Number(f32),
    Point([f32; 2]),
    Place([f32; 3]),
    Text(String),
    Agent(AgentId),
}

/// A column of values of one kind.
#[derive(Serialize, Deserialize)]
pub enum Values {
    Numbers(Column<f32>),
    /// A point that is not set is infinite, and so is the height of one that has none.
    Points(Column<[f32; 3]>),
    /// Each different text once, and for each row an index into those.
    Texts {
        texts: Vec<String>,
        indices: Column<u32>,
    },
    /// An agent that is not set is [`NO_AGENT`].
    Agents(Column<AgentId>),
}

impl Values {
    /// A column of texts, from a key for each row and the text that a key stands for.
    pub fn texts<K: Copy + Eq + std::hash::Hash>(
        keys: impl Iterator<Item = K>,
        text: impl Fn(K) -> String,
    ) -> Self {
        let (mut known, mut texts) = (HashMap::new(), Vec::new());
        let index = |key| {
            *known.entry(key).or_insert_with(|| {
                texts.push(text(key));
                texts.len() as u32 - 1
            })
        };
        let indices = keys.map(index).collect();
        Self::Texts { texts, indices }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub file: Option<PathBuf>,
    pub line: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub enum ErrorKind {
    InvalidValue,
    StaleId,
    Format,
    Io,
    Unsupported,
    Disconnected,
    Panicked,
    Script,
    Custom,
}

/// The events that can arise between two steps: from halting a tree, or from adding a script.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Printed { script: String, agent: Option<AgentId>, text: String },
    ScriptFailed { agent: Option<AgentId>, times: usize, error: Error },
    PolicyFailed { agent: AgentId, agents: usize, error: Error },
    OverBudget { agent: AgentId, agents: usize, error: Error },
    Used { agent: AgentId, object: u32 },
    Displaced { agent: AgentId },
    Trapped { agent: AgentId },
}
