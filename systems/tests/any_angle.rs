//! The any-angle search against a visibility graph in whole numbers.

use throng_systems::math::{DVec2, IVec2, Random};
use throng_systems::nav::any_angle::AnyAngleSearch;
use throng_systems::nav::polygons::{Corner, Polygons, WALL, edges};
use throng_systems::nav::tessellate::tessellate;
use throng_systems::search::Progress;

/// The number of random maps for each comparison.
const SEEDS: u64 = 600;

type End = (u32, DVec2);

/// Convex polygons with whole coordinates, on which every test of sides is exact.
type Tiles = Vec<Vec<IVec2>>;

fn join(tiles: &Tiles, to_point: impl Fn(IVec2) -> DVec2) -> Polygons {
    let mut vertices = tiles.concat();
    vertices.sort_by_key(|vertex| vertex.to_array());
    vertices.dedup();
    let index =
        |at: &IVec2| vertices.partition_point(|vertex| vertex.to_array() < at.to_array()) as u32;
    let rings: Vec<Vec<u32>> = tiles.iter().map(|tile| tile.iter().map(index).collect()).collect();
    Polygons::joined(&vertices.iter().map(|&vertex| to_point(vertex)).collect::<Vec<_>>(), &rings)
        .unwrap()
}

/// Squares, triangles, hexagons, or bricks with straight corners and several edges in common.
fn lattice(kind: u64, side: i32, random: &mut Random) -> Tiles {
    let mut tiles = Tiles::new();
    for (x, y) in (0..side).flat_map(|x| (0..side).map(move |y| (x, y))) {
        let mut add = |origin: [i32; 2], ring: &[[i32; 2]]| {
            tiles
                .push(ring.iter().map(|&at| (IVec2::from(origin) + IVec2::from(at)) * 2).collect());
        };
        match kind {
            0 => add([x, y], &[[0, 0], [1, 0], [1, 1], [0, 1]]),
            1 if random.below(2) == 0 => {
                add([x, y], &[[0, 0], [1, 0], [1, 1]]);
                add([x, y], &[[0, 0], [1, 1], [0, 1]]);
            }
            1 => {
                add([x, y], &[[0, 0], [1, 0], [0, 1]]);
                add([x, y], &[[1, 0], [1, 1], [0, 1]]);
            }
            2 => add([2 * x + y % 2, 3 * y], &[[1, 0], [2, 1], [2, 3], [1, 4], [0, 3], [0, 1]]),
            _ => add(
                [3 * x + y % 2, 2 * y],
                &[[0, 0], [1, 0], [2, 0], [3, 0], [3, 1], [3, 2], [2, 2], [1, 2], [0, 2], [0, 1]],
            ),
        }
    }
    tiles
}

/// Ground between triangles that never cross, as each keeps to a cell of its own, but may touch.
fn scattered(side: i32, random: &mut Random) -> Tiles {
    let square = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|at| IVec2::from(at) * 4 * side);
    let mut shape = vec![square.map(|at| at.as_dvec2()).to_vec()];
    for cell in 0..side * side {
        let origin = IVec2::new(cell % side, cell / side) * 4;
        let mut corner = || origin + IVec2::new(random.below(5) as i32, random.below(5) as i32);
        shape.push(vec![corner().as_dvec2(), corner().as_dvec2(), corner().as_dvec2()]);
    }
    let mesh = tessellate(&[shape]).unwrap();
    let tile = |at| mesh.corners(at).iter().map(|corner| corner.point.as_ivec2() * 2).collect();
    (0..mesh.len()).map(tile).collect()
}

fn contains(mesh: &Polygons, (polygon, point): End, tolerance: f64) -> bool {
    edges(mesh.corners(polygon)).all(|(a, b)| {
        (b.point - a.point).perp_dot(point - a.point) >= -tolerance * a.point.distance(b.point)
    })
}

/// The polygons that can be reached over open edges that touch the segment, by exact arithmetic.
fn polygons_along(
    mesh: &Polygons,
    is_open: &impl Fn(&Corner) -> bool,
    from: End,
    to: DVec2,
) -> Vec<u32> {
    let touches = |a: DVec2, b: DVec2| {
        let apart = |p: DVec2, q: DVec2, r: DVec2, s: DVec2| {
            (q - p).perp_dot(r - p) * (q - p).perp_dot(s - p) > 0.0
                || p.max(q).cmplt(r.min(s)).any()
        };
        !apart(a, b, from.1, to) && !apart(from.1, to, a, b)
    };
    let (mut reached, mut done) = (vec![from.0], 0);
    while let Some(&polygon) = reached.get(done) {
        for (a, b) in edges(mesh.corners(polygon)) {
            let is_new = a.neighbour != WALL && !reached.contains(&a.neighbour);
            if is_new && is_open(a) && touches(a.point, b.point) {
                reached.push(a.neighbour);
            }
        }
        done += 1;
    }
    reached
}

