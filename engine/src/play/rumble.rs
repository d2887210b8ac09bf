//! Turning a character's landings and bumps into a game pad's rumble.

use super::at_least_zero;
use crate::{AgentId, Event};

/// The speed of a landing or a bump, in metres per second, that gives a motor full strength.
const FULL_STRENGTH_SPEED: f32 = 10.0;

/// What to set a pad's motors to, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Motors {
    /// The low-frequency motor.
    pub heavy: f32,
    /// The high-frequency motor.
    pub light: f32,
}

/// Mixes pulses for a pad's motors.
#[derive(Clone, Debug, Default)]
pub struct Rumble {
    pulses: Vec<Pulse>,
}

#[derive(Clone, Copy, Debug)]
struct Pulse {
    strengths: [f32; 2],
    /// The pulse's duration, in seconds.
    length: f32,
    age: f32,
}

impl Rumble {
    /// Adds a pulse that fades from its strength on the two motors, each from 0 to 1, to nothing in so many `seconds`.
    pub fn pulse(&mut self, heavy: f32, light: f32, seconds: f32) {
        let strengths = [heavy, light].map(|strength| at_least_zero(strength).min(1.0));
        self.pulses.push(Pulse { strengths, length: at_least_zero(seconds), age: 0.0 });
    }

    /// Adds a pulse for each of a step's `events` in which `agent` lands, bumps, is bumped into or is
    /// displaced.
    pub fn feel(&mut self, events: &[Event], agent: AgentId) {
        for event in events {
            match *event {
                Event::Landed { agent: who, speed } if who == agent => {
                    self.pulse(
                        speed / FULL_STRENGTH_SPEED,
                        0.3 * speed / FULL_STRENGTH_SPEED,
                        0.25,
                    );
                }
                Event::Bumped { agent: who, other, speed }
                    if who == agent || other == Some(agent) =>
                {
                    self.pulse(
                        0.5 * speed / FULL_STRENGTH_SPEED,
                        speed / FULL_STRENGTH_SPEED,
                        0.15,
                    );
                }
                Event::Displaced { agent: who } if who == agent => self.pulse(0.6, 0.6, 0.3),
                _ => {}
            }
        }
    }

    /// Advances by a frame of so many `seconds`, and returns the motors' strengths for it.
    pub fn update(&mut self, seconds: f32) -> Motors {
        self.pulses.retain(|pulse| pulse.age < pulse.length);
        let level =
            |motor: usize, pulse: &Pulse| pulse.strengths[motor] * (1.0 - pulse.age / pulse.length);
        let sum = |motor| self.pulses.iter().fold(0.0, |sum, pulse| sum + level(motor, pulse));
        let [heavy, light] = [0, 1].map(|motor| sum(motor).min(1.0));
        self.pulses.iter_mut().for_each(|pulse| pulse.age += at_least_zero(seconds));
        Motors { heavy, light }
    }
}
