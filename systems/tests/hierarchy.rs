//! The contraction hierarchy gives legal, optimal paths, however much work went into building it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::{env, fs};

use throng_systems::math::{IVec2, Random};
use throng_systems::nav::hierarchy::{Hierarchy, HierarchySearch};
use throng_systems::spatial::BitGrid;

fn can_step(grid: &BitGrid, from: IVec2, step: IVec2) -> bool {
    [step, step * IVec2::X, step * IVec2::Y].iter().all(|&part| grid.is_open(from + part))
}

/// Every cell's distance from `start`, row by row, by Dijkstra's search over the cells.
fn distances(grid: &BitGrid, start: IVec2) -> Vec<f64> {
    let index = |cell: IVec2| (cell.y * grid.size().x + cell.x) as usize;
    let mut best = vec![f64::INFINITY; grid.size().element_product() as usize];
    best[index(start)] = 0.0;
    let mut open = BinaryHeap::from([Reverse((0, start.to_array()))]);
    while let Some(Reverse((bits, cell))) = open.pop() {
        let cell = IVec2::from(cell);
        let steps = (0..9).map(|n| IVec2::new(n % 3 - 1, n / 3 - 1));
        for step in steps.filter(|&step| can_step(grid, cell, step)) {
            let through = f64::from_bits(bits) + f64::from(step.length_squared()).sqrt();
            if through < best[index(cell + step)] - 1e-9 {
                best[index(cell + step)] = through;
                open.push(Reverse((through.to_bits(), (cell + step).to_array())));
            }
        }
    }
    best
}

/// The length of a path, whose every leg must be legal and turn from the one before.
fn checked_length(grid: &BitGrid, path: &[IVec2]) -> f64 {
    let (mut length, mut heading) = (0.0, IVec2::ZERO);
    for ends in path.windows(2) {
        let leg = ends[1] - ends[0];
        let (step, count) = (leg.signum(), leg.abs().max_element());
        assert!(count > 0 && step * count == leg && step != heading, "{ends:?} in {path:?}");
        assert!((0..count).all(|n| can_step(grid, ends[0] + step * n, step)), "{ends:?}");
        length += f64::from(leg.length_squared()).sqrt();
        heading = step;
    }
    length
}

fn any_cell(size: IVec2, random: &mut Random) -> IVec2 {
    size.map(|side| random.below(side as usize) as i32)
}

fn open_cells(grid: &BitGrid, count: usize, random: &mut Random) -> Vec<IVec2> {
    let cells = (0..count * 10).map(|_| any_cell(grid.size(), random));
    cells.filter(|&cell| grid.is_open(cell)).take(count).collect()
}

/// Noise, blocks and discs, rooms, or diagonal walls with gaps.
fn scattered(seed: u64, size: IVec2, random: &mut Random) -> BitGrid {
    let noise = [0.0, 0.003, 0.03, 0.1, 0.2, 0.3, 0.42][random.below(7)];
    let period = 4 + random.below(20) as i32;
    let shapes: Vec<(IVec2, IVec2)> = (0..size.element_product() / 150)
        .map(|_| (any_cell(size, random), any_cell(IVec2::splat(8), random)))
        .collect();
    BitGrid::from_fn(size, |cell| {
        let is_wall = match seed % 5 {
            0 => shapes.iter().any(|&(centre, half)| (cell - centre).abs().cmplt(half).all()),
            1 => shapes.iter().any(|&(centre, half)| cell.distance_squared(centre) < half.x * 4),
            2 => (cell % period).min_element() == 0 && random.unit() < 0.85,
            3 => (cell.x + cell.y) % period == 0 && cell.x % 29 > 3,
            _ => return random.unit() >= noise,
        };
        !is_wall && random.unit() >= noise / 4.0
    })
}

/// Compares the hierarchies that `budgets` give with Dijkstra's search. Returns how many could be
/// built.
fn check(
    grid: &BitGrid,
    budgets: &[u64],
    search: &mut HierarchySearch,
    random: &mut Random,
) -> usize {
    let built: Vec<_> = budgets.iter().filter_map(|&work| Hierarchy::build(grid, work)).collect();
    let mut path = Vec::new();
    for start in open_cells(grid, 4, random) {
        let expected = distances(grid, start);
        let mut goals = open_cells(grid, 40, random);
        let near = (0..15).map(|_| start + any_cell(IVec2::splat(17), random) - 8);
        goals.extend(near.chain([start]).filter(|&cell| grid.is_open(cell)));
        for goal in goals {
            let expected = expected[(goal.y * grid.size().x + goal.x) as usize];
            for hierarchy in &built {
                let found = search.find(hierarchy, start, goal, &mut path, &mut 0);
                assert_eq!(found, expected.is_finite(), "{start} to {goal}");
                assert_eq!(found, !path.is_empty());
                if found {
                    assert_eq!((path[0], path[path.len() - 1]), (start, goal));
                    let length = checked_length(grid, &path);
                    assert!((length - expected).abs() < 1e-6, "{path:?}: {length}, {expected}");
                }
            }
        }
    }
    built.len()
}

#[test]
fn paths_on_small_grids_are_legal_and_optimal() {
    let mut search = HierarchySearch::default();
    for seed in 0..200 {
        let random = &mut Random::keyed(seed, [0]);
        let grid = scattered(seed, any_cell(IVec2::splat(50), random) + 1, random);
        let budgets = [8_000, 15_000, 40_000, 120_000, 300_000, 1_000_000];
        assert!(check(&grid, &budgets, &mut search, random) > 0);
    }
}

