//! A behaviour bound to one crowd of one simulation.

use std::fmt;
use std::sync::Arc;

use bumpalo::Bump;
use throng_systems::crowd::{Columns, CrowdConfig};
use throng_systems::decide::{
    AlignedColumn, BLOCK, Clock, Column, ExceededLimit, Experience, Fact, LeafCall, QTable,
    StatusMasks, TraceReason, TreeHost, TreeStateBlock, TreeStates,
};
use throng_systems::math::{InstructionSet, set_bits};
use throng_systems::sense::MemoryRecord;

use super::blackboard::HIDDEN;
use super::compile::{BoundLeaf, Doer, Program, compile};
use super::learnt::Lesson;
use super::leaves::{Need, Run};
use super::request::Request;
use super::setting::{Resources, Setting};
use super::work::Work;
use super::{Inbox, Surroundings, TreeNode, Visit, learnt};
use crate::core::{Raw, Texts};
use crate::{Behaviour, Error, Result, Value, ValueKind};

/// A behaviour and the crowd's options for it: the input from which a crowd's tree is compiled.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub(crate) behaviour: Behaviour,
    /// The starting values of keys.
    pub(crate) values: Vec<(String, Value)>,
    /// Whether a node that nobody supplies is replaced by a stand-in, and keys that nothing writes
    /// are allowed.
    pub(crate) stand_ins: bool,
    pub(crate) is_learning: bool,
}

impl Recipe {
    /// The options of a crowd's `old` tree, if it has one, with another behaviour.
    pub(crate) fn after(old: Option<&Brain>, behaviour: Behaviour) -> Self {
        match old {
            Some(old) => Self { behaviour, ..old.recipe.clone() },
            None => Self { behaviour, values: Vec::new(), stand_ins: false, is_learning: false },
        }
    }
}

/// A behaviour compiled for one crowd, with its names bound to the simulation's layers, messages,
/// objects and leaves.
///
/// It holds no per-agent state: blackboards and running nodes are in the crowd's rows. Blocks of
/// agents tick it in parallel, and only its Q-tables ever change. Clones share the compiled
/// program.
#[derive(Clone)]
pub(crate) struct Brain {
    pub(crate) recipe: Recipe,
    pub(super) program: Arc<Program>,
    /// The Q-tables. They are moved out of the shared program, because they change as agents learn.
    pub(super) lessons: Vec<Lesson>,
    /// The most scratch columns that any leaf's script or policy needs.
    leaf_registers: usize,
}

/// The rows of one block of up to 64 agents, and the outbox for their requests.
pub(crate) struct Thinkers<'a> {
    pub(crate) config: &'a CrowdConfig,
    pub(crate) columns: Columns<'a>,
    pub(crate) recollections: &'a [MemoryRecord],
    pub(crate) outbox: &'a mut Vec<Request>,
}

/// Scratch memory for ticking one block. It is reused from block to block.
pub(crate) struct TreeScratch<'a> {
    registers: &'a mut [Column],
    leaf_registers: &'a mut [Column],
    taken: &'a mut [u64],
}

impl Brain {
    /// As [`Self::tried`], and interns the tree's text literals in the simulation.
    pub(crate) fn new(
        recipe: Recipe,
        resources: Resources<'_>,
        config: &CrowdConfig,
        is_first: bool,
    ) -> Result<Self> {
        let brain = Self::tried(recipe, resources, config, is_first)?;
        brain.program.layout.texts.iter().for_each(|text| _ = resources.texts.learn(text));
        Ok(brain)
    }

