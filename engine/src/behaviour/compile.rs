//! Compiles the XML elements of a library's trees to flat arrays. Each call of a subtree is
//! inlined.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use throng_io::{MAX_XML_DEPTH, excerpt, unknown_name};
use throng_systems::decide::{Bytecode, NodeKind, Status, Tree};

use super::bind_context::BindContext;
use super::blackboard::{BlackboardLayout, Kinds};
use super::controls::{CONTROLS, Control, read_hooks};
use super::learner_table::LearnerTable;
use super::leaves::candidates::BoundCandidate;
use super::leaves::learned::BoundPolicy;
use super::leaves::{BuiltInLeaf, LeafFn, Requirement};
use super::library::{Format, Library, type_of};
use super::ports::{Binding, KeyBinder, PortType, braced, given_ports, refuse_other_ports};
use super::scope::Scope;
use super::trace::TreeNode;
use super::xml::Element;
use super::{HostLeaf, Inbox, Origin, deciders, leaves, script};
use crate::{Error, ErrorKind, Result, ValueKind};

const MAX_NODES: usize = 10_000;
const MAX_COLUMNS: usize = 16_384;
/// The most bytes in all attributes together, which bounds the size of the bytecode.
const MAX_TEXT: usize = 4 << 20;

/// The compiler's output: the flat tree, its bound leaves and its blackboard's layout.
#[derive(Default)]
pub(super) struct Program {
    pub(super) tree: Tree,
    pub(super) leaves: Vec<BoundLeaf>,
    pub(super) layout: BlackboardLayout,
    /// Each node as its file describes it, for traces and errors.
    pub(super) labels: Vec<Arc<TreeNode>>,
    pub(super) inboxes: Vec<Inbox>,
    /// The types of node that the host must supply. Only a compilation without a simulation lists
    /// them.
    pub(super) host_nodes: Vec<String>,
    pub(super) warnings: Vec<Error>,
    /// The name of each relation of facts, and for each of its arguments the hidden key that
    /// carries the argument's kind.
    pub(super) relations: Vec<(String, Vec<usize>)>,
    pub(super) learner_tables: Vec<LearnerTable>,
    /// An animator has these in place of `leaves`.
    pub(super) clips: deciders::Clips,
}

/// The code that runs a leaf.
pub(super) enum LeafImpl {
    BuiltIn(&'static BuiltInLeaf),
    /// A leaf of the host or of a script, with the name of each bound port.
    Host(HostLeaf, Vec<String>),
}

/// One leaf node, with its ports bound to columns and literals.
pub(super) struct BoundLeaf {
    pub(super) implementation: LeafImpl,
    /// The declared ports in their order, followed by a message's arguments or a policy's outputs.
    pub(super) ports: Vec<Binding>,
    pub(super) script: Option<Bytecode>,
    pub(super) policy: Option<BoundPolicy>,
    pub(super) candidate: BoundCandidate,
}

impl BoundLeaf {
    /// The keys that it reads of other agents; `None` if it reads nothing of them.
    pub(super) fn other_keys(&self) -> Option<Vec<(String, Option<ValueKind>)>> {
        match &self.implementation {
            LeafImpl::Host(host, _) => {
                Some(host.other_keys()?.iter().map(|key| (key.clone(), None)).collect())
            }
            LeafImpl::BuiltIn(leaf) => (leaf.requirement == Requirement::Others
                || self.candidate.counts_agents())
            .then(|| self.candidate.other_keys().collect()),
        }
    }

