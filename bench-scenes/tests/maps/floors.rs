//! What agents see, remember and spread on a level, floor by floor, and how fast they go there.

use std::sync::Arc;

use super::*;

fn storeys() -> Map {
    Map::from_baked(&level(two_floors())).unwrap()
}

/// A wall along y at `x`, from the ground up.
fn wall(x: f32, [bottom, top]: [f32; 2], height: f32) -> [[[f32; 3]; 3]; 2] {
    let [a, b, c, d] = [[x, bottom, 0.0], [x, top, 0.0], [x, top, height], [x, bottom, height]];
    [[a, b, c], [a, c, d]]
}

fn ground(parts: &[[[[f32; 3]; 3]; 2]]) -> Map {
    Map::from_baked(&level(parts.concat())).unwrap()
}

fn thinking(nodes: &str) -> Crowd {
    let tree = format!(
        "<root><BehaviorTree><Sequence>{nodes}<Sleep msec='9000000'/></Sequence></BehaviorTree></root>"
    );
    Crowd::default().think_rate(10.0).behaviour(Behaviour::from_xml(&tree).unwrap())
}

fn run(simulation: &mut Simulation, steps: usize) {
    (0..steps).for_each(|_| _ = simulation.step().unwrap());
}

#[test]
fn a_hill_hides_but_a_kerb_a_pit_and_a_balcony_do_not() {
    let flat = |left: f32, right: f32, z: f32| slab([left, 0.0, right, 10.0], [z; 2]);
    let hill = [
        flat(0.0, 4.0, 0.0),
        slab([4.0, 0.0, 10.0, 10.0], [0.0, 3.0]),
        slab([10.0, 0.0, 16.0, 10.0], [3.0, 0.0]),
        flat(16.0, 20.0, 0.0),
    ];
    for (parts, far_height, expected) in [
        (&hill[..], 0.0, false),
        (&[flat(0.0, 20.0, 0.0), wall(10.0, [0.0, 10.0], 1.0)], 0.0, true),
        (&[flat(0.0, 20.0, 0.0), wall(10.0, [0.0, 10.0], 2.0)], 0.0, false),
        (&[flat(0.0, 8.0, 0.0), flat(12.0, 20.0, 0.0)], 0.0, true),
        (&[flat(0.0, 20.0, 0.0), flat(16.0, 20.0, 4.0)], 4.0, true),
        (&[flat(0.0, 20.0, 0.0), flat(6.0, 20.0, 4.0)], 4.0, false),
    ] {
        let (near, far) = (Place::xyz([2.0, 5.0, 0.0]), Place::xyz([18.0, 5.0, far_height]));
        let map = ground(parts);
        assert_eq!([sees(&map, near, far), sees(&map, far, near)], [expected; 2], "{parts:?}");
    }
}

#[test]
fn the_hosts_ray_test_takes_the_place_of_the_map() {
    for (far_height, is_blocked) in [(4.0, false), (0.0, true)] {
        let (mut simulation, crowd) = start(&storeys(), watcher());
        let test =
            move |_: [f32; 3], _: &[[f32; 3]], blocked: &mut [bool]| blocked.fill(is_blocked);
        simulation.set_ray_test(Some(Arc::new(test)));
        let places = [[2.0, 5.0, 0.0], [8.0, 5.0, far_height]].map(Place::xyz);
        let agents = simulation.spawn_batch(crowd, places.map(Agent::at)).unwrap();
        simulation.step().unwrap();
        assert_eq!(simulation.agent(agents[0]).unwrap().sees.is_none(), is_blocked);
    }
}

