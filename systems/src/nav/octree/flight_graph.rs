//! The graph of free space for one size of body.
//!
//! A body of class k fits in a cube of k voxels. The positions of such cubes form a lattice with
//! the spacing of the voxels, and a body can fly from one position to another exactly if free
//! lattice points join them along the axes. The free points are merged into boxes, the *regions*,
//! so that a flat wall costs no more than open air.

use glam::{DVec3, IVec3, Vec3};

use super::Octree;
use super::box_set::BoxSet;
use super::voxel_box::VoxelBox;

/// Voxels by which a class's cube is wider than its widest body, so that rounding does no harm.
const SPARE_WIDTH: f64 = 1.0 / 32.0;
/// A size class that is wider than any octree.
const MAX_CLASS: u32 = 1 << 17;

/// Where bodies of one size class can fly: boxes of free space, their neighbours and their islands.
/// The graph is built for one state of an [`Octree`], and must be rebuilt when that changes.
#[derive(Clone, Debug)]
pub struct FlightGraph {
    /// The lattice point (0, 0, 0), and the spacing, in metres.
    origin: DVec3,
    voxel: f64,
    class: u32,
    regions: BoxSet,
    /// The index in `adjacency` of each region's first neighbour, and then the length of that list.
    first_neighbours: Vec<u32>,
    adjacency: Vec<u32>,
    islands: Vec<u32>,
}

impl FlightGraph {
    /// The size class of a body: the width in voxels of the narrowest gap that its paths go
    /// through.
    pub fn class_of(radius: f32, voxel: f32) -> u32 {
        let width = 2.0 * f64::from(radius) / f64::from(voxel);
        ((width + SPARE_WIDTH).ceil() as u32).clamp(1, MAX_CLASS)
    }

    /// Prepares the graph for all bodies in the class of `radius`.
    pub fn new(octree: &Octree, radius: f32) -> Self {
        let (class, voxel) = (Self::class_of(radius, octree.voxel()), f64::from(octree.voxel()));
        let regions = BoxSet::free_corners(octree, class as i32);
        let mut pairs = Vec::new();
        regions.visit_neighbours(|a, b| pairs.push((a, b)));
        // Counting up to each region's end and filling backwards leaves its beginning.
        let mut first_neighbours = vec![0; regions.boxes.len() + 1];
        let both_ways = || pairs.iter().flat_map(|&(a, b)| [(a as usize, b), (b as usize, a)]);
        both_ways().for_each(|(from, _)| first_neighbours[from] += 1);
        (1..first_neighbours.len()).for_each(|at| first_neighbours[at] += first_neighbours[at - 1]);
        let mut adjacency = vec![0; 2 * pairs.len()];
        for (from, to) in both_ways() {
            first_neighbours[from] -= 1;
            adjacency[first_neighbours[from] as usize] = to;
        }
        let origin = octree.bounds().0.as_dvec3() + f64::from(class) * voxel / 2.0;
        let mut flight_graph = Self {
            origin,
            voxel,
            class,
            regions,
            first_neighbours,
            adjacency,
            islands: Vec::new(),
        };
        flight_graph.islands = flight_graph.label_islands();
        flight_graph
    }

    /// The size class that the graph serves.
    pub fn class(&self) -> u32 {
        self.class
    }

    /// Whether a body with room at both points can fly between them. This takes no search.
    pub fn connects(&self, a: Vec3, b: Vec3) -> bool {
        self.entry_nodes(a, b).is_some()
    }

    /// Equal for points between which a body can fly; `None` where it has no room.
    pub fn island(&self, point: Vec3) -> Option<u32> {
        Some(self.islands[self.entry_node(point)?.0 as usize])
    }

