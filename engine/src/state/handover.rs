//! Putting an earlier state in the place of the present one, which hands over what belongs to the host.

use super::State;
use crate::Result;

impl State {
    /// Takes over the host's leaves, components, subscriptions and watched agents.
    pub(crate) fn take_over(&mut self, present: &Self) -> Result<()> {
        let rows = self.crowd_sizes();
        self.components.take_over(&present.components, &rows)?;
        self.host_leaves = self.scripts.leaves_beside(present)?;
        let lives = |agent| self.slots.find(agent).is_some();
        for channel in &mut self.bus.channels {
            let same = present.bus.channels.iter().find(|other| other.name == channel.name);
            channel.subscribers = same.map(|same| same.subscribers.clone()).unwrap_or_default();
            channel.subscribers.retain(|agent, _| agent.is_none_or(lives));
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
