//! Dividing a tile of a mesh into faces, and placing the nodes at which paths can turn or pass from face to face.

use std::hash::BuildHasher;

use glam::{DVec2, Vec2};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::face::Face;
use super::poly_mesh::{Location, PolyMesh};
use crate::math::LANES;
use crate::math::geometry::edges;
use crate::nav::index::Gate;
use crate::nav::polygons::{Corner, WALL};
use crate::nav::{Area, AreaCosts, InfluenceCosts};

/// How far a node is moved into its face, as a share of the tile's side.
const NUDGE: f64 = 5e-6;
/// The nodes at the ends of a passage are so many times as far from its sides.
const INSET: f64 = 50.0;
/// The intervals between portals along an open side of a tile.
pub(super) const INTERVALS: f64 = LANES as f64 - 1.0;
/// Influence can bend a path anywhere, so a tile that has any gets a lattice of nodes with so many intervals a side.
pub(super) const INNER_INTERVALS: f64 = 8.0;
/// Nodes are this many times as close where the cost changes, since a path bends there.
const AREA_REFINEMENT: f64 = 2.0;
/// They are at most this many times as close anywhere.
const MAX_REFINEMENT: f64 = 3.0;
/// A tile with more nodes on one face, or in all, gets no graph.
const MAX_ON_FACE: usize = 2000;
const MAX_NODES: usize = 30_000;
/// The face of a polygon that is forbidden.
pub(super) const NO_FACE: u16 = u16::MAX;

/// How a node on a border between two costs can move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slider {
    /// The unit direction of the border.
    pub(super) along: Vec2,
    /// The least and the most metres in that direction.
    pub(super) range: [f32; 2],
    /// Of a metre on its left and on its right.
    pub(super) costs: [f32; 2],
}

/// Why a path may pass a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NodeKind {
    /// It can bend round a wall or costly ground. The unit vector points away from that.
    Corner(Vec2),
    /// It passes to another face of the same cost, or a node inside a face. Only influence can bend it there.
    Seam,
    /// It passes to ground of another cost.
    Border(Slider),
    /// It enters the link of this number.
    LinkStart(u32),
    /// It is on a link to another tile.
    Link,
    /// It leaves a link.
    LinkEnd,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) location: Location,
    pub(super) kind: NodeKind,
}

/// Edges in a line that have the same ground on each side.
#[derive(Clone, Debug)]
struct Run {
    /// The ends of each edge, and the polygons on its left and right.
    edges: SmallVec<[([DVec2; 2], [u32; 2]); 4]>,
    width: f32,
    last_vertex: u32,
}

/// The faces and nodes of one tile, for a body of one width and with one set of costs.
pub(super) struct TileNodes<'a> {
    pub(super) mesh: &'a PolyMesh,
    tile: u32,
    width: f32,
    pub(super) influence: Option<&'a InfluenceCosts>,
    /// The first of the nodes inside faces, which come last.
    pub(super) first_inner: usize,
    /// `None` if every metre costs 1.
    costs: Option<&'a AreaCosts>,
    pub(super) middle: DVec2,
    pub(super) nudge: f64,
    /// By the index of a polygon in the tile.
    pub(super) face_of: Vec<u16>,
    pub(super) faces: Vec<Face>,
    pub(super) nodes: Vec<Node>,
    /// For each node that is a corner, the vectors along its two edges.
    pub(super) corner_edges: Vec<Option<[Vec2; 2]>>,
    /// The edges over links: from one node to another, and the cost.
    pub(super) link_edges: Vec<(u16, u16, f32)>,
    pub(super) gates: SmallVec<[Gate; 4]>,
    /// For each gate, the node of its first portal. The others follow it.
    pub(super) first_portals: Vec<u16>,
}

impl PolyMesh {
    /// The metres by which a node is moved into its face.
    #[inline]
    pub(super) fn nudge(&self) -> f64 {
        NUDGE * self.layout.tiling.side
    }

