//! The tables and keys of a scene that are about sensing and thinking.

use std::path::Path;

use super::locate;
use crate::core::limits;
use crate::core::limits::check_team;
use crate::formats::toml_table::{Field, Table};
use crate::{
    Behaviour, Crowd, Error, Hearing, Influence, Message, MessageType, Result, Sight, SmartObject,
    Smell, Value,
};

pub(super) const MIND_KEYS: &str = "team think_rate sight hearing smell notices memory scent tree main_tree policy stand_ins learning units blackboard";

fn parse_team(field: Field<'_>) -> Result<u32> {
    let team = field.whole()?;
    check_team(team).map(|_| team)
}

fn parse_teams(field: Field<'_>) -> Result<Vec<u32>> {
    field.list().into_iter().map(parse_team).collect()
}

pub(super) fn parse_mind(mut crowd: Crowd, table: Table<'_>, folder: &Path) -> Result<Crowd> {
    crowd = table.set(crowd, "team", |crowd, field| Ok(crowd.team(parse_team(field)?)))?;
    crowd = table.set_number(crowd, "think_rate", limits::RATE, Crowd::think_rate)?;
    crowd = parse_senses(crowd, table)?;
    crowd = table.set(crowd, "tree", |crowd, field| {
        let files = field
            .list()
            .into_iter()
            .map(|name| locate(name, folder))
            .collect::<Result<Vec<_>>>()?;
        Ok(crowd.behaviour(Behaviour::load_all(files).map_err(Error::unplaced_if_io)?))
    })?;
    crowd = table.set(crowd, "main_tree", |crowd, field| {
        let behaviour = crowd
            .behaviour
            .as_ref()
            .ok_or_else(|| Error::format("`main_tree` needs a `tree`"))?
            .with_main(field.text()?)?;
        Ok(crowd.behaviour(behaviour))
    })?;
    crowd = table.set(crowd, "policy", |crowd, field| Ok(crowd.policy(field.text()?)))?;
    crowd = table.set(crowd, "stand_ins", |crowd, field| Ok(crowd.stand_ins(field.truth()?)))?;
    crowd = table.set(crowd, "learning", |crowd, field| Ok(crowd.learning(field.truth()?)))?;
    table.set(crowd, "blackboard", |crowd, field| {
        field
            .table()?
            .fields()
            .try_fold(crowd, |crowd, entry| Ok(crowd.value(entry.key, parse_value(entry)?)))
    })
}

fn parse_value(field: Field<'_>) -> Result<Value> {
    match (field.text(), field.truth(), field.items()) {
        (Ok(text), ..) => Ok(text.into()),
        (_, Ok(truth), _) => Ok(truth.into()),
        (.., Some(_)) => field.point().map(Into::into),
        _ => field.number(limits::NUMBER).map(Into::into),
    }
}

fn parse_senses(mut crowd: Crowd, table: Table<'_>) -> Result<Crowd> {
    crowd = table.set(crowd, "sight", |crowd, field| {
        let table = field.table()?.with_keys("range lose_range angle")?;
        let mut sight =
            table.set_number(Sight::default(), "range", limits::DISTANCE, Sight::range)?;
        sight = table.set_number(sight, "lose_range", limits::DISTANCE, Sight::lose_range)?;
        sight = table.set_number(sight, "angle", limits::ANGLE, Sight::angle)?;
        sight.checked(0).map(|_| crowd.sight(sight))
    })?;
    crowd = table.set(crowd, "hearing", |crowd, field| {
        let table = field.table()?.with_keys("threshold wall_loss")?;
        let hearing = table.set_number(
            Hearing::default(),
            "threshold",
            limits::LOUDNESS,
            Hearing::threshold,
        )?;
        Ok(crowd.hearing(table.set_number(
            hearing,
            "wall_loss",
            limits::LOUDNESS,
            Hearing::wall_loss,
        )?))
    })?;
    crowd = table.set(crowd, "smell", |crowd, field| {
        let table = field.table()?.with_keys("layer threshold")?;
        Ok(crowd.smell(table.set_number(
            Smell::of(table.need("`smell`", "layer")?.text()?),
            "threshold",
            limits::AMOUNT,
            Smell::threshold,
        )?))
    })?;
    crowd = table.set(crowd, "scent", |crowd, field| {
        let table = field.table()?.with_keys("layer rate")?;
        Ok(crowd.scent(
            table.need("`scent`", "layer")?.text()?,
            table.get("rate").map_or(Ok(1.0), |rate| rate.number(limits::AMOUNT))?,
        ))
    })?;
    crowd = table.set(crowd, "notices", |crowd, field| Ok(crowd.notices(parse_teams(field)?)))?;
    table.set(crowd, "memory", |crowd, field| {
        let (table, (size, seconds)) =
            (field.table()?.with_keys("size seconds")?, crowd.senses.memory);
        let size = table.get("size").map_or(Ok(size), Field::whole)?;
        Ok(crowd.memory(
            size,
            table.get("seconds").map_or(Ok(seconds), |seconds| seconds.number(limits::TIME))?,
        ))
    })
}

pub(super) fn parse_layer(table: Table<'_>) -> Result<Influence> {
    type Combine = fn(Influence, String, String) -> Influence;
    let table = table.with_keys("name cell_size spread half_life area sum difference tension")?;
    let mut layer = Influence::named(table.need("[[influence]]", "name")?.text()?);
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
    layer = table.set_number(layer, "spread", limits::SPREAD, Influence::spread)?;
    layer = table.set_number(layer, "half_life", limits::DURATION, Influence::half_life)?;
    table.set(layer, "area", |layer, field| field.corners().map(|[a, b]| layer.area(a, b)))
}

pub(super) fn parse_message_type(table: Table<'_>) -> Result<MessageType> {
    let table = table.with_keys("name arguments capacity inbox")?;
    let mut message_type = MessageType::named(table.need("[[message_type]]", "name")?.text()?);
    message_type = table.set(message_type, "arguments", |message_type, field| {
        let mut entries: Vec<_> = field.table()?.fields().collect();
        entries.sort_by_key(|entry| entry.offset());
        entries.into_iter().try_fold(message_type, |message_type, entry| {
            Ok(message_type
                .argument(entry.key, entry.text()?.parse().map_err(|error| entry.blame(error))?))
        })
    })?;
    message_type = table.set(message_type, "capacity", |message_type, field| {
        Ok(message_type.capacity(field.whole()?))
    })?;
    table.set(message_type, "inbox", |message_type, field| Ok(message_type.inbox(field.whole()?)))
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

/// A `[[message]]`, which is published when the scene starts.
pub(super) fn parse_message(table: Table<'_>) -> Result<Message> {
    let table = table.with_keys("type arguments after near within teams")?;
    let mut message = table.set_number(
        Message::new(table.need("[[message]]", "type")?.text()?),
        "after",
        limits::TIME,
        Message::after,
    )?;
    message = table.set(message, "arguments", |message, field| {
        field
            .table()?
            .fields()
            .try_fold(message, |message, entry| Ok(message.with(entry.key, parse_value(entry)?)))
    })?;
    if table.get("near").or(table.get("within")).is_some() {
        message = message.near(
            table.need("`within`", "near")?.point()?,
            table.need("`near`", "within")?.number(limits::DISTANCE)?,
        );
    }
    table.set(message, "teams", |message, field| Ok(message.teams(parse_teams(field)?)))
}
