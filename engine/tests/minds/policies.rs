//! Learned policies in crowds, trees, scenes and saves.

use throng::*;

use crate::networks::{Chain, numbers};
use crate::{add, alert, assert_says, distance, events_of, open, run, walled};

fn surroundings() -> Observation {
    Observation::default()
        .frame(Frame::Goal)
        .velocity()
        .goal(10.0)
        .neighbours(3, 4.0, Teams::All)
        .rays(6, 5.0)
}

fn untrained() -> Chain {
    let (random, size) = (&mut fastrand::Rng::with_seed(7), surroundings().size());
    Chain::new(size)
        .then("MatMul", &[(&[size, 9], &numbers(random, size * 9))])
        .then("Tanh", &[])
        .then("MatMul", &[(&[9, 2], &numbers(random, 18))])
}

/// Heads straight for its goal.
fn homing() -> Policy {
    let network =
        Chain::new(3).then("MatMul", &[(&[3, 2], &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0])]).network();
    Policy::new("homing", Observation::default().goal(10.0), network)
}

/// Gives its two keys back, times `gain`.
fn echo(gain: f32) -> Policy {
    Policy::new(
        "echo",
        Observation::default().value("a").value("b"),
        Chain::new(2).then("Mul", &[(&[], &[gain])]).network(),
    )
}

fn with(policy: Policy) -> Simulation {
    let mut simulation = open();
    simulation.add_policy(policy).unwrap();
    simulation
}

/// 500 agents that the untrained network moves.
fn swarm(settings: Settings) -> Simulation {
    let map = walled().map().unwrap().clone();
    let mut simulation = Simulation::new(settings.dt(0.1).map(map)).unwrap();
    simulation.add_policy(Policy::new("net", surroundings(), untrained().network())).unwrap();
    let crowd = simulation.add_crowd(Crowd::default().policy("net")).unwrap();
    simulation.scatter(crowd, Scatter::count(500).random_goals()).unwrap();
    simulation
}

#[test]
fn a_policy_in_the_tick_does_what_a_training_loop_does() {
    let (network, observation, goal) = (untrained().network(), surroundings(), [900.0, 900.0]);
    let [inside, outside] = [true, false].map(|is_inside| {
        let mut simulation = walled();
        simulation.add_policy(Policy::new("net", surroundings(), network.clone())).unwrap();
        let crowd = if is_inside {
            alert("<FollowPolicy policy=\"net\" goal=\"900;900\"/>")
        } else {
            Crowd::default()
        };
        let crowd = simulation.add_crowd(crowd).unwrap();
        let agents = simulation.scatter(crowd, Scatter::count(150)).unwrap();
        let (goals, mut positions) = (vec![goal; agents.len()], Vec::new());
        for _ in 0..30 {
            if !is_inside {
                let actions = network
                    .run(&simulation.observe(&observation, &agents, Some(&goals)).unwrap(), &mut [])
                    .unwrap();
                simulation.act(&observation, &agents, Some(&goals), actions.as_chunks().0).unwrap();
            }
            run(&mut simulation, 1);
        }
        assert!(
            agents.iter().any(|&agent| simulation.agent(agent).unwrap().velocity[0].abs() > 0.5)
        );
        simulation.read_positions(&mut positions);
        positions
    });
    assert_eq!(inside, outside);
}

#[test]
fn threads_instruction_sets_and_saves_change_no_bit() {
    let mut first = swarm(Settings::default().threads(1));
    run(&mut first, 11);
    let save = first.snapshot().unwrap().to_bytes().unwrap();
    run(&mut first, 10);
    for simd in Simd::available() {
        let mut other = swarm(Settings::default().threads(3).simd(simd));
        run(&mut other, 21);
        assert_eq!(other.state_hash(), first.state_hash(), "{simd:?}");
    }
    let mut loaded = open();
    loaded.load_bytes(&save).unwrap();
    run(&mut loaded, 10);
    assert_eq!(loaded.state_hash(), first.state_hash());
}

