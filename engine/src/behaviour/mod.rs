//! Behaviour trees: from BehaviorTree.CPP XML to flat arrays, and the leaves that they call.

mod api;
mod bind_context;
mod blackboard;
mod bound_tree;
mod compile;
mod component_keys;
mod controls;
mod deciders;
mod delivery;
mod environment;
mod format;
mod host;
mod host_others;
mod inbox;
mod leaf_context;
mod learner_table;
mod leaves;
mod library;
mod loops;
mod mcts;
mod misreadings;
mod others;
mod palette;
mod ports;
mod request;
mod scope;
mod script;
mod stage;
mod storage;
mod trace;
mod trees;
mod xml;

pub use api::Fact;
pub(crate) use bind_context::Resources;
pub(crate) use deciders::{ClipLeaf, ClipUse};
pub(crate) use delivery::GridInStep;
pub use mcts::{Decision, Game, Mcts, Pick};
pub(crate) use others::Others;
pub(crate) use request::Request;
pub(crate) use stage::{halt_rows, tick_trees};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
pub(crate) use trees::Trees;

pub(crate) use bound_tree::{AgentTree, BoundTree, TreeConfig};
pub(crate) use environment::Environment;
pub(crate) use host::HostLeaf;
pub use host::{Actor, Batch, Leaf, LeafType, Outcome};
pub(crate) use inbox::Inbox;
pub(crate) use library::{Format, Library, SourceFile};
pub use trace::{TreeNode, Visit};
pub(crate) use xml::Element;

use crate::{Error, Result, ValueKind};

const MAX_NODES_IN_ALL: usize = 1_000_000;

/// Behaviour trees that have been read and checked, which any number of crowds can share.
#[derive(Clone)]
#[doc(alias("Behavior", "tree"))]
pub struct Behaviour {
    pub(crate) library: Arc<Library>,
    /// The tree that the user chose in place of the files' own choice.
    pub(crate) chosen: Option<String>,
    summary: Arc<Summary>,
}

/// The size and needs of the main tree. Without a main tree, it covers every tree that no other
/// calls.
#[derive(Default)]
struct Summary {
    nodes: usize,
    host_nodes: Vec<String>,
    inputs: Vec<(String, ValueKind)>,
    warnings: Vec<Error>,
}

