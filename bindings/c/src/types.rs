//! Numbers, points and ids, as C has them.

use bytemuck::CheckedBitPattern;
use throng::{AgentId, CrowdId, GroupId, ObstacleId, Place, SpawnTicket};

use crate::failure::{Failure, Result};
use crate::pointers::In;
use crate::{ThrongCrowdId, ThrongResult};

/// 0 is false, and all else is true.
pub type ThrongBool = u32;

/// Names one agent for life; 0 is nobody. An id can name another agent only in another simulation, or
/// after a restore to before the agent was spawned.
pub type ThrongAgentId = u64;

/// Names an obstacle until it is removed; 0 is none.
pub type ThrongObstacleId = u64;

/// Names a group until it ends; 0 is none.
pub type ThrongGroupId = u64;

/// A point or a direction on the ground plan.
#[derive(Clone, Copy, Default)]
#[repr(C)]
#[expect(missing_docs)]
pub struct ThrongVec2 {
    pub x: f32,
    pub y: f32,
}

/// A point or a direction, with z up. Flat maps ignore z, and on a level it picks the nearest floor.
/// A place whose z is NAN has no height: as a goal it is on the nearest floor that can be reached.
#[derive(Clone, Copy, Default)]
#[repr(C)]
#[expect(missing_docs)]
pub struct ThrongVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl From<ThrongVec2> for [f32; 2] {
    fn from(point: ThrongVec2) -> Self {
        [point.x, point.y]
    }
}

impl From<[f32; 2]> for ThrongVec2 {
    fn from([x, y]: [f32; 2]) -> Self {
        Self { x, y }
    }
}

impl From<[f32; 3]> for ThrongVec3 {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<ThrongVec3> for [f32; 3] {
    fn from(point: ThrongVec3) -> Self {
        [point.x, point.y, point.z]
    }
}

impl ThrongVec3 {
    pub(crate) fn above([x, y]: [f32; 2], z: f32) -> Self {
        Self { x, y, z }
    }

    pub(crate) fn all_above(
        points: &[[f32; 2]],
        heights: &[f32],
    ) -> impl ExactSizeIterator<Item = Self> {
        points.iter().zip(heights).map(|(&point, &z)| Self::above(point, z))
    }

    /// With NAN for no height.
    pub(crate) fn of(place: Place) -> Self {
        Self::above(place.xy(), place.height().unwrap_or(f32::NAN))
    }

    pub(crate) fn place(self) -> Place {
        let Self { x, y, z } = self;
        if z.is_nan() { [x, y].into() } else { Place::xyz([x, y, z]) }
    }
}

/// Added to the engine's ids, which start at 0, so that a zeroed field names nothing.
const ID_OFFSET: u64 = 1 << 32;

pub(crate) fn agent_id(agent: impl Into<Option<AgentId>>) -> ThrongAgentId {
    agent.into().map_or(0, |agent| agent.to_bits().wrapping_add(ID_OFFSET))
}

pub(crate) fn obstacle_id(obstacle: ObstacleId) -> ThrongObstacleId {
    obstacle.to_bits() + ID_OFFSET
}

pub(crate) fn ticket_id(ticket: SpawnTicket) -> u64 {
    ticket.to_bits().wrapping_add(ID_OFFSET)
}

pub(crate) fn group_id(group: impl Into<Option<GroupId>>) -> ThrongGroupId {
    group.into().map_or(0, |group| group.to_bits().wrapping_add(ID_OFFSET))
}

pub(crate) fn group_of(id: ThrongGroupId) -> Result<GroupId> {
    bits("group", id).map(GroupId::from_bits)
}

pub(crate) fn crowd_of(id: ThrongCrowdId) -> CrowdId {
    CrowdId::from_bits(id.into())
}

fn bits(what: &str, id: u64) -> Result<u64> {
    let unknown = || Failure::new(ThrongResult::StaleId, format_args!("{id} is no {what}'s id"));
    id.checked_sub(ID_OFFSET).ok_or_else(unknown)
}

pub(crate) fn agent_of(id: ThrongAgentId) -> Result<AgentId> {
    bits("agent", id).map(AgentId::from_bits)
}

pub(crate) fn agents_of(ids: &In<ThrongAgentId>, count: usize) -> Result<Vec<AgentId>> {
    ids.slice("agents", count)?.iter().map(|&id| agent_of(id)).collect()
}

pub(crate) fn optional_agent(id: ThrongAgentId) -> Result<Option<AgentId>> {
    (id != 0).then(|| agent_of(id)).transpose()
}

pub(crate) fn obstacle_of(id: ThrongObstacleId) -> Result<ObstacleId> {
    bits("obstacle", id).map(ObstacleId::from_bits)
}

/// The member of a C enum that has this number.
pub(crate) fn enum_from_u32<E: CheckedBitPattern>(name: &str, number: u32) -> Result<E> {
    bytemuck::checked::try_cast(number).map_err(|_| {
        Failure::invalid(format_args!("`{name}` is {number}, which is not in its enum"))
    })
}

/// The indices of the bits that are set, such as the teams of a mask.
pub(crate) fn set_bits(mask: u32) -> impl Iterator<Item = u32> {
    (0..u32::BITS).filter(move |bit| mask >> bit & 1 == 1)
}

/// Calls a method of one of the engine's builders only if C gave a value, so that a zero keeps the
/// default.
pub(crate) trait Builder: Sized {
    fn unless_zero<V: Default + PartialEq>(
        self,
        value: V,
        set: impl FnOnce(Self, V) -> Self,
    ) -> Self {
        self.if_some((value != V::default()).then_some(value), set)
    }

    fn if_some<V>(self, value: Option<V>, set: impl FnOnce(Self, V) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<T> Builder for T {}

/// A small number that no other living agent has, for indexing the host's own arrays. Numbers count
/// from 0 in the order of spawning, and those of agents that are gone are used again. The id 0 gives
/// UINT32_MAX.
#[unsafe(no_mangle)]
pub extern "C" fn throng_agent_index(agent: ThrongAgentId) -> u32 {
    agent_of(agent).map_or(u32::MAX, |agent| agent.index() as u32)
}
