//! Which nodes version 1 made of a tree's XML, and in which order. A save has only their masks and counters, so this
//! repeats as much of that release's compiler as it takes to tell whose each one is.

use std::collections::{BTreeSet, HashMap};

use throng_io::excerpt;

use super::durable::{self, NodePath};
use crate::{Error, Result};

const MAX_NODES: usize = 10_000;
const MAX_DEPTH: usize = 200;

/// The nodes that BehaviorTree.CPP has too. A bare name of one never calls a tree.
const STANDARD: &str = "Sequence Fallback ReactiveSequence ReactiveFallback AsyncSequence AsyncFallback \
    SequenceWithMemory SequenceStar Parallel ParallelAll IfThenElse WhileDoElse Switch2 Switch3 Switch4 Switch5 \
    Switch6 Inverter ForceSuccess ForceFailure Repeat RetryUntilSuccessful RetryUntilSuccesful \
    KeepRunningUntilFailure Delay Timeout RunOnce Precondition AlwaysSuccess AlwaysFailure Sleep Script \
    ScriptCondition SetBlackboard UnsetBlackboard";

/// What a node keeps.
#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Stateless,
    Sequence,
    /// A sequence that yields after each child, or remembers its place.
    Yielding,
    Parallel,
    /// It scores its children.
    Chooser,
    Repeat,
    /// A `Delay`, a `Timeout` or a `Cooldown`.
    TimedDecorator,
    Precondition,
    RunOnce,
    /// A `Sleep` or a `Transition`.
    Timer,
    Machine,
    Trigger,
    Rules,
    /// With the full names of the keys that an HTN's effects write.
    Planner {
        max_steps: usize,
        written_keys: BTreeSet<String>,
    },
    /// With the index of its table.
    Learner(usize),
    /// A leaf that keeps the point that it sent the agent to, and perhaps has a policy.
    Walk {
        policy: Option<String>,
    },
    AskPolicy(String),
    /// With the type of message.
    Receive(String),
}

pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) node_type: String,
    pub(super) name: Option<String>,
    pub(super) parent: Option<usize>,
    pub(super) path: NodePath,
    children: u32,
}

#[derive(Default)]
pub(super) struct Layout {
    /// Depth first.
    pub(super) nodes: Vec<Node>,
    /// The names of facts, in the order of their numbers.
    pub(super) relations: Vec<String>,
}

#[derive(Clone, Default, PartialEq)]
struct Element {
    name: String,
    attributes: Vec<(String, String)>,
    children: Vec<Element>,
    line: usize,
}

impl Element {
    fn nest(flat: &mut std::slice::Iter<'_, durable::Element>, depth: usize) -> Result<Self> {
        let next = flat.next().filter(|_| depth <= MAX_DEPTH);
        let next = next.ok_or_else(|| Error::format("a tree lacks elements, or nests too deep"))?;
        let children = (0..next.child_count).map(|_| Self::nest(flat, depth + 1));
        Ok(Self {
            name: next.name.clone(),
            attributes: next.attributes.clone(),
            children: children.collect::<Result<_>>()?,
            line: next.line,
        })
    }

    fn implied(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, text)| text.as_str())
    }

    /// Empty if it is not given.
    fn port(&self, name: &str) -> &str {
        self.attribute(name).unwrap_or_default().trim()
    }

    fn ports(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.attributes.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        all.filter(|(name, _)| !name.starts_with('_') && !matches!(*name, "name" | "ID"))
    }

    fn node_type(&self) -> &str {
        match self.name.as_str() {
            "Action" | "Condition" | "Control" | "Decorator" | "SubTree" | "SubTreePlus" => {
                self.attribute("ID").unwrap_or_default()
            }
            name => name,
        }
    }

    fn parts<'a>(&'a self, node_type: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.node_type() == node_type)
    }
}

/// One call of a tree.
#[derive(Default)]
struct Scope {
    /// What goes before the names of its own keys.
    prefix: String,
    /// Each port, and the caller's key that it stands for; `None` if it is given a literal.
    remaps: Vec<(String, Option<String>)>,
    /// Whether its other keys are the caller's, unless they begin with `_`.
    shares: bool,
}

#[derive(Clone, Copy)]
struct At {
    tree: usize,
    parent: Option<usize>,
}

