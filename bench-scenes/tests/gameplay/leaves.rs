//! Leaves that read, choose and change agents, against the same choices made by the test.

use super::*;

fn thinking(nodes: &str) -> Crowd {
    Crowd::default().think_rate(100.0).behaviour(tree(nodes))
}

fn agent_in(simulation: &Simulation, agent: AgentId, key: &str) -> Option<AgentId> {
    match simulation.value(agent, key).unwrap() {
        Some(Value::Agent(other)) => Some(other),
        _ => None,
    }
}

#[test]
fn counts_and_targets_equal_brute_force_with_keys_and_with_components() {
    for is_component in [false, true] {
        let simulation = &mut start(None);
        if is_component {
            simulation.add_key_component("health", 0_u16).unwrap();
        }
        let hunter = "<Sequence>
            <ForceSuccess><CountAgents within='6' side='others' angle='100' if='other.health &lt; limit' count='{weak}'/></ForceSuccess>
            <ForceSuccess><PickTarget within='4' team='1' score='-other.health - other.distance' who='{prey}'/></ForceSuccess>
            <ForceSuccess><PickTarget within='3' side='own' who='{friend}'/></ForceSuccess>
            <ForceSuccess><ReadAgent who='{prey}' code='left := other.health; there := other.position'/></ForceSuccess>
        </Sequence>";
        // The prey change their keys in the same stage, which the hunters must not see.
        let prey = thinking("<Script code='health += 1000'/>").team(1).value("health", 0.0);
        let crowds = [prey, thinking(hunter).value("limit", 50.0)]
            .map(|crowd| simulation.add_crowd(crowd).unwrap());
        let scatter = |count| Scatter::count(count).area([0.0; 2], [90.0; 2]).facing(0.0);
        let [prey, hunters] = [(0, 4200), (1, 300)]
            .map(|(at, count)| simulation.scatter(crowds[at], scatter(count)).unwrap());
        let mut random = fastrand::Rng::with_seed(1);
        let prey: Vec<_> = prey
            .iter()
            .map(|&agent| (agent, position(simulation, agent), f64::from(random.u8(..100))))
            .collect();
        prey.iter().for_each(|&(agent, _, health)| {
            simulation.set_value(agent, "health", health as f32).unwrap()
        });
        assert!(run(simulation, 1).is_empty());
        assert_eq!(
            simulation.number(prey[4199].0, "health").unwrap(),
            prey[4199].2 as f32 + 1000.0
        );
        let places: Vec<_> =
            hunters.iter().map(|&agent| (agent, position(simulation, agent))).collect();
        for &(hunter, here) in &places {
            let near = |reach: f64| prey.iter().filter(move |own| distance(own.1, here) <= reach);
            let is_ahead =
                |[x, y]: [f32; 2]| (y - here[1]).atan2(x - here[0]).abs().to_degrees() <= 50.0;
            let weak = near(6.0).filter(|own| own.2 < 50.0 && is_ahead(own.1)).count();
            assert_eq!(simulation.number(hunter, "weak").unwrap(), weak as f32);
            let best = near(4.0)
                .min_by(|a, b| (a.2 + distance(a.1, here)).total_cmp(&(b.2 + distance(b.1, here))))
                .unwrap();
            assert_eq!(agent_in(simulation, hunter, "prey"), Some(best.0));
            assert_eq!(simulation.number(hunter, "left").unwrap(), best.2 as f32);
            assert_eq!(simulation.point(hunter, "there").unwrap(), Some(best.1));
            let friends =
                places.iter().filter(|own| own.0 != hunter && distance(own.1, here) <= 3.0);
            let friend = friends.min_by(|a, b| distance(a.1, here).total_cmp(&distance(b.1, here)));
            assert_eq!(agent_in(simulation, hunter, "friend"), friend.map(|own| own.0));
        }
    }
}

fn walled() -> Map {
    Map::from_wkt("POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0), (9 3, 10 3, 10 7, 9 7, 9 3))").unwrap()
}

