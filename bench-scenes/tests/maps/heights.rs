//! Levels with several floors, and airspaces.

use super::*;

#[test]
fn agents_on_different_floors_neither_meet_nor_see_each_other() {
    let map = Map::from_baked(&level(two_floors())).unwrap();
    assert!(
        [0.3, 3.0]
            .map(|z| map.height(Place::xyz([5.0, 5.0, z])).unwrap())
            .iter()
            .zip([0.0, 4.0])
            .all(|(z, floor)| (z - floor).abs() < 0.11)
    );
    assert!(sees(&map, Place::xyz([2.0, 5.0, 4.0]), Place::xyz([8.0, 5.0, 4.0])));
    assert!(!sees(&map, Place::xyz([2.0, 5.0, 4.0]), Place::xyz([8.0, 5.0, 0.0])));

    for (height, passes_straight) in [(4.0, true), (0.0, false)] {
        let (mut simulation, crowd) = start(&map, Crowd::default());
        let agent = simulation
            .spawn(crowd, Agent::at(Place::xyz([2.0, 5.0, 0.0])).goal([18.0, 5.0]))
            .unwrap();
        simulation
            .spawn(crowd, Agent::at(Place::xyz([18.0, 5.0, height])).goal([2.0, 5.0]))
            .unwrap();
        let swerve = journey(&mut simulation, agent)
            .0
            .iter()
            .map(|state| (state.position[1] - 5.0).abs())
            .fold(0.0, f32::max);
        assert_eq!(swerve < 0.02, passes_straight, "{swerve}");
    }
}

fn swapping_floors(map: &Map) -> Simulation {
    let (mut simulation, crowd) =
        start(map, Crowd::default().leave_on_arrival(true).arrival_radius(1.0));
    for (from, to) in [(0.0, 4.0), (4.0, 0.0)] {
        let scatter = Scatter::count(60).area([0.0, 0.0], [20.0, 9.0]).heights(from, from);
        simulation.scatter(crowd, scatter.goal(Place::xyz([10.0, 3.0, to]))).unwrap();
    }
    simulation
}

#[test]
fn a_crowd_climbs_to_the_floor_above_while_another_comes_down() {
    let map = Map::from_baked(&level(two_floors())).unwrap();
    let mut simulation = swapping_floors(&map);
    let mut ramp_steps = 0;
    let walked = walk_in_space(&mut simulation, (0.25, 1.0), 3000, |from, [x, y, z]| {
        assert!((0.2..19.8).contains(&x) && (0.2..13.8).contains(&y) && (z - from[2]).abs() < 0.6);
        if y > 10.3 {
            assert!((z - ((x - 4.0) / 3.0).clamp(0.0, 4.0)).abs() < 0.25, "{x}, {y}, {z}");
            ramp_steps += 1;
        }
    });
    assert!(walked.arrived == 120 && walked.overlap < 0.1 && ramp_steps > 8000, "{walked:?}");

    let ladder = Link::between(Place::xyz([12.0, 0.0, 0.0]), Place::xyz([12.0, 0.0, 4.0]));
    let walked = walk_in_space(
        &mut swapping_floors(&map.with_link(ladder).unwrap()),
        (0.25, 1.0),
        3000,
        |_, _| {},
    );
    assert!(walked.arrived == 120 && walked.overlap < 0.1, "{walked:?}");
}

#[test]
fn on_a_level_obstacles_ladders_and_rebaked_tiles_change_the_way() {
    let (below, above) = (Place::xyz([10.0, 2.0, 0.0]), Place::xyz([10.0, 2.0, 4.0]));
    let mut baked = level(two_floors());
    let map = Map::from_baked(&baked).unwrap();
    let (mut simulation, crowd) = start(&map, Crowd::default());
    // Across the lower floor only, between the agent and the ramp.
    let fence = simulation
        .add_obstacle(Obstacle::new(Outline::rectangle([0.0, 6.0], [20.0, 6.2]).heights(0.0, 1.0)))
        .unwrap();
    let agent = simulation.spawn(crowd, Agent::at(below).goal(above)).unwrap();
    assert_eq!(journey(&mut simulation, agent).0.len(), 1);
    assert_eq!(
        simulation.map().unwrap().connects(above, Place::xyz([10.0, 9.0, 4.0]), 0.25),
        Ok(true)
    );
    simulation.remove_obstacle(fence).unwrap();
    (0..10).for_each(|_| _ = simulation.step().unwrap());
    assert_eq!(simulation.agent(agent).unwrap().status, Status::Moving);

    let mut broken = two_floors();
    broken.retain(|corners| corners.iter().all(|corner| corner[2] == corners[0][2]));
    baked.rebake(&Level::from_triangles(broken).unwrap(), [4.0, 10.0], [16.0, 14.0]).unwrap();
    simulation.replace_map(Map::from_baked(&baked).unwrap(), [4.0, 10.0], [16.0, 14.0]).unwrap();
    assert!(matches!(journey(&mut simulation, agent).1[..], [Event::Unreachable { .. }]));
    simulation.replace_map(map.clone(), [4.0, 10.0], [16.0, 14.0]).unwrap();
    let by_ramp = journey(&mut simulation, agent).0;
    assert!(by_ramp.len() > 200 && by_ramp.last().unwrap().height > 3.9);

    let ladder = Link::between(Place::xyz([12.0, 0.0, 0.0]), Place::xyz([12.0, 0.0, 4.0]));
    let (states, events) = trip(&map.with_link(ladder).unwrap(), Routing::default(), below, above);
    assert!(
        states.len() < 80
            && events.len() == 3
            && states.windows(2).all(|pair| pair[1].height - pair[0].height < 0.15)
    );
}