    /// What `influence` adds to the cost of a line, to the precision of the index.
    #[inline]
    pub(super) fn extra_cost(
        &self,
        influence: &InfluenceCosts,
        from: Location,
        to: Location,
    ) -> f32 {
        influence
            .along(
                self.to_place(from),
                self.to_place(to),
                (self.layout.tiling.side / INTERVALS) as f32,
            )
            .0
    }
}

impl<'a> TileNodes<'a> {
    /// `None` if the tile is too cluttered.
    pub(super) fn new(
        mesh: &'a PolyMesh,
        tile: u32,
        width: f32,
        costs: Option<&'a AreaCosts>,
        influence: Option<&'a InfluenceCosts>,
    ) -> Option<Self> {
        let (tiling, polygons) = (&mesh.layout.tiling, &mesh.tiles[tile as usize].polygons);
        let mut own = Self {
            mesh,
            tile,
            width,
            costs,
            influence,
            first_inner: 0,
            middle: tiling.low_corner(tile) + 0.5 * tiling.side,
            nudge: mesh.nudge(),
            face_of: vec![NO_FACE; polygons.len()],
            faces: Vec::new(),
            nodes: Vec::new(),
            corner_edges: Vec::new(),
            link_edges: Vec::new(),
            gates: SmallVec::new(),
            first_portals: Vec::new(),
        };
        for &seed in polygons {
            if own.face(seed) == NO_FACE && own.cost(mesh.area(seed)).is_finite() {
                (own.faces.len() < MAX_NODES).then(|| own.grow_face(seed))?;
            }
        }
        own.trace_outlines();
        own.add_passages();
        own.add_links();
        own.first_inner = own.nodes.len();
        influence.is_some().then(|| own.add_inner_nodes());
        let is_small = own.nodes.len() <= MAX_NODES
            && own.faces.iter().all(|face| face.nodes.len() <= MAX_ON_FACE);
        is_small.then_some(own)
    }

    fn cost(&self, area: Area) -> f32 {
        self.costs.map_or(1.0, |costs| costs.of(area))
    }

    /// [`NO_FACE`] for a wall too, and for a polygon of another tile.
    #[inline]
    fn face(&self, polygon: u32) -> u16 {
        let member =
            self.mesh.members.get(polygon as usize).filter(|member| member.tile == self.tile);
        member.map_or(NO_FACE, |member| self.face_of[member.index as usize])
    }

    fn grow_face(&mut self, seed: u32) {
        let (mesh, face, index_of) = (self.mesh, self.faces.len() as u16, |polygon: u32| {
            self.mesh.members[polygon as usize].index as usize
        });
        let (cost, sheet_of, mut stack) =
            (self.cost(mesh.area(seed)), &mesh.sheets(self.tile).sheet_of, vec![seed]);
        self.face_of[index_of(seed)] = face;
        while let Some(polygon) = stack.pop() {
            for &Corner { neighbour, width, .. } in mesh.polygons.corners(polygon) {
                if mesh
                    .members
                    .get(neighbour as usize)
                    .is_some_and(|member| member.tile == self.tile)
                    && self.face_of[index_of(neighbour)] == NO_FACE
                    && sheet_of[index_of(neighbour)] == sheet_of[index_of(seed)]
                    && width >= self.width
                    && self.cost(mesh.area(neighbour)) == cost
                {
                    self.face_of[index_of(neighbour)] = face;
                    stack.push(neighbour);
                }
            }
        }
        self.faces.push(Face::new(cost));
    }

    #[inline]
    fn is_outline(&self, face: u16, corner: &Corner) -> bool {
        self.face(corner.neighbour) != face || corner.width < self.width
    }

    /// The edge of the outline that follows one of `polygon`.
    fn next_on_outline(&self, mut polygon: u32, mut edge: usize) -> (u32, usize) {
        let (polygons, face) = (&self.mesh.polygons, self.face(polygon));
        loop {
            let corners = polygons.corners(polygon);
            edge = (edge + 1) % corners.len();
            match (!self.is_outline(face, &corners[edge]))
                .then(|| polygons.twin(polygon, edge))
                .flatten()
            {
                Some(twin) => (polygon, edge) = (corners[edge].neighbour, twin),
                None => return (polygon, edge),
            }
        }
    }

