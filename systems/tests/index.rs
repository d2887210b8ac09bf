//! The tile index gives the cheapest paths to within 1%, whatever the costs and after any edits.

mod common;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use common::*;
use throng_systems::math::{DVec2, IVec2, InstructionSet, Random, Vec2, Vec3};
use throng_systems::nav::tessellate::tessellate;
use throng_systems::nav::*;

const COSTS: [f32; 6] = [1.0, 0.5, 2.0, 7.0, 300.0, f32::INFINITY];
const WALK: PostProcess = PostProcess::Walkable { corner_spread: 0.0, lane: 0.0 };

type Rectangle = [Vec2; 2];

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("THRONG_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

fn corners([low, high]: Rectangle) -> [Vec2; 4] {
    [low, Vec2::new(high.x, low.y), high, Vec2::new(low.x, high.y)]
}

fn region(outline: &[Vec2]) -> Arc<Region> {
    Arc::new(Region::new(outline, [-1e9, 1e9]).unwrap())
}

fn flat(rings: &[Vec<Vec2>]) -> Terrain {
    let rings =
        rings.iter().map(|ring| ring.iter().map(|point| point.as_dvec2()).collect()).collect();
    Terrain::mesh(NavMesh::new(tessellate(&[rings]).unwrap(), None))
}

fn query(areas: &AreaCosts, [start, goal]: [Vec2; 2], radius: f32) -> PathQuery<'_> {
    PathQuery {
        start: start.extend(0.0),
        goal: goal.extend(0.0),
        radius,
        costs: Costs { areas, extra_cost: None },
        method: SearchMethod::Auto,
        accepts_partial: false,
        post_process: if radius > 0.0 { WALK } else { PostProcess::Raw },
        set: InstructionSet::widest(),
    }
}

fn find(terrain: &Terrain, query: PathQuery<'_>) -> Option<Vec<Vec2>> {
    let mut finder = Finder::default();
    finder
        .find(terrain, &query)
        .then(|| finder.path().iter().map(|at| at.point.truncate()).collect())
}

fn length(path: &[Vec2]) -> f32 {
    path.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}

/// Every node's cost from `start`, by plain Dijkstra.
fn dijkstra(
    count: usize,
    start: usize,
    edges: impl Fn(usize, &mut dyn FnMut(usize, f64)),
) -> Vec<f64> {
    let (mut costs, mut queue) =
        (vec![f64::INFINITY; count], BinaryHeap::from([Reverse((0, start))]));
    while let Some(Reverse((bits, node))) = queue.pop() {
        if costs[node].is_infinite() {
            costs[node] = f64::from_bits(bits);
            edges(node, &mut |next, step| {
                if step.is_finite() && costs[next].is_infinite() {
                    queue.push(Reverse(((costs[node] + step).to_bits(), next)));
                }
            });
        }
    }
    costs
}

