//! Square grids, with areas and obstacles.

mod edits;
mod graph;
mod islands;
mod patch;
mod search;
mod tiles;

use std::hint::select_unpredictable;
use std::sync::{Arc, OnceLock};

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

pub(super) use edits::GridHistory;
pub(super) use graph::GridGraph;
pub(super) use search::{GridSearch, Successors};
pub(super) use tiles::{GridTiles, PricedTile};

use super::hierarchy::Hierarchy;
use super::index::{Landmarks, MAX_PREPARED_TILES, MIN_LANDMARK_TILES, Tiling};
use super::lazy_map::LazyMap;
use super::patches::Patches;
use super::region_index::RegionIndex;
use super::{Area, AreaCosts, Costs, PathQuery, PostProcess, SearchMethod};
use crate::math::{floored, min};

use crate::spatial::{BitGrid, Walls};

/// The most units of work to spend on building a contraction hierarchy.
const MAX_HIERARCHY_WORK: u64 = 130_000_000;

/// The hierarchy is tried first if the map has at most so many areas, and if obstacles and costly ground take up at
/// most this share of it. An obstacle counts as so many cells.
const FEW_AREAS: usize = 32;
const MAX_SPOILT_SHARE: f32 = 0.02;
const CELLS_PER_OBSTACLE: usize = 200;

/// How many cells an area has, and a box that holds them all.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Extent {
    cells: usize,
    low: IVec2,
    high: IVec2,
}

impl Extent {
    const NONE: Self = Self { cells: 0, low: IVec2::MAX, high: IVec2::MIN };

    fn add(extents: &mut Vec<Self>, area: Area, cell: IVec2) {
        extents.resize(extents.len().max(usize::from(area) + 1), Self::NONE);
        let Self { cells, low, high } = extents[usize::from(area)];
        extents[usize::from(area)] =
            Self { cells: cells + 1, low: low.min(cell), high: high.max(cell) };
    }
}

/// A square grid of open and blocked cells, with areas and obstacles. Cell (0, 0) has its low
/// corner at `origin`. The graph for each size of body and the contraction hierarchy are built when
/// first needed.
#[derive(Clone, Debug)]
pub struct Grid {
    origin: Vec2,
    cell_size: f32,
    /// The open cells, ignoring obstacles. `cells` also blocks every cell that an obstacle
    /// overlaps.
    base: Arc<BitGrid>,
    cells: BitGrid,
    /// The area of each cell, row after row; empty if every cell has area 0.
    areas: Arc<Vec<Area>>,
    /// The same without the patches.
    base_areas: Arc<Vec<Area>>,
    /// For each area, its open cells.
    extents: Vec<Extent>,
    graphs: LazyMap<GridGraph>,
    /// The contraction hierarchy of the grid without its obstacles.
    hierarchy: Arc<OnceLock<Option<Hierarchy>>>,
    pub(super) obstacles: RegionIndex,
    pub(super) patches: Patches,
    /// Whether cells have opened or closed for good. Landmarks and the hierarchy then no longer hold.
    is_reshaped: bool,
}

impl Grid {
    /// A grid whose open cells are those for which `area_of` gives an area.
    pub fn new(
        size: IVec2,
        cell_size: f32,
        origin: Vec2,
        mut area_of: impl FnMut(IVec2) -> Option<Area>,
    ) -> Self {
        let (mut areas, mut extents) = (Vec::new(), Vec::new());
        let cells = BitGrid::from_fn(size, |cell| {
            let area = area_of(cell);
            if let Some(area @ 1..) = area {
                areas.resize(size.element_product() as usize, 0);
                areas[(cell.y * size.x + cell.x) as usize] = area;
            }
            area.inspect(|&area| Extent::add(&mut extents, area, cell)).is_some()
        });
        let (areas, high) = (Arc::new(areas), origin + size.as_vec2() * cell_size);
        Self {
            origin,
            cell_size,
            base: Arc::new(cells.clone()),
            cells,
            base_areas: Arc::clone(&areas),
            areas,
            patches: Patches::new(origin, high),
            is_reshaped: false,
            extents,
            graphs: LazyMap::default(),
            hierarchy: Arc::default(),
            obstacles: RegionIndex::new(origin, high),
        }
    }

