//! Faults of motion that users of other engines report. Agents have a radius of 0.5 m and a speed of
//! 1.5 m/s, and a step is 1/30 s. Those on one spot, at a shared goal and among idle agents are in `jams.rs`.

use super::*;

const DT: f32 = 1.0 / 30.0;

fn large() -> Crowd {
    Crowd::default().radius(0.5).speed(1.5)
}

/// An edge whose two corners the polygons do not share is a wall of no thickness.
fn mesh(points: &[Point], polygons: &[&[u32]]) -> Option<Map> {
    Some(
        Map::from_mesh(
            points,
            &polygons.iter().map(|polygon| polygon.to_vec()).collect::<Vec<_>>(),
        )
        .unwrap(),
    )
}

#[test]
fn symmetric_meetings_end() {
    let mut swap = Run::new(DT, &[]);
    swap.add(large(), ring(2, 5.0));
    swap.finish(2, 10.0);
    assert!(swap.overlap <= 0.02, "{}", swap.overlap);

    let mut eight = Run::new(DT, &[]);
    eight.add(large(), ring(8, 10.0));
    eight.finish(8, 30.0);

    let corner = |at: usize| libm::sincosf(std::f32::consts::TAU * at as f32 / 16.0);
    let pillar = (0..16).map(corner).map(|(sin, cos)| [2.0 * cos, 2.0 * sin]).collect();
    let world = vec![[-9.0, -9.0], [9.0, -9.0], [9.0, 9.0], [-9.0, 9.0]];
    let mut round = Run::on(DT, Some(Map::from_polygons(&[vec![world, pillar]]).unwrap()));
    round.one(large(), trip([-6.0, 0.0], [6.0, 0.0]));
    round.finish(1, 15.0);
}

#[test]
fn nobody_is_pressed_through_a_wall_of_no_thickness() {
    // The two halves share only the corners of the door.
    let points = [
        [-12.0, -12.0],
        [10.0, -12.0],
        [10.0, -0.75],
        [10.0, 0.75],
        [10.0, 12.0],
        [-12.0, 12.0],
        [10.0, -12.0],
        [30.0, -12.0],
        [30.0, 12.0],
        [10.0, 12.0],
    ];
    for dt in [DT, 0.25] {
        let mut run = Run::on(dt, mesh(&points, &[&[0, 1, 2, 3, 4, 5], &[6, 7, 8, 9, 3, 2]]));
        run.simulation
            .add_exit(Exit::named("far", Outline::rectangle([20.0, -12.0], [30.0, 12.0])))
            .unwrap();
        let agents =
            run.scatter(large().all_exits(), Scatter::count(200).area([-10.0, -10.0], [8.0, 10.0]));
        while run.arrivals() < 200 {
            let living = |run: &Run| {
                agents
                    .iter()
                    .map(|&agent| run.simulation.agent(agent).ok().map(|state| state.position))
                    .collect::<Vec<_>>()
            };
            let before = living(&run);
            run.step();
            for (from, to) in
                before.into_iter().zip(living(&run)).filter_map(|(from, to)| from.zip(to))
            {
                assert!(
                    (from[0] < 10.0) == (to[0] < 10.0) || to[1].abs() < 0.75,
                    "{from:?} to {to:?}"
                );
                assert!(
                    distance(to, [10.0, to[1].abs().max(0.75).copysign(to[1])]) >= 0.45,
                    "{to:?}"
                );
            }
            assert!(run.seconds() < 600.0, "{} got through at {dt}", run.arrivals());
        }
        assert!(run.overlap < 0.1);
    }
}

#[test]
fn corridors_as_wide_as_a_body_and_empty_orders_stay_finite() {
    for width in [1.0001, 1.0, 0.9999] {
        let mut run = Run::new(DT, &[[0.0, -width / 2.0, 20.0, width / 2.0]]);
        let agents =
            run.add(large(), [trip([1.0, 0.0], [16.0, 0.0]), trip([19.0, 0.0], [19.0, 0.0])]);
        run.wait(15.0);
        assert_eq!(run.state(agents[1]).status, Status::Arrived);
        let status = run.state(agents[0]).status;
        assert!(
            status == Status::Arrived || width < 1.0 && status == Status::Unreachable,
            "{width}: {status:?}"
        );
        let hash = run.simulation.state_hash();
        assert!(run.simulation.move_to(agents[0], [f32::NAN, 0.0]).is_err());
        assert_eq!(run.simulation.state_hash(), hash);
    }
    assert!(Simulation::new(Settings::default().dt(0.0)).unwrap_err().to_string().contains("dt"));
}

