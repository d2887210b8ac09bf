//! A mesh as the tile index sees it.
//!
//! Portals are spaced out along the borders of tiles, so a path through them is a little too long. It shows which
//! way to go round each wall, and is then pulled taut.

use fearless_simd::prelude::*;
use glam::DVec2;

use super::poly_mesh::{Location, PolyMesh};
use super::tile_graph::TileGraph;
use super::tile_nodes::{INNER_INTERVALS, INTERVALS, Node, NodeKind, TileNodes};
use crate::math::lanes::{dispatch, min};
use crate::math::{InstructionSet, LANES, set_bits};
use crate::nav::index::{End, GateCosts, Landmarks, Leg, Metric, PortalTable, Tiles};
use crate::nav::{AreaCosts, InfluenceCosts};

/// The tiles of a mesh for one width of body and one set of costs.
#[derive(Clone, Copy)]
pub(in crate::nav) struct MeshTiles<'a> {
    pub(in crate::nav) poly_mesh: &'a PolyMesh,
    pub(in crate::nav) width: f32,
    pub(in crate::nav) costs: &'a AreaCosts,
    pub(super) set: InstructionSet,
    pub(super) influence: Option<&'a InfluenceCosts>,
    pub(super) landmarks: Option<(&'a Landmarks, f32)>,
}

/// The corners and other nodes that a path passes.
#[derive(Debug, Default)]
pub(in crate::nav) struct NodePath(pub(super) Vec<Node>);

impl<'a> MeshTiles<'a> {
    /// A tile's graph, and the factor that turns its numbers into costs.
    #[inline]
    fn graph(&self, number: u32) -> Option<(&'a TileGraph, f32)> {
        let tile = &self.poly_mesh.tiles[number as usize];
        let (common, class) = (
            self.costs.common_cost(&tile.areas),
            tile.widths.partition_point(|&gap| gap < self.width),
        );
        if let Some(graph) =
            self.influence.and_then(|influence| self.influenced(influence, number, class))
        {
            return Some((graph, 1.0));
        }
        let costs = common.is_none().then_some(self.costs);
        let key = costs.map_or(0, |costs| costs.key_of(&tile.areas)).wrapping_add(class as u64);
        let make = || {
            Some(TileGraph::new(
                self.set,
                TileNodes::new(self.poly_mesh, number, self.width, costs, None)?,
            ))
        };
        Some((tile.graphs.get(key, make).as_ref()?, common.unwrap_or(1.0)))
    }

