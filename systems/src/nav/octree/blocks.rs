//! The nodes of the octree. Each word holds two levels, 4 x 4 x 4 children, so that one mask tests
//! a box against all of them: a block of 16³ voxels has 64 bricks, and a brick has 64 voxels.

use glam::IVec3;

use super::voxel_box::VoxelBox;
use crate::math::set_bits;

/// A block is `1 << BLOCK_SHIFT` voxels to a side.
pub(super) const BLOCK_SHIFT: i32 = 4;
pub(super) const BLOCK_SIDE: i32 = 1 << BLOCK_SHIFT;
pub(super) const BRICK_SIDE: i32 = 4;

/// A block with some solid voxel.
#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    /// The bricks that are solid throughout.
    full: u64,
    /// The bricks that are partly solid.
    mixed: u64,
    /// The solid voxels of each mixed brick.
    bricks: Vec<u64>,
}

impl Block {
    pub const FULL: Self = Self { full: u64::MAX, mixed: 0, bricks: Vec::new() };

    pub fn is_full(&self) -> bool {
        self.full == u64::MAX
    }

    /// Makes `voxels` of the brick at `child` solid, and returns whether that took a new word of
    /// memory.
    pub fn fill(&mut self, child: IVec3, voxels: u64) -> bool {
        let bit = bit_of(child);
        if self.full & bit != 0 {
            return false;
        }
        let (rank, is_new) = (self.rank(bit), self.mixed & bit == 0);
        if is_new {
            self.bricks.insert(rank, 0);
            self.mixed |= bit;
        }
        self.bricks[rank] |= voxels;
        if self.bricks[rank] == u64::MAX {
            self.bricks.remove(rank);
            (self.mixed, self.full) = (self.mixed ^ bit, self.full | bit);
            return false;
        }
        is_new
    }

    /// Makes a `range` of its voxels solid, and returns the number of new words that this took.
    pub fn fill_box(&mut self, range: VoxelBox) -> usize {
        let fill = |child: IVec3| {
            let origin = child * BRICK_SIDE;
            let local = VoxelBox { low: range.low - origin, high: range.high - origin };
            usize::from(self.fill(child, mask_of(local)))
        };
        range.coarsened(2).cells().map(fill).sum()
    }

    /// As [`super::Octree::any_solid`], for this block at `origin`.
    #[inline(always)]
    pub fn any_solid(
        &self,
        origin: IVec3,
        range: VoxelBox,
        enters: &impl Fn(VoxelBox) -> bool,
        stops: &mut impl FnMut(VoxelBox) -> bool,
    ) -> bool {
        if self.is_full() {
            return stops(VoxelBox::cube(origin, BLOCK_SIDE));
        }
        let local = VoxelBox { low: range.low - origin, high: range.high - origin };
        for child in set_bits(mask_of(local.coarsened(2)) & (self.full | self.mixed)) {
            let brick = VoxelBox::cube(origin + child_at(child) * BRICK_SIDE, BRICK_SIDE);
            if self.full >> child & 1 == 1 {
                if stops(brick) {
                    return true;
                }
            } else if enters(brick) {
                let local = VoxelBox { low: range.low - brick.low, high: range.high - brick.low };
                let voxels = self.bricks[self.rank(1 << child)] & mask_of(local);
                if set_bits(voxels).any(|at| stops(VoxelBox::cube(brick.low + child_at(at), 1))) {
                    return true;
                }
            }
        }
        false
    }

    #[inline(always)]
    fn rank(&self, bit: u64) -> usize {
        (self.mixed & (bit - 1)).count_ones() as usize
    }
}

#[inline(always)]
pub(super) fn bit_of(child: IVec3) -> u64 {
    1 << (child.x + 4 * child.y + 16 * child.z)
}

#[inline(always)]
fn child_at(position: usize) -> IVec3 {
    let position = position as i32;
    IVec3::new(position & 3, position >> 2 & 3, position >> 4)
}

/// The children of a node that lie in `range`, which may reach beyond it.
#[inline(always)]
fn mask_of(range: VoxelBox) -> u64 {
    const X: u64 = 0x1111_1111_1111_1111;
    const Y: u64 = 0x0001_0001_0001_0001;
    // For each axis, the children whose coordinate is below the index.
    const BELOW: [[u64; 5]; 3] = [
        [0, X, X * 3, X * 7, u64::MAX],
        [0, Y * 0xF, Y * 0xFF, Y * 0xFFF, u64::MAX],
        [0, 0xFFFF, 0xFFFF_FFFF, 0xFFFF_FFFF_FFFF, u64::MAX],
    ];
    let along = |axis: usize, low: i32, high: i32| {
        BELOW[axis][high.clamp(0, 4) as usize] & !BELOW[axis][low.clamp(0, 4) as usize]
    };
    let VoxelBox { low, high } = range;
    along(0, low.x, high.x) & along(1, low.y, high.y) & along(2, low.z, high.z)
}
