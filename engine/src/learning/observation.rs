//! The description of what an agent observes.

use std::str::FromStr;

use crate::core::limits::{CELL_SIZE, MAX_OBSERVED, OBSERVED_RANGE, check_whole};
use crate::core::parse_choice;
use crate::{Error, Result};

/// The most agents in one list of neighbours.
pub(super) const MAX_LISTED: usize = 64;
const MAX_RAYS: usize = 1024;
const MAX_PATCH_SIDE: usize = 64;
/// The numbers per neighbour: a flag for its presence, its offset and its velocity.
pub(super) const PER_NEIGHBOUR: usize = 5;

/// Where the x axis of observations and actions points; y is to the left of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frame {
    /// Along the world's x axis.
    #[default]
    World,
    /// The way that the agent faces.
    Facing,
    /// Straight at the agent's goal.
    Goal,
}

impl FromStr for Frame {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        parse_choice(
            "frame",
            name,
            &[("world", Self::World), ("facing", Self::Facing), ("goal", Self::Goal)],
        )
    }
}

/// The teams whose agents are observed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Teams {
    /// Agents of any team.
    #[default]
    All,
    /// Agents of the observer's team.
    Own,
    /// Agents of any other team.
    Others,
}

impl FromStr for Teams {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        parse_choice(
            "value for `teams`",
            name,
            &[("all", Self::All), ("own", Self::Own), ("others", Self::Others)],
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Neighbours {
    pub(crate) count: usize,
    pub(crate) range: f32,
    pub(crate) teams: Teams,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Patch {
    pub(crate) layer: String,
    pub(crate) side: usize,
    pub(crate) spacing: f32,
}

/// What an agent observes, as a row of numbers. The parts come in the order of the methods below, whatever the
/// order of the calls.
///
/// ```
/// use throng::{Frame, Observation, Teams};
///
/// let observation =
///     Observation::default().frame(Frame::Goal).velocity().neighbours(4, 5.0, Teams::All).rays(8, 5.0);
/// assert_eq!(observation.size(), 2 + 4 * 5 + 8);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    pub(crate) frame: Frame,
    pub(crate) velocity: bool,
    pub(crate) goal: Option<f32>,
    pub(crate) neighbours: Vec<Neighbours>,
    pub(crate) rays: Option<(usize, f32)>,
    pub(crate) values: Vec<String>,
    pub(crate) patches: Vec<Patch>,
}

impl Observation {
    /// The frame of all observed vectors, and of actions.
    pub fn frame(self, frame: Frame) -> Self {
        Self { frame, ..self }
    }

    /// Two numbers: the agent's velocity, divided by its top speed.
    pub fn velocity(self) -> Self {
        Self { velocity: true, ..self }
    }

    /// Three numbers: the direction of the agent's goal, and the distance as a share of `range`
    /// metres, up to 1. Without a goal they are 0.
    pub fn goal(self, range: f32) -> Self {
        Self { goal: Some(range), ..self }
    }

    /// Five numbers for each of the `count` nearest agents of `teams` within `range` metres,
    /// nearest first: a 1, the offset divided by `range`, and the velocity divided by the
    /// observer's top speed. If there are fewer agents, the remaining numbers are 0. Each call adds
    /// a list.
    pub fn neighbours(mut self, count: usize, range: f32, teams: Teams) -> Self {
        self.neighbours.push(Neighbours { count, range, teams });
        self
    }

    /// One number for each of `count` rays, evenly anticlockwise from x: 1 at a wall, and falling to 0 for a wall
    /// at `range` metres or none.
    pub fn rays(self, count: usize, range: f32) -> Self {
        Self { rays: Some((count, range)), ..self }
    }

    /// One number: the value of a key of the agent's blackboard. Each call adds a key.
    pub fn value(mut self, key: impl Into<String>) -> Self {
        self.values.push(key.into());
        self
    }

    /// A square of `side` by `side` samples of an influence layer, `spacing` metres apart, with the
    /// agent in the middle; row after row, with x running fastest. Each call adds a square.
    pub fn patch(mut self, layer: impl Into<String>, side: usize, spacing: f32) -> Self {
        self.patches.push(Patch { layer: layer.into(), side, spacing });
        self
    }

    /// The length of one agent's row.
    pub fn size(&self) -> usize {
        let lists = self.neighbours.iter().map(|list| list.count.saturating_mul(PER_NEIGHBOUR));
        let patches = self.patches.iter().map(|patch| patch.side.saturating_mul(patch.side));
        let own = 2 * usize::from(self.velocity)
            + 3 * usize::from(self.goal.is_some())
            + self.values.len();
        lists.chain(patches).chain(self.rays.map(|rays| rays.0)).fold(own, usize::saturating_add)
    }

    /// Whether the observation depends on the agent's goal.
    pub(crate) fn needs_goal(&self) -> bool {
        self.goal.is_some() || self.frame == Frame::Goal
    }

    pub(crate) fn keys(&self) -> &[String] {
        &self.values
    }

    /// Checks the counts and ranges, which do not depend on a simulation.
    pub(crate) fn check(&self) -> Result<()> {
        self.goal.iter().try_for_each(|&range| {
            OBSERVED_RANGE.check("the range of the goal", range).map(drop)
        })?;
        for list in &self.neighbours {
            check_whole("the count of neighbours", list.count, 1..=MAX_LISTED)?;
            OBSERVED_RANGE.check("the range of neighbours", list.range)?;
        }
        if let Some((count, range)) = self.rays {
            check_whole("the count of rays", count, 1..=MAX_RAYS)?;
            OBSERVED_RANGE.check("the range of rays", range)?;
        }
        for patch in &self.patches {
            check_whole("the side of a patch", patch.side, 1..=MAX_PATCH_SIDE)?;
            CELL_SIZE.check("the spacing of a patch", patch.spacing)?;
        }
        check_whole("the count of numbers to observe", self.size(), 1..=MAX_OBSERVED).map(drop)
    }
}
