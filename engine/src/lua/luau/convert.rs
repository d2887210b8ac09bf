//! Between Lua's values and plain data.

use mlua::{LightUserData, Lua, Table, Value, Vector};

use crate::lua::ScriptValue;
use crate::{AgentId, Error};

/// Bounds on what a script can have the engine hold.
const MAX_TEXT_BYTES: usize = 4096;
const MAX_ENTRIES: usize = 1024;
const MAX_DEPTH: usize = 8;

// An agent is a light userdata that holds its id, so it needs no memory, and compares and hashes by value.
const _: () = assert!(usize::BITS == 64, "the feature `lua` needs a 64-bit target");

pub(super) fn agent(handle: LightUserData) -> AgentId {
    AgentId::from_bits(handle.0.addr() as u64)
}

pub(super) fn to_lua(lua: &Lua, script_value: &ScriptValue) -> mlua::Result<Value> {
    Ok(match script_value {
        ScriptValue::Nil => Value::Nil,
        ScriptValue::Boolean(truth) => Value::Boolean(*truth),
        ScriptValue::Number(number) => Value::Number(*number),
        &ScriptValue::Point([x, y, z]) => Value::Vector(Vector::new(x, y, z)),
        ScriptValue::Text(text) => Value::String(lua.create_string(text)?),
        ScriptValue::Agent(agent) => {
            let bits = std::ptr::without_provenance_mut(agent.to_bits() as usize);
            Value::LightUserData(LightUserData(bits))
        }
        ScriptValue::List(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            (1..)
                .zip(items)
                .try_for_each(|(index, item)| table.raw_seti(index, to_lua(lua, item)?))?;
            Value::Table(table)
        }
        ScriptValue::Record(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            fields
                .iter()
                .try_for_each(|(key, value)| table.raw_set(&**key, to_lua(lua, value)?))?;
            Value::Table(table)
        }
    })
}

pub(super) fn refuse<T>(cause: impl Into<String>) -> mlua::Result<T> {
    Err(mlua::Error::external(Error::invalid(cause)))
}

pub(super) fn to_datum(value: &Value) -> mlua::Result<ScriptValue> {
    read(value, 0, &mut 0)
}

/// `depth` is the number of tables that `value` is nested in. `count` counts the values read so far.
fn read(value: &Value, depth: usize, count: &mut usize) -> mlua::Result<ScriptValue> {
    *count += 1;
    if *count > 1 + MAX_ENTRIES {
        return too_many();
    }
    Ok(match value {
        Value::Nil => ScriptValue::Nil,
        Value::Boolean(truth) => ScriptValue::Boolean(*truth),
        Value::Integer(number) => ScriptValue::Number(*number as f64),
        Value::Number(number) => ScriptValue::Number(*number),
        Value::Vector(point) => ScriptValue::Point([point.x(), point.y(), point.z()]),
        Value::LightUserData(handle) => ScriptValue::Agent(agent(*handle)),
        Value::String(text) if text.as_bytes().len() > MAX_TEXT_BYTES => {
            return refuse(format!(
                "a text for the engine can have {MAX_TEXT_BYTES} bytes at most"
            ));
        }
        Value::String(text) => ScriptValue::Text(text.to_string_lossy()),
        Value::Table(_) if depth == MAX_DEPTH => {
            return refuse(format!(
                "a table for the engine can be nested {MAX_DEPTH} deep at most"
            ));
        }
        Value::Table(table) if table.raw_len() > 0 => {
            let item = |index| read(&table.raw_get(index)?, depth + 1, count);
            if table.raw_len() != entries(table)?.len() {
                return refuse(
                    "a table for the engine must be a list or have named keys, not both",
                );
            }
            ScriptValue::List((1..=table.raw_len()).map(item).collect::<mlua::Result<_>>()?)
        }
        Value::Table(table) => {
            let field = |(key, value)| Ok((key, read(&value, depth + 1, count)?));
            ScriptValue::Record(fields(table)?.into_iter().map(field).collect::<mlua::Result<_>>()?)
        }
        other => return refuse(format!("the engine cannot take a {}", other.type_name())),
    })
}

fn entries(table: &Table) -> mlua::Result<Vec<(Value, Value)>> {
    let entries: Vec<_> = table.pairs().take(MAX_ENTRIES + 1).collect::<mlua::Result<_>>()?;
    if entries.len() > MAX_ENTRIES { too_many() } else { Ok(entries) }
}

fn too_many<T>() -> mlua::Result<T> {
    refuse(format!("a table for the engine can have {MAX_ENTRIES} entries in all at most"))
}

/// The entries of a table whose keys are names, sorted by name.
pub(super) fn fields(table: &Table) -> mlua::Result<Vec<(String, Value)>> {
    let named = |(key, value): (Value, Value)| match key.as_string() {
        Some(key) if key.as_bytes().len() <= MAX_TEXT_BYTES => Ok((key.to_string_lossy(), value)),
        _ => refuse("the keys of this table must be names"),
    };
    let mut fields: Vec<_> = entries(table)?.into_iter().map(named).collect::<mlua::Result<_>>()?;
    fields.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(fields)
}
