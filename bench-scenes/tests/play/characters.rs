//! A character against the laws of motion, walls and a crowd.

use fastrand::Rng;
use throng_scenes::quality::worst_overlap;
use throng_scenes::{Size, built_in, quarry};

use super::common::slab;
use super::*;

fn east() -> Controls {
    Controls::default().heading([1.0, 0.0])
}

/// The character after each step, and all events.
fn hold(
    simulation: &mut Simulation,
    agent: AgentId,
    controls: Controls,
    seconds: f32,
) -> (Vec<CharacterState>, Vec<Event>) {
    simulation.control(agent, controls).unwrap();
    let mut events = Vec::new();
    let steps = (0..(seconds / simulation.dt()).round() as usize).map(|_| {
        simulation.step().unwrap();
        events.extend_from_slice(simulation.events());
        simulation.character(agent).unwrap()
    });
    (steps.collect(), events)
}

fn overlap(simulation: &Simulation) -> f64 {
    let (positions, radii) = (&mut Vec::new(), &mut Vec::new());
    simulation.read_positions(positions);
    simulation.read_radii(radii);
    worst_overlap(positions, radii)
}

fn movements(states: &[CharacterState]) -> Vec<Movement> {
    let mut movements: Vec<_> = states.iter().map(|state| state.movement).collect();
    movements.dedup();
    movements
}

#[test]
fn it_speeds_up_and_brakes_as_the_equations_of_motion_say() {
    let mut simulation = world(0.005, None);
    let agent = player(&mut simulation, [0.0, 0.0]);
    let (states, _) = hold(&mut simulation, agent, east().run(true), 2.0);
    assert_eq!(movements(&states), [Movement::Walk, Movement::Run]);
    let last = &states[states.len() - 1];
    assert_near(last.velocity[0], 4.5, 1e-3);
    assert_near(last.position[0], 4.5 * 2.0 - 4.5 * 4.5 / (2.0 * 12.0), 0.02);

    let (states, _) = hold(&mut simulation, agent, Controls::default(), 1.0);
    assert_eq!(movements(&states), [Movement::Run, Movement::Walk, Movement::Idle]);
    assert_near(states[199].position[0] - last.position[0], 4.5 * 4.5 / (2.0 * 18.0), 0.02);

    let (states, _) = hold(&mut simulation, agent, Controls::default().heading([0.0, 0.5]), 1.0);
    assert_near(states[199].velocity[1], 0.75, 1e-3);
}

#[test]
fn a_jump_is_as_high_and_as_long_at_any_step_length() {
    for dt in [0.01, 0.1] {
        let mut simulation = world(dt, None);
        let agent = player(&mut simulation, [0.0, 0.0]);
        // A later frame without the key must not take the jump back.
        simulation.control(agent, Controls::default().jump(true)).unwrap();
        let (states, events) = hold(&mut simulation, agent, Controls::default(), 2.0);
        assert_eq!(movements(&states), [Movement::Jump, Movement::Fall, Movement::Idle]);
        assert_near(states.iter().map(|state| state.position[2]).fold(0.0, f32::max), 0.8, 0.005);
        let aloft = states.iter().filter(|state| state.position[2] > 0.0).count() as f32 * dt;
        assert_near(aloft, 2.0 * (2.0 * 0.8 / 9.81_f32).sqrt(), dt);
        let [Event::Landed { speed, .. }] = events[..] else { panic!("{events:?}") };
        assert_near(speed, (2.0 * 9.81 * 0.8_f32).sqrt(), 9.81 * dt);
    }
}

#[test]
fn it_keeps_its_momentum_in_the_air_and_cannot_jump_from_there() {
    let mut simulation = world(0.02, None);
    let agent = player(&mut simulation, [0.0, 0.0]);
    hold(&mut simulation, agent, east().run(true), 1.0);
    hold(&mut simulation, agent, Controls::default().jump(true), 0.2);
    let (states, events) = hold(&mut simulation, agent, Controls::default().jump(true), 2.0);
    assert_near(states[20].velocity[0], 4.5, 1e-3);
    assert!(states.iter().all(|state| state.position[2] <= 0.8) && events.len() == 1);
}

#[test]
fn it_bumps_into_a_wall_once_and_slides_along_it() {
    for map in yards() {
        let mut simulation = world(0.1, Some(map));
        let agent = player(&mut simulation, [17.0, 12.0]);
        let (states, events) =
            hold(&mut simulation, agent, Controls::default().heading([1.0, 1.0]).run(true), 3.0);
        assert_near(states[29].position[0], 19.75, 0.02);
        assert_near(states[29].velocity[1], 4.5 / 2.0_f32.sqrt(), 0.3);
        assert!(
            matches!(events[..], [Event::Bumped { other: None, speed, .. }] if speed > 0.5),
            "{events:?}"
        );
    }
}

