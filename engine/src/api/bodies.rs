//! For a host whose own physics moves the agents.

use crate::saves::Call;
use crate::{AgentId, Place, Result, Simulation};

impl Simulation {
    /// Orders an agent to keep to a velocity, as far as others, walls and its top speed let it. It takes no path and never
    /// arrives. A velocity of zero stops it.
    pub fn move_at(&mut self, agent: AgentId, velocity: impl Into<[f32; 2]>) -> Result<()> {
        self.move_at_batch([(agent, velocity)])
    }

    /// Gives all of such `orders`, or on an error none.
    pub fn move_at_batch(
        &mut self,
        orders: impl IntoIterator<Item = (AgentId, impl Into<[f32; 2]>)>,
    ) -> Result<()> {
        let orders: Vec<_> =
            orders.into_iter().map(|(agent, velocity)| (agent, velocity.into())).collect();
        self.state.logged(|| Call::MoveAt(orders.clone())).move_at(&orders)
    }

    /// Tells where the host has moved agents: all, or on an error none. Unlike with [`Self::teleport`] they keep their
    /// velocities and paths. One that would be in a wall gets as far as it can slide from where it was.
    pub fn write_positions(
        &mut self,
        places: impl IntoIterator<Item = (AgentId, impl Into<Place>)>,
    ) -> Result<()> {
        let places: Vec<_> =
            places.into_iter().map(|(agent, place)| (agent, place.into())).collect();
        self.state.logged(|| Call::WritePositions(places.clone())).write_positions(&places)
    }

    /// Tells how agents really move, for others to foresee and for limits on acceleration: all, or on an error none.
    pub fn write_velocities(
        &mut self,
        velocities: impl IntoIterator<Item = (AgentId, impl Into<[f32; 2]>)>,
    ) -> Result<()> {
        let velocities: Vec<_> =
            velocities.into_iter().map(|(agent, velocity)| (agent, velocity.into())).collect();
        self.state
            .logged(|| Call::WriteVelocities(velocities.clone()))
            .write_velocities(&velocities)
    }
}
