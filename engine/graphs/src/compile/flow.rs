//! Flow analysis: checking on every path of execution that each value is set before its use, and
//! that each node is allowed where it runs.

use std::collections::{BTreeMap, BTreeSet};

use super::wiring::{Output, Wired};
use crate::catalogue::{Context, Entry, Flow, RUN};
use crate::{PinType, Problem, Unset};

/// A pure node is written out again for each node that needs it, and this bounds the total.
const MAX_EVALUATIONS: usize = 100_000;

/// For each node that execution can reach, the pure nodes that it needs, each after its own
/// dependencies.
pub(super) type PureDependencies = Vec<Option<Vec<usize>>>;

/// The facts that hold on every path of execution to a node.
#[derive(Clone)]
struct FlowFacts {
    /// A bit for each node whose outputs have values.
    done: Vec<u64>,
    is_in_loop: bool,
    /// The entry nodes from which execution may have come.
    entries: BTreeSet<usize>,
}

impl FlowFacts {
    fn has_done(&self, node: usize) -> bool {
        self.done[node / 64] >> (node % 64) & 1 == 1
    }

    fn add(&mut self, node: usize) {
        self.done[node / 64] |= 1 << (node % 64);
    }

    fn meet(mut self, other: Self) -> Self {
        self.done.iter_mut().zip(other.done).for_each(|(own, other)| *own &= other);
        self.is_in_loop &= other.is_in_loop;
        self.entries.extend(other.entries);
        self
    }
}

