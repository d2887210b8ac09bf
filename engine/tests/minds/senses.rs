//! Sight, hearing, smell, memory and influence.

use super::*;

fn memory(simulation: &Simulation, agent: AgentId) -> Vec<Recollection> {
    let mut memory = Vec::new();
    simulation.read_memory(agent, &mut memory).unwrap();
    memory
}

fn sentry() -> Crowd {
    Crowd::default().hold(true).think_rate(10.0)
}

#[test]
fn a_target_at_the_edge_is_seen_once_lost_once_and_forgotten_after_the_memorys_span() {
    let (mut simulation, log) = (open(), Log::new());
    let watcher = add(
        &mut simulation,
        sentry().sight(Sight::default().range(10.0).lose_range(12.0)).memory(4, 3.0),
        [0.0; 2],
    );
    let target = add(&mut simulation, Crowd::default().team(5), [10.1, 0.0]);
    let (_subscriptions, mut told) = (
        ["seen", "lost", "forgotten"].map(|event| listen(&mut simulation, event, &log)),
        Vec::new(),
    );
    for tick in 0..80 {
        let x = if tick < 20 {
            [10.1, 9.9][tick % 2]
        } else if tick == 20 {
            11.9
        } else {
            tick as f32 - 8.0
        };
        simulation.teleport(target, [x, 0.0]).unwrap();
        run(&mut simulation, 1);
        for message in log.take() {
            assert_eq!(
                (message.recipient(), message.get("who"), message.get("team")),
                (Some(watcher), Some(&target.into()), Some(&5.0.into()))
            );
            told.push((
                tick,
                message.type_name().to_owned(),
                message.get("position").cloned().unwrap(),
            ));
        }
        if tick == 40 {
            let [known] = &memory(&simulation, watcher)[..] else { panic!() };
            assert_eq!(
                (known.who, known.is_visible, known.sense, known.position, known.tick),
                (Some(target), false, Sense::Sight, [11.9, 0.0], 21)
            );
        }
    }
    let expected = [(1, "seen", 9.9), (21, "lost", 11.9), (51, "forgotten", 11.9)];
    assert_eq!(told, expected.map(|(tick, event, x)| (tick, event.to_owned(), [x, 0.0].into())));
    assert_eq!(memory(&simulation, watcher), []);
}

#[test]
fn sight_and_hearing_share_one_team_filter() {
    let mut simulation = open();
    let watcher = add(
        &mut simulation,
        sentry().sight(Sight::default()).hearing(Hearing::default()).notices([1]),
        [0.0; 2],
    );
    let others = [(1, 4.0), (2, 3.0), (1, -4.0), (2, -3.0)]
        .map(|(team, x)| add(&mut simulation, alert("<MakeSound/>").team(team), [x, 0.0]));
    run(&mut simulation, 3);
    let known: Vec<_> = memory(&simulation, watcher)
        .iter()
        .map(|known| (known.who.unwrap(), known.sense, known.is_visible))
        .collect();
    assert_eq!(known, [(others[0], Sense::Sight, true), (others[2], Sense::Hearing, false)]);
}

