//! Random edits to a map of 60 by 60 m, with a plain record of what they should have made of it.

use throng::*;

use super::slab;

type Point = [f32; 2];

pub const SIDE: f32 = 60.0;
const NAMES: [&str; 3] = ["mud", "road", "fire"];

/// The seeds to try: a few, or as many as `THRONG_SEEDS` says.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("THRONG_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Grid(Cells),
    /// With upright boxes on whole metres, or with slanted ones.
    Mesh {
        is_slanted: bool,
    },
    Level,
}

impl Kind {
    pub fn all() -> [Self; 6] {
        let grids =
            [Cells::squares(1.0), Cells::hexagons(1.5), Cells::triangles(2.5)].map(Self::Grid);
        let meshes = [false, true].map(|is_slanted| Self::Mesh { is_slanted });
        [grids[0], grids[1], grids[2], meshes[0], meshes[1], Self::Level]
    }

    fn counts(self) -> [usize; 2] {
        match Self::all().iter().position(|&kind| kind == self) {
            Some(1) => [40, 46],
            Some(2) => [48, 28],
            _ => [60, 60],
        }
    }
}

/// A convex outline, counter-clockwise.
#[derive(Clone, Copy, Debug)]
pub struct Quad([Point; 4]);

impl Quad {
    /// How far `point` is inside; negative outside.
    fn depth(&self, [x, y]: Point) -> f32 {
        let side = |at: usize| {
            let ([ax, ay], [bx, by]) = (self.0[at], self.0[(at + 1) % 4]);
            ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / (bx - ax).hypot(by - ay)
        };
        (0..4).map(side).fold(f32::MAX, f32::min)
    }

    fn outline(&self) -> Outline {
        Outline::polygon(self.0)
    }
}

#[derive(Clone)]
pub struct Editor {
    pub random: fastrand::Rng,
    kind: Kind,
    ground: Vec<(Quad, bool)>,
    areas: Vec<(AreaId, Quad, usize)>,
    obstacles: Vec<(ObstacleId, Quad)>,
    links: Vec<(LinkId, Link)>,
    costs: [f32; 3],
    /// A level in two versions.
    levels: Vec<BakedLevel>,
}

/// A floor with pits, a ramp, and a second floor over a part of it.
pub fn hall(random: &mut fastrand::Rng) -> BakedLevel {
    let corners = (0..100).map(|cell| [(cell % 10) as f32 * 6.0, (cell / 10) as f32 * 6.0]);
    let floor = corners.filter(|&[_, y]| y < 12.0 || random.f32() > 0.15);
    let mut slabs: Vec<_> = floor.map(|[x, y]| slab([x, y, x + 6.0, y + 6.0], [0.0; 2])).collect();
    slabs.extend([
        slab([10.0, 3.0, 30.0, 9.0], [0.0, 4.0]),
        slab([30.0, 3.0, 52.0, 41.0], [4.0; 2]),
    ]);
    BakedLevel::bake(&Level::from_triangles(slabs.concat()).unwrap(), &hall_settings()).unwrap()
}

pub fn hall_settings() -> Bake {
    Bake::default().cell_size(0.25).tile_size(61).threads(1)
}

impl Editor {
    pub fn new(kind: Kind, seed: u64) -> (Self, Simulation) {
        let mut random = fastrand::Rng::with_seed(seed);
        let levels = (0..2).filter(|_| kind == Kind::Level).map(|_| hall(&mut random)).collect();
        let (ground, areas, obstacles, links) = Default::default();
        let mut own =
            Self { random, kind, ground, areas, obstacles, links, costs: [3.0, 0.5, 8.0], levels };
        own.ground = (0..12).map(|_| (own.quad(), false)).collect();
        let map = match kind {
            Kind::Level => Map::from_baked(&own.levels[0]).unwrap(),
            Kind::Mesh { is_slanted: true } => {
                own.ground.clear();
                Map::from_wkt("POLYGON ((0 0, 60 0, 60 60, 0 60, 0 0))").unwrap()
            }
            _ => own.bare_map(),
        };
        let map = (0..3).fold(map, |map, area| map.with_future_area(own.area(area)).unwrap());
        (own, Simulation::new(Settings::default().dt(0.1).threads(1).map(map)).unwrap())
    }

    fn area(&self, index: usize) -> Area {
        Area::named(NAMES[index]).cost(self.costs[index])
    }

