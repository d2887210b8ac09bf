//! The table of interned texts that packed values stand for.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use rustc_hash::{FxHashMap, FxHashSet};

use throng_systems::decide::TextOperation;

use super::limits::NUMBER;
use super::value::{
    PackedValue, pack_agent, pack_number, pack_point, pack_text, parse_number, unpack_agent,
    unpack_point,
};
use crate::{Error, Place, Result, Value, ValueKind};

/// Fewer texts than this are not worth a sweep.
const MIN_TEXTS_TO_SWEEP: usize = 4096;

/// The most bytes that a script can join, so that a loop cannot double a text until memory runs out.
const MAX_JOINED_BYTES: usize = 4096;

type Table = FxHashMap<[u32; 3], String>;

/// Maps a packed text back to its string. Any thread may add to the table, since the order of
/// adding does not matter. For the same reason snapshots share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    table: Arc<RwLock<Table>>,
    /// The number of texts that the last sweep kept.
    kept: usize,
}

impl Texts {
    /// A copy without the unused texts, or `None` while there are too few texts to pay for a search
    /// through all `agents`. `held` gives the bits of every number that may be the first half of a
    /// packed text. A number that only looks like one keeps that text too, which does no harm.
    pub(crate) fn swept<I: Iterator<Item = u32>>(
        &self,
        agents: usize,
        held: impl FnOnce() -> I,
    ) -> Option<Self> {
        let table = self.read();
        if table.len() < 2 * self.kept + agents + MIN_TEXTS_TO_SWEEP {
            return None;
        }
        let mut unused: FxHashSet<u32> = table.keys().map(|key| key[0]).collect();
        held().for_each(|bits| _ = unused.remove(&bits));
        let kept = table.iter().filter(|(key, _)| !unused.contains(&key[0]));
        let kept: Table = kept.map(|(key, text)| (*key, text.clone())).collect();
        Some(Self { kept: kept.len(), table: Arc::new(kept.into()) })
    }

    fn read(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds `text` to the table if it is new, and returns its packed form.
    pub(crate) fn intern(&self, text: &str) -> PackedValue {
        let packed = pack_text(text);
        let key = packed.map(f32::to_bits);
        if !self.read().contains_key(&key) {
            self.table.write().unwrap_or_else(PoisonError::into_inner).insert(key, text.to_owned());
        }
        packed
    }

    /// Works on two packed texts; `None` if the result is too long.
    pub(crate) fn operate(
        &self,
        operation: TextOperation,
        operands: [[f32; 2]; 2],
    ) -> Option<[f32; 2]> {
        let table = self.read();
        let [a, b] = operands.map(|[low, high]| {
            table.get(&[low, high, 0.0].map(f32::to_bits)).map_or("", String::as_str)
        });
        let text = match operation {
            TextOperation::Compare => return Some([f32::from(a.cmp(b) as i8), 0.0]),
            TextOperation::Join => {
                (a.len() + b.len() <= MAX_JOINED_BYTES).then(|| [a, b].concat())?
            }
            // Adding 0 turns -0 into 0.
            TextOperation::Spell => (operands[0][0] + 0.0).to_string(),
            TextOperation::Parse => return Some([parse_number(a).unwrap_or(f32::NAN), 0.0]),
            TextOperation::FirstItem => a.split_once(';').map_or(a, |parts| parts.0).to_owned(),
            TextOperation::OtherItems => a.split_once(';').map_or("", |parts| parts.1).to_owned(),
        };
        drop(table);
        let [low, high, _] = self.intern(&text);
        Some([low, high])
    }

    /// Packs `value`, after checking that it is in range and of the `kind` that `name` holds.
    pub(crate) fn pack(&self, name: &str, kind: ValueKind, value: &Value) -> Result<PackedValue> {
        if value.kind() != kind {
            let (wanted, given) = (kind.with_article(), value.kind().with_article());
            return Err(Error::invalid(format!("`{name}` holds {wanted}, but was given {given}")));
        }
        Ok(match value {
            Value::Number(number) => pack_number(NUMBER.check(name, *number)?),
            Value::Point(point) => pack_point(Place::from(*point).checked(name)?),
            Value::Place(point) => pack_point(Place::xyz(*point).checked(name)?),
            Value::Text(text) => self.intern(text),
            Value::Agent(agent) => pack_agent(Some(*agent)),
        })
    }

    /// Unpacks a value; `None` for a point or an agent that is not set.
    pub(crate) fn unpack(&self, kind: ValueKind, packed: PackedValue) -> Option<Value> {
        match kind {
            ValueKind::Number => Some(Value::Number(packed[0] + 0.0)),
            ValueKind::Point => unpack_point(packed).map(|place| Place::from_vec3(place).into()),
            ValueKind::Agent => unpack_agent(packed).map(Value::Agent),
            ValueKind::Text => Some(Value::Text(
                self.read().get(&packed.map(f32::to_bits)).cloned().unwrap_or_default(),
            )),
        }
    }
}
