//! Navigation meshes: convex polygons with areas, heights, off-mesh links and obstacles.

mod carve;
mod corner_offset;
mod cut;
mod dead_ends;
mod detail_mesh;
mod face;
mod funnel;
mod gaps;
mod index;
mod indexed;
mod islands;
mod lattice;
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
pub(super) use indexed::{MeshTiles, NodePath};
pub use lattice::Lattice;
pub(super) use path::Straightener;
pub(super) use poly_mesh::{Cuts, Location, PolyMesh};
pub(super) use search::{Destination, MeshGraph, UniformMeshGraph};

use super::index::{Landmarks, MAX_PREPARED_TILES, MIN_LANDMARK_TILES};
use super::polygons::{Polygons, WALL};
use super::region_index::RegionIndex;
use super::{Area, PathQuery, Region};
use crate::math::geometry::{bounds, edges};
use crate::math::set_bits;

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
    /// The original cut along the borders of tiles, and that subdivided.
    diced: Arc<[OnceLock<PolyMesh>; 2]>,
    /// Those with their gaps measured. `carved` has them with the obstacles, once there has been one.
    base: Arc<PolyMeshes>,
    carved: Option<Box<PolyMeshes>>,
    /// A bit for each carved mesh that edits mend. They drop the others.
    kept: u16,
    obstacles: RegionIndex,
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

    fn of_poly_mesh(mut poly_mesh: PolyMesh, is_lattice: bool) -> Self {
        poly_mesh.lay_out(poly_mesh.layout.tiling);
        let corners =
            (0..poly_mesh.polygons.len()).flat_map(|polygon| poly_mesh.polygons.corners(polygon));
        let (low, high) = bounds(corners.map(|corner| corner.point));
        let (bottom, top) = poly_mesh.detail.as_ref().map_or((0.0, 0.0), |detail| detail.heights());
        Self {
            original: Arc::new(poly_mesh),
            base: Arc::default(),
            diced: Arc::default(),
            carved: None,
            kept: 0,
            obstacles: RegionIndex::new(low.as_vec2(), high.as_vec2()),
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

    /// The mesh with its obstacles carved out, and no gaps measured.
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
            let mut poly_mesh = Box::new(self.without_obstacles(variant).clone());
            self.obstacles.iter().for_each(|obstacle| poly_mesh.carve(obstacle));
            poly_mesh.survey_changes();
            poly_mesh
        })
    }

    #[inline]
    fn without_obstacles(&self, variant: usize) -> &PolyMesh {
        self.base[variant].get_or_init(|| {
            let mut poly_mesh = Box::new(self.diced(variant).clone());
            (poly_mesh.max_gap_width, poly_mesh.landmarks) =
                (TIER_WIDTHS[variant % TIER_WIDTHS.len()], Arc::default());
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
        self.diced[usize::from(is_subdivided)].get_or_init(|| {
            let (mut poly_mesh, tiling) = ((*self.original).clone(), self.original.choose_tiling());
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

    /// The tiles as `query` sees them.
    #[inline]
    pub(super) fn tiles<'a>(&'a self, query: &PathQuery<'a>) -> MeshTiles<'a> {
        let width = self.width(query.radius);
        let poly_mesh = self.poly_mesh(width, false);
        let tiles = MeshTiles {
            poly_mesh,
            width,
            costs: query.costs.areas,
            set: query.set,
            landmarks: None,
        };
        // A point's costs are a lower bound for any body's. Links may make costs differ by direction.
        let make = || {
            Landmarks::new(&MeshTiles {
                poly_mesh: self.without_obstacles(Self::tier(width)),
                width: 0.0,
                ..tiles
            })
        };
        let key = tiles.costs.key().filter(|_| {
            self.links().is_empty()
                && (MIN_LANDMARK_TILES..=MAX_PREPARED_TILES).contains(&poly_mesh.tiles.len())
        });
        MeshTiles {
            landmarks: key.and_then(|key| poly_mesh.landmarks.get(key, make).as_ref()),
            ..tiles
        }
    }

    fn edit_original(&mut self) -> &mut PolyMesh {
        (self.diced, self.base) = Default::default();
        self.carved.iter_mut().for_each(|carved| **carved = PolyMeshes::default());
        Arc::make_mut(&mut self.original)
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
        // The pieces stay in the parts that they were cut from, and no more is asked of the original.
        poly_mesh.polygons.take_changed();
    }

    pub(super) fn add_link(&mut self, link: OffMeshLink) {
        let original = self.edit_original();
        Arc::make_mut(&mut original.links).push(link);
        original.obstacles_on_links.push(0);
        original.forget_connectivity();
    }

    /// Has edits mend the cut meshes whose bits are set in `variants`.
    pub(super) fn keep(&mut self, variants: u16) {
        self.kept = variants;
    }

    /// Makes a `change` to each kept mesh, given the mesh that it was cut from. What a mended mesh looks like depends
    /// on when it was made, so any other, which a mere query may have made, is dropped.
    fn edit_carved(
        &mut self,
        edit_list: impl FnOnce(&mut RegionIndex) -> Option<Arc<Region>>,
        change: impl Fn(&mut PolyMesh, &Region, &PolyMesh, &RegionIndex),
    ) {
        self.carved.get_or_insert_default();
        let kept = set_bits(self.kept.into());
        set_bits(self.kept.into()).for_each(|variant| _ = self.variant(variant));
        let Some(obstacle) = edit_list(&mut self.obstacles) else { return };
        let mut old = self.carved.take().unwrap_or_default();
        let carved: Box<PolyMeshes> = Box::default();
        for (variant, mut poly_mesh) in
            kept.filter_map(|variant| Some((variant, old[variant].take()?)))
        {
            change(&mut poly_mesh, &obstacle, self.diced(variant), &self.obstacles);
            poly_mesh.survey_changes();
            _ = carved[variant].set(poly_mesh);
        }
        self.carved = Some(carved);
    }

    pub(super) fn add_obstacle(&mut self, number: u64, obstacle: &Arc<Region>) {
        let insert = |obstacles: &mut RegionIndex| {
            obstacles.insert(number, obstacle);
            Some(Arc::clone(obstacle))
        };
        self.edit_carved(insert, |poly_mesh, obstacle, _, _| poly_mesh.carve(obstacle));
    }

    pub(super) fn remove_obstacle(&mut self, number: u64) {
        self.edit_carved(|obstacles| obstacles.remove(number), PolyMesh::uncarve);
    }

    /// The cuts of each kept mesh, with its index.
    pub(super) fn cuts(&self) -> Vec<(usize, Cuts)> {
        set_bits(self.kept.into()).map(|variant| (variant, self.variant(variant).cuts())).collect()
    }

    /// The reverse of [`Self::cuts`]. `None` if they do not fit.
    pub(super) fn set_cuts(&mut self, cuts: Vec<(usize, Cuts)>) -> Option<()> {
        for (variant, cuts) in cuts {
            self.base.get(variant)?;
            let mut poly_mesh = Box::new(self.without_obstacles(variant).clone());
            poly_mesh.set_cuts(cuts);
            self.carved.get_or_insert_default()[variant] = OnceLock::from(poly_mesh);
            self.kept |= 1 << variant;
        }
        Some(())
    }
}
