//! The keys of a blackboard, their kinds, and the columns that hold them.
//!
//! A key's kind is inferred from all its uses, so a tree is compiled twice: once to infer the
//! kinds, and once more to lay out the columns for those kinds.

use rustc_hash::FxHashMap;
use throng_io::{excerpt, unknown_name};

use super::Origin;
use super::misreadings::Evidence;
use crate::core::limits::NUMBER;
use crate::core::{PackedValue, pack_number, pack_point, pack_text, parse_number};
use crate::{Error, Place, Result, ValueKind};

/// The first character of the name of a key that the compiler adds for itself, such as one that
/// carries the kind of a fact's argument. The API does not list such keys.
pub(super) const HIDDEN: char = '#';

/// A named entry of a blackboard. A number takes one column, a point three, and any other kind two.
#[derive(Debug)]
pub(super) struct Key {
    pub(super) name: String,
    /// The key's first column.
    pub(super) column: usize,
    /// Whether a node writes the key, or the key has a starting value.
    pub(super) is_written: bool,
    /// Whether the tree's file gives the key a starting value.
    pub(super) is_preset: bool,
    /// Where the key is first used.
    pub(super) origin: Origin,
    /// The key's kind, and the use that decided it.
    decided: Option<(ValueKind, Origin)>,
    /// The kind that the key's literals look like. It counts only if no use decides the kind.
    hint: Option<ValueKind>,
    /// The key's parent in a union-find forest of keys that must share a kind. A root is its own
    /// parent, and holds the kind for its whole set.
    parent: usize,
}

impl Key {
    pub(super) fn kind(&self) -> ValueKind {
        self.decided.as_ref().map_or(ValueKind::Number, |decided| decided.0)
    }
}

/// The kinds of keys by name, and where each was decided.
pub(super) type Kinds = FxHashMap<String, (ValueKind, Origin)>;

/// The keys of one tree's blackboard and their columns. Columns are only ever appended, so their
/// indices stay valid while the tree is compiled.
#[derive(Debug, Default)]
pub(super) struct BlackboardLayout {
    pub(super) keys: Vec<Key>,
    by_name: FxHashMap<String, usize>,
    /// The kinds that the first pass inferred; empty during that pass.
    inferred: Kinds,
    /// The starting value of each column.
    pub(super) initial: Vec<f32>,
    /// The text literals in the tree.
    pub(super) texts: Vec<String>,
    pub(super) evidence: Evidence,
}

impl BlackboardLayout {
    pub(super) fn with_kinds(inferred: Kinds) -> Self {
        Self { inferred, ..Self::default() }
    }

    /// The kind of every key, inferred from the uses so far. A key with no evidence is a number.
    pub(super) fn infer_kinds(&self) -> Kinds {
        let inference = |(index, key): (usize, &Key)| {
            let root = &self.keys[self.root(index)];
            let guess = || (root.hint.unwrap_or(ValueKind::Number), key.origin.clone());
            (key.name.clone(), root.decided.clone().unwrap_or_else(guess))
        };
        self.keys.iter().enumerate().map(inference).collect()
    }

    /// The index of a key. A new key is added, with `literal` as its starting value.
    pub(super) fn key(
        &mut self,
        name: String,
        literal: Option<&str>,
        origin: &Origin,
    ) -> Result<usize> {
        if let Some(&known) = self.by_name.get(&name) {
            return Ok(known);
        }
        let (index, decided) = (self.keys.len(), self.inferred.get(&name).cloned());
        let column =
            self.add_columns(decided.as_ref().map_or(ValueKind::Point, |decided| decided.0));
        self.by_name.insert(name.clone(), index);
        self.keys.push(Key {
            name,
            column,
            is_written: literal.is_some(),
            is_preset: literal.is_some(),
            origin: origin.clone(),
            decided,
            hint: None,
            parent: index,
        });
        if let Some(text) = literal.filter(|text| !text.is_empty()) {
            let raw = self.literal_for(index, text)?;
            self.set_initial(index, raw);
            self.evidence.literals.push((index, text.to_owned()));
        }
        Ok(index)
    }

    pub(super) fn set_initial(&mut self, key: usize, raw: PackedValue) {
        let (column, width) = (self.keys[key].column, self.keys[key].kind().width());
        self.initial[column..][..width].copy_from_slice(&raw[..width]);
    }

    /// Adds columns that belong to no key, and returns the index of the first.
    pub(super) fn add_columns(&mut self, kind: ValueKind) -> usize {
        self.initial.extend(&kind.initial()[..kind.width()]);
        self.initial.len() - kind.width()
    }

