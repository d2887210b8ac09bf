//! Adding and removing agents.

use crate::command::Command;
use crate::{Agent, AgentId, CrowdId, Result, Scatter, Simulation, Source, SourceId};

impl Simulation {
    /// Adds one agent to a crowd.
    pub fn spawn(&mut self, crowd: CrowdId, agent: Agent) -> Result<AgentId> {
        Ok(self.state.logged(|| Command::SpawnBatch(crowd, vec![agent.clone()])).spawn(
            crowd,
            &[agent],
            |_, error| error,
        )?[0])
    }

    /// Adds all of `agents` to a crowd, or on an error none. The ids are in the same order.
    pub fn spawn_batch(
        &mut self,
        crowd: CrowdId,
        agents: impl IntoIterator<Item = Agent>,
    ) -> Result<Vec<AgentId>> {
        let agents: Vec<Agent> = agents.into_iter().collect();
        self.state.logged(|| Command::SpawnBatch(crowd, agents.clone())).spawn(
            crowd,
            &agents,
            |index, error| error.about(format_args!("item {index} of the batch")),
        )
    }

    /// Adds agents to a crowd at random free spots. It is an error if they do not all fit.
    pub fn scatter(&mut self, crowd: CrowdId, scatter: Scatter) -> Result<Vec<AgentId>> {
        self.state.logged(|| Command::Scatter(crowd, scatter.clone())).scatter(crowd, &scatter)
    }

    /// Spawns agents into a crowd over time, each with an
    /// [`Event::Entered`](crate::Event::Entered).
    pub fn add_source(&mut self, crowd: CrowdId, source: Source) -> Result<SourceId> {
        self.state.add_source(crowd, &source)
    }

    /// Removes an agent.
    pub fn despawn(&mut self, agent: AgentId) -> Result<()> {
        self.despawn_batch(&[agent])
    }

    /// Removes all of `agents`, or on an error none. An id may be given more than once.
    pub fn despawn_batch(&mut self, agents: &[AgentId]) -> Result<()> {
        self.state.logged(|| Command::DespawnBatch(agents.to_vec())).despawn_batch(agents)
    }
}
