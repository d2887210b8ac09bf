//! Numbers for agents that, unlike their indices, are never used again.

use throng::{AgentId, Event, Simulation};

/// Counts from 0 through the agents at the start, and then those that sources bring.
pub struct Roll {
    by_index: Vec<usize>,
    count: usize,
}

impl Roll {
    pub fn new(simulation: &Simulation) -> Self {
        Self { by_index: (0..simulation.agent_count()).collect(), count: simulation.agent_count() }
    }

    /// Call it after each step. Those who left in that step keep their numbers until the next.
    pub fn follow(&mut self, simulation: &Simulation) {
        for event in simulation.events() {
            if let Event::Entered { agent, .. } = event {
                self.by_index.resize(self.by_index.len().max(agent.index() + 1), 0);
                self.by_index[agent.index()] = self.count;
                self.count += 1;
            }
        }
    }

    pub fn number(&self, agent: AgentId) -> usize {
        self.by_index[agent.index()]
    }

    pub fn count(&self) -> usize {
        self.count
    }
}
