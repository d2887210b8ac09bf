//! A file of trees: its text, and its elements with ids that outlast edits.

use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use throng_io::{XmlDocument, XmlElement, unescape_leniently};

/// Names an element for as long as it lives, however it is moved or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u64);

impl NodeId {
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One element of a [`TreeFile`]. It dereferences to what the XML reader found.
#[derive(Clone, Debug)]
pub struct Element {
    /// Stays the same through edits, unlike the element's index.
    pub id: NodeId,
    xml: XmlElement,
}

impl Deref for Element {
    type Target = XmlElement;

    fn deref(&self) -> &XmlElement {
        &self.xml
    }
}

impl Element {
    /// The value of an attribute.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|known| known.name == name).map(|known| known.value.as_str())
    }

    /// Whether its tag says that it runs another tree.
    pub fn is_call(&self) -> bool {
        matches!(self.tag.as_str(), "SubTree" | "SubTreePlus")
    }

    /// Whether it is a `<BehaviorTree>` of the file.
    pub fn is_tree(&self) -> bool {
        self.parent == Some(0) && self.tag == "BehaviorTree"
    }

    /// Whether its `ID` attribute gives its type, as in `<Action ID="Walk"/>`.
    pub(super) fn is_named_by_id(&self) -> bool {
        self.is_call() || self.is_tree() || is_role(&self.tag)
    }

    /// Its type of node, or the `ID` of the tree that it is or calls.
    pub fn node_type(&self) -> &str {
        if self.is_named_by_id() { self.attribute("ID").unwrap_or_default() } else { &self.tag }
    }
}

/// Whether a tag gives only a node's category, and leaves its type to the `ID` attribute.
pub(super) fn is_role(tag: &str) -> bool {
    matches!(tag, "Action" | "Condition" | "Control" | "Decorator")
}

/// A text and its elements. Each edit makes a new `TreeFile`, and changes as few bytes as it can.
#[derive(Clone, Debug, Default)]
pub struct TreeFile {
    pub(super) text: String,
    pub(super) elements: Vec<Element>,
    pub(super) comments: Vec<Range<usize>>,
    /// The bytes of comments, attribute values and CDATA, in order. Edits never re-indent their lines.
    pub(super) verbatim: Vec<Range<usize>>,
}

impl TreeFile {
    /// Reads the XML. An error names the line.
    pub fn parse(text: &str) -> Result<Self> {
        let XmlDocument { elements, comments, cdata, .. } = XmlDocument::parse(text)?;
        let values = elements.iter().flat_map(|xml| &xml.attributes).map(|value| value.raw.clone());
        let mut verbatim: Vec<_> = values.chain(comments.iter().cloned()).chain(cdata).collect();
        verbatim.sort_by_key(|bytes| bytes.start);
        let elements = elements.into_iter().map(|xml| Element { id: NodeId::fresh(), xml });
        Ok(Self { text: text.to_owned(), elements: elements.collect(), comments, verbatim })
    }

    /// The text that it was read from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// All elements, in document order.
    pub fn elements(&self) -> &[Element] {
        &self.elements
    }

    /// The index of an element.
    pub fn find(&self, id: NodeId) -> Option<usize> {
        self.elements.iter().position(|element| element.id == id)
    }

    /// The index of each `<BehaviorTree>`.
    pub fn trees(&self) -> impl Iterator<Item = usize> {
        self.sections("BehaviorTree")
    }

    /// The index of the tree with this `ID`.
    pub fn tree_named(&self, name: &str) -> Option<usize> {
        self.trees().find(|&tree| self.elements[tree].node_type() == name)
    }

    /// The index of each node of each tree.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.trees().flat_map(|tree| tree + 1..self.elements[tree].end)
    }

    /// The index of each type of node that a `<TreeNodesModel>` describes.
    pub(super) fn models(&self) -> impl Iterator<Item = usize> {
        self.sections("TreeNodesModel")
            .flat_map(|model| self.elements[model].children.iter().copied())
    }

    fn sections(&self, tag: &'static str) -> impl Iterator<Item = usize> {
        let all = self.elements.first().into_iter().flat_map(|root| &root.children);
        all.copied().filter(move |&index| self.elements[index].tag == tag)
    }

    /// The index of an element, and then those of its ancestors.
    pub(super) fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&below| self.elements[below].parent)
    }

    /// The words between an element's tags, on one line.
    pub(super) fn words_in(&self, element: &Element) -> String {
        let raw = element.content.clone().map_or("", |content| &self.text[content]);
        let bare = raw.replace("<![CDATA[", "").replace("]]>", "");
        unescape_leniently(&bare).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub(super) fn ids(&self) -> Vec<NodeId> {
        self.elements.iter().map(|element| element.id).collect()
    }

    pub(super) fn set_ids(&mut self, ids: &[NodeId]) {
        self.elements.iter_mut().zip(ids).for_each(|(element, &id)| element.id = id);
    }
}
