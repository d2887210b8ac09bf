//! Behaviour trees: their sources, and the meaning of the masks, counters and columns of their agents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Deserialize;

use super::durable::{self, Column, Flag, NO_AGENT, Origin, Rows, Sparse, ValueKind, sparse};
use super::minds::Minds;
use super::scripts::SavedPolicy;
use super::tree_layout::{Kind, Layout, Node};
use super::values::{Raw, Value, unpack_agent};
use super::{State, item, unwrap_tick};
use crate::{Error, Network, Result};

#[derive(Deserialize)]
pub(super) struct SavedBrain {
    library: Library,
    main: Option<String>,
    values: Vec<(String, Value)>,
    stand_ins: bool,
    is_learning: bool,
    host_leaves: Vec<String>,
    /// The name, kind and first column of each.
    keys: Vec<(String, ValueKind, usize)>,
    learnt: Vec<Values>,
}

#[derive(Deserialize)]
struct Library {
    trees: Vec<Definition>,
    models: BTreeMap<String, Vec<(String, Option<String>)>>,
    main: Option<(String, Origin)>,
    roots: Vec<PathBuf>,
    files: Vec<File>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct Definition {
    id: String,
    top: Vec<Listed>,
    origin: Origin,
    is_old: bool,
    is_called: bool,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    attributes: Vec<(String, String)>,
    children: usize,
    line: usize,
}

#[derive(Deserialize)]
struct File {
    path: PathBuf,
    text: String,
}

/// A learner's table. Each entry is a value and the number of its updates.
#[derive(Deserialize)]
struct Values {
    entries: Vec<(f32, u32)>,
    base: (f32, u32),
}

impl Library {
    /// The index of the tree that runs.
    fn main(&self, chosen: Option<&String>) -> Result<usize> {
        let first_file = self.files.first().map(|file| &file.path);
        let uncalled = || self.trees.iter().enumerate().filter(|(_, tree)| !tree.is_called);
        let in_first_file = uncalled().find(|(_, tree)| tree.origin.file.as_ref() == first_file);
        let main = match chosen.or(self.main.as_ref().map(|(id, _)| id)) {
            Some(id) => self.trees.iter().position(|tree| tree.id == *id),
            None => in_first_file.or(uncalled().next()).map(|(index, _)| index),
        };
        main.ok_or_else(|| Error::format("a behaviour has no main tree"))
    }

