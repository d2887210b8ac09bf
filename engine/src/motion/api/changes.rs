//! Changing a living agent.

use crate::command::Command;
use crate::motion::AgentChange;
use crate::{AgentId, Attribute, CrowdId, Impulse, Result, Simulation};

impl Simulation {
    /// Changes one setting of an agent. It keeps its order, and goes at the same share of any new speed.
    ///
    /// ```
    /// # use throng::{Agent, Attribute, Crowd, Settings, Simulation};
    /// # let mut simulation = Simulation::new(Settings::default())?;
    /// # let crowd = simulation.add_crowd(Crowd::default())?;
    /// # let orc = simulation.spawn(crowd, Agent::at([0.0, 0.0]))?;
    /// simulation.set_attribute(orc, Attribute::Speed(0.7))?;
    /// assert_eq!(simulation.agent(orc)?.speed, 0.7);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn set_attribute(&mut self, agent: AgentId, attribute: Attribute) -> Result<()> {
        self.set_attribute_batch([(agent, attribute)])
    }

    /// As [`Self::set_attribute`] for many agents: all of `changes`, or on an error none.
    pub fn set_attribute_batch(
        &mut self,
        changes: impl IntoIterator<Item = (AgentId, Attribute)>,
    ) -> Result<()> {
        self.change_agents(changes.into_iter().map(|(agent, own)| (agent, AgentChange::Set(own))))
    }

    /// Knocks an agent back. It slides along walls, pushes those whom it hits, and then goes on with its order. Impulses add up.
    /// One that holds, or is on a link, is not moved.
    pub fn apply_impulse(&mut self, agent: AgentId, impulse: impl Into<Impulse>) -> Result<()> {
        self.apply_impulse_batch([(agent, impulse)])
    }

    /// As [`Self::apply_impulse`] for many agents: all of `impulses`, or on an error none.
    pub fn apply_impulse_batch(
        &mut self,
        impulses: impl IntoIterator<Item = (AgentId, impl Into<Impulse>)>,
    ) -> Result<()> {
        self.change_agents(
            impulses.into_iter().map(|(agent, own)| (agent, AgentChange::Impulse(own.into()))),
        )
    }

    /// Moves an agent to another crowd, and gives it all the settings of that. Its old tree is halted, and it leaves any
    /// group and unit. It keeps its id, place, motion, components and memories, the keys that both trees have, and any order that
    /// its tree did not give. A move to its own crowd changes nothing.
    pub fn transfer(&mut self, agent: AgentId, crowd: CrowdId) -> Result<()> {
        self.transfer_batch(&[agent], crowd)
    }

    /// As [`Self::transfer`] for many agents: all, or on an error none.
    pub fn transfer_batch(&mut self, agents: &[AgentId], crowd: CrowdId) -> Result<()> {
        self.change_agents(agents.iter().map(|&agent| (agent, AgentChange::Transfer(crowd))))
    }

    fn change_agents(
        &mut self,
        changes: impl Iterator<Item = (AgentId, AgentChange)>,
    ) -> Result<()> {
        let changes: Vec<_> = changes.collect();
        self.state.logged(|| Command::Change(changes.clone())).change_agents(&changes)
    }
}
