//! Waypoint graphs, their searches and their tables against plain definitions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use throng_systems::math::{IVec2, Random, Vec2};
use throng_systems::nav::waypoints::{Edge, GraphSearch, NextHops, Tactics, WaypointGraph};
use throng_systems::search::{Progress, Strategy};

/// A square of nodes with missing and one-way edges, a few long edges, and a strip that is cut off.
/// With `has_ties`, costs are whole numbers, and some nodes share a position and are joined at no
/// cost.
fn random_graph(random: &mut Random, side: usize, has_ties: bool) -> WaypointGraph {
    let place = |node: usize| {
        let point = Vec2::new((node % side) as f32, (node / side) as f32);
        if has_ties { (point * 0.8).floor() } else { point + random.in_box(Vec2::ZERO, Vec2::ONE) }
    };
    let points: Vec<Vec2> = (0..side * side).map(place).collect();
    let mut edges = Vec::new();
    for a in 0..points.len() {
        let far = if random.unit() < 0.02 { random.below(points.len()) } else { a };
        for b in [a + 1, a + side, a + side + 1, far] {
            let is_across = b >= points.len() || (a % side < 3) != (b % side < 3);
            for (from, to) in [(a, b), (b, a)] {
                if !is_across && random.unit() < 0.6 {
                    let length = points[a].distance(points[b]);
                    let cost =
                        if has_ties { length.ceil() } else { length * random.between(1.0, 2.0) };
                    edges.push(Edge {
                        from: from as u32,
                        to: to as u32,
                        cost,
                        width: random.unit(),
                    });
                }
            }
        }
    }
    WaypointGraph::new(points, &edges).unwrap()
}

fn floyd_warshall(graph: &WaypointGraph, cost_of: impl Fn(&Edge) -> Option<f32>) -> Vec<Vec<f32>> {
    let count = graph.points().len();
    let mut costs = vec![vec![f32::INFINITY; count]; count];
    (0..count).for_each(|node| costs[node][node] = 0.0);
    for edge in graph.edges() {
        let entry = &mut costs[edge.from as usize][edge.to as usize];
        *entry = entry.min(cost_of(edge).unwrap_or(f32::INFINITY));
    }
    for via in 0..count {
        let onward = costs[via].clone();
        for row in &mut costs {
            let there = row[via];
            for (cost, on) in row.iter_mut().zip(&onward) {
                *cost = if there + on < *cost { there + on } else { *cost };
            }
        }
    }
    costs
}

fn dijkstra(graph: &WaypointGraph, start: u32, admits: impl Fn(&Edge) -> bool) -> Vec<f32> {
    let mut costs = vec![f32::INFINITY; graph.points().len()];
    let mut open = BinaryHeap::from([Reverse((0, start))]);
    while let Some(Reverse((bits, node))) = open.pop() {
        let cost = f32::from_bits(bits);
        if cost < costs[node as usize] {
            costs[node as usize] = cost;
            let edges = graph.edges_from(node).iter().filter(|edge| admits(edge));
            open.extend(edges.map(|edge| Reverse(((cost + edge.cost).to_bits(), edge.to))));
        }
    }
    costs
}

/// The nodes that hops lead through until they stay or fail, and the cost of their edges.
fn follow(graph: &WaypointGraph, start: u32, hop: impl Fn(u32) -> Option<u32>) -> (Vec<u32>, f32) {
    let (mut nodes, mut cost, mut at) = (vec![start], 0.0, start);
    while let Some(next) = hop(at).filter(|&next| next != at) {
        let edges = graph.edges_from(at).iter().filter(|edge| edge.to == next);
        cost += edges.map(|edge| edge.cost).reduce(f32::min).expect("a hop follows an edge");
        assert!(!nodes.contains(&next));
        nodes.push(next);
        at = next;
    }
    (nodes, cost)
}

#[track_caller]
fn assert_close(found: Option<f32>, expected: f32) {
    let is_close = |found: f32| (found - expected).abs() < 1e-3 + 1e-5 * found;
    assert!(found.map_or(expected.is_infinite(), is_close), "{found:?} is not {expected}");
}

