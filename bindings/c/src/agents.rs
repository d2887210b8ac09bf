//! Spawning and despawning.

use throng::{Agent, AgentId, Scatter};

use crate::failure::Result;
use crate::pointers::{In, Out};
use crate::types::{Builder, agent_id, agents_of, crowd_of};
use crate::{
    ThrongAgentId, ThrongBool, ThrongCrowdId, ThrongResult, ThrongSimulation, ThrongVec2,
    ThrongVec3,
};

/// One agent to spawn.
#[repr(C)]
pub struct ThrongAgent {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Where the agent starts, which must be walkable.
    pub position: ThrongVec3,
    /// Whether the agent sets out for `goal`.
    pub has_goal: ThrongBool,
    /// The agent's goal, if `has_goal` is set.
    pub goal: ThrongVec3,
    /// The agent's radius in metres; by default its crowd's.
    pub radius: f32,
    /// The agent's top speed in metres per second; by default its crowd's.
    pub speed: f32,
    /// The way that the agent faces, in degrees from x toward y, up to 360. It matters only with sight
    /// or with limits on turning or acceleration. By default an agent faces along x, or with such
    /// limits toward its goal; 360 always means along x.
    pub facing: f32,
    /// Seconds before the agent sets out.
    pub delay: f32,
}

impl ThrongAgent {
    pub(crate) fn convert(&self) -> Agent {
        Agent::at(self.position.place())
            .unless_zero(self.has_goal, |agent, _| agent.goal(self.goal.place()))
            .unless_zero(self.radius, Agent::radius)
            .unless_zero(self.speed, Agent::speed)
            .unless_zero(self.facing, Agent::facing)
            .unless_zero(self.delay, Agent::delay)
    }
}

/// Where to place agents at random, clear of walls and of each other.
#[repr(C)]
pub struct ThrongScatter {
    /// The struct's `sizeof`.
    pub size: u32,
    /// One corner of the box that holds the agents' centres; by default the box is the whole map.
    pub corner: ThrongVec2,
    /// The opposite corner.
    pub opposite: ThrongVec2,
    /// Whether all the agents set out for `goal`.
    pub has_goal: ThrongBool,
    /// The agents' goal, if `has_goal` is set.
    pub goal: ThrongVec3,
    /// Whether each agent sets out for a random goal of its own instead.
    pub random_goals: ThrongBool,
}

impl ThrongScatter {
    fn convert(&self, count: usize) -> Scatter {
        let area: [[f32; 2]; 2] = [self.corner.into(), self.opposite.into()];
        Scatter::count(count)
            .unless_zero(area, |scatter, [corner, opposite]| scatter.area(corner, opposite))
            .unless_zero(self.has_goal, |scatter, _| scatter.goal(self.goal.place()))
            .unless_zero(self.random_goals, |scatter, _| scatter.random_goals())
    }
}

/// Calls `spawn`, and writes the ids of its `count` agents unless C has passed null for them.
fn tell_ids(
    mut ids: Out<ThrongAgentId>,
    count: usize,
    spawn: impl FnOnce() -> throng::Result<Vec<AgentId>>,
) -> Result {
    let slots = ids.given().map(|ids| ids.slots("ids", count)).transpose()?.unwrap_or_default();
    slots.iter_mut().zip(spawn()?).for_each(|(slot, agent)| _ = slot.write(agent_id(agent)));
    Ok(())
}

/// Adds `count` agents to a crowd. Their ids are written to `ids`, unless it is null.
#[unsafe(no_mangle)]
pub extern "C" fn throng_spawn(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    agents: In<ThrongAgent>,
    count: usize,
    ids: Out<ThrongAgentId>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let (crowd, agents) = (crowd_of(crowd), agents.read_all("agents", count)?);
        tell_ids(ids, count, || {
            simulation.spawn_batch(crowd, agents.iter().map(ThrongAgent::convert))
        })
    })
}

/// Adds `count` agents to a crowd at random places; it is an error if they do not fit. `scatter` may be
/// null. Their ids are written to `ids`, unless it is null.
#[unsafe(no_mangle)]
pub extern "C" fn throng_scatter(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    scatter: In<ThrongScatter>,
    count: usize,
    ids: Out<ThrongAgentId>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let scatter = scatter.read_or_default("scatter")?.convert(count);
        tell_ids(ids, count, || simulation.scatter(crowd_of(crowd), scatter))
    })
}

/// Removes agents, and halts their actions.
#[unsafe(no_mangle)]
pub extern "C" fn throng_despawn(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.despawn_batch(&agents_of(&agents, count)?)?))
}
