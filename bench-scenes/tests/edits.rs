//! Edits to the map that meet searches under way, floors, links and each other.

mod common;

use common::{slab, two_floors};
use throng::*;

fn start(map: &Map, settings: Settings, routing: Routing) -> (Simulation, CrowdId) {
    let mut simulation = Simulation::new(settings.dt(0.1).threads(1).map(map.clone())).unwrap();
    let crowd = simulation.add_crowd(Crowd::default().routing(routing)).unwrap();
    (simulation, crowd)
}

fn run(simulation: &mut Simulation, steps: usize) -> Vec<Event> {
    let mut step = |_| simulation.step().map(drop).map(|()| simulation.events().to_vec()).unwrap();
    (0..steps).flat_map(&mut step).collect()
}

fn block(simulation: &mut Simulation, low: [f32; 2], high: [f32; 2]) -> ObstacleId {
    simulation.add_obstacle(Obstacle::new(Outline::rectangle(low, high))).unwrap()
}

/// A field with a wall to go round, on which Dijkstra needs many steps under `slow`.
fn fields() -> [Map; 2] {
    let is_open = |column, row| (column != 10 || row > 25).then_some(1.0);
    [Cells::squares(1.0), Cells::hexagons(1.0)]
        .map(|cells| Map::from_cells(40, 40, cells, is_open).unwrap())
}

fn slow() -> Settings {
    Settings::default().path_budget(300)
}

#[test]
fn a_door_that_moves_during_a_search_counts() {
    for (map, is_open) in fields().iter().flat_map(|map| [(map, false), (map, true)]) {
        let (mut simulation, crowd) =
            start(map, slow(), Routing::from(Search::Dijkstra).partial(true));
        let door = block(&mut simulation, [30.0, -1.0], [31.0, 41.0]);
        simulation.set_open(door, !is_open).unwrap();
        let agent = simulation.spawn(crowd, Agent::at([3.0, 3.0]).goal([35.0, 3.0])).unwrap();
        run(&mut simulation, 5);
        assert_eq!(simulation.agent(agent).unwrap().status, Status::Pending);
        simulation.set_open(door, is_open).unwrap();
        run(&mut simulation, 900);
        let state = simulation.agent(agent).unwrap();
        assert!(
            state.status == if is_open { Status::Arrived } else { Status::Partial }
                && state.position[0] > 29.0,
            "{state:?}"
        );
    }
}

#[test]
fn a_door_that_never_rests_holds_up_no_search_for_ever() {
    for map in fields() {
        let (mut simulation, crowd) = start(&map, slow(), Routing::from(Search::Dijkstra));
        let door = block(&mut simulation, [38.0, 30.0], [39.0, 31.0]);
        let agent = simulation.spawn(crowd, Agent::at([3.0, 3.0]).goal([35.0, 3.0])).unwrap();
        for step in 0..150 {
            simulation.set_open(door, step % 2 == 0).unwrap();
            run(&mut simulation, 1);
        }
        assert_eq!(simulation.agent(agent).unwrap().status, Status::Moving);
    }
}

#[test]
fn a_teleport_ends_the_search_from_the_old_place() {
    for map in fields() {
        let (mut simulation, crowd) =
            start(&map, slow(), Routing::from(Search::Dijkstra).partial(true));
        block(&mut simulation, [30.0, -1.0], [31.0, 41.0]);
        let agent = simulation.spawn(crowd, Agent::at([3.0, 3.0]).goal([35.0, 3.0])).unwrap();
        run(&mut simulation, 5);
        simulation.teleport(agent, [35.0, 20.0]).unwrap();
        assert!(matches!(run(&mut simulation, 150)[..], [Event::Arrived { .. }]));
    }
}

#[test]
fn an_edit_that_does_not_help_leaves_an_agent_standing_and_silent() {
    for map in fields() {
        let map = map
            .with_area(Area::named("lava"), Outline::rectangle([20.0, -1.0], [23.0, 41.0]))
            .unwrap();
        let (mut simulation, crowd) = start(&map, slow(), Routing::default().avoid("lava"));
        let door = block(&mut simulation, [38.0, 30.0], [39.0, 31.0]);
        let agent = simulation.spawn(crowd, Agent::at([13.0, 3.0]).goal([35.0, 3.0])).unwrap();
        assert!(matches!(run(&mut simulation, 200)[..], [.., Event::Unreachable { .. }]));
        let before = simulation.agent(agent).unwrap();
        simulation.set_open(door, true).unwrap();
        assert!(run(&mut simulation, 200).is_empty());
        assert_eq!(simulation.agent(agent).unwrap(), before);
    }
}

#[test]
fn nobody_is_displaced_through_a_closed_door() {
    for map in fields() {
        let (mut simulation, crowd) = start(&map, Settings::default(), Routing::default());
        block(&mut simulation, [20.0, -1.0], [20.2, 41.0]);
        let agent = simulation.spawn(crowd, Agent::at([19.5, 10.0])).unwrap();
        block(&mut simulation, [16.0, 7.0], [20.0, 13.0]);
        assert!(matches!(run(&mut simulation, 5)[..], [Event::Displaced { .. }]));
        let [x, y] = simulation.agent(agent).unwrap().position;
        assert!(x < 19.8 && simulation.map().unwrap().is_walkable([x, y]), "{x}, {y}");
    }
}

