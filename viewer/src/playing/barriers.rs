//! The barriers that a player drops and throws. They are found by name, so they outlast a player
//! and a rewind.

use glam::{Vec2, Vec3};
use throng::{AgentId, Aim, ObstacleId, Simulation};

use crate::run::{Level, Run};
use crate::world::obstacle_on;

/// Half the thickness and half the length of a barrier, in metres.
const HALF_SIZE: Vec2 = Vec2::new(0.2, 2.5);
/// A barrier's height in metres, low enough for the camera to look over.
const HEIGHT: f32 = 1.1;
/// Metres between a barrier and the body that it is put beside.
const GAP: f32 = 0.6;
/// Metres that a barrier is thrown when there is no target.
const THROW_DISTANCE: f32 = 8.0;
/// The most barriers at once. One more removes the oldest.
const MAX_BARRIERS: usize = 6;

/// The corners of the barrier that `agent` would put down: behind itself, or along its `aim`.
pub(super) fn corners(
    simulation: &Simulation,
    agent: AgentId,
    aim: Option<Aim>,
) -> Option<[Vec3; 4]> {
    let own = simulation.agent(agent).ok()?;
    let (position, clear) = (Vec2::from(own.position), HALF_SIZE.x + GAP);
    let way = aim.map_or(-Vec2::from(own.facing), |aim| aim.direction.into());
    let metres = match aim.map(|aim| aim.target.and_then(|target| simulation.agent(target).ok())) {
        Some(Some(target)) => position.distance(target.position.into()) - target.radius - clear,
        Some(None) => THROW_DISTANCE,
        None => 0.0,
    };
    let middle = position + way * metres.max(own.radius + clear);
    let sides = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    Some(sides.map(|side| (middle + way.rotate(HALF_SIZE * Vec2::from(side))).extend(own.height)))
}

/// Each barrier's name, and the obstacle that has it now.
fn slots(simulation: &Simulation) -> Vec<(String, Option<ObstacleId>)> {
    let names = (1..=MAX_BARRIERS).map(|number| format!("the player's barrier {number}"));
    names.map(|name| (name.clone(), simulation.obstacle_named(&name).ok())).collect()
}

pub(super) fn put(run: &mut Run, corners: [Vec3; 4]) {
    if run.simulation.map().is_none() {
        return run
            .log(Level::Warning, "barriers need a map, and this scene has open ground".to_owned());
    }
    let free_or_oldest = slots(&run.simulation).into_iter().min_by_key(|(_, barrier)| *barrier);
    let Some((name, old)) = free_or_oldest else { return };
    old.into_iter().for_each(|old| remove(run, old));
    let barrier =
        obstacle_on(&run.simulation, corners.map(Vec3::truncate), corners[0].z, HEIGHT).name(name);
    run.act(move |simulation| simulation.add_obstacle(barrier.clone()));
}

pub(super) fn clear(run: &mut Run) {
    slots(&run.simulation)
        .into_iter()
        .filter_map(|(_, barrier)| barrier)
        .for_each(|barrier| remove(run, barrier));
}

fn remove(run: &mut Run, barrier: ObstacleId) {
    run.act(move |simulation| simulation.remove_obstacle(barrier));
}
