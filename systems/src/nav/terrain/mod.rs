//! Any kind of map, behind one set of queries and edits.
//!
//! A *place* is a point with a height. Flat maps ignore the height. On a level it picks the
//! nearest floor, and may be NaN for "any".

mod catchment;
mod edits;
mod floors;
mod geometry;
mod ground;
mod leaps;
mod level_tiles;
mod places;
mod queries;
mod rebuilding;
mod sight;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use catchment::Catchment;
pub(crate) use ground::ContactLanes;
pub use ground::{Footing, GroundContact};
pub use leaps::{Leap, Leaps};
pub use level_tiles::LevelTiles;
pub use queries::Hit;
pub use rebuilding::{EditHistory, Geometry};

use super::airspace::Airspace;
use super::index::{MAX_PREPARED_TILES, Tiles};
use super::octree::Octree;
use super::{Grid, NavMesh, OffMeshLink, PathQuery, Region, Waypoint, WaypointNetwork};
use crate::spatial::{Solids, Walls};

/// The kinds of map. `Flat` is a mesh without heights, and `Level` a mesh with floors.
#[derive(Clone, Debug)]
pub(super) enum MapKind {
    /// A grid and its walls. A flat mesh has its walls beside it too.
    Grid(Grid, Walls),
    Flat(NavMesh, Walls),
    Level(NavMesh),
    Air(Airspace),
}

#[derive(Clone, Debug)]
struct Obstacle {
    name: u32,
    region: Arc<Region>,
    /// The ids of the obstacle's walls in the map's [`Walls`].
    walls: Vec<u32>,
}

/// Which of a map's data some calls of [`Terrain::prepare`] have made.
#[derive(Clone, Copy, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Prepared(u16);

impl std::ops::BitOrAssign for Prepared {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Where agents can go: a grid, a navigation mesh or an airspace, with its obstacles.
///
/// Every query works on every kind of map, and takes the body's radius if the answer depends on it.
/// Data for each size of body is made when it is first needed, on any thread.
#[derive(Clone, Debug)]
pub struct Terrain {
    pub(super) kind: MapKind,
    pub(super) network: Option<Arc<WaypointNetwork>>,
    /// By numbers that rise in the order of their adding.
    obstacles: BTreeMap<u64, Obstacle>,
    /// The number of each by its name.
    numbers: FxHashMap<u32, u64>,
    /// How a level is divided into tiles that come and go, if that is known.
    pub level_tiles: Option<LevelTiles>,
    /// What blocks sight and sound on a level.
    pub solids: Option<Solids>,
    /// The multiple of its speed at which a body goes over each area; empty if all are 1.
    pub area_speeds: Vec<f32>,
    /// How many of the obstacles have heights.
    low_obstacles: usize,
    /// Counts the edits, so that a search can tell that the map has changed under it.
    pub(super) version: u32,
}

impl Terrain {
    fn new(kind: MapKind) -> Self {
        Self {
            kind,
            network: None,
            obstacles: BTreeMap::new(),
            numbers: FxHashMap::default(),
            level_tiles: None,
            solids: None,
            area_speeds: Vec::new(),
            low_obstacles: 0,
            version: 0,
        }
    }

    /// A square grid.
    pub fn grid(grid: Grid) -> Self {
        let walls = grid.walls();
        Self::new(MapKind::Grid(grid, walls))
    }

    /// A navigation mesh, flat or with floors.
    pub fn mesh(mesh: NavMesh) -> Self {
        Self::new(match mesh.detail() {
            Some(_) => MapKind::Level(mesh),
            None => {
                let walls = Walls::new(&mesh.boundary_walls(None), 0.01);
                MapKind::Flat(mesh, walls)
            }
        })
    }

    /// A space to fly in.
    pub fn air(octree: Octree) -> Self {
        Self::new(MapKind::Air(Airspace::new(octree)))
    }

