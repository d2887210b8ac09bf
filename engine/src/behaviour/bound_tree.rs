//! A behaviour bound to one crowd of one simulation.

use std::fmt;
use std::sync::Arc;

use bumpalo::Bump;
use throng_systems::crowd::{Columns, CrowdConfig};
use throng_systems::decide::{
    AlignedColumn, Ask, BLOCK, Clock, Column, ExceededLimit, Experience, Fact, LeafCall, QTable,
    StatusMasks, TraceReason, TreeHost, TreeStateBlock, TreeStates,
};
use throng_systems::math::{InstructionSet, set_bits};
use throng_systems::sense::MemoryRecord;

use super::bind_context::{BindContext, Resources};
use super::blackboard::HIDDEN;
use super::compile::{BoundLeaf, Dialect, LeafImpl, Program, compile_as};
use super::component_keys::ComponentKey;
use super::format::compile;
use super::leaf_context::LeafContext;
use super::learner_table::LearnerTable;
use super::leaves::{LeafFn, Requirement, spots};
use super::request::Request;
use super::{Environment, Inbox, TreeNode, Visit, learner_table, misreadings};
use crate::core::{PackedValue, Texts};
use crate::world::{ComponentRows, Components, Location};
use crate::{Behaviour, CrowdId, Error, Result, Value, ValueKind};

/// A behaviour and the crowd's options for it: the input from which a crowd's tree is compiled.
#[derive(Clone, Debug)]
pub(crate) struct TreeConfig {
    pub(crate) behaviour: Behaviour,
    /// The starting values of keys.
    pub(crate) values: Vec<(String, Value)>,
    /// Whether a node that nobody supplies is replaced by a stand-in, and keys that nothing writes
    /// are allowed.
    pub(crate) stand_ins: bool,
    pub(crate) is_learning: bool,
}

impl TreeConfig {
    /// The options of a crowd's `old` tree, if it has one, with another behaviour.
    pub(crate) fn replacing(old: Option<&BoundTree>, behaviour: Behaviour) -> Self {
        match old {
            Some(old) => Self { behaviour, ..old.tree_config.clone() },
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
pub(crate) struct BoundTree {
    pub(crate) tree_config: TreeConfig,
    pub(super) program: Arc<Program>,
    /// The Q-tables. They are moved out of the shared program, because they change as agents learn.
    pub(super) learner_tables: Vec<LearnerTable>,
    /// The most scratch columns that any leaf's script or policy needs.
    leaf_registers: usize,
    pub(crate) component_keys: Vec<ComponentKey>,
    /// The keys that its leaves read of other agents, with any kind that they expect; `None` if no leaf reads others.
    pub(crate) other_keys: Option<Arc<[OtherKey]>>,
}

type OtherKey = (String, Option<ValueKind>);

/// The rows of one block of up to 64 agents, and the outbox for their requests.
pub(crate) struct BlockRows<'a> {
    pub(crate) config: &'a CrowdConfig,
    pub(crate) columns: Columns<'a>,
    pub(crate) memory_records: &'a [MemoryRecord],
    pub(crate) outbox: &'a mut Vec<Request>,
    /// The crowd's components, and the block's first row in them.
    pub(crate) components: &'a mut dyn ComponentRows,
    pub(crate) first_row: usize,
}

/// Scratch memory for ticking one block. It is reused from block to block.
pub(crate) struct TreeScratch<'a> {
    registers: &'a mut [Column],
    leaf_registers: &'a mut [Column],
    taken: &'a mut [u64],
}

impl BoundTree {
    /// As [`Self::compile`], and interns the tree's text literals in the simulation.
    pub(crate) fn new(
        tree_config: TreeConfig,
        resources: Resources<'_>,
        config: &CrowdConfig,
        is_first: bool,
    ) -> Result<Self> {
        let bound_tree = Self::compile(tree_config, resources, config, is_first)?;
        bound_tree.program.layout.texts.iter().for_each(|text| _ = resources.texts.intern(text));
        Ok(bound_tree)
    }

