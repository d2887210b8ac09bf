//! Who makes way for whom: priorities, layers and kinematic bodies.

use super::*;

fn furthest_aside(trail: &[AgentState], y: f32) -> f32 {
    trail.iter().map(|state| (state.position[1] - y).abs()).fold(0.0, f32::max)
}

#[test]
fn the_lower_priority_does_all_the_avoiding() {
    let [equal, higher] = [0, 3].map(|priority| {
        let mut run = Run::new(1.0 / 30.0, &[]);
        let first = run.one(Crowd::default().priority(priority), trip([-5.0, 0.0], [5.0, 0.0]));
        run.one(Crowd::default(), trip([5.0, 0.1], [-5.0, 0.1]));
        let trail = run.watch(first, 10.0);
        assert!(run.arrivals() == 2 && run.overlap < 0.03);
        furthest_aside(&trail, 0.0)
    });
    assert!(equal > 0.15 && higher < 0.2 * equal, "{equal} and {higher}");
}

#[test]
fn a_high_priority_gets_through_a_crowd_and_a_passage_sooner() {
    let [plain, urgent] = [0, 7].map(|priority| {
        let mut idle = Run::new(0.1, &[[-20.0, -3.0, 20.0, 3.0]]);
        idle.add(Crowd::default(), lattice([-4.0, -2.6], [12, 9], 0.65).map(Agent::at));
        idle.one(Crowd::default().priority(priority), trip([-8.0, 0.1], [8.0, 0.0]));
        let mut passage = Run::new(0.1, &gap(0.7, 6.0));
        passage.add(
            leaving(1.0).priority(7 - priority),
            lattice([6.5, -2.0], [3, 6], 0.7).map(|from| trip(from, [-20.0, 0.0])),
        );
        let runner =
            passage.one(Crowd::default().priority(priority), trip([-2.0, 0.0], [12.0, 0.0]));
        while passage.at(runner)[0] < 6.0 {
            passage.step();
            assert!(passage.seconds() < 120.0);
        }
        let passed_first = passage.arrivals()
            + passage.positions().iter().filter(|position| position[0] < 0.0).count();
        (idle.finish(1, 90.0), passed_first)
    });
    // The way through the idle crowd would take 11.3 s if it were free.
    assert!(
        urgent.0 < plain.0.min(13.0) && urgent.1 == 0 && plain.1 > 9,
        "{plain:?} and {urgent:?}"
    );
}

#[test]
fn agents_pass_through_those_on_layers_that_either_ignores() {
    let overlap = |first: Crowd, second: Crowd| {
        let mut run = Run::new(0.1, &[]);
        let (a, b) = (run.add(first, ring(2, 5.0)), run.add(second, [Agent::at([0.0, 0.0])]));
        let trail = run.watch(a[0], 3.6);
        let passed = distance(trail[35].position, run.at(b[0])) < 0.35;
        assert_eq!(run.simulation.avoid_each_other(a[0], b[0]).unwrap(), !passed);
        // Those of one crowd still avoid each other.
        assert!(distance(run.at(a[0]), run.at(a[1])) > 0.46);
        passed
    };
    let crowd = Crowd::default;
    assert!(!overlap(crowd(), crowd().avoidance_layer(31)));
    assert!(overlap(crowd().avoids([0]), crowd().avoidance_layer(31)));
    assert!(overlap(crowd(), crowd().avoidance_layer(1).avoids([1, 2])));
}

#[test]
fn a_driven_body_goes_where_the_host_says_and_a_crowd_parts_for_it() {
    let small = (0..20).map(|lane| (0.3, 1.0, 0.1 + 0.01 * lane as f32));
    for (radius, speed, y) in small.chain([(1.5, 0.6, 0.1)]) {
        let mut run = Run::new(1.0 / 30.0, &[]);
        let idle = run.add(Crowd::default(), lattice([-4.0, -4.0], [11, 11], 0.8).map(Agent::at));
        let player =
            run.one(Crowd::default().radius(radius).model(Model::Kinematic), Agent::at([-8.0, y]));
        run.wait(1.0);
        for step in 1..=(16.0 * 30.0 / speed) as usize {
            let place = [-8.0 + speed * step as f32 / 30.0, y];
            run.simulation.drive(player, place).unwrap();
            run.step();
            assert!(
                run.at(player) == place && (run.state(player).velocity[0] - speed).abs() < 1e-3
            );
        }
        assert!(run.overlap < 0.1, "{radius}: {}", run.overlap);
        run.wait(3.0);
        assert!(idle.iter().chain([&player]).all(|&agent| run.state(agent).velocity == [0.0; 2]));
        assert!(
            run.simulation
                .drive(idle[0], [0.0, 0.0])
                .unwrap_err()
                .to_string()
                .contains("kinematic")
        );
    }
}

#[test]
fn a_kinematic_body_keeps_to_its_way_and_is_walked_round() {
    let trail = |with_crowd: bool| {
        let mut run = Run::new(0.1, &[[-25.0, -12.0, 35.0, 12.0], [0.0, 3.0, 1.0, 13.0]]);
        let tram = run.one(
            Crowd::default().radius(1.0).speed(0.8).model(Model::Kinematic),
            trip([-8.0, 0.0], [9.0, 0.0]),
        );
        if with_crowd {
            run.add(
                leaving(1.0),
                lattice([10.0, -3.0], [4, 8], 0.8).map(|from| trip(from, [-15.0, from[1]])),
            );
        }
        let trail: Vec<_> = run.watch(tram, 40.0).into_iter().map(|state| state.position).collect();
        assert!(
            run.arrivals() == if with_crowd { 33 } else { 1 } && run.overlap < 0.1,
            "{} {}",
            run.arrivals(),
            run.overlap
        );
        trail
    };
    assert!(trail(true) == trail(false));
}

#[test]
fn two_crowds_take_turns_in_a_long_passage_for_one() {
    for (seed, width) in [0.6, 0.8, 0.94].into_iter().enumerate() {
        let mut run = Run::new(0.1, &gap(width, 14.0));
        run.scatter(
            leaving(2.0),
            Scatter::count(20 + seed).area([-8.0, -6.0], [-1.0, 6.0]).goal([22.0, 0.0]),
        );
        run.scatter(
            leaving(2.0),
            Scatter::count(20).area([15.0, -6.0], [22.0, 6.0]).goal([-8.0, -9.0]),
        );
        println!("{}", run.finish(40 + seed, 200.0));
    }
}

#[test]
fn a_kinematic_body_stops_at_a_gap_that_is_too_narrow() {
    let mut run = Run::new(0.1, &gap(2.0, 0.3));
    let body = run.one(
        Crowd::default().radius(1.5).model(Model::Kinematic).steer(Steer::seek([9.0, 0.0])),
        Agent::at([-6.0, 2.0]),
    );
    run.wait(20.0);
    assert!((-1.5..-1.0).contains(&run.at(body)[0]), "{:?}", run.at(body));
}
