//! The built-in leaves at work in the tick.

use super::*;

#[test]
fn sight_respects_range_cone_team_and_walls() {
    let cases = [
        ([19.0, 5.0], 1, true),
        ([19.0, 5.0], 2, false),
        ([22.0, 5.0], 1, false),
        ([13.0, 5.0], 1, false),
        ([19.0, 8.9], 1, true),
        ([18.0, 8.5], 1, false),
        ([19.5, 9.4], 1, false),
    ];
    for (position, team, visible) in cases {
        let mut simulation = walled();
        let range = if position[0] > 20.0 { 10.0 } else { 6.0 };
        let watcher = add(
            &mut simulation,
            Crowd::default().sight(Sight::default().range(range).angle(90.0)).notices([1]),
            [15.0, 5.0],
        );
        let other = add(&mut simulation, Crowd::default().team(team), position);
        run(&mut simulation, 2);
        assert_eq!(
            simulation.agent(watcher).unwrap().sees,
            visible.then_some(other),
            "{position:?}, team {team}"
        );
    }
}

#[test]
fn a_higher_branch_takes_over_and_the_lower_one_starts_afresh() {
    let mut simulation = walled();
    let nodes = r#"<ReactiveFallback>
        <ReactiveSequence><IsAbove value="{fear}" threshold="0.5"/><MoveTo goal="{home}"/></ReactiveSequence>
        <MoveTo goal="35;5" pace="0.5"/>
    </ReactiveFallback>"#;
    let id = add(
        &mut simulation,
        thinking(nodes).value("fear", 0.0).value("home", [2.0, 2.0]),
        [10.0, 5.0],
    );
    let goal_after_thinking = |simulation: &mut Simulation, fear: f32| {
        simulation.set_value(id, "fear", fear).unwrap();
        run(simulation, 20);
        let AgentState { goal, velocity: [vx, vy], .. } = simulation.agent(id).unwrap();
        (goal.unwrap(), (vx.hypot(vy) * 10.0).round())
    };
    assert_eq!(goal_after_thinking(&mut simulation, 0.0), ([35.0, 5.0], 7.0));
    assert_eq!(goal_after_thinking(&mut simulation, 1.0), ([2.0, 2.0], 14.0));
    assert_eq!(goal_after_thinking(&mut simulation, 0.0), ([35.0, 5.0], 7.0));
    run(&mut simulation, 1000);
    assert!(distance(&simulation, id, [35.0, 5.0]) <= 0.25);
    assert_eq!(simulation.point(id, "home"), Ok(Some([2.0, 2.0])));
    assert!(simulation.number(id, "home").unwrap_err().to_string().contains("made it a point"));
    assert!(
        simulation
            .set_value(id, "feer", 1.0)
            .unwrap_err()
            .to_string()
            .contains("did you mean `fear`")
    );
}

#[test]
fn sleep_ends_a_parallel_and_halts_the_walk_beside_it() {
    let mut simulation = walled();
    let nodes = r#"<Sequence>
        <Parallel success_count="1"><MoveTo goal="2;38"/><Sleep msec="2000"/></Parallel>
        <Locate position="{stopped_at}"/><Sleep msec="1000000"/>
    </Sequence>"#;
    let id = add(&mut simulation, thinking(nodes), [2.0, 2.0]);
    run(&mut simulation, 20);
    assert_eq!(simulation.point(id, "stopped_at"), Ok(None));
    run(&mut simulation, 50);
    assert!(distance(&simulation, id, [2.0, 2.0 + 2.0 * 1.4]) < 0.02);
    assert_eq!(
        simulation.point(id, "stopped_at"),
        Ok(Some(simulation.agent(id).unwrap().position))
    );
    assert_eq!(simulation.agent(id).unwrap().status, Status::Idle);
}

#[test]
fn one_chases_and_the_other_flees() {
    let mut simulation = walled();
    let eyes = || Sight::default().angle(360.0);
    let chase = r#"<Sequence><Chase reach="0.8"/><Locate position="{caught_at}"/><Sleep msec="1000000"/></Sequence>"#;
    let flee = r#"<Sequence><CanSee within="4" position="{threat}"/><Flee from="{threat}" distance="30" pace="0.5"/></Sequence>"#;
    let hunter = add(&mut simulation, thinking(chase).sight(eyes()).notices([1]), [10.0, 2.0]);
    let quarry =
        add(&mut simulation, thinking(flee).sight(eyes()).notices([0]).team(1), [10.0, 10.0]);
    run(&mut simulation, 25);
    assert!(distance(&simulation, quarry, [10.0, 10.0]) < 0.3, "it has not been frightened yet");
    run(&mut simulation, 100);
    let [_, y] = simulation.point(hunter, "caught_at").unwrap().unwrap();
    assert!((11.0..16.0).contains(&y), "{y}");
    assert!(simulation.agent(quarry).unwrap().position[1] > y + 1.0);
}