    /// Compiles the tree without changing the simulation. Fails if the crowd or the simulation
    /// lacks something that the tree needs. For a crowd's first tree, an unused starting value, or
    /// learning without a `LearningSelector`, is an error too.
    pub(crate) fn compile(
        tree_config: TreeConfig,
        resources: Resources<'_>,
        config: &CrowdConfig,
        is_first: bool,
    ) -> Result<Self> {
        let library = &tree_config.behaviour.library;
        let main = library.require_main(tree_config.behaviour.chosen.as_deref())?;
        let mut program = compile(
            library,
            main,
            Some(&BindContext { resources, config, tree_config: &tree_config }),
        )?;
        let layout = &mut program.layout;
        for (name, value) in &tree_config.values {
            if is_first || layout.find(name).is_some() {
                let key = layout.index_of(name)?;
                layout.check(key, value.kind())?;
                layout.set_initial(key, resources.texts.pack(name, value.kind(), value)?);
                layout.keys[key].is_written = true;
            }
        }
        let component_keys =
            ComponentKey::bind_all(resources.components, layout, &tree_config.values)?;
        if let Some(key) = layout.unwritten().find(|_| !tree_config.stand_ins) {
            let remedy =
                "check its spelling, or give it a starting value in the crowd's blackboard";
            return Err(key.origin.add_location(Error::invalid(format!(
                "nothing writes the key `{}`; {remedy}",
                key.name
            ))));
        }
        if is_first && !library.is_saved {
            misreadings::check(layout, &tree_config.values)?;
        }
        if tree_config.is_learning && is_first && program.learner_tables.is_empty() {
            return Err(Error::invalid(
                "the crowd is to learn, but its tree has no <LearningSelector>",
            ));
        }
        let leaf_registers = program.leaves.iter().map(BoundLeaf::registers).max().unwrap_or(0);
        let learner_tables = std::mem::take(&mut program.learner_tables);
        let other_keys =
            program.leaves.iter().filter_map(BoundLeaf::other_keys).reduce(|a, b| [a, b].concat());
        let (program, other_keys) = (Arc::new(program), other_keys.map(Into::into));
        Ok(Self {
            tree_config,
            program,
            learner_tables,
            leaf_registers,
            component_keys,
            other_keys,
        })
    }

    /// Compiles an animator, which ticks the result with leaves of its own. `kinds` are those of the keys that it may read.
    pub(crate) fn animator(machines: &Behaviour, kinds: &[(&str, ValueKind)]) -> Result<Self> {
        let main = machines.library.require_main(None)?;
        Ok(Self {
            tree_config: TreeConfig::replacing(None, machines.clone()),
            program: compile_as(&machines.library, main, None, Dialect::Animator, kinds)?.into(),
            learner_tables: Vec::new(),
            leaf_registers: 0,
            component_keys: Vec::new(),
            other_keys: None,
        })
    }

    /// The text literals in the tree and among the keys' starting values.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let starting = self.tree_config.values.iter().filter_map(|(_, value)| match value {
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
        let inboxes = self.program.inboxes.iter().filter_map(|inbox| {
            Some((old.inbox(inbox.message_type)?.count, inbox.count, inbox.columns()))
        });
        for (from, to, width) in self.shared_keys(old).chain(inboxes) {
            for (row, part) in (0..rows).flat_map(|row| (0..width).map(move |part| (row, part))) {
                *tree_states.value_mut(row, to + part) = old_states.value(row, from + part);
            }
        }
        tree_states
    }

    /// For each key that an `old` tree has too, and that this tree's file does not start: its first column there and here, and
    /// its width.
    pub(super) fn shared_keys(&self, old: &Self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.program.layout.keys.iter().filter(|key| !key.is_preset).filter_map(|key| {
            let (column, kind) = old.find_key(&key.name)?;
            (kind == key.kind()).then(|| (column, key.column, kind.width()))
        })
    }

