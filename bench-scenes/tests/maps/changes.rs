//! Ground, areas, costs and links change under running agents.

use super::editor::{Editor, Kind, seeds};
use super::*;

#[test]
fn an_edited_map_is_like_one_that_is_made_anew() {
    for (kind, seed) in
        Kind::all().into_iter().take(4).flat_map(|kind| seeds(3).map(move |seed| (kind, seed)))
    {
        let (mut editor, mut simulation) = Editor::new(kind, seed);
        editor.populate(&mut simulation, &Routing::default());
        for round in 0..4 {
            for _ in 0..12 {
                editor.edit(&mut simulation, false);
                simulation.step().unwrap();
            }
            let (fresh, context) =
                (editor.fresh_map(), format!("{kind:?}, seed {seed}, round {round}"));
            editor.assert_alike([simulation.map().unwrap(), &fresh], 0.03, &context);
        }
    }
}

#[test]
fn slanted_edits_leave_the_ground_and_the_walls_that_their_outlines_give() {
    for seed in seeds(6) {
        let (mut editor, mut simulation) = Editor::new(Kind::Mesh { is_slanted: true }, seed);
        editor.populate(&mut simulation, &Routing::default());
        for _ in 0..80 {
            editor.edit(&mut simulation, false);
        }
        let map = simulation.map().unwrap();
        for _ in 0..300 {
            let [from, to] = [editor.point(), editor.point()];
            assert!(
                editor.cost(from).is_none_or(|cost| cost == map.cost(from)),
                "seed {seed} at {from:?}"
            );
            if !map.is_walkable(from) {
                continue;
            }
            let hit = map.raycast(from, to).unwrap();
            let end = hit.as_ref().map_or(to, |hit| [hit.point[0], hit.point[1]]);
            let along = |step: u8| {
                [0, 1].map(|axis| from[axis] + (end[axis] - from[axis]) * f32::from(step) / 100.0)
            };
            assert!(
                (0..100).all(|step| editor.cost(along(step)) != Some(None)),
                "seed {seed}: {from:?} to {to:?}"
            );
            if let Some(hit) = hit {
                let behind = |metres: f32| [0, 1].map(|axis| end[axis] - metres * hit.normal[axis]);
                assert!(
                    editor.cost(behind(0.002)).flatten().is_none(),
                    "seed {seed}: a stray wall at {end:?}"
                );
            }
        }
    }
}

/// Each kind of flat map, 40 by 20 m, with a wall from x 19 to 21 that has a gap above y 16 unless it is `whole`.
fn walled(whole: bool) -> Vec<Map> {
    let top = if whole { 30.0 } else { 16.0 };
    let grid = |(cells, columns, rows): (Cells, usize, usize)| {
        let is_wall = |[x, y]: [f32; 2]| (19.0..21.0).contains(&x) && y < top;
        Map::from_cells(columns, rows, cells, |column, row| {
            (!is_wall(cells.centre(column, row))).then_some(1.0)
        })
    };
    let grids = [
        (Cells::squares(0.5), 80, 40),
        (Cells::hexagons(1.0), 40, 23),
        (Cells::triangles(1.0), 80, 23),
    ];
    let rings = [[0.0, 0.0, 40.0, 20.0], [19.0, -1.0, 21.0, top]]
        .map(|[a, b, c, d]| vec![[a, b], [c, b], [c, d], [a, d]]);
    grids
        .map(grid)
        .into_iter()
        .chain([Map::from_polygons(&[rings.to_vec()])])
        .map(Result::unwrap)
        .collect()
}

fn highest(states: &[AgentState]) -> f32 {
    states.iter().map(|state| state.position[1]).fold(0.0, f32::max)
}

fn steps(simulation: &mut Simulation, count: usize) {
    (0..count).for_each(|_| _ = simulation.step().unwrap());
}

#[test]
fn a_breach_lets_every_model_through_and_a_pit_turns_it_away() {
    let models = ["orca", "rvo", "social_force", "potential_field", "pedestrian", "kinematic"];
    for (map, model) in walled(true).iter().flat_map(|map| models.map(|model| (map, model))) {
        let (mut simulation, crowd) =
            start(map, Crowd::default().model(model.parse::<Model>().unwrap()));
        let agent = simulation.spawn(crowd, Agent::at([5.0, 5.0]).goal([35.0, 5.0])).unwrap();
        steps(&mut simulation, 3);
        assert_eq!(simulation.agent(agent).unwrap().status, Status::Unreachable);
        for y in [3.0, 14.0] {
            simulation.set_walkable(Outline::rectangle([18.0, y], [22.0, y + 4.0]), true).unwrap();
        }
        steps(&mut simulation, 20);
        simulation.set_walkable(Outline::rectangle([16.0, 0.0], [24.0, 10.0]), false).unwrap();
        let (states, _) = journey(&mut simulation, agent);
        assert!(
            states.last().unwrap().status == Status::Arrived && highest(&states) > 13.5,
            "{model}, {map:?}"
        );
        assert!(states.iter().all(|state| simulation.map().unwrap().is_walkable(state.position)));
        assert!(!map.is_walkable([20.0, 16.0]), "the host's own map has changed");
    }
}

