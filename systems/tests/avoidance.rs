//! The SIMD kernel equals the scalar reference bit for bit, and the reference is checked against geometry and
//! brute force.

mod common;

use common::*;
use throng_systems::math::{IVec2, InstructionSet, Random, Vec2};
use throng_systems::motion::reference::{self, HalfPlane};
use throng_systems::motion::{AvoidanceInput, AvoidanceSettings};
use throng_systems::spatial::{Body, NeighbourGrid, Walls, visit_neighbours};

fn neighbour_ids(
    set: InstructionSet,
    grid: &NeighbourGrid,
    k: usize,
    limit: f32,
    hint: f32,
) -> Vec<(u32, Vec<u32>)> {
    let mut lists = Vec::new();
    visit_neighbours(set, grid, k, (limit, hint), |id, others| lists.push((id, others.collect())));
    lists
}

fn random_inputs(random: &mut Random, bodies: &[Body]) -> Vec<AvoidanceInput> {
    let input = |body: &Body| {
        let top = if random.below(40) == 0 { 30.0 } else { random.between(0.5, 2.0) };
        let max_speed = if body.signed_radius < 0.0 { 0.0 } else { top };
        let radius_hint = [0.0, random.between(0.0, 3.0), f32::INFINITY][random.below(3)];
        AvoidanceInput::new(
            random.direction() * (max_speed * random.unit()),
            max_speed,
            radius_hint,
        )
        .in_jam(random.below(5) == 0, random.below(5) == 0)
    };
    bodies.iter().map(input).collect()
}

#[test]
fn neighbours_equal_brute_force() {
    for seed in 0..60 {
        let random = &mut Random::keyed(seed, [1]);
        let count = [1, 2, 17, 300, 1500][random.below(5)];
        let bodies = uneven_crowd(random, count);
        let k = [1, 4, 10, 10, 11, 32][random.below(6)];
        let (limit, hint) = (random.between(0.5, 6.0), random.between(0.0, 4.0));
        let expected = |own: &Body| {
            reference::neighbours(&bodies, own, k, limit).into_iter().map(|body| body.id)
        };
        let mut expected: Vec<_> =
            bodies.iter().map(|own| (own.id, expected(own).collect())).collect();
        expected.sort();
        for (name, set) in InstructionSet::available() {
            let indexed = Indexed::new(&bodies, random.between(0.3, 12.0), 1 + random.below(700));
            let mut found = neighbour_ids(set, &indexed.grid, k, limit, hint);
            found.sort();
            assert_eq!(found, expected, "seed {seed}, {name}");
        }
    }
}

#[test]
fn a_large_body_counts_by_its_edge_and_thousands_of_candidates_fit() {
    let random = &mut Random::keyed(0, [2]);
    let body = |id, position, signed_radius| Body {
        position,
        signed_radius,
        id,
        team_bit: 1,
        ..Body::default()
    };
    let mut bodies = vec![body(0, Vec2::ZERO, 0.25), body(1, Vec2::new(5.5, 0.0), 5.0)];
    bodies
        .extend((2..3000).map(|id| body(id, random.direction() * random.between(1.0, 2.0), 0.25)));
    let indexed = Indexed::new(&bodies, 2.0, 4096);
    let found = neighbour_ids(InstructionSet::baseline(), &indexed.grid, 10, 3.0, f32::INFINITY);
    let (_, of_centre) = found.iter().find(|(id, _)| *id == 0).unwrap();
    assert_eq!(of_centre[0], 1);
    assert!(
        of_centre
            .iter()
            .eq(reference::neighbours(&bodies, &bodies[0], 10, 3.0).iter().map(|b| &b.id))
    );
}

