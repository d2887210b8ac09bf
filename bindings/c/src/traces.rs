//! Looking into trees: their nodes, what ran, and what has been learnt.

use std::ffi::c_char;

use throng::Outcome;

use crate::failure::Failure;
use crate::pointers::{Capacity, Out};
use crate::types::{agent_of, crowd_of};
use crate::{
    ThrongAgentId, ThrongBool, ThrongCrowdId, ThrongOutcome, ThrongResult, ThrongSimulation,
    ThrongValue,
};

/// A node of a crowd's tree.
#[repr(C)]
pub struct ThrongNode {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The number of its ancestors.
    pub depth: u32,
    /// Its type, such as "Sequence", or the ID of a subtree.
    pub node_type: *const c_char,
    /// Its attributes, a line of `name=text` for each.
    pub attributes: *const c_char,
}

/// Reads the nodes of a crowd's main tree, depth first and with its subtrees written out.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_nodes(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    nodes: Out<ThrongNode>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        nodes.list_tagged(
            "nodes",
            Capacity(capacity, count),
            simulation.tree_nodes(crowd_of(crowd))?.map(|node| {
                let lines: String =
                    node.attributes().map(|(name, text)| format!("{name}={text}\n")).collect();
                ThrongNode {
                    size: 0,
                    depth: node.depth() as u32,
                    node_type: pool.intern(node.node_type()),
                    attributes: pool.intern(&lines),
                }
            }),
        )
    })
}

/// Reads the nodes that an agent is running, by their places in that list.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_running_nodes(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    nodes: Out<u32>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        nodes.list(
            "nodes",
            Capacity(capacity, count),
            simulation.running_nodes(agent_of(agent)?)?.map(|node| node as u32),
        )
    })
}

/// Starts or stops noting an agent's visits, which changes no result.
#[unsafe(no_mangle)]
pub extern "C" fn throng_watch(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    is_watched: ThrongBool,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.watch(agent_of(agent)?, is_watched != 0)?))
}

/// What one node did in a tick.
#[repr(C)]
pub struct ThrongVisit {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The node's place in the list of `throng_read_nodes`.
    pub node: u32,
    /// Whether the node was halted, and so has no outcome.
    pub is_halted: ThrongBool,
    /// The node's outcome.
    pub outcome: ThrongOutcome,
    /// The steps that had been taken before.
    pub tick: u64,
    /// The reason for the outcome, in words for people.
    pub why: *const c_char,
}

/// Reads the nodes that ran or were halted in the last tick of a watched agent's tree.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_visits(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    visits: Out<ThrongVisit>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        visits.list_tagged(
            "visits",
            Capacity(capacity, count),
            simulation.visits(agent_of(agent)?)?.iter().map(|visit| ThrongVisit {
                size: 0,
                node: visit.node() as u32,
                is_halted: visit.outcome().is_none().into(),
                outcome: match visit.outcome() {
                    Some(Outcome::Success) => ThrongOutcome::Success,
                    Some(Outcome::Running) => ThrongOutcome::Running,
                    Some(Outcome::Skipped) => ThrongOutcome::Skipped,
                    _ => ThrongOutcome::Failure,
                },
                tick: visit.tick(),
                why: pool.intern(visit.why()),
            }),
        )
    })
}

/// A fact in the working memory of an agent's rules.
#[repr(C)]
pub struct ThrongFact {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The number of its arguments.
    pub argument_count: u32,
    /// Its relation, such as "saw" in `saw(?who, 3)`.
    pub relation: *const c_char,
}

/// Reads an agent's facts, oldest first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_facts(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    facts: Out<ThrongFact>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        facts.list_tagged(
            "facts",
            Capacity(capacity, count),
            simulation.facts(agent_of(agent)?)?.iter().map(|fact| ThrongFact {
                size: 0,
                argument_count: fact.arguments.len() as u32,
                relation: pool.intern(&fact.relation),
            }),
        )
    })
}

/// Reads the arguments of the fact at `index` in that list.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_fact_arguments(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    index: usize,
    values: Out<ThrongValue>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        let facts = simulation.facts(agent_of(agent)?)?;
        let missing = || {
            Failure::invalid(format_args!(
                "`index` is {index}, but there are {} facts",
                facts.len()
            ))
        };
        let arguments = facts.get(index).ok_or_else(missing)?.arguments.iter();
        values.list_tagged(
            "values",
            Capacity(capacity, count),
            arguments.map(|value| ThrongValue::of(value.as_ref(), pool)),
        )
    })
}

/// Gets Throng's and the host's types of node as XML, which Groot2 imports as models.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_palette(
    simulation: Out<ThrongSimulation>,
    mut xml: Out<*const c_char>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| xml.put("xml", pool.intern(&simulation.palette())))
}

/// Reads the crowds that are learning.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_learners(
    simulation: Out<ThrongSimulation>,
    crowds: Out<ThrongCrowdId>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        crowds.list(
            "crowds",
            Capacity(capacity, count),
            simulation.learners().map(|crowd| crowd.index() as u32),
        )
    })
}

/// Gets the trees of a learning crowd as XML, with what it has learnt as conditions.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_learnt_tree(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    mut xml: Out<*const c_char>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        xml.put("xml", pool.intern(&simulation.learnt_tree(crowd_of(crowd))?))
    })
}