    fn migrate(self) -> durable::Documents {
        let element = |Listed { mut name, mut attributes, children, line }| {
            // Version 1 lacked these nodes and ran them as stand-ins, which they must stay to fit their agents' states.
            let later = ["TryCatch", "LoopInt", "LoopBool", "LoopDouble", "LoopString"];
            let ids = attributes.iter_mut().filter(|own| own.0 == "ID").map(|own| &mut own.1);
            for node_type in
                ids.chain([&mut name]).filter(|own| children > 0 && later.contains(&own.as_str()))
            {
                node_type.push_str("StandIn");
            }
            durable::Element { name, attributes, child_count: children, line }
        };
        let tree = |Definition { id, top, origin, is_old, .. }| durable::Tree {
            id,
            origin,
            is_format_4: !is_old,
            is_format_3: is_old,
            elements: top.into_iter().map(element).collect(),
        };
        durable::Documents {
            trees: self.trees.into_iter().map(tree).collect(),
            main_tree: self.main,
            node_models: (self.models.into_iter())
                .map(|(id, ports)| durable::NodeModel { id, ports })
                .collect(),
            roots: self.roots,
            files: self.files.into_iter().map(|file| (file.path, file.text)).collect(),
            text: self.text,
        }
    }
}

impl SavedBrain {
    /// `memory` is the room that each of `agents` has for memories.
    pub(super) fn migrate(
        self,
        minds: &Minds,
        agents: &durable::Agents,
        memory: usize,
        state: &State,
        policies: &[SavedPolicy],
    ) -> Result<durable::Behaviour> {
        minds.check(agents.indices.len())?;
        let main = self.library.main(self.main.as_ref())?;
        let mut behaviour = durable::Behaviour {
            documents: self.library.migrate(),
            main_tree: self.main,
            starting_values: (self.values.into_iter())
                .map(|(key, value)| (key, value.migrate()))
                .collect(),
            stand_ins: self.stand_ins,
            learning: self.is_learning,
            host_leaves: self.host_leaves,
            blackboard: Vec::new(),
            nodes: Vec::new(),
            inboxes: Vec::new(),
            working_memory: Vec::new(),
        };
        let layout = Layout::of(&behaviour, main)?;
        let reader = Reader { minds, layout: &layout, keys: &self.keys, state };
        let columns = reader.unnamed_columns()?;
        behaviour.blackboard = reader.blackboard();
        let (mut nodes, first_fact_counter) = reader.nodes(&self.learnt)?;
        behaviour.working_memory = reader.working_memory(first_fact_counter, &mut nodes)?;
        reader.destinations(&columns.points, &agents.orders.goals, &mut nodes);
        behaviour.inboxes =
            reader.inboxes_and_policy_memory(&columns.zeros, memory, policies, &mut nodes)?;
        behaviour.nodes = nodes.into_iter().filter(|node| !node.is_blank()).collect();
        Ok(behaviour)
    }
}

fn misfit() -> Error {
    Error::format("the state of a tree does not match its nodes")
}

fn width(kind: ValueKind) -> usize {
    if kind == ValueKind::Number { 1 } else { 2 }
}

impl Kind {
    /// The masks that such a node has for itself. One that matters only within a tick has no flag.
    fn own_masks(&self) -> &'static [Option<Flag>] {
        match self {
            Self::Sequence | Self::Yielding | Self::Rules => &[Some(Flag::Advanced)],
            Self::Repeat | Self::TimedDecorator | Self::Precondition => &[Some(Flag::Armed)],
            Self::RunOnce => &[Some(Flag::Spent), Some(Flag::SpentWithSuccess)],
            Self::Machine => &[None, Some(Flag::EntryChosen)],
            Self::Trigger => &[None],
            _ => &[],
        }
    }

    /// The masks that it keeps in each child, after the child's own.
    fn masks_in_children(&self) -> &'static [Option<Flag>] {
        match self {
            Self::Yielding | Self::Machine => &[Some(Flag::Current)],
            Self::Parallel => &[Some(Flag::Succeeded), Some(Flag::Failed)],
            _ => &[],
        }
    }
}

/// Gives out consecutive indices below `end`.
struct Cursor {
    next: usize,
    end: usize,
}

impl Cursor {
    /// The first of the next `count`.
    fn take(&mut self, count: usize) -> Result<usize> {
        let next = self.next.checked_add(count).filter(|&next| next <= self.end);
        Ok(std::mem::replace(&mut self.next, next.ok_or_else(misfit)?))
    }
}

/// The columns that belong to no key, in the order in which leaves took them.
struct UnnamedColumns {
    /// Those that start as an unset point: two for each leaf that keeps a destination.
    points: Vec<usize>,
    /// The rest: inboxes, and the memory of policies.
    zeros: Vec<usize>,
}

struct Reader<'a> {
    minds: &'a Minds,
    layout: &'a Layout,
    keys: &'a [(String, ValueKind, usize)],
    state: &'a State,
}

