//! What blackboards and messages hold, and how it is packed into columns of numbers.

use std::fmt;
use std::hash::Hash;
use std::str::FromStr;

use throng_systems::decide::UNSET;
use xxhash_rust::xxh3::xxh3_64;

use super::names::parse_choice;
use crate::{AgentId, Error, Result};

/// What a blackboard key, a port or a message's argument holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueKind {
    /// A number. True and false are 1 and 0.
    Number,
    /// A place on the ground.
    Point,
    /// A word, such as the name of a mood.
    Text,
    /// An agent, which may no longer exist.
    Agent,
}

/// A value of one of the [kinds](ValueKind).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// From -10³⁰ to 10³⁰.
    Number(f32),
    /// Metres.
    Point([f32; 2]),
    /// A word or a line.
    Text(String),
    /// An agent.
    Agent(AgentId),
}

/// A value as the contents of two columns, of which a number needs only the first.
pub(crate) type PackedValue = [f32; 2];

/// Integers below 2²⁹ are stored as the bits of floats. Adding this keeps those floats from being 0
/// or subnormal.
const PACKING_OFFSET: u32 = 1 << 28;
/// Each half of a packed agent or text is below this.
pub(crate) const PACKED_HALF_LIMIT: u32 = 1 << 29;

fn pack(halves: [u32; 2]) -> PackedValue {
    halves.map(|half| f32::from_bits(half % PACKED_HALF_LIMIT + PACKING_OFFSET))
}

#[inline]
pub(crate) fn pack_agent(agent: Option<AgentId>) -> PackedValue {
    agent.map_or([0.0; 2], |agent| pack([agent.slot, agent.generation]))
}

#[inline]
pub(crate) fn unpack_agent(packed: PackedValue) -> Option<AgentId> {
    let [slot, generation] = packed.map(|half| half.to_bits().checked_sub(PACKING_OFFSET));
    Some(AgentId { slot: slot?, generation: generation? })
}

/// Packs a text as 58 bits of its hash, so that all trees and messages agree on it.
pub(crate) fn pack_text(text: &str) -> PackedValue {
    let hash = xxh3_64(text.as_bytes());
    if text.is_empty() { [0.0; 2] } else { pack([hash as u32, (hash >> 32) as u32]) }
}

impl ValueKind {
    /// The number of columns that a value of this kind takes.
    pub(crate) fn width(self) -> usize {
        if self == Self::Number { 1 } else { 2 }
    }

    /// What a key holds before it is written.
    pub(crate) fn initial(self) -> PackedValue {
        [if self == Self::Point { UNSET } else { 0.0 }; 2]
    }

    /// The kind's name with its article, for error messages.
    pub(crate) fn with_article(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::Point => "a point",
            Self::Text => "a text",
            Self::Agent => "an agent",
        }
    }
}

/// `number`, `point`, `text` or `agent`.
impl fmt::Display for ValueKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.with_article().rsplit(' ').next().unwrap_or_default())
    }
}

impl FromStr for ValueKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let kinds = [
            ("number", Self::Number),
            ("point", Self::Point),
            ("text", Self::Text),
            ("agent", Self::Agent),
        ];
        parse_choice("kind of value", name, &kinds)
    }
}

impl Value {
    /// The kind of this value.
    pub fn kind(&self) -> ValueKind {
        match self {
            Self::Number(_) => ValueKind::Number,
            Self::Point(_) => ValueKind::Point,
            Self::Text(_) => ValueKind::Text,
            Self::Agent(_) => ValueKind::Agent,
        }
    }
}

macro_rules! values_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

values_from!(f32 => Number, bool => Number, [f32; 2] => Point, &str => Text, String => Text, AgentId => Agent);
