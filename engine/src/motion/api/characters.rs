//! Characters, which players move.

use std::hash::Hash;

use throng_systems::motion::character;

use crate::command::Command;
use crate::{AgentId, Controls, Error, Result, Simulation};

/// The states of a character's movement, to pick its animation by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Movement {
    /// Standing still.
    Idle,
    /// Moving at up to the agent's speed.
    Walk,
    /// Moving faster than the agent's speed.
    Run,
    /// In the air and rising.
    Jump,
    /// In the air and falling.
    Fall,
}

/// A character as it is now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CharacterState {
    /// Whether a player moves it.
    pub is_controlled: bool,
    /// How it moves.
    pub movement: Movement,
    /// The position of its feet, which in a jump are above the agent's own height.
    pub position: [f32; 3],
    /// Its velocity, in metres per second.
    pub velocity: [f32; 3],
}

impl Simulation {
    /// Has a player move an agent whose model is [`Character`](crate::Character). The controls hold
    /// until the next call. The first call ends the agent's order, and the agent follows no other
    /// order until [`Self::release_control`].
    pub fn control(&mut self, agent: AgentId, controls: Controls) -> Result<()> {
        self.state.logged(|| Command::Control(agent, controls)).control(agent, controls)
    }

    /// Ends any player's control of an agent, which takes up the last order that it was given meanwhile.
    pub fn release_control(&mut self, agent: AgentId) -> Result<()> {
        self.state.logged(|| Command::ReleaseControl(agent)).release_control(agent)
    }

    /// The agents whose model is [`Character`](crate::Character), in the order of [`Self::read_ids`].
    pub fn characters(&self) -> impl Iterator<Item = AgentId> {
        let crowds =
            self.state.world.crowds.iter().filter(|crowd| crowd.config.motion.character.is_some());
        crowds.flat_map(|crowd| crowd.listed_ids())
    }

    /// The state of one character, whether or not a player moves it.
    pub fn character(&self, agent: AgentId) -> Result<CharacterState> {
        let (crowd, row) = self.state.world.locate(agent)?;
        if crowd.config.motion.character.is_none() {
            return Err(Error::invalid(format!("{agent} is not a character")));
        }
        let view = crowd.table.view();
        let (place, velocity) = (view.place(row), view.velocity(row));
        let controller = self.state.motion.controllers.get(&agent).copied().unwrap_or_else(|| {
            character::CharacterController::grounded(
                velocity.truncate().length(),
                view.bodies[row].max_speed,
            )
        });
        Ok(CharacterState {
            is_controlled: self.state.motion.controllers.contains_key(&agent),
            movement: match controller.movement {
                character::MovementState::Idle => Movement::Idle,
                character::MovementState::Walk => Movement::Walk,
                character::MovementState::Run => Movement::Run,
                character::MovementState::Jump => Movement::Jump,
                character::MovementState::Fall => Movement::Fall,
            },
            position: place.with_z(place.z + controller.height_above_ground).into(),
            velocity: if controller.is_airborne() {
                velocity.with_z(controller.vertical_speed)
            } else {
                velocity
            }
            .into(),
        })
    }
}
