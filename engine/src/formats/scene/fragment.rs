//! Adding a part of a scene to a simulation that is under way.

use std::path::Path;

use super::{Origin, Scene};
use crate::formats::toml_table::{Table, with_document};
use crate::state::State;
use crate::{Added, Result, Simulation};

impl Simulation {
    /// Adds all that a fragment of a scene file describes, or on an error nothing.
    ///
    /// A fragment has the keys of a scene, but for its settings, `[map]`, `[[input]]` and `[[camera]]`. It may also have
    /// `[[area]]` and `[[link]]`, and a `[[crowd]]` without agents. Times count from now, and agents' numbers from the
    /// fragment's first agent. Files are relative to `folder`; with `None`, a text that names a file is refused.
    ///
    /// A fragment with a crowd or with several items is first tried on a copy of the state, which costs as much as a
    /// [snapshot](Self::snapshot).
    ///
    /// ```
    /// # let mut simulation = throng::Simulation::new(Default::default())?;
    /// let added = simulation.add_toml("[[crowd]]\ncount = 20\nsight = { range = 8 }", None)?;
    /// assert_eq!((added.crowds.len(), added.agents.len()), (1, 20));
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn add_toml(&mut self, text: &str, folder: Option<&Path>) -> Result<Added> {
        self.state.add_toml(text, folder)
    }
}

impl State {
    pub(crate) fn add_toml(&mut self, text: &str, folder: Option<&Path>) -> Result<Added> {
        let (fragment, is_one_change) = with_fragment(text, folder, |table, folder| {
            let fragment = Scene::parse(Origin::Fragment { folder, state: self }, text, table)?;
            let items: usize = table.fields().map(|field| field.list().len()).sum();
            Ok((fragment, items <= 1 && table.get("crowd").or(table.get("edit")).is_none()))
        })?;
        // One change fails whole by itself. Several are rehearsed, and then cannot fail.
        if !is_one_change {
            fragment.add_to(&mut self.clone())?;
        }
        fragment.add_to(self)
    }
}

/// Hands the top table of `text` to `read`, with the folder of its files. Without a `folder` it may name none.
pub(super) fn with_fragment<T>(
    text: &str,
    folder: Option<&Path>,
    read: impl FnOnce(Table<'_>, &Path) -> Result<T>,
) -> Result<T> {
    with_document(text, |mut table| {
        table.may_name_files = folder.is_some();
        read(table, folder.unwrap_or(Path::new("")))
    })
}
