//! Breaking deadlocks: all agents in a jam give way to its highest-ranking stalled agent.
//!
//! Bodies cannot push one another, so a passage that is jammed from both ends clears only if one side backs
//! out, its rear first. A stalled agent therefore makes a claim, which spreads from neighbour to neighbour
//! through the jam, and agents whose course opposes it turn round. Agents that go the same way can wedge too,
//! as an arch across a door; to break that, agents stuck at a wall step back together now and then. On open
//! ground nudging is enough, so only an agent that is hemmed in makes a claim.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::avoidance_record::{HAS_CLAIM, HOLDS_GROUND};
use super::neighbourhood::{ClusterAgents, Neighbourhood};
use super::{AvoidanceContext, DetourSide};
use crate::math::lanes::{Floats, Mask, Words};
use crate::math::{LANES, Random, set_bits};
use crate::spatial::MAX_NEIGHBOURS;

/// The progress below which an agent is part of a jam, makes a claim, and is stuck. These are reached about
/// 3, 4.5 and 8 s after it stops dead.
const JAMMED: f32 = 0.15;
const STALLED: f32 = 0.05;
const STUCK: f32 = 0.005;
/// The widest gap between two bodies, in metres, over which a claim spreads.
const SPREAD_GAP: f32 = 0.9;
/// The number of updates that a claim lasts, less one for each agent that it has spread through.
const LIFETIME: u32 = 40;
/// The extra lifetime that a claim loses at each update of an agent that yields in the open.
const OPEN_DECAY: u32 = 2;
const LIFETIME_MASK: u32 = 0xFF;
const PRIORITY_SHIFT: u32 = 28;
/// Flags of an offer: its claim opposes the agent's course; a wall or a blocker hems the agent in.
const OPPOSED: u32 = 1 << 31;
const HEMMED_IN: u32 = 0x80;
/// The progress below which an agent that is hemmed in keeps its claim. Otherwise the agents that it drives
/// back would turn round before they are out of the passage.
const KEEP_CLAIM_BELOW: f32 = 0.9;
/// The seconds after which claims' ranks are drawn anew, so that an agent that cannot get out does not rule a
/// jam for ever.
const RANK_SECONDS: f64 = 40.0;
/// Stuck agents step back for this many seconds, in one of every `STEP_BACK_EVERY` such periods.
const STEP_BACK_SECONDS: f64 = 2.0;
const STEP_BACK_EVERY: u64 = 5;
/// The lean of an agent that backs out: to its own right, which leaves a lane for the other side.
const KEEP_RIGHT: i8 = -60;
/// The fraction of its speed at which an agent steps back.
const STEP_BACK_SPEED: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum JamResponse {
    #[default]
    Advance,
    /// The claim is the agent's own.
    Insist,
    Yield,
    StepBack,
}

/// The right of way that an agent holds or gives way to, and its response. Every agent has two copies, so the
/// struct is packed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(C, packed(2))]
pub struct JamClaim {
    /// A rank in the high bits, and the remaining lifetime in the low bits.
    strength: u32,
    response: JamResponse,
    /// How far to the left the agent backs out, from -127 to 127.
    lean: i8,
}

impl JamClaim {
    /// The claim of an agent that is in no jam.
    pub const NONE: Self = Self { strength: 0, response: JamResponse::Advance, lean: 0 };
    /// The metres along an agent's path to the point that sets its [`JamInput::course`]. Nearer waypoints
    /// give erratic directions.
    pub const COURSE_LENGTH: f32 = 6.0;

    /// Whether an agent with this claim and `progress` needs [`Self::updated`].
    #[inline]
    pub fn is_in_jam(self, progress: f32) -> bool {
        self.strength != 0 || progress < JAMMED
    }

    /// Whether the claim is the agent's own, and the strongest around.
    #[inline]
    pub fn is_own(self) -> bool {
        self.response == JamResponse::Insist
    }

    /// Whether the agent has a claim, its own or another's, and is not yielding to it.
    #[inline]
    pub fn is_favoured(self) -> bool {
        self.strength != 0 && self.response != JamResponse::Yield
    }

    /// The velocity of an agent on `course` at `speed` that must make room; `None` if it need not.
    #[inline]
    pub fn retreat(self, course: Vec2, speed: f32) -> Option<Vec2> {
        let pace = match self.response {
            JamResponse::Advance | JamResponse::Insist => return None,
            JamResponse::Yield => 1.0,
            JamResponse::StepBack => STEP_BACK_SPEED,
        };
        Some(
            (course.perp() * (f32::from(self.lean) * (0.75 / 127.0)) - course * 0.63)
                * (speed * pace),
        )
    }

