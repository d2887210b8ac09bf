//! The bytes to replace for a small change to a file, in the style that the file has there.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::file::{NodeId, TreeFile};

const BLANKS: [char; 2] = [' ', '\t'];

/// A range of bytes, and the text that replaces it.
pub(super) type Splice = (Range<usize>, String);

/// Where a node goes, by the index of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    /// Just before that node, as its sibling.
    Before(usize),
    /// Just after that node, as its sibling.
    After(usize),
    /// Into that node, as its last child.
    Into(usize),
}

impl Spot {
    pub(super) fn index(self) -> usize {
        let (Self::Before(index) | Self::After(index) | Self::Into(index)) = self;
        index
    }

    pub(super) fn at(self, index: usize) -> Self {
        match self {
            Self::Before(_) => Self::Before(index),
            Self::After(_) => Self::After(index),
            Self::Into(_) => Self::Into(index),
        }
    }
}

/// Elements to insert into a file.
#[derive(Clone, Debug)]
pub struct Fragment {
    /// The lines, less the first line's indentation. A line break inside a value or a comment does
    /// not start a new line.
    pub(super) lines: Vec<String>,
    pub(super) ids: Vec<NodeId>,
}

impl Fragment {
    /// Reads one or more nodes, such as those on the clipboard.
    pub fn parse(xml: &str) -> Result<Self> {
        let file = TreeFile::parse(&format!("<nodes>\n{}\n</nodes>", xml.replace("\r\n", "\n")));
        let Some(file) = file.ok().filter(|file| file.elements.len() > 1) else {
            anyhow::bail!("that text is not the XML of a node");
        };
        let is_node = |tag: &str| !matches!(tag, "root" | "BehaviorTree" | "TreeNodesModel");
        ensure!(
            file.elements.iter().all(|element| is_node(&element.tag)),
            "that is a whole tree; paste it in the XML view, or copy only its nodes"
        );
        let content = file.elements[0].content.clone().unwrap_or_default();
        let inside = &file.text[content.clone()];
        let start = content.end - inside.trim_start().len();
        Ok(file.fragment(start..start + inside.trim().len(), 1..file.elements.len()))
    }

    /// The id of its first element.
    pub fn id(&self) -> NodeId {
        self.ids[0]
    }

    /// The fragment's text, for insertion on a line that has this `indent`.
    pub fn text(&self, indent: &str) -> String {
        let mut text = self.lines[0].clone();
        for line in &self.lines[1..] {
            text.extend(["\n", if line.is_empty() { "" } else { indent }, line]);
        }
        text
    }
}

impl TreeFile {
    /// The file after `splices`, which do not overlap. `ids` are those of the elements that it then has.
    pub(super) fn spliced(&self, mut splices: Vec<Splice>, ids: &[NodeId]) -> Result<Self> {
        splices.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        for (bytes, new) in &splices {
            text.extend([&self.text[done..bytes.start], new]);
            done = bytes.end;
        }
        let mut file = Self::parse(&(text + &self.text[done..]))?;
        file.set_ids(ids);
        Ok(file)
    }

    fn line_start(&self, byte: usize) -> usize {
        self.text[..byte].rfind('\n').map_or(0, |at| at + 1)
    }

    /// The blanks at the start of the line that has this byte.
    pub(super) fn indent_at(&self, byte: usize) -> &str {
        let line = &self.text[self.line_start(byte)..byte];
        &line[..line.len() - line.trim_start_matches(BLANKS).len()]
    }

    pub(super) fn starts_line(&self, byte: usize) -> bool {
        self.text[..byte].trim_end_matches(BLANKS).ends_with('\n')
    }

    fn after_blanks(&self, byte: usize) -> usize {
        self.text.len() - self.text[byte..].trim_start_matches(BLANKS).len()
    }

    /// The file's indentation per level, as found at an element, or else at its nearest ancestor,
    /// or else anywhere.
    pub(super) fn indent_step(&self, index: usize) -> &str {
        let step = |index: usize| {
            let element = &self.elements[index];
            let parent = Some(&self.elements[element.parent?])
                .filter(|_| self.starts_line(element.span.start))?;
            let added =
                self.indent_at(element.span.start).strip_prefix(self.indent_at(parent.span.start));
            added.filter(|added| !added.is_empty())
        };
        self.lineage(index).chain(0..self.elements.len()).find_map(step).unwrap_or("  ")
    }

    /// The bytes of an element with its comments: those on the lines right above it, and one that ends its line.
    pub(super) fn extent(&self, index: usize) -> Range<usize> {
        let Range { mut start, mut end } = self.elements[index].span;
        if !self.starts_line(start) {
            return start..end;
        }
        let earlier = self.comments.partition_point(|comment| comment.end <= start);
        for comment in self.comments[..earlier].iter().rev() {
            if self.text[comment.end..start].trim_matches(BLANKS) != "\n"
                || !self.starts_line(comment.start)
            {
                break;
            }
            start = comment.start;
        }
        if let Ok(next) =
            self.comments.binary_search_by_key(&self.after_blanks(end), |comment| comment.start)
        {
            end = self.comments[next].end;
        }
        start..end
    }

