//! Groups keep their formation, narrow at a gap, re-form and outlive their leader.

use super::*;

/// Each follower's offset from a leader that goes along x.
fn offsets(run: &Run, group: GroupId) -> Vec<Point> {
    let mut members = Vec::new();
    run.simulation.read_group(group, &mut members).unwrap();
    let [x, y] = run.at(members[0]);
    members[1..].iter().map(|&member| run.at(member)).map(|at| [at[0] - x, at[1] - y]).collect()
}

#[track_caller]
fn assert_stands_as(run: &Run, group: GroupId, slots: &[Point]) {
    let found = offsets(run, group);
    assert!(
        slots.iter().all(|&slot| found.iter().any(|&offset| distance(offset, slot) < 0.25)),
        "{found:.2?}"
    );
}

fn formations() -> [(Formation, [Point; 4]); 4] {
    let half = std::f32::consts::FRAC_1_SQRT_2;
    [
        (Formation::line(), [[0.0, -2.0], [0.0, -1.0], [0.0, 1.0], [0.0, 2.0]]),
        (Formation::column(), [[-1.0, 0.0], [-2.0, 0.0], [-3.0, 0.0], [-4.0, 0.0]]),
        (
            Formation::wedge(),
            [[-half, half], [-half, -half], [-2.0 * half, 2.0 * half], [-2.0 * half, -2.0 * half]],
        ),
        (Formation::square(), [[0.0, -1.0], [0.0, 1.0], [-1.0, 0.0], [-1.0, -1.0]]),
    ]
}

fn five(run: &mut Run, crowd: Crowd, formation: Formation, goal: Point) -> (GroupId, Vec<AgentId>) {
    let starts = [[-22.0, 0.0], [-23.0, 1.0], [-21.0, 2.0], [-24.0, -1.5], [-23.0, -0.3]];
    let members = run.add(crowd, starts.map(Agent::at));
    let group = run.simulation.form_group(&members, formation).unwrap();
    run.simulation.move_to(members[0], goal).unwrap();
    (group, members)
}

#[test]
fn each_formation_forms_narrows_at_a_gap_and_forms_again() {
    for ((formation, slots), (width, depth)) in
        formations().into_iter().flat_map(|case| [(0.8, 0.2), (1.6, 5.0)].map(|gap| (case, gap)))
    {
        let mut run = Run::new(0.1, &gap(width, depth));
        let (group, members) = five(&mut run, Crowd::default(), formation, [28.0, 0.0]);
        let mut until = |x: f32| {
            while run.at(members[0])[0] < x {
                run.step();
                assert!(run.seconds() < 70.0);
            }
            offsets(&run, group)
        };
        println!("{formation:?} at {width}");
        let [before, at_gap] = [-8.0, 0.0].map(&mut until);
        assert!(
            slots.iter().all(|&slot| before.iter().any(|&offset| distance(offset, slot) < 0.25)),
            "{before:.2?}"
        );
        assert!(
            at_gap.iter().all(|offset| offset[0] < -0.3 && offset[1].abs() < 1.1),
            "{at_gap:.2?}"
        );
        until(25.0);
        assert_stands_as(&run, group, &slots);
        run.finish(5, 75.0);
        run.wait(5.0);
        assert!(
            run.events.len() == 5
                && run.overlap < 0.1
                && members.iter().all(|&member| run.state(member).velocity == [0.0; 2])
        );
    }
}

#[test]
fn a_group_changes_formation_waits_for_the_slow_and_survives_its_leader() {
    let [(line, _), (column, in_file), ..] = formations();
    let mut run = Run::new(0.1, &[]);
    let (group, members) = five(&mut run, Crowd::default(), line, [60.0, 0.0]);
    run.wait(8.0);
    run.simulation.set_formation(group, column).unwrap();
    run.wait(12.0);
    assert_stands_as(&run, group, &in_file);

    let slow = run.one(Crowd::default().speed(0.7), Agent::at([-6.0, 3.0]));
    let larger = run.simulation.form_group(&[&members[..], &[slow]].concat(), column).unwrap();
    assert_eq!(run.simulation.disband(group).unwrap_err().kind(), ErrorKind::StaleId);
    run.simulation.despawn(members[0]).unwrap();
    run.wait(40.0);
    assert!(
        offsets(&run, larger).into_iter().all(|offset| length(offset) < 4.5),
        "{:?}",
        offsets(&run, larger)
    );

    run.simulation.move_to(slow, [0.0, 20.0]).unwrap();
    assert_eq!((run.state(slow).group, run.state(members[1]).group), (None, Some(larger)));
    run.finish(5, 140.0);
    assert!(members[1..].iter().all(|&member| distance(run.at(member), [60.0, 0.0]) < 3.5));
}