#[test]
fn flyers_cross_walls_by_their_heights_and_see_over_them() {
    let wall = Outline::rectangle([19.0, 0.0], [21.0, 20.0]);
    let airspace =
        Airspace::between([0.0; 3], [40.0, 20.0, 12.0]).solid(wall.clone().heights(0.0, 8.0));
    let map = Map::from_airspace(airspace).unwrap();
    let at = |x: f32, z: f32| Place::xyz([x, 10.0, z]);
    assert!(!sees(&map, at(12.0, 2.0), at(28.0, 2.0)) && sees(&map, at(12.0, 9.0), at(28.0, 9.0)));

    let (mut simulation, crowd) = start(&map, Crowd::default());
    let agent = simulation.spawn(crowd, Agent::at(at(2.0, 2.0)).goal(at(38.0, 5.0))).unwrap();
    let lid = simulation.add_obstacle(Obstacle::new(wall.heights(8.0, 12.0))).unwrap();
    assert!(matches!(journey(&mut simulation, agent).1[..], [Event::Unreachable { .. }]));
    simulation.remove_obstacle(lid).unwrap();
    let states = journey(&mut simulation, agent).0;
    assert!(
        states
            .iter()
            .filter(|state| (state.position[0] - 20.0).abs() < 1.24)
            .all(|state| state.height > 8.24)
    );
    let shortest = 16.75_f32.hypot(6.25) + 2.5 + 16.75_f32.hypot(3.25);
    assert!(
        (states.last().unwrap().height - 5.0).abs() < 0.25
            && (states.len() as f32) < 1.08 * shortest / 0.14,
        "{}",
        states.len()
    );
}

#[test]
fn the_flight_scene_arrives_without_touching_anything() {
    let size = Size { agents: Some(1500), density: Some(0.3) };
    let mut simulation =
        built_in("flight").unwrap().start(size, 1, Settings::default().threads(1)).unwrap();
    let map = simulation.map().unwrap().clone();
    let walked = walk_in_space(&mut simulation, (0.4, 0.72), 3000, |from, to| {
        let step = (0..3).map(|axis| (to[axis] - from[axis]).powi(2)).sum::<f32>().sqrt();
        let mut rim = (0..6).map(|side| {
            std::array::from_fn(|axis| {
                to[axis] + if axis == side / 2 { [0.39, -0.39][side % 2] } else { 0.0 }
            })
        });
        assert!(
            step < 1.42 * 5.0 / 30.0
                && rim.all(|point: [f32; 3]| map.is_walkable(Place::xyz(point))),
            "{to:?}"
        );
    });
    assert!(walked.arrived == 1500 && walked.overlap < 0.1, "{walked:?}");
}

#[test]
fn flyers_take_turns_in_a_vertical_shaft_for_one() {
    let round_shaft =
        [[0.0, 0.0, 3.5, 8.0], [4.5, 0.0, 8.0, 8.0], [0.0, 0.0, 8.0, 3.5], [0.0, 4.5, 8.0, 8.0]];
    let mut airspace = Airspace::between([0.0; 3], [8.0, 8.0, 14.0]).voxel_size(0.5);
    for [left, bottom, right, top] in round_shaft {
        airspace =
            airspace.solid(Outline::rectangle([left, bottom], [right, top]).heights(4.0, 10.0));
    }
    let map = Map::from_airspace(airspace).unwrap();
    for x in [1.0, 3.0, 6.5] {
        let flyers = Crowd::default().radius(0.42).leave_on_arrival(true);
        let (mut simulation, crowd) = start(&map, flyers);
        let trips = [[[x, 2.0, 2.0], [2.0, 2.0, 12.5]], [[6.0, x, 12.0], [6.0, 6.0, 1.5]]];
        let flyer = |[from, to]: [[f32; 3]; 2]| Agent::at(Place::xyz(from)).goal(Place::xyz(to));
        simulation.spawn_batch(crowd, trips.map(flyer)).unwrap();
        while simulation.agent_count() > 0 {
            simulation.step().unwrap();
            assert!(simulation.tick() as f32 * simulation.dt() < 90.0, "from x = {x}");
        }
    }
}