    pub(super) fn bounds(&self) -> (Vec2, Vec2) {
        (self.origin, self.origin + self.cells.size().as_vec2() * self.cell_size)
    }

    /// The open cells without the obstacles, and the areas without the patches.
    pub(super) fn base_cells(&self) -> (&BitGrid, &[Area]) {
        (&self.base, &self.base_areas)
    }

    pub(super) fn set_areas(&mut self, areas: &[Area]) {
        (self.areas, self.graphs, self.extents) =
            (Arc::new(areas.to_vec()), LazyMap::default(), Vec::new());
        self.base_areas = Arc::clone(&self.areas);
        for cell in self.cells_in(IVec2::ZERO, IVec2::MAX).filter(|&cell| self.base.is_open(cell)) {
            let area = self.area_of(cell);
            Extent::add(&mut self.extents, area, cell);
        }
    }

    pub(super) fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// The convex corners of the walls. Each comes with unit vectors from it along the wall that
    /// ends there and along the wall that starts there, which has the ground on its left.
    pub(super) fn convex_corners(&self) -> impl Iterator<Item = (Vec2, [Vec2; 2])> {
        let blocked =
            self.cells_in(IVec2::ZERO, IVec2::MAX).filter(|&cell| !self.base.is_open(cell));
        blocked.flat_map(move |cell| {
            graph::STRAIGHT.into_iter().filter_map(move |axis| {
                let is_free = [axis, axis.perp(), axis + axis.perp()]
                    .iter()
                    .all(|&step| self.base.is_open(cell + step));
                let corner = cell.as_vec2() + 0.5 + (axis + axis.perp()).as_vec2() / 2.0;
                is_free.then(|| {
                    (
                        self.origin + corner * self.cell_size,
                        [-axis.as_vec2(), -axis.perp().as_vec2()],
                    )
                })
            })
        })
    }

    pub(super) fn walls(&self) -> Walls {
        Walls::around_grid(&self.base, self.cell_size, self.origin)
    }

    #[inline]
    fn cell_at(&self, point: Vec2) -> IVec2 {
        floored((point - self.origin) / self.cell_size)
    }

    /// Whether `point` would be on the ground if there were no obstacles.
    pub(super) fn is_ground(&self, point: Vec2) -> bool {
        self.base.is_open(self.cell_at(point))
    }

    #[inline]
    pub(super) fn is_walkable(&self, point: Vec2) -> bool {
        self.cells.is_open(self.cell_at(point))
            || self.is_ground(point) && !self.obstacles.contains(point)
    }

    /// Calls `visit` with the low and high corners of each run of equal cells in a row, and with
    /// the run's area, or `None` for walls. Obstacles are left out.
    pub(super) fn visit_runs(&self, mut visit: impl FnMut([Vec2; 2], Option<Area>)) {
        let size = self.base.size();
        for y in 0..size.y {
            let kind =
                |x| self.base.is_open(IVec2::new(x, y)).then(|| self.area_of(IVec2::new(x, y)));
            let mut first = 0;
            for end in (1..=size.x).filter(|&x| x == size.x || kind(x) != kind(x - 1)) {
                let corners = [IVec2::new(first, y), IVec2::new(end, y + 1)];
                visit(
                    corners.map(|cell| self.origin + cell.as_vec2() * self.cell_size),
                    kind(first),
                );
                first = end;
            }
        }
    }

    /// The area of a cell; 0 for one beyond the stored rows.
    #[inline]
    fn area_of(&self, cell: IVec2) -> Area {
        self.area_in(&self.areas, cell)
    }

    #[inline]
    fn area_in(&self, areas: &[Area], cell: IVec2) -> Area {
        let index = cell.y.wrapping_mul(self.cells.size().x).wrapping_add(cell.x);
        areas.get(index as usize).copied().unwrap_or(0)
    }

    pub(super) fn area_at(&self, point: Vec2) -> Area {
        self.area_of(self.cell_at(point))
    }

