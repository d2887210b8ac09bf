//! The description of a formation.

use std::str::FromStr;

use throng_systems::motion::formation::FormationShape;

use crate::core::limits::RANGE;
use crate::core::parse_choice;
use crate::{Error, Result};

/// How the followers of a group stand round their leader. Where the shape does not fit, they fall
/// in behind the leader in as many files as fit. The shapes' names in scene files are `line`,
/// `column`, `wedge` and `box` or `square`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Formation {
    pub(crate) shape: FormationShape,
    pub(crate) spacing: Option<f32>,
}

impl Formation {
    fn new(shape: FormationShape) -> Self {
        Self { shape, spacing: None }
    }

    /// Abreast of the leader.
    pub fn line() -> Self {
        Self::new(FormationShape::Line)
    }

    /// One behind another.
    pub fn column() -> Self {
        Self::new(FormationShape::Column)
    }

    /// In two arms that trail from the leader.
    pub fn wedge() -> Self {
        Self::new(FormationShape::Wedge)
    }

    /// A box of about as many ranks as files, with the leader in the first rank.
    pub fn square() -> Self {
        Self::new(FormationShape::Box)
    }

    /// The distance between members, from centre to centre, from 0.01 to 1000 m. By default it is
    /// four times the largest radius, and it is never less than 2.2 times.
    pub fn spacing(self, metres: f32) -> Self {
        Self { spacing: Some(metres), ..self }
    }

    /// The spacing in metres, for bodies of up to `radius`.
    pub(crate) fn checked_spacing(self, radius: f32) -> Result<f32> {
        self.spacing.map_or(Ok(4.0 * radius), |spacing| {
            Ok(RANGE.check("spacing", spacing)?.max(2.2 * radius))
        })
    }
}

impl FromStr for Formation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let shapes = [
            ("line", FormationShape::Line),
            ("column", FormationShape::Column),
            ("wedge", FormationShape::Wedge),
            ("box", FormationShape::Box),
            ("square", FormationShape::Box),
        ];
        parse_choice("formation", name, &shapes).map(Self::new)
    }
}
