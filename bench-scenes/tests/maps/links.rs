//! Queues at links, their rules, and the links that a bake makes.

use super::*;

/// Two islands of 20 m square, with a gap from x = 20 to 30.
fn islands(rules: impl Fn(Link) -> Link) -> Map {
    let text = "MULTIPOLYGON(((0 0,20 0,20 20,0 20,0 0)),((30 0,50 0,50 20,30 20,30 0)))";
    Map::from_wkt(text)
        .unwrap()
        .with_link(rules(Link::between([19.5, 10.0], [30.5, 10.0])))
        .unwrap()
}

fn leaving() -> Crowd {
    Crowd::default().leave_on_arrival(true).arrival_radius(3.0)
}

fn eastward(count: usize) -> Scatter {
    Scatter::count(count).area([0.0, 0.0], [15.0, 20.0]).goal([45.0, 10.0])
}

/// Steps until all have left. Returns for each step those who are in the gap, and the steps that each crossing took.
fn cross(simulation: &mut Simulation, limit: usize) -> (Vec<Vec<AgentState>>, Vec<usize>) {
    let (mut in_gap, mut riders, mut durations) = (Vec::new(), Vec::new(), Vec::new());
    while !places(simulation).is_empty() {
        assert!(in_gap.len() < limit, "{} are left", places(simulation).len());
        simulation.step().unwrap();
        for event in simulation.events() {
            match *event {
                Event::LinkEntered { agent, .. } => riders.push((agent, in_gap.len())),
                Event::LinkLeft { agent, .. } => {
                    let at = riders.iter().position(|rider| rider.0 == agent).unwrap();
                    durations.push(in_gap.len() - riders.remove(at).1);
                }
                _ => {}
            }
        }
        let states = riders.iter().map(|rider| simulation.agent(rider.0).unwrap());
        in_gap.push(states.filter(|own| (20.3..29.7).contains(&own.position[0])).collect());
    }
    (in_gap, durations)
}

#[test]
fn opposed_crowds_take_turns_in_single_file() {
    let (mut simulation, crowd) = start(&islands(|link| link), leaving());
    simulation.scatter(crowd, eastward(60)).unwrap();
    simulation
        .scatter(crowd, Scatter::count(60).area([35.0, 0.0], [50.0, 20.0]).goal([5.0, 10.0]))
        .unwrap();
    let (in_gap, durations) = cross(&mut simulation, 2000);
    assert_eq!(durations.len(), 120);
    for riders in &in_gap {
        assert!(riders.iter().all(|own| (own.position[1] - 10.0).abs() < 0.5));
        let goes = |sign: f32| riders.iter().any(|own| own.velocity[0] * sign > 0.01);
        assert!(!(goes(1.0) && goes(-1.0)));
    }
    assert!(in_gap.iter().any(|riders| riders.len() > 5));
}

#[test]
fn groups_break_ranks_to_queue() {
    let folder = tempfile::tempdir().unwrap();
    let crowd = |area: &str, x: u32| {
        format!(
            "[[crowd]]\ncount = 60\narea = {area}\ngoal = [{x}, 10]\narrival_radius = 3\non_arrival = 'leave'\ngroups = {{ size = 4 }}\n"
        )
    };
    let scene = "dt = 0.1\n[map]\nwalkable = 'MULTIPOLYGON(((0 0,20 0,20 20,0 20,0 0)),((30 0,50 0,50 20,30 20,30 0)))'\n\
        link = [{ from = [19.5, 10], to = [30.5, 10] }]\n";
    let scene =
        [scene, &crowd("[[0, 0], [15, 20]]", 45), &crowd("[[35, 0], [50, 20]]", 5)].concat();
    std::fs::write(folder.path().join("scene.toml"), scene).unwrap();
    let scene = Scene::load(folder.path().join("scene.toml")).unwrap();
    let mut simulation = scene.start(scene.settings().threads(1)).unwrap();
    assert_eq!(cross(&mut simulation, 2700).1.len(), 120);
}

#[test]
fn those_who_have_arrived_make_room_at_the_end_of_a_link() {
    let (mut simulation, crowd) = start(&islands(|link| link), Crowd::default());
    simulation.scatter(crowd, eastward(60).goal([31.5, 10.0])).unwrap();
    (0..1500).for_each(|_| _ = simulation.step().unwrap());
    assert_eq!(places(&simulation).iter().filter(|place| place[0] > 30.0).count(), 60);
}