#[test]
fn paths_on_larger_grids_are_legal_and_optimal() {
    let mut search = HierarchySearch::default();
    for seed in 0..20 {
        let random = &mut Random::keyed(seed, [1]);
        let grid = scattered(seed, any_cell(IVec2::splat(100), random) + 64, random);
        let budgets = [100_000, 400_000, 1_500_000, 4_000_000, u64::MAX];
        assert!(check(&grid, &budgets, &mut search, random) > 0);
    }
}

#[test]
fn scans_cross_words_and_reach_the_longest_side() {
    let mut search = HierarchySearch::default();
    let sizes = [[16_384, 3], [3, 16_384], [64, 64], [128, 65], [63, 192], [1, 300], [400, 300]];
    for (seed, size) in (0..).zip(sizes) {
        let random = &mut Random::keyed(seed, [2]);
        let grid = BitGrid::from_fn(size.into(), |_| random.unit() > 0.002);
        assert_eq!(check(&grid, &[3_000_000], &mut search, random), 1);
    }
}

#[test]
fn an_answer_does_not_depend_on_earlier_ones() {
    let random = &mut Random::keyed(0, [3]);
    let maps = [(30, u64::MAX), (90, 2_000_000), (70, u64::MAX)].map(|(side, work)| {
        let grid = BitGrid::from_fn(IVec2::splat(side), |_| random.unit() > 0.25);
        (Hierarchy::build(&grid, work).unwrap(), grid)
    });
    let mut reused = HierarchySearch::default();
    for _ in 0..500 {
        let (hierarchy, grid) = &maps[random.below(maps.len())];
        let ends = open_cells(grid, 2, random);
        let [first, second] = [&mut reused, &mut HierarchySearch::default()].map(|search| {
            let (mut path, mut work) = (vec![IVec2::ONE], 0);
            (search.find(hierarchy, ends[0], ends[1], &mut path, &mut work), path, work)
        });
        assert!(first == second && first.2 < 0);
    }
}

#[test]
fn blocked_and_outside_cells_have_no_path() {
    let (mut search, mut path) = (HierarchySearch::default(), Vec::new());
    for size in [IVec2::ZERO, IVec2::new(0, 5), IVec2::splat(5)] {
        let grid = BitGrid::from_fn(size, |cell| cell != IVec2::ONE);
        let hierarchy = Hierarchy::build(&grid, u64::MAX).unwrap();
        for cell in [IVec2::ONE, IVec2::NEG_ONE, IVec2::splat(5), IVec2::MIN, IVec2::MAX] {
            assert!(!search.find(&hierarchy, cell, IVec2::ZERO, &mut path, &mut 0));
            assert!(!search.find(&hierarchy, IVec2::ZERO, cell, &mut path, &mut 0));
        }
    }
}

#[test]
fn what_cannot_be_indexed_is_refused() {
    let open = |size: [i32; 2]| BitGrid::from_fn(size.into(), |_| true);
    assert!(Hierarchy::build(&open([10, 10]), 0).is_none());
    assert!(Hierarchy::build(&open([16_385, 1]), u64::MAX).is_none());

    // One corridor that winds through every other row.
    let winding = |rows: i32| {
        BitGrid::from_fn(IVec2::new(4096, rows), |cell| {
            cell.y % 2 == 0 || cell.x == if cell.y % 4 == 1 { 4095 } else { 0 }
        })
    };
    assert!(Hierarchy::build(&winding(401), u64::MAX).is_none());
    let (mut search, random) = (HierarchySearch::default(), &mut Random::keyed(0, [4]));
    assert_eq!(check(&winding(135), &[320_000, u64::MAX], &mut search, random), 2);
}

#[test]
#[ignore = "needs the benchmark maps in THRONG_DATA"]
fn lengths_are_the_published_ones() {
    let folder = Path::new(&env::var("THRONG_DATA").unwrap()).join("grid");
    let (mut search, mut path, mut checked) = (HierarchySearch::default(), Vec::new(), 0);
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        // The lengths published for battleground do not all hold.
        if !file.to_string_lossy().ends_with(".map.scen") || file.ends_with("battleground.map.scen")
        {
            continue;
        }
        let map = fs::read_to_string(file.with_extension("")).unwrap();
        let rows: Vec<&[u8]> = map.lines().skip(4).map(str::as_bytes).collect();
        let size = IVec2::new(rows[0].len() as i32, rows.len() as i32);
        let is_open = |cell: IVec2| b".GS".contains(&rows[cell.y as usize][cell.x as usize]);
        let grid = BitGrid::from_fn(size, is_open);
        let built = [30_000_000, 130_000_000].map(|work| Hierarchy::build(&grid, work).unwrap());
        for line in fs::read_to_string(&file).unwrap().lines().skip(1) {
            let fields: Vec<&str> = line.split_whitespace().collect();
            let [_, _, _, _, ref ends @ .., published] = fields[..] else { continue };
            let ends: Vec<i32> = ends.iter().map(|field| field.parse().unwrap()).collect();
            let (start, goal) = (IVec2::from_slice(&ends), IVec2::from_slice(&ends[2..]));
            // Some files give only two decimals, or six digits.
            let decimals = published.split_once('.').map_or(2, |(_, decimals)| decimals.len());
            let tolerance = 0.1_f64.powi(decimals.min(5) as i32);
            for hierarchy in &built {
                search.find(hierarchy, start, goal, &mut path, &mut 0);
                let error = checked_length(&grid, &path) - published.parse::<f64>().unwrap();
                assert!(error.abs() < tolerance, "{line}: off by {error}");
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
}

#[test]
fn an_index_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Hierarchy>();
}
