//! Telling agents where to go, and where the host's physics has put them.

use std::ffi::c_char;

use throng::{AgentId, Detail, Place};

use crate::failure::Result;
use crate::pointers::{In, Out};
use crate::tagged::check_reserved;
use crate::types::{agent_of, agents_of, crowd_of, optional_agent};
use crate::{
    ThrongAgentId, ThrongCrowdId, ThrongResult, ThrongRouting, ThrongSimulation, ThrongVec2,
    ThrongVec3,
};

fn with_places(
    agents: &In<ThrongAgentId>,
    places: &[ThrongVec3],
) -> Result<impl Iterator<Item = (AgentId, Place)>> {
    Ok(agents_of(agents, places.len())?.into_iter().zip(places.iter().map(|point| point.place())))
}

fn with_velocities(
    agents: &In<ThrongAgentId>,
    velocities: &In<ThrongVec2>,
    count: usize,
) -> Result<impl Iterator<Item = (AgentId, ThrongVec2)>> {
    Ok(agents_of(agents, count)?
        .into_iter()
        .zip(velocities.slice("velocities", count)?.iter().copied()))
}

/// Sends each agent to its goal by a path. Repeating an agent's current order costs nothing. A goal in
/// a wall is not an error, but is unreachable.
#[unsafe(no_mangle)]
pub extern "C" fn throng_move_to(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    goals: In<ThrongVec3>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.move_to_batch(with_places(&agents, goals.slice("goals", count)?)?)?)
    })
}

/// Has the agents go to `target` by a path, wherever that moves, and stay within `reach` metres of its
/// body, from 0 to 1,000. The order lasts until they get another, or the target is despawned.
#[unsafe(no_mangle)]
pub extern "C" fn throng_follow(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    count: usize,
    target: ThrongAgentId,
    reach: f32,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.follow_batch(agents_of(&agents, count)?, agent_of(target)?, reach)?)
    })
}

/// Has each agent keep to its velocity, as far as other agents, walls and its top speed allow. Such an
/// agent takes no path and never arrives.
#[unsafe(no_mangle)]
pub extern "C" fn throng_move_at(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    velocities: In<ThrongVec2>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.move_at_batch(with_velocities(&agents, &velocities, count)?)?)
    })
}

/// Ends the agents' orders. They stand, and make way for others.
#[unsafe(no_mangle)]
pub extern "C" fn throng_stop(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| {
        let agents = agents_of(&agents, count)?;
        // Any stale id is tried first, so that the call fails before anything has changed.
        let stale = agents.iter().find(|&&agent| !simulation.contains(agent));
        Ok(stale.into_iter().chain(&agents).try_for_each(|&agent| simulation.stop(agent))?)
    })
}

/// Sets the positions to which the host has moved agents. They keep their velocities and paths. An
/// agent that would be in a wall slides as far as it can.
#[unsafe(no_mangle)]
pub extern "C" fn throng_write_positions(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    positions: In<ThrongVec3>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation
            .write_positions(with_places(&agents, positions.slice("positions", count)?)?)?)
    })
}

/// Sets the agents' real velocities, which other agents' avoidance and limits on acceleration go by.
#[unsafe(no_mangle)]
pub extern "C" fn throng_write_velocities(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    velocities: In<ThrongVec2>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.write_velocities(with_velocities(&agents, &velocities, count)?)?)
    })
}

/// Puts an agent at a walkable place, at rest. It keeps its order.
#[unsafe(no_mangle)]
pub extern "C" fn throng_teleport(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    place: ThrongVec3,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.teleport(agent_of(agent)?, place.place())?))
}

/// Has a kinematic body, such as a player, go straight to a walkable place in the next step. Others
/// foresee its motion and make way.
#[unsafe(no_mangle)]
pub extern "C" fn throng_drive(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    place: ThrongVec3,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.drive(agent_of(agent)?, place.place())?))
}

/// Gives an agent a routing in place of its crowd's, and a new path by it. `routing` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_routing(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    routing: In<ThrongRouting>,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.set_routing(agent_of(agent)?, routing.routing()?)?))
}

/// Puts an agent that is on a hosted link at a share of the way across, from 0 to 1. With 1 it leaves the link in the next step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_link_progress(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    progress: f32,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.set_link_progress(agent_of(agent)?, progress)?))
}

/// Sets whom an agent's steering pursues or evades; 0 for the nearest that it sees.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_target(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    target: ThrongAgentId,
) -> ThrongResult {
    simulation
        .with(|simulation| Ok(simulation.set_target(agent_of(agent)?, optional_agent(target)?)?))
}

/// Sets the panic of a crowd that has the social force model, from 0 to 1.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_panic(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    panic: f32,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.set_panic(crowd_of(crowd), panic)?))
}

/// The level of detail: agents that are far from all observers think less often.
#[repr(C)]
pub struct ThrongDetail {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Reserved; must be 0.
    pub reserved: u32,
    /// The keys of a scene's `[detail]`, but for `observing_agents`; may be null.
    pub keys: In<c_char>,
    /// Points that observe.
    pub points: In<ThrongVec2>,
    /// The length of `points`.
    pub point_count: usize,
    /// Agents that observe.
    pub agents: In<ThrongAgentId>,
    /// The length of `agents`.
    pub agent_count: usize,
}

impl ThrongDetail {
    fn convert(&self) -> Result<Detail> {
        check_reserved("detail", self.reserved)?;
        let detail = Detail::from_toml(self.keys.optional_text("keys")?.unwrap_or(""))?;
        let points = self.points.slice("points", self.point_count)?.iter().copied();
        let agents = agents_of(&self.agents, self.agent_count)?.into_iter();
        Ok(agents.fold(points.fold(detail, Detail::observer), Detail::observing_agent))
    }
}

/// Sets the level of detail from the next step on. With null, all agents have full detail.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_detail(
    simulation: Out<ThrongSimulation>,
    detail: In<ThrongDetail>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let detail = detail.given().map(|detail| detail.read("detail")?.convert()).transpose()?;
        Ok(simulation.set_detail(detail)?)
    })
}