#[test]
fn a_link_keeps_its_capacity_and_its_speed_or_duration() {
    type Rules = fn(Link) -> Link;
    let cases: [(Rules, usize, usize); 3] = [
        (|link| link.capacity(1).duration(2.0), 1, 20),
        (|link| link.capacity(3).speed(2.75), 3, 40),
        (|link| link.capacity(6).duration(5.0).width(3.0), 6, 50),
    ];
    for (rules, capacity, steps) in cases {
        let (mut simulation, crowd) = start(&islands(rules), leaving());
        simulation.scatter(crowd, eastward(30)).unwrap();
        let (in_gap, mut durations) = cross(&mut simulation, 2000);
        assert_eq!(in_gap.iter().map(Vec::len).max(), Some(capacity));
        durations.sort_unstable();
        assert!(durations[15].abs_diff(steps) <= 3, "{durations:?}");
    }
}

#[test]
fn on_a_hosted_link_only_the_host_moves_an_agent() {
    let (mut simulation, crowd) = start(&islands(|link| link.hosted(true)), Crowd::default());
    let agent = simulation.spawn(crowd, Agent::at([18.0, 10.0]).goal([35.0, 10.0])).unwrap();
    assert!(simulation.set_link_progress(agent, 0.5).is_err());
    let x_after = |simulation: &mut Simulation, steps: usize| {
        (0..steps).for_each(|_| _ = simulation.step().unwrap());
        simulation.agent(agent).unwrap().position[0]
    };
    assert!((18.8..19.6).contains(&x_after(&mut simulation, 100)));
    simulation.set_link_progress(agent, 0.5).unwrap();
    assert!((x_after(&mut simulation, 20) - 25.0).abs() < 0.01);
    assert!(simulation.set_link_progress(agent, 1.5).is_err());
    simulation.set_link_progress(agent, 1.0).unwrap();
    assert!(x_after(&mut simulation, 100) > 34.0);
}

#[test]
fn a_bake_links_gaps_and_ledges_within_its_reach() {
    // Beyond a gap of 1.5 m lies a floor at the same height, and then one 2.5 m lower.
    let floors = [([0.0, 6.0], 2.5), ([7.5, 13.0], 2.5), ([13.0, 20.0], 0.0)];
    let triangles = floors.map(|([left, right], z)| slab([left, 0.0, right, 8.0], [z; 2]));
    let level = Level::from_triangles(triangles.concat()).unwrap();
    let [first, second, low] =
        [[3.0, 4.0, 2.5], [10.0, 4.0, 2.5], [17.0, 4.0, 0.0]].map(Place::xyz);
    for (bake, expected) in [
        (Bake::default(), [false; 4]),
        (Bake::default().jump_reach(1.0).drop_height(2.0), [false; 4]),
        (Bake::default().jump_reach(2.0), [true, true, false, false]),
        (Bake::default().jump_reach(2.0).drop_height(3.0), [true, true, true, false]),
        (Bake::default().jump_height(3.0), [false, false, true, true]),
    ] {
        let map = Map::from_baked(&BakedLevel::bake(&level, &bake).unwrap()).unwrap();
        let arrives = |[from, to]: [Place; 2]| {
            let last = trip(&map, Routing::default(), from, to).0.pop().unwrap();
            last.status == Status::Arrived && distance(last.position, to.xy()) < 0.5
        };
        assert_eq!(
            [[first, second], [second, first], [second, low], [low, second]].map(arrives),
            expected,
            "{bake:?}"
        );
    }
}

/// Three floors of 16 m square, 4 m apart, with ladders between them that share an end and `lean` by so many metres.
fn shaft(lean: f32, rules: impl Fn(Link) -> Link) -> Map {
    let floors = [0.0, 4.0, 8.0].map(|z| slab([0.0, 0.0, 16.0, 16.0], [z; 2]));
    let ends = [0.0, 1.0, 2.0].map(|floor: f32| Place::xyz([8.0 + lean * floor, 8.0, 4.0 * floor]));
    let map = Map::from_baked(&level(floors.concat())).unwrap();
    ends.windows(2)
        .fold(map, |map, ends| map.with_link(rules(Link::between(ends[0], ends[1]))).unwrap())
}

