//! Paths from the tile index, by a search of their own or from a flow field.

use glam::IVec2;

use super::{Finder, PathExtent, PathQuery, PostProcess, SMOOTHED_METRES, SearchMethod, Stage};
use crate::nav::flow_fields::FlowField;
use crate::nav::grid::GridTiles;
use crate::nav::index::{End, Tiles};
use crate::nav::mesh::{Location, MeshTiles};
use crate::nav::smoothing::Smoother;
use crate::nav::terrain::MapKind;
use crate::nav::{Terrain, Waypoint};
use crate::search::Progress;

/// A section of a path along a flow field crosses at least so many tiles, and so many metres of them.
const SECTION: (usize, f32) = (4, 45.0);

/// A path is a close call if the portals near its ends could add this share of its length. So many units of work are
/// then spent on an exact search.
const CLOSE_CALL: f32 = 0.015;
const CLOSE_CALL_WORK: i64 = 1500;
/// Ends within this many spacings of portals get an exact search first, of so many units of work.
const SHORT_WAY: (f32, i64) = (22.0, 800);

/// A map's tiles as a query sees them, with the query's start and goal.
#[derive(Clone, Copy)]
pub(in crate::nav) enum Indexed<'a> {
    Grid(GridTiles<'a>, [IVec2; 2]),
    Mesh(MeshTiles<'a>, [Location; 2]),
}

impl<'a> Indexed<'a> {
    /// `None` in the air, and if no path joins the two `ends`.
    #[inline]
    pub(in crate::nav) fn new(
        terrain: &'a Terrain,
        query: &PathQuery<'a>,
        ends: [glam::Vec3; 2],
    ) -> Option<Self> {
        match &terrain.kind {
            MapKind::Grid(grid, walls) => {
                let tiles = grid.tiles(query);
                let nodes = grid.nodes_of(tiles.graph, walls, ends)?;
                tiles.graph.connects(nodes).then_some(Self::Grid(tiles, nodes))
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let tiles = mesh.tiles(query);
                Some(Self::Mesh(tiles, tiles.poly_mesh.locate_connected(ends, tiles.width)?))
            }
            MapKind::Air(_) => None,
        }
    }

    #[inline]
    pub(in crate::nav) fn tiles(&self) -> &dyn Tiles {
        match self {
            Self::Grid(tiles, _) => tiles,
            Self::Mesh(tiles, _) => tiles,
        }
    }

    /// Joins the goal to its tile. `None` if it is on forbidden ground.
    pub(in crate::nav) fn join_goal(&self, goal: &mut End, budget: &mut i64) -> Option<()> {
        *budget -= match *self {
            Self::Grid(tiles, [start, end]) => {
                tiles.join(end, start, goal).map(|_| GridTiles::END_WORK)?
            }
            Self::Mesh(tiles, [_, end]) => tiles.join(end, true, goal)?,
        };
        Some(())
    }

    /// The same for the start. Returns the cost of the best path that passes no portal, whose nodes on a mesh are in `way`.
    fn join_start(
        &self,
        start: &mut End,
        goal: &End,
        way: &mut Vec<u32>,
        budget: &mut i64,
    ) -> Option<f32> {
        let (direct, work) = match *self {
            Self::Grid(tiles, [first, last]) => {
                (tiles.join(first, last, start)?, GridTiles::END_WORK)
            }
            Self::Mesh(tiles, locations) => {
                *budget -= tiles.join(locations[0], false, start)?;
                tiles.direct(locations, [start, goal], way)
            }
        };
        *budget -= work;
        Some(direct)
    }
}

impl PathQuery<'_> {
    /// A number that changes whenever the map or the query's influence does.
    #[inline]
    pub(super) fn version(&self, terrain: &Terrain) -> u32 {
        terrain.version.wrapping_add(self.costs.extra_cost.map_or(0, |influence| influence.version))
    }

    /// Whether the tile index answers it. The paths of a point between the middles of cells come from an exact
    /// search on hexagons and triangles, and on squares that all cost the same.
    #[inline]
    pub(in crate::nav) fn suits_index(&self, terrain: &Terrain) -> bool {
        let is_raw = self.post_process == PostProcess::Raw;
        self.method == SearchMethod::Auto
            && match &terrain.kind {
                MapKind::Grid(..) => !(is_raw && self.costs.is_uniform()),
                MapKind::Flat(mesh, _) | MapKind::Level(mesh) => !(is_raw && mesh.has_cells()),
                MapKind::Air(_) => false,
            }
    }
}