/// Dijkstra over every corner of every polygon: the lengths from `start` to each goal.
fn reference(
    mesh: &Polygons,
    is_open: &impl Fn(&Corner) -> bool,
    start: End,
    goals: &[End],
) -> Vec<f64> {
    let corners = |at| mesh.corners(at).iter().map(move |corner| (at, corner.point));
    let mut nodes = goals.to_vec();
    nodes.extend((0..mesh.len()).flat_map(corners).chain([start]));
    let mut vertices: Vec<DVec2> = nodes.iter().map(|node| node.1).collect();
    vertices.sort_by_key(|vertex| vertex.to_array().map(f64::to_bits));
    vertices.dedup();
    let at = |vertex: &DVec2| (0..nodes.len()).filter(|&at| nodes[at].1 == *vertex).collect();
    let groups: Vec<Vec<usize>> = vertices.iter().map(at).collect();
    let (mut costs, mut open) = (vec![f64::INFINITY; nodes.len()], Vec::from_iter(0..nodes.len()));
    costs[nodes.len() - 1] = 0.0;
    while let Some(best) =
        (0..open.len()).min_by(|&a, &b| costs[open[a]].total_cmp(&costs[open[b]]))
    {
        let from = open.swap_remove(best);
        for (&vertex, group) in vertices.iter().zip(&groups) {
            let cost = costs[from] + nodes[from].1.distance(vertex);
            if group.iter().any(|&to| cost < costs[to]) {
                let reached = polygons_along(mesh, is_open, nodes[from], vertex);
                for &to in group.iter().filter(|&&to| reached.contains(&nodes[to].0)) {
                    costs[to] = costs[to].min(cost);
                }
            }
        }
    }
    costs[..goals.len()].to_vec()
}

/// A random endpoint: a corner, or halfway between two corners, which is on an edge or inside.
fn random_end(mesh: &Polygons, random: &mut Random) -> End {
    let polygon = random.below(mesh.len() as usize) as u32;
    let corners = mesh.corners(polygon);
    let mut corner = || corners[random.below(corners.len())].point;
    (polygon, (corner() + corner()) / 2.0)
}

/// The path's length, or infinity.
fn solve(
    search: &mut AnyAngleSearch,
    mesh: &Polygons,
    is_open: impl Fn(&Corner) -> bool,
    [start, goal]: [End; 2],
) -> f64 {
    search.begin(mesh, start, goal);
    match search.resume(mesh, is_open, &mut 1_000_000) {
        Progress::Pending => panic!("the search does not end"),
        Progress::Unreachable => f64::INFINITY,
        Progress::Found => {
            let path = search.path();
            assert_eq!([path[0], path[path.len() - 1]], [start, goal]);
            path.windows(2).map(|leg| leg[0].1.distance(leg[1].1)).sum()
        }
    }
}

/// Compares the search with the reference on a random map, as it is and after `distort`, which may
/// change lengths by `tolerance`.
fn compare(seed: u64, tolerance: f64, distort: impl Fn(DVec2) -> DVec2, scale: f64) {
    let random = &mut Random::keyed(seed, []);
    let mut tiles = match seed % 5 {
        4 => scattered(3, random),
        kind => lattice(kind, [7, 5, 6, 5][kind as usize], random),
    };
    let gaps = [0.0, 0.1, 0.25][random.below(3)];
    tiles.retain(|_| seed % 5 == 4 || random.unit() >= gaps);
    let exact = join(&tiles, |vertex| vertex.as_dvec2());
    let mesh = join(&tiles, |vertex| distort(vertex.as_dvec2()));
    // Polygons that may be left but not entered, and edges closed from both sides.
    let [forbidden, closed] = [(); 2].map(|()| [0.0, 0.0, 0.1, 0.25][random.below(4)]);
    let is_open = |mesh: &Polygons, corner: &Corner| {
        let mut beyond = edges(mesh.corners(corner.neighbour));
        let other = beyond.find(|(_, to)| to.vertex == corner.vertex).unwrap().0.vertex;
        let ends = [corner.vertex.min(other), corner.vertex.max(other)].map(u64::from);
        Random::keyed(seed, [corner.neighbour.into()]).unit() >= forbidden
            && Random::keyed(seed, ends).unit() >= closed
    };
    let start = random_end(&exact, random);
    let goals: Vec<End> = (0..30).map(|_| random_end(&exact, random)).collect();
    let is_open_exactly = |corner: &Corner| is_open(&exact, corner);
    let search = &mut AnyAngleSearch::default();
    for (&goal, shortest) in goals.iter().zip(reference(&exact, &is_open_exactly, start, &goals)) {
        let agrees =
            |length: f64, tolerance| length == shortest || (length - shortest).abs() < tolerance;
        let length = solve(search, &exact, is_open_exactly, [start, goal]);
        assert!(agrees(length, 1e-6), "seed {seed}, {start:?} {goal:?}: {length} for {shortest}");
        for leg in search.path().windows(2) {
            assert!(contains(&exact, leg[0], 0.0), "seed {seed}");
            let reached = polygons_along(&exact, &is_open_exactly, leg[0], leg[1].1);
            assert!(reached.contains(&leg[1].0), "seed {seed}: {leg:?}");
        }
        let ends = [start, goal].map(|(polygon, point)| (polygon, distort(point)));
        let length = solve(search, &mesh, |corner| is_open(&mesh, corner), ends) / scale;
        assert!(agrees(length, tolerance), "seed {seed}, {ends:?}: {length} for {shortest}");
    }
}

