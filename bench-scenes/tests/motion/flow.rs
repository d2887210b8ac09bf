//! Crowds use the room that there is, queue calmly, take turns and come to rest.

use throng_scenes::plans::Plan;

use super::*;

fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

impl Run {
    fn was_blocked(&self) -> bool {
        self.events.iter().any(|event| matches!(event, Event::Blocked { .. }))
    }

    /// The most metres that any agent walks in the next `seconds`.
    fn unrest(&mut self, seconds: f32) -> f64 {
        let mut walked = vec![0.0; self.positions().len()];
        for _ in 0..(seconds / self.simulation.dt()) as usize {
            let before = self.positions();
            self.step();
            for ((metres, from), to) in walked.iter_mut().zip(before).zip(self.positions()) {
                *metres += distance(from, to);
            }
        }
        walked.into_iter().fold(0.0, f64::max)
    }
}

fn tank() -> Crowd {
    Crowd::default().radius(1.5).speed(4.0).turning_radius(4.0).acceleration(3.0)
}

/// Two banks, and between x 0 and 30 a bridge 10 m wide.
const BRIDGE: [[f32; 4]; 3] =
    [[-60.0, -40.0, 90.0, 40.0], [0.0, -41.0, 30.0, -5.0], [0.0, 5.0, 30.0, 41.0]];

#[test]
fn a_wide_corner_passes_four_fifths_of_what_a_straight_does() {
    let straight = (vec![[0.0, -58.0, 8.0, 12.0]], [[0.0, -58.0], [8.0, -8.0]]);
    let corner =
        (vec![[-50.0, -8.0, 8.0, 12.0], [-51.0, 0.0, 0.0, 13.0]], [[-50.0, -8.0], [0.0, 0.0]]);
    let [straight, corner] = [straight, corner].map(|(boxes, [low, high])| {
        let mut run = Run::new(0.1, &boxes);
        run.simulation
            .add_exit(Exit::named("end", Outline::rectangle([0.0, 11.0], [8.0, 12.0])))
            .unwrap();
        run.scatter(Crowd::default().exits(["end"]), Scatter::count(600).area(low, high));
        let [first, last] = [540, 60].map(|left| {
            while run.simulation.agent_count() > left {
                run.step();
                assert!(run.seconds() < 150.0 && run.overlap < 0.1);
            }
            run.seconds()
        });
        480.0 / (last - first) / 8.0
    });
    assert!(straight > 1.6 && corner > 0.8 * straight, "{corner} and {straight} per m and s");
}

#[test]
fn a_bridge_passes_nearly_as_many_that_come_at_an_angle() {
    let trips = [([-45.0, -12.0], [75.0, 0.0]), ([-40.0, -38.0], [75.0, -30.0])];
    let [head_on, slanted] = trips.map(|([x, y], goal)| {
        let mut run = Run::new(0.1, &BRIDGE);
        let start = Scatter::count(700).area([x, y], [x + 30.0, y + 24.0]);
        run.scatter(leaving(12.0).radius(0.35).speed(3.0), start.goal(goal));
        let first = run.finish(70, 120.0);
        560.0 / (run.finish(630, 120.0) - first)
    });
    assert!(head_on > 12.0 && slanted > 0.75 * head_on, "{slanted} and {head_on} a second");
}

#[test]
fn a_queue_at_a_door_is_calm_and_not_blocked_and_its_agents_turn_smoothly() {
    let mut run = Run::new(1.0 / 30.0, &gap(1.0, 0.3));
    let agents = run.scatter(
        leaving(3.0),
        Scatter::count(150).area([-9.0, -7.0], [-2.0, 7.0]).goal([8.0, 0.0]),
    );
    let states = |run: &Run| {
        agents.iter().map(|&agent| run.simulation.agent(agent).ok()).collect::<Vec<_>>()
    };
    let (mut reversals, mut steps, mut sharpest) = (0, 0, 1.0_f32);
    while run.arrivals() < 150 {
        let before = states(&run);
        run.step();
        for (was, is) in before.into_iter().zip(states(&run)).filter_map(|(was, is)| was.zip(is)) {
            let moves = length(was.velocity).min(length(is.velocity)) > 0.1;
            reversals += usize::from(moves && dot(was.velocity, is.velocity) < 0.0);
            (steps, sharpest) = (steps + 1, sharpest.min(dot(was.facing, is.facing)));
        }
        assert!(run.seconds() < 120.0);
    }
    let per_second = 30.0 * reversals as f32 / steps as f32;
    assert!(per_second < 0.2 && !run.was_blocked() && run.overlap < 0.1, "{per_second}");
    assert!(sharpest.acos().to_degrees() < 15.0, "{sharpest}");
}

