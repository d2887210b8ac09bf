//! The host's actions and conditions.

use std::ffi::c_char;

use bytemuck::CheckedBitPattern;
use throng::{Batch, Leaf, LeafType, Outcome};

use crate::components::Components;
use crate::failure::{Failure, Result, guard};
use crate::handle::HandleState;
use crate::pointers::{In, Out, User};
use crate::pool::ResultPool;
use crate::queries::Answers;
use crate::tagged::check_reserved;
use crate::types::enum_from_u32;
use crate::{ThrongActor, ThrongBool, ThrongPort, ThrongResult, ThrongSimulation};

/// The result of an action for one agent.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum ThrongOutcome {
    /// The action has failed.
    Failure = 0,
    /// The action has succeeded.
    Success = 1,
    /// The action needs more ticks.
    Running = 2,
    /// The tree goes on as if the action were not there.
    Skipped = 3,
}

/// Acts for one agent, and returns a `ThrongOutcome`; any other number is a failure.
///
/// It is called on any of a step's threads, in parallel with calls for other agents. A run is
/// repeatable only if the call for one agent depends on nothing that the other calls change.
pub type ThrongAction = Option<extern "C" fn(user: User, actor: &mut ThrongActor) -> u32>;

/// A host's action or condition, which trees name like any other node.
#[repr(C)]
pub struct ThrongLeaf {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether the leaf ends at once, as a condition does. Then only `tick` is called, and running is a
    /// failure.
    pub is_instant: ThrongBool,
    /// The leaf's tag in a tree.
    pub name: In<c_char>,
    /// Called on each tick.
    pub tick: ThrongAction,
    /// Called in place of the first tick; may be null.
    pub start: ThrongAction,
    /// Called when the action is cut short, also by a despawn or a new tree; may be null. Its outcome
    /// is ignored.
    pub halt: ThrongAction,
    /// Passed to the three callbacks, until the simulation is destroyed.
    pub user: User,
    /// The ports that the leaf reads.
    pub inputs: In<ThrongPort>,
    /// The length of `inputs`.
    pub input_count: usize,
    /// The ports that the leaf writes and reads.
    pub outputs: In<ThrongPort>,
    /// The length of `outputs`.
    pub output_count: usize,
    /// The keys that it reads of other agents, with `throng_actor_get_value_of`.
    pub other_keys: In<In<c_char>>,
    /// The length of `other_keys`.
    pub other_key_count: usize,
    /// Whether it queries or reads other agents, even if it names no key. Each step then copies those first.
    pub reads_others: ThrongBool,
    /// Reserved; must be 0.
    pub reserved: u32,
}

impl ThrongLeaf {
    fn convert(&self, components: Components) -> Result<(LeafType, HostLeaf)> {
        check_reserved("leaf", self.reserved)?;
        let name = self.name.text("name")?;
        let tick = self.tick.ok_or_else(|| Failure::invalid("`tick` is null"))?;
        let bare =
            if self.is_instant == 0 { LeafType::action(name) } else { LeafType::instant(name) };
        let reading = self.inputs.add_to(("inputs", self.input_count), bare, LeafType::input)?;
        let whole =
            self.outputs.add_to(("outputs", self.output_count), reading, LeafType::output)?;
        let keys = self.other_keys.slice("other_keys", self.other_key_count)?.iter();
        let keys: Vec<_> = keys.map(|key| key.text("one of other_keys")).collect::<Result<_>>()?;
        let whole = if self.reads_others != 0 || !keys.is_empty() {
            whole.reads_others(keys)
        } else {
            whole
        };
        let start = self.start.or(Some(tick));
        Ok((
            whole,
            HostLeaf { start, tick: self.tick, halt: self.halt, user: self.user, components },
        ))
    }
}

pub(crate) struct HostLeaf {
    start: ThrongAction,
    tick: ThrongAction,
    halt: ThrongAction,
    user: User,
    components: Components,
}

impl HostLeaf {
    fn call(&self, action: ThrongAction, batch: &mut Batch<'_>) {
        let Some(action) = action else { return };
        let (tick, interval, pool) = (batch.tick(), batch.interval(), &ResultPool::default());
        let (components, answers) = (&self.components, &mut Answers::default());
        batch.each(|actor| {
            let outcome = action(
                self.user,
                &mut ThrongActor { actor, tick, interval, pool, components, answers },
            );
            match enum_from_u32("outcome", outcome) {
                Ok(ThrongOutcome::Success) => Outcome::Success,
                Ok(ThrongOutcome::Running) => Outcome::Running,
                Ok(ThrongOutcome::Skipped) => Outcome::Skipped,
                Ok(ThrongOutcome::Failure) | Err(_) => Outcome::Failure,
            }
        });
    }
}

impl Leaf for HostLeaf {
    fn start(&self, batch: &mut Batch<'_>) {
        self.call(self.start, batch);
    }

    fn tick(&self, batch: &mut Batch<'_>) {
        self.call(self.tick, batch);
    }

    fn halt(&self, batch: &mut Batch<'_>) {
        self.call(self.halt, batch);
    }
}

/// Adds a leaf. Do so before adding the crowds, or loading the saves, whose trees name it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_leaf(
    simulation: Out<ThrongSimulation>,
    leaf: In<ThrongLeaf>,
) -> ThrongResult {
    guard(|| simulation.lock()?.add_leaf(&leaf.read("leaf")?))
}

impl HandleState {
    pub(crate) fn add_leaf(&mut self, leaf: &ThrongLeaf) -> Result {
        let (leaf_type, leaf) = leaf.convert(self.components.clone())?;
        Ok(self.simulation.add_leaf(leaf_type, leaf)?)
    }
}
