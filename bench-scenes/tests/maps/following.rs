//! Followers reach a moving agent by a path, surround one that stands, and share the way there.

use throng::*;
use throng_scenes::quality::distance;

use super::common::two_floors;
use super::{level, start, yards};

fn position(simulation: &Simulation, agent: AgentId) -> [f32; 2] {
    simulation.agent(agent).unwrap().position
}

fn run(simulation: &mut Simulation, seconds: f32) {
    (0..(seconds / simulation.dt()) as usize).for_each(|_| _ = simulation.step().unwrap());
}

/// A wall from the south side of a yard to 4 m from its north side.
fn divide(simulation: &mut Simulation) {
    simulation.add_obstacle(Obstacle::new(Outline::rectangle([19.0, 0.0], [20.0, 16.0]))).unwrap();
}

#[test]
fn a_follower_of_any_model_goes_round_a_wall_and_keeps_up() {
    let plain = Crowd::default().speed(3.0);
    let models = ["orca", "rvo", "social_force", "pedestrian", "potential_field", "kinematic"];
    let crowds = models.map(|model| plain.clone().model(model.parse::<Model>().unwrap()));
    for (map, crowd) in yards().iter().flat_map(|map| {
        crowds
            .iter()
            .cloned()
            .chain([plain.clone().turn_rate(120.0)])
            .map(move |crowd| (map, crowd))
    }) {
        let case = format!("{crowd:?} on {map:?}");
        let (mut simulation, followers) = start(map, crowd);
        divide(&mut simulation);
        let walkers = simulation.add_crowd(Crowd::default().speed(1.0)).unwrap();
        let target = simulation.spawn(walkers, Agent::at([22.0, 2.0])).unwrap();
        let follower = simulation.spawn(followers, Agent::at([18.0, 2.0])).unwrap();
        simulation.follow(follower, target, 5.0).unwrap();
        simulation.step().unwrap();
        // It is within 5 m already, but behind the wall.
        run(&mut simulation, 1.0);
        assert_eq!(simulation.followed(follower), Ok(Some((target, false))), "{case}");
        run(&mut simulation, 20.0);
        assert_eq!(simulation.followed(follower), Ok(Some((target, true))), "{case}");

        simulation.follow(follower, target, 1.0).unwrap();
        simulation.move_to(target, [3.0, 3.0]).unwrap();
        run(&mut simulation, 8.0);
        for _ in 0..35 {
            run(&mut simulation, 1.0);
            let apart = distance(position(&simulation, follower), position(&simulation, target));
            assert!(apart < 4.5, "{apart} m at tick {}: {case}", simulation.tick());
        }
        assert_eq!(simulation.agent(target).unwrap().status, Status::Arrived, "{case}");
        assert_eq!(simulation.followed(follower), Ok(Some((target, true))), "{case}");
    }
}

#[test]
fn a_target_is_followed_to_another_floor_and_over_open_ground() {
    let floors = Map::from_baked(&level(two_floors())).unwrap();
    let [low, high] = floors.bounds();
    let spot = |height: f32| {
        (0..)
            .filter_map(|seed| floors.random_place(0.5, seed).unwrap())
            .find(|place| (place.height().unwrap() > 2.0) == (height > 2.0))
            .unwrap()
    };
    for (settings, places) in [
        (Settings::default().map(floors.clone()), [spot(0.0), spot(9.0)]),
        (Settings::default(), [low, high].map(Place::from)),
    ] {
        let mut simulation = Simulation::new(settings.dt(0.1)).unwrap();
        let crowd = simulation.add_crowd(Crowd::default().speed(3.0)).unwrap();
        let agents = simulation.spawn_batch(crowd, places.map(Agent::at)).unwrap();
        simulation.follow(agents[0], agents[1], 0.5).unwrap();
        run(&mut simulation, 40.0);
        let [own, other] = [0, 1].map(|at| simulation.agent(agents[at]).unwrap());
        assert!(
            distance(own.position, other.position) <= 1.0
                && (own.height - other.height).abs() < 0.6,
            "{own:?} {other:?}"
        );
        assert_eq!(own.status, Status::Arrived);
    }
}