#[test]
fn a_crowd_rests_round_a_holder_and_round_goals_that_nearly_coincide() {
    for has_holder in [true, false] {
        let mut run = Run::new(1.0 / 30.0, &[]);
        if has_holder {
            run.one(Crowd::default().hold(true), Agent::at([0.0, 0.0]));
        }
        let starts = lattice([4.0, -5.0], [10, 10], 1.0);
        run.add(Crowd::default(), starts.map(|[x, y]| trip([x, y], [0.001 * y, 0.001 * x])));
        run.finish(100, 50.0);
        run.wait(10.0);
        // Packed tight, they would fill a disc of 2.6 m.
        let farthest = run.positions().into_iter().map(length).fold(0.0, f64::max);
        assert!(run.unrest(5.0) == 0.0 && farthest < 4.5 && run.overlap < 0.1, "{farthest}");
    }
}

#[test]
fn a_heap_closes_up_when_its_middle_is_removed() {
    let mut run = Run::new(0.1, &[]);
    let mut agents = run.scatter(
        Crowd::default(),
        Scatter::count(120).area([-20.0, -6.0], [-8.0, 6.0]).goal([0.0, 0.0]),
    );
    run.finish(120, 60.0);
    while !agents.is_empty() {
        let near: Vec<_> = agents.extract_if(.., |agent| length(run.at(*agent)) < 1.0).collect();
        run.simulation.despawn_batch(&near).unwrap();
        run.wait(1.0);
        assert!(run.seconds() < 120.0, "{} are left", agents.len());
    }
}

#[test]
fn a_line_at_rest_is_not_shoved_by_a_lower_priority() {
    let [equal, higher] = [0, 1].map(|priority| {
        let mut run = Run::new(1.0 / 30.0, &[[-15.0, -3.0, 15.0, 3.0]]);
        let line = run.add(
            Crowd::default().priority(priority),
            lattice([0.0, -2.7], [1, 10], 0.6).map(Agent::at),
        );
        run.scatter(
            leaving(2.0),
            Scatter::count(60).area([-10.0, -3.0], [-3.0, 3.0]).goal([12.0, 0.0]),
        );
        let mut shoved = 0.0_f32;
        while run.seconds() < 40.0 {
            run.step();
            shoved = line.iter().map(|&agent| run.at(agent)[0].abs()).fold(shoved, f32::max);
        }
        (shoved, run.arrivals(), run.was_blocked())
    });
    assert!(equal.1 == 60 && higher == (0.0, 0, true), "{equal:?} and {higher:?}");
}

#[test]
fn bodies_that_cannot_sidestep_take_turns_in_a_lane() {
    let limited = [45.0, 180.0, 720.0].map(|rate| leaving(0.5).turn_rate(rate));
    for crowd in limited.into_iter().chain([leaving(0.5).turning_radius(1.0).acceleration(2.0)]) {
        let mut run = Run::new(1.0 / 30.0, &gap(1.0, 10.0));
        run.add(
            crowd.radius(0.4),
            [trip([-3.0, 0.0], [13.0, 0.0]), trip([13.0, 0.0], [-3.0, 0.0])],
        );
        run.finish(2, 70.0);
        assert!(run.overlap < 0.1);
    }
}

#[test]
fn tanks_cross_a_bridge_both_ways_along_their_heading_and_park() {
    let mut run = Run::new(1.0 / 30.0, &BRIDGE);
    let banks = [(-58.0, 70.0), (45.0, -40.0)];
    let tanks = banks.map(|(x, goal)| {
        run.scatter(tank(), Scatter::count(10).area([x, -35.0], [x + 43.0, 35.0]).goal([goal, 0.0]))
    });
    while run.seconds() < 180.0 {
        run.step();
        for AgentState { velocity: [x, y], facing, .. } in
            tanks.concat().into_iter().map(|tank| run.state(tank))
        {
            assert!(dot([-y, x], facing).abs() < 1e-3);
        }
    }
    assert!(run.arrivals() == 20 && run.unrest(10.0) == 0.0 && run.overlap < 0.1);
}

#[test]
fn an_agent_whose_behaviours_cancel_its_order_says_that_it_is_blocked() {
    let mut run = Run::new(0.1, &[]);
    let torn = Crowd::default().steer(Steer::order()).steer(Steer::seek([-50.0, 0.0]));
    let agent = run.one(torn, trip([0.0, 0.0], [50.0, 0.0]));
    run.wait(8.0);
    assert_eq!((run.state(agent).status, run.at(agent)), (Status::Blocked, [0.0, 0.0]));
}