#[test]
fn agents_go_round_an_area_while_it_is_there_and_dear() {
    let level = Map::from_baked(&level(slab([0.0, 0.0, 40.0, 20.0], [0.0; 2]).to_vec())).unwrap();
    for map in yards().into_iter().chain([level]) {
        let map = map.with_future_area(Area::named("fire")).unwrap();
        type Then = fn(&mut Simulation, AreaId);
        let cases: [(Routing, Then, bool); 4] = [
            (Routing::default(), |_, _| {}, true),
            (Routing::default(), |simulation, area| simulation.remove_area(area).unwrap(), false),
            (Routing::default(), |simulation, _| simulation.set_cost("fire", 1.0).unwrap(), false),
            (
                Routing::default().avoid("fire"),
                |simulation, _| simulation.set_cost("fire", 1.0).unwrap(),
                true,
            ),
        ];
        for (routing, then, goes_round) in cases {
            let (mut simulation, crowd) = start(&map, Crowd::default().routing(routing));
            let agent = simulation.spawn(crowd, Agent::at([2.0, 3.0]).goal([38.0, 3.0])).unwrap();
            steps(&mut simulation, 5);
            let fire = Outline::rectangle([15.0, 0.0], [25.0, 14.0]);
            let area = simulation.add_area(Area::named("fire").cost(9.0), fire).unwrap();
            steps(&mut simulation, 10);
            then(&mut simulation, area);
            let top = highest(&journey(&mut simulation, agent).0);
            assert!(if goes_round { top > 13.5 } else { top < 6.0 }, "{top}, {goes_round}");
        }
    }
}

#[test]
fn a_link_that_comes_is_taken_and_one_that_has_gone_is_not() {
    for map in walled(false).iter().skip(1) {
        for stays in [true, false] {
            let (mut simulation, crowd) = start(map, Crowd::default());
            let agent = simulation.spawn(crowd, Agent::at([5.0, 3.0]).goal([35.0, 3.0])).unwrap();
            steps(&mut simulation, 5);
            let link = simulation.add_link(Link::between([17.5, 3.0], [22.5, 3.0])).unwrap();
            steps(&mut simulation, 60);
            if !stays {
                simulation.remove_link(link).unwrap();
                assert_eq!(simulation.remove_link(link).unwrap_err().kind(), ErrorKind::StaleId);
                // It takes the other's place in the map's list.
                assert_ne!(
                    simulation.add_link(Link::between([2.0, 18.0], [4.0, 18.0])).unwrap(),
                    link
                );
            }
            let (states, events) = journey(&mut simulation, agent);
            assert_eq!(
                events.iter().any(
                    |event| matches!(event, Event::LinkEntered { link: own, .. } if *own == link)
                ),
                stays
            );
            assert_eq!(highest(&states) > 15.0, !stays);
        }
    }
}

#[test]
fn a_refused_edit_names_its_cause_and_changes_nothing() {
    let (mut simulation, crowd) = start(&yards()[1], Crowd::default().routing(Search::AnyAngle));
    simulation.spawn(crowd, Agent::at([5.0, 3.0]).goal([35.0, 3.0])).unwrap();
    let (hash, spot) = (simulation.state_hash(), || Outline::rectangle([1.0, 1.0], [2.0, 2.0]));
    let refusals = [
        (simulation.add_area(Area::named("mud").cost(3.0), spot()).map(drop), "any-angle needs"),
        (simulation.add_link(Link::between([1.0, 1.0], [9.0, 9.0])).map(drop), "any-angle needs"),
        (simulation.add_area(Area::named("mud").cost(-1.0), spot()).map(drop), "cost"),
        (simulation.set_cost("grund", 2.0), "ground"),
        (simulation.remove_area(AreaId::from_bits(0)), "area 0 does not exist"),
        (
            simulation.set_walkable(Outline::rectangle([50.0, 0.0], [60.0, 9.0]), false),
            "off the map",
        ),
        (simulation.set_walkable(Outline::rectangle([0.0, 0.0], [9e4, 9e4]), true), "too large"),
        (simulation.unload_tile([0, 0]), "only a level"),
    ];
    for (result, cause) in refusals {
        assert!(
            result.as_ref().is_err_and(|error| error.to_string().contains(cause)),
            "{result:?}"
        );
    }
    assert_eq!((simulation.state_hash(), simulation.map_version()), (hash, 0));
}