#[test]
fn on_grids_paths_cost_what_dijkstra_finds_through_random_edits() {
    let (mut found, mut refused, mut worst) = (0, 0, 1.0_f64);
    for seed in seeds(24) {
        let random = &mut Random::keyed(seed, [1]);
        let size = IVec2::new([31, 46, 121, 150][random.below(4)], [16, 91, 107][random.below(3)]);
        let clutter = random.below(size.element_product() as usize / 25);
        let (open, index) =
            (random_grid(random, size, clutter), |cell: IVec2| (cell.y * size.x + cell.x) as usize);
        let some_cells = |random: &mut Random, most: f32| {
            let low = random.in_box(Vec2::ZERO, size.as_vec2()).floor();
            [low, low + random.in_box(Vec2::ZERO, Vec2::splat(most)).floor() + 1.0]
        };
        let holds = |[low, high]: Rectangle, cell: IVec2| {
            cell.as_vec2().cmpge(low).all() && cell.as_vec2().cmplt(high).all()
        };
        // One patch, patches everywhere, or a cost for each cell.
        let (count, most, kinds) =
            [(1, 12.0, 2..6), (60, 25.0, 0..6), (4000, 2.0, 0..4)][seed as usize % 3].clone();
        let mut area_of = vec![0; size.element_product() as usize];
        for _ in 0..count {
            let ([low, high], area) = (
                some_cells(random, most).map(|end| end.as_ivec2().min(size)),
                kinds.start + random.below(kinds.len()),
            );
            (low.y..high.y).for_each(|y| {
                area_of[index(IVec2::new(low.x, y))..index(IVec2::new(high.x, y))]
                    .fill(area as Area)
            });
        }
        let mut terrain = Terrain::grid(Grid::new(size, 1.0, Vec2::ZERO, |cell| {
            open.is_open(cell).then(|| area_of[index(cell)])
        }));
        let (areas, mut obstacles) = (
            AreaCosts::new(
                COSTS.map(|cost| if count == 1 { cost.max(1.0) } else { cost }).to_vec(),
            ),
            Vec::new(),
        );
        for name in 0..12 {
            let is_open = |cell: IVec2| {
                open.is_open(cell) && !obstacles.iter().any(|&(_, covered)| holds(covered, cell))
            };
            let cells: Vec<IVec2> = (0..size.element_product())
                .map(|at| IVec2::new(at % size.x, at / size.x))
                .collect();
            let priced: Vec<f64> = cells
                .iter()
                .map(|&cell| {
                    if is_open(cell) {
                        COSTS[usize::from(area_of[index(cell)])].into()
                    } else {
                        f64::NAN
                    }
                })
                .collect();
            let price =
                |cell: IVec2| if open.is_open(cell) { priced[index(cell)] } else { f64::NAN };
            let step_cost = |from: IVec2, step: IVec2| {
                let beside = 0.0 * (price(from + step * IVec2::X) + price(from + step * IVec2::Y));
                (price(from) + price(from + step)) / 2.0 * step.as_dvec2().length() + beside
            };
            let steps = |node: usize| {
                let (from, open) = (cells[node], &open);
                (0..9)
                    .map(|at| IVec2::new(at % 3 - 1, at / 3 - 1))
                    .filter(move |&step| open.is_open(from + step))
            };
            let allowed: Vec<IVec2> =
                cells.iter().copied().filter(|&cell| price(cell).is_finite()).collect();
            let start = allowed[random.below(allowed.len())];
            let cheapest = dijkstra(cells.len(), index(start), |node, visit| {
                steps(node).for_each(|step| {
                    visit(index(cells[node] + step), step_cost(cells[node], step))
                });
            });
            let reached = dijkstra(cells.len(), index(start), |node, visit| {
                let straight = steps(node)
                    .filter(|step| step.x * step.y == 0 && !price(cells[node] + *step).is_nan());
                straight.for_each(|step| visit(index(cells[node] + step), 1.0));
            });
            let island = |cell: IVec2| terrain.island((cell.as_vec2() + 0.5).extend(0.0), 0.0);
            for &cell in &allowed {
                assert_eq!(
                    island(cell) == island(start),
                    reached[index(cell)].is_finite(),
                    "seed {seed}, edit {name}, {cell}"
                );
            }
            for _ in 0..15 {
                let goal = allowed[random.below(allowed.len())];
                let (query, least) = (
                    query(&areas, [start, goal].map(|cell| cell.as_vec2() + 0.5), 0.0),
                    cheapest[index(goal)],
                );
                let path = find(&terrain, query);
                assert_eq!(
                    path,
                    find(&terrain, PathQuery { set: InstructionSet::baseline(), ..query })
                );
                assert_eq!(
                    path.is_some(),
                    least.is_finite(),
                    "seed {seed}, edit {name}, {start} to {goal}"
                );
                let Some(path) = path else {
                    refused += 1;
                    continue;
                };
                let (mut at, mut total) = (start, 0.0);
                for turn in path.iter().map(|turn| turn.as_ivec2()) {
                    while at != turn {
                        (total, at) = (
                            total + step_cost(at, (turn - at).signum()),
                            at + (turn - at).signum(),
                        );
                    }
                }
                assert!(
                    at == goal && total <= 1.01 * least,
                    "seed {seed}, edit {name}, {start} to {goal}: {total} for {least}"
                );
                (found, worst) = (found + 1, worst.max(total / least));
            }
            if random.below(3) == 0 && !obstacles.is_empty() {
                terrain
                    .remove_obstacle(obstacles.swap_remove(random.below(obstacles.len())).0)
                    .unwrap();
            } else {
                let [low, high] = some_cells(random, 3.0);
                let covered = [low, high + Vec2::AXES[random.below(2)] * random.below(70) as f32];
                terrain.add_obstacle(name, &region(&corners(covered))).unwrap();
                obstacles.push((name, covered));
            }
        }
    }
    println!("{found} paths, the worst {:.2}% too costly", (worst - 1.0) * 100.0);
    assert!(found > 2000 && refused > 100, "{found}, {refused}");
}

