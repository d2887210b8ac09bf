//! How far a camera can be from its subject without being in a wall.

use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::Terrain;

/// Metres that a camera keeps from walls and floors, which is room for a near plane.
pub(super) const MARGIN: f32 = 0.15;
/// Metres within which a point is on an obstacle.
const TOLERANCE: f32 = 0.02;
/// Metres between the points of an arm at which a level's floors are looked for.
const FLOOR_SAMPLING: f32 = 0.25;
const MAX_SAMPLES: f32 = 400.0;

/// The share of the arm from `head` to `end` that is free. `feet` are below the head.
pub(super) fn free_share(terrain: Option<&Terrain>, feet: Vec3, head: Vec3, end: Vec3) -> f32 {
    let above_ground = ((head.z - MARGIN) / (head.z - end.z).max(1e-6)).clamp(0.0, 1.0);
    match terrain {
        None => above_ground,
        Some(terrain) if terrain.is_air() => free_share_in_air(terrain, head, end),
        Some(terrain) if terrain.has_heights() => free_share_on_level(terrain, feet, head, end),
        Some(terrain) => {
            above_ground * free_share_on_flat(terrain, head, head.lerp(end, above_ground))
        }
    }
}

fn free_share_in_air(terrain: &Terrain, head: Vec3, end: Vec3) -> f32 {
    let margin = if terrain.has_room(head, MARGIN) { MARGIN } else { 0.0 };
    let is_free = |share: f32| {
        let point = head.lerp(end, share);
        terrain.has_room(point, margin) && terrain.is_clear(head, point, margin)
    };
    let halve = |(free, blocked): (f32, f32), _| match free.midpoint(blocked) {
        middle if is_free(middle) => (middle, blocked),
        middle => (free, middle),
    };
    if is_free(1.0) { 1.0 } else { (0..14).fold((0.0, 1.0), halve).0 }
}

/// The free share on a flat map. Walls block at any height, except obstacles whose top is below the
/// whole arm.
fn free_share_on_flat(terrain: &Terrain, head: Vec3, end: Vec3) -> f32 {
    let (direction, length) = (end - head).with_z(0.0).normalize_and_length();
    let is_low = |point: Vec2| {
        let mut low = terrain
            .obstacles()
            .filter(|(_, region)| region.heights()[1] + MARGIN < head.z.min(end.z));
        low.any(|(_, region)| region.nearest(point).distance(point) < TOLERANCE)
    };
    let (mut passed, mut free) = (0.0, length);
    while let Some(hit) =
        terrain.raycast(head + direction * passed, end).filter(|_| passed < length)
    {
        let metres = (hit.point - head).dot(direction).max(passed);
        if !is_low(hit.point.truncate()) {
            free = metres;
            break;
        }
        passed = metres + TOLERANCE;
    }
    let has_room = |metres: &f32| {
        let (point, mut has_room) = (head + direction * *metres, true);
        terrain.visit_walls_near(point, MARGIN, MARGIN, |away| {
            has_room &= is_low(point.truncate() - away)
        });
        has_room
    };
    let mut shorter =
        (0..).map(|step| free - step as f32 * MARGIN / 4.0).take_while(|&metres| metres > 0.0);
    if length == 0.0 { 1.0 } else { shorter.find(has_room).map_or(0.0, |metres| metres / length) }
}

/// The free share on a level, found by walking along the floor under the arm. Everything beyond the
/// floor's rim counts as wall, and the mesh already keeps a margin from walls.
fn free_share_on_level(terrain: &Terrain, feet: Vec3, head: Vec3, end: Vec3) -> f32 {
    // During a leap there is no floor under the subject, so the whole arm counts as free.
    let Some(mut floor) = terrain.snap_to_ground(feet) else { return 1.0 };
    let samples = (head.distance(end) / FLOOR_SAMPLING).ceil().clamp(1.0, MAX_SAMPLES);
    let (headroom, mut free) = (terrain.headroom().unwrap_or(0.0), 0.0);
    for share in (1..=samples as u32).map(|sample| sample as f32 / samples) {
        let point = head.lerp(end, share);
        if let Some(hit) = terrain.raycast(floor, point.with_z(f32::NAN)) {
            let reached = hit.point.truncate().distance(head.truncate());
            return (reached / end.truncate().distance(head.truncate()).max(1e-6))
                .clamp(free, share);
        }
        floor = terrain.slide(floor, point - floor, 0.0);
        // Under another floor only the headroom is sure to be free.
        let is_covered = || {
            terrain
                .snap_to_ground(point.with_z(1e6))
                .is_some_and(|top| top.z > floor.z + headroom / 2.0)
        };
        if point.z < floor.z + MARGIN
            || point.z > head.z.max(floor.z + headroom - MARGIN) && is_covered()
        {
            break;
        }
        free = share;
    }
    free
}
