//! Steering behaviours, their blends, and limits on acceleration and turning.

use super::*;

fn steered(behaviours: impl IntoIterator<Item = Steer>) -> Crowd {
    behaviours.into_iter().fold(Crowd::default().speed(2.0), Crowd::steer)
}

/// The velocity after one step of an agent at the origin, which has a goal far along x.
fn first_velocity(crowd: Crowd) -> Point {
    let mut run = Run::new(0.01, &[]);
    let agent = run.one(crowd, trip([0.0, 0.0], [100.0, 0.0]));
    run.watch(agent, 0.01)[0].velocity
}

#[test]
fn behaviours_ask_for_what_their_formulas_say_and_blend_by_weight_or_priority() {
    let first = |behaviours: Vec<Steer>| steered(behaviours).blend(Blend::Priority);
    let field = || Steer::follow_field([-3.0, -1.0], [1.0, 1.0], 2, [[0.0, 1.0], [0.0, 0.5]]);
    let cases = [
        (first(vec![Steer::seek([3.0, 4.0])]), [1.2, 1.6]),
        (first(vec![Steer::seek([3.0, 4.0]).pace(0.5)]), [0.6, 0.8]),
        (first(vec![Steer::flee([3.0, 4.0], 5.1)]), [-1.2, -1.6]),
        (first(vec![Steer::flee([3.0, 4.0], 4.9)]), [2.0, 0.0]),
        (first(vec![Steer::arrive([0.0, 1.0], 4.0)]), [0.0, 0.5]),
        (first(vec![Steer::pursue(), Steer::seek([0.0, -9.0])]), [0.0, -2.0]),
        (first(vec![Steer::order(), Steer::seek([0.0, 9.0])]), [2.0, 0.0]),
        (first(vec![field()]), [0.0, 1.0]),
        (steered([Steer::seek([0.0, 9.0]).weight(3.0)]), [0.5, 1.5]),
        (steered([Steer::seek([0.0, 9.0]), Steer::order().weight(0.0)]), [0.0, 2.0]),
        (steered([Steer::flee(Target::Goal, 200.0)]), [-2.0, 0.0]),
    ];
    for (index, (crowd, expected)) in cases.into_iter().enumerate() {
        let found = first_velocity(crowd);
        assert!(distance(found, expected) < 1e-3, "case {index}: {found:?}");
    }
}

#[test]
fn arriving_slows_to_a_stop_even_in_the_air() {
    let mut run =
        Run::on(0.1, Some(Map::from_airspace(Airspace::between([0.0; 3], [20.0; 3])).unwrap()));
    let drone = run.one(
        steered([Steer::arrive(Place::xyz([12.0, 9.0, 15.0]), 3.0)]),
        Agent::at(Place::xyz([2.0, 2.0, 2.0])),
    );
    let trail = run.watch(drone, 20.0);
    assert!(trail.iter().all(|state| state.position[0] <= 12.0 && state.height <= 15.0));
    assert!(
        distance(trail[199].position, [12.0, 9.0]) < 0.03
            && trail[199].height > 14.97
            && trail[199].velocity == [0.0; 2]
    );
}

/// A mark that crosses at 1.2 m/s, and an agent that steers by it.
fn with_mark(crowd: Crowd, start: Point) -> (Run, AgentId, AgentId) {
    let mut run = Run::new(0.05, &[]);
    let mark = run.one(Crowd::default().speed(1.2).avoids([]), trip([0.0, 0.0], [0.0, 500.0]));
    let agent = run.one(crowd, Agent::at(start));
    run.simulation.set_target(agent, Some(mark)).unwrap();
    (run, mark, agent)
}

#[test]
fn pursuit_cuts_a_mark_off_and_evasion_leaves_its_way() {
    let [seeking, pursuing] = [Steer::seek(Target::Agent), Steer::pursue()].map(|behaviour| {
        let (mut run, mark, hunter) = with_mark(steered([behaviour]), [10.0, 0.0]);
        while distance(run.at(mark), run.at(hunter)) > 0.2 && run.seconds() < 20.0 {
            run.step();
        }
        run.seconds()
    });
    // Straight to the meeting takes d / sqrt(v² - u²), and a curve of pursuit d v / (v² - u²).
    assert!(
        (6.1..6.6).contains(&pursuing) && (7.4..7.9).contains(&seeking),
        "{pursuing} and {seeking}"
    );

    let (mut run, mark, prey) = with_mark(steered([Steer::evade(4.0)]), [0.5, 8.0]);
    assert!(run.watch(prey, 3.0).iter().all(|state| state.position == [0.5, 8.0]));
    for _ in 0..400 {
        run.step();
        assert!(distance(run.at(mark), run.at(prey)) > 3.5);
    }
}

