//! The record through which each agent's input goes to avoidance and its output comes back.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::prelude::*;
use glam::Vec2;

use super::{ClaimOffer, DetourProbe, JamClaim, Nudge, NudgeRank};
use crate::math::lanes::{Floats, Words, min, to_records};
use crate::math::{self, LANES};
use crate::spatial::SortEntry;

/// Where ORCA finds no safe velocity, its least unsafe one ignores where the agent wants to go. The gap rule
/// keeps bodies apart anyway, so this fraction of the preferred velocity is blended in.
pub(super) const INFEASIBLE_PRESSURE: f32 = 0.04;
/// The fraction for an agent that insists. ORCA alone would stop it, and an agent at rest gives way only to motion.
pub(super) const INSIST_PRESSURE: f32 = 0.3;

/// The fraction for an agent that nudges.
pub(super) const NUDGE_PRESSURE: f32 = 0.6;

/// One agent's input to avoidance.
#[derive(Clone, Copy, Debug, Default)]
pub struct AvoidanceInput {
    /// The velocity that the agent would take if it were alone; at most `max_speed`.
    pub preferred: Vec2,
    /// 0 for an agent that does not move.
    pub max_speed: f32,
    /// The search radius hint as a float, with flags in its low bits. One record per agent keeps loads few.
    hint_and_flags: u32,
}

// The flags of an `AvoidanceInput`.
pub(super) const WANTS_OFFER: u32 = 1;
pub(super) const INSISTS: u32 = 2;
pub(super) const PASSES_WALLS: u32 = 4;
pub(super) const NUDGES: u32 = 8;
pub(super) const HAS_CONFIG: u32 = 16;
pub(super) const REVERSES: u32 = 32;
pub(super) const TURNS_FREELY: u32 = 64;
pub(super) const SHORT_RANGE: u32 = 128;
const INPUT_FLAGS: u32 = 255;

impl AvoidanceInput {
    /// `radius_hint` is the agent's last [`AvoidanceOutput::search_radius`], or infinity. It affects only speed.
    #[inline(always)]
    pub fn new(preferred: Vec2, max_speed: f32, radius_hint: f32) -> Self {
        // Keep the hint finite and normal, so that it stays an ordinary number whatever the flags are.
        let hint = math::min(radius_hint + 1e-6, 1e30);
        Self { preferred, max_speed, hint_and_flags: hint.to_bits() & !INPUT_FLAGS }
    }

    #[inline(always)]
    fn with(self, flags: u32, is_set: bool) -> Self {
        Self { hint_and_flags: self.hint_and_flags | if is_set { flags } else { 0 }, ..self }
    }

    /// Without `wants_offer`, [`AvoidanceOutput::offer`] is empty. An agent that `insists` presses on toward
    /// its neighbours, so that those who can step aside do.
    #[inline(always)]
    pub fn in_jam(self, wants_offer: bool, insists: bool) -> Self {
        self.with(WANTS_OFFER, wants_offer).with(INSISTS, insists)
    }

    /// Marks an agent that is held up, nudged or on a detour, and so nudges its neighbours.
    #[inline(always)]
    pub fn nudging(self, nudges: bool) -> Self {
        self.with(NUDGES, nudges)
    }

    /// Marks an agent on a link, which ignores walls and cannot wait for room to land.
    #[inline(always)]
    pub fn on_link(self, is_on_link: bool) -> Self {
        self.with(PASSES_WALLS | INSISTS, is_on_link)
    }

    /// Marks an agent whose crowd has an [`AvoidanceConfig`](super::AvoidanceConfig), and one that reverses
    /// or ignores its turning limit.
    #[inline(always)]
    pub fn with_config(self, has_config: bool, [reverses, turns_freely]: [bool; 2]) -> Self {
        self.with(HAS_CONFIG, has_config).with(REVERSES, reverses).with(TURNS_FREELY, turns_freely)
    }

    /// The fraction of the preferred velocity that is blended into ORCA's choice.
    pub(super) fn pressure(&self, infeasible: bool) -> Option<f32> {
        if self.hint_and_flags & NUDGES != 0 {
            Some(NUDGE_PRESSURE)
        } else if self.hint_and_flags & INSISTS != 0 {
            Some(INSIST_PRESSURE)
        } else {
            infeasible.then_some(INFEASIBLE_PRESSURE)
        }
    }
}

/// The part of an agent's record that its neighbours read. It does not change during avoidance.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(8))]
pub struct NeighbourInfo {
    /// The agent's own rank, or the rank that it has inherited from a nudge.
    pub(super) rank: NudgeRank,
    /// Flags, the agent's priority and, in the high bits, a hash of its goal.
    pub(super) flags: u32,
}