#[test]
fn each_sound_is_heard_once_by_those_that_the_law_of_distance_and_walls_allows() {
    // Walls along x = 20 and x = 30, from side to side.
    let map = Map::from_grid(60, 60, 1.0, |column, _| column != 20 && column != 30).unwrap();
    let (mut simulation, log) =
        (Simulation::new(Settings::default().map(map)).unwrap(), Log::new());
    let crowd = simulation
        .add_crowd(
            Crowd::default().hold(true).hearing(Hearing::default().threshold(30.0).wall_loss(8.0)),
        )
        .unwrap();
    let (ids, _subscription) = (
        simulation.scatter(crowd, Scatter::count(700)).unwrap(),
        listen(&mut simulation, "heard", &log),
    );
    let mut counts = Vec::new();
    for (source, decibels) in [
        ([15.3, 9.1], 48.0),
        ([25.5, 40.0], 62.0),
        ([5.2, 30.7], 79.0),
        ([55.0, 5.0], 130.0),
        ([9.0, 9.0], 29.0),
    ] {
        simulation.make_sound(source, decibels, None).unwrap();
        run(&mut simulation, 17);
        let hears = |id: &&AgentId| {
            let x = simulation.agent(**id).unwrap().position[0];
            let walls =
                [20.5, 30.5].iter().filter(|&&wall| (x < wall) != (source[0] < wall)).count();
            decibels
                - 20.0 * distance(&simulation, **id, source).max(1.0).log10()
                - 8.0 * walls as f32
                >= 30.0
        };
        let mut heard: Vec<_> =
            log.take().iter().map(|message| message.recipient().unwrap()).collect();
        heard.sort();
        assert!(heard.iter().eq(ids.iter().filter(hears)), "{decibels} dB");
        counts.push(heard.len());
    }
    assert!(counts[..4].is_sorted() && counts[0] > 10 && counts[3..] == [700, 0], "{counts:?}");
}

#[test]
fn a_bounded_memory_tells_of_all_that_comes_and_goes() {
    let (mut simulation, log) = (walled(), Log::new());
    let nodes = "<ReactiveSequence><ForceSuccess><Sequence><Chance probability='0.05'/><MakeSound/></Sequence></ForceSuccess><Wander/></ReactiveSequence>";
    let crowd = thinking(nodes)
        .sight(Sight::default().range(4.0).lose_range(5.0))
        .hearing(Hearing::default().threshold(48.0))
        .memory(3, 1.0);
    let crowd = simulation.add_crowd(crowd).unwrap();
    let mut ids = simulation.scatter(crowd, Scatter::count(200)).unwrap();
    let (_subscriptions, mut visible, mut sightings) =
        (["seen", "lost"].map(|event| listen(&mut simulation, event, &log)), Vec::new(), 0);
    for step in 0..200 {
        if step % 4 == 0 {
            let gone = ids.remove(step % 50);
            simulation.despawn(gone).unwrap();
            visible.retain(|(watcher, _)| *watcher != gone);
        }
        run(&mut simulation, 1);
        for message in log.take() {
            let pair = (message.recipient().unwrap(), message.get("who").cloned().unwrap());
            assert_eq!(visible.contains(&pair), message.type_name() == "lost");
            visible.retain(|other| *other != pair);
            visible.extend((message.type_name() == "seen").then_some(pair));
        }
        let in_sight = |&id: &AgentId| {
            memory(&simulation, id)
                .into_iter()
                .filter(|known| known.is_visible)
                .map(move |known| (id, known.who.unwrap().into()))
        };
        let remembered: Vec<_> = ids.iter().flat_map(in_sight).collect();
        assert!(
            remembered.len() == visible.len()
                && remembered.iter().all(|pair| visible.contains(pair))
        );
        assert!(ids.iter().all(|&id| memory(&simulation, id).len() <= 4));
        sightings += visible.len();
    }
    assert!(sightings > 20_000, "{sightings}");
}

#[test]
fn a_guard_turns_to_a_noise_sees_the_thief_and_goes_where_it_lost_sight() {
    let mut simulation = walled();
    let nodes = "<Sequence>
        <WaitForMessage type='heard' arguments='position={noise}'/><Face point='{noise}'/>
        <WaitForMessage type='seen' arguments='who={thief}'/><WaitForMessage type='lost'/>
        <Recall only='{thief}' sense='sight' position='{last}'/><MoveTo goal='{last}'/><Sleep msec='1e9'/>
    </Sequence>";
    let guard = add(
        &mut simulation,
        thinking(nodes).sight(Sight::default().range(20.0).angle(60.0)).hearing(Hearing::default()),
        [18.0, 20.0],
    );
    let thief = add(&mut simulation, Crowd::default(), [18.0, 28.0]);
    run(&mut simulation, 10);
    assert_eq!(simulation.agent(guard).unwrap().sees, None);
    simulation.make_sound([18.0, 28.0], 60.0, Some(thief)).unwrap();
    simulation.move_to(thief, [35.0, 20.0]).unwrap();
    run(&mut simulation, 200);
    let last = simulation.point(guard, "last").unwrap().unwrap();
    assert!(
        distance(&simulation, guard, last) <= 0.25 && (last[0] - 20.0).hypot(last[1] - 30.3) < 1.0,
        "{last:?}"
    );
}

