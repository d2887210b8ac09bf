//! Boxes of whole voxels.

use glam::{DVec3, IVec3};

/// The cells from `low` up to but not including `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct VoxelBox {
    pub low: IVec3,
    pub high: IVec3,
}

impl VoxelBox {
    #[inline(always)]
    pub fn cube(low: IVec3, side: i32) -> Self {
        Self { low, high: low + side }
    }

    /// The cells below `size` whose insides the box from `low` to `high` overlaps.
    #[inline(always)]
    pub fn covering(low: DVec3, high: DVec3, size: IVec3) -> Self {
        // Casts round towards zero, and unlike `floor` are one instruction on every CPU.
        let (low, high) = (low.as_ivec3(), high.min(size.as_dvec3()));
        let whole = high.as_ivec3();
        let high = whole + IVec3::from(whole.as_dvec3().cmplt(high));
        Self { low: low.max(IVec3::ZERO), high }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.low.cmpge(self.high).any()
    }

    #[inline(always)]
    pub fn contains(self, cell: IVec3) -> bool {
        (self.low.cmple(cell) & cell.cmplt(self.high)).all()
    }

    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The cubes of `2^shift` cells to a side that the box reaches into.
    #[inline(always)]
    pub fn coarsened(self, shift: i32) -> Self {
        Self { low: self.low >> shift, high: ((self.high - 1) >> shift) + 1 }
    }

    /// The cells of the box, x fastest.
    pub fn cells(self) -> impl Iterator<Item = IVec3> {
        let Self { low, high } = self;
        (low.z..high.z).flat_map(move |z| {
            (low.y..high.y).flat_map(move |y| (low.x..high.x).map(move |x| IVec3::new(x, y, z)))
        })
    }
}

/// The index of `cell` in an array of `size` cells, x fastest.
#[inline(always)]
pub(super) fn index_of(cell: IVec3, size: IVec3) -> usize {
    ((cell.z * size.y + cell.y) * size.x + cell.x) as usize
}
