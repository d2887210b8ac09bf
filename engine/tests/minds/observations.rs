//! What agents observe, against brute force and geometry.

use throng::*;

use crate::{add, assert_says, open, run, thinking, walled};

#[track_caller]
fn assert_close(seen: &[f32], expected: &[f32]) {
    let is_close = seen.len() == expected.len()
        && seen.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_close, "{seen:?} for {expected:?}");
}

#[test]
fn neighbours_are_those_that_brute_force_finds() {
    for (seed, side, range) in [(1, 30.0, 2.0), (2, 30.0, 50.0), (3, 900.0, 400.0)] {
        let mut simulation = Simulation::new(Settings::default().seed(seed).threads(2)).unwrap();
        let mut agents = Vec::new();
        for (team, count) in [(0, 400), (5, 7)] {
            let crowd = simulation.add_crowd(Crowd::default().team(team).speed(2.0)).unwrap();
            agents.extend(
                simulation
                    .scatter(crowd, Scatter::count(count).area([0.0; 2], [side; 2]).random_goals())
                    .unwrap(),
            );
        }
        run(&mut simulation, 5);
        let states: Vec<_> = agents.iter().map(|&agent| simulation.agent(agent).unwrap()).collect();
        for teams in [Teams::All, Teams::Own, Teams::Others] {
            let observation = Observation::default().neighbours(9, range, teams);
            let rows = simulation.observe(&observation, &agents, None).unwrap();
            for (own, row) in states.iter().zip(rows.chunks(45)) {
                let offset = |other: &AgentState| {
                    [0, 1].map(|axis| other.position[axis] - own.position[axis])
                };
                let distance = |other: &AgentState| offset(other)[0].hypot(offset(other)[1]);
                let counts = |other: &&AgentState| {
                    teams == Teams::All || (other.crowd == own.crowd) == (teams == Teams::Own)
                };
                let mut near: Vec<_> = states
                    .iter()
                    .filter(counts)
                    .filter(|other| (1e-6..=range).contains(&distance(other)))
                    .collect();
                near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
                let part = |other: &&AgentState| {
                    [
                        1.0,
                        offset(other)[0] / range,
                        offset(other)[1] / range,
                        other.velocity[0] / 2.0,
                        other.velocity[1] / 2.0,
                    ]
                };
                let mut expected: Vec<f32> = near.iter().flat_map(part).collect();
                expected.resize(45, 0.0);
                assert_close(row, &expected);
            }
        }
    }
}

#[test]
fn each_part_is_in_its_place_and_in_the_frame() {
    let mut simulation = walled();
    simulation.add_influence(Influence::named("heat").spread(0.0).half_life(1e9)).unwrap();
    simulation.stamp("heat", [16.5, 11.5], 3.0).unwrap();
    let agent = add(
        &mut simulation,
        thinking("<ScriptCondition code=\"fear > 0\"/>").value("fear", 0.25).speed(2.0),
        [17.5, 10.5],
    );
    add(&mut simulation, Crowd::default(), [17.5, 14.5]);
    run(&mut simulation, 1);
    simulation.write_velocities([(agent, [1.0, 0.0])]).unwrap();
    let parts = Observation::default()
        .patch("heat", 2, 2.0)
        .value("fear")
        .rays(4, 10.0)
        .neighbours(1, 8.0, Teams::All)
        .goal(20.0)
        .velocity();

    let seen = simulation.observe(&parts, &[agent], Some(&[[17.5, 15.5]])).unwrap();
    assert_close(
        &seen,
        &[
            &[0.5, 0.0][..],
            &[0.0, 1.0, 0.25],
            &[1.0, 0.0, 0.5, 0.0, 0.0],
            &[0.75, 0.0, 0.0, 0.0],
            &[0.25],
            &[0.0, 0.0, 3.0, 0.0],
        ]
        .concat(),
    );
    let turned = parts.frame(Frame::Goal);
    let seen = simulation.observe(&turned, &[agent], Some(&[[17.5, 15.5]])).unwrap();
    assert_close(
        &seen,
        &[
            &[0.0, -0.5][..],
            &[1.0, 0.0, 0.25],
            &[1.0, 0.5, 0.0, 0.0, 0.0],
            &[0.0, 0.0, 0.0, 0.75],
            &[0.25],
            &[0.0, 0.0, 0.0, 3.0],
        ]
        .concat(),
    );
    simulation.move_to(agent, [17.5, 15.5]).unwrap();
    assert_eq!(simulation.observe(&turned, &[agent], None).unwrap(), seen);
}

