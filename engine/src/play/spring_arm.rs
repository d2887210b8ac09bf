//! How far a camera can be from its subject without being in a wall.

use throng_systems::math::Vec3;
use throng_systems::nav::Terrain;

/// Metres that a camera keeps from walls and floors, which is room for a near plane.
pub(super) const MARGIN: f32 = 0.15;
/// Metres between the points of an arm at which a level's floors are looked for.
const FLOOR_SAMPLING: f32 = 0.25;
const MOST_SAMPLES: f32 = 400.0;

/// The share of the arm from `head` to `end` that is free. `feet` are below the head. A flat map's walls
/// are of any height, and on a level all is a wall that is beyond the floor's rim.
pub(super) fn free_share(terrain: Option<&Terrain>, feet: Vec3, head: Vec3, end: Vec3) -> f32 {
    let above =
        |ground: f32| ((head.z - ground - MARGIN) / (head.z - end.z).max(1e-6)).clamp(0.0, 1.0);
    let Some(terrain) = terrain else { return above(0.0) };
    if terrain.headroom().is_some() {
        return on_level(terrain, feet, head, end);
    }
    let margin = if terrain.has_room(head, MARGIN) { MARGIN } else { 0.0 };
    let is_free = |share: f32| {
        let point = head.lerp(end, share);
        terrain.has_room(point, margin) && terrain.is_clear(head, point, margin)
    };
    let most = if terrain.is_air() { 1.0 } else { above(0.0) };
    let halve = |(free, blocked): (f32, f32), _| match free.midpoint(blocked) {
        middle if is_free(middle) => (middle, blocked),
        middle => (free, middle),
    };
    if is_free(most) { most } else { (0..14).fold((0.0, most), halve).0 }
}

/// Walks along the floor under the arm. Its mesh keeps back from the walls already.
fn on_level(terrain: &Terrain, feet: Vec3, head: Vec3, end: Vec3) -> f32 {
    // In a leap there is no floor under it, and nothing to go by.
    let Some(mut floor) = terrain.settle(feet) else { return 1.0 };
    let samples = (head.distance(end) / FLOOR_SAMPLING).ceil().clamp(1.0, MOST_SAMPLES);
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
            terrain.settle(point.with_z(1e6)).is_some_and(|top| top.z > floor.z + headroom / 2.0)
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
