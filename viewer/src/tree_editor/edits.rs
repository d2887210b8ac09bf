//! The edits of a file's nodes and trees. Elements are named by their index, and keep their ids.

use anyhow::{Context, Result, ensure};

use super::file::{NodeId, TreeFile, is_role};
use super::splices::{Fragment, Splice, Spot, escaped};

const MAIN: &str = "main_tree_to_execute";

/// A node's tag and `ID` attribute, which together give its type.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    tag: String,
    id: Option<String>,
}

impl Head {
    /// The head of a node of this type.
    pub fn of_type(name: &str) -> Self {
        match is_name(name) && !is_role(name) {
            true => Self { tag: name.to_owned(), id: None },
            false => Self { tag: "Action".to_owned(), id: Some(name.to_owned()) },
        }
    }

    /// The head of a call of a tree.
    pub fn of_call(tree: &str) -> Self {
        Self { tag: "SubTree".to_owned(), id: Some(tree.to_owned()) }
    }

    fn opening(&self) -> String {
        let id = self.id.as_ref().map(|id| format!(" ID=\"{}\"", escaped(id, "\"", "")));
        format!("<{}{}", self.tag, id.unwrap_or_default())
    }

    /// A new node without children.
    pub fn node(&self) -> Fragment {
        Fragment { lines: vec![self.opening() + "/>"], ids: vec![NodeId::fresh()] }
    }

    /// A new node that holds `inner`, which is indented by one `step`.
    fn around(&self, inner: &Fragment, step: &str) -> Fragment {
        let indented = inner
            .lines
            .iter()
            .map(|line| if line.is_empty() { String::new() } else { format!("{step}{line}") });
        Fragment {
            lines: [self.opening() + ">"]
                .into_iter()
                .chain(indented)
                .chain([format!("</{}>", self.tag)])
                .collect(),
            ids: [&[NodeId::fresh()], &inner.ids[..]].concat(),
        }
    }
}

/// Whether `text` can be the name of an element or an attribute.
fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.chars().all(|letter| letter.is_alphanumeric() || "_-.:".contains(letter))
}

impl TreeFile {
    fn changed(&self, splices: impl IntoIterator<Item = Splice>) -> Result<Self> {
        self.spliced(splices.into_iter().collect(), &self.ids())
    }

    /// The file with an attribute set, or with `None` removed.
    pub fn with_attribute(&self, index: usize, name: &str, value: Option<&str>) -> Result<Self> {
        ensure!(
            is_name(name) || self.elements[index].attribute(name).is_some(),
            "`{name}` cannot be the name of an attribute; begin with a letter, and use no spaces"
        );
        self.changed(self.setting(index, name, value))
    }

    /// The file with another type for a node, which keeps its children and attributes.
    pub fn with_type(&self, index: usize, head: &Head) -> Result<Self> {
        let mut splices = self.retagging(index, &head.tag);
        if head.id.is_some() || self.elements[index].is_named_by_id() {
            splices.extend(self.setting(index, "ID", head.id.as_deref()));
        }
        self.changed(splices)
    }

    /// The file with new nodes at `spot`.
    pub fn with_inserted(&self, spot: Spot, fragment: &Fragment) -> Result<Self> {
        let first = match spot {
            Spot::Before(index) => index,
            Spot::After(index) | Spot::Into(index) => self.elements[index].end,
        };
        let mut ids = self.ids();
        ids.splice(first..first, fragment.ids.iter().copied());
        self.spliced(vec![self.insertion(spot, fragment)], &ids)
    }

    /// A copy of a node and all below it, with new ids.
    pub fn copy(&self, index: usize) -> Fragment {
        let mut copy =
            self.fragment(self.elements[index].span.clone(), index..self.elements[index].end);
        copy.ids.fill_with(NodeId::fresh);
        copy
    }

    /// The file without a node and all below it. The comments beside the node stay.
    pub fn without(&self, index: usize) -> Result<Self> {
        self.cut(index, self.removal(self.elements[index].span.clone()))
    }

    fn cut(&self, index: usize, removal: Splice) -> Result<Self> {
        let mut ids = self.ids();
        ids.drain(index..self.elements[index].end);
        self.spliced(vec![removal], &ids)
    }

    /// The file with a node, all below it and its comments moved to another spot.
    pub fn with_moved(&self, index: usize, spot: Spot) -> Result<Self> {
        let (moved, extent, target) =
            (index..self.elements[index].end, self.extent(index), spot.index());
        ensure!(target < self.elements.len(), "the place to move it to is gone");
        ensure!(!moved.contains(&target), "a node cannot go inside itself");
        let spot = spot.at(if target > index { target - moved.len() } else { target });
        self.cut(index, self.removal(extent.clone()))?
            .with_inserted(spot, &self.fragment(extent, moved))
    }