    /// The point nearest to `goal`, to within a voxel, at which every body of the class has room
    /// and to which it can fly from `from`. `None` if `from` is not in the graph.
    pub fn nearest_reachable(&self, from: Vec3, goal: Vec3) -> Option<Vec3> {
        let island = self.islands[self.entry_node(from).filter(|_| goal.is_finite())?.0 as usize];
        let is_reached = |region: &u32| self.islands[*region as usize] == island;
        let wanted = self.to_lattice(goal);
        let limit = DVec3::splat(f64::from(MAX_CLASS));
        let near = wanted.clamp(-limit, limit);
        let around = VoxelBox { low: near.floor().as_ivec3(), high: near.ceil().as_ivec3() + 1 };
        if around.cells().all(|cell| self.regions.locate(cell).filter(is_reached).is_some()) {
            return Some(goal);
        }
        let mut reach = 4;
        loop {
            let range = VoxelBox { low: around.low - reach, high: around.high + reach };
            let points = self.regions.near(range).filter(is_reached).map(|region| {
                let (low, high) = self.region_bounds(region);
                near.clamp(low, high)
            });
            let squared = |point: &DVec3| point.distance_squared(near);
            match points.min_by(|a, b| squared(a).total_cmp(&squared(b))) {
                Some(best) if best.distance(near) <= f64::from(reach) => {
                    return Some(self.to_metres(best));
                }
                _ => reach *= 2,
            }
        }
    }

    pub(super) fn region_count(&self) -> usize {
        self.islands.len()
    }

    /// The lowest and the highest lattice point of a region. All between them is free.
    #[inline(always)]
    pub(super) fn region_bounds(&self, region: u32) -> (DVec3, DVec3) {
        let VoxelBox { low, high } = self.regions.boxes[region as usize];
        (low.as_dvec3(), (high - 1).as_dvec3())
    }

    #[inline(always)]
    pub(super) fn neighbours(&self, region: u32) -> &[u32] {
        let region = region as usize;
        &self.adjacency
            [self.first_neighbours[region] as usize..self.first_neighbours[region + 1] as usize]
    }

    pub(super) fn to_lattice(&self, point: Vec3) -> DVec3 {
        (point.as_dvec3() - self.origin) / self.voxel
    }

    pub(super) fn to_metres(&self, point: DVec3) -> Vec3 {
        (point * self.voxel + self.origin).as_vec3()
    }

    /// The regions and lattice points of two points, if both are on one island.
    pub(super) fn entry_nodes(&self, a: Vec3, b: Vec3) -> Option<[(u32, IVec3); 2]> {
        let (a, b) = (self.entry_node(a)?, self.entry_node(b)?);
        (self.islands[a.0 as usize] == self.islands[b.0 as usize]).then_some([a, b])
    }

    /// The region and lattice point at which a body at `point` joins the graph.
    ///
    /// A body wider than the next smaller cube overlaps every voxel of the nearest cube, so that
    /// cube is free. The narrowest bodies of the class need the choice between cubes that are about
    /// equally near.
    fn entry_node(&self, point: Vec3) -> Option<(u32, IVec3)> {
        let point = self.to_lattice(point);
        if !point.abs().cmplt(DVec3::splat(f64::from(MAX_CLASS))).all() {
            return None;
        }
        let rounded = |shift: f64| (point + (0.5 + shift)).floor().as_ivec3();
        let locate = |cell| Some((self.regions.locate(cell)?, cell));
        locate(rounded(0.0)).or_else(|| {
            let choice = VoxelBox { low: rounded(-SPARE_WIDTH), high: rounded(SPARE_WIDTH) + 1 };
            choice.cells().find_map(locate)
        })
    }

    fn label_islands(&self) -> Vec<u32> {
        const UNSET: u32 = u32::MAX;
        let mut islands = vec![UNSET; self.regions.boxes.len()];
        let mut open = Vec::new();
        for island in 0..islands.len() as u32 {
            open.push(island);
            while let Some(region) = open.pop() {
                if islands[region as usize] == UNSET {
                    islands[region as usize] = island;
                    open.extend(self.neighbours(region));
                }
            }
        }
        islands
    }
}
