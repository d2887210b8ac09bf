//! A crowd's senses and memory, and the `[[influence]]` tables.

use super::keys::{names, read_keys};
use crate::core::limits;
use crate::crowds::{HEARING_KEYS, SIGHT_KEYS, SMELL_KEYS};
use crate::formats::toml_table::{Field, Table};
use crate::{Crowd, Error, Hearing, Influence, Result, Sight, Smell};

pub(super) fn parse_sight(table: Table<'_>) -> Result<Sight> {
    let sight = read_keys(table.with_keys(&names(SIGHT_KEYS))?, Sight::default(), SIGHT_KEYS)?;
    sight.checked(0).map(|_| sight)
}

pub(super) fn parse_hearing(table: Table<'_>) -> Result<Hearing> {
    read_keys(table.with_keys(&names(HEARING_KEYS))?, Hearing::default(), HEARING_KEYS)
}

pub(super) fn parse_smell(table: Table<'_>) -> Result<Smell> {
    let table = table.with_keys(&format!("layer {}", names(SMELL_KEYS)))?;
    read_keys(table, Smell::of(table.need("`smell`", "layer")?.text()?), SMELL_KEYS)
}

pub(super) fn set_scent(crowd: Crowd, table: Table<'_>) -> Result<Crowd> {
    let table = table.with_keys("layer rate")?;
    let layer = table.need("`scent`", "layer")?.text()?;
    Ok(crowd.scent(layer, table.get("rate").map_or(Ok(1.0), |rate| rate.number(limits::AMOUNT))?))
}

pub(super) fn set_memory(crowd: Crowd, table: Table<'_>) -> Result<Crowd> {
    let (table, (size, seconds)) = (table.with_keys("size seconds")?, crowd.senses.memory);
    let size = table.get("size").map_or(Ok(size), Field::whole)?;
    let seconds = table.get("seconds").map_or(Ok(seconds), |field| field.number(limits::TIME))?;
    Ok(crowd.memory(size, seconds))
}

pub(super) fn parse_layer(table: Table<'_>) -> Result<Influence> {
    type Combine = fn(Influence, String, String) -> Influence;
    let table =
        table.with_keys("name cell_size spread half_life area fog rate sum difference tension")?;
    let name = table.need("[[influence]]", "name")?.text()?;
    let mut layer = table.set(Influence::named(name), "fog", |_, field| {
        if table.get("spread").or(table.get("half_life")).is_some() {
            return Err(Error::format("fog has no `spread` and no `half_life`"));
        }
        let team = field.whole()?;
        limits::check_team(team).map(|_| Influence::fog(name, team))
    })?;
    for (key, combine) in [
        ("sum", Influence::sum as Combine),
        ("difference", Influence::difference),
        ("tension", Influence::tension),
    ] {
        layer = table.set(layer, key, |layer, field| match field.items().as_deref() {
            _ if table.fields().count() > 2 => Err(Error::format(format!("a layer with `{key}` takes its cells from its parts, and has no other key but `name`"))),
            Some([first, second]) => Ok(combine(layer, first.text()?.to_owned(), second.text()?.to_owned())),
            _ => Err(field.expected("the names of two layers, such as [\"red\", \"blue\"]")),
        })?;
    }
    layer = table.set_number(layer, "cell_size", limits::CELL_SIZE, Influence::cell_size)?;
    layer = table.set_number(layer, "rate", limits::RATE, Influence::rate)?;
    layer = table.set_number(layer, "spread", limits::SPREAD, Influence::spread)?;
    layer = table.set_number(layer, "half_life", limits::DURATION, Influence::half_life)?;
    table.set(layer, "area", |layer, field| field.corners().map(|[a, b]| layer.area(a, b)))
}
