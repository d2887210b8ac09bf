//! Spawning and despawning.

use throng::{Agent, AgentId, CrowdId, Scatter};

use crate::failure::Result;
use crate::pointers::{In, Out};
use crate::types::{Builder, agent_id, agents_of};
use crate::{
    ThrongAgentId, ThrongBool, ThrongCrowdId, ThrongResult, ThrongSimulation, ThrongVec2,
    ThrongVec3,
};

/// One agent to spawn.
#[repr(C)]
pub struct ThrongAgent {
    /// Its `sizeof`.
    pub size: u32,
    /// It must be walkable.
    pub position: ThrongVec3,
    /// Whether it sets out for `goal`.
    pub has_goal: ThrongBool,
    /// Where to.
    pub goal: ThrongVec3,
    /// Metres; by default its crowd's.
    pub radius: f32,
    /// Metres per second; by default its crowd's.
    pub speed: f32,
    /// Degrees from x toward y, up to 360. It counts only with eyes or limits on turning or
    /// acceleration. By default an agent faces along x, or with such limits its goal; 360 is always x.
    pub facing: f32,
    /// Seconds before it sets out.
    pub delay: f32,
}

impl ThrongAgent {
    fn convert(&self) -> Agent {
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
    /// Its `sizeof`.
    pub size: u32,
    /// With `opposite`, the box that holds their centres; by default the whole map.
    pub corner: ThrongVec2,
    /// The opposite corner.
    pub opposite: ThrongVec2,
    /// Whether they all set out for `goal`.
    pub has_goal: ThrongBool,
    /// Where to.
    pub goal: ThrongVec3,
    /// Whether each sets out for a spot of its own instead.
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

/// Gives C the ids of the `count` agents that `spawn` makes, if it wants them.
fn tell_ids(
    mut ids: Out<ThrongAgentId>,
    count: usize,
    spawn: impl FnOnce() -> throng::Result<Vec<AgentId>>,
) -> Result {
    let slots = ids.given().map(|ids| ids.slots("ids", count)).transpose()?.unwrap_or_default();
    slots.iter_mut().zip(spawn()?).for_each(|(slot, agent)| _ = slot.write(agent_id(agent)));
    Ok(())
}

/// Adds `count` agents to a crowd. `ids` gets theirs, unless it is null.
#[unsafe(no_mangle)]
pub extern "C" fn throng_spawn(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    agents: In<ThrongAgent>,
    count: usize,
    ids: Out<ThrongAgentId>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let (crowd, agents) = (CrowdId::from_bits(crowd.into()), agents.read_all("agents", count)?);
        tell_ids(ids, count, || {
            simulation.spawn_batch(crowd, agents.iter().map(ThrongAgent::convert))
        })
    })
}

/// Adds `count` agents to a crowd at random; it is an error if they do not fit. `scatter` may be null.
/// `ids` gets theirs, unless it is null.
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
        tell_ids(ids, count, || simulation.scatter(CrowdId::from_bits(crowd.into()), scatter))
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
