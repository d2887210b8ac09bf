//! Knock-backs, against the motion of bodies that brake evenly and collide without bouncing.

use super::*;

#[test]
fn it_slides_as_far_as_even_braking_gives_and_keeps_its_facing_and_its_order() {
    for map in rooms().into_iter().map(|room| Some(room.1)).chain([None]) {
        for crowd in models(map.as_ref()) {
            let simulation = &mut start(map.as_ref());
            let case = format!("{map:?}, {crowd:?}");
            let crowd = simulation.add_crowd(crowd).unwrap();
            let agent = Agent::at(on_ground(5.0, 2.0)).goal(on_ground(15.0, 2.0)).facing(0.0);
            let agent = simulation.spawn(crowd, agent).unwrap();
            simulation.apply_impulse(agent, [0.0, 4.0]).unwrap();
            simulation.apply_impulse(agent, Impulse::new([0.0, 4.0]).braking(8.0)).unwrap();
            run(simulation, 20);
            let state = simulation.agent(agent).unwrap();
            assert!(
                distance(state.position, [5.0, 2.0 + 8.0 * 8.0 / (2.0 * 8.0)]) < 0.01,
                "{case}: {state:?}"
            );
            assert_eq!((state.facing, state.knockback), ([1.0, 0.0], None), "{case}");
            run(simulation, 300);
            assert_eq!(simulation.agent(agent).unwrap().status, Status::Arrived, "{case}");
        }
    }
}

#[test]
fn it_stops_at_a_wall_at_any_speed_and_slides_along_it() {
    for (name, map) in rooms() {
        for speed in [15.0, 900.0] {
            let simulation = &mut start(Some(&map));
            let crowd = simulation.add_crowd(Crowd::default()).unwrap();
            let ids = simulation
                .spawn_batch(crowd, [1.0, 4.0].map(|y| Agent::at(on_ground(18.0, y))))
                .unwrap();
            simulation
                .apply_impulse_batch([(ids[0], [speed, 0.0]), (ids[1], [15.0, 5.0])])
                .unwrap();
            let events = run(simulation, 40);
            let [[x, y], [_, slid]] = [0, 1].map(|at| position(simulation, ids[at]));
            assert!((19.3..=19.76).contains(&x) && (y - 1.0).abs() < 0.05, "{name}: {x}, {y}");
            assert!(slid > 5.2, "{name}: {slid}");
            let hardest = events.iter().filter_map(|event| match *event {
                Event::Bumped { agent, other: None, speed, .. } if agent == ids[0] => Some(speed),
                _ => None,
            });
            assert!(hardest.sum::<f32>() > 0.85 * speed, "{name}: {events:?}");
            assert_eq!(simulation.agent(ids[0]).unwrap().knockback, None, "{name}");
        }
    }
}

#[test]
fn momentum_is_shared_by_area_but_holders_and_higher_priorities_stand() {
    let knock = |other: Agent| {
        let simulation = &mut start(None);
        let crowd = simulation.add_crowd(Crowd::default().avoids([0])).unwrap();
        let ids = simulation.spawn_batch(crowd, [Agent::at([0.0, 0.0]), other]).unwrap();
        simulation.apply_impulse(ids[0], Impulse::new([10.0, 0.0]).braking(0.01)).unwrap();
        run(simulation, 5);
        [0, 1].map(|at| (simulation.agent(ids[at]).unwrap().velocity[0] * 10.0).round() / 10.0)
    };
    let other = || Agent::at([1.0, 0.0]);
    assert_eq!(knock(other()), [5.0; 2]);
    assert_eq!(knock(other().radius(0.5)), [2.0; 2]);
    assert_eq!(knock(other().speed(0.0)), [5.0; 2]);
    assert_eq!(knock(other().attribute(Attribute::Hold(true))), [0.0; 2]);
    assert_eq!(knock(other().attribute(Attribute::Priority(1))), [0.0; 2]);
    assert_eq!(knock(other().attribute(Attribute::AvoidanceLayer(1))), [10.0, 0.0]);
}

#[test]
fn it_passes_under_those_on_another_floor() {
    let simulation = &mut start(Some(&storeys()));
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let ids = simulation
        .spawn_batch(crowd, [on_ground(5.0, 5.0), Place::xyz([6.0, 5.0, 4.0])].map(Agent::at))
        .unwrap();
    simulation.apply_impulse(ids[0], [10.0, 0.0]).unwrap();
    run(simulation, 30);
    assert!(distance(position(simulation, ids[0]), [10.0, 5.0]) < 0.01);
    assert_eq!(position(simulation, ids[1]), [6.0, 5.0]);
}

#[test]
fn blasts_in_a_dense_crowd_clear_their_centres_and_put_nobody_in_a_wall_or_a_body() {
    let is_open = |column: usize, row: usize| column % 12 > 1 || row % 12 > 1;
    for map in [None, Some(Map::from_grid(48, 48, 0.5, is_open).unwrap())] {
        let simulation = &mut start(map.as_ref());
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        simulation
            .scatter(crowd, Scatter::count(900).area([1.0; 2], [23.0; 2]).random_goals())
            .unwrap();
        let (mut hits, mut random) = (Vec::new(), fastrand::Rng::with_seed(2));
        for _ in 0..8 {
            let centre = [(); 2].map(|()| 3.5 + 6.0 * random.u8(..4) as f32);
            simulation.query(Query::within(centre, 3.0), &mut hits).unwrap();
            let away = |hit: &Hit| {
                let [x, y] = position(simulation, hit.agent);
                (hit.agent, [x - centre[0], y - centre[1]].map(|part| 9.0 * part / hit.distance))
            };
            let impulses: Vec<_> = hits.iter().map(away).collect();
            simulation.apply_impulse_batch(impulses).unwrap();
            for _ in 0..10 {
                // This also checks the walls.
                let walked = walk(simulation, 0.5, 1);
                assert!(walked.overlap < 0.085, "{walked:?}");
            }
            simulation.query(Query::within(centre, 1.0), &mut hits).unwrap();
            assert!(hits.len() <= 1, "{hits:?}");
        }
    }
}

#[test]
fn a_barricade_that_closes_on_a_crowd_puts_nobody_onto_another() {
    for (name, map) in rooms().into_iter().filter(|(_, map)| !map.is_airspace()) {
        let simulation = &mut start(Some(&map));
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        let crush = Scatter::count(160).area([6.0, 1.0], [14.0, 9.0]);
        let crush = if name == "level" { crush.heights(0.0, 0.1) } else { crush };
        simulation.scatter(crowd, crush).unwrap();
        simulation
            .add_obstacle(Obstacle::new(Outline::rectangle([9.5, 2.0], [10.5, 8.0])))
            .unwrap();
        let displaced =
            run(simulation, 1).iter().filter(|own| matches!(own, Event::Displaced { .. })).count();
        assert!(
            displaced > 10 && overlap_now(simulation) < 0.08,
            "{name}: {}",
            overlap_now(simulation)
        );
    }
}