    /// The low and high corners.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        match &self.kind {
            MapKind::Grid(grid, _) => (grid.bounds().0.extend(0.0), grid.bounds().1.extend(0.0)),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh.bounds(),
            MapKind::Air(air) => air.octree.bounds(),
        }
    }

    /// The walls of a flat map, obstacles included; `None` for a map with heights.
    #[inline]
    pub fn walls(&self) -> Option<&Walls> {
        match &self.kind {
            MapKind::Grid(_, walls) | MapKind::Flat(_, walls) => Some(walls),
            MapKind::Level(_) | MapKind::Air(_) => None,
        }
    }

    /// Whether the map is a level or an airspace.
    #[inline]
    pub fn has_heights(&self) -> bool {
        self.walls().is_none()
    }

    #[inline]
    pub(super) fn as_mesh(&self) -> Option<&NavMesh> {
        match &self.kind {
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => Some(mesh),
            MapKind::Grid(..) | MapKind::Air(_) => None,
        }
    }

    /// Whether the map is a navigation mesh.
    pub fn is_mesh(&self) -> bool {
        self.as_mesh().is_some()
    }

    /// Whether the map is a square grid.
    pub fn is_grid(&self) -> bool {
        matches!(self.kind, MapKind::Grid(..))
    }

    /// Whether agents fly.
    #[inline]
    pub fn is_air(&self) -> bool {
        matches!(self.kind, MapKind::Air(_))
    }

    /// On a level, the least height between two floors, in metres.
    #[inline]
    pub fn headroom(&self) -> Option<f32> {
        Some(self.as_mesh()?.detail()?.headroom)
    }

    /// On a level, two heights near one point are of the same floor if they differ by less than
    /// this many metres.
    #[inline]
    pub fn floor_tolerance(&self) -> Option<f32> {
        self.headroom().map(|headroom| 0.75 * headroom)
    }

    /// The most metres by which an obstacle blocks the map beyond its outline, through whole cells
    /// or erosion.
    pub fn obstacle_margin(&self) -> f32 {
        match &self.kind {
            MapKind::Grid(grid, _) => 1.5 * grid.cell_size(),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                mesh.detail().map_or(0.0, |detail| 1.1 * detail.erosion)
            }
            MapKind::Air(air) => 1.5 * air.octree.voxel(),
        }
    }

    /// The off-mesh links, one for each direction, indexed by the numbers that waypoints give them.
    #[inline]
    pub fn links(&self) -> &[OffMeshLink] {
        self.as_mesh().map_or(&[], NavMesh::links)
    }

    /// Whether the link at this index is there, has ground at both ends, and has no obstacle across it.
    pub fn is_link_open(&self, link: u32) -> bool {
        self.as_mesh().is_some_and(|mesh| mesh.current().is_link_open(link))
    }

    /// Whether the link that leads to `waypoint`, if one does, is still there and open.
    pub fn can_take(&self, waypoint: Waypoint) -> bool {
        // Another link may have taken its place in the list.
        let is_same =
            |link: &OffMeshLink| link.to.truncate().distance(waypoint.point.truncate()) < 0.05;
        waypoint.link().is_none_or(|link| {
            self.links().get(link as usize).is_some_and(is_same) && self.is_link_open(link)
        })
    }

    /// The waypoint graph that paths follow, if there is one.
    pub fn network(&self) -> Option<&WaypointNetwork> {
        self.network.as_deref()
    }

    /// Makes paths follow `network` from now on.
    pub fn set_network(&mut self, network: WaypointNetwork) {
        self.network = Some(Arc::new(network));
    }

    /// The names and regions of the obstacles, oldest first.
    pub fn obstacles(&self) -> impl Iterator<Item = (u32, &Arc<Region>)> {
        self.obstacles.values().map(|obstacle| (obstacle.name, &obstacle.region))
    }

    #[inline]
    pub(super) fn has_obstacles(&self) -> bool {
        !self.obstacles.is_empty()
    }

    /// The number of the index's tiles.
    pub fn tile_count(&self) -> usize {
        match &self.kind {
            MapKind::Grid(grid, _) => grid.tiling().count(),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh.tiling().count(),
            MapKind::Air(_) => 0,
        }
    }

    /// The tiles of the index whose tables depend on the ground in a box.
    pub fn tiles_in(&self, (low, high): (Vec2, Vec2)) -> Vec<u32> {
        match &self.kind {
            MapKind::Grid(grid, _) => grid.tiles_in((low, high)).collect(),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                mesh.tiling().in_box(low.as_dvec2(), high.as_dvec2()).collect()
            }
            MapKind::Air(_) => Vec::new(),
        }
    }

    /// Makes the table of a `tile` for queries like `query`, and returns what work that takes if it has not been made.
    pub fn prepare_tile(&self, query: &PathQuery<'_>, tile: u32) -> i64 {
        match &self.kind {
            _ if self.network.is_some() || !query.suits_index(self) => 0,
            MapKind::Grid(grid, _) => grid.tiles(query).prepare(tile),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh.tiles(query).prepare(tile),
            MapKind::Air(_) => 0,
        }
    }

    /// Builds now the data that the first query like `query` would otherwise wait for.
    pub fn prepare(&self, query: &PathQuery<'_>) -> Prepared {
        let is_indexed = self.network.is_none() && query.suits_index(self);
        let prepare_tiles = |tiles: &dyn Tiles| {
            if query.costs.areas.key().is_some() && tiles.count() <= MAX_PREPARED_TILES {
                (0..tiles.count() as u32).for_each(|tile| _ = tiles.table(tile));
            }
        };
        match &self.kind {
            MapKind::Grid(grid, _) => {
                grid.graph(query.radius).islands();
                if self.network.is_none() {
                    grid.hierarchy_for(query);
                }
                is_indexed.then(|| prepare_tiles(&grid.tiles(query)));
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let (width, is_subdivided) =
                    (mesh.width(query.radius), !is_indexed && !query.costs.is_uniform());
                mesh.poly_mesh(width, is_subdivided).find_islands();
                is_indexed.then(|| prepare_tiles(&mesh.tiles(query)));
                let variants = [(0.0, false), (width, false), (width, is_subdivided)];
                return Prepared(variants.iter().fold(0, |bits, &(width, is_subdivided)| {
                    bits | 1 << NavMesh::variant_for(width, is_subdivided)
                }));
            }
            MapKind::Air(air) => _ = air.flight_graph(query.radius),
        }
        Prepared::default()
    }

    /// Has edits mend what was `prepared`. They drop anything else, which is then made anew when it is needed.
    pub fn keep(&mut self, prepared: Prepared) {
        if let MapKind::Flat(mesh, _) | MapKind::Level(mesh) = &mut self.kind {
            mesh.keep(prepared.0);
        }
    }

    /// The width of a square grid's cells.
    pub fn cell_size(&self) -> Option<f32> {
        match &self.kind {
            MapKind::Grid(grid, _) => Some(grid.cell_size()),
            _ => None,
        }
    }

    /// For each convex corner of a flat map, points from which a body of `radius` sees along both
    /// its walls.
    pub(super) fn corner_waypoints(&self, radius: f32) -> Vec<Vec2> {
        let convex_corners: Vec<(Vec2, [Vec2; 2])> = match &self.kind {
            MapKind::Grid(grid, _) => grid.convex_corners().collect(),
            MapKind::Flat(mesh, _) => {
                let convex_corners =
                    mesh.original().convex_corners(0..mesh.original().polygons.len()).into_iter();
                convex_corners
                    .map(|corner| {
                        (corner.location.point.as_vec2(), corner.walls.map(|wall| wall.as_vec2()))
                    })
                    .collect()
            }
            MapKind::Level(_) | MapKind::Air(_) => Vec::new(),
        };
        let beside = convex_corners.into_iter().flat_map(|(corner, [before, after])| {
            let (first, second) = (-before.perp(), after.perp());
            let offsets = match first.dot(second) {
                // One mitre would lie far out from a sharp corner.
                ..-0.1 => vec![first - before, second - after],
                cosine => vec![(first + second) / (1.0 + cosine)],
            };
            offsets.into_iter().map(move |offset| (corner + offset * (1.05 * radius)).extend(0.0))
        });
        beside.filter_map(|place| self.standing_place(place, radius)).map(Vec3::truncate).collect()
    }
}
