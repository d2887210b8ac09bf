//! Square grids, with areas and obstacles.

mod graph;
mod islands;
mod patch;
mod search;
mod tiles;

use std::sync::{Arc, OnceLock};

use glam::{DVec2, IVec2, Vec2, Vec3};

pub(super) use graph::GridGraph;
pub(super) use search::{GridSearch, Successors};
pub(super) use tiles::GridTiles;

use super::hierarchy::Hierarchy;
use super::index::{Landmarks, MAX_PREPARED_TILES, MIN_LANDMARK_TILES};
use super::lazy_map::LazyMap;
use super::region_index::RegionIndex;
use super::{Area, AreaCosts, Costs, PathQuery, PostProcess, Region, SearchMethod};
use crate::math::floored;
use crate::math::geometry::x_range;
use crate::spatial::{BitGrid, Walls};

/// The most units of work to spend on building a contraction hierarchy.
const MAX_HIERARCHY_WORK: u64 = 130_000_000;

/// The hierarchy is tried first if the map has at most so many areas, and if obstacles and costly ground take up at
/// most this share of it. An obstacle counts as so many cells.
const FEW_AREAS: usize = 32;
const MAX_SPOILT_SHARE: f32 = 0.02;
const CELLS_PER_OBSTACLE: usize = 200;

