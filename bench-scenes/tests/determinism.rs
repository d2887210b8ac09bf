//! Equal inputs give equal bits, on any threads, schedule and instruction set.

use throng::*;
use throng_scenes::{Size, built_in};

/// The hash after each tenth step, with agents despawned, spawned and ordered on the way.
fn hashes(scene: &str, size: Size, steps: u64, settings: Settings, drop_scratch: bool) -> Vec<u64> {
    let mut simulation = built_in(scene).unwrap().start(size, 1, settings).unwrap();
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
    let run = |settings| hashes(scene, size, steps, settings, false);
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
    assert_eq!(hashes(scene, size, steps, one(), true), expected, "{scene}, without scratch");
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
fn the_seed_changes_the_crowd() {
    for scene in ["open", "city", "doorway"] {
        let positions = |seed| {
            let (size, mut positions) = (Size { agents: Some(100), density: None }, Vec::new());
            built_in(scene)
                .unwrap()
                .start(size, seed, Settings::default())
                .unwrap()
                .read_positions(&mut positions);
            positions
        };
        assert!(positions(1) == positions(1) && positions(1) != positions(2), "{scene}");
    }
}

#[test]
fn the_hash_sees_each_kind_of_change() {
    let size = Size { agents: Some(100), density: None };
    let mut simulation = built_in("city").unwrap().start(size, 1, Settings::default()).unwrap();
    let mut ids = Vec::new();
    simulation.read_ids(&mut ids);
    let changes: [fn(&mut Simulation, AgentId) -> Result<()>; 7] = [
        |simulation, id| simulation.move_to(id, [1.0, 1.0]),
        |simulation, id| simulation.move_to(id, [1.0_f32.next_up(), 1.0]),
        |simulation, id| simulation.stop(id),
        |simulation, id| simulation.set_number(id, "alarm", 1e-30),
        |simulation, _| simulation.stamp("alarm", [1.0, 1.0], 0.001),
        |simulation, _| simulation.step().map(drop),
        |simulation, id| simulation.despawn(id),
    ];
    let mut seen = vec![simulation.state_hash()];
    for change in changes {
        change(&mut simulation, ids[0]).unwrap();
        assert!(!seen.contains(&simulation.state_hash()), "change {}", seen.len());
        seen.push(simulation.state_hash());
    }
}