// The flags and fields of `NeighbourInfo::flags`.
pub(super) const HAS_ARRIVED: u32 = 1;
pub(super) const HOLDS_GROUND: u32 = 2;
pub(super) const HAS_CLAIM: u32 = 4;
pub(super) const PRIORITY_MASK: u32 = 0x70;
pub(super) const GOAL_MASK: u32 = !0xFF;

impl NeighbourInfo {
    /// For an agent that is simply on its way. `priority` is at most [`NudgeRank::MAX_PRIORITY`].
    #[inline(always)]
    pub fn new(rank: NudgeRank, priority: u8) -> Self {
        Self { rank, flags: u32::from(priority) << PRIORITY_MASK.trailing_zeros() }
    }

    /// For an agent whose [`JamInput`](super::JamInput) is filled in. It `holds_ground` if no agent can move it.
    #[inline(always)]
    pub fn with_jam_input(
        self,
        claim: JamClaim,
        goal_key: u32,
        has_arrived: bool,
        holds_ground: bool,
    ) -> Self {
        let flags = (u32::from(claim != JamClaim::NONE) * HAS_CLAIM)
            | (u32::from(has_arrived) * HAS_ARRIVED)
            | (u32::from(holds_ground) * HOLDS_GROUND);
        Self { flags: self.flags | flags | goal_key.wrapping_mul(0x85EB_CA6B) & GOAL_MASK, ..self }
    }
}

// The flags of an `AvoidanceOutput`.
pub(super) const BODY_ABOVE: u32 = 1;
pub(super) const BODY_BELOW: u32 = 2;
pub(super) const AT_OCCUPIED_GOAL: u32 = 4;
pub(super) const BLOCKED: u32 = 8;
pub(super) const NO_BLOCKER: u32 = 16;
pub(super) const MEETS_WALL: u32 = 32;
pub(super) const SQUEEZED: u32 = 64;
pub(super) const AT_SETTLED: u32 = 128;
pub(super) const OUTPUT_FLAGS: u32 = 255;

/// One agent's [`AvoidanceInput`], which avoidance replaces with its [`AvoidanceOutput`]. The fields are
/// atomic only so that parallel chunks of clusters can write to scattered records without `unsafe`; nearly
/// all accesses are plain moves.
#[derive(Debug, Default)]
#[repr(C, align(32))]
pub struct AvoidanceRecord {
    velocity: AtomicU64,
    /// In: the top speed, and the hint with its flags. Out: the search radius with its flags, and the offer.
    rest: AtomicU64,
    /// The only field with many writers. The greatest value wins.
    nudge: AtomicU64,
    pub(super) info: NeighbourInfo,
}

impl AvoidanceRecord {
    /// A record that is ready for avoidance.
    #[inline(always)]
    pub fn new(input: AvoidanceInput, info: NeighbourInfo) -> Self {
        let rest = [input.max_speed.to_bits(), input.hint_and_flags];
        let [velocity, rest] =
            [bytemuck::cast(input.preferred), bytemuck::cast(rest)].map(AtomicU64::new);
        Self { velocity, rest, nudge: AtomicU64::new(0), info }
    }

    /// Lends the records' memory to the grid's sort, which finishes before any record is filled in.
    #[expect(unsafe_code, reason = "it saves 32 bytes per agent, and their trip through the cache")]
    pub fn as_sort_entries(records: &mut [Self]) -> &mut [SortEntry] {
        const { assert!(size_of::<Self>() == size_of::<SortEntry>()) };
        const { assert!(align_of::<Self>() == align_of::<SortEntry>()) };
        // SAFETY: both types are 32 bytes of plain numbers without padding, of which any are valid,
        // and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(records.as_mut_ptr().cast(), records.len()) }
    }

