//! How a character that a player moves meets the map: taking links, and sliding along walls.

use super::integrate::along_walls;
use super::{BodyParams, Columns, Crossing, MAX_COORDINATE, VerticalState};
use crate::math::{Vec2, Vec3};
use crate::motion::character::{Bystanders, Carriage, Physics};
use crate::nav::{OffMeshLink, Terrain};

/// Metres from a link's end, beyond its own radius, within which a character can take it.
const LINK_REACH: f32 = 0.4;
/// The cosine of the widest angle between its heading and a link that it takes.
const LINK_ALIGNMENT: f32 = 0.7;
/// Metres that a link must fall by to be taken without a jump, and be long to have a direction.
const LEAST_SPAN: f32 = 0.3;
/// A step along walls is taken in parts of half a radius, but in no more than these.
const MOST_PARTS: f32 = 1024.0;

/// Begins any jump or leap, and tells which link it has stepped onto.
pub fn take_off(
    columns: &mut Columns<'_>,
    row: usize,
    carriage: &mut Carriage,
    physics: &Physics,
    terrain: Option<&Terrain>,
    dt: f32,
) -> Option<u32> {
    let (place, BodyParams { radius, max_speed }) =
        (columns.view().place(row), columns.bodies[row]);
    let leap_to = |carriage: &mut Carriage, to: Vec3| {
        let speed = (max_speed * physics.run_factor).max(0.1);
        carriage.begin_leap(physics, ((to - place).truncate().length(), to.z - place.z), speed);
    };
    let jumps = carriage.take_off(physics, dt);
    if let Some(crossing) = VerticalState::crossing_at(columns.verticals, row) {
        // An order has brought it here.
        if carriage.leap == 0.0 {
            leap_to(carriage, crossing.to);
        }
        return None;
    }
    // It may have been put elsewhere, or have touched down early.
    carriage.leap = 0.0;
    let terrain = terrain.filter(|_| max_speed > 0.0 && (jumps || !carriage.is_airborne()))?;
    let is_taken = |link: &&OffMeshLink| {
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
            && terrain.has_ground(link.to)
    };
    let link = terrain.links().iter().find(is_taken)?;
    columns.verticals[row].crossing = Some(Crossing { link: link.name, to: link.to, waited: 0.0 });
    leap_to(carriage, link.to);
    Some(link.name)
}

/// As far along `step` as walls let a body slide, short of any of the `others` that they turn it toward.
pub fn advance(
    terrain: Option<&Terrain>,
    others: &Bystanders,
    from: Vec3,
    step: Vec2,
    radius: f32,
) -> Vec3 {
    let Some(terrain) = terrain.filter(|_| step != Vec2::ZERO) else {
        return (from + step.extend(0.0)).map(|part| part.clamp(-MAX_COORDINATE, MAX_COORDINATE));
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
