//! The ports of nodes: their declarations, and their binding to keys and literals.

use std::sync::Arc;

use throng_io::{excerpt, unknown_name};

use super::Origin;
use super::blackboard::{BlackboardLayout, HIDDEN, looks_like};
use super::leaves::candidates::Subject;
use super::scope::{Scope, resolve};
use super::script::ScriptRole;
use super::xml::Element;
use crate::core::limits::{Limit, NUMBER};
use crate::core::{PackedValue, parse_choice};
use crate::{Error, Result, ValueKind};

/// The type of a port: what its attribute may hold, and how that is bound.
#[derive(Clone, Copy, Debug)]
pub(super) enum PortType {
    /// A literal in this range, or a key whose values are clamped to it.
    Number(Limit),
    Input(ValueKind),
    Output(ValueKind),
    /// One of these words, which binds to its index.
    Choice(&'static [&'static str]),
    /// The name of an influence layer. This and the next four types name things in the simulation,
    /// which are looked up when the tree is compiled.
    Layer {
        is_written: bool,
    },
    MessageType {
        is_received: bool,
    },
    Object,
    Rank,
    Policy,
    /// Keys for numbers, as `{a}, {b}`.
    Outputs,
    /// The arguments of the message that an earlier port names, as `name={key}, name=literal`.
    Arguments {
        are_written: bool,
    },
    /// The statements of a script.
    Script,
    /// A script about each of the leaf's candidates.
    About(Subject, ScriptRole),
    /// Columns that a leaf keeps for itself. Such a port has no name.
    Hidden(ValueKind),
    /// Text that the node parses itself.
    Custom,
}

/// What happens if an element gives a port no value.
#[derive(Clone, Copy, Debug)]
pub(super) enum IfMissing {
    Error,
    Absent,
    Default(&'static str),
}

/// The declaration of a port. A port is required unless it is made optional or given a default.
#[derive(Clone, Copy, Debug)]
pub(super) struct Port<'a> {
    pub(super) name: &'a str,
    pub(super) port_type: PortType,
    pub(super) if_missing: IfMissing,
    pub(super) help: &'static str,
}

impl Port<'_> {
    pub(super) const fn new<'a>(
        name: &'a str,
        port_type: PortType,
        help: &'static str,
    ) -> Port<'a> {
        Port { name, port_type, if_missing: IfMissing::Error, help }
    }

    pub(super) const fn optional(self) -> Self {
        Self { if_missing: IfMissing::Absent, ..self }
    }

    pub(super) const fn with_default(self, default: &'static str) -> Self {
        Self { if_missing: IfMissing::Default(default), ..self }
    }

    /// The text that `element` gives the port, or else the port's default.
    pub(super) fn text<'e>(&self, element: &'e Element) -> Result<Option<&'e str>> {
        match (element.attribute(self.name).filter(|text| !text.trim().is_empty()), self.if_missing)
        {
            (Some(text), _) | (None, IfMissing::Default(text)) => Ok(Some(text)),
            (None, IfMissing::Absent) => Ok(None),
            (None, IfMissing::Error) => {
                Err(Error::format(format!("the port `{}` needs a value", self.name)))
            }
        }
    }
}

/// What a port of one node is bound to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Binding {
    Absent,
    Literal(PackedValue, ValueKind),
    /// A key's first column and kind, and for a number the range that reads are clamped to.
    Column(usize, ValueKind, Limit),
    Index(usize),
}

impl Binding {
    /// The index that a name or a choice is bound to.
    pub(super) fn index(self) -> usize {
        if let Self::Index(index) = self { index } else { 0 }
    }

    pub(super) fn kind(self) -> Option<ValueKind> {
        match self {
            Self::Literal(_, kind) | Self::Column(_, kind, _) => Some(kind),
            Self::Absent | Self::Index(_) => None,
        }
    }
}

/// The key in `text`, if that has the form `{key}`.
pub(super) fn braced<'a>(port: &'a str, text: &'a str) -> Option<&'a str> {
    let text = text.trim();
    let key = if text == "=" {
        text
    } else {
        text.trim_start_matches('$').strip_prefix('{')?.strip_suffix('}')?.trim()
    };
    Some(if key == "=" { port } else { key })
}

pub(super) fn parse_bool(port: &str, text: &str) -> Result<bool> {
    parse_choice(
        &format!("value for `{port}`"),
        text,
        &[("true", true), ("false", false), ("1", true), ("0", false)],
    )
}

/// The attributes of a node that are meant as ports. Pre- and post-conditions and editors' own
/// attributes begin with `_`.
pub(super) fn given_ports(element: &Element) -> impl Iterator<Item = (&str, &str)> {
    let attributes = element.attributes.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    attributes.filter(|(name, _)| !name.starts_with('_') && !matches!(*name, "name" | "ID"))
}

pub(super) fn refuse_other_ports<'a>(
    element: &Element,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<()> {
    match given_ports(element).find(|(name, _)| known.clone().all(|port| port != *name)) {
        Some((name, _)) => Err(Error::format(unknown_name("port", name, known))),
        None => Ok(()),
    }
}

/// Binds the ports of one node to keys, through the remappings of the subtree calls above the node.
pub(super) struct KeyBinder<'a> {
    pub(super) layout: &'a mut BlackboardLayout,
    pub(super) scopes: &'a [Scope],
    pub(super) origin: &'a Origin,
}