/// How many cells an area has, and a box that holds them all.
#[derive(Clone, Copy, Debug)]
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
    /// For each area, its open cells.
    extents: Vec<Extent>,
    graphs: LazyMap<GridGraph>,
    /// The contraction hierarchy of the grid without its obstacles.
    hierarchy: Arc<OnceLock<Option<Hierarchy>>>,
    obstacles: RegionIndex,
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
        Self {
            origin,
            cell_size,
            base: Arc::new(cells.clone()),
            cells,
            areas: Arc::new(areas),
            extents,
            graphs: LazyMap::default(),
            hierarchy: Arc::default(),
            obstacles: RegionIndex::new(origin, origin + size.as_vec2() * cell_size),
        }
    }

    pub(super) fn bounds(&self) -> (Vec2, Vec2) {
        (self.origin, self.origin + self.cells.size().as_vec2() * self.cell_size)
    }

    /// The open cells without the obstacles, and the areas.
    pub(super) fn base_cells(&self) -> (&BitGrid, &[Area]) {
        (&self.base, &self.areas)
    }

    pub(super) fn set_areas(&mut self, areas: &[Area]) {
        (self.areas, self.graphs, self.extents) =
            (Arc::new(areas.to_vec()), LazyMap::default(), Vec::new());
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
        let index = cell.y.wrapping_mul(self.cells.size().x).wrapping_add(cell.x);
        self.areas.get(index as usize).copied().unwrap_or(0)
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
        let tiles = GridTiles {
            grid: self,
            graph,
            costs: query.costs.areas,
            set: query.set,
            landmarks: None,
        };
        let make = || {
            let size = self.cells_across(query.radius) as i32;
            let bare = self
                .has_obstacles()
                .then(|| GridGraph::new(&self.base, size, self.cell_size, self.origin));
            Landmarks::new(&GridTiles { graph: bare.as_ref().unwrap_or(graph), ..tiles })
        };
        let key = tiles
            .costs
            .key()
            .filter(|_| (MIN_LANDMARK_TILES..=MAX_PREPARED_TILES).contains(&graph.tiles.len()));
        GridTiles {
            landmarks: key.and_then(|key| graph.landmarks.get(key, make).as_ref()),
            ..tiles
        }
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
        let serves = query.method == SearchMethod::Auto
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
        let (mut cell, step) = (self.cell_at(from), line.signum().as_ivec2());
        let per_cell = line.abs().max(Vec2::splat(1e-20)).recip();
        let mut exits = ((cell + step.max(IVec2::ZERO)).as_vec2() - start).abs() * per_cell;
        let (mut done, mut total, mut cells) = (0.0, 0.0, 0);
        while done < 1.0 {
            let axis = usize::from(exits.y < exits.x);
            let share = if line[axis] == 0.0 { done } else { exits[axis].min(1.0) };
            total += (share - done) * costs.crossing_cost(self.area_of(cell));
            if line == Vec2::ZERO {
                break;
            }
            cell[axis] += if line[axis] == 0.0 { 0 } else { step[axis] };
            exits[axis] += per_cell[axis];
            (done, cells) = (share, cells + 1);
        }
        (total * from.distance(to), cells)
    }

    /// The cells of the grid from `low` to `high`, both included.
    fn cells_in(&self, low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> + use<> {
        let (low, high) = (low.max(IVec2::ZERO), high.min(self.cells.size() - 1));
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
    }

    /// Gives `area` to the cells whose centres are in `region`.
    pub(super) fn paint(&mut self, region: &Region, area: Area) {
        let ((low, high), size) = (region.bounds(), self.cells.size());
        let cells = self.cells_in(self.cell_at(low), self.cell_at(high));
        self.graphs = LazyMap::default();
        let areas = Arc::make_mut(&mut self.areas);
        areas.resize(size.element_product() as usize, 0);
        let centre = |cell: &IVec2| self.origin + (cell.as_vec2() + 0.5) * self.cell_size;
        for cell in cells.filter(|cell| region.contains(centre(cell))) {
            let old = std::mem::replace(&mut areas[(cell.y * size.x + cell.x) as usize], area);
            if self.base.is_open(cell) {
                self.extents[usize::from(old)].cells -= 1;
                Extent::add(&mut self.extents, area, cell);
            }
        }
    }

    pub(super) fn add_obstacle(&mut self, number: u64, obstacle: &Arc<Region>) {
        self.obstacles.insert(number, obstacle);
        self.refresh(obstacle.bounds());
    }

    pub(super) fn remove_obstacle(&mut self, number: u64) {
        self.obstacles
            .remove(number)
            .into_iter()
            .for_each(|obstacle| self.refresh(obstacle.bounds()));
    }

    /// Recomputes which cells in a box are open.
    fn refresh(&mut self, (low, high): (Vec2, Vec2)) {
        let (first, last) = (self.cell_at(low) - 1, self.cell_at(high) + 1);
        self.cells_in(first, last).for_each(|cell| self.cells.set(cell, self.base.is_open(cell)));
        let (origin, cell_size) = (self.origin.as_dvec2(), f64::from(self.cell_size));
        // Cells that an obstacle reaches into by rounding alone stay open.
        let tolerance =
            (1e-3 + f64::from(high.abs().max(low.abs()).max_element()) * 2e-7 / cell_size).min(0.2);
        let (low, high) = (low - 2.0 * self.cell_size, high + 2.0 * self.cell_size);
        for piece in self.obstacles.in_box(low, high).flat_map(|obstacle| &obstacle.pieces) {
            let outline: Vec<DVec2> =
                piece.iter().map(|&point| (point - origin) / cell_size).collect();
            let (bottom, top) = crate::math::geometry::bounds(outline.iter().copied());
            // An obstacle thinner than the tolerance must still block the cells on one side of it.
            let tolerance = DVec2::splat(tolerance).min((top - bottom) / 4.0);
            for y in first.y.max(0)..=last.y.min(self.cells.size().y - 1) {
                let row = (f64::from(y) + tolerance.y, f64::from(y + 1) - tolerance.y);
                if let Some((left, right)) = x_range(&outline, row.0, row.1) {
                    let (left, right) =
                        ((left + tolerance.x).floor() as i32, (right - tolerance.x).floor() as i32);
                    let run = self.cells_in(
                        IVec2::new(left.max(first.x), y),
                        IVec2::new(right.min(last.x), y),
                    );
                    run.for_each(|cell| self.cells.set(cell, false));
                }
            }
        }
        self.graphs.for_each(&mut |graph| graph.update(&self.cells, first, last));
    }
}