#[test]
fn influence_is_stamped_fades_and_leads_round_the_wall() {
    let mut simulation = walled();
    simulation.add_influence(Influence::named("still").spread(0.0).half_life(1.0)).unwrap();
    simulation.add_influence(Influence::named("scent").spread(10.0).half_life(60.0)).unwrap();
    simulation.stamp("still", [3.5, 3.5], 8.0).unwrap();
    run(&mut simulation, 21);
    assert!((simulation.influence("still", [3.9, 3.1]).unwrap() - 2.0).abs() < 1e-4);

    add(&mut simulation, thinking(r#"<Stamp layer="scent" amount="5"/>"#).hold(true), [25.5, 22.5]);
    run(&mut simulation, 600);
    let nodes = r#"<ReactiveSequence><SampleInfluence layer="scent" value="{here}"/><FollowInfluence layer="scent"/></ReactiveSequence>"#;
    let hound = add(&mut simulation, thinking(nodes), [15.5, 22.5]);
    run(&mut simulation, 400);
    assert!(distance(&simulation, hound, [25.5, 22.5]) < 1.5);
    assert!(simulation.number(hound, "here").unwrap() > 1.0);
}

#[test]
fn every_agent_thinks_at_the_think_rate_and_chance_is_fair() {
    let mut simulation = Simulation::new(Settings::default()).unwrap();
    for name in ["all", "some"] {
        simulation
            .add_influence(
                Influence::named(name).area([0.0, 0.0], [500.0, 1.0]).spread(0.0).half_life(1e9),
            )
            .unwrap();
    }
    let nodes = r#"<Sequence><Stamp layer="all"/><Chance probability="0.25"/><Stamp layer="some"/></Sequence>"#;
    let crowd = simulation.add_crowd(thinking(nodes).hold(true)).unwrap();
    let spots = || (0..500).map(|x| [x as f32 + 0.5, 0.5]);
    simulation.spawn_batch(crowd, spots().map(Agent::at)).unwrap();
    run(&mut simulation, 61);
    assert!(spots().all(|spot| simulation.influence("all", spot) == Ok(10.0)));
    let some: f32 = spots().map(|spot| simulation.influence("some", spot).unwrap()).sum();
    assert!((1150.0..1350.0).contains(&some), "{some} of 5000");
}

#[test]
fn picked_points_are_near_and_reachable_and_survive_a_despawn() {
    let map = Map::from_grid(60, 30, 1.0, |column, _| column != 30).unwrap();
    let mut simulation = Simulation::new(Settings::default().map(map)).unwrap();
    let nodes = r#"<Sequence><PickPoint around="28;15" within="9" point="{spot}"/><Sleep msec="1000000"/></Sequence>"#;
    let crowd = simulation.add_crowd(thinking(nodes)).unwrap();
    let ids =
        simulation.scatter(crowd, Scatter::count(200).area([0.0, 0.0], [29.0, 30.0])).unwrap();
    run(&mut simulation, 6);
    let spots = |simulation: &Simulation| {
        ids[70..]
            .iter()
            .map(|&id| simulation.point(id, "spot").unwrap().unwrap())
            .collect::<Vec<_>>()
    };
    let picked = spots(&simulation);
    assert!(picked.iter().all(|&[x, y]| x <= 29.75 && (x - 28.0).hypot(y - 15.0) <= 9.0));
    assert!(picked.iter().any(|&[x, _]| x < 22.0) && picked.iter().any(|&[x, _]| x > 28.0));
    simulation.despawn_batch(&ids[..70]).unwrap();
    run(&mut simulation, 12);
    assert_eq!(spots(&simulation), picked, "those that moved to other rows are still asleep");
}

#[test]
fn a_sleeper_that_moves_to_another_row_does_not_wake_early() {
    let mut simulation = walled();
    let nodes = r#"<Sequence><Sleep msec="2000"/><Locate position="{woke_at}"/></Sequence>"#;
    let crowd = simulation.add_crowd(thinking(nodes).think_rate(0.5)).unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(129)).unwrap();
    // The last agent falls asleep in step 2, then moves to a block that thinks in step 20.
    run(&mut simulation, 3);
    simulation.despawn(ids[0]).unwrap();
    run(&mut simulation, 19);
    assert_eq!(simulation.point(ids[128], "woke_at"), Ok(None));
    run(&mut simulation, 20);
    assert!(simulation.point(ids[128], "woke_at").unwrap().is_some());
}

#[test]
fn a_layer_that_does_not_spread_still_has_a_slope() {
    let mut simulation = walled();
    simulation.add_influence(Influence::named("trail").spread(0.0).half_life(1000.0)).unwrap();
    (2..12).for_each(|x| simulation.stamp("trail", [x as f32 + 0.5, 5.5], x as f32).unwrap());
    let id = add(&mut simulation, thinking(r#"<FollowInfluence layer="trail"/>"#), [2.5, 5.5]);
    run(&mut simulation, 100);
    assert!(distance(&simulation, id, [11.0, 5.5]) < 1.0);
}

#[test]
fn a_tree_that_repeats_its_goal_arrives_once() {
    let mut simulation = walled();
    add(&mut simulation, thinking(r#"<MoveTo goal="7;5"/>"#), [5.0, 5.0]);
    let step = |_| {
        run(&mut simulation, 1);
        simulation.events().len()
    };
    assert_eq!((0..100).map(step).sum::<usize>(), 1);
}