#[test]
fn turned_maps_far_from_the_origin_give_the_shortest_paths() {
    for seed in 0..SEEDS {
        let random = &mut Random::keyed(seed, [1]);
        let scale = [0.05, 1.0, 300.0][random.below(3)];
        let turn = random.direction().as_dvec2().normalize() * scale;
        let shift = random.direction().as_dvec2() * [0.0, 1e5][random.below(2)];
        compare(seed, 1e-5, |point| turn.rotate(point) + shift, scale);
    }
}

#[test]
fn rounding_that_dents_straight_sides_changes_little() {
    for seed in SEEDS..2 * SEEDS {
        let error = [1e-13, 1e-9, 1e-7, 1e-6, 3e-5][Random::keyed(seed, [1]).below(5)];
        let shaken = |point: DVec2| {
            let mut random = Random::keyed(seed, point.to_array().map(f64::to_bits));
            point + random.direction().as_dvec2() * error
        };
        compare(seed, 1e-3, shaken, 1.0);
    }
}

#[test]
fn slivers_hide_no_path() {
    for seed in 0..SEEDS {
        let random = &mut Random::keyed(seed, []);
        let mut tiles = lattice(seed % 4, 6, random);
        tiles.retain(|_| random.unit() >= 0.15);
        // Squashing by a power of two keeps the reference exact.
        let squash = DVec2::new(1.0, 1.0 / f64::from(1 << (8 + random.below(8))));
        let mesh = join(&tiles, |vertex| vertex.as_dvec2() * squash);
        let start = random_end(&mesh, random);
        let goals: Vec<End> = (0..30).map(|_| random_end(&mesh, random)).collect();
        for (&goal, shortest) in goals.iter().zip(reference(&mesh, &|_| true, start, &goals)) {
            let length = solve(&mut AnyAngleSearch::default(), &mesh, |_| true, [start, goal]);
            assert!(length == shortest || (length - shortest).abs() < 1e-3, "seed {seed}");
        }
    }
}

#[test]
fn a_goal_overhead_is_reached_by_the_ramp() {
    // Two turns of a ramp round a square well.
    let corners = [[1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0]].map(DVec2::from);
    let points: Vec<DVec2> =
        (0..9).flat_map(|at| [corners[at % 4], corners[at % 4] * 3.0]).collect();
    let flight = |at: u32| vec![2 * at, 2 * at + 1, 2 * at + 3, 2 * at + 2];
    let mesh = Polygons::joined(&points, &(0..8).map(flight).collect::<Vec<_>>()).unwrap();
    let (search, vertex) = (&mut AnyAngleSearch::default(), DVec2::new(2.0, 0.0));
    let length = solve(search, &mesh, |_| true, [(0, vertex), (4, vertex)]);
    assert!((length - 6.0 - 8.0_f64.sqrt()).abs() < 1e-9);
    assert_eq!(search.path().iter().map(|turn| turn.0).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 4]);
    assert_eq!(solve(search, &mesh, |_| true, [(4, vertex), (4, vertex)]), 0.0);
}

#[test]
fn neither_budgets_nor_earlier_searches_change_the_outcome() {
    let mut used = AnyAngleSearch::default();
    assert_eq!(used.resume(&Polygons::default(), |_| true, &mut 1), Progress::Unreachable);
    for seed in 0..100 {
        let random = &mut Random::keyed(seed, []);
        let mut tiles = lattice(seed % 4, 4 + random.below(12) as i32, random);
        tiles.retain(|_| random.unit() >= 0.2);
        let mesh = join(&tiles, |vertex| vertex.as_dvec2());
        let [start, goal] = [(); 2].map(|()| random_end(&mesh, random));
        let (mut fresh, mut whole, mut parts) = (AnyAngleSearch::default(), 0, 0);
        fresh.begin(&mesh, start, goal);
        used.begin(&mesh, start, goal);
        let mut outcome = Progress::Pending;
        while outcome == Progress::Pending {
            whole += 50;
            outcome = fresh.resume(&mesh, |_| true, &mut whole);
            let mut stepped = Progress::Pending;
            for _ in 0..50 {
                parts += 1;
                if stepped == Progress::Pending {
                    stepped = used.resume(&mesh, |_| true, &mut parts);
                }
            }
            assert_eq!((outcome, whole, fresh.path()), (stepped, parts, used.path()));
        }
    }
}
