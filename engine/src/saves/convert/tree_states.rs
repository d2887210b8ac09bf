//! How far each agent has got in its tree: its blackboard, the flags and counters of nodes, inboxes and facts.

use std::ops::Range;

use throng_systems::decide::{ChoiceCounters, Fact, FactList, NodeFlag, PlanCounters, TreeStates};

use super::durable::{self, Labels, Rows, Sparse, sparse};
use super::trees::{find_nodes, misfit};
use super::values::{capture_agent, capture_values, kind_of, restore_agent, restore_values};
use super::{Convert, convert_variants, damaged, ensure, ensure_near, ensure_rows};
use super::{entries, members, unwrap_tick};
use crate::behaviour::{BoundTree, Inbox};
use crate::core::PackedValue;
use crate::state::State;
use crate::{Result, ValueKind};

convert_variants!(NodeFlag => durable::Flag {
    Running => Running, Advanced => Advanced, Armed => Armed, Spent => Spent, SpentWithSuccess => SpentWithSuccess,
    EntryChosen => EntryChosen, Current => Current, Succeeded => Succeeded, Failed => Failed,
});

/// The row of the agent that knows a fact, the fact's age, and the fact.
type HeldFact = (u32, u8, Fact);

pub(super) struct Reader<'a> {
    pub(super) bound_tree: &'a BoundTree,
    pub(super) states: &'a TreeStates,
    pub(super) state: &'a State,
}

