//! Agents that were spawned too close together: spreading piles, and refusing crowds that cannot fit.

use std::f32::consts::PI;

use throng_systems::crowd::piles::{Newcomer, PILE_THRESHOLD, Relocation};
use throng_systems::crowd::{MotionModel, View, piles};
use throng_systems::nav::Terrain;

use super::spawn::Spawning;
use crate::core::Workers;
use crate::navigation::{Navigation, teleport};
use crate::world::{CrowdState, Location, World};
use crate::{AgentId, CrowdId, Error, Event, Place, Result};

/// Refuses a crowd whose bodies, with the others on its layers, cover more than the bounding box of
/// a flat map.
pub(crate) fn check_fit(world: &World, terrain: Option<&Terrain>, crowd: CrowdId) -> Result<()> {
    let layers = world.crowds[crowd.index()].config.motion.layers;
    let Some(terrain) = terrain.filter(|terrain| !terrain.has_heights()) else {
        return Ok(());
    };
    let (low, high) = terrain.bounds();
    let room = (high - low).truncate().element_product();
    let needs_room = |CrowdState { config, .. }: &&CrowdState| {
        config.motion.layers == layers && config.motion.model != MotionModel::Kinematic
    };
    let bodies = world.crowds.iter().filter(needs_room).flat_map(|crowd| crowd.table.view().bodies);
    let (count, needed) = bodies
        .fold((0, 0.0), |(count, area), body| (count + 1, area + PI * body.radius * body.radius));
    if count > PILE_THRESHOLD && layers.collides_with(layers) && needed > room {
        return Err(Error::invalid(format!(
            "the bodies of {count} agents cover {needed:.0} m², but the whole map has {room:.0} m²"
        )));
    }
    Ok(())
}

/// The stage that spreads out any piles among the agents that are new since the last step.
pub(crate) fn spread_piles(
    workers: &mut Workers,
    world: &mut World,
    mut navigation: Option<&mut Navigation>,
    spawning: &mut Spawning,
    events: &mut Vec<Event>,
) {
    if spawning.newcomers.len() <= PILE_THRESHOLD {
        return spawning.newcomers.clear();
    }
    let newcomers = std::mem::take(&mut spawning.newcomers);
    workers.scheduler.serial("commands", || {
        let terrain = navigation.as_deref().map(Navigation::terrain);
        for Relocation { agent, spot, search_radius } in relocations(world, terrain, &newcomers) {
            if teleport(world, navigation.as_deref_mut(), agent, Place::xyz(spot)).is_ok()
                && let Some((crowd, row)) = world.slots.find(agent).map(Location::indices)
            {
                events.push(Event::Displaced { agent });
                // A short range keeps the first search for neighbours from covering thousands of
                // small bodies.
                world.crowds[crowd].table.columns().search_radii[row] = search_radius;
            }
        }
    });
}

/// The new positions of the `newcomers` that stand in piles.
fn relocations(world: &World, terrain: Option<&Terrain>, newcomers: &[AgentId]) -> Vec<Relocation> {
    let views: Vec<View<'_>> = world.crowds.iter().map(|crowd| crowd.table.view()).collect();
    let movable = newcomers.iter().filter_map(|&agent| {
        let (crowd, row) = world.slots.find(agent)?.indices();
        let (body, layers) =
            (views[crowd].bodies[row], views[crowd].layers(row, &world.crowds[crowd].config));
        (body.max_speed > 0.0 && layers.collides_with(layers)).then(|| Newcomer {
            agent,
            place: views[crowd].place(row),
            radius: body.radius,
        })
    });
    piles::spread(movable, newcomers.len(), terrain)
}
