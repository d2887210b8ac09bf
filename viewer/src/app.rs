//! The window's layout, and one frame from start to end.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use egui::{CentralPanel, Key, Panel, Pos2, ScrollArea};
use glam::Vec2;
use throng::{AgentId, Simulation};

use crate::editing::Tabs;
use crate::panels;
use crate::playing::{Player, release_others};
use crate::run::{Clock, Observer, Request, Run};
use crate::world::{Overlay, Renderer, World};

/// Seconds between two checks for changed files.
const POLL_SECONDS: f64 = 0.25;

/// The whole window.
pub struct Viewer {
    run: Run,
    clock: Clock,
    world: World,
    observers: StepObservers,
    /// The run's count of starts when the world view and the player were made.
    start: u64,
    /// When the files were last checked, in the window's seconds.
    last_poll: f64,
    /// What the pointer did to the world in the last frame.
    pointer: Option<egui::Response>,
}

/// The editors and the player, which are called before and after each step.
#[derive(Default)]
struct StepObservers {
    tabs: Tabs,
    player: Option<Player>,
    /// The agent whose tree is being traced.
    watched: Option<AgentId>,
}

impl Observer for StepObservers {
    fn before_step(&mut self, simulation: &mut Simulation) {
        self.tabs.editors().for_each(|editor| editor.before_step(simulation, self.watched));
    }

    fn after_step(&mut self, simulation: &mut Simulation) -> Option<String> {
        self.player.iter_mut().for_each(|player| player.after_step(simulation));
        let own = self.watched.and_then(|agent| self.tabs.outline.after_step(simulation, agent));
        self.tabs
            .editors()
            .fold(own, |hit, editor| editor.after_step(simulation, self.watched).or(hit))
    }
}

impl Viewer {
    /// Starts a scene, which then runs with the frames.
    pub fn open(request: Request) -> Result<Self> {
        let run = Run::open(request)?;
        let (world, clock, observers) =
            (World::new(&run.simulation), Clock::default(), StepObservers::default());
        Ok(Self { start: run.starts, run, clock, world, observers, last_poll: 0.0, pointer: None })
    }

    /// Sets the renderer. Without one everything works, but the world stays blank.
    pub fn draw_with(&mut self, renderer: Renderer) {
        self.world.renderer = Some(Arc::new(renderer));
    }

    /// The simulation that is being shown.
    pub fn simulation(&self) -> &Simulation {
        &self.run.simulation
    }

    /// Where a point of the world was in the window in the last frame.
    pub fn on_screen(&self, point: [f32; 3]) -> Option<Pos2> {
        Some(self.world.lens?.project(point.into())?.0)
    }

    /// Turns an overlay on.
    pub fn show(&mut self, overlay: Overlay) {
        self.world.overlays.insert(overlay);
    }

    /// Changes to the 3D view.
    pub fn look_in_depth(&mut self) {
        self.world.eye.is_3d = true;
    }

    /// Opens a file in its editor.
    pub fn edit(&mut self, file: &Path) -> Result<()> {
        self.observers.tabs.open_file(file)
    }

    /// Inspects the agent with that index, and looks at it.
    pub fn select(&mut self, number: usize) -> Result<()> {
        let mut agents = Vec::new();
        self.simulation().read_ids(&mut agents);
        let agent = agents.into_iter().find(|agent| agent.index() == number);
        let agent = agent.with_context(|| format!("there is no agent {number}"))?;
        let state = self.simulation().agent(agent)?;
        self.world.eye.look_closely(Vec2::from(state.position).extend(state.height));
        self.world.selection = vec![agent];
        self.sync_with_run();
        Ok(())
    }

    /// Has the user play a character.
    pub fn take_control(&mut self) -> Result<()> {
        self.observers.player =
            Some(Player::join(&mut self.run, self.world.inspected(), self.world.eye.focus)?);
        self.observers.tabs.show_world();
        self.clock.speed = 1.0;
        self.clock.set_running(true);
        Ok(())
    }

