//! Cover and smart objects.

use super::*;

#[test]
fn each_takes_a_point_of_its_own_out_of_the_threats_sight_and_new_walls_give_cover() {
    let map = Map::from_grid(40, 40, 1.0, |column, row| column != 20 || !(14..26).contains(&row))
        .unwrap();
    let mut simulation = Simulation::new(Settings::default().dt(0.1).map(map)).unwrap();
    let nodes = "<ReactiveSequence><TakeCover threat='{threat}' within='15'/><Sleep msec='1e9'/></ReactiveSequence>";
    let crowd = simulation.add_crowd(thinking(nodes).value("threat", [2.0, 20.0])).unwrap();
    let ids =
        simulation.scatter(crowd, Scatter::count(14).area([15.0, 16.0], [18.0, 24.0])).unwrap();
    let hidden_from = |simulation: &Simulation, threat: [f32; 2]| {
        let is_hidden = |agent: &AgentState| {
            agent.status == Status::Arrived
                && simulation.map().unwrap().raycast(agent.position, threat).unwrap().is_some()
        };
        let mut goals: Vec<_> = ids
            .iter()
            .map(|&id| simulation.agent(id).unwrap())
            .filter(is_hidden)
            .map(|agent| agent.goal.unwrap().map(f32::to_bits))
            .collect();
        goals.sort();
        goals.dedup();
        goals.len()
    };
    run(&mut simulation, 400);
    assert_eq!(hidden_from(&simulation, [2.0, 20.0]), 10, "the wall has room for ten");
    ids.iter().for_each(|&id| simulation.set_value(id, "threat", [38.0, 20.0]).unwrap());
    simulation.add_obstacle(Obstacle::new(Outline::rectangle([26.0, 8.0], [27.0, 20.0]))).unwrap();
    run(&mut simulation, 400);
    assert_eq!(hidden_from(&simulation, [38.0, 20.0]), 14);

    let map = simulation.map().unwrap();
    let points = map.cover_points([26.5, 14.0], 3.0).unwrap();
    assert!(
        points.len() >= 8
            && points.iter().all(|point| ((point[0] - 26.5).abs() - 1.1).abs() < 1e-4),
        "{points:?}"
    );
    let [x, y] = map.find_cover([29.0, 12.0], [38.0, 12.0], 10.0, 0.3).unwrap().unwrap();
    assert!((x - 25.4).abs() < 1e-4 && (y - 12.0).abs() < 0.7);
    assert_eq!(map.find_cover([35.0, 35.0], [38.0, 12.0], 4.0, 0.3), Ok(None));
    assert_says(open().add_crowd(thinking("<TakeCover threat='1;1'/>")), "needs a map with ground");
}

fn till(x: f32) -> SmartObject {
    SmartObject::new("till", [[x, 5.0]]).duration(2.0).queue([[x, 6.5], [x, 9.7]])
}

#[test]
fn customers_queue_in_turn_and_a_slot_has_one_user_at_a_time() {
    let mut simulation = walled();
    let tills = [5.0, 10.0].map(|x| simulation.add_object(till(x)).unwrap());
    let crowd = simulation
        .add_crowd(
            thinking(
                "<Sequence><UseObject kind='till'/><MoveTo goal='15;2'/><Despawn/></Sequence>",
            )
            .arrival_radius(0.3),
        )
        .unwrap();
    simulation.scatter(crowd, Scatter::count(30).area([2.0, 12.0], [16.0, 20.0])).unwrap();
    let (mut booked, mut served, mut longest) = ([vec![], vec![]], [vec![], vec![]], 0);
    for _ in 0..1200 {
        for event in events_of(&mut simulation, 1) {
            if let Event::Used { agent, object, .. } = event {
                assert!(
                    distance(&simulation, agent, [5.0 + 5.0 * object.index() as f32, 5.0]) < 0.6
                );
                served[object.index()].push((agent, simulation.tick()));
            }
        }
        for (booked, till) in
            booked.iter_mut().zip(tills.map(|till| simulation.object(till).unwrap()))
        {
            longest = longest.max(till.queue.len());
            for agent in till.users[0].into_iter().chain(till.queue) {
                booked.extend((!booked.contains(&agent)).then_some(agent));
            }
        }
    }
    assert_eq!((simulation.agent_count(), longest), (0, 5));
    for (served, booked) in served.iter().zip(&booked) {
        assert!(
            served.len() >= 12
                && served.iter().map(|entry| &entry.0).eq(booked)
                && served.is_sorted_by(|a, b| a.1 + 20 <= b.1),
            "{served:?}"
        );
    }
}

#[test]
fn a_booking_ends_with_a_halt_its_agent_or_its_object() {
    let mut simulation = walled();
    let object = simulation.add_object(till(5.0).duration(1000.0)).unwrap();
    let nodes = "<Sequence><UseObject kind='till' _while='keen' _onFailure='failed := 1'/><MoveTo goal='15;15'/><Sleep msec='1e9'/></Sequence>";
    let crowd = simulation.add_crowd(thinking(nodes).value("keen", true)).unwrap();
    let ids = simulation
        .spawn_batch(crowd, (0..4).map(|place| Agent::at([7.0, 8.0 + place as f32])))
        .unwrap();
    let line = |simulation: &mut Simulation| {
        run(simulation, 60);
        let state = simulation.object(object).unwrap();
        let line: Vec<_> = state.users[0].into_iter().chain(state.queue).collect();
        assert!(line.iter().zip([5.0, 6.5, 7.3, 8.1]).all(|(&id, y)| distance(
            simulation,
            id,
            [5.0, y]
        ) < 0.3));
        line
    };
    assert_eq!(line(&mut simulation), ids);
    simulation.set_value(ids[1], "keen", false).unwrap();
    simulation.despawn(ids[0]).unwrap();
    assert_eq!(line(&mut simulation), ids[2..]);
    simulation.remove_object(object).unwrap();
    run(&mut simulation, 2);
    assert_eq!(
        [1, 2, 3].map(|index| simulation.number(ids[index], "failed").unwrap()),
        [0.0, 1.0, 1.0]
    );
    assert_eq!(simulation.object(object).unwrap_err().kind(), ErrorKind::StaleId);
    assert_says(simulation.add_object(till(20.5)), "is in a wall");
}

#[test]
fn an_agent_that_is_sent_elsewhere_neither_uses_the_object_nor_is_stopped_by_a_halt() {
    let mut simulation = walled();
    simulation.add_object(till(5.0)).unwrap();
    let ids = [
        "<UseObject kind='till'/>",
        "<Timeout msec='2000'><MoveTo goal='5;35'/></Timeout>",
        "<TakeCover threat='2;25'/>",
    ]
    .map(|action| {
        add(
            &mut simulation,
            thinking(&format!("<RunOnce _onSuccess='done := 1'>{action}</RunOnce>")),
            [12.0, 25.0],
        )
    });
    run(&mut simulation, 10);
    (0..3).for_each(|index| {
        simulation.move_to(ids[index], [5.0 + 2.0 * index as f32, 20.0]).unwrap()
    });
    run(&mut simulation, 200);
    assert!(ids.iter().all(|&id| simulation.number(id, "done") == Ok(0.0)
        && simulation.agent(id).unwrap().status == Status::Arrived));
}