impl Reader<'_> {
    /// It also checks that the columns of all keys exist.
    fn unnamed_columns(&self) -> Result<UnnamedColumns> {
        let mut initial: Vec<_> = self.minds.initial_values().into_iter().map(Some).collect();
        for &(_, kind, first) in self.keys {
            let own = initial.get_mut(first..).and_then(|rest| rest.get_mut(..width(kind)));
            own.ok_or_else(misfit)?.fill(None);
        }
        let unnamed = (0..initial.len()).filter(|&column| initial[column].is_some());
        let (zeros, points) = unnamed.partition(|&column| initial[column] == Some(0.0));
        Ok(UnnamedColumns { points, zeros })
    }

    /// Keys that begin with `#` served only the compiler.
    fn blackboard(&self) -> Vec<durable::Key> {
        let key = |(name, kind, first): &(String, ValueKind, usize)| {
            let packed =
                (0..self.minds.rows).map(|row| self.minds.value(row, *first, width(*kind)));
            durable::Key { name: name.clone(), values: self.state.texts.values(*kind, packed) }
        };
        self.keys.iter().filter(|(name, ..)| !name.starts_with('#')).map(key).collect()
    }

    /// What `convert` makes of a counter, for the agents for which it is not 0.
    fn nonzero<T>(&self, counter: usize, convert: impl Fn(u32) -> T) -> Sparse<T> {
        let words = (0..self.minds.rows).map(|row| self.minds.counter(row, counter));
        sparse(words.map(|word| (word != 0).then(|| convert(word))))
    }

    /// Every node, and the first counter after theirs.
    fn nodes(&self, tables: &[Values]) -> Result<(Vec<durable::Node>, usize)> {
        let (minds, all) = (self.minds, &self.layout.nodes);
        // The first mask and the first counter are for dormant agents. A mask of who runs each node follows.
        let mut masks = Cursor { next: 0, end: minds.mask_count() };
        let mut counters = Cursor { next: 0, end: minds.counter_count() };
        masks.take(1 + all.len())?;
        counters.take(1)?;
        let (mut nodes, mut tables_seen) = (Vec::new(), 0);
        for (index, Node { kind, node_type, name, parent, path, .. }) in all.iter().enumerate() {
            let above = parent.map_or(&Kind::Stateless, |parent| &all[parent].kind);
            let (path, node_type, name) = (path.clone(), node_type.clone(), name.clone());
            let mut node = durable::Node { path, node_type, name, ..Default::default() };
            node.flags.insert(Flag::Running, minds.members(1 + index));
            for flag in kind.own_masks().iter().chain(above.masks_in_children()) {
                let mask = masks.take(1)?;
                node.flags.extend(flag.map(|flag| (flag, minds.members(mask))));
            }
            let deadline = |wrapped| unwrap_tick(wrapped, self.state.tick);
            match kind {
                Kind::TimedDecorator | Kind::Timer => {
                    node.timers = self.nonzero(counters.take(1)?, deadline);
                }
                Kind::Repeat => node.repeats_left = self.nonzero(counters.take(1)?, |left| left),
                Kind::Planner { max_steps, written_keys } => {
                    let running = minds.members(1 + index);
                    node.plans = self.plans(running, *max_steps, written_keys, &mut counters)?;
                }
                Kind::Learner(table) => {
                    node.timers = self.nonzero(counters.take(1)?, deadline);
                    node.choices = Some(self.choices(counters.take(4)?));
                    if *table == tables_seen {
                        node.learnt = Some(item(tables, *table, "learnt table")?.migrate());
                        tables_seen += 1;
                    }
                }
                _ => {}
            }
            match above {
                // Its score is worked out anew before each use.
                Kind::Chooser => _ = counters.take(1)?,
                Kind::Learner(_) => {
                    node.preferences = self.nonzero(counters.take(1)?, f32::from_bits);
                }
                _ => {}
            }
            node.flags.retain(|_, rows| !rows.is_empty());
            nodes.push(node);
        }
        if masks.next == masks.end { Ok((nodes, counters.next)) } else { Err(misfit()) }
    }

    /// A planner's counters are the plan's length, the steps done, two hashes, the steps, and then the written keys in
    /// the order of their columns.
    fn plans(
        &self,
        rows: Rows,
        max_steps: usize,
        written_keys: &BTreeSet<String>,
        counters: &mut Cursor,
    ) -> Result<Option<durable::Plans>> {
        let (minds, first) = (self.minds, counters.take(4 + max_steps)?);
        let plan = |row: usize| {
            let steps = (first + 4..).take(max_steps.min(minds.counter(row, first) as usize));
            steps.map(|step| minds.counter(row, step) as u16).collect()
        };
        let mut keys_when_planned = Vec::new();
        for (name, kind, _) in self.keys.iter().filter(|(name, ..)| written_keys.contains(name)) {
            let kept = counters.take(width(*kind))?;
            let packed = rows.iter().map(|row| self.packed(row, kept, width(*kind)));
            let values = self.state.texts.values(*kind, packed);
            keys_when_planned.push(durable::Key { name: name.clone(), values });
        }
        Ok((!rows.is_empty()).then(|| durable::Plans {
            steps: rows.iter().map(plan).collect(),
            steps_done: rows.iter().map(|row| minds.counter(row, first + 1)).collect(),
            world_hashes: rows
                .iter()
                .map(|row| [2, 3].map(|at| minds.counter(row, first + at)))
                .collect(),
            keys_when_planned,
            rows,
        }))
    }

    /// The value in `width` counters from `first`.
    fn packed(&self, row: usize, first: usize, width: usize) -> Raw {
        [first, first + width - 1].map(|counter| f32::from_bits(self.minds.counter(row, counter)))
    }

    /// The counters from `first` are the chosen child from 1, the state, the reward and the tick.
    fn choices(&self, first: usize) -> durable::Choices {
        let (rows, children) = self.nonzero(first, |choice| choice - 1);
        let words = |offset| rows.iter().map(move |row| self.minds.counter(row, first + offset));
        durable::Choices {
            children,
            states: words(1).collect(),
            rewards: words(2).map(f32::from_bits).collect(),
            ticks: words(3).map(|tick| unwrap_tick(tick, self.state.tick)).collect(),
            rows,
        }
    }

    /// The counters from `first` are two with a bit for each place that holds a fact, a serial number, the number of
    /// firings, eight for each place, and two for each firing. There is room for four firings for each place.
    fn working_memory(
        &self,
        first: usize,
        nodes: &mut [durable::Node],
    ) -> Result<Vec<durable::Relation>> {
        let words = self.minds.counter_count() - first;
        let capacity = words / 16;
        match words {
            0 => return Ok(Vec::new()),
            _ if words % 16 != 4 || capacity > 64 => return Err(misfit()),
            _ => {}
        }
        // By relation: the holder, the age and the first counter of the arguments.
        let mut facts = vec![Vec::<(usize, u8, usize)>::new(); self.layout.relations.len()];
        for row in 0..self.minds.rows {
            let word = |index: usize| self.minds.counter(row, first + index);
            let taken = u64::from(word(1)) << 32 | u64::from(word(0));
            let mut places: Vec<_> =
                (0..capacity).filter(|place| taken >> place & 1 == 1).collect();
            // A fact is its serial number, its relation and three arguments.
            places.sort_by_key(|place| word(4 + 8 * place));
            for (place, age) in places.iter().zip(0..) {
                let relation = facts.get_mut(word(5 + 8 * place) as usize).ok_or_else(misfit)?;
                relation.push((row, age, first + 6 + 8 * place));
            }
            for firing in 0..(word(3) as usize).min(4 * capacity) {
                // A firing is its rule's node, and six bits for the place of each fact below a 1.
                let [rule, matched] = [0, 1].map(|part| word(4 + 8 * capacity + 2 * firing + part));
                let ages = (0..matched.max(1).ilog2() / 6).rev().map(|fact| {
                    let place = (matched >> (6 * fact) & 63) as usize;
                    places.iter().position(|&known| known == place).map(|age| age as u8)
                });
                let rule = nodes.get_mut(rule as usize).ok_or_else(misfit)?;
                let firings = rule.firings.get_or_insert_default();
                firings.rows.0.push(row as u32);
                firings.facts.push(ages.collect::<Option<_>>().ok_or_else(misfit)?);
            }
        }
        let relation = |(name, facts): (&String, Vec<(usize, u8, usize)>)| {
            let argument = |index: usize| {
                let key = format!("#argument {} of {name}", index + 1);
                let (_, kind, _) = self.keys.iter().find(|(known, ..)| *known == key)?;
                let packed = facts.iter().map(|&(row, _, at)| self.packed(row, at + 2 * index, 2));
                Some(self.state.texts.values(*kind, packed))
            };
            durable::Relation {
                name: name.clone(),
                holders: facts.iter().map(|&(row, ..)| row as u32).collect(),
                ages: facts.iter().map(|&(_, age, _)| age).collect(),
                arguments: (0..3).map_while(argument).collect(),
            }
        };
        Ok(self.layout.relations.iter().zip(facts).map(relation).collect())
    }

    /// A stand-in with the name of such a leaf took no columns. If there is one, the columns cannot be told apart,
    /// and a running leaf gets its agent's goal.
    fn destinations(&self, columns: &[usize], goals: &[[f32; 2]], nodes: &mut [durable::Node]) {
        let walks = self.layout.nodes.iter().zip(nodes);
        let walks: Vec<_> =
            walks.filter(|(node, _)| matches!(node.kind, Kind::Walk { .. })).collect();
        let are_told_apart = columns.len() == 2 * walks.len();
        for (index, (_, node)) in walks.into_iter().enumerate() {
            node.destinations = if are_told_apart {
                let [x, y] = [0, 1].map(|axis| columns[2 * index + axis]);
                let point =
                    |row| [self.minds.number(row, x), self.minds.number(row, y), f32::INFINITY];
                sparse(
                    (0..self.minds.rows).map(|row| Some(point(row)).filter(|at| at[0].is_finite())),
                )
            } else {
                let running = || node.flags.get(&Flag::Running).into_iter().flat_map(Rows::iter);
                (
                    running().collect(),
                    running()
                        .filter_map(|row| goals.get(row).map(|&[x, y]| [x, y, f32::INFINITY]))
                        .collect(),
                )
            };
        }
    }

    /// Each leaf with a policy took columns for its memory, and the first leaf for a type of message took its inbox.
    fn inboxes_and_policy_memory(
        &self,
        columns: &[usize],
        memory: usize,
        policies: &[SavedPolicy],
        nodes: &mut [durable::Node],
    ) -> Result<Vec<durable::Inbox>> {
        let (mut cursor, rows) = (Cursor { next: 0, end: columns.len() }, 0..self.minds.rows);
        let mut take = |count: usize| cursor.take(count).map(|first| &columns[first..][..count]);
        let mut inboxes = Vec::<durable::Inbox>::new();
        for (Node { kind, .. }, node) in self.layout.nodes.iter().zip(nodes) {
            match kind {
                Kind::Walk { policy: Some(name) } | Kind::AskPolicy(name) => {
                    // Without such a policy the leaf is a stand-in.
                    let Some(policy) = policies.iter().find(|policy| policy.name == *name) else {
                        continue;
                    };
                    let own = take(Network::from_save(&policy.onnx)?.memory())?;
                    let column = |&at| rows.clone().map(|row| self.minds.number(row, at)).collect();
                    node.policy_memory = own.iter().map(column).collect();
                }
                Kind::Receive(name) if inboxes.iter().all(|inbox| inbox.message_type != *name) => {
                    let mut channels = self.state.bus.channels.iter().enumerate();
                    let Some((number, channel)) = channels.find(|(_, known)| known.name == *name)
                    else {
                        continue;
                    };
                    // The first four types are those that senses send.
                    let capacity =
                        if number < 4 { memory.saturating_mul(2) } else { channel.inbox };
                    let room = capacity.saturating_mul(2 + 2 * channel.arguments.len());
                    inboxes.push(self.inbox(name, &channel.arguments, take(1)?[0], take(room)?));
                }
                _ => {}
            }
        }
        Ok(inboxes)
    }

    /// The column `count` counts an agent's messages. Each has two of `room` for its sender and for each argument.
    fn inbox(
        &self,
        message_type: &str,
        arguments: &[(String, ValueKind)],
        count: usize,
        room: &[usize],
    ) -> durable::Inbox {
        let held = |row: usize| {
            let messages = room.chunks(2 + 2 * arguments.len());
            messages.take(self.minds.number(row, count) as usize).map(move |columns| (row, columns))
        };
        let messages: &Vec<_> = &(0..self.minds.rows).flat_map(held).collect();
        let part = |part: usize| {
            let packed = move |&(row, columns): &(usize, &[usize])| {
                [0, 1].map(|half| self.minds.number(row, columns[2 * part + half]))
            };
            messages.iter().map(packed)
        };
        durable::Inbox {
            message_type: message_type.to_owned(),
            holders: messages.iter().map(|&(row, _)| row as u32).collect(),
            senders: part(0).map(|raw| unpack_agent(raw).unwrap_or(NO_AGENT)).collect(),
            arguments: (arguments.iter().zip(1..))
                .map(|((_, kind), index)| self.state.texts.values(*kind, part(index)))
                .collect(),
        }
    }
}

impl Values {
    fn migrate(&self) -> durable::LearntTable {
        let (values, updates) = self.entries.iter().copied().unzip();
        let (values, updates) = (Column(values), Column(updates));
        durable::LearntTable { values, updates, base_value: self.base.0, base_updates: self.base.1 }
    }
}