#[test]
fn followers_keep_up_with_a_player_and_rest_when_it_does() {
    let [.., (wedge, slots), _] = formations();
    let mut run = Run::new(1.0 / 30.0, &[]);
    let player = run.one(Crowd::default().model(Model::Kinematic), Agent::at([0.0, 0.0]));
    let escort =
        run.add(Crowd::default().speed(2.0), lattice([-3.0, -1.0], [2, 2], 1.0).map(Agent::at));
    let group = run.simulation.form_group(&[&[player], &escort[..]].concat(), wedge).unwrap();
    for step in 0..400 {
        run.simulation.drive(player, [step as f32 * 0.04, 0.0]).unwrap();
        run.step();
    }
    assert_stands_as(&run, group, &slots);
    run.wait(5.0);
    assert!(escort.iter().all(|&member| run.state(member).status == Status::Idle
        && run.state(member).velocity == [0.0; 2]));
    assert_stands_as(&run, group, &slots);
}

#[test]
fn scattered_groups_cross_a_town_together() {
    let blocks = lattice([4.0, 4.0], [4, 4], 14.0).map(|[x, y]| [x, y, x + 10.0, y + 10.0]);
    let boxes: Vec<_> = [[0.0, 0.0, 60.0, 60.0]].into_iter().chain(blocks).collect();
    for (formation, _) in formations() {
        let mut run = Run::new(0.1, &boxes);
        let agents =
            run.scatter(leaving(0.5), Scatter::count(123).groups(6, formation).random_goals());
        let mut furthest = Vec::new();
        while run.arrivals() < 123 {
            run.wait(2.0);
            let groups =
                agents.chunks(6).filter_map(|members| run.simulation.agent(members[0]).ok()?.group);
            furthest.extend(
                groups
                    .map(|group| offsets(&run, group).into_iter().map(length).fold(0.0, f64::max)),
            );
            assert!(run.seconds() < 200.0, "{formation:?}: {}", run.arrivals());
        }
        furthest.sort_by(f64::total_cmp);
        // A column of six is 5 m long, and may stretch by half.
        let spread = furthest[furthest.len() * 95 / 100];
        assert!(spread < 7.5 && run.overlap < 0.1, "{formation:?}: {spread}");
    }
}

#[test]
fn followers_do_not_arrive_where_their_leader_falls_short() {
    let mut run = Run::new(0.1, &gap(0.1, 1.0));
    five(
        &mut run,
        leaving(1.0).routing(Routing::default().partial(true)),
        Formation::wedge(),
        [20.0, 5.0],
    );
    run.wait(40.0);
    assert!(
        matches!(run.events[..], [Event::Partial { .. }]) && run.simulation.agent_count() == 5,
        "{:?}",
        run.events
    );
}

#[test]
fn only_the_leader_steers_and_it_keeps_its_delay_in_a_new_group() {
    let mut run = Run::new(0.1, &[]);
    let patrol = Crowd::default()
        .steer(Steer::follow_loop([[0.0, 0.0], [20.0, 0.0], [20.0, 20.0]]).pace(0.7));
    let members = run.add(patrol, lattice([0.0, 0.0], [2, 3], 1.0).map(Agent::at));
    let group = run.simulation.form_group(&members, Formation::wedge()).unwrap();
    let late =
        run.add(Crowd::default(), [50.0, 51.0, 52.0].map(|y| trip([0.0, y], [9.0, y]).delay(5.0)));
    run.simulation.form_group(&late[..2], Formation::line()).unwrap();
    run.simulation.form_group(&late, Formation::line()).unwrap();
    run.wait(90.0);
    assert!(
        offsets(&run, group).into_iter().all(|offset| length(offset) < 4.0) && run.arrivals() == 3
    );
}

#[test]
fn followers_that_are_ahead_in_a_passage_for_one_go_first() {
    let mut run = Run::new(0.1, &gap(0.7, 12.0));
    let members = run.add(leaving(0.5), lattice([1.0, 0.0], [4, 1], 1.0).map(Agent::at));
    run.simulation.form_group(&members, Formation::wedge()).unwrap();
    run.simulation.move_to(members[0], [22.0, 0.0]).unwrap();
    run.finish(4, 35.0);
}