    /// The number of scratch columns that a call needs.
    pub(super) fn registers(&self) -> usize {
        let script = self.script.as_ref().map_or(0, Bytecode::registers);
        script
            .max(self.candidate.registers())
            .max(self.policy.as_ref().map_or(0, BoundPolicy::registers))
    }
}

impl Program {
    /// Adds a leaf and returns the kind of its node. A leaf that `waits` needs no ticks until a
    /// message comes.
    pub(super) fn add_leaf(&mut self, leaf: BoundLeaf, waits: bool) -> NodeKind {
        self.leaves.push(leaf);
        NodeKind::Leaf { number: self.leaves.len() as u32 - 1, waits }
    }
}

fn built_in_names<'a>() -> impl Iterator<Item = &'a str> {
    CONTROLS
        .iter()
        .map(|control| control.name)
        .chain(leaves::all().map(|leaf| leaf.name))
        .chain(deciders::all().map(|decider| decider.name))
}

pub(super) fn is_built_in(name: &str) -> bool {
    built_in_names()
        .chain(deciders::all().flat_map(|decider| decider.parts()).map(|part| part.name))
        .any(|known| known == name)
}

/// What a tree's elements are read as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// With the format of those files that declare none.
    Tree(Format),
    Animator,
}

/// Compiles the library's tree `main` in one `dialect`. A key whose uses leave its kind open takes the one that it is `given`.
pub(super) fn compile_as(
    library: &Library,
    main: usize,
    context: Option<&BindContext<'_>>,
    dialect: Dialect,
    given: &[(&str, ValueKind)],
) -> Result<Program> {
    let pass = |kinds: Kinds| {
        let mut compiler = Compiler {
            library,
            context,
            dialect,
            program: Program { layout: BlackboardLayout::with_kinds(kinds), ..Program::default() },
            scopes: vec![Scope::of_main(library.model(&library.trees[main].id))],
            calls: FxHashMap::default(),
            text: 0,
            machines: deciders::Machines::default(),
        };
        compiler
            .add(&library.trees[main].top, Cursor { tree: main, parent: 0, depth: 0 })
            .map(|()| compiler.program)
    };
    let mut layout = pass(Kinds::default())?.layout;
    for &(name, kind) in given {
        // A key that an animator writes is its own, whatever the tree has by that name.
        let is_own = |key: usize| dialect == Dialect::Animator && layout.keys[key].is_written;
        if let Some(key) =
            layout.find(name).filter(|&key| layout.kind(key).is_none() && !is_own(key))
        {
            layout.require(key, kind, &layout.keys[key].origin.clone())?;
        }
    }
    pass(layout.infer_kinds())
}

/// The state of one pass over a tree.
pub(super) struct Compiler<'a> {
    pub(super) library: &'a Library,
    pub(super) context: Option<&'a BindContext<'a>>,
    dialect: Dialect,
    pub(super) program: Program,
    /// The subtree calls that lead to the current node, outermost first.
    scopes: Vec<Scope>,
    /// The number of calls so far with each prefix of keys. Repeats are numbered, so that each call
    /// has its own keys.
    calls: FxHashMap<String, usize>,
    /// The bytes in the attributes of all nodes so far.
    text: usize,
    pub(super) machines: deciders::Machines,
}

/// The position of the next node: its source tree, its parent node and its depth.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    /// The index in the library of the tree that the element is from.
    pub(super) tree: usize,
    pub(super) parent: u32,
    depth: usize,
}