#[test]
fn a_crowd_with_a_policy_takes_orders_and_arrives() {
    let mut simulation = with(homing());
    let agent = add(&mut simulation, Crowd::default().policy("homing"), [0.0; 2]);
    run(&mut simulation, 5);
    assert_eq!(simulation.agent(agent).unwrap().status, Status::Idle);
    simulation.move_to(agent, [50.0, 0.0]).unwrap();
    run(&mut simulation, 20);
    assert!(distance(&simulation, agent, [2.8, 0.0]) < 0.3);
    simulation.move_to(agent, [3.0, 5.0]).unwrap();
    let arrivals = events_of(&mut simulation, 80)
        .into_iter()
        .filter(|event| matches!(event, Event::Arrived { .. }));
    assert_eq!((arrivals.count(), simulation.agent(agent).unwrap().status), (1, Status::Arrived));
    assert!(distance(&simulation, agent, [3.0, 5.0]) < 0.3);
    simulation.move_to(agent, [50.0, 0.0]).unwrap();
    run(&mut simulation, 5);
    simulation.stop(agent).unwrap();
    run(&mut simulation, 5);
    assert_eq!(simulation.agent(agent).unwrap().velocity, [0.0; 2]);
}

/// A hall of 30 by 20 m with the policy `homing`.
fn hall() -> Simulation {
    let map = Map::from_wkt("POLYGON ((0 0, 30 0, 30 20, 0 20, 0 0))").unwrap();
    let mut simulation = Simulation::new(Settings::default().dt(0.1).threads(1).map(map)).unwrap();
    simulation.add_policy(homing()).unwrap();
    simulation
}

#[test]
fn its_goal_is_there_for_all_to_see_until_the_host_overrules_it() {
    let mut simulation = hall();
    let agent = add(&mut simulation, Crowd::default().policy("homing"), [2.0, 10.0]);
    simulation.move_to(agent, [25.0, 10.0]).unwrap();
    run(&mut simulation, 10);
    assert_eq!(simulation.agent(agent).unwrap().goal, Some([25.0, 10.0]));
    assert!(
        simulation.observe(&Observation::default().goal(5.0), &[agent], None).unwrap()[0] > 0.99
    );
    simulation.move_at(agent, [0.0, 1.0]).unwrap();
    run(&mut simulation, 10);
    assert!(simulation.agent(agent).unwrap().velocity[1] > 0.99);
}

#[test]
fn all_leave_by_an_exit_and_choose_another_when_it_is_shut() {
    let mut simulation = hall();
    let far = simulation
        .add_exit(Exit::named("far", Outline::rectangle([28.0, 8.0], [30.0, 12.0])))
        .unwrap();
    simulation.add_exit(Exit::named("near", Outline::rectangle([0.0, 8.0], [1.0, 12.0]))).unwrap();
    let crowd = simulation.add_crowd(Crowd::default().policy("homing").all_exits()).unwrap();
    simulation.scatter(crowd, Scatter::count(40).area([8.0, 1.0], [13.0, 19.0])).unwrap();
    run(&mut simulation, 10);
    simulation.add_obstacle(Obstacle::new(Outline::rectangle([3.0, -1.0], [4.0, 21.0]))).unwrap();
    let events = events_of(&mut simulation, 600);
    assert_eq!(
        events
            .iter()
            .filter(|event| matches!(event, Event::Exited { exit, .. } if *exit == far))
            .count(),
        40
    );
}

#[test]
fn it_arrives_as_any_agent_does_and_never_through_a_wall() {
    let mut simulation = hall();
    simulation.add_obstacle(Obstacle::new(Outline::rectangle([3.0, 1.0], [3.2, 19.0]))).unwrap();
    let walled_off = add(
        &mut simulation,
        alert("<Sequence><FollowPolicy policy=\"homing\" goal=\"3.6;10\"/><Despawn/></Sequence>"),
        [1.0, 10.0],
    );
    let [lost, easy] =
        [([9.0, 1.0], [-5.0, 1.0]), ([6.0, 19.0], [29.0, 19.0])].map(|(start, goal)| {
            let agent =
                add(&mut simulation, Crowd::default().policy("homing").arrival_radius(10.0), start);
            simulation.move_to(agent, goal).map(|()| agent).unwrap()
        });
    let crowd = simulation.add_crowd(Crowd::default().policy("homing")).unwrap();
    let heap = simulation
        .scatter(crowd, Scatter::count(60).area([6.0, 3.0], [14.0, 15.0]).goal([22.0, 9.0]))
        .unwrap();
    run(&mut simulation, 500);
    let status = |agent| simulation.agent(agent).unwrap().status;
    assert_eq!(
        [walled_off, lost, easy].map(status),
        [Status::Moving, Status::Unreachable, Status::Arrived]
    );
    assert!(distance(&simulation, easy, [29.0, 19.0]) > 9.0);
    assert!(heap.iter().all(|&agent| status(agent) == Status::Arrived));
}

