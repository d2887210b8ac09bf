//! A run goes on from a snapshot, a save or a recording as if nothing had happened.

use std::fs;

use throng::*;
use throng_scenes::{BUILT_IN, Size, built_in};

pub fn blank() -> Simulation {
    Simulation::new(Settings::default().threads(1)).unwrap()
}

pub fn start(scene: &str, agents: usize) -> Simulation {
    let size = Size { agents: Some(agents), density: None };
    built_in(scene).unwrap().start(size, 1, Settings::default().threads(1)).unwrap()
}

pub fn hash_after(simulation: &mut Simulation, steps: u64) -> u64 {
    (0..steps).for_each(|_| _ = simulation.step().unwrap());
    simulation.state_hash()
}

fn ids(simulation: &Simulation) -> Vec<AgentId> {
    let mut ids = Vec::new();
    simulation.read_ids(&mut ids);
    ids
}

#[test]
fn every_built_in_scene_resumes_and_rolls_back_and_needs_no_scratch() {
    let folder = tempfile::tempdir().unwrap();
    for scene in &BUILT_IN {
        let (name, file) = (scene.name, folder.path().join("a.save"));
        let (mut whole, mut resumed, mut lean) = (start(name, 600), blank(), start(name, 600));
        hash_after(&mut whole, 100);
        whole.save(&file).unwrap();
        let (snapshot, expected) = (whole.snapshot().unwrap(), hash_after(&mut whole, 100));
        resumed.load(&file).unwrap();
        assert_eq!(hash_after(&mut resumed, 100), expected, "{name}, resumed");
        whole.restore(&snapshot).unwrap();
        assert_eq!(hash_after(&mut whole, 100), expected, "{name}, rolled back");
        for _ in 0..200 {
            lean.step().unwrap();
            lean.release_scratch();
        }
        assert_eq!(lean.state_hash(), expected, "{name}, without scratch");
    }
}

#[test]
#[ignore = "it takes 5,000 agents through 8,000 steps"]
fn study_a_door_and_pending_searches_desync_no_threads_and_no_save() {
    let run = |threads: usize, is_saved: bool| {
        let is_open = |column: usize, row: usize| {
            (column % 12 > 2 || row % 9 > 2) && (column != 77 || row % 40 < 8)
        };
        let settings = Settings::default()
            .threads(threads)
            .path_budget(5000)
            .map(Map::from_grid(160, 160, 1.0, is_open).unwrap());
        let mut simulation = Simulation::new(settings).unwrap();
        let door = simulation
            .add_obstacle(Obstacle::new(Outline::rectangle([77.0, 80.0], [78.0, 88.0])))
            .unwrap();
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        simulation.scatter(crowd, Scatter::count(5000).random_goals()).unwrap();
        let step = |tick: u64| {
            if tick.is_multiple_of(50) {
                simulation.set_open(door, tick.is_multiple_of(100)).unwrap();
            }
            if is_saved && tick == 777 {
                assert!(simulation.report().pending_paths > 0);
                let bytes = simulation.snapshot().unwrap().to_bytes().unwrap();
                simulation = blank();
                simulation.load_bytes(&bytes).unwrap();
            }
            hash_after(&mut simulation, 1)
        };
        (0..2000).map(step).collect::<Vec<_>>()
    };
    let expected = run(1, false);
    for (threads, is_saved) in [(2, false), (8, false), (2, true)] {
        let differing = run(threads, is_saved).iter().zip(&expected).position(|(a, b)| a != b);
        assert_eq!(differing, None, "{threads} threads, {is_saved}");
    }
}

#[test]
fn a_damaged_short_or_newer_file_is_refused_and_changes_nothing() {
    let (bytes, mut simulation) =
        (start("hunt", 20).snapshot().unwrap().to_bytes().unwrap(), start("open", 10));
    let before = simulation.state_hash();
    let mut refuses = |bytes: &[u8], cause: &str| {
        let error = simulation.load_bytes(bytes).unwrap_err().to_string();
        assert!(error.contains(cause) && simulation.state_hash() == before, "{error}");
    };
    for at in (12..bytes.len()).step_by(bytes.len() / 200).chain([bytes.len() - 1]) {
        refuses(&bytes[..at], "damaged or cut short");
        refuses(
            &[&bytes[..at], &[bytes[at] ^ 4], &bytes[at + 1..]].concat(),
            "damaged or cut short",
        );
    }
    refuses(&[&bytes[..], b"\n"].concat(), "damaged");
    refuses(&[&bytes[..8], &[3], &bytes[9..]].concat(), "format version 3");
    refuses(b"", "not a save");
    refuses(b"THRONGRC", "this is a recording");
}