    /// As [`Self::new`], for sixteen agents that are simply on their way. Each is written at its index in
    /// `grid_indices`.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(
        simd: S,
        (records, grid_indices): (&mut [Self], &[u16]),
        [x, y, max_speed, radius_hint]: [Floats<S>; 4],
        ranks: Words<S>,
        (priority, has_config): (u8, bool),
    ) {
        let hint = min(radius_hint + 1e-6, Floats::splat(simd, 1e30)).to_bits() & !INPUT_FLAGS;
        let hint = Floats::from_bits(hint | if has_config { HAS_CONFIG } else { 0 });
        let (inputs, ranks) = (to_records(simd, [x, y, max_speed, hint]), ranks.to_array());
        for (lane, &grid_index) in grid_indices[..LANES].iter().enumerate() {
            let [velocity, rest] = bytemuck::cast::<_, [u64; 2]>(inputs[lane % 4][lane / 4]);
            records[usize::from(grid_index)] = Self {
                velocity: velocity.into(),
                rest: rest.into(),
                nudge: AtomicU64::new(0),
                info: NeighbourInfo::new(NudgeRank(ranks[lane]), priority),
            };
        }
    }

    /// Has the agent avoid only neighbours within
    /// [`AvoidanceContext::short_range`](super::AvoidanceContext::short_range).
    #[inline(always)]
    pub fn use_short_range(&mut self) {
        *self.rest.get_mut() |= bytemuck::cast::<_, u64>([0, SHORT_RANGE]);
    }

    /// The fields of the input, as floats.
    #[inline(always)]
    pub(super) fn input(&self) -> [f32; 4] {
        bytemuck::cast([self.velocity.load(Relaxed), self.rest.load(Relaxed)])
    }

    /// Stores the velocity, the search radius with its flags, and the offer.
    #[inline(always)]
    pub(super) fn set_output(&self, output: [u32; 4]) {
        let [velocity, rest]: [u64; 2] = bytemuck::cast(output);
        self.velocity.store(velocity, Relaxed);
        self.rest.store(rest, Relaxed);
    }

    #[inline(always)]
    pub(super) fn nudge(&self, bits: u64) {
        if self.nudge.load(Relaxed) < bits {
            self.nudge.fetch_max(bits, Relaxed);
        }
    }

    /// Wakes the agent with a nudge that has no rank.
    #[inline(always)]
    pub(super) fn wake(&self) {
        self.nudge(1);
    }

    /// The result. Valid only after avoidance.
    #[inline(always)]
    pub fn output(&self) -> AvoidanceOutput {
        let [radius_and_flags, offer] = bytemuck::cast(self.rest.load(Relaxed));
        let (velocity, nudge) =
            (bytemuck::cast(self.velocity.load(Relaxed)), self.nudge.load(Relaxed));
        AvoidanceOutput { velocity, radius_and_flags, offer: ClaimOffer(offer), nudge }
    }
}

/// What avoidance decided for one agent.
#[derive(Clone, Copy, Debug)]
pub struct AvoidanceOutput {
    /// The velocity to move at.
    pub velocity: Vec2,
    /// The strongest jam claim among the neighbours that the agent touches.
    pub offer: ClaimOffer,
    /// The search radius as a float, with flags in its low bits.
    radius_and_flags: u32,
    nudge: u64,
}

impl AvoidanceOutput {
    #[inline(always)]
    fn has(&self, flags: u32) -> bool {
        self.radius_and_flags & flags != 0
    }

    /// A distance in metres that covers all the neighbours that the agent avoided.
    #[inline]
    pub fn search_radius(&self) -> f32 {
        f32::from_bits(self.radius_and_flags)
    }

    /// On a map with heights: `climb`, or 0 if that would bring the agent nearer a body above or below it.
    #[inline]
    pub fn allowed_climb(&self, climb: f32) -> f32 {
        let blocked_by = if climb > 0.0 { BODY_ABOVE } else { BODY_BELOW };
        if self.has(blocked_by) { 0.0 } else { climb }
    }

    /// Whether the output holds nothing but a velocity and perhaps a nudge.
    #[inline]
    pub fn has_no_flags(&self) -> bool {
        !self.has(OUTPUT_FLAGS & !NO_BLOCKER)
    }

    /// Whether the agent is at rest and squeezed, or a neighbour has nudged or woken it.
    #[inline]
    pub fn is_disturbed(&self) -> bool {
        self.has(SQUEEZED) | (self.nudge != 0)
    }

    /// Whether the output has neither flags nor a nudge.
    #[inline(always)]
    pub fn is_velocity_only(&self) -> bool {
        u64::from(self.radius_and_flags & OUTPUT_FLAGS & !NO_BLOCKER) | self.nudge == 0
    }

    /// The strongest nudge that the agent received.
    #[inline]
    pub fn nudge(&self) -> Nudge {
        Nudge::from_bits(self.nudge)
    }

    /// For an agent that nudges: whether it is up against agents that have arrived at the same goal.
    #[inline]
    pub fn is_at_occupied_goal(&self) -> bool {
        self.has(AT_OCCUPIED_GOAL)
    }

    /// For an agent that nudges: whether it is up against one that has arrived at any goal or holds its ground.
    #[inline]
    pub fn is_at_settled(&self) -> bool {
        self.has(AT_SETTLED)
    }

    /// For an agent that nudges: what it found of the blockers around it.
    #[inline]
    pub fn detour_probe(&self) -> DetourProbe {
        DetourProbe {
            is_blocked: self.has(BLOCKED),
            has_no_blocker: self.has(NO_BLOCKER),
            meets_wall: self.has(MEETS_WALL),
        }
    }
}