#[test]
fn an_agent_matches_and_aligns_with_the_one_that_it_sees() {
    let mut run = Run::new(0.1, &[]);
    run.one(Crowd::default().speed(1.0).team(1), trip([0.0, 0.0], [300.0, 400.0]));
    let eyes = || Sight::default().angle(360.0).range(30.0);
    let escort = run
        .one(steered([Steer::match_velocity()]).sight(eyes()).notices([1]), Agent::at([5.0, 0.0]));
    let sentry = run.one(
        steered([Steer::align()]).sight(eyes()).notices([1]).turn_rate(20.0),
        Agent::at([-5.0, 0.0]).facing(143.13),
    );
    let turning = run.watch(sentry, 6.0);
    assert!(distance(run.state(escort).velocity, [0.6, 0.8]) < 1e-2);
    assert!(distance(turning[59].facing, [0.6, 0.8]) < 1e-3 && turning[59].position == [-5.0, 0.0]);
    assert!(
        turning
            .windows(2)
            .all(|step| distance(step[0].facing, step[1].facing) < 2.01_f64.to_radians())
    );
}

#[test]
fn wanderers_drift_at_their_rate_and_stay_off_the_walls() {
    let mut open = Run::new(0.05, &[]);
    let agents = open.add(
        steered([Steer::wander(20.0)]),
        lattice([0.0, 0.0], [20, 20], 30.0).map(|at| Agent::at(at).facing(0.0)),
    );
    open.wait(1.0);
    let angles =
        agents.iter().map(|&agent| open.state(agent).facing).map(|[x, y]| y.atan2(x).to_degrees());
    let spread = (angles.map(|angle| angle * angle).sum::<f32>() / 400.0).sqrt();
    assert!((17.0..23.0).contains(&spread), "{spread}");

    let mut room = Run::new(0.1, &[[0.0, 0.0, 20.0, 20.0]]);
    let wanderer = room.one(steered([Steer::wander(30.0)]), Agent::at([10.0, 10.0]));
    let trail = room.watch(wanderer, 200.0);
    let at_walls = trail
        .iter()
        .filter(|state| state.position.iter().any(|part| !(0.3..19.7).contains(part)))
        .count();
    assert!(
        at_walls < 100
            && trail.iter().map(|state| length(state.velocity)).sum::<f64>() > 1.9 * 2000.0,
        "{at_walls}"
    );
}

#[test]
fn a_line_is_joined_followed_and_left_at_its_end_and_a_loop_never() {
    let square = [[0.0, 0.0], [10.0, 0.0], [10.0, 10.0], [0.0, 10.0]];
    let off_square = |[x, y]: Point| {
        [x, y, x - 10.0, y - 10.0].map(f32::abs).into_iter().fold(f32::MAX, f32::min)
    };
    let mut run = Run::new(0.1, &[]);
    let once = run.one(steered([Steer::follow_path(square)]).avoids([]), Agent::at([13.0, 2.0]));
    let round = run.one(steered([Steer::follow_loop(square)]), Agent::at([3.0, -2.0]));
    let trail = run.watch(round, 60.0);
    assert!(distance(run.at(once), [0.0, 10.0]) < 0.3 && run.state(once).velocity == [0.0; 2]);
    for state in &trail[30..] {
        assert!(off_square(state.position) < 0.6 && length(state.velocity) > 1.8, "{state:?}");
    }
    let laps = trail
        .windows(2)
        .filter(|step| step[0].position[0] < 5.0 && step[1].position[0] >= 5.0)
        .count();
    assert_eq!(laps, 4);
}

#[test]
fn acceleration_is_limited_from_start_to_stop() {
    let mut run = Run::new(0.1, &[]);
    let agent =
        run.one(Crowd::default().speed(4.0).acceleration(1.0), trip([0.0, 0.0], [30.0, 0.0]));
    let trail = run.watch(agent, 16.0);
    assert!(trail.windows(2).all(|step| distance(step[0].velocity, step[1].velocity) < 0.1001));
    assert!(
        trail.iter().all(|state| state.position[0] < 30.25
            && state.position[1].abs() < 0.1
            && state.status != Status::Blocked),
        "{trail:?}"
    );
    assert!(
        length(trail[45].velocity) > 3.95
            && trail[159].status == Status::Arrived
            && trail[159].velocity == [0.0; 2]
    );
}