#[test]
fn doors_among_many_obstacles_leave_the_mesh_as_if_it_were_new() {
    let map = Map::from_wkt("POLYGON ((0 0, 100 0, 100 10, 0 10, 0 0))").unwrap();
    let (mut simulation, _) = start(&map, Settings::default(), Routing::default());
    let mut doors: Vec<_> = (1..90)
        .map(|x| (block(&mut simulation, [x as f32, 0.0], [x as f32 + 0.2, 10.0]), false))
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let (door, is_open) =
            &mut doors[if random.bool() { random.usize(..89) } else { random.usize(..4) }];
        *is_open = !*is_open;
        simulation.set_open(*door, *is_open).unwrap();
        for ((_, is_open), x) in doors.iter().zip(1..) {
            let connects = simulation.map().unwrap().connects(
                [x as f32 - 0.4, 5.0],
                [x as f32 + 0.6, 5.0],
                0.25,
            );
            assert_eq!(connects, Ok(*is_open));
        }
    }
}

#[test]
fn a_covered_goal_or_link_does_not_move_to_the_floor_below() {
    let triangles = [&two_floors()[..], &slab([24.0, 0.0, 30.0, 10.0], [4.0; 2])].concat();
    let baked =
        BakedLevel::bake(&Level::from_triangles(triangles).unwrap(), &Bake::default()).unwrap();
    let upstairs = Place::xyz([18.0, 5.0, 4.0]);
    let map =
        Map::from_baked(&baked).unwrap().with_link(Link::between(upstairs, [25.0, 5.0])).unwrap();
    let (mut simulation, crowd) = start(&map, Settings::default(), Routing::default());
    let cover = Outline::rectangle([17.0, 4.0], [19.0, 6.0]).heights(3.9, 6.0);
    simulation.add_obstacle(Obstacle::new(cover)).unwrap();
    let below = Place::xyz([10.0, 5.0, 0.0]);
    for goal in [upstairs, Place::xyz([28.0, 5.0, 4.0])] {
        simulation.spawn(crowd, Agent::at(below).goal(goal)).unwrap();
        let events = run(&mut simulation, 2);
        assert!(matches!(events[..], [Event::Unreachable { .. }]), "{goal:?}: {events:?}");
        assert_eq!(
            PathFinder::new(simulation.map().unwrap(), Search::Auto).unwrap().find(below, goal),
            Ok(None)
        );
    }
}

#[test]
fn a_link_takes_only_those_who_fit_at_both_ends() {
    let map = Map::from_wkt(
        "MULTIPOLYGON (((0 0, 10 0, 10 10, 0 10, 0 0)), ((14 0, 15 0, 15 10, 14 10, 14 0)))",
    )
    .unwrap();
    let map = map.with_link(Link::between([9.9, 5.0], [14.1, 5.0])).unwrap();
    assert_eq!(
        [0.45, 0.55].map(|radius| map.connects([2.0, 2.0], [14.5, 8.0], radius)),
        [Ok(true), Ok(false)]
    );
}

#[test]
fn a_body_that_an_obstacle_wedges_against_a_wall_is_displaced() {
    for map in fields() {
        let (mut simulation, crowd) = start(&map, Settings::default(), Routing::default());
        block(&mut simulation, [12.0, 4.0], [30.0, 5.0]);
        simulation.spawn(crowd, Agent::at([20.0, 5.5]).radius(0.5).goal([28.0, 6.0])).unwrap();
        block(&mut simulation, [18.0, 5.55], [22.0, 8.0]);
        assert!(matches!(
            run(&mut simulation, 200)[..],
            [Event::Displaced { .. }, Event::Arrived { .. }]
        ));
    }
}

#[test]
fn an_agent_whose_landing_is_covered_walks_on() {
    let map = Map::from_wkt(
        "MULTIPOLYGON (((0 0, 10 0, 10 10, 0 10, 0 0)), ((20 0, 30 0, 30 10, 20 10, 20 0)))",
    )
    .unwrap();
    let map = map.with_link(Link::between([9.5, 5.0], [20.5, 5.0])).unwrap();
    let (mut simulation, crowd) = start(&map, Settings::default(), Routing::default());
    let agent = simulation.spawn(crowd, Agent::at([8.0, 5.0]).goal([28.0, 5.0])).unwrap();
    assert!(matches!(run(&mut simulation, 30)[..], [Event::LinkEntered { .. }]));
    block(&mut simulation, [20.0, 4.0], [22.0, 6.0]);
    assert!(matches!(
        run(&mut simulation, 200)[..],
        [.., Event::Displaced { .. }, Event::Arrived { .. }]
    ));

    simulation.teleport(agent, [2.0, 2.0]).unwrap();
    assert!(matches!(run(&mut simulation, 5)[..], [Event::Unreachable { .. }]));
}