impl Behaviour {
    /// Reads a BehaviorTree.CPP XML file, and those that it includes.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_all([path])
    }

    /// Reads several files, whose trees may call one another. The first file that names a main tree
    /// decides it.
    pub fn load_all(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Self::new(Arc::new(Library::load(&paths, None)?), None)
    }

    /// Reads the text of a BehaviorTree.CPP XML file. The text cannot include files.
    pub fn from_xml(xml: &str) -> Result<Self> {
        Self::new(Arc::new(Library::from_text(xml)?), None)
    }

    /// Reads a text as if it were the file at `path`, which need not exist. It may include files.
    pub fn from_xml_at(xml: &str, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(Arc::new(Library::load(&[path.to_owned()], Some((path, xml)))?), None)
    }

    /// Reads the files again, with `xml` instead of the file at `path`. Nothing is written.
    #[doc(hidden)]
    pub fn with_source(&self, path: impl AsRef<Path>, xml: &str) -> Result<Self> {
        Self::new(Arc::new(self.library.with_draft(path.as_ref(), xml)?), self.chosen.clone())
    }

    /// The same trees, starting from the one with this `ID`.
    pub fn with_main(&self, id: &str) -> Result<Self> {
        Self::new(Arc::clone(&self.library), Some(id.to_owned()))
    }

    /// A tree whose only node follows a policy.
    pub(crate) fn following(policy: &str) -> Result<Self> {
        Self::from_xml(&format!(
            "<root BTCPP_format=\"4\">\n  <BehaviorTree ID=\"Policy\">\n    <FollowPolicy policy=\"{}\"/>\n  </BehaviorTree>\n</root>\n",
            quick_xml::escape::escape(policy)
        ))
    }

    pub(crate) fn new(library: Arc<Library>, chosen: Option<String>) -> Result<Self> {
        let (main, mut summary) = (library.main(chosen.as_deref())?, Summary::default());
        let mut nodes = 0;
        // Trees that the main one does not call must be sound too.
        for tree in main.into_iter().chain(library.uncalled().filter(|&tree| Some(tree) != main)) {
            let program = format::compile(&library, tree, None)?;
            if !library.is_saved {
                misreadings::check(&program.layout, &[])?;
            }
            nodes += program.tree.node_count();
            if nodes > MAX_NODES_IN_ALL {
                return Err(library.trees[tree].origin.add_location(Error::format(format!(
                    "written out, the trees have more than {MAX_NODES_IN_ALL} nodes in all"
                ))));
            }
            if main.is_none_or(|main| main == tree) {
                summary.nodes += program.tree.node_count();
                add_new(&mut summary.warnings, program.warnings);
                add_new(&mut summary.host_nodes, program.host_nodes);
                add_new(
                    &mut summary.inputs,
                    program.layout.unwritten().map(|key| (key.name.clone(), key.kind())),
                );
            }
        }
        Ok(Self { library, chosen, summary: Arc::new(summary) })
    }

    /// The `ID` of each tree. There are none if the files only describe types of node.
    pub fn trees(&self) -> impl Iterator<Item = &str> {
        self.library.trees.iter().map(|tree| tree.id.as_str())
    }

    /// The `ID` of the tree to start from: the chosen tree, or else the only tree that no other
    /// calls.
    pub fn main(&self) -> Option<&str> {
        Some(&self.library.trees[self.library.main(self.chosen.as_deref()).ok()??].id)
    }

    /// The files that the trees were read from, with their includes.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.library.files()
    }

    /// Each of its [files](Self::files) with the text that it had, or the text that [`Self::from_xml`] was given.
    #[doc(hidden)]
    pub fn sources(&self) -> impl Iterator<Item = (Option<&Path>, &str)> {
        self.library.sources()
    }

    /// The number of nodes in the main tree, with each call of a subtree written out.
    pub fn node_count(&self) -> usize {
        self.summary.nodes
    }

    /// The types of node and the subtrees that are neither built in nor defined in the files, in
    /// the order of their first use. [The host](crate::Simulation::add_leaf) must supply them.
    pub fn host_nodes(&self) -> impl Iterator<Item = &str> {
        self.summary.host_nodes.iter().map(String::as_str)
    }

    /// The blackboard keys that no node can write, which need [starting values](crate::Crowd::value).
    pub fn inputs(&self) -> impl Iterator<Item = (&str, ValueKind)> {
        self.summary.inputs.iter().map(|(name, kind)| (name.as_str(), *kind))
    }

    /// Warnings about things that are allowed but may be mistakes.
    pub fn warnings(&self) -> impl Iterator<Item = &Error> {
        self.summary.warnings.iter()
    }

    /// Reads the files again; `None` if none has changed.
    pub(crate) fn reread(&self) -> Result<Option<Self>> {
        self.library
            .reread()?
            .map(|library| Self::new(Arc::new(library), self.chosen.clone()))
            .transpose()
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    let known = list.len();
    for item in items {
        if !list[..known].contains(&item) {
            list.push(item);
        }
    }
}

impl fmt::Debug for Behaviour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Behaviour");
        fields
            .field("main", &self.main())
            .field("nodes", &self.node_count())
            .finish_non_exhaustive()
    }
}

/// A source location: a line of a tree's file, or of a text that has no file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub(crate) file: Option<Arc<Path>>,
    pub(crate) line: usize,
}

impl Origin {
    fn at(&self, line: usize) -> Self {
        Self { file: self.file.clone(), line }
    }

    /// Gives an error this file and line, unless it has a location already.
    fn add_location(&self, error: Error) -> Error {
        self.file.iter().fold(error.at_line(self.line), |error, file| error.in_file(file))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(out, "{}:{}", file.display(), self.line),
            None => write!(out, "line {}", self.line),
        }
    }
}
