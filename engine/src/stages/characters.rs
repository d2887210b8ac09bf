//! Moves the characters that players control. There are few, so it takes them one by one.

use throng_jobs::Scheduler;
use throng_systems::math::{InstructionSet, Vec2, Vec3};
use throng_systems::motion::character::{Bystanders, Carriage, Physics};
use throng_systems::nav::{Link, Terrain};
use throng_systems::spatial::Sieve;

use super::integrate::along_walls;
use super::{Scratch, chunks};
use crate::limits::COORDINATE;
use crate::state::State;
use crate::store::{Columns, Crossing, Footing, Physique};
use crate::{Event, LinkId};

/// Metres from a link's end, beyond its own radius, within which a character can take it.
const LINK_REACH: f32 = 0.4;
/// The cosine of the widest angle between its heading and a link that it takes.
const LINK_ALIGNMENT: f32 = 0.7;
/// Metres that a link must fall by to be taken without a jump, and be long to have a direction.
const LEAST_SPAN: f32 = 0.3;
/// Metres per second that it must lose for a bump to be told.
const LEAST_BUMP: f32 = 0.5;
/// A step along walls is taken in parts of half a radius, but in no more than these.
const MOST_PARTS: f32 = 1024.0;

/// Turns controls into where each wants to be, which avoidance then clears the way to.
pub(crate) fn characters(scheduler: &mut Scheduler, state: &mut State, events: &mut Vec<Event>) {
    if state.carriages.is_empty() {
        return;
    }
    scheduler.serial("characters", || {
        let terrain = state.navigation.as_ref().map(|navigation| navigation.map.terrain());
        let dt = state.avoidance.dt;
        for (&agent, carriage) in &mut state.carriages {
            let Some(at) = state.slots.find(agent) else { continue };
            let (crowd, row) = (&mut state.crowds[at.crowd.index()], at.row as usize);
            let Some(physics) = crowd.rules.conduct.character else { continue };
            let columns = &mut crowd.table.columns();
            if let Some(link) = take_off(columns, row, (carriage, &physics), terrain, dt) {
                events.push(Event::LinkEntered { agent, link: LinkId(link) });
            }
            let (place, velocity) = (columns.view().place(row), columns.velocities[row]);
            columns.helms[row].driven_to =
                Some(match Footing::crossing_at(columns.footings, row) {
                    Some(crossing) if carriage.leap <= dt => crossing.to,
                    Some(crossing) => place.lerp(crossing.to, dt / carriage.leap),
                    None => {
                        let walking = columns.physiques[row].max_speed;
                        place
                            + (carriage.accelerate(&physics, velocity, walking, dt) * dt)
                                .extend(0.0)
                    }
                });
        }
    });
}

/// Begins any jump or leap, and tells which link it has stepped onto.
fn take_off(
    columns: &mut Columns<'_>,
    row: usize,
    (carriage, physics): (&mut Carriage, &Physics),
    terrain: Option<&Terrain>,
    dt: f32,
) -> Option<u32> {
    let (place, Physique { radius, max_speed }) =
        (columns.view().place(row), columns.physiques[row]);
    let leap_to = |carriage: &mut Carriage, to: Vec3| {
        let speed = (max_speed * physics.run_factor).max(0.1);
        carriage.begin_leap(physics, ((to - place).truncate().length(), to.z - place.z), speed);
    };
    let jumps = carriage.take_off(physics, dt);
    if let Some(crossing) = Footing::crossing_at(columns.footings, row) {
        // An order has brought it here.
        if carriage.leap == 0.0 {
            leap_to(carriage, crossing.to);
        }
        return None;
    }
    // It may have been put elsewhere, or have touched down early.
    carriage.leap = 0.0;
    let terrain = terrain.filter(|_| max_speed > 0.0 && (jumps || !carriage.is_airborne()))?;
    let is_taken = |link: &&Link| {
        let (span, heading) = (link.to - link.from, carriage.heading.normalize_or_zero());
        let is_ahead = match span.truncate().length() {
            ..LEAST_SPAN => jumps,
            length => heading.dot(span.truncate()) > LINK_ALIGNMENT * length,
        };
        (link.from - place).truncate().length() < radius + LINK_REACH
            && (is_ahead && (jumps || span.z < -LEAST_SPAN))
            && 2.0 * radius <= link.width
            && terrain.is_same_floor(link.from.z, place.z)
            && terrain.is_clear(place, link.from, 0.0)
            && terrain.supports(link.to)
    };
    let link = terrain.links().iter().find(is_taken)?;
    columns.footings[row].crossing = Some(Crossing { link: link.name, to: link.to, waited: 0.0 });
    leap_to(carriage, link.to);
    Some(link.name)
}