#[test]
fn a_pack_follows_a_scent_round_a_barrier_that_appears_in_its_way() {
    let mut simulation = Simulation::new(
        Settings::default().dt(0.1).map(Map::from_grid(60, 50, 1.0, |_, _| true).unwrap()),
    )
    .unwrap();
    simulation.add_influence(Influence::named("scent").spread(10.0).half_life(4.0)).unwrap();
    add(&mut simulation, Crowd::default().hold(true).scent("scent", 1.0), [50.5, 25.5]);
    run(&mut simulation, 300);
    let nodes = "<ReactiveSequence><Recall sense='smell' msec='0'/><FollowInfluence layer='scent'/></ReactiveSequence>";
    let pack = simulation
        .add_crowd(thinking(nodes).speed(2.5).smell(Smell::of("scent").threshold(1e-10)))
        .unwrap();
    let ids = simulation.scatter(pack, Scatter::count(8).area([14.0, 22.0], [19.0, 28.0])).unwrap();
    run(&mut simulation, 30);
    // A pocket that opens away from the quarry.
    for [low, high] in
        [[[34.0, 15.0], [35.0, 36.0]], [[28.0, 15.0], [34.0, 16.0]], [[28.0, 35.0], [34.0, 36.0]]]
    {
        simulation.add_obstacle(Obstacle::new(Outline::rectangle(low, high))).unwrap();
    }
    run(&mut simulation, 60);
    assert!(ids.iter().all(|&id| simulation.agent(id).unwrap().position[0] < 34.0));
    run(&mut simulation, 700);
    assert!(
        ids.iter().all(|&id| distance(&simulation, id, [50.5, 25.5]) < 2.5),
        "{:?}",
        ids.iter().map(|&id| simulation.agent(id).unwrap().position).collect::<Vec<_>>()
    );
}

#[test]
fn layers_combine_and_their_best_spots_equal_brute_force() {
    let mut simulation = walled();
    let named = Influence::named;
    for layer in [
        named("red").spread(9.0),
        named("blue").spread(9.0),
        named("all").sum("red", "blue"),
        named("lead").difference("red", "blue"),
        named("front").tension("red", "blue"),
        named("coarse").cell_size(2.0),
    ] {
        simulation.add_influence(layer).unwrap();
    }
    assert_says(
        simulation.add_influence(named("odd").sum("red", "coarse")),
        "the same area and cell_size",
    );
    assert_says(simulation.stamp("all", [1.0; 2], 1.0), "takes no stamps");
    for (layer, x) in [("red", 4.5), ("blue", 14.5)] {
        add(&mut simulation, Crowd::default().hold(true).scent(layer, 10.0), [x, 20.5]);
    }
    let scout = add(
        &mut simulation,
        thinking(
            "<Sequence><Sleep msec='9000'/><FindSpot layer='front' within='12' point='{spot}'/></Sequence>",
        ),
        [9.0, 12.0],
    );
    run(&mut simulation, 100);
    assert_eq!(simulation.point(scout, "spot"), Ok(Some([9.5, 20.5])));

    let cells = || {
        (0..1600)
            .map(|cell| [(cell % 40) as f32 + 0.5, (cell / 40) as f32 + 0.5])
            .filter(|&cell| simulation.map().unwrap().is_walkable(cell))
    };
    for cell in cells() {
        let [red, blue, all, lead, front] = ["red", "blue", "all", "lead", "front"]
            .map(|layer| simulation.influence(layer, cell).unwrap());
        assert!(
            all == red + blue
                && lead == red - blue
                && (front - (all - lead.abs())).abs() <= 1e-6 * all
        );
    }
    for (centre, within) in [([10.2, 10.7], 6.0), ([19.0, 22.0], 4.0), ([0.0, 39.0], 30.0)] {
        let near = || {
            cells()
                .filter(|[x, y]| (x - centre[0]).hypot(y - centre[1]) <= within)
                .map(|cell| simulation.influence("lead", cell).unwrap())
        };
        assert_eq!(
            simulation
                .highest_spot("lead", centre, within)
                .unwrap()
                .map(|spot| simulation.influence("lead", spot).unwrap()),
            near().reduce(f32::max)
        );
        assert_eq!(
            simulation
                .lowest_spot("lead", centre, within)
                .unwrap()
                .map(|spot| simulation.influence("lead", spot).unwrap()),
            near().reduce(f32::min)
        );
    }
}