#[test]
fn the_weakest_in_sight_is_not_the_one_behind_a_wall_or_a_floor() {
    for (map, hidden) in
        [(walled(), on_ground(11.0, 5.0)), (storeys(), Place::xyz([11.0, 5.0, 4.0]))]
    {
        for (among, expected) in [("nearby", 2), ("unhidden", 1), ("seen", 1), ("remembered", 1)] {
            let simulation = &mut start(Some(&map));
            let guard = format!(
                "<PickTarget among='{among}' within='9' score='-other.health' who='{{prey}}'/>"
            );
            let guard = simulation
                .add_crowd(thinking(&guard).sight(Sight::default().angle(360.0)))
                .unwrap();
            let prey = simulation
                .add_crowd(thinking("<Script code='health += 0'/>").value("health", 9.0))
                .unwrap();
            let guard = simulation.spawn(guard, Agent::at(on_ground(6.0, 5.0))).unwrap();
            let ids = simulation
                .spawn_batch(
                    prey,
                    [on_ground(7.0, 5.0), on_ground(2.0, 5.0), hidden].map(Agent::at),
                )
                .unwrap();
            ids.iter().zip([9.0, 5.0, 1.0]).for_each(|(&agent, health)| {
                simulation.set_value(agent, "health", health).unwrap()
            });
            run(simulation, 1);
            assert_eq!(agent_in(simulation, guard, "prey"), Some(ids[expected]), "{among}");
        }
    }
}

#[test]
fn spots_are_scored_by_distance_sight_crowding_and_layers() {
    let pick = |map: &Map, from: Place, ports: &str| {
        let simulation = &mut start(Some(map));
        simulation.add_influence(Influence::named("loot").spread(0.0)).unwrap();
        simulation.stamp("loot", [4.5, 7.5], 5.0).unwrap();
        let crowds = [Crowd::default(), thinking(&format!("<PickSpot {ports} point='{{spot}}'/>"))];
        let [others, crowd] = crowds.map(|crowd| simulation.add_crowd(crowd).unwrap());
        simulation.spawn(others, Agent::at(on_ground(14.0, 5.0))).unwrap();
        let agent = simulation.spawn(crowd, Agent::at(from)).unwrap();
        assert!(run(simulation, 3).is_empty());
        simulation.place(agent, "spot").unwrap()
    };
    let flat = |from: [f32; 2], ports| pick(&walled(), from.into(), ports).map(Place::xy);
    assert_eq!(flat([2.5, 5.5], "within='4' score='spot.loot'"), Some([4.5, 7.5]));
    assert_eq!(flat([2.5, 5.5], "within='4' if='spot.distance > 5'"), None);
    assert_eq!(
        flat([12.0, 5.0], "pattern='ring' within='2' score='x(spot.position)'"),
        Some([14.0, 5.0])
    );
    let [x, y] = flat(
        [12.0, 5.0],
        "pattern='ring' within='2' spacing='0.5' score='x(spot.position) - 9 * spot.agents'",
    )
    .unwrap();
    assert!((0.5..1.1).contains(&distance([x, y], [14.0, 5.0])), "{x}, {y}");
    assert_eq!(flat([12.0, 1.0], "within='8' threat='5;5' if='spot.hidden'"), Some([12.0, 2.0]));
    let [x, y] = flat(
        [12.0, 1.0],
        "pattern='cover' within='8' threat='5;5' if='spot.hidden' score='-x(spot.position)'",
    )
    .unwrap();
    assert!((x - 10.6).abs() < 0.01 && (3.0..7.0).contains(&y), "{x}, {y}");
    let upstairs =
        pick(&storeys(), Place::xyz([5.0, 5.0, 4.0]), "within='3' score='x(spot.position)'")
            .unwrap();
    assert!(
        upstairs.xy() == [8.0, 5.0] && (upstairs.height().unwrap() - 4.0).abs() < 0.2,
        "{upstairs:?}"
    );
}

