//! The keys of a blackboard, and the columns that hold them.

use std::fmt;

use crate::error::unknown_name;
use crate::limits::{NUMBER, check_point};
use crate::{Error, Result};

/// What a key holds before anything is written: it reads as no point at all.
const UNSET_POINT: [f32; 2] = [f32::INFINITY; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueKind {
    /// One column.
    Number,
    /// Two columns, x and y.
    Point,
}

impl fmt::Display for ValueKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Self::Number { "a number" } else { "a point" })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    Number(f32),
    Point([f32; 2]),
}

#[derive(Debug)]
pub(super) struct Key {
    pub(super) name: String,
    kind: ValueKind,
    slot: usize,
    /// Whether a leaf writes it.
    pub(super) written: bool,
    /// Where it first appears.
    pub(super) line: usize,
}

/// Which column holds what.
#[derive(Debug, Default)]
pub(super) struct Layout {
    pub(super) keys: Vec<Key>,
    /// The starting value of each column.
    pub(super) initial: Vec<f32>,
}

impl Layout {
    /// The first column of a key that a leaf reads or writes, which is added if it is new.
    pub(super) fn declare(
        &mut self,
        name: &str,
        kind: ValueKind,
        written: bool,
        line: usize,
    ) -> Result<usize> {
        if let Some(key) = self.keys.iter_mut().find(|key| key.name == name) {
            key.written |= written;
            return self.slot(name, kind);
        }
        let slot = self.unnamed(kind);
        self.keys.push(Key { name: name.to_owned(), kind, slot, written, line });
        Ok(slot)
    }

    /// Columns for a leaf's own use.
    pub(super) fn unnamed(&mut self, kind: ValueKind) -> usize {
        let slot = self.initial.len();
        self.initial.extend(if kind == ValueKind::Number { &[0.0][..] } else { &UNSET_POINT });
        slot
    }

    pub(super) fn slot(&self, name: &str, kind: ValueKind) -> Result<usize> {
        let Some(key) = self.keys.iter().find(|key| key.name == name) else {
            let known = self.keys.iter().map(|key| key.name.as_str());
            return Err(Error::invalid(unknown_name("blackboard key", name, known)));
        };
        if key.kind != kind {
            let message = format!(
                "the key `{name}` is used as {kind}, but line {} of the tree made it {}",
                key.line, key.kind
            );
            return Err(Error::invalid(message));
        }
        Ok(key.slot)
    }

    /// Checks `value`, then passes each of its columns and numbers to `store`.
    pub(super) fn write(
        &self,
        name: &str,
        value: Value,
        mut store: impl FnMut(usize, f32),
    ) -> Result<()> {
        match value {
            Value::Number(number) => {
                store(self.slot(name, ValueKind::Number)?, NUMBER.check(name, number)?)
            }
            Value::Point(point) => {
                let (slot, point) = (self.slot(name, ValueKind::Point)?, check_point(name, point)?);
                store(slot, point.x);
                store(slot + 1, point.y);
            }
        }
        Ok(())
    }
}
