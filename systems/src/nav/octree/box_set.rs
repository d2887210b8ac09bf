//! Finds where a cube of voxels fits, as a few large boxes in each chunk of space.

use glam::IVec3;

use super::Octree;
use super::voxel_box::{VoxelBox, index_of};

/// A chunk is `1 << CHUNK_SHIFT` cells to a side, so that a row is one `u32`.
pub(super) const CHUNK_SHIFT: i32 = 5;
pub(super) const CHUNK_SIDE: i32 = 1 << CHUNK_SHIFT;

/// Boxes that do not overlap, each within one chunk.
#[derive(Clone, Debug)]
pub(super) struct BoxSet {
    pub counts: IVec3,
    pub boxes: Vec<VoxelBox>,
    /// The index of each chunk's first box, and then the number of boxes.
    firsts: Vec<u32>,
}

impl BoxSet {
    /// The voxels at which a cube of `side` voxels can have its low corner.
    pub fn free_corners(octree: &Octree, side: i32) -> Self {
        let counts = (octree.size + (CHUNK_SIDE - 1)) >> CHUNK_SHIFT;
        let all = VoxelBox { low: IVec3::ZERO, high: octree.size };
        let mut blocked = Self::merged(counts, |bits| {
            octree.visit_solids(bits.cube.intersection(all), |solid| bits.set(solid));
        });
        // Growing along one axis at a time keeps the work linear in the side.
        for axis in (0..3).filter(|_| side > 1) {
            let growth = IVec3::AXES[axis] * (side - 1);
            blocked = Self::merged(counts, |bits| {
                for solid in blocked.near(VoxelBox { high: bits.cube.high + growth, ..bits.cube }) {
                    let solid = blocked.boxes[solid as usize];
                    bits.set(VoxelBox { low: solid.low - growth, ..solid });
                }
            });
        }
        let in_bounds = VoxelBox { low: IVec3::ZERO, high: octree.extent.as_ivec3() - (side - 1) };
        Self::merged(counts, |bits| {
            bits.set(in_bounds);
            blocked.near(bits.cube).for_each(|solid| bits.clear(blocked.boxes[solid as usize]));
        })
    }

    /// The numbers of the boxes in every chunk that `range` reaches into.
    pub fn near(&self, range: VoxelBox) -> impl Iterator<Item = u32> {
        let all = VoxelBox { low: IVec3::ZERO, high: self.counts };
        range.coarsened(CHUNK_SHIFT).intersection(all).cells().flat_map(|chunk| self.within(chunk))
    }

    /// The box that holds `cell`.
    pub fn locate(&self, cell: IVec3) -> Option<u32> {
        let chunk = cell >> CHUNK_SHIFT;
        if !(VoxelBox { low: IVec3::ZERO, high: self.counts }).contains(chunk) {
            return None;
        }
        self.within(chunk).find(|&number| self.boxes[number as usize].contains(cell))
    }

    /// Calls `visit` once with each pair of boxes that share part of a face.
    pub fn visit_neighbours(&self, mut visit: impl FnMut(u32, u32)) {
        let mut by_level = vec![Vec::new(); CHUNK_SIDE as usize + 1];
        for chunk in (VoxelBox { low: IVec3::ZERO, high: self.counts }).cells() {
            let cube = VoxelBox::cube(chunk << CHUNK_SHIFT, CHUNK_SIDE);
            for (axis, step) in IVec3::AXES.into_iter().enumerate() {
                by_level.iter_mut().for_each(Vec::clear);
                for number in self.near(VoxelBox { high: cube.high + step, ..cube }) {
                    let level = self.boxes[number as usize].low[axis] - cube.low[axis];
                    if let Some(listed) = by_level.get_mut(level as usize) {
                        listed.push(number);
                    }
                }
                for number in self.within(chunk) {
                    let own = self.boxes[number as usize];
                    let grown = VoxelBox { high: own.high + step, ..own };
                    for &other in &by_level[(own.high[axis] - cube.low[axis]) as usize] {
                        if !grown.intersection(self.boxes[other as usize]).is_empty() {
                            visit(number, other);
                        }
                    }
                }
            }
        }
    }

    fn within(&self, chunk: IVec3) -> std::ops::Range<u32> {
        let index = index_of(chunk, self.counts);
        self.firsts[index]..self.firsts[index + 1]
    }

    /// Boxes that cover the cells which `paint` sets in each chunk.
    fn merged(counts: IVec3, mut paint: impl FnMut(&mut Bits)) -> Self {
        let mut chunks = Self { counts, boxes: Vec::new(), firsts: vec![0] };
        let mut bits = Bits { cube: VoxelBox::cube(IVec3::ZERO, 0), rows: [[0; 32]; 32] };
        for chunk in (VoxelBox { low: IVec3::ZERO, high: counts }).cells() {
            bits.cube = VoxelBox::cube(chunk << CHUNK_SHIFT, CHUNK_SIDE);
            paint(&mut bits);
            bits.drain_into(&mut chunks.boxes);
            chunks.firsts.push(chunks.boxes.len() as u32);
        }
        chunks
    }
}

/// One bit for each cell of a chunk.
struct Bits {
    cube: VoxelBox,
    /// The rows of bits, indexed by z and then y.
    rows: [[u32; 32]; 32],
}

impl Bits {
    fn set(&mut self, range: VoxelBox) {
        self.change(range, |row, mask| *row |= mask);
    }

    fn clear(&mut self, range: VoxelBox) {
        self.change(range, |row, mask| *row &= !mask);
    }

    #[inline(always)]
    fn change(&mut self, range: VoxelBox, change: impl Fn(&mut u32, u32)) {
        let range = range.intersection(self.cube);
        if range.is_empty() {
            return;
        }
        let (low, high) = (range.low - self.cube.low, range.high - self.cube.low);
        for layer in &mut self.rows[low.z as usize..high.z as usize] {
            let rows = &mut layer[low.y as usize..high.y as usize];
            rows.iter_mut().for_each(|row| change(row, run(low.x, high.x)));
        }
    }

    /// Removes boxes greedily from the top down, so that the air above uneven ground is one box.
    fn drain_into(&mut self, boxes: &mut Vec<VoxelBox>) {
        for top in (0..32).rev() {
            for y in 0..32 {
                while let row @ 1.. = self.rows[top][y] {
                    let x = row.trailing_zeros() as i32;
                    let end_x = x + (row >> x).trailing_ones() as i32;
                    let holds = |row: &u32| !row & run(x, end_x) == 0;
                    let end_y = y + self.rows[top][y..].iter().take_while(|row| holds(row)).count();
                    let below = self.rows[..top].iter().rev();
                    let depth = below.take_while(|layer| layer[y..end_y].iter().all(holds)).count();
                    let found = VoxelBox {
                        low: self.cube.low + IVec3::new(x, y as i32, (top - depth) as i32),
                        high: self.cube.low + IVec3::new(end_x, end_y as i32, top as i32 + 1),
                    };
                    self.clear(found);
                    boxes.push(found);
                }
            }
        }
    }
}

/// The bits from `low` up to but not including `high`.
fn run(low: i32, high: i32) -> u32 {
    ((1_u64 << high) - (1 << low)) as u32
}
