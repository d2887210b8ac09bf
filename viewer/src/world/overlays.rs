//! The overlays, and the drawing of those that are about single agents.

use std::collections::BTreeSet;

use egui::Color32;
use glam::Vec3;
use throng::{AgentId, Line, LineKind, Simulation};

use super::fields::Patch;
use super::{Lens, Sketch, World};
use crate::run::Run;

/// The most agents whose paths or cones are drawn, since more would hide one another.
const MAX_AGENTS: usize = 1000;
const PATH: Color32 = Color32::from_rgb(110, 200, 255);
const SIGHT: Color32 = Color32::from_rgb(250, 225, 120);
const CONSTRAINT: Color32 = Color32::from_rgb(255, 110, 110);
const MEMORY: Color32 = Color32::from_rgb(230, 140, 255);
const OBJECT: Color32 = Color32::from_rgb(250, 190, 50);

/// Something that is drawn on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Overlay {
    /// The edges of the map's walls and polygons
    Map,
    /// The way that agents have yet to go
    Paths,
    /// The flow field or potential field that leads the inspected agent
    Flow,
    /// An influence layer
    Influence,
    /// Agents per m²
    Density,
    /// Cones of sight
    Sight,
    /// The bounds that avoidance puts on the inspected agent's velocity
    Constraints,
}

/// All that the overlays depend on.
#[derive(PartialEq)]
pub(super) struct CacheKey {
    revision: u64,
    lens: Lens,
    ceiling: f32,
    overlays: BTreeSet<Overlay>,
    layer: Option<String>,
    selection: Vec<AgentId>,
}

impl World {
    /// Draws the overlays, or returns them from the cache. Fields are drawn within `reach` metres
    /// of `centre`.
    pub(super) fn overlays(&mut self, run: &Run, lens: &Lens, centre: Vec3, reach: f32) -> Sketch {
        let key = CacheKey {
            revision: run.revision,
            lens: *lens,
            ceiling: self.ceiling,
            overlays: self.overlays.clone(),
            layer: self.layer.clone(),
            selection: self.selection.clone(),
        };
        if let Some((_, sketch)) = self.sketch.as_ref().filter(|(known, _)| *known == key) {
            return sketch.clone();
        }
        let (simulation, mut sketch) = (&run.simulation, Sketch::default());
        let is_on = |overlay| self.overlays.contains(&overlay);
        let is_needed = [Overlay::Paths, Overlay::Sight, Overlay::Flow].into_iter().any(is_on);
        let agents = match self.selection.is_empty() && is_needed {
            true => self.figures.within(lens, self.ceiling, lens.rect).collect(),
            false => self.selection.clone(),
        };
        let patch = Patch::new(simulation, centre.with_z(centre.z.min(self.ceiling)), reach);
        if is_on(Overlay::Density) {
            patch.draw_density(&mut sketch, &self.figures, self.ceiling);
        }
        if is_on(Overlay::Influence) {
            patch.draw_influence(&mut sketch, self.layer.as_deref());
        }
        if is_on(Overlay::Flow) {
            patch.draw_flow(&mut sketch, &agents);
        }
        let kinds =
            [(Overlay::Paths, LineKind::Path, PATH), (Overlay::Sight, LineKind::Sight, SIGHT)];
        draw_agents(
            &mut sketch,
            simulation,
            &agents,
            kinds.map(|(overlay, kind, colour)| is_on(overlay).then_some((kind, colour))),
        );
        draw_objects(&mut sketch, simulation);
        match self.inspected() {
            Some(agent) => {
                _ = draw_inspected(&mut sketch, simulation, agent, is_on(Overlay::Constraints))
            }
            None if is_on(Overlay::Constraints) => {
                sketch.captions.push("Constraints: click an agent".to_owned())
            }
            None => {}
        }
        self.sketch.insert((key, sketch)).1.clone()
    }
}

fn ends(line: &Line) -> [Vec3; 2] {
    [line.from, line.to].map(Vec3::from)
}

fn draw_agents(
    sketch: &mut Sketch,
    simulation: &Simulation,
    agents: &[AgentId],
    kinds: [Option<(LineKind, Color32)>; 2],
) {
    if kinds == [None; 2] {
        return;
    }
    let (stride, lines) = (agents.len().div_ceil(MAX_AGENTS).max(1), &mut Vec::new());
    agents.iter().step_by(stride).for_each(|&agent| _ = simulation.draw_agent(agent, lines));
    let strength = if agents.len() > 50 { 0.25 } else { 0.7 };
    for (kind, colour) in kinds.into_iter().flatten() {
        let own = lines.iter().filter(|line| line.kind == kind);
        own.for_each(|line| sketch.line(ends(line), 1.0, colour.gamma_multiply(strength)));
    }
    if stride > 1 {
        sketch
            .captions
            .push(format!("Paths and cones: one agent in {stride}; zoom in or select for all"));
    }
}

fn draw_objects(sketch: &mut Sketch, simulation: &Simulation) {
    for slot in simulation
        .objects()
        .filter_map(|(object, _)| simulation.object(object).ok())
        .flat_map(|object| object.slots)
    {
        let height = slot.height().or_else(|| simulation.map()?.height(slot));
        sketch.ring(glam::Vec2::from(slot.xy()).extend(height.unwrap_or(0.0)), 0.45, 1.5, OBJECT);
    }
}

/// Draws the inspected agent's path, goal and memories, whichever overlays are on.
fn draw_inspected(
    sketch: &mut Sketch,
    simulation: &Simulation,
    agent: AgentId,
    with_constraints: bool,
) -> throng::Result<()> {
    let (state, lines, memory) = (simulation.agent(agent)?, &mut Vec::new(), &mut Vec::new());
    let place = glam::Vec2::from(state.position).extend(state.height);
    simulation.draw_agent(agent, lines)?;
    simulation.read_memory(agent, memory)?;
    for known in memory {
        let there = glam::Vec2::from(known.position).extend(state.height);
        sketch.line(
            [place, there],
            1.0,
            MEMORY.gamma_multiply(if known.is_visible { 0.8 } else { 0.3 }),
        );
        sketch.ring(there, 0.6, 1.0, MEMORY);
    }
    if let Some(last) = lines.iter().rfind(|line| line.kind == LineKind::Path) {
        sketch.ring(last.to.into(), 0.4, 2.0, PATH);
    }
    if with_constraints {
        simulation.draw_constraints(agent, lines)?;
        sketch.captions.push(
            "Constraints: the white velocity should end on no hatched side of a red line"
                .to_owned(),
        );
    }
    for line in lines {
        let [from, to] = ends(line);
        match line.kind {
            LineKind::Path => sketch.line([from, to], 2.5, PATH),
            LineKind::Velocity if with_constraints => sketch.line([from, to], 2.5, Color32::WHITE),
            LineKind::Constraint => {
                sketch.line([from, to], 1.5, CONSTRAINT);
                let tick = (to - from).cross(Vec3::Z) / 40.0;
                let starts = (0..=20_u8).map(|step| from.lerp(to, f32::from(step) / 20.0));
                starts.for_each(|start| {
                    sketch.line([start, start + tick], 1.0, CONSTRAINT.gamma_multiply(0.6))
                });
            }
            _ => {}
        }
    }
    Ok(())
}
