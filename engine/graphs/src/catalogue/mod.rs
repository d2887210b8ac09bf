//! The types of node: their pins, where they may run, and their Luau.
//!
//! A type's name and pins are part of the file format. Types and pins can be added, but not
//! changed.

mod declared;
mod table;

use crate::problem::unknown;
use crate::value::quote_for_lua;
use crate::{Graph, Literal, PinType};

/// The execution input of every node that has one.
pub(crate) const RUN: &str = "run";
/// The execution output of a node that has only one.
pub(crate) const THEN: &str = "then";

/// A type of node.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The `kind` of a [`Node`](crate::Node) of this type.
    pub kind: String,
    /// The heading of the node's box.
    pub title: String,
    /// The section of the catalogue that lists the type.
    pub group: &'static str,
    /// What the node does, in a sentence or two.
    pub help: String,
    /// The input pins. The execution input, if there is one, comes first.
    pub inputs: Vec<Pin>,
    /// The output pins. The last execution output is the one by which the node finishes.
    pub outputs: Vec<Pin>,
    pub(crate) flow: Flow,
    pub(crate) context: Context,
    /// The template of the node's Luau. `$name` is a pin, and so is `$3`, counted from 0 over the
    /// inputs and then the outputs. `@name` is an agent pin that is checked not to be nil.
    pub(crate) lua: String,
}

/// An input or output of a [`Spec`].
#[derive(Clone, Debug)]
pub struct Pin {
    /// The name, which is unique among the node's pins.
    pub name: String,
    /// The pin's type.
    pub kind: PinType,
    /// An input's value when it has no wire or literal.
    pub unset: Unset,
}

/// The value of an input that has no wire or literal.
#[derive(Clone, Debug, PartialEq)]
pub enum Unset {
    /// A default value.
    Value(Literal),
    /// No value: the engine's default, no agent, or an empty list.
    Nothing,
    /// The agent of the leaf that is running.
    Me,
}

/// A node's part in the control flow.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Flow {
    /// The node has no execution pins, and is evaluated whenever a running node needs its output.
    Pure,
    Entry(Entry),
    Action,
    /// A call of the function with this name.
    Call(String),
    Branch,
    Sequence,
    /// The first line of the node's Luau opens the loop.
    Loop,
    While,
    Break,
    /// The node's Luau is the list of values to return.
    Return,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    /// An event or message handler: the function of `throng` that defines it, and the event's or
    /// message's name.
    Handler(&'static str, String),
    /// A stage of a leaf: the leaf's name, and `start`, `tick` or `halt`.
    Leaf(String, &'static str),
    Function(String),
}

/// Where a node may run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Context {
    Anywhere,
    Handler,
    /// In the leaf with this name, or with `None` in any leaf.
    Leaf(Option<String>),
    /// In a leaf itself, and not in a function that it calls.
    LeafBody,
    FunctionBody(String),
}

impl Pin {
    fn new(name: &str, kind: PinType) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            unset: kind.zero().map_or(Unset::Nothing, Unset::Value),
        }
    }
}

impl Spec {
    /// Adds the execution pins that `flow` calls for.
    fn new(
        kind: String,
        title: String,
        flow: Flow,
        [mut inputs, mut outputs]: [Vec<Pin>; 2],
    ) -> Self {
        let execution = |name| Pin::new(name, PinType::Execution);
        if !matches!(flow, Flow::Pure | Flow::Entry(_)) {
            inputs.insert(0, execution(RUN));
        }
        match flow {
            Flow::Entry(_) | Flow::Action | Flow::Call(_) => outputs.insert(0, execution(THEN)),
            Flow::Loop | Flow::While => {
                outputs.insert(0, execution("body"));
                outputs.push(execution("done"));
            }
            _ => {}
        }
        let (help, lua) = Default::default();
        Self {
            kind,
            title,
            group: "",
            help,
            inputs,
            outputs,
            flow,
            context: Context::Anywhere,
            lua,
        }
    }

    /// Whether execution begins at the node.
    pub fn is_entry(&self) -> bool {
        matches!(self.flow, Flow::Entry(_))
    }

    /// Whether the node has no execution pins.
    pub fn is_pure(&self) -> bool {
        self.flow == Flow::Pure
    }

    /// The index of the input with this name.
    pub fn input(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|pin| pin.name == name)
    }

    /// The index of the output with this name.
    pub fn output(&self, name: &str) -> Option<usize> {
        self.outputs.iter().position(|pin| pin.name == name)
    }
}

impl Graph {
    /// Every type of node that the graph can have: the types from its declarations, and then the
    /// built-in types.
    pub fn catalogue(&self) -> Vec<Spec> {
        declared::kinds(self)
            .iter()
            .flat_map(|kind| self.spec(kind))
            .chain(table::SPECS.iter().cloned())
            .collect()
    }

    /// The type of node with this `kind`, or why there is none.
    pub fn spec(&self, kind: &str) -> Result<Spec, String> {
        let known = table::SPECS.iter().find(|spec| spec.kind == kind).cloned().map(Ok);
        known.or_else(|| declared::spec(self, kind)).unwrap_or_else(|| {
            Err(unknown("type of node", kind, table::SPECS.iter().map(|spec| spec.kind.as_str())))
        })
    }
}

/// Luau that sets `target` to a value from outside the graph, which may be unset or of another
/// type.
fn checked_read(target: &str, source: &str, kind: PinType, otherwise: &str, what: &str) -> String {
    let (in_lua, conversion) = match kind {
        // Agents' blackboards hold booleans as numbers.
        PinType::Truth => (
            "boolean",
            format!("elseif type({target}) == \"number\" then {target} = {target} ~= 0\n"),
        ),
        PinType::Point => ("vector", String::new()),
        PinType::Text => ("string", String::new()),
        PinType::Agent => ("userdata", String::new()),
        _ => ("number", String::new()),
    };
    let message = quote_for_lua(&format!("{what} holds something other than {}", kind.phrase()));
    format!(
        "{target} = {source}\nif {target} == nil then {target} = {otherwise}\n{conversion}\
         elseif type({target}) ~= \"{in_lua}\" then error({message}, 0) end\n"
    )
}
