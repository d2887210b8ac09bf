//! Queries against a test of every agent, in double precision.

use super::*;

/// Metres within which rounding may decide either way.
const SLACK: f64 = 2e-3;

type Body = (AgentId, AgentState);
type Span = fn(f64) -> [f64; 2];
/// The distance to a body, if the shape holds it when all its limits are widened by some metres.
type Reference = Box<dyn Fn(&AgentState, f64) -> Option<f64>>;

fn wide(point: [f32; 3]) -> [f64; 3] {
    point.map(f64::from)
}

/// The first point of a line that is in an upright cylinder, found by small steps and bisection.
fn first_touch(
    [from, to]: [[f64; 3]; 2],
    centre: [f64; 3],
    reach: f64,
    span: Option<[f64; 2]>,
) -> Option<f64> {
    let at = |share: f64| {
        [0, 1, 2].map(|axis| from[axis] + share * (to[axis] - from[axis]) - centre[axis])
    };
    let outside = |share: f64| {
        let [x, y, z] = at(share);
        span.map_or(f64::MIN, |[low, high]| (low - z).max(z - high)).max(x.hypot(y) - reach)
    };
    // It is convex, so a ternary search finds its least value.
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..45 {
        let [a, b] = [low + (high - low) / 3.0, high - (high - low) / 3.0];
        if outside(a) <= outside(b) { high = b } else { low = a }
    }
    (outside(high) <= 0.0).then_some(())?;
    low = 0.0;
    for _ in 0..40 {
        let middle = low.midpoint(high);
        if outside(middle) <= 0.0 { high = middle } else { low = middle }
    }
    let rise = span.map_or(0.0, |_| to[2] - from[2]);
    Some(high * (to[0] - from[0]).hypot(to[1] - from[1]).hypot(rise))
}

/// A random query, its limit, and its reference. `span` gives the heights that a body of a radius fills.
fn draw(random: &mut fastrand::Rng, size: f32, span: Option<Span>) -> (Query, usize, Reference) {
    let mut point = || [random.f32() * 1.2 - 0.1, random.f32() * 1.2 - 0.1].map(|part| part * size);
    let ([x, y], [u, v]) = (point(), point());
    let [z, w] = [(); 2].map(|()| 7.0 * random.f32() - 1.0);
    let is_given = random.bool();
    let place = |[x, y, z]: [f32; 3]| if is_given { Place::xyz([x, y, z]) } else { [x, y].into() };
    let (from, to, range) = ([x, y, z], [u, v, w], random.f32().powi(3) * size);
    let counts = is_given && span.is_some();
    let away = move |body: &AgentState| {
        distance(body.position, [x, y]).hypot(if counts { f64::from(body.height - z) } else { 0.0 })
    };
    let mut limit = [usize::MAX, usize::MAX, 0, 1, 7, 200][random.usize(..6)];
    let (query, shape): (Query, Reference) = match random.u8(..5) {
        0 => (
            Query::within(place(from), range),
            Box::new(move |body, slack| {
                Some(away(body)).filter(|&own| own <= f64::from(range) + slack)
            }),
        ),
        1 => {
            limit = limit.min(3000);
            (Query::nearest(place(from), limit), Box::new(move |body, _| Some(away(body))))
        }
        2 => {
            let angle = [360.0, 0.0, 360.0 * random.f32()][random.usize(..8).min(2)];
            let reference = move |body: &AgentState, slack: f64| {
                let bearing = |[a, b]: [f32; 2]| f64::from(b - y).atan2(f64::from(a - x));
                let turn = (bearing(body.position) - bearing([u, v])).cos().acos();
                let is_inside =
                    angle == 360.0 || turn <= f64::from(angle).to_radians() / 2.0 + slack;
                Some(away(body)).filter(|&own| is_inside && own <= f64::from(range) + slack)
            };
            (Query::in_cone(place(from), [u - x, v - y], angle, range), Box::new(reference))
        }
        3 => {
            let reference = move |body: &AgentState, _| {
                let [a, b] = body.position;
                ((a - x) * (a - u) <= 0.0 && (b - y) * (b - v) <= 0.0)
                    .then(|| distance(body.position, [(x + u) / 2.0, (y + v) / 2.0]))
            };
            (Query::in_box([x, y], [u, v]), Box::new(reference))
        }
        _ => {
            let (radius, to) = (
                [0.0, 2.0 * random.f32()][random.usize(..2)],
                if random.u8(..6) == 0 { [x, y, w] } else { to },
            );
            let reference = move |body: &AgentState, slack: f64| {
                let ([a, b], more) = (body.position, f64::from(radius) + slack);
                let span = span.filter(|_| counts).map(|span| span(body.radius.into()));
                let span = span.map(|[low, high]| [low - more, high + more]);
                first_touch(
                    [wide(from), wide(to)],
                    wide([a, b, body.height]),
                    f64::from(body.radius) + more,
                    span,
                )
            };
            (Query::sweep(place(from), place(to), radius), Box::new(reference))
        }
    };
    let (teams, heights) = (
        random.u32(1..16) | [0, 7][random.usize(..2)],
        [[-9.0, 9.0], [1.0, 5.0]][random.usize(..2)],
    );
    let reference = move |body: &AgentState, slack| {
        let is_level = span.is_none() || (heights[0]..=heights[1]).contains(&body.height);
        (is_level && teams >> body.team & 1 == 1).then(|| shape(body, slack)).flatten()
    };
    let query =
        query.teams((0..4).filter(|team| teams >> team & 1 == 1)).heights(heights[0], heights[1]);
    (query.limit(limit), limit, Box::new(reference))
}

