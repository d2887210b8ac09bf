//! The octree itself: a grid of blocks, each either empty or shared between copies of the tree.

use std::sync::Arc;

use glam::{DVec3, IVec3, Vec3};

use super::blocks::{BLOCK_SHIFT, BLOCK_SIDE, BRICK_SIDE, Block, bit_of};
use super::solids::{Solid, VoxelShape};
use super::voxel_box::{VoxelBox, index_of};

/// The most voxels from the origin. Further out, an `f32` is too coarse to position a body within a
/// voxel.
const MAX_COORDINATE: f64 = 32_768.0;
const MAX_BLOCKS: i64 = 1 << 22;
/// The most words of 8 bytes for all blocks and bricks, and the words that a block takes without
/// bricks.
const MAX_WORDS: usize = 1 << 23;
const BLOCK_WORDS: usize = 8;

/// Records which voxels of a box of space are solid. Everything outside the box counts as solid. An
/// octree never changes: [`Self::with`] makes a copy with more solids.
#[derive(Clone, Debug)]
pub struct Octree {
    low: Vec3,
    high: Vec3,
    voxel: f32,
    voxels_per_metre: f64,
    /// The size of the bounds in voxels, and that rounded up.
    pub(super) extent: DVec3,
    pub(super) size: IVec3,
    /// Voxels by which rounding to `f32` may move a point, with a margin. Less overlap is a touch.
    pub(super) tolerance: f64,
    block_counts: IVec3,
    blocks: Vec<Option<Arc<Block>>>,
    full_block: Arc<Block>,
    words: usize,
}