    /// Takes so many steps at once, and pauses.
    pub fn take_steps(&mut self, steps: u64) -> Result<()> {
        self.clock.set_running(false);
        for _ in 0..steps {
            let tick = self.simulation().tick();
            self.clock.step(&mut self.run, &mut self.observers);
            if let Some(failure) =
                self.clock.reason.as_ref().filter(|_| self.simulation().tick() == tick)
            {
                bail!("{failure}");
            }
        }
        Ok(())
    }

    /// Updates the window after a restart, after agents have left, and when the user inspects
    /// another agent.
    fn sync_with_run(&mut self) {
        if std::mem::replace(&mut self.start, self.run.starts) != self.run.starts {
            self.world.start_anew(&self.run.simulation);
            self.clock.set_running(self.clock.is_running());
            self.observers.watched = None;
            if self.observers.player.take().is_some() {
                let joined = Player::join(&mut self.run, None, self.world.eye.focus);
                self.observers.player = self.run.ok_or_log(joined);
            }
        }
        let simulation = &mut self.run.simulation;
        self.observers.player.take_if(|player| player.is_before_spawn(simulation));
        self.world.selection.retain(|&agent| simulation.contains(agent));
        let (last, next) = (self.observers.watched, self.world.inspected());
        if let Some(last) = last.filter(|_| last != next) {
            _ = simulation.watch(last, false);
        }
        // Watching fails for an agent without a tree, which has nothing to trace.
        self.observers.watched = next.inspect(|&agent| _ = simulation.watch(agent, true));
    }

    /// Runs and draws one frame.
    pub fn ui(&mut self, ui: &mut egui::Ui) {
        if ui.cumulative_frame_nr() == 0 {
            set_style(ui);
        }
        let (now, seconds) = ui.input(|input| (input.time, input.stable_dt));
        if now >= self.last_poll + POLL_SECONDS {
            self.last_poll = now;
            self.run.follow_files();
            self.observers.tabs.follow_files(&mut self.run);
        }
        self.sync_with_run();
        if let Some(player) = &mut self.observers.player {
            let world = self.pointer.as_ref().filter(|_| !self.observers.tabs.is_editing());
            player.control(ui, world, &mut self.run, seconds, self.clock.is_running());
        }
        // Not while rewound and paused, because a change there would discard the later steps.
        if self.clock.is_running()
            || self.clock.position(&self.run) == self.run.history.newest() && !self.clock.is_busy()
        {
            release_others(&mut self.run, self.observers.player.as_ref());
        }
        self.clock.advance(&mut self.run, seconds, &mut self.observers);

        Panel::top("bars").show(ui, |ui| self.bars(ui));
        self.sync_with_run();
        if self.observers.tabs.is_editing() {
            self.editing_layout(ui, seconds);
        } else {
            self.watching_layout(ui, seconds);
        }
        self.observers.tabs.ask(ui, &mut self.run);
        let is_busy = self.clock.is_busy() || self.observers.player.is_some();
        ui.request_repaint_after(Duration::from_secs_f64(if is_busy { 0.0 } else { POLL_SECONDS }));
    }

    fn bars(&mut self, ui: &mut egui::Ui) {
        let (is_playing, is_typing) =
            (self.observers.player.is_some(), ui.egui_wants_keyboard_input());
        let is_escaping = !is_typing
            && !self.observers.tabs.is_editing()
            && ui.input(|input| input.key_pressed(Key::Escape));
        ui.add_space(3.0);
        ui.horizontal(|ui| {
            panels::transport(
                ui,
                &mut self.run,
                &mut self.clock,
                &mut self.observers,
                !is_playing && !is_typing,
            );
        });
        ui.horizontal_wrapped(|ui| {
            self.observers.tabs.row(ui, &mut self.run);
            let has_ground = self.simulation().map().is_none_or(|map| !map.is_airspace());
            let button = ui.add_enabled(
                has_ground,
                egui::Button::selectable(is_playing, "Play a character").frame_when_inactive(true),
            );
            let is_clicked = button.on_disabled_hover_text("A character needs ground").clicked();
            if let Some(player) = self.observers.player.take_if(|_| is_clicked || is_escaping) {
                self.world.eye.look_closely(
                    self.world.figures.place_of(player.agent).unwrap_or(self.world.eye.focus),
                );
            } else if is_clicked {
                let taken = self.take_control();
                self.run.ok_or_log(taken);
            } else if is_escaping {
                self.world.selection.clear();
            }
            panels::pause(ui, &self.clock);
        });
        panels::faults(ui, &self.run);
        ui.add_space(1.0);
    }

