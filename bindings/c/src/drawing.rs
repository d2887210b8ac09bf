//! Debug lines, which any renderer can draw.

use throng::{Line, LineKind, Simulation};

use crate::failure::Result;
use crate::pointers::{Capacity, Out};
use crate::types::agent_of;
use crate::{ThrongAgentId, ThrongResult, ThrongSimulation, ThrongVec3};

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