#[test]
fn a_bite_slows_knocks_back_and_converts() {
    let simulation = &mut start(None);
    let bite = "<Sequence><PickTarget within='2' side='others' who='{prey}'/><KnockBack who='{prey}' speed='4'/>
        <Transfer who='{prey}' crowd='0'/><SetAgent who='{prey}' speed='0.3' priority='2'/><SetAgent hold='true'/></Sequence>";
    let crowds = [thinking(bite).team(1), Crowd::default()]
        .map(|crowd| simulation.add_crowd(crowd).unwrap());
    let zombie = simulation.spawn(crowds[0], Agent::at([0.0, 0.0])).unwrap();
    let ids = simulation
        .spawn_batch(crowds[1], [[0.0, 1.5], [0.0, 3.9], [0.0, 9.0]].map(Agent::at))
        .unwrap();
    assert!(run(simulation, 40).is_empty());
    let states: Vec<_> = ids.iter().map(|&agent| simulation.agent(agent).unwrap()).collect();
    assert_eq!(
        states.iter().map(|own| (own.team, own.speed, own.priority, own.hold)).collect::<Vec<_>>(),
        [(1, 0.3, 2, true), (1, 0.3, 2, false), (0, 1.4, 0, false)]
    );
    assert!(distance(states[1].position, [0.0, 3.9 + 0.8]) < 0.01, "{states:?}");
    assert!(simulation.agent(zombie).unwrap().hold);
}

#[test]
fn a_running_walk_follows_its_pace() {
    let simulation = &mut start(Some(&walled()));
    let crowd = simulation
        .add_crowd(thinking("<MoveTo goal='19;5' pace='{pace}'/>").value("pace", 1.0).speed(2.0))
        .unwrap();
    let agent = simulation.spawn(crowd, Agent::at([1.0, 5.0])).unwrap();
    for pace in [1.0, 0.25, 0.0, 0.5] {
        simulation.set_value(agent, "pace", pace).unwrap();
        run(simulation, 20);
        let speed = distance(simulation.agent(agent).unwrap().velocity, [0.0; 2]) as f32;
        assert!((speed - 2.0 * pace).abs() < 0.01, "{speed} at {pace}");
    }
    assert!(run(simulation, 400).iter().any(|event| matches!(event, Event::Arrived { .. })));
}

#[test]
fn trees_systems_leaves_and_the_host_share_a_key_component() {
    let prepare = || {
        let mut simulation = start(None);
        let health = simulation.add_key_component("health", 100_u32).unwrap();
        let post = simulation.add_key_component("post", None::<[f32; 2]>).unwrap();
        let doubles = move |batch: &mut Batch<'_>| {
            batch.each(|actor| {
                actor.component(health).and_then(|own| actor.set_component(health, 2 * own)).is_ok()
            })
        };
        simulation.add_leaf(LeafType::instant("Double"), doubles).unwrap();
        let heals = move |chunk: &mut Chunk<'_>| {
            chunk.column(health)?.iter_mut().for_each(|own| *own += 1);
            Ok(())
        };
        simulation.add_system(System::named("heal"), heals).unwrap();
        (simulation, health, post)
    };
    let (mut simulation, health, post) = prepare();
    let crowd = thinking(
        "<Sequence><Script code='health -= 10; post := point(health, 1)'/><Double/><Script code='health -= 0.8'/></Sequence>",
    );
    let crowds = [crowd.clone(), crowd.value("health", 20.0)]
        .map(|crowd| simulation.add_crowd(crowd).unwrap());
    let ids = [0, 1].map(|at| simulation.spawn(crowds[at], Agent::at([at as f32, 0.0])).unwrap());
    run(&mut simulation, 1);
    assert_eq!(ids.map(|agent| *simulation.component(agent, health).unwrap()), [180, 20]);
    assert_eq!(simulation.component(ids[0], post).unwrap(), &Some([90.0, 1.0]));
    simulation.set_value(ids[0], "health", 30.0).unwrap();
    simulation.set_component(ids[1], health, 40).unwrap();
    assert_eq!(
        (
            simulation.component(ids[0], health).unwrap(),
            simulation.number(ids[1], "health").unwrap()
        ),
        (&30, 40.0)
    );

    let (mut loaded, ..) = prepare();
    loaded.load_bytes(&simulation.snapshot().unwrap().to_bytes().unwrap()).unwrap();
    for own in [&mut simulation, &mut loaded] {
        let late = own.spawn(crowds[1], Agent::at([5.0, 0.0])).unwrap();
        run(own, 1);
        assert_eq!(
            [ids[0], ids[1], late].map(|agent| own.number(agent, "health").unwrap()),
            [40.0, 60.0, 20.0]
        );
    }
    assert_eq!(loaded.state_hash(), simulation.state_hash());
    let error =
        simulation.add_crowd(thinking("<MoveTo goal='{health}'/>")).unwrap_err().to_string();
    assert!(error.contains("health") && error.contains("a point"), "{error}");
}

