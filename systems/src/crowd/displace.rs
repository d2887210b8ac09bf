//! Depenetration: moving an agent out of an obstacle.

use super::{Columns, Notice};
use crate::nav::Terrain;

/// Moves an agent out of any obstacle that it is in. One whose ground is unloaded waits where it is, until that is back.
pub fn depenetrate(columns: &mut Columns<'_>, row: usize, terrain: &Terrain) -> Option<Notice> {
    let (place, radius) = (columns.view().place(row), columns.bodies[row].radius);
    let is_stranded = terrain.is_unloaded(place.truncate());
    if std::mem::replace(&mut columns.routes[row].is_stranded, is_stranded) != is_stranded {
        columns.routes[row].clear_path(!is_stranded && columns.orders[row].seeks_goal());
    }
    if is_stranded {
        return None;
    }
    let has_room = |place| terrain.has_room(place, 0.9 * radius);
    // On the ground, avoidance eases out a body whose centre is clear, unless it is wedged.
    let is_pinched = || {
        let mut aways = smallvec::SmallVec::<[_; 8]>::new();
        terrain.visit_walls_near(place, radius, 0.9 * terrain.clearance(radius), |away| {
            aways.push(away.normalize_or_zero())
        });
        aways.iter().any(|a| aways.iter().any(|b| a.dot(*b) < -0.5))
    };
    let can_ease_out = || {
        !terrain.is_air()
            && terrain.has_room(place, 1e-3)
            && terrain.standing_place(place, radius).is_some_and(has_room)
            && !is_pinched()
    };
    if terrain.has_ground(place) && (has_room(place) || can_ease_out()) {
        return None;
    }
    let (order, way_out) = (columns.orders[row], terrain.escape_place(place, radius));
    if order.seeks_goal() {
        columns.routes[row].clear_path(true);
    }
    let Some(spot) = way_out else { return Some(Notice::Trapped) };
    columns.teleport(row, spot);
    Some(Notice::Displaced)
}