#[test]
fn a_guard_returns_to_his_own_floor_also_after_a_save() {
    let round = "<Locate position='{post}'/><MoveTo goal='10;5;0'/><Locate position='{low}'/>\
        <Script code='drop := z(post) - z(low)'/><MoveTo goal='{post}'/>";
    let (mut simulation, crowd) = start(&storeys(), thinking(round));
    let guard = simulation.spawn(crowd, Agent::at(Place::xyz([10.0, 5.0, 4.0]))).unwrap();
    run(&mut simulation, 100);
    let snapshot = simulation.snapshot().unwrap();
    run(&mut simulation, 900);
    let hash = simulation.state_hash();
    simulation.restore(&snapshot).unwrap();
    run(&mut simulation, 900);
    assert_eq!(simulation.state_hash(), hash);

    let state = simulation.agent(guard).unwrap();
    assert!(distance(state.position, [10.0, 5.0]) < 0.5 && (state.height - 4.0).abs() < 0.15);
    let height = |key: &str| simulation.place(guard, key).unwrap().unwrap().height().unwrap();
    assert!((height("post") - 4.0).abs() < 0.15 && height("low").abs() < 0.15);
    let Ok(Some(Value::Number(drop))) = simulation.value(guard, "drop") else { panic!() };
    assert!((drop - 4.0).abs() < 0.15);
}

#[test]
fn seeking_ends_right_above_a_point_on_the_floor_below() {
    for (height, expected) in [(0.0, 0.0), (4.0, 1.0)] {
        let nodes = format!(
            "<ForceSuccess><Seek point='12;5;{height}' _onSuccess='got := 1' _onFailure='got := 0'/></ForceSuccess><Script code='has_ended := 1'/>"
        );
        let (mut simulation, crowd) = start(&storeys(), thinking(&nodes));
        let seeker = simulation.spawn(crowd, Agent::at(Place::xyz([6.0, 5.0, 4.0]))).unwrap();
        run(&mut simulation, 100);
        assert_eq!(
            ["has_ended", "got"].map(|key| simulation.number(seeker, key).unwrap()),
            [1.0, expected]
        );
    }
}

#[test]
fn a_floor_stops_a_message_that_has_a_height() {
    for (centre, expected) in
        [(Place::xyz([5.0, 5.0, 0.0]), [true, false]), (Place::from([5.0, 5.0]), [true; 2])]
    {
        let mut simulation =
            Simulation::new(Settings::default().dt(0.1).threads(1).map(storeys())).unwrap();
        simulation.add_message_type(MessageType::named("alarm")).unwrap();
        let waits = "<RetryUntilSuccessful num_attempts='-1'><ReceiveMessage type='alarm'/></RetryUntilSuccessful><Locate position='{heard_at}'/>";
        let crowd = simulation.add_crowd(thinking(waits)).unwrap();
        let agents = [0.0, 4.0]
            .map(|z| simulation.spawn(crowd, Agent::at(Place::xyz([6.0, 5.0, z]))).unwrap());
        simulation.publish(&Message::new("alarm").near(centre, 8.0)).unwrap();
        run(&mut simulation, 5);
        assert_eq!(
            agents.map(|agent| simulation.place(agent, "heard_at").unwrap().is_some()),
            expected
        );
    }
}

#[test]
fn a_balcony_stops_a_message_from_below_except_at_its_edge() {
    let map =
        ground(&[slab([0.0, 0.0, 20.0, 10.0], [0.0; 2]), slab([0.0, 0.0, 10.0, 10.0], [4.0; 2])]);
    let mut simulation = Simulation::new(Settings::default().dt(0.1).threads(1).map(map)).unwrap();
    simulation.add_message_type(MessageType::named("alarm")).unwrap();
    let waits = "<RetryUntilSuccessful num_attempts='-1'><ReceiveMessage type='alarm'/></RetryUntilSuccessful><Locate position='{heard_at}'/>";
    let crowd = simulation.add_crowd(thinking(waits)).unwrap();
    let agents =
        [9.5, 5.0].map(|x| simulation.spawn(crowd, Agent::at(Place::xyz([x, 5.0, 4.0]))).unwrap());
    simulation.publish(&Message::new("alarm").near(Place::xyz([12.0, 5.0, 0.0]), 12.0)).unwrap();
    run(&mut simulation, 5);
    assert_eq!(
        agents.map(|agent| simulation.place(agent, "heard_at").unwrap().is_some()),
        [true, false]
    );
}

