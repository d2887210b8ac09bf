//! A potential field that leads round crowded ground, after Continuum Crowds (Treuille, Cooper and
//! Popović, 2006): density sets the cost of a metre, and fast marching sums that cost outward from
//! the goal.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{Hash, Hasher};

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Costs, InfluenceCosts, Region, Terrain};

use crate::spatial::{FloorGrid, TILE_CELLS, TileStore, Tiling, rows_between};

const SIDES: [IVec2; 4] = Tiling::SIDES;
/// The density, as a share of the ground covered by bodies, at which a metre costs three times as
/// much if the aversion is 1.
const CONGESTED_DENSITY: f32 = 0.35;
/// The weight of each new count in the moving average of density. With a higher weight a crowd
/// would swing between two doors.
const NEW_COUNT_WEIGHT: f32 = 0.35;
/// The number of times that each count is averaged with those of the neighbouring cells.
const BLUR_PASSES: usize = 4;
/// The share of its radius by which a body must clear walls between two nodes.
const CLEARANCE: f32 = 0.85;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Node {
    /// The cell's centre, moved clear of walls.
    point: Vec3,
    /// The cost of a metre of the cell's ground; 0 if a body cannot stand there.
    cost: f32,
    /// A bit for each of `SIDES` to which a body can go.
    open_sides: u8,
    /// Whether no wall is near the cell.
    is_clear_of_walls: bool,
}

/// A grid over the ground, for bodies of one size: which cells connect, what each costs, and how
/// crowded each is. Any number of [`Potential`]s can be marched over one grid. It has nodes only in tiles
/// that have ground.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DensityGrid {
    tiling: Tiling,
    cell_size: f32,
    radius: f32,
    aversion: f32,
    /// On a level, its floors. The nodes are then numbered as these are.
    floors: Option<FloorGrid>,
    /// On a flat map, the tiles that have ground. Their nodes are numbered slot after slot.
    tiles: TileStore<()>,
    nodes: Vec<Node>,
    /// The moving average of the share of each cell that bodies cover.
    density: Vec<f32>,
    /// What influence adds to the cost of a metre in each cell; empty if the bodies pay for none.
    extra_costs: Vec<f32>,
    /// Scratch for a new count.
    counts: [Vec<f32>; 2],
}

impl Hash for DensityGrid {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(bytemuck::cast_slice(&self.density));
    }
}

impl DensityGrid {
    /// The memory that a node takes, with its density, its counts and one [`Potential`].
    pub const NODE_BYTES: usize = size_of::<Node>() + 5 * size_of::<f32>();

    /// The cells of a grid over `terrain`.
    pub fn tiling_for(terrain: &Terrain, cell_size: f32) -> Tiling {
        let (low, high) = terrain.bounds();
        // Far more cells along a side than any grid may have would overflow.
        let size = ((high - low).truncate() / cell_size).ceil().clamp(Vec2::ONE, Vec2::splat(1e9));
        Tiling::new(low.truncate(), size.as_ivec2(), cell_size)
    }

    /// A grid with no bodies on it. `aversion` scales the extra cost of crowded cells.
    pub fn new(
        terrain: &Terrain,
        costs: Costs<'_>,
        cell_size: f32,
        radius: f32,
        aversion: f32,
    ) -> Self {
        let tiling = Self::tiling_for(terrain, cell_size);
        let mut grid = Self {
            tiling,
            cell_size,
            radius,
            aversion,
            floors: terrain.floor_tolerance().map(|tolerance| FloorGrid::new(tiling, tolerance)),
            tiles: TileStore::default(),
            nodes: Vec::new(),
            density: Vec::new(),
            extra_costs: Vec::new(),
            counts: Default::default(),
        };
        grid.refresh(terrain, costs, tiling.bounds());
        grid
    }

    /// The cell nearest `point`.
    #[inline]
    fn cell_at(&self, point: Vec2) -> IVec2 {
        let cell = ((point - self.tiling.corner(IVec2::ZERO)) / self.cell_size).as_ivec2();
        cell.clamp(IVec2::ZERO, self.tiling.size() - 1)
    }

    /// The node of `cell` on the floor nearest `height`.
    #[inline]
    fn node_at(&self, cell: IVec2, height: f32) -> Option<usize> {
        let (tile, local) = self.tiling.split(cell);
        match &self.floors {
            Some(floors) => floors.node_at(cell, height),
            None => Some(self.tiles.slot(tile)? * TILE_CELLS + local),
        }
    }

