//! Attributes of one agent, and moves to another crowd.

use super::*;

fn speed(simulation: &Simulation, agent: AgentId) -> f32 {
    distance(simulation.agent(agent).unwrap().velocity, [0.0; 2]) as f32
}

#[test]
fn a_slowed_or_held_agent_goes_on_to_its_goal_on_every_map_with_every_model() {
    for (name, map) in rooms() {
        for crowd in models(Some(&map)) {
            let simulation = &mut start(Some(&map));
            let case = format!("{name}, {crowd:?}");
            let crowd = simulation.add_crowd(crowd).unwrap();
            let agent = simulation
                .spawn(crowd, Agent::at(on_ground(2.0, 5.0)).goal(on_ground(18.0, 5.0)))
                .unwrap();
            simulation.set_attribute(agent, Attribute::Speed(0.5)).unwrap();
            run(simulation, 60);
            assert!((speed(simulation, agent) - 0.5).abs() < 0.02, "{case}");
            simulation.set_attribute(agent, Attribute::Hold(true)).unwrap();
            simulation.set_attribute(agent, Attribute::Speed(2.0)).unwrap();
            let held_at = position(simulation, agent);
            run(simulation, 20);
            assert_eq!(position(simulation, agent), held_at, "{case}");
            simulation.set_attribute(agent, Attribute::Hold(false)).unwrap();
            assert_eq!(simulation.agent(agent).unwrap().status, Status::Moving, "{case}");
            run(simulation, 60);
            assert!((speed(simulation, agent) - 2.0).abs() < 0.05, "{case}");
            run(simulation, 200);
            assert_eq!(simulation.agent(agent).unwrap().status, Status::Arrived, "{case}");
        }
    }
}

/// A crowd whose agents were all given an attribute is the plain reference for a crowd that has that setting.
#[test]
fn attributes_act_as_the_crowds_settings_do() {
    let senses = |crowd: Crowd| crowd.sight(Sight::default()).avoids([0]);
    type Setting = fn(Crowd) -> Crowd;
    let cases: [(Attribute, Setting); 7] = [
        (Attribute::Speed(0.8), |crowd| crowd.speed(0.8)),
        (Attribute::Radius(0.4), |crowd| crowd.radius(0.4)),
        (Attribute::Team(3), |crowd| crowd.team(3)),
        (Attribute::Priority(2), |crowd| crowd.priority(2)),
        (Attribute::AvoidanceLayer(1), |crowd| crowd.avoidance_layer(1)),
        (Attribute::Hold(true), |crowd| crowd.hold(true)),
        (Attribute::SightRange(0.9), |crowd| crowd.sight(Sight::default().range(0.9))),
    ];
    let outcome = |crowd: Crowd, attribute: Option<Attribute>| {
        let simulation = &mut start(None);
        let mut ids = Vec::new();
        for (crowd, side) in [(crowd, 1.0), (senses(Crowd::default()).notices([3]), -1.0)] {
            let crowd = simulation.add_crowd(crowd).unwrap();
            let agent = |at: usize| {
                let [x, y] = [3.0 + (at / 5) as f32, (at % 5) as f32 + 0.1 * side];
                Agent::at([side * x, y]).goal([-side * x, y])
            };
            ids.extend(simulation.spawn_batch(crowd, (0..20).map(agent)).unwrap());
        }
        let changes = ids[..20].iter().flat_map(|&agent| attribute.map(|own| (agent, own)));
        simulation.set_attribute_batch(changes).unwrap();
        run(simulation, 70);
        let states = ids.iter().map(|&agent| simulation.agent(agent).unwrap());
        states.map(|own| (own.position, own.sees)).collect::<Vec<_>>()
    };
    let plain = senses(Crowd::default());
    for (attribute, setting) in cases {
        let expected = outcome(setting(plain.clone()), None);
        assert_eq!(outcome(plain.clone(), Some(attribute)), expected, "{attribute:?}");
        assert_ne!(outcome(plain.clone(), None), expected, "{attribute:?}");
    }
}