#[test]
fn a_goal_on_another_floor_is_not_reached_from_below() {
    let slab = |z| {
        [
            [[0.0, 0.0, z], [9.0, 0.0, z], [9.0, 9.0, z]],
            [[0.0, 0.0, z], [9.0, 9.0, z], [0.0, 9.0, z]],
        ]
    };
    let level = Level::from_triangles([slab(0.0), slab(4.0)].concat()).unwrap();
    let lift = Link::between(Place::xyz([1.0, 8.0, 0.0]), Place::xyz([2.0, 8.0, 4.0]));
    let map = Map::from_baked(&BakedLevel::bake(&level, &Bake::default()).unwrap())
        .unwrap()
        .with_link(lift)
        .unwrap();
    let mut simulation = Simulation::new(Settings::default().dt(0.1).map(map)).unwrap();
    simulation.add_policy(homing()).unwrap();
    let crowd = simulation.add_crowd(Crowd::default().policy("homing")).unwrap();
    let agents = [0.0, 4.0].map(|z| {
        simulation
            .spawn(crowd, Agent::at(Place::xyz([2.0, 2.0, z])).goal(Place::xyz([6.0, 2.0, 5.0])))
            .unwrap()
    });
    run(&mut simulation, 60);
    assert_eq!(
        agents.map(|agent| simulation.agent(agent).unwrap().status),
        [Status::Moving, Status::Arrived]
    );
    assert!(distance(&simulation, agents[0], [6.0, 2.0]) < 0.5);
    // The observer sees nobody through the ceiling.
    assert_eq!(
        simulation
            .observe(&Observation::default().neighbours(1, 9.0, Teams::All), &agents, None)
            .unwrap(),
        [0.0; 10]
    );
}

#[test]
fn a_policy_drives_one_part_of_a_tree_and_lets_go_when_halted() {
    let mut simulation = with(homing());
    let nodes = r#"<ReactiveSequence><ScriptCondition code="go"/><Sequence>
        <FollowPolicy policy="homing" goal="6;0" reach="0.5"/><Script code="done := 1"/><Sleep msec="99000"/>
        </Sequence></ReactiveSequence>"#;
    let agent = add(&mut simulation, alert(nodes).value("go", 1.0), [0.0; 2]);
    run(&mut simulation, 10);
    simulation.set_value(agent, "go", 0.0).unwrap();
    run(&mut simulation, 30);
    assert!(distance(&simulation, agent, [1.4, 0.0]) < 0.01);
    simulation.set_value(agent, "go", 1.0).unwrap();
    run(&mut simulation, 60);
    assert!((0.3..=0.5).contains(&distance(&simulation, agent, [6.0, 0.0])));
    assert_eq!(simulation.value(agent, "done").unwrap(), Some(1.0.into()));
}

#[test]
fn a_selector_runs_the_child_with_the_greatest_output_and_halts_the_other() {
    let mut simulation = with(echo(2.0));
    let nodes = r#"<Sequence><AskPolicy policy="echo" choice="{best}" outputs="{x}, {y}"/>
        <PolicySelector policy="echo"><MoveTo goal="100;0"/><Sleep msec="99000"/></PolicySelector></Sequence>"#;
    let crowd = simulation.add_crowd(alert(nodes).value("a", 1.0).value("b", 0.0)).unwrap();
    let [first, second] =
        [0.0, 50.0].map(|y| simulation.spawn(crowd, Agent::at([0.0, y])).unwrap());
    simulation.set_value(second, "b", 3.0).unwrap();
    let moves = |simulation: &mut Simulation| {
        run(simulation, 3);
        [first, second].map(|agent| simulation.agent(agent).unwrap().velocity != [0.0; 2])
    };
    assert_eq!(moves(&mut simulation), [true, false]);
    assert_eq!(
        ["best", "x", "y"].map(|key| simulation.value(second, key).unwrap()),
        [1.0, 2.0, 6.0].map(|number| Some(number.into()))
    );
    simulation.set_value(first, "b", 2.0).unwrap();
    simulation.set_value(second, "a", 4.0).unwrap();
    assert_eq!(moves(&mut simulation), [false, true]);
}

