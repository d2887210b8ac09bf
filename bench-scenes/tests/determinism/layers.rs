//! Fog, and layers whose tiles come and go.

use super::*;

/// Two teams leave trails that fade quickly, and one pays for the other's and for its own fog.
fn patrols(settings: Settings, agents: usize) -> Simulation {
    let mut simulation = Simulation::new(settings.dt(0.1)).unwrap();
    for layer in [
        Influence::named("trail").spread(5.0).half_life(0.02),
        Influence::fog("red", 0),
        Influence::fog("blue", 1).rate(3.0),
        Influence::named("lead").difference("red", "blue"),
    ] {
        simulation.add_influence(layer).unwrap();
    }
    let wary = Routing::default().influence("trail", 5.0).influence("lead", 0.5);
    let seeing = Crowd::default().speed(4.0).sight(Sight::default().range(6.0));
    for crowd in [seeing.clone().scent("trail", 50.0), seeing.team(1).routing(wary)] {
        let crowd = simulation.add_crowd(crowd).unwrap();
        simulation.scatter(crowd, Scatter::count(agents).random_goals()).unwrap();
    }
    simulation
}

fn hashes_with_a_door(simulation: &mut Simulation, upset: Upset) -> Vec<u64> {
    let mut hashes = each_hash(simulation, 18, upset);
    simulation.stamp("trail", [5.5, 5.5], 3.0).unwrap();
    simulation.add_obstacle(Obstacle::new(Outline::rectangle([9.2, 2.0], [9.8, 40.0]))).unwrap();
    hashes.extend(each_hash(simulation, 22, upset));
    hashes
}

#[test]
fn fog_and_trails_on_a_grid_and_a_level() {
    let level = Level::from_triangles(common::two_floors()).unwrap();
    let level = Map::from_baked(&BakedLevel::bake(&level, &Bake::default()).unwrap()).unwrap();
    let grid = Map::from_cells(230, 170, Cells::squares(1.0), is_open).unwrap();
    for (map, agents) in [(grid, 40), (level, 100)] {
        let start = |settings: Settings| patrols(settings.map(map.clone()), agents);
        check_all("fog", |settings, upset| hashes_with_a_door(&mut start(settings), upset));

        let mut simulation = start(Settings::default());
        simulation.start_recording();
        hashes_with_a_door(&mut simulation, |_| {});
        let recording = simulation.finish_recording().unwrap();
        assert!(saves::blank().replay(&recording).unwrap().is_none());
    }
}
