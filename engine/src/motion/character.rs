//! The model of bodies that players move.

use throng_systems::motion::character::CharacterPhysics;

use crate::Model;

/// The parameters of a character, which [a player moves](crate::Simulation::control). It walks at its
/// agent's speed.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Character(pub(super) CharacterPhysics);

impl Default for Character {
    fn default() -> Self {
        Self(CharacterPhysics {
            run_factor: 3.0,
            acceleration: 12.0,
            braking: 18.0,
            air_control: 0.25,
            jump_height: 0.8,
            gravity: 9.81,
        })
    }
}

impl From<Character> for Model {
    fn from(parameters: Character) -> Self {
        Self::Character(parameters)
    }
}

impl Character {
    /// How many times as fast it runs as it walks, from 1 to 100; 3 by default.
    pub fn run_factor(self, run_factor: f32) -> Self {
        Self(CharacterPhysics { run_factor, ..self.0 })
    }

    /// How fast it gains speed and turns, from 0.01 to 100,000 m/s²; 12 by default.
    pub fn acceleration(self, acceleration: f32) -> Self {
        Self(CharacterPhysics { acceleration, ..self.0 })
    }

    /// How fast it stops when it is given no heading, from 0.01 to 100,000 m/s²; 18 by default.
    pub fn braking(self, braking: f32) -> Self {
        Self(CharacterPhysics { braking, ..self.0 })
    }

    /// The share of its acceleration that it has in the air, from 0 to 1; 0.25 by default.
    pub fn air_control(self, air_control: f32) -> Self {
        Self(CharacterPhysics { air_control, ..self.0 })
    }

    /// How high it jumps, from 0 to 100 m; 0.8 by default.
    pub fn jump_height(self, jump_height: f32) -> Self {
        Self(CharacterPhysics { jump_height, ..self.0 })
    }

    /// The acceleration of its fall, from 0.01 to 100,000 m/s²; 9.81 by default.
    pub fn gravity(self, gravity: f32) -> Self {
        Self(CharacterPhysics { gravity, ..self.0 })
    }
}

/// What a player asks of a character. The default is to stand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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

    /// Whether to jump once: in the next step, or on landing if the character lands within 0.15 s.
    pub fn jump(self, jumps: bool) -> Self {
        Self { jumps, ..self }
    }
}