#[test]
fn simd_avoidance_equals_the_scalar_reference() {
    for seed in 0..60 {
        let random = &mut Random::keyed(seed, [3]);
        let bodies = uneven_crowd(random, 600);
        let inputs = random_inputs(random, &bodies);
        let walls = (seed % 2 == 0).then(|| {
            Walls::around_grid(&random_grid(random, IVec2::splat(45), 90), 1.0, Vec2::ZERO)
        });
        let settings =
            AvoidanceSettings { neighbours: [3, 10, 10, 20][random.below(4)], ..SETTINGS };
        let expected =
            |(own, input)| reference::velocity(&settings, &bodies, walls.as_ref(), own, input);
        let expected: Vec<Vec2> = bodies.iter().zip(&inputs).map(expected).collect();
        for (name, set) in InstructionSet::available() {
            let indexed = Indexed::new(&bodies, random.between(0.5, 9.0), 1 + random.below(700));
            let found = indexed.avoid(&settings, set, walls.as_ref(), &inputs);
            for (row, ((found, _), expected)) in found.iter().zip(&expected).enumerate() {
                let bits = |velocity: &Vec2| velocity.to_array().map(f32::to_bits);
                assert_eq!(
                    bits(found),
                    bits(expected),
                    "seed {seed}, {name}, row {row}: {found} {expected}"
                );
                assert!(found.length() <= inputs[row].max_speed * 1.001, "seed {seed}, row {row}");
            }
        }
    }
}

/// Two agents that each obey their ORCA constraint do not touch within the horizon. The constraint is also
/// tight: two agents on the edges of their constraints just graze.
#[test]
fn velocities_on_the_edge_of_their_constraints_just_miss() {
    let random = &mut Random::keyed(0, [4]);
    for _ in 0..5000 {
        let [a, b] = [0, 1].map(|id| Body {
            position: random.in_box(Vec2::ZERO, Vec2::splat(4.0)),
            velocity: random.direction() * random.between(0.0, 2.0),
            signed_radius: random.between(0.1, 0.6),
            id,
            team_bit: 1,
        });
        let radii = a.signed_radius + b.signed_radius;
        if a.position.distance(b.position) < radii * 1.01 {
            continue;
        }
        let on_edge = |own: &Body, other: &Body| {
            let plane = reference::orca(&SETTINGS, own, other);
            own.velocity + plane.normal * plane.violation(own.velocity)
        };
        let travel = (on_edge(&a, &b) - on_edge(&b, &a)) * SETTINGS.horizon;
        let closest = distance_to_segment(b.position - a.position, [Vec2::ZERO, travel]);
        assert!((closest - f64::from(radii)).abs() < 1e-3, "{a:?} {b:?}: {closest}");
    }
}

#[test]
fn linear_programs_match_a_search_of_the_whole_disc() {
    let random = &mut Random::keyed(0, [5]);
    let lattice =
        (-60..=60).flat_map(|x| (-60..=60).map(move |y| IVec2::new(x, y).as_vec2() / 60.0));
    let disc: Vec<Vec2> = lattice.filter(|velocity| velocity.length() <= 1.0).collect();
    let (mut feasible, mut infeasible) = (0, 0);
    for _ in 0..600 {
        let mut planes = |count: usize, highest: f32| -> Vec<HalfPlane> {
            let plane =
                |_| HalfPlane { normal: random.direction(), offset: random.between(-0.9, highest) };
            (0..count).map(plane).collect()
        };
        let (hard, soft) = (planes(2, 0.0), planes(8, 0.4));
        let (all, target) = ([&hard[..], &soft].concat(), random.direction() * random.unit());
        let worst = |planes: &[HalfPlane], v: Vec2| {
            planes.iter().map(|p| p.violation(v)).fold(f32::MIN, f32::max)
        };
        match reference::nearest_allowed(&all, target, 1.0) {
            Ok(found) => {
                feasible += 1;
                assert!(worst(&all, found) < 1e-4 && found.length() < 1.0001);
                let nearer = |v: &&Vec2| v.distance(target) < found.distance(target) - 1e-4;
                assert!(disc.iter().filter(nearer).all(|&v| worst(&all, v) > 0.0));
            }
            Err(start) => {
                infeasible += 1;
                let found = reference::least_violating(&hard, &soft, start, 1.0);
                assert!(worst(&hard, found) < 1e-4 && found.length() < 1.0001);
                assert!(worst(&soft, found) > -1e-4);
                // The solver may exceed the least violation by 2% of the top speed.
                let least = worst(&soft, found) - 0.0201;
                assert!(disc.iter().all(|&v| worst(&hard, v) > 0.0 || worst(&soft, v) > least));
            }
        }
    }
    assert!(feasible > 100 && infeasible > 100, "{feasible} and {infeasible}");
}
