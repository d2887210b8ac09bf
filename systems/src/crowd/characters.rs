//! How a player's character interacts with the map: taking links, and sliding along walls.

use super::integrate::slide_along_walls;
use super::{BodyParams, Columns, Crossing, MAX_COORDINATE};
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

/// A jump's arc is followed in steps of this many seconds, for at most so many.
const ARC_STEP: f32 = 0.02;
const LONGEST_FLIGHT: f32 = 3.0;
/// The metres by which a level's ground may miss the height of its triangles.
const SOLE: f32 = 0.05;

/// Starts any jump or leap, and returns the link that the character has stepped onto, if any. `has_room` tells whether
/// those on a link leave room for a body of some radius.
pub fn take_off(
    columns: &mut Columns<'_>,
    row: usize,
    controller: &mut CharacterController,
    physics: &CharacterPhysics,
    terrain: Option<&Terrain>,
    has_room: impl Fn(&OffMeshLink, f32) -> bool,
    dt: f32,
) -> Option<u32> {
    let (place, BodyParams { radius, max_speed }) =
        (columns.view().place(row), columns.bodies[row]);
    let leap_to = |controller: &mut CharacterController, to: Vec3| {
        let speed = (max_speed * physics.run_factor).max(0.1);
        controller.begin_leap(physics, ((to - place).truncate().length(), to.z - place.z), speed);
    };
    let jumps = controller.try_jump(physics, dt);
    if let Some(crossing) = columns.view().crossing(row) {
        // An order has brought the character onto this link.
        if crossing.is_ridden() {
            controller.stand();
        } else if controller.leap_seconds == 0.0 {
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
            && has_room(link, radius)
    };
    let link = terrain.links().iter().find(is_taken)?;
    let crossing = link.crossing(place, radius, terrain);
    if crossing.is_ridden() {
        controller.stand();
        columns.set_crossing(row, Some(crossing));
    } else {
        let leap =
            Crossing { link: link.name, side: link.side(), ..Crossing::between(place, link.to) };
        columns.set_crossing(row, Some(leap));
        leap_to(controller, link.to);
    }
    Some(link.name)
}

/// If a character in the air is about to meet the edge of its ground, and its arc clears all that lies before other ground,
/// has it leap there.
pub fn vault(
    columns: &mut Columns<'_>,
    row: usize,
    controller: &mut CharacterController,
    physics: &CharacterPhysics,
    terrain: &Terrain,
    dt: f32,
) {
    let (place, BodyParams { radius, max_speed }) =
        (columns.view().place(row), columns.bodies[row]);
    let wanted =
        controller.input * max_speed * if controller.runs { physics.run_factor } else { 1.0 };
    let velocity = if controller.input == Vec2::ZERO { columns.velocities[row] } else { wanted };
    let ahead = velocity.normalize_or_zero() * terrain.clearance(radius) + velocity * (2.0 * dt);
    if !controller.is_airborne()
        || controller.leap_seconds > 0.0
        || columns.verticals.is_empty()
        || !terrain.has_sight_heights()
        || terrain.is_clear(place, (place.truncate() + ahead).extend(f32::NAN), 0.0)
    {
        return;
    }
    let feet = |seconds: f32| {
        let height = controller.height_above_ground
            + (controller.vertical_speed - 0.5 * physics.gravity * seconds) * seconds;
        place + (velocity * seconds).extend(height)
    };
    for seconds in (1..=(LONGEST_FLIGHT / ARC_STEP) as u32).map(|step| step as f32 * ARC_STEP) {
        let (last, next) = (feet(seconds - ARC_STEP), feet(seconds));
        if let Some(ground) = terrain
            .snap_to_ground(next)
            .filter(|ground| (next.z..=last.z + SOLE).contains(&ground.z))
        {
            let landing = terrain
                .standing_place(ground, radius)
                .filter(|&own| !terrain.is_clear(place, own, 0.0));
            columns.set_crossing(row, landing.map(|to| Crossing::between(place, to)));
            controller.leap_seconds = landing.map_or(0.0, |_| seconds);
            return;
        }
        let is_open =
            |height: f32| terrain.is_in_sight(last + Vec3::Z * height, next + Vec3::Z * height);
        if ![SOLE, 0.5 * terrain.eye_height(), terrain.eye_height()].into_iter().all(is_open) {
            return;
        }
    }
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
