//! One mesh serves bodies of every size, whether its holes were there first or were carved later.

mod common;

use std::sync::Arc;

use common::*;
use throng_systems::math::{DVec2, IVec2, InstructionSet, Random, Vec2};
use throng_systems::nav::tessellate::tessellate;
use throng_systems::nav::*;

const SIDE: f32 = 30.0;
const WALK: PostProcess = PostProcess::Walkable { corner_spread: 0.0, lane: 0.0 };

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("THRONG_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

/// A square with convex holes, which may touch and overlap.
struct World {
    holes: Vec<Vec<Vec2>>,
}

impl World {
    fn random(random: &mut Random) -> Self {
        let is_on_lattice = random.below(3) == 0;
        let hole = |_| {
            let centre = random.in_box(Vec2::ZERO, Vec2::splat(SIDE));
            let (mut a, mut b) =
                (random.direction(), Vec2::new(random.between(0.1, 5.0), random.between(0.1, 2.0)));
            if is_on_lattice {
                (a, b) = ([Vec2::X, Vec2::Y][random.below(2)], b.ceil());
            }
            let centre = if is_on_lattice { centre.round() } else { centre };
            let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
                .into_iter()
                .take(3 + random.below(2));
            corners.map(|(x, y)| centre + a * (x * b.x) + a.perp() * (y * b.y)).collect()
        };
        Self { holes: (0..24).map(hole).collect() }
    }

    fn boundary() -> Vec<Vec2> {
        [(0.0, 0.0), (SIDE, 0.0), (SIDE, SIDE), (0.0, SIDE)].map(Vec2::from).to_vec()
    }

    /// The first `built` holes are part of the mesh, and the rest are obstacles. One more obstacle
    /// is added and removed. The edits cut meshes that are already prepared.
    fn terrain(&self, built: usize) -> Terrain {
        let wide =
            |ring: &Vec<Vec2>| ring.iter().map(|point| point.as_dvec2()).collect::<Vec<DVec2>>();
        let rings = [&Self::boundary()].into_iter().chain(&self.holes[..built]).map(wide).collect();
        let mut terrain = Terrain::mesh(NavMesh::new(tessellate(&[rings]).unwrap(), None));
        let region = |outline: &[Vec2]| Arc::new(Region::new(outline, [-1e9, 1e9]).unwrap());
        let (areas, mut prepared) = (AreaCosts::new(vec![1.0]), Prepared::default());
        for radius in [0.5, 1.5] {
            prepared |=
                terrain.prepare(&query(&areas, [Vec2::ZERO; 2], radius, SearchMethod::Auto, WALK));
        }
        terrain.keep(prepared);
        terrain.add_obstacle(99, &region(&Self::boundary()[..3])).unwrap();
        for (hole, name) in self.holes[built..].iter().zip(0..) {
            terrain.add_obstacle(name, &region(hole)).unwrap();
            if name == 3 {
                terrain.remove_obstacle(99).unwrap();
            }
        }
        terrain.remove_obstacle(99).unwrap();
        terrain
    }

    fn walls(&self) -> Vec<[Vec2; 2]> {
        let sides = |ring: &Vec<Vec2>| {
            (0..ring.len()).map(|at| [ring[at], ring[(at + 1) % ring.len()]]).collect::<Vec<_>>()
        };
        self.holes.iter().chain([&Self::boundary()]).flat_map(sides).collect()
    }

    fn is_inside(&self, point: Vec2) -> bool {
        let holds = |ring: &Vec<Vec2>| {
            (0..ring.len()).all(|at| {
                (ring[(at + 1) % ring.len()] - ring[at]).perp_dot(point - ring[at]) >= 0.0
            })
        };
        holds(&Self::boundary()) && !self.holes.iter().any(holds)
    }

    /// Metres to the nearest wall; 0 off the ground.
    fn clearance(&self, walls: &[[Vec2; 2]], point: Vec2) -> f32 {
        let nearest =
            walls.iter().map(|&wall| distance_to_segment(point, wall)).fold(f64::MAX, f64::min);
        if self.is_inside(point) { nearest as f32 } else { 0.0 }
    }
}

/// The clearance at each point of a fine grid.
struct Raster(Vec<f32>);

impl Raster {
    const STEPS: i32 = 150;
    const PITCH: f32 = SIDE / Self::STEPS as f32;

    fn of(world: &World) -> Self {
        let walls = world.walls();
        Self(
            (0..Self::STEPS * Self::STEPS)
                .map(|index| world.clearance(&walls, Self::point(index as usize)))
                .collect(),
        )
    }

    fn point(index: usize) -> Vec2 {
        IVec2::new(index as i32 % Self::STEPS, index as i32 / Self::STEPS).as_vec2() * Self::PITCH
    }

    fn random_clear_point(&self, random: &mut Random, radius: f32) -> Option<usize> {
        (0..5000)
            .map(|_| random.below(self.0.len()))
            .find(|&index| self.0[index] > radius + 0.6 * Self::PITCH)
    }

    /// The points that a body of `radius` can surely reach from `start`.
    fn flood(&self, start: usize, radius: f32) -> Vec<bool> {
        let (mut reached, mut open) = (vec![false; self.0.len()], vec![start]);
        while let Some(index) = open.pop() {
            if self.0.get(index).is_some_and(|&clearance| clearance > radius + 0.51 * Self::PITCH)
                && !reached[index]
            {
                reached[index] = true;
                open.extend([
                    index + 1,
                    index - 1,
                    index + Self::STEPS as usize,
                    index - Self::STEPS as usize,
                ]);
            }
        }
        reached
    }
}

fn query(
    areas: &AreaCosts,
    ends: [Vec2; 2],
    radius: f32,
    method: SearchMethod,
    post_process: PostProcess,
) -> PathQuery<'_> {
    let ([start, goal], costs) =
        (ends.map(|end| end.extend(0.0)), Costs { areas, extra_cost: None });
    PathQuery {
        start,
        goal,
        radius,
        costs,
        method,
        accepts_partial: false,
        post_process,
        set: InstructionSet::widest(),
    }
}

