//! The types of node: their pins, where they may run, and their Luau.
//!
//! A type's name and pins are part of the file format. They can be added to, but not changed.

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
    /// What a [`Node`](crate::Node) of it has as its `kind`.
    pub kind: String,
    /// What its box is headed with.
    pub title: String,
    /// The part of the catalogue that it is in.
    pub group: &'static str,
    /// What it does, in a sentence or two.
    pub help: String,
    /// That for execution comes first, if it has one.
    pub inputs: Vec<Pin>,
    /// Of those for execution, the last is the one that it ends with.
    pub outputs: Vec<Pin>,
    pub(crate) flow: Flow,
    pub(crate) place: Place,
    /// Lines of Luau. `$name` is a pin, and so is `$3`, counted from 0 over the inputs and then the outputs.
    /// `@name` is an agent that must be somebody.
    pub(crate) lua: String,
}

/// An input or output of a [`Spec`].
#[derive(Clone, Debug)]
pub struct Pin {
    /// No other pin of the node has it.
    pub name: String,
    /// Its type.
    pub kind: PinType,
    /// What an input is without a wire or a literal.
    pub unset: Unset,
}

/// What an input is without a wire or a literal.
#[derive(Clone, Debug, PartialEq)]
pub enum Unset {
    /// This.
    Value(Literal),
    /// Left to the engine, or nobody, or an empty list.
    Nothing,
    /// The agent of the leaf that is running.
    Me,
}

/// How a node takes part in a run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Flow {
    /// It is worked out whenever a node that runs needs it.
    Pure,
    Entry(Entry),
    Action,
    /// Of this function.
    Call(String),
    Branch,
    Sequence,
    /// The first line of its Luau opens the loop.
    Loop,
    While,
    Break,
    /// Its Luau is the list of values to return.
    Return,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    /// With the function of `throng` that defines it, and what it is for.
    Handler(&'static str, String),
    /// With the leaf's name, and `start`, `tick` or `halt`.
    Leaf(String, &'static str),
    Function(String),
}

/// Where a node may run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    Anywhere,
    Handler,
    /// In this leaf, or in any.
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
        Self { kind, title, group: "", help, inputs, outputs, flow, place: Place::Anywhere, lua }
    }

    /// Whether a run begins at it.
    pub fn is_entry(&self) -> bool {
        matches!(self.flow, Flow::Entry(_))
    }

    /// Whether it has no execution pins.
    pub fn is_pure(&self) -> bool {
        self.flow == Flow::Pure
    }

    /// The place of an input.
    pub fn input(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|pin| pin.name == name)
    }

    /// The place of an output.
    pub fn output(&self, name: &str) -> Option<usize> {
        self.outputs.iter().position(|pin| pin.name == name)
    }
}

impl Graph {
    /// Every type of node that it can have: those of what it declares, and then those that are built in.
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

/// Luau that sets `target` to a value from outside the graph, which may be unset or of another type.
fn checked_read(target: &str, source: &str, kind: PinType, otherwise: &str, what: &str) -> String {
    let (in_lua, conversion) = match kind {
        // Agents' blackboards hold truths as numbers.
        PinType::Truth => (
            "boolean",
            format!("elseif type({target}) == \"number\" then {target} = {target} ~= 0\n"),
        ),
        PinType::Point => ("vector", String::new()),
        PinType::Text => ("string", String::new()),
        PinType::Agent => ("userdata", String::new()),
        _ => ("number", String::new()),
    };
    let complaint = quote_for_lua(&format!("{what} holds something other than {}", kind.phrase()));
    format!(
        "{target} = {source}\nif {target} == nil then {target} = {otherwise}\n{conversion}\
         elseif type({target}) ~= \"{in_lua}\" then error({complaint}, 0) end\n"
    )
}
