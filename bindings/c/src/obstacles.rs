//! Obstacles and doors.

use std::ffi::c_char;

use throng::Obstacle;

use crate::pointers::{In, Out};
use crate::types::{Builder, obstacle_id, obstacle_of};
use crate::{ThrongBool, ThrongObstacleId, ThrongOutline, ThrongResult, ThrongSimulation};

/// Something that blocks walking and sight while it is closed: a crate, a building, a door.
#[repr(C)]
pub struct ThrongObstacle {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether the obstacle is open at first.
    pub is_open: ThrongBool,
    /// The obstacle's outline.
    pub outline: In<ThrongOutline>,
    /// A name that no other obstacle has; may be null.
    pub name: In<c_char>,
}

/// Adds an obstacle to the map. Agents heed it from the next step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_obstacle(
    simulation: Out<ThrongSimulation>,
    obstacle: In<ThrongObstacle>,
    mut id: Out<ThrongObstacleId>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let given = obstacle.read("obstacle")?;
        let obstacle = Obstacle::new(given.outline.read("outline")?.convert()?)
            .open(given.is_open != 0)
            .if_some(given.name.optional_text("name")?, Obstacle::name);
        id.slot("id")?.write(obstacle_id(simulation.add_obstacle(obstacle)?));
        Ok(())
    })
}

/// Gets the obstacle that has a name, such as one of a scene's.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_obstacle(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    mut id: Out<ThrongObstacleId>,
) -> ThrongResult {
    simulation.with(|simulation| {
        id.put("id", obstacle_id(simulation.obstacle_named(name.text("name")?)?))
    })
}

/// Removes an obstacle. Agents that it had sent on a detour or cut off search for new paths.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remove_obstacle(
    simulation: Out<ThrongSimulation>,
    obstacle: ThrongObstacleId,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.remove_obstacle(obstacle_of(obstacle)?)?))
}

/// Opens or closes an obstacle, which acts like removing or adding it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_open(
    simulation: Out<ThrongSimulation>,
    obstacle: ThrongObstacleId,
    is_open: ThrongBool,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.set_open(obstacle_of(obstacle)?, is_open != 0)?))
}

/// Gets whether an obstacle is open.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_open(
    simulation: Out<ThrongSimulation>,
    obstacle: ThrongObstacleId,
    mut is_open: Out<ThrongBool>,
) -> ThrongResult {
    simulation.with(|simulation| {
        is_open.put("is_open", simulation.is_open(obstacle_of(obstacle)?)?.into())
    })
}
