//! The shapes that an octree is built from, and which voxels they overlap.

use glam::{DVec3, IVec3, Vec2, Vec3};

use super::Octree;
use super::voxel_box::VoxelBox;
use crate::nav::polygons::edges;

/// Voxels by which a shape may reach into a voxel through rounding alone.
const ROUNDING: f64 = 1e-9;

/// An obstacle to flight. A solid fills every voxel whose inside it overlaps.
#[derive(Clone, Debug, PartialEq)]
pub enum Solid {
    /// An axis-aligned box between two opposite corners.
    Box(Vec3, Vec3),
    /// A triangle. If it lies on a voxel face, it fills the voxels behind it; its front is the
    /// counter-clockwise side.
    Triangle([Vec3; 3]),
    /// A convex outline, in either direction, between two heights.
    Prism(Vec<Vec2>, [f32; 2]),
}

/// The extent of a shape along a unit vector.
struct Slab {
    normal: DVec3,
    low: f64,
    high: f64,
}

/// A solid in voxel units, as its extents along every axis that could separate it from a voxel.
pub(super) struct VoxelShape {
    pub range: VoxelBox,
    slabs: Vec<Slab>,
}

impl VoxelShape {
    /// Converts `solid` to voxel units, and clips its range to `size` voxels.
    pub fn new(solid: &Solid, octree: &Octree, size: IVec3) -> Result<Self, &'static str> {
        let to_voxels = |&corner: &Vec3| octree.snapped(octree.to_voxels(corner));
        let mut corners: Vec<DVec3> = match solid {
            Solid::Box(from, to) => vec![to_voxels(from), to_voxels(to)],
            Solid::Triangle(corners) => corners.iter().map(to_voxels).collect(),
            Solid::Prism(outline, heights) => {
                let (low, high) = octree.bounds();
                let heights = heights.map(|height| height.clamp(low.z - 1.0, high.z + 1.0));
                outline
                    .iter()
                    .flat_map(|at| heights.map(|height| to_voxels(&at.extend(height))))
                    .collect()
            }
        };
        if corners.is_empty() {
            return Err("a prism has no corners");
        }
        if !corners.iter().all(|corner| corner.is_finite()) {
            return Err("a solid has a coordinate that is not finite");
        }
        let sides = || edges(&corners).map(|(&from, &to)| to - from);
        let mut facing = DVec3::ZERO;
        let normals: Vec<DVec3> = match solid {
            Solid::Box(..) => Vec::new(),
            Solid::Triangle(_) => {
                facing = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
                let across = sides().flat_map(|side| DVec3::AXES.map(|axis| axis.cross(side)));
                std::iter::once(facing).chain(across).collect()
            }
            Solid::Prism(..) => sides().map(|side| DVec3::Z.cross(side)).collect(),
        };
        // A shape on a voxel face overlaps no inside, so it moves into the voxels on one side.
        for axis in 0..3 {
            let level = corners[0][axis];
            if level == level.floor() && corners.iter().all(|corner| corner[axis] == level) {
                let shift = if facing[axis] < 0.0 { 0.5 } else { -0.5 };
                corners.iter_mut().for_each(|corner| corner[axis] += shift);
            }
        }
        let slab = |normal: DVec3| {
            let levels = corners.iter().map(|corner| corner.dot(normal));
            let low = levels.clone().fold(f64::INFINITY, f64::min);
            Slab { normal, low, high: levels.fold(f64::NEG_INFINITY, f64::max) }
        };
        let [x, y, z] = DVec3::AXES.map(slab);
        let (low, high) = (DVec3::new(x.low, y.low, z.low), DVec3::new(x.high, y.high, z.high));
        let range = VoxelBox::covering(low, high, size);
        let slabs = normals.into_iter().filter_map(DVec3::try_normalize).map(slab).collect();
        Ok(Self { range, slabs })
    }

    /// Whether the shape overlaps the inside of `cube`.
    pub fn overlaps(&self, cube: VoxelBox) -> bool {
        !self.range.intersection(cube).is_empty() && self.meets_slabs(cube, 0.0)
    }

    /// Whether the shape overlaps every voxel of `cube`.
    pub fn fills(&self, cube: VoxelBox) -> bool {
        let inset = f64::from(cube.high.x - cube.low.x - 1);
        self.range.intersection(cube) == cube && self.meets_slabs(cube, inset)
    }

    /// Whether `cube` overlaps every slab even if each of its faces moves in by `inset`.
    fn meets_slabs(&self, cube: VoxelBox, inset: f64) -> bool {
        let centre = (cube.low + cube.high).as_dvec3() / 2.0;
        let half = f64::from(cube.high.x - cube.low.x) / 2.0 - inset;
        self.slabs.iter().all(|slab| {
            let reach = half * slab.normal.abs().element_sum() - ROUNDING;
            let level = centre.dot(slab.normal);
            level + reach > slab.low && level - reach < slab.high
        })
    }
}