#[test]
fn ladders_and_lifts_that_share_an_end_never_lock() {
    type Rules = fn(Link) -> Link;
    let rules: [Rules; 3] =
        [|link| link, |link| link.speed(0.6), |link| link.width(2.0).capacity(6).duration(4.0)];
    let models = [
        Model::Orca,
        Model::Pedestrian(Default::default()),
        Model::SocialForce(Default::default()),
    ];
    for seed in common::editor::seeds(18).map(|seed| seed as usize) {
        let map = shaft([0.0, 0.7][seed % 2], rules[seed / 2 % 3]);
        let dt = if seed % 5 == 4 { 1.0 / 30.0 } else { 0.1 };
        let settings = Settings::default().dt(dt).threads(1).seed(seed as u64);
        let mut simulation = Simulation::new(settings.map(map)).unwrap();
        let crowd = simulation.add_crowd(leaving().model(models[seed / 6 % 3].clone())).unwrap();
        for [from, to] in [[0.0, 8.0], [8.0, 0.0], [4.0, 0.0]] {
            let scatter =
                Scatter::count(25).area([1.0, 1.0], [15.0, 15.0]).heights(from - 1.0, from + 1.0);
            simulation.scatter(crowd, scatter.goal(Place::xyz([2.0, 2.0, to]))).unwrap();
        }
        while !places(&simulation).is_empty() {
            assert!(
                simulation.tick() as f32 * dt < 700.0,
                "seed {seed}: {:?} are left",
                places(&simulation)
            );
            simulation.step().unwrap();
        }
    }
}

#[test]
fn a_body_that_holds_an_end_is_passed() {
    for held in [[8.0, 8.0, 0.0], [8.0, 8.0, 4.0]] {
        let (mut simulation, crowd) = start(&shaft(0.0, |link| link), leaving());
        let holders = simulation.add_crowd(Crowd::default().hold(true)).unwrap();
        simulation.spawn(holders, Agent::at(Place::xyz(held))).unwrap();
        for y in [4.0, 12.0] {
            simulation
                .spawn(
                    crowd,
                    Agent::at(Place::xyz([5.0, y, 0.0])).goal(Place::xyz([2.0, 2.0, 4.0])),
                )
                .unwrap();
        }
        (0..900).for_each(|_| _ = simulation.step().unwrap());
        assert_eq!(places(&simulation), [held]);
    }
}

#[test]
fn those_who_cannot_get_to_a_link_are_blocked() {
    let (mut simulation, crowd) = start(&shaft(0.0, |link| link), Crowd::default());
    let tanks = simulation.add_crowd(Crowd::default().radius(1.5).hold(true)).unwrap();
    simulation.spawn(tanks, Agent::at(Place::xyz([8.0, 8.0, 0.0]))).unwrap();
    let agent = Agent::at(Place::xyz([3.0, 8.0, 0.0])).goal(Place::xyz([2.0, 2.0, 4.0]));
    let agent = simulation.spawn(crowd, agent).unwrap();
    let mut is_blocked =
        |_| simulation.step().is_ok() && simulation.agent(agent).unwrap().status == Status::Blocked;
    assert!((0..400).any(&mut is_blocked));
}

#[test]
fn a_leap_touches_nothing() {
    let ledge =
        [slab([0.0, 0.0, 6.0, 8.0], [2.5; 2]), slab([6.0, 0.0, 14.0, 8.0], [0.0; 2])].concat();
    let board = |[left, right]: [f32; 2], [bottom, top]: [f32; 2]| {
        let [a, b, c, d] =
            [[left, bottom], [right, bottom], [right, top], [left, top]].map(|[y, z]| [6.0, y, z]);
        [[a, b, c], [a, c, d]]
    };
    let rail = board([0.0, 8.0], [3.4, 3.45]).to_vec();
    let bars = (0..40)
        .flat_map(|bar| board([0.2 * bar as f32 + 0.03, 0.2 * bar as f32 + 0.05], [2.5, 4.5]))
        .collect();
    for (fence, jump, lowest) in [
        (Vec::new(), 0.0, Some(2.4)),
        (rail.clone(), 0.0, None),
        (rail, 1.2, Some(3.5)),
        (bars, 1.2, None),
    ] {
        let level = Level::from_triangles([ledge.clone(), fence].concat()).unwrap();
        let baked =
            BakedLevel::bake(&level, &Bake::default().drop_height(3.0).jump_height(jump)).unwrap();
        let [from, to] = [[3.0, 4.0, 2.5], [10.0, 4.0, 0.0]].map(Place::xyz);
        let states = trip(&Map::from_baked(&baked).unwrap(), Routing::default(), from, to).0;
        assert_eq!(states.last().unwrap().position[0] > 9.0, lowest.is_some());
        let at_edge: Vec<_> =
            states.iter().filter(|own| (own.position[0] - 6.0).abs() < 0.2).collect();
        assert!(
            lowest.is_none_or(
                |lowest| !at_edge.is_empty() && at_edge.iter().all(|own| own.height > lowest)
            ),
            "{at_edge:?}"
        );
    }
}
