//! The descriptions of sight, hearing and smell.

use throng_systems::crowd::Senses;
use throng_systems::decide::Clock;
use throng_systems::sense;
use throng_systems::sense::MAX_MEMORY_RECORDS;

use crate::core::limits::{TIME, check_teams, check_whole};
use crate::queries::cone_cosine;
use crate::{Error, Result};

/// A cone of sight along the way that an agent faces, which is usually the way that it last moved.
/// Walls block it; agents do not.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sight {
    pub(crate) range: f32,
    pub(crate) lose_range: Option<f32>,
    pub(crate) angle: f32,
}

impl Default for Sight {
    fn default() -> Self {
        Self { range: 10.0, lose_range: None, angle: 120.0 }
    }
}

impl Sight {
    /// The distance within which another agent comes into sight, from centre to centre; 10 m by
    /// default.
    pub fn range(self, metres: f32) -> Self {
        Self { range: metres, ..self }
    }

    /// The distance within which a seen agent stays in sight; by default the range, and never less.
    pub fn lose_range(self, metres: f32) -> Self {
        Self { lose_range: Some(metres), ..self }
    }

    /// The cone's whole angle, from 0 to 360 degrees; 120 by default.
    pub fn angle(self, degrees: f32) -> Self {
        Self { angle: degrees, ..self }
    }

    pub(crate) fn checked(&self, teams: u32) -> Result<sense::Sight> {
        let cone_cosine = cone_cosine(self.angle);
        let range = self.range;
        let lose_range = self.lose_range.unwrap_or(range);
        if lose_range < range {
            return Err(Error::invalid(format!(
                "lose_range is {lose_range}, but must be no less than the range of {range} m"
            )));
        }
        Ok(sense::Sight { range, lose_range, cone_cosine, teams })
    }
}

/// The sense of hearing. A sound loses 6 dB with each doubling of its distance beyond a metre, and
/// more in each wall.
#[derive(Clone, Debug)]
#[must_use]
pub struct Hearing {
    pub(crate) threshold: f32,
    pub(crate) wall_loss: f32,
}

impl Default for Hearing {
    fn default() -> Self {
        Self { threshold: 35.0, wall_loss: 15.0 }
    }
}

impl Hearing {
    /// The faintest sound that is heard, from 0 to 200 dB. With the default of 35, a voice of 60 dB
    /// carries 18 m.
    pub fn threshold(self, decibels: f32) -> Self {
        Self { threshold: decibels, ..self }
    }

    /// The loss in each wall on the straight line from the sound, from 0 to 200 dB; 15 by default.
    pub fn wall_loss(self, decibels: f32) -> Self {
        Self { wall_loss: decibels, ..self }
    }

    fn config(&self) -> sense::Hearing {
        sense::Hearing {
            threshold: sense::Hearing::pressure(self.threshold),
            wall_transmission: sense::Hearing::pressure(-self.wall_loss),
        }
    }
}

/// The sense of smell for one influence layer, such as a crowd's [scent](crate::Crowd::scent).
#[derive(Clone, Debug)]
#[must_use]
pub struct Smell {
    pub(crate) layer: String,
    pub(crate) threshold: f32,
}

impl Smell {
    /// Smells the layer that has this name.
    pub fn of(layer: impl Into<String>) -> Self {
        Self { layer: layer.into(), threshold: 0.001 }
    }

    /// The value above which the layer is noticed, from 0 to 100,000; 0.001 by default.
    pub fn threshold(self, value: f32) -> Self {
        Self { threshold: value, ..self }
    }
}

/// The part of a [`Crowd`](crate::Crowd) that is about its senses and memory.
#[derive(Clone, Debug)]
pub(crate) struct SenseOptions {
    pub(crate) sight: Option<Sight>,
    pub(crate) hearing: Option<Hearing>,
    pub(crate) smell: Option<Smell>,
    /// The teams that agents see and hear; `None` for all.
    pub(crate) notices: Option<Vec<u32>>,
    /// The number of memory records, and the seconds that one lasts.
    pub(crate) memory: (usize, f32),
}

impl Default for SenseOptions {
    fn default() -> Self {
        Self { sight: None, hearing: None, smell: None, notices: None, memory: (4, 5.0) }
    }
}

impl SenseOptions {
    /// `None` if the crowd has no senses.
    pub(crate) fn checked(
        &self,
        dt: f32,
        layer_index: impl Fn(&str) -> Result<usize>,
    ) -> Result<Option<Senses>> {
        let teams = check_teams(self.notices.as_deref())?;

        let size = check_whole("memory size", self.memory.0, 1..=MAX_MEMORY_RECORDS)?;
        let senses = Senses {
            sight: self.sight.as_ref().map(|sight| sight.checked(teams)).transpose()?,
            hearing: self.hearing.as_ref().map(Hearing::config),
            smell: self.smell.as_ref().map(|smell| layer_index(&smell.layer)).transpose()?,
            teams,
            memory_capacity: size + usize::from(self.hearing.is_some() || self.smell.is_some()),
            max_visible: size,
            memory_steps: Clock { now: 0, dt }
                .steps(TIME.check("memory seconds", self.memory.1)? * 1000.0),
        };
        Ok((senses.sight.is_some() || senses.hearing.is_some() || senses.smell.is_some())
            .then_some(senses))
    }
}
