//! Scripts, the scene's blackboard, and policies.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::durable::{self, Language, SceneValue};
use super::messages::{Bus, Letter};
use super::{AgentId, Texts, item};
use crate::Result;

#[derive(Deserialize)]
pub(super) struct Scripts {
    values: BTreeMap<String, Datum>,
    /// Each with the index of its type.
    mail: Vec<(usize, Letter)>,
}

#[derive(Deserialize)]
pub(super) struct SavedScript {
    source: Source,
    has_started: bool,
    stopped: Vec<usize>,
}

#[derive(Deserialize)]
struct Source {
    name: String,
    file: Option<PathBuf>,
    text: String,
    limits: Limits,
    /// It was written only if true.
    #[serde(default)]
    is_graph: bool,
}

#[derive(Deserialize)]
struct Limits {
    budget: u64,
    memory: usize,
}

#[derive(Deserialize)]
pub(super) enum Datum {
    Nil,
    Truth(bool),
    Number(f64),
    Point([f32; 3]),
    Text(String),
    Agent(AgentId),
    List(Vec<Datum>),
    Record(Vec<(String, Datum)>),
}

impl Scripts {
    pub(super) fn migrate(
        &self,
        scripts: Vec<SavedScript>,
        bus: &Bus,
        texts: &Texts,
    ) -> Result<durable::Scripts> {
        let script = |SavedScript { source, has_started, stopped }| durable::Script {
            name: source.name,
            file: source.file,
            language: if source.is_graph { Language::Graph } else { Language::Luau },
            text: source.text,
            budget: source.limits.budget,
            // That was the default.
            budget_grows: source.limits.budget == 1_000_000,
            memory: source.limits.memory,
            has_started,
            stopped_functions: stopped,
        };
        let mail = self.mail.iter().map(|(message_type, letter)| {
            let channel = item(&bus.channels, *message_type, "type of message")?;
            Ok((channel.name.clone(), channel.message(letter, texts)))
        });
        Ok(durable::Scripts {
            scripts: scripts.into_iter().map(script).collect(),
            scene_values: (self.values.iter())
                .map(|(key, value)| (key.clone(), value.migrate()))
                .collect(),
            mail: mail.collect::<Result<_>>()?,
        })
    }
}

impl Datum {
    pub(super) fn migrate(&self) -> SceneValue {
        match self {
            Self::Nil => SceneValue::Nil,
            Self::Truth(truth) => SceneValue::Boolean(*truth),
            Self::Number(number) => SceneValue::Number(*number),
            Self::Point(point) => SceneValue::Point(*point),
            Self::Text(text) => SceneValue::Text(text.clone()),
            Self::Agent(agent) => SceneValue::Agent(agent.bits()),
            Self::List(items) => SceneValue::List(items.iter().map(Self::migrate).collect()),
            Self::Record(fields) => SceneValue::Table(
                fields.iter().map(|(key, value)| (key.clone(), value.migrate())).collect(),
            ),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct SavedPolicy {
    pub(super) name: String,
    observation: Observation,
    pub(super) onnx: ByteBuf,
}

#[derive(Deserialize)]
struct Observation {
    frame: durable::Frame,
    velocity: bool,
    goal: Option<f32>,
    neighbours: Vec<durable::ObservedNeighbours>,
    rays: Option<(usize, f32)>,
    values: Vec<String>,
    patches: Vec<durable::ObservedPatch>,
}

impl SavedPolicy {
    pub(super) fn migrate(self) -> durable::Policy {
        let Observation { frame, velocity, goal, neighbours, rays, values, patches } =
            self.observation;
        let observation = durable::Observation {
            frame,
            velocity,
            goal_range: goal,
            neighbours,
            rays,
            values,
            patches,
        };
        durable::Policy { name: self.name, observation, onnx: self.onnx }
    }
}
