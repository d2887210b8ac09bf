//! Ordering agents to follow others.

use crate::command::Command;
use crate::{AgentId, Result, Simulation};

impl Simulation {
    /// Has `agent` go to `target` by a path, wherever that moves, and stay within `reach` metres of its body, from 0
    /// to 1,000. Followers of one target take places round it. The order lasts until the agent gets another, or the
    /// target is despawned. Repeating it costs nothing.
    pub fn follow(&mut self, agent: AgentId, target: AgentId, reach: f32) -> Result<()> {
        self.follow_batch([agent], target, reach)
    }

    /// As [`Self::follow`] for all of `agents`, or on an error for none.
    pub fn follow_batch(
        &mut self,
        agents: impl IntoIterator<Item = AgentId>,
        target: AgentId,
        reach: f32,
    ) -> Result<()> {
        let agents: Vec<_> = agents.into_iter().collect();
        self.state
            .logged(|| Command::Follow(agents.clone(), target, reach))
            .follow(&agents, target, reach)
    }

    /// The agent that `agent` follows, and whether it was within reach when it last looked, which it does five times a
    /// second.
    pub fn followed(&self, agent: AgentId) -> Result<Option<(AgentId, bool)>> {
        let (crowd, row) = self.state.world.locate(agent)?;
        let order = self.state.following.order_of(agent, crowd.table.view().goal_kinds[row]);
        Ok(order.map(|order| (order.target, order.is_in_reach)))
    }
}
