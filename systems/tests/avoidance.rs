//! The avoidance kernel against brute force, plain ORCA and geometry.

mod common;

use common::*;
use throng_systems::math::{IVec2, InstructionSet, Random, Vec2};
use throng_systems::motion::reference::{self, Disc};
use throng_systems::motion::{AvoidanceInput, AvoidanceSettings, BodyRecord, body_flags};
use throng_systems::spatial::{Body, NeighbourGrid, Walls, visit_neighbours};

fn disc(&Body { position, velocity, radius, id, .. }: &Body) -> Disc {
    Disc { position, velocity, radius, gives_way: true, id }
}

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

/// The bodies up to `drift` metres from their places, with any rank, course and part in right of way.
fn random_moment(
    random: &mut Random,
    anchored: &[Body],
    drift: f32,
    top_speed: f32,
) -> (Vec<BodyRecord>, Vec<AvoidanceInput>) {
    use body_flags::*;
    let one = |body: &Body| {
        let holds = random.below(25) == 0;
        let max_speed = if holds { 0.0 } else { top_speed * random.between(0.05, 1.0).powi(2) };
        let [course, intent] = [0; 2].map(|_| random.direction() * 127.0);
        let record = BodyRecord {
            position: body.position + random.direction() * drift * random.unit(),
            velocity: body.velocity.clamp_length_max(max_speed),
            signed_radius: if holds { -body.radius } else { body.radius },
            rank: random.below(1 << 30) as u32,
            directions: [course.x, course.y, intent.x, intent.y].map(|part| part as i8),
            flags: if holds {
                HOLDS
            } else {
                [0, 0, RESTS, PRESSES, PRESSES | YIELDS][random.below(5)]
            },
        };
        let hint = [0.0, random.between(0.0, 3.0), f32::INFINITY][random.below(3)];
        (record, input(random.direction() * (max_speed * random.unit()), max_speed, hint))
    };
    anchored.iter().map(one).unzip()
}

