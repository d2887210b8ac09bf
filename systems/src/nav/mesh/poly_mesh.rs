//! One cut version of a navigation mesh, and locating points on it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::{DVec2, Vec3};
use serde::{Deserialize, Serialize};

use super::dead_ends::DeadEnds;
use super::index::PolygonIndex;
use super::islands::Islands;
use super::lattice::LatticeCells;
use super::tiles::{Layout, Membership, Tile};
use super::{DetailMesh, OffMeshLink};
use crate::math::geometry::{bounds, edges, nearest_on_segment};
use crate::nav::Area;
use crate::nav::index::{LandmarkCache, Tiling};
use crate::nav::polygons::{Polygons, WALL};

/// A point on a polygon.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::nav) struct Location {
    pub(in crate::nav) polygon: u32,
    pub(in crate::nav) point: DVec2,
}

/// Data derived from the polygons as a whole, which is computed again after an edit.
#[derive(Clone, Debug)]
pub(super) struct Connectivity {
    pub(super) islands: Islands,
    /// Only A* over polygons needs these.
    dead_ends: OnceLock<DeadEnds>,
    /// For each link, its two ends; `None` while one has no ground, or an obstacle lies across it.
    pub(super) link_ends: Vec<Option<[Location; 2]>>,
    /// Sorted pairs of a polygon and a link that starts on it.
    pub(super) links_at: Vec<(u32, u32)>,
}

/// The polygons of a mesh, cut as one kind of query needs them.
#[derive(Clone, Debug)]
pub(in crate::nav) struct PolyMesh {
    pub(in crate::nav) polygons: Polygons,
    pub(super) areas: Vec<Area>,
    /// For each polygon, the polygon of the original mesh that it is part of.
    pub(super) sources: Vec<u32>,
    pub(super) index: PolygonIndex,
    pub(super) detail: Option<Arc<DetailMesh>>,
    /// Present if the original polygons are the cells of a lattice.
    pub(super) lattice: Option<LatticeCells>,
    pub(super) links: Arc<Vec<OffMeshLink>>,
    /// Every gap narrower than this, in metres, is an edge that records its width.
    pub(super) max_gap_width: f64,
    pub(super) obstacles_on_links: Vec<i32>,
    pub(super) layout: Arc<Layout>,
    pub(super) tiles: Vec<Tile>,
    /// By the bits of each width of a gap or a link, the number of tiles that have it.
    pub(super) widths: BTreeMap<u32, u32>,
    /// For each polygon.
    pub(super) members: Vec<Membership>,
    pub(super) landmarks: LandmarkCache,
    connectivity: OnceLock<Connectivity>,
}

/// How obstacles have cut a mesh. Once one has gone, this depends on all that came before.
#[derive(Serialize, Deserialize)]
pub(in crate::nav) struct Cuts {
    polygons: Polygons,
    areas: Vec<Area>,
    sources: Vec<u32>,
    index: PolygonIndex,
    obstacles_on_links: Vec<i32>,
}

impl PolyMesh {
    /// The caller then lays it out in tiles.
    pub(super) fn new(polygons: Polygons, areas: Vec<Area>, detail: Option<DetailMesh>) -> Self {
        let tiling = Tiling::new(DVec2::ZERO, DVec2::ONE, 1.0);
        Self {
            obstacles_on_links: Vec::new(),
            layout: Arc::new(Layout { tiling, roots: Vec::new(), links: Vec::new() }),
            tiles: Vec::new(),
            widths: BTreeMap::new(),
            members: Vec::new(),
            landmarks: Arc::default(),
            areas,
            sources: (0..polygons.len()).collect(),
            index: PolygonIndex::new(&polygons),
            detail: detail.map(Arc::new),
            lattice: None,
            links: Arc::default(),
            max_gap_width: 0.0,
            connectivity: OnceLock::new(),
            polygons,
        }
    }

    /// The low and high corners, which are infinite if there are no polygons.
    pub(super) fn bounds(&self) -> (Vec3, Vec3) {
        let corners = self.polygons.present().flat_map(|polygon| self.polygons.corners(polygon));
        let (low, high) = bounds(corners.map(|corner| corner.point));
        let (bottom, top) = self.detail.as_ref().map_or((0.0, 0.0), |detail| detail.heights());
        (low.as_vec2().extend(bottom), high.as_vec2().extend(top))
    }

    pub(super) fn cuts(&self) -> Cuts {
        let Self { polygons, areas, sources, index, obstacles_on_links, .. } = self.clone();
        Cuts { polygons, areas, sources, index, obstacles_on_links }
    }

