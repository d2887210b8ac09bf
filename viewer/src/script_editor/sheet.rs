//! Everything that is derived from one revision of the text.

use std::collections::BTreeMap;

use egui::Color32;
use throng_graphs::{Compiled, Graph, Node, Pin, PinType, Problem, Spec, Unset};

use crate::editing::Document;

pub(super) struct Sheet {
    pub(super) revision: u64,
    /// Whether the text parses. If not, the graph is empty.
    pub(super) is_readable: bool,
    pub(super) graph: Graph,
    /// How each node is shown, by its id.
    pub(super) faces: BTreeMap<String, Face>,
    pub(super) problems: Vec<Problem>,
    /// The compiled script, if there are no problems.
    pub(super) compiled: Option<Compiled>,
}

/// How a node is shown.
pub(super) struct Face {
    pub(super) title: String,
    pub(super) help: String,
    pub(super) colour: Color32,
    pub(super) inputs: Vec<Pin>,
    pub(super) outputs: Vec<Pin>,
    /// Whether the compiler found that execution never reaches the node.
    pub(super) is_idle: bool,
}

impl Sheet {
    pub(super) fn read(document: &Document) -> Self {
        let (graph, built, is_readable) = match document.text().parse::<Graph>() {
            Ok(graph) => {
                let built = graph.compile();
                (graph, built, true)
            }
            Err(problem) => (Graph::default(), Err(vec![problem]), false),
        };
        let (compiled, problems) =
            built.map_or_else(|problems| (None, problems), |compiled| (Some(compiled), Vec::new()));
        let faces = graph.nodes.iter().enumerate().map(|(index, (id, node))| {
            let face =
                graph.spec(&node.kind).map_or_else(|_| Face::guessed(&graph, id, node), Face::of);
            let is_idle = compiled.as_ref().is_some_and(|compiled| !compiled.nodes[index].is_used);
            (id.clone(), Face { is_idle, ..face })
        });
        Self {
            revision: document.revision(),
            is_readable,
            faces: faces.collect(),
            graph,
            problems,
            compiled,
        }
    }
}

impl Face {
    fn of(spec: Spec) -> Self {
        let colour = match spec.group {
            _ if spec.is_entry() => Color32::from_rgb(140, 48, 48),
            "Flow" => Color32::from_rgb(78, 82, 92),
            "Variables" | "Blackboards" => Color32::from_rgb(100, 66, 136),
            _ if spec.is_pure() => Color32::from_rgb(46, 100, 66),
            _ => Color32::from_rgb(42, 86, 138),
        };
        Self {
            title: spec.title,
            help: spec.help,
            colour,
            inputs: spec.inputs,
            outputs: spec.outputs,
            is_idle: false,
        }
    }

    /// The face of a node of an unknown type, with the pins that the file mentions.
    fn guessed(graph: &Graph, id: &str, node: &Node) -> Self {
        let pins = |mut named: Vec<(&String, bool)>| {
            named.sort_by_key(|&(name, is_execution)| (!is_execution, name));
            named.dedup();
            let pin = |(name, is_execution): (&String, bool)| Pin {
                name: name.clone(),
                kind: if is_execution { PinType::Execution } else { PinType::Any },
                unset: Unset::Nothing,
            };
            named.into_iter().map(pin).collect()
        };
        let inputs = node.wires.iter().map(|wire| &wire.input).chain(node.literals.keys());
        let outputs =
            graph.nodes.values().flat_map(|node| &node.wires).filter(|wire| wire.from == id);
        Self {
            title: node.kind.clone(),
            help: "Its type is unknown.".to_owned(),
            colour: Color32::from_gray(50),
            inputs: pins(inputs.map(|name| (name, name == "run")).collect()),
            outputs: pins(outputs.map(|wire| (&wire.output, wire.input == "run")).collect()),
            is_idle: false,
        }
    }
}
