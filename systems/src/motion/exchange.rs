//! What each agent hands to avoidance, and gets back.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use glam::Vec2;

use super::{Findings, Nudge, Offer};
use crate::math;

/// Where ORCA finds no safe velocity, its least unsafe one ignores where the agent wants to go.
/// The gap rule keeps bodies apart anyway, so the agent takes this share of its own wish.
pub(super) const PRESS_ON: f32 = 0.04;
/// The share for an agent that insists. ORCA alone brings it to a polite stop, and an agent at
/// rest gives way only to motion.
pub(super) const INSISTING: f32 = 0.3;

/// The share for an agent that jostles.
pub(super) const JOSTLING: f32 = 0.6;

/// What an agent brings to avoidance.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Intent {
    /// The velocity it would take if alone; at most `max_speed`.
    pub preferred: Vec2,
    /// 0 for an agent that does not move.
    pub max_speed: f32,
    /// The bits of a float, with flags for the lowest: one record per agent keeps loads few.
    hint_and_flags: u32,
}

pub(super) const WANTS_OFFER: u32 = 1;
pub(super) const INSISTS: u32 = 2;
pub(super) const PASSES_WALLS: u32 = 4;
pub(super) const JOSTLES: u32 = 8;

impl Intent {
    /// `reach_hint` is the agent's last [`Outcome::reach`], or infinity, and affects speed only.
    #[inline(always)]
    pub fn new(preferred: Vec2, max_speed: f32, reach_hint: f32) -> Self {
        // Finite and normal, so that it stays an ordinary number whatever the flags are.
        let hint = math::min(reach_hint + 1e-6, 1e30);
        Self {
            preferred,
            max_speed,
            hint_and_flags: hint.to_bits() & !(WANTS_OFFER | INSISTS | PASSES_WALLS | JOSTLES),
        }
    }

    /// Without `wants_offer`, [`Outcome::offer`] is empty. An agent that `insists` leans on its
    /// neighbours, so that those who can step aside do.
    #[inline(always)]
    pub fn in_jam(self, wants_offer: bool, insists: bool) -> Self {
        let flags = if wants_offer { WANTS_OFFER } else { 0 } | if insists { INSISTS } else { 0 };
        Self { hint_and_flags: self.hint_and_flags | flags, ..self }
    }

    /// For an agent that is held up, nudged or on a detour.
    #[inline(always)]
    pub fn jostling(self, jostles: bool) -> Self {
        Self { hint_and_flags: self.hint_and_flags | if jostles { JOSTLES } else { 0 }, ..self }
    }

    /// For an agent on a link, whom walls do not concern and who cannot wait for room to land.
    #[inline(always)]
    pub fn on_link(self, is_on_link: bool) -> Self {
        Self {
            hint_and_flags: self.hint_and_flags
                | if is_on_link { PASSES_WALLS | INSISTS } else { 0 },
            ..self
        }
    }

    /// The share of its own wish that the agent adds to ORCA's choice.
    pub(super) fn pressure(&self, infeasible: bool) -> Option<f32> {
        if self.hint_and_flags & JOSTLES != 0 {
            Some(JOSTLING)
        } else if self.hint_and_flags & INSISTS != 0 {
            Some(INSISTING)
        } else {
            infeasible.then_some(PRESS_ON)
        }
    }
}

pub(super) const BODY_ABOVE: u32 = 1;
pub(super) const BODY_BELOW: u32 = 2;
pub(super) const AT_HEAP: u32 = 4;
pub(super) const BARRED: u32 = 8;
pub(super) const ALONE: u32 = 16;
pub(super) const MEETS_WALL: u32 = 32;
pub(super) const SQUEEZED: u32 = 64;
pub(super) const AT_SETTLED: u32 = 128;
pub(super) const NOTES: u32 = 255;

/// What avoidance decided for an agent. It is atomic only so that chunks of clusters can write to
/// scattered places without `unsafe`; nearly all accesses are plain moves.
#[derive(Debug, Default)]
pub struct Outcome {
    pub(super) velocity: AtomicU64,
    /// The bits of a float, with flags for the lowest.
    pub(super) reach: AtomicU32,
    pub(super) offer: AtomicU32,
    /// The one field with many writers; the greatest value stays.
    pub(super) nudge: AtomicU64,
}

impl Outcome {
    #[inline(always)]
    fn has(&self, flags: u32) -> bool {
        self.reach.load(Relaxed) & flags != 0
    }

    /// The velocity to move at.
    #[inline]
    pub fn velocity(&self) -> Vec2 {
        bytemuck::cast(self.velocity.load(Relaxed))
    }

    /// A distance in metres that takes in all the neighbours it heeded.
    #[inline]
    pub fn reach(&self) -> f32 {
        f32::from_bits(self.reach.load(Relaxed))
    }

    /// On a map with heights: `climb`, or 0 if that would bring it nearer a body above or below.
    #[inline]
    pub fn allowed_climb(&self, climb: f32) -> f32 {
        let barred_by = if climb > 0.0 { BODY_ABOVE } else { BODY_BELOW };
        if self.has(barred_by) { 0.0 } else { climb }
    }

    /// Whether it has nothing to tell but a velocity.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.has(NOTES & !ALONE) & (self.nudge.load(Relaxed) == 0)
    }

    /// Whether it or a neighbour is at rest and squeezed. Ask before [`Self::take_nudge`].
    #[inline]
    pub fn is_uneasy(&self) -> bool {
        self.has(SQUEEZED) || self.nudge.load(Relaxed) != 0
    }

    /// The strongest nudge since the last call.
    #[inline]
    pub fn take_nudge(&self) -> Nudge {
        let bits = self.nudge.load(Relaxed);
        if bits == 0 {
            return Nudge::NONE;
        }
        self.nudge.store(0, Relaxed);
        Nudge::from_bits(bits)
    }

    /// For an agent that jostles: whether it is up against others that have arrived at its goal.
    #[inline]
    pub fn is_at_heap(&self) -> bool {
        self.has(AT_HEAP)
    }

    /// For an agent that jostles: whether it is up against one that has arrived anywhere, or holds.
    #[inline]
    pub fn is_at_settled(&self) -> bool {
        self.has(AT_SETTLED)
    }

    /// For an agent that jostles: how it stands with those that hold.
    #[inline]
    pub fn findings(&self) -> Findings {
        Findings {
            is_barred: self.has(BARRED),
            is_alone: self.has(ALONE),
            meets_wall: self.has(MEETS_WALL),
        }
    }

    /// The right of way among the neighbours that it touches.
    #[inline]
    pub fn offer(&self) -> Offer {
        Offer(self.offer.load(Relaxed))
    }
}
