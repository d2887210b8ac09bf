//! The breakpoints, and the last result of each node of the inspected agent's tree.

use std::collections::{HashMap, HashSet};

use throng::{AgentId, Behaviour, CrowdId, Outcome, Simulation, Visit};

use super::file::{NodeId, TreeFile};
use super::identity::{Identities, Source};
use super::look::Caption;

/// A node's last result.
#[derive(Clone)]
pub(super) struct Light {
    /// `None` if the node was halted.
    pub(super) outcome: Option<Outcome>,
    /// `None` for a node that was running before the agent was watched.
    pub(super) visit: Option<Visit>,
    /// Whether the result is from the tree's latest tick.
    pub(super) is_fresh: bool,
}

impl Light {
    pub(super) fn is_running(&self) -> bool {
        self.outcome == Some(Outcome::Running)
    }
}

/// A node of the tree that runs, with its subtrees written out.
pub(super) struct Row {
    /// `None` for a node that no file has.
    pub(super) id: Option<NodeId>,
    /// The depth, counting only the ancestors that have an id.
    pub(super) depth: usize,
    pub(super) caption: Caption,
    pub(super) light: Option<Light>,
}

/// What the rows were made from.
struct Subject {
    crowd: CrowdId,
    behaviour: Behaviour,
    identities: u64,
}

#[derive(Default)]
pub(super) struct Debugger {
    pub(super) identities: Identities,
    pub(super) breakpoints: HashSet<NodeId>,
    pub(super) rows: Vec<Row>,
    subject: Option<Subject>,
    /// The agent and the step whose visits the lights show.
    shown: Option<(AgentId, u64)>,
    /// The simulation's tick at the last update.
    steps: u64,
}

impl Debugger {
    pub(super) fn toggle(&mut self, node: NodeId) {
        if !self.breakpoints.remove(&node) {
            self.breakpoints.insert(node);
        }
    }

    /// Brings the rows up to date. There are none for an agent that is gone or has no tree.
    pub(super) fn observe(&mut self, simulation: &Simulation, agent: AgentId) {
        let crowd = simulation.agent(agent).ok().map(|state| state.crowd);
        let Some((crowd, behaviour)) =
            crowd.and_then(|crowd| Some((crowd, simulation.behaviour(crowd).ok()??)))
        else {
            (self.rows, self.subject, self.shown) = (Vec::new(), None, None);
            return;
        };
        let is_current = |subject: &Subject| {
            subject.crowd == crowd
                && subject.identities == self.identities.revision
                && is_same(&subject.behaviour, behaviour)
        };
        if !self.subject.as_ref().is_some_and(is_current) {
            self.list(simulation, crowd, behaviour);
        }
        if std::mem::replace(&mut self.steps, simulation.tick()) > simulation.tick() {
            // The run has been rewound.
            self.rows.iter_mut().for_each(|row| row.light = None);
            self.shown = None;
        }
        let visits = simulation.visits(agent).unwrap_or_default();
        let now = visits.first().map(|visit| (agent, visit.tick()));
        if now.is_some() && now == self.shown {
            return;
        }
        let goes_on = self.shown.zip(now).is_some_and(|(old, new)| old.0 == new.0 && old.1 < new.1);
        for row in &mut self.rows {
            // A node that still runs is among the new visits.
            let kept = row.light.take().filter(|light| goes_on && !light.is_running());
            row.light = kept.map(|light| Light { is_fresh: false, ..light });
        }
        for visit in visits {
            if let Some(row) = self.rows.get_mut(visit.node()) {
                row.light = Some(Light {
                    outcome: visit.outcome(),
                    visit: Some(visit.clone()),
                    is_fresh: true,
                });
            }
        }
        // While the run is paused or the agent only waits, no tick would light a node.
        for node in simulation.running_nodes(agent).into_iter().filter(|_| now.is_none()).flatten()
        {
            if let Some(row) = self.rows.get_mut(node) {
                row.light =
                    Some(Light { outcome: Some(Outcome::Running), visit: None, is_fresh: true });
            }
        }
        self.shown = now;
    }

