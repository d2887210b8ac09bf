//! Turns preferred velocities into ones that keep clear of agents and walls.

use bumpalo::collections::Vec as ArenaVec;
use throng_systems::crowd::{CrowdConfig, MotionModel};
use throng_systems::math::Vec2;
use throng_systems::motion::{
    AvoidanceContext, AvoidanceSettings, MultilevelWalls, WallSource, shove,
};
use throng_systems::nav::Terrain;
use throng_systems::spatial::CollisionFilter;

use super::state::MotionScratch;
use crate::core::Workers;
use crate::world::{SpatialIndex, World, chunks};

/// Clusters per chunk: about 0.1 ms of work, so that the last chunk leaves the other threads idle
/// only briefly.
const CHUNK_CLUSTERS: usize = 64;

/// The `avoid` stage: writes a safe velocity into each agent's avoidance record, and has kinematic
/// bodies shove the agents in their way. The records are atomic, so `scratch` is shared.
pub(crate) fn avoid(
    Workers { scheduler, instruction_set, arena }: &mut Workers,
    world: &mut World,
    terrain: Option<&Terrain>,
    avoidance: &AvoidanceSettings,
    index: &SpatialIndex,
    scratch: &MotionScratch,
) {
    let (instruction_set, grid) = (*instruction_set, &index.grid);
    let MotionScratch { records, jam_inputs, heights, layers, facings, .. } = scratch;
    let visit_walls = &|place, radius, reach, visit: &mut dyn FnMut(Vec2)| {
        terrain.inspect(|terrain| terrain.visit_uneroded_walls(place, radius, reach, visit));
    };
    let is_clear = &|from, to| terrain.is_none_or(|terrain| terrain.is_clear(from, to, 0.0));
    let wall_source = match terrain.map(|terrain| terrain.walls()) {
        None => WallSource::None,
        Some(Some(walls)) => WallSource::Flat(walls),
        Some(None) => WallSource::Multilevel(MultilevelWalls { visit_walls, is_clear }),
    };
    let (mut configs, mut grid_indices, mut priorities) = (ArenaVec::new_in(arena), 0..0, 0_u8);
    for crowd in world.crowds.iter().filter(|crowd| crowd.table.len() > 0) {
        let motion = &crowd.config.motion;
        grid_indices = grid_indices.end..grid_indices.end + crowd.table.len() as u32;
        priorities |= 1 << motion.priority;
        configs.extend(
            motion.has_avoidance_config().then(|| (grid_indices.clone(), motion.avoidance)),
        );
    }
    let context = &AvoidanceContext {
        grid,
        walls: wall_source,
        filter: CollisionFilter { heights, layers },
        records,
        jam_inputs,
        configs: configs.into_bump_slice(),
        facings,
        short_range: world.detail.as_ref().map_or(0.0, |detail| detail.neighbour_gap),
        has_priorities: priorities.count_ones() > 1,
        has_claims: scratch.chunks.iter().any(|chunk| chunk.has_claims),
    };

    let count = grid.clusters().len();
    let work =
        (0..count).step_by(CHUNK_CLUSTERS).map(|first| first..count.min(first + CHUNK_CLUSTERS));
    let mut phase = scheduler.phase("avoid");
    phase.job("avoid", 100 * records.len(), work, move |clusters, arena| {
        avoidance.run(instruction_set, context, clusters, arena)
    });
    let is_kinematic = |config: &CrowdConfig| config.motion.model == MotionModel::Kinematic;
    // Borrowing a table's columns is a cost that small scenes notice.
    let any_kinematic = world.crowds.iter().any(|crowd| is_kinematic(&crowd.config));
    let bodies = chunks(if any_kinematic { &mut world.crowds } else { &mut [] })
        .zip(&index.chunks)
        .filter(|(chunk, _)| is_kinematic(chunk.config));
    phase.job("avoid", 0, bodies, move |(chunk, chunk_index), _| {
        let columns = &chunk.columns;
        for (row, &offset) in chunk_index.offsets.iter().enumerate() {
            let (grid_index, velocity) =
                (chunk.first_grid_index + usize::from(offset), columns.kinematics[row].velocity);
            shove(
                instruction_set,
                context,
                grid_index,
                columns.bodies[row].radius,
                columns.positions[row],
                velocity,
            );
        }
    });
    phase.run();
}