impl KeyBinder<'_> {
    pub(super) fn key(&mut self, name: &str, is_written: bool) -> Result<usize> {
        if name.trim_start_matches('@').is_empty() {
            return Err(Error::format("a key needs a name"));
        }
        let (name, literal) = resolve(self.scopes, name);
        let key = self.layout.key(name, literal, self.origin)?;
        self.layout.keys[key].is_written |= is_written;
        Ok(key)
    }

    /// A key that only the compiler names. All subtrees share it.
    pub(super) fn hidden_key(&mut self, name: &str) -> Result<usize> {
        self.key(&format!("@{HIDDEN}{name}"), true)
    }

    /// Binds a port to a key or a literal. Without a `kind`, the port takes the kind of its value.
    pub(super) fn bind(
        &mut self,
        port: &str,
        text: &str,
        kind: Option<ValueKind>,
        is_written: bool,
    ) -> Result<Binding> {
        let Some(name) = braced(port, text) else {
            let kind = kind.unwrap_or_else(|| looks_like(text));
            return Ok(Binding::Literal(
                self.layout.literal(&format!("the port `{}`", excerpt(port)), text, kind)?,
                kind,
            ));
        };
        let key = self.key(name, is_written)?;
        kind.into_iter().try_for_each(|kind| self.layout.require(key, kind, self.origin))?;
        Ok(Binding::Column(self.layout.keys[key].column, self.layout.keys[key].kind(), NUMBER))
    }

    pub(super) fn output(
        &mut self,
        port: &str,
        text: &str,
        kind: Option<ValueKind>,
    ) -> Result<Binding> {
        if braced(port, text).is_none() {
            return Err(Error::format(format!(
                "the port `{}` is `{}`, but must be a {{key}} to write to",
                excerpt(port),
                excerpt(text)
            )));
        }
        self.bind(port, text, kind, true)
    }

    /// Binds a port whose type needs nothing but the blackboard. A port of any other type is left
    /// absent.
    pub(super) fn port(&mut self, port: &Port<'_>, element: &Element) -> Result<Binding> {
        if let PortType::Hidden(kind) = port.port_type {
            return Ok(Binding::Column(self.layout.add_columns(kind), kind, NUMBER));
        }
        let Some(text) = port.text(element)? else { return Ok(Binding::Absent) };
        match port.port_type {
            PortType::Number(limit) => {
                match self.bind(port.name, text, Some(ValueKind::Number), false)? {
                    Binding::Column(column, kind, _) => Ok(Binding::Column(column, kind, limit)),
                    literal @ Binding::Literal([number, ..], _) => {
                        limit.check(port.name, number).map(|_| literal)
                    }
                    other => Ok(other),
                }
            }
            PortType::Input(kind) => self.bind(port.name, text, Some(kind), false),
            PortType::Output(kind) => self.output(port.name, text, Some(kind)),
            PortType::Choice(words) => {
                let choices: Vec<_> = words.iter().copied().zip(0..).collect();
                parse_choice(port.name, text, &choices).map(Binding::Index)
            }
            _ => Ok(Binding::Absent),
        }
    }

    /// Binds each of a message's `known` arguments to its value in `list`. If the type of message
    /// is not known yet, this only registers the keys.
    pub(super) fn arguments(
        &mut self,
        list: &str,
        known: Option<&[(Arc<str>, ValueKind)]>,
        are_written: bool,
    ) -> Result<Vec<Binding>> {
        let mut bound = vec![Binding::Absent; known.map_or(0, <[_]>::len)];
        let mut is_quoted = false;
        let mut last = ',';
        let parts = list.split(|letter: char| {
            // A quote opens only after `=`, so an apostrophe within a word is ordinary text.
            is_quoted ^= letter == '\'' && (is_quoted || last == '=');
            last = if letter.is_whitespace() { last } else { letter };
            letter == ',' && !is_quoted
        });
        for item in parts.map(str::trim).filter(|item| !item.is_empty()) {
            let malformed = || {
                Error::format(format!(
                    "`{}` is no argument; part them by commas, as in `place={{spot}}, note='a, b', amount=3`",
                    excerpt(item)
                ))
            };
            let (name, text) = item
                .split_once('=')
                .map(|(name, text)| (name.trim(), text.trim()))
                .filter(|(_, text)| {
                    !text.contains('=') || text.starts_with('\'') && text.ends_with('\'')
                })
                .ok_or_else(malformed)?;
            let find = |known: &[(Arc<str>, ValueKind)]| {
                let unknown = || {
                    Error::invalid(unknown_name(
                        "argument",
                        name,
                        known.iter().map(|argument| &*argument.0),
                    ))
                };
                known
                    .iter()
                    .position(|argument| *argument.0 == *name)
                    .map(|index| (index, known[index].1))
                    .ok_or_else(unknown)
            };
            let found = known.map(find).transpose()?;
            let kind = found.map(|(_, kind)| kind);
            let binding = if are_written {
                self.output(name, text, kind)?
            } else {
                self.bind(name, text.trim_matches('\''), kind, false)?
            };
            if let Some((index, _)) = found
                && !matches!(std::mem::replace(&mut bound[index], binding), Binding::Absent)
            {
                return Err(Error::format(format!("the argument `{name}` is given twice")));
            }
        }
        Ok(bound)
    }
}
