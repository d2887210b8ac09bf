//! The wall index answers as a pass over every segment would.

mod common;

use common::*;
use throng_systems::math::{IVec2, Random, Vec2};
use throng_systems::spatial::{BitGrid, Walls};

#[test]
fn queries_equal_brute_force() {
    let (mut clear, mut blocked) = (0, 0);
    for seed in 0..40 {
        let random = &mut Random::keyed(seed, [1]);
        let cell_size = [0.25, 1.0, 3.0][random.below(3)];
        let walls =
            Walls::around_grid(&random_grid(random, IVec2::new(70, 50), 30), cell_size, Vec2::ZERO);
        for _ in 0..200 {
            let from = random.in_box(Vec2::ZERO, Vec2::new(70.0, 50.0) * cell_size);
            let to = from + random.direction() * random.between(0.0, 25.0 * cell_size);
            let radius = [0.0, 0.25, 0.9, 2.6][random.below(4)];

            let mut found = Vec::new();
            walls.visit_near(from, radius, |away| found.push(f64::from(away.length())));
            found.sort_by(f64::total_cmp);
            let distances = walls.segments().map(|wall| distance_to_segment(from, wall));
            let mut expected: Vec<f64> =
                distances.filter(|&distance| distance < f64::from(radius)).collect();
            expected.sort_by(f64::total_cmp);
            assert_eq!(found.len(), expected.len(), "seed {seed}, {from}, radius {radius}");
            assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4));

            let in_the_way = |wall: [Vec2; 2]| {
                segments_cross([from, to], wall)
                    || wall
                        .iter()
                        .any(|&end| distance_to_segment(end, [from, to]) < f64::from(radius))
            };
            let expected = !walls.segments().any(in_the_way);
            assert_eq!(
                walls.is_clear(from, to, radius),
                expected,
                "seed {seed}, {from} to {to}, radius {radius}"
            );
            *if expected { &mut clear } else { &mut blocked } += 1;
        }
    }
    assert!(clear > 1000 && blocked > 1000);
}

#[test]
fn nothing_passes_between_corners_that_touch() {
    let walls = Walls::around_grid(
        &BitGrid::from_fn(IVec2::splat(2), |cell| cell.x != cell.y),
        5.0,
        Vec2::ZERO,
    );
    assert!(!walls.is_clear(Vec2::new(2.0, 8.0), Vec2::new(8.0, 2.0), 0.0));
    assert!(walls.is_clear(Vec2::new(2.0, 8.0), Vec2::new(4.0, 6.0), 0.0));
}

/// Sparse walls get wide cells, which are replaced by narrow ones once a cell is full.
#[test]
fn walls_that_pile_up_in_open_country_are_all_found() {
    let random = &mut Random::keyed(1, [2]);
    let segment = |random: &mut Random, side: f32| {
        let start = random.in_box(Vec2::ZERO, Vec2::splat(side));
        [start, start + random.direction() * random.between(0.5, 6.0)]
    };
    let mut all: Vec<_> = (0..30).map(|_| segment(random, 200.0)).collect();
    let mut walls = Walls::new(&all, 2.0);
    for round in 0..80 {
        let added = segment(random, 12.0);
        let id = walls.add(added);
        if round % 4 == 0 {
            walls.remove(id, added)
        } else {
            all.push(added)
        }
        for side in [15.0, 200.0].repeat(10) {
            let [from, to] = segment(random, side);
            let is_clear = !all.iter().any(|&wall| segments_cross([from, to], wall));
            assert_eq!(walls.is_clear(from, to, 0.0), is_clear, "round {round}");
            let has_room = all.iter().all(|&wall| distance_to_segment(from, wall) >= 1.5);
            assert_eq!(walls.has_room(from, 1.5), has_room, "round {round}");
        }
    }
}