    /// The file with a new parent for a node. The parent gets the node's index.
    pub fn with_wrapped(&self, index: usize, head: &Head) -> Result<Self> {
        let extent = self.extent(index);
        let inner = self.fragment(extent.clone(), index..self.elements[index].end);
        let (outer, indent) =
            (head.around(&inner, self.indent_step(index)), self.indent_at(extent.start));
        let text = match self.starts_line(extent.start) {
            true => outer.text(indent),
            false => format!("{}>{}</{}>", head.opening(), inner.text(indent), head.tag),
        };
        let mut ids = self.ids();
        ids.insert(index, outer.id());
        self.spliced(vec![(extent, text)], &ids)
    }

    /// The file with a node replaced by its content.
    pub fn with_unwrapped(&self, index: usize) -> Result<Self> {
        let element = &self.elements[index];
        let content = element.content.clone().filter(|_| !element.children.is_empty());
        let content = content.context("it has no children to take its place")?;
        let start = content.end - self.text[content.clone()].trim_start().len();
        let inner =
            self.fragment(start..start + self.text[content].trim().len(), index + 1..element.end);
        let mut ids = self.ids();
        ids.remove(index);
        self.spliced(
            vec![(element.span.clone(), inner.text(self.indent_at(element.span.start)))],
            &ids,
        )
    }

    /// The name of the main tree, if the file gives one.
    pub fn main(&self) -> Option<&str> {
        self.elements.first()?.attribute(MAIN).filter(|name| !name.is_empty())
    }

    /// The file with this tree as its main tree.
    pub fn with_main(&self, name: &str) -> Result<Self> {
        ensure!(!name.is_empty(), "give the tree a name first");
        self.with_attribute(0, MAIN, Some(name))
    }

    fn check_free(&self, name: &str) -> Result<()> {
        ensure!(!name.trim().is_empty(), "a tree needs a name");
        ensure!(self.tree_named(name).is_none(), "there is a tree `{name}` already");
        Ok(())
    }

    /// The file with one more tree, which does nothing yet.
    pub fn with_tree(&self, name: &str) -> Result<Self> {
        self.check_free(name)?;
        let last = self.trees().last();
        let step = self.indent_step(last.unwrap_or(0));
        let nodes = Head::of_type("Sequence").around(&Head::of_type("AlwaysSuccess").node(), step);
        let tree =
            Head { tag: "BehaviorTree".to_owned(), id: Some(name.to_owned()) }.around(&nodes, step);
        self.with_inserted(last.map_or(Spot::Into(0), Spot::After), &tree)
    }

    /// The file without a tree. The tree's calls stay, for the user to replace.
    pub fn without_tree(&self, tree: usize) -> Result<Self> {
        let (was_main, file) =
            (self.main() == Some(self.elements[tree].node_type()), self.without(tree)?);
        if was_main { file.with_attribute(0, MAIN, None) } else { Ok(file) }
    }

    /// The file with another `ID` for a tree, also in its calls, its model and the choice of the
    /// main tree. `is_type` says which names are types of node, whose bare tags are left alone.
    pub fn with_tree_renamed(
        &self,
        tree: usize,
        name: &str,
        is_type: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        self.check_free(name)?;
        let (old, mut splices) = (self.elements[tree].node_type(), Vec::new());
        splices.extend(self.setting(tree, "ID", Some(name)));
        splices.extend(self.setting(0, MAIN, Some(name)).filter(|_| self.main() == Some(old)));
        for index in self.nodes().filter(|&index| self.elements[index].node_type() == old) {
            let element = &self.elements[index];
            let is_outside = !(tree..self.elements[tree].end).contains(&index);
            if element.is_call() {
                splices.extend(self.setting(index, "ID", Some(name)));
            } else if element.tag == old
                && element.children.is_empty()
                && is_outside
                && !is_type(old)
            {
                // A bare tag stays bare, since in format 3 a <SubTree> reads its ports differently.
                ensure!(
                    is_name(name) && !is_type(name),
                    "line {} calls the tree by a bare tag, which `{name}` cannot be",
                    element.line
                );
                splices.extend(self.retagging(index, name));
            }
        }
        let is_its_model = |&model: &usize| {
            self.elements[model].is_call() && self.elements[model].node_type() == old
        };
        splices.extend(
            self.models()
                .filter(is_its_model)
                .filter_map(|model| self.setting(model, "ID", Some(name))),
        );
        self.changed(splices)
    }
}