#[test]
fn a_spot_upstairs_is_found_only_if_the_ramp_is_within_reach() {
    for (within, height) in [(6, 0.0), (30, 4.0)] {
        let (mut simulation, _) = start(&storeys(), Crowd::default());
        simulation
            .add_influence(Influence::named("loot").cell_size(1.0).spread(0.0).half_life(1e6))
            .unwrap();
        simulation.stamp("loot", Place::xyz([3.5, 3.5, 4.0]), 100.0).unwrap();
        run(&mut simulation, 20);
        let crowd = simulation
            .add_crowd(thinking(&format!(
                "<FindSpot layer='loot' within='{within}' point='{{spot}}'/>"
            )))
            .unwrap();
        let agent = simulation.spawn(crowd, Agent::at(Place::xyz([4.0, 4.0, 0.0]))).unwrap();
        run(&mut simulation, 3);
        let found = simulation.place(agent, "spot").unwrap().unwrap();
        assert!((found.height().unwrap() - height).abs() < 0.2, "{found:?}");
    }
}

#[test]
fn influence_spreads_up_the_ramp_and_not_through_the_floor() {
    let (mut simulation, _) = start(&storeys(), Crowd::default());
    simulation
        .add_influence(Influence::named("smoke").cell_size(1.0).spread(1.0).half_life(1e6))
        .unwrap();
    let mut after = |steps: usize| {
        for _ in 0..steps {
            simulation.stamp("smoke", Place::xyz([5.0, 8.0, 0.0]), 100.0).unwrap();
            simulation.step().unwrap();
        }
        [[6.0, 8.0, 0.0], [6.0, 8.0, 4.0], [18.0, 9.0, 4.0]]
            .map(|place| simulation.influence("smoke", Place::xyz(place)).unwrap())
    };
    let [below, above, _] = after(15);
    assert!(below > 0.1 && above == 0.0, "{below}, {above}");
    let [_, above, landing] = after(5000);
    assert!(landing > above && landing > 1e-3, "{above}, {landing}");
}

#[test]
fn cover_is_behind_a_wall_of_the_agents_own_floor_that_is_high_enough() {
    for (height, has_cover) in [(3.0, true), (1.0, false)] {
        let floors = [0.0, 4.0].map(|z| slab([0.0, 0.0, 20.0, 20.0], [z; 2]));
        let map = ground(&[floors[0], floors[1], wall(10.0, [6.0, 14.0], height)]);
        let cover = |z: f32| {
            map.find_cover_place(Place::xyz([13.0, 10.0, z]), Place::xyz([3.0, 10.0, z]), 5.0, 0.25)
                .unwrap()
        };
        assert_eq!((cover(0.0).is_some(), cover(4.0)), (has_cover, None));
        assert!(cover(0.0).is_none_or(|spot| spot.xy()[0] > 10.0 && spot.height().unwrap() < 0.2));
    }
}

#[test]
fn speed_is_along_the_ground_and_slopes_change_it() {
    // It rises at 30 degrees.
    let map = ground(&[slab([0.0, 0.0, 30.0, 6.0], [0.0, 17.32])]);
    let sloping = Crowd::default().uphill_speed(0.5).downhill_speed(1.25);
    for (crowd, [from, to], expected) in [
        (Crowd::default(), [2.0, 28.0], 1.0),
        (sloping.clone(), [2.0, 28.0], 0.5),
        (sloping, [28.0, 2.0], 1.25),
    ] {
        let (mut simulation, crowd) = start(&map, crowd.speed(1.0));
        let agent = simulation.spawn(crowd, Agent::at([from, 3.0]).goal([to, 3.0])).unwrap();
        let states = journey(&mut simulation, agent).0;
        let (first, last) = (&states[30], &states[180]);
        let speed = (last.position[0] - first.position[0]).hypot(last.height - first.height) / 15.0;
        assert!((speed - expected).abs() < 0.03, "{speed}, not {expected}");
    }
}