    /// `None` if `influence` adds nothing to the tile's costs, or the tile is too cluttered to heed it.
    fn influenced(
        &self,
        influence: &'a InfluenceCosts,
        number: u32,
        class: usize,
    ) -> Option<&'a TileGraph> {
        let (tile, tiling) =
            (&self.poly_mesh.tiles[number as usize], &self.poly_mesh.layout.tiling);
        let make = || {
            let low = tiling.low_corner(number);
            influence.is_in(low.as_vec2(), (low + tiling.side).as_vec2()).then_some(())?;
            let nodes = TileNodes::new(
                self.poly_mesh,
                number,
                self.width,
                Some(self.costs),
                Some(influence),
            );
            Some(TileGraph::new(self.set, nodes?))
        };
        let key = self.costs.key_of(&tile.areas) ^ tile.serial.0 ^ (class as u64) << 48;
        influence.tables(number)?.mesh.get(key, make).as_ref()
    }

    /// What influence adds to the cost of a line in a tile with this `graph`.
    #[inline]
    fn extra_cost(&self, graph: &TileGraph, from: Location, to: Location) -> f32 {
        let influence = self.influence.filter(|_| graph.is_influenced);
        influence.map_or(0.0, |influence| self.poly_mesh.extra_cost(influence, from, to))
    }

    /// Whether a path may bend at `point` for the sake of influence.
    pub(super) fn is_near_influence(&self, point: DVec2) -> bool {
        let reach = self.poly_mesh.layout.tiling.side / INNER_INTERVALS;
        self.influence
            .is_some_and(|own| own.is_in((point - reach).as_vec2(), (point + reach).as_vec2()))
    }

    /// The face that holds `location`, and the point as the face measures it.
    #[inline]
    fn on_face(&self, graph: &TileGraph, location: Location) -> (usize, glam::Vec2) {
        let face = graph.face_of[self.poly_mesh.members[location.polygon as usize].index as usize];
        (
            face.into(),
            (self.poly_mesh.clear_of_edges(location, graph.nudge) - graph.middle).as_vec2(),
        )
    }

    /// Joins `location` to its tile, and returns the work done. `None` on forbidden ground.
    pub(in crate::nav) fn join(
        &self,
        location: Location,
        is_goal: bool,
        end: &mut End,
    ) -> Option<i64> {
        (end.tile, end.point) =
            (self.poly_mesh.members[location.polygon as usize].tile, location.point.as_vec2());
        let (graph, factor) = self.graph(end.tile)?;
        let ((face, eye), ways) = (self.on_face(graph, location), graph.ways(is_goal));
        let face = graph.faces.get(face)?;
        end.in_sight.clear();
        end.costs.clear();
        dispatch!(self.set, simd => {
            face.look(simd, eye, #[inline(always)] |first, lanes, costs| {
                end.in_sight.extend(set_bits(lanes.into()).map(|lane| (face.nodes[first + lane], costs[lane])));
            });
            for (node, cost) in end.in_sight.iter_mut().filter(|_| face.cost * factor > self.costs.least()) {
                *cost = self.early_crossing(graph.nodes[usize::from(*node)], location).map_or(*cost, |early| early.1);
            }
            for (node, cost) in end.in_sight.iter_mut().filter(|_| graph.is_influenced) {
                *cost += self.extra_cost(graph, location, graph.nodes[usize::from(*node)].location);
            }
            for gate in 0..graph.table.gates.len() {
                let mut least = GateCosts::NONE.load(simd);
                for &(node, cost) in &end.in_sight {
                    least = min(least, ways.costs(node)[gate].load(simd) + cost);
                }
                end.costs.push(GateCosts((least * factor).to_array()));
            }
        });
        Some(
            20 + (face.outline.len() * face.nodes.len() / 200
                + end.in_sight.len() * end.costs.len() / 10) as i64,
        )
    }

    /// The cost of the best path that passes no portal, and the work done. Fills `way` with its nodes in reverse.
    pub(in crate::nav) fn direct(
        &self,
        locations: [Location; 2],
        ends: [&End; 2],
        way: &mut Vec<u32>,
    ) -> (f32, i64) {
        way.clear();
        let Some((graph, factor)) =
            self.graph(ends[0].tile).filter(|_| ends[0].tile == ends[1].tile)
        else {
            return (f32::INFINITY, 0);
        };
        let [(face, eye), (other, point)] = locations.map(|location| self.on_face(graph, location));
        let own = &graph.faces[face];
        let straight = if face == other && own.sees(eye, point) {
            eye.distance(point) * own.cost + self.extra_cost(graph, locations[0], locations[1])
        } else {
            f32::INFINITY
        };
        let least = self.costs.least() / factor;
        if straight <= eye.distance(point) * least {
            return (straight * factor, 5);
        }
        let (cost, work) =
            graph.connect(ends.map(|end| &end.in_sight), locations[1].point, least, way);
        if straight <= cost {
            way.clear();
        }
        (cost.min(straight) * factor, work)
    }

    /// The most metres that the spacing of portals adds to a path which ends at `location`.
    pub(in crate::nav) fn portal_error(&self, location: Location) -> f32 {
        let tiling = &self.poly_mesh.layout.tiling;
        let offset = location.point
            - tiling.low_corner(self.poly_mesh.members[location.polygon as usize].tile);
        let (inside, miss) =
            (offset.min(tiling.side - offset).min_element(), 0.5 * tiling.side / INTERVALS);
        ((inside * inside + miss * miss).sqrt() - inside) as f32
    }

    /// Whether the any-angle search could better `path`: it bends, and the mesh has no links.
    pub(in crate::nav) fn may_have_rival(&self, NodePath(path): &NodePath) -> bool {
        self.poly_mesh.links.is_empty()
            && path.iter().any(|node| matches!(node.kind, NodeKind::Corner(_)))
    }

    /// Fills `path` with the nodes of `legs`. `way` is from [`Self::direct`].
    pub(in crate::nav) fn unpack(
        &self,
        legs: &[Leg],
        ends: [&End; 2],
        way: &[u32],
        NodePath(path): &mut NodePath,
    ) -> Option<()> {
        path.clear();
        for leg in legs {
            let (graph, _) = self.graph(leg.tile)?;
            let node = |number: u16| graph.nodes[usize::from(number)];
            let from_end = |is_goal: bool, portal: usize| {
                let ways = graph.ways(is_goal);
                let total = |&(node, cost): &(u16, f32)| {
                    u64::from((cost + ways.costs(node)[portal / LANES].0[portal % LANES]).to_bits())
                        << 16
                        | u64::from(node)
                };
                Some(
                    ways.follow(
                        ends[usize::from(is_goal)].in_sight.iter().map(total).min()? as u16,
                        portal,
                    )
                    .map(node),
                )
            };
            match leg.portals {
                [None, None] => path.extend(way.iter().rev().map(|&number| node(number as u16))),
                [None, Some(portal)] => path.extend(from_end(false, portal)?),
                [Some(from), Some(to)] => {
                    path.extend(graph.ways(false).follow(graph.node_of(from), to).skip(1).map(node))
                }
                [Some(portal), None] => {
                    let first = path.len();
                    path.extend(from_end(true, portal)?);
                    path.pop();
                    path[first..].reverse();
                }
            }
        }
        Some(())
    }
}

impl Tiles for MeshTiles<'_> {
    #[inline]
    fn table(&self, tile: u32) -> Option<(&PortalTable, f32)> {
        self.graph(tile).map(|(graph, factor)| (&graph.table, factor))
    }

    fn prepare(&self, tile: u32) -> i64 {
        self.graph(tile).map_or(0, |(graph, _)| 100 + 80 * graph.nodes.len() as i64)
    }

    fn count(&self) -> usize {
        self.poly_mesh.tiles.len()
    }

    fn metric(&self) -> Metric<'_> {
        let (Self { set, landmarks, .. }, spacing) =
            (*self, (self.poly_mesh.layout.tiling.side / INTERVALS) as f32);
        Metric { set, min_cost: self.costs.least(), spacing, is_octile: false, landmarks }
    }
}
