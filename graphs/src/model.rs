//! What a file says.

use std::collections::{BTreeMap, BTreeSet};

use throng_io::excerpt;

use crate::{Literal, PinType};

/// Of a node from the origin, in pixels. Much further, and a canvas cannot tell one from the next.
pub(crate) const FARTHEST: i32 = 1_000_000;

/// A visual script, which need not make sense. It is read with `parse` and written with `to_string`.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// By id.
    pub nodes: BTreeMap<String, Node>,
    /// By name.
    pub variables: BTreeMap<String, Variable>,
    /// By role and name.
    pub signatures: BTreeMap<(Role, String), Signature>,
    /// The comments at the top of the file.
    pub(crate) opening: Vec<String>,
    /// Those at its end.
    pub(crate) closing: Vec<String>,
}

/// One box.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Its type's name and what that is about, parted by spaces: `branch`, or `get score`.
    pub kind: String,
    /// Its top left corner on the canvas, with y downwards.
    pub at: [i32; 2],
    /// Those that end at its inputs.
    pub wires: BTreeSet<Wire>,
    /// By input. A wire overrules one.
    pub literals: BTreeMap<String, Literal>,
    /// Its comments and lines.
    pub margin: Margin,
}

/// A wire, as the node at whose input it ends has it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wire {
    /// The pin at which it ends.
    pub input: String,
    /// The id of the node that it comes from.
    pub from: String,
    /// The pin of that.
    pub output: String,
}

/// What a block of the file has besides its meaning.
#[derive(Clone, Debug, Default)]
pub struct Margin {
    /// The lines of comment above it, without their `#`.
    pub comments: Vec<String>,
    /// Those within it, each with the key of the line that it is about.
    pub(crate) inner: Vec<(String, String)>,
    pub(crate) line: usize,
    /// By key, which for an input is its name.
    pub(crate) lines: BTreeMap<String, usize>,
}

impl Margin {
    /// That of the block, if none has this key.
    pub(crate) fn line_of(&self, key: &str) -> usize {
        self.lines.get(key).copied().unwrap_or(self.line)
    }
}

/// A value with a name.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Where it lives.
    pub scope: Scope,
    /// Its type.
    pub kind: PinType,
    /// What it gives until it is set, if not its type's zero.
    pub initial: Option<Literal>,
    /// Its comments and lines.
    pub margin: Margin,
}

/// Where a [`Variable`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// In one call of a handler, leaf or function.
    Local,
    /// In the scene's blackboard.
    Scene,
    /// In each agent's blackboard.
    Agent,
}

impl Scope {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Local, Self::Scene, Self::Agent];

    /// As a file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Scene => "scene",
            Self::Agent => "agent",
        }
    }

    /// The types that it can hold.
    pub fn types(self) -> &'static [PinType] {
        if self == Self::Local { &PinType::DATA } else { &PinType::DATA[..5] }
    }
}

/// What a [`Signature`] is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// A function of the graph.
    Function,
    /// A leaf for trees.
    Leaf,
    /// A type of message that the scene has. Its arguments are the inputs.
    Message,
}

impl Role {
    /// As a sentence has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Leaf => "leaf",
            Self::Message => "message",
        }
    }

    /// The types that its parameters can have.
    pub fn types(self) -> &'static [PinType] {
        if self == Self::Function { &PinType::DATA } else { &PinType::DATA[1..5] }
    }
}

/// The parameters of a function, leaf or message.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// In the order of their pins.
    pub inputs: Vec<Parameter>,
    /// Likewise.
    pub outputs: Vec<Parameter>,
    /// Whether it is a leaf that ends in the tick in which it starts.
    pub is_instant: bool,
    /// Its comments and lines.
    pub margin: Margin,
}

impl Signature {
    /// The inputs, and then the outputs.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.inputs.iter().chain(&self.outputs)
    }
}

/// One of a [`Signature`].
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// That of its pins too.
    pub name: String,
    /// Its type.
    pub kind: PinType,
}

impl Graph {
    /// Whether a file can hold it as a name.
    pub fn is_name(text: &str) -> bool {
        check_name(text).is_ok()
    }

    /// The id of the node whose block begins on this line.
    pub fn node_on_line(&self, line: usize) -> Option<&str> {
        self.nodes.iter().find(|(_, node)| node.margin.line == line).map(|(id, _)| id.as_str())
    }

    pub(crate) fn signature(&self, role: Role, name: &str) -> Option<&Signature> {
        self.signatures.get(&(role, name.to_owned()))
    }
}

/// For ids, and for the names of pins and of all that is declared.
pub(crate) fn check_name(name: &str) -> Result<&str, String> {
    let is_sound = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'))
        && name.chars().count() <= 64;
    is_sound.then_some(name).ok_or_else(|| {
        format!(
            "`{}` is no name; one begins with a letter, and has up to 64 letters, digits, _ and -",
            excerpt(name)
        )
    })
}
