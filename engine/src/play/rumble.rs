//! From what befalls a character to the motors of a game pad.

use super::at_least_zero;
use crate::{AgentId, Event};

/// Metres per second of a landing or a bump that takes a motor to its top.
const HARDEST: f32 = 10.0;

/// Mixes pulses for a pad's two motors: the heavy one, then the light one.
#[derive(Clone, Debug, Default)]
pub struct Rumble {
    pulses: Vec<Pulse>,
}

#[derive(Clone, Copy, Debug)]
struct Pulse {
    strengths: [f32; 2],
    /// Seconds.
    length: f32,
    age: f32,
}

impl Rumble {
    /// Adds a pulse that fades from its `strengths`, each from 0 to 1, to nothing in so many `seconds`.
    pub fn pulse(&mut self, strengths: [f32; 2], seconds: f32) {
        let strengths = strengths.map(|strength| at_least_zero(strength).min(1.0));
        self.pulses.push(Pulse { strengths, length: at_least_zero(seconds), age: 0.0 });
    }

    /// Adds a pulse for each of a step's `events` in which `agent` lands, bumps, is bumped into or is
    /// displaced.
    pub fn feel(&mut self, events: &[Event], agent: AgentId) {
        for event in events {
            match *event {
                Event::Landed { agent: who, speed } if who == agent => {
                    self.pulse([speed / HARDEST, 0.3 * speed / HARDEST], 0.25);
                }
                Event::Bumped { agent: who, other, speed }
                    if who == agent || other == Some(agent) =>
                {
                    self.pulse([0.5 * speed / HARDEST, speed / HARDEST], 0.15);
                }
                Event::Displaced { agent: who } if who == agent => self.pulse([0.6, 0.6], 0.3),
                _ => {}
            }
        }
    }

    /// What to set the motors to, from 0 to 1, for a frame of so many `seconds`.
    pub fn update(&mut self, seconds: f32) -> [f32; 2] {
        self.pulses.retain(|pulse| pulse.age < pulse.length);
        let level =
            |motor: usize, pulse: &Pulse| pulse.strengths[motor] * (1.0 - pulse.age / pulse.length);
        let sum = |motor| self.pulses.iter().fold(0.0, |sum, pulse| sum + level(motor, pulse));
        let motors = [0, 1].map(|motor| sum(motor).min(1.0));
        self.pulses.iter_mut().for_each(|pulse| pulse.age += at_least_zero(seconds));
        motors
    }
}