    /// Takes on the cuts of a mesh that began as this one did.
    pub(super) fn set_cuts(
        &mut self,
        Cuts { polygons, areas, sources, index, obstacles_on_links }: Cuts,
    ) {
        (self.polygons, self.areas, self.sources, self.obstacles_on_links) =
            (polygons, areas, sources, obstacles_on_links);
        self.index.adopt(index);
        self.members.resize(self.polygons.len() as usize, Membership::default());
        self.survey_all();
    }

    pub(in crate::nav) fn is_link_open(&self, link: u32) -> bool {
        self.connectivity().link_ends[link as usize].is_some()
    }

    pub(super) fn forget_connectivity(&mut self) {
        self.connectivity.take();
    }

    #[inline]
    pub(super) fn dead_ends(&self) -> &DeadEnds {
        self.connectivity().dead_ends.get_or_init(|| DeadEnds::new(&self.polygons))
    }

    #[inline]
    pub(super) fn connectivity(&self) -> &Connectivity {
        self.connectivity.get_or_init(|| {
            let end = |place: Vec3| {
                self.locate(place).filter(|&location| (self.height(location) - place.z).abs() < 0.1)
            };
            let ends = |(link, &obstacles): (&OffMeshLink, &i32)| {
                (obstacles == 0 && !link.is_removed)
                    .then(|| Some([end(link.from)?, end(link.to)?]))?
            };
            let link_ends: Vec<_> =
                self.links.iter().zip(&self.obstacles_on_links).map(ends).collect();
            let mut links_at: Vec<_> = link_ends
                .iter()
                .zip(0..)
                .filter_map(|(ends, link)| Some(((*ends)?[0].polygon, link)))
                .collect();
            links_at.sort_unstable();
            let bridges = link_ends.iter().zip(&*self.links).filter_map(|(ends, link)| {
                ends.map(|ends| (link.width, ends.map(|end| self.members[end.polygon as usize])))
            });
            Connectivity {
                islands: Islands::new(&self.tiles, bridges),
                dead_ends: OnceLock::new(),

                link_ends,
                links_at,
            }
        })
    }

    /// Equal for polygons between which a body of `width` can pass, one way or the other.
    #[inline]
    pub(in crate::nav) fn island(&self, polygon: u32, width: f32) -> u32 {
        self.connectivity().islands.label(self.members[polygon as usize], width)
    }

    pub(in crate::nav) fn find_islands(&self) {
        self.connectivity();
    }

    /// Equal for widths that pass the same gaps and links.
    pub(in crate::nav) fn width_class(&self, width: f32) -> u32 {
        self.widths.range(..width.to_bits()).next_back().map_or(u32::MAX, |(&narrower, _)| narrower)
    }

    /// The locations of two places, if a body of `width` finds them on one island.
    #[inline]
    pub(in crate::nav) fn locate_connected(
        &self,
        [start, end]: [Vec3; 2],
        width: f32,
    ) -> Option<[Location; 2]> {
        let ends = [self.locate(start)?, self.locate(end)?];
        (self.island(ends[0].polygon, width) == self.island(ends[1].polygon, width)).then_some(ends)
    }

    /// The point of `location`, moved so far in from the edges of its polygon that may bound a face.
    #[inline]
    pub(super) fn clear_of_edges(
        &self,
        Location { polygon, mut point }: Location,
        margin: f64,
    ) -> DVec2 {
        for (from, to) in edges(self.polygons.corners(polygon)) {
            let along = to.point - from.point;
            let depth = along.perp_dot(point - from.point);
            let may_bound = || {
                let differs = |other: u32| {
                    self.members[other as usize].tile != self.members[polygon as usize].tile
                        || self.area(other) != self.area(polygon)
                };
                from.neighbour == WALL || from.width.is_finite() || differs(from.neighbour)
            };
            if depth * depth.abs() < margin * margin * along.length_squared() && may_bound() {
                point += along.perp() * ((margin - depth / along.length()) / along.length());
            }
        }
        point
    }

    #[inline]
    pub(in crate::nav) fn area(&self, polygon: u32) -> Area {
        self.areas[polygon as usize]
    }

    #[inline]
    pub(in crate::nav) fn height(&self, location: Location) -> f32 {
        let source = || self.sources[location.polygon as usize];
        self.detail.as_ref().map_or(0.0, |detail| detail.height(source(), location.point))
    }