impl Reader<'_> {
    fn rows(&self) -> Range<usize> {
        0..self.states.rows()
    }

    /// The value of a `kind` whose first column is `first`.
    fn value(&self, row: usize, first: usize, kind: ValueKind) -> PackedValue {
        kind.gather(|part| self.states.value(row, first + part))
    }

    /// What `convert` makes of a counter, for the agents for which it is not 0.
    fn nonzero<T>(&self, counter: Option<usize>, convert: impl Fn(u32) -> T) -> Sparse<T> {
        let words =
            counter.iter().flat_map(|&at| self.rows().map(move |row| self.states.counter(row, at)));
        sparse(words.map(|word| (word != 0).then(|| convert(word))))
    }

    pub(super) fn blackboard(&self) -> Vec<durable::Key> {
        let key = |(name, first, kind): (&str, usize, ValueKind)| {
            let packed = self.rows().map(|row| self.value(row, first, kind));
            let values = capture_values(kind, packed, &self.state.texts);
            durable::Key { name: name.to_owned(), values }
        };
        self.bound_tree.key_columns().map(key).collect()
    }

    /// What agents keep in a node, without its path and name.
    pub(super) fn node(&self, node: usize) -> durable::Node {
        let (tree, now) = (self.bound_tree.tree(), self.state.world.time.tick);
        let (counters, storage) = (tree.node_counters(node), self.bound_tree.node_storage(node));
        let flags = tree
            .flag_masks(node)
            .map(|(flag, mask)| (flag.capture(), self.states.members(mask).collect()));
        let flags: Labels<_> = flags.filter(|(_, rows): &(_, Rows)| !rows.is_empty()).collect();
        let destinations = storage.destination.iter().flat_map(|&first| {
            self.rows().map(move |row| self.value(row, first, ValueKind::Point))
        });
        let column = |column| self.rows().map(|row| self.states.value(row, column)).collect();
        durable::Node {
            timers: self.nonzero(counters.timer, |deadline| unwrap_tick(deadline, now)),
            repeats_left: self.nonzero(counters.repeats_left, |left| left),
            cycles: self.nonzero(counters.cycle, |cycle| cycle),
            destinations: sparse(destinations.map(|point| point[0].is_finite().then_some(point))),
            policy_memory: storage.policy_memory.map(column).collect(),
            plans: (counters.plan.zip(flags.get(&durable::Flag::Running)))
                .map(|(plan, running)| self.plans(&plan, running.iter().collect())),
            choices: counters.choice.map(|choice| self.choices(choice)),
            preferences: self.nonzero(counters.preference, f32::from_bits),
            flags,
            ..Default::default()
        }
    }

    fn plans(&self, plan: &PlanCounters, rows: Rows) -> durable::Plans {
        let counter = |row, counter| self.states.counter(row, counter);
        let steps = |row: usize| {
            let own = plan.steps.clone().take(counter(row, plan.length) as usize);
            own.map(|step| counter(row, step) as u16).collect()
        };
        let key = |(name, first, kind): (&str, usize, ValueKind)| {
            let kept: Vec<usize> =
                (0..kind.width()).map(|part| plan.kept(first + part)).collect::<Option<_>>()?;
            let packed =
                rows.iter().map(|row| kind.gather(|part| f32::from_bits(counter(row, kept[part]))));
            let values = capture_values(kind, packed, &self.state.texts);
            Some(durable::Key { name: name.to_owned(), values })
        };
        durable::Plans {
            steps: rows.iter().map(steps).collect(),
            steps_done: rows.iter().map(|row| counter(row, plan.cursor)).collect(),
            world_hashes: rows.iter().map(|row| plan.hashes.map(|at| counter(row, at))).collect(),
            keys_when_planned: self.bound_tree.key_columns().filter_map(key).collect(),
            rows,
        }
    }

    fn choices(&self, counters: ChoiceCounters) -> durable::Choices {
        let (rows, children) = self.nonzero(Some(counters.child), |child| child - 1);
        let words = |counter| rows.iter().map(move |row| self.states.counter(row, counter));
        let now = self.state.world.time.tick;
        durable::Choices {
            children,
            states: words(counters.state).collect(),
            rewards: words(counters.reward).map(f32::from_bits).collect(),
            ticks: words(counters.tick).map(|tick| unwrap_tick(tick, now)).collect(),
            rows,
        }
    }

    pub(super) fn inboxes(&self) -> Vec<durable::Inbox> {
        let inbox = |inbox: &Inbox| {
            let queue = &self.state.bus.queues[inbox.message_type];
            let held =
                |row| (0..self.states.value(row, inbox.count) as usize).map(move |nth| (row, nth));
            let messages: &Vec<_> = &self.rows().flat_map(held).collect();
            let part = |part: usize, kind: ValueKind| {
                let first = move |nth: usize| inbox.column(nth, part);
                messages.iter().map(move |&(row, nth)| self.value(row, first(nth), kind))
            };
            durable::Inbox {
                message_type: queue.name.capture(),
                holders: messages.iter().map(|&(row, _)| row as u32).collect(),
                senders: part(0, ValueKind::Agent).map(capture_agent).collect(),
                arguments: (queue.arguments.iter().zip(1..))
                    .map(|((_, kind), index)| {
                        capture_values(*kind, part(index, *kind), &self.state.texts)
                    })
                    .collect(),
            }
        };
        self.bound_tree.inboxes().iter().map(inbox).collect()
    }

    /// It also adds to the rules among `nodes`, which has every node, what they have fired for.
    pub(super) fn working_memory(&self, nodes: &mut [durable::Node]) -> Vec<durable::Relation> {
        let relations: Vec<_> = self.bound_tree.relations().collect();
        let mut facts = vec![Vec::<HeldFact>::new(); relations.len()];
        for row in self.rows().filter(|_| self.bound_tree.tree().tables.fact_capacity > 0) {
            let list = self.states.fact_list(self.bound_tree.tree(), row);
            for (fact, age) in list.facts.into_iter().zip(0..) {
                facts[fact.relation as usize].push((row as u32, age, fact));
            }
            for (rule, ages) in list.firings {
                let firings = nodes[rule].firings.get_or_insert_default();
                firings.rows.0.push(row as u32);
                firings.facts.push(ages);
            }
        }
        let relation = |((name, kinds), facts): ((&str, Vec<ValueKind>), Vec<HeldFact>)| {
            let argument = |(index, kind): (usize, ValueKind)| {
                let packed =
                    facts.iter().map(|(.., fact)| fact.arguments[index].map(f32::from_bits));
                capture_values(kind, packed, &self.state.texts)
            };
            durable::Relation {
                name: name.to_owned(),
                holders: facts.iter().map(|&(row, ..)| row).collect(),
                ages: facts.iter().map(|&(_, age, _)| age).collect(),
                arguments: kinds.into_iter().enumerate().map(argument).collect(),
            }
        };
        relations.into_iter().zip(facts).map(relation).collect()
    }
}

/// The states of so many `rows` for `bound_tree`'s tree. All agents are awake.
pub(in crate::saves) fn restore(
    bound_tree: &BoundTree,
    saved: &durable::Behaviour,
    rows: usize,
    state: &State,
) -> Result<TreeStates> {
    let mut writer = Writer { bound_tree, states: bound_tree.tree_states(rows, None), rows, state };
    let nodes = find_nodes(bound_tree, saved)?;
    for key in &saved.blackboard {
        let (first, kind, values) = writer.key(key, rows)?;
        values.into_iter().enumerate().for_each(|(row, raw)| writer.set(row, first, kind, raw));
    }
    nodes.iter().try_for_each(|&(index, node)| writer.node(index, node))?;
    saved.inboxes.iter().try_for_each(|inbox| writer.inbox(inbox))?;
    writer.working_memory(&saved.working_memory, &nodes)?;
    Ok(writer.states)
}

struct Writer<'a> {
    bound_tree: &'a BoundTree,
    states: TreeStates,
    rows: usize,
    state: &'a State,
}

