//! The contents of a `.graph` file.

use std::collections::{BTreeMap, BTreeSet};

use throng_io::excerpt;

use crate::{Literal, PinType};

/// The largest coordinate of a node, in pixels. Much further out, a canvas cannot tell one pixel
/// from the next.
pub(crate) const MAX_COORDINATE: i32 = 1_000_000;

/// A visual script, which may have errors until it is compiled. It is read with `parse` and written
/// with `to_string`.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// The nodes, by id.
    pub nodes: BTreeMap<String, Node>,
    /// The variables, by name.
    pub variables: BTreeMap<String, Variable>,
    /// The functions, leaves and messages, by role and name.
    pub signatures: BTreeMap<(Role, String), Signature>,
    /// The comments at the top of the file.
    pub(crate) header_comments: Vec<String>,
    /// The comments at the end of the file.
    pub(crate) footer_comments: Vec<String>,
}

/// One box on the canvas.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The name of the node's type and of any subject, parted by spaces: `branch`, or `get score`.
    pub kind: String,
    /// The top left corner on the canvas, with y downwards.
    pub at: [i32; 2],
    /// The wires that end at the node's inputs.
    pub wires: BTreeSet<Wire>,
    /// The values of inputs, by name. A wire overrules a literal.
    pub literals: BTreeMap<String, Literal>,
    /// The node's comments and line numbers.
    pub margin: Margin,
}

/// A wire. It is stored in the node at whose input it ends.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wire {
    /// The input at which the wire ends.
    pub input: String,
    /// The id of the node that the wire comes from.
    pub from: String,
    /// The output that the wire comes from.
    pub output: String,
}

/// The comments and line numbers of a block of the file.
#[derive(Clone, Debug, Default)]
pub struct Margin {
    /// The lines of comment above the block, without their `#`.
    pub comments: Vec<String>,
    /// The comments within the block, each with the key of the line that it is about.
    pub(crate) inner: Vec<(String, String)>,
    pub(crate) line: usize,
    /// The number of each line of the block, by key. An input's key is its name.
    pub(crate) lines: BTreeMap<String, usize>,
}

impl Margin {
    /// The number of the line with this key, or of the block's first line if there is none.
    pub(crate) fn line_of(&self, key: &str) -> usize {
        self.lines.get(key).copied().unwrap_or(self.line)
    }
}

/// A value with a name.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Where the variable lives.
    pub scope: Scope,
    /// The variable's type.
    pub kind: PinType,
    /// The value until the variable is set; `None` for its type's zero.
    pub initial: Option<Literal>,
    /// The variable's comments and line numbers.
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
    /// All scopes.
    pub const ALL: [Self; 3] = [Self::Local, Self::Scene, Self::Agent];

    /// The scope's name in a file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Scene => "scene",
            Self::Agent => "agent",
        }
    }

    /// The types that a variable of this scope can have.
    pub fn types(self) -> &'static [PinType] {
        if self == Self::Local { &PinType::DATA } else { &PinType::DATA[..5] }
    }
}

/// What a [`Signature`] belongs to.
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
    /// The role's name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Leaf => "leaf",
            Self::Message => "message",
        }
    }

    /// The types that the role's parameters can have.
    pub fn types(self) -> &'static [PinType] {
        if self == Self::Function { &PinType::DATA } else { &PinType::DATA[1..5] }
    }
}

/// The parameters of a function, leaf or message.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// The inputs, in the order of their pins.
    pub inputs: Vec<Parameter>,
    /// The outputs, in the order of their pins.
    pub outputs: Vec<Parameter>,
    /// Whether the signature is of a leaf that ends in the tick in which it starts.
    pub is_instant: bool,
    /// The signature's comments and line numbers.
    pub margin: Margin,
}

impl Signature {
    /// The inputs, and then the outputs.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.inputs.iter().chain(&self.outputs)
    }
}

/// An input or output of a [`Signature`].
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// The name, which the parameter's pins have too.
    pub name: String,
    /// The parameter's type.
    pub kind: PinType,
}

impl Graph {
    /// Whether `text` is a valid name in a file.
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

/// Checks an id, or the name of a pin or a declaration.
pub(crate) fn check_name(name: &str) -> Result<&str, String> {
    let is_valid = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'))
        && name.chars().count() <= 64;
    is_valid.then_some(name).ok_or_else(|| {
        format!(
            "`{}` is no name; one begins with a letter, and has up to 64 letters, digits, _ and -",
            excerpt(name)
        )
    })
}