    fn add_node(&mut self, location: Location, kind: NodeKind) -> u16 {
        self.nodes.push(Node { location, kind });
        self.corner_edges.push(None);
        (self.nodes.len() - 1) as u16
    }

    /// Puts `node` on the face of `polygon`, if it has one.
    fn place(&mut self, node: u16, polygon: u32, point: DVec2) {
        let face = usize::from(self.face(polygon));
        self.faces
            .get_mut(face)
            .into_iter()
            .for_each(|face| face.add(node, (point - self.middle).as_vec2()));
    }

    /// Gives the faces their outlines, with edges in a line joined, and a node at each corner that juts in.
    fn trace_outlines(&mut self) {
        let (mesh, mut listed) = (self.mesh, Vec::new());
        for &polygon in &mesh.tiles[self.tile as usize].polygons {
            let (face, corners) = (self.face(polygon), mesh.polygons.corners(polygon));
            for (edge, (from, to)) in edges(corners)
                .enumerate()
                .filter(|(_, (from, _))| face != NO_FACE && self.is_outline(face, from))
            {
                listed.push((
                    (polygon, edge),
                    [from.point, to.point],
                    self.next_on_outline(polygon, edge),
                ));
            }
        }
        listed.sort_unstable_by_key(|edge| edge.0);
        let follower =
            |at: usize| listed.binary_search_by_key(&listed[at].2, |edge| edge.0).unwrap_or(at);
        let directions: Vec<DVec2> =
            listed.iter().map(|(_, [from, to], _)| (*to - *from).normalize_or_zero()).collect();
        let is_straight =
            |at: usize, next: usize| directions[at].distance_squared(directions[next]) < 1e-16;
        for (at, &((polygon, _), [_, point], _)) in listed.iter().enumerate() {
            let first = follower(at);
            if is_straight(at, first) {
                continue;
            }
            let line = std::iter::successors(Some(first), |&edge| {
                Some(follower(edge)).filter(|&next| is_straight(edge, next))
            });
            let end = listed[line.take(listed.len()).last().unwrap_or(first)].1[1];
            let (face, [before, after]) =
                (usize::from(self.face(polygon)), [directions[at], directions[first]]);
            self.faces[face].outline.push([point, end].map(|end| (end - self.middle).as_vec2()));
            // The free end of a wall without thickness juts in too.
            let turn = before.perp_dot(after);
            if turn < -1e-9
                || turn < 1e-9 && before.dot(after) < 0.0 && listed[first].0.0 != polygon
            {
                let away = (before - after + before.perp() + after.perp()).normalize_or_zero();
                let node =
                    self.add_node(Location { polygon, point }, NodeKind::Corner(away.as_vec2()));
                self.corner_edges[usize::from(node)] = Some([-before.as_vec2(), after.as_vec2()]);
                self.faces[face].has_corners = true;
                self.place(node, polygon, point + away * self.nudge);
            }
        }
    }

