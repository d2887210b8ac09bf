//! A host's own components, systems, threads, physics and drawing.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;

use throng::*;

fn open(settings: Settings, agents: usize) -> (Simulation, Vec<AgentId>) {
    let mut simulation = Simulation::new(settings.dt(0.1)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(agents).random_goals()).unwrap();
    (simulation, ids)
}

fn threads(count: usize) -> Settings {
    Settings::default().threads(count)
}

/// 40 m square, with a wall along x = 20 up to y = 30.
fn walled() -> Settings {
    threads(1)
        .dt(0.1)
        .map(Map::from_grid(40, 40, 1.0, |column, row| column != 20 || row >= 30).unwrap())
}

fn hash_after(simulation: &mut Simulation, steps: usize) -> u64 {
    (0..steps).for_each(|_| _ = simulation.step().unwrap());
    simulation.state_hash()
}

fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn assert_says<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

/// A thread for each task, and the number of those.
#[derive(Default)]
struct Spawner(AtomicUsize);

impl Executor for Spawner {
    fn workers(&self) -> usize {
        3
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        self.0.fetch_add(tasks, Relaxed);
        let all_end_well = thread::scope(|scope| {
            let threads: Vec<_> =
                (0..tasks).rev().map(|index| scope.spawn(move || task(index))).collect();
            threads.into_iter().all(|thread| thread.join().is_ok())
        });
        assert!(all_end_well, "a task has unwound");
    }
}

#[test]
fn components_follow_their_agents_through_spawns_despawns_and_saves() {
    let (mut simulation, mut ids) = open(threads(1), 2100);
    let own = simulation.add_component("own", None::<AgentId>).unwrap();
    let crowds = [CrowdId::from_bits(0), simulation.add_crowd(Crowd::default()).unwrap()];
    ids.iter().for_each(|&id| simulation.set_component(id, own, Some(id)).unwrap());
    for round in 0..3000 {
        simulation.despawn(ids.swap_remove(round * 7919 % ids.len())).unwrap();
        if round % 3 != 0 {
            let id = simulation.spawn(crowds[round % 2], Agent::at([0.0, 0.0])).unwrap();
            assert_eq!(simulation.component(id, own), Ok(&None));
            simulation.set_component(id, own, Some(id)).unwrap();
            ids.push(id);
        }
    }
    let bytes = simulation.snapshot().unwrap().to_bytes().unwrap();
    let mut other = Simulation::new(threads(1)).unwrap();
    assert_says(other.load_bytes(&bytes), "the host's component `own`");
    let (new, own) = (
        other.add_component("new", [7_u8; 3]).unwrap(),
        other.add_component("own", None::<AgentId>).unwrap(),
    );
    other.load_bytes(&bytes).unwrap();
    let mut values = Vec::new();
    other.read_ids(&mut ids);
    other.read_component(own, &mut values).unwrap();
    assert!(ids.len() == 1100 && values.into_iter().eq(ids.iter().copied().map(Some)));
    assert_eq!(other.component(ids[9], new), Ok(&[7; 3]));
    assert_says(simulation.component(ids[0], new), "no such component");
    assert_says(simulation.add_component("own", 0_u8), "own");

    let mut wrong = Simulation::new(threads(1)).unwrap();
    wrong.add_component("own", 0_u16).unwrap();
    assert_says(wrong.load_bytes(&bytes), "another type");
    assert_says(wrong.restore(&simulation.snapshot().unwrap()), "another type");
}

#[test]
fn systems_give_one_hash_on_any_threads_and_on_a_shared_executor_of_the_hosts() {
    let run = |settings: Settings| {
        let (mut simulation, _) = open(settings, 9000);
        let walked = simulation.add_component("walked", 0.0_f32).unwrap();
        let tire = move |chunk: &mut Chunk<'_>| {
            for ((metres, [x, y]), &id) in
                chunk.column(walked)?.iter_mut().zip(chunk.velocities()).zip(chunk.ids())
            {
                *metres += (x * x + y * y).sqrt() * chunk.dt();
                match id.index() % 3 {
                    0 if *metres > 1.0 => chunk.despawn(id),
                    1 if *metres > 1.0 => chunk.move_to(id, [0.0, 0.0]),
                    _ => {}
                }
            }
            Ok(())
        };
        simulation.add_system(System::named("tire"), tire).unwrap();
        let hash = hash_after(&mut simulation, 20);
        assert!(
            (6000..7000).contains(&simulation.agent_count())
                && simulation.report().stages().any(|stage| stage.0 == "tire")
        );
        hash
    };
    let (expected, spawner) = (run(threads(1)), Arc::new(Spawner::default()));
    let lent = || Settings::default().executor(Arc::clone(&spawner));
    thread::scope(|scope| {
        for settings in [threads(3), lent(), lent(), threads(1).schedule(Schedule::Reversed)] {
            scope.spawn(move || assert_eq!(run(settings), expected));
        }
    });
    assert!(spawner.0.load(Relaxed) > 200);
}

