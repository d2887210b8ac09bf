//! Characters, which players move.

use serde::{Deserialize, Serialize};
use throng_systems::motion::character;

use crate::saves::Call;
use crate::{AgentId, Error, Result, Simulation};

/// What a player asks of a character. The default is to stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Controls {
    pub(crate) heading: [f32; 2],
    pub(crate) runs: bool,
    pub(crate) jumps: bool,
}

impl Controls {
    /// The way to go, in the world's x and y. A length below 1 asks for that share of the speed.
    pub fn heading(self, heading: impl Into<[f32; 2]>) -> Self {
        Self { heading: heading.into(), ..self }
    }

    /// Whether to run.
    pub fn run(self, runs: bool) -> Self {
        Self { runs, ..self }
    }

    /// Whether to jump once: in the next step, or on landing if that is within 0.15 s.
    pub fn jump(self, jumps: bool) -> Self {
        Self { jumps, ..self }
    }
}

/// The states of a character's movement, to pick its animation by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Movement {
    /// It stands.
    Idle,
    /// It goes at up to its agent's speed.
    Walk,
    /// It goes faster.
    Run,
    /// It is in the air and rising.
    Jump,
    /// It is in the air and on its way down.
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
    /// Of its feet, which in a jump are above the agent's own height.
    pub position: [f32; 3],
    /// Metres per second.
    pub velocity: [f32; 3],
}

impl Simulation {
    /// Has a player move an agent whose model is [`Character`](crate::Character). The controls hold until
    /// the next call. The first ends its order, and it follows no other until [`Self::release_control`].
    pub fn control(&mut self, agent: AgentId, controls: Controls) -> Result<()> {
        self.state.logged(|| Call::Control(agent, controls)).control(agent, controls)
    }

    /// Ends any player's control of an agent, which takes up the last order that it was given meanwhile.
    pub fn release_control(&mut self, agent: AgentId) -> Result<()> {
        self.state.logged(|| Call::ReleaseControl(agent)).release_control(agent)
    }

    /// The agents whose model is [`Character`](crate::Character), in the order of [`Self::read_ids`].
    pub fn characters(&self) -> impl Iterator<Item = AgentId> {
        let crowds =
            self.state.crowds.iter().filter(|crowd| crowd.rules.conduct.character.is_some());
        crowds.flat_map(|crowd| crowd.table.view().ids.iter().copied())
    }

    /// One of them, whether or not a player moves it.
    pub fn character(&self, agent: AgentId) -> Result<CharacterState> {
        let at = self.state.slots.locate(agent)?;
        let (crowd, row) = (&self.state.crowds[at.crowd.index()], at.row as usize);
        if crowd.rules.conduct.character.is_none() {
            return Err(Error::invalid(format!("{agent} is not a character")));
        }
        let view = crowd.table.view();
        let (place, velocity) = (view.place(row), view.velocity(row));
        let carriage = self.state.carriages.get(&agent).copied().unwrap_or_else(|| {
            character::Carriage::grounded(
                velocity.truncate().length(),
                view.physiques[row].max_speed,
            )
        });
        Ok(CharacterState {
            is_controlled: self.state.carriages.contains_key(&agent),
            movement: match carriage.movement {
                character::Movement::Idle => Movement::Idle,
                character::Movement::Walk => Movement::Walk,
                character::Movement::Run => Movement::Run,
                character::Movement::Jump => Movement::Jump,
                character::Movement::Fall => Movement::Fall,
            },
            position: place.with_z(place.z + carriage.lift).into(),
            velocity: if carriage.is_airborne() {
                velocity.with_z(carriage.climb)
            } else {
                velocity
            }
            .into(),
        })
    }
}