    /// The width of a body in whole cells.
    #[inline]
    pub(super) fn cells_across(&self, radius: f32) -> u32 {
        let cells = 2.0 * radius / self.cell_size - 1e-3;
        let cells_across = if cells <= 1.0 { 1 } else { cells.ceil() as u32 };
        cells_across.clamp(1, self.cells.size().min_element() as u32 + 1)
    }

    #[inline]
    pub(super) fn graph(&self, radius: f32) -> &GridGraph {
        let cells_across = self.cells_across(radius);
        self.graphs.get(cells_across.into(), || {
            GridGraph::new(&self.cells, cells_across as i32, self.cell_size, self.origin)
        })
    }

    /// The nodes at which a body joins `graph` at two places.
    #[inline]
    pub(super) fn nodes_of(
        &self,
        graph: &GridGraph,
        walls: &Walls,
        [start, end]: [Vec3; 2],
    ) -> Option<[IVec2; 2]> {
        let entry = |point: Vec2| match graph.node_at(point) {
            own if graph.nodes().is_open(own) => Some(own),
            _ => self.is_walkable(point).then(|| graph.entry(point, walls))?,
        };
        Some([entry(start.truncate())?, entry(end.truncate())?])
    }

    /// The tiles as `query` sees them.
    #[inline]
    pub(super) fn tiles<'a>(&'a self, query: &PathQuery<'a>) -> GridTiles<'a> {
        let graph = self.graph(query.radius);
        let (costs, set) = (query.costs.areas, query.set);
        let tiles = GridTiles { grid: self, graph, costs, set, influence: None, landmarks: None };
        let make = || {
            let bare =
                (self.has_obstacles() || !self.patches.index.is_empty()).then(|| self.bare());
            let grid = bare.as_ref().unwrap_or(self);
            Landmarks::new(&GridTiles {
                grid,
                graph: grid.graph(query.radius),
                costs: costs.surveyed(),
                ..tiles
            })
        };
        let key = costs.key().filter(|_| {
            !self.is_reshaped
                && (MIN_LANDMARK_TILES..=MAX_PREPARED_TILES).contains(&graph.tiles.len())
        });
        let landmarks = key.and_then(|key| graph.landmarks.get(key, make).as_ref());
        GridTiles {
            influence: query.costs.extra_cost,
            landmarks: landmarks.map(|landmarks| (landmarks, self.patches.least_share(costs))),
            ..tiles
        }
    }

    /// The grid without its obstacles and patches.
    fn bare(&self) -> Self {
        let area_of =
            |cell: IVec2| self.base.is_open(cell).then(|| self.area_in(&self.base_areas, cell));
        Self::new(self.base.size(), self.cell_size, self.origin, area_of)
    }

    /// The tiles of the index, in nodes.
    pub(super) fn tiling(&self) -> Tiling {
        GridGraph::tiling(self.base.size())
    }

    /// The tiles that have a node in a box or beside it.
    pub(super) fn tiles_in(&self, (low, high): (Vec2, Vec2)) -> impl Iterator<Item = u32> + use<> {
        self.tiling()
            .in_box(self.cell_at(low).as_dvec2() - 1.5, self.cell_at(high).as_dvec2() + 1.0)
    }

    /// The extents of the areas that cost more than the cheapest.
    #[inline]
    fn costly<'a>(&'a self, costs: &'a AreaCosts) -> impl Iterator<Item = &'a Extent> {
        let listed = self.extents.iter().zip(0..=Area::MAX);
        listed
            .filter(|&(extent, area)| extent.cells > 0 && costs.of(area) > costs.least())
            .map(|(extent, _)| extent)
    }

