//! The elements of a behaviour tree, nested so that the compiler can move and rewrite them.

use std::iter::successors;
use std::mem::take;

use quick_xml::escape::partial_escape;
use throng_io::{XmlDocument, XmlElement, excerpt};

use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub(crate) name: String,
    pub(crate) attributes: Vec<(String, String)>,
    pub(crate) children: Vec<Element>,
    pub(crate) line: usize,
    /// The element's index in its tree in document order; `None` for an element that the compiler
    /// makes up.
    pub(crate) index: Option<usize>,
}

impl Element {
    pub(crate) fn new(name: &str, attributes: &[(&str, &str)], line: usize) -> Self {
        let attributes =
            attributes.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        Self { name: name.to_owned(), attributes, children: Vec::new(), line, index: None }
    }

    /// Numbers this element and its descendants in document order from `first`. Returns the next
    /// free index.
    pub(crate) fn assign_indices(&mut self, first: usize) -> usize {
        self.index = Some(first);
        self.children.iter_mut().fold(first + 1, |next, child| child.assign_indices(next))
    }

    /// Appends the XML of this element and its descendants, indented for `depth`.
    pub(crate) fn write(&self, depth: usize, out: &mut String) {
        let indent = "  ".repeat(depth);
        *out += &format!("{indent}<{}", self.name);
        for (name, text) in &self.attributes {
            *out += &format!(" {name}=\"{}\"", escaped(text));
        }
        if self.children.is_empty() {
            return *out += "/>\n";
        }
        *out += ">\n";
        self.children.iter().for_each(|child| child.write(depth + 1, out));
        *out += &format!("{indent}</{}>\n", self.name);
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

/// Escapes the value of an attribute. XML cannot hold control characters other than tabs and line
/// ends, so they become U+FFFD.
fn escaped(text: &str) -> String {
    let text = partial_escape(text).replace('"', "&quot;");
    let text = text.replace('\n', "&#10;").replace('\t', "&#9;").replace('\r', "&#13;");
    text.replace(|letter| matches!(letter, ..' ' | '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}

/// Parses a document and returns its root element. Text and comments are dropped.
pub(crate) fn parse_xml(text: &str) -> Result<Element> {
    let XmlDocument { mut elements, texts, .. } = XmlDocument::parse(text).map_err(Error::parse)?;
    // A node that has lost its `<` is text to XML, and would vanish from its tree.
    for stray in texts {
        let words = text[stray.span].trim();
        let mut ancestors = successors(Some(stray.parent), |&index| elements[index].parent);
        if words.contains("/>") && ancestors.any(|index| elements[index].tag == "BehaviorTree") {
            let cause =
                format!("`{}` stands between the elements; is its `<` missing?", excerpt(words));
            return Err(Error::format(cause).at_line(stray.line));
        }
    }
    Ok(take_subtree(&mut elements, 0))
}

fn take_subtree(elements: &mut [XmlElement], index: usize) -> Element {
    let XmlElement { tag, attributes, children, line, .. } = &mut elements[index];
    Element {
        name: take(tag),
        attributes: take(attributes).into_iter().map(|pair| (pair.name, pair.value)).collect(),
        line: *line,
        children: take(children).into_iter().map(|child| take_subtree(elements, child)).collect(),
        index: None,
    }
}