    /// The nodes of `cell` in all planes.
    fn nodes_of(&self, cell: IVec2) -> impl Iterator<Item = usize> + use<> {
        let nodes: SmallVec<[usize; 4]> = match &self.floors {
            Some(floors) => floors.all_nodes(cell).collect(),
            None => self.node_at(cell, 0.0).into_iter().collect(),
        };
        nodes.into_iter()
    }

    /// The index of the neighbouring node on `side`, which must be inside the grid; `index` itself if there is none.
    #[inline(always)]
    fn neighbour(&self, index: usize, side: usize) -> usize {
        let next = match &self.floors {
            Some(floors) => floors.neighbour(index, side),
            None => Tiling::step_in_tile(index, side).or_else(|| {
                let tile = self.tiles.keys()[index / TILE_CELLS] as usize;
                self.node_at(self.tiling.cell(tile, index % TILE_CELLS) + SIDES[side], 0.0)
            }),
        };
        next.unwrap_or(index)
    }

    fn span(&self, low: Vec2, high: Vec2) -> [IVec2; 2] {
        [self.cell_at(low), self.cell_at(high)]
    }

    /// The cells in a box whose tiles have nodes.
    fn cells_in(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = IVec2> + use<> {
        let (tiling, span) = (self.tiling, self.span(low, high));
        let has_nodes = |&tile: &usize| self.nodes_of(tiling.cell(tile, 0)).next().is_some();
        let tiles: Vec<usize> = tiling.tiles_in(span).filter(has_nodes).collect();
        tiles.into_iter().flat_map(move |tile| rows_between(tiling.clip(span, tile)))
    }

    /// Reads the ground in and round a box from the map again, as after an edit.
    pub fn refresh(&mut self, terrain: &Terrain, costs: Costs<'_>, (low, high): (Vec2, Vec2)) {
        let (margin, radius) =
            (1.5 * self.cell_size + self.radius + terrain.obstacle_margin(), self.radius);
        let (mut low, mut high) = (low, high);
        if let Some(floors) = &mut self.floors {
            terrain.survey_floors(floors, (low, high));
            (low, high) = terrain.surveyed_box(floors, (low, high));
        } else {
            for tile in self.tiling.tiles_in(self.span(low - margin, high + margin)) {
                if self.tiles.slot(tile).is_none() && terrain.has_ground_near(&self.tiling, tile) {
                    self.tiles.push(tile, ());
                }
            }
        }
        let flat_nodes = self.tiles.keys().len() * TILE_CELLS;
        let count = self.floors.as_ref().map_or(flat_nodes, |floors| floors.spots().len());
        self.nodes.resize(count, Node::default());
        self.density.resize(count, 0.0);
        for cell in self.cells_in(low - margin, high + margin) {
            let centre = self.tiling.centre(cell);
            for index in self.nodes_of(cell) {
                let spot =
                    self.floors.as_ref().map_or(centre.extend(0.0), |floors| floors.spots()[index]);
                let place = (!spot.is_nan())
                    .then(|| terrain.standing_place(spot, radius))
                    .flatten()
                    .filter(|&place| {
                        terrain.is_same_floor(place.z, spot.z)
                            && terrain.has_room(place, CLEARANCE * radius)
                            && !costs.is_forbidden(terrain.area_at(place))
                    });
                self.nodes[index] = place.map_or(Node::default(), |place| Node {
                    point: place,
                    cost: costs.of_area(terrain.area_at(place)),
                    open_sides: 0,
                    is_clear_of_walls: terrain.has_room(spot, radius + 1.2 * self.cell_size),
                });
            }
        }
        for cell in self.cells_in(low - margin - self.cell_size, high + margin + self.cell_size) {
            let tiling = self.tiling;
            for side in [0, 2].into_iter().filter(|&side| tiling.contains(cell + SIDES[side])) {
                self.nodes_of(cell + SIDES[side])
                    .for_each(|there| self.nodes[there].open_sides &= !(2 << side));
                for here in self.nodes_of(cell) {
                    let there = self.neighbour(here, side);
                    let (a, b) = (self.nodes[here], self.nodes[there]);
                    let is_open = there != here
                        && a.cost > 0.0
                        && b.cost > 0.0
                        && (a.is_clear_of_walls || self.is_walkable(terrain, a.point, b.point));
                    self.nodes[here].open_sides =
                        a.open_sides & !(1 << side) | u8::from(is_open) << side;
                    self.nodes[there].open_sides |= u8::from(is_open) << (side + 1);
                }
            }
        }
    }

    fn is_walkable(&self, terrain: &Terrain, from: Vec3, to: Vec3) -> bool {
        terrain.is_clear(from, to, 0.5 * CLEARANCE * self.radius)
    }

    /// Frees the buffers that [`Self::update_density`] reuses.
    pub fn release_scratch(&mut self) {
        self.counts = Default::default();
    }

    /// Blends the present position and radius of all `bodies` into the density.
    pub fn update_density(&mut self, bodies: impl Iterator<Item = (Vec3, f32)>) {
        let [mut counts, mut blurred] = std::mem::take(&mut self.counts);
        counts.clear();
        counts.resize(self.nodes.len(), 0.0);
        blurred.resize(self.nodes.len(), 0.0);
        let per_square = std::f32::consts::PI / (self.cell_size * self.cell_size);
        for (position, radius) in bodies {
            if let Some(node) = self.node_at(self.cell_at(position.truncate()), position.z) {
                counts[node] += radius * radius * per_square;
            }
        }
        for _ in 0..BLUR_PASSES {
            for (index, (node, shared)) in self.nodes.iter().zip(&mut blurred).enumerate() {
                let from = |side: usize| {
                    counts[if node.open_sides >> side & 1 != 0 {
                        self.neighbour(index, side)
                    } else {
                        index
                    }]
                };
                *shared = (counts[index] + from(0) + from(1) + from(2) + from(3)) * 0.2;
            }
            std::mem::swap(&mut counts, &mut blurred);
        }
        for (density, count) in self.density.iter_mut().zip(&counts) {
            // Rounded, so that empty ground does not decay into slow subnormal numbers.
            *density = (*density + (count.min(1.0) - *density) * NEW_COUNT_WEIGHT + 1.0) - 1.0;
        }
        self.counts = [counts, blurred];
    }

    /// Takes the present cost of `influence` in each cell.
    pub fn update_influence(&mut self, influence: &InfluenceCosts) {
        self.extra_costs.clear();
        self.extra_costs.extend(self.nodes.iter().map(|node| influence.at(node.point)));
    }

    /// The cost of crossing a cell.
    #[inline]
    fn crossing_cost(&self, index: usize) -> f32 {
        let congestion = self.density[index] / CONGESTED_DENSITY;
        self.cell_size
            * self.nodes[index].cost
            * (1.0 + 2.0 * self.aversion * congestion * congestion * congestion)
            + self.cell_size * self.extra_costs.get(index).unwrap_or(&0.0)
    }

    /// The nodes round `point` to which a body can go straight from there.
    fn reachable_nodes_near(&self, terrain: &Terrain, point: Vec3) -> impl Iterator<Item = usize> {
        let cells = rows_between(
            self.span(point.truncate() - self.cell_size, point.truncate() + self.cell_size),
        )
        .filter_map(move |cell| self.node_at(cell, point.z));
        cells.filter(move |&index| {
            self.nodes[index].cost > 0.0
                && self.is_walkable(terrain, point, self.nodes[index].point)
        })
    }
}

/// The cost from each cell of a [`DensityGrid`] to the nearest of some goals. New values are
/// marched in slices, and the old ones stay readable until the new are complete.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Potential {
    /// The last complete values; empty before the first march ends.
    values: Vec<f32>,
    /// The values of the march in progress; negated once they are final.
    next_values: Vec<f32>,
    front: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Hash for Potential {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(bytemuck::cast_slice(&self.values));
        hasher.write(bytemuck::cast_slice(&self.next_values));
    }
}

