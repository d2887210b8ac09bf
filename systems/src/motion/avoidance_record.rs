//! What an agent hands to avoidance, and what it gets back.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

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
    /// The agent's last [`AvoidanceOutput::search_radius`], which affects only speed, as the high half of a
    /// float. The low half has its [`own_flags`](super::own_flags).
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
}

/// What avoidance decided for one agent.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct AvoidanceOutput {
    /// The velocity to move at.
    pub velocity: Vec2,
    /// The highest rank that a neighbour has passed on to the agent, or 0.
    pub rank: u32,
    /// The way that neighbours ask it to go, as the two high bytes.
    pub push: u32,
    /// A distance in metres that covers the neighbours on its list.
    pub search_radius: f32,
    /// [`report_flags`], the least stall of those whom it waits for, and its lane.
    pub report: u32,
}

/// Holds an [`AvoidanceInput`], and after avoidance an [`AvoidanceOutput`]. The fields are atomic only so that parallel chunks of clusters can write to
/// scattered records without `unsafe`; all accesses are plain moves.
#[derive(Debug, Default)]
#[repr(C, align(32))]
pub struct AvoidanceRecord {
    output: [AtomicU64; 3],
    /// The only field with many writers.
    is_woken: AtomicBool,
}

impl AvoidanceRecord {
    /// Stores the input, over the last output.
    #[inline(always)]
    pub fn set_input(&mut self, input: AvoidanceInput) {
        [*self.output[0].get_mut(), *self.output[1].get_mut()] = bytemuck::cast(input);
    }

    #[inline(always)]
    pub(super) fn set_output(&self, output: [u64; 3]) {
        (0..3).for_each(|at| self.output[at].store(output[at], Relaxed));
    }

    /// The result, valid only after avoidance.
    #[inline(always)]
    pub fn output(&self) -> AvoidanceOutput {
        bytemuck::cast(self.words())
    }

    /// The fields of the input or the result, in pairs.
    #[inline(always)]
    pub(crate) fn words(&self) -> [u64; 3] {
        std::array::from_fn(|at| self.output[at].load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn wake(&self) {
        self.is_woken.store(true, Relaxed);
    }

    /// Whether a neighbour has woken the agent since the last call.
    #[inline(always)]
    pub(crate) fn take_woken(&self) -> bool {
        let is_woken = self.is_woken.load(Relaxed);
        self.is_woken.store(false, Relaxed);
        is_woken
    }
}