    /// Whether a path of straight and diagonal legs keeps to the cheapest ground, and the work done.
    pub(super) fn is_cheap_throughout(&self, path: &[IVec2], costs: &AreaCosts) -> (bool, i64) {
        let mut work = 0;
        let mut is_cheap = |leg: &[IVec2], Extent { low, high, .. }: Extent| {
            let (step, steps) = ((leg[1] - leg[0]).signum(), (leg[1] - leg[0]).abs().max_element());
            // One cell more, since a diagonal step may not pass forbidden ground.
            let is_near = (leg[0].min(leg[1]) - 1).cmple(high).all()
                && (leg[0].max(leg[1]) + 1).cmpge(low).all();
            work += if is_near { i64::from(steps) / 2 } else { 0 };
            let is_least = |cell: IVec2| costs.of(self.area_of(cell)) == costs.least();
            !is_near
                || is_least(leg[0])
                    && (0..steps).all(|done| {
                        [step, step * IVec2::X, step * IVec2::Y]
                            .iter()
                            .all(|&part| is_least(leg[0] + step * done + part))
                    })
        };
        let is_cheap = costs.is_uniform()
            || self.costly(costs).all(|&extent| path.windows(2).all(|leg| is_cheap(leg, extent)));
        (is_cheap, work)
    }

    /// The contraction hierarchy, if it is likely to serve `query` and does not take too long to build. It knows of
    /// no obstacles and costs, but its path is the best if it meets neither.
    #[inline]
    pub(super) fn hierarchy_for(&self, query: &PathQuery<'_>) -> Option<&Hierarchy> {
        let is_mostly_plain = || {
            let costly: usize = self.costly(query.costs.areas).map(|extent| extent.cells).sum();
            let all: usize = self.extents.iter().map(|extent| extent.cells).sum();
            (costly + CELLS_PER_OBSTACLE * self.obstacles.len()) as f32
                <= MAX_SPOILT_SHARE * all as f32
        };
        let serves = !self.is_reshaped
            && query.method == SearchMethod::Auto
            && query.costs.extra_cost.is_none()
            && self.cells_across(query.radius) == 1
            && (query.costs.is_uniform()
                && (self.obstacles.is_empty() || query.post_process == PostProcess::Raw)
                || self.extents.len() <= FEW_AREAS && is_mostly_plain());
        serves
            .then(|| {
                self.hierarchy.get_or_init(|| Hierarchy::build(&self.base, MAX_HIERARCHY_WORK))
            })?
            .as_ref()
    }

    pub(super) fn has_obstacles(&self) -> bool {
        !self.obstacles.is_empty()
    }

    /// The cost of the areas along a line, and the number of cells that the line passes.
    pub(super) fn line_cost(&self, from: Vec2, to: Vec2, costs: &Costs<'_>) -> (f32, i64) {
        let (start, line) = ((from - self.origin) / self.cell_size, (to - from) / self.cell_size);
        let (first, step) = (self.cell_at(from), line.signum().as_ivec2());
        let per_cell = line.abs().max(Vec2::splat(1e-20)).recip();
        let exits = ((first + step.max(IVec2::ZERO)).as_vec2() - start).abs() * per_cell;
        // The shares of the line at which it leaves the column and the row.
        let [mut column_exit, mut row_exit] =
            Vec2::select(line.cmpeq(Vec2::ZERO), Vec2::INFINITY, exits).into();
        let columns = self.cells.size().x;
        let mut index = first.y.wrapping_mul(columns).wrapping_add(first.x);
        let (mut done, mut total, mut cells) = (0.0, 0.0, 0);
        // Without branches, since the turns between rows and columns would be mispredicted.
        while done < 1.0 {
            let (is_row, share) = (row_exit < column_exit, min(min(row_exit, column_exit), 1.0));
            total += (share - done)
                * costs.crossing_cost(self.areas.get(index as usize).copied().unwrap_or(0));
            index = index.wrapping_add(select_unpredictable(is_row, step.y * columns, step.x));
            row_exit += per_cell.y * f32::from(u8::from(is_row));
            column_exit += per_cell.x * f32::from(u8::from(!is_row));
            (done, cells) = (share, cells + 1);
        }
        (total * from.distance(to), cells)
    }

    /// The cells of the grid from `low` to `high`, both included.
    fn cells_in(&self, low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> + use<> {
        let (low, high) = (low.max(IVec2::ZERO), high.min(self.cells.size() - 1));
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
    }
}
