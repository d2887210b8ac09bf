//! Reading the leaves and handlers that a top level has defined.

use mlua::{Function, Table, Value};
use throng_io::unknown_name;

use super::convert::{fields, refuse, to_datum};
use super::meter::to_error;
use crate::behaviour::HostLeaf;
use crate::lua::ScriptValue;
use crate::lua::definitions::{
    Definitions, Handler, LeafDefinition, OCCASIONS, Signature, Trigger,
};
use crate::lua::leaf::ScriptLeaf;
use crate::{Error, Result, ValueKind};

#[derive(Default)]
pub(super) struct Defined {
    pub(super) definitions: Definitions,
    /// Each with the line that defines it. The definitions refer to them by index.
    pub(super) functions: Vec<(Function, usize)>,
    /// The leaves so far, kept to check that a new name is free.
    leaves: Vec<HostLeaf>,
}

impl Defined {
    /// Takes one call of `throng.action`, `instant`, `on` or `subscribe`.
    pub(super) fn add(&mut self, call: &Table) -> Result<()> {
        let kind: String = call.raw_get("kind").unwrap_or_default();
        let line = call.raw_get("line").unwrap_or(1);
        self.read(call, &kind, line).map_err(|error| {
            let error = to_error(&error).unwrap_or_else(|_| Error::invalid(error.to_string()));
            error.about(format_args!("throng.{kind}")).at_line(line)
        })
    }

    fn read(&mut self, call: &Table, kind: &str, line: usize) -> mlua::Result<()> {
        let name = to_datum(&call.raw_get("name")?)?;
        let name = name.text("name").map_err(mlua::Error::external)?.to_owned();
        let trigger = match kind {
            "on" if OCCASIONS.split(' ').any(|known| known == name) => Trigger::Occasion,
            "on" => {
                let unknown = unknown_name("occasion", &name, OCCASIONS.split(' '));
                return refuse(format!("{unknown} (for messages there is `throng.subscribe`)"));
            }
            "subscribe" => Trigger::Message,
            _ => return self.read_leaf(name, kind == "instant", call.raw_get("body")?, line),
        };
        let function = self.function("the handler", call.raw_get("body")?, line)?;
        self.definitions.handlers.push(Handler { trigger, name, line, function });
        Ok(())
    }

    fn read_leaf(
        &mut self,
        name: String,
        is_instant: bool,
        body: Value,
        line: usize,
    ) -> mlua::Result<()> {
        let keys = &["inputs", "outputs", "others", "tick", "start", "halt"]
            [..if is_instant { 4 } else { 6 }];
        let parts = match body {
            Value::Table(table) => fields(&table)?,
            function => vec![("tick".to_owned(), function)],
        };
        let mut signature =
            Signature { name, is_instant, inputs: Vec::new(), outputs: Vec::new(), others: None };
        let (mut start, mut tick, mut halt) = (None, None, None);
        for (key, value) in parts {
            match key.as_str() {
                key if !keys.contains(&key) => {
                    return refuse(unknown_name("key", key, keys.iter().copied()));
                }
                "inputs" => signature.inputs = ports(&key, &value)?,
                "outputs" => signature.outputs = ports(&key, &value)?,
                "others" => signature.others = Some(other_keys(&value)?),
                "start" => start = Some(self.function("`start`", value, line)?),
                "halt" => halt = Some(self.function("`halt`", value, line)?),
                _ => tick = Some(self.function("`tick`", value, line)?),
            }
        }
        let Some(tick) = tick else { return refuse("a leaf needs a `tick`") };
        let leaf = ScriptLeaf { script: 0, name: String::new() };
        let leaf = HostLeaf::new(signature.leaf_type(), leaf, &self.leaves);
        self.leaves.push(leaf.map_err(mlua::Error::external)?);
        self.definitions.leaves.push(LeafDefinition { signature, line, start, tick, halt });
        Ok(())
    }

    fn function(&mut self, what: &str, value: Value, line: usize) -> mlua::Result<usize> {
        /// Leaves are found by a linear search, and every VM holds every function.
        const MAX_FUNCTIONS: usize = 2000;
        let Value::Function(function) = value else {
            return refuse(format!("{what} must be a function"));
        };
        if self.functions.len() == MAX_FUNCTIONS {
            return refuse(format!("a script can define {MAX_FUNCTIONS} functions at most"));
        }
        self.functions.push((function, line));
        Ok(self.functions.len() - 1)
    }
}

fn ports(key: &str, value: &Value) -> mlua::Result<Vec<(String, ValueKind)>> {
    let port = |(port, kind): &(String, ScriptValue)| Ok((port.clone(), kind.text(port)?.parse()?));
    let ports = to_datum(value)?.fields(key).and_then(|fields| fields.iter().map(port).collect());
    ports.map_err(mlua::Error::external)
}

/// A list of keys, which may be empty.
fn other_keys(value: &Value) -> mlua::Result<Vec<String>> {
    let keys = match to_datum(value)? {
        ScriptValue::Record(fields) if fields.is_empty() => Ok(Vec::new()),
        keys => keys.items().iter().map(|key| key.text("others").map(str::to_owned)).collect(),
    };
    keys.map_err(mlua::Error::external)
}
