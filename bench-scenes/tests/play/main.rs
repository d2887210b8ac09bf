//! Characters, input and cameras, as a host without a window uses them.

mod cameras;
mod characters;
#[path = "../common/mod.rs"]
mod common;
mod drawing;
mod input;

use throng::*;

/// A yard of 40 by 40 m with a wall from (20, 10) to (21, 30), as a grid and as a mesh.
fn yards() -> [Map; 2] {
    let is_open = |x: usize, y: usize| x != 20 || !(10..30).contains(&y);
    let wkt = "POLYGON((0 0, 40 0, 40 40, 0 40, 0 0), (20 10, 21 10, 21 30, 20 30, 20 10))";
    [Map::from_grid(40, 40, 1.0, is_open).unwrap(), Map::from_wkt(wkt).unwrap()]
}

fn level(triangles: impl IntoIterator<Item = [[f32; 3]; 3]>) -> Map {
    let level = Level::from_triangles(triangles).unwrap();
    Map::from_baked(&BakedLevel::bake(&level, &Bake::default()).unwrap()).unwrap()
}

fn world(dt: f32, map: Option<Map>) -> Simulation {
    Simulation::new(map.into_iter().fold(Settings::default().dt(dt).threads(1), Settings::map))
        .unwrap()
}

fn player(simulation: &mut Simulation, at: impl Into<Place>) -> AgentId {
    let crowd =
        simulation.add_crowd(Crowd::default().model(Character::default()).speed(1.5)).unwrap();
    simulation.spawn(crowd, Agent::at(at)).unwrap()
}

fn scene(text: &str) -> Result<Scene> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scene.toml"), text).unwrap();
    Scene::load(folder.path().join("scene.toml"))
}

#[track_caller]
fn assert_near(value: f32, expected: f32, within: f32) {
    assert!((value - expected).abs() <= within, "{value} is not within {within} of {expected}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}
