//! Searches on grids are optimal however they are cut up, and the paths that agents get can be
//! walked.

mod common;

use std::collections::VecDeque;
use std::sync::Arc;

use common::*;
use throng_systems::math::{IVec2, Random, Vec2, Vec3};
use throng_systems::nav::*;
use throng_systems::search::Strategy;
use throng_systems::spatial::{BitGrid, Walls};

const AREA_COSTS: [f32; 3] = [1.0, 0.5, 7.0];

/// A grid as the plain reference sees it.
struct Cells {
    open: BitGrid,
    /// Whether the cells have the different [`AREA_COSTS`].
    is_priced: bool,
}

impl Cells {
    fn area(&self, cell: IVec2) -> Area {
        if self.is_priced { ((cell.x / 5 + cell.y / 3 * 2) % 3) as Area } else { 0 }
    }

    fn terrain(&self) -> Terrain {
        Terrain::grid(Grid::new(self.open.size(), 1.0, Vec2::ZERO, |cell| {
            self.open.is_open(cell).then(|| self.area(cell))
        }))
    }

    fn costs(&self) -> AreaCosts {
        AreaCosts::new(AREA_COSTS[..if self.is_priced { 3 } else { 1 }].to_vec())
    }

    /// The cost of a step; `None` if it is not allowed.
    fn step_cost(&self, from: IVec2, step: IVec2) -> Option<f64> {
        let can_step = [step, step * IVec2::X, step * IVec2::Y]
            .iter()
            .all(|&part| self.open.is_open(from + part));
        let mean = || {
            f64::from(
                AREA_COSTS[self.area(from) as usize] + AREA_COSTS[self.area(from + step) as usize],
            ) / 2.0
        };
        can_step.then(|| mean() * f64::from(step.length_squared()).sqrt())
    }

    /// Every cell's cost from `start`, by relaxing until nothing changes. `measure` maps each
    /// step's cost to the amount that is summed.
    fn distances(&self, start: IVec2, measure: fn(f64) -> f64) -> impl Fn(IVec2) -> f64 + use<> {
        let width = self.open.size().x;
        let index = move |cell: IVec2| (cell.y * width + cell.x) as usize;
        let mut best = vec![f64::INFINITY; self.open.size().element_product() as usize];
        best[index(start)] = 0.0;
        let mut changed = VecDeque::from([start]);
        while let Some(cell) = changed.pop_front() {
            for step in (0..9).map(|n| IVec2::new(n % 3 - 1, n / 3 - 1)) {
                let Some(step_cost) = self.step_cost(cell, step) else { continue };
                if best[index(cell)] + measure(step_cost) < best[index(cell + step)] - 1e-9 {
                    best[index(cell + step)] = best[index(cell)] + measure(step_cost);
                    changed.push_back(cell + step);
                }
            }
        }
        move |cell| best[index(cell)]
    }

    /// The price of each step of a path, all of which must be legal.
    fn step_costs(&self, path: &[Vec2]) -> Vec<f64> {
        let mut prices = Vec::new();
        for leg in path.windows(2) {
            let [mut at, end] = [leg[0], leg[1]].map(|point| point.as_ivec2());
            let step = (end - at).signum();
            while at != end {
                prices.push(self.step_cost(at, step).unwrap_or_else(|| panic!("{path:?}")));
                at += step;
            }
        }
        prices
    }

    fn random_cell(&self, random: &mut Random) -> IVec2 {
        let random_cell = || random.in_box(Vec2::ZERO, self.open.size().as_vec2()).as_ivec2();
        std::iter::repeat_with(random_cell).find(|&cell| self.open.is_open(cell)).unwrap()
    }
}

fn centre(cell: IVec2) -> Vec3 {
    (cell.as_vec2() + 0.5).extend(0.0)
}

/// The path from a path queue that works in slices of random length.
fn plan(terrain: &Terrain, query: PathQuery<'_>, random: &mut Random) -> Option<Vec<Vec2>> {
    let (mut queue, mut path) = (PathQueue::default(), None);
    queue.request(Ticket(0));
    while queue.pending() > 0 {
        queue.work(terrain, &FlowFieldCache::default(), 1 + random.below(300) as i64, |_| {
            Some((query, RequestContext::default()))
        });
    }
    queue.drain_results(|_, answer, _| {
        if let PathResult::Path { waypoints, .. } = answer {
            path = Some(
                [query.start]
                    .into_iter()
                    .chain(waypoints.iter().map(|at| at.point))
                    .map(Vec3::truncate)
                    .collect(),
            );
        }
    });
    path
}

