//! Writing a file, in a layout that is made for merging by lines.
//!
//! Git takes two changes for a conflict if no unchanged line lies between them. So a node's
//! position lies between two lines that never change. All 26 letters of the index are always
//! written, to part the blocks that two people add even to an empty graph.

use std::fmt::{self, Formatter};

use super::{AT, INITIAL, IS, MAGIC, VERSION};
use crate::catalogue::RUN;
use crate::{Graph, Margin, Node, Parameter, Role, Signature, Variable};

struct Block<'a> {
    keyword: &'static str,
    name: &'a str,
    margin: &'a Margin,
    /// Each line's key and text.
    lines: Vec<(&'a str, String)>,
}

impl fmt::Display for Graph {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{MAGIC} {VERSION}")?;
        write_comments(out, "", &self.header_comments)?;
        writeln!(out)?;
        let mut blocks: Vec<Block<'_>> = (self.nodes.iter().map(|(id, node)| node_block(id, node)))
            .chain(self.variables.iter().map(|(name, variable)| variable_block(name, variable)))
            .chain(
                self.signatures
                    .iter()
                    .map(|((role, name), signature)| signature_block(*role, name, signature)),
            )
            .collect();
        blocks.sort_by_cached_key(|block| (block.letter(), block.name.to_ascii_lowercase()));
        let mut blocks = blocks.iter().peekable();
        for letter in 'a'..='z' {
            writeln!(out, "[{letter}]")?;
            while let Some(block) = blocks.next_if(|block| block.letter() == letter) {
                block.write(out)?;
            }
        }
        write_comments(out, "", &self.footer_comments)
    }
}

impl Block<'_> {
    /// The letter of the index that the block is filed under.
    fn letter(&self) -> char {
        self.name.chars().next().map_or('a', |first| first.to_ascii_lowercase().clamp('a', 'z'))
    }

    fn write(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_comments(out, "", &self.margin.comments)?;
        writeln!(out, "{} {}", self.keyword, self.name)?;
        let mut inner: Vec<_> = self.margin.inner.iter().collect();
        for (key, line) in &self.lines {
            let own = inner.extract_if(.., |(about, _)| about == key);
            write_comments(out, "  ", own.map(|(_, comment)| comment))?;
            writeln!(out, "  {line}")?;
        }
        // Keep the comments whose lines are gone.
        write_comments(out, "  ", inner.into_iter().map(|(_, comment)| comment))?;
        writeln!(out)
    }
}

fn write_comments<'a>(
    out: &mut Formatter<'_>,
    indent: &str,
    comments: impl IntoIterator<Item = &'a String>,
) -> fmt::Result {
    let mut lines = comments.into_iter().flat_map(|comment| comment.split(['\n', '\r']));
    lines.try_for_each(|line| writeln!(out, "{indent}#{}", line.trim_end()))
}

fn node_block<'a>(name: &'a str, node: &'a Node) -> Block<'a> {
    let wires = node
        .wires
        .iter()
        .map(|wire| (&*wire.input, format!("{} <- {}.{}", wire.input, wire.from, wire.output)));
    let literals =
        node.literals.iter().map(|(input, value)| (&**input, format!("{input} = {value}")));
    let mut inputs: Vec<_> = wires.chain(literals).collect();
    inputs.sort_by_key(|&(input, _)| (input != RUN, input));
    let mut lines =
        vec![(AT, format!("at {} {}", node.at[0], node.at[1])), (IS, format!("is {}", node.kind))];
    lines.append(&mut inputs);
    Block { keyword: "node", name, margin: &node.margin, lines }
}

fn variable_block<'a>(name: &'a str, variable: &'a Variable) -> Block<'a> {
    let mut lines = vec![(IS, format!("is {} {}", variable.scope.name(), variable.kind.name()))];
    lines.extend(variable.initial.iter().map(|value| (INITIAL, format!("initial = {value}"))));
    Block { keyword: "variable", name, margin: &variable.margin, lines }
}

fn signature_block<'a>(role: Role, name: &'a str, signature: &'a Signature) -> Block<'a> {
    let (keyword, input) = match role {
        Role::Function => ("function", "input"),
        Role::Leaf if signature.is_instant => ("instant", "input"),
        Role::Leaf => ("action", "input"),
        Role::Message => ("message", "argument"),
    };
    let line = |side: &str, Parameter { name, kind }: &'a Parameter| {
        (&**name, format!("{side} {name}: {}", kind.name()))
    };
    let inputs = signature.inputs.iter().map(|parameter| line(input, parameter));
    let outputs = signature.outputs.iter().map(|parameter| line("output", parameter));
    Block { keyword, name, margin: &signature.margin, lines: inputs.chain(outputs).collect() }
}
