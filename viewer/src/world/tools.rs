//! What the pointer does in the world: selecting, ordering, and placing obstacles.

use egui::{Align2, Color32, Painter, PointerButton, Pos2, Rect, Response, Shape, StrokeKind};
use glam::{Vec2, Vec3};
use throng::{Obstacle, Outline, Place, Simulation};

use super::{Lens, World};
use crate::run::{Level, Run};

/// An obstacle's least thickness in metres, so that a straight drag gives a wall.
const MIN_THICKNESS: f32 = 0.3;
/// Metres that an obstacle reaches above its floor.
const HEIGHT: f32 = 1.8;
/// Metres that an obstacle reaches below its floor, in case the floor slopes.
const DEPTH: f32 = 0.5;
const BOX: Color32 = Color32::from_rgb(110, 200, 255);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Select,
    Obstacle,
}

/// The ends of a drag with the main button, and whether it has just ended.
fn drag(response: &Response) -> Option<([Pos2; 2], bool)> {
    let (context, is_over) = (&response.ctx, response.drag_stopped_by(PointerButton::Primary));
    // egui forgets a drag's start by the frame in which the drag ends.
    if let Some(start) = context.input(|input| input.pointer.press_origin()) {
        context.data_mut(|data| data.insert_temp(response.id, start));
    }
    let ends = [context.data(|data| data.get_temp(response.id))?, response.interact_pointer_pos()?];
    (is_over || response.dragged_by(PointerButton::Primary)).then_some((ends, is_over))
}

impl World {
    pub(super) fn use_tool(
        &mut self,
        response: &Response,
        painter: &Painter,
        run: &mut Run,
        lens: &Lens,
    ) {
        let hint = match self.tool {
            Tool::Select if self.selection.is_empty() => "Click an agent, or drag a box",
            Tool::Select => "Right-click to send the selection there",
            Tool::Obstacle => {
                "Drag to place an obstacle. Click one to remove it, or right-click to open and close it"
            }
        };
        match self.tool {
            Tool::Select => self.select(response, painter, run, lens),
            Tool::Obstacle => self.build(response, painter, run, lens),
        }
        let moving =
            if lens.is_3d { "Right-drag turns, with Shift pans" } else { "Right-drag pans" };
        let at = response.rect.left_bottom() + egui::vec2(10.0, -8.0);
        super::label(
            painter,
            at,
            Align2::LEFT_BOTTOM,
            &format!("{hint}. {moving}; the wheel zooms."),
        );
    }

    /// The ground at a point of the window; in the air, the point at the inspected agent's height.
    fn ground_at(&self, simulation: &Simulation, lens: &Lens, at: Pos2) -> Option<Vec3> {
        match simulation.map().filter(|map| map.heights().is_some()) {
            Some(map) if map.is_airspace() => {
                let own = self.inspected().and_then(|agent| self.figures.place_of(agent));
                lens.at_height(at, own.unwrap_or(self.eye.focus).z)
            }
            Some(_) => self.scenery.floor_along(lens.ray(at), self.ceiling),
            None => lens.at_height(at, 0.0),
        }
    }

    fn select(&mut self, response: &Response, painter: &Painter, run: &mut Run, lens: &Lens) {
        let pointer = response.interact_pointer_pos();
        let picked: Option<Vec<_>> = match (drag(response), pointer) {
            (Some(([from, to], is_over)), _) => {
                let rect = Rect::from_two_pos(from, to);
                painter.rect(rect, 0.0, BOX.gamma_multiply(0.12), (1.0, BOX), StrokeKind::Middle);
                is_over.then(|| self.figures.within(lens, self.ceiling, rect).collect())
            }
            (_, Some(at)) if response.clicked() => {
                Some(self.figures.at(lens, self.ceiling, at).into_iter().collect())
            }
            _ => None,
        };
        if let Some(picked) = picked {
            if !response.ctx.input(|input| input.modifiers.shift) {
                self.selection.clear();
            }
            let known: std::collections::HashSet<_> = self.selection.iter().copied().collect();
            self.selection.extend(picked.into_iter().filter(|agent| !known.contains(agent)));
        }
        if let Some(at) =
            pointer.filter(|_| response.secondary_clicked() && !self.selection.is_empty())
        {
            let Some(goal) = self.ground_at(&run.simulation, lens, at).map(Place::xyz) else {
                return run.log(Level::Warning, "there is no ground there".to_owned());
            };
            let agents = self.selection.clone();
            run.act(move |simulation| {
                simulation.move_to_batch(agents.iter().map(|&agent| (agent, goal)))
            });
            let crowd = self
                .inspected()
                .and_then(|agent| run.simulation.agent(agent).ok())
                .map(|state| state.crowd);
            if crowd.is_some_and(|crowd| matches!(run.simulation.behaviour(crowd), Ok(Some(_)))) {
                run.log(
                    Level::Note,
                    "these agents have a tree, whose next order will replace yours".to_owned(),
                );
            }
        }
    }

    fn build(&mut self, response: &Response, painter: &Painter, run: &mut Run, lens: &Lens) {
        if let Some(([from, to], is_over)) = drag(response) {
            let start = self.ground_at(&run.simulation, lens, from);
            let Some((start, end)) =
                start.and_then(|start| Some((start, lens.at_height(to, start.z)?)))
            else {
                return;
            };
            let (middle, half) = (
                start.midpoint(end).truncate(),
                (end - start).truncate().abs().max(Vec2::splat(MIN_THICKNESS)) / 2.0,
            );
            let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
                .map(|side| middle + half * Vec2::from(side));
            let shown =
                corners.iter().filter_map(|corner| Some(lens.project(corner.extend(start.z))?.0));
            painter.add(Shape::convex_polygon(
                shown.collect(),
                BOX.gamma_multiply(0.25),
                (1.0, BOX),
            ));
            if is_over {
                let obstacle = obstacle_on(&run.simulation, corners, start.z, HEIGHT);
                run.act(move |simulation| simulation.add_obstacle(obstacle.clone()));
            }
        } else if let Some(obstacle) =
            response.interact_pointer_pos().and_then(|at| self.scenery.obstacle_along(lens.ray(at)))
        {
            if response.clicked() {
                run.act(move |simulation| simulation.remove_obstacle(obstacle));
            } else if response.secondary_clicked() {
                run.act(move |simulation| {
                    simulation.set_open(obstacle, !simulation.is_open(obstacle)?)
                });
            }
        }
    }
}

/// An obstacle that is `height` metres high. On a level it blocks only the `floor` at that height,
/// and in the air it has no top.
pub(crate) fn obstacle_on(
    simulation: &Simulation,
    corners: [Vec2; 4],
    floor: f32,
    height: f32,
) -> Obstacle {
    let (outline, flies) =
        (Outline::polygon(corners), simulation.map().is_some_and(|map| map.is_airspace()));
    Obstacle::new(if flies { outline } else { outline.heights(floor - DEPTH, floor + height) })
}