#[test]
fn a_hosts_leaf_and_a_system_read_others() {
    let simulation = &mut start(None);
    let shoves = |batch: &mut Batch<'_>| {
        let mut hits = Vec::new();
        batch.each(|actor| {
            actor.query(Query::nearest(actor.position(), 1).except(actor.id()), &mut hits).unwrap();
            let (other, body) = (hits[0].agent, actor.body(hits[0].agent).unwrap());
            assert!(actor.value_of(other, "unnamed").is_err());
            let Some(Value::Number(weight)) = actor.value_of(other, "weight").unwrap() else {
                return false;
            };
            actor.set_attribute(other, Attribute::Speed(weight + body.place.xy()[0])).is_ok()
        })
    };
    simulation.add_leaf(LeafType::instant("Shove").reads_others(["weight"]), shoves).unwrap();
    let counted = simulation.add_component("counted", 0.0_f32).unwrap();
    let counts = move |chunk: &mut Chunk<'_>| {
        let mut hits = Vec::new();
        for (&position, own) in chunk.positions().iter().zip(chunk.column(counted)?) {
            chunk.query(Query::within(position, 3.5), &mut hits)?;
            *own = hits.iter().map(|hit| chunk.body(hit.agent).unwrap().radius).sum();
        }
        Ok(())
    };
    simulation.add_system(System::named("count"), counts).unwrap();
    let crowd =
        thinking("<Sequence><Script code='weight += 0'/><Shove/></Sequence>").value("weight", 5.0);
    let crowd = simulation.add_crowd(crowd).unwrap();
    let ids = simulation.spawn_batch(crowd, [0.0, 1.0, 4.0].map(|x| Agent::at([x, 0.0]))).unwrap();
    assert!(run(simulation, 1).is_empty());
    let seen = ids.iter().map(|&agent| {
        (simulation.agent(agent).unwrap().speed, *simulation.component(agent, counted).unwrap())
    });
    assert_eq!(seen.collect::<Vec<_>>(), [(5.0, 0.5), (6.0, 0.75), (1.4, 0.5)]);
}

#[test]
fn faulty_choices_name_their_cause() {
    for (node, cause) in [
        ("<CountAgents/>", "`within` needs a value"),
        ("<PickTarget among='seen'/>", "needs eyes"),
        ("<PickTarget within='1' score='spot.distance'/>", "calls its candidate `other`"),
        ("<PickTarget within='1' score='other.position'/>", "a number"),
        ("<ReadAgent code='other.health := 0'/>", "can only be read"),
        ("<Script code='a := other.health'/>", "can stand only in"),
        ("<PickSpot within='500' point='{a}'/>", "10000 places"),
        ("<PickSpot within='5' if='spot.hidden' point='{a}'/>", "needs the port `threat`"),
        ("<PickSpot within='5' if='spot.hiden' point='{a}'/>", "a spot has"),
        ("<PickSpot within='5' pattern='cover' point='{a}'/>", "needs a map"),
    ] {
        let behaviour =
            Behaviour::from_xml(&format!("<root><BehaviorTree>{node}</BehaviorTree></root>"));
        let added =
            behaviour.and_then(|own| start(None).add_crowd(Crowd::default().behaviour(own)));
        let error = added.unwrap_err().to_string();
        assert!(error.contains(cause), "{node}: {error}");
    }
    let simulation = &mut start(None);
    simulation.add_crowd(thinking("<CountAgents within='5' if='other.helth'/>")).unwrap();
    let events = run(simulation, 1);
    assert!(
        matches!(&events[..], [Event::Rejected { error, .. }] if error.to_string().contains("`helth`")),
        "{events:?}"
    );
}

