//! The key `scripts` of a scene.

use std::path::Path;

use super::load;
use crate::formats::toml_table::{Field, Table};
use crate::{Result, Script};

/// Loads the scripts, and pairs each with the line that names it.
pub(super) fn parse_scripts(table: Table<'_>, folder: &Path) -> Result<Vec<(Script, usize)>> {
    let fields = table.get("scripts").map_or(Vec::new(), Field::list);
    fields.into_iter().map(|field| Ok((parse_script(field, folder)?, field.line()))).collect()
}

/// Reads a file's name, or a table with the name and the script's limits.
fn parse_script(field: Field<'_>, folder: &Path) -> Result<Script> {
    let Ok(table) = field.table() else { return load(field, folder, Script::load) };
    let table = table.with_keys("file budget memory")?;
    let script = load(table.need("a script", "file")?, folder, Script::load)?;
    let script = table.set(script, "budget", |script, field| Ok(script.budget(field.whole()?)))?;
    table.set(script, "memory", |script, field| Ok(script.memory(field.whole()?)))
}
