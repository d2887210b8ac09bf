//! Finding the pins that wires and literals name, and checking their types.

use std::collections::BTreeMap;

use crate::problem::unknown;
use crate::{Graph, Node, PinType, Problem, Spec, Wire};

/// The most nodes of a graph. The flow analysis takes memory by the square of their number.
const MAX_NODES: usize = 10_000;

/// The index of a node, and the index of one of its outputs.
pub(super) type Output = (usize, usize);

/// A node with its spec, and with its wires resolved to indices.
pub(super) struct Wired<'a> {
    pub(super) id: &'a str,
    pub(super) node: &'a Node,
    pub(super) spec: Spec,
    /// For each input, where its data wire comes from.
    pub(super) data_sources: Vec<Option<Output>>,
    /// For each output, the node that its execution wire leads to.
    pub(super) next: Vec<Option<usize>>,
    /// The outputs whose execution wires lead to this node.
    pub(super) predecessors: Vec<Output>,
}

impl Wired<'_> {
    /// A problem on the line of the node's `input`, or on the node's own line if the input has
    /// none.
    pub(super) fn problem(&self, input: &str, cause: impl AsRef<str>) -> Problem {
        let message = format!("{}: {}", self.spec.title, cause.as_ref());
        Problem { line: self.node.margin.line_of(input), node: Some(self.id.to_owned()), message }
    }

    fn input(&self, name: &str) -> Result<usize, String> {
        self.spec
            .input(name)
            .ok_or_else(|| unknown("input", name, self.spec.inputs.iter().map(|pin| &*pin.name)))
    }
}

/// Resolves the wires. Returns the nodes whose types are known, in the order of their ids.
pub(super) fn connect<'a>(graph: &'a Graph, problems: &mut Vec<Problem>) -> Vec<Wired<'a>> {
    if graph.nodes.len() > MAX_NODES {
        problems.push(Problem::at(
            1,
            format!("a graph can have {MAX_NODES} nodes at most; split it into several"),
        ));
        return Vec::new();
    }
    let mut nodes = Vec::new();
    for (id, node) in &graph.nodes {
        match graph.spec(&node.kind) {
            Ok(spec) => {
                let (data_sources, next) =
                    (vec![None; spec.inputs.len()], vec![None; spec.outputs.len()]);
                nodes.push(Wired { id, node, spec, data_sources, next, predecessors: Vec::new() });
            }
            Err(message) => {
                problems.push(Problem { line: node.margin.line, node: Some(id.clone()), message })
            }
        }
    }
    let index_of: BTreeMap<&str, usize> = nodes.iter().map(|node| node.id).zip(0..).collect();
    for to in 0..nodes.len() {
        check_literals(&nodes[to], problems);
        for wire in &nodes[to].node.wires {
            let done = match index_of.get(&*wire.from) {
                Some(&from) => attach(&mut nodes, from, to, wire),
                // The source node's type is unknown, which has already been reported.
                None if graph.nodes.contains_key(&wire.from) => Ok(()),
                None => Err(format!(
                    "`{}` is wired to the node `{}`, which is missing",
                    wire.input, wire.from
                )),
            };
            problems.extend(done.err().map(|cause| nodes[to].problem(&wire.input, cause)));
        }
    }
    nodes
}

fn check_literals(wired: &Wired<'_>, problems: &mut Vec<Problem>) {
    for (name, value) in &wired.node.literals {
        let cause = match wired.input(name).map(|input| wired.spec.inputs[input].kind) {
            Ok(kind) if kind.accepts(value.kind()) => continue,
            Ok(kind) => {
                format!("`{name}` takes {}, but is set to {}", kind.phrase(), value.kind().phrase())
            }
            Err(cause) => cause,
        };
        problems.push(wired.problem(name, cause));
    }
}

fn attach(nodes: &mut [Wired<'_>], from: usize, to: usize, wire: &Wire) -> Result<(), String> {
    let (input, source) = (nodes[to].input(&wire.input)?, &nodes[from].spec);
    let output = source.output(&wire.output).ok_or_else(|| {
        unknown(
            &format!("output of \"{}\",", source.title),
            &wire.output,
            source.outputs.iter().map(|pin| &*pin.name),
        )
    })?;
    let (wanted, given) = (nodes[to].spec.inputs[input].kind, source.outputs[output].kind);
    if !wanted.accepts(given) {
        return Err(format!(
            "`{}` takes {}, but gets {}",
            wire.input,
            wanted.phrase(),
            given.phrase()
        ));
    }
    if wanted != PinType::Execution {
        let other = nodes[to].data_sources[input].replace((from, output));
        return other
            .map_or(Ok(()), |_| Err(format!("`{}` has two wires; remove one", wire.input)));
    }
    nodes[to].predecessors.push((from, output));
    nodes[from].next[output].replace(to).map_or(Ok(()), |other| {
        let (source, other) = (&nodes[from].spec.title, &nodes[other].spec.title);
        Err(format!(
            "`{}` of \"{source}\" also leads to \"{other}\"; use a Sequence to run both",
            wire.output
        ))
    })
}