/// A triangle or a rectangle, turned any way or on whole metres.
fn random_outline(random: &mut Random, side: f32, is_on_lattice: bool) -> Vec<Vec2> {
    let (mut centre, mut axis) = (random.in_box(Vec2::ZERO, Vec2::splat(side)), random.direction());
    let mut half = Vec2::new(random.between(0.1, 9.0), random.between(0.1, 2.0));
    if is_on_lattice {
        (centre, axis, half) = (centre.round(), Vec2::AXES[random.below(2)], half.ceil());
    }
    corners([-half, half])
        .into_iter()
        .take(3 + random.below(2))
        .map(|corner| centre + axis.rotate(corner))
        .collect()
}

#[test]
fn a_mesh_that_was_edited_again_and_again_gives_the_paths_of_a_new_one() {
    let (areas, [mut found, mut refused, mut over], mut worst) =
        (AreaCosts::new(vec![1.0]), [0; 3], 1.0_f32);
    for seed in seeds(8) {
        let (random, side) = (&mut Random::keyed(seed, [2]), [60.0, 170.0][seed as usize % 2]);
        let outline = |random: &mut Random| random_outline(random, side, seed % 4 < 2);
        let count = (side * side / 200.0) as usize;
        let fixed: Vec<_> = [corners([Vec2::ZERO, Vec2::splat(side)]).to_vec()]
            .into_iter()
            .chain((0..count).map(|_| outline(random)))
            .collect();
        let (mut terrain, mut obstacles, mut prepared) =
            (flat(&fixed), Vec::new(), Prepared::default());
        let radii = [0.0, 0.3, 0.8, 1.4];
        radii.into_iter().for_each(|radius| {
            prepared |= terrain.prepare(&query(&areas, [Vec2::ZERO; 2], radius))
        });
        terrain.keep(prepared);
        for name in 0..4 * count as u32 {
            if obstacles.len() > random.below(2 * count) {
                let (name, _) = obstacles.swap_remove(random.below(obstacles.len()));
                terrain.remove_obstacle(name).unwrap();
            } else {
                obstacles.push((name, outline(random)));
                terrain.add_obstacle(name, &region(&obstacles[obstacles.len() - 1].1)).unwrap();
            }
            if (name + 1) % count as u32 != 0 {
                continue;
            }
            let fresh = flat(
                &fixed
                    .iter()
                    .chain(obstacles.iter().map(|(_, outline)| outline))
                    .cloned()
                    .collect::<Vec<_>>(),
            );
            let walls: Vec<_> = fresh.walls().unwrap().segments().collect();
            for radius in radii.repeat(25) {
                let ends = [(); 2].map(|()| random.in_box(Vec2::ZERO, Vec2::splat(side)));
                if !ends.iter().all(|end| {
                    fresh.has_ground(end.extend(0.0))
                        && fresh.has_room(end.extend(0.0), radius + 0.01)
                }) {
                    continue;
                }
                let (query, case) = (
                    query(&areas, ends, radius),
                    format!("seed {seed}, edit {name}, radius {radius}, {ends:?}"),
                );
                let (path, best) = (
                    find(&terrain, query),
                    find(&fresh, PathQuery { method: SearchMethod::AnyAngle, ..query }),
                );
                assert_eq!(path.is_some(), best.is_some(), "{case}");
                let Some((path, best)) = path.zip(best) else {
                    refused += 1;
                    continue;
                };
                if radius == 0.0 {
                    assert!(
                        (-1e-3..0.01 * length(&best) + 0.5)
                            .contains(&(length(&path) - length(&best))),
                        "{case}: {path:?} for {best:?}"
                    );
                    worst = worst.max(length(&path) / length(&best));
                    over += u32::from(length(&path) > 1.01 * length(&best));
                } else {
                    let least = path
                        .windows(2)
                        .map(|leg| gap_between([leg[0], leg[1]], &walls))
                        .fold(f64::MAX, f64::min);
                    assert!(least > 0.9 * f64::from(radius), "{case}: {least} in {path:?}");
                }
                found += 1;
            }
        }
    }
    println!("{found} paths, {over} over 1% too long, and the worst {:.2}%", (worst - 1.0) * 100.0);
    assert!(found > 800 && refused > 20 && 4000 * over < found, "{found}, {refused}, {over}");
}

#[test]
fn obstacles_that_have_gone_leave_no_cuts_behind() {
    let (random, areas) = (&mut Random::keyed(0, [3]), AreaCosts::new(vec![1.0]));
    let mut terrain = flat(&[corners([Vec2::ZERO, Vec2::splat(60.0)]).to_vec()]);
    terrain.keep(terrain.prepare(&query(&areas, [Vec2::ZERO; 2], 0.3)));
    let count_edges = |terrain: &mut Terrain| {
        terrain.add_obstacle(9999, &region(&corners([Vec2::ONE, Vec2::splat(2.0)]))).unwrap();
        let mut count = 0;
        terrain.visit_edges(|_, _| count += 1);
        terrain.remove_obstacle(9999).unwrap();
        count
    };
    let before = count_edges(&mut terrain);
    for name in 0..310_u32 {
        if name < 300 {
            terrain.add_obstacle(name, &region(&random_outline(random, 60.0, false))).unwrap();
        }
        terrain.remove_obstacle(name.wrapping_sub(10)).unwrap();
    }
    assert_eq!(count_edges(&mut terrain), before);
}