#[test]
fn one_agent_hears_smells_and_is_told_by_its_own_attributes() {
    let simulation = &mut start(None);
    simulation.add_influence(Influence::named("musk").area([-20.0; 2], [20.0; 2])).unwrap();
    simulation.add_message_type(MessageType::named("rally")).unwrap();
    let listens =
        tree("<Sequence><WaitForMessage type='rally'/><Script code='told := 1'/></Sequence>");
    let crowd =
        Crowd::default().hearing(Hearing::default()).smell(Smell::of("musk").threshold(1000.0));
    let crowd = simulation.add_crowd(crowd.behaviour(listens)).unwrap();
    let ids =
        simulation.spawn_batch(crowd, [0.5, 1.5, 2.5, 3.5].map(|y| Agent::at([0.5, y]))).unwrap();
    run(simulation, 1);
    let changes =
        [Attribute::HearingThreshold(10.0), Attribute::SmellThreshold(0.001), Attribute::Team(4)];
    simulation.set_attribute_batch(ids.iter().copied().zip(changes)).unwrap();
    // 60 dB at a metre are 20 dB at 100 m.
    simulation.make_sound([100.0, 0.0], 60.0, None).unwrap();
    simulation.stamp("musk", [0.5, 1.5], 5.0).unwrap();
    simulation.publish(&Message::new("rally").teams([4])).unwrap();
    let events = run(simulation, 10);
    assert!(events.is_empty(), "{events:?}");
    let noticed = |agent| {
        let mut memory = Vec::new();
        simulation.read_memory(agent, &mut memory).unwrap();
        (memory.first().map(|known| known.sense), simulation.number(agent, "told").unwrap())
    };
    let expected =
        [(Some(Sense::Hearing), 0.0), (Some(Sense::Smell), 0.0), (None, 1.0), (None, 0.0)];
    assert_eq!(ids.iter().copied().map(noticed).collect::<Vec<_>>(), expected);
}

#[test]
fn a_grown_agent_takes_the_wide_door_and_those_round_a_grown_holder_make_room() {
    let map = Map::from_wkt(
        "POLYGON ((0 0, 20 0, 20 20, 0 20, 0 0), (9 0.8, 11 0.8, 11 16, 9 16, 9 0.8))",
    );
    let simulation = &mut start(Some(&map.unwrap()));
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let agent = simulation.spawn(crowd, Agent::at([2.0, 0.4]).goal([18.0, 2.0])).unwrap();
    run(simulation, 10);
    simulation.set_attribute(agent, Attribute::Radius(1.0)).unwrap();
    run(simulation, 700);
    assert_eq!(simulation.agent(agent).unwrap().status, Status::Arrived);

    let holder =
        simulation.spawn(crowd, Agent::at([4.0, 10.0]).attribute(Attribute::Hold(true))).unwrap();
    simulation.spawn_batch(crowd, [[4.7, 10.0], [3.3, 10.0]].map(Agent::at)).unwrap();
    run(simulation, 100);
    simulation.set_attribute(holder, Attribute::Radius(1.0)).unwrap();
    run(simulation, 60);
    assert!(overlap_now(simulation) < 0.08);
    assert_eq!(position(simulation, holder), [4.0, 10.0]);
}

#[test]
fn a_transfer_keeps_the_id_the_order_components_and_shared_keys() {
    for (name, map) in rooms() {
        let simulation = &mut start(Some(&map));
        let coins = simulation.add_component("coins", 0_u32).unwrap();
        let living = Crowd::default()
            .behaviour(tree("<Script code='health += 0; fear := 1'/>"))
            .value("health", 9.0);
        let dead = Crowd::default().behaviour(tree("<Script code='health += 0; hunger += 0'/>"));
        let dead = dead
            .value("health", 1.0)
            .value("hunger", 7.0)
            .team(2)
            .speed(3.0)
            .radius(0.3)
            .model(Pedestrian::default());
        let [living, dead] = [living, dead].map(|crowd| simulation.add_crowd(crowd).unwrap());
        let walker = |y| Agent::at(on_ground(2.0, y)).goal(on_ground(18.0, y));
        let ids = simulation.spawn_batch(living, [2.0, 5.0, 8.0].map(walker)).unwrap();
        for (&agent, amount) in ids.iter().zip(1..) {
            simulation.set_component(agent, coins, amount).unwrap();
            simulation.set_value(agent, "health", 10.0 * amount as f32).unwrap();
        }
        run(simulation, 20);
        let before = simulation.agent(ids[0]).unwrap();
        simulation.transfer(ids[0], dead).unwrap();
        let after = simulation.agent(ids[0]).unwrap();
        assert_eq!(
            (after.position, after.velocity, after.goal),
            (before.position, before.velocity, before.goal)
        );
        assert_eq!((after.crowd, after.team, after.speed, after.radius), (dead, 2, 3.0, 0.3));
        assert_eq!(simulation.number(ids[0], "hunger").unwrap(), 7.0);
        for (&agent, amount) in ids.iter().zip(1..) {
            assert_eq!(simulation.component(agent, coins).unwrap(), &amount);
            assert_eq!(simulation.number(agent, "health").unwrap(), 10.0 * amount as f32);
        }
        run(simulation, 130);
        let statuses = ids.iter().map(|&agent| simulation.agent(agent).unwrap().status);
        assert_eq!(
            statuses.collect::<Vec<_>>(),
            [Status::Arrived, Status::Moving, Status::Moving],
            "{name}"
        );
    }
}