    /// The first column of a key, and its kind. Fails if another kind is `wanted`.
    pub(crate) fn key(&self, name: &str, wanted: Option<ValueKind>) -> Result<(usize, ValueKind)> {
        let layout = &self.program.layout;
        let key = layout.index_of(name)?;
        wanted.into_iter().try_for_each(|kind| layout.check(key, kind))?;
        Ok((layout.keys[key].column, layout.keys[key].kind()))
    }

    /// The first column of a key and its kind, if the tree has it.
    pub(crate) fn find_key(&self, name: &str) -> Option<(usize, ValueKind)> {
        let key = &self.program.layout.keys[self.program.layout.find(name)?];
        Some((key.column, key.kind()))
    }

    /// The hash of the name of the component whose key begins at a `column`, if that is one.
    pub(crate) fn component_at(&self, column: usize) -> Option<u64> {
        self.component_keys.iter().find(|own| own.column == column).map(|own| own.key)
    }

    /// What the tree starts its key components with.
    pub(crate) fn component_presets(&self) -> Vec<(u64, PackedValue)> {
        self.component_keys.iter().filter_map(|own| Some((own.key, own.preset?))).collect()
    }

    /// Whether it has a key or a leaf that may read components.
    pub(super) fn uses_components(&self) -> bool {
        !self.component_keys.is_empty() || self.host_leaves().next().is_some()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.program
            .layout
            .keys
            .iter()
            .map(|key| key.name.as_str())
            .filter(|name| !name.starts_with(HIDDEN))
    }

