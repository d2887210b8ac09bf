//! For a host that moves agents itself, or changes how they steer.

use crate::command::Command;
use crate::motion::host_moves::{set_panic, write_velocities};
use crate::{AgentId, CrowdId, Place, Result, Simulation};

impl Simulation {
    /// Orders an agent to keep to a velocity, as far as other agents, walls and its top speed
    /// allow. It takes no path and never arrives. A velocity of zero stops it.
    pub fn move_at(&mut self, agent: AgentId, velocity: impl Into<[f32; 2]>) -> Result<()> {
        self.move_at_batch([(agent, velocity)])
    }

    /// As [`Self::move_at`] for many agents: all of `orders`, or on an error none.
    pub fn move_at_batch(
        &mut self,
        orders: impl IntoIterator<Item = (AgentId, impl Into<[f32; 2]>)>,
    ) -> Result<()> {
        let orders: Vec<_> =
            orders.into_iter().map(|(agent, velocity)| (agent, velocity.into())).collect();
        self.state.logged(|| Command::MoveAtBatch(orders.clone())).move_at(&orders)
    }

    /// Sets the positions of agents that the host has moved: all, or on an error none. Unlike with
    /// [`Self::teleport`] they keep their velocities and paths. An agent that would be in a wall
    /// gets as far as it can slide from where it was.
    pub fn write_positions(
        &mut self,
        places: impl IntoIterator<Item = (AgentId, impl Into<Place>)>,
    ) -> Result<()> {
        let places: Vec<_> =
            places.into_iter().map(|(agent, place)| (agent, place.into())).collect();
        self.state.logged(|| Command::WritePositions(places.clone())).write_positions(&places)
    }

    /// Has a [kinematic](crate::Model::Kinematic) body, such as a player, go straight to a walkable place
    /// in the next step, whatever its speed and order, and whatever is in between. Others foresee its
    /// motion and make way, which they cannot for [`Self::teleport`].
    pub fn drive(&mut self, agent: AgentId, place: impl Into<Place>) -> Result<()> {
        let place = place.into();
        self.state.logged(|| Command::Drive(agent, place)).drive(agent, place)
    }

    /// Puts an agent that is on a [hosted](crate::Link::hosted) link at a share of the way across, from 0 to 1. With 1 the crossing
    /// is done, and the agent leaves the link in the next step. Until then it stays where it was put.
    pub fn set_link_progress(&mut self, agent: AgentId, progress: f32) -> Result<()> {
        let state = self.state.logged(|| Command::SetLinkProgress(agent, progress));
        crate::motion::set_link_progress(&mut state.world, agent, progress)
    }

    /// Sets the agent that an agent's steering behaviours mean by
    /// [`Target::Agent`](crate::Target::Agent). With `None`, or once the target is gone, they use
    /// the nearest agent in sight.
    pub fn set_target(&mut self, agent: AgentId, target: Option<AgentId>) -> Result<()> {
        self.state.logged(|| Command::SetTarget(agent, target)).set_target(agent, target)
    }

    /// Changes the [panic](crate::SocialForce::panic) of a crowd that moves by social forces.
    pub fn set_panic(&mut self, crowd: CrowdId, panic: f32) -> Result<()> {
        set_panic(&mut self.state.logged(|| Command::SetPanic(crowd, panic)).world, crowd, panic)
    }

    /// Whether the [layers](crate::Crowd::avoidance_layer) of two agents have them avoid each other.
    #[doc(hidden)]
    pub fn avoid_each_other(&self, a: AgentId, b: AgentId) -> Result<bool> {
        let layers = |agent| {
            self.state
                .world
                .locate(agent)
                .map(|(crowd, row)| crowd.table.view().layers(row, &crowd.config))
        };
        Ok(layers(a)?.collides_with(layers(b)?))
    }

    /// Sets the actual velocities of agents: all, or on an error none. Other agents foresee these,
    /// and limits on acceleration start from them.
    pub fn write_velocities(
        &mut self,
        velocities: impl IntoIterator<Item = (AgentId, impl Into<[f32; 2]>)>,
    ) -> Result<()> {
        let velocities: Vec<_> =
            velocities.into_iter().map(|(agent, velocity)| (agent, velocity.into())).collect();
        let state = self.state.logged(|| Command::WriteVelocities(velocities.clone()));
        write_velocities(&mut state.world, &velocities)
    }
}