#[test]
fn whatever_the_player_does_it_stays_on_the_ground_and_out_of_walls() {
    run_at_random(yards().into_iter().chain([level(common::two_floors())]));
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn it_does_so_on_real_maps_and_levels() {
    let data = std::path::PathBuf::from(std::env::var("THRONG_DATA").unwrap());
    let files =
        ["levels/dungeon.obj", "levels/nav_test.obj", "meshes/arena.mesh", "grid/den520d.map"];
    run_at_random(files.into_iter().map(|file| Map::load(data.join(file)).unwrap()));
}

fn run_at_random(maps: impl Iterator<Item = Map>) {
    for (map, seed) in maps.zip(0..) {
        let is_level = map.heights().is_some();
        let start = map.random_place(0.3, 1).unwrap().unwrap();
        let (mut simulation, mut random) = (world(0.1, Some(map.clone())), Rng::with_seed(seed));
        let (agent, mut metres) = (player(&mut simulation, start), 0.0);
        let mut last_chest = [start.xy()[0], start.xy()[1], start.height().unwrap_or(0.0) + 0.9];
        for _ in 0..120 {
            let heading =
                [random.f32() * 2.0 - 1.0, random.f32() * 2.0 - 1.0].map(|part| part * 3.0);
            let controls = Controls::default().heading(heading).run(true).jump(random.bool());
            for state in hold(&mut simulation, agent, controls, 2.0).0 {
                let ([x, y, z], [vx, vy, _]) = (state.position, state.velocity);
                let spot = map.nearest(Place::xyz([x, y, z]), 0.24).unwrap().unwrap().xy();
                // Only a jump takes it off a level's mesh, and then through nothing.
                let is_in_the_air =
                    is_level && matches!(state.movement, Movement::Jump | Movement::Fall);
                let chest = [x, y, z + 0.9];
                let is_free = match is_in_the_air {
                    true => map.is_in_sight(last_chest, chest).unwrap(),
                    false => (spot[0] - x).hypot(spot[1] - y) < 0.02,
                };
                assert!(is_free && vx.hypot(vy) < 4.7, "{state:?}");
                last_chest = chest;
                metres += vx.hypot(vy) * 0.1;
            }
            let body = simulation.agent(agent).unwrap();
            let ground = map.height(Place::xyz([body.position[0], body.position[1], body.height]));
            assert_near(body.height, ground.unwrap(), 0.01);
        }
        // Unhindered it would run 1,080 m; in narrow corridors it mostly runs into walls.
        assert!(metres > 300.0, "it went only {metres} m");
    }
}

#[test]
fn it_falls_down_a_link_and_must_jump_to_get_back_up() {
    let floors = [slab([0.0, 0.0, 8.0, 8.0], [3.0; 2]), slab([8.0, 0.0, 16.0, 8.0], [0.0; 2])];
    let link = Link::between(Place::xyz([7.3, 4.0, 3.0]), Place::xyz([9.0, 4.0, 0.0]));
    let mut simulation = world(0.05, Some(level(floors.concat()).with_link(link).unwrap()));
    let agent = player(&mut simulation, Place::xyz([5.0, 4.0, 3.0]));
    let (states, events) = hold(&mut simulation, agent, east(), 3.0);
    assert_eq!(movements(&states)[..2], [Movement::Walk, Movement::Fall]);
    let landed =
        |event: &Event| if let Event::Landed { speed, .. } = event { Some(*speed) } else { None };
    assert_near(events.iter().find_map(landed).unwrap(), (2.0 * 9.81 * 3.0_f32).sqrt(), 0.6);
    assert!(
        matches!(events[..], [Event::LinkEntered { .. }, _, Event::LinkLeft { .. }]),
        "{events:?}"
    );

    let west = Controls::default().heading([-1.0, 0.0]);
    assert_near(hold(&mut simulation, agent, west, 3.0).0[59].position[2], 0.0, 0.3);
    let (states, _) = hold(&mut simulation, agent, west.jump(true), 2.0);
    assert_eq!(movements(&states)[..2], [Movement::Jump, Movement::Fall]);
    assert_near(states[39].position[2], 3.0, 0.3);
}

#[test]
fn it_waits_for_room_on_a_lift_and_rides_at_its_pace() {
    let floors = [0.0, 4.0].map(|height| slab([0.0, 0.0, 8.0, 8.0], [height; 2]));
    let [low, high] = [0.0, 4.0].map(|height| Place::xyz([4.0, 4.0, height]));
    let map = level(floors.concat()).with_link(Link::between(low, high).duration(4.0).capacity(1));
    let mut simulation = world(0.05, Some(map.unwrap()));
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    let rider = simulation.spawn(crowd, Agent::at(low).goal(Place::xyz([7.0, 7.0, 4.0]))).unwrap();
    (0..20).for_each(|_| _ = simulation.step().unwrap());
    let agent = player(&mut simulation, Place::xyz([3.5, 4.0, 0.0]));
    let mut steps = [[None; 2]; 2];
    for step in 0..240 {
        simulation.control(agent, Controls::default().jump(steps[1][0].is_none())).unwrap();
        simulation.step().unwrap();
        for event in simulation.events() {
            match *event {
                Event::LinkEntered { agent, .. } => {
                    steps[usize::from(agent != rider)][0] = Some(step)
                }
                Event::LinkLeft { agent, .. } => steps[usize::from(agent != rider)][1] = Some(step),
                _ => {}
            }
        }
    }
    let [[None, Some(freed)], [Some(entered), Some(left)]] = steps else { panic!("{steps:?}") };
    assert!(entered > freed && (75..95).contains(&(left - entered)), "{steps:?}");
    assert_near(simulation.agent(agent).unwrap().height, 4.0, 0.3);
}

#[test]
fn a_crowd_makes_way_for_it_and_it_runs_through_nobody() {
    for (hold_ground, passes) in [(false, true), (true, false)] {
        let mut simulation = world(0.1, None);
        let agent = player(&mut simulation, [-5.0, 0.1]);
        let crowd = simulation.add_crowd(Crowd::default().hold(hold_ground)).unwrap();
        let spots = (0..400).map(|spot| [(spot % 10) as f32 * 0.7, (spot / 10 - 20) as f32 * 0.7]);
        simulation.spawn_batch(crowd, spots.map(Agent::at)).unwrap();
        let mut has_bumped = false;
        for _ in 0..100 {
            let (_, events) = hold(&mut simulation, agent, east().run(true), 0.1);
            has_bumped |=
                events.iter().any(|event| matches!(event, Event::Bumped { other: Some(_), .. }));
            assert!(overlap(&simulation) < 0.1);
        }
        assert_eq!(simulation.agent(agent).unwrap().position[0] > 7.0, passes);
        assert!(passes || has_bumped);
    }
}

#[test]
fn a_run_through_a_crowd_is_the_same_on_any_threads_and_without_scratch() {
    let hashes = [(1, Simd::Baseline), (3, Simd::Auto)].map(|(threads, simd)| {
        let mut simulation =
            Simulation::new(Settings::default().dt(0.1).threads(threads).simd(simd)).unwrap();
        let agent = player(&mut simulation, [-2.0, 20.0]);
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        simulation.scatter(crowd, Scatter::count(3000).area([0.0, 0.0], [40.0, 40.0])).unwrap();
        for _ in 0..10 {
            hold(&mut simulation, agent, east().run(true), 0.3);
            if threads > 1 {
                simulation.release_scratch();
            }
        }
        simulation.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn two_players_who_run_at_each_other_do_not_overlap() {
    let mut simulation = world(0.1, None);
    let [left, right] = [-3.0, 3.0].map(|x| player(&mut simulation, [x, 0.0]));
    simulation.control(right, Controls::default().heading([-1.0, 0.0]).run(true)).unwrap();
    for _ in 0..30 {
        hold(&mut simulation, left, east().run(true), 0.1);
        assert!(overlap(&simulation) < 0.1);
    }
    assert!(simulation.agent(left).unwrap().position[0] < 0.0);
}

#[test]
fn hounds_find_and_bring_down_a_player_who_stands() {
    let size = Size { agents: Some(20), density: Some(0.01) };
    let mut simulation =
        built_in("hunt").unwrap().start(size, 1, Settings::default().threads(1)).unwrap();
    let crowd = simulation.add_crowd(quarry().unwrap()).unwrap();
    let agent = simulation.spawn(crowd, Agent::at([12.0, 12.0])).unwrap();
    simulation.control(agent, Controls::default()).unwrap();
    while simulation.contains(agent) {
        assert!(simulation.step().unwrap().tick < 600);
    }
}

#[test]
fn a_save_in_mid_air_and_a_recording_both_repeat_the_run() {
    let mut simulation = world(0.05, yards().into_iter().next());
    let agent = player(&mut simulation, [17.0, 12.0]);
    simulation.start_recording();
    hold(&mut simulation, agent, east().run(true).jump(true), 0.3);
    let mut loaded = world(0.1, None);
    loaded.load_bytes(&simulation.snapshot().unwrap().to_bytes().unwrap()).unwrap();
    for _ in 0..20 {
        simulation.step().and(loaded.step()).unwrap();
        assert_eq!(loaded.character(agent), simulation.character(agent));
        assert_eq!(loaded.state_hash(), simulation.state_hash());
    }
    let (recording, mut replayed) = (simulation.finish_recording().unwrap(), world(0.1, None));
    assert!(replayed.replay(&recording).unwrap().is_none());
    assert_eq!(replayed.state_hash(), simulation.state_hash());
}

#[test]
fn an_order_waits_for_the_end_of_control_and_control_ends_an_order() {
    let mut simulation = world(0.1, None);
    let agent = player(&mut simulation, [0.0, 0.0]);
    hold(&mut simulation, agent, east(), 1.0);
    simulation.move_to(agent, [0.0, 50.0]).unwrap();
    simulation.step().unwrap();
    assert_near(simulation.character(agent).unwrap().velocity[0], 1.5, 0.01);
    simulation.release_control(agent).unwrap();
    assert!(!simulation.character(agent).unwrap().is_controlled);
    (0..10).for_each(|_| _ = simulation.step().unwrap());
    assert_near(simulation.character(agent).unwrap().velocity[1], 1.5, 0.01);
    assert_eq!(simulation.character(agent).unwrap().movement, Movement::Walk);
    hold(&mut simulation, agent, Controls::default(), 1.0);
    let state = simulation.agent(agent).unwrap();
    assert_eq!((state.status, state.velocity), (Status::Idle, [0.0; 2]));
}

#[test]
fn a_scene_sets_its_parameters_and_bad_ones_are_named() {
    let with = |model: &str| {
        scene(&format!("[[crowd]]\ncount = 1\narea = [[0, 0], [5, 5]]\nspeed = 2\nmodel = {model}"))
    };
    let good = with("{ name = 'character', run_factor = 4, jump_height = 0 }").unwrap();
    let mut simulation = good.start(good.settings()).unwrap();
    let agent = simulation.characters().next().unwrap();
    let (states, _) = hold(&mut simulation, agent, east().run(true).jump(true), 2.0);
    assert_near(states[states.len() - 1].velocity[0], 8.0, 0.01);
    assert_eq!(movements(&states), [Movement::Walk, Movement::Run]);

    assert_refused(with("{ name = 'character', gravity = 0 }"), "gravity is 0");
    assert_refused(
        simulation.control(agent, Controls::default().heading([f32::NAN, 0.0])),
        "heading",
    );
    let walkers = simulation.add_crowd(Crowd::default()).unwrap();
    let walker = simulation.spawn(walkers, Agent::at([0.0, 9.0])).unwrap();
    assert_refused(simulation.control(walker, east()), "not character");
    assert_refused(simulation.character(walker), "not a character");
    simulation.despawn(agent).unwrap();
    assert_eq!(simulation.control(agent, east()).unwrap_err().kind(), ErrorKind::StaleId);
    let mut sky =
        world(0.1, Some(Map::from_airspace(Airspace::between([0.0; 3], [9.0; 3])).unwrap()));
    assert_refused(sky.add_crowd(Crowd::default().model(Character::default())), "needs ground");
}

#[test]
fn a_jump_clears_what_is_lower_than_it() {
    let floor = Level::from_triangles(slab([0.0, 0.0, 20.0, 6.0], [0.0; 2])).unwrap();
    let level = Map::from_baked(&BakedLevel::bake(&floor, &Bake::default()).unwrap());
    for map in [level, Map::from_wkt("POLYGON ((0 0, 20 0, 20 6, 0 6, 0 0))")].map(Result::unwrap) {
        for (height, jumps, clears) in
            [(0.45, true, true), (0.45, false, false), (1.2, true, false)]
        {
            let mut simulation = world(0.02, Some(map.clone()));
            let hurdle = Outline::rectangle([8.0, 0.0], [8.2, 6.0]).heights(0.0, height);
            simulation.add_obstacle(Obstacle::new(hurdle)).unwrap();
            let agent = player(&mut simulation, [2.0, 3.0]);
            while hold(&mut simulation, agent, east().run(true), 0.02).0[0].position[0] < 6.3 {}
            let (states, _) = hold(&mut simulation, agent, east().run(true).jump(jumps), 1.5);
            assert_eq!(states.last().unwrap().position[0] > 8.5, clears, "{height}, {jumps}");
        }
    }
}