#[test]
fn each_phase_sees_its_moment_and_slips_are_reported() {
    let mut simulation = Simulation::new(threads(1).dt(0.1)).unwrap();
    let tree =
        Behaviour::from_xml("<root><BehaviorTree><Script code='n += 1'/></BehaviorTree></root>")
            .unwrap();
    let crowd = simulation
        .add_crowd(Crowd::default().behaviour(tree).value("n", 0.0).think_rate(10.0))
        .unwrap();
    let others = simulation.add_crowd(Crowd::default()).unwrap();
    simulation.spawn(others, Agent::at([9.0, 9.0])).unwrap();
    let (agent, seen) =
        (simulation.spawn(crowd, Agent::at([0.0, 0.0])).unwrap(), Arc::new(Mutex::new(Vec::new())));
    for (name, phase) in [("end", Phase::End), ("start", Phase::Start), ("decide", Phase::Decide)] {
        let seen = Arc::clone(&seen);
        let note = move |chunk: &mut Chunk<'_>| {
            seen.lock().unwrap().push((
                name,
                chunk.value(agent, "n")?,
                chunk.positions()[0][0] > 0.0,
            ));
            chunk.move_at(agent, [1.0, 0.0]);
            chunk.set_value(agent, if phase == Phase::End { "m" } else { "n" }, 10.0);
            if phase == Phase::End { chunk.value(agent, "o").map(drop) } else { Ok(()) }
        };
        simulation.add_system(System::named(name).phase(phase).crowd(crowd), note).unwrap();
    }
    simulation.step().unwrap();
    assert_eq!(
        *seen.lock().unwrap(),
        [
            ("start", Some(0.0.into()), false),
            ("decide", Some(11.0.into()), false),
            ("end", Some(10.0.into()), true)
        ]
    );
    let [Event::Rejected { error: first, .. }, Event::Rejected { error: second, .. }] =
        simulation.events()
    else {
        panic!("{:?}", simulation.events())
    };
    assert!(
        first.to_string().contains("`m`") && second.to_string().contains("the system `end`"),
        "{first}; {second}"
    );
}