#[test]
fn a_crowd_at_a_closed_line_is_blocked_until_the_line_opens() {
    let mut run = Run::new(0.05, &[[-12.0, -3.0, 12.0, 3.0]]);
    let line =
        run.add(Crowd::default().hold(true), lattice([0.0, -2.75], [1, 12], 0.5).map(Agent::at));
    let agents = run.scatter(
        leaving(2.0),
        Scatter::count(60).area([-10.0, -3.0], [-2.0, 3.0]).goal([9.0, 0.0]),
    );
    run.wait(80.0);
    let count = |_| {
        run.wait(4.0);
        agents.iter().filter(|&&agent| run.state(agent).status == Status::Blocked).count()
    };
    let blocked = (0..10).map(count).sum::<usize>() / 10;
    assert!(blocked >= 42, "{blocked}");
    run.simulation.despawn_batch(&line[1..4]).unwrap();
    run.finish(60, 240.0);
}

#[test]
fn a_long_queue_at_a_gap_in_a_line_is_not_blocked() {
    for gap in [0.0, -5.0] {
        let mut run = Run::new(0.05, &[[-15.0, -7.0, 15.0, 7.0]]);
        let line = lattice([0.0, -6.75], [1, 28], 0.5).filter(|[_, y]| (y - gap).abs() > 0.6);
        run.add(Crowd::default().hold(true), line.map(Agent::at));
        run.scatter(
            leaving(2.0),
            Scatter::count(220).area([-14.0, -7.0], [-3.0, 7.0]).goal([12.0, 0.0]),
        );
        let seconds = run.finish(220, 110.0);
        assert!(seconds > 60.0 && !run.was_blocked(), "{seconds} for a gap at {gap}");
    }
}

#[test]
fn a_holder_that_is_sent_somewhere_says_that_it_is_blocked() {
    let mut run = Run::new(0.1, &[]);
    let holder = run.one(Crowd::default().hold(true), trip([0.0, 0.0], [5.0, 0.0]));
    run.wait(0.5);
    assert_eq!((run.state(holder).status, run.at(holder)), (Status::Blocked, [0.0, 0.0]));
}

#[test]
fn a_fast_agent_passes_a_slow_one_in_line_and_a_car_one_beside_its_way() {
    for (fast, aside) in [(Crowd::default(), 0.0), (tank(), 2.0)] {
        let mut run = Run::new(0.05, &[]);
        run.one(fast.speed(2.0), trip([0.0, 0.0], [40.0, 0.0]));
        run.one(Crowd::default().speed(0.3), trip([4.0, aside], [80.0, aside]));
        run.finish(1, 35.0);
    }
}

#[test]
fn idle_vehicles_that_were_put_on_one_spot_part() {
    for crowd in [tank(), Crowd::default().radius(1.5).turn_rate(90.0)] {
        let mut run = Run::new(0.1, &[]);
        let pair = run.add(crowd, [[0.0, 0.0], [0.3, 0.1]].map(Agent::at));
        run.wait(20.0);
        assert!(distance(run.at(pair[0]), run.at(pair[1])) > 2.7 && run.unrest(5.0) == 0.0);
    }
}

/// The example `random_plans` runs thousands.
#[test]
fn everybody_arrives_in_random_plans() {
    let folder = tempfile::tempdir().unwrap();
    // In the last, a small body is wedged in the outer corner of a passage for one.
    for seed in (0..60).chain([10235]) {
        let outcome = Plan::random(seed).run(folder.path()).unwrap();
        assert!(outcome.holds(), "plan {seed}: {outcome:?}");
    }
}

#[test]
fn two_armies_do_not_crush_each_other_on_a_narrow_bridge() {
    let ground = "MULTIPOLYGON (((0 0, 80 0, 80 80, 0 80, 0 0)), ((79 36, 111 36, 111 44, 79 44, 79 36)), \
        ((110 0, 190 0, 190 80, 110 80, 110 0)))";
    let kinds = [
        (40, tank()),
        (160, Crowd::default().radius(0.8).speed(3.5)),
        (800, Crowd::default().radius(0.35).speed(3.0)),
    ];
    for seed in 1..=5 {
        let settings =
            Settings::default().threads(1).seed(seed).map(Map::from_wkt(ground).unwrap());
        let mut simulation = Simulation::new(settings).unwrap();
        for (left, goal) in [(3.0, 160.0), (125.0, 30.0)] {
            for (count, kind) in kinds.clone() {
                let crowd =
                    simulation.add_crowd(kind.arrival_radius(20.0).leave_on_arrival(true)).unwrap();
                let start = Scatter::count(count).area([left, 3.0], [left + 62.0, 77.0]);
                simulation.scatter(crowd, start.goal([goal, 40.0])).unwrap();
            }
        }
        while simulation.agent_count() > 400 {
            assert!(simulation.step().unwrap().tick < 9000, "seed {seed}");
        }
    }
}
