//! Where agents come in, where they leave, and where they are measured.

use crate::{GaugeId, Outline, Scatter};

/// A part of the ground on which agents leave, if it is one of [their crowd's](crate::Crowd::exits).
#[derive(Clone, Debug)]
#[must_use]
pub struct Exit {
    pub(crate) name: String,
    pub(crate) outline: Outline,
}

impl Exit {
    /// An agent leaves once its centre is inside `outline`, some of which must be walkable.
    pub fn named(name: impl Into<String>, outline: Outline) -> Self {
        Self { name: name.into(), outline }
    }
}

/// Agents that come in over time. Those for whom there is no room wait, and none is dropped.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    pub(crate) scatter: Scatter,
    pub(crate) rate: f32,
    pub(crate) start: f32,
}

impl Source {
    /// Those of `scatter`, at a `rate` from 0.001 to 10,000 a second.
    pub fn new(scatter: Scatter, rate: f32) -> Self {
        Self { scatter, rate, start: 0.0 }
    }

    /// The seconds from when it is added until the first comes; 0 by default.
    pub fn start(self, seconds: f32) -> Self {
        Self { start: seconds, ..self }
    }
}

/// A part of the ground on which density, speed and flow are measured.
#[derive(Clone, Debug)]
#[must_use]
pub struct Gauge {
    pub(crate) name: String,
    pub(crate) outline: Outline,
    pub(crate) times: [f32; 2],
}

impl Gauge {
    /// It counts the agents whose centres are inside `outline`, all of whose area counts as floor.
    pub fn named(name: impl Into<String>, outline: Outline) -> Self {
        Self { name: name.into(), outline, times: [0.0, 1e9] }
    }

    /// Measures only between two times, in seconds from when it is added.
    pub fn during(self, from: f32, until: f32) -> Self {
        Self { times: [from, until], ..self }
    }
}

/// What a [`Gauge`] has measured so far. All are 0 until it has seen somebody.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// Which.
    pub gauge: GaugeId,
    /// The steps that it has measured.
    pub steps: u64,
    /// Its name.
    pub name: String,
    /// Agents per m², as a mean over the steps.
    pub density: f64,
    /// The most in any step.
    pub peak_density: f64,
    /// Metres per second, as a mean over the agents of all steps.
    pub speed: f64,
    /// Agents per second and metre of width: density times speed.
    pub flow: f64,
}
