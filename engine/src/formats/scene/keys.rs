//! Reading the plain keys that a table of [`Key`]s describes.

use crate::Result;
use crate::core::{Key, KeyKind};
use crate::formats::toml_table::{Field, Table};

/// The names of `keys`, as [`Table::with_keys`] takes them.
pub(super) fn names<T>(keys: &[Key<T>]) -> String {
    keys.iter().map(|key| key.name).collect::<Vec<_>>().join(" ")
}

/// Sets on `owner` each of `keys` that `table` has. An error gets the key's line.
pub(super) fn read_keys<'k, T: 'k>(
    table: Table<'_>,
    owner: T,
    keys: impl IntoIterator<Item = &'k Key<T>>,
) -> Result<T> {
    keys.into_iter().try_fold(owner, |owner, key| {
        table.set(owner, key.name, |owner, field| {
            let owner = read(field, owner, &key.kind).map_err(|error| error.with_help(key.help))?;
            key.check(&owner).map(|()| owner)
        })
    })
}

fn read<T>(field: Field<'_>, owner: T, kind: &KeyKind<T>) -> Result<T> {
    Ok(match *kind {
        KeyKind::Number(limit, _, set) => set(owner, field.number(limit)?),
        KeyKind::Whole(.., set) => set(owner, field.whole()?),
        KeyKind::WholeList(.., set) => {
            set(owner, field.list().into_iter().map(Field::whole).collect::<Result<_>>()?)
        }
        KeyKind::Flag(set) => set(owner, field.truth()?),
        KeyKind::Text(set) => set(owner, field.text()?.to_owned()),
    })
}