/// Holds each back from walls, and from where avoidance has sent the others.
pub(crate) fn contacts(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &Scratch,
    events: &mut Vec<Event>,
) {
    if state.carriages.is_empty() {
        return;
    }
    scheduler.serial("contacts", || {
        let terrain = state.navigation.as_ref().map(|navigation| navigation.map.terrain());
        let sieve = Sieve { storeys: &scratch.storeys, layers: &scratch.layers };
        let (dt, traffic) = (state.avoidance.dt, (&scratch.grid, sieve, &scratch.exchanges[..]));
        for (mut chunk, notes) in chunks(&mut state.crowds).zip(&scratch.chunks) {
            let Some(physics) = chunk.rules.conduct.character else { continue };
            for (row, &offset) in notes.offsets.iter().enumerate() {
                let (columns, index) =
                    (&mut chunk.columns, chunk.first_place + usize::from(offset));
                let (agent, from, wanted) =
                    (columns.ids[row], columns.view().place(row), columns.helms[row].driven_to);
                let Some((carriage, wanted)) = state.carriages.get_mut(&agent).zip(wanted) else {
                    continue;
                };
                let (Physique { radius, max_speed }, mut to) = (columns.physiques[row], wanted);
                if carriage.leap == 0.0 {
                    let step = (wanted - from).truncate();
                    let others =
                        Bystanders::of(set, traffic, (index, from.truncate(), radius), step, dt);
                    to = advance(terrain, &others, from, others.slide(step), radius);
                    let speed = (step - (to - from).truncate()).length() / dt;
                    if speed > LEAST_BUMP && !carriage.is_touching {
                        let other =
                            others.in_the_way(step).map(|other| state.slots.id_at(other.id));
                        events.push(Event::Bumped { agent, other, speed });
                    }
                    carriage.is_touching =
                        speed > if carriage.is_touching { 0.02 } else { LEAST_BUMP };
                }
                columns.helms[row].driven_to = Some(to);
                let speeds = ((to - from).truncate().length() / dt, max_speed);
                let landing = carriage.finish_step(&physics, speeds, to.z - from.z, dt);
                events.extend(landing.map(|speed| Event::Landed { agent, speed }));
            }
        }
    });
}

/// As far along `step` as walls let a body slide, short of any of the `others` that they turn it toward.
fn advance(
    terrain: Option<&Terrain>,
    others: &Bystanders,
    from: Vec3,
    step: Vec2,
    radius: f32,
) -> Vec3 {
    let Some(terrain) = terrain.filter(|_| step != Vec2::ZERO) else {
        return (from + step.extend(0.0)).map(|part| COORDINATE.clamp(part));
    };
    let (parts, mut place) = ((2.0 * step.length() / radius).ceil().min(MOST_PARTS), from);
    for part in 1..=parts as u32 {
        // Counted from the start where nothing has deflected it, so that rounding does not add up.
        let [last, straight] =
            [part - 1, part].map(|part| from + (step * (part as f32 / parts)).extend(0.0));
        let next = along_walls(terrain, place, straight + (place - last), radius);
        if others.in_the_way((next - from).truncate()).is_some() {
            break;
        }
        place = next;
    }
    place
}
