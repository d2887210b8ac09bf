//! Changing living agents, knocking them back, and asking who is where.

mod attributes;
#[path = "../common/mod.rs"]
mod common;
mod impulses;
mod leaves;
mod queries;

use common::*;
use throng::*;
use throng_scenes::quality::{distance, overlap_now};

fn start(map: Option<&Map>) -> Simulation {
    let settings = Settings::default().dt(0.05).threads(1);
    Simulation::new(map.cloned().into_iter().fold(settings, Settings::map)).unwrap()
}

/// The events of so many steps.
fn run(simulation: &mut Simulation, steps: usize) -> Vec<Event> {
    let step = |_| {
        simulation.step().unwrap();
        simulation.events().to_vec()
    };
    (0..steps).flat_map(step).collect()
}

fn position(simulation: &Simulation, agent: AgentId) -> [f32; 2] {
    simulation.agent(agent).unwrap().position
}

fn tree(nodes: &str) -> Behaviour {
    Behaviour::from_xml(&format!(
        "<root BTCPP_format='4'><BehaviorTree>{nodes}</BehaviorTree></root>"
    ))
    .unwrap()
}

fn storeys() -> Map {
    let level = Level::from_triangles(two_floors()).unwrap();
    Map::from_baked(&BakedLevel::bake(&level, &Bake::default()).unwrap()).unwrap()
}

/// A map of each kind. Each has free space from (0, 0) to (20, 10), and ends at x = 20.
fn rooms() -> Vec<(&'static str, Map)> {
    let air = Airspace::between([0.0, 0.0, -2.0], [20.0, 10.0, 2.0]);
    vec![
        ("grid", Map::from_grid(40, 20, 0.5, |_, _| true).unwrap()),
        ("mesh", Map::from_wkt("POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0))").unwrap()),
        ("level", storeys()),
        ("air", Map::from_airspace(air).unwrap()),
    ]
}

/// A crowd of each model that suits a map, and vehicles.
fn models(map: Option<&Map>) -> Vec<Crowd> {
    let mut models: Vec<Model> = vec![
        Model::Orca,
        Model::Rvo,
        Model::Kinematic,
        SocialForce::default().into(),
        Pedestrian::default().into(),
    ];
    models.extend(map.is_none_or(|map| !map.is_airspace()).then(|| Character::default().into()));
    let crowd = Crowd::default().radius(0.25);
    let limited = [crowd.clone().turning_radius(1.0), crowd.clone().acceleration(2.0)];
    models.into_iter().map(|model| crowd.clone().model(model)).chain(limited).collect()
}

fn on_ground(x: f32, y: f32) -> Place {
    Place::xyz([x, y, 0.0])
}