struct Compiler<'a> {
    behaviour: &'a durable::Behaviour,
    tops: &'a [Element],
    layout: Layout,
    scopes: Vec<Scope>,
    /// How often each prefix has been given out.
    calls: HashMap<String, usize>,
    /// The tree and the element of each table of a learner.
    learners: Vec<(usize, Element)>,
}

impl Layout {
    /// `main` is an index into the behaviour's trees.
    pub(super) fn of(behaviour: &durable::Behaviour, main: usize) -> Result<Self> {
        let trees = behaviour.documents.trees.iter();
        let tops = trees.map(|tree| Element::nest(&mut tree.elements.iter(), 0));
        let tops: &Vec<_> = &tops.collect::<Result<_>>()?;
        let mut compiler = Compiler {
            behaviour,
            tops,
            layout: Self::default(),
            scopes: Vec::new(),
            calls: HashMap::new(),
            learners: Vec::new(),
        };
        compiler.add(&tops[main], At { tree: main, parent: None })?;
        Ok(compiler.layout)
    }
}

impl Compiler<'_> {
    /// Adds one node, and returns where its children go.
    fn node(&mut self, element: &Element, at: At, kind: Kind) -> Result<At> {
        let nodes = &mut self.layout.nodes;
        let path = at.parent.map_or(Vec::new(), |parent| {
            nodes[parent].children += 1;
            [&nodes[parent].path[..], &[nodes[parent].children - 1]].concat()
        });
        if nodes.len() > MAX_NODES || path.len() > MAX_DEPTH {
            return Err(Error::format("a tree has too many nodes, or nests too deep"));
        }
        nodes.push(Node {
            kind,
            node_type: element.node_type().to_owned(),
            name: element.attribute("name").filter(|name| !name.is_empty()).map(str::to_owned),
            parent: at.parent,
            path,
            children: 0,
        });
        Ok(At { parent: Some(nodes.len() - 1), ..at })
    }

    /// Adds a node, and its element's children below it.
    fn subtree(&mut self, element: &Element, at: At, kind: Kind) -> Result<()> {
        let below = self.node(element, at, kind)?;
        element.children.iter().try_for_each(|child| self.add(child, below))
    }

    /// Adds a node whose children, if it has any, run one after another.
    fn action(&mut self, element: &Element, at: At) -> Result<()> {
        let kind = if element.children.is_empty() { Kind::Stateless } else { Kind::Sequence };
        self.subtree(element, at, kind)
    }

    /// Adds `nodes` as one child.
    fn as_one(&mut self, nodes: &[&Element], mut at: At) -> Result<()> {
        if nodes.len() > 1 {
            at = self.node(&Element::implied("Sequence"), at, Kind::Sequence)?;
        }
        nodes.iter().try_for_each(|node| self.add(node, at))
    }

    fn add(&mut self, element: &Element, at: At) -> Result<()> {
        let name = element.node_type();
        if let Some(callee) = self.callee(element, at.tree) {
            return self.call(element, at, callee);
        }
        let is_hosts = element.children.is_empty()
            && self.behaviour.host_leaves.iter().any(|leaf| leaf == name);
        if is_hosts || element.name.starts_with("SubTree") {
            return self.action(element, at);
        }
        let policy = || element.port("policy").to_owned();
        let kind = match name {
            "StateMachine" => return self.machine(element, at),
            "Subsumption" => return self.subsumption(element, at),
            "HtnPlanner" => return self.planner(element, at, "Task"),
            "GoapPlanner" => return self.planner(element, at, "Operator"),
            "RuleSystem" => return self.rules(element, at),
            "LearningSelector" if self.behaviour.learning => return self.learner(element, at),
            "PolicySelector" => {
                let below = self.node(element, at, Kind::Stateless)?;
                self.node(&Element::implied("AskPolicy"), below, Kind::AskPolicy(policy()))?;
                let below = self.node(&Element::implied("Switch"), below, Kind::Stateless)?;
                return element.children.iter().try_for_each(|child| self.add(child, below));
            }
            "AssertFacts" | "RetractFacts" | "MatchFacts" => {
                self.note_relations(element.port("facts"));
                Kind::Stateless
            }
            "Sequence" | "Fallback" => Kind::Sequence,
            "AsyncSequence" | "AsyncFallback" | "SequenceWithMemory" | "SequenceStar" => {
                Kind::Yielding
            }
            "Parallel" | "ParallelAll" => Kind::Parallel,
            "RandomChoice" | "UtilitySelector" => Kind::Chooser,
            "Repeat" | "RetryUntilSuccessful" | "RetryUntilSuccesful" => Kind::Repeat,
            "Delay" | "Timeout" | "Cooldown" => Kind::TimedDecorator,
            "Precondition" => Kind::Precondition,
            "RunOnce" => Kind::RunOnce,
            "Sleep" => Kind::Timer,
            _ if name == "LearningSelector" || is_standard(name) => Kind::Stateless,
            // A stand-in for a control node.
            _ if !element.children.is_empty() => Kind::Sequence,
            "MoveTo" | "TakeCover" | "UseObject" => Kind::Walk { policy: None },
            "FollowPolicy" => Kind::Walk { policy: Some(policy()) },
            "AskPolicy" => Kind::AskPolicy(policy()),
            "ReceiveMessage" | "WaitForMessage"
                if (element.ports())
                    .all(|(port, _)| ["type", "arguments", "sender", "each"].contains(&port)) =>
            {
                Kind::Receive(element.port("type").to_owned())
            }
            _ => Kind::Stateless,
        };
        self.subtree(element, at, kind)
    }

    fn callee(&self, element: &Element, caller: usize) -> Option<usize> {
        let name = element.node_type();
        let callee = self.behaviour.documents.trees.iter().position(|tree| tree.id == name)?;
        let is_bare_call = element.name == name
            && element.children.is_empty()
            && callee != caller
            && !is_standard(name);
        (is_bare_call || matches!(element.name.as_str(), "SubTree" | "SubTreePlus"))
            .then_some(callee)
    }

    fn call(&mut self, call: &Element, at: At, callee: usize) -> Result<()> {
        let documents = &self.behaviour.documents;
        let (id, below) = (&documents.trees[callee].id, self.node(call, at, Kind::Stateless)?);
        let outer = self.scopes.last().map_or("", |scope| &scope.prefix);
        let path = format!("{outer}{}", excerpt(call.attribute("name").unwrap_or(id)));
        let count = *self.calls.entry(path.clone()).and_modify(|count| *count += 1).or_insert(1);
        let prefix = if count == 1 { format!("{path}/") } else { format!("{path}#{count}/") };

        let is_true = |text: &str| text == "1" || text.eq_ignore_ascii_case("true");
        let switches = ["_autoremap", "__autoremap", "__shared_blackboard"];
        let shares = switches.into_iter().any(|switch| is_true(call.port(switch)));
        // In format 3 a `SubTree` names keys without braces.
        let is_bare_key = |text: &str| {
            !documents.trees[at.tree].is_format_4
                && call.name != "SubTreePlus"
                && text.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && !["true", "false"].contains(&text.trim().to_ascii_lowercase().as_str())
        };
        let given = call.ports().map(|(port, text)| {
            (port, braced(port, text).or(is_bare_key(text).then(|| text.trim())))
        });
        let models = documents.node_models.iter().filter(|model| model.id == *id && !shares);
        let defaults = (models.flat_map(|model| &model.ports))
            .filter_map(|(port, text)| Some((port.as_str(), braced(port, text.as_deref()?))));
        let remaps = given.chain(defaults).map(|(port, key)| (port.into(), key.map(String::from)));
        self.scopes.push(Scope { prefix, remaps: remaps.collect(), shares });
        self.add(&self.tops[callee], At { tree: callee, ..below })?;
        self.scopes.pop();
        Ok(())
    }

    /// The full name of a key that the tree in hand uses.
    fn resolve<'a>(&'a self, mut name: &'a str) -> String {
        for scope in self.scopes.iter().rev() {
            match scope.remaps.iter().find(|(port, _)| port == name) {
                _ if name.starts_with('@') => break,
                Some((_, Some(outer))) => name = outer,
                None if scope.shares && !name.starts_with('_') => {}
                _ => return format!("{}{name}", scope.prefix),
            }
        }
        name.trim_start_matches('@').to_owned()
    }

    fn machine(&mut self, machine: &Element, at: At) -> Result<()> {
        let inside = self.node(machine, at, Kind::Machine)?;
        for state in &machine.children {
            let below = self.node(state, inside, Kind::Stateless)?;
            if !machine.port("state").is_empty() {
                let entry = self.node(&Element::implied("Enter"), below, Kind::Stateless)?;
                self.add(&Element::implied("SetBlackboard"), entry)?;
            }
            let (mut nodes, mut messages) = (Vec::new(), vec![""]);
            for child in &state.children {
                match child.node_type() {
                    "Transition" => {
                        let message = child.port("message");
                        if !messages.contains(&message) {
                            messages.push(message);
                            self.trigger(message, below)?;
                        }
                        self.subtree(child, below, Kind::Timer)?;
                    }
                    "Enter" | "Exit" => self.subtree(child, below, Kind::Stateless)?,
                    _ => nodes.push(child),
                }
            }
            self.as_one(&nodes, below)?;
        }
        Ok(())
    }

    fn trigger(&mut self, message_type: &str, at: At) -> Result<()> {
        let attributes = vec![("type".to_owned(), message_type.to_owned())];
        let below = self.node(&Element::implied("Trigger"), at, Kind::Trigger)?;
        self.add(&Element { attributes, ..Element::implied("ReceiveMessage") }, below)
    }

    fn subsumption(&mut self, element: &Element, at: At) -> Result<()> {
        let inside = self.node(element, at, Kind::Stateless)?;
        element.children.iter().try_for_each(|layer| {
            let below = self.node(layer, inside, Kind::Stateless)?;
            self.as_one(&layer.children.iter().collect::<Vec<_>>(), below)
        })
    }

    fn planner(&mut self, element: &Element, at: At, action: &str) -> Result<()> {
        let effects = element.parts("Task").map(|task| task.port("effect"));
        let written_keys = effects.flat_map(assigned_keys).map(|key| self.resolve(key)).collect();
        let max_steps = element.port("max_steps").parse::<u16>().unwrap_or(16).into();
        let below = self.node(element, at, Kind::Planner { max_steps, written_keys })?;
        element.parts(action).try_for_each(|action| self.action(action, below))
    }

    fn rules(&mut self, element: &Element, at: At) -> Result<()> {
        for rule in &element.children {
            for port in ["when", "retract", "assert"] {
                self.note_relations(rule.port(port));
            }
        }
        let below = self.node(element, at, Kind::Rules)?;
        element.children.iter().try_for_each(|rule| self.action(rule, below))
    }

    /// Reads a list such as `saw(?who, _), !friend(?who), alert`.
    fn note_relations(&mut self, patterns: &str) {
        let mut depth = 0;
        let patterns = patterns.split(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ',' && depth == 0
        });
        for head in patterns.filter_map(|pattern| pattern.split('(').next()) {
            let name = head.trim().trim_start_matches('!').trim().to_owned();
            if !name.is_empty() && !self.layout.relations.contains(&name) {
                self.layout.relations.push(name);
            }
        }
    }

    fn learner(&mut self, element: &Element, at: At) -> Result<()> {
        let identity = (at.tree, element.clone());
        let known = self.learners.iter().position(|known| *known == identity);
        let table = known.unwrap_or(self.learners.len());
        self.learners.extend(known.is_none().then_some(identity));
        let below = self.node(element, at, Kind::Learner(table))?;
        // Learning replaces the conditions that a branch begins with.
        element.children.iter().cloned().try_for_each(|mut branch| {
            if matches!(branch.node_type(), "Sequence" | "ReactiveSequence") {
                let is_condition = |child: &&Element| child.node_type() == "ScriptCondition";
                let conditions = branch.children.iter().take_while(is_condition).count();
                branch.children.drain(..conditions.min(branch.children.len().saturating_sub(1)));
            }
            self.add(&branch, below)
        })
    }
}

fn is_standard(name: &str) -> bool {
    STANDARD.split(' ').any(|standard| standard == name)
}

/// The key in `text`, if that has the form `{key}`.
fn braced<'a>(port: &'a str, text: &'a str) -> Option<&'a str> {
    let key = match text.trim() {
        "=" => "=",
        text => text.trim_start_matches('$').strip_prefix('{')?.strip_suffix('}')?.trim(),
    };
    Some(if key == "=" { port } else { key })
}

/// The keys that a script's statements assign to.
fn assigned_keys(script: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let statements = script.split(move |letter| {
        match quote {
            None if matches!(letter, '\'' | '"') => quote = Some(letter),
            Some(opening) if letter == opening => quote = None,
            _ => {}
        }
        letter == ';' && quote.is_none()
    });
    statements.filter_map(|statement| {
        let (left, right) = statement.split_once('=')?;
        let key = left.strip_suffix([':', '+', '-', '*', '/']).unwrap_or(left).trim();
        let is_name = key.chars().all(|letter| letter.is_alphanumeric() || "_@".contains(letter));
        (is_name && !right.starts_with('=')).then_some(key)
    })
}