impl Compiler<'_> {
    pub(super) fn origin(&self, element: &Element, at: Cursor) -> Origin {
        self.library.trees[at.tree].origin.at(element.line)
    }

    pub(super) fn error_at(&self, element: &Element, at: Cursor, error: Error) -> Error {
        self.origin(element, at).add_location(
            error.about(format_args!("<{}>", excerpt(type_of(element).unwrap_or(&element.name)))),
        )
    }

    /// Calls `read` to parse an element's ports, and gives any error the element's file and line.
    pub(super) fn read<T>(
        &mut self,
        element: &Element,
        at: Cursor,
        read: impl FnOnce(&mut KeyBinder<'_>, &mut Tree) -> Result<T>,
    ) -> Result<T> {
        let (origin, Program { layout, tree, .. }) = (&self.origin(element, at), &mut self.program);
        read(&mut KeyBinder { layout, scopes: &self.scopes, origin }, tree)
            .map_err(|error| self.error_at(element, at, error))
    }

    /// Counts an element toward the limits on a tree's size.
    pub(super) fn count_size(&mut self, element: &Element, at: Cursor) -> Result<()> {
        self.text += element.attributes.iter().map(|(_, text)| text.len()).sum::<usize>();
        self.check_size(element, at.depth).map_err(|error| self.error_at(element, at, error))
    }

    /// Adds one node for an element, and returns where its children go.
    pub(super) fn node(&mut self, element: &Element, at: Cursor, kind: NodeKind) -> Result<Cursor> {
        self.count_size(element, at)?;
        let parent = self.read(element, at, |keys, tree| {
            read_hooks(element, keys, tree).map(|hooks| tree.push(kind, hooks, at.parent))
        })?;
        let label = TreeNode::new(
            type_of(element).unwrap_or_default(),
            &self.library.trees[at.tree].id,
            element,
            at.depth,
            self.origin(element, at),
        );
        self.program.labels.push(Arc::new(label));
        Ok(Cursor { parent, depth: at.depth + 1, ..at })
    }

    /// Adds an element and its descendants.
    pub(super) fn add(&mut self, element: &Element, at: Cursor) -> Result<()> {
        let origin = self.origin(element, at);
        let name = type_of(element).ok_or_else(|| {
            origin.add_location(Error::format(format!("<{}> needs an ID", element.name)))
        })?;
        if let Some(callee) = self.library.callee(element, at.tree) {
            return self.call(element, at, callee);
        }
        if self.dialect == Dialect::Animator {
            let is_call = element.name.starts_with("SubTree");
            let found = match is_call {
                true => Err(self.library.unknown_subtree(name)),
                false => deciders::in_animator(name),
            };
            if let Some(decider) = found.map_err(|error| self.error_at(element, at, error))? {
                return decider.add(self, element, at);
            }
        }
        let is_host_leaf = element.children.is_empty()
            && self.context.is_some_and(|context| context.host_leaf(name).is_some());
        if let Some(decider) = deciders::all().find(|decider| {
            decider.name == name && !is_host_leaf && !element.name.starts_with("SubTree")
        }) {
            return decider.add(self, element, at);
        }
        let kind = self
            .check_size(element, at.depth)
            .and_then(|()| self.kind(name, element, &origin))
            .map_err(|error| self.error_at(element, at, error))?;
        if matches!(kind, NodeKind::Script(_) | NodeKind::Switch(_)) {
            self.note_doubts(name, element, at)?;
        }
        let below = self.node(element, at, kind)?;
        element.children.iter().try_for_each(|child| self.add(child, below))
    }

    fn call(&mut self, element: &Element, at: Cursor, callee: usize) -> Result<()> {
        let (name, below) =
            (&self.library.trees[callee].id, self.node(element, at, NodeKind::PassThrough)?);
        let prefix = self.prefix(element.attribute("name").unwrap_or(name));
        let is_old = match self.library.trees[at.tree].format {
            Format::Undeclared => self.dialect == Dialect::Tree(Format::Three),
            declared => declared == Format::Three,
        };
        let scope = check_children(element, 0..=0)
            .and_then(|()| Scope::of_call(element, prefix, self.library.model(name), is_old));
        self.scopes.push(scope.map_err(|error| self.error_at(element, at, error))?);
        self.add(&self.library.trees[callee].top, Cursor { tree: callee, ..below })?;
        for warning in self.scopes.pop().map_or(Vec::new(), |scope| {
            scope.warnings(element, |name| self.program.layout.has_inferred(name))
        }) {
            self.program.warnings.push(self.error_at(element, at, Error::format(warning)));
        }
        Ok(())
    }

    fn check_size(&self, element: &Element, depth: usize) -> Result<()> {
        let excess = if self.program.tree.node_count() + element.children.len() >= MAX_NODES {
            format!("has more than {MAX_NODES} nodes")
        } else if depth >= MAX_XML_DEPTH {
            format!("is nested more than {MAX_XML_DEPTH} deep")
        } else if self.program.layout.initial.len() > MAX_COLUMNS {
            format!("needs more than {MAX_COLUMNS} numbers for each agent's keys and inboxes")
        } else if self.text > MAX_TEXT {
            format!("has more than {MAX_TEXT} bytes of ports and scripts")
        } else {
            return Ok(());
        };
        Err(Error::format(format!("with its subtrees written out, the tree {excess}")))
    }

    /// The prefix for the private keys of a new subtree call.
    fn prefix(&mut self, name: &str) -> String {
        let path =
            format!("{}{}", self.scopes.last().map_or("", |scope| &scope.prefix), excerpt(name));
        let count = self.calls.entry(path.clone()).or_default();
        *count += 1;
        if *count == 1 { format!("{path}/") } else { format!("{path}#{count}/") }
    }

    /// Binds a built-in leaf that is part of a decider.
    pub(super) fn bind(
        &mut self,
        leaf: &'static BuiltInLeaf,
        element: &Element,
        origin: &Origin,
    ) -> Result<BoundLeaf> {
        let Program { layout, inboxes, .. } = &mut self.program;
        bind(
            leaf,
            element,
            &mut KeyBinder { layout, scopes: &self.scopes, origin },
            self.context,
            inboxes,
        )
    }

    fn kind(&mut self, name: &str, element: &Element, origin: &Origin) -> Result<NodeKind> {
        let is_call = element.name.starts_with("SubTree");
        let Program { layout, tree, inboxes, host_nodes, warnings, .. } = &mut self.program;
        let keys = &mut KeyBinder { layout, scopes: &self.scopes, origin };
        if let Some(host) = self
            .context
            .and_then(|context| context.host_leaf(name))
            .filter(|_| element.children.is_empty())
        {
            let bound = host.bind(element, keys)?;
            return Ok(self.program.add_leaf(bound, false));
        }
        if let Some(control) = Control::named(name).filter(|_| !is_call) {
            check_children(element, control.children.clone())?;
            refuse_other_ports(element, control.ports.iter().map(|port| port.name))?;
            return control.read(element, keys, tree);
        }
        let mut bind_error = None;
        if let Some(leaf) = leaves::all().find(|leaf| leaf.name == name && !is_call) {
            // Other applications have a `Chase` or a `MoveTo` too, with other ports.
            let is_foreign = match self.context {
                Some(context) => {
                    context.tree_config.behaviour.host_nodes().any(|known| known == name)
                }
                None => leaf.may_be_foreign(element, self.library),
            };
            match bind(leaf, element, keys, self.context, inboxes) {
                Ok(bound) => {
                    return Ok(self
                        .program
                        .add_leaf(bound, matches!(leaf.run, LeafFn::Waiting(_))));
                }
                Err(error) if is_foreign => bind_error = Some(error),
                Err(error) => return Err(error),
            }
        }

        for (port, text) in given_ports(element) {
            braced(port, text)
                .filter(|key| !key.is_empty())
                .map(|key| keys.key(key, true))
                .transpose()?;
        }
        match self.context {
            None if host_nodes.iter().any(|known| known == name) => {}
            None => {
                host_nodes.push(name.to_owned());
                warnings.extend(bind_error.map(|error| {
                    origin.add_location(error.about(format_args!(
                        "<{name}> is taken for the host's, since it does not fit the built-in one"
                    )))
                }));
            }
            Some(context) if context.tree_config.stand_ins => {}
            Some(context) => {
                return Err(bind_error
                    .unwrap_or_else(|| missing_node_error(name, element, self.library, context)));
            }
        }
        Ok(if element.children.is_empty() {
            NodeKind::Constant(Status::Success)
        } else {
            NodeKind::Sequence { swap: false }
        })
    }
}

