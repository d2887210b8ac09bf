//! The table of interned texts that packed values stand for.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::{NUMBER, check_point};
use super::value::{Raw, pack_agent, pack_text, unpack_agent};
use crate::{Error, Result, Value, ValueKind};

/// Fewer texts than this are not worth a sweep.
const MIN_TEXTS_TO_SWEEP: usize = 4096;

type Table = FxHashMap<[u32; 2], String>;

/// Any thread may add to it, since order does not matter. For the same reason snapshots share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    table: Arc<RwLock<Table>>,
    /// How many the last sweep left.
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
    pub(crate) fn learn(&self, text: &str) -> Raw {
        let raw = pack_text(text);
        let key = raw.map(f32::to_bits);
        if !self.read().contains_key(&key) {
            self.table.write().unwrap_or_else(PoisonError::into_inner).insert(key, text.to_owned());
        }
        raw
    }

    /// Packs `value`, after checking that it is in range and of the `kind` that `name` holds.
    pub(crate) fn pack(&self, name: &str, kind: ValueKind, value: &Value) -> Result<Raw> {
        if value.kind() != kind {
            let (wanted, given) = (kind.with_article(), value.kind().with_article());
            return Err(Error::invalid(format!("`{name}` holds {wanted}, but was given {given}")));
        }
        Ok(match value {
            Value::Number(number) => [NUMBER.check(name, *number)?, 0.0],
            Value::Point(point) => check_point(name, *point)?.into(),
            Value::Text(text) => self.learn(text),
            Value::Agent(agent) => pack_agent(Some(*agent)),
        })
    }

    /// Unpacks a value; `None` for a point or an agent that is not set.
    pub(crate) fn unpack(&self, kind: ValueKind, raw: Raw) -> Option<Value> {
        match kind {
            ValueKind::Number => Some(Value::Number(raw[0])),
            ValueKind::Point => {
                raw.iter().all(|part| part.is_finite()).then_some(Value::Point(raw))
            }
            ValueKind::Agent => unpack_agent(raw).map(Value::Agent),
            ValueKind::Text => Some(Value::Text(
                self.read().get(&raw.map(f32::to_bits)).cloned().unwrap_or_default(),
            )),
        }
    }
}
