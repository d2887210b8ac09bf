//! Navigation meshes: convex polygons with areas, heights, off-mesh links and obstacles.

mod corner_offset;
mod cut;
mod dead_ends;
mod detail_mesh;
mod funnel;
mod gaps;
mod index;
mod islands;
mod lattice;
mod path;
mod poly_mesh;
mod search;
mod traversal;

use std::sync::{Arc, OnceLock};

use glam::{DVec2, Vec2, Vec3};

pub use detail_mesh::DetailMesh;
pub use lattice::Lattice;
pub(super) use path::{StraightenOptions, Straightener};
pub(super) use poly_mesh::{Location, PolyMesh};
pub(super) use search::{Destination, MeshGraph, UniformMeshGraph};

use super::polygons::{Polygons, WALL};
use super::{Area, Region};
use crate::math::geometry::{bounds, edges};

/// Metres within which a point counts as lying on a line.
const EPSILON: f64 = 1e-6;
/// The widest body, in metres, that each tier of [`PolyMesh`] serves. A lower tier has fewer cuts,
/// so small bodies search few polygons.
const TIER_WIDTHS: [f64; 5] = [0.0, 2.0, 8.0, 32.0, 256.0];
/// The polygons of a subdivided mesh are at most this many metres wide, or this share of the map's
/// side if that is more.
const SUBDIVISION: (f64, f64) = (2.0, 0.01);
/// Metres that a body keeps from the boundary of a mesh that is already eroded for it.
const MIN_CLEARANCE: f32 = 0.03;
/// A body passes a gap that is this share of its width, so that rounding cannot shut an exact fit.
const FIT_RATIO: f32 = 0.998;

/// The number of newest obstacles that are left out of the cached meshes with old obstacles.
const RECENT_OBSTACLES: usize = 16;

/// A short list of polygons, which is usually on the stack.
type PolygonList = smallvec::SmallVec<[u32; 32]>;
/// A mesh for each of [`TIER_WIDTHS`], first whole and then subdivided. Each is cut when it is
/// first needed.
type PolyMeshes = [[OnceLock<Box<PolyMesh>>; TIER_WIDTHS.len()]; 2];

/// A one-way connection between two points of a mesh that does not go over its ground, such as a
/// jump or a ladder.
#[derive(Clone, Copy, Debug)]
pub struct OffMeshLink {
    /// The start, on the mesh.
    pub from: Vec3,
    /// The end, on the mesh.
    pub to: Vec3,
    /// The widest body that may take the link, in metres.
    pub width: f32,
    /// The area whose cost the link's length is charged at.
    pub area: Area,
    /// The caller's id for the link.
    pub name: u32,
}

/// A navigation mesh that serves bodies of all sizes.
///
/// It keeps the original polygons and a list of obstacles. Queries run on a `PolyMesh`: a copy that
/// is cut for a range of body widths and has the obstacles carved out. Each copy is made when it is
/// first needed.
#[derive(Clone, Debug)]
pub struct NavMesh {
    original: Arc<PolyMesh>,
    /// The cut meshes without obstacles. `carved` has them with all obstacles.
    base: Arc<PolyMeshes>,
    carved: PolyMeshes,
    /// The cut meshes with only the oldest obstacles, so that those need not be carved again
    /// whenever a door opens.
    with_old_obstacles: Arc<PolyMeshes>,
    old_obstacle_count: usize,
    obstacles: Vec<Arc<Region>>,
    bounds: (Vec3, Vec3),
    /// Whether the original polygons are the cells of a lattice.
    is_lattice: bool,
    /// Present once a painted area has cut the original polygons.
    painting: Option<Arc<Painting>>,
}

/// The polygons before any area cut them, and the areas that have been painted since, in order.
#[derive(Clone, Debug)]
struct Painting {
    unpainted: Arc<PolyMesh>,
    patches: Vec<(Region, Area)>,
}

/// What a [`NavMesh`] was made from. To paint the patches on a new mesh of these polygons gives an equal mesh.
#[derive(Clone, Copy, Debug)]
pub struct MeshGeometry<'a> {
    /// The polygons, without the cuts that patches and obstacles make.
    pub polygons: &'a Polygons,
    /// The area of each polygon.
    pub areas: &'a [Area],
    /// The areas that were painted over those, in order.
    pub patches: &'a [(Region, Area)],
    /// The heights, unless the mesh is flat.
    pub detail: Option<&'a DetailMesh>,
}