#[test]
fn neighbours_equal_brute_force() {
    for seed in 0..60 {
        let random = &mut Random::keyed(seed, [1]);
        let count = [1, 2, 17, 300, 1500][random.below(5)];
        let bodies = uneven_crowd(random, count);
        let k = [1, 4, 6, 6, 7, 10, 11, 32][random.below(8)];
        let (limit, hint) = (random.between(0.5, 6.0), random.between(0.0, 4.0));
        let discs: Vec<Disc> = bodies.iter().map(disc).collect();
        let expected = |own: &Disc| {
            reference::neighbours(&discs, own, k, limit).into_iter().map(|body| body.id)
        };
        let mut expected: Vec<_> =
            discs.iter().map(|own| (own.id, expected(own).collect())).collect();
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
    let body = |id, position, radius| Body { position, radius, id, team_bit: 1, ..Body::default() };
    let mut bodies = vec![body(0, Vec2::ZERO, 0.25), body(1, Vec2::new(5.5, 0.0), 5.0)];
    bodies
        .extend((2..3000).map(|id| body(id, random.direction() * random.between(1.0, 2.0), 0.25)));
    let indexed = Indexed::new(&bodies, 2.0, 4096);
    let found = neighbour_ids(InstructionSet::baseline(), &indexed.grid, 10, 3.0, f32::INFINITY);
    let (_, of_centre) = found.iter().find(|(id, _)| *id == 0).unwrap();
    assert_eq!(of_centre[0], 1);
    let discs: Vec<Disc> = bodies.iter().map(disc).collect();
    assert!(
        of_centre
            .iter()
            .eq(reference::neighbours(&discs, &discs[0], 10, 3.0).iter().map(|b| &b.id))
    );
}

#[test]
fn no_instruction_set_or_layout_changes_a_bit() {
    for seed in 0..60 {
        let random = &mut Random::keyed(seed, [3]);
        let (anchored, leeway) = (uneven_crowd(random, 600), [0.0, 0.4][random.below(2)]);
        let (bodies, inputs) = random_moment(random, &anchored, leeway, 30.0);
        let walls = (seed % 2 == 0).then(|| {
            Walls::around_grid(&random_grid(random, IVec2::splat(45), 90), 1.0, Vec2::ZERO)
        });
        let settings =
            AvoidanceSettings { neighbours: [3, 6, 10, 20][random.below(4)], ..SETTINGS };
        let mut first = None;
        for (name, set) in InstructionSet::available().chain(InstructionSet::available()) {
            let indexed = Indexed::new(&anchored, random.between(0.5, 9.0), 1 + random.below(700));
            let mut avoider = Avoider::new(&indexed, &anchored, leeway, (&bodies, &inputs));
            avoider.run(&settings, set, walls.as_ref());
            let outputs = avoider.outputs();
            for (output, input) in outputs.iter().zip(&inputs) {
                assert!(output.velocity.length() <= input.max_speed * 1.001, "seed {seed}");
            }
            let bits = outputs.iter().map(|o| {
                (o.velocity.to_array().map(f32::to_bits), o.rank, o.hint_and_push as u16, o.report)
            });
            let bits: Vec<_> = bits.collect();
            for (row, (found, expected)) in
                bits.iter().zip(&*first.get_or_insert(bits.clone())).enumerate()
            {
                assert_eq!(found, expected, "seed {seed}, {name}, row {row}");
            }
        }
    }
}

/// However few neighbours are avoided, and however old the lists are within their leeway.
#[test]
fn no_step_takes_a_body_into_the_core_of_another() {
    let mut touches = 0;
    for seed in 0..60 {
        let random = &mut Random::keyed(seed, [6]);
        let anchored = uneven_crowd(random, 500);
        let (leeway, drift, top_speed) = [(0.0, 0.0, 30.0), (0.5, 0.3, 2.0)][random.below(2)];
        let (bodies, inputs) = random_moment(random, &anchored, drift, top_speed);
        let settings = AvoidanceSettings { neighbours: [1, 3, 6, 10][random.below(4)], ..SETTINGS };
        let indexed = Indexed::new(&anchored, 3.0, 4096);
        let mut avoider = Avoider::new(&indexed, &anchored, leeway, (&bodies, &inputs));
        avoider.run(&settings, InstructionSet::baseline(), None);
        let moves: Vec<_> = bodies.iter().zip(avoider.outputs()).collect();
        for (row, (a, a_output)) in moves.iter().enumerate() {
            for (b, b_output) in &moves[..row] {
                let (before, step) = (
                    b.position - a.position,
                    (b_output.velocity - a_output.velocity) * settings.dt,
                );
                let core = 0.92 * (a.signed_radius.abs() + b.signed_radius.abs());
                let closest = distance_to_segment(-before, [Vec2::ZERO, step]) as f32;
                // A pair that does not move gives NaN.
                assert!(
                    closest.is_nan() || closest >= before.length().min(core) - 1e-3,
                    "seed {seed}: {a:?} {b:?}"
                );
                touches += usize::from(before.length() > core + 0.01 && closest < 1.02 * core);
            }
        }
    }
    assert!(touches > 100, "{touches}");
}

#[test]
fn a_pair_on_its_own_obeys_plain_orca() {
    let (random, mut constrained) = (&mut Random::keyed(0, [7]), 0);
    let pair = |index: u32| {
        let centre = IVec2::new(index as i32 % 50, index as i32 / 50).as_vec2() * 8.0;
        let places = [centre, centre + random.direction() * random.between(1.3, 2.5)];
        [0, 1].map(|at| Body {
            position: places[at],
            velocity: random.direction() * random.between(0.0, 1.5),
            radius: random.between(0.1, 0.4),
            id: 2 * index + at as u32,
            team_bit: 1,
        })
    };
    let bodies: Vec<Body> = (0..2000).flat_map(pair).collect();
    let records: Vec<_> = bodies.iter().map(plain_record).collect();
    let inputs: Vec<_> = bodies.iter().map(|body| input(body.velocity, 3.0, 0.0)).collect();
    let indexed = Indexed::new(&bodies, 5.0, 4096);
    let mut avoider = Avoider::new(&indexed, &bodies, 0.0, (&records, &inputs));
    avoider.run(&SETTINGS, InstructionSet::baseline(), None);
    for (row, (own, output)) in bodies.iter().zip(avoider.outputs()).enumerate() {
        let plane = reference::orca(&SETTINGS, &disc(own), &disc(&bodies[row ^ 1]));
        let expected = own.velocity + plane.normal * plane.violation(own.velocity).max(0.0);
        assert!(output.velocity.distance(expected) < 1e-4, "{row}: {output:?}, not {expected}");
        constrained += usize::from(expected != own.velocity);
    }
    assert!(constrained > 100, "{constrained}");
}

/// Two agents that each obey their ORCA constraint do not touch within the horizon. The constraint is also
/// tight: two agents on the edges of their constraints just graze.
#[test]
fn velocities_on_the_edge_of_their_constraints_just_miss() {
    let random = &mut Random::keyed(0, [4]);
    for _ in 0..5000 {
        let [a, b] = [0, 1].map(|id| Disc {
            position: random.in_box(Vec2::ZERO, Vec2::splat(4.0)),
            velocity: random.direction() * random.between(0.0, 2.0),
            radius: random.between(0.1, 0.6),
            gives_way: true,
            id,
        });
        let radii = a.radius + b.radius;
        if a.position.distance(b.position) < radii * 1.01 {
            continue;
        }
        let on_edge = |own: &Disc, other: &Disc| {
            let plane = reference::orca(&SETTINGS, own, other);
            own.velocity + plane.normal * plane.violation(own.velocity)
        };
        let travel = (on_edge(&a, &b) - on_edge(&b, &a)) * SETTINGS.horizon;
        let closest = distance_to_segment(b.position - a.position, [Vec2::ZERO, travel]);
        assert!((closest - f64::from(radii)).abs() < 1e-3, "{a:?} {b:?}: {closest}");
    }
}
