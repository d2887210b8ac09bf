//! XML as a tree of elements that know their lines.

use quick_xml::Reader;
use quick_xml::escape::partial_escape;
use quick_xml::events::{BytesStart, Event};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use throng_io::{MAX_XML_DEPTH, excerpt, unescape_leniently};

use super::text::Lines;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub(crate) name: String,
    pub(crate) attributes: Vec<(String, String)>,
    pub(crate) children: Vec<Element>,
    pub(crate) line: usize,
    /// Its place in the order of writing, once [`Self::number`] has given it one.
    pub(crate) place: Option<usize>,
}

/// An element in a save. Its children follow it in one list, since trees nest deeper than a reader of saves does.
#[derive(Serialize, Deserialize)]
struct Listed {
    name: String,
    attributes: Vec<(String, String)>,
    children: usize,
    line: usize,
}

impl Serialize for Element {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut open = vec![self];
        let all = std::iter::from_fn(|| {
            open.pop().inspect(|element| open.extend(element.children.iter().rev()))
        });
        let list = |Self { name, attributes, children, line, .. }: &Self| Listed {
            name: name.clone(),
            attributes: attributes.clone(),
            children: children.len(),
            line: *line,
        };
        all.map(list).collect::<Vec<_>>().serialize(out)
    }
}

impl<'de> Deserialize<'de> for Element {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut done: Vec<Self> = Vec::new();
        for (place, Listed { name, attributes, children, line }) in
            Vec::deserialize(input)?.into_iter().enumerate().rev()
        {
            let children = done.drain(done.len().saturating_sub(children)..).rev().collect();
            done.push(Self { name, attributes, children, line, place: Some(place) });
        }
        done.pop().ok_or_else(|| serde::de::Error::custom("a tree has no nodes"))
    }
}

impl Element {
    pub(crate) fn new(name: &str, attributes: &[(&str, &str)], line: usize) -> Self {
        let attributes =
            attributes.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        Self { name: name.to_owned(), attributes, children: Vec::new(), line, place: None }
    }

    /// Gives it the place `first`, and all below it the next ones. Returns the place after those.
    pub(crate) fn number(&mut self, first: usize) -> usize {
        self.place = Some(first);
        self.children.iter_mut().fold(first + 1, |next, child| child.number(next))
    }

    /// Appends it and all below it, indented for its `depth`.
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

/// As the value of an attribute. XML has no way to write the other control characters.
fn escaped(text: &str) -> String {
    let text = partial_escape(text).replace('"', "&quot;");
    let text = text.replace('\n', "&#10;").replace('\t', "&#9;").replace('\r', "&#13;");
    text.replace(|letter| matches!(letter, ..' ' | '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::format(format!("malformed XML: {cause}"))
}

/// The outermost element. Text and comments are dropped.
pub(crate) fn parse_xml(text: &str) -> Result<Element> {
    let (mut reader, lines) = (Reader::from_str(text), Lines::of(text));
    let (mut open, mut root): (Vec<Element>, _) = (Vec::new(), None);
    let mut stray = None;
    loop {
        let line = lines.at(reader.buffer_position() as usize);
        let event = reader.read_event();
        let closed = match event
            .map_err(|cause| malformed(cause).at_line(lines.at(reader.error_position() as usize)))?
        {
            Event::Start(_) | Event::Empty(_) if open.len() == MAX_XML_DEPTH => {
                return Err(Error::format(format!(
                    "elements are nested more than {MAX_XML_DEPTH} deep"
                ))
                .at_line(line));
            }
            Event::Start(tag) => {
                open.push(element(&tag, line)?);
                None
            }
            Event::Empty(tag) => Some(element(&tag, line)?),
            Event::End(_) => open.pop(),
            Event::Eof => break,
            Event::Text(text)
                if text.contains("/>") && open.iter().any(|above| above.name == "BehaviorTree") =>
            {
                stray.get_or_insert((excerpt(text.trim()), line));
                None
            }
            _ => None,
        };
        match (closed, open.last_mut()) {
            (Some(child), Some(parent)) => parent.children.push(child),
            (Some(second), None) if root.is_some() => {
                return Err(malformed(format_args!(
                    "<{}> is outside the root element",
                    second.name
                ))
                .at_line(second.line));
            }
            (Some(first), None) => root = Some(first),
            (None, _) => {}
        }
    }
    if let Some(unclosed) = open.pop() {
        return Err(
            malformed(format_args!("<{}> is never closed", unclosed.name)).at_line(unclosed.line)
        );
    }
    if let Some((text, line)) = stray {
        return Err(Error::format(format!(
            "`{text}` stands between the elements; is its `<` missing?"
        ))
        .at_line(line));
    }
    root.ok_or_else(|| malformed(format_args!("there is no element in `{}`", excerpt(text.trim()))))
}

fn element(tag: &BytesStart<'_>, line: usize) -> Result<Element> {
    let attributes = tag.attributes().map(|attribute| {
        let attribute = attribute.map_err(malformed)?;
        Ok((attribute.key.0.to_owned(), unescape_leniently(&attribute.value)))
    });
    let attributes = attributes.collect::<Result<_>>().map_err(|error| error.at_line(line))?;
    Ok(Element {
        name: tag.name().0.to_owned(),
        attributes,
        children: Vec::new(),
        line,
        place: None,
    })
}
