//! The kinds of camera.

use crate::core::limits::{FIELD_OF_VIEW, LAG, OFFSET, SPEED};
use crate::{Error, Place, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rig {
    FirstPerson,
    Follow,
    Overhead,
    Track(Vec<[f32; 3]>),
}

/// One way of looking at a subject, for a [`CameraManager`](crate::CameraManager).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Camera {
    pub(super) rig: Rig,
    pub(super) height: f32,
    pub(super) distance: f32,
    pub(super) lag: f32,
    pub(super) field_of_view: f32,
    /// The degrees that speed adds to the field of view, and the speed in metres per second at
    /// which all are added.
    pub(super) widening: (f32, f32),
}

impl Camera {
    /// A camera that looks through the subject's eyes.
    pub fn first_person() -> Self {
        Self {
            rig: Rig::FirstPerson,
            height: 1.6,
            distance: 0.0,
            lag: 0.0,
            field_of_view: 60.0,
            widening: (0.0, 0.0),
        }
    }

    /// A camera behind the subject, on an arm that shortens to stay out of walls.
    pub fn follow() -> Self {
        Self { rig: Rig::Follow, distance: 5.0, lag: 0.1, ..Self::first_person() }
    }

    /// A camera straight above the subject, with the player's look direction at the top of the
    /// view.
    pub fn overhead() -> Self {
        Self { rig: Rig::Overhead, distance: 25.0, lag: 0.2, ..Self::first_person() }
    }

    /// A camera on a rail through `points`, at the point nearest the subject. With one point it is
    /// fixed.
    pub fn track(points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        Self {
            rig: Rig::Track(points.into_iter().map(Into::into).collect()),
            lag: 0.4,
            ..Self::first_person()
        }
    }

    /// How far above the subject's feet it looks from or at, from 0 to 10,000 m; 1.6 by default.
    pub fn height(self, metres: f32) -> Self {
        Self { height: metres, ..self }
    }

    /// The length of its arm, from 0 to 10,000 m; by default 5 to follow, and 25 overhead.
    pub fn distance(self, metres: f32) -> Self {
        Self { distance: metres, ..self }
    }

    /// The time in which the camera closes 63% of the distance that it trails by, from 0 to 60 s;
    /// by default 0.1 to follow, 0.2 overhead and 0.4 on a track.
    pub fn lag(self, seconds: f32) -> Self {
        Self { lag: seconds, ..self }
    }

    /// The vertical field of view at rest, from 1 to 170°; 60 by default.
    pub fn field_of_view(self, degrees: f32) -> Self {
        Self { field_of_view: degrees, ..self }
    }

    /// Widens the field of view with the subject's speed, by up to so many `degrees` at `speed`
    /// metres per second.
    pub fn widen(self, degrees: f32, speed: f32) -> Self {
        Self { widening: (degrees, speed), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        OFFSET.check("height", self.height)?;
        OFFSET.check("distance", self.distance)?;
        LAG.check("lag", self.lag)?;
        FIELD_OF_VIEW.check("field_of_view", self.field_of_view)?;
        FIELD_OF_VIEW.check("the widened field_of_view", self.field_of_view + self.widening.0)?;
        SPEED.check("the speed to widen at", self.widening.1)?;
        match &self.rig {
            Rig::Track(points) if points.is_empty() => {
                Err(Error::invalid("a track needs at least one point"))
            }
            Rig::Track(points) => points
                .iter()
                .try_for_each(|&point| Place::xyz(point).checked("a point of the track").map(drop)),
            _ => Ok(()),
        }
    }
}
