//! Equal inputs give equal bits, on any threads, schedule and instruction set.

use throng::*;
use throng_scenes::{Size, built_in};

/// The hash after each tenth step, with agents despawned, spawned and ordered on the way.
fn hashes(
    scene: &str,
    size: Size,
    steps: u64,
    seed: u64,
    settings: Settings,
    drop_scratch: bool,
) -> Vec<u64> {
    let mut simulation = built_in(scene).unwrap().start(size, seed, settings).unwrap();
    let (mut hashes, mut ids) = (Vec::new(), Vec::new());
    for step in 1..=steps {
        simulation.step().unwrap();
        if step % 10 == 0 {
            simulation.read_ids(&mut ids);
            let gone = simulation.agent(ids[3]).unwrap();
            simulation.despawn(ids[3]).unwrap();
            simulation.move_to(ids[ids.len() / 2], gone.position).unwrap();
            if step % 20 == 0 {
                simulation.spawn(gone.crowd, Agent::at(gone.position).radius(0.2)).unwrap();
            }
            hashes.push(simulation.state_hash());
        }
        if drop_scratch {
            simulation.release_scratch();
        }
    }
    hashes
}

fn check(scene: &str, agents: usize, density: Option<f32>, steps: u64) {
    let size = Size { agents: Some(agents), density };
    let run = |settings| hashes(scene, size, steps, 1, settings, false);
    let one = || Settings::default().threads(1);
    let expected = run(one());
    let threads = [2, 7].map(|threads| Settings::default().threads(threads));
    let schedules = [Schedule::Serial, Schedule::Reversed]
        .map(|schedule| Settings::default().schedule(schedule));
    for settings in threads
        .into_iter()
        .chain(schedules)
        .chain(Simd::available().into_iter().map(|simd| one().simd(simd)))
    {
        assert_eq!(run(settings.clone()), expected, "{scene}, {settings:?}");
    }
    assert_eq!(hashes(scene, size, steps, 1, one(), true), expected, "{scene}, without scratch");
    assert_ne!(hashes(scene, size, 10, 2, one(), false)[0], expected[0], "{scene}, another seed");
}

#[test]
fn open() {
    check("open", 9000, Some(0.5), 20);
    check("open", 5000, Some(2.0), 100);
}

#[test]
fn city() {
    check("city", 9000, None, 60);
}

#[test]
fn jams() {
    check("circle", 250, None, 450);
    check("doorway", 1000, None, 200);
}

#[test]
fn the_hash_sees_a_change_of_one_bit() {
    let hash = |x: f32| {
        let mut simulation = Simulation::new(Settings::default().threads(1)).unwrap();
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        simulation.spawn(crowd, Agent::at([x, 0.0])).unwrap();
        simulation.state_hash()
    };
    assert_ne!(hash(1.0), hash(1.0_f32.next_up()));
}
