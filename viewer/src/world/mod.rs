//! The view of the world: what is drawn in it, and what the pointer does there.

mod crowd;
mod eye;
mod fields;
mod overlays;
mod renderer;
mod scenery;
mod shapes;
mod tools;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use crowd::{Colouring, Figures, crowd_colour, status_colour};
use egui::{Align2, Color32, FontId, Sense, WidgetInfo, WidgetType};
pub(crate) use eye::{Eye, Lens};
use glam::Vec3;
pub use overlays::Overlay;
use renderer::Picture;
pub use renderer::Renderer;
use scenery::Scenery;
pub(crate) use shapes::Sketch;
use throng::{AgentId, FixedStep, Simulation, Viewpoint};
pub(crate) use tools::{Tool, obstacle_on};

use crate::run::Run;

const SKY: Color32 = Color32::from_rgb(15, 17, 22);

/// The metres above a storey at which it is cut open.
pub(crate) const STOREY_CUT: f32 = 1.9;

pub(crate) struct World {
    pub(crate) eye: Eye,
    pub(crate) tool: Tool,
    pub(crate) colouring: Colouring,
    pub(crate) overlays: BTreeSet<Overlay>,
    /// The influence layer to show.
    pub(crate) layer: Option<String>,
    /// The height above which nothing is drawn or picked, to see the floors below.
    pub(crate) ceiling: f32,
    /// Whether the eye moves with the inspected agent.
    pub(crate) follows: bool,
    /// The selected agents, of which the first is inspected.
    pub(crate) selection: Vec<AgentId>,
    pub(crate) figures: Figures,
    /// The view and projection of the last frame.
    pub(crate) lens: Option<Lens>,
    pub(crate) renderer: Option<Arc<Renderer>>,
    scenery: Scenery,
    /// The cached overlays, with the inputs that they were drawn from.
    sketch: Option<(overlays::CacheKey, Sketch)>,
}

/// What a player adds to the view.
pub(crate) struct PlayerView {
    pub(crate) viewpoint: Viewpoint,
    pub(crate) agent: AgentId,
    pub(crate) feet: Vec3,
    pub(crate) marks: Sketch,
}

impl World {
    pub(crate) fn new(simulation: &Simulation) -> Self {
        let mut world = Self {
            eye: Eye::default(),
            tool: Tool::Select,
            colouring: Colouring::Crowd,
            overlays: BTreeSet::new(),
            layer: None,
            ceiling: f32::MAX,
            follows: false,
            selection: Vec::new(),
            figures: Figures::default(),
            lens: None,
            renderer: None,
            scenery: Scenery::default(),
            sketch: None,
        };
        world.start_anew(simulation);
        world.figures.read(simulation, &FixedStep::default());
        world.colouring = world.figures.default_colouring();
        world.eye.is_3d = simulation.map().is_some_and(|map| map.heights().is_some());
        world.fit(simulation);
        world
    }

    /// Switches to a new simulation, and keeps the user's settings.
    pub(crate) fn start_anew(&mut self, simulation: &Simulation) {
        (self.scenery, self.sketch) = (Scenery::of(simulation), None);
        let is_known = |name: &String| simulation.influence_layers().any(|known| known == name);
        self.layer = self
            .layer
            .take()
            .filter(is_known)
            .or(simulation.influence_layers().next().map(Into::into));
    }

    /// The heights of a level's storeys, from the lowest.
    pub(crate) fn storeys(&self) -> &[f32] {
        &self.scenery.storeys
    }

    /// Shows the storey at a `height`, as if all above it were lifted off.
    pub(crate) fn show_storey(&mut self, height: f32) {
        (self.ceiling, self.eye.focus.z) = (height + STOREY_CUT, height);
    }

    pub(crate) fn inspected(&self) -> Option<AgentId> {
        self.selection.first().copied()
    }

    /// Looks at the whole map, or on open ground at all agents.
    pub(crate) fn fit(&mut self, simulation: &Simulation) {
        let corners = simulation.map().map(|map| {
            let (bounds, heights) = (map.bounds(), map.heights().unwrap_or_default());
            [0, 1].map(|end| Vec3::new(bounds[end][0], bounds[end][1], heights[end]))
        });
        self.follows = false;
        self.eye.fit(corners.unwrap_or_else(|| self.figures.bounds()));
    }

    /// Fills `ui` with the world. With a `player` it is seen through the player's camera, and the
    /// tools are off.
    pub(crate) fn ui(
        &mut self,
        ui: &mut egui::Ui,
        run: &mut Run,
        fixed: &FixedStep,
        player: Option<PlayerView>,
    ) -> egui::Response {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "The world"));
        self.figures.read(&run.simulation, fixed);
        self.scenery.follow(run);
        let lens = match &player {
            Some(player) => {
                self.figures.put(player.agent, player.feet);
                Lens::of(response.rect, &player.viewpoint)
            }
            None => {
                self.follows &= !self.eye.steer(&response, ui);
                let followed = self.inspected().filter(|_| self.follows);
                self.eye.focus = followed
                    .and_then(|agent| self.figures.place_of(agent))
                    .unwrap_or(self.eye.focus);
                self.eye.lens(response.rect)
            }
        };
        painter.rect_filled(response.rect, 0.0, SKY);
        let is_playing = player.is_some();
        let (picture, captions) = self.picture(run, lens, player);
        self.renderer
            .iter()
            .for_each(|renderer| _ = painter.add(renderer.callback(picture.clone())));
        for (caption, line) in captions.iter().zip(0_u8..) {
            let at = response.rect.left_top() + egui::vec2(10.0, 10.0 + 22.0 * f32::from(line));
            label(&painter, at, Align2::LEFT_TOP, caption);
        }
        if !is_playing {
            self.use_tool(&response, &painter, run, &lens);
            self.eye.draw_scale(&painter, response.rect);
        }
        self.lens = Some(lens);
        response
    }

    /// Everything to draw in this frame, and the overlays' captions.
    fn picture(
        &mut self,
        run: &Run,
        lens: Lens,
        player: Option<PlayerView>,
    ) -> (Picture, Vec<String>) {
        let centre = player.as_ref().map_or(self.eye.focus, |player| player.feet);
        let reach = if player.is_some() { 30.0 } else { self.eye.reach(lens.rect) };
        let overlays = self.overlays(run, &lens, centre, reach);
        let captions = overlays.captions.clone();
        let own = player.as_ref().map(|player| player.agent);
        let is_flat = run.simulation.map().is_none_or(|map| map.heights().is_none());
        let picture = Picture {
            lens,
            ceiling: self.ceiling,
            wall_scale: if is_flat && !lens.is_3d { 0.01 } else { 1.0 },
            scenery: self.scenery.sketches(
                &run.simulation,
                centre,
                self.overlays.contains(&Overlay::Map),
            ),
            figures: self
                .figures
                .to_draw(&run.simulation, self.colouring, &self.selection, own, &lens)
                .into(),
            overlays: [overlays].into_iter().chain(player.map(|player| player.marks)).collect(),
        };
        (picture, captions)
    }
}

/// Draws a line of text that can be read on any background.
pub(crate) fn label(painter: &egui::Painter, at: egui::Pos2, anchor: Align2, text: &str) {
    let width = (painter.clip_rect().width() - 30.0).max(50.0);
    let text =
        painter.layout(text.to_owned(), FontId::proportional(13.0), Color32::from_gray(225), width);
    let rect = anchor.anchor_size(at, text.size());
    painter.rect_filled(rect.expand2(egui::vec2(5.0, 2.0)), 3.0, Color32::from_black_alpha(190));
    painter.galley(rect.min, text, Color32::WHITE);
}
