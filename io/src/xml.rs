//! What the engine's reader of trees and the editor's must agree on.

use quick_xml::escape::unescape;

/// Reading, compiling and ticking a tree all recurse this deep.
pub const MAX_XML_DEPTH: usize = 200;

/// An `&` that begins no known entity stands for itself, as in BehaviorTree.CPP's reader.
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
