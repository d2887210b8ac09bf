//! The models by which crowds move.

use std::str::FromStr;

use throng_systems::crowd::MotionModel;
use throng_systems::motion;
use throng_systems::motion::{AvoidanceModel, Flocking, PedestrianState};

use crate::core::choose;
use crate::core::limits::{CELL_SIZE, GAIN, HORIZON, RANGE, SHARE};
use crate::{Character, Error, Result};

/// How the agents of a crowd move among others. The first word of each is its name in files.
///
/// Crowds of any models can share a scene. All but kinematic bodies keep out of walls and of each
/// other's hard cores, and clear jams in the same way.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Model {
    /// `orca`: optimal reciprocal collision avoidance, which is the fastest and the smoothest.
    #[default]
    Orca,
    /// `rvo`: reciprocal velocity obstacles, by trying a fan of velocities.
    Rvo,
    /// `vo`: velocity obstacles. Each agent expects the others to keep their course.
    Vo,
    /// `social_force`: forces toward the goal and away from others.
    SocialForce(SocialForce),
    /// `boids`: flocking, on the ground or in the air.
    Boids(Boids),
    /// `potential_field`: agents go down a field that makes crowded ground dear.
    PotentialField(PotentialField),
    /// `pedestrian`: speed falls with the density ahead, as that of measured people does.
    Pedestrian(Pedestrian),
    /// `kinematic`: bodies that avoid nobody and that all others make way for. They follow their
    /// orders, or [the host moves them](crate::Simulation::drive).
    Kinematic,
    /// `character`: kinematic bodies that [players move](crate::Simulation::control), with inertia and jumps.
    Character(Character),
}

impl Model {
    /// What the model adds to steering, and its method of avoidance.
    pub(crate) fn checked(&self) -> Result<(MotionModel, AvoidanceModel)> {
        Ok(match self {
            Self::Orca => (MotionModel::Plain, AvoidanceModel::Orca),
            Self::Rvo => (MotionModel::Plain, AvoidanceModel::Rvo),
            Self::Vo => (MotionModel::Plain, AvoidanceModel::Vo),
            Self::SocialForce(force) => {
                (MotionModel::Plain, AvoidanceModel::SocialForce(force.checked()?))
            }
            Self::Boids(boids) => (MotionModel::Boid(boids.checked()?), AvoidanceModel::Orca),
            Self::PotentialField(_) => (MotionModel::PotentialField, AvoidanceModel::Orca),
            Self::Pedestrian(_) => {
                (MotionModel::Pedestrian, AvoidanceModel::OrcaWithHorizon(PedestrianState::HORIZON))
            }
            Self::Kinematic | Self::Character(_) => (MotionModel::Kinematic, AvoidanceModel::Orca),
        })
    }

    /// Metres, for a crowd that gives no radius.
    pub(crate) fn default_radius(&self) -> f32 {
        if matches!(self, Self::Pedestrian(_)) { PedestrianState::RADIUS } else { 0.25 }
    }
}

impl FromStr for Model {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        type Make = fn() -> Model;
        const NAMES: [(&str, Make); 9] = [
            ("orca", || Model::Orca),
            ("rvo", || Model::Rvo),
            ("vo", || Model::Vo),
            ("social_force", || SocialForce::default().into()),
            ("boids", || Boids::default().into()),
            ("potential_field", || PotentialField::default().into()),
            ("pedestrian", || Pedestrian::default().into()),
            ("kinematic", || Model::Kinematic),
            ("character", || Character::default().into()),
        ];
        choose("model", &name.trim().replace(['-', ' '], "_"), &NAMES).map(|make| make())
    }
}

/// The parameters of the social force model.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct SocialForce(motion::SocialForce);

impl Default for SocialForce {
    fn default() -> Self {
        Self(motion::SocialForce { strength: 3.0, range: 0.3, relaxation: 0.5, panic: 0.0 })
    }
}

impl From<SocialForce> for Model {
    fn from(parameters: SocialForce) -> Self {
        Self::SocialForce(parameters)
    }
}

impl SocialForce {
    /// The repulsion between two bodies that touch, from 0 to 1000 m/s²; 3 by default.
    pub fn strength(self, acceleration: f32) -> Self {
        Self(motion::SocialForce { strength: acceleration, ..self.0 })
    }