    /// Compiles the tree without changing the simulation. Fails if the crowd or the simulation
    /// lacks something that the tree needs. For a crowd's first tree, an unused starting value, or
    /// learning without a `LearningSelector`, is an error too.
    pub(crate) fn tried(
        recipe: Recipe,
        resources: Resources<'_>,
        config: &CrowdConfig,
        is_first: bool,
    ) -> Result<Self> {
        let library = &recipe.behaviour.library;
        let main = library.needed_main(recipe.behaviour.chosen.as_deref())?;
        let mut program =
            compile(library, main, Some(&Setting { resources, config, recipe: &recipe }))?;
        let layout = &mut program.layout;
        for (name, value) in &recipe.values {
            if is_first || layout.find(name).is_some() {
                let key = layout.needed(name)?;
                layout.check(key, value.kind())?;
                layout.start_as(key, resources.texts.pack(name, value.kind(), value)?);
                layout.keys[key].is_written = true;
            }
        }
        if let Some(key) = layout.unwritten().find(|_| !recipe.stand_ins) {
            let remedy =
                "check its spelling, or give it a starting value in the crowd's blackboard";
            return Err(key.origin.blame(Error::invalid(format!(
                "nothing writes the key `{}`; {remedy}",
                key.name
            ))));
        }
        if recipe.is_learning && is_first && program.lessons.is_empty() {
            return Err(Error::invalid(
                "the crowd is to learn, but its tree has no <LearningSelector>",
            ));
        }
        let leaf_registers = program.leaves.iter().map(BoundLeaf::registers).max().unwrap_or(0);
        let lessons = std::mem::take(&mut program.lessons);
        Ok(Self { recipe, program: Arc::new(program), lessons, leaf_registers })
    }

