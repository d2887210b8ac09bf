//! Searches are optimal however they are cut up, and the paths that agents get can be walked.

mod common;

use std::collections::VecDeque;

use common::*;
use throng_systems::math::{IVec2, Random, Vec2};
use throng_systems::nav::*;
use throng_systems::search::Progress;
use throng_systems::spatial::{BitGrid, Walls};

fn can_step(grid: &BitGrid, from: IVec2, step: IVec2) -> bool {
    [step, step * IVec2::X, step * IVec2::Y].iter().all(|&part| grid.is_open(from + part))
}

/// Every cell's distance from `start`, by relaxing until nothing changes.
fn distances(grid: &BitGrid, start: IVec2) -> impl Fn(IVec2) -> f64 + use<> {
    let width = grid.size().x;
    let index = move |cell: IVec2| (cell.y * width + cell.x) as usize;
    let mut best = vec![f64::INFINITY; grid.size().element_product() as usize];
    best[index(start)] = 0.0;
    let mut changed = VecDeque::from([start]);
    while let Some(cell) = changed.pop_front() {
        for step in (0..9)
            .map(|n| IVec2::new(n % 3 - 1, n / 3 - 1))
            .filter(|&step| can_step(grid, cell, step))
        {
            let through = best[index(cell)] + f64::from(step.length_squared()).sqrt();
            if through < best[index(cell + step)] - 1e-9 {
                best[index(cell + step)] = through;
                changed.push_back(cell + step);
            }
        }
    }
    move |cell| best[index(cell)]
}

fn open_cell(random: &mut Random, grid: &BitGrid) -> IVec2 {
    let any = || {
        IVec2::new(
            random.below(grid.size().x as usize) as i32,
            random.below(grid.size().y as usize) as i32,
        )
    };
    std::iter::repeat_with(any).find(|&cell| grid.is_open(cell)).unwrap()
}

/// The length of a path, each step of which must be a legal move.
fn walk(grid: &BitGrid, path: &[IVec2]) -> f64 {
    let mut length = 0.0;
    for leg in path.windows(2) {
        let (mut at, step) = (leg[0], (leg[1] - leg[0]).signum());
        while at != leg[1] {
            assert!(can_step(grid, at, step), "{path:?}");
            (at, length) = (at + step, length + f64::from(step.length_squared()).sqrt());
        }
    }
    length
}

#[test]
fn searches_are_optimal_under_any_budget() {
    let (mut search, mut unreachable) = (GridSearch::default(), 0);
    for seed in 0..120 {
        let random = &mut Random::keyed(seed, [1]);
        // Widths on and around the 64 cells of a word.
        let size =
            IVec2::new([20, 63, 64, 65, 140][random.below(5)], [20, 64, 70][random.below(3)]);
        let rectangles = random.below(size.element_product() as usize / 22);
        let grid = random_grid(random, size, rectangles);
        let (graph, start) = (GridGraph::new(&grid, 1.0, 0), open_cell(random, &grid));
        let distance = distances(&grid, start);
        for successors in [Successors::JumpPoints, Successors::Neighbours].repeat(8) {
            let goal = open_cell(random, &grid);
            assert_eq!(graph.connects(start, goal), distance(goal).is_finite());
            search.begin(start, goal, successors);
            let slices = || search.resume(&graph, &mut (1 + random.below(300) as i64));
            let outcome =
                std::iter::repeat_with(slices).find(|&progress| progress != Progress::Pending);
            if outcome == Some(Progress::Unreachable) {
                assert!(distance(goal).is_infinite(), "seed {seed}");
                unreachable += 1;
            } else {
                assert_eq!((search.path()[0], *search.path().last().unwrap()), (start, goal));
                assert!(
                    (walk(&grid, search.path()) - distance(goal)).abs() < 1e-6,
                    "seed {seed}, {successors:?}"
                );
            }
        }
    }
    assert!(unreachable > 10);
}

