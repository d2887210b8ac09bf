//! Breaking deadlocks: everyone in a jam falls in with its highest-ranking stalled agent.
//!
//! Bodies cannot push one another, so a passage jammed from both ends clears only if one side
//! backs out, its rear first. A stalled agent therefore makes a claim, which passes from neighbour
//! to neighbour through the jam, and those whose course opposes it turn round. Agents bound the
//! same way can wedge too, as an arch across a door; for that, all who are stuck fast step back
//! together now and then.

use fearless_simd::dispatch;
use glam::Vec2;

use crate::math::{InstructionSet, LANES, Random, set_bits};
use crate::spatial::NeighbourGrid;

/// Progress below which an agent is part of a jam, makes a claim, and is stuck fast: some 3, 4.5
/// and 6 s after it stops dead.
const JAMMED: f32 = 0.15;
const STALLED: f32 = 0.05;
const STUCK_FAST: f32 = 0.02;
/// The widest gap between two bodies, in metres, that a claim passes over.
const TOUCH: f32 = 0.5;
/// The reviews that a claim lasts, less one for each agent that it has passed through.
const LIFE: u32 = 40;
const LIFE_MASK: u32 = 0xFF;
/// Seconds after which ranks are drawn anew, so that a hopeless agent does not rule a jam for ever.
const RANK_TERM: f64 = 40.0;
/// Those stuck fast step back for the first seconds of each cycle.
const STEP_BACK_SECONDS: f64 = 2.0;
const STEP_BACK_CYCLE: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Response {
    #[default]
    Advance,
    Yield,
    /// With how far to the left, from -127 to 127, so that the next try comes from a new side.
    StepBack(i8),
}

/// The right of way that an agent holds or gives way to, and what it does about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Claim {
    /// A rank in the high bits, and the life that is left in the low ones.
    strength: u32,
    response: Response,
}

impl Claim {
    /// No part in any jam.
    pub const NONE: Self = Self { strength: 0, response: Response::Advance };
    /// Metres along its path to the point that sets an agent's [`Stance::course`]. Waypoints
    /// close by point every which way.
    pub const COURSE_LENGTH: f32 = 6.0;

    /// Whether an agent with this claim and `progress` needs [`Jam::review`].
    #[inline]
    pub fn is_in_jam(self, progress: f32) -> bool {
        self.strength != 0 || progress < JAMMED
    }

    /// The velocity of an agent on `course` at `speed` that must make room; `None` if it need not.
    #[inline]
    pub fn retreat(self, course: Vec2, speed: f32) -> Option<Vec2> {
        let leftward = match self.response {
            Response::Advance => return None,
            // To its own right, which leaves the other side a lane.
            Response::Yield => -0.36,
            Response::StepBack(leftward) => f32::from(leftward) * (0.75 / 127.0),
        };
        Some((course.perp() * leftward - course * 0.63) * speed)
    }

    /// Its strength one review or one agent further on.
    fn aged(self) -> u32 {
        if self.strength & LIFE_MASK > 1 { self.strength - 1 } else { 0 }
    }
}

/// An agent that is in a jam.
#[derive(Clone, Copy, Debug)]
pub struct Contender {
    /// Its id in the grid, from which its rank derives.
    pub id: u32,
    /// Its index in the stances.
    pub place: usize,
    /// Metres.
    pub position: Vec2,
    /// Metres.
    pub radius: f32,
    /// The recent share of its speed that it has made good.
    pub progress: f32,
    /// Whether it may make a claim of its own.
    pub may_claim: bool,
}

/// What an agent shows to its neighbours in a jam.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stance {
    /// The claim that it holds or gives way to.
    pub claim: Claim,
    /// The way that it wants to go, of unit length; zero if it is in no jam.
    pub course: Vec2,
}

/// The crowd as claims see it.
#[derive(Clone, Copy)]
pub struct Jam<'a> {
    /// The instruction set for searching the grid.
    pub set: InstructionSet,
    /// Where everybody is.
    pub grid: &'a NeighbourGrid,
    /// By place.
    pub stances: &'a [Stance],
    /// Simulated seconds since the start.
    pub time: f64,
}

impl Jam<'_> {
    /// The agent's next claim. Call it about five times a second.
    pub fn review(&self, agent: &Contender) -> Claim {
        let draw =
            |period: f64| Random::keyed((self.time / period) as u64, [u64::from(agent.id)]).bits();
        let Stance { claim: held, course } = self.stances[agent.place];
        let own = if agent.may_claim && agent.progress < STALLED {
            draw(RANK_TERM) as u32 & !LIFE_MASK | LIFE
        } else {
            0
        };
        let mut offered = 0;
        self.visit_neighbours(agent, |other| offered = offered.max(other.claim.aged()));

        let (strength, yields) = if offered > own && offered >= held.aged() {
            // Those nearest the source vote, in whole numbers so that their order does not matter.
            let mut agreement = 0;
            self.visit_neighbours(agent, |other| {
                if other.claim.aged() >= offered - 1 {
                    let vote = (course.dot(other.course) * 1024.0) as i32;
                    agreement += if other.claim.response == Response::Yield { -vote } else { vote };
                }
            });
            (offered, agreement < 0)
        } else if own >= held.aged() {
            (own, false)
        } else {
            (held.aged(), held.response == Response::Yield)
        };
        let steps_back = strength != 0
            && agent.progress < STUCK_FAST
            && self.time % STEP_BACK_CYCLE < STEP_BACK_SECONDS;
        let response = match (yields, steps_back) {
            (true, _) => Response::Yield,
            (false, true) => Response::StepBack((draw(STEP_BACK_CYCLE) as i8).max(-127)),
            (false, false) => Response::Advance,
        };
        Claim { strength, response }
    }

    fn visit_neighbours(&self, agent: &Contender, mut visit: impl FnMut(&Stance)) {
        let reach = agent.radius + TOUCH;
        let (low, high) = self.grid.with_slack(agent.position - reach, agent.position + reach);
        dispatch!(self.set.0, simd => self.grid.visit_box(
            low,
            high,
            #[inline(always)]
            |_, cluster, used| {
                for lane in set_bits(cluster.touching(simd, low, high) & used) {
                    let (lane, place) = (lane % LANES, cluster.place[lane % LANES] as usize);
                    let distance = agent.position.distance(Vec2::new(cluster.x[lane], cluster.y[lane]));
                    if place != agent.place && distance - cluster.signed_radius[lane].abs() < reach {
                        visit(&self.stances[place]);
                    }
                }
            },
        ));
    }
}
