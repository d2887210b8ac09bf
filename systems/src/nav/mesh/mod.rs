//! Navigation meshes: convex polygons with areas, heights, off-mesh links and obstacles.

mod carve;
mod corner_offset;
mod cut;
mod dead_ends;
mod detail_mesh;
mod edits;
mod face;
mod funnel;
mod gaps;
mod graft;
mod index;
mod indexed;
mod islands;
mod lattice;
mod links;
mod path;
mod poly_mesh;
mod refraction;
mod search;
mod sheets;
mod tile_graph;
mod tile_nodes;
mod tiles;
mod traversal;

use std::sync::{Arc, OnceLock};

use glam::{DVec2, Vec2, Vec3};

pub use detail_mesh::DetailMesh;
pub(super) use edits::MeshHistory;
pub(super) use indexed::{MeshTiles, NodePath};
pub use lattice::Lattice;
pub use links::{LinkRules, OffMeshLink};
pub(super) use path::Straightener;
pub(super) use poly_mesh::{Location, PolyMesh};
pub(super) use search::{Destination, MeshGraph, UniformMeshGraph};
pub(super) use tile_graph::TileGraph;

use carve::Overlay;

use super::index::{Landmarks, MAX_PREPARED_TILES, MIN_LANDMARK_TILES, Tiling};

use super::polygons::{Polygons, WALL};

use super::{Area, PathQuery, Region};
use crate::math::geometry::edges;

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

/// A short list of polygons, which is usually on the stack.
type PolygonList = smallvec::SmallVec<[u32; 32]>;
/// A mesh for each of [`TIER_WIDTHS`], first whole and then subdivided. Each is cut when it is
/// first needed.
type PolyMeshes = [OnceLock<Box<PolyMesh>>; 2 * TIER_WIDTHS.len()];

/// A navigation mesh that serves bodies of all sizes.
///
/// It keeps the original polygons, and lists of links, patches and obstacles. Queries run on a `PolyMesh`: a copy that
/// is cut for a range of body widths and has those put in. Each copy is made when it is first needed.
#[derive(Clone, Debug)]
pub struct NavMesh {
    original: Arc<PolyMesh>,
    /// The original cut along the borders of tiles, and that subdivided.
    diced: Arc<[OnceLock<PolyMesh>; 2]>,
    /// Those with their gaps measured. `carved` has them with links and the overlay, once there has been an edit.
    base: Arc<PolyMeshes>,
    carved: Option<Box<PolyMeshes>>,
    /// A bit for each carved mesh that edits mend. They drop the others.
    kept: u16,
    pub(super) overlay: Overlay,
    bounds: (Vec3, Vec3),
    /// Whether the ground has changed. The original is then diced itself, and landmarks no longer hold.
    is_reshaped: bool,
    /// The areas that have been painted, in order, unless the mesh is a lattice or is flat and reshaped.
    painted: Arc<Vec<(Region, Area)>>,
    /// The original before those cut it, until it is reshaped.
    unpainted: Option<Arc<PolyMesh>>,
}

/// What a [`NavMesh`] was made from. To paint the patches on a new mesh of these polygons gives an equal mesh.
#[derive(Clone, Copy, Debug)]
pub struct MeshGeometry<'a> {
    /// The polygons, without the cuts that patches and obstacles make. Some may have been removed.
    pub polygons: &'a Polygons,
    /// The area of each polygon.
    pub areas: &'a [Area],
    /// For each polygon, the number of its triangles in the detail mesh.
    pub sources: &'a [u32],
    /// The areas that were painted over those, in order.
    pub patches: &'a [(Region, Area)],
    /// The heights, unless the mesh is flat.
    pub detail: Option<&'a DetailMesh>,
}

impl NavMesh {
    /// A mesh whose polygons are all of area 0. Without a `detail` mesh it is flat.
    pub fn new(polygons: Polygons, detail: Option<DetailMesh>) -> Self {
        let areas = vec![0; polygons.len() as usize];
        Self::with_areas(polygons, areas, detail)
    }