fn counting(among: &str) -> Crowd {
    thinking(&format!("<CountAgents among='{among}' within='9' at_least='0' count='{{n}}'/>"))
        .sight(Sight::default().angle(360.0))
}

#[test]
fn the_unhidden_are_those_that_eyes_of_that_height_see() {
    for (eyes, wall, expected) in [(0.5, 1.0, 0.0), (3.0, 2.0, 1.0)] {
        for among in ["unhidden", "seen"] {
            let simulation = &mut start(Some(&rooms()[1].1));
            let outline = Outline::rectangle([5.0, 0.0], [5.3, 10.0]);
            simulation.add_obstacle(Obstacle::new(outline.heights(0.0, wall))).unwrap();
            let crowd = simulation.add_crowd(counting(among).eye_height(eyes)).unwrap();
            let ids =
                simulation.spawn_batch(crowd, [[3.0, 5.0], [7.0, 5.0]].map(Agent::at)).unwrap();
            run(simulation, 5);
            assert_eq!(simulation.number(ids[0], "n").unwrap(), expected, "{among} {eyes}");
        }
    }
}

#[test]
fn all_in_sight_are_seen_however_small_the_memory() {
    struct Curtain;
    impl throng::RayTest for Curtain {
        fn test(&self, _: [f32; 3], ends: &[[f32; 3]], blocked: &mut [bool]) {
            ends.iter().zip(blocked).for_each(|(end, blocked)| *blocked = end[1] > 6.5);
        }
    }
    for (has_curtain, expected) in [(false, 18.0), (true, 13.0)] {
        let simulation = &mut start(Some(&walled()));
        simulation.set_ray_test(has_curtain.then(|| std::sync::Arc::new(Curtain) as _));
        let (guards, others) = (
            simulation.add_crowd(counting("seen")).unwrap(),
            simulation.add_crowd(Crowd::default()).unwrap(),
        );
        let guard = simulation.spawn(guards, Agent::at([8.0, 5.0])).unwrap();
        let places = (0..18).map(|at| [(2 + at / 9 * 2) as f32, (1 + at % 9) as f32]);
        // The last is behind the wall, which the host's test knows nothing of.
        simulation.spawn_batch(others, places.chain([[11.0, 5.0]]).map(Agent::at)).unwrap();
        run(simulation, 5);
        assert_eq!(simulation.number(guard, "n").unwrap(), expected);
    }
}

#[test]
fn a_spot_is_never_on_the_floor_above() {
    let mut triangles = two_floors();
    // Upstairs goes on where the ground floor ends.
    triangles.extend(slab([20.0, 0.0, 26.0, 10.0], [4.0; 2]));
    let level =
        BakedLevel::bake(&Level::from_triangles(triangles).unwrap(), &Bake::default()).unwrap();
    let simulation = &mut start(Some(&Map::from_baked(&level).unwrap()));
    let crowd = simulation
        .add_crowd(thinking("<PickSpot within='6' score='x(spot.position)' point='{p}'/>"))
        .unwrap();
    let agent = simulation.spawn(crowd, Agent::at(on_ground(19.0, 5.0))).unwrap();
    run(simulation, 3);
    let [x, _] = simulation.point(agent, "p").unwrap().unwrap();
    assert!((18.9..20.0).contains(&x), "{x}");
}
