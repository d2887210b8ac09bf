//! Breaking deadlocks: everyone in a jam falls in with its highest-ranking stalled agent.
//!
//! Bodies cannot push one another, so a passage jammed from both ends clears only if one side
//! backs out, its rear first. A stalled agent therefore makes a claim, which passes from neighbour
//! to neighbour through the jam, and those whose course opposes it turn round. Agents bound the
//! same way can wedge too, as an arch across a door; for that, those stuck fast at a wall step back
//! together now and then. On open ground jostling is enough, so only one that is hemmed in makes a claim.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::exchange::{HAS_CLAIM, HOLDS};
use super::neighbourhood::{Agents, Neighbourhood};
use super::{Side, Traffic};
use crate::math::lanes::{Floats, Mask, Words};
use crate::math::{LANES, Random, set_bits};
use crate::spatial::MAX_NEIGHBOURS;

/// Progress below which an agent is part of a jam, makes a claim, and is stuck fast: some 3, 4.5
/// and 8 s after it stops dead.
const JAMMED: f32 = 0.15;
const STALLED: f32 = 0.05;
const STUCK_FAST: f32 = 0.005;
/// The widest gap between two bodies, in metres, that a claim passes over.
const TOUCH: f32 = 0.9;
/// The reviews that a claim lasts, less one for each agent that it has passed through.
const LIFE: u32 = 40;
/// The further life that it loses at each review with one that yields in the open.
const OPEN_FADING: u32 = 2;
const LIFE_MASK: u32 = 0xFF;
const PRIORITY_SHIFT: u32 = 28;
/// Flags of an offer: its claim goes against the agent; a wall or a fixed body hems the agent in.
const OPPOSED: u32 = 1 << 31;
const HEMMED_IN: u32 = 0x80;
/// Progress below which one that is hemmed in keeps up its claim, since those whom it drives back
/// would otherwise turn round before they are out of the passage.
const DRIVING: f32 = 0.9;
/// Seconds after which ranks are drawn anew, so that a hopeless agent does not rule a jam for ever.
const RANK_TERM: f64 = 40.0;
/// Those stuck fast step back for this long, in one of so many such spans.
const STEP_BACK_SECONDS: f64 = 2.0;
const STEP_BACK_EVERY: u64 = 5;
/// The lean of one that backs out: to its own right, which leaves the other side a lane.
const KEEP_RIGHT: i8 = -60;
/// The share of its speed at which it steps back.
const STEP_BACK_PACE: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Response {
    #[default]
    Advance,
    /// The claim is the agent's own.
    Insist,
    Yield,
    StepBack,
}

/// The right of way that an agent holds or gives way to, and what it does about it. Every agent has two, so it
/// has no padding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(C, packed(2))]
pub struct Claim {
    /// A rank in the high bits, and the life that is left in the low ones.
    strength: u32,
    response: Response,
    /// How far to the left it backs out, from -127 to 127.
    lean: i8,
}

impl Claim {
    /// No part in any jam.
    pub const NONE: Self = Self { strength: 0, response: Response::Advance, lean: 0 };
    /// Metres along its path to the point that sets an agent's [`Stance::course`]. Waypoints
    /// close by point every which way.
    pub const COURSE_LENGTH: f32 = 6.0;

    /// Whether an agent with this claim and `progress` needs [`Self::reviewed`].
    #[inline]
    pub fn is_in_jam(self, progress: f32) -> bool {
        self.strength != 0 || progress < JAMMED
    }

    /// Whether the claim is the agent's own, and the strongest around.
    #[inline]
    pub fn is_own(self) -> bool {
        self.response == Response::Insist
    }

    /// Whether the agent goes with a claim, its own or another's.
    #[inline]
    pub fn is_favoured(self) -> bool {
        self.strength != 0 && self.response != Response::Yield
    }

    /// The velocity of an agent on `course` at `speed` that must make room; `None` if it need not.
    #[inline]
    pub fn retreat(self, course: Vec2, speed: f32) -> Option<Vec2> {
        let pace = match self.response {
            Response::Advance | Response::Insist => return None,
            Response::Yield => 1.0,
            Response::StepBack => STEP_BACK_PACE,
        };
        Some(
            (course.perp() * (f32::from(self.lean) * (0.75 / 127.0)) - course * 0.63)
                * (speed * pace),
        )
    }

