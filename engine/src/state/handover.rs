//! Putting an earlier state in the place of the present one, which hands over what belongs to the host.

use super::{State, Subscriber};
use crate::Result;

impl State {
    /// Takes over the host's leaves, components, subscriptions and watched agents.
    pub(crate) fn take_over(&mut self, present: &Self) -> Result<()> {
        let rows = self.crowd_sizes();
        self.components.take_over(&present.components, &rows)?;
        self.host_leaves = self.scripts.leaves_beside(present)?;
        let lives = |agent| self.slots.find(agent).is_some();
        for subscriber in present.bus.subscriptions() {
            let is_there = subscriber.agent.is_none_or(lives);
            // An agent that is yet to be spawned may turn out to be another, with the same id.
            if is_there || subscriber.since < self.tick {
                let since = subscriber.since.min(self.tick);
                self.bus.subscribe(Subscriber { since, ..subscriber.clone() }, is_there);
            }
        }
        self.traces.0 = present
            .traces
            .0
            .keys()
            .filter(|&&agent| lives(agent))
            .map(|&agent| (agent, Vec::new()))
            .collect();
        Ok(())
    }
}
