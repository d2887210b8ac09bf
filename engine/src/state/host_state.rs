//! Keeping what belongs to the host when a snapshot or a save replaces the state.

use super::State;
use crate::Result;
use crate::messages::Subscriber;

impl State {
    /// Copies the host's leaves, component types, subscriptions and traced agents from the
    /// `present` state, which `self` is about to replace.
    pub(crate) fn adopt_host_state(&mut self, present: &Self) -> Result<()> {
        let rows = self.world.crowd_sizes();
        self.world.components.adopt_types(&present.world.components, &rows)?;
        self.trees.host_leaves =
            self.scripts.leaves_beside(&present.scripts, &present.trees.host_leaves)?;
        let lives = |agent| self.world.slots.find(agent).is_some();
        for subscriber in present.bus.subscriptions() {
            let is_there = subscriber.agent.is_none_or(lives);
            // Skips an agent that is spawned later than the restored tick, because another agent
            // may then get its id.
            if is_there || subscriber.since < self.world.time.tick {
                let since = subscriber.since.min(self.world.time.tick);
                self.bus.subscribe(Subscriber { since, ..subscriber.clone() }, is_there);
            }
        }
        self.trees.traces.0 = present
            .trees
            .traces
            .0
            .keys()
            .filter(|&&agent| lives(agent))
            .map(|&agent| (agent, Vec::new()))
            .collect();
        Ok(())
    }
}
