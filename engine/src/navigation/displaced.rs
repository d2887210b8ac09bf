//! Keeps the agents that an edit has moved out of an obstacle from landing on others.

use throng_systems::math::{InstructionSet, Vec3, direction};
use throng_systems::nav::Terrain;

use crate::queries::AgentSearch;
use crate::world::World;
use crate::{AgentId, Query};

/// A free spot is looked for on this many rings, a radius apart.
const RINGS: u32 = 24;
/// The share of two radii's sum that their centres must keep apart. Avoidance allows as much.
const CLEARANCE: f32 = 0.95;

/// Moves each of the `displaced` agents on to the nearest spot in plain sight at which it touches nobody. If there is none, it
/// stays where it is.
pub(super) fn find_free_spots(
    set: InstructionSet,
    world: &mut World,
    terrain: &Terrain,
    displaced: &[AgentId],
) {
    for &agent in displaced {
        let Some((crowd, row)) = world.slots.find(agent).map(|at| at.indices()) else { continue };
        let (own, view) = (&world.crowds[crowd], world.crowds[crowd].table.view());
        let (place, radius, layers) =
            (view.place(row), view.bodies[row].radius, view.layers(row, &own.config));
        let (search, mut hits) = (AgentSearch::new(set, world, Some(terrain)), Vec::new());
        let is_in_way = |spot: Vec3, other: AgentId| {
            let Ok((crowd, row)) = world.locate(other) else { return false };
            let view = crowd.table.view();
            let reach = radius + view.bodies[row].radius;
            (view.place(row) - spot).truncate().length() < CLEARANCE * reach
                && (view.place(row).z - spot.z).abs() < terrain.floor_tolerance().unwrap_or(reach)
                && view.layers(row, &crowd.config).collides_with(layers)
        };
        let mut is_free = |spot: Vec3| {
            let touching =
                Query::sweep(spot.truncate(), spot.truncate(), CLEARANCE * radius).except(agent);
            search.answer(&touching, &mut hits).is_ok()
                && !hits.iter().any(|hit| is_in_way(spot, hit.agent))
        };
        if is_free(place) {
            continue;
        }
        let ring = |ring: u32| {
            let turn = std::f32::consts::TAU / (6 * ring) as f32;
            (0..6 * ring).map(move |step| {
                place + (direction(turn * step as f32) * (ring as f32 * radius)).extend(0.0)
            })
        };
        let mut spots = (1..=RINGS).flat_map(ring).filter_map(|spot| terrain.snap_to_ground(spot));
        let found = spots.find(|&spot| {
            is_free(spot) && terrain.has_room(spot, radius) && terrain.is_clear(place, spot, 0.0)
        });
        if let Some(spot) = found {
            world.crowds[crowd].table.columns().shift(row, spot);
            world.reindex(agent);
        }
    }
}