    /// The inbox for a type of message; `None` unless some leaf receives that type.
    pub(crate) fn inbox(&self, message_type: usize) -> Option<Inbox> {
        self.program.inboxes.iter().copied().find(|inbox| inbox.message_type == message_type)
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &TreeNode> {
        self.program.labels.iter().map(|label| &**label)
    }

    /// Whether the tree has a node of this type.
    pub(crate) fn has_node_type(&self, node: &str) -> bool {
        self.program.labels.iter().any(|label| label.is_of_type(node))
    }

    /// A rough time for one agent's run of the tree's most expensive policy.
    pub(crate) fn policy_nanoseconds(&self) -> usize {
        let policies = self.program.leaves.iter().flat_map(|leaf| &leaf.policy);
        policies.map(|policy| 20 * policy.registers()).max().unwrap_or(0)
    }

    pub(crate) fn takes_cover(&self) -> bool {
        self.program.leaves.iter().any(|leaf| match leaf.implementation {
            LeafImpl::BuiltIn(built_in) if built_in.name == "PickSpot" => {
                spots::requirement(leaf) == Ok(Requirement::Cover)
            }
            LeafImpl::BuiltIn(leaf) => leaf.requirement == Requirement::Cover,
            LeafImpl::Host(..) => false,
        })
    }

    /// Whether a despawn must halt the tree first. It need not if a halt would only release the
    /// agent's claims, which the despawn does anyway.
    pub(crate) fn needs_halts(&self) -> bool {
        let Program { leaves, tree, .. } = &*self.program;
        !self.learner_tables.is_empty()
            || tree.ticks_on_halt()
            || leaves.iter().any(|leaf| matches!(leaf.implementation, LeafImpl::Host(..)))
    }

    pub(crate) fn learn(&mut self, table: u32, experience: Experience) {
        self.learner_tables[table as usize].q_table.update(experience);
    }

    pub(crate) fn q_tables(&self) -> impl Iterator<Item = &QTable> {
        self.learner_tables.iter().map(|learner_table| &learner_table.q_table)
    }

    pub(crate) fn learnt_xml(&self) -> Result<String> {
        let Behaviour { library, chosen, .. } = &self.tree_config.behaviour;
        Ok(learner_table::write(
            library,
            library.require_main(chosen.as_deref())?,
            &self.learner_tables,
        ))
    }

    /// The error for a node that has exceeded a limit, with the node's file and line.
    pub(crate) fn limit_error(&self, node: usize, limit: ExceededLimit) -> Error {
        self.program.labels[node].error(match limit {
            ExceededLimit::Work => {
                "its `budget` is spent; raise that, or look for an endless recursion or loop"
            }
            ExceededLimit::Steps => {
                "a plan has more than `max_steps`; raise that, or look for an endless recursion"
            }
            ExceededLimit::Text => "a script of this tree has joined texts of more than 4,096 bytes in all, and kept only the first",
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
    pub(crate) fn tick(
        &self,
        env: &Environment<'_>,
        rows: BlockRows<'_>,
        tree_state: &mut TreeStateBlock<'_>,
        scratch: &mut TreeScratch<'_>,
        agents: u64,
        traced: u64,
    ) {
        let (registers, mut host) = self.block_host(env, rows, scratch, traced);
        host.load_components(tree_state.columns);
        let (awake, _) =
            self.program.tree.tick(tree_state, registers, clock(env), agents, &mut host);
        host.store_components(tree_state.columns);
        for (inbox, taken) in self.program.inboxes.iter().zip(host.taken).filter(|_| awake != 0) {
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
        env: &Environment<'_>,
        rows: BlockRows<'_>,
        tree_state: &mut TreeStateBlock<'_>,
        scratch: &mut TreeScratch<'_>,
        agents: u64,
    ) {
        let (registers, mut host) = self.block_host(env, rows, scratch, 0);
        host.load_components(tree_state.columns);
        self.program.tree.halt(tree_state, registers, clock(env), agents, &mut host);
        host.store_components(tree_state.columns);
    }

    #[inline]
    fn block_host<'a, 't>(
        &'a self,
        env: &'a Environment<'a>,
        rows: BlockRows<'t>,
        scratch: &'a mut TreeScratch<'_>,
        traced: u64,
    ) -> (&'a mut [Column], BlockHost<'a, 't>) {
        let TreeScratch { registers, leaf_registers, taken } = scratch;
        (
            registers,
            BlockHost {
                bound_tree: self,
                env,
                rows,
                registers: leaf_registers,
                taken,
                draws: [0; BLOCK],
                traced,
            },
        )
    }
}

/// One agent's tree and its state in that tree, to read.
#[derive(Clone, Copy)]
pub(crate) struct AgentTree<'a> {
    pub(crate) bound_tree: &'a BoundTree,
    pub(crate) tree_states: &'a TreeStates,
    pub(crate) row: usize,
    pub(crate) crowd: CrowdId,
    /// `None` while a system has them.
    pub(crate) components: Option<&'a Components>,
}

impl<'a> AgentTree<'a> {
    /// The value of a key; `None` for a point or an agent that is not set.
    pub(crate) fn value(
        &self,
        name: &str,
        wanted: Option<ValueKind>,
        texts: &Texts,
    ) -> Result<Option<Value>> {
        let (column, kind) = self.bound_tree.key(name, wanted)?;
        let cause = || format!("the key `{name}` is a component; a system reads it by `column`");
        Ok(texts.unpack(kind, self.packed(column, kind).ok_or_else(|| Error::invalid(cause()))?))
    }

    /// The value of the key that begins at a `column`; `None` for a component that is out of reach.
    pub(crate) fn packed(&self, column: usize, kind: ValueKind) -> Option<PackedValue> {
        let mut value = [kind.gather(|part| self.tree_states.value(self.row, column + part))];
        if let Some(key) = self.bound_tree.component_at(column) {
            self.components?.read_key(
                key,
                Location { crowd: self.crowd, row: self.row as u32 },
                &mut value,
            );
        }
        Some(value[0])
    }

    /// The agent's working memory, oldest first.
    pub(crate) fn facts(&self, texts: &Texts) -> Vec<(&'a str, Vec<Option<Value>>)> {
        let Program { tree, relations, layout, .. } = &*self.bound_tree.program;
        let read = |fact: Fact| {
            let (name, kind_keys) = &relations[fact.relation as usize];
            let value = |(&kind_key, bits): (&usize, [u32; 3])| {
                texts
                    .unpack(layout.keys[kind_key].kind(), bits.map(f32::from_bits))
                    .map(Value::flat)
            };
            (name.as_str(), kind_keys.iter().zip(fact.arguments).map(value).collect())
        };
        self.tree_states.fact_list(tree, self.row).facts.into_iter().map(read).collect()
    }
}

fn clock(env: &Environment<'_>) -> Clock {
    Clock { now: env.tick as u32, dt: env.dt }
}

impl fmt::Debug for BoundTree {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tree_config.fmt(out)
    }
}

/// The evaluator's host for one block of agents: it calls leaves, and queues reports in the outbox.
struct BlockHost<'a, 't> {
    bound_tree: &'a BoundTree,
    env: &'a Environment<'a>,
    rows: BlockRows<'t>,
    registers: &'a mut [Column],
    taken: &'a mut [u64],
    draws: [u32; BLOCK],
    traced: u64,
}

impl BlockHost<'_, '_> {
    #[inline]
    fn load_components(&mut self, blackboard: &mut [Column]) {
        let BlockRows { columns, components, first_row, .. } = &mut self.rows;
        for key in &self.bound_tree.component_keys {
            key.load((*components, *first_row), 0..columns.ids.len(), blackboard);
        }
    }

    #[inline]
    fn store_components(&mut self, blackboard: &[Column]) {
        let BlockRows { columns, components, first_row, .. } = &mut self.rows;
        for key in &self.bound_tree.component_keys {
            key.store((*components, *first_row), 0..columns.ids.len(), blackboard);
        }
    }
}

impl TreeHost for BlockHost<'_, '_> {
    fn call(
        &mut self,
        leaf_index: u32,
        call: LeafCall,
        agents: u64,
        blackboard: &mut [Column],
    ) -> StatusMasks {
        let (leaf, rows) = (&self.bound_tree.program.leaves[leaf_index as usize], &mut self.rows);
        let mut context = LeafContext {
            env: self.env,
            config: rows.config,
            bound_tree: self.bound_tree,
            leaf,
            leaf_index,
            columns: rows.columns.reborrow(),
            memory_records: rows.memory_records,
            components: rows.components,
            first_row: rows.first_row,
            blackboard,
            inboxes: &self.bound_tree.program.inboxes,
            taken: self.taken,
            draws: &mut self.draws,
            registers: self.registers,
            outbox: rows.outbox,
        };
        match &leaf.implementation {
            LeafImpl::Host(host, ports) => host.call(context, ports, call, agents),
            LeafImpl::BuiltIn(leaf) => match leaf.run {
                LeafFn::Condition(run) | LeafFn::Instant(run) => run(&mut context, agents),
                LeafFn::Action(run) | LeafFn::Waiting(run) => run(&mut context, call, agents),
            },
        }
    }

    fn instruction_set(&self) -> InstructionSet {
        self.env.instruction_set()
    }

    fn answer(&mut self, lane: usize, ask: Ask) -> [f32; 2] {
        self.env.answer(ask, self.rows.columns.ids[lane], &mut self.draws[lane], self.rows.outbox)
    }

    fn report_limit(&mut self, node: usize, agents: u64, limit: ExceededLimit) {
        let agent = self.rows.columns.ids[agents.trailing_zeros() as usize];
        self.rows.outbox.push(Request::LimitExceeded {
            agent,
            agents: agents.count_ones(),
            node,
            limit,
        });
    }

    fn q_table(&self, table: u32) -> &QTable {
        &self.bound_tree.learner_tables[table as usize].q_table
    }

    fn learn(&mut self, table: u32, experience: Experience) {
        self.rows.outbox.push(Request::Learn(self.rows.columns.ids[0], table, experience));
    }

    fn traced(&self) -> u64 {
        self.traced
    }

    fn trace(&mut self, node: usize, agents: u64, result: StatusMasks, reason: TraceReason) {
        for lane in set_bits(agents) {
            let visit = Visit::new(
                &self.bound_tree.program.labels[node],
                node,
                self.env.tick,
                result.status(lane),
                reason,
            );
            self.rows.outbox.push(Request::Trace(self.rows.columns.ids[lane], visit));
        }
    }
}