#[test]
fn a_panic_in_host_code_is_an_error_and_a_snapshot_gets_over_it() {
    let tree = Behaviour::from_xml("<root><BehaviorTree><Trip/></BehaviorTree></root>").unwrap();
    for (settings, culprit) in
        [threads(1), threads(3), Settings::default().executor(Spawner::default())]
            .iter()
            .flat_map(|settings| [1, 2, 3].map(|culprit| (settings.clone(), culprit)))
    {
        let (mut simulation, armed) =
            (Simulation::new(settings).unwrap(), Arc::new(AtomicUsize::new(0)));
        let [leaf, system, handler] = [1, 2, 3].map(|number| {
            let armed = Arc::clone(&armed);
            move || assert!(armed.load(Relaxed) != number, "culprit {number}")
        });
        simulation.add_leaf(LeafType::action("Trip"), move |_: &mut Batch<'_>| leaf()).unwrap();
        simulation
            .add_system(System::named("trip"), move |_| {
                system();
                Ok(())
            })
            .unwrap();
        simulation.add_message_type(MessageType::named("ping")).unwrap();
        let _subscription = simulation.subscribe("ping", move |_| handler()).unwrap();
        let crowd = simulation.add_crowd(Crowd::default().behaviour(tree.clone())).unwrap();
        simulation.scatter(crowd, Scatter::count(9000).random_goals()).unwrap();
        simulation.publish(&Message::new("ping")).unwrap();
        let (snapshot, expected) = (simulation.snapshot().unwrap(), hash_after(&mut simulation, 3));

        simulation.restore(&snapshot).unwrap();
        armed.store(culprit, Relaxed);
        assert_says(
            simulation.step(),
            &format!("step 1 broke off with a panic (culprit {culprit})"),
        );
        armed.store(0, Relaxed);
        assert_eq!(simulation.step().unwrap_err().kind(), ErrorKind::Panicked);
        assert_says(simulation.snapshot(), "restore");
        simulation.load_bytes(&snapshot.to_bytes().unwrap()).unwrap();
        assert_eq!(hash_after(&mut simulation, 3), expected);
        assert_says(
            Simulation::new(threads(1)).unwrap().load_bytes(&snapshot.to_bytes().unwrap()),
            "the host's leaf `Trip`",
        );
    }
}

#[test]
fn a_host_with_sluggish_physics_owns_the_positions_and_its_agents_arrive_without_collisions() {
    let mut simulation = Simulation::new(walled()).unwrap();
    let crowd = simulation.add_crowd(Crowd::default().arrival_radius(0.5)).unwrap();
    let mut places: Vec<[f32; 2]> =
        (0..12).map(|index| [[14.0, 27.0][index % 2], 10.0 + index as f32]).collect();
    let goals: Vec<_> = places.iter().map(|&[x, y]| [41.0 - x, y]).collect();
    let ids = simulation
        .spawn_batch(
            crowd,
            places.iter().zip(&goals).map(|(&place, &goal)| Agent::at(place).goal(goal)),
        )
        .unwrap();
    let (mut safe, mut work) = (Vec::new(), 0);
    for _ in 0..900 {
        simulation.write_positions(ids.iter().copied().zip(places.iter().copied())).unwrap();
        work += simulation.step().unwrap().paths_answered;
        simulation.read_velocities(&mut safe);
        for (place, velocity) in places.iter_mut().zip(&safe) {
            *place = [0, 1].map(|axis| place[axis] + 0.7 * velocity[axis] * 0.1);
        }
        for (index, &place) in places.iter().enumerate() {
            assert!(
                simulation.map().unwrap().is_walkable(place)
                    && places[..index].iter().all(|&other| distance(place, other) > 0.45)
            );
        }
    }
    assert!(
        places.iter().zip(goals).all(|(&place, goal)| distance(place, goal) < 1.0) && work < 40,
        "{places:?} {work}"
    );

    simulation.teleport(ids[0], [19.0, 5.0]).unwrap();
    simulation.write_positions([(ids[0], [20.5, 5.0])]).unwrap();
    assert!((19.5..20.0).contains(&simulation.agent(ids[0]).unwrap().position[0]));
    let before = simulation.state_hash();
    assert_says(
        simulation.write_positions([(ids[0], [3.0, 3.0]), (ids[1], [f32::NAN, 0.0])]),
        "agent 1",
    );
    assert_says(
        simulation.write_velocities([(ids[0], [1.0, 0.0]), (ids[1], [f32::NAN, 0.0])]),
        "agent 1",
    );
    assert_says(simulation.move_at(ids[0], [f32::INFINITY, 0.0]), "speed");
    assert_eq!(simulation.state_hash(), before);
}

#[test]
fn an_agent_keeps_to_a_velocity_and_its_constraints_are_drawn_on_the_right_side() {
    let mut simulation = Simulation::new(walled()).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let ids =
        simulation.spawn_batch(crowd, [Agent::at([5.0, 5.0]), Agent::at([9.0, 3.1])]).unwrap();
    simulation.move_at_batch([(ids[0], [1.0, 0.0]), (ids[1], [0.0, 0.5])]).unwrap();
    let mut tight = 0;
    for _ in 0..90 {
        let mut lines = Vec::new();
        simulation.draw_constraints(ids[0], &mut lines).unwrap();
        let before = simulation.agent(ids[0]).unwrap().position;
        simulation.step().unwrap();
        let velocity = simulation.agent(ids[0]).unwrap().velocity;
        for Line { from, to, .. } in lines {
            let tip = [0, 1].map(|axis| before[axis] + velocity[axis] - from[axis]);
            let leftward = ((to[0] - from[0]) * tip[1] - (to[1] - from[1]) * tip[0])
                / distance([from[0], from[1]], [to[0], to[1]]);
            assert!(leftward > -1e-3, "{leftward}");
            tight += usize::from(leftward < 1e-3);
        }
    }
    let [first, second] = [0, 1].map(|index| simulation.agent(ids[index]).unwrap());
    assert!(
        tight > 3
            && distance(first.velocity, [1.0, 0.0]) < 1e-3
            && distance(second.velocity, [0.0, 0.5]) < 1e-3
            && first.position[0] > 13.0,
        "{tight} {first:?}"
    );
    simulation.move_at(ids[0], [0.0, 0.0]).unwrap();
    assert_eq!(simulation.agent(ids[0]).unwrap().status, Status::Idle);
}

#[test]
fn maps_paths_and_cones_are_drawn_to_scale() {
    let length = |lines: &[Line], kind| {
        lines
            .iter()
            .filter(|line| line.kind == kind)
            .map(|line| distance([line.from[0], line.from[1]], [line.to[0], line.to[1]]))
            .sum::<f32>()
    };
    let mesh =
        Map::from_wkt("POLYGON ((0 0, 20 0, 20 30, 21 30, 21 0, 40 0, 40 40, 0 40, 0 0))").unwrap();
    for (settings, has_mesh) in [(walled(), false), (walled().map(mesh), true)] {
        let (mut simulation, mut lines) = (Simulation::new(settings).unwrap(), Vec::new());
        simulation
            .add_obstacle(Obstacle::new(Outline::rectangle([2.0, 35.0], [4.0, 37.0])))
            .unwrap();
        let crowd = simulation
            .add_crowd(Crowd::default().sight(Sight::default().range(10.0).angle(90.0)))
            .unwrap();
        let agent = simulation.spawn(crowd, Agent::at([10.0, 20.0]).goal([31.0, 20.0])).unwrap();
        hash_after(&mut simulation, 2);
        simulation.draw_map(&mut lines);
        simulation.draw_agent(agent, &mut lines).unwrap();
        for (kind, metres, within) in [
            (LineKind::Wall, 228.0, 0.01),
            (LineKind::Path, 29.6, 0.6),
            (LineKind::Sight, 35.7, 0.1),
            (LineKind::Body, 1.57, 0.01),
            (LineKind::Velocity, 1.4, 0.01),
        ] {
            assert!(
                (length(&lines, kind) - metres).abs() < within,
                "{kind:?}: {}",
                length(&lines, kind)
            );
        }
        assert_eq!(length(&lines, LineKind::Mesh) > 20.0, has_mesh);
    }
}

#[test]
fn a_system_spawns_teleports_and_opens_doors_and_that_rolls_back() {
    let mut simulation = Simulation::new(walled()).unwrap();
    let door =
        simulation.add_obstacle(Obstacle::new(Outline::rectangle([5.0, 5.0], [6.0, 6.0]))).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let agent = simulation.spawn(crowd, Agent::at([1.5, 1.5])).unwrap();
    let tickets = Arc::new(Mutex::new(Vec::new()));
    let given = Arc::clone(&tickets);
    let meddle = move |chunk: &mut Chunk<'_>| {
        if chunk.tick() > 0 {
            return Err(Error::custom("too late"));
        }
        *given.lock().unwrap() = [2.5, 3.5].map(|x| chunk.spawn(crowd, Agent::at([x, 1.5]))).into();
        chunk.set_open(door, true);
        chunk.teleport(agent, [5.5, 5.5]);
        Ok(())
    };
    simulation.add_system(System::named("meddle"), meddle).unwrap();
    let (snapshot, expected) = (simulation.snapshot().unwrap(), hash_after(&mut simulation, 1));
    let [Event::Spawned { ticket: first, .. }, Event::Spawned { ticket: second, .. }] =
        *simulation.events()
    else {
        panic!("{:?}", simulation.events())
    };
    assert!(first != second && *tickets.lock().unwrap() == [first, second]);
    assert_eq!(simulation.agent(agent).unwrap().position, [5.5, 5.5]);
    simulation.restore(&snapshot).unwrap();
    assert_eq!((hash_after(&mut simulation, 1), simulation.agent_count()), (expected, 3));

    simulation.step().unwrap();
    assert!(
        matches!(simulation.events(), [Event::Rejected { error, .. }] if error.kind() == ErrorKind::Custom)
    );
    assert_says(simulation.remove_system("medle"), "`meddle`");
    simulation.remove_system("meddle").unwrap();
    simulation.step().unwrap();
    assert!(simulation.events().is_empty());
}

