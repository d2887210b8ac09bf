//! The XML reader of behaviour trees. It keeps the line and the bytes of every part, so that the engine can
//! place an error and the editor can change a file without rewriting the rest.

use std::fmt::Display;
use std::ops::Range;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::{Lines, ParseError, excerpt};

/// The deepest nesting of elements. Compiling and ticking a tree recurse this deep.
pub const MAX_XML_DEPTH: usize = 200;

/// One `name="value"`.
#[derive(Clone, Debug)]
pub struct XmlAttribute {
    /// As written.
    pub name: String,
    /// With its entities resolved.
    pub value: String,
    /// The byte at which its name begins.
    pub start: usize,
    /// The bytes between its quotes.
    pub raw: Range<usize>,
}

/// One element. It refers to others by their index in [`XmlDocument::elements`].
#[derive(Clone, Debug)]
pub struct XmlElement {
    /// The name in its tags.
    pub tag: String,
    /// In document order.
    pub attributes: Vec<XmlAttribute>,
    /// `None` for the root.
    pub parent: Option<usize>,
    /// In document order.
    pub children: Vec<usize>,
    /// The index after its last descendant.
    pub end: usize,
    /// The line of its first `<`, counted from 1.
    pub line: usize,
    /// The bytes from its first `<` to its last `>`.
    pub span: Range<usize>,
    /// The bytes between its tags; `None` if it is written as `<tag/>`.
    pub content: Option<Range<usize>>,
}

/// Text between the tags of an element that is more than white space.
#[derive(Clone, Debug)]
pub struct XmlText {
    /// The index of the element.
    pub parent: usize,
    /// The line of its first character that is not white space, counted from 1.
    pub line: usize,
    /// Its bytes.
    pub span: Range<usize>,
}

/// The parts of an XML text. Each list is in document order.
#[derive(Clone, Debug, Default)]
pub struct XmlDocument {
    /// The root comes first.
    pub elements: Vec<XmlElement>,
    /// The texts inside the root.
    pub texts: Vec<XmlText>,
    /// The bytes of each comment.
    pub comments: Vec<Range<usize>>,
    /// The bytes of each CDATA section.
    pub cdata: Vec<Range<usize>>,
}

impl XmlDocument {
    /// Reads a text that has exactly one root element.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        // The reader's offsets would leave out a byte order mark.
        let body = text.trim_start_matches('\u{feff}');
        let offset = |position: u64| text.len() - body.len() + position as usize;
        let (mut reader, lines) = (Reader::from_str(body), Lines::of(text));
        let (mut document, mut open) = (Self::default(), Vec::new());
        loop {
            let start = offset(reader.buffer_position());
            let event = reader
                .read_event()
                .map_err(|cause| malformed(lines.at(offset(reader.error_position())), cause))?;
            let (span, line) = (start..offset(reader.buffer_position()), lines.at(start));
            match &event {
                Event::Start(_) | Event::Empty(_) if open.len() == MAX_XML_DEPTH => {
                    let cause = format!("elements are nested more than {MAX_XML_DEPTH} deep");
                    return Err(ParseError::at(line, cause));
                }
                Event::Start(tag) | Event::Empty(tag) => {
                    let index = document.push(tag, span, line, open.last().copied())?;
                    open.extend(matches!(event, Event::Start(_)).then_some(index));
                }
                Event::End(_) => {
                    let (Some(index), end) = (open.pop(), document.elements.len()) else {
                        continue;
                    };
                    let closed = &mut document.elements[index];
                    closed.content = Some(closed.span.end..span.start);
                    (closed.span.end, closed.end) = (span.end, end);
                }
                Event::Text(words) if !words.trim().is_empty() => {
                    let line = lines.at(span.end - words.trim_start().len());
                    document.texts.extend(open.last().map(|&parent| XmlText {
                        parent,
                        line,
                        span,
                    }));
                }
                Event::Comment(_) => document.comments.push(span),
                Event::CData(_) => document.cdata.push(span),
                Event::Eof => break,
                _ => {}
            }
        }
        if let Some(unclosed) = open.pop().map(|index| &document.elements[index]) {
            return Err(malformed(unclosed.line, format!("<{}> is never closed", unclosed.tag)));
        }
        if document.elements.is_empty() {
            let cause = match excerpt(body.trim()).as_str() {
                "" => "it is empty; a file of trees begins with <root>".to_owned(),
                start => {
                    format!("there is no element in `{start}`; a file of trees begins with <root>")
                }
            };
            return Err(malformed(1, cause));
        }
        Ok(document)
    }

    /// Adds the element whose opening tag is at `span`, and returns its index.
    fn push(
        &mut self,
        tag: &BytesStart<'_>,
        span: Range<usize>,
        line: usize,
        parent: Option<usize>,
    ) -> Result<usize, ParseError> {
        let (index, name) = (self.elements.len(), tag.name().0);
        match parent {
            Some(parent) => self.elements[parent].children.push(index),
            None if index == 0 => {}
            None => return Err(malformed(line, format!("<{name}> is outside the root element"))),
        }
        // The reader lends out slices of the text, and the tag's name comes right after the `<`.
        let offset = |part: &str| span.start + 1 + (part.as_ptr().addr() - name.as_ptr().addr());
        let attributes = tag.attributes().map(|attribute| {
            let attribute = attribute.map_err(|cause| malformed(line, cause))?;
            let (name, raw) = (attribute.key.0, &*attribute.value);
            Ok(XmlAttribute {
                name: name.to_owned(),
                value: unescape_leniently(raw),
                start: offset(name),
                raw: offset(raw)..offset(raw) + raw.len(),
            })
        });
        self.elements.push(XmlElement {
            tag: name.to_owned(),
            attributes: attributes.collect::<Result<_, _>>()?,
            parent,
            children: Vec::new(),
            end: index + 1,
            line,
            span,
            content: None,
        });
        Ok(index)
    }
}

fn malformed(line: usize, cause: impl Display) -> ParseError {
    ParseError::at(line, format!("malformed XML: {cause}"))
}

/// Resolves entities. An `&` that begins no known entity stands for itself, as in BehaviorTree.CPP's reader.
pub fn unescape_leniently(raw: &str) -> String {
    let mut parts = raw.split('&');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let entity = part.split_once(';').and_then(|(name, rest)| {
            Some(unescape(&format!("&{name};")).ok()?.into_owned() + rest)
        });
        text += &entity.unwrap_or_else(|| format!("&{part}"));
    }
    text
}