/// The cost of a line over plain ground and `patches`, which do not overlap. It may run along their edges.
fn line_cost(patches: &[(Rectangle, f32)], [from, to]: [Vec2; 2]) -> f64 {
    let (start, line) = (from.as_dvec2(), (to - from).as_dvec2() + 1e-12);
    let extra = patches.iter().map(|&([low, high], cost)| {
        let inset = DVec2::splat(if cost < 1.0 { -1e-3 } else { 1e-3 });
        let [a, b] =
            [low.as_dvec2() + inset, high.as_dvec2() - inset].map(|side| (side - start) / line);
        let share = a.max(b).min_element().min(1.0) - a.min(b).max_element().max(0.0);
        if share > 0.0 { share * (f64::from(cost) - 1.0) } else { 0.0 }
    });
    line.length() * (1.0 + extra.sum::<f64>())
}

#[test]
fn on_meshes_paths_over_costly_ground_are_as_cheap_as_those_of_a_dense_graph() {
    let (areas, mut worst, mut over) = (AreaCosts::new(COSTS.to_vec()), 1.0_f64, 0);
    for seed in seeds(6) {
        let (random, mut patches) = (&mut Random::keyed(seed, [4]), Vec::<(Rectangle, f32)>::new());
        let mut terrain = flat(&[corners([Vec2::ZERO, Vec2::splat(70.0)]).to_vec()]);
        while patches.len() < 9 {
            let low = random.in_box(Vec2::ONE, Vec2::splat(50.0));
            let (patch, area) = (
                [low, low + random.in_box(Vec2::ONE, Vec2::splat(18.0))],
                [1, 1, 2, 2, 3, 5][random.below(6)],
            );
            if patches.iter().all(|([low, high], _)| {
                (*high + 0.1).cmplt(patch[0]).any() || (*low - 0.1).cmpgt(patch[1]).any()
            }) {
                terrain.paint(&region(&corners(patch)), area);
                patches.push((patch, COSTS[usize::from(area)]));
            }
        }

        let is_allowed = |point: &Vec2| line_cost(&patches, [*point, *point + 0.01]).is_finite();
        let mut nodes: Vec<Vec2> =
            std::iter::repeat_with(|| random.in_box(Vec2::ZERO, Vec2::splat(70.0)))
                .filter(is_allowed)
                .take(40)
                .collect();
        for ring in patches.iter().map(|&(patch, _)| corners(patch)) {
            for (from, to) in (0..4).map(|side| (ring[side], ring[(side + 1) % 4])) {
                let count = (from.distance(to) / 0.4).ceil();
                nodes.extend((0..count as u32).map(|step| from.lerp(to, step as f32 / count)));
            }
        }
        let cheapest = dijkstra(nodes.len(), 0, |node, visit| {
            (0..nodes.len())
                .for_each(|next| visit(next, line_cost(&patches, [nodes[node], nodes[next]])))
        });
        for goal in 1..40 {
            let path = find(&terrain, query(&areas, [nodes[0], nodes[goal]], 0.0)).unwrap();
            let total: f64 = path.windows(2).map(|leg| line_cost(&patches, [leg[0], leg[1]])).sum();
            assert!(
                total < 1.15 * cheapest[goal],
                "seed {seed}: {total} for {}, by {path:?}",
                cheapest[goal]
            );
            over += u64::from(total > 1.01 * cheapest[goal]);
            worst = worst.max(total / cheapest[goal]);
        }
    }
    println!("{over} are over 1% too costly, and the worst {:.2}%", (worst - 1.0) * 100.0);
    // The nodes on a border are spaced out, which can hide the better of two ways that nearly tie.
    assert!(1000 * over <= 39 * seeds(6).end, "{over}");
}