#[test]
fn saving_replaces_a_file_whole_and_leaves_no_draft() {
    let (folder, simulation) = (tempfile::tempdir().unwrap(), start("open", 10));
    let file = folder.path().join("é 1.save");
    fs::write(&file, "old").unwrap();
    // Writing in place would show through a second name of the old file.
    fs::hard_link(&file, folder.path().join("old")).unwrap();
    simulation.save(&file).unwrap();
    assert_eq!(fs::read(folder.path().join("old")).unwrap(), b"old");
    assert_eq!(simulation.save(folder.path().join("no/such")).unwrap_err().kind(), ErrorKind::Io);
    assert!(simulation.save(folder.path()).is_err() && blank().load(&file).is_ok());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_tree_that_is_nested_to_the_limit_is_saved() {
    let xml = format!(
        "<root><BehaviorTree>{}<Wander/>{}</BehaviorTree></root>",
        "<Inverter>".repeat(190),
        "</Inverter>".repeat(190)
    );
    let (mut first, mut second) = (blank(), blank());
    let crowd =
        first.add_crowd(Crowd::default().behaviour(Behaviour::from_xml(&xml).unwrap())).unwrap();
    first.scatter(crowd, Scatter::count(3)).unwrap();
    second.load_bytes(&first.snapshot().unwrap().to_bytes().unwrap()).unwrap();
    assert_eq!(hash_after(&mut first, 30), hash_after(&mut second, 30));
}

#[test]
fn a_recording_replays_every_kind_of_call_and_names_the_first_tick_that_differs() {
    let host = |mut simulation: Simulation, faulty_from: u64| {
        let age = simulation.add_component("age", 0_u32).unwrap();
        let count = move |chunk: &mut Chunk<'_>| {
            chunk.column(age)?[0] += 1 + u32::from(chunk.tick() >= faulty_from);
            Ok(())
        };
        simulation.add_system(System::named("ageing"), count).unwrap();
        (simulation, age)
    };
    let (mut simulation, age) = host(start("city", 300), u64::MAX);
    hash_after(&mut simulation, 5);
    simulation.start_recording();
    let remote = simulation.remote();
    for step in 0..40 {
        let ids = ids(&simulation);
        let [first, second] = [ids[step], ids[step + 50]];
        let [a, b] = [first, second].map(|id| simulation.agent(id).unwrap());
        let done = match step % 20 {
            1 => simulation.spawn(a.crowd, Agent::at(b.position)).map(drop),
            2 => simulation.despawn(first),
            3 => simulation.move_to(first, b.position),
            4 => simulation.move_to_batch([(first, b.position), (second, a.position)]),
            5 => simulation.teleport(first, b.position),
            6 => simulation.move_at(first, [1.0, 0.0]),
            7 => simulation.write_positions([(first, [a.position[0] + 0.1, a.position[1]])]),
            8 => simulation.write_velocities([(first, [0.3, 0.3])]),
            9 => simulation.set_component(first, age, 77),
            10 => simulation.set_value(first, "alarm", 3.0),
            11 => simulation.stamp("alarm", a.position, 50.0),
            12 => simulation
                .add_obstacle(Obstacle::new(Outline::rectangle(
                    a.position,
                    a.position.map(|part| part + 1.0),
                )))
                .map(drop),
            13 => remote.move_to(first, b.position).and(remote.despawn(second)),
            14 => simulation.scatter(a.crowd, Scatter::count(3)).map(drop),
            15 => simulation.set_routing(first, Search::Dijkstra),
            16 => simulation.stop(first),
            17 if step < 20 => simulation
                .add_crowd(Crowd::default())
                .and_then(|crowd| simulation.scatter(crowd, Scatter::count(5)))
                .map(drop),
            18 => simulation.follow_batch([first, second], ids[step + 100], 0.5),
            _ => Ok(()),
        };
        done.unwrap();
        simulation.step().unwrap();
    }
    let (bytes, save) = (
        simulation.finish_recording().unwrap().to_bytes().unwrap(),
        simulation.snapshot().unwrap().to_bytes().unwrap(),
    );
    assert!(bytes.len() < 5 * save.len() / 2, "only the start and the new crowd take a save");
    let (recording, mut again) =
        (Recording::from_bytes(&bytes).unwrap(), host(blank(), u64::MAX).0);
    assert_eq!((again.replay(&recording), again.state_hash()), (Ok(None), simulation.state_hash()));
    let divergence = host(blank(), 30).0.replay(&recording).unwrap().unwrap();
    assert!(
        divergence.tick == 31 && divergence.recorded != Some(divergence.replayed),
        "{divergence:?}"
    );
    assert!(blank().replay(&recording).unwrap_err().to_string().contains("component `age`"));
}