    /// Adds the nodes between the tile's faces, and its portals.
    fn add_passages(&mut self) {
        let (mesh, mut passages) = (self.mesh, Vec::new());
        for &polygon in &mesh.tiles[self.tile as usize].polygons {
            for (from, to) in
                edges(mesh.polygons.corners(polygon)).filter(|(from, _)| from.neighbour != WALL)
            {
                let (beyond, faces) = (
                    mesh.members[from.neighbour as usize].tile,
                    [polygon, from.neighbour].map(|own| self.face(own)),
                );
                // Each edge is taken as the lower tile or face sees it, so that both sides place the same nodes.
                if beyond > self.tile
                    || beyond == self.tile && faces[0] < faces[1] && faces[1] != NO_FACE
                {
                    passages.push((beyond, [*from, *to], [polygon, from.neighbour], from.width));
                } else if beyond < self.tile {
                    passages.push((beyond, [*to, *from], [from.neighbour, polygon], from.width));
                }
            }
        }
        // In this order each edge comes after the one that leads to it, whatever its direction.
        let order = |(beyond, [from, to], [left, _], _): &(u32, [Corner; 2], [u32; 2], f32)| {
            let along = (to.point - from.point).normalize_or_zero();
            (
                *beyond,
                along.dot(from.point),
                mesh.height(Location { polygon: *left, point: from.point }),
                *left,
            )
        };
        let mut passages: Vec<_> =
            passages.into_iter().map(|passage| (order(&passage), passage)).collect();
        passages.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        for group in passages.chunk_by(|a, b| a.1.0 == b.1.0) {
            let (beyond, mut runs) = (group[0].1.0, Vec::<Run>::new());
            for &(_, (_, [from, to], sides, width)) in group {
                let goes_on = |run: &&mut Run| {
                    let ([a, b], before) = run.edges[run.edges.len() - 1];
                    let is_alike = |side: usize| {
                        mesh.area(before[side]) == mesh.area(sides[side])
                            && (beyond != self.tile
                                || self.face(before[side]) == self.face(sides[side]))
                    };
                    run.last_vertex == from.vertex
                        && run.width == width
                        && is_alike(0)
                        && is_alike(1)
                        && (b - a)
                            .normalize_or_zero()
                            .distance_squared((to.point - from.point).normalize_or_zero())
                            < 1e-12
                };
                let edge = ([from.point, to.point], sides);
                match runs.iter_mut().rev().take(64).find(goes_on) {
                    Some(run) => {
                        run.edges.push(edge);
                        run.last_vertex = to.vertex;
                    }
                    None => runs.push(Run {
                        edges: smallvec::smallvec![edge],
                        width,
                        last_vertex: to.vertex,
                    }),
                }
            }
            let first = self.nodes.len();
            let border = mesh.layout.tiling.border(self.tile, beyond);
            if beyond == self.tile || border.is_some() {
                // A border that walls have narrowed has lanes to spare, and needs them: the corners are near.
                let open: f64 = runs
                    .iter()
                    .flat_map(|run| &run.edges)
                    .map(|([from, to], _)| from.distance(*to))
                    .sum();
                let intervals = if border.is_some() {
                    INTERVALS + 2.0 - 2.0 * runs.len() as f64
                } else {
                    INTERVALS
                };
                let widest = mesh.layout.tiling.side / INTERVALS;
                let spacing = (open / intervals.max(1.0)).clamp(widest / MAX_REFINEMENT, widest);
                runs.iter().for_each(|run| self.add_run(run, spacing));
            }
            if let Some(border) = border {
                self.add_gates(u64::from(border), beyond, first);
            }
        }
    }

    /// Spreads nodes evenly along a run, from just inside one end to just inside the other.
    fn add_run(&mut self, run: &Run, spacing: f64) {
        let (([start, _], sides), ([_, end], _)) = (run.edges[0], run.edges[run.edges.len() - 1]);
        let ((along, length), areas) =
            ((end - start).normalize_and_length(), sides.map(|side| self.mesh.area(side)));
        let spacing = if areas[0] == areas[1] {
            spacing
        } else {
            spacing.min(self.mesh.layout.tiling.side / INTERVALS / AREA_REFINEMENT)
        };
        let (inset, intervals) =
            ((INSET * self.nudge).min(0.25 * length), (length / spacing - 0.01).ceil().max(1.0));
        let costs = areas.map(|area| self.cost(area));
        let fits = run.width >= self.width;
        for step in 0..=intervals as u32 {
            let metres = inset + (length - 2.0 * inset) * f64::from(step) / intervals;
            let range = [inset - metres, length - inset - metres]
                .map(|end| end.clamp(-2.0 * spacing, 2.0 * spacing) as f32);
            let kind = if costs[0] == costs[1] {
                NodeKind::Seam
            } else {
                NodeKind::Border(Slider { along: along.as_vec2(), range, costs })
            };
            let (_, sides) = *run
                .edges
                .iter()
                .find(|([_, to], _)| along.dot(*to - start) >= metres)
                .unwrap_or(&run.edges[0]);
            let (point, is_own) = (start + along * metres, |side: &u32| {
                self.mesh.members[*side as usize].tile == self.tile
            });
            let node = self.add_node(
                Location { polygon: sides.into_iter().find(is_own).unwrap_or(sides[0]), point },
                kind,
            );
            for (side, sign) in sides.into_iter().zip([1.0, -1.0]).filter(|_| fits) {
                self.place(node, side, point + along.perp() * (sign * self.nudge));
            }
        }
    }