    fn quad(&mut self) -> Quad {
        let [width, height] = [(); 2].map(|()| self.random.u32(1..12) as f32);
        let [x, y] = [(); 2].map(|()| self.random.u32(2..46) as f32);
        let corners = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
        if matches!(self.kind, Kind::Grid(_) | Kind::Mesh { is_slanted: false }) {
            // No middle of a cell lies on the outline.
            let shift = if self.kind.counts() == [60; 2] { 0.0 } else { 0.013 };
            return Quad(corners.map(|[dx, dy]| [x + dx + shift, y + dy + shift]));
        }
        let (sin, cos) = libm::sincosf(self.random.f32() * 1.5);
        Quad(
            corners.map(|[dx, dy]| {
                [0.7 * x + 13.0 + dx * cos - dy * sin, 0.9 * y + dx * sin + dy * cos]
            }),
        )
    }

    pub fn point(&mut self) -> Point {
        [(); 2].map(|()| 1.5 + self.random.f32() * (SIDE - 3.0))
    }

    /// Makes one edit of any kind that the map allows.
    pub fn edit(&mut self, simulation: &mut Simulation, with_links: bool) {
        let (quad, area) = (self.quad(), self.random.usize(..3));
        let choice = self.random.u32(..if with_links { 14 } else { 11 });
        let mut pick = |count: usize| self.random.usize(..count);
        match choice {
            0 | 1 => self.areas.push((
                simulation.add_area(self.area(area), quad.outline()).unwrap(),
                quad,
                area,
            )),
            2 if !self.areas.is_empty() => {
                simulation.remove_area(self.areas.remove(pick(self.areas.len())).0).unwrap()
            }
            3 => {
                self.costs[area] = [0.5, 1.0, 2.0, 6.0][pick(4)];
                simulation.set_cost(NAMES[area], self.costs[area]).unwrap();
            }
            4 => self
                .obstacles
                .push((simulation.add_obstacle(Obstacle::new(quad.outline())).unwrap(), quad)),
            5 if !self.obstacles.is_empty() => {
                simulation
                    .remove_obstacle(self.obstacles.remove(pick(self.obstacles.len())).0)
                    .unwrap();
            }
            6..=9 if self.kind == Kind::Level => {
                let tile = [pick(4) as i32, pick(4) as i32];
                match choice {
                    6 => simulation.unload_tile(tile).unwrap(),
                    _ => simulation.load_tile(&self.levels[pick(2)].tile(tile).unwrap()).unwrap(),
                }
            }
            6..=10 => {
                let is_walkable = choice < 9;
                simulation.set_walkable(quad.outline(), is_walkable).unwrap();
                self.ground.push((quad, is_walkable));
            }
            11 | 12 => {
                let link = Link::between(self.point(), self.point()).one_way(choice == 11);
                self.links.extend(simulation.add_link(link.clone()).ok().map(|id| (id, link)));
            }
            13 if !self.links.is_empty() => {
                simulation.remove_link(self.links.remove(pick(self.links.len())).0).unwrap()
            }
            _ => {}
        }
    }

    fn is_ground(&self, point: Point) -> bool {
        self.ground
            .iter()
            .rfind(|(quad, _)| quad.depth(point) > 0.0)
            .is_none_or(|&(_, is_walkable)| is_walkable)
    }

    fn area_cost(&self, point: Point) -> f32 {
        self.areas
            .iter()
            .rfind(|(_, quad, _)| quad.depth(point) > 0.0)
            .map_or(1.0, |&(.., area)| self.costs[area])
    }

    /// On a flat mesh, what a metre costs at `point`, or `None` in a wall. No answer within a millimetre of an outline.
    pub fn cost(&self, point: Point) -> Option<Option<f32>> {
        let quads = self.ground.iter().map(|own| own.0).chain(self.areas.iter().map(|own| own.1));
        let is_clear = quads
            .chain(self.obstacles.iter().map(|own| own.1))
            .all(|quad| quad.depth(point).abs() > 1e-3);
        let is_free =
            self.is_ground(point) && self.obstacles.iter().all(|(_, quad)| quad.depth(point) < 0.0);
        is_clear.then(|| is_free.then(|| self.area_cost(point)))
    }