impl Octree {
    /// The space from `low` to `high`, in cubes of `voxel` metres that begin at `low`.
    pub fn new(low: Vec3, high: Vec3, voxel: f32, solids: &[Solid]) -> Result<Self, &'static str> {
        if !(voxel.is_normal() && voxel > 0.0) {
            return Err("the voxel size must be a positive number");
        }
        if !(low.is_finite() && high.is_finite() && low.cmplt(high).all()) {
            return Err("the bounds must be finite, and the low corner below the high one");
        }
        let voxels_per_metre = 1.0 / f64::from(voxel);
        let farthest = f64::from(low.abs().max(high.abs()).max_element()) * voxels_per_metre;
        if farthest > MAX_COORDINATE {
            return Err("the bounds reach over 32,768 voxels from the origin; use larger voxels");
        }
        let mut octree = Self {
            low,
            high,
            voxel,
            voxels_per_metre,
            extent: DVec3::ZERO,
            size: IVec3::ZERO,
            tolerance: farthest.max(512.0) * 2.0 * f64::from(f32::EPSILON),
            block_counts: IVec3::ZERO,
            blocks: Vec::new(),
            full_block: Arc::new(Block::FULL),
            words: 0,
        };
        octree.extent = octree.snapped(octree.to_voxels(high));
        if octree.extent.min_element() < 1.0 {
            return Err("the bounds are thinner than a voxel");
        }
        octree.size = octree.extent.ceil().as_ivec3();
        octree.block_counts = (octree.size + (BLOCK_SIDE - 1)) >> BLOCK_SHIFT;
        let blocks: i64 = octree.block_counts.to_array().map(i64::from).iter().product();
        if blocks > MAX_BLOCKS {
            return Err("the bounds hold over 17 billion voxels; use larger voxels");
        }
        octree.blocks = vec![None; blocks as usize];
        octree.add(solids)
    }

    /// A copy with further solids. It shares every block of 16³ voxels that the new solids do not
    /// reach.
    pub fn with(&self, more: &[Solid]) -> Result<Self, &'static str> {
        self.clone().add(more)
    }

    /// The low and the high corner.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        (self.low, self.high)
    }

    /// The side of a voxel in metres.
    pub fn voxel(&self) -> f32 {
        self.voxel
    }

    #[inline(always)]
    pub(super) fn to_voxels(&self, point: Vec3) -> DVec3 {
        (point.as_dvec3() - self.low.as_dvec3()) * self.voxels_per_metre
    }

    #[inline(always)]
    pub(super) fn to_metres(&self, point: DVec3) -> Vec3 {
        (point * f64::from(self.voxel) + self.low.as_dvec3()).as_vec3()
    }

    /// A length in voxels; 0 for a length that is negative or NaN.
    #[inline(always)]
    pub(super) fn length_in_voxels(&self, metres: f32) -> f64 {
        if metres > 0.0 { f64::from(metres) * self.voxels_per_metre } else { 0.0 }
    }

    /// Snaps each coordinate that misses a voxel face only by rounding onto that face.
    pub(super) fn snapped(&self, point: DVec3) -> DVec3 {
        let whole = (point + 0.5).floor();
        DVec3::select((point - whole).abs().cmplt(DVec3::splat(self.tolerance)), whole, point)
    }

    /// Calls `stops` with solid cubes that cover the solid voxels in `range`, until `stops` returns
    /// true. The range must lie within the octree's size. Nodes for which `enters` is false may be
    /// skipped.
    #[inline(always)]
    pub(super) fn any_solid(
        &self,
        range: VoxelBox,
        enters: impl Fn(VoxelBox) -> bool,
        mut stops: impl FnMut(VoxelBox) -> bool,
    ) -> bool {
        if range.is_empty() {
            return false;
        }
        let VoxelBox { low, high } = range.coarsened(BLOCK_SHIFT);
        for z in low.z..high.z {
            for y in low.y..high.y {
                for x in low.x..high.x {
                    let root = IVec3::new(x, y, z);
                    if let Some(block) = &self.blocks[index_of(root, self.block_counts)]
                        && block.any_solid(root << BLOCK_SHIFT, range, &enters, &mut stops)
                    {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// Calls `visit` with solid cubes that cover the solid voxels in `range`.
    #[inline(always)]
    pub(super) fn visit_solids(&self, range: VoxelBox, mut visit: impl FnMut(VoxelBox)) {
        let go_on = |solid| {
            visit(solid);
            false
        };
        self.any_solid(range, |_| true, go_on);
    }

    /// The low and high corners of boxes that make up all that is solid.
    pub fn solid_boxes(&self) -> impl Iterator<Item = [Vec3; 2]> {
        let boxes = self.merged_solids(self.size).into_iter();
        boxes.map(|solid| [solid.low, solid.high].map(|at| self.to_metres(at.as_dvec3())))
    }

    /// As [`Self::solid_boxes`], but in voxels, and with the solid parts of blocks that reach past the bounds.
    pub fn solid_voxel_boxes(&self) -> Vec<[IVec3; 2]> {
        let boxes = self.merged_solids(self.block_counts << BLOCK_SHIFT);
        boxes.into_iter().map(|solid| [solid.low, solid.high]).collect()
    }

    /// Makes boxes solid, as [`Self::solid_voxel_boxes`] gives them.
    pub fn with_voxel_boxes(mut self, boxes: impl Iterator<Item = [IVec3; 2]>) -> Self {
        let all = VoxelBox { low: IVec3::ZERO, high: self.block_counts << BLOCK_SHIFT };
        let boxes = boxes.map(|[low, high]| VoxelBox { low, high }.intersection(all));
        for solid in boxes.filter(|solid| !solid.is_empty()) {
            for root in solid.coarsened(BLOCK_SHIFT).cells() {
                let origin = root << BLOCK_SHIFT;
                let part = solid.intersection(VoxelBox::cube(origin, BLOCK_SIDE));
                let block = &mut self.blocks[index_of(root, self.block_counts)];
                if part.high - part.low == IVec3::splat(BLOCK_SIDE) {
                    *block = Some(self.full_block.clone());
                    continue;
                }
                self.words += if block.is_none() { BLOCK_WORDS } else { 0 };
                let local = VoxelBox { low: part.low - origin, high: part.high - origin };
                self.words += Arc::make_mut(block.get_or_insert_default()).fill_box(local);
            }
        }
        self
    }

    /// Boxes that make up the solid voxels below `size`.
    fn merged_solids(&self, size: IVec3) -> Vec<VoxelBox> {
        let (all, mut boxes) = (VoxelBox { low: IVec3::ZERO, high: size }, Vec::new());
        self.visit_solids(all, |solid| boxes.push(solid.intersection(all)));
        for axis in [2, 0, 1] {
            let section = |solid: &VoxelBox| {
                [1, 2].map(|turn| (axis + turn) % 3).map(|side| (solid.low[side], solid.high[side]))
            };
            boxes.sort_unstable_by_key(|solid| (section(solid), solid.low[axis]));
            boxes.dedup_by(|next, last| {
                let joins = section(next) == section(last) && next.low[axis] == last.high[axis];
                last.high = if joins { next.high } else { last.high };
                joins
            });
        }
        boxes
    }

    fn add(mut self, solids: &[Solid]) -> Result<Self, &'static str> {
        for solid in solids {
            let shape = VoxelShape::new(solid, &self, self.block_counts << BLOCK_SHIFT)?;
            let VoxelBox { low, high } = shape.range;
            if !shape.range.is_empty() {
                // The smallest node that holds the whole shape.
                let differing = (low ^ (high - 1)).max_element() as u32;
                let side = ((differing + 1).next_power_of_two() as i32).max(BRICK_SIDE);
                self.fill(&shape, low & !(side - 1), side)?;
            }
        }
        Ok(self)
    }

    fn fill(&mut self, shape: &VoxelShape, low: IVec3, side: i32) -> Result<(), &'static str> {
        let cube = VoxelBox::cube(low, side);
        if !shape.overlaps(cube) {
            return Ok(());
        }
        let root = index_of(low >> BLOCK_SHIFT, self.block_counts);
        if side <= BLOCK_SIDE && self.blocks[root].as_ref().is_some_and(|block| block.is_full()) {
            return Ok(());
        }
        if side == BLOCK_SIDE && shape.fills(cube) {
            self.blocks[root] = Some(self.full_block.clone());
            return Ok(());
        }
        if side > BRICK_SIDE {
            let mut children = VoxelBox::cube(IVec3::ZERO, 2).cells();
            return children.try_for_each(|at| self.fill(shape, low + at * (side / 2), side / 2));
        }
        let voxels = if shape.fills(cube) {
            u64::MAX
        } else {
            let near = shape.range.intersection(cube).cells();
            near.filter(|&at| shape.overlaps(VoxelBox::cube(at, 1)))
                .map(|at| bit_of(at - low))
                .sum()
        };
        self.words += if self.blocks[root].is_none() { BLOCK_WORDS } else { 0 };
        let block = Arc::make_mut(self.blocks[root].get_or_insert_default());
        self.words += usize::from(block.fill((low / BRICK_SIDE) & 3, voxels));
        if self.words > MAX_WORDS {
            return Err("the surfaces of the solids take over 64 MB; use larger voxels");
        }
        Ok(())
    }
}
