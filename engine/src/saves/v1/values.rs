//! Ids, places and values, and how version 1 packed values into pairs of floats.

use std::collections::HashMap;

use serde::Deserialize;

use super::durable::{self, NO_AGENT, NO_TEAM, ValueKind, Values};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) struct AgentId {
    pub(super) slot: u32,
    generation: u32,
}

impl AgentId {
    pub(super) fn bits(self) -> durable::AgentId {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Place {
    point: [f32; 2],
    height: Option<f32>,
}

impl Place {
    pub(super) fn migrate(self) -> durable::Place {
        durable::Place { x: self.point[0], y: self.point[1], z: self.height }
    }
}

#[derive(Deserialize)]
pub(super) enum Value {
    Number(f32),
    Point([f32; 2]),
    Text(String),
    Agent(AgentId),
}

impl Value {
    pub(super) fn migrate(self) -> durable::Value {
        match self {
            Self::Number(number) => durable::Value::Number(number),
            Self::Point(point) => durable::Value::Point(point),
            Self::Text(text) => durable::Value::Text(text),
            Self::Agent(agent) => durable::Value::Agent(agent.bits()),
        }
    }
}

/// A packed value. A number has only the first half, and a text is known by its hash.
pub(super) type Raw = [f32; 2];

/// Each text by the bits of its packed form.
#[derive(Deserialize)]
pub(super) struct Texts(HashMap<[u32; 2], String>);

impl Texts {
    pub(super) fn text(&self, raw: Raw) -> String {
        self.0.get(&raw.map(f32::to_bits)).cloned().unwrap_or_default()
    }

    pub(super) fn value(&self, kind: ValueKind, raw: Raw) -> Option<durable::Value> {
        match kind {
            ValueKind::Number => Some(durable::Value::Number(raw[0])),
            ValueKind::Point => {
                raw.iter().all(|part| part.is_finite()).then_some(durable::Value::Point(raw))
            }
            ValueKind::Text => Some(durable::Value::Text(self.text(raw))),
            ValueKind::Agent => unpack_agent(raw).map(durable::Value::Agent),
        }
    }

    pub(super) fn values(&self, kind: ValueKind, packed: impl Iterator<Item = Raw>) -> Values {
        match kind {
            ValueKind::Number => Values::Numbers(packed.map(|raw| raw[0]).collect()),
            ValueKind::Point => {
                Values::Points(packed.map(|[x, y]| [x, y, f32::INFINITY]).collect())
            }
            ValueKind::Text => Values::texts(packed.map(|raw| raw.map(f32::to_bits)), |bits| {
                self.text(bits.map(f32::from_bits))
            }),
            ValueKind::Agent => {
                Values::Agents(packed.map(|raw| unpack_agent(raw).unwrap_or(NO_AGENT)).collect())
            }
        }
    }
}

/// The halves hold the index and the generation, each raised by 2²⁸.
pub(super) fn unpack_agent(raw: Raw) -> Option<durable::AgentId> {
    let [slot, generation] = raw.map(|half| half.to_bits().checked_sub(1 << 28));
    Some(AgentId { slot: slot?, generation: generation? }.bits())
}

/// The numbers of the bits that are set; `None` if all are.
pub(super) fn numbers_of(bits: u32) -> Option<Vec<u32>> {
    (bits != u32::MAX).then(|| (0..u32::BITS).filter(|number| bits >> number & 1 == 1).collect())
}

/// The team whose bit is set, or [`NO_TEAM`] if all are.
pub(super) fn team_of(bits: u32) -> u8 {
    if bits == u32::MAX { NO_TEAM } else { bits.trailing_zeros() as u8 }
}

/// The tick nearest `now` whose lower 32 bits are `wrapped`.
pub(super) fn unwrap_tick(wrapped: u32, now: u64) -> u64 {
    now.wrapping_add_signed(wrapped.wrapping_sub(now as u32).cast_signed().into())
}

/// An item of a list, which the file names by its index.
pub(super) fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| Error::format(format!("there is no {what} {index}")))
}

/// Those that could wait for the next step.
#[derive(Deserialize)]
pub(super) enum Event {
    Printed { script: String, agent: Option<AgentId>, text: String },
    ScriptFailed { agent: Option<AgentId>, times: usize, error: durable::Error },
    PolicyFailed { agent: AgentId, agents: usize, error: durable::Error },
    OverBudget { agent: AgentId, agents: usize, error: durable::Error },
    Used { agent: AgentId, object: u32 },
}

impl Event {
    pub(super) fn migrate(self) -> durable::Event {
        match self {
            Self::Printed { script, agent, text } => {
                durable::Event::Printed { script, agent: agent.map(AgentId::bits), text }
            }
            Self::ScriptFailed { agent, times, error } => {
                durable::Event::ScriptFailed { agent: agent.map(AgentId::bits), times, error }
            }
            Self::PolicyFailed { agent, agents, error } => {
                durable::Event::PolicyFailed { agent: agent.bits(), agents, error }
            }
            Self::OverBudget { agent, agents, error } => {
                durable::Event::OverBudget { agent: agent.bits(), agents, error }
            }
            Self::Used { agent, object } => durable::Event::Used { agent: agent.bits(), object },
        }
    }
}