#[test]
fn a_transfer_ends_the_old_trees_walk_and_leads_to_the_new_crowds_exit() {
    let simulation = &mut start(Some(&rooms()[1].1));
    for (name, x) in [("west", 0.0), ("east", 19.0)] {
        simulation
            .add_exit(Exit::named(name, Outline::rectangle([x, 0.0], [x + 1.0, 10.0])))
            .unwrap();
    }
    let crowds = [
        Crowd::default().behaviour(tree("<MoveTo goal='10;9'/>")),
        Crowd::default().exits(["west"]),
        Crowd::default().exits(["east"]),
    ];
    let [stroller, west, east] = crowds.map(|crowd| simulation.add_crowd(crowd).unwrap());
    let agent = simulation.spawn(stroller, Agent::at([10.0, 1.0])).unwrap();
    run(simulation, 20);
    simulation.transfer(agent, west).unwrap();
    run(simulation, 40);
    assert!(position(simulation, agent)[0] < 8.0);
    simulation.transfer(agent, east).unwrap();
    let events = run(simulation, 300);
    assert!(
        events.iter().any(|event| matches!(event, Event::Exited { exit, .. } if exit.index() == 1))
    );
}

#[test]
fn a_stale_id_or_a_bad_value_changes_nothing() {
    let simulation = &mut start(None);
    let [crowd, other] = [(); 2].map(|()| simulation.add_crowd(Crowd::default()).unwrap());
    let ids = simulation.spawn_batch(crowd, [0.0, 1.0].map(|x| Agent::at([x, 0.0]))).unwrap();
    let (agent, gone) = (ids[0], ids[1]);
    simulation.despawn(gone).unwrap();
    let hash = simulation.state_hash();
    for (attribute, cause) in [
        (Attribute::Speed(f32::NAN), "speed is NaN"),
        (Attribute::Radius(0.0), "radius is 0"),
        (Attribute::Team(32), "team is 32"),
        (Attribute::Priority(8), "priority is 8"),
        (Attribute::AvoidanceLayer(32), "avoidance_layer is 32"),
        (Attribute::SightRange(5.0), "has no `sight`"),
    ] {
        let error = simulation
            .set_attribute_batch([(agent, Attribute::Team(1)), (agent, attribute)])
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(simulation.spawn(crowd, Agent::at([5.0, 0.0]).attribute(attribute)).is_err());
    }
    for impulse in [
        Impulse::new([f32::NAN, 0.0]),
        Impulse::new([1e4, 0.0]),
        Impulse::new([1.0, 0.0]).braking(0.0),
    ] {
        assert!(
            simulation
                .apply_impulse_batch([(agent, Impulse::new([1.0, 0.0])), (agent, impulse)])
                .is_err()
        );
    }
    for error in [
        simulation.set_attribute_batch([agent, gone].map(|own| (own, Attribute::Hold(true)))),
        simulation.apply_impulse_batch([agent, gone].map(|own| (own, [1.0, 0.0]))),
        simulation.transfer_batch(&[agent, gone], other),
    ] {
        assert_eq!(error.unwrap_err().kind(), ErrorKind::StaleId);
    }
    assert_eq!(simulation.state_hash(), hash);
}

#[test]
fn systems_and_remotes_change_agents_too() {
    let simulation = &mut start(None);
    let [crowd, other] =
        [0, 5].map(|team| simulation.add_crowd(Crowd::default().team(team)).unwrap());
    let ids = simulation.spawn_batch(crowd, [0.0, 9.0].map(|y| Agent::at([0.0, y]))).unwrap();
    let (first, second, remote) = (ids[0], ids[1], simulation.remote());
    let system = move |chunk: &mut Chunk<'_>| {
        if chunk.tick() == 0 {
            chunk.transfer(first, other);
            chunk.set_attribute(first, Attribute::Priority(3));
            chunk.apply_impulse(first, [2.0, 0.0]);
        }
        Ok(())
    };
    simulation.add_system(System::named("change").crowd(crowd), system).unwrap();
    run(simulation, 1);
    remote.transfer(second, other).unwrap();
    remote.set_attribute(second, Attribute::Priority(3)).unwrap();
    remote.apply_impulse(second, [2.0, 0.0]).unwrap();
    assert!(run(simulation, 10).is_empty());
    for state in ids.iter().map(|&agent| simulation.agent(agent).unwrap()) {
        assert_eq!((state.team, state.priority), (5, 3));
        assert!((state.position[0] - 0.2).abs() < 1e-3, "{state:?}");
    }
}

#[test]
fn a_slow_that_is_worked_out_during_a_hold_is_right_after_it() {
    let (simulation, mut speeds) = (&mut start(None), Vec::new());
    let crowd = simulation.add_crowd(Crowd::default().speed(2.0)).unwrap();
    let agent = simulation.spawn(crowd, Agent::at([0.0, 0.0])).unwrap();
    simulation.set_attribute(agent, Attribute::Hold(true)).unwrap();
    let slowed = 0.5 * simulation.agent(agent).unwrap().speed;
    simulation.set_attribute(agent, Attribute::Speed(slowed)).unwrap();
    for hold in [true, false] {
        simulation.set_attribute(agent, Attribute::Hold(hold)).unwrap();
        simulation.read_speeds(&mut speeds);
        assert_eq!(speeds, [1.0]);
    }
}