#[test]
fn an_output_that_is_not_finite_fails_the_leaf_and_is_reported() {
    let mut simulation = with(echo(1e30));
    let crowd = simulation
        .add_crowd(
            Crowd::default().policy("echo").think_rate(10.0).value("a", 1e20).value("b", 0.0),
        )
        .unwrap();
    let agents = simulation.scatter(crowd, Scatter::count(100)).unwrap();
    simulation.set_value(agents[0], "a", 0.0).unwrap();
    let [Event::PolicyFailed { agent, agents: 99, error, .. }] = &events_of(&mut simulation, 1)[..]
    else {
        panic!("{:?}", simulation.events())
    };
    assert_eq!(
        error.to_string(),
        "the policy `echo`: its network gives a number that is not finite"
    );
    assert_eq!(simulation.agent(*agent).unwrap().velocity, [0.0; 2]);
}

#[test]
fn what_does_not_fit_is_refused() {
    let mut simulation = with(echo(1.0));
    assert_says(simulation.add_policy(echo(1.0)), "that name is taken");
    assert_says(
        simulation.add_policy(Policy::new("odd", surroundings(), Chain::new(2).network())),
        "observes 26 numbers, but its network takes 2",
    );
    simulation
        .add_policy(Policy::new("three", Observation::default().goal(1.0), Chain::new(3).network()))
        .unwrap();
    for (crowd, cause) in [
        (Crowd::default().policy("ecko"), "did you mean `echo`"),
        (Crowd::default().policy("echo"), "nothing writes the key `a`"),
        (Crowd::default().policy("three"), "gives 3 outputs, but a velocity takes 2"),
        (alert("<Stop/>").policy("three"), "a tree or a policy, not both"),
        (
            alert("<AskPolicy policy=\"three\" outputs=\"{a},{b},{c},{d}\"/>"),
            "there are 4 keys to write",
        ),
        (
            alert("<PolicySelector policy=\"three\"><Stop/><Stop/></PolicySelector>"),
            "<PolicySelector>: the policy `three` gives 3 outputs, but there are 2 children",
        ),
    ] {
        assert_says(simulation.add_crowd(crowd), cause);
    }
}

#[test]
fn a_scene_file_gives_what_the_api_does() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("scene.toml");
    let text = r#"[[policy]]
name = "net"
file = "net.onnx"
frame = "goal"
velocity = true
goal = { range = 10 }
neighbours = { count = 3, range = 4 }
rays = { count = 6, range = 5 }
[[crowd]]
count = 80
goal = "random"
policy = "net"
"#;
    std::fs::write(&file, text).unwrap();
    assert_says(Scene::load(&file), "scene.toml:3: ");
    std::fs::write(folder.path().join("net.onnx"), untrained().bytes()).unwrap();
    let scene = Scene::load(&file).unwrap();
    assert!(scene.files().any(|file| file.ends_with("net.onnx")));

    let mut built = Simulation::new(Settings::default()).unwrap();
    built.add_policy(Policy::new("net", surroundings(), untrained().network())).unwrap();
    let crowd = built.add_crowd(Crowd::default().policy("net")).unwrap();
    built.scatter(crowd, Scatter::count(80).random_goals()).unwrap();
    let mut read = scene.start(scene.settings()).unwrap();
    [&mut built, &mut read].into_iter().for_each(|simulation| run(simulation, 30));
    assert_eq!(read.state_hash(), built.state_hash());

    std::fs::write(&file, text.replace("count = 6", "count = 7")).unwrap();
    assert_says(
        Scene::load(&file).unwrap().start(scene.settings()),
        "scene.toml:1: the policy `net` observes 27 numbers",
    );
}
