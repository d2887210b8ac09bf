//! Reads tree files and their includes, and resolves the calls between their trees.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use throng_io::{excerpt, slip_for, unknown_name};

use super::Origin;
use super::compile::is_built_in;
use super::controls::Control;
use super::xml::{Element, parse_xml};
use crate::core::{read_text, resolve_relative};
use crate::{Error, ErrorKind, Result};

const MAX_INCLUDE_DEPTH: usize = 64;

/// The name of a port, and its default.
pub(super) type PortModel = (String, Option<String>);

/// The `BTCPP_format` of a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Three,
    Four,
    Undeclared,
}

/// What the palette for Groot2 calls a `Transition` that holds nodes, since a type of node there has children always or never.
pub(super) const GUARDED_TRANSITION: &str = "GuardedTransition";

/// One `<BehaviorTree>` of a file.
pub(crate) struct Definition {
    pub(crate) id: String,
    pub(crate) top: Element,
    pub(crate) origin: Origin,
    pub(crate) format: Format,
    is_called: bool,
}

impl Definition {
    fn elements(&self) -> impl Iterator<Item = &Element> {
        let mut open = vec![&self.top];
        std::iter::from_fn(move || open.pop().inspect(|element| open.extend(&element.children)))
    }
}

pub(crate) struct SourceFile {
    pub(crate) path: Arc<Path>,
    /// The canonical path, which is the same however the file is reached.
    identity: PathBuf,
    pub(crate) text: String,
}

/// The parsed trees of a set of files. Tree IDs are unique, and neither includes nor calls form a
/// cycle.
#[derive(Default)]
pub(crate) struct Library {
    pub(crate) trees: Vec<Definition>,
    by_id: FxHashMap<String, usize>,
    /// The ports that a `TreeNodesModel` gives each type of node, with their defaults.
    pub(crate) models: FxHashMap<String, Vec<PortModel>>,
    /// Whether any node is neither built in nor a call of a tree in the library.
    pub(super) has_host_nodes: bool,
    pub(crate) main: Option<(String, Origin)>,
    /// The files that the user named, without their includes.
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) files: Vec<SourceFile>,
    /// The XML, if it was given as text and not as files.
    pub(crate) text: Option<String>,
    /// Whether it comes from a save. Its trees ran when that was made, so they must load whatever new checks say.
    pub(crate) is_saved: bool,
    /// Only while loading: the canonical path of a file, and the text to read instead of that file.
    draft: Option<(PathBuf, String)>,
}

impl SourceFile {
    /// A file that was read earlier, and need not exist now.
    pub(crate) fn new(path: &Path, text: &str) -> Self {
        Self { path: path.into(), identity: path.to_owned(), text: text.to_owned() }
    }
}

