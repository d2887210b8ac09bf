//! Public maps and their published lengths. `THRONG_DATA` names a folder that has them in `grid/`,
//! `meshes/` and `levels/`.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use throng::*;
use throng_scenes::quality::distance;

fn data(name: &str) -> PathBuf {
    Path::new(&env::var_os("THRONG_DATA").expect("set THRONG_DATA to the folder that holds grid/"))
        .join(name)
}

fn grid_folder() -> PathBuf {
    data("grid")
}

/// What `throng path` finds.
fn lengths(map: &Path, scenario: &Path) -> Vec<serde_json::Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    let output = command
        .arg("path")
        .args([map, scenario])
        .args(["--json", "--threads", "2"])
        .output()
        .unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    summary["lengths"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn every_row_of_every_scenario_has_its_stated_length() {
    let mut checked = 0;
    for entry in fs::read_dir(grid_folder()).unwrap() {
        let scenario = entry.unwrap().path();
        if scenario.extension().is_none_or(|extension| extension != "scen") {
            continue;
        }
        let text = fs::read_to_string(&scenario).unwrap();
        let rows: Vec<Vec<&str>> =
            text.lines().skip(1).map(|line| line.split_whitespace().collect()).collect();
        let rows: Vec<_> = rows.into_iter().filter(|row| !row.is_empty()).collect();
        let name = rows[0][1].rsplit('/').next().unwrap();
        let lengths = lengths(&grid_folder().join(name), &scenario);
        assert_eq!(lengths.len(), rows.len(), "{name}");
        // Its published lengths do not all hold, and some of its rows begin or end in a wall.
        if name == "battleground.map" {
            assert!(lengths.iter().filter(|length| length.is_null()).count() >= 15);
            continue;
        }
        for (row, length) in rows.iter().zip(lengths) {
            let stated: f64 = row[8].parse().unwrap();
            let tolerance = match name {
                "AR0011SR.map" => 1e-2,
                _ if row[8].len() > 9 => 1e-5,
                _ if stated >= 1000.0 => 1e-2,
                _ => 1e-3,
            };
            assert!(
                (length.as_f64().unwrap() - stated).abs() <= tolerance,
                "{name}, {row:?}: {length}"
            );
            checked += 1;
        }
    }
    assert!(checked > 18_000, "{checked}");
}

fn five_thousand_walk_on(name: &str) {
    let map = Map::load_grid(grid_folder().join(name), 1.0).unwrap();
    let mut simulation = Simulation::new(Settings::default().dt(0.1).threads(1).map(map)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default()).unwrap();
    simulation.scatter(crowd, Scatter::count(5000).random_goals()).unwrap();
    let walk = common::walk(&mut simulation, 1.0, 9000);
    println!("{name}: {walk:?}");
    assert!(walk.arrived == 5000 && walk.overlap < 0.1, "{walk:?}");
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn five_thousand_agents_cross_a_game_map() {
    five_thousand_walk_on("den520d.map");
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn five_thousand_agents_cross_berlin() {
    five_thousand_walk_on("Berlin_0_256.map");
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn every_iron_harvest_row_has_its_stated_length() {
    let scenario = data("meshes/scene_mp_2p_01.mesh.scen");
    let (text, found) =
        (fs::read_to_string(&scenario).unwrap(), lengths(&scenario.with_extension(""), &scenario));
    assert_eq!(found.len(), 2000);
    for (row, length) in text.lines().skip(1).zip(found) {
        let stated: f64 = row.split_whitespace().last().unwrap().parse().unwrap();
        assert!((length.as_f64().unwrap() - stated).abs() < 1e-3, "{row}: {length}");
    }
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn both_arena_meshes_give_the_known_total() {
    for mesh in ["meshes/arena.mesh", "meshes/arena-merged.mesh"] {
        let total: f64 = lengths(&data(mesh), &data("meshes/arena.scen"))
            .iter()
            .map(|length| length.as_f64().unwrap())
            .sum();
        assert!((total - 4_852.609_808).abs() < 1e-3, "{mesh}: {total}");
    }
}

/// The heights of a level's own triangles under and over a point.
fn surfaces(level: &Level, [x, y, _]: [f32; 3]) -> impl Iterator<Item = f32> {
    level.triangles().filter_map(move |[a, b, c]| {
        let weight = |from: [f32; 3], to: [f32; 3]| {
            (from[0] - x) * (to[1] - y) - (from[1] - y) * (to[0] - x)
        };
        let weights = [weight(b, c), weight(c, a), weight(a, b)];
        let total: f32 = weights.iter().sum();
        let is_inside = total.abs() > 1e-6 && weights.iter().all(|weight| weight / total > -1e-3);
        is_inside.then(|| (weights[0] * a[2] + weights[1] * b[2] + weights[2] * c[2]) / total)
    })
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn a_crowd_crosses_the_dungeon() {
    let level = Level::load(data("levels/dungeon.obj"), 1.0).unwrap();
    let map = Map::load(data("levels/dungeon.obj")).unwrap();
    // The ends of the longest of many paths on which two can pass. The rubble has passages for one.
    let mut finder = PathFinder::for_body(&map, Search::Auto, 1.0).unwrap();
    let pairs = (0..2000)
        .map(|pair| [0, 1].map(|end| map.random_place(1.0, 2 * pair + end).unwrap().unwrap()));
    let measured =
        pairs.filter_map(|ends| Some((finder.find(ends[0], ends[1]).unwrap()?.length, ends)));
    let (length, ends) = measured.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert!(length > 110.0, "{length}");

    let mut simulation =
        Simulation::new(Settings::default().dt(0.1).threads(1).map(map.clone())).unwrap();
    let crowd =
        simulation.add_crowd(Crowd::default().leave_on_arrival(true).arrival_radius(1.0)).unwrap();
    for [from, to] in [ends, [ends[1], ends[0]]] {
        let mut starts: Vec<Place> = Vec::new();
        let near = (0..).map(|seed| map.random_place_near(from, 12.0, 0.6, seed).unwrap().unwrap());
        for place in near.take(20_000) {
            if starts.len() < 150
                && starts.iter().all(|other| distance(other.xy(), place.xy()) > 0.5)
            {
                starts.push(place);
            }
        }
        simulation
            .spawn_batch(crowd, starts.into_iter().map(|start| Agent::at(start).goal(to)))
            .unwrap();
    }
    let mut steps = 0;
    let walk = common::walk_in_space(&mut simulation, (0.25, 1.0), 9000, |from, to| {
        assert!(
            distance([from[0], from[1]], [to[0], to[1]]) < 0.15 && (to[2] - from[2]).abs() < 0.8,
            "{from:?} to {to:?}"
        );
        steps += 1;
        assert!(
            steps % 97 > 0 || surfaces(&level, to).any(|height| (height - to[2]).abs() < 0.6),
            "no floor at {to:?}"
        );
    });
    println!("{length} m: {walk:?}");

    assert!(walk.arrived == 300 && walk.overlap < 0.1, "{walk:?}");
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn crowds_reach_random_goals_on_real_meshes_and_levels() {
    for name in [
        "meshes/scene_mp_2p_01.mesh",
        "levels/nav_test.obj",
        "levels/undulating.obj",
        "levels/zdm2.glb",
    ] {
        let map = Map::load(data(name)).unwrap();
        let mut simulation =
            Simulation::new(Settings::default().dt(0.1).threads(1).map(map)).unwrap();
        let crowd = simulation.add_crowd(Crowd::default().leave_on_arrival(true)).unwrap();
        simulation.scatter(crowd, Scatter::count(120).random_goals()).unwrap();
        let walk = common::walk_in_space(&mut simulation, (0.25, 1.0), 6000, |_, _| {});

        assert!(walk.arrived == 120 && walk.overlap < 0.1, "{name}: {walk:?}");
    }
}

/// Whether a triangle lies on the line between two points, by the signs of volumes in double precision.
fn pierces([from, to]: [[f32; 3]; 2], [a, b, c]: [[f32; 3]; 3]) -> bool {
    let side = |[origin, corners @ ..]: [[f32; 3]; 4]| {
        let [u, v, w] =
            corners.map(|own| [0, 1, 2].map(|axis| f64::from(own[axis]) - f64::from(origin[axis])));
        let term =
            |i: usize| u[i] * (v[(i + 1) % 3] * w[(i + 2) % 3] - v[(i + 2) % 3] * w[(i + 1) % 3]);
        term(0) + term(1) + term(2) > 0.0
    };
    side([a, b, c, from]) != side([a, b, c, to])
        && side([from, to, a, b]) == side([from, to, b, c])
        && side([from, to, a, b]) == side([from, to, c, a])
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn agents_see_what_a_test_of_every_triangle_says() {
    for name in ["levels/dungeon.obj", "levels/zdm2.glb"] {
        let triangles: Vec<_> = Level::load(data(name), 1.0).unwrap().triangles().collect();
        let map = Map::load(data(name)).unwrap();
        let mut simulation =
            Simulation::new(Settings::default().dt(0.1).threads(1).map(map.clone())).unwrap();
        let tree =
            Behaviour::from_xml("<root><BehaviorTree><CanSee/></BehaviorTree></root>").unwrap();
        let watchers = Crowd::default().hold(true).think_rate(10.0).eye_height(1.6).behaviour(tree);
        let crowd = simulation
            .add_crowd(watchers.sight(Sight::default().range(1000.0).angle(360.0)))
            .unwrap();
        let (mut seen, mut wrong) = (0, Vec::new());
        for pair in 0..10_000 {
            // Half of the pairs are near each other, or few would be in sight.
            let first = map.random_place(0.25, 2 * pair).unwrap().unwrap();
            let second = match pair % 2 {
                0 => map.random_place(0.25, 2 * pair + 1),
                _ => map.random_place_near(first, 15.0, 0.25, pair),
            };
            let agents = simulation
                .spawn_batch(crowd, [first, second.unwrap().unwrap()].map(Agent::at))
                .unwrap();
            simulation.step().unwrap();
            let states = [0, 1].map(|at| simulation.agent(agents[at]).unwrap());
            let eyes =
                states.each_ref().map(|own| [own.position[0], own.position[1], own.height + 1.6]);
            let expected = !triangles.iter().any(|&triangle| pierces(eyes, triangle));
            seen += usize::from(expected);
            wrong.extend(states.iter().any(|own| own.sees.is_some() != expected).then_some(eyes));
            agents.into_iter().for_each(|agent| simulation.despawn(agent).unwrap());
        }
        assert!(wrong.is_empty() && (2000..8000).contains(&seen), "{name}: {seen} seen; {wrong:?}");
    }
}