    /// The next claim of agent `id`, `time` seconds into the simulation. Call it about five times a second.
    /// An agent that `may_claim` makes its own claim if it has stalled, and ignores claims of a lower
    /// `priority`, which are always weaker.
    pub fn updated(
        self,
        offer: ClaimOffer,
        (id, priority): (u32, u8),
        progress: f32,
        may_claim: bool,
        time: f64,
    ) -> Self {
        let draw =
            |period: f64| Random::keyed((time / period) as u64, [u64::from(id)]).bits() as u32;
        let is_hemmed_in = offer.0 & HEMMED_IN != 0;
        let own = if may_claim && is_hemmed_in && progress < STALLED {
            u32::from(priority) << PRIORITY_SHIFT
                | draw(RANK_SECONDS) >> 4 & !LIFETIME_MASK
                | LIFETIME
        } else if may_claim && is_hemmed_in && progress < KEEP_CLAIM_BELOW && self.is_own() {
            self.strength & !LIFETIME_MASK | LIFETIME
        } else {
            0
        };
        // An agent that has backed out into the open soon stops yielding.
        let decay =
            if is_hemmed_in || self.response != JamResponse::Yield { 0 } else { OPEN_DECAY };
        let decayed =
            |strength: u32| if strength & LIFETIME_MASK > decay { strength - decay } else { 0 };
        let offered = offer.0 & !(OPPOSED | HEMMED_IN);
        let is_outranked = may_claim && offered >> PRIORITY_SHIFT < u32::from(priority);
        let (offered, kept) =
            (if is_outranked { 0 } else { decayed(offered) }, decayed(self.aged()));
        let (strength, response) = if offered > own && offered >= kept {
            (
                offered,
                if offer.0 & OPPOSED != 0 { JamResponse::Yield } else { JamResponse::Advance },
            )
        } else if own != 0 && own >= kept {
            (own, JamResponse::Insist)
        } else if kept == 0 || self.response == JamResponse::StepBack {
            (kept, JamResponse::Advance)
        } else {
            (kept, self.response)
        };
        let is_pause = || ((time / STEP_BACK_SECONDS) as u64).is_multiple_of(STEP_BACK_EVERY);
        if strength == 0 {
            return Self::NONE;
        }
        let is_stuck = is_hemmed_in && progress < STUCK;
        // A stuck agent leans at random, so that each try comes from a new side.
        let lean = if is_stuck { (draw(STEP_BACK_SECONDS) as i8).max(-127) } else { KEEP_RIGHT };
        let steps_back = response != JamResponse::Yield && is_stuck && is_pause();
        Self { strength, response: if steps_back { JamResponse::StepBack } else { response }, lean }
    }

    /// The claim's strength after one more update, or after spreading to one more agent.
    fn aged(self) -> u32 {
        if self.strength & LIFETIME_MASK > 1 { self.strength - 1 } else { 0 }
    }
}

/// The input to the jam rules of an agent that is not simply on its way.
#[derive(Clone, Copy, Debug, Default)]
pub struct JamInput {
    /// The claim that the agent holds or gives way to.
    pub claim: JamClaim,
    /// The direction in which it wants to go, of unit length; zero if it is in no jam.
    pub course: Vec2,
    /// Whether it is too far from its goal to settle, and so goes round the agents that have.
    pub goes_round_arrived: bool,
    /// The side of its detour round blockers.
    pub side: DetourSide,
}

/// The strongest claim among an agent's neighbours, with the flags `OPPOSED` and `HEMMED_IN`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClaimOffer(pub(super) u32);

/// The bits of the [`ClaimOffer`] that the agent in each of `lanes` gets from the neighbours that it touches.
#[simd]
pub(super) fn claim_offers<S: Simd>(
    simd: S,
    context: &AvoidanceContext<'_>,
    agents: &ClusterAgents<'_, S>,
    (neighbourhood, is_near_wall): (&Neighbourhood<'_, S>, Mask<S>),
    lanes: Mask<S>,
) -> Words<S> {
    let mut is_hemmed_in = is_near_wall;
    for (nth, pair) in neighbourhood
        .pairs
        .iter()
        .enumerate()
        .take(if neighbourhood.search.candidates.same_signed_radius { 0 } else { 4 })
    {
        let flags = neighbourhood
            .ranks_and_flags(
                simd,
                context,
                nth,
                lanes & pair.is_visible & pair.gap_share.simd_eq(1.0),
            )
            .1;
        is_hemmed_in |= (flags & HOLDS_GROUND).simd_eq(HOLDS_GROUND);
    }
    let hemmed_in = is_hemmed_in.select(Words::splat(simd, HEMMED_IN), Words::splat(simd, 0));
    if !context.has_claims {
        return hemmed_in;
    }

    // Put all touching pairs in one list, so that the loads of their jam inputs overlap.
    let (mut touching, mut count) = ([(0_u8, 0_u8); MAX_NEIGHBOURS * LANES], 0);
    for (nth, pair) in neighbourhood.pairs.iter().enumerate() {
        let within = pair.combined_radius + SPREAD_GAP;
        let near = (lanes & pair.is_visible & pair.distance2.simd_lt(within * within)).to_bitmask();
        for lane in set_bits(lanes.to_bitmask()) {
            touching[count] = (nth as u8, lane as u8);
            count += (near >> lane & 1) as usize;
        }
    }
    let mut claimants = 0;
    for at in 0..count {
        let (nth, lane) = touching[at];
        touching[claimants] = (nth, lane);
        claimants += usize::from(
            context.records[neighbourhood.grid_index(nth.into(), lane.into())].info.flags
                & HAS_CLAIM
                != 0,
        );
    }
    let claimants = touching[..claimants].iter().map(|&(nth, lane)| {
        (
            usize::from(lane) % LANES,
            &context.jam_inputs[neighbourhood.grid_index(nth.into(), lane.into())],
        )
    });
    let (mut strongest, mut votes) = ([0; LANES], [0.0; LANES]);
    for (lane, other) in claimants.clone() {
        strongest[lane] = strongest[lane].max(other.claim.aged());
    }
    // One neighbour's course may mislead, so all neighbours that are about as near the claim's source vote.
    for (lane, other) in claimants {
        let sign = if other.claim.response == JamResponse::Yield { -1.0 } else { 1.0 };
        let has_vote = (other.claim.aged() + 1 >= strongest[lane]) & (other.claim.aged() > 0);
        votes[lane] += context.jam_inputs[agents.grid_index(lane)].course.dot(other.course)
            * sign
            * f32::from(has_vote);
    }
    let strongest = Words::load_array(simd, strongest) | hemmed_in;
    Floats::load_array(simd, votes).simd_lt(0.0).select(strongest | OPPOSED, strongest)
}
