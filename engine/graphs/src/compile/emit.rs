//! Writing the Luau of a graph that has been checked.
//!
//! A call keeps its values in one table, `v`, so no graph comes near Luau's limit on locals. A node
//! that several execution wires lead to, or that is nested deeply, begins a *part*: a function that
//! is written once. A part returns nothing if it runs out, `"break"` to leave its caller's loop, or
//! a table of values to return.

use std::collections::BTreeSet;

use super::wiring::Wired;
use super::{Note, data_pins, identifier};
use crate::catalogue::{Entry, Flow};
use crate::value::quote_for_lua;
use crate::{Graph, Parameter, PinType, Role, Unset};

/// The deepest nesting of blocks in one function. Each loop takes 5 of Luau's 255 registers.
const MAX_DEPTH: usize = 16;

/// The Luau, and for each of its lines the line of the graph that it comes from.
pub(super) fn script(
    graph: &Graph,
    nodes: &[Wired<'_>],
    needs: &[Option<Vec<usize>>],
    is_traced: bool,
) -> (String, Vec<usize>) {
    let (lua, lines, parts, unwritten) = Default::default();
    let mut writer =
        Writer { nodes, needs, is_traced, lua, lines, source_line: 1, parts, unwritten };
    writer.write(0, "-- Compiled from a visual script. In each call, `v` holds the values at the nodes' outputs.");
    writer.write(0, "local functions, parts = {}, {}");
    writer.write(0, "local NOBODY = \"its agent is nobody; test that first with \\\"Agent exists\\\" and a branch\"");
    if is_traced {
        writer.write(0, include_str!("note.luau"));
    }
    for (node, wired) in nodes.iter().enumerate() {
        match &wired.spec.flow {
            Flow::Entry(Entry::Handler(definer, name)) => {
                let opening =
                    format!("\nthrong.{definer}({}, function(event)", quote_for_lua(name));
                writer.body(node, 0, [&opening, "local v, me = {}, nil", "end)"]);
            }
            Flow::Entry(Entry::Function(name)) => {
                let outputs = graph
                    .signature(Role::Function, name)
                    .into_iter()
                    .flat_map(|function| &function.outputs);
                let zeros: Vec<String> = outputs.map(|output| output.kind.zero_in_lua()).collect();
                let opening = format!("\nfunctions[{}] = function(me, ...)", quote_for_lua(name));
                writer.body(
                    node,
                    0,
                    [&opening, "local v = {}", &format!("    return {}\nend", zeros.join(", "))],
                );
            }
            _ => {}
        }
    }
    writer.leaves(graph);
    while let Some(node) = writer.unwritten.pop() {
        writer.write_for(node, 0, &format!("\nfunction parts.from_{node}(v, me)"));
        writer.run(node, Nesting { depth: 1, is_in_loop: false, is_in_part: true });
        writer.write_for(node, 0, "end");
    }
    (writer.lua, writer.lines)
}

struct Writer<'a> {
    nodes: &'a [Wired<'a>],
    needs: &'a [Option<Vec<usize>>],
    is_traced: bool,
    lua: String,
    lines: Vec<usize>,
    source_line: usize,
    /// The nodes that begin parts. `unwritten` has the ones whose parts are yet to be written.
    parts: BTreeSet<usize>,
    unwritten: Vec<usize>,
}

/// Where a line is within its Luau function.
#[derive(Clone, Copy)]
struct Nesting {
    depth: usize,
    is_in_loop: bool,
    is_in_part: bool,
}

impl Nesting {
    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn break_statement(self) -> &'static str {
        if self.is_in_loop { "break" } else { "return \"break\"" }
    }
}