    /// The gap over which that falls by a factor of e, from 0.01 to 1000 m; 0.3 by default.
    pub fn range(self, metres: f32) -> Self {
        Self(motion::SocialForce { range: metres, ..self.0 })
    }

    /// The time in which an agent takes up the velocity that it wants, from 0.01 to 1000 s; 0.5 by default.
    pub fn relaxation(self, seconds: f32) -> Self {
        Self(motion::SocialForce { relaxation: seconds, ..self.0 })
    }

    /// From 0, the default, to 1. In full panic agents want twice their speed, keep little distance,
    /// follow those around them and catch on each other.
    pub fn panic(self, panic: f32) -> Self {
        Self(motion::SocialForce { panic, ..self.0 })
    }

    pub(crate) fn checked(&self) -> Result<motion::SocialForce> {
        GAIN.check("strength", self.0.strength)?;
        RANGE.check("range", self.0.range)?;
        HORIZON.check("relaxation", self.0.relaxation)?;
        SHARE.check("panic", self.0.panic).map(|_| self.0)
    }
}

/// The parameters of a flock. Its weights, from 0 to 1000, are beside 1 for keeping one's heading.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Boids(Flocking);

impl Default for Boids {
    fn default() -> Self {
        Self(Flocking { range: 4.0, spacing: 1.0, separation: 1.0, cohesion: 1.0, alignment: 1.0 })
    }
}

impl From<Boids> for Model {
    fn from(parameters: Boids) -> Self {
        Self::Boids(parameters)
    }
}

impl Boids {
    /// How far from its centre a boid heeds others, from 0.01 to 1000 m; 4 by default.
    pub fn range(self, metres: f32) -> Self {
        Self(Flocking { range: metres, ..self.0 })
    }

    /// The gap between bodies within which it moves off, from 0.01 to 1000 m; 1 by default.
    pub fn spacing(self, metres: f32) -> Self {
        Self(Flocking { spacing: metres, ..self.0 })
    }

    /// The weight of moving off from anybody who is that close; 1 by default.
    pub fn separation(self, weight: f32) -> Self {
        Self(Flocking { separation: weight, ..self.0 })
    }

    /// The weight of heading for the centre of those of its own crowd; 1 by default.
    pub fn cohesion(self, weight: f32) -> Self {
        Self(Flocking { cohesion: weight, ..self.0 })
    }

    /// The weight of taking their heading; 1 by default.
    pub fn alignment(self, weight: f32) -> Self {
        Self(Flocking { alignment: weight, ..self.0 })
    }

    pub(crate) fn checked(&self) -> Result<Flocking> {
        RANGE.check("range", self.0.range)?;
        RANGE.check("spacing", self.0.spacing)?;
        GAIN.check("separation", self.0.separation)?;
        GAIN.check("cohesion", self.0.cohesion)?;
        GAIN.check("alignment", self.0.alignment).map(|_| self.0)
    }
}

/// The parameters of a potential field, which needs a flat map.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct PotentialField {
    cell_size: Option<f32>,
    aversion: f32,
}

impl Default for PotentialField {
    fn default() -> Self {
        Self { cell_size: None, aversion: 1.0 }
    }
}

impl From<PotentialField> for Model {
    fn from(parameters: PotentialField) -> Self {
        Self::PotentialField(parameters)
    }
}

impl PotentialField {
    /// The width of the field's cells; by default that of the crowd's bodies.
    pub fn cell_size(self, metres: f32) -> Self {
        Self { cell_size: Some(metres), ..self }
    }

    /// How dear crowded ground is, from 0 to 1000. At the default of 1 it costs about the time that it
    /// takes to cross.
    pub fn aversion(self, aversion: f32) -> Self {
        Self { aversion, ..self }
    }

    /// The cell size and the aversion, for bodies of `radius`.
    pub(crate) fn checked(&self, radius: f32) -> Result<(f32, f32)> {
        let cell_size = CELL_SIZE.check("cell_size", self.cell_size.unwrap_or(2.0 * radius))?;
        Ok((cell_size, GAIN.check("aversion", self.aversion)?))
    }
}

/// The parameters of the pedestrian model, of which none can be set: they are fitted to measured people.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pedestrian {}

impl From<Pedestrian> for Model {
    fn from(parameters: Pedestrian) -> Self {
        Self::Pedestrian(parameters)
    }
}
