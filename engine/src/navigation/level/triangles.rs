//! The solid surfaces of a level.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use throng_systems::math::{DVec3, Vec3};

use super::{gltf_scene, obj};
use crate::core::limits::COORDINATE;
use crate::core::{parse_choice, read_binary, read_text};
use crate::{Error, ErrorKind, Result};

/// The most triangles in a level. A small file can ask for any number, by repeating a mesh.
pub(super) const MAX_TRIANGLES: usize = 20_000_000;
/// A solid that is inside out, and on average less than so many metres thick, has been mirrored. A thicker one is a room.
const THICKEST_MIRRORED: f64 = 1.8;

/// Triangles that a file keeps together.
pub(super) struct Part {
    pub(super) triangles: Vec<[DVec3; 3]>,
    pub(super) is_double_sided: bool,
}

impl Part {
    /// Turns up the faces that have no back, so that they can be floor. The triangles are in metres, with z up.
    fn face_upward(&mut self) {
        let normal = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a);
        let Some(&[origin, ..]) = self.triangles.first() else { return };
        let (mut net, mut gross, mut volume) = (DVec3::ZERO, DVec3::ZERO, 0.0);
        for corners in &self.triangles {
            (net, gross) = (net + normal(corners), gross + normal(corners).abs());
            volume += normal(corners).dot(corners[0] - origin) / 6.0;
        }
        let is_closed = net.length() < 1e-4 * gross.length();
        // `gross` counts twice the area of both the top and the bottom.
        let is_mirrored =
            is_closed && (1e-4..THICKEST_MIRRORED).contains(&(-4.0 * volume / gross.z));
        if self.is_double_sided || is_mirrored {
            self.triangles
                .iter_mut()
                .filter(|corners| normal(corners).z < 0.0)
                .for_each(|corners| corners.swap(1, 2));
        }
    }
}

/// The floors, walls and ceilings of a 3D level, as triangles in metres with z up.
///
/// Every triangle is solid. Only those that run counter-clockwise seen from above can be floor.
#[derive(Clone, PartialEq)]
pub struct Level {
    triangles: Vec<[Vec3; 3]>,
    bounds: [Vec3; 2],
}

/// Which axis of a file points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Up {
    /// As glTF and most OBJ files have it. The file's (x, y, z) becomes (x, -z, y).
    Y,
    /// As CAD programs often write it, and as Throng has it.
    Z,
}

impl FromStr for Up {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        parse_choice("up axis", name, &[("y", Self::Y), ("z", Self::Z)])
    }
}

impl Level {
    /// Reads an `.obj`, `.glb` or `.gltf` file in which one unit is `scale` metres and y is up. An OBJ in which z
    /// seems to be up is refused: see [`Self::load_with_up`].
    pub fn load(path: impl AsRef<Path>, scale: f32) -> Result<Self> {
        let level = Self::load_with_up(&path, scale, Up::Y)?;
        let is_obj =
            path.as_ref().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("obj"));
        if is_obj && level.seems_on_its_side() {
            let cause = "z seems to be up in this file, and not y; say which is with `up` in [map], \
                         `throng bake --up` or Level::load_with_up";
            return Err(Error::invalid(cause).in_file(path.as_ref()));
        }
        Ok(level)
    }

    /// As [`Self::load`], for a file in which it is known which axis is `up`.
    pub fn load_with_up(path: impl AsRef<Path>, scale: f32, up: Up) -> Result<Self> {
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(Error::invalid(format!("scale is {scale:?}, but must be above 0")));
        }
        let (path, mut triangles) = (path.as_ref(), Vec::new());
        let mut add = |mut part: Part| {
            for corner in part.triangles.as_flattened_mut() {
                *corner =
                    if up == Up::Y { DVec3::new(corner.x, -corner.z, corner.y) } else { *corner }
                        * f64::from(scale);
            }
            part.face_upward();
            let mut narrowed =
                part.triangles.iter().map(|corners| corners.map(|corner| corner.as_vec3().into()));
            narrowed
                .try_for_each(|corners| push_checked(&mut triangles, corners))
                .map_err(|error| error.about(format_args!("at scale {scale:?}")))
        };
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("obj") => read_text(path, |text| obj::read(text, &mut add)),
            Some("glb" | "gltf") => {
                read_binary(path, |bytes| gltf_scene::read(bytes, path, &mut add))
            }
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                "a level must be an .obj, .glb or .gltf file",
            )),
        }
        .and_then(|()| Self::of(triangles))
        .map_err(|error| error.in_file(path))
    }

    /// A level of these triangles, in metres with z up. At least one must have an area.
    pub fn from_triangles(triangles: impl IntoIterator<Item = [[f32; 3]; 3]>) -> Result<Self> {
        let mut checked = Vec::new();
        for (index, corners) in triangles.into_iter().enumerate() {
            push_checked(&mut checked, corners)
                .map_err(|error| error.about(format_args!("triangle {index}")))?;
        }
        Self::of(checked)
    }

    /// The level with every face turned over, for one whose floors run clockwise seen from above.
    #[must_use]
    pub fn flipped(mut self) -> Self {
        self.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        self
    }

    /// The lowest and the highest corner of the box round the level.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        self.bounds.map(Into::into)
    }

    /// The corners of each triangle that has an area.
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [[f32; 3]; 3]> + '_ {
        self.triangles.iter().map(|corners| corners.map(Into::into))
    }

    pub(crate) fn corners(&self) -> &[[Vec3; 3]] {
        &self.triangles
    }

    /// Whether the level seems to have been loaded with the wrong axis up. One sign is a slab on
    /// edge, whose surfaces mostly face along y, and which lacks the open floor of a corridor. The
    /// other is that the floor with z up would be far larger than all surfaces that are horizontal
    /// now.
    fn seems_on_its_side(&self) -> bool {
        let size = self.bounds[1] - self.bounds[0];
        let faces = self.triangles.iter().map(|[a, b, c]| (*b - *a).cross(*c - *a).as_dvec3());
        // Faces that look opposite ways cancel in `net`.
        let (net, gross): (DVec3, DVec3) = (faces.clone().sum(), faces.map(DVec3::abs).sum());
        let has_open_floor = net.z.abs() > net.y.abs() + 0.01 * gross.z;
        let is_slab = 2.0 * size.y < size.z.min(size.x) && gross.y > gross.z && !has_open_floor;
        is_slab || -net.y > 0.5 * gross.y && -net.y > 3.0 * gross.z
    }

    fn of(mut triangles: Vec<[Vec3; 3]>) -> Result<Self> {
        triangles.retain(|corners| {
            let [a, b, c] = corners.map(|corner| corner.as_dvec3());
            (b - a).cross(c - a).length_squared() > 0.0
        });
        let boxes = triangles.as_flattened().iter().map(|&corner| [corner; 2]);
        let bounds = boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let bounds = bounds.ok_or_else(|| Error::invalid("the level has no faces with an area"))?;
        Ok(Self { triangles, bounds })
    }
}

fn push_checked(triangles: &mut Vec<[Vec3; 3]>, corners: [[f32; 3]; 3]) -> Result<()> {
    if triangles.len() == MAX_TRIANGLES {
        let message = format!("the level has more than the limit of {MAX_TRIANGLES} triangles");
        return Err(Error::invalid(message));
    }
    for &coordinate in corners.as_flattened() {
        COORDINATE.check("a coordinate", coordinate)?;
    }
    triangles.push(corners.map(Vec3::from));
    Ok(())
}

impl fmt::Debug for Level {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Level")
            .field("triangles", &self.triangles.len())
            .field("bounds", &self.bounds())
            .finish()
    }
}
