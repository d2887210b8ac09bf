//! Points and outlines on a map.

use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::Region;
use throng_systems::nav::tessellate::find_invalid_ring;

use super::limits::{COORDINATE, check_point};
use crate::{Error, Result};

/// A point of the ground plan, with or without a height. Any `[x, y]` converts into one.
///
/// Flat maps ignore the height. On a level it picks the nearest floor. Without it a goal is on the
/// nearest floor that the agent can reach, or in the air at the agent's own height; any other place
/// is on the lowest floor of the largest connected part, or half way up the air.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    point: [f32; 2],
    height: Option<f32>,
}

impl<Point: Into<[f32; 2]>> From<Point> for Place {
    fn from(point: Point) -> Self {
        Self { point: point.into(), height: None }
    }
}

impl Place {
    /// A place with a height, which is z.
    pub fn xyz(point: impl Into<[f32; 3]>) -> Self {
        let [x, y, z] = point.into();
        Self { point: [x, y], height: Some(z) }
    }

    /// Its x and y.
    pub fn xy(self) -> [f32; 2] {
        self.point
    }

    /// Its z, if it has one.
    pub fn height(self) -> Option<f32> {
        self.height
    }

    /// Checks the coordinates and returns them as a vector, whose z is NaN if there is no height.
    #[inline]
    pub(crate) fn checked(self, name: &str) -> Result<Vec3> {
        let check = |height| COORDINATE.check("z", height).map_err(|error| error.about(name));
        Ok(check_point(name, self.point)?.extend(self.height.map_or(Ok(f32::NAN), check)?))
    }

    /// As a vector, whose z is NaN if there is no height.
    pub(crate) fn to_vec3(self) -> Vec3 {
        Vec2::from(self.point).extend(self.height.unwrap_or(f32::NAN))
    }

    /// The reverse of [`Self::checked`].
    pub(crate) fn from_vec3(place: Vec3) -> Self {
        Self { point: place.truncate().into(), height: Some(place.z).filter(|z| !z.is_nan()) }
    }
}

/// A part of a map, as seen from above.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Outline {
    pub(crate) corners: Vec<[f32; 2]>,
    pub(crate) heights: Option<[f32; 2]>,
}

impl Outline {
    /// The box between two opposite corners.
    pub fn rectangle(corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) -> Self {
        let (a, b) = (corner.into(), opposite.into());
        Self::polygon([a, [b[0], a[1]], b, [a[0], b[1]]])
    }

    /// The inside of a polygon, which may wind either way and need not be convex, but must not cross itself.
    pub fn polygon(corners: impl IntoIterator<Item = impl Into<[f32; 2]>>) -> Self {
        Self { corners: corners.into_iter().map(Into::into).collect(), heights: None }
    }

    /// Limits the outline to between two heights, on a level or in the air. By default it covers
    /// all heights. On a flat map they matter only to how an obstacle is drawn, and to whether a
    /// camera passes over it.
    pub fn heights(self, low: f32, high: f32) -> Self {
        Self { heights: Some([low, high]), ..self }
    }

    /// Checks the outline and converts it to a region.
    pub(crate) fn region(&self) -> Result<Region> {
        let corners =
            self.corners.iter().map(|&corner| check_point("a corner of the outline", corner));
        let corners: Vec<Vec2> = corners.collect::<Result<_>>()?;
        let heights = self.heights.map(check_heights).transpose()?.unwrap_or(Region::ALL_HEIGHTS);
        let ring = corners.iter().map(|corner| corner.as_dvec2()).collect();
        if let Some((_, cause)) = find_invalid_ring(&[vec![ring]]) {
            return Err(Error::invalid(format!("the outline {cause}")));
        }
        Region::new(&corners, heights).map_err(|cause| {
            Error::invalid(format!(
                "the outline {cause}; it needs three corners that are not in a line"
            ))
        })
    }
}

/// The lower and the higher of two heights.
pub(crate) fn check_heights([a, b]: [f32; 2]) -> Result<[f32; 2]> {
    let (a, b) = (COORDINATE.check("heights", a)?, COORDINATE.check("heights", b)?);
    Ok([a.min(b), a.max(b)])
}
