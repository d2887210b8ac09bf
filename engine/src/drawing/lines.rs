//! Debug lines for any renderer: walls, paths, cones of sight and avoidance constraints.

use std::hash::Hash;

use throng_systems::math::{Vec2, Vec3, direction};
use throng_systems::motion::reference::{self, Disc};
use throng_systems::nav::PostProcess;

use crate::motion::FieldQuery;
use crate::{AgentId, Place, Result, Simulation};

/// The number of lines in a whole circle.
const LINES_PER_CIRCLE: f32 = 24.0;

/// What a line shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LineKind {
    /// The rim of the walkable ground or of an obstacle, or an edge of an airspace's box.
    Wall,
    /// An edge between two polygons of a mesh.
    Mesh,
    /// A link of the map.
    Link,
    /// The outline of an agent.
    Body,
    /// From an agent to where it will be in a second.
    Velocity,
    /// A leg of the way that an agent has yet to go.
    Path,
    /// The outline of a cone of sight, which walls may cut short.
    Sight,
    /// A bound on an agent's [`Self::Velocity`], whose tip should be to the line's left.
    Constraint,
}

/// A line in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// Where it starts.
    pub from: [f32; 3],
    /// Where it ends.
    pub to: [f32; 3],
    /// What the line shows.
    pub kind: LineKind,
}

/// Appends the lines from each point to the next.
fn polyline(lines: &mut Vec<Line>, kind: LineKind, points: impl IntoIterator<Item = Vec3>) {
    let mut last = None;
    lines.extend(
        points
            .into_iter()
            .filter_map(|to| Some(Line { from: last.replace(to)?.into(), to: to.into(), kind })),
    );
}

/// The points of an arc, counter-clockwise from `half_angle` radians to the right of `facing`.
fn arc(centre: Vec3, radius: f32, facing: Vec2, half_angle: f32) -> impl Iterator<Item = Vec3> {
    let steps = (LINES_PER_CIRCLE * half_angle / std::f32::consts::PI).ceil().max(1.0);
    (0..=steps as u32).map(move |step| {
        centre
            + (facing.rotate(direction(half_angle * (2.0 * step as f32 / steps - 1.0))) * radius)
                .extend(0.0)
    })
}

impl Simulation {
    /// Appends the map's walls, obstacles, polygons and links.
    pub fn draw_map(&self, lines: &mut Vec<Line>) {
        let Some(terrain) = self.state.terrain() else { return };
        terrain.visit_edges(|ends, is_wall| {
            polyline(lines, if is_wall { LineKind::Wall } else { LineKind::Mesh }, ends)
        });
        terrain
            .links()
            .iter()
            .filter(|link| !link.is_removed)
            .for_each(|link| polyline(lines, LineKind::Link, [link.from, link.to]));
    }

    /// Appends an agent's body, velocity, path and cone of sight.
    pub fn draw_agent(&self, agent: AgentId, lines: &mut Vec<Line>) -> Result<()> {
        let (crowd, row) = self.state.world.locate(agent)?;
        let view = crowd.table.view();
        let (place, facing) = (view.place(row), view.facings[row]);
        polyline(
            lines,
            LineKind::Body,
            arc(place, view.bodies[row].radius, facing, std::f32::consts::PI),
        );
        polyline(lines, LineKind::Velocity, [place, place + view.velocity(row)]);
        if view.orders[row].is_travelling() {
            let route = self
                .state
                .navigation
                .as_ref()
                .map(|navigation| view.routes[row].remaining(&navigation.waypoints));
            let aim = view.aim(row);
            let mut points: Vec<_> = [place]
                .into_iter()
                .chain(route.into_iter().flatten().map(|waypoint| waypoint.point))
                .collect();
            points.push(if aim.z.is_nan() { aim.with_z(place.z) } else { aim });
            points.dedup();
            polyline(lines, LineKind::Path, points);
        }
        if let Some(sight) = view.sight(row, &crowd.config) {
            let apex = (sight.cone_cosine > -1.0).then_some(place);
            let rim = arc(place, sight.range, facing, libm::acosf(sight.cone_cosine.max(-1.0)));
            polyline(lines, LineKind::Sight, apex.into_iter().chain(rim).chain(apex));
        }
        Ok(())
    }

    /// The unit direction in which an agent's field would lead it from `place`. The field is its
    /// crowd's potential field, or else the flow field for its goal. `None` if the agent has no
    /// field, or the field has no direction there.
    pub fn flow(&self, agent: AgentId, place: impl Into<Place>) -> Result<Option<[f32; 2]>> {
        let (crowd, row) = self.state.world.locate(agent)?;
        let place = place.into().checked("place")?;
        let (view, state) = (crowd.table.view(), &*self.state);
        let navigation = state.navigation.as_ref().filter(|_| view.orders[row].is_travelling());
        Ok(navigation.and_then(|navigation| {
            let (terrain, aim) = (navigation.map.terrain(), view.aim(row));
            let place = terrain.snap_to_ground(place)?;
            let downhill = crowd.config.potentials.and_then(|index| {
                let query = FieldQuery { position: place, ..FieldQuery::of(&view, row, terrain) };
                let potentials = &state.motion.potentials[index].1;
                let ahead = potentials.downhill(&crowd.config, &state.zones, terrain, query)?;
                (ahead - place).truncate().try_normalize()
            });
            let profile = view.routes[row].context.profile;
            let post_process = PostProcess::Walkable { corner_spread: 0.0, lane: 0.0 };
            let query = navigation.profiles[usize::from(profile)].query(
                place,
                aim,
                view.bodies[row].radius,
                post_process,
            );
            let shared = || navigation.flow_fields.cache.direction(terrain, &query, profile);
            downhill.or_else(shared).map(Into::into)
        }))
    }

    /// Appends the bounds that ORCA puts on an agent's next velocity, for its nearest neighbours and the walls of a flat
    /// map. Right of way and other models may relax them. It looks at all agents, so draw it for a few.
    pub fn draw_constraints(&self, agent: AgentId, lines: &mut Vec<Line>) -> Result<()> {
        let (at, state) = (self.state.world.slots.locate(agent)?, &*self.state);
        let (crowd, row) = at.indices();
        let view = state.world.crowds[crowd].table.view();
        let (place, top_speed, mut bodies) =
            (view.place(row), view.bodies[row].max_speed, Vec::new());
        let layers = view.layers(row, &state.world.crowds[crowd].config);
        for crowd in &state.world.crowds {
            let view = crowd.table.view();
            let is_avoided = |row| view.layers(row, &crowd.config).collides_with(layers);
            let is_level = |row: usize| {
                state
                    .terrain()
                    .is_none_or(|terrain| terrain.is_same_floor(place.z, view.place(row).z))
            };
            bodies.extend(
                (0..view.ids.len())
                    .filter(|&row| view.ids[row] == agent || is_avoided(row) && is_level(row))
                    .map(|row| Disc {
                        position: view.positions[row],
                        velocity: view.velocities[row],
                        radius: view.bodies[row].radius,
                        gives_way: view.bodies[row].max_speed > 0.0,
                        id: view.ids[row].slot,
                    }),
            );
        }
        let walls = state.terrain().and_then(|terrain| terrain.walls());
        for own in bodies.iter().filter(|body| body.id == agent.slot && top_speed > 0.0) {
            for bound in
                reference::constraints(&state.motion.avoidance, &bodies, walls, own, top_speed)
                    .concat()
            {
                let ends =
                    [2.0, -2.0].map(|along| place + bound.point(along * top_speed).extend(0.0));
                polyline(lines, LineKind::Constraint, ends);
            }
        }
        Ok(())
    }
}