pub(super) fn check(nodes: &[Wired<'_>], problems: &mut Vec<Problem>) -> PureDependencies {
    let by_data =
        topological_sort(nodes, |node| node.data_sources.iter().flatten().copied().collect())
            .map_err(|node| {
                nodes[node].problem(
                    "",
                    "its data wires form a cycle; keep the value in a variable instead",
                )
            });
    let by_execution = topological_sort(nodes, |node| node.predecessors.clone()).map_err(|node| {
        nodes[node].problem(RUN, "its execution wires form a cycle; use a loop node instead")
    });
    let order = match by_data.and(by_execution) {
        Ok(order) => order,
        Err(problem) => {
            problems.push(problem);
            return Vec::new();
        }
    };
    let facts_by_node = facts_by_node(nodes, &order);
    let callers = callers(nodes, &facts_by_node);
    let (mut needs, mut evaluations) = (vec![None; nodes.len()], 0);
    for (node, facts) in facts_by_node.iter().enumerate() {
        let Some(facts) = facts else { continue };
        let pure = pure_needs(nodes, node);
        evaluations += pure.len();
        if evaluations > MAX_EVALUATIONS {
            let cause =
                "too many nodes need the same long calculation; keep its result in a variable";
            problems.push(nodes[node].problem("", cause));
            break;
        }
        let roots: BTreeSet<usize> =
            facts.entries.iter().flat_map(|entry| &callers[entry]).copied().collect();
        for &used in pure.iter().chain([&node]) {
            check_inputs(nodes, &nodes[used], facts, &roots, problems);
            problems.extend(
                misplacement(nodes, &nodes[used], facts, &roots)
                    .map(|cause| nodes[used].problem("", cause)),
            );
        }
        needs[node] = Some(pure);
    }
    needs
}

/// Sorts the nodes so that each comes after its `sources`. The error is a node that is on a cycle.
fn topological_sort(
    nodes: &[Wired<'_>],
    sources: impl Fn(&Wired<'_>) -> Vec<Output>,
) -> Result<Vec<usize>, usize> {
    let (mut order, mut is_open, mut is_done) =
        (Vec::new(), vec![false; nodes.len()], vec![false; nodes.len()]);
    let mut stack: Vec<(usize, bool)> = (0..nodes.len()).rev().map(|node| (node, false)).collect();
    while let Some((node, is_leaving)) = stack.pop() {
        if is_leaving {
            is_done[node] = true;
            order.push(node);
        } else if !is_done[node] {
            if std::mem::replace(&mut is_open[node], true) {
                return Err(node);
            }
            stack.push((node, true));
            stack.extend(sources(&nodes[node]).into_iter().map(|(source, _)| (source, false)));
        }
    }
    Ok(order)
}

fn pure_needs(nodes: &[Wired<'_>], user: usize) -> Vec<usize> {
    let (mut order, mut seen, mut stack) = (Vec::new(), BTreeSet::new(), vec![(user, false)]);
    while let Some((node, is_leaving)) = stack.pop() {
        if is_leaving {
            order.extend((node != user).then_some(node));
        } else if seen.insert(node) {
            stack.push((node, true));
            let sources =
                nodes[node].data_sources.iter().rev().flatten().map(|&(source, _)| (source, false));
            stack.extend(sources.filter(|&(source, _)| nodes[source].spec.is_pure()));
        }
    }
    order
}

/// The facts on arrival at each node; `None` for a node that execution cannot reach.
fn facts_by_node(nodes: &[Wired<'_>], order: &[usize]) -> Vec<Option<FlowFacts>> {
    let mut facts_by_node: Vec<Option<FlowFacts>> = vec![None; nodes.len()];
    for &node in order {
        facts_by_node[node] = if nodes[node].spec.is_entry() {
            Some(FlowFacts {
                done: vec![0; nodes.len().div_ceil(64)],
                is_in_loop: false,
                entries: [node].into(),
            })
        } else {
            let wires = nodes[node].predecessors.iter();
            wires
                .filter_map(|&wire| Some(leave(nodes, wire, facts_by_node[wire.0].clone()?)))
                .reduce(FlowFacts::meet)
        };
    }
    facts_by_node
}

/// The facts that hold when execution leaves a node by an output.
fn leave(nodes: &[Wired<'_>], (node, output): Output, mut facts: FlowFacts) -> FlowFacts {
    match nodes[node].spec.flow {
        // The body may never have run.
        Flow::Loop | Flow::While if output > 0 => return facts,
        Flow::Loop | Flow::While => facts.is_in_loop = true,
        Flow::Sequence => {
            // Add the nodes that the sequence's earlier outputs are sure to have run.
            let mut stack: Vec<usize> =
                nodes[node].next[..output].iter().flatten().copied().collect();
            let mut seen = BTreeSet::new();
            while let Some(sure) = stack.pop() {
                let Wired { spec, next, .. } = &nodes[sure];
                match spec.flow {
                    _ if !seen.insert(sure) => {}
                    Flow::Loop | Flow::While => stack.extend(next.last().into_iter().flatten()),
                    Flow::Branch => {}
                    _ => {
                        facts.add(sure);
                        stack.extend(next.iter().flatten());
                    }
                }
            }
        }
        _ => {}
    }
    facts.add(node);
    facts
}

/// For each entry node, the entries of the handlers and leaves from which it can be called, itself
/// included.
fn callers(
    nodes: &[Wired<'_>],
    facts_by_node: &[Option<FlowFacts>],
) -> BTreeMap<usize, BTreeSet<usize>> {
    let entries = || (0..nodes.len()).filter_map(|node| Some((node, entry(&nodes[node])?)));
    let mut callees: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    let functions: BTreeMap<&String, usize> = entries()
        .filter_map(
            |(node, entry)| {
                if let Entry::Function(name) = entry { Some((name, node)) } else { None }
            },
        )
        .collect();
    for (node, facts) in nodes.iter().zip(facts_by_node) {
        if let (Flow::Call(name), Some(facts)) = (&node.spec.flow, facts) {
            facts
                .entries
                .iter()
                .for_each(|&caller| callees.entry(caller).or_default().extend(functions.get(name)));
        }
    }
    let mut callers: BTreeMap<usize, BTreeSet<usize>> =
        entries().map(|(node, _)| (node, BTreeSet::new())).collect();
    for (root, _) in entries().filter(|(_, entry)| !matches!(entry, Entry::Function(_))) {
        let mut stack = vec![root];
        while let Some(reached) = stack.pop() {
            if callers.entry(reached).or_default().insert(root) {
                stack.extend(callees.get(&reached).into_iter().flatten());
            }
        }
    }
    callers
}

fn entry<'a>(node: &'a Wired<'_>) -> Option<&'a Entry> {
    if let Flow::Entry(entry) = &node.spec.flow { Some(entry) } else { None }
}

/// The title of the first of `entries` for which `is_unfit` is true.
fn first_title<'a>(
    nodes: &'a [Wired<'_>],
    entries: &BTreeSet<usize>,
    is_unfit: impl Fn(&Entry) -> bool,
) -> Option<&'a str> {
    let mut entries = entries.iter().map(|&node| &nodes[node]);
    entries.find(|node| entry(node).is_some_and(&is_unfit)).map(|node| node.spec.title.as_str())
}

fn check_inputs(
    nodes: &[Wired<'_>],
    user: &Wired<'_>,
    facts: &FlowFacts,
    roots: &BTreeSet<usize>,
    problems: &mut Vec<Problem>,
) {
    for (pin, feed) in user.spec.inputs.iter().zip(&user.data_sources) {
        let name = &pin.name;
        let cause = match *feed {
            Some((source, _)) if !nodes[source].spec.is_pure() && !facts.has_done(source) => {
                let title = &nodes[source].spec.title;
                Some(match nodes[source].spec.flow {
                    Flow::Loop => format!(
                        "`{name}` comes from \"{title}\", but is needed outside that loop's body"
                    ),
                    _ => format!(
                        "`{name}` comes from \"{title}\", which is not sure to have run by then"
                    ),
                })
            }
            None if pin.kind == PinType::Agent && pin.unset == Unset::Me => {
                let handler = first_title(nodes, roots, |root| matches!(root, Entry::Handler(..)));
                handler.map(|title| {
                    format!("`{name}` needs a wire, since \"{title}\" has no agent of its own")
                })
            }
            _ => None,
        };
        problems.extend(cause.map(|cause| user.problem(name, cause)));
    }
}

/// Why a node is not allowed where it runs; `None` if it is allowed.
fn misplacement(
    nodes: &[Wired<'_>],
    node: &Wired<'_>,
    facts: &FlowFacts,
    roots: &BTreeSet<usize>,
) -> Option<String> {
    if node.spec.flow == Flow::Break && !facts.is_in_loop {
        return Some("it is not in the body of a loop".to_owned());
    }
    let is_leaf = |entry: &Entry| matches!(entry, Entry::Leaf(..));
    let (unfit, rule) = match &node.spec.context {
        Context::Anywhere => return None,
        Context::Handler => {
            let leaf = first_title(nodes, roots, is_leaf)?;
            return Some(format!(
                "only a handler can do that, but \"{leaf}\" leads here; have the leaf publish a message"
            ));
        }
        Context::Leaf(None) => {
            (first_title(nodes, roots, |root| !is_leaf(root))?, "a leaf".to_owned())
        }
        Context::LeafBody => {
            (first_title(nodes, &facts.entries, |entry| !is_leaf(entry))?, "a leaf".to_owned())
        }
        Context::Leaf(Some(own)) => {
            let is_other = |root: &Entry| !matches!(root, Entry::Leaf(name, _) if name == own);
            (first_title(nodes, roots, is_other)?, format!("the leaf `{own}`"))
        }
        Context::FunctionBody(own) => {
            let is_other = |entry: &Entry| !matches!(entry, Entry::Function(name) if name == own);
            (first_title(nodes, &facts.entries, is_other)?, format!("the function `{own}`"))
        }
    };
    Some(format!("it belongs in {rule}, but \"{unfit}\" leads here"))
}
