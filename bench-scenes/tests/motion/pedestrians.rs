//! The `pedestrian` model beside measured people, and the RiMEA tests, from the manual's scene files.

use std::collections::HashMap;

use throng_scenes::measured::{GATE_FLOW, ONE_WAY, TWO_WAY};

use super::*;

fn scene(name: &str) -> Scene {
    Scene::load(format!("{}/../docs/examples/pedestrians/{name}.toml", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn start(name: &str, seed: u64, dt: f32) -> Run {
    let scene = scene(name);
    Run::of(scene.start(scene.settings().seed(seed).dt(dt).threads(1)).unwrap())
}

/// The mean density and speed between x 70 and 130 of each lane that is `pitch` wide, from 15 s on. As
/// in the experiments, a speed is the distance between two places 0.6 s apart.
fn measure(run: &mut Run, (width, pitch): (f64, f32), until: f32) -> Vec<(f64, f64)> {
    let places = |run: &Run| {
        let mut ids = Vec::new();
        run.simulation.read_ids(&mut ids);
        ids.into_iter().zip(run.positions()).collect::<HashMap<_, _>>()
    };
    run.wait(15.0);
    let (mut lanes, mut samples) = (Vec::new(), 0.0);
    while run.seconds() < until {
        let before = places(run);
        run.wait(0.6);
        for (agent, now) in
            places(run).into_iter().filter(|(_, now)| (70.0..130.0).contains(&now[0]))
        {
            let lane = (now[1] / pitch) as usize;
            lanes.resize(lanes.len().max(lane + 1), (0.0, 0.0));
            lanes[lane] =
                (lanes[lane].0 + 1.0, lanes[lane].1 + distance(before[&agent], now) / 0.6);
        }
        samples += 1.0;
    }
    lanes
        .into_iter()
        .map(|(count, speeds)| (count / samples / (60.0 * width), speeds / count))
        .collect()
}

#[test]
fn corridor_speeds_are_within_15_cm_per_second_of_the_measured_ones() {
    for (seed, dt) in [(11, 0.1), (12, 1.0 / 30.0)] {
        let one_way = measure(&mut start("corridors", seed, dt), (1.8, 3.0), 35.0);
        let two_way = measure(&mut start("counterflow", seed, dt), (4.0, 5.0), 45.0);
        println!("{one_way:.2?} {two_way:.2?}");
        assert_eq!(one_way.len(), ONE_WAY.len());
        for (found, measured) in
            one_way.into_iter().chain(two_way).zip(ONE_WAY.into_iter().chain([TWO_WAY]))
        {
            assert!(
                (found.0 - measured.0).abs() < 0.2 && (found.1 - measured.1).abs() < 0.15,
                "{found:?} for {measured:?}"
            );
        }
    }
}

#[test]
fn the_flow_through_the_gate_is_within_a_fifth_of_the_measured_one() {
    for (seed, dt) in [(11, 0.1), (12, 0.1), (13, 0.05), (14, 1.0 / 30.0)] {
        let mut run = start("bottleneck", seed, dt);
        let mut past = |count: usize| {
            while run.arrivals()
                + run.positions().iter().filter(|position| position[1] < 0.0).count()
                < count
            {
                run.step();
                assert!(run.seconds() < 120.0);
            }
            run.seconds()
        };
        let [first, last] = [1, 75].map(&mut past);
        println!("{}", 74.0 / (last - first));
        assert!((74.0 / (last - first) / GATE_FLOW - 1.0).abs() < 0.2 && run.overlap < 0.1);
    }
}

#[test]
fn rimea_1_and_6_walk_a_corridor_and_a_corner() {
    assert!((26.0..34.0).contains(&start("rimea-1", 1, 0.1).finish(1, 40.0)));
    start("rimea-6", 1, 0.1).finish(20, 40.0);
}

#[test]
fn rimea_9_takes_about_twice_as_long_with_half_the_doors() {
    let ratio = start("rimea-9-two", 1, 0.1).finish(1000, 400.0)
        / start("rimea-9-four", 1, 0.1).finish(1000, 200.0);
    assert!((1.7..2.2).contains(&ratio), "{ratio}");
}

#[test]
#[ignore = "it walks 215,000 people for 70 s"]
fn study_rimea_4_speed_falls_as_density_rises() {
    let scene = scene("rimea-4");
    let mut simulation = scene.start(scene.settings().seed(1)).unwrap();
    (0..700).for_each(|_| _ = simulation.step().unwrap());
    let readings: Vec<_> = simulation.readings().collect();
    println!("{readings:#.2?}");
    assert!(
        readings
            .iter()
            .all(|reading| (reading.density / reading.name.parse::<f64>().unwrap() - 1.0).abs()
                < 0.1)
    );
    assert!(readings.len() == 7 && readings.windows(2).all(|pair| pair[1].speed < pair[0].speed));
}