fn check(hits: &[Hit], bodies: &[Body], limit: usize, reference: &Reference, case: &str) {
    assert!(
        hits.len() <= limit
            && hits
                .is_sorted_by(|a, b| (a.distance, a.agent.index()) < (b.distance, b.agent.index())),
        "{case}"
    );
    let found: std::collections::HashMap<_, _> =
        hits.iter().map(|hit| (hit.agent, f64::from(hit.distance))).collect();
    let end = if hits.len() == limit {
        hits.last().map_or(-1.0, |hit| hit.distance.into())
    } else {
        f64::MAX
    };
    let mut checked = 0;
    for (agent, body) in bodies {
        let loose = reference(body, SLACK);
        let strict = loose.and_then(|_| reference(body, -SLACK));
        match found.get(agent) {
            Some(own) => {
                let range = loose.expect(case) - SLACK..=strict.unwrap_or(f64::MAX) + SLACK;
                assert!(range.contains(own), "{case}: {own} for {body:?}");
                checked += 1;
            }
            None => assert!(strict.is_none_or(|own| own > end - SLACK), "{case}: lacks {body:?}"),
        }
    }
    assert_eq!(checked, hits.len(), "{case}");
}

#[test]
fn random_queries_equal_brute_force_between_steps_and_changes() {
    let air = Map::from_airspace(Airspace::between([0.0; 3], [20.0, 20.0, 6.0])).unwrap();
    let cases: [(Option<Map>, f32, usize, Option<Span>); 4] = [
        (None, 10.0, 3, None),
        (None, 90.0, 4300, None),
        (Some(storeys()), 20.0, 300, Some(|_| [0.0, 1.8])),
        (Some(air), 20.0, 400, Some(|radius| [-radius, radius])),
    ];
    for (map, size, count, span) in cases {
        let (simulation, random) =
            (&mut start(map.as_ref()), &mut fastrand::Rng::with_seed(count as u64));
        let crowds = [(0, 0.25), (1, 0.4), (2, 0.2)];
        let crowds = crowds.map(|(team, radius)| {
            simulation.add_crowd(Crowd::default().team(team).radius(radius)).unwrap()
        });
        let scatter = |count| Scatter::count(count).area([0.0; 2], [size; 2]).random_goals();
        simulation.scatter(crowds[1], scatter(count / 10)).unwrap();
        simulation.scatter(crowds[0], scatter(count)).unwrap();
        let (mut hits, mut ids, mut total) = (Vec::new(), Vec::new(), 0);
        for round in 0..150 {
            simulation.read_ids(&mut ids);
            let (agent, other) = (
                ids[random.usize(..ids.len())],
                simulation.agent(ids[random.usize(..ids.len())]).unwrap(),
            );
            let taken = Place::xyz([other.position[0], other.position[1], other.height]);
            match round % 8 {
                0 if round % 64 == 0 => _ = run(simulation, 1),
                1 => simulation.despawn(agent).unwrap(),
                // Two on one spot are tied.
                2 => {
                    _ = simulation
                        .spawn_batch(crowds[2], vec![Agent::at(taken); 1 + round / 8])
                        .unwrap()
                }
                3 => simulation.teleport(agent, taken).unwrap(),
                4 => simulation.set_attribute(agent, Attribute::Team(3)).unwrap(),
                5 => simulation.set_attribute(agent, Attribute::Radius(0.7)).unwrap(),
                6 => simulation.transfer(agent, crowds[1]).unwrap(),
                _ => simulation.write_positions([(agent, taken)]).unwrap(),
            }
            simulation.read_ids(&mut ids);
            let bodies: Vec<Body> =
                ids[1..].iter().map(|&agent| (agent, simulation.agent(agent).unwrap())).collect();
            let (query, limit, reference) = draw(random, size, span);
            simulation.query(query.except(ids[0]), &mut hits).unwrap();
            check(&hits, &bodies, limit, &reference, &format!("round {round}, {query:?}"));
            total += hits.len();
        }
        assert!(total > 500, "{total}");
    }
}

