//! How a player's character interacts with the map: taking links, and sliding along walls.

use super::integrate::slide_along_walls;
use super::{BodyParams, Columns, Crossing, MAX_COORDINATE, VerticalState};
use crate::math::{Vec2, Vec3};
use crate::motion::character::{CharacterController, CharacterPhysics, Contacts};
use crate::nav::{OffMeshLink, Terrain};

/// A character can take a link within this many metres of its start, plus the character's radius.
const LINK_REACH: f32 = 0.4;
/// The cosine of the widest angle between a character's input and a link that it takes.
const LINK_ALIGNMENT: f32 = 0.7;
/// The metres that a link must drop to be taken without a jump, and the least length at which it has a direction.
const MIN_SPAN: f32 = 0.3;
/// A step along walls is split into substeps of half a radius, but into no more than this many.
const MAX_SUBSTEPS: f32 = 1024.0;

/// Starts any jump or leap, and returns the link that the character has stepped onto, if any.
pub fn take_off(
    columns: &mut Columns<'_>,
    row: usize,
    controller: &mut CharacterController,
    physics: &CharacterPhysics,
    terrain: Option<&Terrain>,
    dt: f32,
) -> Option<u32> {
    let (place, BodyParams { radius, max_speed }) =
        (columns.view().place(row), columns.bodies[row]);
    let leap_to = |controller: &mut CharacterController, to: Vec3| {
        let speed = (max_speed * physics.run_factor).max(0.1);
        controller.begin_leap(physics, ((to - place).truncate().length(), to.z - place.z), speed);
    };
    let jumps = controller.try_jump(physics, dt);
    if let Some(crossing) = VerticalState::crossing_at(columns.verticals, row) {
        // An order has brought the character onto this link.
        if controller.leap_seconds == 0.0 {
            leap_to(controller, crossing.to);
        }
        return None;
    }
    // The character may have been teleported, or have landed early.
    controller.leap_seconds = 0.0;
    let terrain = terrain.filter(|_| max_speed > 0.0 && (jumps || !controller.is_airborne()))?;
    let is_taken = |link: &&OffMeshLink| {
        let (span, heading) = (link.to - link.from, controller.input.normalize_or_zero());
        let is_ahead = match span.truncate().length() {
            ..MIN_SPAN => jumps,
            length => heading.dot(span.truncate()) > LINK_ALIGNMENT * length,
        };
        !link.is_removed
            && (link.from - place).truncate().length() < radius + LINK_REACH
            && (is_ahead && (jumps || span.z < -MIN_SPAN))
            && 2.0 * radius <= link.width
            && terrain.is_same_floor(link.from.z, place.z)
            && terrain.is_clear(place, link.from, 0.0)
            && terrain.has_ground(link.to)
    };
    let link = terrain.links().iter().find(is_taken)?;
    columns.verticals[row].crossing = Some(Crossing { link: link.name, to: link.to, waited: 0.0 });
    leap_to(controller, link.to);
    Some(link.name)
}

/// Moves a body along `step`, sliding along walls. It stops short of any of the `contacts` that walls deflect
/// it toward.
pub fn advance(
    terrain: Option<&Terrain>,
    contacts: &Contacts,
    from: Vec3,
    step: Vec2,
    radius: f32,
) -> Vec3 {
    let Some(terrain) = terrain.filter(|_| step != Vec2::ZERO) else {
        return (from + step.extend(0.0)).map(|part| part.clamp(-MAX_COORDINATE, MAX_COORDINATE));
    };
    let (substeps, mut place) = ((2.0 * step.length() / radius).ceil().min(MAX_SUBSTEPS), from);
    for substep in 1..=substeps as u32 {
        // Measured from the start if nothing has deflected the body, so that rounding errors do not add up.
        let [last, straight] = [substep - 1, substep]
            .map(|substep| from + (step * (substep as f32 / substeps)).extend(0.0));
        let next = slide_along_walls(terrain, place, straight + (place - last), radius);
        if contacts.first_violated((next - from).truncate()).is_some() {
            break;
        }
        place = next;
    }
    place
}