    /// The height at `location`, and the triangle of the detail mesh that it is on.
    #[inline]
    pub(in crate::nav) fn triangle(&self, location: Location) -> (f32, [Vec3; 3]) {
        let found = self
            .detail
            .as_ref()
            .map(|detail| detail.triangle(self.sources[location.polygon as usize], location.point));
        found.map_or_else(Default::default, |(height, corners)| (height, *corners))
    }

    /// Whether there is such a `polygon`, and `point` is in it.
    #[inline]
    pub(in crate::nav) fn holds(&self, polygon: u32, point: DVec2) -> bool {
        polygon < self.polygons.len() && {
            let corners = self.polygons.corners(polygon);
            !corners.is_empty()
                && edges(corners).fold(true, |all, (a, b)| {
                    all & ((b.point - a.point).perp_dot(point - a.point) >= 0.0)
                })
        }
    }

    /// The location as a point with the height of the ground.
    #[inline]
    pub(in crate::nav) fn to_place(&self, location: Location) -> Vec3 {
        location.point.as_vec2().extend(self.height(location))
    }

    /// The mean of a polygon's corners.
    pub(in crate::nav) fn centre(&self, polygon: u32) -> DVec2 {
        let corners = self.polygons.corners(polygon);
        corners.iter().map(|corner| corner.point).sum::<DVec2>() / corners.len() as f64
    }

    /// The point of a polygon nearest `point`; `None` if it has been removed.
    #[inline]
    pub(super) fn closest_point(&self, polygon: u32, point: DVec2) -> Option<DVec2> {
        let corners = self.polygons.corners(polygon);
        let facing =
            edges(corners).filter(|(a, b)| (b.point - a.point).perp_dot(point - a.point) < 0.0);
        let nearest = facing.map(|(a, b)| nearest_on_segment(a.point, b.point, point));
        let nearest =
            nearest.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
        (!corners.is_empty()).then(|| nearest.unwrap_or(point))
    }

    /// The location in a polygon nearest `point`, moved up to `margin` toward the polygon's centre.
    pub(in crate::nav) fn point_inside(&self, polygon: u32, point: DVec2, margin: f32) -> Location {
        let nearest = self.closest_point(polygon, point).unwrap_or(point);
        Location {
            polygon,
            point: nearest + (self.centre(polygon) - nearest).clamp_length_max(margin.into()),
        }
    }

    /// The location at `place`. Of several floors, the nearest in height is chosen. If the height
    /// is NaN, the lowest floor of the largest island is chosen.
    #[inline]
    pub(in crate::nav) fn locate(&self, place: Vec3) -> Option<Location> {
        if let Some(location) = self.locate_on_own_floor(place) {
            return Some(location);
        }
        self.locate_by(place, |location, height| match place.z.is_nan() {
            true => (
                -self.connectivity().islands.surface_area(self.members[location.polygon as usize]),
                height,
            ),
            false => (0.0, (height - place.z).abs()),
        })
    }

    /// The location at `place` on a level, if no other floor can be nearer: it is the only one there, or near enough.
    #[inline]
    fn locate_on_own_floor(&self, place: Vec3) -> Option<Location> {
        let (detail, point) =
            (self.detail.as_ref().filter(|_| !place.z.is_nan())?, place.truncate().as_dvec2());
        let (near, mut found, mut is_alone, mut is_sure) =
            (0.4 * detail.headroom, None, true, false);
        self.index.visit_at(point, |polygon| {
            let [low, high] = detail.span(self.sources[polygon as usize]);
            if (place.z <= low - near) | (high + near <= place.z) {
                is_alone = false;
            } else if self.holds(polygon, point) {
                is_alone &= found.is_none();
                found = found
                    .filter(|&own| self.is_within(own, place.z, near))
                    .or(Some(Location { polygon, point }));
                is_sure = (high - near < place.z) & (place.z < low + near);
            }
            !is_sure
        });
        found.filter(|&own| is_alone || is_sure || self.is_within(own, place.z, near))
    }

    /// Whether the ground at `location` is within so many `metres` of `height`.
    #[inline]
    pub(in crate::nav) fn is_within(&self, location: Location, height: f32, metres: f32) -> bool {
        let span = self
            .detail
            .as_ref()
            .map_or([0.0; 2], |detail| detail.span(self.sources[location.polygon as usize]));
        span.iter().all(|own| (own - height).abs() < metres)
            || (self.height(location) - height).abs() < metres
    }

