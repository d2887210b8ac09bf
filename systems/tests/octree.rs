//! The octree and its airways against a dense array of voxels.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use throng_systems::math::{IVec3, Random, Vec2, Vec3};
use throng_systems::nav::octree::{FlightGraph, FlightSearch, Octree, Solid};
use throng_systems::search::{Progress, Strategy};

fn cells(low: IVec3, high: IVec3) -> impl Iterator<Item = IVec3> {
    (low.z..high.z).flat_map(move |z| {
        (low.y..high.y).flat_map(move |y| (low.x..high.x).map(move |x| IVec3::new(x, y, z)))
    })
}

fn between(random: &mut Random, low: Vec3, high: Vec3) -> Vec3 {
    low + (high - low) * Vec3::new(random.unit(), random.unit(), random.unit())
}

fn block(low: [f32; 3], high: [f32; 3]) -> Solid {
    Solid::Box(low.into(), high.into())
}

/// Random boxes, both as an octree and voxel by voxel.
struct World {
    octree: Octree,
    low: Vec3,
    voxel: f32,
    size: IVec3,
    solid: Vec<bool>,
}

impl World {
    fn new(random: &mut Random, size: IVec3, boxes: usize, largest: f32) -> Self {
        let (low, voxel) = (Vec3::new(-7.3, 2.0, -1.5), [1.0, 0.3, 2.5][random.below(3)]);
        let (mut solid, mut solids) = (vec![false; size.element_product() as usize], Vec::new());
        for _ in 0..boxes {
            let from = between(random, Vec3::splat(-4.0), size.as_vec3()).as_ivec3();
            let to = from + between(random, Vec3::ONE, Vec3::splat(largest)).as_ivec3();
            solids.push(Solid::Box(low + from.as_vec3() * voxel, low + to.as_vec3() * voxel));
            for at in cells(from.max(IVec3::ZERO), to.min(size)) {
                solid[((at.z * size.y + at.y) * size.x + at.x) as usize] = true;
            }
        }
        let (first, more) = solids.split_at(boxes / 2);
        let octree = Octree::new(low, low + size.as_vec3() * voxel, voxel, first).unwrap();
        Self { octree: octree.with(more).unwrap(), low, voxel, size, solid }
    }

    fn index(&self, at: IVec3) -> usize {
        ((at.z * self.size.y + at.y) * self.size.x + at.x) as usize
    }

    fn is_solid(&self, at: IVec3) -> bool {
        at.min_element() < 0 || at.cmpge(self.size).any() || self.solid[self.index(at)]
    }

    /// The solid voxels that a box overlaps.
    fn solids(&self, centre: Vec3, half: Vec3) -> impl Iterator<Item = IVec3> {
        let [low, high] = [centre - half, centre + half].map(|at| (at - self.low) / self.voxel);
        cells(low.floor().as_ivec3(), high.ceil().as_ivec3()).filter(|&at| self.is_solid(at))
    }

    fn has_room(&self, point: Vec3, radius: f32) -> bool {
        self.solids(point, Vec3::splat(radius)).next().is_none()
    }

    /// Samples a line every fiftieth of a voxel.
    fn is_clear(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        let count = (from.distance(to) / self.voxel * 50.0) as usize + 1;
        (0..=count).all(|at| self.has_room(from.lerp(to, at as f32 / count as f32), radius))
    }

    fn point(&self, random: &mut Random) -> Vec3 {
        between(random, self.low - self.voxel, self.octree.bounds().1 + self.voxel)
    }

    fn free_point(&self, random: &mut Random, radius: f32) -> Vec3 {
        let mut points = std::iter::repeat_with(|| self.point(random));
        points.find(|&point| self.has_room(point, radius)).unwrap()
    }

