//! A tree's file as elements that know where in the text they are. It accepts what the engine's reader does.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, anyhow, bail, ensure};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use throng_io::{MAX_XML_DEPTH, unescape_leniently};

/// Names an element for as long as it lives, however it is moved or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u64);

impl NodeId {
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One `name="value"`.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// As written.
    pub name: String,
    /// With its entities resolved.
    pub value: String,
    /// The byte at which its name begins.
    pub(super) start: usize,
    /// The bytes between its quotes.
    pub(super) raw: Range<usize>,
}

/// One element of a [`TreeFile`], in which others are named by their index.
#[derive(Clone, Debug)]
pub struct Element {
    /// It outlasts edits, which an index does not.
    pub id: NodeId,
    /// The name in its tags.
    pub tag: String,
    /// In the order of writing.
    pub attributes: Vec<Attribute>,
    /// `None` for the outermost.
    pub parent: Option<usize>,
    /// In the order of writing.
    pub children: Vec<usize>,
    /// The index after those of all below it.
    pub end: usize,
    /// That of its `<`, counted from 1.
    pub line: usize,
    /// The bytes from its first `<` to its last `>`.
    pub(super) span: Range<usize>,
    /// The bytes between its tags; `None` if it has only one.
    pub(super) content: Option<Range<usize>>,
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

    /// Whether its `ID` says what it is, and its tag only of which kind.
    pub(super) fn is_named_by_id(&self) -> bool {
        self.is_call() || self.is_tree() || is_role(&self.tag)
    }

    /// Its type of node, or the `ID` of the tree that it is or calls.
    pub fn node_type(&self) -> &str {
        if self.is_named_by_id() { self.attribute("ID").unwrap_or_default() } else { &self.tag }
    }
}

/// Whether a tag is one of those that leave the type of a node to its `ID`.
pub(super) fn is_role(tag: &str) -> bool {
    matches!(tag, "Action" | "Condition" | "Control" | "Decorator")
}

/// A text and its elements. Each edit makes a new one, and changes no byte that it need not.
#[derive(Clone, Debug, Default)]
pub struct TreeFile {
    pub(super) text: String,
    pub(super) elements: Vec<Element>,
    pub(super) comments: Vec<Range<usize>>,
    /// Comments, values and character data, in order. Their lines are never indented anew.
    pub(super) verbatim: Vec<Range<usize>>,
}

impl TreeFile {
    /// An error names the line.
    pub fn parse(text: &str) -> Result<Self> {
        let mut file = Self { text: text.to_owned(), ..Self::default() };
        let body = text.trim_start_matches('\u{feff}');
        let (mut reader, skipped) = (Reader::from_str(body), text.len() - body.len());
        let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line_at = |byte: usize| 1 + breaks.partition_point(|&at| at < byte);
        let mut open: Vec<usize> = Vec::new();
        loop {
            let start = skipped + reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|cause| {
                let line = line_at(skipped + reader.error_position() as usize);
                anyhow!("line {line}: malformed XML: {cause}")
            })?;
            let (span, line) = (start..skipped + reader.buffer_position() as usize, line_at(start));
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    ensure!(
                        open.len() < MAX_XML_DEPTH,
                        "line {line}: elements are nested more than {MAX_XML_DEPTH} deep"
                    );
                    file.push(tag, span, line, open.last().copied())?;
                    if matches!(event, Event::Start(_)) {
                        open.push(file.elements.len() - 1);
                    }
                }
                Event::End(_) => {
                    let (Some(index), end) = (open.pop(), file.elements.len()) else { continue };
                    let closed = &mut file.elements[index];
                    closed.content = Some(closed.span.end..span.start);
                    (closed.span.end, closed.end) = (span.end, end);
                }
                Event::Comment(_) => {
                    file.comments.push(span.clone());
                    file.verbatim.push(span);
                }
                Event::CData(_) => file.verbatim.push(span),
                Event::Eof => break,
                _ => {}
            }
        }
        if let Some(Element { line, tag, .. }) = open.pop().map(|index| &file.elements[index]) {
            bail!("line {line}: malformed XML: <{tag}> is never closed");
        }
        ensure!(
            !file.elements.is_empty(),
            "there is no element; a file of trees begins with <root>"
        );
        Ok(file)
    }

    fn push(
        &mut self,
        tag: &BytesStart<'_>,
        span: Range<usize>,
        line: usize,
        parent: Option<usize>,
    ) -> Result<()> {
        let (index, name) = (self.elements.len(), tag.name().0);
        ensure!(
            parent.is_some() || index == 0,
            "line {line}: malformed XML: <{name}> is outside the root element"
        );
        // The reader lends out slices of the text, and the tag's name comes right after the `<`.
        let byte_of = |part: &str| span.start + 1 + (part.as_ptr().addr() - name.as_ptr().addr());
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute =
                attribute.map_err(|cause| anyhow!("line {line}: malformed XML: {cause}"))?;
            let raw = byte_of(&attribute.value)..byte_of(&attribute.value) + attribute.value.len();
            self.verbatim.push(raw.clone());
            attributes.push(Attribute {
                name: attribute.key.0.to_owned(),
                value: unescape_leniently(&attribute.value),
                start: byte_of(attribute.key.0),
                raw,
            });
        }
        if let Some(parent) = parent {
            self.elements[parent].children.push(index);
        }
        self.elements.push(Element {
            id: NodeId::fresh(),
            tag: name.to_owned(),
            attributes,
            parent,
            children: Vec::new(),
            end: index + 1,
            line,
            span,
            content: None,
        });
        Ok(())
    }

    /// Every byte that it was read from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// All of them, in the order in which they begin.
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

    /// An element, and then each above it.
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
