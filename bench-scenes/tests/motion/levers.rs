//! What makes a step cheaper changes only what it is meant to: levels of detail, sleeping, and shortcuts.

use throng_scenes::{Size, built_in};

use super::*;

const COUNTER: &str =
    r#"<root BTCPP_format="4"><BehaviorTree><Script code="turns += 1"/></BehaviorTree></root>"#;

fn scene(name: &str, agents: usize, settings: Settings) -> Run {
    let size = Size { agents: Some(agents), density: None };
    Run::of(built_in(name).unwrap().start(size, 1, settings).unwrap())
}

fn step(run: &mut Run, steps: usize) {
    for _ in 0..steps {
        run.simulation.step().unwrap();
        run.events.extend_from_slice(run.simulation.events());
        let positions = run.positions();
        let mut radii = Vec::new();
        run.simulation.read_radii(&mut radii);
        run.overlap = run.overlap.max(worst_overlap(&positions, &radii));
    }
}

fn arrivals(run: &Run) -> usize {
    run.events.iter().filter(|event| matches!(event, Event::Arrived { .. })).count()
}

#[test]
fn only_those_far_from_every_observer_think_less_often() {
    let mut run = Run::new(0.1, &[]);
    let crowd = Crowd::default().hold(true).think_rate(10.0);
    let crowd = crowd.behaviour(Behaviour::from_xml(COUNTER).unwrap()).value("turns", 0.0);
    let agents = run.add(crowd, (0..150).map(|x| Agent::at([x as f32, 0.0])));
    let scout = run.one(Crowd::default(), Agent::at([120.0, 3.0]));
    let turns = |run: &mut Run| {
        let count = |run: &Run, agent| run.simulation.number(agent, "turns").unwrap();
        let before: Vec<_> = agents.iter().map(|&agent| count(run, agent)).collect();
        step(run, 30);
        agents.iter().zip(before).map(|(&agent, old)| count(run, agent) - old).collect::<Vec<_>>()
    };
    let full_for = |is_near: fn(usize) -> bool| -> Vec<f32> {
        (0..150).map(|x| if is_near(x) { 30.0 } else { 6.0 }).collect()
    };
    let detail =
        Detail::default().within(10.5).observer([60.0, 0.0]).observing_agent(scout).think_every(5);
    run.simulation.set_detail(Some(detail)).unwrap();
    assert_eq!(turns(&mut run), full_for(|x| x.abs_diff(60) <= 10 || x.abs_diff(120) <= 10));
    assert_eq!([109, 110].map(|x| run.simulation.is_far(agents[x]).unwrap()), [true, false]);
    run.simulation.despawn(scout).unwrap();
    assert_eq!(turns(&mut run), full_for(|x| x.abs_diff(60) <= 10));
    run.simulation.set_detail(None).unwrap();
    assert_eq!(turns(&mut run), full_for(|_| true));
}

#[test]
fn a_detail_that_takes_in_everybody_changes_nothing() {
    let [plain, wide, narrow] = [None, Some(1000.0), Some(5.0)].map(|within| {
        let mut run = scene("city", 600, Settings::default());
        run.simulation
            .set_detail(within.map(|within| Detail::default().within(within).observer([0.0; 2])))
            .unwrap();
        step(&mut run, 60);
        run.positions()
    });
    assert!(plain == wide && plain != narrow);
}

#[test]
fn far_agents_keep_apart_and_get_through_jams() {
    for (name, agents, steps) in [("doorway", 150, 1200), ("circle", 60, 1200)] {
        for gap in [0.0, 0.6] {
            let mut run = scene(name, agents, Settings::default());
            run.simulation
                .set_detail(Some(Detail::default().within(0.0).neighbour_gap(gap)))
                .unwrap();
            step(&mut run, steps);
            assert!(run.overlap < 0.09, "{name}, {gap}: {}", run.overlap);
            assert_eq!(arrivals(&run), agents, "{name}, {gap}");
        }
    }
}