impl Finder {
    /// `None` if the index cannot tell: an end is on forbidden ground, a tile has no table, or a partial path is needed.
    pub(super) fn search_index(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> Option<Progress> {
        let Some(indexed) = Indexed::new(terrain, query, [self.start, self.end]) else {
            return Some(Progress::Unreachable);
        };
        if std::mem::replace(&mut self.stage, Stage::Index) == Stage::Ready {
            if let Indexed::Grid(GridTiles { grid, graph, .. }, nodes) = indexed
                && self.search_hierarchy(grid, graph, nodes, query, budget)
            {
                self.build_grid_path(terrain, graph, query, budget);
                return Some(Progress::Found);
            }
            if let Indexed::Mesh(tiles, ends) = indexed
                && self.search_short_way(terrain, &tiles, ends, query, budget)
            {
                return Some(Progress::Found);
            }
            let [start, goal] = &mut self.ends;
            let key = self
                .target
                .map(|target| (target, self.end.to_array().map(f32::to_bits), self.version));
            let has_same_goal = self.kept.take().is_some_and(|kept| Some(kept) == key);
            if !has_same_goal {
                indexed.join_goal(goal, budget)?;
            }
            self.direct = indexed.join_start(start, goal, &mut self.states, budget)?;
            // The members of a squad thus cost little more than one search.
            if has_same_goal && self.portals.heads_near(indexed.tiles(), start.point) {
                *budget -= self.portals.head_for(indexed.tiles(), goal, (start, self.direct))?;
            } else {
                self.portals.begin(indexed.tiles(), goal, Some((start, self.direct)))?;
            }
            self.kept = key;
        }
        if !self.portals.resume(indexed.tiles(), budget)? {
            return Some(Progress::Pending);
        }
        self.portals.trace(
            indexed.tiles(),
            (&self.ends[0], self.direct),
            usize::MAX,
            &mut self.legs,
        )?;
        let before = *budget;
        let progress = self.build_indexed_path(terrain, query, &indexed, None, budget);
        self.building_work = before - *budget;
        progress
    }

    /// Answers from a flow field in place of a search, with only the next section of the path if `in_sections` allows
    /// that. `None` if the query needs a search after all.
    pub(in crate::nav) fn follow_field(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        field: &FlowField,
        in_sections: bool,
        budget: &mut i64,
    ) -> Option<Progress> {
        let indexed = Indexed::new(terrain, query, [self.start, self.end])?;
        let direct =
            indexed.join_start(&mut self.ends[0], &field.goal, &mut self.states, budget)?;
        let side = indexed.tiles().metric().spacing * 15.0;
        let most = match in_sections
            && self.extent == PathExtent::Complete
            && (self.has_backlog || terrain.is_grid())
        {
            true => 1 + SECTION.0.max((SECTION.1 / side) as usize),
            false => usize::MAX,
        };
        field.search.trace(indexed.tiles(), (&self.ends[0], direct), most, &mut self.legs)?;
        self.build_indexed_path(terrain, query, &indexed, Some(&field.goal), budget)
    }

    /// Tries the any-angle search between near ends, where it beats joining them to their tiles. Returns whether it found the path.
    fn search_short_way(
        &mut self,
        terrain: &Terrain,
        tiles: &MeshTiles<'_>,
        ends: [Location; 2],
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> bool {
        let is_near = self.start.distance(self.end) < SHORT_WAY.0 * tiles.metric().spacing;
        let is_found = is_near
            && query.costs.is_uniform()
            && terrain.links().is_empty()
            && self.try_any_angle(tiles, ends, query, (SHORT_WAY.1, budget));
        if is_found {
            self.post_process(terrain, query, false, budget);
        }
        is_found
    }

    /// Whether the any-angle search finds the path within so much `work`.
    fn try_any_angle(
        &mut self,
        tiles: &MeshTiles<'_>,
        ends: [Location; 2],
        query: &PathQuery<'_>,
        (work, budget): (i64, &mut i64),
    ) -> bool {
        let mut left = work;
        let progress =
            self.search_any_angle(tiles.poly_mesh, query, Some(ends), tiles.width, &mut left);
        *budget -= work - left;
        progress == Progress::Found
    }

    /// Portals lengthen a path most where it ends near a border, which can hide the better of two short ways. If this
    /// path is at that risk, finishes it by the any-angle search and returns true, unless that takes long.
    fn settle_close_call(
        &mut self,
        tiles: &MeshTiles<'_>,
        ends: [Location; 2],
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> bool {
        let metres = self.legs.iter().map(|leg| leg.cost).sum::<f32>() / query.costs.areas.least();
        let risk = tiles.portal_error(ends[0]) + tiles.portal_error(ends[1]);
        risk >= CLOSE_CALL * metres
            && tiles.may_have_rival(&self.node_path)
            && self.try_any_angle(tiles, ends, query, (CLOSE_CALL_WORK, budget))
    }

    /// Makes a path of the legs. `goal` stands in for the finder's own.
    fn build_indexed_path(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        indexed: &Indexed<'_>,
        goal: Option<&End>,
        budget: &mut i64,
    ) -> Option<Progress> {
        let Some(last) = self.legs.last() else {
            // Islands know nothing of forbidden ground and one-way links. Without those, rounding has hidden the way.
            let is_sure = query.costs.areas.forbids_any() || !terrain.links().is_empty();
            return (is_sure && !query.accepts_partial).then_some(Progress::Unreachable);
        };
        let is_whole = last.portals[1].is_none();
        match *indexed {
            Indexed::Grid(tiles, nodes) => {
                *budget -= tiles.unpack(&self.legs, nodes, &mut self.nodes)?;
                self.extent = if is_whole { self.extent } else { PathExtent::Section };
                self.build_grid_path(terrain, tiles.graph, query, budget);
            }
            Indexed::Mesh(tiles, [start, end]) => {
                let ends = [&self.ends[0], goal.unwrap_or(&self.ends[1])];
                tiles.unpack(&self.legs, ends, &self.states, &mut self.node_path)?;
                self.extent = if is_whole { self.extent } else { PathExtent::Section };
                let reach =
                    if self.may_defer_smoothing(query) { SMOOTHED_METRES } else { f32::INFINITY };
                let ends = (start, is_whole.then_some(end));
                if !query.costs.is_uniform() {
                    *budget -= tiles.refract(&mut self.node_path, ends.0, ends.1);
                } else if is_whole && self.settle_close_call(&tiles, [start, end], query, budget) {
                    self.post_process(terrain, query, false, budget);
                    return Some(Progress::Found);
                }
                self.path.push(Waypoint::at(tiles.poly_mesh.to_place(start)));
                let (is_taut, work) = self.straightener.straighten_nodes(
                    &tiles,
                    &self.node_path,
                    ends,
                    reach,
                    &mut self.path,
                );
                *budget -= work + 5 * self.legs.len() as i64;
                if query.post_process != PostProcess::Raw {
                    let mut smoother = Smoother {
                        terrain,
                        costs: query.costs,
                        radius: 0.9 * query.radius,
                        budget,
                    };
                    self.straightener.off_borders.iter().for_each(|&(index, offset)| {
                        smoother.move_off_border(&mut self.path, index, offset)
                    });
                }
                self.post_process(terrain, query, !query.costs.is_uniform(), budget);
                self.extent = if is_taut { self.extent } else { PathExtent::Unsmoothed };
            }
        }
        Some(Progress::Found)
    }
}
