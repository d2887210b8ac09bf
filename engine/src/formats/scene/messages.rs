//! The `[[message_type]]` and `[[message]]` tables.

use super::behaviour::parse_value;
use crate::core::limits::{self, check_team};
use crate::formats::toml_table::{Field, Table};
use crate::{Message, MessageType, Result};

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
            table.need("`within`", "near")?.place()?,
            table.need("`near`", "within")?.number(limits::DISTANCE)?,
        );
    }
    table.set(message, "teams", |message, field| {
        let team = |item: Field<'_>| item.whole().and_then(|team| check_team(team).map(|_| team));
        Ok(message.teams(field.list().into_iter().map(team).collect::<Result<Vec<_>>>()?))
    })
}
