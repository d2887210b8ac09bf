//! Crowds get where they are going, without entering a wall or each other.

mod common;

use common::walk;
use throng::*;
use throng_scenes::quality::{distance, worst_overlap};
use throng_scenes::{Size, built_in};

fn settings() -> Settings {
    Settings::default().dt(0.1).threads(1)
}

fn with_agents(
    settings: Settings,
    crowd: Crowd,
    agents: impl IntoIterator<Item = Agent>,
) -> (Simulation, Vec<AgentId>) {
    let mut simulation = Simulation::new(settings).unwrap();
    let crowd = simulation.add_crowd(crowd).unwrap();
    let ids = simulation.spawn_batch(crowd, agents).unwrap();
    (simulation, ids)
}

#[test]
fn the_classic_jams_clear() {
    for (scene, agents, limit) in
        [("circle", 2, 90), ("circle", 8, 150), ("circle", 250, 1200), ("doorway", 200, 900)]
    {
        let size = Size { agents: Some(agents), density: None };
        let walk =
            walk(&mut built_in(scene).unwrap().start(size, 1, settings()).unwrap(), 0.5, limit);
        assert!(walk.arrived == agents && walk.overlap < 0.1, "{scene}: {walk:?}");
    }
}

#[test]
fn the_city_keeps_moving() {
    let size = Size { agents: Some(2000), density: None };
    let mut simulation = built_in("city").unwrap().start(size, 1, settings()).unwrap();
    let walk = walk(&mut simulation, 1.0, 900);
    let mut velocities = Vec::new();
    simulation.read_velocities(&mut velocities);
    let mean_speed =
        velocities.iter().map(|&velocity| distance(velocity, [0.0; 2])).sum::<f64>() / 2000.0;
    assert!(
        walk.arrived > 200 && walk.unreachable == 0 && walk.overlap < 0.1 && mean_speed > 0.9,
        "{walk:?}, {mean_speed} m/s"
    );
}

#[test]
fn two_crowds_take_turns_in_a_passage_for_one() {
    let map =
        Map::from_grid(40, 15, 1.0, |column, row| !(18..22).contains(&column) || row == 7).unwrap();
    for seed in 1..=4 {
        let mut simulation = Simulation::new(settings().seed(seed).map(map.clone())).unwrap();
        let crowd = simulation
            .add_crowd(Crowd::default().leave_on_arrival(true).arrival_radius(2.0))
            .unwrap();
        simulation
            .scatter(crowd, Scatter::count(40).area([8.0, 2.0], [17.0, 13.0]).goal([38.0, 7.5]))
            .unwrap();
        simulation
            .scatter(crowd, Scatter::count(40).area([23.0, 2.0], [32.0, 13.0]).goal([2.0, 7.5]))
            .unwrap();
        let walk = walk(&mut simulation, 1.0, 6000);
        assert!(walk.arrived == 80 && walk.overlap < 0.1, "seed {seed}: {walk:?}");
    }
}

#[test]
fn random_goals_are_reached_in_a_cluttered_yard_at_any_step_length() {
    let map =
        Map::from_grid(50, 50, 1.0, |column, row| (column * 7 + row * 13 + column * row) % 17 != 0)
            .unwrap();
    for dt in [1.0 / 30.0, 0.1, 0.5] {
        let mut simulation = Simulation::new(settings().dt(dt).map(map.clone())).unwrap();
        for radius in [0.2, 0.35] {
            let crowd = simulation
                .add_crowd(Crowd::default().radius(radius).leave_on_arrival(true))
                .unwrap();
            simulation.scatter(crowd, Scatter::count(150).speeds(1.0, 2.5).random_goals()).unwrap();
        }
        let walk = walk(&mut simulation, 1.0, (300.0 / dt) as usize);
        assert!(walk.arrived == 300 && walk.overlap < 0.1, "dt {dt}: {walk:?}");
    }
}

