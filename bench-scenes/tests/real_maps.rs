//! Moving AI's maps and published lengths. `THRONG_DATA` names a folder that has them in `grid/`.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use throng::*;

fn grid_folder() -> PathBuf {
    Path::new(&env::var_os("THRONG_DATA").expect("set THRONG_DATA to the folder that holds grid/"))
        .join("grid")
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
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        let output = command
            .arg("path")
            .arg(grid_folder().join(name))
            .arg(&scenario)
            .args(["--json", "--threads", "2"])
            .output()
            .unwrap();
        let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let lengths = summary["lengths"].as_array().unwrap();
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