/// Each step must go the way that the agent faces, and turn by no more than `most` radians for its length.
#[track_caller]
fn assert_turns_within(trail: &[AgentState], dt: f64, most: impl Fn(f64) -> f64) {
    for step in trail.windows(2) {
        let ([x, y], [vx, vy]) = (step[1].facing, step[1].velocity);
        assert!((x * vy - y * vx).abs() < 1e-3, "{step:?}");
        assert!(
            distance(step[0].facing, step[1].facing)
                <= most(length(step[1].velocity) * dt) * 1.01 + 1e-5,
            "{step:?}"
        );
    }
}

#[test]
fn an_agent_with_a_turn_rate_comes_round_on_the_spot() {
    let mut run = Run::new(0.1, &[]);
    let tank = run.one(Crowd::default().turn_rate(20.0), trip([0.0, 0.0], [-8.0, 0.1]).facing(0.0));
    let trail = run.watch(tank, 20.0);
    assert_turns_within(&trail, 0.1, |_| 2.0_f64.to_radians());
    assert!(
        trail[40].position == [0.0; 2] && run.events.len() == 1 && run.arrivals() == 1,
        "{:?}",
        run.events
    );
}

#[test]
fn a_vehicle_reaches_any_goal_without_turning_tighter_than_it_can() {
    for goal in lattice([-6.0, -6.0], [5, 5], 3.1) {
        let mut run = Run::new(0.1, &[]);
        let car = run.one(
            Crowd::default()
                .radius(1.0)
                .speed(4.0)
                .acceleration(4.0)
                .turning_radius(4.0)
                .arrival_radius(0.5),
            trip([0.0, 0.0], goal).facing(0.0),
        );
        let trail = run.watch(car, 30.0);
        assert_turns_within(&trail, 0.1, |metres| metres / 4.0);
        assert!(
            run.arrivals() == 1 && trail[299].velocity == [0.0; 2],
            "{goal:?}: {:?}",
            trail[299]
        );
    }
}

#[test]
fn vehicles_turn_about_in_a_street_and_get_round_corners_and_each_other() {
    let car = || leaving(1.5).radius(1.0).speed(5.0).acceleration(5.0).turning_radius(4.0);
    let mut street = Run::new(0.1, &[[-40.0, -3.0, 40.0, 3.0]]);
    let turning =
        street.one(car().leave_on_arrival(false), trip([0.0, 0.0], [-30.0, 0.0]).facing(0.0));
    let trail = street.watch(turning, 45.0);
    assert_turns_within(&trail, 0.1, |metres| metres / 4.0);
    assert!(
        street.arrivals() == 1
            && trail.iter().any(|state| state.velocity[0] * state.facing[0] < -0.1)
    );

    let blocks = lattice([10.0, 10.0], [3, 3], 30.0).map(|[x, y]| [x, y, x + 20.0, y + 20.0]);
    let mut town =
        Run::new(0.1, &[[0.0, 0.0, 100.0, 100.0]].into_iter().chain(blocks).collect::<Vec<_>>());
    town.scatter(car(), Scatter::count(60).random_goals());
    println!("{}", town.finish(60, 150.0));
    assert!(town.overlap < 0.1);
}

#[test]
fn a_car_gets_through_a_gate_that_just_fits_and_cars_settle_round_one_goal() {
    let car = || Crowd::default().radius(0.9).speed(8.0).acceleration(3.0).turning_radius(5.0);
    let mut gate = Run::new(0.1, &gap(2.0, 0.3));
    gate.one(car(), trip([-15.0, -8.0], [15.0, -8.0]));
    gate.finish(1, 90.0);

    let mut park = Run::new(0.1, &[]);
    let cars = park
        .scatter(car(), Scatter::count(30).area([-60.0, -20.0], [-20.0, 20.0]).goal([0.0, 0.0]));
    park.finish(30, 200.0);
    park.wait(30.0);
    assert!(cars.iter().all(|&car| park.state(car).velocity == [0.0; 2]) && park.overlap < 0.1);
}

#[test]
fn arriving_and_flocking_heed_a_limit_on_acceleration() {
    let mut run = Run::new(0.1, &[]);
    let agent = run.one(
        steered([Steer::arrive([10.0, 0.0], 2.0)]).speed(6.0).acceleration(2.0),
        Agent::at([0.0, 0.0]),
    );
    assert!(
        run.watch(agent, 15.0).iter().all(|state| state.position[0] < 10.3)
            && distance(run.at(agent), [10.0, 0.0]) < 0.05
    );
    run.scatter(
        leaving(0.25).model(Boids::default()),
        Scatter::count(60).area([0.0, 20.0], [10.0, 30.0]).goal([40.0, 25.0]),
    );
    run.finish(60, 120.0);
}
