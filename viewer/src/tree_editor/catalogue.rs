//! The types of node that a file can use, with their ports.

use std::collections::HashMap;

use super::edits::Head;
use super::file::{Element, TreeFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Control,
    Decorator,
    Call,
    Action,
    Condition,
    /// A part of a decider.
    Part,
    /// A type that the file uses, but that nothing describes.
    Unknown,
}

impl Role {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Control => "control",
            Self::Decorator => "decorator",
            Self::Call => "subtree",
            Self::Action => "action",
            Self::Condition => "condition",
            Self::Part => "decider part",
            Self::Unknown => "unknown",
        }
    }
}

pub(super) struct Port {
    pub(super) name: String,
    /// Its direction and type, such as `output point`.
    pub(super) kind: String,
    pub(super) default: Option<String>,
    pub(super) is_required: bool,
    pub(super) help: String,
}

pub(super) struct NodeType {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) ports: Vec<Port>,
    pub(super) max_children: usize,
    /// The types of node that only this type may hold.
    pub(super) parts: Vec<String>,
    /// Whether the simulation supplies the type, rather than only a file describing it.
    pub(super) is_supplied: bool,
    /// The palette's line on the type. It is empty for a leaf of a host or a script.
    help: String,
}

impl NodeType {
    fn new(name: &str, role: Role) -> Self {
        let max_children = match role {
            Role::Control | Role::Part | Role::Unknown => usize::MAX,
            Role::Decorator => 1,
            Role::Call | Role::Action | Role::Condition => 0,
        };
        let (ports, parts, help) = Default::default();
        Self { name: name.to_owned(), role, ports, max_children, parts, is_supplied: false, help }
    }

    pub(super) fn head(&self) -> Head {
        if self.role == Role::Call { Head::of_call(&self.name) } else { Head::of_type(&self.name) }
    }

    pub(super) fn help(&self) -> &str {
        match self.role {
            Role::Call => "Runs another tree, which has keys of its own",
            Role::Unknown => "Neither the simulation nor a TreeNodesModel describes this type",
            _ if self.is_supplied => &self.help,
            _ => "A TreeNodesModel describes it, but the simulation does not supply it",
        }
    }
}

#[derive(Default)]
pub(super) struct Catalogue {
    pub(super) types: Vec<NodeType>,
    /// Indices into `types`, by name: first those of nodes, then those of calls.
    indices: [HashMap<String, usize>; 2],
}

impl Catalogue {
    /// Lists the types of `palette`, which is [`throng::Simulation::full_palette`], and of `files`.
    pub(super) fn new(palette: &str, files: &[&TreeFile]) -> Self {
        let mut catalogue = Self::default();
        catalogue.add_models(&TreeFile::parse(palette).unwrap_or_default());
        let parts: Vec<String> =
            catalogue.types.iter().flat_map(|known| known.parts.clone()).collect();
        for known in &mut catalogue.types {
            known.is_supplied = true;
            if parts.contains(&known.name) {
                known.role = Role::Part;
            }
        }
        for file in files {
            catalogue.add_models(file);
            file.trees()
                .for_each(|tree| _ = catalogue.entry(file.elements[tree].node_type(), Role::Call));
        }
        for element in files.iter().flat_map(|file| file.nodes().map(|node| &file.elements[node])) {
            if catalogue.of(element).is_none() {
                catalogue.entry(
                    element.node_type(),
                    if element.is_call() { Role::Call } else { Role::Unknown },
                );
            }
        }
        catalogue
    }

    fn entry(&mut self, name: &str, role: Role) -> &mut NodeType {
        let index = *self.indices[usize::from(role == Role::Call)]
            .entry(name.to_owned())
            .or_insert(self.types.len());
        if index == self.types.len() {
            self.types.push(NodeType::new(name, role));
        }
        &mut self.types[index]
    }

    fn add_models(&mut self, file: &TreeFile) {
        for model in file.models().map(|model| &file.elements[model]) {
            let role = match model.tag.as_str() {
                "Control" => Role::Control,
                "Decorator" => Role::Decorator,
                "Condition" => Role::Condition,
                _ if model.is_call() => Role::Call,
                _ => Role::Action,
            };
            let Some(name) = model.attribute("ID") else { continue };
            let known = self.entry(name, role);
            if !known.is_supplied {
                known.help = model.attribute("help").unwrap_or_default().to_owned();
            }
            if let Some(most) = model.attribute("max_children").and_then(|most| most.parse().ok()) {
                known.max_children = most;
            }
            known.parts.extend(
                model.attribute("parts").unwrap_or_default().split_whitespace().map(str::to_owned),
            );
            for port in
                model.children.iter().filter_map(|&port| read_port(file, &file.elements[port]))
            {
                if known.ports.iter().all(|other| other.name != port.name) {
                    known.ports.push(port);
                }
            }
        }
    }

    /// The type of a node, or for a tree that of its calls.
    pub(super) fn of(&self, element: &Element) -> Option<&NodeType> {
        let [node, call] = self.indices.each_ref().map(|known| known.get(element.node_type()));
        let index = if element.is_call() || element.is_tree() { call } else { node.or(call) };
        index.map(|&index| &self.types[index])
    }

    pub(super) fn supplies(&self, name: &str) -> bool {
        self.indices[0].get(name).is_some_and(|&index| self.types[index].is_supplied)
    }

    /// Whether an element has or may have children.
    pub(super) fn is_parent(&self, element: &Element) -> bool {
        self.max_children(element) > 0 || !element.children.is_empty()
    }

    /// Whether an element may have one more child.
    pub(super) fn has_room(&self, element: &Element) -> bool {
        element.children.len() < self.max_children(element)
    }

    fn max_children(&self, element: &Element) -> usize {
        if element.is_tree() {
            1
        } else {
            self.of(element).map_or(usize::MAX, |known| known.max_children)
        }
    }
}

fn read_port(file: &TreeFile, port: &Element) -> Option<Port> {
    let direction = port.tag.strip_suffix("_port")?;
    Some(Port {
        name: port.attribute("name").filter(|name| !matches!(*name, "name" | "ID"))?.to_owned(),
        kind: format!("{direction} {}", port.attribute("type").unwrap_or_default())
            .trim_end()
            .to_owned(),
        default: port.attribute("default").map(str::to_owned),
        is_required: port.attribute("required") == Some("true"),
        help: file.words_in(port),
    })
}
