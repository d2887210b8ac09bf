//! Numbers for agents that, unlike their indices, are never used again.

use std::collections::HashMap;

use throng::{AgentId, Event, Simulation};

/// Counts from 0 through the agents at the start, and then those that sources and scripts bring.
pub struct Roll {
    by_index: Vec<usize>,
    /// Those who left in the last step. A script may have given their indices to others since.
    gone: HashMap<AgentId, usize>,
    count: usize,
}

impl Roll {
    pub fn new(simulation: &Simulation) -> Self {
        let mut ids = Vec::new();
        simulation.read_ids(&mut ids);
        ids.sort_unstable();
        // After a resume the indices have gaps.
        let mut by_index = vec![0; ids.last().map_or(0, |last| last.index() + 1)];
        ids.iter().enumerate().for_each(|(number, id)| by_index[id.index()] = number);
        Self { by_index, gone: HashMap::new(), count: ids.len() }
    }

    /// Call it after each step. Those who left in that step keep their numbers until the next.
    pub fn follow(&mut self, simulation: &Simulation) {
        self.gone.clear();
        for event in simulation.events() {
            match *event {
                Event::Entered { agent, .. } | Event::ScriptSpawned { agent, .. } => {
                    self.by_index.resize(self.by_index.len().max(agent.index() + 1), 0);
                    self.by_index[agent.index()] = self.count;
                    self.count += 1;
                }
                Event::Arrived { agent, left: true, .. } | Event::Despawned { agent, .. } => {
                    self.gone.insert(agent, self.by_index[agent.index()]);
                }
                _ => {}
            }
        }
    }

    pub fn number(&self, agent: AgentId) -> usize {
        self.gone.get(&agent).copied().unwrap_or(self.by_index[agent.index()])
    }

    pub fn count(&self) -> usize {
        self.count
    }
}