fn find(
    terrain: &Terrain,
    ends: [Vec2; 2],
    radius: f32,
    method: SearchMethod,
    post_process: PostProcess,
) -> Option<Vec<Vec2>> {
    let (areas, mut finder) = (AreaCosts::new(vec![1.0]), Finder::default());
    let query = query(&areas, ends, radius, method, post_process);
    finder
        .find(terrain, &query)
        .then(|| finder.path().iter().map(|at| at.point.truncate()).collect())
}

fn length(path: &[Vec2]) -> f32 {
    path.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}

#[test]
fn a_body_gets_a_path_just_if_it_fits_and_keeps_clear_of_walls() {
    let (mut found, mut refused) = (0, 0);
    for seed in seeds(24) {
        let random = &mut Random::keyed(seed, [1]);
        let world = World::random(random);
        let (raster, walls, terrain) =
            (Raster::of(&world), world.walls(), world.terrain([0, 12, 24][seed as usize % 3]));
        for radius in [0.1, 0.3, 0.5, 0.8, 1.3] {
            let Some(start) = raster.random_clear_point(random, radius) else { continue };
            let reached = raster.flood(start, radius);
            for method in [SearchMethod::Auto, SearchMethod::AnyAngle].repeat(6) {
                let Some(goal) = raster.random_clear_point(random, radius) else { continue };
                let ends = [start, goal].map(Raster::point);
                let case = format!("seed {seed}, radius {radius}, {method:?}, {ends:?}");
                let path = find(&terrain, ends, radius, method, WALK);
                assert_eq!(
                    path.is_some(),
                    terrain.connects(ends[0].extend(0.0), ends[1].extend(0.0), radius),
                    "{case}"
                );
                let Some(path) = path else {
                    assert!(!reached[goal], "{case}");
                    refused += 1;
                    continue;
                };
                assert_eq!([path[0], path[path.len() - 1]], ends, "{case}");
                let least = path
                    .windows(2)
                    .map(|leg| gap_between([leg[0], leg[1]], &walls))
                    .fold(f64::MAX, f64::min);
                // Arcs are walked as polygons, whose corners stick out by 8%.
                assert!(least > 0.9 * f64::from(radius), "{case}: {least} in {path:?}");
                found += 1;
            }
        }
    }
    assert!(found > 500 && refused > 50, "{found}, {refused}");
}

