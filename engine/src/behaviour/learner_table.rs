//! Writes trees back as XML, with each `LearningSelector` replaced by ordinary nodes that do what
//! it has learnt.

use throng_systems::decide::QTable;

use super::library::{Format, Library, type_of};
use super::xml::Element;

/// Identifies a `LearningSelector` in its source: the index of its tree in the library, and its
/// line and XML.
pub(super) type LearnerId = (usize, String);

/// The Q-table of one `LearningSelector`. All agents of a crowd share it, as do all calls of its
/// subtree.
#[derive(Clone)]
pub(super) struct LearnerTable {
    pub(super) learner_id: LearnerId,
    /// The conditions whose truth values make up a state.
    pub(super) observed: Vec<String>,
    pub(super) q_table: QTable,
}

pub(super) fn learner_id(element: &Element, tree: usize) -> LearnerId {
    let mut xml = element.line.to_string();
    element.write(0, &mut xml);
    (tree, xml)
}

/// A branch without the `ScriptCondition`s that it begins with, which learning replaces.
pub(super) fn without_conditions(branch: &Element) -> Element {
    let mut branch = branch.clone();
    if matches!(type_of(&branch), Some("Sequence" | "ReactiveSequence")) {
        let conditions = branch
            .children
            .iter()
            .take_while(|child| type_of(child) == Some("ScriptCondition"))
            .count();
        branch.children.drain(..conditions.min(branch.children.len().saturating_sub(1)));
    }
    branch
}

/// Writes the whole library as one file.
pub(super) fn write(library: &Library, main: usize, learner_tables: &[LearnerTable]) -> String {
    let has = |format| library.trees.iter().any(|tree| tree.format == format);
    let format =
        if has(Format::Four) { Some("4") } else { (!has(Format::Undeclared)).then_some("3") };
    let attributes: Vec<_> = (format.map(|format| ("BTCPP_format", format)).into_iter())
        .chain([("main_tree_to_execute", library.trees[main].id.as_str())])
        .collect();
    let mut root = Element::new("root", &attributes, 0);
    let mut models = Element::new("TreeNodesModel", &[], 0);
    for (index, tree) in library.trees.iter().enumerate() {
        root.children.push(Element {
            children: vec![rewritten(&tree.top, index, learner_tables)],
            ..Element::new("BehaviorTree", &[("ID", &tree.id)], 0)
        });
        let default = |(name, text): &(String, Option<String>)| {
            Some(Element::new("input_port", &[("name", name), ("default", text.as_ref()?)], 0))
        };
        let children: Vec<_> = library.model(&tree.id).iter().filter_map(default).collect();
        models.children.extend(
            (!children.is_empty())
                .then(|| Element { children, ..Element::new("SubTree", &[("ID", &tree.id)], 0) }),
        );
    }
    root.children.extend((!models.children.is_empty()).then_some(models));
    let mut xml = String::new();
    root.write(0, &mut xml);
    xml
}

fn rewritten(element: &Element, tree: usize, learner_tables: &[LearnerTable]) -> Element {
    let children = element.children.iter().map(|child| rewritten(child, tree, learner_tables));
    let mut copy = Element {
        name: element.name.clone(),
        attributes: element.attributes.clone(),
        children: children.collect(),
        line: 0,
        index: None,
    };
    if type_of(element) == Some("LearningSelector") {
        copy.name = "ReactiveFallback".to_owned();
        copy.attributes.retain(|(name, _)| name == "name" || name.starts_with('_'));
        let learner_table = learner_tables.iter().find(|learner_table| {
            learner_table.learner_id == learner_id(element, tree)
                && learner_table.q_table.visits().any(|visits| visits > 0)
        });
        learner_table
            .into_iter()
            .for_each(|learner_table| copy.children = learner_table.branches(&copy.children));
    }
    copy
}

impl LearnerTable {
    /// The branches, sorted by how often each is the best, so that the most frequent comes last and
    /// needs no condition. Each branch runs in the states in which no later branch is better.
    fn branches(&self, old: &[Element]) -> Vec<Element> {
        let visits: Vec<u64> = self.q_table.visits().collect();
        let best_of = |state: usize, actions: &[usize]| {
            let known = actions
                .iter()
                .filter_map(|&action| Some((action, self.q_table.value(state, action)?)));
            known.max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
        };
        let mut order: Vec<usize> = (0..old.len()).collect();
        let all = order.clone();
        order.sort_by_cached_key(|&action| {
            (0..visits.len())
                .filter(|&state| best_of(state, &all) == Some(action))
                .map(|state| visits[state])
                .sum::<u64>()
        });
        let branch = |(index, &action): (usize, &usize)| {
            let truths: Vec<_> = (0..visits.len())
                .map(|state| best_of(state, &order[index..]).map(|best| best == action))
                .collect();
            let (code, action) =
                (formula(&truths, &self.observed), without_conditions(&old[action]));
            if code == "true" || index + 1 == order.len() {
                return action;
            }
            Element {
                children: vec![
                    Element::new("ScriptCondition", &[("name", "learnt"), ("code", &code)], 0),
                    action,
                ],
                ..Element::new("ReactiveSequence", &[], 0)
            }
        };
        order.iter().enumerate().map(branch).collect()
    }
}

/// A script expression over the `observed` conditions that gives `truths[state]` in each state for
/// which that is known.
fn formula(truths: &[Option<bool>], observed: &[String]) -> String {
    let Some((last, rest)) = observed
        .split_last()
        .filter(|_| truths.contains(&Some(true)) && truths.contains(&Some(false)))
    else {
        return truths.contains(&Some(true)).to_string();
    };
    let (without, with) = truths.split_at(truths.len() / 2);
    let pairs = without.iter().zip(with);
    if pairs.clone().all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b)) {
        return formula(&pairs.map(|(a, b)| a.or(*b)).collect::<Vec<_>>(), rest);
    }
    match (formula(with, rest).as_str(), formula(without, rest).as_str()) {
        ("true", "false") => format!("({last})"),
        ("false", "true") => format!("!({last})"),
        (with, "false") => format!("({last}) && {with}"),
        ("false", without) => format!("!({last}) && {without}"),
        ("true", without) => format!("(({last}) || {without})"),
        (with, "true") => format!("(!({last}) || {with})"),
        (with, without) => format!("(({last}) ? {with} : {without})"),
    }
}