#[test]
fn attackers_who_come_from_one_side_surround_their_target_and_come_to_rest() {
    for (map, count) in yards().iter().flat_map(|map| [(map, 4), (map, 7), (map, 60)]) {
        let (mut simulation, crowd) = start(map, Crowd::default().speed(2.0));
        let target = simulation.spawn(crowd, Agent::at([30.0, 10.0])).unwrap();
        let attackers = simulation
            .scatter(crowd, Scatter::count(count).area([2.0, 5.0], [10.0, 15.0]))
            .unwrap();
        simulation.follow_batch(attackers.iter().copied(), target, 0.5).unwrap();
        run(&mut simulation, 50.0);
        let [x, y] = position(&simulation, target);
        assert!(distance([x, y], [30.0, 10.0]) < 0.2, "{count} pushed it to {x}, {y}");
        let close = attackers
            .iter()
            .map(|&agent| position(&simulation, agent))
            .filter(|&at| distance(at, [x, y]) <= 1.0);
        let mut bearings: Vec<f32> =
            close.map(|at| libm::atan2f(at[1] - y, at[0] - x).to_degrees()).collect();
        bearings.sort_by(f32::total_cmp);
        assert!(bearings.len() >= count.min(7), "{count}: {bearings:?}");
        bearings.push(bearings[0] + 360.0);
        let widest = bearings.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max);
        assert!(widest < 1.5 * 360.0 / count.min(7) as f32, "{count}: {bearings:?}");

        let before: Vec<_> = attackers.iter().map(|&agent| position(&simulation, agent)).collect();
        run(&mut simulation, 5.0);
        let moved = attackers
            .iter()
            .zip(before)
            .map(|(&agent, before)| distance(position(&simulation, agent), before));
        let mean = moved.sum::<f64>() / count as f64;
        assert!(mean < 0.1, "{count} still move {mean} m in 5 s");
    }
}

