//! What each agent hands to avoidance, and gets back.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::prelude::*;
use glam::Vec2;

use super::{Claim, Findings, Nudge, Offer, Rank};
use crate::math::lanes::{Floats, Words, min, to_records};
use crate::math::{self, LANES};
use crate::spatial::Record;

/// Where ORCA finds no safe velocity, its least unsafe one ignores where the agent wants to go.
/// The gap rule keeps bodies apart anyway, so the agent takes this share of its own wish.
pub(super) const PRESS_ON: f32 = 0.04;
/// The share for an agent that insists. ORCA alone brings it to a polite stop, and an agent at
/// rest gives way only to motion.
pub(super) const INSISTING: f32 = 0.3;

/// The share for an agent that jostles.
pub(super) const JOSTLING: f32 = 0.6;

/// What an agent brings to avoidance.
#[derive(Clone, Copy, Debug, Default)]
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
pub(super) const HAS_MANNER: u32 = 16;
pub(super) const REVERSES: u32 = 32;
pub(super) const SHUFFLES: u32 = 64;
pub(super) const IS_NARROW: u32 = 128;
const FLAGS: u32 = 255;

impl Intent {
    /// `reach_hint` is the agent's last [`Outcome::reach`], or infinity, and affects speed only.
    #[inline(always)]
    pub fn new(preferred: Vec2, max_speed: f32, reach_hint: f32) -> Self {
        // Finite and normal, so that it stays an ordinary number whatever the flags are.
        let hint = math::min(reach_hint + 1e-6, 1e30);
        Self { preferred, max_speed, hint_and_flags: hint.to_bits() & !FLAGS }
    }

    #[inline(always)]
    fn with(self, flags: u32, holds: bool) -> Self {
        Self { hint_and_flags: self.hint_and_flags | if holds { flags } else { 0 }, ..self }
    }

    /// Without `wants_offer`, [`Outcome::offer`] is empty. An agent that `insists` leans on its
    /// neighbours, so that those who can step aside do.
    #[inline(always)]
    pub fn in_jam(self, wants_offer: bool, insists: bool) -> Self {
        self.with(WANTS_OFFER, wants_offer).with(INSISTS, insists)
    }

    /// For an agent that is held up, nudged or on a detour.
    #[inline(always)]
    pub fn jostling(self, jostles: bool) -> Self {
        self.with(JOSTLES, jostles)
    }

    /// For an agent on a link, whom walls do not concern and who cannot wait for room to land.
    #[inline(always)]
    pub fn on_link(self, is_on_link: bool) -> Self {
        self.with(PASSES_WALLS | INSISTS, is_on_link)
    }