#[test]
fn erosion_keeps_the_cells_with_room_all_round() {
    let grid = random_grid(&mut Random::keyed(0, [2]), IVec2::new(70, 40), 25);
    for erosion in [1, 2, 5, 100] {
        let graph = GridGraph::new(&grid, 1.0, erosion as u32);
        for cell in (0..70 * 40).map(|n| IVec2::new(n % 70, n / 70)) {
            let around = || -erosion..=erosion;
            let room =
                around().all(|dx| around().all(|dy| grid.is_open(cell + IVec2::new(dx, dy))));
            assert_eq!(graph.cells().is_open(cell), room);
        }
    }
}

#[test]
fn smoothed_paths_keep_their_radius_from_walls_and_are_no_longer() {
    let mut turns = 0;
    for seed in 0..40 {
        let random = &mut Random::keyed(seed, [3]);
        let grid = random_grid(random, IVec2::splat(60), 30);
        let radius = [0.25, 0.49, 1.2][random.below(3)];
        let (graph, walls) = (
            GridGraph::new(&grid, 1.0, GridGraph::erosion_for(radius, 1.0)),
            Walls::around_grid(&grid, 1.0),
        );
        let (from, corner_spread) = (open_cell(random, graph.cells()), [0.0, 3.0][random.below(2)]);
        let goals: Vec<IVec2> = (0..12).map(|_| open_cell(random, graph.cells())).collect();
        let (start, distance) = (graph.centre(from), distances(graph.cells(), from));

        let mut planner = Planner::default();
        (0..12).for_each(|agent| planner.request(Ticket(agent)));
        let mut answered = Vec::new();
        while planner.pending() > 0 {
            // Request 5 has been withdrawn.
            planner.work(&walls, 40, |ticket| {
                let goal = graph.centre(goals[ticket.0 as usize]);
                (ticket.0 != 5).then_some(Query {
                    graph: &graph,
                    serial: 0,
                    start,
                    goal,
                    radius,
                    corner_spread,
                    lane: 0.7,
                })
            });
            planner.drain_answers(|ticket, answer| {
                answered.push(ticket.0);
                let goal = goals[ticket.0 as usize];
                assert_eq!(answer == Answer::Withdrawn, ticket.0 == 5);
                let Answer::Path(waypoints) = answer else {
                    return assert!(ticket.0 == 5 || distance(goal).is_infinite());
                };
                assert_eq!(waypoints.last(), Some(&graph.centre(goal)));
                let points: Vec<Vec2> = [&[start], waypoints].concat();
                for leg in
                    points.windows(2).map(|leg| [leg[0], leg[1]]).filter(|leg| leg[0] != leg[1])
                {
                    let gap = |wall: [Vec2; 2]| {
                        let gaps = [
                            wall.map(|end| distance_to_segment(end, leg)),
                            leg.map(|end| distance_to_segment(end, wall)),
                        ];
                        if segments_cross(leg, wall) {
                            0.0
                        } else {
                            gaps.concat().into_iter().fold(f64::MAX, f64::min)
                        }
                    };
                    assert!(
                        walls.segments().all(|wall| gap(wall) > f64::from(radius) - 1e-4),
                        "seed {seed}, {leg:?}"
                    );
                }
                let length: f32 = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
                assert!(corner_spread > 0.0 || f64::from(length) < distance(goal) + 1e-3);
                turns += waypoints.len() - 1;
            });
        }
        assert!(answered.into_iter().eq(0..12));
    }
    assert!(turns > 200);
}

#[test]
fn routes_that_share_a_pool_keep_their_own_waypoints() {
    let random = &mut Random::keyed(0, [4]);
    let (mut pool, mut routes) =
        (WaypointPool::default(), vec![(Route::default(), Vec::new()); 20]);
    for _ in 0..1000 {
        let (route, points) = &mut routes[random.below(20)];
        *points = (0..=random.below(9)).map(|_| random.direction()).collect();
        route.follow(Vec2::ZERO, points, &mut pool);
        assert!(
            routes.iter().all(|(route, points)| route.remaining(&pool).eq(points.iter().copied()))
        );
    }
}