#[test]
fn an_agent_in_a_freed_slot_inherits_nothing_and_a_teleport_counts_at_once() {
    let mut run = Run::new(DT, &[[-5.0, -5.0, 120.0, 120.0], [20.0, -6.0, 21.0, 30.0]]);
    let watcher = run.one(large().steer(Steer::pursue()), Agent::at([0.0, 10.0]));
    let crowd = run.simulation.add_crowd(large()).unwrap();
    let old =
        run.simulation.spawn(crowd, Agent::at([0.0, 0.0]).delay(0.5).goal([9.0, 0.0])).unwrap();
    run.simulation.move_to(old, [50.0, 0.0]).unwrap();
    run.simulation.set_target(watcher, Some(old)).unwrap();
    run.simulation.despawn(old).unwrap();
    let new = run.simulation.spawn(crowd, Agent::at([0.0, 0.0])).unwrap();
    assert_eq!(new.index(), old.index());
    assert_eq!(run.simulation.move_to(old, [1.0, 0.0]).unwrap_err().kind(), ErrorKind::StaleId);
    run.wait(2.0);
    let mut path = vec![[0.0; 2]];
    run.simulation.read_path(new, &mut path).unwrap();
    assert!(run.events.is_empty() && path.is_empty());
    assert_eq!(
        (run.at(new), run.state(new).status, run.at(watcher)),
        ([0.0, 0.0], Status::Idle, [0.0, 10.0])
    );

    run.simulation.move_to(new, [50.0, 0.0]).unwrap();
    run.simulation.teleport(new, [100.0, 100.0]).unwrap();
    assert_eq!(run.at(new), [100.0, 100.0]);
    run.step();
    run.simulation.read_path(new, &mut path).unwrap();
    assert_eq!(path, [[50.0, 0.0]]);
}

#[test]
fn an_agent_that_its_own_action_removes_leaves_no_order_behind() {
    let tree =
        Behaviour::from_xml(r#"<root><BehaviorTree><MoveTo goal="3;0"/></BehaviorTree></root>"#)
            .unwrap();
    let mut run = Run::new(DT, &[]);
    let agents = run.add(
        large().leave_on_arrival(true).behaviour(tree),
        [Agent::at([2.0, 0.0]), Agent::at([-9.0, 0.0])],
    );
    run.finish(1, 3.0);
    // The other has taken its row, and keeps its own action.
    assert!(!run.simulation.contains(agents[0]) && run.state(agents[1]).status == Status::Moving);
    run.finish(2, 10.0);
    run.wait(1.0);
    assert_eq!(run.arrivals(), 2);
}

#[test]
fn a_sprinter_takes_a_corner_without_overshooting() {
    let corner =
        Waypoints::at([[0.0, 0.0], [10.0, 0.0], [10.0, 10.0]]).edge(0, 1, 1.0).edge(1, 2, 1.0);
    let map = Map::from_wkt("POLYGON ((-50 -50, 50 -50, 50 50, -50 50, -50 -50))").unwrap();
    let mut run = Run::on(0.1, Some(map.with_waypoints(corner).unwrap()));
    let sprinter = run.one(large().speed(30.0).arrival_radius(0.1), trip([0.0, 0.0], [10.0, 10.0]));
    let left = |[x, y]: Point| 20.0 - x.min(10.0) - y.max(0.0);
    let trail = run.watch(sprinter, 1.0);
    assert!(
        trail.windows(2).all(|step| left(step[1].position) <= left(step[0].position) + 1e-3),
        "{trail:?}"
    );
    assert!(
        run.arrivals() == 1
            && trail.iter().any(|state| distance(state.position, [10.0, 0.0]) < 1.1),
        "{trail:?}"
    );
}

#[test]
fn agents_on_two_sides_of_a_wall_move_as_if_alone() {
    let points = [
        [-12.0, 0.0],
        [12.0, 0.0],
        [12.0, 5.0],
        [-12.0, 5.0],
        [-12.0, -5.0],
        [12.0, -5.0],
        [12.0, 0.0],
        [-12.0, 0.0],
    ];
    // Along the wall, toward it from both sides, and past one who rests just behind it.
    let pairs = [
        [([-9.0, 0.6], [9.0, 0.6]), ([9.0, -0.6], [-9.0, -0.6])],
        [([0.0, 4.0], [0.2, 0.5]), ([0.0, -4.0], [0.0, -0.5])],
        [([-4.0, 2.0], [1.0, 0.5]), ([0.0, -0.5], [0.0, -0.5])],
    ];
    for pair in pairs {
        let trail = |trips: &[(Point, Point)], which: usize| {
            let mut run = Run::on(DT, mesh(&points, &[&[0, 1, 2, 3], &[4, 5, 6, 7]]));
            let agents = run.add(large(), trips.iter().map(|&(from, to)| trip(from, to)));
            run.watch(agents[which], 14.0)
                .into_iter()
                .map(|state| state.position)
                .collect::<Vec<_>>()
        };
        assert!(
            trail(&pair, 0) == trail(&pair[..1], 0) && trail(&pair, 1) == trail(&pair[1..], 0),
            "{pair:?}"
        );
    }
}

#[test]
fn a_giant_whose_centre_is_far_is_avoided() {
    let mut run = Run::new(DT, &[]);
    let escort = lattice([-4.5, -2.4], [4, 5], 1.2).map(|[x, y]| trip([x, y], [x + 20.0, y]));
    run.add(large(), escort);
    run.one(large().radius(5.0).hold(true), Agent::at([5.5, 0.0]));
    run.finish(20, 60.0);
    assert!(run.overlap < 0.1, "{}", run.overlap);
}