#[test]
fn following_ends_with_another_order_or_with_the_target() {
    let (mut simulation, crowd) = start(&yards()[0], Crowd::default());
    let [first, second, target] =
        [2.0, 4.0, 38.0].map(|x| simulation.spawn(crowd, Agent::at([x, 10.0])).unwrap());
    for (agent, reach, cause) in
        [(target, 1.0, "itself"), (first, -1.0, "reach"), (first, f32::NAN, "reach")]
    {
        assert!(
            simulation
                .follow_batch([second, agent], target, reach)
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
        assert_eq!(simulation.followed(second), Ok(None));
    }
    simulation.follow_batch([first, second], target, 1.0).unwrap();
    run(&mut simulation, 1.0);
    simulation.move_to(first, [2.0, 2.0]).unwrap();
    simulation.despawn(target).unwrap();
    run(&mut simulation, 1.0);
    let outcome =
        |agent| (simulation.followed(agent).unwrap(), simulation.agent(agent).unwrap().status);
    assert_eq!([first, second].map(outcome), [(None, Status::Moving), (None, Status::Idle)]);
    assert!(simulation.follow(first, target, 1.0).is_err());
}

#[test]
fn the_leaf_succeeds_within_reach_and_fails_without_a_way_or_a_target() {
    let tree = r#"<root BTCPP_format="4"><BehaviorTree ID="Hunter"><Sequence>
        <Follow who="{prey}" reach="0.5" _onSuccess="outcome := 1" _onFailure="outcome := 2"/><Sleep msec="100000"/>
    </Sequence></BehaviorTree></root>"#;
    for (case, expected) in [("free", 1.0), ("shut off", 2.0), ("gone", 2.0)] {
        let (mut simulation, idle) = start(&yards()[1], Crowd::default());
        divide(&mut simulation);
        let prey = simulation.spawn(idle, Agent::at([30.0, 3.0])).unwrap();
        let hunters = Crowd::default()
            .speed(4.0)
            .behaviour(Behaviour::from_xml(tree).unwrap())
            .value("prey", prey);
        let hunters = simulation.add_crowd(hunters).unwrap();
        let hunter = simulation.spawn(hunters, Agent::at([10.0, 3.0])).unwrap();
        run(&mut simulation, 2.0);
        assert_eq!(simulation.value(hunter, "outcome").unwrap(), Some(Value::from(0.0)), "{case}");
        match case {
            "shut off" => {
                _ = simulation
                    .add_obstacle(Obstacle::new(Outline::rectangle([19.0, 15.0], [20.0, 20.0])))
                    .unwrap()
            }
            "gone" => simulation.despawn(prey).unwrap(),
            _ => {}
        }
        run(&mut simulation, 12.0);
        assert_eq!(
            simulation.value(hunter, "outcome").unwrap(),
            Some(Value::from(expected)),
            "{case}"
        );
    }
}

#[test]
fn a_horde_after_a_runner_shares_a_field_and_keeps_no_backlog() {
    let map =
        Map::from_grid(300, 300, 1.0, |column, row| column % 30 < 10 || row % 30 < 10).unwrap();
    let (mut simulation, crowd) = start(&map, Crowd::default());
    let runners = simulation.add_crowd(Crowd::default().speed(5.0)).unwrap();
    let runner = simulation.spawn(runners, Agent::at([5.0, 5.0]).goal([275.0, 275.0])).unwrap();
    let horde = simulation.scatter(crowd, Scatter::count(4000)).unwrap();
    simulation.follow_batch(horde, runner, 0.5).unwrap();
    run(&mut simulation, 2.0);
    let reports: Vec<_> = (0..200).map(|_| simulation.step().unwrap().clone()).collect();
    // A step's count of those who wait includes the requests that it has just made.
    for steps in reports.windows(4) {
        let answered: usize = steps[1..].iter().map(|report| report.paths_answered).sum();
        assert!(answered >= steps[0].pending_paths && steps[0].flow_fields <= 3, "{steps:?}");
    }
    assert!(reports.iter().any(|report| report.flow_fields > 0));
    // To ask for a path whenever the runner has moved a metre would make it 100 each.
    let each = reports.iter().map(|report| report.paths_answered).sum::<usize>() as f32 / 4000.0;
    assert!(each < 8.0, "{each}");
}

#[test]
fn a_scene_file_has_a_crowd_follow_an_agent() {
    let crowds = "[[crowd]]\ncount = 1\narea = [[20, 0], [21, 1]]\n[[crowd]]\ncount = 3\narea = [[0, 0], [3, 3]]\n";
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("follow.toml");
    let load = |follow: &str| {
        std::fs::write(&file, format!("{crowds}follow = {follow}")).unwrap();
        Scene::load(&file).and_then(|scene| scene.start(scene.settings()))
    };
    let (mut simulation, mut ids) = (load("{ agent = 0, reach = 2 }").unwrap(), Vec::new());
    run(&mut simulation, 25.0);
    simulation.read_ids(&mut ids);
    assert!(ids[1..].iter().all(|&agent| simulation.followed(agent) == Ok(Some((ids[0], true)))));
    for (follow, cause) in [
        ("{ agent = 9 }", "starts with 4"),
        ("{ reach = 1 }", "agent"),
        ("{ agent = 0 }\ndelay = 5", "`delay`"),
        ("{ agent = 0, reach = -1 }", "reach"),
    ] {
        assert!(load(follow).unwrap_err().to_string().contains(cause), "{follow}");
    }
}

#[test]
fn a_follower_keeps_off_ground_that_it_avoids() {
    // The river cuts the yard in two, or leaves a way round in the north.
    for (map, north) in yards().iter().flat_map(|map| [(map, 20.0), (map, 16.0)]) {
        let river = Outline::rectangle([15.0, 0.0], [17.0, north]);
        let map = map.clone().with_area(Area::named("river"), river).unwrap();
        let (mut simulation, walkers) = start(&map, Crowd::default().speed(1.0));
        let shy = simulation
            .add_crowd(Crowd::default().routing(Routing::default().avoid("river")))
            .unwrap();
        let target = simulation.spawn(walkers, Agent::at([8.0, 5.0]).goal([38.0, 5.0])).unwrap();
        let follower = simulation.spawn(shy, Agent::at([5.0, 5.0])).unwrap();
        simulation.follow(follower, target, 1.0).unwrap();
        for _ in 0..600 {
            simulation.step().unwrap();
            let [x, y] = position(&simulation, follower);
            assert!((x - 16.0).abs() > 0.7 || y > north - 0.3, "{x}, {y}");
        }
        assert_eq!(simulation.followed(follower), Ok(Some((target, north < 20.0))));
    }
}

#[test]
fn agents_who_follow_each_other_in_a_ring_meet_and_stay() {
    for count in [2, 3] {
        let (mut simulation, crowd) = start(&yards()[1], Crowd::default());
        let places = [[15.0, 8.0], [25.0, 8.0], [20.0, 15.0]];
        let ids: Vec<_> = places[..count]
            .iter()
            .map(|&at| simulation.spawn(crowd, Agent::at(at)).unwrap())
            .collect();
        (0..count).for_each(|at| simulation.follow(ids[at], ids[(at + 1) % count], 1.0).unwrap());
        run(&mut simulation, 30.0);
        for &agent in &ids {
            assert!(distance(position(&simulation, agent), [20.0, 9.0]) < 3.5, "{count}");
            assert!(simulation.followed(agent).unwrap().unwrap().1);
        }
    }
}
