//! Far from the origin, scenes end as they do near it.

use super::*;

/// The seconds until all of `trips`, moved by `shift`, are over; and the worst overlap.
fn seconds_to_finish(
    map: &Map,
    crowd: Crowd,
    trips: &[[[f32; 2]; 2]],
    shift: f32,
    most: f32,
) -> (f32, f64) {
    let mut run = Run::on(map, crowd);
    trips.iter().for_each(|trip| {
        _ = run.send(trip[0].map(|part| part + shift), trip[1].map(|part| part + shift))
    });
    let (mut overlap, mut positions) = (0.0_f64, Vec::new());
    while run.arrivals() < trips.len() {
        assert!(
            (run.simulation.tick() as f32) < 30.0 * most,
            "{} arrived at {shift} on {:?}",
            run.arrivals(),
            map.cells()
        );
        run.step();
        run.simulation.read_positions(&mut positions);
        overlap = overlap.max(worst_overlap(&positions, &vec![0.5; positions.len()]));
    }
    (run.simulation.tick() as f32 / 30.0, overlap)
}

/// Times a case at the origin, 7 km away and 141 km away.
fn assert_alike_far_off(tolerance: f32, seconds: impl Fn(f32, usize) -> f32) {
    for kind in 0..2 {
        let times = [0.0, 5000.0, 100_000.0].map(|shift| seconds(shift, kind));
        println!("{times:?}");
        assert!(
            times.iter().all(|time| (time / times[0] - 1.0).abs() <= tolerance),
            "{times:?} on map {kind}"
        );
    }
}

#[test]
fn far_from_the_origin_a_swap_a_ring_and_a_pillar_take_as_long() {
    let on_circle = |step: usize, steps: usize, radius: f32| {
        let angle = std::f32::consts::TAU * step as f32 / steps as f32;
        // To what a position can hold at 100 km, so that all start alike.
        [angle.cos(), angle.sin()].map(|part| (128.0 * radius * part).round() / 128.0)
    };
    let open =
        |shift, kind: usize| shifted_maps([-14.0, -14.0, 14.0, 14.0], &[], shift)[kind].clone();
    let seconds = |trips: &[[[f32; 2]; 2]], most, shift, kind| {
        let (seconds, overlap) =
            seconds_to_finish(&open(shift, kind), walkers(), trips, shift, most);
        assert!(overlap < 0.1);
        seconds
    };
    let swap = [[[-5.0, 0.0], [5.0, 0.0]], [[5.0, 0.0], [-5.0, 0.0]]];
    assert_alike_far_off(0.02, |shift, kind| seconds(&swap, 10.0, shift, kind));
    // Eight who meet at one point are a jam; see the next test.
    assert_alike_far_off(0.05, |shift, kind| {
        let ring = |radius: f32| -> Vec<_> {
            (0..8).map(|step| [radius, -radius].map(|radius| on_circle(step, 8, radius))).collect()
        };
        (0..12).map(|at| seconds(&ring(8.0 + 0.25 * at as f32), 30.0, shift, kind)).sum()
    });
    assert_alike_far_off(0.02, |shift, kind| {
        let mut run = Run::on(&open(shift, kind), walkers());
        let pillar =
            Outline::polygon((0..16).map(|step| on_circle(step, 16, 2.0).map(|part| part + shift)));
        run.simulation.add_obstacle(Obstacle::new(pillar)).unwrap();
        let agent = run.send([shift - 6.0, shift], [shift + 6.0, shift]);
        run.trail(agent, 15.0).len() as f32
    });
}

/// A jam is chaotic, so this compares totals over several starts, and more loosely.
#[test]
fn far_from_the_origin_a_crowd_gets_through_a_door_as_fast() {
    let wall = [[9.8, -12.0, 10.0, -0.8], [9.8, 0.8, 10.0, 12.0]];
    assert_alike_far_off(0.05, |shift, kind| {
        let map = &shifted_maps([-12.0, -12.0, 30.0, 12.0], &wall, shift)[kind];
        let time = |start: usize| {
            let place = |index: usize| {
                [
                    (index % 14) as f32 * 1.25 - 9.5 + start as f32 * 0.25,
                    (index / 14) as f32 * 1.25 - 9.0,
                ]
            };
            let trips: Vec<_> = (0..200).map(|index| [place(index), [25.0, 0.0]]).collect();
            let (seconds, overlap) = seconds_to_finish(
                map,
                walkers().leave_on_arrival(true).arrival_radius(4.0),
                &trips,
                shift,
                600.0,
            );
            assert!(overlap < 0.11, "{overlap} at {shift}");
            seconds
        };
        (0..8).map(time).sum()
    });
}

#[test]
fn far_from_the_origin_a_slow_walker_moves_and_tiles_meet() {
    assert_alike_far_off(0.02, |shift, kind| {
        let map = shifted_maps([-4.0, -4.0, 8.0, 8.0], &[], shift)[kind].clone();
        let mut run = Run::with(Settings::default().dt(1.0 / 60.0).map(map), walkers().speed(0.2));
        let agent = run.send([shift; 2], [shift + 3.0, shift + 4.0]);
        run.trail(agent, 25.0).len() as f32
    });
    // Tiles are 16 m wide and counted from the origin, so four meet at the middle of this floor.
    for middle in [0.0, 4992.0, 100_000.0] {
        let [a, b, c, d] = [[-9.0, -9.0], [9.0, -9.0], [9.0, 9.0], [-9.0, 9.0]]
            .map(|[x, y]| [middle + x, middle + y, 0.0]);
        let baked = BakedLevel::bake(
            &Level::from_triangles([[a, b, c], [a, c, d]]).unwrap(),
            &Bake::default(),
        )
        .unwrap();
        assert!(baked.polygon_count() >= 4);
        let mut run = Run::on(&Map::from_baked(&baked).unwrap(), walkers());
        let agent = run.send([middle - 6.0; 2], [middle + 6.0; 2]);
        run.step();
        assert_eq!(run.path(agent).len(), 1);
        let seconds = run.trail(agent, 12.0).len() as f32 / 30.0;
        assert!((seconds / ((12.0 * 2_f32.sqrt() - 0.25) / 1.5) - 1.0).abs() < 0.02, "{seconds}");
    }
}
