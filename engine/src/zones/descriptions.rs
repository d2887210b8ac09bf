//! The descriptions of exits and gauges, and a gauge's reading.

use crate::{GaugeId, Outline};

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

/// What a [`Gauge`] has measured so far. Density, speed and flow are 0 until an agent has been on
/// it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The gauge's id.
    pub gauge: GaugeId,
    /// The number of steps that the gauge has measured.
    pub steps: u64,
    /// The gauge's name.
    pub name: String,
    /// Agents per m², as a mean over the steps.
    pub density: f64,
    /// The highest density in any step.
    pub peak_density: f64,
    /// Metres per second, as a mean over the agents of all steps.
    pub speed: f64,
    /// Agents per second and metre of width: density times speed.
    pub flow: f64,
}