#[test]
fn searches_keep_their_promises_under_any_budget_and_after_edits() {
    let mut unreachable = 0;
    for seed in 0..120 {
        let random = &mut Random::keyed(seed, [1]);
        // Widths on and around the 64 cells of a word.
        let size =
            IVec2::new([20, 63, 64, 65, 140][random.below(5)], [20, 64, 70][random.below(3)]);
        let rectangles = random.below(size.element_product() as usize / 22);
        let mut cells =
            Cells { open: random_grid(random, size, rectangles), is_priced: seed % 3 == 0 };
        let (mut terrain, areas) = (cells.terrain(), cells.costs());
        for name in 0..seed as u32 % 2 * 6 {
            let (low, span) = (
                cells.random_cell(random),
                IVec2::new(1 + random.below(9) as i32, 1 + random.below(4) as i32),
            );
            let outline =
                [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y].map(|at| (low + at * span).as_vec2());
            terrain
                .add_obstacle(name, &Arc::new(Region::new(&outline, [0.0, 1.0]).unwrap()))
                .unwrap();
            terrain.island(centre(low), 0.0);
            if name % 3 == 0 {
                terrain.remove_obstacle(name).unwrap();
            } else {
                let is_covered =
                    |cell: IVec2| cell.cmpge(low).all() && cell.cmplt(low + span).all();
                cells.open =
                    BitGrid::from_fn(size, |cell| cells.open.is_open(cell) && !is_covered(cell));
            }
        }
        let start = cells.random_cell(random);
        let (cost, steps) =
            (cells.distances(start, |step_cost| step_cost), cells.distances(start, |_| 1.0));
        let strategies = [
            Strategy::A_STAR,
            Strategy::DIJKSTRA,
            Strategy::BestFirst(2.0),
            Strategy::BreadthFirst,
            Strategy::DepthFirst,
        ];
        for method in [
            &[SearchMethod::Auto, SearchMethod::JumpPoints][..],
            &strategies.map(SearchMethod::Core),
        ]
        .concat()
        .repeat(3)
        {
            let (goal, costs) =
                (cells.random_cell(random), Costs { areas: &areas, extra_cost: None });
            let query = PathQuery {
                start: centre(start),
                goal: centre(goal),
                radius: 0.0,
                costs,
                method,
                accepts_partial: false,
                set: throng_systems::math::InstructionSet::widest(),
                post_process: PostProcess::Raw,
            };
            let Some(path) = plan(&terrain, query, random) else {
                assert!(cost(goal).is_infinite(), "seed {seed}, {method:?}");
                unreachable += 1;
                continue;
            };
            assert_eq!(path.last(), Some(&centre(goal).truncate()));
            let prices = cells.step_costs(&path);
            let total: f64 = prices.iter().sum();
            let is_kept = match method {
                SearchMethod::Core(Strategy::DepthFirst) => true,
                SearchMethod::Core(Strategy::BreadthFirst) => prices.len() as f64 == steps(goal),
                SearchMethod::Core(Strategy::BestFirst(2.0)) => total <= 2.0 * cost(goal) + 1e-6,
                SearchMethod::Auto if cells.is_priced => total <= 1.01 * cost(goal) + 1e-6,
                _ => (total - cost(goal)).abs() < 1e-6,
            };
            assert!(is_kept, "seed {seed}, {method:?}: {total} for {}", cost(goal));
        }
    }
    assert!(unreachable > 10);
}