    /// The next claim of agent `id`, `time` seconds into the simulation. Call it about five times
    /// a second. An agent that is `entitled` makes a claim of its own if it has stalled, which is
    /// stronger than any of a lower `priority`, and heeds none of those.
    pub fn reviewed(
        self,
        offer: Offer,
        (id, priority): (u32, u8),
        progress: f32,
        entitled: bool,
        time: f64,
    ) -> Self {
        let draw =
            |period: f64| Random::keyed((time / period) as u64, [u64::from(id)]).bits() as u32;
        let is_hemmed_in = offer.0 & HEMMED_IN != 0;
        let own = if entitled && is_hemmed_in && progress < STALLED {
            u32::from(priority) << PRIORITY_SHIFT | draw(RANK_TERM) >> 4 & !LIFE_MASK | LIFE
        } else if entitled && is_hemmed_in && progress < DRIVING && self.is_own() {
            self.strength & !LIFE_MASK | LIFE
        } else {
            0
        };
        // One that has backed out into the open soon stops.
        let fading = if is_hemmed_in || self.response != Response::Yield { 0 } else { OPEN_FADING };
        let faded =
            |strength: u32| if strength & LIFE_MASK > fading { strength - fading } else { 0 };
        let offered = offer.0 & !(OPPOSED | HEMMED_IN);
        let is_outranked = entitled && offered >> PRIORITY_SHIFT < u32::from(priority);
        let (offered, kept) = (if is_outranked { 0 } else { faded(offered) }, faded(self.aged()));
        let (strength, response) = if offered > own && offered >= kept {
            (offered, if offer.0 & OPPOSED != 0 { Response::Yield } else { Response::Advance })
        } else if own != 0 && own >= kept {
            (own, Response::Insist)
        } else if kept == 0 || self.response == Response::StepBack {
            (kept, Response::Advance)
        } else {
            (kept, self.response)
        };
        let is_pause = || ((time / STEP_BACK_SECONDS) as u64).is_multiple_of(STEP_BACK_EVERY);
        if strength == 0 {
            return Self::NONE;
        }
        let is_stuck = is_hemmed_in && progress < STUCK_FAST;
        // At random if it is stuck, so that each try comes from a new side.
        let lean = if is_stuck { (draw(STEP_BACK_SECONDS) as i8).max(-127) } else { KEEP_RIGHT };
        let steps_back = response != Response::Yield && is_stuck && is_pause();
        Self { strength, response: if steps_back { Response::StepBack } else { response }, lean }
    }

    /// Its strength one review or one agent further on.
    fn aged(self) -> u32 {
        if self.strength & LIFE_MASK > 1 { self.strength - 1 } else { 0 }
    }
}

/// What an agent that is not simply on its way shows besides its badge.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stance {
    /// The claim that it holds or gives way to.
    pub claim: Claim,
    /// The way that it wants to go, of unit length; zero if it is in no jam.
    pub course: Vec2,
    /// Whether it is too far out to settle, and so goes round those who have.
    pub skirts_heap: bool,
    /// How it is going round those that hold.
    pub side: Side,
}

/// The strongest claim among an agent's neighbours; the top bit is set if it goes against the agent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Offer(pub(super) u32);

/// The bits of the [`Offer`] that those whom it touches make to the agent in each of `lanes`.
#[simd]
pub(super) fn offers<S: Simd>(
    simd: S,
    traffic: &Traffic<'_>,
    agents: &Agents<'_, S>,
    (around, is_walled): (&Neighbourhood<'_, S>, Mask<S>),
    lanes: Mask<S>,
) -> Words<S> {
    let mut is_hemmed_in = is_walled;
    for (rank, pair) in
        around.pairs.iter().enumerate().take(if around.nearest.candidates.one_kind { 0 } else { 4 })
    {
        let marks =
            around.badges(simd, traffic, rank, lanes & pair.is_seen & pair.share.simd_eq(1.0)).1;
        is_hemmed_in |= (marks & HOLDS).simd_eq(HOLDS);
    }
    let hemmed_in = is_hemmed_in.select(Words::splat(simd, HEMMED_IN), Words::splat(simd, 0));
    if !traffic.has_claims {
        return hemmed_in;
    }

    // All touching pairs in one list, so that the stances are fetched side by side.
    let (mut touching, mut count) = ([(0_u8, 0_u8); MAX_NEIGHBOURS * LANES], 0);
    for (rank, pair) in around.pairs.iter().enumerate() {
        let within = pair.radii + TOUCH;
        let near = (lanes & pair.is_seen & pair.distance2.simd_lt(within * within)).to_bitmask();
        for lane in set_bits(lanes.to_bitmask()) {
            touching[count] = (rank as u8, lane as u8);
            count += (near >> lane & 1) as usize;
        }
    }
    let mut claimants = 0;
    for at in 0..count {
        let (rank, lane) = touching[at];
        touching[claimants] = (rank, lane);
        claimants += usize::from(
            traffic.exchanges[around.place(rank.into(), lane.into())].badge.marks & HAS_CLAIM != 0,
        );
    }
    let claimants = touching[..claimants].iter().map(|&(rank, lane)| {
        (usize::from(lane) % LANES, &traffic.stances[around.place(rank.into(), lane.into())])
    });
    let (mut strongest, mut votes) = ([0; LANES], [0.0; LANES]);
    for (lane, other) in claimants.clone() {
        strongest[lane] = strongest[lane].max(other.claim.aged());
    }
    // One neighbour's course may mislead, so all who are as near the source have a vote.
    for (lane, other) in claimants {
        let sense = if other.claim.response == Response::Yield { -1.0 } else { 1.0 };
        let has_vote = (other.claim.aged() + 1 >= strongest[lane]) & (other.claim.aged() > 0);
        votes[lane] += traffic.stances[agents.place(lane)].course.dot(other.course)
            * sense
            * f32::from(has_vote);
    }
    let strongest = Words::load_array(simd, strongest) | hemmed_in;
    Floats::load_array(simd, votes).simd_lt(0.0).select(strongest | OPPOSED, strongest)
}
