//! The host's actions and conditions.

use std::ffi::c_char;

use bytemuck::CheckedBitPattern;
use throng::{Batch, Leaf, LeafType, Outcome};

use crate::failure::{Failure, Result};
use crate::pointers::{In, Out, User};
use crate::pool::ResultPool;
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
}

impl ThrongLeaf {
    pub(crate) fn convert(&self) -> Result<(LeafType, HostLeaf)> {
        let name = self.name.text("name")?;
        let tick = self.tick.ok_or_else(|| Failure::invalid("`tick` is null"))?;
        let bare =
            if self.is_instant == 0 { LeafType::action(name) } else { LeafType::instant(name) };
        let reading = self.inputs.add_to(("inputs", self.input_count), bare, LeafType::input)?;
        let whole =
            self.outputs.add_to(("outputs", self.output_count), reading, LeafType::output)?;
        let start = self.start.or(Some(tick));
        Ok((whole, HostLeaf { start, tick: self.tick, halt: self.halt, user: self.user }))
    }
}

pub(crate) struct HostLeaf {
    start: ThrongAction,
    tick: ThrongAction,
    halt: ThrongAction,
    user: User,
}

impl HostLeaf {
    fn call(&self, action: ThrongAction, batch: &mut Batch<'_>) {
        let Some(action) = action else { return };
        let (tick, interval, pool) = (batch.tick(), batch.interval(), &ResultPool::default());
        batch.each(|actor| {
            let outcome = action(self.user, &mut ThrongActor { actor, tick, interval, pool });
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
    simulation.with(|simulation| {
        let (leaf_type, leaf) = leaf.read("leaf")?.convert()?;
        Ok(simulation.add_leaf(leaf_type, leaf)?)
    })
}