#[test]
fn walkable_paths_keep_their_radius_from_walls_and_cost_no_more() {
    let mut turns = 0;
    for seed in 0..60 {
        let random = &mut Random::keyed(seed, [3]);
        let cells =
            Cells { open: random_grid(random, IVec2::splat(60), 30), is_priced: seed % 3 == 0 };
        let (terrain, areas) = (cells.terrain(), cells.costs());
        let walls: Vec<_> = Walls::around_grid(&cells.open, 1.0, Vec2::ZERO).segments().collect();
        let (radius, corner_spread) =
            ([0.25, 0.49, 0.9, 1.2][random.below(4)], [0.0, 3.0][random.below(2)]);
        let roomy = |random: &mut Random| {
            std::iter::repeat_with(|| cells.random_cell(random))
                .find(|&cell| terrain.has_room(centre(cell), 1.3 * radius))
                .unwrap()
        };
        let start = roomy(random);
        let cost = cells.distances(start, |step_cost| step_cost);
        for _ in 0..12 {
            let (goal, costs) = (roomy(random), Costs { areas: &areas, extra_cost: None });
            let post_process = PostProcess::Walkable { corner_spread, lane: 0.7 };
            let query = PathQuery {
                start: centre(start),
                goal: centre(goal),
                radius,
                costs,
                method: SearchMethod::Auto,
                accepts_partial: false,
                set: throng_systems::math::InstructionSet::widest(),
                post_process,
            };
            let Some(path) = plan(&terrain, query, random) else {
                assert!(radius > 0.5 || cost(goal).is_infinite());
                continue;
            };
            assert_eq!(path.last(), Some(&centre(goal).truncate()));
            let legs =
                || path.windows(2).map(|leg| [leg[0], leg[1]]).filter(|leg| leg[0] != leg[1]);
            assert!(
                legs().all(|leg| gap_between(leg, &walls) > 0.9 * f64::from(radius)),
                "seed {seed}, {path:?}"
            );
            let step_cost = |[from, to]: [Vec2; 2]| {
                let samples =
                    (0..2000).map(|step| from.lerp(to, (step as f32 + 0.5) / 2000.0).as_ivec2());
                samples.map(|cell| AREA_COSTS[cells.area(cell) as usize]).sum::<f32>()
                    * from.distance(to)
                    / 2000.0
            };
            let total = f64::from(legs().map(step_cost).sum::<f32>());
            assert!(
                corner_spread > 0.0 || radius > 0.5 || total < 1.01 * cost(goal) + 1e-3,
                "seed {seed}"
            );
            turns += path.len() - 2;
        }
    }
    assert!(turns > 200);
}

#[test]
fn a_path_queue_answers_in_order_and_skips_cancelled_requests() {
    let random = &mut Random::keyed(0, [5]);
    let cells = Cells { open: random_grid(random, IVec2::splat(60), 30), is_priced: true };
    let (terrain, areas, ends) =
        (cells.terrain(), cells.costs(), [(); 13].map(|()| centre(cells.random_cell(random))));
    let (mut queue, mut answered) = (PathQueue::default(), Vec::new());
    (0..12).for_each(|agent| queue.request(Ticket(agent)));
    while queue.pending() > 0 {
        queue.work(&terrain, &FlowFieldCache::default(), 40, |Ticket(agent)| {
            let (goal, costs) = (ends[agent as usize], Costs { areas: &areas, extra_cost: None });
            let query = PathQuery {
                start: ends[12],
                goal,
                radius: 0.2,
                costs,
                method: SearchMethod::Auto,
                accepts_partial: false,
                set: throng_systems::math::InstructionSet::widest(),
                post_process: PostProcess::Raw,
            };
            (agent != 5).then_some((query, RequestContext::default()))
        });
        queue.drain_results(|ticket, answer, _| {
            answered.push((ticket.0, matches!(answer, PathResult::Cancelled)))
        });
    }
    assert!(answered.into_iter().eq((0..12).map(|agent| (agent, agent == 5))));
}

#[test]
fn routes_that_share_a_pool_keep_their_own_waypoints() {
    let random = &mut Random::keyed(0, [4]);
    let (mut pool, mut routes) = (WaypointPool::default(), vec![(Route::new(0), Vec::new()); 20]);
    for _ in 0..1000 {
        let (route, points) = &mut routes[random.below(20)];
        *points =
            (0..=random.below(9)).map(|_| Waypoint::at(random.direction().extend(0.0))).collect();
        route.follow(Vec2::ZERO, points, PathExtent::Complete, &mut pool);
        assert!(
            routes.iter().all(|(route, points)| route.remaining(&pool).eq(points.iter().copied()))
        );
    }
}
