//! What an agent hands to avoidance, and what it gets back.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

/// The part of an agent's input to avoidance that its neighbours do not read.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct AvoidanceInput {
    /// The velocity that the agent would take if it were alone; at most `max_speed`.
    pub preferred: Vec2,
    /// 0 for an agent that does not move.
    pub max_speed: f32,
    /// The high half of its last [`AvoidanceOutput::hint_and_push`], which affects only speed. The low
    /// half has its [`own_flags`](super::own_flags).
    pub hint_and_flags: u32,
}

/// The flags of [`AvoidanceOutput::report`].
pub mod report_flags {
    /// Only its height keeps a body above the agent out of its hard core.
    pub const BODY_ABOVE: u32 = 1;
    /// Likewise for a body below.
    pub const BODY_BELOW: u32 = 1 << 1;
    /// A body that rests or holds is close ahead.
    pub const MEETS_STANDING: u32 = 1 << 2;
    /// The agent is at rest and overlaps another.
    pub const SQUEEZED: u32 = 1 << 3;
    /// The agent presses, and one who is bound the other way is still close ahead.
    pub const CONTESTED: u32 = 1 << 4;
    /// A neighbour is near enough for the gap rule to apply.
    pub const IN_CONTACT: u32 = 1 << 5;
    /// It is at rest, and was put where another is.
    pub const PILED: u32 = 1 << 6;
    /// It meets one who comes the other way, and does not only remember that or follow one who did.
    pub const MEETS_ONCOMING: u32 = 1 << 7;
    /// It follows another.
    pub const FOLLOWS: u32 = 1 << 8;
    /// It makes way for one who is wedged all the same.
    pub const YIELDS_IN_VAIN: u32 = 1 << 9;
    /// The flags that every step reports. The rest of a report comes only from a negotiation.
    pub const OF_EVERY_STEP: u32 = BODY_ABOVE | BODY_BELOW | SQUEEZED | IN_CONTACT | PILED;
}

/// What avoidance decided for one agent.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct AvoidanceOutput {
    /// The velocity to move at.
    pub velocity: Vec2,
    /// The highest rank that a neighbour has passed on to the agent, or 0.
    pub rank: u32,
    /// [`report_flags`], the least stall of those whom it waits for, and its lane.
    pub report: u32,
    /// The high half of a float: a distance in metres that covers its nearest neighbours. The two low bytes have the
    /// way that neighbours ask it to go.
    pub hint_and_push: u32,
}

/// Holds an [`AvoidanceInput`], and after avoidance an [`AvoidanceOutput`]. The fields are atomic only so that parallel chunks of clusters can write to
/// scattered records without `unsafe`; all accesses are plain moves.
#[derive(Debug, Default)]
#[repr(C)]
pub struct AvoidanceRecord {
    pairs: [AtomicU64; 2],
    last: AtomicU32,
    /// The lower half of the agent's id, and `WOKEN`. It is the only field with many writers.
    id: AtomicU32,
}

impl AvoidanceRecord {
    /// No id has this bit.
    const WOKEN: u32 = 1 << 31;

    /// Stores the input of the agent with this `id`, over the last output.
    #[inline(always)]
    pub fn set_input(&mut self, id: u32, input: AvoidanceInput) {
        *self.id.get_mut() = id;
        [*self.pairs[0].get_mut(), *self.pairs[1].get_mut()] = bytemuck::cast(input);
    }

    #[inline(always)]
    pub(super) fn set_output(&self, pairs: [u64; 2], last: u32) {
        (0..2).for_each(|at| self.pairs[at].store(pairs[at], Relaxed));
        self.last.store(last, Relaxed);
    }

    /// The result, valid only after avoidance.
    #[inline(always)]
    pub fn output(&self) -> AvoidanceOutput {
        let [velocity, words] = self.pairs();
        let [rank, report] = bytemuck::cast(words);
        AvoidanceOutput {
            velocity: bytemuck::cast(velocity),
            rank,
            report,
            hint_and_push: self.last.load(Relaxed),
        }
    }

    /// The first four fields of the input or the result, in pairs.
    #[inline(always)]
    pub(super) fn pairs(&self) -> [u64; 2] {
        std::array::from_fn(|at| self.pairs[at].load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn wake(&self) {
        // Every writer writes the same value.
        self.id.store(self.id() | Self::WOKEN, Relaxed);
    }

    /// Whether a neighbour has woken the agent in this step.
    #[inline(always)]
    pub(crate) fn is_woken(&self) -> bool {
        self.id.load(Relaxed) & Self::WOKEN != 0
    }

    #[inline(always)]
    pub(super) fn id(&self) -> u32 {
        self.id.load(Relaxed) & !Self::WOKEN
    }
}