    /// The root of the key's union-find set.
    fn root(&self, mut key: usize) -> usize {
        while self.keys[key].parent != key {
            key = self.keys[key].parent;
        }
        key
    }

    /// The key's kind; `None` while no use has decided it.
    pub(super) fn kind(&self, key: usize) -> Option<ValueKind> {
        self.keys[self.root(key)].decided.as_ref().map(|decided| decided.0)
    }

    /// Records that the use at `origin` needs the key to be of `kind`. Fails if the key has another
    /// kind.
    pub(super) fn require(&mut self, key: usize, kind: ValueKind, origin: &Origin) -> Result<()> {
        let root = self.root(key);
        self.keys[root].decided.get_or_insert_with(|| (kind, origin.clone()));
        self.check(key, kind)
    }

    pub(super) fn check(&self, key: usize, kind: ValueKind) -> Result<()> {
        match &self.keys[self.root(key)].decided {
            Some((known, origin)) if *known != kind => Err(Error::invalid(format!(
                "the key `{}` is used as {}, but {origin} made it {}",
                excerpt(&self.keys[key].name),
                kind.with_article(),
                known.with_article()
            ))),
            _ => Ok(()),
        }
    }

    /// Makes two keys of undecided kind share one kind.
    pub(super) fn unify(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|key| self.root(key));
        let (older, newer) = (a.min(b), a.max(b));
        self.keys[newer].parent = older;
        self.keys[newer].hint.into_iter().for_each(|hint| self.hint(older, hint));
    }

    /// Records the kind of a literal. Hints that differ give text, since any literal is valid as
    /// text.
    pub(super) fn hint(&mut self, key: usize, kind: ValueKind) {
        let root = self.root(key);
        let hint = &mut self.keys[root].hint;
        *hint = Some(if hint.is_none_or(|old| old == kind) { kind } else { ValueKind::Text });
    }

    /// Parses a literal that is assigned to a key or compared with it.
    pub(super) fn literal_for(&mut self, key: usize, text: &str) -> Result<PackedValue> {
        let kind = self.kind(key).unwrap_or_else(|| looks_like(text));
        self.hint(key, kind);
        self.literal(&format!("the value for `{}`", excerpt(&self.keys[key].name)), text, kind)
    }

    /// Parses a literal of a given `kind`. `what` names the literal in errors.
    pub(super) fn literal(
        &mut self,
        what: &str,
        text: &str,
        kind: ValueKind,
    ) -> Result<PackedValue> {
        let wrong = |wanted: &str| {
            Error::format(format!("{what} is `{}`, but must be {wanted}a {{key}}", excerpt(text)))
        };
        match kind {
            ValueKind::Number => {
                let number =
                    parse_number(text).ok_or_else(|| wrong("a number such as 1.5, or "))?;
                Ok(pack_number(NUMBER.check(what, number)?))
            }
            ValueKind::Point => parse_point(text)
                .ok_or_else(|| wrong("a point such as 3;4.5, or "))?
                .checked(what)
                .map(pack_point),
            ValueKind::Agent => Err(wrong("")),
            ValueKind::Text => {
                self.texts.push(text.to_owned());
                Ok(pack_text(text))
            }
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Whether the first pass found a key of this name.
    pub(super) fn has_inferred(&self, name: &str) -> bool {
        self.inferred.contains_key(name)
    }

    pub(super) fn index_of(&self, name: &str) -> Result<usize> {
        let known =
            self.keys.iter().map(|key| key.name.as_str()).filter(|name| !name.starts_with(HIDDEN));
        self.find(name).ok_or_else(|| Error::invalid(unknown_name("blackboard key", name, known)))
    }

    pub(super) fn unwritten(&self) -> impl Iterator<Item = &Key> {
        self.keys.iter().filter(|key| !key.is_written)
    }
}

fn parse_point(text: &str) -> Option<Place> {
    match text.split(';').map(|part| part.trim().parse().ok()).collect::<Option<Vec<f32>>>()?[..] {
        [x, y] => Some([x, y].into()),
        [x, y, z] => Some(Place::xyz([x, y, z])),
        _ => None,
    }
}

pub(super) fn looks_like(text: &str) -> ValueKind {
    match (parse_number(text), parse_point(text)) {
        (Some(number), _) if NUMBER.check("", number).is_ok() => ValueKind::Number,
        (_, Some(point)) if point.checked("").is_ok() => ValueKind::Point,
        _ => ValueKind::Text,
    }
}
