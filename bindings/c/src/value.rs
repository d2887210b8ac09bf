//! What blackboards, ports and messages hold.

use std::ffi::c_char;
use std::ptr;

use bytemuck::CheckedBitPattern;
use throng::{Value, ValueKind};

use crate::failure::{Failure, Result};
use crate::pointers::{In, Out};
use crate::pool::ResultPool;
use crate::types::{agent_id, agent_of, enum_from_u32};
use crate::{ThrongAgentId, ThrongVec3};

/// What a blackboard key, a port or an argument holds.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum ThrongValueKind {
    /// Only as a result: a point or an agent that is not set, or a port that the tree leaves out.
    None = 0,
    /// A number, or true and false as 1 and 0.
    Number = 1,
    /// A place. As an argument it has no height.
    Point = 2,
    /// A word, such as the name of a mood.
    Text = 3,
    /// An agent, who may be gone.
    Agent = 4,
    /// Only as an argument: a point whose z is its height.
    Place = 5,
}

pub(crate) fn kind_of(kind: u32) -> Result<ValueKind> {
    match enum_from_u32("kind", kind)? {
        ThrongValueKind::None => Err(Failure::invalid("`kind` is not set")),
        ThrongValueKind::Number => Ok(ValueKind::Number),
        ThrongValueKind::Point | ThrongValueKind::Place => Ok(ValueKind::Point),
        ThrongValueKind::Text => Ok(ValueKind::Text),
        ThrongValueKind::Agent => Ok(ValueKind::Agent),
    }
}

/// A value, in the field that its kind names.
#[repr(C)]
pub struct ThrongValue {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The kind of value, as a `ThrongValueKind`.
    pub kind: u32,
    /// A number from -1e30 to 1e30.
    pub number: f32,
    /// A point. In a result z is its height, or NAN if it has none. In an argument z counts only if the kind is a place.
    pub point: ThrongVec3,
    /// An agent's id, which must not be 0.
    pub agent: ThrongAgentId,
    /// A text. In a result Throng owns it. A text from an actor or a delivery is valid until the
    /// callback returns, and one from a simulation until that steps or is destroyed.
    pub text: In<c_char>,
    /// In an array of values, the name of the key or argument. Otherwise it is unused.
    pub name: In<c_char>,
}

impl ThrongValue {
    pub(crate) fn convert(&self) -> Result<Value> {
        Ok(match kind_of(self.kind)? {
            ValueKind::Point if self.kind == ThrongValueKind::Place as u32 => {
                self.point.place().into()
            }
            ValueKind::Point => [self.point.x, self.point.y].into(),
            ValueKind::Text => self.text.text("text")?.into(),
            ValueKind::Agent => agent_of(self.agent)?.into(),
            _ => self.number.into(),
        })
    }

    pub(crate) fn of(value: Option<&Value>, pool: &ResultPool) -> Self {
        let blank = |kind: ThrongValueKind| ThrongValue {
            size: 0,
            kind: kind as u32,
            number: 0.0,
            point: ThrongVec3::default(),
            agent: 0,
            text: In::for_c(ptr::null()),
            name: In::for_c(ptr::null()),
        };
        match value {
            Some(&Value::Number(number)) => {
                ThrongValue { number, ..blank(ThrongValueKind::Number) }
            }
            Some(&Value::Point(point)) => ThrongValue {
                point: ThrongVec3::above(point, f32::NAN),
                ..blank(ThrongValueKind::Point)
            },
            Some(&Value::Place([x, y, z])) => {
                ThrongValue { point: ThrongVec3::above([x, y], z), ..blank(ThrongValueKind::Point) }
            }
            Some(Value::Text(text)) => {
                ThrongValue { text: In::for_c(pool.intern(text)), ..blank(ThrongValueKind::Text) }
            }
            Some(&Value::Agent(agent)) => {
                ThrongValue { agent: agent_id(agent), ..blank(ThrongValueKind::Agent) }
            }
            _ => blank(ThrongValueKind::None),
        }
    }
}

impl Out<ThrongValue> {
    pub(crate) fn write_value(mut self, value: Option<&Value>, pool: &ResultPool) -> Result {
        self.write("value", ThrongValue::of(value, pool))
    }
}

/// A port of a leaf, or an argument of a type of message.
#[repr(C)]
pub struct ThrongPort {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The kind of value that the port holds, as a `ThrongValueKind`.
    pub kind: u32,
    /// The name by which trees refer to the port.
    pub name: In<c_char>,
}

impl In<ThrongPort> {
    /// Calls `add` for each of `count` ports, to add them to a leaf type or a message type.
    pub(crate) fn add_to<T>(
        &self,
        (name, count): (&str, usize),
        description: T,
        add: fn(T, String, ValueKind) -> T,
    ) -> Result<T> {
        self.read_all(name, count)?.iter().try_fold(description, |description, port| {
            Ok(add(description, port.name.text("name")?.to_owned(), kind_of(port.kind)?))
        })
    }
}