/// The error for a node that is neither built in nor supplied by the host.
fn missing_node_error(
    name: &str,
    element: &Element,
    library: &Library,
    context: &BindContext<'_>,
) -> Error {
    if let Some(owner) = deciders::holder_of(name) {
        return Error::format(format!("it belongs directly in a <{owner}>"));
    }
    if element.name.starts_with("SubTree") {
        return library.unknown_subtree(name);
    }
    if !element.children.is_empty() {
        let controls = CONTROLS
            .iter()
            .filter(|control| *control.children.end() > 0)
            .map(|control| control.name);
        return Error::new(
            ErrorKind::Unsupported,
            format!(
                "a host can supply only leaves: {}",
                unknown_name("control node", name, controls)
            ),
        );
    }
    Error::invalid(unknown_name("node", name, built_in_names().chain(context.host_names())))
}

pub(super) fn check_children(element: &Element, wanted: RangeInclusive<usize>) -> Result<()> {
    let count = element.children.len();
    let wanted = match wanted.clone().into_inner() {
        _ if wanted.contains(&count) => return Ok(()),
        (0, _) => "none".to_owned(),
        (least, usize::MAX) => format!("at least {least}"),
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least} or {most}"),
    };
    Err(Error::format(format!("it has {count} children, but must have {wanted}")))
}