#[test]
fn batches_equal_single_queries_on_any_threads_and_instruction_set() {
    let mut random = fastrand::Rng::with_seed(5);
    let queries: Vec<Query> = (0..700).map(|_| draw(&mut random, 40.0, None).0).collect();
    let mut expected = None;
    for (simd, threads) in Simd::available().into_iter().zip([1, 3].into_iter().cycle()) {
        let simulation =
            &mut Simulation::new(Settings::default().simd(simd).threads(threads)).unwrap();
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        simulation.scatter(crowd, Scatter::count(1500).area([0.0; 2], [40.0; 2])).unwrap();
        let (mut batch, mut hits, hash) = (Hits::default(), Vec::new(), simulation.state_hash());
        simulation.query_batch(queries.iter().copied(), &mut batch).unwrap();
        assert_eq!(batch.iter().count(), queries.len());
        for (&query, own) in queries.iter().zip(batch.iter()) {
            simulation.query(query, &mut hits).unwrap();
            assert_eq!(own, hits);
        }
        assert_eq!(expected.get_or_insert_with(|| batch.clone()), &batch, "{simd:?}");
        assert_eq!(simulation.state_hash(), hash);
    }
}

#[test]
fn walls_and_floors_hide_agents_only_if_asked() {
    let wall =
        Map::from_wkt("POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0), (9 3, 10 3, 10 7, 9 7, 9 3))")
            .unwrap();
    for (map, hidden) in [(wall, on_ground(11.0, 5.0)), (storeys(), Place::xyz([11.0, 5.0, 4.0]))] {
        let simulation = &mut start(Some(&map));
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        let places = [on_ground(8.0, 5.0), hidden, on_ground(2.0, 5.0)];
        let ids = simulation.spawn_batch(crowd, places.map(Agent::at)).unwrap();
        let found = |query: Query| {
            let mut hits = Vec::new();
            simulation.query(query, &mut hits).unwrap();
            hits.iter().map(|hit| hit.agent).collect::<Vec<_>>()
        };
        let nearest = Query::nearest(on_ground(8.5, 5.0), 2);
        assert_eq!(
            (found(nearest), found(nearest.in_sight())),
            (vec![ids[0], ids[1]], vec![ids[0], ids[2]])
        );
        let shot = Query::ray(Place::xyz([7.5, 5.0, 0.5]), Place::xyz([11.5, 5.0, 5.5]));
        assert_eq!((found(shot), found(shot.in_sight())), (vec![ids[0], ids[1]], vec![ids[0]]));
    }
}

#[test]
fn a_faulty_query_names_its_cause_and_leaves_the_hits() {
    let simulation = &mut start(Some(&storeys()));
    let mut hits = Hits::default();
    let good = Query::nearest([1.0, 1.0], 3);
    simulation.query_batch([good], &mut hits).unwrap();
    for (query, cause) in [
        (Query::within([f32::NAN, 0.0], 1.0), "x is NaN"),
        (Query::within([0.0; 2], -1.0), "radius is -1"),
        (Query::in_cone([0.0; 2], [0.0; 2], 90.0, 1.0), "no length"),
        (Query::in_box([0.0; 2], [f32::INFINITY; 2]), "x is inf"),
        (Query::ray([0.0; 2], on_ground(1.0, 1.0)), "only one end"),
        (good.teams([40]), "team is 40"),
        (good.heights(0.0, f32::NAN), "heights is NaN"),
    ] {
        let error = simulation.query_batch([good, query], &mut hits).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("item 1"), "{error}");
        assert_eq!(hits.ends(), [0]);
    }
}

#[test]
fn no_shot_or_blast_gets_through_a_floor() {
    let simulation = &mut start(Some(&storeys()));
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let ids = simulation
        .spawn_batch(crowd, [0.0, 4.0].map(|z| Agent::at(Place::xyz([10.0, 5.0, z]))))
        .unwrap();
    let found = |query: Query| {
        let mut hits = Vec::new();
        simulation.query(query.in_sight(), &mut hits).unwrap();
        hits.iter().map(|hit| hit.agent).collect::<Vec<_>>()
    };
    let feet = [10.0, 5.0, simulation.agent(ids[1]).unwrap().height];
    for step in 0..200 {
        let from = [1.0 + 0.09 * step as f32, 1.0 + (step % 7) as f32, 2.5];
        let to = [0, 1, 2].map(|axis| from[axis] + 1.5 * (feet[axis] - from[axis]));
        assert_eq!(found(Query::ray(Place::xyz(from), Place::xyz(to))), [], "{from:?}");
    }
    for z in [0.0, 1.0, 1.9, 2.6, 3.5, 4.0, 5.0] {
        assert_eq!(
            found(Query::within(Place::xyz([8.0, 5.0, z]), 9.0)),
            [ids[usize::from(z >= 4.0)]],
            "{z}"
        );
    }
}

#[test]
fn a_shot_clears_a_low_obstacle_on_a_flat_map_only_above_it() {
    let simulation = &mut start(Some(&rooms()[1].1));
    let wall = Obstacle::new(Outline::rectangle([5.0, 0.0], [5.3, 10.0]).heights(0.0, 1.0));
    simulation.add_obstacle(wall).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    simulation.spawn(crowd, Agent::at([8.0, 5.0])).unwrap();
    let counts = [0.5, 1.5].map(|z| {
        let (shot, mut hits) =
            (Query::ray(Place::xyz([2.0, 5.0, z]), Place::xyz([9.0, 5.0, z])), Vec::new());
        simulation.query(shot.in_sight(), &mut hits).unwrap();
        hits.len()
    });
    assert_eq!(counts, [0, 1]);
}
