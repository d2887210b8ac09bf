//! The texts that packed values stand for, and forgetting those that nothing holds.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::State;
use crate::limits::{NUMBER, check_point};
use crate::value::{Raw, pack_agent, pack_text, unpack_agent};
use crate::{Error, Result, Value, ValueKind};

/// So many texts are not worth a sweep.
const FEW: usize = 4096;

type Table = FxHashMap<[u32; 2], String>;

/// Any thread may add to it, since order does not matter. For the same reason snapshots share it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Texts {
    table: Arc<RwLock<Table>>,
    /// How many the last sweep left.
    #[serde(skip)]
    kept: usize,
}

impl Texts {
    fn read(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn learn(&self, text: &str) -> Raw {
        let raw = pack_text(text);
        let key = raw.map(f32::to_bits);
        if !self.read().contains_key(&key) {
            self.table.write().unwrap_or_else(PoisonError::into_inner).insert(key, text.to_owned());
        }
        raw
    }

    /// Checks that `value` is in range and of the `kind` that `name` holds.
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

    /// `None` for a point or an agent that is not set.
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

impl State {
    /// Forgets the texts that nothing holds, once there are enough to pay for the search. A number that looks like
    /// half of a text keeps that text too, which does no harm.
    pub(crate) fn sweep_texts(&mut self) {
        let table = self.texts.read();
        if table.len() < 2 * self.texts.kept + self.slots.living() + FEW {
            return;
        }
        let mut unheld: FxHashSet<u32> = table.keys().map(|key| key[0]).collect();
        let letters = self.bus.letters().chain(self.scripts.mail.iter().map(|mail| &mail.1));
        let brains = self.crowds.iter().filter_map(|crowd| crowd.rules.brain.as_ref());
        let packed = (letters.flat_map(|letter| letter.arguments.iter().copied()))
            .chain(self.units.words().map(|word| word.text))
            .chain(brains.flat_map(|brain| brain.texts().map(pack_text)));
        let minds = self.crowds.iter().filter_map(|crowd| crowd.minds.as_ref());
        for bits in packed.map(|raw| raw[0].to_bits()).chain(minds.flat_map(|minds| minds.bits())) {
            unheld.remove(&bits);
        }
        let held = table.iter().filter(|(key, _)| !unheld.contains(&key[0]));
        let held: Table = held.map(|(key, text)| (*key, text.clone())).collect();
        drop(table);
        self.texts = Texts { kept: held.len(), table: Arc::new(held.into()) };
    }
}
