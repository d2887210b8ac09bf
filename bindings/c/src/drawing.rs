//! Debug lines and faces, which any renderer can draw.

use bytemuck::CheckedBitPattern;
use throng::{Face, FaceKind, Line, LineKind, Simulation};

use crate::failure::Result;
use crate::pointers::{Capacity, Out};
use crate::types::{agent_of, enum_from_u32, obstacle_id};
use crate::{ThrongAgentId, ThrongObstacleId, ThrongResult, ThrongSimulation, ThrongVec3};

/// What a line shows.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum ThrongLineKind {
    /// None of the below.
    Other = 0,
    /// The rim of the walkable ground or of an obstacle.
    Wall = 1,
    /// An edge between two polygons of a mesh.
    Mesh = 2,
    /// A link of the map.
    Link = 3,
    /// The outline of an agent.
    Body = 4,
    /// From an agent to where it will be in a second.
    Velocity = 5,
    /// A segment of the rest of an agent's path.
    Path = 6,
    /// The outline of a cone of sight.
    Sight = 7,
    /// A bound on an agent's velocity, whose tip should be to the line's left.
    Constraint = 8,
}

/// A line in the world.
#[repr(C)]
pub struct ThrongLine {
    /// The struct's `sizeof`.
    pub size: u32,
    /// What the line shows.
    pub kind: ThrongLineKind,
    /// The start of the line.
    pub from: ThrongVec3,
    /// The end of the line.
    pub to: ThrongVec3,
}

impl ThrongLine {
    fn of(line: &Line) -> Self {
        let kind = match line.kind {
            LineKind::Wall => ThrongLineKind::Wall,
            LineKind::Mesh => ThrongLineKind::Mesh,
            LineKind::Link => ThrongLineKind::Link,
            LineKind::Body => ThrongLineKind::Body,
            LineKind::Velocity => ThrongLineKind::Velocity,
            LineKind::Path => ThrongLineKind::Path,
            LineKind::Sight => ThrongLineKind::Sight,
            LineKind::Constraint => ThrongLineKind::Constraint,
            _ => ThrongLineKind::Other,
        };
        Self { size: 0, kind, from: line.from.into(), to: line.to.into() }
    }
}

fn read_lines(
    simulation: Out<ThrongSimulation>,
    mut lines: Out<ThrongLine>,
    capacity: Capacity,
    draw: impl FnOnce(&Simulation, &mut Vec<Line>) -> Result,
) -> ThrongResult {
    simulation.with(|simulation| {
        let mut drawn = Vec::new();
        draw(simulation, &mut drawn)?;
        lines.fill_tagged("lines", capacity, drawn.iter().map(ThrongLine::of))
    })
}

/// Reads the lines of the map's walls, obstacles, polygons and links.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_map_lines(
    simulation: Out<ThrongSimulation>,
    lines: Out<ThrongLine>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    read_lines(simulation, lines, Capacity(capacity, count), |simulation, drawn| {
        simulation.draw_map(drawn);
        Ok(())
    })
}

/// Reads the lines of an agent's body, velocity, path and cone of sight.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_agent_lines(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    lines: Out<ThrongLine>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    read_lines(simulation, lines, Capacity(capacity, count), |simulation, drawn| {
        Ok(simulation.draw_agent(agent_of(agent)?, drawn)?)
    })
}

/// Reads the bounds that ORCA puts on an agent's next velocity. It looks at all agents, so call it for a few.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_constraint_lines(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    lines: Out<ThrongLine>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    read_lines(simulation, lines, Capacity(capacity, count), |simulation, drawn| {
        Ok(simulation.draw_constraints(agent_of(agent)?, drawn)?)
    })
}

/// A set of faces to draw.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum ThrongFaceSet {
    /// The map without its obstacles, which changes only with the report's `map_version`.
    Ground = 0,
    /// The triangles that a level was baked from, which change as seldom.
    Level = 1,
    /// The exits and the obstacles.
    Features = 2,
}

/// What a face shows.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum ThrongFaceKind {
    /// None of the below.
    Other = 0,
    /// Walkable ground, with its `cost`.
    Ground = 1,
    /// A grid's wall, something solid in an airspace, or a triangle of a level.
    Wall = 2,
    /// The `obstacle`, be it open or closed.
    Obstacle = 3,
    /// The `exit`.
    Exit = 4,
}

/// A triangle in the world. Its kind says which of the last fields is set.
#[repr(C)]
pub struct ThrongFace {
    /// The struct's `sizeof`.
    pub size: u32,
    /// What the face shows.
    pub kind: ThrongFaceKind,
    /// The obstacle's id.
    pub obstacle: ThrongObstacleId,
    /// The corners, counter-clockwise as seen from above or from outside.
    pub corners: [ThrongVec3; 3],
    /// The ground's cost per metre.
    pub cost: f32,
    /// The exit's number.
    pub exit: u32,
    /// Always 0.
    pub reserved: u32,
}

impl ThrongFace {
    fn of(face: &Face) -> Self {
        let corners = face.corners.map(Into::into);
        let plain =
            |kind| Self { size: 0, kind, obstacle: 0, corners, cost: 0.0, exit: 0, reserved: 0 };
        match face.kind {
            FaceKind::Ground { cost, .. } => Self { cost, ..plain(ThrongFaceKind::Ground) },
            FaceKind::Wall => plain(ThrongFaceKind::Wall),
            FaceKind::Obstacle(id) => {
                Self { obstacle: obstacle_id(id), ..plain(ThrongFaceKind::Obstacle) }
            }
            FaceKind::Exit(id) => Self { exit: id.index() as u32, ..plain(ThrongFaceKind::Exit) },
            _ => plain(ThrongFaceKind::Other),
        }
    }
}

/// Reads the faces that `set`, a `ThrongFaceSet`, asks for.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_faces(
    simulation: Out<ThrongSimulation>,
    set: u32,
    mut faces: Out<ThrongFace>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let mut drawn = Vec::new();
        match enum_from_u32("set", set)? {
            ThrongFaceSet::Ground => simulation.draw_ground(&mut drawn),
            ThrongFaceSet::Level => simulation.draw_level(&mut drawn),
            ThrongFaceSet::Features => simulation.draw_features(&mut drawn),
        }
        faces.fill_tagged("faces", Capacity(capacity, count), drawn.iter().map(ThrongFace::of))
    })
}