    /// Metres from `start` to every position of a cube of `side` voxels, by moves to 26 neighbours.
    fn distances(&self, start: Vec3, side: i32) -> impl Fn(Vec3) -> f32 {
        let cube_at = move |point: Vec3| {
            ((point - self.low) / self.voxel - side as f32 / 2.0).round().as_ivec3()
        };
        let fits = |at: IVec3| !cells(at, at + side).any(|at| self.is_solid(at));
        let free: Vec<bool> = cells(IVec3::ZERO, self.size).map(fits).collect();
        let is_free = |at: IVec3| !self.is_solid(at) && free[self.index(at)];
        let mut distances = vec![f32::INFINITY; free.len()];
        let mut open = BinaryHeap::from([Reverse((0, cube_at(start).to_array()))]);
        distances[self.index(cube_at(start))] = 0.0;
        while let Some(Reverse((bits, at))) = open.pop() {
            let at = IVec3::from(at);
            for to in cells(at - 1, at + 2).filter(|&to| is_free(to)) {
                let distance = f32::from_bits(bits) + (to - at).as_vec3().length();
                if distance < distances[self.index(to)]
                    && cells(at.min(to), at.max(to) + 1).all(is_free)
                {
                    distances[self.index(to)] = distance;
                    open.push(Reverse((distance.to_bits(), to.to_array())));
                }
            }
        }
        move |goal| distances[self.index(cube_at(goal))] * self.voxel
    }
}

/// The path, searched for in small slices; empty if there is none.
fn fly(
    octree: &Octree,
    flight_graph: &FlightGraph,
    ends: [Vec3; 2],
    radius: f32,
    by: Strategy,
) -> Vec<Vec3> {
    let (mut search, mut path) = (FlightSearch::default(), vec![Vec3::NAN]);
    let is_reachable = search.begin(flight_graph, ends[0], ends[1], by);
    let mut slices = std::iter::repeat_with(|| search.resume(flight_graph, &mut 50));
    let progress = slices.find(|&progress| progress != Progress::Pending);
    search.path(flight_graph, octree, radius, &mut path, &mut 0);
    assert_eq!(is_reachable, progress == Some(Progress::Found));
    assert_eq!(is_reachable, flight_graph.connects(ends[0], ends[1]));
    assert_eq!(is_reachable, !path.is_empty());
    assert!(path.is_empty() || [path[0], path[path.len() - 1]] == ends);
    assert!(path.windows(2).all(|leg| octree.is_clear(leg[0], leg[1], radius)), "{path:?}");
    path
}

fn length(path: &[Vec3]) -> f32 {
    path.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}

#[test]
fn room_and_clear_lines_match_the_dense_voxels() {
    for seed in 0..9 {
        let random = &mut Random::keyed(seed, []);
        let world =
            World::new(random, IVec3::new(70, 45, 21), 30, [6.0, 14.0, 30.0][seed as usize % 3]);
        let hair = 0.011 * world.voxel;
        for _ in 0..1500 {
            let radius = random.between(0.02, 1.6) * world.voxel;
            let from = world.point(random);
            let to = from.lerp(world.point(random), random.unit() * random.unit());
            match world.octree.has_room(from, radius) {
                true => assert!(world.has_room(from, radius - hair)),
                false => assert!(!world.has_room(from, radius)),
            }
            match world.octree.is_clear(from, to, radius) {
                true => assert!(world.is_clear(from, to, radius - hair)),
                false => assert!(!world.is_clear(from, to, radius + hair)),
            }
        }
    }
}

