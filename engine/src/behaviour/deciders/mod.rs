//! Deciders: state machines, planners, rule systems and learning selectors. Each compiles its own
//! XML elements to several nodes. This file has their declarations and shared parsing.

mod clips;
mod facts;
mod learner;
mod machine;
mod planners;
mod policy;

use throng_io::{excerpt, unknown_name};
use throng_systems::decide::{Bytecode, NodeKind, Status};

use super::compile::{Compiler, Cursor};
use super::library::type_of;
use super::ports::{KeyBinder, Port, PortType, refuse_other_ports};
use super::script;
use crate::behaviour::xml::Element;
use crate::core::limits::check_whole;
use crate::{Error, Result};

pub(super) use self::clips::in_animator;
pub(crate) use self::clips::{ClipLeaf, ClipUse, Clips};
pub(super) use self::machine::Machines;

type Add = fn(&mut Compiler<'_>, &Element, Cursor) -> Result<()>;

/// The declaration of a decider, or of a part: an element that has a meaning only inside a decider.
pub(super) struct Part {
    pub(super) name: &'static str,
    /// One line for editors, which says what the node does.
    pub(super) help: &'static str,
    pub(super) ports: &'static [Port<'static>],
    /// The parts that may be its children.
    pub(super) holds: &'static [&'static Part],
    /// Whether ordinary nodes may be its children.
    holds_nodes: bool,
    /// Compiles a decider. `None` for a part, which its decider compiles.
    add: Option<Add>,
}

pub(super) fn all() -> impl Iterator<Item = &'static Part> {
    [
        &machine::MACHINE,
        &machine::SUBSUMPTION,
        &planners::HTN,
        &planners::GOAP,
        &facts::RULES,
        &facts::ASSERT,
        &facts::RETRACT,
        &facts::MATCH,
        &learner::SELECTOR,
        &policy::SELECTOR,
    ]
    .into_iter()
}

/// The name of the element that may hold a part.
pub(super) fn holder_of(name: &str) -> Option<&'static str> {
    let mut holders = all().flat_map(|decider| [decider].into_iter().chain(decider.parts()));
    holders
        .find(|holder| holder.holds.iter().any(|part| part.name == name))
        .map(|holder| holder.name)
}

impl Part {
    const fn new(name: &'static str, help: &'static str, ports: &'static [Port<'static>]) -> Self {
        Self { name, help, ports, holds: &[], holds_nodes: false, add: None }
    }

    const fn with_nodes(self) -> Self {
        Self { holds_nodes: true, ..self }
    }

    pub(super) fn has_children(&self) -> bool {
        self.holds_nodes || !self.holds.is_empty()
    }

    /// The parts that may be its children or grandchildren.
    pub(super) fn parts(&self) -> impl Iterator<Item = &'static Self> {
        self.holds.iter().flat_map(|&part| [part].into_iter().chain(part.holds.iter().copied()))
    }

    fn is(&self, element: &Element) -> bool {
        type_of(element) == Some(self.name)
    }

    /// The children of `element` that are of this type.
    fn within<'a>(&'a self, element: &'a Element) -> impl Iterator<Item = &'a Element> + Clone {
        element.children.iter().filter(|child| self.is(child))
    }

    pub(super) fn add(
        &self,
        compiler: &mut Compiler<'_>,
        element: &Element,
        at: Cursor,
    ) -> Result<()> {
        self.check(compiler, element, at)?;
        self.add.map_or(Ok(()), |add| add(compiler, element, at))
    }

    /// Checks the ports and the children of an element, and of the parts in it.
    fn check(&self, compiler: &Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
        let has_ports = || self.ports.iter().try_for_each(|port| port.text(element).map(drop));
        refuse_other_ports(element, self.ports.iter().map(|port| port.name))
            .and_then(|()| has_ports())
            .map_err(|error| compiler.error_at(element, at, error))?;
        element.children.iter().try_for_each(|child| {
            match self.holds.iter().find(|part| part.is(child)) {
                Some(part) => part.check(compiler, child, at),
                None if self.holds_nodes => Ok(()),
                None => {
                    let what = format!("part of a <{}>:", self.name);
                    Err(compiler.origin(child, at).add_location(Error::format(unknown_name(
                        &what,
                        type_of(child).unwrap_or(&child.name),
                        self.holds.iter().map(|part| part.name),
                    ))))
                }
            }
        })
    }
}