#[test]
fn a_scene_edits_its_map_on_time() {
    let text = r#"
        dt = 0.1
        map.walkable = "POLYGON ((0 0, 40 0, 40 20, 0 20, 0 0))"
        edit = [
            { at = 1, until = 3, area = { name = "fire", cost = 5, box = [[1, 1], [3, 3]] } },
            { at = 2, costs = { fire = 7 } },
            { at = 4, close = { box = [[0, 0], [5, 5]] } },
            { at = 5, open = { box = [[0, 0], [5, 5]] } },
            { at = 1, until = 2, link = { from = [9, 9], to = [19, 9] } },
            { at = 5, unload = [0, 0] },
        ]
        crowd = [{ count = 1, routing.avoid = ["fire"] }]"#;
    let mistyped =
        Scene::from_toml_at(&text.replace("fire = 7", "fier = 7"), "edits.toml").unwrap();
    assert_eq!(
        mistyped.start(mistyped.settings()).map(drop).map_err(|error| error.line()),
        Err(Some(6))
    );
    let scene = Scene::from_toml_at(text, "edits.toml").unwrap();
    let (mut simulation, mut seen, mut refused) =
        (scene.start(scene.settings()).unwrap(), Vec::new(), 0);
    for step in 0..60 {
        simulation.step().unwrap();
        refused += simulation
            .events()
            .iter()
            .filter(|event| matches!(event, Event::Rejected { .. }))
            .count();
        let mut lines = Vec::new();
        simulation.draw_map(&mut lines);
        let has_link = lines.iter().any(|line| line.kind == LineKind::Link);
        seen.extend(
            (step % 10 == 5).then_some((simulation.map().unwrap().cost([2.0, 2.0]), has_link)),
        );
    }
    let plain = (Some(1.0), false);
    assert_eq!(
        (seen, refused),
        (vec![plain, (Some(5.0), true), (Some(7.0), false), plain, (None, false), plain], 1)
    );
}

#[test]
fn those_who_leave_take_the_exit_that_a_breach_brings_nearer() {
    for map in walled(false) {
        let mut simulation =
            Simulation::new(Settings::default().dt(0.1).threads(1).path_budget(2000).map(map))
                .unwrap();
        let exits = [("near", [23.0, 1.0]), ("far", [1.0, 17.0])].map(|(name, [x, y])| {
            simulation
                .add_exit(Exit::named(name, Outline::rectangle([x, y], [x + 2.0, y + 2.0])))
                .unwrap()
        });
        let crowd = simulation.add_crowd(Crowd::default().exits(["near", "far"])).unwrap();
        for (is_breached, exit) in [(false, exits[1]), (true, exits[0])] {
            simulation.scatter(crowd, Scatter::count(20).area([12.0, 1.0], [17.0, 5.0])).unwrap();
            steps(&mut simulation, 10);
            is_breached.then(|| {
                simulation.set_walkable(Outline::rectangle([18.0, 1.0], [22.0, 5.0]), true).unwrap()
            });
            while simulation.agent_count() > 0 {
                assert!(simulation.step().unwrap().tick < 900);
                assert!(simulation.events().iter().all(
                    |event| !matches!(event, Event::Exited { exit: taken, .. } if *taken != exit)
                ));
            }
        }
    }
}

#[test]
fn a_body_leaves_a_link_that_ends_in_a_nook() {
    let banks = "MULTIPOLYGON (((0 0, 10 0, 10 20, 0 20, 0 0)), ((14 0, 30 0, 30 20, 16.5 20, 14.6 10.3, 14 10, 14 0)))";
    let map =
        Map::from_wkt(banks).unwrap().with_link(Link::between([9.0, 10.0], [14.0, 10.6])).unwrap();
    let (mut simulation, crowd) = start(&map, Crowd::default().radius(0.45));
    let agent = simulation.spawn(crowd, Agent::at([5.0, 10.0]).goal([25.6, 8.0])).unwrap();
    let (states, events) = journey(&mut simulation, agent);
    assert!(
        states.len() < 200 && !events.iter().any(|event| matches!(event, Event::Displaced { .. }))
    );
}

#[test]
fn areas_of_ever_new_costs_can_come_and_go_for_good() {
    let (mut simulation, _) =
        start(&Map::from_grid(4, 4, 1.0, |_, _| true).unwrap(), Crowd::default());
    for round in 0..70_000 {
        let cost = 2.0 + round as f32 / 64.0;
        let area = simulation
            .add_area(Area::named("fire").cost(cost), Outline::rectangle([1.0, 1.0], [2.0, 2.0]))
            .unwrap();
        assert_eq!(simulation.map().unwrap().cost([1.5, 1.5]), Some(cost));
        simulation.remove_area(area).unwrap();
    }
}