#[test]
fn triangles_and_prisms_fill_the_voxels_that_they_overlap() {
    let random = &mut Random::keyed(1, []);
    let high = Vec3::splat(20.0);
    for _ in 0..20 {
        let [a, b, c] = [(); 3].map(|()| between(random, Vec3::splat(-3.0), high + 3.0));
        let outline = [a, b, c].map(Vec3::truncate).to_vec();
        for (solid, scale) in [
            (Solid::Triangle([a, b, c]), Vec3::ONE),
            (Solid::Prism(outline, [f32::MIN, f32::MAX]), Vec3::ONE.with_z(0.0)),
        ] {
            let octree = Octree::new(Vec3::ZERO, high, 1.0, &[solid]).unwrap();
            for at in cells(IVec3::ZERO, high.as_ivec3()).map(IVec3::as_vec3) {
                // What is left of the triangle after clipping it to the voxel.
                let overlaps = |grown: f32| {
                    let mut left = vec![a - at, b - at, c - at];
                    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
                        let depth = |p: Vec3| 0.5 + grown - sign * scale[axis] * (p[axis] - 0.5);
                        let ring = std::mem::take(&mut left);
                        for (&p, &q) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                            left.extend((depth(p) > 0.0).then_some(p));
                            let crosses = (depth(p) > 0.0) != (depth(q) > 0.0);
                            left.extend(
                                crosses.then(|| p.lerp(q, depth(p) / (depth(p) - depth(q)))),
                            );
                        }
                    }
                    !left.is_empty()
                };
                let is_solid = !octree.has_room(at + 0.5, 0.0);
                assert_eq!(is_solid, overlaps(if is_solid { 1e-3 } else { -1e-3 }));
            }
        }
    }
}

#[test]
fn thin_walls_on_voxel_faces_and_diagonals_seal() {
    let corner = |y: f32, z: f32| Vec3::new(4.0, y, z);
    let quad = vec![
        Solid::Triangle([corner(0.0, 0.0), corner(8.0, 0.0), corner(8.0, 8.0)]),
        Solid::Triangle([corner(0.0, 0.0), corner(0.0, 8.0), corner(8.0, 8.0)]),
    ];
    let flat = vec![Solid::Box(corner(0.0, 0.0), corner(8.0, 8.0))];
    let diagonal = vec![Solid::Prism(vec![Vec2::ZERO, Vec2::splat(8.0)], [f32::MIN, f32::MAX])];
    for solids in [quad, flat, diagonal] {
        let octree = Octree::new(Vec3::ZERO, Vec3::splat(8.0), 1.0, &solids).unwrap();
        let (a, b) = (Vec3::new(1.0, 7.0, 4.0), Vec3::new(7.0, 1.0, 4.0));
        assert!(octree.has_room(a, 0.0) && octree.has_room(b, 0.0));
        assert!(!octree.is_clear(a, b, 0.0) && !octree.is_clear(a, b.with_y(7.0), 0.0));
        assert!(!FlightGraph::new(&octree, 0.0).connects(a, b));
    }
}

#[test]
fn sliding_never_enters_or_crosses_a_solid() {
    for seed in 0..12 {
        let random = &mut Random::keyed(seed, [2]);
        let world = World::new(random, IVec3::new(40, 24, 18), 90, 10.0);
        let radius = [0.0, 0.3, 0.5, 1.2][seed as usize % 4] * world.voxel;
        let flight_graph = FlightGraph::new(&world.octree, radius * 0.9);
        let mut at = world.free_point(random, radius + 0.01);
        for _ in 0..4000 {
            let step = between(random, Vec3::NEG_ONE, Vec3::ONE) * 3.0 * world.voxel;
            let to = world.octree.slide(at, step, radius);
            assert!(world.octree.has_room(to, radius) && flight_graph.connects(at, to));
            assert!(to.distance(at) <= step.length() + 1e-4);
            assert!(to == at + step || !world.octree.is_clear(at, at + step, radius + 1e-3));
            at = to;
        }
    }
}

#[test]
fn bodies_slide_along_a_wall_and_out_of_it() {
    let wall = [block([10.0, 0.0, 0.0], [15.0, 40.0, 40.0])];
    let octree = Octree::new(Vec3::ZERO, Vec3::splat(40.0), 1.0, &wall).unwrap();
    let ends = |x: f32, step: f32, end: f32| {
        let reached = octree.slide(Vec3::new(x, 5.5, 5.0), Vec3::new(step, 3.0, -9.0), 0.5);
        assert!(reached.distance(Vec3::new(end, 8.5, 0.5)) < 1e-3, "{reached}");
    };
    ends(8.0, 20.0, 9.5);
    ends(9.5, 3.0, 9.5);
    ends(9.8, 1.0, 9.8);
    ends(9.8, -2.0, 7.8);
    ends(12.0, -5.0, 7.0);
    ends(-3.0, 30.0, 9.5);
    let mut walls = Vec::new();
    octree.visit_walls_near(Vec3::new(8.5, 2.25, 5.0), 0.5, 6.0, |wall| walls.push(wall));
    assert_eq!(walls, [Vec2::new(-1.5, 0.0), Vec2::new(0.0, 2.25)]);
}

