//! Moves the characters that players control. There are few, so it takes them one by one.

use throng_systems::crowd::characters::{advance, take_off};
use throng_systems::crowd::{BodyParams, VerticalState};
use throng_systems::motion::character::Bystanders;
use throng_systems::nav::Terrain;
use throng_systems::spatial::Sieve;

use super::state::{Motion, MotionScratch};
use crate::core::Workers;
use crate::world::{SpatialIndex, World, chunks};
use crate::{Event, LinkId};

/// Metres per second that it must lose for a bump to be told.
const LEAST_BUMP: f32 = 0.5;

/// Turns controls into where each wants to be, which avoidance then clears the way to.
pub(crate) fn steer_characters(
    workers: &mut Workers,
    world: &mut World,
    terrain: Option<&Terrain>,
    motion: &mut Motion,
    events: &mut Vec<Event>,
) {
    if motion.carriages.is_empty() {
        return;
    }
    workers.scheduler.serial("characters", || {
        let dt = world.time.dt;
        for (&agent, carriage) in &mut motion.carriages {
            let Some(at) = world.slots.find(agent) else { continue };
            let (crowd, row) = (&mut world.crowds[at.crowd.index()], at.row as usize);
            let Some(physics) = crowd.config.motion.character else { continue };
            let columns = &mut crowd.table.columns();
            if let Some(link) = take_off(columns, row, carriage, &physics, terrain, dt) {
                events.push(Event::LinkEntered { agent, link: LinkId(link) });
            }
            let (place, velocity) = (columns.view().place(row), columns.velocities[row]);
            columns.kinematics[row].driven_to =
                Some(match VerticalState::crossing_at(columns.verticals, row) {
                    Some(crossing) if carriage.leap <= dt => crossing.to,
                    Some(crossing) => place.lerp(crossing.to, dt / carriage.leap),
                    None => {
                        let walking = columns.bodies[row].max_speed;
                        place
                            + (carriage.accelerate(&physics, velocity, walking, dt) * dt)
                                .extend(0.0)
                    }
                });
        }
    });
}

/// Holds each back from walls, and from where avoidance has sent the others.
pub(crate) fn collide_characters(
    workers: &mut Workers,
    world: &mut World,
    terrain: Option<&Terrain>,
    motion: &mut Motion,
    index: &SpatialIndex,
    scratch: &MotionScratch,
    events: &mut Vec<Event>,
) {
    let set = workers.set;
    if motion.carriages.is_empty() {
        return;
    }
    workers.scheduler.serial("contacts", || {
        let sieve = Sieve { storeys: &scratch.storeys, layers: &scratch.layers };
        let (dt, traffic) = (world.time.dt, (&index.grid, sieve, &scratch.exchanges[..]));
        for (mut chunk, notes) in chunks(&mut world.crowds).zip(&index.chunks) {
            let Some(physics) = chunk.config.motion.character else { continue };
            for (row, &offset) in notes.offsets.iter().enumerate() {
                let (columns, grid_index) =
                    (&mut chunk.columns, chunk.first_index + usize::from(offset));
                let (agent, from, wanted) = (
                    columns.ids[row],
                    columns.view().place(row),
                    columns.kinematics[row].driven_to,
                );
                let Some((carriage, wanted)) = motion.carriages.get_mut(&agent).zip(wanted) else {
                    continue;
                };
                let (BodyParams { radius, max_speed }, mut to) = (columns.bodies[row], wanted);
                if carriage.leap == 0.0 {
                    let step = (wanted - from).truncate();
                    let others = Bystanders::of(
                        set,
                        traffic,
                        (grid_index, from.truncate(), radius),
                        step,
                        dt,
                    );
                    to = advance(terrain, &others, from, others.slide(step), radius);
                    let speed = (step - (to - from).truncate()).length() / dt;
                    if speed > LEAST_BUMP && !carriage.is_touching {
                        let other =
                            others.in_the_way(step).map(|other| world.slots.id_at(other.id));
                        events.push(Event::Bumped { agent, other, speed });
                    }
                    carriage.is_touching =
                        speed > if carriage.is_touching { 0.02 } else { LEAST_BUMP };
                }
                columns.kinematics[row].driven_to = Some(to);
                let speeds = ((to - from).truncate().length() / dt, max_speed);
                let landing = carriage.finish_step(&physics, speeds, to.z - from.z, dt);
                events.extend(landing.map(|speed| Event::Landed { agent, speed }));
            }
        }
    });
}
