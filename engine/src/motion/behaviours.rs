//! Steering behaviours.

use throng_systems::math::Vec2;
use throng_systems::motion::{
    Polyline, SteeringBehaviour, SteeringTarget, VectorField, WeightedBehaviour,
};

use crate::core::limits::{ANGLE, DISTANCE, GAIN, SHARE, check_area, check_point};
use crate::{Error, Place, Result};

/// What a behaviour steers by. Any place converts into one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// One place for the whole crowd.
    Place(Place),
    /// The goal of each agent's order.
    Goal,
    /// The agent given to [`Simulation::set_target`](crate::Simulation::set_target), or else the
    /// nearest agent in [sight](crate::Sight).
    Agent,
}

impl<At: Into<Place>> From<At> for Target {
    fn from(place: At) -> Self {
        Self::Place(place.into())
    }
}

/// How a crowd's behaviours combine into one velocity. A behaviour counts only while it asks for a
/// velocity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// The weighted mean of the behaviours' velocities.
    #[default]
    Weighted,
    /// The first behaviour that asks for a velocity decides.
    Priority,
}

#[derive(Clone, Debug)]
pub(crate) enum SteerKind {
    Order,
    Seek(Target),
    Flee(Target, f32),
    Arrive(Target, f32),
    Pursue,
    Evade(f32),
    MatchVelocity,
    Align,
    Wander(f32),
    FollowPath(Vec<[f32; 2]>, bool),
    FollowField([[f32; 2]; 2], usize, Vec<[f32; 2]>),
}

/// A steering behaviour, for [`Crowd::steer`](crate::Crowd::steer). It asks for a velocity, which
/// avoidance then corrects. Only [`Self::order`] finds a way round walls.
#[derive(Clone, Debug)]
#[must_use]
pub struct Steer {
    pub(crate) kind: SteerKind,
    pub(crate) weight: f32,
    pub(crate) pace: f32,
}

impl Steer {
    fn new(kind: SteerKind) -> Self {
        Self { kind, weight: 1.0, pace: 1.0 }
    }

    /// Follows the agent's order, by its path or flow field. It is added last with a weight of 1,
    /// unless the crowd already has it or another behaviour has [`Target::Goal`].
    pub fn order() -> Self {
        Self::new(SteerKind::Order)
    }

    /// Heads straight for the target.
    pub fn seek(target: impl Into<Target>) -> Self {
        Self::new(SteerKind::Seek(target.into()))
    }

    /// Heads straight away from the target, while that is `within` so many metres.
    pub fn flee(target: impl Into<Target>, within: f32) -> Self {
        Self::new(SteerKind::Flee(target.into(), within))
    }

    /// Heads for the target, and slows to a stop over the last `slowing` metres.
    pub fn arrive(target: impl Into<Target>, slowing: f32) -> Self {
        Self::new(SteerKind::Arrive(target.into(), slowing))
    }

    /// Heads for where [`Target::Agent`] will be.
    pub fn pursue() -> Self {
        Self::new(SteerKind::Pursue)
    }

    /// Heads away from where [`Target::Agent`] will be, while that agent is `within` so many
    /// metres.
    pub fn evade(within: f32) -> Self {
        Self::new(SteerKind::Evade(within))
    }

    /// Moves at the velocity of [`Target::Agent`].
    pub fn match_velocity() -> Self {
        Self::new(SteerKind::MatchVelocity)
    }

    /// Faces as [`Target::Agent`] does, and asks for no velocity. An agent with a turn rate does so only
    /// while it stands, and a vehicle cannot.
    pub fn align() -> Self {
        Self::new(SteerKind::Align)
    }

    /// Keeps a heading that drifts by about so many `degrees` in a second, and turns away from
    /// walls.
    pub fn wander(degrees: f32) -> Self {
        Self::new(SteerKind::Wander(degrees))
    }

    /// Follows the line through `points`, from its nearest part to its end.
    pub fn follow_path(points: impl IntoIterator<Item = impl Into<[f32; 2]>>) -> Self {
        Self::new(SteerKind::FollowPath(points.into_iter().map(Into::into).collect(), false))
    }

    /// Follows the closed line through `points`, without end.
    pub fn follow_loop(points: impl IntoIterator<Item = impl Into<[f32; 2]>>) -> Self {
        Self::new(SteerKind::FollowPath(points.into_iter().map(Into::into).collect(), true))
    }