    fn bare_map(&self) -> Map {
        let [columns, rows] = self.kind.counts();
        if let Kind::Grid(cells) = self.kind {
            let cost = |column, row| {
                Some(cells.centre(column, row))
                    .filter(|&at| self.is_ground(at))
                    .map(|at| self.area_cost(at))
            };
            return Map::from_cells(columns, rows, cells, cost).unwrap();
        }
        let lows =
            (0..columns * rows).map(|cell| [(cell % columns) as f32, (cell / columns) as f32]);
        let open = lows.filter(|&[x, y]| self.is_ground([x + 0.5, y + 0.5]));
        let squares: Vec<_> = open
            .map(|[x, y]| vec![vec![[x, y], [x + 1.0, y], [x + 1.0, y + 1.0], [x, y + 1.0]]])
            .collect();
        let painted = |map: Map, &(_, quad, area): &(AreaId, Quad, usize)| {
            map.with_area(self.area(area), quad.outline()).unwrap()
        };
        self.areas.iter().fold(Map::from_polygons(&squares).unwrap(), painted)
    }

    /// For a grid or a mesh with upright boxes, the map as it should be, made anew.
    pub fn fresh_map(&self) -> Map {
        let mut simulation =
            Simulation::new(Settings::default().threads(1).map(self.bare_map())).unwrap();
        for (_, quad) in &self.obstacles {
            simulation.add_obstacle(Obstacle::new(quad.outline())).unwrap();
        }
        simulation.map().unwrap().clone()
    }

    /// Adds walkers of two sizes with random goals.
    pub fn populate(&mut self, simulation: &mut Simulation, routing: &Routing) {
        for radius in [0.3, 1.1] {
            let crowd = simulation
                .add_crowd(Crowd::default().radius(radius).speed(4.0).routing(routing.clone()))
                .unwrap();
            for _ in 0..10 {
                _ = simulation.spawn(crowd, Agent::at(self.point()).goal(self.point()));
            }
        }
    }

    /// Checks that two maps have the same ground, walls and ways at random places.
    pub fn assert_alike(&mut self, [edited, fresh]: [&Map; 2], tolerance: f64, context: &str) {
        let has_squares = self.kind == Kind::all()[0];
        for radius in [0.0, 0.3, 1.1].into_iter().skip(usize::from(!has_squares)) {
            let mut finders = [edited, fresh].map(|map| match radius {
                0.0 => PathFinder::new(map, Search::Auto).unwrap(),
                _ => PathFinder::for_body(map, Search::Auto, radius).unwrap(),
            });
            // Eight-way paths that tie can differ by 8% once they are smoothed.
            let tolerance = tolerance + if has_squares && radius > 0.0 { 0.08 } else { 0.0 };
            for _ in 0..25 {
                let [from, to] = [self.point(), self.point()];
                let context = format!("{context}: radius {radius} from {from:?} to {to:?}");
                assert_eq!(edited.cost(from), fresh.cost(from), "{context}");
                if fresh.raycast(from, to).is_err() {
                    continue;
                }
                let hits = [edited, fresh].map(|map| {
                    map.raycast(from, to).unwrap().map_or(to, |hit| [hit.point[0], hit.point[1]])
                });
                assert!(
                    (hits[0][0] - hits[1][0]).hypot(hits[0][1] - hits[1][1]) < 0.01,
                    "{context}: {hits:?}"
                );
                // A body that starts in a gap too narrow for it may count as on either side.
                let has_room =
                    |at| fresh.nearest(at, radius).unwrap().is_some_and(|place| place.xy() == at);
                if has_room(from) && has_room(to) {
                    let costs = finders.each_mut().map(|finder| {
                        finder.find(from, to).unwrap().map(|path| cost_of(path, fresh))
                    });
                    assert_eq!(costs[0].is_some(), costs[1].is_some(), "{context}");
                    let [own, best] = costs.map(|cost| cost.unwrap_or(0.0));
                    assert!(
                        (own - best).abs() <= tolerance * best + 0.3,
                        "{context}: {own} against {best}"
                    );
                }
            }
        }
    }
}

/// What a path costs, from samples of the map.
fn cost_of(path: &Path, map: &Map) -> f64 {
    let leg = |at: usize| {
        let [from, to] =
            [at, at + 1].map(|at| [path.waypoints[at][0], path.waypoints[at][1], path.heights[at]]);
        let point = |share: f32| {
            Place::xyz([0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * share))
        };
        let mean = (0..200)
            .map(|step| map.cost(point((step as f32 + 0.5) / 200.0)).unwrap_or(1.0))
            .sum::<f32>()
            / 200.0;
        f64::from(mean * (to[0] - from[0]).hypot(to[1] - from[1]))
    };
    (0..path.waypoints.len() - 1).map(leg).sum()
}