#[test]
fn an_action_is_a_velocity_in_the_frame_and_in_top_speeds() {
    let mut simulation = open();
    let agent = add(&mut simulation, Crowd::default().speed(2.0), [0.0; 2]);
    let (observation, north) = (Observation::default().frame(Frame::Goal).velocity(), [[0.0, 1e4]]);
    let root = std::f32::consts::SQRT_2;
    for (action, velocity) in [
        ([0.5, 0.0], [0.0, 1.0]),
        ([0.0, 7.0], [-2.0, 0.0]),
        ([9.0, -3.0], [root, root]),
        ([0.0; 2], [0.0; 2]),
    ] {
        simulation.teleport(agent, [0.0; 2]).unwrap();
        simulation.act(&observation, &[agent], Some(&north), &[action]).unwrap();
        run(&mut simulation, 2);
        // Agents bear right a little, to break ties.
        let [x, y] = simulation.agent(agent).unwrap().velocity;
        assert!((x - velocity[0]).hypot(y - velocity[1]) < 0.1, "{x}, {y} for {velocity:?}");
    }
    assert_close(
        &simulation.actions_for(&observation, &[agent], Some(&north), &[[-1.0, 0.0]]).unwrap()[0],
        &[0.0, 0.5],
    );
}

#[test]
fn observing_changes_no_step() {
    let outcomes = [false, true].map(|observes| {
        let mut simulation = walled();
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        let agents = simulation.scatter(crowd, Scatter::count(300).random_goals()).unwrap();
        for _ in 0..20 {
            if observes {
                simulation
                    .observe(&Observation::default().neighbours(3, 5.0, Teams::All), &agents, None)
                    .unwrap();
            }
            run(&mut simulation, 1);
        }
        (simulation.state_hash(), simulation.report().stages().count())
    });
    assert_eq!(outcomes[0], outcomes[1]);
}

#[test]
fn bad_observations_and_actions_are_refused() {
    let mut simulation = open();
    let agents = [add(&mut simulation, Crowd::default(), [0.0; 2])];
    let own = || Observation::default().velocity();
    for (observation, cause) in [
        (Observation::default(), "the count of numbers to observe is 0"),
        (own().rays(0, 1.0), "the count of rays is 0"),
        (own().neighbours(usize::MAX, 1.0, Teams::All), "the count of neighbours"),
        (own().goal(f32::NAN), "the range of the goal is NaN"),
        (own().patch("heat", 3, 1.0), "`heat`"),
        (own().value("fear"), "has no tree"),
    ] {
        assert_says(simulation.observe(&observation, &agents, None), cause);
    }
    assert_says(
        simulation.observe(&own(), &agents, Some(&[[0.0; 2]; 2])),
        "needs one goal, but there are 2",
    );
    assert_says(simulation.act(&own(), &agents, None, &[]), "needs one action");
    assert_says(simulation.act(&own(), &agents, None, &[[f32::NAN, 0.0]]), "action is NaN");
    assert_says(Observation::from_toml("rays = { count = 4 }"), "`range`");
    assert_says(
        Observation::from_toml("velocity = true\nframe = \"gaol\""),
        "line 2: unknown frame `gaol`; did you mean `goal`",
    );
}