    /// Makes portals of the nodes from `first` on. A gate's id changes with its portals, so that landmarks from
    /// before an edit pass it over.
    fn add_gates(&mut self, border: u64, beyond: u32, first: usize) {
        for (part, nodes) in self.nodes[first..].chunks(LANES).enumerate() {
            let points =
                nodes.iter().map(|node| node.location.point.as_vec2().to_array().map(f32::to_bits));
            let print =
                FxBuildHasher.hash_one(points.collect::<SmallVec<[_; LANES]>>()) & 0xFF_FFFF;
            let id = border << 36 | (part as u64) << 24 | print;
            self.gates.push(Gate { id, beyond, lanes: u16::MAX >> (LANES - nodes.len()) });
            self.first_portals.push((first + part * LANES) as u16);
        }
    }

    fn add_inner_nodes(&mut self) {
        let (mesh, tiling) = (self.mesh, &self.mesh.layout.tiling);
        let (spacing, corner) = (tiling.side / INNER_INTERVALS, tiling.low_corner(self.tile));
        for step in 0..(INNER_INTERVALS * INNER_INTERVALS) as u32 {
            let cell = DVec2::new(
                f64::from(step) % INNER_INTERVALS,
                (f64::from(step) / INNER_INTERVALS).floor(),
            );
            let (point, mut floors) = (corner + (cell + 0.5) * spacing, super::PolygonList::new());
            mesh.index.visit_at(point, |polygon| {
                let is_inside = mesh.closest_point(polygon, point) == Some(point)
                    && self.face(polygon) != NO_FACE;
                floors.extend((is_inside && !floors.contains(&polygon)).then_some(polygon));
                true
            });
            for location in floors.into_iter().map(|polygon| Location { polygon, point }) {
                let node = self.add_node(location, NodeKind::Seam);
                self.place(node, location.polygon, mesh.clear_of_edges(location, self.nudge));
            }
        }
    }

    /// Adds the ends of links. One that leads to another tile is a gate with one portal, which is at its far end.
    fn add_links(&mut self) {
        let mesh = self.mesh;
        for &number in &mesh.layout.links[self.tile as usize] {
            let (link, ends) =
                (&mesh.links[number as usize], mesh.connectivity().link_ends[number as usize]);
            let cost = link.from.distance(link.to) * self.cost(link.area);
            let Some(ends) =
                ends.filter(|_| link.width >= self.width && self.cost(link.area).is_finite())
            else {
                continue;
            };
            let tiles = ends.map(|end| mesh.members[end.polygon as usize].tile);
            let [start, end] =
                [(0, NodeKind::LinkStart(number)), (1, NodeKind::LinkEnd)].map(|(at, kind)| {
                    (tiles[at] == self.tile).then(|| {
                        let node = self.add_node(ends[at], kind);
                        self.place(
                            node,
                            ends[at].polygon,
                            mesh.clear_of_edges(ends[at], self.nudge),
                        );
                        node
                    })
                });
            if let Some((start, end)) = start.zip(end) {
                self.link_edges.push((start, end, cost));
            } else if start.or(end).is_some() {
                let portal = self.add_node(ends[1], NodeKind::Link);
                self.link_edges.extend(
                    start.map(|start| (start, portal, cost)).or(end.map(|end| (portal, end, 0.0))),
                );
                let beyond = tiles[usize::from(start.is_some())];
                self.gates.push(Gate { id: 1 << 63 | u64::from(number), beyond, lanes: 1 });
                self.first_portals.push(portal);
            }
        }
    }
}