#[test]
fn nodes_come_in_order_of_distance() {
    let random = &mut Random::keyed(0, []);
    for side in [0, 1, 3, 20] {
        let graph = random_graph(random, side, true);
        for _ in 0..30 {
            let point = random.in_box(Vec2::splat(-5.0), Vec2::splat(25.0)).round();
            let mut expected: Vec<u32> = (0..(side * side) as u32).collect();
            expected
                .sort_by_key(|&node| graph.points()[node as usize].distance_squared(point) as u32);
            expected.truncate(300);
            let mut found = Vec::new();
            graph.visit_nearest(point, |node| {
                found.push(node);
                found.len() < 300
            });
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn searches_in_slices_find_the_cheapest_pair_of_start_and_goal() {
    let (mut search, mut path) = (GraphSearch::default(), Vec::new());
    let cost_of = |edge: &Edge| (edge.width > 0.1).then_some(edge.cost * (1.0 + edge.width));
    for seed in 0..4 {
        let random = &mut Random::keyed(seed, [1]);
        let graph = random_graph(random, 12, seed % 2 == 0);
        let costs = floyd_warshall(&graph, cost_of);
        for _ in 0..200 {
            let goal = random.in_box(Vec2::ZERO, Vec2::splat(12.0));
            let [starts, goals] = [(); 2].map(|()| {
                let nodes = [(); 2].map(|()| random.below(144));
                nodes.map(|node| (node as u32, graph.points()[node].distance(goal) + random.unit()))
            });
            let whole =
                |a: (u32, f32)| goals.map(|b| a.1 + costs[a.0 as usize][b.0 as usize] + b.1);
            let least = starts.into_iter().flat_map(whole).fold(f32::INFINITY, f32::min);
            for (strategy, factor) in [
                (Strategy::A_STAR, 1.0),
                (Strategy::DIJKSTRA, 1.0),
                (Strategy::BestFirst(1.5), 1.5),
                (Strategy::BreadthFirst, 1e3),
                (Strategy::DepthFirst, 1e3),
            ] {
                search.begin(&graph, &starts, &goals, goal, strategy);
                while search.resume(&graph, cost_of, &mut 20) == Progress::Pending {}
                let Some(cost) = search.path(&mut path) else {
                    assert!(least.is_infinite());
                    continue;
                };
                assert!(cost > least - 1e-3 && cost < least * factor + 1e-3);
                assert!(starts.iter().any(|start| start.0 == path[0]));
                assert!(goals.iter().any(|goal| Some(&goal.0) == path.last()));
                let is_open = |hop: &[u32]| {
                    let mut edges = graph.edges_from(hop[0]).iter();
                    edges.any(|edge| edge.to == hop[1] && cost_of(edge).is_some())
                };
                assert!(path.windows(2).all(is_open));
            }
        }
    }
}

#[test]
fn flat_and_nested_tables_give_shortest_paths() {
    for (side, has_ties) in [(1, true), (15, false), (15, true), (33, false), (33, true)] {
        let random = &mut Random::keyed(2, [side as u64]);
        let graph = random_graph(random, side, has_ties);
        let hops = NextHops::new(&graph).unwrap();
        for (row, from) in floyd_warshall(&graph, |edge| Some(edge.cost)).iter().zip(0..) {
            for (&least, to) in row.iter().zip(0..) {
                assert_close(hops.cost(from, to), least);
                if random.below(side) == 0 {
                    let (nodes, cost) = follow(&graph, from, |at| hops.next(at, to));
                    assert_close(nodes.ends_with(&[to]).then_some(cost), least);
                    assert_eq!(hops.next(from, to).is_some(), least.is_finite());
                }
            }
        }
    }
}

#[test]
fn nested_tables_are_small_and_exact_on_a_large_graph() {
    let random = &mut Random::keyed(3, []);
    let graph = random_graph(random, 100, false);
    let hops = NextHops::new(&graph).unwrap();
    assert!(hops.bytes() < 10_000 * 10_000 * 6 / 12, "{}", hops.bytes());
    for from in (0..10_000).step_by(997) {
        for (least, to) in dijkstra(&graph, from, |_| true).into_iter().zip(0..).step_by(41) {
            let (nodes, cost) = follow(&graph, from, |at| hops.next(at, to));
            assert_close(nodes.ends_with(&[to]).then_some(cost), least);
        }
    }
}

#[test]
fn attacks_and_retreats_take_the_shortest_way_and_end() {
    let sees = |a: Vec2, b: Vec2| (a.x * 7.0 + a.y * 3.0 + b.x * 5.0) as u32 % 7 < 6;
    let mut cornered = 0;
    for (side, has_ties) in [(12, false), (12, true), (34, false), (34, true)] {
        let random = &mut Random::keyed(4, [side as u64]);
        let graph = random_graph(random, side, has_ties);
        let (hops, points) = (NextHops::new(&graph).unwrap(), graph.points());
        let tactics = Tactics::new(&graph, &hops, sees, 4.0).unwrap();
        for _ in 0..1500 {
            let enemy = random.below(points.len());
            let own = ((enemy + random.below(6 * side)) % points.len()) as u32;
            let (place, enemy) = (points[enemy], enemy as u32);
            let is_exposed = |node: u32| {
                let point = points[node as usize];
                node == enemy || point.distance(place) <= 4.0 && sees(point, place)
            };
            let nearest = |costs: Vec<f32>, wanted: bool| {
                let fitting = costs.into_iter().zip(0..).filter(|end| is_exposed(end.1) == wanted);
                fitting.map(|end| end.0).fold(f32::INFINITY, f32::min)
            };
            let (nodes, cost) = follow(&graph, own, |at| tactics.attack(at, enemy));
            let least = nearest(dijkstra(&graph, own, |_| true), true);
            assert_close(is_exposed(nodes[nodes.len() - 1]).then_some(cost), least);
            assert_eq!(tactics.attack(own, enemy) == Some(own), is_exposed(own));

            let (nodes, cost) = follow(&graph, own, |at| tactics.retreat(at, enemy));
            let least = nearest(dijkstra(&graph, own, |edge| edge.to != enemy), false);
            let end = nodes[nodes.len() - 1];
            assert_close((!is_exposed(end)).then_some(cost), least);
            assert_eq!(tactics.retreat(end, enemy), least.is_finite().then_some(end));
            assert!(!nodes[1..].contains(&enemy));
            if least.is_infinite() {
                let costs = dijkstra(&graph, enemy, |_| true);
                assert!(nodes.is_sorted_by_key(|&node| costs[node as usize]));
                cornered += 1;
            }
        }
    }
    assert!(cornered > 0);
}

/// A square of cells, walled all round.
struct Map {
    side: i32,
    walls: Vec<bool>,
}

impl Map {
    /// Blocks in the open, or rooms and long corridors in rock.
    fn new(random: &mut Random, side: i32, is_rock: bool) -> Self {
        let mut walls = vec![is_rock; (side * side) as usize];
        for count in 0..side * side / 36 {
            let low = random.in_box(Vec2::ZERO, Vec2::splat(side as f32)).as_ivec2();
            let size = match count % 40 {
                0 => IVec2::new(70, 1),
                1 => IVec2::new(1, 70),
                _ => random
                    .in_box(Vec2::ONE, Vec2::splat(if is_rock { 9.0 } else { 5.0 }))
                    .as_ivec2(),
            };
            let high = (low + size).min(IVec2::splat(side));
            for y in low.y..high.y {
                walls[(y * side + low.x) as usize..(y * side + high.x) as usize].fill(!is_rock);
            }
        }
        Self { side, walls }
    }

    fn is_wall(&self, cell: IVec2) -> bool {
        cell.min_element() < 0
            || cell.max_element() >= self.side
            || self.walls[(cell.y * self.side + cell.x) as usize]
    }

    fn corners(&self) -> Vec<Vec2> {
        let cells = (0..self.side * self.side).map(|at| IVec2::new(at % self.side, at / self.side));
        let is_off_a_corner = |&cell: &IVec2| {
            [(1, 1), (1, -1), (-1, 1), (-1, -1)].into_iter().any(|(x, y)| {
                [(0, 0), (x, 0), (0, y), (x, y)].map(|step| self.is_wall(cell + IVec2::from(step)))
                    == [false, false, false, true]
            })
        };
        cells.filter(is_off_a_corner).map(|cell| cell.as_vec2() + 0.5).collect()
    }

    /// Walks the cells between two cell centres. Lines along an axis count as wider.
    fn width_of(&self, from: Vec2, to: Vec2) -> Option<f32> {
        let (mut cell, span) = (from.as_ivec2(), (to - from).as_ivec2());
        let mut error = span.x.abs() - span.y.abs();
        while cell != to.as_ivec2() {
            let [x, y] = [span.signum().with_y(0), span.signum().with_x(0)];
            if error == 0 && self.is_wall(cell + x) {
                return None;
            }
            cell += if error > 0 { x } else { y };
            error += if error > 0 { -2 * span.y.abs() } else { 2 * span.x.abs() };
            if self.is_wall(cell) {
                return None;
            }
        }
        Some(if span.x * span.y == 0 { 1.0 } else { 0.5 })
    }

    fn visibility_graph(&self) -> WaypointGraph {
        let (corners, mut edges) = (self.corners(), Vec::new());
        for (&a, from) in corners.iter().zip(0..) {
            for (&b, to) in corners.iter().zip(0..from) {
                if let Some(width) = self.width_of(a, b) {
                    let edge = Edge { from, to, cost: a.distance(b), width };
                    edges.extend([edge, Edge { from: to, to: from, ..edge }]);
                }
            }
        }
        WaypointGraph::new(corners, &edges).unwrap()
    }
}

#[test]
fn linked_corners_stand_in_for_the_visibility_graph() {
    for (side, is_rock) in [(60, false), (60, true), (190, false), (220, true)] {
        let map = Map::new(&mut Random::keyed(5, []), side, is_rock);
        let (full, tests) = (map.visibility_graph(), std::cell::Cell::new(0));
        let count = full.points().len();
        let counting = |a, b| {
            tests.set(tests.get() + 1);
            map.width_of(a, b)
        };
        let graph = WaypointGraph::from_corners(full.points(), counting).unwrap();
        let is_small = count <= 1000;
        assert_eq!(is_small, side == 60);
        assert!(is_small || tests.get() < count * count / 2, "{tests:?} for {count}");
        assert!(graph.edges().iter().all(|edge| full.edges_from(edge.from).contains(edge)));
        let mut ratios = Vec::new();
        for (start, width) in (0..count as u32).step_by(count / 40).zip([0.0, 1.0].repeat(30)) {
            let admits = |edge: &Edge| !is_small || edge.width >= width;
            let least = dijkstra(&full, start, admits);
            for (cost, least) in dijkstra(&graph, start, admits).into_iter().zip(least) {
                assert_eq!(cost.is_finite(), least.is_finite());
                ratios.extend((least > 0.0 && least.is_finite()).then(|| cost / least));
            }
        }
        ratios.sort_by(f32::total_cmp);
        let [median, worst] = [ratios[ratios.len() / 2], ratios[ratios.len() - 1]];
        assert!(median < 1.02 && worst < if is_small { 1.0501 } else { 1.1 }, "{median} {worst}");
    }
}

#[test]
fn bad_graphs_are_refused() {
    let (points, edge) =
        (vec![Vec2::ZERO, Vec2::X], Edge { from: 0, to: 1, cost: 1.0, width: 1.0 });
    for bad in [
        Edge { to: 2, ..edge },
        Edge { cost: 0.9, ..edge },
        Edge { cost: f32::NAN, ..edge },
        Edge { cost: f32::INFINITY, ..edge },
        Edge { width: -1.0, ..edge },
    ] {
        assert!(WaypointGraph::new(points.clone(), &[bad]).is_err());
    }
    assert!(WaypointGraph::new(vec![Vec2::NAN], &[]).is_err());
    assert!(WaypointGraph::from_corners(&[Vec2::NAN], |_, _| None).is_err());
    assert!(WaypointGraph::from_corners(&[Vec2::ONE; 1100], |_, _| Some(1.0)).is_ok());

    let graph = WaypointGraph::new(points, &[edge]).unwrap();
    let hops = NextHops::new(&graph).unwrap();
    let tactics = Tactics::new(&graph, &hops, |_, _| true, f32::INFINITY).unwrap();
    for (a, b) in [(0, 2), (u32::MAX, 0)] {
        assert_eq!([hops.next(a, b), tactics.attack(a, b), tactics.retreat(a, b)], [None; 3]);
    }
    assert!(Tactics::new(&graph, &hops, |_, _| true, f32::NAN).is_err());
    assert!(Tactics::new(&WaypointGraph::default(), &hops, |_, _| true, 1.0).is_err());

    // A graph of random edges has no small separators.
    let random = &mut Random::keyed(6, []);
    let mut node = || random.below(30_000) as u32;
    let mut edges: Vec<Edge> =
        (0..90_000).map(|_| Edge { from: node(), to: node(), ..edge }).collect();
    let refusal = |edges: &[Edge]| {
        NextHops::new(&WaypointGraph::new(vec![Vec2::ZERO; 30_000], edges).unwrap()).unwrap_err()
    };
    assert!(refusal(&edges).contains("512 MB"));
    edges[0].cost = 1e12;
    assert!(refusal(&edges).contains("uneven"));
}
