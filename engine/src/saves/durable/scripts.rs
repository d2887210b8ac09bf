//! Lua and visual scripts, and the scene's blackboard.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{AgentId, Message};

#[derive(Serialize, Deserialize)]
pub struct Scripts {
    pub scripts: Vec<Script>,
    pub scene_values: Vec<(String, SceneValue)>,
    /// Messages that have been delivered and await their handlers, each with the name of its type.
    pub mail: Vec<(String, Message)>,
}

#[derive(Serialize, Deserialize)]
pub struct Script {
    pub name: String,
    pub file: Option<PathBuf>,
    pub language: Language,
    pub text: String,
    pub budget: u64,
    /// Whether handlers get more than that for each agent.
    pub budget_grows: bool,
    /// Bytes.
    pub memory: usize,
    /// Whether its `start` handlers have run.
    pub has_started: bool,
    /// The functions that have passed a limit, counted from 0 in the order in which the script defines them.
    pub stopped_functions: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub enum Language {
    Luau,
    Graph,
}

#[derive(Serialize, Deserialize)]
pub enum SceneValue {
    Nil,
    Boolean(bool),
    Number(f64),
    Point([f32; 3]),
    Text(String),
    Agent(AgentId),
    List(Vec<SceneValue>),
    Table(Vec<(String, SceneValue)>),
}
