//! The tiles of a level come and go singly.

use super::editor::{Editor, Kind, SIDE, hall, hall_settings, seeds};
use super::*;

fn empty_world() -> Map {
    Map::streamed(&hall_settings(), [0.0; 2], [SIDE; 2]).unwrap()
}

#[test]
fn tiles_that_come_in_any_order_make_the_level_that_is_baked_whole() {
    for seed in seeds(4) {
        let (mut editor, _) = Editor::new(Kind::Level, seed);
        let [old, new] = [(); 2].map(|()| hall(&mut editor.random));
        let mud = |map: Map| {
            map.with_area(
                Area::named("mud").cost(2.0),
                Outline::rectangle([9.1, 20.1], [40.1, 33.1]),
            )
            .unwrap()
        };
        let first = if seed % 2 == 0 { empty_world() } else { Map::from_baked(&old).unwrap() };
        let (mut simulation, _) = start(&mud(first), Crowd::default());
        let mut tiles: Vec<[i32; 2]> = (0..16).map(|tile| [tile % 4, tile / 4]).collect();
        for (round, level) in [&old, &new, &new].into_iter().enumerate() {
            editor.random.shuffle(&mut tiles);
            tiles[..5].iter().for_each(|&tile| simulation.unload_tile(tile).unwrap());
            editor.random.shuffle(&mut tiles);
            for &tile in &tiles {
                simulation
                    .load_tile(
                        &LevelTile::from_bytes(&level.tile(tile).unwrap().to_bytes()).unwrap(),
                    )
                    .unwrap();
            }
            editor.populate(&mut simulation, &Routing::default());
            let whole = mud(Map::from_baked(level).unwrap());
            editor.assert_alike(
                [simulation.map().unwrap(), &whole],
                0.03,
                &format!("seed {seed}, round {round}"),
            );
        }
    }
}

fn road() -> (Level, Bake) {
    (Level::from_triangles(slab([0.0, 0.0, 45.0, 10.0], [0.0, 2.0])).unwrap(), hall_settings())
}

#[test]
fn an_agent_whose_tile_is_unloaded_waits_where_it_is_and_then_goes_on() {
    let (level, settings) = road();
    let map = Map::from_baked(&BakedLevel::bake(&level, &settings).unwrap()).unwrap();
    let tree =
        Behaviour::from_xml(r#"<root><BehaviorTree><MoveTo goal="40;5"/></BehaviorTree></root>"#)
            .unwrap();
    let models = ["orca", "social_force", "boids", "pedestrian", "kinematic"]
        .map(|name| Crowd::default().model(name.parse::<Model>().unwrap()));
    for kind in models
        .into_iter()
        .chain([Crowd::default().turning_radius(2.0), Crowd::default().behaviour(tree)])
    {
        let (mut simulation, crowd) = start(&map, kind);
        let agent = simulation.spawn(crowd, Agent::at([3.0, 5.0]).goal([40.0, 5.0])).unwrap();
        (0..20).for_each(|_| _ = simulation.step().unwrap());
        let before = simulation.agent(agent).unwrap();
        simulation.unload_tile(map.tile_at(before.position).unwrap()).unwrap();
        for _ in 0..100 {
            simulation.step().unwrap();
            let now = simulation.agent(agent).unwrap();
            assert_eq!(
                (now.status, now.position, now.height),
                (Status::Unloaded, before.position, before.height)
            );
            assert_eq!(simulation.events(), []);
        }
        simulation.load_tile(&LevelTile::bake(&level, &settings, [0, 0]).unwrap()).unwrap();
        let (states, events) = journey(&mut simulation, agent);
        assert!(
            states.last().unwrap().position[0] > 39.0
                && !events.iter().any(|event| matches!(event, Event::Displaced { .. }))
        );
    }
}

#[test]
fn a_goal_an_exit_and_a_link_wait_for_their_tiles() {
    let ((level, settings), mut simulation) = (road(), start(&empty_world(), Crowd::default()).0);
    let load = |simulation: &mut Simulation, column| {
        simulation.load_tile(&LevelTile::bake(&level, &settings, [column, 0]).unwrap()).unwrap()
    };
    let link = simulation
        .add_link(Link::between(Place::xyz([10.0, 5.0, 0.8]), Place::xyz([35.0, 5.0, 1.2])))
        .unwrap();
    simulation.add_exit(Exit::named("end", Outline::rectangle([41.0, 2.0], [44.0, 8.0]))).unwrap();
    let crowd = simulation.add_crowd(Crowd::default().exits(["end"])).unwrap();
    load(&mut simulation, 0);
    let agent = simulation.spawn(crowd, Agent::at([3.0, 5.0])).unwrap();
    assert_eq!(journey(&mut simulation, agent).0.last().unwrap().status, Status::Unreachable);
    load(&mut simulation, 2);
    let mut events = Vec::new();
    while simulation.contains(agent) {
        assert!(simulation.step().unwrap().tick < 500);
        events.extend_from_slice(simulation.events());
    }
    assert!(
        events
            .iter()
            .any(|event| matches!(event, Event::LinkLeft { link: own, .. } if *own == link))
    );
    let other = LevelTile::bake(&level, &settings.radius(0.8), [1, 0]).unwrap();
    assert!(simulation.load_tile(&other).unwrap_err().to_string().contains("same settings"));
}

#[test]
fn a_pit_stays_when_its_tile_goes_and_comes() {
    let ((level, settings), mut simulation) = (road(), start(&empty_world(), Crowd::default()).0);
    simulation.set_walkable(Outline::rectangle([4.0, 4.0], [6.0, 6.0]), false).unwrap();
    for _ in 0..2 {
        simulation.load_tile(&LevelTile::bake(&level, &settings, [0, 0]).unwrap()).unwrap();
        assert_eq!(
            [5.0, 8.0].map(|x| simulation.map().unwrap().is_walkable([x, 5.0])),
            [false, true]
        );
        simulation.unload_tile([0, 0]).unwrap();
    }
}