#[test]
fn the_reported_walls_screen_every_solid_in_reach() {
    let random = &mut Random::keyed(3, []);
    let world = World::new(random, IVec3::new(50, 40, 20), 120, 9.0);
    let (radius, reach) = (0.6 * world.voxel, 4.0 * world.voxel);
    for _ in 0..2000 {
        let (point, mut walls) = (world.free_point(random, radius), Vec::new());
        world.octree.visit_walls_near(point, radius, reach, |wall| walls.push(wall));
        let away = |at: IVec3| {
            let low = world.low + at.as_vec3() * world.voxel;
            (point - point.clamp(low, low + world.voxel)).truncate()
        };
        let near = |inset: f32| world.solids(point, Vec3::new(reach, reach, radius - inset));
        assert!(walls.len() <= 8);
        assert!(walls.iter().all(|wall| near(0.0).any(|at| away(at).distance(*wall) < 1e-3)));
        for solid in near(1e-3).map(away).filter(|away| away.length() < reach - 1e-3) {
            assert!(walls.iter().any(|wall| solid.dot(*wall) > wall.length_squared() - 1e-2));
        }
    }
}

#[test]
fn no_room_is_nearer_than_the_nearest() {
    let random = &mut Random::keyed(4, []);
    let world = World::new(random, IVec3::new(40, 40, 20), 80, 14.0);
    for _ in 0..400 {
        let (point, radius) = (world.point(random), random.between(0.01, 2.0) * world.voxel);
        let room = world.octree.nearest_free_point(point, radius, f32::INFINITY).unwrap();
        let distance = room.distance(point) - 0.01;
        assert!(world.octree.has_room(room, radius));
        assert!(
            distance < 0.0 || world.octree.nearest_free_point(point, radius, distance).is_none()
        );
        for _ in 0..500 {
            let other = between(random, point - distance, point + distance);
            assert!(other.distance(point) > distance || !world.has_room(other, radius));
        }
    }
}

#[test]
fn a_gap_is_passable_if_wide_enough_and_never_if_too_narrow() {
    for gap in 1..6 {
        let far = 30.0 + gap as f32;
        let wall = [
            block([31.0, 0.0, 0.0], [33.0, 30.0, 9.0]),
            block([31.0, far, 0.0], [33.0, 50.0, 9.0]),
        ];
        let octree = Octree::new(Vec3::ZERO, Vec3::new(50.5, 50.0, 8.7), 1.0, &wall).unwrap();
        for radius in (0..24).flat_map(|at| [at as f32 / 8.0, at as f32 / 8.0 + 0.12]) {
            // Both ends touch solids.
            let touch = radius.max(0.01);
            let ends = [Vec3::new(31.0 - touch, 9.5, touch), Vec3::new(50.5, 50.0, 8.7) - touch];
            let flight_graph = FlightGraph::new(&octree, radius);
            let ends = [
                ends[0],
                flight_graph.nearest_reachable(Vec3::new(44.0, 9.0, 4.0), ends[1]).unwrap(),
            ];
            let passes = !fly(&octree, &flight_graph, ends, radius, Strategy::A_STAR).is_empty();
            assert!(passes || (gap as f32) < 2.0 * radius + 0.04);
            assert!(!passes || gap as f32 >= 2.0 * radius);
        }
    }
}