impl Writer<'_> {
    fn write(&mut self, depth: usize, code: &str) {
        for line in code.lines() {
            self.lua.extend([&"    ".repeat(depth), line.trim_end(), "\n"]);
            self.lines.push(self.source_line);
        }
    }

    fn write_for(&mut self, node: usize, depth: usize, code: &str) {
        self.source_line = self.nodes[node].node.margin.line;
        self.write(depth, code);
    }

    fn leaves(&mut self, graph: &Graph) {
        for ((_, name), leaf) in
            graph.signatures.iter().filter(|((role, _), _)| *role == Role::Leaf)
        {
            let definer = if leaf.is_instant { "instant" } else { "action" };
            self.source_line = leaf.margin.line;
            self.write(0, &format!("\nthrong.{definer}({}, {{", quote_for_lua(name)));
            for (side, ports) in [("inputs", &leaf.inputs), ("outputs", &leaf.outputs)] {
                let port = |port: &Parameter| {
                    format!("[{}] = \"{}\"", quote_for_lua(&port.name), port.kind.name())
                };
                if !ports.is_empty() {
                    self.write(
                        1,
                        &format!(
                            "{side} = {{ {} }},",
                            ports.iter().map(port).collect::<Vec<_>>().join(", ")
                        ),
                    );
                }
            }
            for (node, wired) in self.nodes.iter().enumerate() {
                if let Flow::Entry(Entry::Leaf(own, stage)) = &wired.spec.flow
                    && own == name
                {
                    self.body(
                        node,
                        1,
                        [&format!("{stage} = function(me)"), "local v = {}", "end,"],
                    );
                }
            }
            self.source_line = leaf.margin.line;
            self.write(0, "})");
        }
    }

    fn body(&mut self, entry: usize, depth: usize, [opening, locals, closing]: [&str; 3]) {
        self.write_for(entry, depth, opening);
        self.write(depth + 1, locals);
        self.run(entry, Nesting { depth: depth + 1, is_in_loop: false, is_in_part: false });
        self.write_for(entry, depth, closing);
    }

    /// Writes a node and all the nodes that follow it.
    fn run(&mut self, mut node: usize, nesting: Nesting) {
        while let Some(next) = self.statement(node, nesting) {
            if self.is_join_point(next) {
                return self.call_part(next, nesting);
            }
            node = next;
        }
    }

    /// Writes the nodes that an execution output leads to.
    fn follow(&mut self, node: usize, output: usize, nesting: Nesting) {
        match self.nodes[node].next[output] {
            Some(next) if self.is_join_point(next) || nesting.depth > MAX_DEPTH => {
                self.call_part(next, nesting)
            }
            Some(next) => self.run(next, nesting),
            None => {}
        }
    }

    fn is_join_point(&self, node: usize) -> bool {
        self.nodes[node].predecessors.len() > 1
    }

    fn call_part(&mut self, node: usize, nesting: Nesting) {
        if self.parts.insert(node) {
            self.unwritten.push(node);
        }
        let on_break =
            if nesting.is_in_loop { "if v.sign == \"break\" then break end\n" } else { "" };
        let passed_on =
            if nesting.is_in_part { "v.sign" } else { "table.unpack(v.sign, 1, v.sign.n)" };
        let code = format!(
            "v.sign = parts.from_{node}(v, me)\n{on_break}if v.sign then return {passed_on} end"
        );
        self.write_for(node, nesting.depth, &code);
    }

    /// Writes a node with its nested blocks, and returns the node that follows them.
    fn statement(&mut self, node: usize, nesting: Nesting) -> Option<usize> {
        let (Wired { spec, next, .. }, depth) = (&self.nodes[node], nesting.depth);
        let body = Nesting { is_in_loop: true, ..nesting.deeper() };
        if spec.flow == Flow::While {
            self.write_for(node, depth, "while true do");
            self.evaluate_inputs(node, body.depth);
            self.write(body.depth, &format!("if not {} then break end", self.input(node, 1)));
            self.follow(node, 0, body);
            self.write_for(node, depth, "end");
            return next[1];
        }
        self.evaluate_inputs(node, depth);
        let code = self.expand_template(node);
        match spec.flow {
            Flow::Branch => {
                self.write(depth, &format!("if {} then", self.input(node, 1)));
                self.follow(node, 0, nesting.deeper());
                self.write_for(node, depth, if next[1].is_some() { "else" } else { "" });
                self.follow(node, 1, nesting.deeper());
                self.write_for(node, depth, "end");
                return None;
            }
            Flow::Sequence => {
                for output in (0..next.len() - 1).filter(|&output| next[output].is_some()) {
                    self.write_for(node, depth, "do");
                    self.follow(node, output, nesting.deeper());
                    self.write_for(node, depth, "end");
                }
            }
            Flow::Loop => {
                self.write(depth, &code);
                self.note(node, body.depth, Note::Begin);
                self.note(node, body.depth, Note::Outputs);
                self.follow(node, 0, body);
                self.write_for(node, depth, "end");
            }
            Flow::Break => self.write(depth, nesting.break_statement()),
            Flow::Return if nesting.is_in_part => {
                self.write(depth, &format!("return table.pack({})", code.trim_end()))
            }
            Flow::Return => self.write(depth, &format!("do return {} end", code.trim_end())),
            _ => {
                self.write(depth, &code);
                if matches!(spec.flow, Flow::Call(_)) {
                    self.note(node, depth, Note::Resume);
                }
                self.note(node, depth, Note::Outputs);
            }
        }
        spec.outputs
            .iter()
            .rposition(|pin| pin.kind == PinType::Execution)
            .and_then(|last| next[last])
    }

    /// Writes the evaluation of a node's inputs.
    fn evaluate_inputs(&mut self, node: usize, depth: usize) {
        for &pure in self.needs[node].iter().flatten() {
            self.note(pure, depth, Note::Begin);
            self.write_for(pure, depth, &self.expand_template(pure));
            self.note(pure, depth, Note::Outputs);
        }
        self.source_line = self.nodes[node].node.margin.line;
        self.note(
            node,
            depth,
            if self.nodes[node].spec.is_entry() { Note::Enter } else { Note::Begin },
        );
    }

    fn note(&mut self, node: usize, depth: usize, note: Note) {
        if !self.is_traced {
            return;
        }
        let spec = &self.nodes[node].spec;
        let values: String = match note {
            Note::Outputs => data_pins(&spec.outputs)
                .map(|(pin, _)| format!(", {}", self.output(node, pin)))
                .collect(),
            _ => data_pins(&spec.inputs)
                .map(|(pin, _)| format!(", {}", self.input(node, pin)))
                .collect(),
        };
        if note != Note::Outputs || !values.is_empty() {
            self.write_for(node, depth, &format!("note({node}, {}{values})", note as u8));
        }
    }

    fn output(&self, node: usize, output: usize) -> String {
        format!("v.{}_{node}", identifier(&self.nodes[node].spec.outputs[output].name))
    }

    fn input(&self, node: usize, input: usize) -> String {
        let Wired { node, spec, data_sources, .. } = &self.nodes[node];
        let pin = &spec.inputs[input];
        match (data_sources[input], node.literals.get(&pin.name), &pin.unset) {
            (Some((source, output)), ..) => self.output(source, output),
            (_, Some(value), _) | (.., Unset::Value(value)) => value.lua(),
            (.., Unset::Me) => "me".to_owned(),
            (.., Unset::Nothing) => {
                if pin.kind == PinType::Agents { "{}" } else { "nil" }.to_owned()
            }
        }
    }

    /// The Luau of a node's type, with its pins in place of the placeholders.
    fn expand_template(&self, node: usize) -> String {
        let spec = &self.nodes[node].spec;
        let (mut code, mut rest) = (String::new(), spec.lua.as_str());
        while let Some(start) = rest.find(['$', '@']) {
            let after = &rest[start + 1..];
            let length =
                after.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
            let (name, tail) = after.split_at(length.unwrap_or(after.len()));
            let by_name =
                || spec.inputs.iter().chain(&spec.outputs).position(|pin| pin.name == name);
            let index: usize =
                name.parse().ok().or_else(by_name).expect("a placeholder names a pin");
            let value = match index.checked_sub(spec.inputs.len()) {
                Some(output) => self.output(node, output),
                None => self.input(node, index),
            };
            code += &rest[..start];
            code += &if rest[start..].starts_with('@') && value != "me" {
                format!("assert({value}, NOBODY)")
            } else {
                value
            };
            rest = tail;
        }
        code + rest
    }
}
