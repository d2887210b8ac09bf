//! Making sure that nothing which outlives a call can change.

use std::collections::HashSet;

use mlua::{Table, Value};

use crate::{Error, ErrorKind};

/// The addresses of the tables and functions that have been visited.
#[derive(Default)]
pub(super) struct Freezer(HashSet<usize>);

impl Freezer {
    /// Freezes the `globals` again, with all that the top level has added to them, and its `definitions`.
    pub(super) fn freeze_top_level(
        &mut self,
        globals: Table,
        definitions: Table,
    ) -> mlua::Result<Option<Error>> {
        self.0.remove(&globals.to_pointer().addr());
        self.freeze(vec![Value::Table(globals), Value::Table(definitions)])
    }

    /// Makes all that can be reached from `roots` read-only. Returns an error if any of it could still change.
    pub(super) fn freeze(&mut self, mut roots: Vec<Value>) -> mlua::Result<Option<Error>> {
        let mut faults = Vec::new();
        while let Some(value) = roots.pop() {
            let is_shared = value.is_table() || value.is_function();
            if !is_shared || !self.0.insert(value.to_pointer().addr()) {
                continue;
            }
            if let Some(info) = value.as_function().map(mlua::Function::info) {
                let cause = match info.what {
                    "C" => {
                        "an iterator is kept from the top level, and would carry state between calls"
                    }
                    _ => {
                        "this function keeps a local of the block or function around it, which could carry \
                         state between calls; declare that once at the top level, or use a blackboard"
                    }
                };
                let line = info.line_defined.filter(|_| info.what != "C");
                faults.extend((info.num_upvalues > 0).then_some((line, cause)));
            }
            let Value::Table(table) = value else { continue };
            table.set_readonly(true);
            if !table.raw_get::<Value>("__mode")?.is_nil() {
                faults.push((None, "a weak table is kept from the top level, and could change"));
            }
            roots.extend(table.metatable().map(Value::Table));
            table.for_each(|key: Value, value: Value| {
                roots.extend(
                    [key, value].into_iter().filter(|part| part.is_table() || part.is_function()),
                );
                Ok(())
            })?;
        }
        Ok(faults.into_iter().min().map(|(line, cause)| {
            line.into_iter().fold(Error::new(ErrorKind::Script, cause), Error::at_line)
        }))
    }
}
