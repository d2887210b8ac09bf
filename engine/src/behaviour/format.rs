//! Tells the format of a file that declares none. Formats 3 and 4 differ in one thing: a bare word in a port of a
//! `SubTree` is a key in the one, and a text in the other.

use super::bind_context::BindContext;
use super::compile::{Dialect, Program, compile_as};
use super::library::{Format, Library};
use crate::Result;

/// Compiles the library's tree `main`. Without a simulation to bind to, the tree is only checked,
/// and the names of layers, messages and objects are not looked up.
///
/// Files of format 3 declare no format, and those of format 4 need not. So such a file is of format 3 if it can run as
/// that, and else of format 4.
pub(super) fn compile(
    library: &Library,
    main: usize,
    context: Option<&BindContext<'_>>,
) -> Result<Program> {
    let values = context.iter().flat_map(|context| &context.tree_config.values);
    let values = values.map(|(name, value)| (name.as_str(), value.kind()));
    let components =
        context.iter().flat_map(|context| context.resources.components.key_components());
    let given: Vec<_> =
        components.map(|(name, _, access)| (name, access.kind)).chain(values).collect();
    let read_as = |format| compile_as(library, main, context, Dialect::Tree(format), &given);
    // Without a crowd, any key may yet get a starting value.
    let needs_values = context.is_some_and(|context| !context.tree_config.stand_ins);
    let lacking = |program: &Program| {
        let unwritten = program.layout.unwritten().filter(|_| needs_values);
        unwritten.filter(|key| given.iter().all(|own| own.0 != key.name)).count()
    };
    let old = read_as(Format::Three);
    if old.as_ref().is_ok_and(|old| lacking(old) == 0)
        || library.trees.iter().all(|tree| tree.format != Format::Undeclared)
    {
        return old;
    }
    match (old, read_as(Format::Four)) {
        // A word that is also the name of a key adds a warning, and points to format 3.
        (Ok(old), Ok(new))
            if lacking(&new) < lacking(&old) && new.warnings.len() <= old.warnings.len() =>
        {
            Ok(new)
        }
        (Err(_), Ok(new)) => Ok(new),
        (old, _) => old,
    }
}