    /// As [`Self::locate`], but chooses the floor for which `rank`, given the location and its
    /// height, is least.
    #[inline(always)]
    pub(in crate::nav) fn locate_by(
        &self,
        place: Vec3,
        rank: impl Fn(Location, f32) -> (f32, f32),
    ) -> Option<Location> {
        let point = place.truncate().as_dvec2();
        // A point on an edge is off it by rounding once it has been an `f32`.
        let slack = (point.abs().max_element() * 1e-7).clamp(1e-5, 0.015);
        let order = |location: Location| {
            let (first, second) =
                self.detail.as_ref().map_or((0.0, 0.0), |_| rank(location, self.height(location)));
            (first, second + location.point.distance(point) as f32)
        };
        let mut best: Option<Location> = None;
        self.index.visit_at(point, |polygon| {
            let (corners, mut is_inside) = (self.polygons.corners(polygon), true);
            for (a, b) in edges(corners) {
                let depth = (b.point - a.point).perp_dot(point - a.point);
                if depth < 0.0 {
                    if depth * depth > slack * slack * a.point.distance_squared(b.point) {
                        return true;
                    }
                    is_inside = false;
                }
            }
            let inside = if is_inside {
                corners.first().map(|_| point)
            } else {
                self.closest_point(polygon, point)
            };
            let Some(inside) =
                inside.filter(|inside| inside.distance_squared(point) <= 4.0 * slack * slack)
            else {
                return true;
            };
            let location = Location { polygon, point: inside };
            // Usually there is only one floor, whose height then need not be found.
            if best.is_none_or(|best| order(location) < order(best)) {
                best = Some(location);
            }
            self.detail.is_some() || !is_inside
        });
        best
    }

    /// The height of each polygon that holds `point`.
    pub(in crate::nav) fn heights_at(&self, point: DVec2) -> smallvec::SmallVec<[f32; 8]> {
        let mut heights = smallvec::SmallVec::new();
        self.index.visit_at(point, |polygon| {
            let is_inside = self
                .closest_point(polygon, point)
                .is_some_and(|own| own.distance_squared(point) < 1e-6);
            heights.extend(is_inside.then(|| self.height(Location { polygon, point })));
            true
        });
        heights
    }

    /// For each polygon within `reach` of `point`, its place nearest that, but clear of its edges.
    pub(in crate::nav) fn spots_near(
        &self,
        point: DVec2,
        reach: f64,
    ) -> impl Iterator<Item = Vec3> {
        let is_near = move |&polygon: &u32| {
            self.closest_point(polygon, point).is_some_and(|own| own.distance(point) < reach)
        };
        let near = self.index.in_box(point - reach, point + reach).into_iter().filter(is_near);
        near.map(move |polygon| self.to_place(self.point_inside(polygon, point, 0.02)))
    }

    /// The walls of the polygons that may touch a box, each with the ground on its left.
    pub(in crate::nav) fn walls_in(&self, low: DVec2, high: DVec2) -> Vec<[Vec3; 2]> {
        let walls = |polygon: u32| {
            let own =
                edges(self.polygons.corners(polygon)).filter(|(from, _)| from.neighbour == WALL);
            own.map(move |(from, to)| {
                [from, to].map(|corner| self.to_place(Location { polygon, point: corner.point }))
            })
        };
        self.index.in_box(low, high).into_iter().flat_map(walls).collect()
    }

    /// The location nearest `place` on the polygons that pass `filter`, and the work done. The
    /// height counts unless it is NaN.
    pub(in crate::nav) fn nearest(
        &self,
        place: Vec3,
        farthest: f64,
        filter: impl Fn(u32) -> bool,
    ) -> (Option<Location>, i64) {
        let point = place.truncate().as_dvec2();
        let (mut reach, mut work) = (self.index.cell_size(), 0);
        loop {
            let found = self.index.in_box(point - reach, point + reach);
            work += 10 + 5 * found.len() as i64;
            let measure = |polygon: u32| {
                let location = Location { polygon, point: self.closest_point(polygon, point)? };
                let rise = f64::from(self.height(location) - place.z);
                let rise = if self.detail.is_none() || rise.is_nan() { 0.0 } else { rise };
                Some((location, location.point.distance_squared(point) + rise * rise))
            };
            let nearest = found.into_iter().filter(|&polygon| filter(polygon)).filter_map(measure);
            let nearest = nearest.min_by(|a, b| a.1.total_cmp(&b.1));
            if reach >= farthest || nearest.is_some_and(|(_, distance2)| distance2 <= reach * reach)
            {
                return (nearest.map(|(location, _)| location), work);
            }
            reach = nearest.map_or(2.0 * reach, |(_, distance2)| 1.001 * distance2.sqrt());
        }
    }
}
