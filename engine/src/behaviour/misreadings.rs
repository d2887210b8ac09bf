//! Refuses trees that would compile, but mean something else here than in BehaviorTree.CPP.

use rustc_hash::{FxHashMap, FxHashSet};
use throng_io::excerpt;

use super::Origin;
use super::blackboard::BlackboardLayout;
use super::compile::{Compiler, Cursor};
use super::library::Format;
use super::ports::{braced, given_ports};
use super::xml::Element;
use crate::core::parse_number;
use crate::{Error, Result, Value, ValueKind};

/// A use of a key that is a fault or not by the literals that the key is given.
#[derive(Debug)]
pub(super) enum Doubt {
    /// A node writes it by its name in braces. BehaviorTree.CPP writes the key that it names.
    Braced,
    /// A switch compares it with this word. BehaviorTree.CPP may know that as an enum of the host.
    Case(String),
    /// It is a text, and is compared with a number.
    Parsed,
}

/// What a pass over a tree has noted for [`check`].
#[derive(Debug, Default)]
pub(super) struct Evidence {
    pub(super) doubts: Vec<(usize, Doubt, Origin)>,
    /// Each key, and a literal that it is given.
    pub(super) literals: Vec<(usize, String)>,
    /// The same for the nodes that name the key in braces.
    braced_literals: Vec<(usize, String)>,
}

impl Compiler<'_> {
    /// Notes what a built-in node of this type does with its key.
    pub(super) fn note_doubts(&mut self, name: &str, element: &Element, at: Cursor) -> Result<()> {
        let port = match name {
            "SetBlackboard" => "output_key",
            "UnsetBlackboard" => "key",
            _ => "variable",
        };
        let literal = |port| element.attribute(port).filter(|text| braced(port, text).is_none());
        let Some(text) = element.attribute(port) else { return Ok(()) };
        // Format 3 writes the key in braces, and so does the node that stores a machine's state.
        let is_indirect =
            self.library.trees[at.tree].format != Format::Three && element.index.is_some();
        self.read(element, at, |keys, _| {
            let key = match braced(port, text) {
                None if port == "variable" => return Ok(()),
                name => keys.key(name.unwrap_or(text.trim()), false)?,
            };
            let Evidence { doubts, literals, braced_literals } = &mut keys.layout.evidence;
            let value = literal("value").map(|value| (key, value.to_owned()));
            if port == "variable" {
                let words = given_ports(element).filter_map(|(port, _)| literal(port));
                let words = words.filter(|word| parse_number(word).is_none());
                doubts
                    .extend(words.map(|word| (key, Doubt::Case(word.into()), keys.origin.clone())));
            } else if literal(port).is_some() {
                literals.extend(value);
            } else {
                braced_literals.extend(value);
                doubts.extend(is_indirect.then(|| (key, Doubt::Braced, keys.origin.clone())));
            }
            Ok(())
        })
    }
}

/// The literals that one key is given.
#[derive(Default)]
struct Literals<'a> {
    has_number: bool,
    word: Option<&'a str>,
    /// One that is the name of another key.
    name: Option<&'a str>,
}

/// Fails if the literals in a tree, or its keys' starting `values`, show that it would be misread.
pub(super) fn check(layout: &BlackboardLayout, values: &[(String, Value)]) -> Result<()> {
    let Evidence { doubts, literals, braced_literals } = &layout.evidence;
    let short = |key: usize| layout.keys[key].name.rsplit('/').next().unwrap_or_default();
    let names: FxHashSet<_> = (0..layout.keys.len()).map(short).collect();
    let starting = values.iter().filter_map(|(name, value)| match value {
        Value::Text(text) => Some((layout.find(name)?, text, true)),
        _ => None,
    });
    let all = (literals.iter().map(|(key, text)| (*key, text, true)).chain(starting))
        .chain(braced_literals.iter().map(|(key, text)| (*key, text, false)));
    let mut by_key = FxHashMap::<usize, Literals<'_>>::default();
    for (key, text, may_name) in all.filter(|(_, text, _)| !text.is_empty()) {
        let own = by_key.entry(key).or_default();
        match parse_number(text) {
            Some(_) => own.has_number = true,
            None => own.word = Some(text),
        }
        if may_name && text != short(key) && names.contains(text.as_str()) {
            own.name = Some(text);
        }
    }
    let parsed: FxHashSet<_> =
        doubts.iter().filter(|own| matches!(own.1, Doubt::Parsed)).map(|own| own.0).collect();
    for (key, doubt, origin) in
        doubts.iter().filter(|own| layout.kind(own.0) == Some(ValueKind::Text))
    {
        let (name, none) = (excerpt(&layout.keys[*key].name), Literals::default());
        let cause = match (doubt, by_key.get(key).unwrap_or(&none)) {
            (Doubt::Braced, Literals { name: Some(other), .. }) => format!(
                "`{{{name}}}` would stand for the key that `{name}` names, such as `{}`, but keys are fixed when a tree is loaded; choose with a Switch, or to write `{name}` itself, drop the braces",
                excerpt(other)
            ),
            (Doubt::Case(word), Literals { has_number, word: None, .. })
                if *has_number || parsed.contains(key) =>
            {
                enum_cause(&name, word)
            }
            (Doubt::Parsed, Literals { word: Some(word), .. }) => format!(
                "the key `{name}` is used as a number, but is given the text `{}`",
                excerpt(word)
            ),
            _ => continue,
        };
        return Err(origin.add_location(Error::format(cause)));
    }
    Ok(())
}

/// The cause for refusing a switch over a `key` with numbers that has a `word` as a case.
pub(super) fn enum_cause(key: &str, word: &str) -> String {
    format!(
        "the key `{key}` holds numbers, but a case is `{}`; the host's enums are not known, so write a number such as 1.5, or a {{key}}",
        excerpt(word)
    )
}