fn identity_of(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The type of a node, or the tree that it calls.
pub(super) fn type_of(element: &Element) -> Option<&str> {
    let name = match element.name.as_str() {
        "Action" | "Condition" | "Control" | "Decorator" | "SubTree" | "SubTreePlus" => {
            element.attribute("ID")?
        }
        name => name,
    };
    Some(if name == GUARDED_TRANSITION && !element.children.is_empty() {
        "Transition"
    } else {
        name
    })
}

impl Library {
    /// A `draft` is a text to read in place of one file.
    pub(super) fn load(paths: &[PathBuf], draft: Option<(&Path, &str)>) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::invalid("a behaviour needs at least one file"));
        }
        let draft = draft.map(|(path, text)| (identity_of(path), text.to_owned()));
        let mut library = Self { roots: paths.to_vec(), draft, ..Self::default() };
        paths.iter().try_for_each(|path| library.read(path, &mut Vec::new()))?;
        library.draft = None;
        library.resolve_calls()
    }

    /// Reads the files again, with `xml` instead of the file at `path`.
    pub(super) fn with_draft(&self, path: &Path, xml: &str) -> Result<Self> {
        let identity = identity_of(path);
        if self.files().all(|file| identity_of(file) != identity) {
            return Err(Error::invalid("the behaviour was not read from this file").in_file(path));
        }
        Self::load(&self.roots, Some((path, xml)))
    }

    pub(super) fn from_text(xml: &str) -> Result<Self> {
        let mut library = Self { text: Some(xml.to_owned()), ..Self::default() };
        library.parse_file(xml, None, &mut Vec::new())?;
        library.resolve_calls()
    }

    /// Reads the files again; `None` if none has changed.
    pub(super) fn reread(&self) -> Result<Option<Self>> {
        let is_same =
            |file: &SourceFile| read_text(&file.path, |text| Ok(text == file.text)) == Ok(true);
        (!self.files.iter().all(is_same)).then(|| Self::load(&self.roots, None)).transpose()
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.path)
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = (Option<&Path>, &str)> {
        let files = self.files.iter().map(|file| (Some(&*file.path), file.text.as_str()));
        self.text.iter().map(|text| (None, text.as_str())).chain(files)
    }

    /// `chain` holds the indices of the files whose includes led here.
    fn read(&mut self, path: &Path, chain: &mut Vec<usize>) -> Result<()> {
        let identity = identity_of(path);
        if let Some(known) = self.files.iter().position(|file| file.identity == identity) {
            let Some(start) = chain.iter().position(|&file| file == known) else { return Ok(()) };
            let names: Vec<_> = chain[start..]
                .iter()
                .chain([&known])
                .map(|&file| self.files[file].path.display().to_string())
                .collect();
            return Err(Error::format(format!(
                "files include one another in a cycle: {}",
                names.join(" -> ")
            )));
        }
        if chain.len() == MAX_INCLUDE_DEPTH {
            return Err(Error::format(format!(
                "includes are nested more than {MAX_INCLUDE_DEPTH} deep"
            )));
        }
        let draft = self.draft.take_if(|(drafted, _)| *drafted == identity);
        let take = |text: &str| {
            chain.push(self.files.len());
            self.files.push(SourceFile { path: path.into(), identity, text: text.to_owned() });
            self.parse_file(text, Some(path.into()), chain)
        };
        match draft {
            Some((_, text)) => take(&text).map_err(|error| error.in_file(path))?,
            None => read_text(path, take)?,
        }
        chain.pop();
        Ok(())
    }

    fn parse_file(
        &mut self,
        text: &str,
        file: Option<Arc<Path>>,
        chain: &mut Vec<usize>,
    ) -> Result<()> {
        let root = parse_xml(text)?;
        let origin = Origin { file, line: root.line };
        let format = check_root(&root).map_err(|error| origin.add_location(error))?;
        if let Some(main) = root
            .attribute("main_tree_to_execute")
            .filter(|main| chain.len() < 2 && !main.is_empty())
        {
            self.main.get_or_insert((main.to_owned(), origin.clone()));
        }
        for child in root.children {
            let origin = origin.at(child.line);
            let taken = match child.name.as_str() {
                "BehaviorTree" => self.define(child, &origin, format),
                "include" => self.include(&child, &origin, chain),
                "TreeNodesModel" => {
                    self.models.extend(child.children.iter().filter_map(model));
                    Ok(())
                }
                other => Err(Error::format(unknown_name(
                    "element",
                    other,
                    ["BehaviorTree", "include", "TreeNodesModel"],
                ))),
            };
            taken.map_err(|error| origin.add_location(error))?;
        }
        Ok(())
    }

    fn include(
        &mut self,
        element: &Element,
        origin: &Origin,
        chain: &mut Vec<usize>,
    ) -> Result<()> {
        let name =
            element.attribute("path").ok_or_else(|| Error::format("<include> needs a `path`"))?;
        let unsupported = |cause: &str| Err(Error::new(ErrorKind::Unsupported, cause));
        if element.attribute("ros_pkg").is_some() {
            return unsupported(
                "ROS packages cannot be looked up; give a `path` relative to this file",
            );
        }
        let Some(file) = &origin.file else {
            return unsupported(
                "a tree that is given as text cannot include a file; load it from one",
            );
        };
        self.read(&resolve_relative(file.parent().unwrap_or(Path::new("")), name), chain)
            .map_err(Error::without_location_if_io)
    }

    fn define(&mut self, mut element: Element, origin: &Origin, format: Format) -> Result<()> {
        let (id, count) =
            (element.attribute("ID").unwrap_or_default().to_owned(), element.children.len());
        let Some(top) = element.children.pop().filter(|_| count == 1) else {
            return Err(Error::format(format!(
                "<BehaviorTree> has {count} nodes at its top, but must have one"
            )));
        };
        self.add_tree(id, top, origin.clone(), format)
    }

    /// Call [`Self::resolve_calls`] once all trees have been added.
    pub(crate) fn add_tree(
        &mut self,
        id: String,
        mut top: Element,
        origin: Origin,
        format: Format,
    ) -> Result<()> {
        if let Some(first) = self.by_id.insert(id.clone(), self.trees.len()) {
            let first = &self.trees[first].origin;
            return Err(Error::format(format!(
                "several trees have the ID `{}`; the first is at {first}",
                excerpt(&id)
            )));
        }
        top.assign_indices(0);
        self.trees.push(Definition { id, top, origin, format, is_called: false });
        Ok(())
    }

    /// The tree that an element calls, if any. A tree may be called by its bare name, unless a
    /// standard node has that name or the tree merely wraps a node of its own name.
    pub(super) fn callee(&self, element: &Element, caller: usize) -> Option<usize> {
        let name = type_of(element)?;
        let callee = *self.by_id.get(name)?;
        let is_bare_call = element.name == name
            && element.children.is_empty()
            && callee != caller
            && Control::named(name).is_none_or(|control| !control.is_standard);
        (is_bare_call || matches!(element.name.as_str(), "SubTree" | "SubTreePlus"))
            .then_some(callee)
    }

    /// Marks the trees that are called, and refuses a cycle of calls.
    pub(crate) fn resolve_calls(mut self) -> Result<Self> {
        if self.trees.is_empty() && self.models.is_empty() {
            let origin = Origin { file: self.files.first().map(|file| file.path.clone()), line: 1 };
            return Err(origin.add_location(Error::format("the file has no <BehaviorTree>")));
        }
        let is_host_node = |element: &Element, tree| {
            self.callee(element, tree).is_none() && !type_of(element).is_some_and(is_built_in)
        };
        self.has_host_nodes = (0..self.trees.len())
            .any(|tree| self.trees[tree].elements().any(|element| is_host_node(element, tree)));
        let mut calls: Vec<Vec<(usize, usize)>> = vec![Vec::new(); self.trees.len()];
        for (caller, tree) in self.trees.iter().enumerate() {
            calls[caller].extend(
                tree.elements()
                    .filter_map(|element| Some((self.callee(element, caller)?, element.line))),
            );
        }
        calls.iter().flatten().for_each(|&(callee, _)| self.trees[callee].is_called = true);
        let mut is_on_path = vec![false; calls.len()];
        for first in 0..calls.len() {
            let mut path = vec![first];
            while let Some(&caller) = path.last() {
                is_on_path[caller] = true;
                match calls[caller].pop() {
                    Some((callee, line)) if is_on_path[callee] => {
                        let cycle =
                            path.iter().skip_while(|&&tree| tree != callee).chain([&callee]);
                        let names: Vec<_> =
                            cycle.map(|&tree| excerpt(&self.trees[tree].id)).collect();
                        let error = Error::format(format!(
                            "trees call one another in a cycle: {}",
                            names.join(" -> ")
                        ));
                        return Err(self.trees[caller].origin.at(line).add_location(error));
                    }
                    Some((callee, _)) => path.push(callee),
                    None => {
                        is_on_path[caller] = false;
                        path.pop();
                    }
                }
            }
        }
        Ok(self)
    }

    pub(super) fn uncalled(&self) -> impl Iterator<Item = usize> {
        (0..self.trees.len()).filter(|&tree| !self.trees[tree].is_called)
    }

    /// The main tree: the `chosen` one, else the one that a file names, else the only uncalled tree
    /// of the first file, else the only uncalled tree of all files.
    pub(super) fn main(&self, chosen: Option<&str>) -> Result<Option<usize>> {
        let find = |id: &str| {
            let unknown = || {
                Error::format(unknown_name(
                    "main tree",
                    id,
                    self.trees.iter().map(|tree| tree.id.as_str()),
                ))
            };
            self.by_id.get(id).map(|&tree| Some(tree)).ok_or_else(unknown)
        };
        let only = |trees: Vec<usize>| (trees.len() == 1).then(|| trees[0]);
        let is_in_first =
            |&tree: &usize| self.trees[tree].origin.file.as_deref() == self.files().next();
        match (chosen, &self.main) {
            (Some(id), _) => find(id),
            (None, Some((id, origin))) => find(id).map_err(|error| origin.add_location(error)),
            (None, None) => Ok(only(self.uncalled().filter(is_in_first).collect())
                .or_else(|| only(self.uncalled().collect()))),
        }
    }

    /// As [`Self::main`], for a behaviour that is to run.
    pub(super) fn require_main(&self, chosen: Option<&str>) -> Result<usize> {
        self.main(chosen)?.ok_or_else(|| {
            let ids: Vec<_> = self.uncalled().map(|tree| excerpt(&self.trees[tree].id)).collect();
            let error = Error::format(match ids.is_empty() {
                true => "the file describes types of node, but has no <BehaviorTree>".to_owned(),
                false => format!("several trees could be the main one ({}); name one with main_tree_to_execute on <root>, or main_tree in the scene", ids.join(", ")),
            });
            self.files().take(1).fold(error, Error::in_file)
        })
    }

    /// The error for a call of a tree that is not there.
    pub(super) fn unknown_subtree(&self, id: &str) -> Error {
        Error::invalid(unknown_name("subtree", id, self.trees.iter().map(|tree| tree.id.as_str())))
    }

    /// The ports that the files declare for a type of node or a tree, with their defaults.
    pub(super) fn model(&self, name: &str) -> &[PortModel] {
        self.models.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Checks the `<root>` element, and returns the file's format.
fn check_root(root: &Element) -> Result<Format> {
    if root.name != "root" {
        return Err(Error::format(format!(
            "the outermost element is <{}>, but must be <root>",
            excerpt(&root.name)
        )));
    }
    const KNOWN: [&str; 2] = ["BTCPP_format", "main_tree_to_execute"];
    for (name, _) in root.attributes.iter().filter(|(name, _)| !KNOWN.contains(&name.as_str())) {
        if slip_for(name, KNOWN, 3).is_some() {
            return Err(Error::format(unknown_name("attribute", name, KNOWN)));
        }
    }
    match root.attribute("BTCPP_format").map(str::trim) {
        None => Ok(Format::Undeclared),
        Some("3") => Ok(Format::Three),
        Some("4") => Ok(Format::Four),
        Some(format) => Err(Error::new(
            ErrorKind::Unsupported,
            format!("BTCPP_format is {}, but must be 3 or 4", excerpt(format)),
        )),
    }
}

fn model(element: &Element) -> Option<(String, Vec<PortModel>)> {
    let ports = element.children.iter().filter(|child| child.name.ends_with("_port"));
    let port = |port: &Element| {
        Some((port.attribute("name")?.to_owned(), port.attribute("default").map(str::to_owned)))
    };
    Some((element.attribute("ID")?.to_owned(), ports.filter_map(port).collect()))
}
