//! The types of the columns that describe an agent's body, height, senses and steering.

use super::bit_hash::hash_fields;
use super::{AgentId, BitHash};
use crate::math::{Vec2, Vec3};
use crate::motion::Manoeuvre;
use crate::motion::SteeringMemory;
use crate::nav::GroundContact;
use bytemuck::{NoUninit, Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// The size and top speed of an agent.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct BodyParams {
    /// Metres.
    pub radius: f32,
    /// 0 for an agent that holds its ground.
    pub max_speed: f32,
}

/// The extra state of an agent on a map with heights or links.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct VerticalState {
    /// The z of its feet, or of its centre in the air.
    pub height: f32,
    /// The z of the goal; NaN for "any".
    pub goal_height: f32,
    /// The z of the aim; NaN for "any".
    pub aim_height: f32,
    /// The upward speed over the last step, in m/s. Between steering and integration it is the speed that a
    /// flyer wants.
    pub climb: f32,
}

/// The link that an agent is on.
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    /// The link's id, as users know it, or [`Self::NO_LINK`].
    pub link: u32,
    /// Where the leg that the agent is on begins.
    pub from: Vec3,
    /// The ends of that leg and of the next. They are the far end once no corner is left.
    pub corners: [Vec3; 2],
    /// The far end.
    pub to: Vec3,
    /// In m/s; 0 for the agent's own.
    pub speed: f32,
    /// The seconds for which somebody on the ground has held the agent up.
    pub waited: f32,
    /// The share of its next step that others on links leave free.
    pub room: f32,
    /// The share of the way that lies before this leg, in parts of `u16::MAX`.
    pub earlier_legs: u16,
    /// The link's [side](crate::nav::OffMeshLink::side).
    pub side: u8,
    /// Whether the host moves the agent.
    pub is_hosted: bool,
}

impl Crossing {
    /// The link of a character that jumps where there is none.
    pub const NO_LINK: u32 = u32::MAX;

    /// That of an agent that is on no link.
    pub const NONE: Self = Self::between(Vec3::ZERO, Vec3::ZERO);

    /// A straight crossing at the agent's own speed, over no link.
    pub const fn between(from: Vec3, to: Vec3) -> Self {
        Self {
            link: Self::NO_LINK,
            from,
            corners: [to; 2],
            to,
            speed: 0.0,
            waited: 0.0,
            room: 1.0,
            earlier_legs: 0,
            side: 0,
            is_hosted: false,
        }
    }

    /// Whether the link or the host sets the pace, so that a character crosses as any agent does and does not leap.
    pub fn is_ridden(&self) -> bool {
        self.is_hosted || self.speed > 0.0
    }

    /// Its link's id, if it is over one.
    pub fn link(&self) -> Option<u32> {
        (self.link != Self::NO_LINK).then_some(self.link)
    }
}

/// The state of an agent's senses, apart from its memory records.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Percept {
    /// The nearest agent in sight, and where that was.
    pub seen: Option<(AgentId, Vec2)>,
    /// The number of its memory records.
    #[serde(skip)]
    pub remembered: u8,
    /// The first step whose sounds it has yet to listen to. It may wrap.
    #[serde(skip)]
    pub unheard_from: u32,
}

/// The extra state of an agent whose crowd has steering behaviours, limits or a model that steers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SteeringState {
    /// The facing that a behaviour has set in this step.
    pub aligned: Option<Vec2>,
    /// Whether the agent has a leader, whom it follows in place of its behaviours.
    pub follows: bool,
    /// The state that the behaviours keep from step to step.
    #[serde(skip)]
    pub memory: SteeringMemory,
    /// The metres that a vehicle has yet to go in the other gear.
    pub manoeuvre: Manoeuvre,
    /// The target agent of its behaviours, which overrides the agent that it sees.
    #[serde(skip)]
    pub target: Option<AgentId>,
}

impl SteeringState {
    /// The state of a new agent.
    pub fn facing(facing: Vec2) -> Self {
        let memory = SteeringMemory { heading: facing.extend(0.0), leg: 0 };
        Self {
            aligned: None,
            follows: false,
            memory,
            manoeuvre: Manoeuvre::default(),
            target: None,
        }
    }
}

impl VerticalState {
    /// On the ground at `height`, with no goal.
    pub fn at(height: f32) -> Self {
        Self { height, goal_height: f32::NAN, aim_height: f32::NAN, climb: 0.0 }
    }
}

hash_fields!(BodyParams { radius, max_speed });
hash_fields!(VerticalState { height, goal_height, aim_height, climb });
hash_fields!(Crossing {
    link,
    from,
    corners,
    to,
    speed,
    waited,
    room,
    earlier_legs,
    side,
    is_hosted
});

impl BitHash for GroundContact {
    fn hash_bits(&self, hasher: &mut impl std::hash::Hasher) {
        hasher.write(bytemuck::bytes_of(self));
    }
}
hash_fields!(Percept { seen, remembered, unheard_from });
hash_fields!(SteeringState { aligned, follows, memory, manoeuvre, target });
hash_fields!(Manoeuvre { shunt, wedged });