const fn port(name: &'static str, help: &'static str) -> Port<'static> {
    Port::new(name, PortType::Custom, help)
}

const IF: Port<'_> = port("if", "A condition that must hold").optional();

/// The text of a port of a checked element, else the port's default, else an empty string.
fn text<'a>(element: &'a Element, port: Port<'_>) -> &'a str {
    port.text(element).ok().flatten().unwrap_or_default().trim()
}

fn whole(element: &Element, port: Port<'_>, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
    let wrong = |_| {
        Error::format(format!(
            "the port `{}` is `{}`, but must be a whole number",
            port.name,
            excerpt(text(element, port))
        ))
    };
    check_whole(port.name, text(element, port).parse().map_err(wrong)?, range)
}

/// The items of a comma-separated list.
pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

impl Compiler<'_> {
    /// Compiles a script of an element, and returns the index of its bytecode; `None` if the script
    /// is empty.
    fn code(
        &mut self,
        element: &Element,
        at: Cursor,
        text: &str,
        read: fn(&mut KeyBinder<'_>, &str) -> Result<Bytecode>,
    ) -> Result<Option<u32>> {
        self.read(element, at, |keys, tree| {
            Ok((!text.is_empty())
                .then(|| read(keys, text))
                .transpose()?
                .map(|code| tree.add_code(code)))
        })
    }

    /// Compiles a port that holds one numeric expression or a `{key}`, and returns the index of its
    /// bytecode.
    fn number(&mut self, element: &Element, at: Cursor, port: Port<'_>) -> Result<u32> {
        self.read(element, at, |keys, tree| {
            match <[Bytecode; 1]>::try_from(
                script::numbers(keys, bare(element, port))
                    .map_err(|error| error.about(port.name))?,
            ) {
                Ok([code]) => Ok(tree.add_code(code)),
                Err(_) => {
                    Err(Error::format(format!("the port `{}` must have one expression", port.name)))
                }
            }
        })
    }

    /// Adds a part whose children run one after another.
    fn add_sequence(&mut self, element: &Element, at: Cursor) -> Result<()> {
        let below = self.node(
            element,
            at,
            if element.children.is_empty() {
                NodeKind::Constant(Status::Success)
            } else {
                NodeKind::Sequence { swap: false }
            },
        )?;
        element.children.iter().try_for_each(|child| self.add(child, below))
    }

    /// Adds `nodes` as a single child: several nodes are wrapped in a sequence.
    fn add_as_one(&mut self, nodes: &[&Element], mut at: Cursor) -> Result<()> {
        if let [first, _, ..] = nodes {
            at = self.node(
                &Element::new("Sequence", &[], first.line),
                at,
                NodeKind::Sequence { swap: false },
            )?;
        }
        nodes.iter().try_for_each(|node| self.add(node, at))
    }

    /// The names of `parts`. Each part must have a unique name.
    fn names<'a>(
        &self,
        parts: impl Iterator<Item = &'a Element>,
        at: Cursor,
    ) -> Result<Vec<&'a str>> {
        let mut names = Vec::new();
        for part in parts {
            match part.attribute("name").map(str::trim).filter(|name| !name.is_empty()) {
                Some(name) if names.contains(&name) => {
                    return Err(self.error_at(
                        part,
                        at,
                        Error::format(format!("another has the name `{}` too", excerpt(name))),
                    ));
                }
                Some(name) => names.push(name),
                None => return Err(self.error_at(part, at, Error::format("it needs a `name`"))),
            }
        }
        Ok(names)
    }

    /// Refuses an element that has no child of the type `part`.
    fn require_part(&self, element: &Element, at: Cursor, part: &Part) -> Result<()> {
        part.within(element).next().map(drop).ok_or_else(|| {
            self.error_at(
                element,
                at,
                Error::format(format!("it needs at least one <{}>", part.name)),
            )
        })
    }
}

/// The expression in a port, without the braces that a lone key may have.
fn bare<'a>(element: &'a Element, port: Port<'_>) -> &'a str {
    let text = text(element, port);
    text.strip_prefix('{').and_then(|key| key.strip_suffix('}')).unwrap_or(text)
}