#[test]
fn flights_exist_just_where_the_dense_search_finds_them_and_are_short() {
    let (mut ratios, mut unreachable) = (Vec::new(), 0);
    for seed in 0..8 {
        let random = &mut Random::keyed(seed, [5]);
        let world = World::new(random, IVec3::new(80, 70, 14), [150, 330][seed as usize % 2], 16.0);
        let radius = [0.2, 0.5, 0.8, 1.3][seed as usize / 2] * world.voxel;
        let (octree, flight_graph) = (&world.octree, FlightGraph::new(&world.octree, radius));
        let start = world.free_point(random, radius);
        let distance_to = world.distances(start, FlightGraph::class_of(radius, world.voxel) as i32);
        for _ in 0..100 {
            let goal = world.free_point(random, radius);
            let path = fly(octree, &flight_graph, [start, goal], radius, Strategy::A_STAR);
            assert_eq!(path.is_empty(), distance_to(goal).is_infinite());
            ratios.extend((path.len() > 2).then(|| length(&path) / distance_to(goal)));
            unreachable += usize::from(path.is_empty());
            for by in [Strategy::DepthFirst, Strategy::BreadthFirst, Strategy::BestFirst(2.0)] {
                fly(octree, &flight_graph, [start, goal], radius, by);
            }
            let wish = world.point(random);
            let near = flight_graph.nearest_reachable(start, wish).unwrap();
            assert!(octree.has_room(near, radius) && distance_to(near).is_finite());
            assert!(path.is_empty() || near.distance(wish) < goal.distance(wish) + world.voxel);
            // An end that is pressed against solids.
            let pressed = octree.slide(goal, wish - goal, radius);
            fly(octree, &flight_graph, [start, pressed], radius, Strategy::A_STAR);
        }
    }
    ratios.sort_by(f32::total_cmp);
    let [median, high] = [50, 95].map(|percent| ratios[ratios.len() * percent / 100]);
    assert!(unreachable > 0 && median < 0.97 && high < 1.05, "{unreachable} {median} {high}");
}

#[test]
fn bad_input_is_refused_or_harmless() {
    let new = |high: f32, voxel, solids: &[Solid]| {
        Octree::new(Vec3::ZERO, Vec3::splat(high), voxel, solids)
    };
    for (high, voxel) in
        [(0.0, 1.0), (f32::NAN, 1.0), (9.0, 0.0), (0.5, 1.0), (9e3, 1.0), (1e30, 1.0)]
    {
        assert!(new(high, voxel, &[]).is_err());
    }
    assert!(new(9.0, 1.0, &[Solid::Prism(Vec::new(), [0.0, 1.0])]).is_err());
    assert!(new(9.0, 1.0, &[Solid::Triangle([Vec3::NAN; 3])]).is_err());
    let solids = [
        block([-3e38; 3], [3e38, 3e38, 2.0]),
        block([1e20; 3], [3e38; 3]),
        Solid::Triangle([Vec3::splat(7.0); 3]),
    ];
    let octree = new(20.0, 1.0, &solids).unwrap();
    let odd = [f32::NAN, f32::INFINITY, -3e38, -1.0, 0.0, 5.0, 3e38];
    for radius in odd {
        let flight_graph = FlightGraph::new(&octree, radius);
        for (x, y) in odd.into_iter().flat_map(|x| odd.map(|y| (x, y))) {
            let (a, b) = (Vec3::new(x, 5.0, 5.0), Vec3::new(y, y, -y));
            assert!(!octree.is_clear(a, b, radius) && !flight_graph.connects(a, b));
            assert!(octree.slide(a, b, radius).is_finite() || !a.is_finite());
            octree.visit_walls_near(a, radius, y, |wall| assert!(wall.is_finite()));
            let room = octree.nearest_free_point(a, radius, y);
            assert!(room.is_none_or(|room| octree.has_room(room, radius)));
            assert!(
                flight_graph
                    .nearest_reachable(a, b)
                    .is_none_or(|near| flight_graph.connects(a, near))
            );
        }
    }
}
