//! Changing an agent's position or order between stages, and requesting the path that it then
//! needs.

use throng_systems::crowd::{Columns, GoalKind, OrderKind};
use throng_systems::math::Vec3;
use throng_systems::nav::{RequestState, Terrain};

use super::state::Navigation;
use crate::world::World;
use crate::{AgentId, Map, Place, Result};

/// `place` with the height of its ground, if an agent can be there.
pub(crate) fn check_position(map: Option<&Map>, name: &str, place: Place) -> Result<Vec3> {
    match map {
        Some(map) => map.on_ground(name, place),
        None => Ok(place.checked(name)?.with_z(0.0)),
    }
}

/// `goal`, with a height only if the map has heights. It need not be walkable.
pub(crate) fn check_goal(terrain: Option<&Terrain>, goal: Place) -> Result<Vec3> {
    let goal = goal.checked("goal")?;
    Ok(if terrain.is_some_and(Terrain::has_heights) { goal } else { goal.with_z(0.0) })
}

/// Makes a `change` to an agent's row, and requests any path that the agent then needs.
pub(crate) fn change_agent(
    world: &mut World,
    navigation: Option<&mut Navigation>,
    agent: AgentId,
    change: impl FnOnce(&mut Columns<'_>, usize, Option<&Navigation>),
) -> Result<()> {
    let (crowd, row) = world.slots.locate(agent)?.indices();
    let mut columns = world.crowds[crowd].table.columns();
    change(&mut columns, row, navigation.as_deref());
    request_path_if_needed(&mut columns, row, navigation);
    Ok(())
}

/// Queues a path search if the row's route needs one.
pub(crate) fn request_path_if_needed(
    columns: &mut Columns<'_>,
    row: usize,
    navigation: Option<&mut Navigation>,
) {
    if let Some(navigation) =
        navigation.filter(|_| columns.routes[row].request == RequestState::Needed)
    {
        navigation.path_queues.request(columns, row);
    }
}

/// Sends a row to `goal`, or with `None` stops it.
pub(crate) fn give_order(
    columns: &mut Columns<'_>,
    row: usize,
    goal: Option<Vec3>,
    navigation: Option<&Navigation>,
) {
    match goal {
        Some(goal) => columns.go(
            row,
            (goal, GoalKind::Goal),
            navigation.map(|navigation| navigation.terrain()),
        ),
        None => columns.stop(row),
    }
}

/// Puts an agent at a walkable place. It keeps its order, and gets a new path.
pub(crate) fn teleport(
    world: &mut World,
    navigation: Option<&mut Navigation>,
    agent: AgentId,
    place: Place,
) -> Result<()> {
    let place =
        check_position(navigation.as_ref().map(|navigation| &navigation.map), "position", place)?;
    change_agent(world, navigation, agent, |columns, row, _| {
        columns.teleport(row, place);
        if columns.orders[row].kind == OrderKind::Arrived {
            columns.restart_travel(row);
        }
        columns.replan(row);
    })?;
    world.reindex(agent);
    Ok(())
}

/// Gives an agent the routing profile with this index, and a new path if the profile differs.
pub(crate) fn set_profile(
    world: &mut World,
    navigation: Option<&mut Navigation>,
    agent: AgentId,
    profile: u16,
) -> Result<()> {
    let (crowd, row) = world.slots.locate(agent)?.indices();
    let mut columns = world.crowds[crowd].table.columns();
    if let Some(navigation) = navigation.filter(|_| columns.routes[row].context.profile != profile)
    {
        navigation.prepare(profile, columns.bodies[row].radius);
        columns.routes[row].context.profile = profile;
        columns.replan(row);
        request_path_if_needed(&mut columns, row, Some(navigation));
    }
    Ok(())
}
