//! Moves the characters that players control. There are few, so both stages are serial.

use throng_systems::crowd::BodyParams;
use throng_systems::crowd::characters::{advance, take_off, vault};
use throng_systems::motion::character::Contacts;
use throng_systems::nav::Terrain;
use throng_systems::spatial::CollisionFilter;

use super::state::{Motion, MotionScratch};
use crate::core::Workers;
use crate::navigation::Navigation;
use crate::world::{SpatialIndex, World, chunks};
use crate::{Event, LinkId};

/// The least loss of speed, in metres per second, that is reported as a bump.
pub(super) const MIN_BUMP_SPEED: f32 = 0.5;

/// The `characters` stage: turns each character's controls into the point that it wants to reach in
/// this step. Avoidance then moves other agents out of its way.
pub(crate) fn steer_characters(
    workers: &mut Workers,
    world: &mut World,
    navigation: Option<&Navigation>,
    motion: &mut Motion,
    events: &mut Vec<Event>,
) {
    if motion.controllers.is_empty() {
        return;
    }
    workers.scheduler.serial("characters", || {
        let (dt, terrain) = (world.time.dt, navigation.map(Navigation::terrain));
        let has_room =
            |link: &_, radius| navigation.is_none_or(|own| own.link_queues.has_room(link, radius));
        for (&agent, controller) in &mut motion.controllers {
            let Some(at) = world.slots.find(agent) else { continue };
            let (crowd, row) = at.indices();
            let crowd = &mut world.crowds[crowd];
            let Some(physics) = crowd.config.motion.character else { continue };
            let (config, columns) = (&crowd.config, &mut crowd.table.columns());
            if let Some(link) = take_off(columns, row, controller, &physics, terrain, has_room, dt)
            {
                events.push(Event::LinkEntered { agent, link: LinkId(link) });
            }
            terrain
                .into_iter()
                .for_each(|terrain| vault(columns, row, controller, &physics, terrain, dt));
            let (place, velocity) = (columns.view().place(row), columns.velocities[row]);
            columns.kinematics[row].driven_to = Some(match columns.view().crossing(row) {
                Some(crossing) if crossing.is_ridden() => continue,
                Some(crossing) if controller.leap_seconds <= dt => crossing.to,
                Some(crossing) => place.lerp(crossing.to, dt / controller.leap_seconds),
                None if motion.knockbacks.contains_key(&agent) => place,
                None => {
                    let ground = terrain.filter(|_| !controller.is_airborne());
                    let walk_speed = columns.bodies[row].max_speed
                        * ground.map_or(1.0, |terrain| {
                            columns.view().speed_factor(row, controller.input, config, terrain)
                        });
                    place
                        + (controller.accelerate(&physics, velocity, walk_speed, dt) * dt)
                            .extend(0.0)
                }
            });
        }
    });
}

/// The `contacts` stage: shortens each character's step at walls and at other agents' new
/// positions, and reports bumps and landings.
pub(crate) fn collide_characters(
    workers: &mut Workers,
    world: &mut World,
    terrain: Option<&Terrain>,
    motion: &mut Motion,
    index: &SpatialIndex,
    scratch: &MotionScratch,
    events: &mut Vec<Event>,
) {
    let instruction_set = workers.instruction_set;
    if motion.controllers.is_empty() {
        return;
    }
    workers.scheduler.serial("contacts", || {
        let filter = CollisionFilter { heights: &scratch.heights, layers: &scratch.layers };
        let (dt, context) = (world.time.dt, (&index.anchored, index.drift, filter));
        for (mut chunk, chunk_index) in chunks(&mut world.crowds).zip(&index.chunks) {
            let Some(physics) = chunk.config.motion.character else { continue };
            for (row, &offset) in chunk_index.offsets.iter().enumerate() {
                let (columns, grid_index) =
                    (&mut chunk.columns, chunk.first_grid_index + usize::from(offset));
                let (agent, from, wanted) = (
                    columns.ids[row],
                    columns.view().place(row),
                    columns.kinematics[row].driven_to,
                );
                let Some((controller, wanted)) = motion.controllers.get_mut(&agent).zip(wanted)
                else {
                    continue;
                };
                let (BodyParams { radius, max_speed }, mut to) = (columns.bodies[row], wanted);
                if controller.leap_seconds == 0.0 {
                    let step = (wanted - from).truncate();
                    let others = Contacts::find(
                        instruction_set,
                        context,
                        (&scratch.bodies, &scratch.records),
                        (grid_index, from.truncate(), radius),
                        step,
                        dt,
                    );
                    to = advance(terrain, &others, from, others.slide(step), radius);
                    let speed = (step - (to - from).truncate()).length() / dt;
                    if speed > MIN_BUMP_SPEED && !controller.is_touching {
                        let other =
                            others.first_violated(step).map(|other| world.slots.id_at(other.id));
                        events.push(Event::Bumped { agent, other, speed });
                    }
                    controller.is_touching =
                        speed > if controller.is_touching { 0.02 } else { MIN_BUMP_SPEED };
                }
                columns.kinematics[row].driven_to = Some(to);
                let speeds = ((to - from).truncate().length() / dt, max_speed);
                let landing = controller.finish_step(&physics, speeds, to.z - from.z, dt);
                events.extend(landing.map(|speed| Event::Landed { agent, speed }));
            }
        }
    });
}