#[test]
fn a_guard_among_friends_still_sees_a_foe_and_hears_one_in_sight_or_behind() {
    let mut simulation = open();
    let nodes = "<Sequence><Recall sense='hearing' team='1' msec='0'/><Recall sense='hearing' team='2'/><Chase team='1' _onSuccess='caught := 1'/></Sequence>";
    let guard = add(
        &mut simulation,
        alert(nodes).sight(Sight::default()).hearing(Hearing::default()),
        [0.0; 2],
    );
    (0..6)
        .for_each(|friend| _ = add(&mut simulation, Crowd::default(), [3.0, friend as f32 - 2.5]));
    add(&mut simulation, alert("<MakeSound/>").team(1).radius(1.5).hold(true), [8.0, 0.0]);
    add(&mut simulation, alert("<MakeSound/>").team(2), [-8.0, 0.0]);
    run(&mut simulation, 100);
    assert_eq!(simulation.number(guard, "caught"), Ok(1.0));
    assert_says(simulation.add_crowd(alert(nodes).sight(Sight::default())), "has no `hearing`");
    assert_says(
        simulation.add_crowd(alert("<CanSee team='2'/>").sight(Sight::default()).notices([1])),
        "never notices team 2",
    );
}

/// Those few get a grid of their own.
#[test]
fn many_who_look_for_a_few_see_those_in_range() {
    let (mut simulation, range) = (open(), 6.0);
    let eyes = sentry().sight(Sight::default().range(range).angle(360.0)).notices([1]);
    let mut scatter = |crowd, count| {
        let crowd = simulation.add_crowd(crowd).unwrap();
        simulation.scatter(crowd, Scatter::count(count).area([0.0; 2], [90.0; 2])).unwrap()
    };
    let (watchers, few) = (scatter(eyes, 1200), scatter(sentry().team(1), 40));
    run(&mut simulation, 1);
    let mut sightings = 0;
    for watcher in watchers {
        let position = simulation.agent(watcher).unwrap().position;
        let is_near = |&other: &AgentId| distance(&simulation, other, position) <= range;
        let mut seen: Vec<_> =
            memory(&simulation, watcher).iter().filter_map(|known| known.who).collect();
        seen.sort();
        assert_eq!(seen, few.iter().copied().filter(is_near).collect::<Vec<_>>());
        sightings += seen.len();
    }
    assert!(sightings > 400);
}

#[test]
fn a_sound_waits_for_listeners_that_miss_turns() {
    // Those who leave move others to rows whose turn has passed.
    for think_every in [1, 16] {
        let mut simulation = open();
        let crowd = thinking(r#"<Sequence><Recall sense="hearing"/><Despawn/></Sequence>"#);
        let crowd = crowd.hold(true).think_rate(2.0).hearing(Hearing::default());
        let crowd = simulation.add_crowd(crowd).unwrap();
        simulation.scatter(crowd, Scatter::count(1280)).unwrap();
        simulation.set_detail(Some(Detail::default().think_every(think_every))).unwrap();
        simulation.make_sound([0.0; 2], 150.0, None).unwrap();
        run(&mut simulation, 30);
        simulation.set_detail(None).unwrap();
        run(&mut simulation, 100);
        assert_eq!(simulation.agent_count(), 0);
    }
}