#[test]
fn carved_holes_give_the_lengths_of_built_ones_and_the_funnel_comes_close() {
    let (mut shortest, mut funnelled) = (0.0, 0.0);
    for seed in seeds(40) {
        let random = &mut Random::keyed(seed, [2]);
        let world = World::random(random);
        let (built, carved, walls) = (world.terrain(24), world.terrain(6), world.walls());
        for _ in 0..30 {
            let ends = [(); 2].map(|()| random.in_box(Vec2::ZERO, Vec2::splat(SIDE)));
            let lengths = |terrain| {
                [SearchMethod::AnyAngle, SearchMethod::Auto]
                    .map(|method| find(terrain, ends, 0.0, method, PostProcess::Raw))
            };
            let case = format!("seed {seed}, {ends:?}");
            let ([Some(best), Some(first)], [Some(also), Some(second)]) =
                (lengths(&built), lengths(&carved))
            else {
                assert_eq!(
                    [lengths(&built), lengths(&carved)],
                    [[None, None], [None, None]],
                    "{case}"
                );
                continue;
            };
            assert!((length(&best) - length(&also)).abs() < 1e-3, "{case}");
            for path in [first, second] {
                assert!(length(&path) > length(&best) - 1e-3, "{case}");
                let samples = path
                    .windows(2)
                    .flat_map(|leg| (0..40).map(|step| leg[0].lerp(leg[1], step as f32 / 40.0)));
                let is_on_wall =
                    |point| walls.iter().any(|&wall| distance_to_segment(point, wall) < 1e-4);
                assert!(
                    samples.into_iter().all(|point| world.is_inside(point) || is_on_wall(point)),
                    "{case}"
                );
                (shortest, funnelled) = (shortest + length(&best), funnelled + length(&path));
            }
        }
    }
    assert!(shortest > 10_000.0 && funnelled < 1.01 * shortest, "{funnelled} for {shortest}");
}

#[test]
fn ground_rays_and_nearest_places_equal_brute_force() {
    for seed in seeds(12) {
        let random = &mut Random::keyed(seed, [3]);
        let world = World::random(random);
        let (raster, walls, terrain) = (Raster::of(&world), world.walls(), world.terrain(12));
        for _ in 0..100 {
            let [from, to] =
                [(); 2].map(|()| random.in_box(Vec2::splat(-2.0), Vec2::splat(SIDE + 2.0)));
            let case = format!("seed {seed}, {from} to {to}");
            if walls.iter().any(|&wall| distance_to_segment(from, wall) < 1e-4) {
                continue;
            }
            assert_eq!(
                terrain.snap_to_ground(from.extend(0.0)).is_some(),
                world.is_inside(from),
                "{case}"
            );

            let spot = terrain.nearest(from.extend(0.0), 0.3, None).0.unwrap().truncate();
            let random_clear_point = (0..raster.0.len()).filter(|&index| raster.0[index] >= 0.3);
            let least = random_clear_point
                .map(|index| Raster::point(index).distance(from))
                .fold(f32::MAX, f32::min);
            assert!(
                world.clearance(&walls, spot) > 0.29 && spot.distance(from) < least + 0.46,
                "{case}: {spot}, {least}"
            );

            if world.is_inside(from) {
                let crossed = walls.iter().filter(|&&wall| segments_cross([from, to], wall));
                let shares =
                    crossed.map(|&[a, b]| (a - from).perp_dot(b - a) / (to - from).perp_dot(b - a));
                let expected = shares.reduce(f32::min).map(|share| from.lerp(to, share));
                let hit = terrain.raycast(from.extend(0.0), to.extend(0.0));
                assert_eq!(hit.is_some(), expected.is_some(), "{case}");
                if let Some((hit, expected)) = hit.zip(expected) {
                    assert!(
                        hit.point.truncate().distance(expected) < 2e-3
                            && hit.normal.truncate().dot(to - from) < 0.0,
                        "{case}"
                    );
                }
            }
        }
    }
}
