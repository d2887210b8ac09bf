//! What blackboards and messages hold, and how it is packed into columns of numbers.

use std::fmt;
use std::hash::Hash;
use std::str::FromStr;

use throng_systems::decide::UNSET;
use throng_systems::math::Vec3;
use xxhash_rust::xxh3::xxh3_64;

use super::names::parse_choice;
use crate::{AgentId, Error, Place, Result};

/// What a blackboard key, a port or a message's argument holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueKind {
    /// A number. True and false are 1 and 0.
    Number,
    /// A place, with or without a height.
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
    /// Metres. Reads give this for a point with a height too; those called `place` give the height.
    Point([f32; 2]),
    /// A point with a height, in metres.
    Place([f32; 3]),
    /// A word or a line.
    Text(String),
    /// An agent.
    Agent(AgentId),
}

/// A value as the contents of three columns, with 0 in those that its kind does not need. A point without a height has [`UNSET`] for it.
pub(crate) type PackedValue = [f32; 3];

#[inline(always)]
pub(crate) fn pack_number(number: f32) -> PackedValue {
    // Adding 0 turns -0, which marks a key as unset, into 0.
    [number + 0.0, 0.0, 0.0]
}

/// The height of `place` may be NaN.
#[inline(always)]
pub(crate) fn pack_point(place: Vec3) -> PackedValue {
    [place.x, place.y, if place.z.is_nan() { UNSET } else { place.z }]
}

/// `None` if the point is not set. Its height is NaN if it has none.
#[inline(always)]
pub(crate) fn unpack_point([x, y, z]: PackedValue) -> Option<Vec3> {
    (x.is_finite() && y.is_finite())
        .then(|| Vec3::new(x, y, if z.is_finite() { z } else { f32::NAN }))
}

/// Integers below 2²⁹ are stored as the bits of floats. Adding this keeps those floats from being 0
/// or subnormal.
const PACKING_OFFSET: u32 = 1 << 28;
/// Each half of a packed agent or text is below this.
pub(crate) const PACKED_HALF_LIMIT: u32 = 1 << 29;

fn pack(halves: [u32; 2]) -> PackedValue {
    let [first, second] =
        halves.map(|half| f32::from_bits(half % PACKED_HALF_LIMIT + PACKING_OFFSET));
    [first, second, 0.0]
}

#[inline]
pub(crate) fn pack_agent(agent: Option<AgentId>) -> PackedValue {
    agent.map_or([0.0; 3], |agent| pack([agent.slot, agent.generation]))
}

#[inline]
pub(crate) fn unpack_agent(packed: PackedValue) -> Option<AgentId> {
    let [slot, generation, _] = packed.map(|half| half.to_bits().checked_sub(PACKING_OFFSET));
    Some(AgentId { slot: slot?, generation: generation? })
}

/// Packs a text as 58 bits of its hash, so that all trees and messages agree on it.
pub(crate) fn pack_text(text: &str) -> PackedValue {
    let hash = xxh3_64(text.as_bytes());
    if text.is_empty() { [0.0; 3] } else { pack([hash as u32, (hash >> 32) as u32]) }
}

/// The number that a text spells. `true` is 1, and `false` 0.
pub(crate) fn parse_number(text: &str) -> Option<f32> {
    let text = text.trim();
    let truth = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text));
    truth.map(|truth| truth as f32).or_else(|| text.parse().ok())
}

impl ValueKind {
    /// The number of columns that a value of this kind takes.
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Number => 1,
            Self::Text | Self::Agent => 2,
            Self::Point => 3,
        }
    }

    /// A value of this kind from its columns, which `part` reads by their offsets.
    #[inline(always)]
    pub(crate) fn gather(self, part: impl Fn(usize) -> f32) -> PackedValue {
        std::array::from_fn(|index| if index < self.width() { part(index) } else { 0.0 })
    }

    /// What a key holds before it is written.
    pub(crate) fn initial(self) -> PackedValue {
        [if self == Self::Point { UNSET } else { 0.0 }; 3]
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
            Self::Point(_) | Self::Place(_) => ValueKind::Point,
            Self::Text(_) => ValueKind::Text,
            Self::Agent(_) => ValueKind::Agent,
        }
    }

    /// The point that it is, if it is one.
    pub fn place(&self) -> Option<Place> {
        match *self {
            Self::Point(point) => Some(point.into()),
            Self::Place(point) => Some(Place::xyz(point)),
            _ => None,
        }
    }

    /// The same without any height.
    pub(crate) fn flat(self) -> Self {
        self.place().map_or(self, |place| Self::Point(place.xy()))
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

values_from!(f32 => Number, bool => Number, [f32; 2] => Point, [f32; 3] => Place, &str => Text, String => Text, AgentId => Agent);

impl From<Place> for Value {
    fn from(place: Place) -> Self {
        let [x, y] = place.xy();
        place.height().map_or(Self::Point([x, y]), |z| Self::Place([x, y, z]))
    }
}