#[test]
fn the_order_of_adding_components_changes_no_replay() {
    let host = |names: [&str; 2]| {
        let (mut simulation, ids) = open(threads(1), 3);
        (names.map(|name| simulation.add_component(name, 0_u32).unwrap()), simulation, ids[0])
    };
    let ([health, _], mut first, agent) = host(["health", "mana"]);
    first.start_recording();
    first.step().unwrap();
    first.set_component(agent, health, 7).unwrap();
    first.step().unwrap();
    let ([_, health], mut second, _) = host(["mana", "health"]);
    assert_eq!(second.replay(&first.finish_recording().unwrap()), Ok(None));
    assert_eq!(second.component(agent, health), Ok(&7));
}

/// Counts its ticks, and panics when it is halted.
struct Brittle(Arc<AtomicUsize>);

impl Leaf for Brittle {
    fn tick(&self, batch: &mut Batch<'_>) {
        self.0.fetch_add(1, Relaxed);
        batch.each(|_| Outcome::Running);
    }

    fn halt(&self, _: &mut Batch<'_>) {
        panic!("brittle");
    }
}

fn with_brittle_leaf() -> (Simulation, AgentId, Arc<AtomicUsize>) {
    let (mut simulation, ticks) = (Simulation::new(threads(1).dt(0.1)).unwrap(), Arc::default());
    simulation.add_leaf(LeafType::action("Brittle"), Brittle(Arc::clone(&ticks))).unwrap();
    let tree = Behaviour::from_xml("<root><BehaviorTree><Brittle/></BehaviorTree></root>").unwrap();
    let crowd = simulation.add_crowd(Crowd::default().behaviour(tree).think_rate(10.0)).unwrap();
    let agent = simulation.spawn(crowd, Agent::at([0.0, 0.0])).unwrap();
    (simulation, agent, ticks)
}