    /// As [`Self::new`], with an area for each polygon.
    pub fn with_areas(polygons: Polygons, areas: Vec<Area>, detail: Option<DetailMesh>) -> Self {
        Self::of_poly_mesh(PolyMesh::new(polygons, areas, detail))
    }

    fn of_poly_mesh(mut poly_mesh: PolyMesh) -> Self {
        poly_mesh.lay_out(poly_mesh.layout.tiling);
        let bounds = poly_mesh.bounds();
        Self {
            original: Arc::new(poly_mesh),
            base: Arc::default(),
            diced: Arc::default(),
            carved: None,
            kept: 0,
            overlay: Overlay::new(bounds),
            bounds,
            is_reshaped: false,
            painted: Arc::default(),
            unpainted: None,
        }
    }

    /// A new mesh, with bounds that hold a box too. One without polygons needs that.
    pub fn spanning(mut self, low: Vec3, high: Vec3) -> Self {
        self.bounds = (self.bounds.0.min(low), self.bounds.1.max(high));
        Self { overlay: Overlay::new(self.bounds), ..self }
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

    /// That of its cells, if it is a lattice.
    pub(super) fn cell_size(&self) -> Option<f32> {
        self.original.lattice.map(|cells| cells.cell_size)
    }

    /// Whether it has no links, patches or obstacles.
    #[inline]
    fn is_bare(&self) -> bool {
        self.overlay.obstacles.is_empty()
            && self.overlay.patches.index.is_empty()
            && self.links().is_empty()
    }

    /// Whether paths can go from cell to cell: nothing has cut the cells of a lattice.
    pub(super) fn has_cells(&self) -> bool {
        self.original.lattice.is_some() && !self.is_reshaped && self.is_bare()
    }

    /// The walls, without those of obstacles: all, or at least those in a box.
    pub(super) fn boundary_walls(&self, within: Option<(Vec2, Vec2)>) -> Vec<[Vec2; 2]> {
        let polygons = &self.original.polygons;
        let listed = match within {
            Some((low, high)) => self.original.index.in_box(low.as_dvec2(), high.as_dvec2()),
            None => polygons.present().collect(),
        };
        let all = listed.into_iter().flat_map(|polygon| edges(polygons.corners(polygon)));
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

    /// The mesh with its obstacles carved out, and no gaps measured.
    #[inline]
    pub(super) fn current(&self) -> &PolyMesh {
        let is_original =
            self.overlay.obstacles.is_empty() && self.overlay.patches.index.is_empty();
        if is_original { &self.original } else { self.poly_mesh(0.0, false) }
    }

    /// A mesh that has the present areas, and may lack the ground under obstacles.
    #[inline]
    pub(super) fn with_patches(&self) -> &PolyMesh {
        if self.overlay.patches.index.is_empty() { &self.original } else { self.current() }
    }

    /// The mesh without its obstacles and patches.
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
        self.variant(Self::variant_for(width, subdivided))
    }

    /// The index among the cut meshes of the one that [`Self::poly_mesh`] gives.
    #[inline]
    pub(super) fn variant_for(width: f32, subdivided: bool) -> usize {
        usize::from(subdivided) * TIER_WIDTHS.len() + Self::tier(width)
    }

    #[inline]
    fn variant(&self, variant: usize) -> &PolyMesh {
        let Some(carved) = &self.carved else { return self.without_obstacles(variant) };
        carved[variant].get_or_init(|| {
            let (mut poly_mesh, tiles) = self.with_links(variant);
            for patch in self.overlay.patches.index.iter() {
                poly_mesh.paint(&patch.region, patch.area, poly_mesh.near_region(&patch.region));
            }
            self.overlay.obstacles.iter().for_each(|obstacle| poly_mesh.carve(obstacle));
            poly_mesh.survey_changes(&tiles);
            poly_mesh
        })
    }

    /// A copy of a mesh without the overlay, to which the links are added, and the tiles to survey for those.
    fn with_links(&self, variant: usize) -> (Box<PolyMesh>, Vec<u32>) {
        let (mut poly_mesh, none) =
            (Box::new(self.without_obstacles(variant).clone()), Overlay::new(self.bounds));
        let links = self.links().iter().zip(0..);
        let tiles = links
            .flat_map(|(&link, number)| poly_mesh.set_link(number, link, &none.obstacles))
            .collect();
        (poly_mesh, tiles)
    }

    #[inline]
    fn without_obstacles(&self, variant: usize) -> &PolyMesh {
        self.base[variant].get_or_init(|| {
            let mut poly_mesh = Box::new(self.diced(variant).clone());
            (poly_mesh.max_gap_width, poly_mesh.landmarks) =
                (TIER_WIDTHS[variant % TIER_WIDTHS.len()], Arc::default());
            (poly_mesh.links, poly_mesh.obstacles_on_links) = Default::default();
            // Every number stands for a root here, also that of a polygon which is gone.
            poly_mesh.polygons.forget_spare_numbers();
            if poly_mesh.max_gap_width > 0.0 {
                poly_mesh.measure_gaps(
                    (0..poly_mesh.polygons.len()).collect(),
                    (DVec2::MIN, DVec2::MAX),
                );
            }
            poly_mesh.survey_all();
            poly_mesh
        })
    }

    fn diced(&self, variant: usize) -> &PolyMesh {
        let is_subdivided = variant >= TIER_WIDTHS.len();
        if self.is_reshaped && !is_subdivided {
            return &self.original;
        }
        self.diced[usize::from(is_subdivided)].get_or_init(|| {
            let (low, high) =
                (self.bounds.0.truncate().as_dvec2(), self.bounds.1.truncate().as_dvec2());
            let tiling = if self.is_reshaped {
                self.tiling()
            } else {
                self.original.choose_tiling((low, high))
            };
            let mut poly_mesh = (*self.original).clone();
            let most = SUBDIVISION.0.max(
                f64::from((self.bounds.1 - self.bounds.0).truncate().max_element()) * SUBDIVISION.1,
            );
            poly_mesh.dice(
                tiling.origin,
                if is_subdivided { tiling.side / (tiling.side / most).ceil() } else { tiling.side },
            );
            poly_mesh.lay_out(tiling);
            poly_mesh
        })
    }

    /// The island at `place` for a body of `radius`, if there were neither obstacles nor links.
    pub(super) fn bare_island(&self, place: Vec3, radius: f32) -> Option<u32> {
        let bare = self.without_obstacles(Self::tier(self.width(radius)));
        Some(bare.island(bare.locate(place)?.polygon, self.width(radius)))
    }

    /// The tiles of the index.
    pub(super) fn tiling(&self) -> Tiling {
        self.diced(0).layout.tiling
    }

    /// The tiles as `query` sees them.
    #[inline]
    pub(super) fn tiles<'a>(&'a self, query: &PathQuery<'a>) -> MeshTiles<'a> {
        let (width, costs) = (self.width(query.radius), query.costs.areas);
        let poly_mesh = self.poly_mesh(width, false);
        let tiles =
            MeshTiles { poly_mesh, width, costs, set: query.set, influence: None, landmarks: None };
        // A point's costs are a lower bound for any body's. Links may make costs differ by direction.
        let make = || {
            let poly_mesh = self.without_obstacles(Self::tier(width));
            Landmarks::new(&MeshTiles { poly_mesh, width: 0.0, costs: costs.surveyed(), ..tiles })
        };
        let key = costs.key().filter(|_| {
            self.links().is_empty()
                && !self.is_reshaped
                && (MIN_LANDMARK_TILES..=MAX_PREPARED_TILES).contains(&poly_mesh.tiles.len())
        });
        let landmarks = key.and_then(|key| poly_mesh.landmarks.get(key, make).as_ref());
        MeshTiles {
            influence: query.costs.extra_cost,
            landmarks: landmarks
                .map(|landmarks| (landmarks, self.overlay.patches.least_share(costs))),
            ..tiles
        }
    }

    pub(super) fn geometry(&self) -> MeshGeometry<'_> {
        let (mesh, patches) =
            (self.unpainted.as_ref().unwrap_or(&self.original), &self.painted[..]);
        MeshGeometry {
            polygons: &mesh.polygons,
            areas: &mesh.areas,
            sources: &mesh.sources,
            patches,
            detail: self.detail(),
        }
    }
}