    fn watching_layout(&mut self, ui: &mut egui::Ui, seconds: f32) {
        Panel::right("inspector").default_size(330.0).min_size(240.0).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.inspector(ui));
        });
        Panel::bottom("reports").resizable(true).default_size(150.0).min_size(140.0).show(
            ui,
            |ui| {
                let width = 0.36 * ui.available_width();
                Panel::right("messages")
                    .default_size(width)
                    .show(ui, |ui| panels::messages(ui, &mut self.run.log));
                ui.add_space(2.0);
                panels::stage_plot(ui, &self.run.timings);
            },
        );
        Panel::left("settings").resizable(false).exact_size(190.0).show(ui, |ui| {
            ui.add_space(4.0);
            ScrollArea::vertical().show(ui, |ui| {
                panels::settings(
                    ui,
                    &mut self.world,
                    &self.run.simulation,
                    self.observers.player.is_some(),
                )
            });
        });
        self.world_view(ui, seconds);
    }

    fn inspector(&mut self, ui: &mut egui::Ui) {
        let StepObservers { tabs, player, watched } = &mut self.observers;
        ui.add_space(4.0);
        if let Some(player) = player {
            return player.panel(ui, &self.run.simulation);
        }
        let tree = |ui: &mut egui::Ui, simulation: &Simulation, agent| {
            tabs.outline.ui(ui, simulation, agent)
        };
        let wants_editor = panels::inspector(ui, &mut self.world, &mut self.run, tree);
        if let Some(state) =
            watched.filter(|_| wants_editor).and_then(|agent| self.run.simulation.agent(agent).ok())
        {
            let opened = tabs.open_tree(&self.run, state.crowd);
            self.run.ok_or_log(opened);
        }
    }

    /// The world stays in view beside the editor, to show what an edit does.
    fn editing_layout(&mut self, ui: &mut egui::Ui, seconds: f32) {
        Panel::left("beside").frame(egui::Frame::NONE).default_size(280.0).min_size(180.0).show(
            ui,
            |ui| {
                Panel::bottom("messages beside")
                    .resizable(true)
                    .default_size(180.0)
                    .show(ui, |ui| panels::messages(ui, &mut self.run.log));
                self.world_view(ui, seconds);
            },
        );
        let agent = self.world.inspected();
        CentralPanel::default_margins()
            .show(ui, |ui| self.observers.tabs.editor(ui, &mut self.run, agent));
    }

    fn world_view(&mut self, ui: &mut egui::Ui, seconds: f32) {
        CentralPanel::no_frame().show(ui, |ui| {
            let (simulation, fixed) = (&self.run.simulation, &self.clock.fixed);
            let behind = (1.0 - fixed.blend()) * simulation.dt();
            let view = self
                .observers
                .player
                .as_mut()
                .and_then(|player| player.view(simulation, seconds, behind));
            let rect = self.pointer.insert(self.world.ui(ui, &mut self.run, fixed, view)).rect;
            self.observers
                .player
                .iter()
                .for_each(|player| player.notice(&ui.painter_at(rect), &self.run.simulation));
        });
    }
}

/// Dark like the world, with brighter text than egui's own.
fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    // Ctrl and Q are both keys of the game.
    context.options_mut(|options| options.quit_shortcuts.clear());
    context.style_mut_of(egui::Theme::Dark, |style| {
        style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(205);
        style.visuals.widgets.inactive.fg_stroke.color = egui::Color32::from_gray(215);
        style.visuals.error_fg_color = egui::Color32::from_rgb(255, 125, 115);
        style.visuals.weak_text_color = Some(egui::Color32::from_gray(145));
    });
}
