//! Setting the level of detail.

use throng_systems::math::InstructionSet;
use throng_systems::spatial::far_from;

use crate::command::Command;
use crate::{AgentId, Detail, Result, Simulation};

impl Simulation {
    /// Sets the level of detail from the next step on, or with `None` gives all agents full detail.
    /// It is cheap enough to call before every step, as a camera moves. It is an input like any
    /// order: peers in lockstep must all set the same.
    pub fn set_detail(&mut self, detail: Option<Detail>) -> Result<()> {
        self.state.logged(|| Command::SetDetail(detail.clone())).world.set_detail(detail)
    }

    /// The level of detail in force.
    pub fn detail(&self) -> Option<&Detail> {
        self.state.world.detail.as_ref()
    }

    /// Whether `agent` is now far from every observer; never without a level of detail.
    pub fn is_far(&self, agent: AgentId) -> Result<bool> {
        let position = self.agent(agent)?.position.into();
        Ok(self.detail().is_some_and(|detail| {
            let observers: Vec<_> = self.state.world.observers(detail).collect();
            far_from(InstructionSet::baseline(), &observers, detail.within, &[position]) != 0
        }))
    }
}