    fn list(&mut self, simulation: &Simulation, crowd: CrowdId, behaviour: &Behaviour) {
        let mut trees: HashMap<String, Vec<NodeId>> = HashMap::new();
        for (path, text) in behaviour.sources() {
            let Ok(mut file) = TreeFile::parse(&with_plain_line_ends(text)) else { continue };
            self.identities.recognise(&path.map_or(Source::Crowd(crowd), Source::file), &mut file);
            for tree in file.trees() {
                let ids =
                    file.elements[tree + 1..file.elements[tree].end].iter().map(|node| node.id);
                trees.insert(file.elements[tree].node_type().to_owned(), ids.collect());
            }
        }
        // For each depth in the running tree, the depth of a row there.
        let mut depths = vec![0];
        let rows = simulation.tree_nodes(crowd).into_iter().flatten().map(|node| {
            let id = node.element().map(|(tree, index)| {
                // The editor may be unable to parse a text that the engine has read.
                let ids = trees.entry(tree.to_owned()).or_default();
                ids.resize_with(ids.len().max(index + 1), NodeId::fresh);
                ids[index]
            });
            depths.resize(node.depth() + 1, 0);
            let depth = depths[node.depth()];
            depths.push(depth + usize::from(id.is_some()));
            Row {
                id,
                depth,
                caption: Caption::new(node.node_type(), node.attributes()),
                light: None,
            }
        });
        self.rows = rows.collect();
        self.subject = Some(Subject {
            crowd,
            behaviour: behaviour.clone(),
            identities: self.identities.revision,
        });
        self.shown = None;
    }

    /// Each node's light. A node of a subtree with several calls gets the light of the call that is
    /// running, or else of the latest call.
    pub(super) fn lights(&self) -> HashMap<NodeId, Light> {
        let mut lit: Vec<_> =
            self.rows.iter().filter_map(|row| row.id.zip(row.light.clone())).collect();
        lit.sort_by_key(|(_, light)| (light.is_running(), light.visit.as_ref().map(Visit::tick)));
        lit.into_iter().collect()
    }

    /// The first node with a breakpoint that the agent started in the step just taken, and a
    /// description of the hit.
    pub(super) fn hit(
        &mut self,
        simulation: &Simulation,
        agent: AgentId,
    ) -> Option<(NodeId, String)> {
        self.observe(simulation, agent);
        let visits = simulation.visits(agent).ok()?.iter();
        let mut starts =
            visits.filter(|visit| visit.tick() + 1 == simulation.tick() && visit.is_start());
        starts.find_map(|visit| {
            let row = self.rows.get(visit.node())?;
            let id = row.id.filter(|id| self.breakpoints.contains(id))?;
            // A transition is tried on every tick of its state.
            let verb = match (visit.node_type(), visit.outcome()) {
                ("Transition", Some(Outcome::Success)) => "took",
                ("Transition", _) => return None,
                _ => "entered",
            };
            let file = visit.file().and_then(|path| path.file_name());
            let file = file.map(|name| format!("{}, ", name.display())).unwrap_or_default();
            Some((
                id,
                format!(
                    "Breakpoint: {agent} {verb} {} ({file}line {}).",
                    row.caption,
                    visit.line()
                ),
            ))
        })
    }
}

/// The text with `\n` line ends, as a [`Document`](crate::editing::Document) has it.
pub(super) fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Whether one behaviour is a clone of the other. Clones share their texts, so only addresses need
/// be compared.
fn is_same(one: &Behaviour, other: &Behaviour) -> bool {
    let address = |behaviour: &Behaviour| {
        behaviour.sources().map(|(_, text)| text).chain(behaviour.trees()).next().map(str::as_ptr)
    };
    address(one) == address(other) && one.main() == other.main()
}