fn bind(
    leaf: &'static BuiltInLeaf,
    element: &Element,
    keys: &mut KeyBinder<'_>,
    context: Option<&BindContext<'_>>,
    inboxes: &mut Vec<Inbox>,
) -> Result<BoundLeaf> {
    check_children(element, 0..=0)?;
    refuse_other_ports(
        element,
        leaf.ports.iter().map(|port| port.name).filter(|name| !name.is_empty()),
    )?;
    let gives = |port: &str| element.attribute(port).is_some_and(|text| !text.trim().is_empty());
    if leaf.name == "SendMessage"
        && (gives("to") && gives("within") || gives("around") && !gives("within"))
    {
        return Err(Error::format("`around` needs `within`, and `to` goes with neither"));
    }
    let (mut bound, mut message_type, mut arguments) = (
        BoundLeaf {
            implementation: LeafImpl::BuiltIn(leaf),
            ports: Vec::new(),
            script: None,
            policy: None,
            candidate: BoundCandidate::default(),
        },
        None,
        Vec::new(),
    );
    for port in leaf.ports {
        let text = port.text(element)?.unwrap_or_default();
        let binding = match (port.port_type, context) {
            (PortType::Layer { is_written }, Some(context)) => {
                Binding::Index(context.layer(text.trim(), is_written)?)
            }
            (PortType::Rank, Some(context)) if !text.is_empty() => {
                Binding::Index(context.resources.units.rank(text.trim())?)
            }
            (PortType::Object, Some(context)) => Binding::Index(context.object_kind(text.trim())?),
            (PortType::MessageType { is_received }, Some(context)) => {
                let (number, queue) = context.message_type(text.trim(), is_received)?;
                message_type = Some(queue);
                Binding::Index(if is_received {
                    Inbox::index_in(inboxes, number, context.inbox(number), queue, keys.layout)
                } else {
                    number
                })
            }
            (PortType::Arguments { are_written }, _) => {
                arguments = keys.arguments(
                    text,
                    message_type.map(|queue| &queue.arguments[..]),
                    are_written,
                )?;
                Binding::Absent
            }
            (PortType::Policy, Some(context)) => {
                bound.policy =
                    Some(BoundPolicy::new(context.resources.policies.named(text.trim())?, keys)?);
                Binding::Absent
            }
            (PortType::Outputs, _) => {
                let key = |item| keys.output(port.name, item, Some(ValueKind::Number));
                arguments = deciders::items(text).map(key).collect::<Result<_>>()?;
                Binding::Absent
            }
            (PortType::About(subject, role), _) => {
                bound
                    .candidate
                    .add((subject, role), text, keys, context)
                    .map_err(|error| error.about(port.name))?;
                Binding::Absent
            }
            (PortType::Script, _) if !text.is_empty() => {
                bound.script =
                    Some(script::statements(keys, text).map_err(|error| error.about(port.name))?);
                Binding::Absent
            }
            _ => keys.port(port, element)?,
        };
        bound.ports.push(binding);
    }
    bound.policy.iter().try_for_each(|policy| policy.check_outputs(leaf, arguments.len()))?;
    bound.ports.append(&mut arguments);
    leaves::check_choices(leaf, &bound, context)?;
    context.iter().try_for_each(|context| context.check_requirement(leaf.requirement))?;
    context
        .iter()
        .filter(|_| matches!(leaf.requirement, Requirement::Sight | Requirement::Senses))
        .try_for_each(|context| context.check_sense_ports(element))?;
    Ok(bound)
}