    /// The text literals in the tree and among the keys' starting values.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let starting = self.recipe.values.iter().filter_map(|(_, value)| match value {
            Value::Text(text) => Some(text),
            _ => None,
        });
        self.program.layout.texts.iter().chain(starting).map(String::as_str)
    }

    /// Initial tree states for `rows` agents. Keys and inboxes that the `old` tree has too keep
    /// their contents, except keys to which the new tree's file gives a starting value.
    pub(crate) fn tree_states(&self, rows: usize, old: Option<(&Self, &TreeStates)>) -> TreeStates {
        let mut tree_states = TreeStates::new(&self.program.tree, &self.program.layout.initial);
        tree_states.grow(rows);
        let Some((old, old_states)) = old else { return tree_states };
        let keys = self.program.layout.keys.iter().filter(|key| !key.is_preset).filter_map(|key| {
            let (slot, kind) = old.key(&key.name, Some(key.kind())).ok()?;
            Some((slot, key.slot, kind.width()))
        });
        let inboxes = self.program.inboxes.iter().filter_map(|inbox| {
            Some((old.inbox(inbox.message_type)?.count, inbox.count, inbox.columns()))
        });
        for (from, to, width) in keys.chain(inboxes) {
            for (row, part) in (0..rows).flat_map(|row| (0..width).map(move |part| (row, part))) {
                *tree_states.value_mut(row, to + part) = old_states.value(row, from + part);
            }
        }
        tree_states
    }

    /// The first column of a key, and its kind. Fails if another kind is `wanted`.
    pub(crate) fn key(&self, name: &str, wanted: Option<ValueKind>) -> Result<(usize, ValueKind)> {
        let layout = &self.program.layout;
        let key = layout.needed(name)?;
        wanted.into_iter().try_for_each(|kind| layout.check(key, kind))?;
        Ok((layout.keys[key].slot, layout.keys[key].kind()))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.program
            .layout
            .keys
            .iter()
            .map(|key| key.name.as_str())
            .filter(|name| !name.starts_with(HIDDEN))
    }

    pub(crate) fn read(
        &self,
        (tree_states, row): (&TreeStates, usize),
        name: &str,
        wanted: Option<ValueKind>,
        texts: &Texts,
    ) -> Result<Option<Value>> {
        let (slot, kind) = self.key(name, wanted)?;
        let raw: Raw = [0, kind.width() - 1].map(|part| tree_states.value(row, slot + part));
        Ok(texts.unpack(kind, raw))
    }

    pub(crate) fn write(
        &self,
        (tree_states, row): (&mut TreeStates, usize),
        name: &str,
        value: &Value,
        texts: &Texts,
    ) -> Result<()> {
        let (slot, kind) = self.key(name, Some(value.kind()))?;
        let raw = texts.pack(name, kind, value)?;
        (0..kind.width()).for_each(|part| *tree_states.value_mut(row, slot + part) = raw[part]);
        Ok(())
    }

    /// The inbox for a type of message; `None` unless some leaf receives that type.
    pub(crate) fn inbox(&self, message_type: usize) -> Option<Inbox> {
        self.program.inboxes.iter().copied().find(|inbox| inbox.message_type == message_type)
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &TreeNode> {
        self.program.labels.iter().map(|label| &**label)
    }

    /// Whether the tree has a node of this type.
    pub(crate) fn names(&self, node: &str) -> bool {
        self.program.labels.iter().any(|label| label.is_of_type(node))
    }

    /// A rough time for one agent's run of the tree's most expensive policy.
    pub(crate) fn policy_nanoseconds(&self) -> usize {
        let policies = self.program.leaves.iter().flat_map(|leaf| &leaf.policy);
        policies.map(|policy| 20 * policy.registers()).max().unwrap_or(0)
    }

    pub(crate) fn takes_cover(&self) -> bool {
        self.program
            .leaves
            .iter()
            .any(|leaf| matches!(leaf.doer, Doer::BuiltIn(leaf) if leaf.need == Need::Cover))
    }

    /// Whether a despawn must halt the tree first. It need not if a halt would only release the
    /// agent's claims, which the despawn does anyway.
    pub(crate) fn needs_halts(&self) -> bool {
        let Program { leaves, tree, .. } = &*self.program;
        !self.lessons.is_empty()
            || !tree.tables.transitions.is_empty()
            || leaves.iter().any(|leaf| matches!(leaf.doer, Doer::Host(..)))
    }

    /// An agent's working memory, oldest first.
    pub(crate) fn facts(
        &self,
        (tree_states, row): (&TreeStates, usize),
        texts: &Texts,
    ) -> Vec<(&str, Vec<Option<Value>>)> {
        let Program { tree, relations, layout, .. } = &*self.program;
        let read = |fact: Fact| {
            let (name, kind_keys) = &relations[fact.relation as usize];
            let value = |(&kind_key, bits): (&usize, [u32; 2])| {
                texts.unpack(layout.keys[kind_key].kind(), bits.map(f32::from_bits))
            };
            (name.as_str(), kind_keys.iter().zip(fact.arguments).map(value).collect())
        };
        tree_states.fact_list(tree, row).facts.into_iter().map(read).collect()
    }

    pub(crate) fn learn(&mut self, values: u32, experience: Experience) {
        self.lessons[values as usize].values.update(experience);
    }

    pub(crate) fn learnt(&self) -> impl Iterator<Item = &QTable> {
        self.lessons.iter().map(|lesson| &lesson.values)
    }

    pub(crate) fn learnt_xml(&self) -> Result<String> {
        let Behaviour { library, chosen, .. } = &self.recipe.behaviour;
        Ok(learnt::write(library, library.needed_main(chosen.as_deref())?, &self.lessons))
    }

    /// The error for a node that has exceeded a limit, with the node's file and line.
    pub(crate) fn excuse(&self, node: usize, limit: ExceededLimit) -> Error {
        self.program.labels[node].blame(match limit {
            ExceededLimit::Work => {
                "its `budget` is spent; raise that, or look for an endless recursion or loop"
            }
            ExceededLimit::Steps => {
                "a plan has more than `max_steps`; raise that, or look for an endless recursion"
            }
            ExceededLimit::Facts => {
                "the working memory is full, of facts or of the four firings that it notes for each; retract more, or give the tree a RuleSystem with a larger `memory`"
            }
        })
    }

    pub(crate) fn scratch<'a>(&self, arena: &'a Bump) -> TreeScratch<'a> {
        let columns = |count| {
            bytemuck::cast_slice_mut(
                arena.alloc_slice_fill_copy(count, AlignedColumn([0.0; BLOCK])),
            )
        };
        let taken = arena.alloc_slice_fill_copy(self.program.inboxes.len(), 0);
        TreeScratch {
            registers: columns(self.program.tree.registers()),
            leaf_registers: columns(self.leaf_registers),
            taken,
        }
    }

    /// Ticks the tree for some `agents` of one block. Each node that a `traced` agent visits is
    /// reported to the outbox. Both are masks of lanes.
    pub(crate) fn think(
        &self,
        world: &Surroundings<'_>,
        thinkers: Thinkers<'_>,
        tree_state: &mut TreeStateBlock<'_>,
        scratch: &mut TreeScratch<'_>,
        agents: u64,
        traced: u64,
    ) {
        let (registers, mut block) = self.block(world, thinkers, scratch, traced);
        let (awake, _) =
            self.program.tree.tick(tree_state, registers, clock(world), agents, &mut block);
        for (inbox, taken) in self.program.inboxes.iter().zip(block.taken).filter(|_| awake != 0) {
            // An agent that took no message was not listening, so its inbox is emptied. One that
            // took some and has more stays awake.
            let (filled, taken) = (inbox.filled(tree_state.columns) & awake, std::mem::take(taken));
            set_bits(filled & !taken).for_each(|lane| tree_state.columns[inbox.count][lane] = 0.0);
            tree_state.wake(filled & taken);
        }
    }

    /// Halts every running node of some `agents` of a block.
    pub(crate) fn halt(
        &self,
        world: &Surroundings<'_>,
        thinkers: Thinkers<'_>,
        tree_state: &mut TreeStateBlock<'_>,
        scratch: &mut TreeScratch<'_>,
        agents: u64,
    ) {
        let (registers, mut block) = self.block(world, thinkers, scratch, 0);
        self.program.tree.halt(tree_state, registers, clock(world), agents, &mut block);
    }

    #[inline]
    fn block<'a, 't>(
        &'a self,
        world: &'a Surroundings<'a>,
        thinkers: Thinkers<'t>,
        scratch: &'a mut TreeScratch<'_>,
        traced: u64,
    ) -> (&'a mut [Column], Block<'a, 't>) {
        let TreeScratch { registers, leaf_registers, taken } = scratch;
        (
            registers,
            Block {
                brain: self,
                world,
                thinkers,
                registers: leaf_registers,
                taken,
                draws: [0; BLOCK],
                traced,
            },
        )
    }
}