#[test]
fn each_size_takes_the_gap_that_fits() {
    let map = Map::from_grid(40, 40, 1.0, |column, row| {
        column != 20 || row == 10 || (25..29).contains(&row)
    })
    .unwrap();
    for (radius, gap) in [(0.4, Some(10.5)), (1.0, Some(27.0)), (2.5, None)] {
        let agent = Agent::at([10.0, 8.0]).goal([30.0, 8.0]).radius(radius);
        let (mut simulation, ids) =
            with_agents(settings().map(map.clone()), Crowd::default(), [agent]);
        simulation.step().unwrap();
        let mut path = Vec::new();
        simulation.read_path(ids[0], &mut path).unwrap();
        match gap {
            Some(y) => {
                assert!((path[0][1] - y).abs() <= 1.0, "{path:?}");
                assert_eq!(walk(&mut simulation, 1.0, 400).arrived, 1);
            }
            None => {
                assert!(
                    matches!(simulation.events(), [Event::Unreachable { .. }]) && path.is_empty()
                );
                assert_eq!(simulation.agent(ids[0]).unwrap().position, [10.0, 8.0]);
            }
        }
    }
}

#[test]
fn a_small_budget_delays_answers_and_loses_none() {
    let map = Map::from_grid(64, 64, 1.0, |column, row| column % 8 != 4 || row % 32 == column % 16)
        .unwrap();
    let mut simulation = Simulation::new(settings().path_budget(300).map(map)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    simulation.scatter(crowd, Scatter::count(200).random_goals()).unwrap();
    let (mut statuses, mut answered) = (Vec::new(), [false; 200]);
    while answered.contains(&false) {
        simulation.step().unwrap();
        simulation.read_statuses(&mut statuses);
        answered
            .iter_mut()
            .zip(&statuses)
            .for_each(|(done, &status)| *done |= status != Status::Pending);
        assert!(!statuses.contains(&Status::Unreachable) && simulation.tick() < 5000);
    }
    assert!(simulation.tick() > 50, "{}", simulation.tick());
}

#[test]
fn a_sprinter_neither_overshoots_nor_passes_through_a_wall() {
    let map = Map::from_grid(20, 20, 1.0, |column, row| row < 2 || column >= 18).unwrap();
    let agent = Agent::at([1.0, 1.0]).goal([19.0, 19.0]).speed(30.0);
    let (mut simulation, _) = with_agents(settings().map(map), Crowd::default(), [agent]);
    assert_eq!(walk(&mut simulation, 1.0, 40).arrived, 1);
}

#[test]
fn holding_agents_never_move_and_seal_a_corridor() {
    let map = Map::from_grid(20, 1, 1.0, |_, _| true).unwrap();
    let (mut simulation, holder) = with_agents(
        settings().map(map),
        Crowd::default().hold(true),
        [Agent::at([10.0, 0.5]).radius(0.45)],
    );
    let walkers = simulation.add_crowd(Crowd::default()).unwrap();
    simulation.spawn(walkers, Agent::at([2.0, 0.5]).goal([18.0, 0.5])).unwrap();
    let walk = walk(&mut simulation, 1.0, 300);
    assert!(walk.blocked > 0 && walk.arrived == 0 && walk.overlap < 0.1, "{walk:?}");
    assert_eq!(simulation.agent(holder[0]).unwrap().position, [10.0, 0.5]);
}

#[test]
fn agents_on_one_spot_part() {
    for count in [2, 50] {
        let (mut simulation, _) =
            with_agents(settings(), Crowd::default(), vec![Agent::at([3.0, 3.0]); count]);
        walk(&mut simulation, 1.0, 150);
        let mut positions = Vec::new();
        simulation.read_positions(&mut positions);
        assert!(worst_overlap(&positions, &vec![0.25; count]) < 0.05, "{count}");
    }
}

#[test]
fn a_goal_on_or_near_a_wall_is_reached() {
    let map = Map::from_grid(20, 10, 1.0, |column, row| column != 10 || row > 6).unwrap();
    for goal in
        [[0.0, 5.0], [20.0, 5.0], [20.0, 10.0], [10.0, 2.0], [11.0, 2.0], [19.8, 0.1], [10.0, 7.0]]
    {
        for radius in [0.25, 0.5, 1.0] {
            let agent = Agent::at([5.0, 5.0]).goal(goal).radius(radius);
            let (mut simulation, ids) =
                with_agents(settings().map(map.clone()), Crowd::default(), [agent]);
            assert_eq!(walk(&mut simulation, 1.0, 300).arrived, 1, "{goal:?}, radius {radius}");
            let state = simulation.agent(ids[0]).unwrap();
            assert!(
                state.goal == Some(goal)
                    && distance(state.position, goal) < 0.25 + 1.42 * f64::from(radius),
                "{state:?}"
            );
        }
    }
}

#[test]
fn a_body_exactly_as_wide_as_an_aisle_passes_it() {
    let map = Map::from_grid(40, 21, 1.0, |column, row| !(10..30).contains(&column) || row == 10)
        .unwrap();
    for (y, dt) in (1..20).flat_map(|y| [(y as f32, 0.1), (y as f32, 1.0 / 30.0)]) {
        let agent = Agent::at([8.0, y]).goal([35.0, 3.0]).radius(0.5);
        let (mut simulation, _) =
            with_agents(settings().dt(dt).map(map.clone()), Crowd::default(), [agent]);
        assert_eq!(
            walk(&mut simulation, 1.0, (45.0 / dt) as usize).arrived,
            1,
            "from y = {y}, dt {dt}"
        );
    }
}

#[test]
fn agents_reordered_on_every_tick_keep_their_place_in_the_queue() {
    let map = Map::from_grid(60, 60, 1.0, |_, _| true).unwrap();
    let mut simulation = Simulation::new(settings().path_budget(1000).map(map)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(500)).unwrap();
    let (mut statuses, mut answered) = (Vec::new(), [false; 500]);
    for tick in 0..40 {
        ids.iter().for_each(|&id| simulation.move_to(id, [1.0 + tick as f32, 1.0]).unwrap());
        assert!((1..=500).contains(&simulation.step().unwrap().pending_paths));
        simulation.read_statuses(&mut statuses);
        answered
            .iter_mut()
            .zip(&statuses)
            .for_each(|(done, &status)| *done |= status != Status::Pending);
    }
    assert!(!answered.contains(&false));
}

#[test]
fn tiny_agents_with_huge_strides_stay_off_the_walls() {
    let map =
        Map::from_grid(140, 140, 1.0, |column, row| column % 20 != 7 || row % 30 < 3).unwrap();
    for speed in [30.0, 1000.0] {
        let mut simulation = Simulation::new(settings().dt(1.0).map(map.clone())).unwrap();
        let crowd = simulation.add_crowd(Crowd::default().radius(0.01).speed(speed)).unwrap();
        let ids = simulation.scatter(crowd, Scatter::count(100)).unwrap();
        let mut positions = Vec::new();
        for tick in 0..60 {
            let corner = |index: usize| [index & 1, index >> 1 & 1].map(|side| side as f32 * 140.0);
            ids.iter()
                .for_each(|&id| simulation.move_to(id, corner(id.index() + tick / 15)).unwrap());
            simulation.step().unwrap();
            simulation.read_positions(&mut positions);
            assert!(
                positions.iter().all(|&position| map.is_walkable(position)),
                "speed {speed}, tick {tick}"
            );
        }
    }
}

/// Without leaning, most of these take over 40 s. A few at the near mouth still wedge.
#[test]
fn a_stalled_agent_usually_moves_one_who_rests_in_a_door() {
    let map = Map::from_grid(20, 11, 1.0, |column, row| column != 10 || row == 5).unwrap();
    let spots = (0..9).flat_map(|x| [5.4, 5.5, 5.6].map(|y| [9.7 + 0.2 * x as f32, y]));
    let times: Vec<usize> = spots
        .map(|spot| {
            let agents = [Agent::at(spot).goal(spot), Agent::at([8.0, 5.0]).goal([14.0, 7.0])];
            let (mut simulation, _) =
                with_agents(settings().map(map.clone()), Crowd::default().radius(0.3), agents);
            walk(&mut simulation, 1.0, 200).steps
        })
        .collect();
    assert!(times.iter().filter(|&&steps| steps < 200).count() >= 21, "{times:?}");
}

#[test]
fn thousands_on_one_spot_are_set_side_by_side_on_their_own_ground() {
    let halves = Map::from_grid(100, 100, 1.0, |column, _| column != 60).unwrap();
    let floors = Level::from_triangles(common::two_floors()).unwrap();
    let floors = Map::from_baked(&BakedLevel::bake(&floors, &Bake::default()).unwrap()).unwrap();
    for (map, start, count, far) in [
        (None, [0.0, 0.0, 0.0], 5000, 25.0),
        (Some(halves), [59.9, 0.1, 0.0], 5000, 60.0),
        (Some(floors), [2.0, 2.0, 4.0], 400, 20.0),
    ] {
        let settings = map.into_iter().fold(settings(), Settings::map);
        let agents = vec![Agent::at(Place::xyz(start)); count];
        let (mut simulation, _) = with_agents(settings, Crowd::default(), agents);
        simulation.step().unwrap();
        let is_moved = |event: &&Event| matches!(event, Event::Displaced { .. });
        assert_eq!(simulation.events().iter().filter(is_moved).count(), count);
        let places = common::places(&simulation);
        assert!(places.iter().all(|[x, _, z]| *x < far && (z - start[2]).abs() < 0.2), "{start:?}");
        let positions: Vec<_> = places.iter().map(|&[x, y, _]| [x, y]).collect();
        assert_eq!(worst_overlap(&positions, &vec![0.25; count]), 0.0, "{start:?}");
    }
}

#[test]
fn a_pile_parts_that_straddles_square_metres_or_is_hemmed_in_by_sleepers() {
    let corners = [[0.01, 0.01], [0.01, -0.01], [-0.01, 0.01], [-0.01, -0.01]];
    for (counts, steps) in [([200, 200, 200, 200], 1), ([300, 0, 0, 60], 300)] {
        let piles = corners.into_iter().zip(counts);
        let agents: Vec<_> = piles.flat_map(|(spot, count)| vec![Agent::at(spot); count]).collect();
        let radii = vec![0.25; agents.len()];
        let (mut simulation, _) = with_agents(settings(), Crowd::default(), agents);
        (0..steps).for_each(|_| _ = simulation.step().unwrap());
        let mut positions = Vec::new();
        simulation.read_positions(&mut positions);
        assert!(worst_overlap(&positions, &radii) < 0.1, "{counts:?}");
    }
}

#[test]
fn tiny_bodies_are_spread_too_and_one_giant_does_not_scatter_a_pile() {
    for (radius, first_radius, far) in [(0.01, 0.01, 1.0), (0.2, 5.0, 25.0)] {
        let mut agents = vec![Agent::at([0.0, 0.0]).radius(radius); 2000];
        agents[0] = Agent::at([0.0, 0.0]).radius(first_radius);
        let (mut simulation, _) = with_agents(settings(), Crowd::default(), agents);
        simulation.step().unwrap();
        let positions: Vec<_> =
            common::places(&simulation).iter().map(|&[x, y, _]| [x, y]).collect();
        assert!(positions.iter().all(|[x, y]| x.hypot(*y) < far), "{radius}");
        let clear_of_giant = positions
            .iter()
            .filter(|[x, y]| (x - positions[0][0]).hypot(y - positions[0][1]) > 1.5 * first_radius);
        let others: Vec<_> = clear_of_giant.copied().collect();
        assert!(
            others.len() > 1000 && worst_overlap(&others, &vec![radius; others.len()]) < 0.1,
            "{radius}"
        );
    }
}
