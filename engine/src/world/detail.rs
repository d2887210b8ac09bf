//! Level of detail: less work for agents that nobody is near enough to watch.

use std::hash::{Hash, Hasher};

use crate::core::limits::{DISTANCE, MAX_OBSERVERS, check_point, check_whole};
use crate::{AgentId, Result};

const MAX_THINK_EVERY: u32 = 64;

/// The level of detail: which agents are *far* from all observers, and what work is skipped for
/// them. Far agents think less often and avoid only close neighbours. They still keep out of walls
/// and each other.
///
/// ```
/// # use throng::{Detail, Settings, Simulation};
/// # let mut simulation = Simulation::new(Settings::default())?;
/// let camera = [12.0, 40.0];
/// simulation.set_detail(Some(Detail::default().within(60.0).observer(camera)))?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[doc(alias = "LOD")]
pub struct Detail {
    pub(crate) within: f32,
    pub(crate) points: Vec<[f32; 2]>,
    pub(crate) agents: Vec<AgentId>,
    pub(crate) think_every: u32,
    pub(crate) neighbour_gap: f32,
}

impl Default for Detail {
    /// Has no observer, so every agent is far.
    fn default() -> Self {
        Self {
            within: 50.0,
            points: Vec::new(),
            agents: Vec::new(),
            think_every: 4,
            neighbour_gap: 0.6,
        }
    }
}

impl Detail {
    /// Full detail within so many metres of an observer, seen from above; 50 by default.
    pub fn within(self, metres: f32) -> Self {
        Self { within: metres, ..self }
    }

    /// Adds an observer at a point. There can be 256 observers in all.
    pub fn observer(mut self, point: impl Into<[f32; 2]>) -> Self {
        self.points.push(point.into());
        self
    }

    /// Adds an agent as an observer, for as long as it lives.
    pub fn observing_agent(mut self, agent: AgentId) -> Self {
        self.agents.push(agent);
        self
    }

    /// Removes all observers, both points and agents.
    pub fn without_observers(self) -> Self {
        Self { points: Vec::new(), agents: Vec::new(), ..self }
    }

    /// A far agent senses and thinks once in this many of its turns, from 1 to 64; 4 by default.
    pub fn think_every(self, turns: u32) -> Self {
        Self { think_every: turns, ..self }
    }

    /// Replaces [`Settings::neighbour_gap`](crate::Settings::neighbour_gap) for far agents, if it
    /// is smaller; 0.6 m by default.
    pub fn neighbour_gap(self, metres: f32) -> Self {
        Self { neighbour_gap: metres, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        DISTANCE.check("within", self.within)?;
        DISTANCE.check("neighbour_gap", self.neighbour_gap)?;
        check_whole("think_every", self.think_every, 1..=MAX_THINK_EVERY)?;
        let observers = self.points.len() + self.agents.len();
        check_whole("the number of observers", observers, 0..=MAX_OBSERVERS)?;
        self.points.iter().try_for_each(|&point| check_point("an observer", point).map(drop))
    }

    pub(crate) fn hash(&self, hasher: &mut impl Hasher) {
        let Self { within, points, agents, think_every, neighbour_gap } = self;
        ([within, neighbour_gap].map(|metres| metres.to_bits()), agents, think_every).hash(hasher);
        points.iter().for_each(|point| point.map(f32::to_bits).hash(hasher));
    }
}
