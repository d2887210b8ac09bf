//! Internal to Throng: what the engine, the command and the editors share to read and write users' files. Use
//! the `throng` crate.

mod lines;
mod names;
mod text;
mod whole_file;
mod xml;

pub use lines::{Lines, ParseError};
pub use names::{excerpt, nearest_name, slip_for, unknown_name};
pub use text::{Style, decode};
pub use whole_file::{begin_replacing, write_whole};
pub use xml::{MAX_XML_DEPTH, XmlAttribute, XmlDocument, XmlElement, XmlText, unescape_leniently};
