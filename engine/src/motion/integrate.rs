//! Moves the agents, and notes the zones that they are then in.

use throng_systems::crowd::{Integration, Notices};

use super::state::{Motion, MotionInputs, MotionScratch};
use crate::core::Workers;
use crate::navigation::Navigation;
use crate::world::{PerChunk, SpatialIndex, World, chunks};
use crate::zones::visit_zones;

/// The `integrate` stage: applies the velocities from avoidance, updates orders and jam state, and
/// adds notices of arrivals and zones.
pub(crate) fn integrate(
    workers: &mut Workers,
    world: &mut World,
    MotionInputs { navigation, zones, .. }: MotionInputs<'_>,
    motion: &Motion,
    index: &SpatialIndex,
    scratch: &MotionScratch,
    notices: &mut PerChunk<Notices>,
) {
    let time = world.time;
    let integration = Integration {
        set: workers.instruction_set,
        dt: time.dt,
        time: time.tick as f64 * f64::from(time.dt),
        terrain: navigation.map(Navigation::terrain),
        occupancy: &motion.occupancy,
        may_sleep: motion.may_sleep,
        records: &scratch.records,
        facings: &scratch.facings,
    };
    let work = chunks(&mut world.crowds).zip(index.chunks.iter().zip(&scratch.chunks)).zip(notices);
    let nanoseconds = if scratch.heights.is_empty() { 4 } else { 100 } * scratch.records.len();
    let mut phase = workers.scheduler.phase("integrate");
    phase.job(
        "integrate",
        nanoseconds,
        work,
        move |((mut chunk, (index, chunk_motion)), notices), _| {
            integration.run(&mut chunk, &index.offsets, &chunk_motion.contenders, notices);
            if !zones.is_empty() {
                visit_zones(zones, chunk.config, chunk.columns.view(), time, notices);
            }
        },
    );
    phase.run();
}