#[test]
fn a_bad_detail_is_refused_and_the_last_one_stays() {
    let (mut simulation, good) = (Run::new(0.1, &[]).simulation, Detail::default().within(3.0));
    simulation.set_detail(Some(good.clone())).unwrap();
    for (detail, cause) in [
        (Detail::default().within(f32::NAN), "within"),
        (good.clone().think_every(0), "think_every"),
        (good.clone().neighbour_gap(-1.0), "neighbour_gap"),
        (good.clone().observer([f32::INFINITY, 0.0]), "observer"),
        ((0..257).fold(good.clone(), |detail, _| detail.observer([0.0; 2])), "256"),
    ] {
        let error = simulation.set_detail(Some(detail)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(simulation.detail(), Some(&good));
    }
}

#[test]
fn a_scene_file_sets_both_levers() {
    let folder = tempfile::tempdir().unwrap();
    let start = |keys: &str| {
        let file = folder.path().join("scene.toml");
        let crowd = "[[crowd]]\ncount = 3\narea = [[0, 0], [9, 9]]\n";
        std::fs::write(&file, format!("format = 1\n{keys}\n{crowd}")).unwrap();
        let scene = Scene::load(file)?;
        scene.start(scene.settings())
    };
    let keys = "[detail]\nwithin = 8\nobservers = [[1, 2]]\nthink_every = 2\nneighbour_gap = 1\n";
    let (simulation, mut ids) =
        (start(&format!("{keys}observing_agents = [2]")).unwrap(), Vec::new());
    simulation.read_ids(&mut ids);
    let expected =
        Detail::default().within(8.0).observer([1.0, 2.0]).think_every(2).neighbour_gap(1.0);
    assert_eq!(simulation.detail(), Some(&expected.observing_agent(ids[2])));
    let error = start(&format!("{keys}observing_agents = [3]")).unwrap_err().to_string();
    assert!(error.contains("observing_agents is 3") && error.contains(":2"), "{error}");

    assert!(start("[detail]").unwrap_err().to_string().contains("needs `observers`"));
    assert_eq!(start("[detail]\nobservers = []").unwrap().detail(), Some(&Detail::default()));

    let [asleep, awake] = ["", "sleeping = false"].map(|keys| {
        let mut run = Run::of(start(keys).unwrap());
        step(&mut run, 30);
        run.simulation.state_hash()
    });
    assert_ne!(asleep, awake);
}

#[test]
fn a_walker_gets_through_a_crowd_at_rest_whether_or_not_that_sleeps() {
    for sleeping in [false, true] {
        let mut run =
            Run::of(Simulation::new(Settings::default().dt(0.1).sleeping(sleeping)).unwrap());
        let spot = |at: usize| [(at % 12) as f32 * 0.6, (at / 12) as f32 * 0.6];
        run.add(Crowd::default(), (0..144).map(|at| Agent::at(spot(at))));
        step(&mut run, 30);
        run.one(Crowd::default(), Agent::at([-2.0, 3.1]).goal([9.0, 3.4]));
        step(&mut run, 400);
        assert!(arrivals(&run) == 1 && run.overlap < 0.09, "{sleeping}: {}", run.overlap);
    }
}

/// Whole sixteens of a crowd are steered in lanes, and the rest one by one.
#[test]
fn small_crowds_walk_as_one_large_one_does() {
    let agent = |at: usize| {
        let [x, y] = [at % 14, at / 14].map(|step| step as f32 * 1.5);
        Agent::at([x, y]).goal([x + (at % 5) as f32 - 2.2, y + (at % 7) as f32 - 3.3])
    };
    let [whole, in_parts] = [192, 12].map(|size| {
        let mut run = Run::new(0.1, &[]);
        for first in (0..192).step_by(size) {
            run.add(Crowd::default(), (first..first + size).map(agent));
        }
        step(&mut run, 28);
        assert!(arrivals(&run) > 50);
        run.positions()
    });
    assert_eq!(whole, in_parts);
}
