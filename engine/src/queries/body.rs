//! What code in the tick can read of any agent.

use throng_systems::crowd::{Attributes, View};

use crate::world::top_speed;
use crate::{CrowdId, Place};

/// An agent's body, as leaves and systems see it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AgentBody {
    /// The crowd that it belongs to.
    pub crowd: CrowdId,
    /// The team that others see it as.
    pub team: u32,
    /// Its position with its height, which is 0 on a flat map.
    pub place: Place,
    /// Its velocity when it last moved, in metres per second.
    pub velocity: [f32; 2],
    /// The direction that it faces, of unit length.
    pub facing: [f32; 2],
    /// Its radius, in metres.
    pub radius: f32,
    /// Its top speed, which it keeps while it holds.
    pub speed: f32,
}

impl AgentBody {
    /// That of a `row` of a crowd whose agents start with the `shared` attributes.
    #[inline]
    pub(crate) fn of(crowd: CrowdId, view: &View<'_>, row: usize, shared: &Attributes) -> Self {
        let own = view.attributes.get(row).unwrap_or(shared);
        Self {
            crowd,
            team: own.team.into(),
            place: Place::xyz(view.place(row)),
            velocity: view.velocities[row].into(),
            facing: view.facings[row].into(),
            radius: view.bodies[row].radius,
            speed: top_speed(own, view.bodies[row]),
        }
    }
}
