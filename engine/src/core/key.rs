//! A named setting with its range and help. Tables of these drive range checks and the scene reader.

use super::limits::{Limit, check_whole};
use crate::Result;

/// One setting of a `T`.
pub(crate) struct Key<T> {
    /// The name in scene files and in errors.
    pub(crate) name: &'static str,
    /// One sentence, with the unit. An error about the key ends with it.
    pub(crate) help: &'static str,
    pub(crate) kind: KeyKind<T>,
}

/// The type of a key's value. Each holds its range and its getter if it has a range, and then its setter.
pub(crate) enum KeyKind<T> {
    /// The getter gives `None` while the key is not set.
    Number(Limit, fn(&T) -> Option<f32>, fn(T, f32) -> T),
    /// A whole number from 0 to a maximum.
    Whole(u32, fn(&T) -> u32, fn(T, u32) -> T),
    /// A list of those. Errors call an item by the given word.
    WholeList(&'static str, u32, fn(&T) -> Option<&[u32]>, fn(T, Vec<u32>) -> T),
    Flag(fn(T, bool) -> T),
    Text(fn(T, String) -> T),
}

impl<T> Key<T> {
    /// Fails if the key's value in `owner` is out of range.
    pub(crate) fn check(&self, owner: &T) -> Result<()> {
        match self.kind {
            KeyKind::Number(limit, get, _) => {
                get(owner).map_or(Ok(()), |value| limit.check(self.name, value).map(drop))
            }
            KeyKind::Whole(max, get, _) => check_whole(self.name, get(owner), 0..=max).map(drop),
            KeyKind::WholeList(item, max, get, _) => (get(owner).into_iter().flatten())
                .try_for_each(|&value| check_whole(item, value, 0..=max).map(drop))
                .map_err(|error| error.about(self.name)),
            KeyKind::Flag(_) | KeyKind::Text(_) => Ok(()),
        }
        .map_err(|error| error.with_help(self.help))
    }
}

/// Fails at the first of `keys` whose value in `owner` is out of range.
pub(crate) fn check_keys<T>(owner: &T, keys: &[Key<T>]) -> Result<()> {
    keys.iter().try_for_each(|key| key.check(owner))
}