#[test]
fn a_subscription_comes_back_with_its_agent_but_is_not_left_to_a_stranger() {
    let mut simulation = start("open", 2);
    simulation.add_message_type(MessageType::named("ping")).unwrap();
    let (old, alive) = (ids(&simulation)[0], simulation.snapshot().unwrap());
    let (crowd, (sender, calls)) =
        (simulation.agent(old).unwrap().crowd, std::sync::mpsc::channel());
    let young = simulation.spawn(crowd, Agent::at([50.0, 50.0])).unwrap();
    let subscriptions = [old, young].map(|agent| {
        let sender = sender.clone();
        simulation.subscribe_agent(agent, "ping", move |_| sender.send(agent).unwrap()).unwrap()
    });
    simulation.despawn(old).unwrap();
    hash_after(&mut simulation, 1);
    simulation.restore(&simulation.snapshot().unwrap()).unwrap();
    assert_eq!(subscriptions.each_ref().map(Subscription::is_active), [false, true]);

    simulation.restore(&alive).unwrap();
    assert_eq!(simulation.spawn(crowd, Agent::at([60.0, 60.0])), Ok(young));
    simulation.restore(&simulation.snapshot().unwrap()).unwrap();
    simulation.publish_now(&Message::new("ping")).unwrap();
    assert_eq!(calls.try_iter().collect::<Vec<_>>(), [old]);
}

#[test]
fn texts_that_nothing_holds_are_forgotten_and_no_others() {
    let xml = "<root><BehaviorTree><Script code=\"mood := 'spelt'; name := name; last := last\"/></BehaviorTree></root>";
    let crowd = Crowd::default().behaviour(Behaviour::from_xml(xml).unwrap());
    let mut simulation = blank();
    simulation
        .add_message_type(MessageType::named("say").argument("line", ValueKind::Text))
        .unwrap();
    let crowds = [(); 2].map(|()| {
        simulation.add_crowd(crowd.clone().value("name", "initial").value("last", "")).unwrap()
    });
    let agent = simulation.spawn(crowds[0], Agent::at([0.0, 0.0])).unwrap();
    simulation.set_value(agent, "name", "early").unwrap();
    let early = simulation.snapshot().unwrap();
    simulation.set_value(agent, "name", "held").unwrap();
    simulation.publish(&Message::new("say").with("line", "delayed").after(1.5)).unwrap();
    let (sender, heard) = std::sync::mpsc::channel();
    let hear = move |messages: &[Message]| sender.send(messages[0].get("line").cloned()).unwrap();
    let _subscription = simulation.subscribe("say", hear).unwrap();
    for step in 0..50 {
        (0..1000).for_each(|line| {
            simulation.set_value(agent, "last", format!("{step} {line}")).unwrap()
        });
        simulation.step().unwrap();
    }
    assert!(simulation.snapshot().unwrap().to_bytes().unwrap().len() < 120_000);
    let late = simulation.spawn(crowds[1], Agent::at([5.0, 0.0])).unwrap();
    hash_after(&mut simulation, 30);
    assert_eq!(heard.try_recv(), Ok(Some("delayed".into())));
    for (agent, key, text) in [
        (agent, "name", "held"),
        (agent, "last", "49 999"),
        (late, "name", "initial"),
        (late, "mood", "spelt"),
    ] {
        assert_eq!(simulation.value(agent, key), Ok(Some(text.into())));
    }
    simulation.restore(&early).unwrap();
    assert_eq!(simulation.value(agent, "name"), Ok(Some("early".into())));
}