fn clock(world: &Surroundings<'_>) -> Clock {
    Clock { now: world.tick as u32, dt: world.dt }
}

impl fmt::Debug for Brain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recipe.fmt(out)
    }
}

/// The evaluator's host for one block of agents: it calls leaves, and queues reports in the outbox.
struct Block<'a, 't> {
    brain: &'a Brain,
    world: &'a Surroundings<'a>,
    thinkers: Thinkers<'t>,
    registers: &'a mut [Column],
    taken: &'a mut [u64],
    draws: [u32; BLOCK],
    traced: u64,
}

impl TreeHost for Block<'_, '_> {
    fn call(
        &mut self,
        number: u32,
        call: LeafCall,
        agents: u64,
        board: &mut [Column],
    ) -> StatusMasks {
        let (leaf, thinkers) = (&self.brain.program.leaves[number as usize], &mut self.thinkers);
        let mut work = Work {
            world: self.world,
            config: thinkers.config,
            brain: self.brain,
            leaf,
            number,
            columns: thinkers.columns.reborrow(),
            recollections: thinkers.recollections,
            board,
            inboxes: &self.brain.program.inboxes,
            taken: self.taken,
            draws: &mut self.draws,
            registers: self.registers,
            outbox: thinkers.outbox,
        };
        match &leaf.doer {
            Doer::Host(host, ports) => host.call(work, ports, call, agents),
            Doer::BuiltIn(leaf) => match leaf.run {
                Run::Condition(run) | Run::Instant(run) => run(&mut work, agents),
                Run::Action(run) | Run::Waiting(run) => run(&mut work, call, agents),
            },
        }
    }

    fn instruction_set(&self) -> InstructionSet {
        self.world.set()
    }

    fn random(&mut self, lane: usize) -> f32 {
        self.world.random(self.thinkers.columns.ids[lane], &mut self.draws[lane]).unit()
    }

    fn report_limit(&mut self, node: usize, agents: u64, limit: ExceededLimit) {
        let agent = self.thinkers.columns.ids[agents.trailing_zeros() as usize];
        self.thinkers.outbox.push(Request::Exceed {
            agent,
            agents: agents.count_ones(),
            node,
            limit,
        });
    }

    fn q_table(&self, values: u32) -> &QTable {
        &self.brain.lessons[values as usize].values
    }

    fn learn(&mut self, values: u32, experience: Experience) {
        self.thinkers.outbox.push(Request::Learn(self.thinkers.columns.ids[0], values, experience));
    }

    fn traced(&self) -> u64 {
        self.traced
    }

    fn trace(&mut self, node: usize, agents: u64, result: StatusMasks, reason: TraceReason) {
        for lane in set_bits(agents) {
            let visit = Visit::new(
                &self.brain.program.labels[node],
                node,
                self.world.tick,
                result.status(lane),
                reason,
            );
            self.thinkers.outbox.push(Request::Note(self.thinkers.columns.ids[lane], visit));
        }
    }
}