impl NavMesh {
    /// A mesh of at least one polygon, all of area 0. Without a `detail` mesh it is flat.
    pub fn new(polygons: Polygons, detail: Option<DetailMesh>) -> Self {
        let areas = vec![0; polygons.len() as usize];
        Self::with_areas(polygons, areas, detail)
    }

    /// As [`Self::new`], with an area for each polygon.
    pub fn with_areas(polygons: Polygons, areas: Vec<Area>, detail: Option<DetailMesh>) -> Self {
        Self::of_poly_mesh(PolyMesh::new(polygons, areas, detail), false)
    }

    fn of_poly_mesh(poly_mesh: PolyMesh, is_lattice: bool) -> Self {
        let corners =
            (0..poly_mesh.polygons.len()).flat_map(|polygon| poly_mesh.polygons.corners(polygon));
        let (low, high) = bounds(corners.map(|corner| corner.point));
        let (bottom, top) = poly_mesh.detail.as_ref().map_or((0.0, 0.0), |detail| detail.heights());
        Self {
            original: Arc::new(poly_mesh),
            base: Arc::default(),
            carved: PolyMeshes::default(),
            with_old_obstacles: Arc::default(),
            old_obstacle_count: 0,
            obstacles: Vec::new(),
            bounds: (low.as_vec2().extend(bottom), high.as_vec2().extend(top)),
            is_lattice,
            painting: None,
        }
    }

    pub(super) fn bounds(&self) -> (Vec3, Vec3) {
        self.bounds
    }

    pub(super) fn detail(&self) -> Option<&DetailMesh> {
        self.original.detail.as_deref()
    }

    pub(super) fn links(&self) -> &[OffMeshLink] {
        &self.original.links
    }

    /// Whether paths can go from cell to cell: nothing has cut the cells of a lattice.
    pub(super) fn has_cells(&self) -> bool {
        self.is_lattice && self.obstacles.is_empty() && self.original.links.is_empty()
    }

    /// The walls, without those of obstacles.
    pub(super) fn boundary_walls(&self) -> Vec<[Vec2; 2]> {
        let polygons = &self.original.polygons;
        let all = (0..polygons.len()).flat_map(|polygon| edges(polygons.corners(polygon)));
        let walls = all.filter(|(from, _)| from.neighbour == WALL);
        let walls = walls.map(|(from, to)| [from.point.as_vec2(), to.point.as_vec2()]);
        walls.filter(|[from, to]| from != to).collect()
    }

    /// How far from the mesh's walls a body's centre keeps.
    #[inline]
    pub(super) fn clearance(&self, radius: f32) -> f32 {
        self.detail()
            .map_or(radius, |detail| (radius - detail.erosion).max(radius.min(MIN_CLEARANCE)))
    }

    /// The narrowest gap that a body passes.
    #[inline]
    pub(super) fn width(&self, radius: f32) -> f32 {
        2.0 * FIT_RATIO * self.clearance(radius)
    }

    /// The mesh with its obstacles carved out, and no other cuts.
    #[inline]
    pub(super) fn current(&self) -> &PolyMesh {
        if self.obstacles.is_empty() { &self.original } else { self.poly_mesh(0.0, false) }
    }

    /// The mesh without its obstacles.
    pub(super) fn original(&self) -> &PolyMesh {
        &self.original
    }

    /// The index in [`TIER_WIDTHS`] of the tier that serves a body of `width`.
    #[inline]
    pub(super) fn tier(width: f32) -> usize {
        TIER_WIDTHS[..TIER_WIDTHS.len() - 1]
            .iter()
            .filter(|&&widest| widest < f64::from(width))
            .count()
    }

    /// The mesh to search for a body of `width`. A `subdivided` mesh has only small polygons, so
    /// that a path can bend toward cheap ground and away from costly ground.
    #[inline]
    pub(super) fn poly_mesh(&self, width: f32, subdivided: bool) -> &PolyMesh {
        let (kind, tier) = (usize::from(subdivided), Self::tier(width));
        let base = match (kind, tier) {
            (0, 0) => &*self.original,
            _ => self.base[kind][tier].get_or_init(|| self.cut(TIER_WIDTHS[tier], subdivided)),
        };
        if self.obstacles.is_empty() {
            return base;
        }
        let with = |poly_mesh: &PolyMesh, obstacles: &[Arc<Region>]| {
            let mut poly_mesh = Box::new(poly_mesh.clone());
            obstacles.iter().for_each(|obstacle| carve(&mut poly_mesh, obstacle));
            poly_mesh
        };
        self.carved[kind][tier].get_or_init(|| {
            match self.obstacles.split_at(self.old_obstacle_count) {
                ([], newer) => with(base, newer),
                (older, newer) => with(
                    self.with_old_obstacles[kind][tier].get_or_init(|| with(base, older)),
                    newer,
                ),
            }
        })
    }

