//! Paths that pay for influence.

use super::*;

const SIDE: f32 = 150.0;

/// A grid, a mesh and a level of open ground.
fn fields() -> [Map; 3] {
    let floor = Level::from_triangles(slab([0.0, 0.0, SIDE, SIDE], [0.0; 2])).unwrap();
    let maps = [
        Map::from_grid(150, 150, 1.0, |_, _| true),
        Map::from_wkt("POLYGON ((0 0, 150 0, 150 150, 0 150, 0 0))"),
        Map::from_baked(&BakedLevel::bake(&floor, &Bake::default().cell_size(0.25)).unwrap()),
    ];
    maps.map(Result::unwrap)
}

/// A simulation whose layer `danger` has some round hills.
fn dangerous(map: &Map, random: &mut fastrand::Rng) -> Simulation {
    let mut simulation = Simulation::new(Settings::default().threads(1).map(map.clone())).unwrap();
    simulation
        .add_influence(Influence::named("danger").cell_size(1.0).spread(0.0).half_life(1e9))
        .unwrap();
    for _ in 0..14 {
        let ([x, y], radius) = ([(); 2].map(|()| random.f32() * SIDE), random.i32(4..16));
        for [dx, dy] in (-radius..=radius)
            .flat_map(|dx| (-radius..=radius).map(move |dy| [dx as f32, dy as f32]))
        {
            _ = simulation.stamp(
                "danger",
                [x + dx, y + dy],
                (1.0 - dx.hypot(dy) / radius as f32).max(0.0),
            );
        }
    }
    simulation.step().unwrap();
    simulation
}

#[test]
fn the_index_finds_ways_round_influence_that_are_about_as_cheap_as_those_of_a_plain_search() {
    let mut totals = [[0.0; 2]; 3];
    for (kind, map) in fields().iter().enumerate() {
        // The reference is always Dijkstra's search over the cells of the grid.
        for (side, (map, search)) in
            [(map, Search::Auto), (&fields()[0], Search::Dijkstra)].into_iter().enumerate()
        {
            let random = &mut fastrand::Rng::with_seed(5);
            let mut simulation = dangerous(map, random);
            let routing = Routing::from(search).influence("danger", 8.0);
            let crowd = simulation.add_crowd(Crowd::default().speed(0.0).routing(routing)).unwrap();
            for _ in 0..40 {
                let [from, to] =
                    [(); 2].map(|()| [(); 2].map(|()| 2.0 + random.f32() * (SIDE - 4.0)));
                let (agent, mut path) =
                    (simulation.spawn(crowd, Agent::at(from).goal(to)).unwrap(), Vec::new());
                while path.is_empty() {
                    simulation.step().unwrap();
                    simulation.read_path(agent, &mut path).unwrap();
                }
                path.insert(0, from);
                for leg in path.windows(2) {
                    let point = |step: u8| {
                        [0, 1].map(|axis| {
                            leg[0][axis]
                                + (leg[1][axis] - leg[0][axis]) * (f32::from(step) + 0.5) / 200.0
                        })
                    };
                    let danger = (0..200)
                        .map(|step| simulation.influence("danger", point(step)).unwrap())
                        .sum::<f32>()
                        / 200.0;
                    totals[kind][side] += distance(leg[0], leg[1]) * f64::from(1.0 + 8.0 * danger);
                }
            }
        }
    }
    assert!(totals.iter().all(|[own, plain]| *own < 1.01 * plain), "{totals:?}");
}

#[test]
fn a_crowd_that_pays_for_influence_has_its_paths_nearly_as_soon_as_one_in_mud() {
    for map in fields() {
        let steps = [true, false].map(|pays| {
            let random = &mut fastrand::Rng::with_seed(6);
            let mut simulation = dangerous(&map, random);
            for [x, y] in (0..14).filter(|_| !pays).map(|_| [(); 2].map(|()| random.f32() * SIDE)) {
                simulation
                    .add_area(
                        Area::named("mud").cost(4.0),
                        Outline::rectangle([x - 9.0, y - 9.0], [x + 9.0, y + 9.0]),
                    )
                    .unwrap();
            }
            let routing =
                if pays { Routing::default().influence("danger", 8.0) } else { Routing::default() };
            let crowd = simulation.add_crowd(Crowd::default().routing(routing)).unwrap();
            for _ in 0..2000 {
                let [from, to] =
                    [(); 2].map(|()| [(); 2].map(|()| 2.0 + random.f32() * (SIDE - 4.0)));
                simulation.spawn(crowd, Agent::at(from).goal(to)).unwrap();
            }
            (1..).find(|_| simulation.step().unwrap().pending_paths < 20).unwrap()
        });
        println!("{steps:?}");
        assert!(2 * steps[0] <= 3 * steps[1], "{steps:?} on {map:?}");
    }
}

#[test]
fn a_walker_turns_aside_from_danger_that_appears_ahead() {
    let kinds = [(&fields()[..], "orca"), (&fields()[..2], "potential_field")];
    for (map, model) in
        kinds.iter().flat_map(|(maps, model)| maps.iter().map(move |map| (map, model)))
    {
        let mut simulation =
            Simulation::new(Settings::default().dt(0.1).threads(1).map(map.clone())).unwrap();
        simulation
            .add_influence(Influence::named("danger").cell_size(1.0).spread(0.0).half_life(1e9))
            .unwrap();
        let kind = Crowd::default().speed(3.0).radius(0.5).model(model.parse::<Model>().unwrap());
        let crowd = simulation
            .add_crowd(kind.routing(Routing::default().influence("danger", 9.0)))
            .unwrap();
        let agent = simulation.spawn(crowd, Agent::at([10.0, 70.0]).goal([90.0, 70.0])).unwrap();
        (0..20).for_each(|_| _ = simulation.step().unwrap());
        for cell in 0..400 {
            simulation
                .stamp("danger", [40.5 + (cell % 20) as f32, 60.5 + (cell / 20) as f32], 1.0)
                .unwrap();
        }
        let is_deep_inside = |state: &AgentState| {
            (state.position[0] - 50.0).abs().max((state.position[1] - 70.0).abs()) < 8.5
        };
        assert!(
            !journey(&mut simulation, agent).0.iter().any(is_deep_inside),
            "{model} on {map:?}"
        );
    }
}