#[test]
fn an_area_changes_speed_on_every_kind_of_ground() {
    let [grid, mesh] = yards();
    for map in [grid, mesh, ground(&[slab([0.0, 0.0, 40.0, 20.0], [0.0; 2])])] {
        let mud = Area::named("mud").speed(0.25);
        let map = map.with_area(mud, Outline::rectangle([15.0, 0.0], [25.0, 20.0])).unwrap();
        let (mut simulation, crowd) = start(&map, Crowd::default().speed(1.0));
        let agent = simulation.spawn(crowd, Agent::at([5.0, 10.0]).goal([35.0, 10.0])).unwrap();
        let steps = journey(&mut simulation, agent).0.len();
        assert!(steps.abs_diff(200 + 400) < 15, "{steps}");
    }
}

#[test]
fn a_slit_or_a_wall_without_thickness_is_never_crossed_but_a_crack_is() {
    for x in [5.0, 5.03, 5.06, 5.09] {
        let apart = |gap: f32| {
            vec![slab([0.0, 0.0, x, 8.0], [0.0; 2]), slab([x + gap, 0.0, 10.0, 8.0], [0.0; 2])]
        };
        let walled = [apart(0.0), vec![wall(x, [0.0, 8.0], 2.0)]].concat();
        for (parts, expected) in [(apart(0.15), false), (walled, false), (apart(0.02), true)] {
            assert_eq!(
                ground(&parts).connects([2.0, 2.0], [8.0, 2.0], 0.25),
                Ok(expected),
                "{parts:?}"
            );
        }
    }
}

#[test]
fn nobody_is_scattered_where_the_goal_is_out_of_reach() {
    let roofed = [0.0, 4.0].map(|z| slab([0.0, 0.0, 20.0, 20.0], [z; 2]));
    let (mut simulation, crowd) = start(&ground(&roofed), Crowd::default());
    simulation.scatter(crowd, Scatter::count(100).goal(Place::xyz([10.0, 10.0, 4.0]))).unwrap();
    assert_eq!(places(&simulation).iter().filter(|place| place[2] > 3.8).count(), 100);
}

#[test]
fn the_guards_of_stealth_do_all_their_duties_on_every_floor() {
    let size = Size { agents: Some(150), ..Size::default() };
    let mut simulation =
        built_in("stealth").unwrap().start(size, 1, Settings::default().threads(1)).unwrap();
    let (mut duties, mut ids) = (std::collections::BTreeSet::new(), Vec::new());
    for _ in 0..120 {
        run(&mut simulation, 5);
        simulation.read_ids(&mut ids);
        for &agent in &ids {
            if let Ok(Some(Value::Text(duty))) = simulation.value(agent, "duty") {
                duties
                    .insert(((simulation.agent(agent).unwrap().height / 3.5).round() as u32, duty));
            }
        }
    }
    assert_eq!(duties.len(), 3 * 5, "{duties:?}");
    assert!((110..190).contains(&ids.len()), "{}", ids.len());
}

#[test]
fn a_units_centre_and_its_objectives_are_on_their_floors() {
    let mut simulation = Simulation::new(Settings::default().dt(0.1).map(storeys())).unwrap();
    simulation.add_rank("squad").unwrap();
    simulation.add_influence(Influence::named("troops")).unwrap();
    simulation.add_object(SmartObject::new("flag", [Place::xyz([9.0, 5.0, 4.0])])).unwrap();
    let crowd = thinking(
        "<InUnit rank='squad' centre='{centre}'/>
         <ChooseObjectives rank='squad' task='take' kind='flag' friends='troops' foes='troops' within='20'/>
         <Sleep msec='200'/><ReadOrder place='{flag}'/>",
    );
    let crowd = simulation.add_crowd(crowd).unwrap();
    let ids = simulation
        .spawn_batch(crowd, [2.0, 4.0].map(|x| Agent::at(Place::xyz([x, 5.0, 4.0]))))
        .unwrap();
    let unit = simulation.form_unit(&ids).unwrap();
    run(&mut simulation, 6);
    let heights = ["centre", "flag"]
        .map(|key| simulation.place(ids[0], key).unwrap().unwrap().height().unwrap());
    for height in heights.into_iter().chain([simulation.unit(unit).unwrap().centre_height]) {
        assert!((height - 4.0).abs() < 0.3, "{heights:?}");
    }
}