impl Potential {
    /// Starts a march from the goals: all of `points` and `regions`.
    pub fn begin<'a>(
        &mut self,
        grid: &DensityGrid,
        terrain: &Terrain,
        points: impl Iterator<Item = Vec3>,
        regions: impl Iterator<Item = &'a Region>,
    ) {
        self.next_values.clear();
        self.next_values.resize(grid.nodes.len(), f32::INFINITY);
        self.front.clear();
        for point in points.filter_map(|point| terrain.standing_place(point, grid.radius)) {
            for index in grid.reachable_nodes_near(terrain, point) {
                self.offer(index, 1e-3 + grid.nodes[index].point.distance(point));
            }
        }
        // A region may be too thin, or too close to a wall, to hold a node.
        let reach = grid.cell_size + grid.radius;
        for region in regions {
            for index in grid
                .cells_in(region.bounds().0 - reach, region.bounds().1 + reach)
                .flat_map(|cell| grid.nodes_of(cell))
            {
                let Node { point, cost, .. } = grid.nodes[index];
                let (nearest, [bottom, top]) =
                    (region.nearest(point.truncate()).extend(point.z), region.heights());
                if cost > 0.0
                    && point.distance(nearest) < reach
                    && (grid.floors.is_none() || (bottom - 0.2..=top + 0.2).contains(&point.z))
                    && terrain.is_clear(point, nearest, 0.0)
                {
                    self.offer(index, 1e-3 + point.distance(nearest));
                }
            }
        }
    }

    #[inline]
    fn offer(&mut self, index: usize, value: f32) {
        if value < self.next_values[index] {
            self.next_values[index] = value;
            self.front.push(Reverse((value.to_bits(), index as u32)));
        }
    }

    /// Whether [`Self::march`] has work left.
    pub fn is_marching(&self) -> bool {
        !self.next_values.is_empty()
    }

    /// Finalises up to so many cells by fast marching. Once all cells are final, the new values
    /// replace the old. Returns how many it has finalised.
    pub fn march(&mut self, grid: &DensityGrid, most: usize) -> usize {
        let mut cells = most;
        if self.is_marching() {
            // New ground may have added nodes.
            self.next_values.resize(grid.nodes.len(), f32::INFINITY);
        }
        while let Some(&Reverse((_, index))) = self.front.peek().filter(|_| cells > 0) {
            self.front.pop();
            let index = index as usize;
            if self.next_values[index] < 0.0 {
                continue;
            }
            (self.next_values[index], cells) = (-self.next_values[index], cells - 1);
            for side in (0..4).filter(|side| grid.nodes[index].open_sides >> side & 1 != 0) {
                let next = grid.neighbour(index, side);
                if self.next_values[next] < 0.0 {
                    continue;
                }
                let settled = |side: usize| match grid.nodes[next].open_sides >> side & 1 != 0 {
                    true if self.next_values[grid.neighbour(next, side)] < 0.0 => {
                        -self.next_values[grid.neighbour(next, side)]
                    }
                    _ => f32::INFINITY,
                };
                let (a, b, crossing_cost) = (
                    settled(0).min(settled(1)),
                    settled(2).min(settled(3)),
                    grid.crossing_cost(next),
                );
                let value = if (a - b).abs() < crossing_cost {
                    (a + b + (2.0 * crossing_cost * crossing_cost - (a - b) * (a - b)).sqrt()) * 0.5
                } else {
                    a.min(b) + crossing_cost
                };
                self.offer(next, value);
            }
        }
        if self.front.is_empty() && self.is_marching() {
            self.values.clear();
            self.values.extend(self.next_values.drain(..).map(f32::abs));
        }
        most - cells
    }

    /// A point to head for from `position`; `None` where the field does not reach.
    #[inline]
    pub fn downhill(&self, grid: &DensityGrid, terrain: &Terrain, position: Vec3) -> Option<Vec3> {
        let index = grid
            .node_at(grid.cell_at(position.truncate()), position.z)
            .filter(|_| self.values.len() == grid.nodes.len())?;
        let (node, own) = (grid.nodes[index], *self.values.get(index)?);
        if node.is_clear_of_walls && own.is_finite() {
            let drop_to = |side: usize| {
                if node.open_sides >> side & 1 != 0 {
                    (own - self.values[grid.neighbour(index, side)]).max(0.0)
                } else {
                    0.0
                }
            };
            let steeper = |side: usize| {
                if drop_to(side) >= drop_to(side + 1) { drop_to(side) } else { -drop_to(side + 1) }
            };
            if let Some(direction) = Vec2::new(steeper(0), steeper(2)).try_normalize() {
                return Some(position + (direction * 2.0 * grid.cell_size).extend(0.0));
            }
        }
        let lowest = grid
            .reachable_nodes_near(terrain, position)
            .min_by(|&a, &b| self.values[a].total_cmp(&self.values[b]))?;
        let point = grid.nodes[lowest].point;
        (self.values[lowest].is_finite() && point.distance(position) > 0.1 * grid.radius)
            .then_some(point)
    }

    /// Whether `position` is as near `goal` as the field can lead.
    pub fn is_at_end(grid: &DensityGrid, terrain: &Terrain, position: Vec3, goal: Vec3) -> bool {
        position.distance(goal) < 2.0 * grid.cell_size + grid.radius
            && terrain.is_clear(position, goal, 0.0)
    }
}
