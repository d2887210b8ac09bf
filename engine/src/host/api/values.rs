//! Writing to many blackboards at once.

use crate::{AgentId, Result, Simulation, Value};

impl Simulation {
    /// Sets one key of several agents' blackboards, or on an error of none.
    pub fn set_value_batch(
        &mut self,
        key: &str,
        values: impl IntoIterator<Item = (AgentId, impl Into<Value>)>,
    ) -> Result<()> {
        let values: Vec<(_, Value)> =
            values.into_iter().map(|(agent, value)| (agent, value.into())).collect();
        for (agent, value) in &values {
            self.state.agent_tree(*agent)?.bound_tree.key(key, Some(value.kind()))?;
            self.state.texts.pack(key, value.kind(), value)?;
        }
        values.into_iter().try_for_each(|(agent, value)| self.set_value(agent, key, value))
    }
}
