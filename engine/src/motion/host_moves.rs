//! What the host changes about how agents move: positions and velocities from its own physics, targets and panic.

use throng_systems::crowd::MotionModel;
use throng_systems::math::{Vec2, Vec3};
use throng_systems::motion::AvoidanceModel;

use crate::core::limits::{SHARE, SPEED};
use crate::navigation::{Navigation, change_agent, check_position};
use crate::world::World;
use crate::{AgentId, CrowdId, Error, Map, Place, Result};

/// A position in a wall is moved this many metres outside it.
const WALL_MARGIN: f32 = 0.01;

pub(crate) fn check_velocities(world: &World, velocities: &[(AgentId, [f32; 2])]) -> Result<()> {
    velocities.iter().try_for_each(|&(agent, velocity)| {
        world.slots.locate(agent)?;
        SPEED
            .check("the speed", Vec2::from(velocity).length())
            .map(drop)
            .map_err(|error| error.about(agent))
    })
}

/// Overwrites velocities, all or none, and wakes the agents whose velocity changes.
pub(crate) fn write_velocities(
    world: &mut World,
    velocities: &[(AgentId, [f32; 2])],
) -> Result<()> {
    check_velocities(world, velocities)?;
    let mut crowds: Vec<_> = world.crowds.iter_mut().map(|crowd| crowd.table.columns()).collect();
    for (at, velocity) in velocities
        .iter()
        .filter_map(|&(agent, velocity)| Some((world.slots.find(agent)?, Vec2::from(velocity))))
    {
        let (crowd, row) = at.indices();
        let columns = &mut crowds[crowd];
        columns.orders[row].is_asleep &=
            std::mem::replace(&mut columns.velocities[row], velocity) == velocity;
    }
    Ok(())
}

/// Overwrites positions, all or none. The agents keep their velocities and paths.
pub(crate) fn write_positions(
    world: &mut World,
    map: Option<&Map>,
    places: &[(AgentId, Place)],
) -> Result<()> {
    let views: Vec<_> = world.crowds.iter().map(|crowd| crowd.table.view()).collect();
    let mut moves = Vec::new();
    for &(agent, place) in places {
        let (crowd, row) = world.slots.locate(agent)?.indices();
        let (wanted, old) = (
            place.checked("position").map_err(|error| error.about(agent))?,
            views[crowd].place(row),
        );
        let wanted = if wanted.z.is_nan() { wanted.with_z(old.z) } else { wanted };
        if wanted != old {
            moves.push((
                crowd,
                row,
                slide_to_ground(map, wanted, old).map_err(|error| error.about(agent))?,
            ));
        }
    }
    let mut crowds: Vec<_> = world.crowds.iter_mut().map(|crowd| crowd.table.columns()).collect();
    moves.into_iter().for_each(|(crowd, row, place)| crowds[crowd].shift(row, place));
    places.iter().for_each(|&(agent, _)| world.reindex(agent));
    Ok(())
}

/// Snaps `wanted` to the ground. If it is in a wall, returns the point that a body reaches by
/// sliding toward it from `old`.
fn slide_to_ground(map: Option<&Map>, wanted: Vec3, old: Vec3) -> Result<Vec3> {
    let check = |place: Vec3| check_position(map, "position", Place::xyz(place));
    check(wanted).or_else(|error| {
        let terrain = map.ok_or(error)?.terrain();
        let hit = terrain.raycast(old, wanted).filter(|_| !terrain.has_heights());
        let end = hit.map_or(wanted, |hit| {
            wanted + hit.normal * ((hit.point - wanted).dot(hit.normal) + WALL_MARGIN)
        });
        Ok(check(terrain.slide(old, end - old, WALL_MARGIN)).unwrap_or(old))
    })
}

/// Sets the point that a kinematic body goes to in the next step.
pub(crate) fn drive(
    world: &mut World,
    navigation: Option<&mut Navigation>,
    agent: AgentId,
    place: Place,
) -> Result<()> {
    let map = navigation.as_ref().map(|navigation| &navigation.map);
    let (crowd, place) =
        (world.slots.locate(agent)?.crowd, check_position(map, "position", place)?);
    if world.crowd(crowd)?.config.motion.model != MotionModel::Kinematic {
        return Err(Error::invalid(format!(
            "{agent} cannot be driven, because its crowd's model is not kinematic"
        )));
    }
    change_agent(world, navigation, agent, |columns, row, _| {
        columns.kinematics[row].driven_to = Some(place)
    })
}

pub(crate) fn set_link_progress(world: &mut World, agent: AgentId, progress: f32) -> Result<()> {
    let ((crowd, row), progress) = (
        world.slots.locate(agent)?.indices(),
        crate::core::limits::SHARE.check("progress", progress)?,
    );
    let columns = &mut world.crowds[crowd].table.columns();
    let crossing = columns.crossings.get_mut(row).filter(|own| own.is_hosted);
    let crossing =
        crossing.ok_or_else(|| Error::invalid(format!("{agent} is not on a hosted link")))?;
    crossing.is_hosted = progress < 1.0;
    let place =
        if progress < 1.0 { crossing.from.lerp(crossing.to, progress) } else { crossing.to };
    columns.shift(row, place);
    world.reindex(agent);
    Ok(())
}

pub(crate) fn set_target(
    world: &mut World,
    navigation: Option<&mut Navigation>,
    agent: AgentId,
    target: Option<AgentId>,
) -> Result<()> {
    let crowd = world.slots.locate(agent)?.crowd;
    target.map(|target| world.slots.locate(target)).transpose()?;
    if !world.crowd(crowd)?.config.motion.has_targets {
        return Err(Error::invalid(format!(
            "{agent} has no use for a target, because no behaviour of its crowd steers by an agent"
        )));
    }
    if target == Some(agent) {
        return Err(Error::invalid(format!("{agent} cannot be its own target")));
    }
    change_agent(world, navigation, agent, |columns, row, _| columns.steering[row].target = target)
}

pub(crate) fn set_panic(world: &mut World, crowd: CrowdId, panic: f32) -> Result<()> {
    world.crowd(crowd)?;
    let AvoidanceModel::SocialForce(force) =
        &mut world.crowds[crowd.index()].config.motion.avoidance.model
    else {
        return Err(Error::invalid(format!(
            "crowd {} cannot panic, because its model is not social_force",
            crowd.0
        )));
    };
    force.panic = SHARE.check("panic", panic)?;
    // Panic raises the top speed, which the neighbour lists allow for.
    world.list_term.leeway = 0.0;
    Ok(())
}