    fn cut(&self, max_gap_width: f64, subdivided: bool) -> Box<PolyMesh> {
        let mut poly_mesh = Box::new(PolyMesh { max_gap_width, ..(*self.original).clone() });
        if max_gap_width > 0.0 {
            poly_mesh.measure_gaps((0..poly_mesh.polygons.len()).collect());
        }
        if subdivided {
            let side = (self.bounds.1 - self.bounds.0).truncate().max_element();
            poly_mesh.subdivide(SUBDIVISION.0.max(f64::from(side) * SUBDIVISION.1));
        }
        poly_mesh
    }

    fn edit_original(&mut self) -> &mut PolyMesh {
        (self.base, self.with_old_obstacles, self.carved) = Default::default();
        let poly_mesh = Arc::make_mut(&mut self.original);
        poly_mesh.connectivity.take();
        poly_mesh
    }

    pub(super) fn geometry(&self) -> MeshGeometry<'_> {
        let (mesh, patches) = match self.painting.as_deref() {
            Some(Painting { unpainted, patches }) => (unpainted, &patches[..]),
            None => (&self.original, &[][..]),
        };
        MeshGeometry {
            polygons: &mesh.polygons,
            areas: &mesh.areas,
            patches,
            detail: self.detail(),
        }
    }

    pub(super) fn paint(&mut self, region: &Region, area: Area) {
        if !self.is_lattice {
            let first = || Painting { unpainted: Arc::clone(&self.original), patches: Vec::new() };
            let painting = self.painting.get_or_insert_with(|| Arc::new(first()));
            Arc::make_mut(painting).patches.push((region.clone(), area));
        }
        let (is_lattice, poly_mesh) = (self.is_lattice, self.edit_original());
        let inside = if is_lattice {
            let (low, high) = region.bounds();
            let mut cells = poly_mesh.index.in_box(low.as_dvec2(), high.as_dvec2());
            cells.retain(|&cell| region.contains(poly_mesh.centre(cell).as_vec2()));
            cells
        } else {
            region
                .pieces
                .iter()
                .flat_map(|piece| poly_mesh.cut_inside(piece, region.heights))
                .collect()
        };
        inside.into_iter().for_each(|polygon| poly_mesh.areas[polygon as usize] = area);
    }

    pub(super) fn add_link(&mut self, link: OffMeshLink) {
        Arc::make_mut(&mut self.edit_original().links).push(link);
    }

    pub(super) fn add_obstacle(&mut self, obstacle: &Arc<Region>) {
        self.obstacles.push(obstacle.clone());
        let poly_meshes = self.carved.as_flattened_mut().iter_mut().filter_map(OnceLock::get_mut);
        poly_meshes.for_each(|poly_mesh| carve(poly_mesh, obstacle));
    }

    /// Cuts are not undone: the other obstacles are carved anew when the mesh is next used.
    pub(super) fn remove_obstacle(&mut self, index: usize) {
        let is_old = index < self.old_obstacle_count;
        self.obstacles.remove(index);
        if is_old || self.obstacles.len() > self.old_obstacle_count + 3 * RECENT_OBSTACLES {
            (self.with_old_obstacles, self.old_obstacle_count) =
                (Arc::default(), self.obstacles.len().saturating_sub(RECENT_OBSTACLES));
        }
        self.carved = PolyMeshes::default();
    }
}

fn carve(poly_mesh: &mut PolyMesh, obstacle: &Region) {
    let (erosion, headroom) =
        poly_mesh.detail.as_ref().map_or((0.0, 0.0), |on| (on.erosion, on.headroom));
    // The obstacle blocks every floor that it leaves less than the headroom above.
    let heights = [obstacle.heights[0] - 0.9 * headroom, obstacle.heights[1]];
    for piece in obstacle.inflated(f64::from(erosion)) {
        let inside = poly_mesh.cut_inside(&piece, heights);
        poly_mesh.remove(&inside);
    }
    if poly_mesh.max_gap_width > 0.0 {
        let ((low, high), reach) =
            (obstacle.bounds(), DVec2::splat(poly_mesh.max_gap_width + 2.0 * f64::from(erosion)));
        let around = poly_mesh.index.in_box(low.as_dvec2() - reach, high.as_dvec2() + reach);
        poly_mesh.measure_gaps(around);
    }
}
