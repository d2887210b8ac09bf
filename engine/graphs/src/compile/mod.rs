//! From a graph to Luau: `wiring` joins the pins, `declarations` and `flow` check the whole, and
//! `emit` writes it.

mod declarations;
mod emit;
mod flow;
mod wiring;

use self::wiring::Wired;
use crate::{Graph, Pin, PinType, Problem};

/// A graph as the engine runs it.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The source of a script for the engine's sandbox.
    pub lua: String,
    /// The nodes in the order of their ids. [`Note`]s refer to them by index.
    pub nodes: Vec<CompiledNode>,
    /// For each line of the Luau, the line of the graph that it comes from.
    lines: Vec<usize>,
}

/// What a debugger needs to know of a compiled node.
#[derive(Clone, Debug)]
pub struct CompiledNode {
    /// The node's id.
    pub id: String,
    /// Whether execution can reach the node.
    pub is_used: bool,
    /// The names of the data inputs, in the order of a [`Note`]'s values.
    pub inputs: Vec<String>,
    /// The names of the data outputs, in the order of a [`Note`]'s values.
    pub outputs: Vec<String>,
}

/// An event that a traced build reports, by calling `throng.tick(node, note, values)`. The host
/// must intercept that call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// A node begins, with these inputs.
    Begin,
    /// The node that began last has these outputs.
    Outputs,
    /// As `Begin`, for the entry of a handler, leaf or function.
    Enter,
    /// As `Begin`, for a call whose function has ended.
    Resume,
}

impl Note {
    /// All notes, indexed by their numbers.
    pub const ALL: [Self; 4] = [Self::Begin, Self::Outputs, Self::Enter, Self::Resume];
}

impl Compiled {
    /// The line of the graph's text that a line of the Luau comes from. Both count from 1.
    pub fn source_line(&self, lua_line: usize) -> usize {
        self.lines.get(lua_line.wrapping_sub(1)).copied().unwrap_or(1)
    }
}

impl Graph {
    /// Compiles the graph to Luau, or returns at least one problem. Problems are in the order of
    /// their lines.
    pub fn compile(&self) -> Result<Compiled, Vec<Problem>> {
        self.build(false)
    }

    /// As [`Self::compile`], but the Luau also reports [`Note`]s. Its other calls to the engine are
    /// the same, and in the same order.
    pub fn compile_traced(&self) -> Result<Compiled, Vec<Problem>> {
        self.build(true)
    }

    fn build(&self, is_traced: bool) -> Result<Compiled, Vec<Problem>> {
        let mut problems = Vec::new();
        declarations::check(self, &mut problems);
        let nodes = wiring::connect(self, &mut problems);
        // If wires are missing or wrong, the flow analysis would only report misleading problems.
        let needs =
            if problems.is_empty() { flow::check(&nodes, &mut problems) } else { Vec::new() };
        if !problems.is_empty() {
            problems.sort_by(|a, b| (a.line, &a.message).cmp(&(b.line, &b.message)));
            problems.dedup();
            return Err(problems);
        }
        let mut compiled: Vec<CompiledNode> = nodes.iter().map(describe).collect();
        for (node, needs) in
            needs.iter().enumerate().filter_map(|(node, needs)| Some((node, needs.as_ref()?)))
        {
            needs.iter().chain([&node]).for_each(|&used| compiled[used].is_used = true);
        }
        let (lua, lines) = emit::script(self, &nodes, &needs, is_traced);
        Ok(Compiled { lua, nodes: compiled, lines })
    }
}

fn describe(node: &Wired<'_>) -> CompiledNode {
    let names = |pins: &[Pin]| data_pins(pins).map(|(_, pin)| pin.name.clone()).collect();
    let (inputs, outputs) = (names(&node.spec.inputs), names(&node.spec.outputs));
    CompiledNode { id: node.id.to_owned(), is_used: false, inputs, outputs }
}

/// The pins that carry values, with their indices.
fn data_pins(pins: &[Pin]) -> impl Iterator<Item = (usize, &Pin)> {
    pins.iter().enumerate().filter(|(_, pin)| pin.kind != PinType::Execution)
}

/// The start of a Luau identifier for `name`. Different names give different identifiers.
pub(crate) fn identifier(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match is_plain {
        true => name.to_owned(),
        false => name.bytes().map(|byte| format!("_{byte:02x}")).collect(),
    }
}