    /// Follows a flow field, while inside the box between two opposite corners. `vectors` fill its
    /// cells in rows of `columns`, from the least x and y. Their length, up to 1, is a share of the
    /// speed.
    pub fn follow_field(
        corner: impl Into<[f32; 2]>,
        opposite: impl Into<[f32; 2]>,
        columns: usize,
        vectors: impl IntoIterator<Item = impl Into<[f32; 2]>>,
    ) -> Self {
        Self::new(SteerKind::FollowField(
            [corner.into(), opposite.into()],
            columns,
            vectors.into_iter().map(Into::into).collect(),
        ))
    }

    /// How much it counts in a weighted blend, from 0 to 1000; 1 by default.
    pub fn weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// The share of the agent's speed that it asks for at most; 1 by default.
    pub fn pace(self, pace: f32) -> Self {
        Self { pace, ..self }
    }

    pub(crate) fn target(&self) -> Option<Target> {
        match self.kind {
            SteerKind::Seek(target) | SteerKind::Flee(target, _) | SteerKind::Arrive(target, _) => {
                Some(target)
            }
            SteerKind::Pursue
            | SteerKind::Evade(_)
            | SteerKind::MatchVelocity
            | SteerKind::Align => Some(Target::Agent),
            SteerKind::Order
            | SteerKind::Wander(_)
            | SteerKind::FollowPath(..)
            | SteerKind::FollowField(..) => None,
        }
    }

    /// Checks the behaviour and converts it for the kernel; `None` for aligning, which asks for no
    /// velocity.
    pub(crate) fn checked(&self) -> Result<Option<WeightedBehaviour>> {
        let check_target = |target: &Target| match target {
            Target::Place(place) => place.checked("target").map(SteeringTarget::Point),
            Target::Goal => Ok(SteeringTarget::Goal),
            Target::Agent => Ok(SteeringTarget::Agent),
        };
        let checked = |name, points: &[[f32; 2]]| {
            points.iter().map(|&point| check_point(name, point)).collect::<Result<Vec<Vec2>>>()
        };
        let (weight, pace) = (GAIN.check("weight", self.weight)?, SHARE.check("pace", self.pace)?);
        let behaviour = match &self.kind {
            SteerKind::Order => SteeringBehaviour::Order,
            SteerKind::Seek(target) => SteeringBehaviour::Seek(check_target(target)?),
            SteerKind::Flee(target, within) => {
                SteeringBehaviour::Flee(check_target(target)?, DISTANCE.check("within", *within)?)
            }
            SteerKind::Arrive(target, slowing) => SteeringBehaviour::Arrive(
                check_target(target)?,
                DISTANCE.check("slowing", *slowing)?,
            ),
            SteerKind::Pursue => SteeringBehaviour::Pursue,
            SteerKind::Evade(within) => {
                SteeringBehaviour::Evade(DISTANCE.check("within", *within)?)
            }
            SteerKind::MatchVelocity => SteeringBehaviour::MatchVelocity,
            SteerKind::Align => return Ok(None),
            SteerKind::Wander(degrees) => {
                SteeringBehaviour::Wander(ANGLE.check("drift", *degrees)?.to_radians())
            }
            SteerKind::FollowPath(points, is_loop) => SteeringBehaviour::FollowPath(
                Polyline::new(&checked("a point of the path", points)?, *is_loop).ok_or_else(
                    || Error::invalid("a path to follow needs two points that differ"),
                )?,
            ),
            SteerKind::FollowField(corners, columns, vectors) => {
                let (low, high) = check_area("the field's box", *corners)?;
                if (high - low).min_element() < 1e-3 {
                    return Err(Error::invalid("the field's box has no width or no height"));
                }
                if vectors.is_empty() || !vectors.len().is_multiple_of(*columns) {
                    return Err(Error::invalid(format!(
                        "the field's {} vectors do not fill rows of {columns}",
                        vectors.len()
                    )));
                }
                SteeringBehaviour::FollowField(VectorField::new(
                    (low, high),
                    *columns,
                    &checked("a vector of the field", vectors)?,
                ))
            }
        };
        Ok(Some(WeightedBehaviour { behaviour, weight, pace }))
    }
}