    /// The fragment for a range of `bytes`, which holds these `elements`.
    pub(super) fn fragment(&self, bytes: Range<usize>, elements: Range<usize>) -> Fragment {
        let (indent, mut lines, mut from) = (self.indent_at(bytes.start), Vec::new(), bytes.start);
        let breaks = self.text[bytes.clone()].match_indices('\n').map(|(at, _)| bytes.start + at);
        let parts_lines = |at: &usize| {
            let next = self.verbatim.partition_point(|kept| kept.end <= *at);
            self.verbatim.get(next).is_none_or(|kept| !kept.contains(at))
        };
        for to in breaks.filter(parts_lines).chain([bytes.end]) {
            let line = &self.text[from..to];
            let shared =
                line.bytes().zip(indent.bytes()).take_while(|(own, other)| own == other).count();
            lines.push(line[shared..].to_owned());
            from = to + 1;
        }
        Fragment { lines, ids: self.elements[elements].iter().map(|element| element.id).collect() }
    }

    /// Takes out some bytes, and their lines if nothing else is on those.
    pub(super) fn removal(&self, bytes: Range<usize>) -> Splice {
        let next = self.after_blanks(bytes.end);
        let gone = match (self.starts_line(bytes.start), self.text[next..].starts_with('\n')) {
            (true, true) => self.line_start(bytes.start)..next + 1,
            (true, false) => bytes.start..next,
            (false, _) => bytes,
        };
        (gone, String::new())
    }

    /// Puts a fragment at a spot: on lines of its own, unless its sibling shares a line too.
    pub(super) fn insertion(&self, spot: Spot, fragment: &Fragment) -> Splice {
        let (element, extent) = (&self.elements[spot.index()], self.extent(spot.index()));
        let (indent, has_line) =
            (self.indent_at(element.span.start), self.starts_line(extent.start));
        let at = |byte: usize, text: String| (byte..byte, text);
        match (spot, element.children.last()) {
            (Spot::Before(_), _) if has_line => {
                at(extent.start, format!("{}\n{indent}", fragment.text(indent)))
            }
            (Spot::Before(_), _) => at(extent.start, fragment.text(indent)),
            (Spot::After(_), _) if has_line => {
                at(self.after_blanks(extent.end), format!("\n{indent}{}", fragment.text(indent)))
            }
            (Spot::After(_), _) => at(extent.end, fragment.text(indent)),
            (Spot::Into(_), Some(&last)) => self.insertion(Spot::After(last), fragment),
            (Spot::Into(index), None) => {
                let inner = format!("{indent}{}", self.indent_step(index));
                let lines = format!("{inner}{}\n", fragment.text(&inner));
                match &element.content {
                    Some(content) if self.starts_line(content.end) => {
                        at(self.line_start(content.end), lines)
                    }
                    Some(content) => at(content.end, format!("\n{lines}{indent}")),
                    None => {
                        let slash = self.text[..element.span.end - "/>".len()]
                            .trim_end_matches(BLANKS)
                            .len();
                        (slash..element.span.end, format!(">\n{lines}{indent}</{}>", element.tag))
                    }
                }
            }
        }
    }

    /// Gives an element another name, in both its tags.
    pub(super) fn retagging(&self, index: usize, tag: &str) -> Vec<Splice> {
        let element = &self.elements[index];
        let closing = element.content.as_ref().map(|content| content.end + "</".len());
        let names = [element.span.start + 1].into_iter().chain(closing);
        names.map(|start| (start..start + element.tag.len(), tag.to_owned())).collect()
    }

    /// Sets an attribute, or removes it; `None` if it is that way already.
    pub(super) fn setting(&self, index: usize, name: &str, value: Option<&str>) -> Option<Splice> {
        let element = &self.elements[index];
        let old = element.attributes.iter().find(|attribute| attribute.name == name);
        let gap_before = |byte: usize| self.text[..byte].trim_end().len()..byte;
        let model = old.or(element.attributes.last());
        let quote = model.map_or("\"", |model| &self.text[model.raw.end..=model.raw.end]);
        match (old, value) {
            (None, None) => None,
            (Some(old), Some(value)) if old.value == value => None,
            (Some(old), Some(value)) => {
                Some((old.raw.clone(), escaped(value, quote, &self.text[old.raw.clone()])))
            }
            (Some(old), None) => {
                let end = old.raw.end + 1;
                // The next attribute may follow without a space of its own.
                let is_gap_needed = !self.text[end..]
                    .starts_with(|next: char| next.is_whitespace() || "/>".contains(next));
                Some((
                    if is_gap_needed { old.start } else { gap_before(old.start).start }..end,
                    String::new(),
                ))
            }
            (None, Some(value)) => {
                let end = model
                    .map_or(element.span.start + 1 + element.tag.len(), |last| last.raw.end + 1);
                let gap = model
                    .map(|last| &self.text[gap_before(last.start)])
                    .filter(|gap| gap.contains('\n'));
                let text = format!(
                    "{}{name}={quote}{}{quote}",
                    gap.unwrap_or(" "),
                    escaped(value, quote, "")
                );
                Some((end..end, text))
            }
        }
    }
}

/// A value as it goes between these quotes. Where XML leaves a choice, it is spelt as the `old` one was.
pub(super) fn escaped(value: &str, quote: &str, old: &str) -> String {
    let mut raw = value.replace('&', "&amp;").replace('<', "&lt;").replace('\r', "&#13;");
    raw = raw.replace(quote, if quote == "'" { "&apos;" } else { "&quot;" });
    if old.contains("&gt;") {
        raw = raw.replace('>', "&gt;");
    }
    if old.contains('\n') { raw } else { raw.replace('\n', "&#10;") }
}