#[test]
fn a_panic_in_a_halt_between_steps_leaves_no_half_changed_state_in_use() {
    let (mut simulation, agent, _) = with_brittle_leaf();
    simulation.step().unwrap();
    let snapshot = simulation.snapshot().unwrap();
    let despawn = std::panic::AssertUnwindSafe(|| simulation.despawn(agent));
    assert!(std::panic::catch_unwind(despawn).is_err());
    assert_says(simulation.step(), "as it was halted");
    simulation.restore(&snapshot).unwrap();
    simulation.step().unwrap();
}

#[test]
fn another_simulations_snapshot_runs_this_ones_leaves() {
    let [(first, _, first_ticks), (mut second, _, second_ticks)] =
        [(); 2].map(|()| with_brittle_leaf());
    let snapshot = first.snapshot().unwrap();
    second.restore(&snapshot).unwrap();
    second.step().unwrap();
    assert_eq!([first_ticks.load(Relaxed), second_ticks.load(Relaxed)], [0, 1]);
    assert_says(Simulation::new(threads(1)).unwrap().restore(&snapshot), "`Brittle`");
}

#[test]
fn a_components_id_is_refused_where_it_would_mean_another() {
    let [mut own, mut alike, mut other] =
        [(); 3].map(|()| Simulation::new(Settings::default().threads(1)).unwrap());
    let purse = own.add_component("purse", 1_u32).unwrap();
    assert_eq!(alike.add_component("purse", 2_u32).unwrap(), purse);
    other.add_component("health", 3_u32).unwrap();
    let crowd = other.add_crowd(Crowd::default().team(4)).unwrap();
    let agent = other.spawn(crowd, Agent::at([0.0; 2])).unwrap();
    assert!(
        other.component(agent, purse).is_err() && other.set_component(agent, purse, 9).is_err()
    );
    other.add_system(System::named("spend"), move |chunk| chunk.column(purse).map(drop)).unwrap();
    other.step().unwrap();
    assert!(matches!(other.events(), [Event::Rejected { .. }]));

    assert_eq!(other.crowds().collect::<Vec<_>>(), [crowd]);
    assert_eq!(other.agents_of(crowd).unwrap().collect::<Vec<_>>(), [agent]);
    assert_eq!(other.agent(agent).unwrap().team, 4);
}
