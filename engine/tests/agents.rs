//! Spawning, ordering and reading agents; and that a refused call names its cause and changes nothing.

use std::time::Duration;

use throng::*;

fn open_ground() -> (Simulation, CrowdId) {
    let mut simulation = Simulation::new(Settings::default().dt(0.1).threads(1)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    (simulation, crowd)
}

fn run(simulation: &mut Simulation, steps: usize) -> Vec<Event> {
    let step = |_| {
        simulation.step().unwrap();
        simulation.events().to_vec()
    };
    (0..steps).flat_map(step).collect()
}

#[test]
fn an_agent_walks_at_its_speed_and_arrives_once() {
    let (mut simulation, crowd) = open_ground();
    let id = simulation.spawn(crowd, Agent::at([0.0, 0.0]).speed(2.0)).unwrap();
    assert_eq!(
        (simulation.agent(id).unwrap().status, simulation.agent(id).unwrap().goal),
        (Status::Idle, None)
    );
    simulation.move_to(id, [10.0, 0.0]).unwrap();
    assert_eq!(run(&mut simulation, 25), []);
    let state = simulation.agent(id).unwrap();
    assert!((state.position[0] - 5.0).abs() < 0.01 && state.status == Status::Moving, "{state:?}");
    assert!(
        matches!(run(&mut simulation, 30)[..], [Event::Arrived { agent, left: false, .. }] if agent == id)
    );

    simulation.move_to(id, [10.0, 0.0]).unwrap();
    assert_eq!(run(&mut simulation, 5), [], "repeating an order gives no new event");
    simulation.move_to(id, [0.0, 0.0]).unwrap();
    run(&mut simulation, 5);
    simulation.stop(id).unwrap();
    let stopped_at = simulation.agent(id).unwrap().position;
    run(&mut simulation, 5);
    assert_eq!(simulation.agent(id).unwrap().position, stopped_at);
}

#[test]
fn bad_arguments_name_their_cause_and_change_nothing() {
    let map = Map::from_grid(10, 10, 1.0, |column, _| column != 5).unwrap();
    let mut simulation = Simulation::new(Settings::default().map(map)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    simulation.add_influence(Influence::named("scent")).unwrap();
    let (fine, nan) = (|| Agent::at([1.5, 1.5]), f32::NAN);
    let (id, gone) =
        (simulation.spawn(crowd, fine()).unwrap(), simulation.spawn(crowd, fine()).unwrap());
    simulation.despawn(gone).unwrap();
    let (mut other, _) = open_ground();
    let foreign = other.add_crowd(Crowd::default()).unwrap();

    let before = simulation.state_hash();
    let errors = [
        (simulation.spawn(crowd, Agent::at([nan, 0.0])).err(), "position: x is NaN"),
        (simulation.spawn(crowd, fine().radius(-1.0)).err(), "radius is -1.0"),
        (simulation.spawn(crowd, fine().speed(f32::INFINITY)).err(), "speed is inf"),
        (simulation.spawn(crowd, fine().goal([0.0, 1e9])).err(), "goal: y is 1000000000.0"),
        (simulation.spawn(crowd, Agent::at([5.5, 1.0])).err(), "in a wall"),
        (simulation.spawn(crowd, Agent::at([6.0, 1.0])).err(), "on its face"),
        (simulation.spawn(foreign, fine()).err(), "has no crowd 1"),
        (
            simulation.spawn_batch(crowd, [fine(), fine().radius(0.0)]).err(),
            "item 1 of the batch: radius",
        ),
        (
            simulation.scatter(crowd, Scatter::count(5000)).err(),
            "of 5000 agents of radius 0.25 fit",
        ),
        (simulation.scatter(crowd, Scatter::count(usize::MAX)).err(), "the most is"),
        (simulation.scatter(crowd, Scatter::count(1).speeds(nan, 1.0)).err(), "speed is NaN"),
        (simulation.move_to(id, [nan, 0.0]).err(), "goal: x is NaN"),
        (simulation.move_to(gone, [1.0, 1.0]).err(), "does not exist"),
        (simulation.despawn(gone).err(), "does not exist"),
        (simulation.despawn_batch(&[id, gone]).err(), "does not exist"),
        (simulation.set_value(id, "mood", 1.0).err(), "no behaviour"),
        (simulation.stamp("scant", [1.0, 1.0], 1.0).err(), "did you mean `scent`"),
        (simulation.stamp("scent", [1.0, 1.0], -1.0).err(), "amount is -1.0"),
        (simulation.add_influence(Influence::named("scent")).err(), "is taken"),
        (
            simulation.add_influence(Influence::named("new").half_life(0.0)).err(),
            "half_life is 0.0",
        ),
        (simulation.add_crowd(Crowd::default().radius(nan)).err(), "radius is NaN"),
        (simulation.add_crowd(Crowd::default().team(32)).err(), "team is 32"),
        (
            simulation.add_crowd(Crowd::default().sight(Sight::default().angle(400.0))).err(),
            "angle is 400.0",
        ),
        (simulation.finish_trace(Vec::new()).err(), "start_trace"),
        (other.add_influence(Influence::named("scent")).err(), "needs an area"),
        (Simulation::new(Settings::default().dt(0.0)).err(), "dt is 0.0"),
        (Simulation::new(Settings::default().threads(0)).err(), "threads is 0"),
        (Simulation::new(Settings::default().neighbours(33)).err(), "neighbours is 33"),
        (Map::from_grid(0, 5, 1.0, |_, _| true).err(), "0 by 5 cells"),
        (Map::from_grid(usize::MAX, usize::MAX, 1.0, |_, _| true).err(), "cells"),
    ];
    for (error, cause) in errors {
        let message = error.unwrap_or_else(|| panic!("no error for {cause}")).to_string();
        assert!(message.contains(cause), "{message:?} lacks {cause:?}");
    }
    assert_eq!(simulation.state_hash(), before);
}

#[test]
fn a_new_agent_in_an_old_slot_inherits_nothing() {
    let map = Map::from_grid(60, 20, 1.0, |column, row| column != 30 || row > 15).unwrap();
    let mut simulation = Simulation::new(Settings::default().map(map)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let old = simulation.spawn(crowd, Agent::at([2.0, 2.0]).goal([50.0, 2.0])).unwrap();
    simulation.despawn(old).unwrap();
    let new = simulation.spawn(crowd, Agent::at([4.0, 4.0])).unwrap();
    assert!(new.index() == old.index() && new != old);
    assert_eq!(simulation.agent(old).unwrap_err().kind(), ErrorKind::StaleId);
    assert_eq!(run(&mut simulation, 10), []);
    assert_eq!(
        (simulation.agent(new).unwrap().position, simulation.agent(new).unwrap().status),
        ([4.0, 4.0], Status::Idle)
    );
}

#[test]
fn ids_follow_their_agents_through_spawns_and_despawns() {
    let (mut simulation, first) = open_ground();
    let crowds = [
        first,
        simulation.add_crowd(Crowd::default().radius(0.4).sight(Sight::default())).unwrap(),
    ];
    let mut living = Vec::new();
    for serial in 0..1500_usize {
        let (position, crowd) = ([serial as f32 * 9.0, 1.0], crowds[serial * 7 % 11 % 2]);
        living.push((simulation.spawn(crowd, Agent::at(position)).unwrap(), position, crowd));
        if serial % 5 == 4 {
            let gone =
                [serial * 31, serial * 17].map(|pick| living.swap_remove(pick % living.len()).0);
            simulation.despawn_batch(&[gone[0], gone[1], gone[0]]).unwrap();
            simulation.step().unwrap();
        }
    }
    let (mut ids, mut positions, mut crowds) = (Vec::new(), vec![[9.0; 2]], Vec::new());
    simulation.read_ids(&mut ids);
    simulation.read_positions(&mut positions);
    simulation.read_crowds(&mut crowds);
    let mut read: Vec<_> =
        (0..ids.len()).map(|row| (ids[row], positions[row], crowds[row])).collect();
    read.sort_by_key(|agent| agent.0);
    living.sort_by_key(|agent| agent.0);
    assert_eq!((read, simulation.agent_count()), (living.clone(), 900));
    assert!(
        living.iter().all(|&(id, position, _)| simulation.agent(id).unwrap().position == position)
    );

    simulation.despawn_batch(&ids).unwrap();
    assert_eq!(simulation.step().unwrap().agents, 0);
}

#[test]
fn other_threads_send_commands() {
    let (mut simulation, crowd) = open_ground();
    let [walker, doomed] =
        [0.0, 9.0].map(|y| simulation.spawn(crowd, Agent::at([0.0, y])).unwrap());
    let remote = simulation.remote();
    let sending = std::thread::spawn(move || {
        remote.move_to(walker, [5.0, 0.0]).unwrap();
        remote.despawn(doomed).unwrap();
        remote.stop(doomed).unwrap();
        assert!(remote.move_to(walker, [f32::NAN, 0.0]).is_err());
        [Agent::at([3.0, 30.0]), Agent::at([0.0, 0.0]).radius(-1.0)]
            .map(|agent| remote.spawn(crowd, agent).unwrap())
    });
    let tickets = sending.join().unwrap();
    assert_eq!(simulation.agent_count(), 2, "nothing happens before the step");

    let events = run(&mut simulation, 1);
    let [
        Event::Rejected { ticket: None, error, .. },
        Event::Spawned { ticket, agent, .. },
        Event::Rejected { ticket: refused, .. },
    ] = &events[..]
    else {
        panic!("{events:?}");
    };
    assert_eq!(
        (error.kind(), *ticket, *refused),
        (ErrorKind::StaleId, tickets[0], Some(tickets[1]))
    );
    assert_eq!(simulation.agent(*agent).unwrap().position, [3.0, 30.0]);
    assert_eq!(simulation.agent(walker).unwrap().status, Status::Moving);

    let remote = simulation.remote();
    std::thread::spawn(move || drop(simulation)).join().unwrap();
    assert_eq!(remote.stop(walker).unwrap_err().kind(), ErrorKind::Disconnected);
}

#[test]
fn fixed_steps_give_smooth_positions_and_report_dropped_time() {
    let (mut simulation, crowd) = open_ground();
    simulation.spawn(crowd, Agent::at([0.0, 0.0]).speed(1.0).goal([100.0, 0.0])).unwrap();
    let (mut clock, mut positions) = (FixedStep::default().max_steps(4), Vec::new());
    for frame in 1..=100 {
        clock.advance(&mut simulation, Duration::from_millis(16), |_| Ok::<_, Error>(())).unwrap();
        clock.read_positions(&simulation, &mut positions);
        // What is drawn runs exactly one step behind the clock.
        assert!(
            (positions[0][0] - (frame as f32 * 0.016 - 0.1).max(0.0)).abs() < 1e-3,
            "{frame}: {positions:?}"
        );
    }
    assert_eq!((simulation.tick(), clock.dropped()), (16, Duration::ZERO));
    assert_eq!(
        clock.advance(&mut simulation, Duration::from_secs(1), |_| Ok::<_, Error>(())),
        Ok(4)
    );
    assert!((clock.dropped().as_secs_f32() - 0.6).abs() < 1e-3);
}

#[test]
fn scattered_agents_keep_clear_even_when_packed() {
    let map = Map::from_grid(12, 12, 1.0, |column, row| column != 6 || row < 2).unwrap();
    for count in [60, 380] {
        let mut simulation = Simulation::new(Settings::default().map(map.clone())).unwrap();
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        simulation.spawn(crowd, Agent::at([3.0, 3.0]).radius(1.5)).unwrap();
        assert_eq!(simulation.scatter(crowd, Scatter::count(count)).unwrap().len(), count);
        let (mut positions, mut radii) = (Vec::new(), Vec::new());
        simulation.read_positions(&mut positions);
        simulation.read_radii(&mut radii);
        for (index, &[x, y]) in positions.iter().enumerate() {
            let apart = |other: usize| {
                (positions[other][0] - x).hypot(positions[other][1] - y)
                    >= radii[index] + radii[other] - 1e-5
            };
            assert!((0..index).all(apart));
            assert!(
                [[x - 0.249, y], [x + 0.249, y], [x, y - 0.249], [x, y + 0.249]]
                    .iter()
                    .all(|&rim| map.is_walkable(rim))
            );
        }
    }
}
