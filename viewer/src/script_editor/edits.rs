//! Changes that are asked for while a frame is drawn, and made after it.

use std::collections::BTreeSet;

use egui::Id;
use throng_graphs::{Graph, IdSource, Node};

/// A change to a graph. It may fail with a reason, and then nothing changes.
pub(super) type Change = Box<dyn FnOnce(&mut Graph, &mut IdSource) -> Result<(), String>>;

#[derive(Default)]
pub(super) struct Edits {
    changes: Vec<(Option<Id>, Change)>,
    renames: Vec<Change>,
}

impl Edits {
    /// Queues a change that may fail. Consecutive changes with the same `gesture` are undone
    /// together.
    pub(super) fn attempt(
        &mut self,
        gesture: Option<Id>,
        change: impl FnOnce(&mut Graph, &mut IdSource) -> Result<(), String> + 'static,
    ) {
        self.changes.push((gesture, Box::new(change)));
    }

    /// Queues a change that cannot fail.
    pub(super) fn change(
        &mut self,
        gesture: Option<Id>,
        change: impl FnOnce(&mut Graph, &mut IdSource) + 'static,
    ) {
        self.attempt(gesture, |graph, ids| {
            change(graph, ids);
            Ok(())
        });
    }

    pub(super) fn change_node(
        &mut self,
        id: &str,
        gesture: Option<Id>,
        change: impl FnOnce(&mut Node) + 'static,
    ) {
        let id = id.to_owned();
        self.change(gesture, move |graph, _| _ = graph.nodes.get_mut(&id).map(change));
    }

    pub(super) fn remove(&mut self, nodes: &BTreeSet<String>) {
        let nodes = nodes.clone();
        self.change(None, move |graph, _| nodes.iter().for_each(|id| graph.remove_node(id)));
    }

    pub(super) fn duplicate(&mut self, nodes: &BTreeSet<String>) {
        let nodes = nodes.clone();
        self.change(None, move |graph, ids| {
            let copies = graph.duplicate(ids, &nodes);
            graph.move_nodes(&copies, [40, 40]);
        });
    }

    /// Queues a rename. Renames come last, since the click that leaves a name's field may ask for a
    /// change under the old name.
    pub(super) fn rename(
        &mut self,
        rename: impl FnOnce(&mut Graph, &mut IdSource) -> Result<(), String> + 'static,
    ) {
        self.renames.push(Box::new(rename));
    }

    pub(super) fn into_changes(self) -> impl Iterator<Item = (Option<Id>, Change)> {
        self.changes.into_iter().chain(self.renames.into_iter().map(|rename| (None, rename)))
    }
}
