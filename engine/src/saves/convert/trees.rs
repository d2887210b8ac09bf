//! Behaviour trees, which are compiled anew, and what they have learnt.

use std::collections::HashMap;
use std::sync::Arc;

use throng_systems::decide::{QTable, TreeStates};

use super::durable::{self, LearntTable, NodePath};
use super::{Convert, documents, ensure, ensure_rows, tree_states};
use crate::behaviour::{BoundTree, Resources, TreeConfig};
use crate::state::State;
use crate::{Behaviour, CrowdId, Error, ErrorKind, Result};

pub(super) fn capture(
    bound_tree: &BoundTree,
    states: &TreeStates,
    state: &State,
) -> durable::Behaviour {
    let TreeConfig { behaviour, values, stand_ins, is_learning } = &bound_tree.tree_config;
    let reader = tree_states::Reader { bound_tree, states, state };
    let mut tables: Vec<Option<&QTable>> = bound_tree.q_tables().map(Some).collect();
    let node = |(index, (path, label)): (usize, (NodePath, &crate::TreeNode))| durable::Node {
        path,
        node_type: label.node_type().to_owned(),
        name: name_of(label).map(str::to_owned),
        learnt: (bound_tree.node_storage(index).q_table)
            .and_then(|table| tables[table].take())
            .map(capture_table),
        ..reader.node(index)
    };
    let nodes = node_paths(bound_tree).into_iter().zip(bound_tree.nodes()).enumerate();
    let mut nodes: Vec<_> = nodes.map(node).collect();
    let working_memory = reader.working_memory(&mut nodes);
    nodes.retain(|node| !node.is_blank());
    durable::Behaviour {
        documents: documents::capture(&behaviour.library),
        main_tree: behaviour.chosen.clone(),
        starting_values: values.capture(),
        stand_ins: *stand_ins,
        learning: *is_learning,
        host_leaves: bound_tree.host_leaves().map(str::to_owned).collect(),
        blackboard: reader.blackboard(),
        nodes,
        inboxes: reader.inboxes(),
        working_memory,
    }
}

pub(super) fn restore(state: &mut State, crowds: &[durable::Crowd]) -> Result<()> {
    for (saved, crowd) in crowds.iter().zip((0..).map(CrowdId)) {
        let Some(behaviour) = &saved.behaviour else { continue };
        let mut bound_tree = compile(state, crowd, behaviour)?;
        for (index, node) in find_nodes(&bound_tree, behaviour)? {
            if let Some(saved) = &node.learnt {
                let table = bound_tree.node_storage(index).q_table.ok_or_else(misfit)?;
                restore_table(bound_tree.q_table_mut(table), saved)?;
            }
        }
        let states =
            tree_states::restore(&bound_tree, behaviour, saved.agents.indices.len(), state)?;
        if let Some(navigation) = state.navigation.as_ref().filter(|_| bound_tree.takes_cover()) {
            state.cover.prepare(navigation.terrain());
        }
        state.world.crowds[crowd.index()].tree_states = Some(states);
        state.world.crowds[crowd.index()].component_presets = bound_tree.component_presets();
        state.trees.set(crowd, bound_tree);
    }
    Ok(())
}

fn compile(state: &State, crowd: CrowdId, saved: &durable::Behaviour) -> Result<BoundTree> {
    // Any other leaf would take the place of a built-in one or of a stand-in.
    let mut leaves = state.trees.host_leaves.clone();
    leaves.retain(|leaf| saved.host_leaves.iter().any(|name| name == leaf.name()));
    let is_lacking = |name: &&String| leaves.iter().all(|leaf| leaf.name() != *name);
    if let Some(name) = saved.host_leaves.iter().find(is_lacking) {
        return Err(Error::invalid(format!(
            "a saved tree needs the host's leaf `{name}`; add that before loading"
        )));
    }
    let library = Arc::new(documents::restore(&saved.documents)?);
    let tree_config = TreeConfig {
        behaviour: Behaviour::new(library, saved.main_tree.clone())?,
        values: Convert::restore(&saved.starting_values),
        stand_ins: saved.stand_ins,
        is_learning: saved.learning,
    };
    let resources = Resources { host_leaves: &leaves, ..state.resources() };
    BoundTree::new(tree_config, resources, &state.world.crowd(crowd)?.config, false)
}

/// The error for a saved key, node or inbox that the tree as it is compiled now does not have.
pub(super) fn misfit() -> Error {
    let cause =
        "a saved tree no longer fits its agents; have the ports of the host's leaves changed?";
    Error::new(ErrorKind::Unsupported, cause)
}

/// By node.
pub(super) fn node_paths(bound_tree: &BoundTree) -> Vec<NodePath> {
    let mut path = NodePath::new();
    let next = |node: &crate::TreeNode| {
        if node.depth() > path.len() {
            path.push(0);
        } else {
            path.truncate(node.depth());
            path.last_mut().into_iter().for_each(|child| *child += 1);
        }
        path.clone()
    };
    bound_tree.nodes().map(next).collect()
}

/// Each saved node with its index in the tree, whose node there must have the same type and name.
pub(super) fn find_nodes<'a>(
    bound_tree: &BoundTree,
    saved: &'a durable::Behaviour,
) -> Result<Vec<(usize, &'a durable::Node)>> {
    let by_path: HashMap<_, _> =
        node_paths(bound_tree).into_iter().zip(bound_tree.nodes().enumerate()).collect();
    let find = |node: &'a durable::Node| {
        let &(index, label) = by_path.get(&node.path)?;
        let is_same = label.node_type() == node.node_type && name_of(label) == node.name.as_deref();
        is_same.then_some((index, node))
    };
    saved.nodes.iter().map(find).collect::<Option<_>>().ok_or_else(misfit)
}

fn name_of(node: &crate::TreeNode) -> Option<&str> {
    node.attributes().find(|&(attribute, _)| attribute == "name").map(|(_, name)| name)
}

fn capture_table(table: &QTable) -> LearntTable {
    LearntTable {
        values: table.entries.iter().map(|&(value, _)| value).collect(),
        updates: table.entries.iter().map(|&(_, updates)| updates).collect(),
        base_value: table.baseline.0,
        base_updates: table.baseline.1,
    }
}

fn restore_table(table: &mut QTable, saved: &LearntTable) -> Result<()> {
    ensure_rows("a learnt table", table.entries.len(), &[saved.values.len(), saved.updates.len()])?;
    ensure(saved.base_value.is_finite(), "a learnt value is not finite")?;
    table.entries = saved.values.iter().copied().zip(saved.updates.iter().copied()).collect();
    table.baseline = (saved.base_value, saved.base_updates);
    Ok(())
}
