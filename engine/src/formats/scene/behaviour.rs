//! A crowd's tree, blackboard and animator, and the `[[object]]` tables.

use std::path::Path;

use super::locate;
use crate::core::limits;
use crate::formats::toml_table::{Field, Table};
use crate::{Animator, Behaviour, Crowd, Error, Result, SmartObject, Value};

/// Loads the file or the list of files that `field` names.
pub(super) fn load_trees(field: Field<'_>, folder: &Path) -> Result<Behaviour> {
    let files = field.list().into_iter().map(|name| locate(name, folder));
    Behaviour::load_all(files.collect::<Result<Vec<_>>>()?).map_err(Error::without_location_if_io)
}

pub(super) fn load_animator(field: Field<'_>, folder: &Path) -> Result<Animator> {
    Animator::load(locate(field, folder)?).map_err(Error::without_location_if_io)
}

pub(super) fn set_main_tree(crowd: Crowd, id: Field<'_>) -> Result<Crowd> {
    let trees =
        crowd.behaviour.as_ref().ok_or_else(|| Error::format("`main_tree` needs a `tree`"))?;
    let behaviour = trees.with_main(id.text()?)?;
    Ok(crowd.behaviour(behaviour))
}

pub(super) fn set_blackboard(crowd: Crowd, table: Table<'_>) -> Result<Crowd> {
    table.fields().try_fold(crowd, |crowd, entry| Ok(crowd.value(entry.key, parse_value(entry)?)))
}

pub(super) fn parse_value(field: Field<'_>) -> Result<Value> {
    match (field.text(), field.truth(), field.items()) {
        (Ok(text), ..) => Ok(text.into()),
        (_, Ok(truth), _) => Ok(truth.into()),
        (.., Some(_)) => field.place().map(Into::into),
        _ => field.number(limits::NUMBER).map(Into::into),
    }
}

pub(super) fn parse_object(table: Table<'_>) -> Result<SmartObject> {
    let table = table.with_keys("kind slots duration queue spacing")?;
    let mut object = SmartObject::new(
        table.need("[[object]]", "kind")?.text()?,
        table.need("[[object]]", "slots")?.places()?,
    );
    object = table.set_number(object, "duration", limits::TIME, SmartObject::duration)?;
    object = table.set_number(object, "spacing", limits::RANGE, SmartObject::spacing)?;
    table.set(object, "queue", |object, field| Ok(object.queue(field.places()?)))
}