    /// For an agent whose crowd has a [`Manner`](super::Manner), and for one that backs up or is free of its
    /// limit on turning.
    #[inline(always)]
    pub fn with_manner(self, has_manner: bool, [reverses, shuffles]: [bool; 2]) -> Self {
        self.with(HAS_MANNER, has_manner).with(REVERSES, reverses).with(SHUFFLES, shuffles)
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

/// What every agent shows to its neighbours.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(8))]
pub struct Badge {
    /// Its own, or one that a nudge lends it.
    pub(super) rank: Rank,
    /// Flags, its priority, and in the high bits something that stands for its goal.
    pub(super) marks: u32,
}

pub(super) const HAS_ARRIVED: u32 = 1;
pub(super) const HOLDS: u32 = 2;
pub(super) const HAS_CLAIM: u32 = 4;
pub(super) const PRIORITY: u32 = 0x70;
pub(super) const GOAL: u32 = !0xFF;

impl Badge {
    /// Of an agent that is simply on its way. `priority` is at most [`Rank::TOP_PRIORITY`].
    #[inline(always)]
    pub fn new(rank: Rank, priority: u8) -> Self {
        Self { rank, marks: u32::from(priority) << PRIORITY.trailing_zeros() }
    }

    /// Of one whose [`Stance`](super::Stance) is filled in. It `holds` if nobody can move it.
    #[inline(always)]
    pub fn with_stance(self, claim: Claim, goal_key: u32, has_arrived: bool, holds: bool) -> Self {
        let flags = (u32::from(claim != Claim::NONE) * HAS_CLAIM)
            | (u32::from(has_arrived) * HAS_ARRIVED)
            | (u32::from(holds) * HOLDS);
        Self { marks: self.marks | flags | goal_key.wrapping_mul(0x85EB_CA6B) & GOAL, ..self }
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

/// One agent's intent, which avoidance replaces by the outcome. It is atomic only so that chunks of
/// clusters can write to scattered places without `unsafe`; nearly all accesses are plain moves.
#[derive(Debug, Default)]
#[repr(C, align(32))]
pub struct Exchange {
    velocity: AtomicU64,
    /// The top speed and the hint, or the reach and the offer.
    rest: AtomicU64,
    /// The one field with many writers; the greatest value stays.
    nudge: AtomicU64,
    pub(super) badge: Badge,
}

impl Exchange {
    /// Before avoidance.
    #[inline(always)]
    pub fn new(intent: Intent, badge: Badge) -> Self {
        let rest = [intent.max_speed.to_bits(), intent.hint_and_flags];
        let [velocity, rest] =
            [bytemuck::cast(intent.preferred), bytemuck::cast(rest)].map(AtomicU64::new);
        Self { velocity, rest, nudge: AtomicU64::new(0), badge }
    }

    /// Lends their memory to the sort, which is done before any is filled in.
    #[expect(unsafe_code, reason = "it saves 32 bytes per agent, and their trip through the cache")]
    pub fn as_records(exchanges: &mut [Self]) -> &mut [Record] {
        const { assert!(size_of::<Self>() == size_of::<Record>()) };
        const { assert!(align_of::<Self>() == align_of::<Record>()) };
        // SAFETY: both types are 32 bytes of plain numbers without padding, of which any are valid,
        // and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(exchanges.as_mut_ptr().cast(), exchanges.len()) }
    }

    /// As [`Self::new`] for sixteen agents that are simply on their way, each at its place.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(
        simd: S,
        (exchanges, places): (&mut [Self], &[u16]),
        [x, y, max_speed, reach_hint]: [Floats<S>; 4],
        ranks: Words<S>,
        (priority, has_manner): (u8, bool),
    ) {
        let hint = min(reach_hint + 1e-6, Floats::splat(simd, 1e30)).to_bits() & !FLAGS;
        let hint = Floats::from_bits(hint | if has_manner { HAS_MANNER } else { 0 });
        let (intents, ranks) = (to_records(simd, [x, y, max_speed, hint]), ranks.to_array());
        for (lane, &place) in places[..LANES].iter().enumerate() {
            let [velocity, rest] = bytemuck::cast::<_, [u64; 2]>(intents[lane % 4][lane / 4]);
            exchanges[usize::from(place)] = Self {
                velocity: velocity.into(),
                rest: rest.into(),
                nudge: AtomicU64::new(0),
                badge: Badge::new(Rank(ranks[lane]), priority),
            };
        }
    }

    /// Has the agent heed only those within [`Traffic::narrow_range`](super::Traffic::narrow_range).
    #[inline(always)]
    pub fn narrow(&mut self) {
        *self.rest.get_mut() |= bytemuck::cast::<_, u64>([0, IS_NARROW]);
    }

    /// The fields of the intent.
    #[inline(always)]
    pub(super) fn intent(&self) -> [f32; 4] {
        bytemuck::cast([self.velocity.load(Relaxed), self.rest.load(Relaxed)])
    }

    /// Takes the velocity, the reach with its notes, and the offer.
    #[inline(always)]
    pub(super) fn answer(&self, outcome: [u32; 4]) {
        let [velocity, rest]: [u64; 2] = bytemuck::cast(outcome);
        self.velocity.store(velocity, Relaxed);
        self.rest.store(rest, Relaxed);
    }

    #[inline(always)]
    pub(super) fn nudge(&self, bits: u64) {
        if self.nudge.load(Relaxed) < bits {
            self.nudge.fetch_max(bits, Relaxed);
        }
    }

    /// A nudge of no rank.
    #[inline(always)]
    pub(super) fn wake(&self) {
        self.nudge(1);
    }

    /// After avoidance.
    #[inline(always)]
    pub fn outcome(&self) -> Outcome {
        let [reach, offer] = bytemuck::cast(self.rest.load(Relaxed));
        let (velocity, nudge) =
            (bytemuck::cast(self.velocity.load(Relaxed)), self.nudge.load(Relaxed));
        Outcome { velocity, reach, offer: Offer(offer), nudge }
    }
}

/// What avoidance decided for an agent.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// To move at.
    pub velocity: Vec2,
    /// The right of way among the neighbours that it touches.
    pub offer: Offer,
    /// The bits of a float, with flags for the lowest.
    reach: u32,
    nudge: u64,
}

impl Outcome {
    #[inline(always)]
    fn has(&self, flags: u32) -> bool {
        self.reach & flags != 0
    }

    /// A distance in metres that takes in all the neighbours it heeded.
    #[inline]
    pub fn reach(&self) -> f32 {
        f32::from_bits(self.reach)
    }

    /// On a map with heights: `climb`, or 0 if that would bring it nearer a body above or below.
    #[inline]
    pub fn allowed_climb(&self, climb: f32) -> f32 {
        let barred_by = if climb > 0.0 { BODY_ABOVE } else { BODY_BELOW };
        if self.has(barred_by) { 0.0 } else { climb }
    }

    /// Whether it has nothing to tell but a velocity and perhaps a nudge.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.has(NOTES & !ALONE)
    }

    /// Whether it or a neighbour is at rest and squeezed.
    #[inline]
    pub fn is_uneasy(&self) -> bool {
        self.has(SQUEEZED) | (self.nudge != 0)
    }

    /// Whether it is plain and not uneasy.
    #[inline(always)]
    pub fn is_quiet(&self) -> bool {
        u64::from(self.reach & NOTES & !ALONE) | self.nudge == 0
    }

    /// The strongest nudge that it got.
    #[inline]
    pub fn nudge(&self) -> Nudge {
        Nudge::from_bits(self.nudge)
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
}