#[test]
fn links_between_tiles_are_taken_one_way_and_closed_by_an_obstacle_across_them() {
    let (areas, ends) = (AreaCosts::new(vec![1.0]), [Vec2::new(5.0, 5.0), Vec2::new(95.0, 5.0)]);
    let mut terrain = flat(&[
        corners([Vec2::ZERO, Vec2::splat(100.0)]).to_vec(),
        corners([Vec2::new(30.0, -1.0), Vec2::new(70.0, 90.0)]).to_vec(),
    ]);
    let link = OffMeshLink {
        from: Vec3::new(28.0, 5.0, 0.0),
        to: Vec3::new(72.0, 5.0, 0.0),
        width: 1.0,
        most_width: 1.0,
        area: 0,
        name: 0,
        is_removed: false,
        rules: Default::default(),
    };
    terrain.add_link(link);
    terrain.keep(terrain.prepare(&query(&areas, ends, 0.3)));
    let metres = |terrain: &Terrain, ends, radius| {
        length(&find(terrain, query(&areas, ends, radius)).unwrap()).round()
    };
    assert_eq!(metres(&terrain, ends, 0.3), 90.0);
    // Round the wall's two corners it is 217 m for a point.
    let long = 217.0..=220.0;
    assert!(
        long.contains(&metres(&terrain, [ends[1], ends[0]], 0.3))
            && long.contains(&metres(&terrain, ends, 0.6))
    );
    terrain
        .add_obstacle(0, &region(&corners([Vec2::new(49.0, 3.0), Vec2::new(50.0, 7.0)])))
        .unwrap();
    assert!(long.contains(&metres(&terrain, ends, 0.3)));
    terrain.remove_obstacle(0).unwrap();
    assert_eq!(metres(&terrain, ends, 0.3), 90.0);
}

#[test]
fn a_squad_shares_one_search_and_each_member_gets_its_own_cheapest_path() {
    let (areas, size) = (AreaCosts::new(COSTS.to_vec()), IVec2::splat(200));
    let mut work = [0; 2];
    for seed in seeds(8) {
        let random = &mut Random::keyed(seed, [5]);
        let open = random_grid(random, size, 300);
        let patches: Vec<Area> = (0..400).map(|_| random.below(4) as Area).collect();
        let area_of = |cell: IVec2| patches[(cell.y / 10 * 20 + cell.x / 10) as usize];
        let terrain = Terrain::grid(Grid::new(size, 1.0, Vec2::ZERO, |cell| {
            open.is_open(cell).then(|| area_of(cell))
        }));
        let cost = |path: &[Vec2]| {
            let mut total = 0.0;
            for leg in path.windows(2) {
                let (mut at, to) = (leg[0].as_ivec2(), leg[1].as_ivec2());
                while at != to {
                    let step = (to - at).signum();
                    let prices = [at, at + step].map(|cell| COSTS[usize::from(area_of(cell))]);
                    (total, at) = (
                        total + (prices[0] + prices[1]) / 2.0 * step.as_vec2().length(),
                        at + step,
                    );
                }
            }
            total
        };
        let mut cell_in = |low: Vec2, side: f32| loop {
            let cell = random.in_box(low, low + side).floor();
            if open.is_open(cell.as_ivec2()) {
                break cell + 0.5;
            }
        };
        let (goal, camp) = (cell_in(Vec2::splat(130.0), 70.0), cell_in(Vec2::ZERO, 80.0));
        let starts: Vec<Vec2> = (0..12).map(|_| cell_in(camp, 12.0)).collect();
        let query_of = |member: u64| query(&areas, [starts[member as usize], goal], 0.0);
        // Members with different profiles share nothing.
        for (is_apart, work) in (0..).zip(&mut work) {
            let mut queue = PathQueue::default();
            (0..12).for_each(|member| queue.request(Ticket(member)));
            while queue.pending() > 0 {
                queue.work(&terrain, &FlowFieldCache::default(), 300, |Ticket(member)| {
                    Some((
                        query_of(member),
                        RequestContext { profile: is_apart * member as u16, relocations: 0 },
                    ))
                });
                *work += queue.drain_results(|Ticket(member), answer, _| {
                    let method = SearchMethod::Core(throng_systems::search::Strategy::A_STAR);
                    let cheapest = find(&terrain, PathQuery { method, ..query_of(member) });
                    let PathResult::Path { waypoints, .. } = answer else {
                        return assert_eq!(cheapest, None);
                    };
                    let mut path = vec![starts[member as usize]];
                    path.extend(waypoints.iter().map(|at| at.point.truncate()));
                    assert_eq!(path.last(), Some(&goal));
                    assert!(
                        cost(&path) <= 1.01 * cost(&cheapest.unwrap()),
                        "seed {seed}, member {member}"
                    );
                });
                queue = queue.clone();
            }
        }
    }
    assert!(3 * work[0] < 2 * work[1], "{work:?}");
}