impl Writer<'_> {
    fn set(&mut self, row: usize, first: usize, kind: ValueKind, raw: PackedValue) {
        (0..kind.width()).for_each(|part| *self.states.value_mut(row, first + part) = raw[part]);
    }

    /// A key's first column, its kind, and its `count` saved values.
    fn key(
        &self,
        saved: &durable::Key,
        count: usize,
    ) -> Result<(usize, ValueKind, Vec<PackedValue>)> {
        let wanted = Some(kind_of(&saved.values));
        let (first, kind) = self.bound_tree.key(&saved.name, wanted).map_err(|_| misfit())?;
        Ok((first, kind, restore_values(&saved.values, kind, count, &self.state.texts)?))
    }

    /// The node must have the `counter` if any agent has a value for it.
    fn set_counter<T: Copy>(
        &mut self,
        counter: Option<usize>,
        saved: &Sparse<T>,
        convert: impl Fn(T) -> u32,
    ) -> Result<()> {
        for (row, value) in entries(saved, self.rows)? {
            *self.states.counter_mut(row, counter.ok_or_else(misfit)?) = convert(value);
        }
        Ok(())
    }

    fn node(&mut self, node: usize, saved: &durable::Node) -> Result<()> {
        let (tree, storage) = (self.bound_tree.tree(), self.bound_tree.node_storage(node));
        for (flag, rows) in &saved.flags {
            let found = tree.flag_masks(node).find(|&(own, _)| own == NodeFlag::restore(flag));
            let (_, mask) = found.ok_or_else(misfit)?;
            members(rows, self.rows)?.for_each(|row| self.states.add_member(mask, row));
        }
        let counters = tree.node_counters(node);
        self.set_counter(counters.timer, &saved.timers, |tick| tick as u32)?;
        self.set_counter(counters.repeats_left, &saved.repeats_left, |left| left)?;
        self.set_counter(counters.cycle, &saved.cycles, |cycle| cycle)?;
        if let Some((left, armed)) =
            counters.repeats_left.zip(saved.flags.get(&durable::Flag::Armed))
        {
            let go_on = armed.iter().all(|row| self.states.counter(row, left) > 0);
            ensure(go_on, "a repeat has no cycles left")?;
        }
        self.set_counter(counters.preference, &saved.preferences, f32::to_bits)?;
        // A stand-in with a leaf's name has no use for a destination.
        if let Some(first) = storage.destination {
            ensure_near(
                "a destination",
                saved
                    .destinations
                    .1
                    .iter()
                    .flat_map(|own| &own[..if own[2] == f32::INFINITY { 2 } else { 3 }]),
            )?;
            for (row, point) in entries(&saved.destinations, self.rows)? {
                self.set(row, first, ValueKind::Point, point);
            }
        }
        if saved.policy_memory.len() > storage.policy_memory.len() {
            return Err(misfit());
        }
        for (numbers, column) in saved.policy_memory.iter().zip(storage.policy_memory) {
            ensure_rows("a policy's memory", self.rows, &[numbers.len()])?;
            (0..self.rows).for_each(|row| *self.states.value_mut(row, column) = numbers[row]);
        }
        if let Some(plans) = &saved.plans {
            self.plans(&counters.plan.ok_or_else(misfit)?, plans)?;
        }
        match &saved.choices {
            Some(choices) => self.choices(counters.choice.ok_or_else(misfit)?, choices),
            None => Ok(()),
        }
    }

    fn plans(&mut self, plan: &PlanCounters, saved: &durable::Plans) -> Result<()> {
        let rows: Vec<usize> = members(&saved.rows, self.rows)?.collect();
        ensure_rows(
            "plans",
            rows.len(),
            &[saved.steps.len(), saved.steps_done.len(), saved.world_hashes.len()],
        )?;
        for (&row, hashes) in rows.iter().zip(saved.world_hashes.iter()) {
            (0..2).for_each(|at| *self.states.counter_mut(row, plan.hashes[at]) = hashes[at]);
        }
        for ((&row, steps), &done) in rows.iter().zip(&saved.steps).zip(saved.steps_done.iter()) {
            let fits = (done as usize..=plan.steps.len()).contains(&steps.len())
                && steps.iter().all(|&step| usize::from(step) < plan.actions);
            ensure(fits, "a plan does not fit its planner")?;
            *self.states.counter_mut(row, plan.length) = steps.len() as u32;
            *self.states.counter_mut(row, plan.cursor) = done;
            for (&step, counter) in steps.iter().zip(plan.steps.clone()) {
                *self.states.counter_mut(row, counter) = step.into();
            }
        }
        for key in &saved.keys_when_planned {
            let (first, kind, values) = self.key(key, rows.len())?;
            for part in 0..kind.width() {
                let counter = plan.kept(first + part).ok_or_else(misfit)?;
                for (&row, raw) in rows.iter().zip(&values) {
                    *self.states.counter_mut(row, counter) = raw[part].to_bits();
                }
            }
        }
        Ok(())
    }

    fn choices(&mut self, counters: ChoiceCounters, saved: &durable::Choices) -> Result<()> {
        let durable::Choices { rows, children, states, rewards, ticks } = saved;
        let lengths = [children.len(), states.len(), rewards.len(), ticks.len()];
        ensure_rows("a learner's choices", rows.len(), &lengths)?;
        for (index, row) in members(rows, self.rows)?.enumerate() {
            let fits = (children[index] as usize) < counters.child_count
                && (states[index] as usize) < counters.state_count;
            ensure(fits, "a choice does not fit its learner")?;
            *self.states.counter_mut(row, counters.child) = children[index] + 1;
            *self.states.counter_mut(row, counters.state) = states[index];
            *self.states.counter_mut(row, counters.reward) = rewards[index].to_bits();
            *self.states.counter_mut(row, counters.tick) = ticks[index] as u32;
        }
        Ok(())
    }

    /// The `count` values of each of a message's or a fact's arguments, which have these `kinds`.
    fn arguments(
        &self,
        saved: &[durable::Values],
        kinds: impl ExactSizeIterator<Item = ValueKind>,
        count: usize,
    ) -> Result<Vec<Vec<PackedValue>>> {
        ensure(saved.len() == kinds.len(), "a message or a fact has the wrong arguments")?;
        let pack = |(values, kind)| restore_values(values, kind, count, &self.state.texts);
        saved.iter().zip(kinds).map(pack).collect()
    }

    fn inbox(&mut self, saved: &durable::Inbox) -> Result<()> {
        let (bus, count) = (&self.state.bus, saved.holders.len());
        let inbox = self.bound_tree.inbox(bus.index(&saved.message_type)?).ok_or_else(misfit)?;
        let kinds = bus.queues[inbox.message_type].arguments.iter().map(|&(_, kind)| kind);
        let mut parts = self.arguments(&saved.arguments, kinds, count)?;
        ensure_rows("an inbox", count, &[saved.senders.len()])?;
        parts.insert(0, saved.senders.iter().copied().map(restore_agent).collect());
        for (index, row) in saved.holders.iter().map(|&row| row as usize).enumerate() {
            ensure(row < self.rows, "a row is out of range")?;
            let held = self.states.value(row, inbox.count) as usize;
            ensure(held < inbox.capacity, "an inbox holds too many messages")?;
            for (part, values) in parts.iter().enumerate() {
                (0..inbox.part_width).for_each(|at| {
                    *self.states.value_mut(row, inbox.column(held, part) + at) = values[index][at]
                });
            }
            *self.states.value_mut(row, inbox.count) += 1.0;
        }
        Ok(())
    }

    fn working_memory(
        &mut self,
        saved: &[durable::Relation],
        nodes: &[(usize, &durable::Node)],
    ) -> Result<()> {
        let mut facts = Vec::new();
        for relation in saved {
            let found =
                self.bound_tree.relations().zip(0..).find(|((name, _), _)| *name == relation.name);
            let (((_, kinds), number), count) = (found.ok_or_else(misfit)?, relation.holders.len());
            let arguments = self.arguments(&relation.arguments, kinds.into_iter(), count)?;
            ensure_rows("facts", count, &[relation.ages.len()])?;
            facts.extend((0..count).map(|index| {
                let bits =
                    |argument: usize| Some(arguments.get(argument)?[index].map(f32::to_bits));
                let arguments = std::array::from_fn(|argument| bits(argument).unwrap_or_default());
                (
                    relation.holders[index],
                    relation.ages[index],
                    Fact { relation: number, arguments },
                )
            }));
        }
        facts.sort_unstable_by_key(|&(row, age, _)| (row, age));
        let mut lists = std::collections::BTreeMap::<u32, FactList>::new();
        facts.into_iter().for_each(|(row, _, fact)| lists.entry(row).or_default().facts.push(fact));
        for (rule, node) in nodes {
            let Some(firings) = &node.firings else { continue };
            ensure_rows("a rule's firings", firings.rows.len(), &[firings.facts.len()])?;
            for (&row, ages) in firings.rows.iter().zip(&firings.facts) {
                lists.entry(row).or_default().firings.push((*rule, ages.clone()));
            }
        }
        for (row, list) in lists {
            ensure((row as usize) < self.rows, "a row is out of range")?;
            (self.states.set_fact_list(self.bound_tree.tree(), row as usize, &list))
                .ok_or_else(|| damaged("an agent's facts do not fit its working memory"))?;
        }
        Ok(())
    }
}
